"""The SVM's dual for two classes, by sequential minimal optimisation on a working set at a time.

``K`` always holds the RBF kernel less 1. The coefficients sum to zero, so that changes no score,
and a wide kernel, which is nearly 1 everywhere, keeps its digits in float32.
"""

from typing import NamedTuple

import numpy as np

from lib.svm.exact.cache import AT_ONCE, KernelCache
from lib.svm.loops.arithmetic import f32
from lib.svm.loops.compiler import compiled, deferred, every

WORKING_SET = 1024  # rows whose kernel matrix fits the processor's cache
STEPS_PER_ROUND = 4000  # after which the residuals are found again in float64
PER_VECTOR = 2  # violators let in for each support vector. The worst often mend the others
SPARE = 0.7  # for each free row, this many more count as near the margin,
EXTRA = 256  # and this many besides
BARRED = f32(1e30)  # keeps a row that is at a bound from being chosen to move beyond it
ALL_BUT_ROUNDING = 1 - 1e-12  # a hair short of its bound, a row would pass for free
FLATTEST = f32(1e-12)  # stands in for the curvature between equal rows, which is zero


class Dual(NamedTuple):
    """``coef`` is alpha y, between ``low`` and ``high``. ``residuals`` is y - K coef.

    The residual is the dual's slope. So at the optimum, no row whose coefficient can rise has a
    larger residual than one whose coefficient can fall, and the intercept lies between them.
    """

    coef: np.ndarray
    low: np.ndarray
    high: np.ndarray
    residuals: np.ndarray

    @classmethod
    def at_zero(cls, signs: np.ndarray, limits: np.ndarray) -> "Dual":
        bounds = signs * limits
        return cls(np.zeros(len(signs)), np.minimum(bounds, 0), np.maximum(bounds, 0), signs.copy())

    def take(self, rows: np.ndarray) -> "Dual":
        return Dual(self.coef[rows], self.low[rows], self.high[rows], self.residuals[rows])

    def rising(self) -> np.ndarray:
        return np.where(self.coef < self.high, self.residuals, -np.inf)

    def falling(self) -> np.ndarray:
        return np.where(self.coef > self.low, self.residuals, np.inf)

    def violation(self) -> float:
        """How far the KKT conditions are from holding, in units of the margin."""
        return max(float(self.rising().max() - self.falling().min()), 0.0)

    def free(self) -> np.ndarray:
        return (self.low < self.coef) & (self.coef < self.high)

    def intercept(self) -> float:
        if (free := self.free()).any():
            return float(self.residuals[free].mean())
        return float(self.rising().max() + self.falling().min()) / 2

    def slack(self, intercept: float) -> np.ndarray:
        """How far each residual could move before its row broke the conditions; negative if so."""
        return np.minimum(intercept - self.rising(), self.falling() - intercept)

    def near(self) -> np.ndarray:
        """Which rows are free, break the conditions, or are among the next most likely to."""
        slack, free = self.slack(self.intercept()), self.free()
        slack[free] = -np.inf
        n_free = free.sum()
        n_violators = min((slack < 0).sum() - n_free, PER_VECTOR * np.count_nonzero(self.coef))
        count = int(n_violators + (1 + SPARE) * n_free) + EXTRA
        if count >= len(slack):
            return np.ones(len(slack), dtype=bool)
        near = slack <= np.partition(slack, count)[count]
        near[[self.rising().argmax(), self.falling().argmin()]] = True  # they decide the intercept
        return near

    def objective(self) -> float:
        return float(np.abs(self.coef).sum() + self.coef @ self.residuals) / 2

    def relative_gap(self, intercept: float) -> float:
        """(primal - dual) / primal."""
        excess = self.residuals - intercept
        gap = float(excess @ (np.where(excess > 0, self.high, self.low) - self.coef))
        return gap / (gap + max(self.objective(), 0)) if gap > 0 else 0.0


