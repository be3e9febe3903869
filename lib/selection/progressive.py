"""Progressive sampling: start small, and spend a deadline where the curves promise most."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lib.checks import Checked, Share
from lib.curves import Curves, Measurement, Trial, fit_law, schedule
from lib.curves.extrapolation import (
    GROWTH,
    FittedLaw,
    ceiling_of,
    rows_within,
    seconds_at,
    stretch,
    time_growth,
)
from lib.selection.equations import TIME_FLOOR
from lib.selection.experience import Experience, experience, regression_adjusted, shortfall

SMALLEST_SAMPLE = 256
FIRST_ROWS = 1024  # fewer are hardly quicker, and say little, so they are for when time is short
USUAL_ROWS = 2048  # the size at which the prior's times are compared with ours
STEP = 4  # times the seconds of a learner's last fit, for its next
# A stoppable learner's rows may grow a little faster than its time, at the price of some rounds.
LEAST_GROWTH = 0.8
LEAST_TIME = 0.05  # seconds; with less, nothing is started
PATIENCE = 4  # times the expected cost, before a fit is given up
HICCUP = 0.3  # seconds that any fit may lose to the machine
SAFE_SHARE = 0.75  # of the time at hand, for a fit that is lost if it overruns
HOPELESS = 1e-4  # a gain in stretched scores that is not worth delaying the leader for
NEAR = 0.005  # in stretched scores: to come this near the best is worth something to a blend
BAR_SHARE = 0.25  # of the time, for the favourites among the configurations of a learner
SCREENING_SHARE = 0.25  # of the time, for first fits of learners that the prior cannot tell apart


@dataclass(eq=False)
class Runner:
    """One learner in a trial: the sizes open to it, its fits, and the rule for its time.

    It is expected to take ``cost`` seconds on ``size`` rows, and its time has this ``growth``.
    """

    name: str
    column: int  # in the prior
    stoppable: bool
    sizes: list[int]
    cost: float
    size: int
    growth: float
    curve: list[Measurement] = field(default_factory=list)
    law: FittedLaw | None = None
    setbacks: int = 0

    @property
    def is_untried(self) -> bool:
        return not self.curve and not self.setbacks

    def best_score(self) -> float:
        return max(fit.score for fit in self.curve)

    def seconds(self, rows: int) -> float:
        """The time that it is expected to take on these ``rows``."""
        return seconds_at(rows, self.cost, self.size, self.growth)

    def largest_within(self, seconds: float) -> int:
        """The largest open size that fits into ``seconds``, or else the smallest."""
        rows = rows_within(seconds, self.cost, self.size, self.growth)
        return max((size for size in self.sizes if size <= rows + 1), default=self.sizes[0])

    def learn(self, fit: Measurement) -> None:
        """Take in its latest ``fit``."""
        self.sizes = [size for size in self.sizes if size != fit.size]
        if fit.status == "ok":
            self._extend_curve(fit)
        elif fit.status != "missing":
            self.setbacks += 1
        if fit.status == "timeout":
            self.cost, self.size = STEP * fit.cost, fit.size
            self.sizes = [size for size in self.sizes if size < fit.size]
        if fit.status == "failed" and not self.curve:  # perhaps a class was too rare in the sample
            self.sizes = self.sizes[-1:]
        if self.setbacks == 2:
            self.sizes = []

    def _extend_curve(self, fit: Measurement) -> None:
        self.curve.append(fit)
        self.cost, self.size = max(fit.cost, TIME_FLOOR), fit.size
        # Less than twice the rows would show little that is new, unless they are all there is.
        self.sizes = [n for n in self.sizes if n >= min(2 * fit.size, self.sizes[-1]) > fit.size]
        if len(self.curve) < 2:
            return
        sizes = [point.size for point in self.curve]
        scores = [point.score for point in self.curve]
        self.law = fit_law(sizes, scores, ceiling=ceiling_of(max(scores)))
        if not self.stoppable:  # or its times show only how long it was given
            costs = [max(point.cost, TIME_FLOOR) for point in self.curve]
            self.growth = max(self.growth, time_growth(sizes, costs))


class Move(NamedTuple):
    """A ``runner``'s next fit, and the rows that it could ``reach`` with all the time left."""

    runner: Runner
    size: int
    cost: float
    reach: int


