"""The reduced-basis SVM of Keerthi, Chapelle and DeCoste (2006)."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from sklearn.exceptions import ConvergenceWarning

from lib.checks import Count, Positive
from lib.memory import check_memory
from lib.svm.base import ClassWeight, Gamma, KernelClassifier, Seed, generator
from lib.svm.kernels import RBFKernel, Rescaler, Rows, expansion, resolve_gamma

# From each score's weights to its loss, the loss's negative gradient, and its Hessian.
Sums: TypeAlias = Callable[[np.ndarray], tuple[np.ndarray, ...]]

LEAST_RESIDUAL = 1e-3  # a row nearer than this to the span adds only rounding error
MOST_CANDIDATES = 640  # held in memory at once
NEWTON_ROUNDS = 100
WIDE_KERNEL = 0.95  # a mean kernel value above which few directions are left


def newton(sums: Sums, start: np.ndarray, most_steps: int = NEWTON_ROUNDS) -> np.ndarray:
    """Minimise ``|w|^2 / 2 + loss(w)`` for each score, whose weights are a row of ``start``.

    Each round asks ``sums`` about a trial step, which also brings what the next step needs.
    """
    weights, step = start.copy(), np.zeros(start.shape)
    lowest = np.full(len(weights), np.inf)
    steps_left = np.full(len(weights), most_steps)
    done = np.zeros(len(weights), dtype=bool)
    for _ in range(1 + NEWTON_ROUNDS):
        trial = weights + step
        loss, pull, curvature = sums(trial)
        objective = (trial**2).sum(axis=1) / 2 + loss
        for score in np.flatnonzero(~done):
            if objective[score] > lowest[score]:  # it overshot
                step[score] /= 2
                continue
            weights[score], lowest[score], step[score] = trial[score], objective[score], 0
            gradient = trial[score] - pull[score]
            if steps_left[score]:
                steps_left[score] -= 1
                hessian = np.eye(len(gradient)) + curvature[score]
                step[score] = -cho_solve(cho_factor(hessian, check_finite=False), gradient)
            done[score] = -gradient @ step[score] <= 1e-8 * objective[score]
        if done.all():
            return weights
    message = f"Newton's method did not converge in {NEWTON_ROUNDS} rounds. Lower C."
    warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return weights


def sums_in_memory(Z: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> Sums:
    """The sums for the loss ``sum(costs * max(0, 1 - signs * (Z w)) ** 2) / 2``.

    Only the *active* rows, those inside the margin, enter the Hessian. It is kept from call to
    call, and corrected for the rows that have come or gone.
    """
    curvature = np.zeros((len(signs), Z.shape[1], Z.shape[1]))
    counted = np.zeros(signs.shape, dtype=bool)

    def sums(weights: np.ndarray) -> tuple[np.ndarray, ...]:
        slack = np.maximum(1 - signs * (weights @ Z.T), 0)
        for hessian, active, before in zip(curvature, slack > 0, counted, strict=True):
            for changed, sign in ((active & ~before, 1), (before & ~active, -1)):
                if changed.any():
                    rows = Z[changed] * np.sqrt(costs[changed])[:, None]
                    hessian += sign * (rows.T @ rows)
        counted[:] = slack > 0
        return slack**2 @ costs / 2, (costs * signs * slack) @ Z, curvature

    return sums


def widened(weights: np.ndarray, width: int) -> np.ndarray:
    """With zeros for the vectors that have joined the basis."""
    return np.pad(weights, [(0, 0), (0, width - weights.shape[1])])


def kernel_coefficients(factor: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From weights on orthonormal coordinates, given the basis's Cholesky ``factor``."""
    return solve_triangular(factor, weights.T, lower=True, trans="T").T


class GrowingBasis:
    """``Z`` holds every row's coordinates in an orthonormal basis of the chosen rows' span.

    Its first column is the constant that carries the intercept.
    """

    def __init__(self, X: Rows, kernel: RBFKernel, budget: int) -> None:
        self.X, self.kernel = X, kernel
        self.chosen: list[int] = []
        self._columns = np.empty((X.shape[0], budget + 1), np.float32)
        self._columns[:, 0] = 1
        self.residuals = np.ones(X.shape[0])  # squared distances from the span

    @property
    def Z(self) -> np.ndarray:
        return self._columns[:, : len(self.chosen) + 1]

    def add_best(
        self, candidates: np.ndarray, count: int, pull: np.ndarray, stiffness: np.ndarray
    ) -> None:
        """Add up to ``count`` candidates, each time the one whose weight alone would gain most.

        ``pull`` and ``stiffness``, of shape (scores, rows), are the loss's negative gradient and
        its curvature at each row. A new column z gains ``(pull . z)^2 / (1 + stiffness . z^2)``.
        """
        Z = self.Z[:, 1:]
        # What each candidate adds to the span: its kernel column less the part explained.
        fresh = self.kernel(self.X, self.X[candidates]) - Z @ Z[candidates].T
        slopes = (pull @ fresh).astype(float)
        bends = (stiffness @ np.square(fresh)).astype(float)
        first = Z.shape[1] + 1
        for _ in range(count):
            room = self.residuals[candidates]
            gains = (slopes**2 / (np.maximum(room, LEAST_RESIDUAL) + bends)).sum(axis=0)
            best = np.where(room > LEAST_RESIDUAL, gains, -1).argmax()
            if room[best] <= LEAST_RESIDUAL:
                return
            added = self.Z[:, first:]
            column = (fresh[:, best] - added @ added[candidates[best]]) / np.sqrt(room[best])
            self.chosen.append(int(candidates[best]))
            self.Z[:, -1] = column
            self.residuals -= column**2
            # Take its weight's step, so that the next choice explains something else.
            step = (pull @ column) / (1 + stiffness @ column**2)
            slopes -= step[:, None] * ((stiffness * column.astype(np.float32)) @ fresh)


