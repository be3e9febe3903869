"""The pipeline that a search returns, and how any classifier comes to have probabilities."""

from collections.abc import Mapping
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from lib.checks import listed
from lib.labels import Rows, accuracy, coded_labels, label_array, matched_labels

Cut: TypeAlias = float | np.ndarray | None  # a threshold for the second class, or a weight for each

LEAST = 1e-4  # added to a probability before its logarithm is taken
SHARPNESS = 0.05, 20
FITTED_CELLS = 20_000  # held-out probabilities that a sharpness is fitted to
NEVER = -1e3  # the evidence for a class that the model has not seen


class Model(Pipeline):
    """A pipeline that takes any labels, and has probabilities whatever its last step.

    It predicts the likeliest class, unless a search has moved the cut. With a ``threshold_``, it
    predicts the second of two classes when that is at least so probable. With ``class_weights_``,
    it predicts the class whose probability times its weight is largest.

    It refuses a batch with a wholly empty column that it leans on, unless it is given
    ``allow_empty=True``.
    """

    sharpness_ = 1.0  # for a last step that has none of its own; a search fits it to held-out rows
    threshold_: float | None = None
    class_weights_: np.ndarray | None = None
    must_be_filled_: Mapping[str, bool] = {}  # for each column of training, in order
    labels_: np.ndarray | None = None  # such as 0.5, which the last step knows only by position

    @property
    def classes_(self) -> np.ndarray:
        return self._as_labels(self[-1].classes_)

    def set_cut(self, cut: Cut) -> None:
        if isinstance(cut, np.ndarray):
            self.class_weights_ = cut
        else:
            self.threshold_ = cut

    def fit(self, X: Rows, y: ArrayLike, **params: object) -> Self:
        """Train every step on the rows ``X`` and their labels ``y``."""
        labels, classes, codes = coded_labels(label_array(y))
        self.labels_ = None if classes is labels else labels
        return super().fit(X, classes[codes], **params)

    def predict(self, X: Rows, *, allow_empty: bool = False, **params: object) -> np.ndarray:
        """The class of each row of ``X``."""
        if self.threshold_ is not None or self.class_weights_ is not None:
            return self.decide(self.predict_proba(X, allow_empty=allow_empty, **params))
        if not allow_empty:
            self._check_filled(X)
        return self._as_labels(super().predict(X, **params))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The class that follows from each row of ``probabilities``."""
        cut = self.class_weights_ if self.threshold_ is None else self.threshold_
        return self.classes_[decided(probabilities, cut)]

    def predict_proba(self, X: Rows, *, allow_empty: bool = False, **params: object) -> np.ndarray:
        """The probability of each of ``classes_``, for each row of ``X``."""
        if not allow_empty:
            self._check_filled(X)
        last = self[-1]
        rows = self[:-1].transform(X) if len(self) > 1 else X
        if hasattr(last, "predict_proba"):
            probabilities = np.array(last.predict_proba(rows, **params), float)
        else:
            probabilities = softmax(self.sharpness_ * evidence(last, rows, last.classes_), axis=1)
        if getattr(last, "predicts_the_likeliest", False):
            return probabilities
        return agreeing(probabilities, positions(last.predict(rows), last.classes_))

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy on ``X``. A label of ``y`` may be the number that a class's name spells."""
        return accuracy(self, X, matched_labels(y, self.classes_), sample_weight)

    def _as_labels(self, classes: np.ndarray) -> np.ndarray:
        return classes if self.labels_ is None else self.labels_[classes]

    def _check_filled(self, X: Rows) -> None:
        from lib.tables.new_rows import empty_columns  # it needs pyarrow, which a browser lacks

        empty = empty_columns(X, list(self.must_be_filled_))
        if needed := [repr(name) for name in empty if self.must_be_filled_[name]]:
            raise ValueError(
                f"Every cell of {listed(needed)} is empty. The model leans on it, and it had no "
                "gaps in training, so the score does not hold for these rows. If it is not known "
                "when predicting, search again with it dropped. To predict anyway, add "
                "--allow-empty, or in Python allow_empty=True."
            )


def decided(probabilities: np.ndarray, cut: Cut) -> np.ndarray:
    """Each row's class, counted from 0. With no ``cut``, it is the likeliest."""
    if cut is None:
        return probabilities.argmax(axis=1)
    if isinstance(cut, np.ndarray):
        return (probabilities * cut).argmax(axis=1)
    return (probabilities[:, 1] >= cut).astype(int)


def evidence(model: BaseEstimator, X: Rows, classes: np.ndarray) -> np.ndarray:
    """A number for each row of ``X`` and each of the ``classes``, larger for a likelier class."""
    known, values = np.asarray(model.classes_), None
    if hasattr(model, "predict_proba"):
        values = np.log(np.asarray(model.predict_proba(X), float) + LEAST)
    elif hasattr(model, "decision_function"):
        values = np.asarray(model.decision_function(X), float)
        values = np.column_stack([-values, values]) / 2 if values.ndim == 1 else values
    if values is None or values.shape[1] != len(known):  # it gives labels, or pairs of classes
        values = np.asarray(model.predict(X))[:, None] == known
    return spread(values, known, classes, NEVER)


def spread(values: np.ndarray, known: np.ndarray, classes: np.ndarray, absent: float) -> np.ndarray:
    """``values`` for the classes ``known`` to a model, in a column for each of the ``classes``."""
    columns = np.full((len(values), len(classes)), absent, float)
    columns[:, positions(known, classes)] = values
    return columns


def positions(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    found = pd.Index(classes).get_indexer(np.asarray(labels))
    if (found < 0).any():
        raise ValueError("It predicts values that are not among the classes.")
    return found


def best_sharpness(
    evidence: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The factor of the ``evidence`` whose softmax has the least log loss: temperature scaling."""
    step = 1 + evidence.size // FITTED_CELLS
    evidence, truth = evidence[::step], truth[::step]
    shares = 1 if weights is None else weights[::step] / weights.mean()

    def loss(log_sharpness: float) -> float:
        p = softmax(np.exp(log_sharpness) * evidence, axis=1)[np.arange(len(truth)), truth]
        # The last term keeps it finite when every row is right.
        return float(-np.sum(shares * np.log(p + LEAST)) + log_sharpness**2)

    found = minimize_scalar(loss, bounds=np.log(SHARPNESS), options={"xatol": 0.03})
    return round(float(np.exp(found.x)), 3)


def agreeing(probabilities: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """``probabilities`` with the largest of each row moved to its ``predicted`` class.

    An SVC's own can contradict its predictions, and so can those behind a tuned threshold.
    """
    rows = np.flatnonzero(probabilities.argmax(axis=1) != predicted)
    top, chosen = probabilities[rows].argmax(axis=1), predicted[rows]
    larger, smaller = probabilities[rows, top], probabilities[rows, chosen]
    probabilities[rows, top], probabilities[rows, chosen] = smaller, np.nextafter(larger, 2)
    return probabilities
