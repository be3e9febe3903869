"""PSVM, after Chang, Zhu, Wang, Bai, Li, Qiu and Cui (2007).

An incomplete Cholesky factor H, whose rows stay with their data, stands in for the kernel matrix
as H H^T. A primal-dual interior-point method then solves the SVM.

With A = y [H, 1] and v = (w, b), the margins are A v. Newton's equations for the n multipliers
have the matrix D + (y H)(y H)^T, with D diagonal. The Woodbury identity leaves a system the size
of v, whose matrix A^T D^-1 A is a sum over the rows.
"""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from lib.checks import Count, Positive
from lib.memory import check_memory
from lib.svm.base import Gamma
from lib.svm.distributed.base import PartitionedClassifier
from lib.svm.distributed.partitions import FAN_IN, Partition, Partitions
from lib.svm.kernels import rbf
from lib.svm.reduced_basis import kernel_coefficients

LEAST_PIVOT = 1e-8  # a smaller squared residual is mostly rounding error
MOST_STEPS = 200
TO_BOUNDARY = 0.99  # the share of the way to the nearest bound that a step may go


@dataclass(repr=False, eq=False)
class PSVM(PartitionedClassifier):
    """The exact SVM for a low-rank copy of the RBF kernel, on a Dask array or DataFrame.

    An incomplete Cholesky factorisation is followed by an interior-point method, for each class
    against the rest. The workers hold their rows, and ``rank`` more numbers for each.

    Parameters
    ----------
    C, gamma
        As in scikit-learn's ``SVC``.
    rank
        The most columns in the factor. Each takes a round.
    tol
        Stop when the duality gap is at most this share of the objective.

    Attributes
    ----------
    support_vectors_, dual_coef_, intercept_, gamma_
        As in ``ReducedBasisSVC``. The vectors are the factorisation's pivots.
    n_rounds_, n_bytes_
        As in ``DistributedReducedBasisSVC``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm.distributed import PSVM
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = PSVM(C=10, gamma=2, rank=30).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    rank: Count = 100
    _: KW_ONLY
    tol: Positive = 1e-4

    def _solve(self, parts: Partitions, C: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rank = int(min(self.rank, parts.n_rows))
        check_memory(8.0 * FAN_IN * rank**2, f"rank={self.rank}")
        pivots, triangle = factorise(parts, rank, self.gamma_)
        scores = range(parts.n_scores)
        solved = [interior_point(parts, score, len(pivots), C, self.tol) for score in scores]
        if not all(converged for _, converged in solved):
            message = f"The duality gap did not fall to tol={self.tol:g}. Lower C, or raise tol."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        weights = np.array([v for v, _ in solved])
        return pivots, kernel_coefficients(triangle, weights[:, :-1]), weights[:, -1]


def factorise(parts: Partitions, rank: int, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Leave each partition's rows of H as its state, so that K is about H H^T. A round a column.

    Returns the pivots, and their rows of H, which form a lower triangle.
    """
    parts.update(_no_columns)
    pivots, triangle = [], np.zeros((rank, rank))
    for k in range(rank):
        residual, pivot, known = max(parts.gather(worst_row), key=lambda reply: reply[0])
        if residual <= LEAST_PIVOT:
            break
        pivots.append(pivot)
        triangle[k, : k + 1] = [*known, np.sqrt(residual)]
        parts.update(add_column, pivot=pivot, h=triangle[k, : k + 1].copy(), gamma=gamma)
    return np.array(pivots), triangle[: len(pivots), : len(pivots)]


def worst_row(part: Partition) -> tuple[float, np.ndarray, np.ndarray]:
    """The row that H explains least: its squared residual, the row, and its row of H."""
    H = part.state
    residuals = 1 - np.einsum("ik,ik->i", H, H)
    worst = residuals.argmax()
    return residuals[worst], part.X[worst].copy(), H[worst].copy()


def add_column(part: Partition, pivot: np.ndarray, h: np.ndarray, gamma: float) -> np.ndarray:
    """H with one more column: the pivot's kernel values, less what H already explains."""
    H = part.state
    column = (rbf(part.X, pivot[None], gamma)[:, 0] - H @ h[:-1]) / h[-1]
    return np.column_stack([H, column])


