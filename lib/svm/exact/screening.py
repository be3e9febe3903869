"""One pair of classes: solve on the rows near the margin, then check the others."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from lib.svm.exact.cache import KernelCache
from lib.svm.exact.decomposition import Dual, improve

UNSCREENED_ROWS = 1500  # so few are solved without screening
FIRST_SAMPLE = 500  # rows, at most
SAMPLE_RATIO = 2.5  # from one sample to the next
ROUGH = 1.0  # the violation allowed while the sample grows
WORTH_SCREENING = 0.6  # the largest share of near rows for which the others are set aside
CHECK_AFTER = 30  # those are checked when the violation has fallen this many times
SCREEN_AFTER = 4  # and if none could be set aside, that is tried again after this many
POLISHING = 0.03  # below this violation, the same rows' kernel is used many times
SPOT_CHECK = 200  # rows that are checked even if the answer need not be exact
TOO_MANY = 0.1  # if this share of them break the conditions, the screen has failed
LIMITS = (1e-30, 1e12)  # on C. Beyond them, sums lose all their digits
STEPS_PER_LOOK = 200  # for each active row, between looks at the rounding error


class Settings(NamedTuple):
    """As in ``ScreenedSVC``."""

    tol: float = 1e-3
    max_iter: int = 10_000_000
    cache_size: float = 512
    exact: bool = True
    seed: int = 0


class PairSolution(NamedTuple):
    C: float
    rows: np.ndarray  # of the support vectors
    coef: np.ndarray
    intercept: float
    violation: float
    gap: float
    steps: int
    checked: int  # the rows that the violation and the gap cover
    single: bool  # whether float32 was enough


def svm_path(
    cache: KernelCache,
    positive: np.ndarray,
    weights: np.ndarray,
    Cs: Sequence[float],
    settings: Settings,
    start: PairSolution | None = None,
) -> list[PairSolution]:
    """The SVM on the cache's rows for each of the rising ``Cs``, each started from the last.

    The first begins at ``start``, which is another kernel's solution on the same rows.
    """
    signs = np.where(positive, 1.0, -1.0)
    if positive.all() or not positive.any():  # a class has no rows of any weight, so the other wins
        none, winner = cache.members[:0], float(np.sign(signs.sum()))
        return [PairSolution(C, none, signs[:0], winner, 0, 0, 0, len(signs), True) for C in Cs]
    solver = PairSolver(cache, signs, weights, settings)
    solver.is_reused = len(Cs) > 1
    if start:
        solver.start_from(start, Cs[0])
    return [solver.solve(C) for C in Cs]


class PairSolver:
    """The dual for rows with these ``signs`` and ``weights``. C may rise from call to call.

    Residuals are brought up to date only when needed. Each row has the ``version`` of the
    coefficients that its residual belongs to, and a bound on its ``drift`` since then.
    """

    is_reused = False  # for further values of C, which repay storing more of the kernel

    def __init__(
        self, cache: KernelCache, signs: np.ndarray, weights: np.ndarray, settings: Settings
    ) -> None:
        self.cache, self.signs, self.weights, self.settings = cache, signs, weights, settings
        self.steps, self.C = 0, 0.0
        self.dual = Dual.at_zero(signs, weights)
        self.latest, self.version = 0, np.zeros(len(signs), np.intp)
        self.versions = {0: np.zeros(len(signs))}
        self.drift = np.full(len(signs), np.inf)

    def start_from(self, solution: PairSolution, C: float) -> None:
        """Begin at another kernel's ``solution`` on the same rows, scaled to this ``C``."""
        self._set_limits(C)
        dual, rows = self.dual, np.searchsorted(self.cache.members, solution.rows)
        coef = solution.coef * (C / solution.C)
        limit = np.where(coef > 0, dual.high[rows], dual.low[rows])
        if (coef / limit > 1 + 1e-12).any():  # LIMITS has cut a bound
            return
        dual.coef[rows] = np.where(coef / limit > 1 - 1e-12, limit, coef)
        self._add_version()

    def solve(self, C: float) -> PairSolution:
        self._set_limits(C)
        rows = np.arange(len(self.signs))
        if len(rows) > UNSCREENED_ROWS and not self.dual.coef.any():
            for sample in self._growing_samples():  # each one's SVM screens the next
                near = sample[self._checked(sample).near()]
                self._settle(near, ROUGH)
            near = np.union1d(near, np.flatnonzero(self.dual.coef))
            if not self.settings.exact and self._screen_holds(near):
                rows = near
        checked = self._settle(rows, self.settings.tol)
        support, intercept = np.flatnonzero(self.dual.coef), checked.intercept()
        return PairSolution(
            C,
            self.cache.members[support],
            self.dual.coef[support],
            intercept,
            checked.violation(),
            checked.relative_gap(intercept),
            self.steps,
            len(rows),
            self.cache.points.single,
        )

    def _growing_samples(self) -> Iterator[np.ndarray]:
        """Random samples of both classes, each within the next, up to all the rows."""
        rng = np.random.default_rng(self.settings.seed)
        classes = [rng.permutation(np.flatnonzero(self.signs == sign)) for sign in (-1, 1)]
        n_stages = math.ceil(math.log(len(self.signs) / FIRST_SAMPLE, SAMPLE_RATIO))
        for stage in range(n_stages, -1, -1):
            parts = [rows[: math.ceil(len(rows) / SAMPLE_RATIO**stage)] for rows in classes]
            yield np.sort(np.concatenate(parts))

    def _settle(self, rows: np.ndarray, tol: float) -> Dual:
        """Change the coefficients of ``rows`` until the KKT conditions hold on them."""
        while True:
            part = self._checked(rows)
            violation = part.violation()
            if violation <= tol or self.steps >= self.settings.max_iter:
                return part
            if len(rows) <= UNSCREENED_ROWS:
                self._improve(rows, tol)
            elif (near := part.near()).mean() <= WORTH_SCREENING:
                self._settle(rows[near], max(tol, violation / CHECK_AFTER))
            else:
                self._improve(rows, max(tol, violation / SCREEN_AFTER))

    def _screen_holds(self, near: np.ndarray) -> bool:
        """Whether the SVM of the ``near`` rows suits a sample of the others.

        The near rows are the hardest, and alone they can lead a large C far astray.
        """
        intercept = self._settle(near, self.settings.tol).intercept()
        others = np.setdiff1d(np.arange(len(self.signs)), near)
        sample = others[:: max(1, len(others) // SPOT_CHECK)]
        self._refresh(sample)
        return (self.dual.take(sample).slack(intercept) < -0.05).sum() <= TOO_MANY * len(sample)

    def _checked(self, rows: np.ndarray) -> Dual:
        """The part of the dual for ``rows``, up to date wherever the conditions are in doubt."""
        if self.cache.points.single and self.cache.rounding(self.dual.coef) > self.settings.tol:
            self._double_precision()
        while True:
            part = self.dual.take(rows)
            stale = self.version[rows] < self.latest
            if not stale.any():
                return part
            unclear = part.slack(part.intercept()) <= self.drift[rows] + self.settings.tol
            doubtful = rows[stale & (unclear | (part.coef != 0))]
            if not len(doubtful):
                return part
            self._refresh(doubtful)

    def _improve(self, rows: np.ndarray, tol: float) -> None:
        dual = self.dual
        self.cache.hold(rows, much_used=self.is_reused or tol < POLISHING)
        self._refresh(rows)
        part = dual.take(rows)
        allowed = min(self.settings.max_iter - self.steps, STEPS_PER_LOOK * len(rows))
        self.steps += improve(part, rows, self.cache, tol, allowed)

        # |w - w'|^2. No score moves by more than |w - w'|, since K(x, x) = 1.
        squared = (part.coef - dual.coef[rows]) @ (dual.residuals[rows] - part.residuals)
        self.drift += math.sqrt(max(squared, 0))
        dual.coef[rows], dual.residuals[rows] = part.coef, part.residuals
        self._add_version()
        self.version[rows], self.drift[rows] = self.latest, 0

    def _refresh(self, rows: np.ndarray) -> None:
        """Bring these residuals up to date, from only the coefficients that have changed."""
        for version, old in self.versions.items():
            stale = rows[self.version[rows] == version]
            if version < self.latest and len(stale):
                change = self.dual.coef - old
                if len(moved := np.flatnonzero(change)):
                    self.dual.residuals[stale] -= self.cache.times(stale)(moved, change[moved])
        self.version[rows], self.drift[rows] = self.latest, 0

    def _add_version(self) -> None:
        in_use = np.flatnonzero(np.bincount(self.version)).tolist()
        self.versions = {version: self.versions[version] for version in in_use}
        self.latest += 1
        self.versions[self.latest] = self.dual.coef.copy()

    def _double_precision(self) -> None:
        """Forget all the residuals, which float32 has spoilt."""
        self.cache.use(np.float64)
        self.dual.residuals[:], self.version[:], self.drift[:] = self.signs, 0, np.inf
        self.versions[0] = np.zeros(len(self.signs))

    def _set_limits(self, C: float) -> None:
        """Start from the last solution, or from that scaled up with C, whichever is better."""
        old, new = self.dual, Dual.at_zero(self.signs, np.clip(C * self.weights, *LIMITS))
        self.dual, self.steps = Dual(old.coef, new.low, new.high, old.residuals), 0
        ratio, self.C = C / (self.C or C), C
        misfit = np.abs(ratio * (old.high - old.low) / (new.high - new.low) - 1).max()
        if ratio == 1 or misfit > 1e-9:  # LIMITS has cut a bound
            return
        coef = np.where(old.coef == old.low, new.low, ratio * old.coef)
        coef = np.where(old.coef == old.high, new.high, coef)
        scaled = Dual(coef, new.low, new.high, self.signs - ratio * (self.signs - old.residuals))
        if scaled.objective() > old.objective():
            self.versions = {version: ratio * past for version, past in self.versions.items()}
            self.versions[self.latest] = coef.copy()
            self.dual, self.drift = scaled, ratio * self.drift
