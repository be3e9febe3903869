"""The reduced-basis SVM on partitions: Newton's method needs only sums over the rows."""

from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from lib.checks import Count, Positive
from lib.memory import check_memory
from lib.svm.base import Gamma, Seed, generator
from lib.svm.distributed.base import PartitionedClassifier
from lib.svm.distributed.partitions import FAN_IN, Partition, Partitions, as_rows
from lib.svm.kernels import rbf, slices
from lib.svm.reduced_basis import (
    LEAST_RESIDUAL,
    NEWTON_ROUNDS,
    kernel_coefficients,
    newton,
    widened,
)


class Span(NamedTuple):
    """Basis vectors, and the Cholesky factor of their kernel matrix, as the workers get them."""

    vectors: np.ndarray
    factor: np.ndarray
    gamma: float

    @classmethod
    def empty(cls, like: np.ndarray, gamma: float) -> Self:
        return cls(like[:0], np.empty((0, 0)), gamma)

    def features(self, rows: np.ndarray) -> np.ndarray:
        """A constant for the intercept, then coordinates in an orthonormal basis of the span."""
        kernel = rbf(rows, self.vectors, self.gamma)
        coordinates = solve_triangular(self.factor, kernel.T, lower=True, check_finite=False)
        return np.column_stack([np.ones(len(rows)), coordinates.T])

    def extended(self, rows: np.ndarray) -> Self:
        """With those of ``rows`` that add more than rounding error, taken in turn."""
        span = self
        for row in rows[:, None]:
            known = span.features(row)[0, 1:]
            # Half the limit, so that a basis chosen in single precision is kept whole.
            if (room := 1 - known @ known) > LEAST_RESIDUAL / 2:
                factor = np.pad(span.factor, (0, 1))
                factor[-1] = [*known, np.sqrt(room)]
                span = span._replace(vectors=np.concatenate([span.vectors, row]), factor=factor)
        return span


@dataclass(repr=False, eq=False)
class DistributedReducedBasisSVC(PartitionedClassifier):
    """``ReducedBasisSVC`` for a Dask array or DataFrame, which need not fit in memory.

    The workers keep nothing between rounds, so each round computes the partitions again unless
    they were persisted. The only rows that travel are the candidates for the basis.

    Parameters
    ----------
    C, gamma, budget, random_state, n_candidates
        As in ``ReducedBasisSVC``. The basis is chosen in batches, so it is not the same one.
    basis
        Vectors to use in place of a chosen basis, such as the ``support_vectors_`` of a model
        that was fitted on a sample. Any that nearly repeat the earlier ones are left out.

    Attributes
    ----------
    support_vectors_, dual_coef_, intercept_, gamma_
        As in ``ReducedBasisSVC``.
    n_rounds_, n_bytes_
        The times that the fit waited for every partition, and the bytes of the numbers that it
        sent to them and received.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm.distributed import DistributedReducedBasisSVC
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = DistributedReducedBasisSVC(C=10, gamma=2, budget=20, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    budget: Count = 500
    random_state: Seed = None
    _: KW_ONLY
    n_candidates: Count = 10
    basis: ArrayLike | None = None

    def _solve(self, parts: Partitions, C: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        C = float(np.clip(C, 1e-20, 2e12 / parts.n_rows))  # beyond, the model no longer changes
        if self.basis is None:
            span, weights = self._choose_basis(parts, C)
        else:
            basis = as_rows(self.basis)
            if not len(basis) or basis.shape[1] != self.n_features_in_:
                raise ValueError(
                    f"basis must hold rows of {self.n_features_in_} features, as X does, but its "
                    f"shape is {basis.shape}."
                )
            span = Span.empty(basis, self.gamma_).extended(basis)
            weights = np.zeros((parts.n_scores, 1))
        weights = _newton_in_rounds(parts, span, weights, C, NEWTON_ROUNDS)
        return span.vectors, kernel_coefficients(span.factor, weights[:, 1:]), weights[:, 0]

    def _choose_basis(self, parts: Partitions, C: float) -> tuple[Span, np.ndarray]:
        """Enlarge the basis by half at a time. Each place goes to the best of its candidates."""
        budget = int(min(self.budget, parts.n_rows))
        each = int(min(self.n_candidates, parts.n_rows // budget))
        hessians, rows = FAN_IN * parts.n_scores * budget**2, each * budget * self.n_features_in_
        check_memory(8.0 * (hessians + rows), f"budget={self.budget}")
        drawn = generator(self.random_state).choice(parts.n_rows, budget * each, replace=False)
        pool = parts.fetch(drawn)
        span, weights = Span.empty(pool, self.gamma_), np.zeros((parts.n_scores, 1))
        if each == 1:
            return span.extended(pool), weights
        filled = 0
        while filled < budget:
            if filled:
                weights = _newton_in_rounds(parts, span, weights, C, most_steps=1)
            count = min(budget - filled, max(4, filled // 2))
            candidates = pool[filled * each : (filled + count) * each]
            best = gains(parts, span, weights, C, candidates).reshape(count, each).argmax(axis=1)
            span = span.extended(candidates[best + each * np.arange(count)])
            filled += count
        return span, weights


def newton_sums(part: Partition, span: Span, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """A partition's share of each score's loss, and of its gradient and Hessian, without C."""
    loss, pull = np.zeros(len(weights)), np.zeros(weights.shape)
    curvature = np.zeros((*weights.shape, weights.shape[1]))
    for rows in slices(len(part.X), max(span.vectors.shape), most=8192):
        Z, signs = span.features(part.X[rows]), part.signs[:, rows]
        slack = np.maximum(1 - signs * (weights @ Z.T), 0)
        loss += (slack**2).sum(axis=1) / 2
        pull += (signs * slack) @ Z
        for score, active in enumerate(slack > 0):
            inside = Z[active]
            curvature[score] += inside.T @ inside
    return loss, pull, curvature


def _newton_in_rounds(
    parts: Partitions, span: Span, start: np.ndarray, C: float, most_steps: int
) -> np.ndarray:
    def sums(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(C * total for total in parts.total(newton_sums, span=span, weights=weights))

    return newton(sums, widened(start, len(span.vectors) + 1), most_steps)


def gain_sums(
    part: Partition, span: Span, weights: np.ndarray, candidates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A partition's share of the loss's slope and curvature along each candidate's new feature."""
    slopes, bends = np.zeros((2, len(weights), len(candidates)))
    known = span.features(candidates)[:, 1:]
    for rows in slices(len(part.X), max(*candidates.shape, len(span.vectors)), most=8192):
        Z, signs = span.features(part.X[rows]), part.signs[:, rows]
        slack = np.maximum(1 - signs * (weights @ Z.T), 0)
        fresh = rbf(part.X[rows], candidates, span.gamma) - Z[:, 1:] @ known.T
        slopes += (signs * slack) @ fresh
        bends += (slack > 0) @ fresh**2
    return slopes, bends


def gains(
    parts: Partitions, span: Span, weights: np.ndarray, C: float, candidates: np.ndarray
) -> np.ndarray:
    """One round: twice what each candidate's own weight could take off the objective."""
    slopes, bends = parts.total(gain_sums, span=span, weights=weights, candidates=candidates)
    room = 1 - (span.features(candidates)[:, 1:] ** 2).sum(axis=1)
    gain = (C * slopes) ** 2 / (np.maximum(room, LEAST_RESIDUAL) + C * bends)
    return np.where(room > LEAST_RESIDUAL, gain.sum(axis=0), -1)