@dataclass(frozen=True, kw_only=True)
class Progressive(Checked):
    """Grow each learner's sample while its forecast gain is worth the cost, within a deadline.

    Each learner starts on a sample, and each of its fits gets four times the seconds of the last.
    The next fit is the one with the most forecast gain per second. Time is kept for the learner
    with the best forecast, which ends on as many rows as that time allows. With no deadline, the
    learners are evaluated on all the rows.

    Parameters
    ----------
    first_share
        The share of the time for a learner's first fit.
    last_share
        The most of the time that is kept for the last fit of the most promising learner.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import Progressive
    >>> panel = load_panel()
    >>> trial = ReplayTrial(panel, "volkert", time_budget=60)
    >>> Progressive()(trial, panel.without("volkert"))
    >>> best = max((fit for fit in trial.log if fit.status == "ok"), key=lambda fit: fit.score)
    >>> best.learner, best.size
    ('ExtraTreesClassifier', 48310)
    """

    first_share: Share = 0.02
    last_share: Share = 0.6

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Measure on ``trial`` until no time or no larger sample is left, guided by ``prior``."""
        past = experience(trial, prior)
        runners = line_up(trial, past, prior.n_rows)
        budget = trial.time_left
        if budget < math.inf:
            alike = strangers(runners, past)
            for runner in alike:
                if runner.name in trial.favourites:
                    set_the_bar(trial, runner, BAR_SHARE * budget / len(trial.favourites))
            screen(trial, [each for each in alike if each.is_untried], SCREENING_SHARE * budget)
        past = past._replace(a=for_this_table(past.a, past.differences, ridge=0.7))
        while moves := next_moves(runners, trial.time_left, self.first_share * budget):
            gains, leader = forecast_gains(moves, runners, past)
            choice = self._choose(trial, moves, gains, leader, budget)
            if choice is None:
                return
            runner, size, seconds = choice
            fit = trial.measure(runner.name, size, seconds=seconds)
            share_surprise(fit, runner, runners)
            runner.learn(fit)

    def _choose(
        self, trial: Trial, moves: list[Move], gains: np.ndarray, leader: Move | None, budget: float
    ) -> tuple[Runner, int, float] | None:
        """A learner, its rows and its seconds: the best step that leaves the ``leader`` time."""
        spare = trial.time_left
        if leader:
            spare -= min(leader.runner.seconds(leader.reach) / SAFE_SHARE, self.last_share * budget)
        rates = {}
        for i, (runner, _, cost, _) in enumerate(moves):
            is_cheap = cost < 2 * self.first_share * budget
            if runner.is_untried and runner.name in trial.favourites:
                rates[i] = math.inf
            elif cost < SAFE_SHARE * spare and (gains[i] > HOPELESS or is_cheap or not leader):
                rates[i] = gains[i] / cost
        if not rates:
            last = leader or moves[gains.argmax()]
            return (last.runner, last.reach, trial.time_left) if gains.max() > HOPELESS else None

        runner, size, cost, _ = moves[max(rates, key=rates.__getitem__)]
        if leader and (runner, size) == (leader.runner, leader.reach):
            spare = trial.time_left
        if not runner.stoppable:
            # The prior may be far out, so it gets an even share, but leaves time for a second try.
            seconds = max(longest_wait(cost), spare / max(len(moves), 2))
        elif size < trial.n_rows:  # it may take all that it is given
            seconds = 2 * cost
        else:
            seconds = max(longest_wait(cost), spare / STEP)
        return runner, size, min(seconds, max(spare, cost))


def for_this_table(values: np.ndarray, differences: np.ndarray, ridge: float) -> np.ndarray:
    """The ``values`` of earlier data sets, had they not had these ``differences`` from ours."""
    return regression_adjusted(values, differences, np.full(len(values), 1 / len(values)), ridge)


def line_up(trial: Trial, past: Experience, past_rows: np.ndarray) -> list[Runner]:
    """The learners of ``trial``, with the times that they took on such tables in the ``past``."""
    sizes = [size for size in schedule(trial.n_rows) if size >= min(SMALLEST_SAMPLE, trial.n_rows)]
    least = [LEAST_GROWTH if name in trial.stoppable else 1 for name in trial.learners]
    growths = np.clip(np.median(past.g, axis=0), least, GROWTH[1])
    log_costs = past.c - growths * np.log(past_rows[:, None] / USUAL_ROWS)
    # The first meta-feature is the rows, which the growths have allowed for.
    costs = np.exp(for_this_table(log_costs, past.differences[:, 1:], ridge=0.05).mean(axis=0))
    return [
        Runner(name, m, name in trial.stoppable, sizes, costs[m], USUAL_ROWS, growths[m])
        for m, name in enumerate(trial.learners)
    ]


def strangers(runners: list[Runner], past: Experience) -> list[Runner]:
    """The ``runners`` that share their ``past`` with another, as configurations of a learner do."""
    _, kinds, counts = np.unique(past.a, axis=1, return_inverse=True, return_counts=True)
    n_alike = counts[kinds.ravel()]  # NumPy 2.0.0 gives the kinds two axes
    shuffled = np.random.default_rng(0).permutation(len(runners))  # as time may end before they do
    return [runners[m] for m in shuffled if n_alike[m] > 1]


def set_the_bar(trial: Trial, runner: Runner, seconds: float) -> None:
    """Give a ``runner`` as many rows as these ``seconds`` allow, as a curve for others to beat.

    Small samples alone would favour the simplest configurations.
    """
    wanted = runner.seconds(FIRST_ROWS)
    while runner.sizes and (runner.is_untried or runner.seconds(runner.sizes[0]) < wanted):
        size = runner.largest_within(wanted)
        fit = trial.measure(runner.name, size, seconds=longest_wait(runner.seconds(size)))
        runner.learn(fit)
        seconds -= fit.cost
        wanted = SAFE_SHARE * seconds


def screen(trial: Trial, runners: list[Runner], seconds: float) -> None:
    """Try the ``runners`` on a small sample, for these ``seconds`` in all."""
    end = trial.time_left - seconds
    for runner in runners:
        if trial.time_left < end:
            return
        size = runner.largest_within(runner.seconds(FIRST_ROWS))
        runner.learn(trial.measure(runner.name, size, seconds=longest_wait(seconds / len(runners))))


def share_surprise(fit: Measurement, runner: Runner, runners: list[Runner]) -> None:
    """A first fit that was slow, or quick, says that the untried ``runners`` will be too."""
    if runner.curve or fit.status not in ("ok", "timeout"):
        return
    n_tried = sum(not other.is_untried for other in runners)
    # This keeps a running geometric mean of the surprises, in which the prior counts as one.
    factor = (max(fit.cost, TIME_FLOOR) / runner.seconds(fit.size)) ** (1 / (n_tried + 2))
    for other in runners:
        if other.is_untried:
            other.cost *= factor


def next_moves(runners: list[Runner], time_left: float, first_seconds: float) -> list[Move]:
    """A move for each of the ``runners`` that has time for a larger sample."""
    if time_left < LEAST_TIME:
        return []
    has_model = any(runner.curve for runner in runners)
    moves = []
    for runner in runners:
        at_hand = time_left * (1 if runner.stoppable else SAFE_SHARE)
        if not runner.sizes or (has_model and runner.seconds(runner.sizes[0]) > at_hand):
            continue
        reach = runner.largest_within(at_hand)
        seconds = max(first_seconds, STEP * runner.cost if runner.curve else 0)
        # A step may take twice its plan, and must still leave time for a much larger one.
        size = runner.largest_within(min(seconds, time_left / (2 * STEP)))
        if runner.is_untried:
            size = max(size, runner.largest_within(min(runner.seconds(FIRST_ROWS), at_hand / STEP)))
        if runner.seconds(reach) < 2 * seconds:  # a step on the way would be wasted
            size = reach
        cost = runner.seconds(size)
        if runner.stoppable:
            cost = min(cost, 2 * seconds)
        moves.append(Move(runner, size, cost, reach))
    return moves


def forecast_gains(
    moves: list[Move], runners: list[Runner], past: Experience
) -> tuple[np.ndarray, Move | None]:
    """How far each of the ``moves`` may beat all others at its reach, and any forecast to do so.

    Each data set of the ``past`` is a scenario. It says how an untried learner compares with the
    tried ones, and how much more or less than usual a tried one gains from rows.
    """
    tried = sorted((runner for runner in runners if runner.curve), key=Runner.best_score)
    if not tried:
        above_worst = np.mean(past.a - past.a.min(axis=1, keepdims=True), axis=0) + NEAR
        return above_worst[[move.runner.column for move in moves]], None
    ceiling = ceiling_of(tried[-1].best_score())
    held = float(stretch(tried[-1].best_score(), ceiling))
    best_law = [runner.law for runner in tried if runner.law][-1:]
    usual_b = np.median(past.b, axis=0).clip(min=0)

    def rises(runner: Runner, size: int, reach: int) -> list[float]:
        """By its own curve if it has one, then by its usual one, and by the best curve here."""
        found = [usual_b[runner.column] * shortfall(size, reach)]
        found += [stretched_rise(law, size, reach, ceiling) for law in best_law]
        if runner.law:
            found.insert(0, stretched_rise(runner.law, size, reach, ceiling))
        return found

    # A learner gets its next step on its best hope, but the last fit only on its own record.
    forecasts, hopes = np.full((2, len(moves)), -math.inf)
    for i, (runner, _, _, reach) in enumerate(moves):
        if runner.curve:
            last = runner.curve[-1]
            ends = stretch(last.score, ceiling) + rises(runner, last.size, reach)
            hopes[i] = ends.max()
            forecasts[i] = ends[0] if runner.law else ends.min()

    best_tried = past.a[:, [runner.column for runner in tried]].max(axis=1)
    most_rows = max(tried[-1].curve[-1].size, *(move.reach for move in moves))
    leads = np.empty((len(moves), len(past.a)))
    for i, (runner, _, _, reach) in enumerate(moves):
        m = runner.column
        if runner.curve:
            lead = hopes[i] - np.delete(forecasts, i).max(initial=held)
            leads[i] = lead + (past.b[:, m] - usual_b[m]) * shortfall(runner.curve[-1].size, reach)
        else:
            leads[i] = past.a[:, m] - max(rises(runner, reach, most_rows)) - best_tried
    gains = NEAR * np.logaddexp(0, leads / NEAR).mean(axis=1)  # a smooth max(lead, 0)
    return gains, moves[forecasts.argmax()] if forecasts.max() >= held else None


def stretched_rise(law: FittedLaw, size: int, reach: int, ceiling: float) -> float:
    """What the ``law`` gains from ``size`` to ``reach`` rows, in stretched scores."""
    before, after = stretch(np.minimum(law([size, reach]), ceiling), ceiling)
    return after - before


def longest_wait(cost: float) -> float:
    """The seconds after which a fit has hung, if it was expected to take ``cost``."""
    return PATIENCE * cost + HICCUP
