"""A weighted average of classifiers."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from lib.fitting.model import evidence
from lib.labels import Rows

Member: TypeAlias = tuple[str, float, float, BaseEstimator]


@dataclass(repr=False, eq=False)
class Blend(ClassifierMixin, BaseEstimator):
    """Averages the probabilities of ``members``, each a ``(name, weight, sharpness, classifier)``.

    ``fit`` trains each once. A search sets ``members_`` itself, to the models of all its folds.
    """

    predicts_the_likeliest = True

    members: list[Member]

    def fit(self, X: Rows, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        self.members_: list[Member] = []
        for name, weight, sharpness, model in self.members:
            self.members_.append((name, weight, sharpness, clone(model).fit(X, y)))
        return self

    def predict_proba(self, X: Rows) -> np.ndarray:
        total = sum(
            weight * softmax(sharpness * evidence(model, X, self.classes_), axis=1)
            for _, weight, sharpness, model in self.members_
        )
        return total / np.sum(total, axis=1, keepdims=True)

    def predict(self, X: Rows) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
