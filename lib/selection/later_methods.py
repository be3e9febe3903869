"""Four methods that came after the paper, or beside it.

Active testing and the greedy portfolio prefer a learner unlike those already chosen. Successive
halving and learning-curve cross-validation spend samples to avoid full fits.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated

import numpy as np

from lib.checks import Checked, Count, NonNegative, Rule
from lib.curves import Curves, Measurement, Trial, schedule
from lib.curves.trial import check_arguments
from lib.selection.equations import Root, a3r, merit
from lib.selection.ranking import AverageRank, RankingSelector, best_first, for_learners, mean_ranks

LEAST_POINTS = 3  # on a curve, before LCCV may prune its learner
POWER_OF_TWO = Rule("a power of two from 2", Integral, lambda n: n > 1 and not math.log2(n) % 1)
Factor = Annotated[int, POWER_OF_TWO]


def expected_gains(scores: np.ndarray, times: np.ndarray, best: int, r: float | None) -> np.ndarray:
    """Each learner's mean of ``max(A3R - 1, 0)`` against learner ``best``, over the data sets.

    ``scores`` and ``times`` are (data sets, learners). Without ``r``, a gain is a difference of
    scores. A duel with a gap is left out, and a learner with no duel gets 0.
    """
    if r is None:
        gains = scores - scores[:, [best]]
    else:
        gains = a3r(scores, times, scores[:, [best]], times[:, [best]], r) - 1
    fought = np.isfinite(gains)
    return np.sum(gains, axis=0, where=fought & (gains > 0)) / np.maximum(fought.sum(axis=0), 1)


@dataclass(frozen=True, kw_only=True)
class ActiveTesting(Checked):
    """Test next the learner that gained most over the best so far, on the prior data sets.

    Average Rank chooses the first learner and breaks ties. All prior data sets count alike.

    Parameters
    ----------
    r
        Measure gains by A3R with this r or, if None, by the score alone.

    Examples
    --------
    >>> from lib.data import load_panel
    >>> from lib.evaluation import replay
    >>> from lib.selection import ActiveTesting
    >>> round(replay(ActiveTesting(), load_panel()).summary()["speedup"])
    25
    """

    r: Root | None = 32

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Test every learner of ``trial``, by the duels in ``prior``."""
        scores, times = for_learners(trial, prior).full()
        order = np.argsort(mean_ranks(merit(scores, times, self.r)), kind="stable")
        queue, best_score = order, -math.inf
        while len(queue):
            m, queue = queue[0], queue[1:]
            score = trial.measure(trial.learners[m]).score
            if score > best_score:  # never true of a failure
                best_score, gains = score, expected_gains(scores, times, m, self.r)
                waiting = order[np.isin(order, queue)]
                queue = waiting[np.argsort(-gains[waiting], kind="stable")]


def scaled_losses(scores: np.ndarray) -> np.ndarray:
    """Each data set's row of ``scores`` as losses: 0 for the best, 1 for the worst or a gap."""
    losses = np.fmax.reduce(scores, axis=1, keepdims=True) - scores
    worst = np.fmax.reduce(losses, axis=1, keepdims=True)
    return np.fmin(losses / np.where(worst > 0, worst, 1), 1)


def greedy_choices(losses: np.ndarray, costs: np.ndarray) -> Iterator[int]:
    """Keep adding the learner that removes most of the remaining ``losses`` for its ``costs``."""
    waiting = np.argsort(losses.sum(axis=0), kind="stable")  # this order breaks ties
    remaining, losses = np.ones((len(losses), 1)), np.asfortranarray(losses)  # read by column
    while len(waiting):
        removed = remaining - losses[:, waiting]
        gains = np.maximum(removed, 0, out=removed).sum(axis=0)
        m = int(waiting[np.argmax(gains / costs[waiting])])
        yield m
        remaining = np.minimum(remaining, losses[:, [m]])
        waiting = waiting[waiting != m]


