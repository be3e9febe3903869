"""What the estimators on partitions share: taking Dask collections, and predicting lazily."""

from abc import abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Self

import dask
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from lib.labels import matched_labels
from lib.svm.base import KernelClassifier, predicted_labels
from lib.svm.distributed.partitions import (
    FLOATS,
    Partitions,
    Spread,
    as_rows,
    is_frame,
    labelled_blocks,
    outline,
)
from lib.svm.kernels import Rescaler, expansion


class PartitionedClassifier(KernelClassifier):
    """A subclass supplies ``_solve``."""

    C: float

    def fit(self, X: Spread, y: Spread) -> Self:
        """Train on a Dask array or DataFrame. Rows in memory count as one partition."""
        self._begin()
        parts = Partitions(labelled_blocks(self._checked_rows(X, reset=True), y))
        self.classes_ = parts.classes
        if isinstance(self.gamma, str):
            spread = self.n_features_in_ * (parts.variance if self.gamma == "scale" else 1)
            self.gamma_ = float(1 / spread) if spread > 0 else 1.0
        else:
            self.gamma_ = float(self.gamma)
        C = self.C * max(parts.n_scores, 2) / 2  # see Problem.class_factor
        self.support_vectors_, self.dual_coef_, self.intercept_ = self._solve(parts, C)
        self.n_rounds_, self.n_bytes_ = parts.n_rounds, parts.n_bytes
        return self

    def decision_function(self, X: Spread) -> Spread:
        """One score for each class, or a single one for two. Lazy, if ``X`` is."""
        return self._for_each_block(_decisions, X)

    def predict(self, X: Spread) -> Spread:
        """The class with the highest score. Lazy, if ``X`` is."""
        return self._for_each_block(_predictions, X)

    def score(self, X: Spread, y: Spread, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy, counted where the rows are."""
        if not dask.is_dask_collection(X):
            return super().score(X, y, sample_weight)
        if sample_weight is not None:
            raise ValueError("sample_weight cannot be used with a Dask collection.")
        check_is_fitted(self)
        blocks = labelled_blocks(self._checked_rows(X, reset=False), y)
        counts = dask.compute(*(block.then(_count_right, model=self).task() for block in blocks))
        right, n_rows = np.sum(counts, axis=0)
        if not n_rows:
            raise ValueError("X has no rows.")
        return float(right / n_rows)

    @abstractmethod
    def _solve(self, parts: Partitions, C: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The support vectors, their weights for each score, and the intercepts."""

    def _checked_rows(self, X: Spread, reset: bool) -> Spread:
        if not dask.is_dask_collection(X):
            return validate_data(self, X, dtype=FLOATS, reset=reset)
        validate_data(self, outline(X), skip_check_array=True, reset=reset)
        return X  # its values are checked on the workers

    def _scores(self, X: np.ndarray) -> np.ndarray:
        rescaler = Rescaler(self.support_vectors_, self.gamma_, centred=True)
        sums = expansion(X, self.support_vectors_, self.dual_coef_, rescaler, np.float64)
        return sums + self.intercept_

    def _for_each_block(self, function: Callable[..., np.ndarray], X: Spread) -> Spread:
        check_is_fitted(self)
        X = self._checked_rows(X, reset=False)
        if not dask.is_dask_collection(X):
            return function(self, X)
        apply = partial(function, copy(self))  # a later fit must not change a lazy result
        empty = apply(np.empty((0, self.n_features_in_)))
        if is_frame(X):
            indexed = partial(_with_index, apply, self.classes_)
            return X.map_partitions(indexed, meta=indexed(X._meta))
        shape = {"drop_axis": 1} if empty.ndim == 1 else {"chunks": (X.chunks[0], empty.shape[1:])}
        return X.rechunk({1: -1}).map_blocks(apply, dtype=empty.dtype, meta=empty, **shape)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


def _decisions(model: PartitionedClassifier, block: ArrayLike) -> np.ndarray:
    scores = model._scores(as_rows(block))
    return scores[:, 0] if scores.shape[1] == 1 else scores


def _predictions(model: PartitionedClassifier, block: ArrayLike) -> np.ndarray:
    return predicted_labels(model.classes_, _decisions(model, block))


def _count_right(
    block: tuple[np.ndarray, np.ndarray], model: PartitionedClassifier
) -> tuple[int, int]:
    X, y = block
    if not len(y):
        return 0, 0
    return int((_predictions(model, X) == matched_labels(y, model.classes_)).sum()), len(y)


def _with_index(
    apply: Callable[..., np.ndarray], classes: np.ndarray, frame: pd.DataFrame
) -> pd.Series | pd.DataFrame:
    values = apply(frame)
    if values.ndim == 1:
        # Dask infers types from an empty result, and cannot write a column of unknown objects.
        words = values.dtype.kind in "OU" and pd.api.types.infer_dtype(classes) == "string"
        return pd.Series(values, frame.index, dtype="string" if words else None)
    return pd.DataFrame(values, frame.index, classes)