@dataclass(repr=False, eq=False)
class ReducedBasisSVC(KernelClassifier):
    """An RBF-kernel SVM on at most ``budget`` training rows, chosen greedily.

    It minimises ``|w|^2 / 2 + C / 2 sum(max(0, 1 - y f(x))^2)``, one class against the rest on a
    shared basis. Rounds of choosing rows alternate with Newton steps on all the weights.

    Parameters
    ----------
    C, gamma, class_weight
        As in scikit-learn's ``SVC``, but the hinge loss is squared.
    budget
        B, the most basis vectors.
    random_state
        Seeds the candidates.
    n_candidates
        The rows examined for each one chosen. With 1, the basis is a random sample.

    Attributes
    ----------
    support_
        The positions of the basis vectors among the training rows of non-zero weight.
    support_vectors_, dual_coef_, intercept_
        The scores are ``K(X, support_vectors_) @ dual_coef_.T + intercept_``.
    gamma_
        The number that ``gamma`` stood for.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm import ReducedBasisSVC
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = ReducedBasisSVC(C=10, gamma=2, budget=10, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    >>> len(model.support_vectors_)
    10
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    budget: Count = 500
    random_state: Seed = None
    _: KW_ONLY
    class_weight: ClassWeight = None
    n_candidates: Count = 10

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from scratch on the rows ``X``, dense or sparse, and their labels ``y``.

        ``sample_weight`` multiplies each row's C.
        """
        problem = self._problem(X, y, sample_weight)
        (n_rows, n_features), signs = problem.X.shape, problem.signs()
        budget = int(min(self.budget, n_rows))
        pool = max(MOST_CANDIDATES, self.n_candidates)
        columns, hessians = (28.0 * budget + 12 * pool), 8.0 * (len(signs) + 3) * budget**2
        check_memory(columns * (n_rows + n_features) + hessians, f"budget={self.budget}")
        self.gamma_ = resolve_gamma(self.gamma, problem.X)
        kernel = RBFKernel(problem.X, self.gamma_)
        # Beyond this range the Hessian cannot be factorised, and the model no longer changes.
        costs = np.clip(self.C * problem.class_factor * problem.weights, 1e-20, 2e12 / n_rows)

        basis, rng = GrowingBasis(problem.X, kernel, budget), generator(self.random_state)
        weights, slack = np.zeros((len(signs), 1)), np.ones(signs.shape)
        done = False
        while not done:
            self._grow(basis, budget, signs * costs * slack, costs * (slack > 0), rng)
            done = len(basis.chosen) == budget or basis.residuals.max() <= LEAST_RESIDUAL
            Z = basis.Z.astype(float)
            start, steps = widened(weights, Z.shape[1]), NEWTON_ROUNDS if done else 1
            weights = newton(sums_in_memory(Z, signs, costs), start, steps)
            slack = np.maximum(1 - signs * (weights @ Z.T), 0)
        if len(basis.chosen) < budget and _stopped_short(basis, costs * slack):
            warnings.warn(
                f"The basis stopped at {len(basis.chosen)} vectors, as the other rows add too "
                f"little for single precision, but at C={self.C:g} they may still matter. "
                "Raise gamma, lower C or use ScreenedSVC.",
                ConvergenceWarning,
                stacklevel=2,
            )

        self.support_ = np.array(basis.chosen)
        self.support_vectors_ = problem.X[self.support_]
        self.dual_coef_ = kernel_coefficients(Z[self.support_, 1:], weights[:, 1:])
        self.intercept_ = weights[:, 0]
        return self

    def _grow(
        self,
        basis: GrowingBasis,
        budget: int,
        pull: np.ndarray,
        stiffness: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Enlarge the basis by half, so that the Newton steps cost a few times the last one."""
        size = len(basis.chosen)
        count = min(budget - size, max(4, size // 2), max(1, MOST_CANDIDATES // self.n_candidates))
        eligible = np.flatnonzero(basis.residuals > LEAST_RESIDUAL)
        candidates = rng.permutation(eligible)[: count * self.n_candidates]
        basis.add_best(candidates, count, pull.astype(np.float32), stiffness.astype(np.float32))

    def _scores(self, X: Rows) -> np.ndarray:
        rescaler = Rescaler(self.support_vectors_, self.gamma_)
        return expansion(X, self.support_vectors_, self.dual_coef_, rescaler) + self.intercept_


def _stopped_short(basis: GrowingBasis, dual_coef: np.ndarray) -> bool:
    """Whether the rows' parts outside the basis's span could still move a score by a margin.

    A row's dual coefficient times its residual is about how far it can move its own score. If the
    kernel is wide, the residuals share a few directions, so that all the rows pull together.
    """
    pulls = dual_coef * np.maximum(basis.residuals, 0)
    is_wide = basis.Z[:, 1].mean() > WIDE_KERNEL
    return bool((pulls.sum(axis=1) if is_wide else pulls.mean(axis=1)).max() > 1)
