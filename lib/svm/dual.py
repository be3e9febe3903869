"""The linear SVM, one class against one, solved in the dual to a stated duality gap.

The method is coordinate descent with shrinking (Hsieh et al., 2008).
"""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lib.svm.base import Problem
from lib.svm.loops.arithmetic import INTERCEPT, dot, f32
from lib.svm.loops.compiler import compiled, every

FEW_ROWS = 100  # for a pair this small, products of rows are quicker than the features


class DualSolution(NamedTuple):
    weights: np.ndarray  # the last is the intercept
    gap: float  # (primal - dual) / primal
    passes: float  # the work done, in passes over all rows


@np.errstate(over="ignore")  # the shuffle's generator wraps round, which NumPy would warn of
def solve_dual(
    Z: np.ndarray,
    signs: np.ndarray,
    limits: np.ndarray,
    alpha: np.ndarray,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> DualSolution:
    """Maximise ``sum(alpha) - |w|^2 / 2``, with ``w = sum(alpha y z)`` and 0 <= alpha <= limits.

    ``alpha`` is changed in place. Each round finds the true gap on all rows, so that none is
    lost to shrinking, and then works on those that are not firmly at a bound.
    """
    weights, gradient, passes = np.zeros(Z.shape[1] + 1, np.float32), -np.ones(len(Z)), 0.0
    if alpha.any():
        signed = (alpha * signs).astype(np.float32)
        weights[:-1], weights[-1] = signed @ Z, INTERCEPT**2 * signed.sum()
    while True:
        if weights.any():
            gradient = (signs * (Z @ weights[:-1] + weights[-1]) - 1).astype(float)
        w = weights.astype(float)
        penalty = (w[:-1] @ w[:-1] + (w[-1] / INTERCEPT) ** 2) / 2
        primal, dual = penalty + limits @ np.maximum(-gradient, 0), alpha.sum() - penalty
        gap = max(float((primal - dual) / primal), 0.0)
        if gap <= tol or passes >= max_iter:
            return DualSolution(weights, gap, passes)

        # How hard each alpha is pressed against a bound; negative if it would move.
        pressed = np.select([alpha == 0, alpha == limits], [gradient, -gradient], -np.abs(gradient))
        typical_push = -pressed[pressed < 0].sum() / max((pressed < 0).sum(), 1)
        active = np.flatnonzero(pressed <= 2 * typical_push)
        wanted = max(tol / 2, gap / 50) * max(dual, primal / 10)
        allowed = int(min(max_iter - passes, 10 + passes) * len(Z))
        stop = (wanted, allowed, int(rng.integers(2**31)))
        passes += 1 + dual_passes(Z, signs, limits, alpha, weights, active, *stop) / len(Z)


@np.errstate(over="ignore")
def solve_small(
    Z: np.ndarray,
    signs: np.ndarray,
    limits: np.ndarray,
    alpha: np.ndarray,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> DualSolution:
    """As ``solve_dual``, in one compiled call, since many classes make thousands of such pairs."""
    gram = np.add(Z @ Z.T, INTERCEPT**2, dtype=float)
    gap, passes = gram_passes(gram, signs, limits, alpha, tol, max_iter, int(rng.integers(2**31)))
    signed, weights = (alpha * signs).astype(np.float32), np.empty(Z.shape[1] + 1, np.float32)
    weights[:-1], weights[-1] = signed @ Z, INTERCEPT**2 * signed.sum()
    return DualSolution(weights, gap, passes)


def solve_pairs(
    Z: np.ndarray,
    problem: Problem,
    Cs: Sequence[float],
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
) -> list[list[DualSolution]]:
    """For each C, one solution for each pair of classes. Each C starts from the last one's."""
    solutions: list[list[DualSolution]] = [[] for _ in Cs]
    labels = problem.labels
    for first, second in combinations(range(max(problem.n_scores, 2)), 2):
        rows = np.flatnonzero((labels == first) | (labels == second))
        pair_features = Z if len(rows) == len(Z) else Z[rows]
        signs, alpha = np.where(labels[rows] == second, 1.0, -1.0), np.zeros(len(rows))
        solve = solve_small if len(rows) <= FEW_ROWS else solve_dual
        for found, C in zip(solutions, Cs, strict=True):
            limits = np.clip(C * problem.weights[rows], 1e-20, 1e20)
            if len(rows):
                found.append(solve(pair_features, signs, limits, alpha, tol, max_iter, rng))
            else:  # both classes have weight zero
                found.append(DualSolution(np.zeros(Z.shape[1] + 1, np.float32), 0, 0))
    return solutions


@compiled
def shuffle(rows: np.ndarray, random: np.uint64) -> np.uint64:
    """In place, by a linear congruential generator, whose next state it returns."""
    for p in range(len(rows) - 1, 0, -1):
        random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        q = ((random >> np.uint64(32)) * np.uint64(p + 1)) >> np.uint64(32)
        rows[p], rows[q] = rows[q], rows[p]
    return random


@compiled
def dual_passes(
    features: np.ndarray,
    signs: np.ndarray,
    limits: np.ndarray,
    alpha: np.ndarray,
    weights: np.ndarray,
    active: np.ndarray,
    wanted_gap: float,
    most_visits: int,
    seed: int,
) -> int:
    """Improve ``alpha`` and ``weights`` on the ``active`` rows; return the rows visited.

    A row at a bound, and pushed against it, leaves the active set. It stops when the rows'
    shares of the duality gap add up to ``wanted_gap``. The last weight is the intercept.
    """
    visits, size, slack, random = 0, len(active), np.inf, np.uint64(2 * seed + 1)
    while size and visits < most_visits:
        random = shuffle(active[:size], random)
        kept, gap, moved, total_push = 0, 0.0, 0, 0.0
        for i in active[:size]:
            row = features[i]
            gradient = signs[i] * (dot(row, weights) + weights[-1]) - 1
            if (gradient > 0 and alpha[i] > 0) or (gradient < 0 and alpha[i] < limits[i]):
                curvature = dot(row, row) + INTERCEPT**2
                new = min(max(alpha[i] - gradient / curvature, 0.0), limits[i])
                gap += gradient * (alpha[i] if gradient > 0 else alpha[i] - limits[i])
                moved, total_push = moved + 1, total_push + abs(gradient)
                change, alpha[i] = f32((new - alpha[i]) * signs[i]), new
                for j in every(len(row)):
                    weights[j] += change * row[j]
                weights[-1] += change * f32(INTERCEPT**2)
            elif abs(gradient) > slack:
                continue
            active[kept], kept = i, kept + 1
        visits, size, slack = visits + size, kept, 2 * total_push / max(moved, 1)
        if gap <= wanted_gap:
            break
    return visits


@compiled
def gram_passes(
    gram: np.ndarray,
    signs: np.ndarray,
    limits: np.ndarray,
    alpha: np.ndarray,
    tol: float,
    max_iter: int,
    seed: int,
) -> tuple[float, float]:
    """The same descent, from the products of the rows. Returns the relative gap and the passes."""
    n, random = len(alpha), np.uint64(2 * seed + 1)
    scores, order, steps = gram @ (alpha * signs), np.arange(n), 0
    while True:
        penalty = (alpha * signs * scores).sum() / 2
        primal = penalty + (limits * np.maximum(1 - signs * scores, 0)).sum()
        gap = max((primal - alpha.sum() + penalty) / primal, 0.0)
        if gap <= tol or steps >= max_iter * n:
            return gap, steps / n
        random, steps = shuffle(order, random), steps + 1
        for i in order:
            new = min(max(alpha[i] - (signs[i] * scores[i] - 1) / gram[i, i], 0.0), limits[i])
            if new != alpha[i]:  # as with shrinking, a row that stays put costs next to nothing
                change, alpha[i], steps = (new - alpha[i]) * signs[i], new, steps + 1
                for j in every(n):
                    scores[j] += change * gram[i, j]
