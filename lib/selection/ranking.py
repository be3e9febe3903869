"""Selectors that rank the learners once: what they share, and the baselines."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from lib.checks import Checked, Count, Whole
from lib.curves import Curves, Trial, sample_sizes
from lib.curves.trial import check_arguments
from lib.selection.equations import Root, merit

DECIMALS = 10  # equal distances must tie, whatever the order of their terms


class RankingSelector(ABC):
    """A selector that ranks the learners once, then trains them on all rows in that order."""

    @abstractmethod
    def rank(self, trial: Trial, prior: Curves) -> list[str]:
        """The trial's learners, the most promising first.

        Parameters
        ----------
        trial
            The new data set, such as a :class:`~lib.curves.ReplayTrial`. Samples are charged to it.
        prior
            The :class:`~lib.curves.Curves` of other data sets, which the selector may learn from.
        """

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Evaluate the learners of ``trial`` in the order that :meth:`rank` finds by ``prior``."""
        for learner in self.rank(trial, prior):
            trial.measure(learner)


def best_first(learners: Sequence[str], values: ArrayLike) -> list[str]:
    """``learners`` by decreasing ``values``. Ties keep their order, and NaN comes last."""
    return [learners[m] for m in np.argsort(np.negative(values), kind="stable")]


def mean_ranks(values: ArrayLike) -> np.ndarray:
    """Each learner's mean rank, from ``values`` of shape (data sets, learners). The highest is 1.

    Ties share their ranks. Where a data set has gaps (NaN), its ranks are stretched over the
    whole range, so that last of three does not count as third of twenty.
    """
    values = np.asarray(values, dtype=float)
    if values.ndim != 2:
        raise ValueError(f"values must have the shape (data sets, learners), not {values.shape}.")
    present = ~np.isnan(values)
    ranks = rankdata(np.where(present, -values, np.inf), axis=1)
    stretch = values.shape[1] / np.maximum(present.sum(axis=1, keepdims=True), 1)
    ranks = np.where(present, 0.5 + (ranks - 0.5) * stretch, 0)
    with np.errstate(invalid="ignore"):  # NaN for a learner that was never run
        return ranks.sum(axis=0) / present.sum(axis=0)


def for_learners(trial: Trial, prior: Curves) -> Curves:
    """The ``prior`` curves of the learners of ``trial``, in its order, copied only if need be."""
    check_arguments(trial, prior)
    return prior if prior.learners == trial.learners else prior.select(learners=trial.learners)


@dataclass(frozen=True, kw_only=True)
class AverageRank(RankingSelector, Checked):
    """Rank the learners by their mean rank on the prior data sets.

    Parameters
    ----------
    r
        Rank by A3R′ with this r; by default, by the score alone.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import AverageRank
    >>> panel = load_panel()
    >>> AverageRank().rank(ReplayTrial(panel, "vehicle"), panel.without("vehicle"))[0]
    'RandomForestClassifier'
    """

    r: Root | None = None

    def rank(self, trial: Trial, prior: Curves) -> list[str]:
        scores, times = for_learners(trial, prior).full()
        return best_first(trial.learners, -mean_ranks(merit(scores, times, self.r)))


@dataclass(frozen=True, kw_only=True)
class BestOnSample(RankingSelector, Checked):
    """Rank the learners by their score on one sample of the new data set.

    Parameters
    ----------
    n_samples
        T. The one sample has size s_T, or the largest in the schedule below the full size.
    r
        Rank by the A3R′ of the score and time on the sample; by default, by the score alone.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import BestOnSample
    >>> panel = load_panel()
    >>> BestOnSample().rank(ReplayTrial(panel, "vehicle"), panel.without("vehicle"))[0]
    'QuadraticDiscriminantAnalysis'
    """

    n_samples: Count = 5
    r: Root | None = None

    def rank(self, trial: Trial, prior: Curves | None = None) -> list[str]:
        check_arguments(trial, prior, needs_prior=False)
        size = max(sample_sizes(self.n_samples, trial.n_rows - 1), default=trial.n_rows)
        results = [trial.measure(learner, size) for learner in trial.learners]
        scores = np.array([result.score for result in results])
        times = np.array([result.cost for result in results])
        return best_first(trial.learners, merit(scores, times, self.r))


@dataclass(frozen=True)
class FastestFirst(RankingSelector):
    """Rank the learners by the mean rank of their training time on the prior data sets.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import FastestFirst
    >>> panel = load_panel()
    >>> FastestFirst().rank(ReplayTrial(panel, "vehicle"), panel.without("vehicle"))[0]
    'KNeighborsClassifier'
    """

    def rank(self, trial: Trial, prior: Curves) -> list[str]:
        scores, times = for_learners(trial, prior).full()
        times = np.where(np.isnan(scores), np.nan, times)  # failing quickly is not being fast
        return best_first(trial.learners, -mean_ranks(-times))


@dataclass(frozen=True, kw_only=True)
class RandomOrder(RankingSelector, Checked):
    """Try the learners in a random order, drawn from ``random_state`` and the data set's name.

    With no ``random_state``, a replay gives the mean over many seeds.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import RandomOrder
    >>> len(RandomOrder(random_state=1).rank(ReplayTrial(load_panel(), "vehicle")))
    19
    """

    random_state: Whole | None = None

    def rank(self, trial: Trial, prior: Curves | None = None) -> list[str]:
        check_arguments(trial, prior, needs_prior=False)
        # With the seed alone, a replay would use one order, lucky or not, on every data set.
        seed = None if self.random_state is None else [self.random_state, *trial.name.encode()]
        order = np.random.default_rng(seed).permutation(len(trial.learners))
        return [trial.learners[m] for m in order]


@dataclass(frozen=True, kw_only=True)
class MetaFeatureNeighbours(RankingSelector, Checked):
    """Average Rank over the k prior data sets whose meta-features are nearest the new one's.

    It uses the meta-features known for the new data set. A prior data set that lacks one is
    taken to be at the mean distance in that one. With none to use, it warns, and is Average Rank.

    Parameters
    ----------
    k
        The number of neighbours.
    r
        Rank by A3R′ with this r; by default, by the score alone.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import MetaFeatureNeighbours
    >>> panel = load_panel()
    >>> MetaFeatureNeighbours().rank(ReplayTrial(panel, "vehicle"), panel.without("vehicle"))[0]
    'ExtraTreesClassifier'
    """

    k: Count = 9
    r: Root | None = None

    def rank(self, trial: Trial, prior: Curves) -> list[str]:
        neighbours = for_learners(trial, prior).select(self._nearest(trial, prior))
        return best_first(trial.learners, -mean_ranks(merit(*neighbours.full(), self.r)))

    def _nearest(self, trial: Trial, prior: Curves) -> list[str]:
        new = pd.Series(dict(trial.meta_features), dtype=float).dropna()
        old = prior.meta_features.filter(new.index).dropna(axis=1, how="all")
        if old.empty:
            warnings.warn(
                "A data set has no meta-features to compare, so its neighbours are all the others, "
                "as in Average Rank.",
                stacklevel=1,
            )
            return list(prior.datasets)
        # Ranks put row counts in the millions and shares below 1 on one scale.
        ranks = pd.DataFrame(np.vstack([new[old.columns], old])).rank(pct=True).to_numpy()
        apart = np.abs(ranks[1:] - ranks[0])
        distance = np.where(np.isnan(apart), np.nanmean(apart, axis=0), apart).sum(axis=1)
        return best_first(prior.datasets, -distance.round(DECIMALS))[: self.k]