@dataclass(frozen=True, kw_only=True)
class GreedyPortfolio(RankingSelector, Checked):
    """Order the learners so that the loss on the prior data sets falls fastest.

    Parameters
    ----------
    per_second
        Divide each gain by the learner's mean share of the time to test all learners.
        If False, every test costs the same.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import GreedyPortfolio
    >>> panel = load_panel()
    >>> trial, prior = ReplayTrial(panel, "vehicle"), panel.without("vehicle")
    >>> GreedyPortfolio(per_second=False).rank(trial, prior)[0]
    'GradientBoostingClassifier'
    """

    per_second: bool = True

    def rank(self, trial: Trial, prior: Curves) -> list[str]:
        """The learners of ``trial``, in the order that the ``prior`` gives."""
        return list(self._choices(trial, prior))

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Test ``trial`` in the order that ``prior`` gives, without waiting for all of it."""
        for learner in self._choices(trial, prior):
            trial.measure(learner)

    def _choices(self, trial: Trial, prior: Curves) -> Iterator[str]:
        scores, times = for_learners(trial, prior).full()
        costs = np.ones(len(trial.learners))
        if self.per_second:
            # Shares, or the one slowest data set would set every price.
            timed = ~np.isnan(times)
            shares = times / times.sum(axis=1, keepdims=True, where=timed)
            count = timed.sum(axis=0)
            np.divide(shares.sum(axis=0, where=timed), count, out=costs, where=count > 0)
        return (trial.learners[m] for m in greedy_choices(scaled_losses(scores), costs))


@dataclass(frozen=True, kw_only=True)
class SuccessiveHalving(RankingSelector, Checked):
    """Train all learners on a sample, keep the better half, double the sample, and repeat.

    The rounds end when one learner is left or the rows run out. The survivors rank first, and
    then the others, from the last round back. The prior is not used.

    Parameters
    ----------
    factor
        Each round has this many times the rows, and this many times fewer learners.
        A power of two, so that the sizes stay on the schedule.
    min_size
        The first sample is the smallest of 64, 128, 256, ... that has this many rows.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import SuccessiveHalving
    >>> panel = load_panel()
    >>> SuccessiveHalving().rank(ReplayTrial(panel, "vehicle"), panel.without("vehicle"))[0]
    'LinearDiscriminantAnalysis'
    """

    factor: Factor = 2
    min_size: Count = 64

    def rank(self, trial: Trial, prior: Curves | None = None) -> list[str]:
        check_arguments(trial, prior, needs_prior=False)
        alive: list[str] = list(trial.learners)
        dropped: list[str] = []
        for size in self._sizes(trial.n_rows):
            if len(alive) == 1:
                break
            results = [trial.measure(name, size) for name in alive]
            if all(result.status != "ok" for result in results):
                continue
            # A failure comes last, but a gap in the records is no evidence: it gets a bye.
            byes = [result.learner for result in results if result.status == "missing"]
            ranked = best_first(alive, [result.score for result in results])
            ranked = [name for name in ranked if name not in byes]
            keep = math.ceil(len(ranked) / self.factor)
            alive, dropped = ranked[:keep] + byes, ranked[keep:] + dropped
        return alive + dropped

    def _sizes(self, n_rows: int) -> list[int]:
        powers_of_two = schedule(n_rows)[:-1:2]
        large_enough = [size for size in powers_of_two if size >= self.min_size]
        doublings = int(math.log2(self.factor))
        return large_enough[::doublings]


def optimistic_score(before: Measurement, last: Measurement, n_rows: int, margin: float) -> float:
    """The most that a concave curve can reach at ``n_rows``: its last slope, carried on.

    The slope runs from ``before`` to ``last``.
    Each of the two scores may be off by ``margin``, and a falling curve counts as flat.
    """
    low, high = before.score - margin, last.score + margin
    slope = max(high - low, 0) / (last.size - before.size)
    return high + slope * (n_rows - last.size)


@dataclass(frozen=True, kw_only=True)
class LCCV(Checked):
    """Take the learners in turn, and double each one's sample while it might still win.

    Pruned learners are evaluated last. A trial gives one score at each size, so a
    fixed ``margin`` stands for the confidence intervals that the original gets from repeats.

    Parameters
    ----------
    r
        The learners are taken in the order of ``AverageRank(r=r)``.
    margin
        How far a score on a sample may be from the truth. The larger, the less is pruned.

    Examples
    --------
    >>> from lib.data import load_panel
    >>> from lib.evaluation import replay
    >>> from lib.selection import LCCV
    >>> round(replay(LCCV(), load_panel()).summary()["speedup"])
    18
    """

    r: Root | None = 32
    margin: NonNegative = 0.005

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Test or prune each learner of ``trial``, in the order that ``prior`` suggests."""
        best_score, pruned = -math.inf, []
        for learner in AverageRank(r=self.r).rank(trial, prior):
            if best_score > -math.inf and self._is_hopeless(trial, learner, best_score):
                pruned.append(learner)
            elif (score := trial.measure(learner).score) > best_score:
                best_score = score
        for learner in pruned:
            trial.measure(learner)

    def _is_hopeless(self, trial: Trial, learner: str, best_score: float) -> bool:
        curve = []
        for size in schedule(trial.n_rows)[:-1:2]:  # 64, 128, 256, ...
            result = trial.measure(learner, size)
            if result.status != "ok":
                continue
            if result.score > best_score:
                return False  # already ahead, so go straight to the test
            curve.append(result)
            if (
                len(curve) >= LEAST_POINTS
                and optimistic_score(curve[-2], result, trial.n_rows, self.margin) <= best_score
            ):
                return True
        return False
