"""Two tuners, for a trial whose learners are configurations drawn at random from a space.

Over such a list, random search is :class:`RandomOrder`. None of the three uses the prior.
"""

import math
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from lib.checks import Checked, Count, Whole, check_known
from lib.curves import Curves, Trial
from lib.selection.equations import TIME_FLOOR
from lib.selection.later_methods import Factor, SuccessiveHalving
from lib.selection.ranking import RandomOrder, best_first

N_RANDOM = 3  # evaluations before the surrogate has anything to go on
LENGTH = 0.5  # of a setting's range: configurations this far apart still score much alike
NOISE = 0.1  # the variance of a standardised score that the settings do not explain


def bracket_width(s: int, s_max: int, factor: int) -> int:
    """How many enter a bracket with ``s`` cuts: ``ceil((s_max + 1) / (s + 1) * factor ** s)``."""
    return math.ceil((s_max + 1) * factor**s / (s + 1))


@dataclass(frozen=True, kw_only=True)
class Hyperband(SuccessiveHalving):
    """Successive halving on fresh configurations, from each first size in turn, smallest first.

    Each bracket ends by training its survivors on all rows. When none is left to draw, they rank
    first, and then the others, from the last cut back.

    Parameters
    ----------
    factor, min_size
        As for :class:`SuccessiveHalving`. No sample has more than half of the rows.
    random_state
        Seeds the order of the draws, as for :class:`RandomOrder`.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_tuning
    >>> from lib.selection import Hyperband
    >>> trial = ReplayTrial(load_tuning(), "magic")
    >>> Hyperband(random_state=0)(trial, load_tuning())
    >>> [fit.size for fit in trial.log].index(trial.n_rows)  # 64 + 16 + 4 fits on samples
    84
    """

    factor: Factor = 4
    min_size: Count = 128
    random_state: Whole | None = None

    def rank(self, trial: Trial, prior: Curves | None = None) -> list[str]:
        waiting = RandomOrder(random_state=self.random_state).rank(trial)
        samples = [size for size in self._sizes(trial.n_rows) if 2 * size <= trial.n_rows]
        s_max = len(samples)
        brackets = cycle(range(s_max, -1, -1))
        finals: dict[str, float] = {}
        dropped: list[str] = []
        while waiting:
            s = next(brackets)
            width = bracket_width(s, s_max, self.factor)
            alive, waiting = waiting[:width], waiting[width:]
            for size in samples[s_max - s :]:
                ranked = best_first(alive, [trial.measure(name, size).score for name in alive])
                keep = max(len(ranked) // self.factor, 1)
                alive, dropped = ranked[:keep], ranked[keep:] + dropped
            for name in alive:
                finals[name] = trial.measure(name).score
        return best_first(list(finals), list(finals.values())) + dropped


def expected_improvement(mean: np.ndarray, sd: np.ndarray, best: float) -> np.ndarray:
    """The mean of ``max(x - best, 0)`` for a Gaussian x, which is ``sd (z Φ(z) + φ(z))``."""
    z = (mean - best) / sd
    return sd * (z * ndtr(z) + np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))


def surrogate(
    covariance: np.ndarray, tried: list[int], values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A Gaussian process's mean and standard deviation everywhere, given ``values`` at ``tried``.

    The prior has the values' own mean, and their variance times ``covariance``.
    """
    links = covariance[tried]
    weights = np.linalg.solve(links[:, tried] + NOISE * np.eye(len(tried)), links)
    mean = values.mean() + (values - values.mean()) @ weights
    variance = covariance.diagonal() - np.sum(links * weights, axis=0)
    return mean, (values.std() or 1) * np.sqrt(variance)


@dataclass(frozen=True, eq=False)
class BayesianOptimisation(Checked):
    """Train next, on all rows, the configuration with the highest expected improvement.

    Parameters
    ----------
    settings
        Numbers, with a row for each learner's name. Only their order within a column matters.
    per_second
        Divide the improvement by the time, which a second surrogate forecasts.
    random_state
        Seeds the first three configurations, as for :class:`RandomOrder`.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_tuning, load_tuning_settings
    >>> from lib.selection import BayesianOptimisation
    >>> trial = ReplayTrial(load_tuning(), "magic")
    >>> BayesianOptimisation(load_tuning_settings(), random_state=0)(trial)
    >>> len(trial.log)
    100
    """

    settings: pd.DataFrame
    per_second: bool = True
    random_state: Whole | None = None

    def __call__(self, trial: Trial, prior: Curves | None = None) -> None:
        """Train every configuration of ``trial``, learning from each which to take next."""
        names = RandomOrder(random_state=self.random_state).rank(trial)
        covariance = self._covariance(names)
        tried: list[int] = []
        scores, log_costs = np.full((2, len(names)), np.nan)
        while len(tried) < len(names):
            m = len(tried)  # the next in the random order
            if m >= N_RANDOM and not np.isnan(scores).all():
                values = np.fmax(scores[tried], np.nanmin(scores))  # a failure counts as the worst
                worth = expected_improvement(*surrogate(covariance, tried, values), values.max())
                if self.per_second:
                    worth /= np.exp(surrogate(covariance, tried, log_costs[tried])[0])
                worth[tried] = -np.inf
                m = int(worth.argmax())
            fit = trial.measure(names[m])
            scores[m], log_costs[m] = fit.score, math.log(max(fit.cost, TIME_FLOOR))
            tried.append(m)

    def _covariance(self, names: list[str]) -> np.ndarray:
        """An RBF kernel. Ranks spread each setting evenly over 0 to 1, whatever its scale."""
        if not isinstance(self.settings, pd.DataFrame) or not self.settings.index.is_unique:
            raise ValueError("settings must be a DataFrame with one row for each learner's name.")
        check_known("row of settings", names, self.settings.index)
        numbers = self.settings.loc[names].select_dtypes(["number", "bool"]).dropna(axis=1)
        if others := [name for name in self.settings if name not in numbers]:
            raise ValueError(f"The setting {others[0]!r} must be a number for every learner.")
        points = numbers.rank(pct=True).to_numpy()
        return np.exp(-cdist(points, points, "sqeuclidean") / (2 * LENGTH**2))
