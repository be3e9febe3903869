"""What the estimators share: checking input, encoding labels, weights, and prediction."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from lib.checks import NonNegative, Positive, check, check_fields
from lib.labels import accuracy, checked_weights, find_classes, label_array, matched_labels
from lib.svm.kernels import Rows
from lib.svm.loops.compiler import say_once_if_uncompiled, stop_deferring

Seed: TypeAlias = int | np.random.RandomState | None
Gamma: TypeAlias = Positive | Literal["scale", "auto"]
ClassWeight: TypeAlias = dict[Hashable, float] | str | None


class Problem(NamedTuple):
    """Checked training data. Rows of weight zero are gone."""

    X: Rows
    labels: np.ndarray  # positions in classes_
    weights: np.ndarray  # sample weight times class weight
    n_scores: int  # one for two classes, otherwise one for each

    @property
    def class_factor(self) -> float:
        """What C is multiplied by for K classes, K / 2, to act like the C of ``SVC``.

        ``SVC`` trains every pair of classes apart, and so counts a row K - 1 times. One model
        for each class, with the same C, would fit less closely. The factor is empirical.
        """
        return max(self.n_scores, 2) / 2

    def signs(self) -> np.ndarray:
        """Shape (scores, rows): +1 for a score's own class and -1 for the rest."""
        positive = np.arange(self.n_scores) + (self.n_scores == 1)
        return np.where(self.labels == positive[:, None], np.float32(1), np.float32(-1))


def make_problem(
    X: Rows,
    labels: np.ndarray,
    classes: np.ndarray,
    sample_weight: ArrayLike | None,
    class_weight: ClassWeight,
) -> Problem:
    """From checked rows, and their labels' positions in ``classes``."""
    stop_deferring()
    weights = checked_weights(sample_weight, len(labels))
    weights = weights * class_weights(class_weight, classes, labels, weights)[labels]
    if not weights.all():
        X, labels, weights = X[weights > 0], labels[weights > 0], weights[weights > 0]
    if not len(labels):
        raise ValueError("The weights are zero for all rows.")
    return Problem(X, labels, weights, 1 if len(classes) == 2 else len(classes))