def _no_columns(part: Partition) -> np.ndarray:
    return np.empty((len(part.X), 0))


class Iterate(NamedTuple):
    """A partition's share of the iterate. Everything but ``H`` stays above zero."""

    H: np.ndarray
    alpha: np.ndarray
    room: np.ndarray  # C - alpha, kept apart so that rounding cannot make it zero
    surplus: np.ndarray  # the multiplier of alpha >= 0: how far a row is outside the margin
    slack: np.ndarray  # the multiplier of alpha <= C: how far it is inside


def interior_point(
    parts: Partitions, score: int, size: int, C: float, tol: float
) -> tuple[np.ndarray, bool]:
    """One score's v, and whether its relative duality gap fell to ``tol``. Two rounds a step."""
    positive = parts.class_counts[score + (parts.n_scores == 1)]
    counts = np.array([parts.n_rows - positive, positive])
    # Both sides get the same total, so sum(y alpha) = 0 from the start and the gap is a true bound.
    parts.update(_start, score=score, C=C, alphas=C / 2 * counts.min() / counts)
    v, penalised, length = np.zeros(size + 1), np.append(np.ones(size), 0), 0.0
    for _ in range(MOST_STEPS):
        sums = parts.total(woodbury_sums, score=score, v=v)
        matrix, pull, centring, from_alpha, products, hinge, alpha_sum = sums
        primal = v[:-1] @ v[:-1] / 2 + C * hinge
        dual = alpha_sum - from_alpha[:-1] @ from_alpha[:-1] / 2
        if primal - dual <= tol * primal:
            return v, True
        # After a short step, aim nearer to the centre, where the next can be longer.
        mu = np.clip((1 - length) ** 2, 0.1, 0.5) * products / (2 * parts.n_rows)
        right = pull + mu * centring + from_alpha - penalised * v
        try:
            dv = np.linalg.solve(np.diag(penalised) + matrix, right)
        except np.linalg.LinAlgError:
            break
        move = {"score": score, "target": v + dv, "mu": mu}
        length = min(parts.gather(_longest_step, **move))
        parts.update(_step, length=length, **move)
        v = v + length * dv
    return v, False


def woodbury_sums(part: Partition, score: int, v: np.ndarray) -> tuple[np.ndarray, ...]:
    """A partition's share of the small system, and of the duality gap."""
    H, alpha, room, surplus, slack = part.state
    A = part.signs[score, :, None] * np.column_stack([H, np.ones(len(H))])
    shortfall = 1 - A @ v
    scaled = A.T / (surplus / alpha + slack / room)  # A^T D^-1
    system = scaled @ A, scaled @ shortfall, scaled @ (1 / alpha - 1 / room), A.T @ alpha
    return *system, alpha @ surplus + room @ slack, np.maximum(shortfall, 0).sum(), alpha.sum()


def _direction(part: Partition, score: int, target: np.ndarray, mu: float) -> np.ndarray:
    """Newton's changes to alpha, room, surplus and slack, given where the full step takes v."""
    H, alpha, room, surplus, slack = part.state
    shortfall = 1 - part.signs[score] * (H @ target[:-1] + target[-1])
    change = (shortfall + mu / alpha - mu / room) / (surplus / alpha + slack / room)
    of_surplus = (mu - surplus * change) / alpha - surplus
    return np.array([change, -change, of_surplus, (mu + slack * change) / room - slack])


def _longest_step(part: Partition, score: int, target: np.ndarray, mu: float) -> float:
    fastest_fall = (-_direction(part, score, target, mu) / part.state[1:]).max()
    return TO_BOUNDARY / max(fastest_fall, TO_BOUNDARY)


def _step(part: Partition, length: float, score: int, target: np.ndarray, mu: float) -> Iterate:
    return Iterate(part.state.H, *(part.state[1:] + length * _direction(part, score, target, mu)))


def _start(part: Partition, score: int, C: float, alphas: np.ndarray) -> Iterate:
    H = part.state.H if isinstance(part.state, Iterate) else part.state
    alpha = alphas[(part.signs[score] > 0).astype(int)]
    return Iterate(H, alpha, C - alpha, np.ones(len(H)), np.ones(len(H)))
