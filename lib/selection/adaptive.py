"""The adaptive selector: always buy the measurement with the most expected gain per second."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lib.checks import Checked, Count, Limit, Positive, Whole
from lib.curves import Curves, Measurement, Trial
from lib.curves.extrapolation import GROWTH, seconds_at, stretch, unstretch
from lib.curves.trial import check_arguments
from lib.selection.beliefs import FactoredBelief
from lib.selection.experience import Experience, experience, regression_adjusted, shortfall

SAMPLE_SIZES = [256 * 4**power for power in range(8)]
SMALLEST_SHARE = 8  # a sample holds at most an eighth of the rows, or it would save too little
CHEAPEST_SAMPLED = 0.1  # seconds; on a quicker test, a sample hardly repays the thought
HOPE = 0.1  # the scenarios are few, so a near miss in one of them is worth a little
SCORE_SCALE = 0.05  # in stretched scores; it counts as one deviation of a meta-feature
SAMPLE_NOISE = 0.2  # for each unit of shortfall
TIME_NOISE = 0.15  # in log time, and as much again for each unit of log(N / s)


@dataclass(frozen=True)
class Doubts:
    """How far the prior is trusted, for scores or for log times.

    ``level`` is the standard deviation of a shift that all learners share: an easier table, or a
    slower machine. ``least_value`` and ``least_slope`` are the least that each has of its own.
    ``ridge`` is the penalty of the regression on the meta-features.
    """

    level: float
    least_value: float
    least_slope: float
    ridge: float


SCORES = Doubts(level=0.3, least_value=0.003, least_slope=0.1, ridge=0.7)
TIMES = Doubts(level=1, least_value=0.2, least_slope=0.1, ridge=0.05)


def gains(scores: np.ndarray, best: float, tolerance: float, hope: float = 0) -> np.ndarray:
    """``log((loss now + tolerance) / (loss after + tolerance))`` for each scenario and learner.

    ``scores`` has the shape (scenarios, learners), and ``best`` is the best score so far. Before
    there is one, pass ``-inf``: the loss is then that of each scenario's worst learner. A learner
    also gains up to ``hope`` for being near a scenario's top, even if it does not beat ``best``.
    """
    held = scores.min(axis=1, keepdims=True) if best == -np.inf else best
    top = np.maximum(scores.max(axis=1, keepdims=True), held) + tolerance
    # In place from here on: at hundreds of learners, new arrays take longer than the arithmetic.
    after = top - scores
    gain = (top - held) / after
    np.log(np.maximum(gain, 1, out=gain), out=gain)  # no result can make the loss worse
    gain += np.divide(hope * tolerance, after, out=after)
    return gain


def rate_with_sample(
    gain: np.ndarray,
    on_sample: np.ndarray,
    sample_cost: float,
    cost: float,
    weights: np.ndarray | None = None,
) -> float:
    """The gain per second of the plan: buy a sample, and go on only if it scores well enough.

    ``gain`` and ``on_sample`` are one learner's scenarios, whose chances are ``weights``, or else
    equal. The sample takes ``sample_cost``, the test ``cost``. The bar is set where it pays best.
    """
    best_first = np.argsort(-on_sample)
    chances = np.full(len(gain), 1 / len(gain)) if weights is None else weights[best_first]
    expected_gain, chance_to_go_on = np.cumsum(chances * gain[best_first]), np.cumsum(chances)
    return float(np.max(expected_gain / (sample_cost + chance_to_go_on * cost)))


def rank_weights(distance: np.ndarray, offset: float) -> np.ndarray:
    """``1 / (rank + offset)``, where a rank counts the data sets at a smaller ``distance``."""
    return 1 / (np.sort(distance).searchsorted(distance) + offset)


class Forecast:
    """All that is believed of one trial, kept up to date as its results come in.

    ``scores`` is the belief about all the a and then all the b, and ``costs`` that about the c
    and the g.

    Parameters
    ----------
    past, trial
        The prior, and the trial that is forecast.
    settings
        The selector whose settings apply.
    """

    best: float  # the best score on all the rows so far
    _misses: np.ndarray  # each prior data set's squared errors, summed

    def __init__(self, past: Experience, trial: Trial, settings: "Adaptive") -> None:
        self.past, self.trial, self.settings = past, trial, settings
        self.untried, self.untested = np.ones((2, len(self.trial.learners)), dtype=bool)
        # The first score that the prior could not read, such as a negated loss among accuracies.
        self._origin: float | None = None
        # Scenario i comes from the prior data set source[i].
        self._source = np.arange(max(self.settings.n_draws, len(past.a))) % len(past.a)
        self._meta_distance = (past.differences**2).sum(axis=1) / past.differences.shape[1]
        self._first_weights = self._dataset_weights(self._meta_distance)
        self.costs = self._belief(past.c, past.g, TIMES)
        self._forget_scores()
        for result in self.trial.log:
            self.learn(result)

    def learn(self, result: Measurement) -> None:
        """Condition both beliefs on this ``result``."""
        past, n_rows = self.past, self.trial.n_rows
        m = self.trial.learners.index(result.learner)
        slope_place = len(self.untried) + m
        self.untried[m] = False
        if result.size == n_rows:
            self.untested[m] = False
        if result.status != "ok":
            return
        if self.settings.update_costs and result.cost > 0:
            log_ratio = math.log(n_rows / result.size)
            noise = (TIME_NOISE * (1 + log_ratio)) ** 2
            self.costs.observe(m, math.log(result.cost), noise, slope_place, -log_ratio)
        score = self._readable(result.score)
        if result.size == n_rows:
            self.best = max(self.best, score)
        if self.settings.update_scores:
            y = float(stretch(score, past.ceiling))
            missing_rows = float(shortfall(result.size, n_rows))
            self.scores.observe(
                m, y, (SAMPLE_NOISE * missing_rows) ** 2, slope_place, -missing_rows
            )
            theirs = past.a[:, m] - past.b[:, m] * missing_rows if missing_rows else past.a[:, m]
            self._misses += ((theirs - y) / SCORE_SCALE) ** 2

    def weights(self) -> np.ndarray:
        """The chance of each scenario, from the likeness of its data set to this one."""
        weights = self._first_weights
        if self.scores.n_seen:
            weights = self._dataset_weights(self._meta_distance + self._misses / self.scores.n_seen)
        if len(self._source) > len(weights):
            weights = (weights / np.bincount(self._source))[self._source]
        return weights.astype(np.float32)

    def slopes(self, m: int) -> tuple[np.ndarray, float]:
        """The b of learner ``m`` in each scenario, and its expected g."""
        place = len(self.untried) + m
        return self.scores.scenarios[:, place], self.costs.mean[place]

    def bars(self, learners: np.ndarray, stretched: np.ndarray) -> np.ndarray:
        """The 10th, 50th and 90th percentile of the score of each of the ``learners``.

        They are those of a Gaussian with the spread of the ``stretched`` scenarios, plus each
        learner's own.
        """
        weights = self.weights()
        mean = weights @ stretched
        variance = weights @ (stretched - mean) ** 2 + self.scores.private[learners]
        # The scenarios were corrected by a rule fitted to themselves, so they agree too well.
        variance *= 1 + self.scores.n_seen / len(self.past.a)
        deviations = ndtri([[0.1], [0.5], [0.9]])
        return unstretch(mean + deviations * np.sqrt(variance), self.past.ceiling)

    def _readable(self, score: float) -> float:
        """The ``score`` on the prior's scale.

        Once one lies off that scale, it stands for the prior's median, and a score that is 1%
        better for 1% fewer errors.
        """
        past = self.past
        if self._origin is None:
            if score <= past.ceiling and (score >= 0 or past.floor < 0):
                return score
            self._origin = score
            self._forget_scores()
        errors = float(np.median(past.a)) ** 2
        worse = min((self._origin - score) / (abs(self._origin) or 1), 10)
        return max(past.ceiling - errors * math.exp(worse), past.floor)

    def _forget_scores(self) -> None:
        self.scores = self._belief(self.past.a, self.past.b, SCORES)
        self.best = -math.inf
        self._misses = np.zeros(len(self.past.a))

    def _belief(self, values: np.ndarray, slopes: np.ndarray, doubts: Doubts) -> FactoredBelief:
        weights = self._first_weights
        examples = values
        private = self._private_variance(values, doubts.least_value)
        level = np.full(values.shape[1], doubts.level)
        if slopes.size:
            examples, level = np.hstack([values, slopes]), np.append(level, 0 * level)
            private = np.append(private, self._private_variance(slopes, doubts.least_slope))
        examples = regression_adjusted(examples, self.past.differences, weights, doubts.ridge)
        scenarios = examples if doubts is SCORES else examples[:0]  # of costs, the mean is enough
        if 0 < len(scenarios) < len(self._source):
            copies = examples[self._source[len(examples) :]]
            noise = np.random.default_rng(self.settings.random_state).standard_normal(copies.shape)
            scenarios = np.vstack([examples, copies + np.sqrt(private) * noise])
        return FactoredBelief(examples, weights, private, level, scenarios)

    def _private_variance(self, values: np.ndarray, least: float) -> np.ndarray:
        """A share of each learner's variance about its data set's mean, which no other explains."""
        n_datasets, n_learners = values.shape
        leads = values - values.sum(axis=1, keepdims=True) / n_learners
        leads -= leads.sum(axis=0) / n_datasets
        return self.settings.shrinkage / n_datasets * np.einsum("ij,ij->j", leads, leads) + least**2

    def _dataset_weights(self, distance: np.ndarray) -> np.ndarray:
        offset = self.settings.similarity
        weights = np.ones(len(distance)) if offset is None else rank_weights(distance, offset)
        return weights / weights.sum()


class Options(NamedTuple):
    """For each learner still worth measuring: its place, and what is expected of its test."""

    learners: np.ndarray
    costs: np.ndarray
    weights: np.ndarray  # of the scenarios
    stretched: np.ndarray  # of shape (scenarios, learners), as is the next
    gains: np.ndarray
    rates: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Adaptive(Checked):
    """Update beliefs about all scores and costs after each measurement, and choose the next.

    Each prior data set is a *scenario* of how the new one may turn out, which every measurement
    corrects.

    Parameters
    ----------
    tolerance
        The loss below which further gains count for little.
    similarity
        A prior data set weighs ``1 / (rank + similarity)``, with rank 0 for the most similar.
        None weighs all alike.
    shrinkage
        The share of each learner's variance that is taken to be its own.
    update_scores, update_costs
        Whether measurements change the beliefs about other learners' scores, and costs.
    sample_margin
        A learner is tried on a sample first if that promises this many times the gain per second.
        With infinity, it never is.
    n_draws, random_state
        The least number of scenarios, and the seed of the noisy copies that make it up when the
        prior has fewer data sets.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import Adaptive
    >>> panel = load_panel()
    >>> trial = ReplayTrial(panel, "vehicle")
    >>> Adaptive()(trial, panel.without("vehicle"))
    >>> max(trial.log[:5], key=lambda result: result.score).learner
    'QuadraticDiscriminantAnalysis'
    """

    tolerance: Positive = 0.01
    similarity: Positive | None = 2
    shrinkage: Positive = 0.05
    update_scores: bool = True
    update_costs: bool = True
    sample_margin: Limit = 2
    n_draws: Count = 32
    random_state: Whole | None = 0

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Measure on ``trial`` until nothing is left to learn, or no time, guided by ``prior``."""
        forecast = self._forecast(trial, prior)
        while forecast.untested.any() and trial.time_left > 0:
            options = self._options(forecast)
            choice, size = int(options.rates.argmax()), trial.n_rows
            if self._may_sample(forecast, options, choice, prior):
                if not forecast.past.b.size:
                    forecast = self._forecast(trial, prior, slopes=True)
                size = self._rows_for(forecast, options, choice)
            forecast.learn(trial.measure(trial.learners[options.learners[choice]], size))

    def explain(self, trial: Trial, prior: Curves) -> pd.DataFrame:
        """What the ``prior`` and the log of ``trial`` say of each learner still to be evaluated.

        The next choice comes first. A score should lie between ``low`` and ``high`` four times in
        five, and ``score`` is its median.
        """
        forecast = self._forecast(trial, prior)
        columns = ["size", "low", "score", "high", "gain", "cost", "rate"]
        if not forecast.untested.any():
            return pd.DataFrame(columns=columns, dtype=float)
        options = self._options(forecast)
        bars = forecast.bars(options.learners, options.stretched)
        values = trial.n_rows, *bars, options.weights @ options.gains, options.costs, options.rates
        names = [trial.learners[m] for m in options.learners]
        table = pd.DataFrame(dict(zip(columns, values, strict=True)), names)
        return table.sort_values("rate", ascending=False, kind="stable")

    def _options(self, forecast: Forecast) -> Options:
        learners, weights = np.flatnonzero(forecast.untested), forecast.weights()
        # Single precision is enough to choose by, and halves the memory that a choice goes through.
        stretched = forecast.scores.scenarios.astype(np.float32)[:, learners]
        scores = unstretch(stretched, forecast.past.ceiling)
        gain = gains(scores, forecast.best, self.tolerance, HOPE)
        costs = np.exp(forecast.costs.mean[learners])
        # What should not end before a deadline comes last, and the quickest of those first.
        rates = np.where(costs < forecast.trial.time_left, weights @ gain / costs, -costs)
        return Options(learners, costs, weights, stretched, gain, rates)

    def _may_sample(self, forecast: Forecast, options: Options, choice: int, prior: Curves) -> bool:
        return bool(
            options.costs[choice] > CHEAPEST_SAMPLED
            and forecast.trial.n_rows >= SAMPLE_SIZES[0] * SMALLEST_SHARE
            and forecast.untried[options.learners[choice]]
            and self.sample_margin < math.inf
            and prior.has_samples  # or nothing says what a sample would tell
        )

    def _rows_for(self, forecast: Forecast, options: Options, choice: int) -> int:
        """The rows for the chosen option: a sample, if looking first has a much better rate."""
        rows, cost = forecast.trial.n_rows, options.costs[choice]
        b, g = forecast.slopes(options.learners[choice])
        rates = {rows: options.rates[choice] * self.sample_margin}
        for size in SAMPLE_SIZES:
            if size * SMALLEST_SHARE <= rows:
                on_sample = options.stretched[:, choice] - b * shortfall(size, rows)
                sample_cost = seconds_at(size, cost, rows, np.clip(g, *GROWTH))
                gain, weights = options.gains[:, choice], options.weights
                rates[size] = rate_with_sample(gain, on_sample, sample_cost, cost, weights)
        return max(rates, key=rates.__getitem__)

    def _forecast(self, trial: Trial, prior: Curves, *, slopes: bool = False) -> Forecast:
        """The slopes double the work, so they are left out until samples come into question."""
        check_arguments(trial, prior)
        slopes |= any(result.size < trial.n_rows for result in trial.log)
        return Forecast(experience(trial, prior, slopes=slopes), trial, self)
