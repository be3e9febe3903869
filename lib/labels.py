"""Labels, weights and sparse rows, as every estimator takes them and hands them to a scorer."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if

Rows: TypeAlias = ArrayLike | pd.DataFrame | sparse.spmatrix | sparse.sparray  # as users give them
MOST_FRACTIONAL_CLASSES = 10


def find_classes(y: np.ndarray) -> np.ndarray:
    """The distinct labels, sorted. They may be of any type, but not a quantity."""
    if (missing := pd.isna(y)).any():
        raise ValueError(f"Input y contains NaN: {missing.sum()} of the labels are missing.")
    classes = pd.unique(y.astype(object) if y.dtype.kind in "US" else y).astype(y.dtype)
    if y.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains infinity.")
    if y.dtype.kind == "f" and (classes % 1).any() and len(classes) > MOST_FRACTIONAL_CLASSES:
        raise ValueError(
            f"Unknown label type: continuous. y holds {len(classes)} different fractional numbers, "
            "so it looks like a quantity and not a class."
        )
    if len(classes) < 2:
        raise ValueError(
            f"Training needs two classes, but y has only one class: {classes.tolist()}."
        )
    try:
        return np.sort(classes)
    except TypeError:  # labels of mixed types
        return classes[np.argsort(classes.astype(str))]


def label_array(y: ArrayLike | None) -> np.ndarray:
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    mixed = isinstance(y, list) and len({isinstance(label, str) for label in y}) > 1
    return column_or_1d(np.asarray(y, dtype=object if mixed else None), warn=True)


def are_odd(classes: np.ndarray) -> bool:
    """Whether scikit-learn refuses these labels, as it does 0.5, or labels of mixed types."""
    if classes.dtype.kind in "biuf":
        return classes.dtype.kind == "f" and bool((classes % 1).any())
    return pd.api.types.infer_dtype(classes) != "string"


def coded_labels(y: np.ndarray | pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted classes of ``y``, what models see in their place, and each row's position."""
    codes, distinct = pd.factorize(y, use_na_sentinel=False)
    distinct = label_array(distinct.tolist())
    classes = find_classes(distinct)
    model_classes = np.arange(len(classes)) if are_odd(classes) else classes
    return classes, model_classes, pd.Index(classes).get_indexer(distinct)[codes]


def matched_labels(y: ArrayLike, classes: np.ndarray) -> np.ndarray:
    """``y`` in the spelling of a model's ``classes``, so that 1, 1.0 and "1" are one label.

    A label of a class that the model never saw stays, and so counts as a mistake. Text among
    numbers, or numbers of which none spells a class, are not the model's labels, and are refused.
    """
    codes, distinct = pd.factorize(label_array(y), use_na_sentinel=False)
    known = classes.tolist()
    by_meaning = {_meaning(label): label for label in known}
    matched = [
        label if label in known else by_meaning.get(_meaning(label), label)
        for label in distinct.tolist()
    ]
    are_text = {isinstance(label, str) for label in known}
    strangers = [label for label in matched if label not in known]
    if any(isinstance(label, str) not in are_text for label in strangers):
        if len(strangers) == len(matched) or are_text == {False}:
            raise ValueError(
                f"y holds {strangers[:5]}, which cannot be matched with the model's classes, "
                f"{known[:5]}."
            )
        matched = [str(label) for label in matched]
    return label_array(matched)[codes]


def _meaning(label: object) -> float | str:
    text = str(label).strip().lower()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return str(label)


def checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> np.ndarray:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,) or (weights < 0).any():
        raise ValueError(f"sample_weight must hold {n_rows} numbers, none of them negative.")
    return weights


def accuracy(
    model: BaseEstimator, X: object, y: np.ndarray, sample_weight: ArrayLike | None = None
) -> float:
    """Unlike scikit-learn's scorer, it takes any labels, and spends no time on checking them."""
    predicted = model.predict(X)
    check_consistent_length(predicted, y)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(y))
    return float(np.average(predicted == y, weights=weights))


def for_libsvm(X: np.ndarray | sparse.spmatrix) -> np.ndarray | sparse.csr_matrix:
    """LIBSVM takes only 32-bit indices, which a sparse matrix gets when it is built anew."""
    if not sparse.issparse(X):
        return X
    rows = sparse.csr_matrix(X)
    return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), rows.shape)


@dataclass(repr=False, eq=False)
class Answers(ClassifierMixin, BaseEstimator):
    """Stands in for a model before a scorer, and repeats what that model has already said.

    That is the ``predicted`` labels, with the ``probabilities`` or the ``decisions`` behind them.
    """

    classes_: np.ndarray
    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    decisions: np.ndarray | None = None

    def fit(self, X: object, y: object) -> None:
        raise TypeError("A scorer may not train the model that it scores.")

    def predict(self, X: object) -> np.ndarray:
        return self.predicted

    @available_if(lambda self: self.probabilities is not None)
    def predict_proba(self, X: object) -> np.ndarray | None:
        return self.probabilities

    def decision_function(self, X: object) -> np.ndarray | None:
        if self.probabilities is None:
            return self.decisions
        logs = np.log(np.maximum(self.probabilities, np.finfo(float).tiny))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else logs