def class_weights(
    class_weight: ClassWeight, classes: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Each class's weight. ``"balanced"`` evens out the classes' totals of ``weights``."""
    names = classes.tolist()
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels, weights, len(names))
        return totals.mean() / np.where(totals > 0, totals, 1)
    given = {} if class_weight is None else class_weight
    if not isinstance(given, dict):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {given!r}.")
    for name, weight in given.items():
        check(f"class_weight[{name!r}]", weight, NonNegative)
        # A fold may lack a class, so a spare key is a mistake only if a class is left out.
        if name not in names and not set(names) <= set(given):
            raise ValueError(f"class_weight names {name!r}, which is not among {names}.")
    return np.array([given.get(name, 1) for name in names], dtype=float)


def check_two_classes(weighted_labels: np.ndarray) -> None:
    if not len(weighted_labels) or np.ptp(weighted_labels) == 0:
        raise ValueError("The weights are zero for all rows, or for all but one class.")


def checked_rows(X: ArrayLike) -> Rows:
    """Finite numbers, as an array or in CSR form."""
    return _canonical(check_array(X, accept_sparse="csr", input_name="X"))


def _canonical(X: Rows) -> Rows:
    if not isinstance(X, np.ndarray) and not X.has_canonical_format:
        X = sparse.csr_array(X, copy=True)
        X.sum_duplicates()
    return X


def _positions(y: np.ndarray, rows: Rows, classes: np.ndarray) -> np.ndarray:
    check_consistent_length(rows, y)
    labels = pd.Index(classes).get_indexer(y)
    if (labels < 0).any():
        unknown = y[labels < 0].tolist()[0]
        raise ValueError(f"The label {unknown!r} is not among {classes.tolist()}.")
    return labels


def generator(random_state: Seed) -> np.random.Generator:
    """A generator from anything that scikit-learn takes as a ``random_state``."""
    return np.random.default_rng(check_random_state(random_state).randint(2**31, dtype=np.int64))


def votes(pair_scores: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's wins, plus under a third of a win for its summed scores, to break ties."""
    table = np.zeros((*pair_scores.shape[:-1], n_classes, n_classes), pair_scores.dtype)
    first, second = np.triu_indices(n_classes, 1)
    table[..., second, first] = pair_scores  # a row of the table: how a class beat each earlier one
    total = table.sum(axis=-1) - table.sum(axis=-2)
    wins = (table > 0).sum(axis=-1) + np.arange(n_classes)[::-1] - (table > 0).sum(axis=-2)
    return wins.astype(total.dtype) + total / (3 * (abs(total) + 1))


def predicted_labels(
    classes: np.ndarray, decisions: np.ndarray, whole_votes: bool = False
) -> np.ndarray:
    """With ``whole_votes``, a tie in votes goes to the first class, as in LIBSVM."""
    if decisions.ndim == 1:
        return classes[(decisions > 0).astype(int)]
    return classes[(decisions.round() if whole_votes else decisions).argmax(axis=1)]


class KernelClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass is a dataclass of its settings, which supplies ``fit`` and ``_scores``."""

    gamma: Gamma
    class_weight: ClassWeight

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Each class's score for the rows ``X``; with two classes, one, positive for the second."""
        check_is_fitted(self, "intercept_")
        scores = self._scores(self._checked_rows(X, reset=False))
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the highest score, for each row of ``X``."""
        decisions = self.decision_function(X)
        return predicted_labels(self.classes_, decisions)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on the rows ``X`` and labels ``y``, each row counting ``sample_weight``.

        Unlike scikit-learn's metric, it takes labels such as 0.5 and 1.5.
        """
        check_is_fitted(self)
        return accuracy(self, X, matched_labels(y, self.classes_), sample_weight)

    @abstractmethod
    def _scores(self, X: Rows) -> np.ndarray: ...

    def _begin(self) -> None:
        """Drop an earlier fit, so that none of it outlives a new one that fails or differs."""
        for name in [name for name in vars(self) if name.endswith("_")] + ["_solver"]:
            self.__dict__.pop(name, None)
        check_fields(self)
        say_once_if_uncompiled()

    def _checked_rows(self, X: ArrayLike, reset: bool) -> Rows:
        return _canonical(validate_data(self, X, accept_sparse="csr", reset=reset))

    def _labelled(self, X: ArrayLike, y: ArrayLike) -> tuple[Rows, np.ndarray]:
        """Begin a fit: the checked rows, and their labels' positions in ``classes_``."""
        self._begin()
        y, rows = label_array(y), self._checked_rows(X, reset=True)
        self.classes_ = find_classes(y)
        return rows, _positions(y, rows, self.classes_)

    def _problem(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Problem:
        rows, labels = self._labelled(X, y)
        problem = make_problem(rows, labels, self.classes_, sample_weight, self.class_weight)
        check_two_classes(problem.labels)
        return problem

    def _batch(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None, weights: ArrayLike | None
    ) -> Problem:
        """As ``_problem``, for a stream. Its first batch comes before there is a ``_solver``."""
        is_first = not hasattr(self, "_solver")
        if is_first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        if is_first:
            self._begin()
            self.classes_ = find_classes(label_array(classes))
        elif classes is not None and set(label_array(classes)) != set(self.classes_):
            raise ValueError(f"classes differs from {self.classes_.tolist()}, given at first.")
        check_fields(self)
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            raise ValueError("class_weight='balanced' needs all the rows. Give partial_fit a dict.")
        y, rows = label_array(y), self._checked_rows(X, reset=is_first)
        labels = _positions(y, rows, self.classes_)
        return make_problem(rows, labels, self.classes_, weights, self.class_weight)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
