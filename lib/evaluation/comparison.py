"""Several selectors on the same curves, measured alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from lib.checks import NonNegative, check, check_choice, check_known, check_selector, warn_of
from lib.curves import Curves, Selector
from lib.curves.table import check_curves
from lib.evaluation.latex import latex_table
from lib.evaluation.replaying import MeanReplay, Replay, cautions, replay
from lib.evaluation.statistics import (
    DECIMALS,
    Interval,
    RankTest,
    bootstrap_mean,
    rank_test,
    resampled_means,
    wilcoxon_tests,
)

MEASURES = ("speedup", "area", "top1_loss")
HEADINGS = {
    "speedup": "Speed-up",
    "area": "Area",
    "top1_loss": "Top-1 loss",
    "gap_closed": "Gap closed",
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of :func:`compare`. Its intervals are 95% bootstrap intervals.

    Attributes
    ----------
    replays
        Each selector's :class:`Replay`.
    groups
        What was left out with each data set: itself, or its family. Intervals and tests
        take a group as one observation.
    tolerance
        The loss that counted as good enough.
    """

    replays: dict[str, Replay]
    groups: pd.Series
    tolerance: float = 0.01

    def __repr__(self) -> str:
        unit = "" if self.curves.timed else ", costs count fits"
        return f"<Comparison: {len(self.replays)} selectors, {len(self.groups)} data sets{unit}>"

    @property
    def curves(self) -> Curves:
        """The curves that were replayed."""
        return next(iter(self.replays.values())).curves

    @cached_property
    def speedups(self) -> pd.DataFrame:
        """:meth:`Replay.speedups`, as data sets by selectors."""
        return pd.DataFrame({name: r.speedups(self.tolerance) for name, r in self.replays.items()})

    @cached_property
    def areas(self) -> pd.DataFrame:
        """:meth:`Replay.areas`, as data sets by selectors."""
        return pd.DataFrame({name: result.areas() for name, result in self.replays.items()})

    @cached_property
    def reached(self) -> pd.Series:
        """The share of the data sets on which each selector came within the tolerance."""
        return pd.Series(
            {name: r.reached(self.tolerance).mean() for name, r in self.replays.items()}
        )

    @cached_property
    def top1_losses(self) -> pd.DataFrame:
        """The loss after the first evaluation, in points, as data sets by selectors."""
        return pd.DataFrame({name: 100 * r.loss_curves()[1] for name, r in self.replays.items()})

    @cached_property
    def single_best(self) -> pd.Series:
        """The losses of the one learner that is best on average, in hindsight, under its name."""
        scores = self.curves.full().scores
        # As in a replay, no score is as bad as the worst score.
        scores = np.where(np.isnan(scores), np.nanmin(scores, axis=1, keepdims=True), scores)
        losses = 100 * (scores.max(axis=1, keepdims=True) - scores)
        best = losses.mean(axis=0).argmin()
        return pd.Series(losses[:, best], self.curves.datasets, name=self.curves.learners[best])

    def summary(self) -> pd.DataFrame:
        """Each selector's geometric mean ``speedup`` and mean ``area``.

        Each is followed by its interval, as in ``area_low`` and ``area_high``. The last column,
        ``reached``, is the share of data sets on which the loss came within the tolerance. On the
        others, the selector is charged for every evaluation that it left undone.
        """
        return self._means(speedup=self.speedups, area=self.areas).assign(reached=self.reached)

    def first_choices(self) -> pd.DataFrame:
        """Each selector's mean ``top1_loss`` and its ``gap_closed``, each with its interval.

        The gap is the mean loss of :attr:`single_best`. A selector closes a share of 0 if it does
        as well as that learner, and 1 if it always picks the best. With no gap, the share is NaN.
        """
        losses = np.column_stack([self.single_best, self.top1_losses])
        means = np.vstack([losses.mean(axis=0), resampled_means(losses, self.groups)])
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = np.where(means[:, :1] > 0, 1 - means[:, 1:] / means[:, :1], np.nan)
        closed = pd.DataFrame(shares, columns=self.top1_losses.columns)
        return self._means(top1_loss=self.top1_losses).assign(
            gap_closed=closed.iloc[0],
            gap_closed_low=closed.iloc[1:].quantile(0.025),
            gap_closed_high=closed.iloc[1:].quantile(0.975),
        )

    def against(self, name: str) -> pd.DataFrame:
        """Each other selector beside ``name``, paired by data set.

        A ``speedup_ratio`` above 1, or an ``area_difference`` below 0, favours the selector of
        that row. Each is followed by its interval, as in :meth:`summary`.
        """
        check_known("selector", [name], self.replays)
        return self._means(
            speedup_ratio=self.speedups.div(self.speedups[name], axis=0),
            area_difference=self.areas.sub(self.areas[name], axis=0),
        ).drop(index=name)

    def rank_test(self, measure: str = "speedup", *, alpha: float = 0.05) -> RankTest:
        """Mean ranks, with Friedman's test and Nemenyi's at the level ``alpha``.

        ``measure`` is ``"speedup"``, ``"area"`` or ``"top1_loss"``.
        """
        return rank_test(self._by_group(measure).round(DECIMALS), alpha)

    def wilcoxon(self, measure: str = "speedup", *, against: str | None = None) -> pd.DataFrame:
        """Wilcoxon's signed-rank test of every pair, or of each selector ``against`` one.

        ``measure`` is as for :meth:`rank_test`; speed-ups are compared by their logarithms. A row
        gives the selector's ``wins``, ``ties`` and ``losses`` against the rival, the two-sided
        ``p_value``, and ``p_holm``, which is that value with Holm's correction for all the rows.
        """
        pairs = list(combinations(self.replays, 2))
        if against is not None:
            check_known("selector", [against], self.replays)
            pairs = [(name, against) for name in self.replays if name != against]
        return wilcoxon_tests(self._by_group(measure), pairs)

    def table(self) -> pd.DataFrame:
        """:meth:`summary` and :meth:`first_choices` as text, with the intervals in brackets."""
        numbers = self.summary().join(self.first_choices())
        cells = {
            heading: [
                "n/a" if np.isnan(row[0]) else f"{Interval(*row):z.2f}"
                for row in numbers.filter(like=key).to_numpy()
            ]
            for key, heading in HEADINGS.items()
        }
        cells["Reached"] = [
            f"{np.floor(round(100 * share, 6)):.0f}%" for share in numbers["reached"]
        ]
        return pd.DataFrame(cells, numbers.index).rename_axis(columns=numbers.columns.name)

    def notes(self) -> list[str]:
        """How the figures of :meth:`table` were made, and any warnings, for a caption."""
        n, n_groups = len(self.groups), self.groups.nunique()
        left_out = "one" if n_groups == n else f"one of their {n_groups:,} families"
        thinking = next(iter(self.replays.values())).thinking is not None
        notes = [
            f"{n:,} data sets and {len(self.curves.learners):,} learners; {left_out} is left out "
            "of the meta-data at a time.",
            f"Samples are charged, {'as is' if thinking else 'but not'} the selectors' own time."
            if self.curves.timed
            else "The curves have no times, so costs count fits.",
            "Speed-up is the cost of evaluating every learner, over the cost of reaching a loss "
            f"of {self.tolerance:g}, as a geometric mean.",
            "Area is the mean loss over log cost. Losses are in points, or hundredths.",
            "Gap closed is 0 for the single best learner in hindsight "
            f"({self.single_best.name}, top-1 loss {self.single_best.mean():.2f}), and 1 for the "
            "best on each data set.",
            "Brackets are 95% bootstrap intervals.",
        ]
        if len(set(self.curves.families)) < n_groups:
            notes.insert(1, "The rest of its family stays in.")
        if (self.reached < 1).any():
            notes.append("A selector that stops short is charged for every evaluation left undone.")
        if any(self.curves.feature_costs.values()):
            notes.append("A selector that reads the meta-features is charged their cost.")
        for name, result in self.replays.items():
            if isinstance(result, MeanReplay):
                notes.append(f"{name} is the mean of {len(result.draws)} seeds.")
        return notes + cautions(self.replays, self.tolerance)

    def to_latex(self) -> str:
        """:meth:`table` as a LaTeX table that needs no package, with :meth:`notes` as caption."""
        return latex_table(self.table(), " ".join(self.notes()))

    def _by_group(self, measure: str) -> pd.DataFrame:
        """Each group's mean, signed so that higher is better."""
        check_choice("measure", measure, MEASURES)
        if measure == "speedup":
            return np.log(self.speedups).groupby(self.groups).mean()
        return -(self.areas if measure == "area" else self.top1_losses).groupby(self.groups).mean()

    def _means(self, **tables: pd.DataFrame) -> pd.DataFrame:
        columns = {}
        for key, table in tables.items():
            intervals = [
                bootstrap_mean(table[name], geometric="speedup" in key, groups=self.groups)
                for name in table
            ]
            columns[key], columns[f"{key}_low"], columns[f"{key}_high"] = np.transpose(intervals)
        unit = None if self.curves.timed else "costs count fits"
        return pd.DataFrame(columns, list(self.replays)).rename_axis(columns=unit)