def improve(dual: Dual, rows: np.ndarray, cache: KernelCache, tol: float, most_steps: int) -> int:
    """Change ``dual``, which is for these ``rows``, until its violation is within ``tol``.

    Returns the steps taken.
    """
    at_once = len(rows) <= (AT_ONCE if cache.holds(rows) else WORKING_SET)
    steps, chosen, times = 0, np.empty(0, np.intp), cache.times(rows)
    if at_once:
        K = cache.among(rows)
    while steps < most_steps:
        rising, falling = dual.rising(), dual.falling()
        violation = rising.max() - falling.min()
        if violation <= tol:
            break
        if at_once:
            chosen, goal = np.arange(len(rows)), 0.9 * tol
        else:  # the other rows will move the optimum, so polishing these would be wasted
            chosen, goal = working_set(rising, falling, chosen), max(0.9 * tol, violation / 10)
            K = cache.among(rows[chosen])
        part = dual.take(chosen)
        residuals = (part.residuals - part.intercept()).astype(K.dtype)
        allowed = min(most_steps - steps, STEPS_PER_ROUND)
        steps += max(1, smo_steps(K, part.coef, part.low, part.high, residuals, goal, allowed))
        change = part.coef - dual.coef[chosen]
        dual.coef[chosen], moved = part.coef, change != 0
        if moved.any():
            dual.residuals[:] -= times(rows[chosen[moved]], change[moved])
        chosen = chosen[moved & part.free()]
    return steps


def working_set(rising: np.ndarray, falling: np.ndarray, unsettled: np.ndarray) -> np.ndarray:
    """The rows that most want to rise and to fall, and some that were ``unsettled`` last time."""
    kept = unsettled[:: -(-2 * len(unsettled) // WORKING_SET) or 1]
    count = (WORKING_SET - len(kept)) // 2
    ends = [np.argpartition(wish, count)[:count] for wish in (-rising, falling)]
    return np.flatnonzero(np.bincount(np.concatenate([kept, *ends])))


@compiled
def largest(values: np.ndarray) -> int:
    """Where the largest float32 stands. Compared as whole numbers, the search vectorises."""
    bits, best, found = values.view(np.int32), np.int32(-(2**31)), np.int32(0)
    for k in range(len(bits)):
        best = max(best, np.int32(bits[k] ^ ((bits[k] >> 31) & 0x7FFFFFFF)))
    best = np.int32(best ^ ((best >> 31) & 0x7FFFFFFF))
    for k in range(len(bits)):
        found = max(found, np.int32(k if bits[k] == best else 0))
    return found  # type: ignore[return-value]


@deferred
@compiled
def smo_steps(
    K: np.ndarray,
    coef: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    residuals: np.ndarray,
    tol: float,
    most_steps: int,
) -> int:
    """Raise one coefficient and lower another, again and again; return the steps taken.

    The row to raise has the largest residual. Its partner gains the dual the most, which is
    gap^2 / curvature (Fan, Chen and Lin, 2005). It stops when no gap is above ``tol``.
    """
    n = len(coef)
    no_rise, no_fall, merit = np.empty(n, f32), np.empty(n, f32), np.empty(n, f32)
    for k in every(n):
        no_rise[k], no_fall[k] = BARRED * (coef[k] >= high[k]), BARRED * (coef[k] <= low[k])
        merit[k] = residuals[k] - no_rise[k]
    for step in range(most_steps):
        i = largest(merit)
        top = residuals[i] - no_rise[i]
        for k in every(n):
            gap = np.maximum(top - residuals[k] - no_fall[k], f32(0))
            merit[k] = gap * gap / np.maximum(-K[i, k], FLATTEST)
        j = largest(merit)
        if top - residuals[j] - no_fall[j] <= tol:  # only now can the widest gap be within tol
            for k in every(n):
                merit[k] = -residuals[k] - no_fall[k]
            lowest = largest(merit)
            if top - residuals[lowest] - no_fall[lowest] <= tol:
                return step
            j = j if top > residuals[j] + no_fall[j] else lowest

        room_i, room_j = high[i] - coef[i], coef[j] - low[j]
        move = min(float(top - residuals[j]) / max(-2.0 * float(K[i, j]), 1e-30), room_i, room_j)
        coef[i] = high[i] if move >= ALL_BUT_ROUNDING * room_i else coef[i] + move
        coef[j] = low[j] if move >= ALL_BUT_ROUNDING * room_j else coef[j] - move
        no_rise[i], no_fall[i] = BARRED * (coef[i] >= high[i]), BARRED * (coef[i] <= low[i])
        no_rise[j], no_fall[j] = BARRED * (coef[j] >= high[j]), BARRED * (coef[j] <= low[j])
        amount = K.dtype.type(move)
        for k in every(n):
            residuals[k] -= amount * (K[i, k] - K[j, k])
            merit[k] = residuals[k] - no_rise[k]
    return most_steps