def compare(
    selectors: Mapping[str, Selector],
    curves: Curves,
    *,
    leave_out: str = "family",
    tolerance: float = 0.01,
    prior: Curves | None = None,
    charge_thinking: bool = True,
) -> Comparison:
    """Replay each selector on ``curves``, with every second charged, and measure them all alike.

    It warns of what may flatter a selector, such as measurements that the curves lack.

    Parameters
    ----------
    selectors
        ``{name: selector}``.
    curves, leave_out, prior
        As for :func:`replay`.
    charge_thinking
        If False, the selectors' own time is free, and the figures are the same on every run.
    tolerance
        The loss that counts as good enough, for the speed-up.

    Examples
    --------
    >>> from lib.data import load_panel
    >>> from lib.evaluation import compare
    >>> from lib.selection import AverageRank
    >>> result = compare({"Average Rank": AverageRank()}, load_panel())
    >>> result.table().loc["Average Rank", "Top-1 loss"]
    '2.53 [1.49, 4.27]'
    """
    if not isinstance(selectors, Mapping) or not selectors:
        raise ValueError("selectors must be a dictionary such as {'PCC': PCC()}, and not empty.")
    for name, selector in selectors.items():
        check_selector(repr(name), selector)
    check_curves("curves", curves)
    check("tolerance", tolerance, NonNegative)
    groups = pd.Series(
        curves.families if leave_out == "family" else curves.datasets, curves.datasets
    )
    if groups.nunique() < 2:
        raise ValueError(
            "A comparison needs at least two data sets and, unless one data set is left out at a "
            "time, two families."
        )
    replays = {
        name: replay(
            selector, curves, leave_out=leave_out, prior=prior, charge_thinking=charge_thinking
        )
        for name, selector in selectors.items()
    }
    warn_of(cautions(replays, tolerance))
    return Comparison(replays, groups, tolerance)
