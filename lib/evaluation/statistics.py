"""Intervals, and tests of significance: between learners, and between selectors."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from lib.checks import Count, Share, check, check_choice, check_type
from lib.curves.significance import corrected_t_test
from lib.curves.table import check_columns, checked_rows

DECIMALS = 10  # the same costs added in another order must still tie


def spearman(scores_in_ranked_order: ArrayLike) -> float:
    """Spearman's correlation between a ranking and the true scores: 1 if they only fall along it.

    Gaps (NaN) in ``scores_in_ranked_order`` are left out. With no two different it is NaN.
    """
    scores = np.asarray(scores_in_ranked_order, dtype=float)
    scores = scores[~np.isnan(scores)]
    if len(np.unique(scores)) < 2:
        return np.nan
    return float(stats.spearmanr(-np.arange(len(scores)), scores).statistic)


def tied_with_best(
    runs: pd.DataFrame, *, test: str = "corrected", alpha: float = 0.05
) -> pd.DataFrame:
    """Which learners are not significantly worse than the best, at each data set's full size.

    Parameters
    ----------
    runs
        Tidy curves with a column ``run`` and, for the corrected test, ``validation_size``.
    test
        ``"corrected"`` for :func:`corrected_t_test`, or ``"welch"`` for Welch's unpaired test.
    alpha
        The significance level.

    Returns
    -------
    DataFrame
        True or False, data sets by learners. A learner with too few runs to test counts as tied
        only if its mean equals the best one.
    """
    check_choice("test", test, ("corrected", "welch"))
    check("alpha", alpha, Share)
    check_type("runs", runs, pd.DataFrame)
    check_columns(runs.columns)
    for column in ("run", "validation_size") if test == "corrected" else ("run",):
        if column not in runs:
            raise ValueError(f"Missing column {column!r}, which the {test} test needs.")
    full = runs[runs["size"] == runs.groupby("dataset", observed=True)["size"].transform("max")]
    rows = checked_rows(full).assign(validation_size=np.asarray(full.get("validation_size", 0)))

    tied = {}
    for dataset, group in rows.groupby("dataset"):
        scores = group.pivot(index="run", columns="learner", values="score")
        means = scores.mean().fillna(-np.inf)
        best = scores[means.idxmax()].to_numpy()
        ratio = (group["validation_size"] / group["size"]).mean()
        p_values = [
            corrected_t_test(best, other, ratio)
            if test == "corrected"
            else _welch_test(best, other)
            for other in scores.to_numpy().T
        ]
        tied[dataset] = (np.array(p_values) >= alpha) | (scores.mean() == means.max())
    return pd.DataFrame(tied).T.eq(True)


class Interval(NamedTuple):
    """An ``estimate``, between ``low`` and ``high``. ``f"{interval:.1f}"`` formats all three."""

    estimate: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.estimate:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def bootstrap_mean(
    values: ArrayLike,
    *,
    geometric: bool = False,
    groups: ArrayLike | None = None,
    confidence: float = 0.95,
    n_resamples: int = 5000,
    random_state: int | None = 0,
) -> Interval:
    """The mean of ``values``, one for each data set, with a percentile bootstrap interval.

    To compare two selectors, pass their differences or, with ``geometric``, their ratios.
    With ``groups``, such as families, whole groups are resampled. ``n_resamples`` draws, seeded
    by ``random_state``, give an interval at the level ``confidence``.
    """
    check("confidence", confidence, Share)
    check("n_resamples", n_resamples, Count)
    values = np.asarray(values, dtype=float)
    if values.ndim != 1 or not np.isfinite(values).all() or (geometric and (values <= 0).any()):
        wanted = "finite, positive" if geometric else "finite"
        raise ValueError(f"Expected a list of {wanted} values.")
    groups = np.arange(len(values)) if groups is None else np.asarray(groups)
    if len(groups) != len(values):
        raise ValueError(f"There are {len(values)} values, but {len(groups)} entries in groups.")
    if len(set(groups)) < 2:
        raise ValueError("An interval needs at least two data sets or groups.")
    if geometric:
        values = np.log(values)
    means = resampled_means(values[:, None], groups, n_resamples, random_state)
    found = np.r_[values.mean(), np.quantile(means, [(1 - confidence) / 2, (1 + confidence) / 2])]
    return Interval(*(np.exp(found) if geometric else found).tolist())


def resampled_means(
    values: np.ndarray, groups: ArrayLike, n_resamples: int = 5000, random_state: int | None = 0
) -> np.ndarray:
    """The column means of ``values`` in ``n_resamples`` draws of whole ``groups`` of rows.

    All columns share the draws, so a ratio of two of them can be given an interval too.
    """
    group, names = pd.factorize(np.asarray(groups))
    n = len(names)
    drawn = np.random.default_rng(random_state).integers(n, size=(n_resamples, n))
    times_drawn = np.array([np.bincount(draw, minlength=n) for draw in drawn], dtype=float)
    weights = times_drawn[:, group]
    return weights @ values / weights.sum(axis=1, keepdims=True)


class RankTest(NamedTuple):
    """How several selectors rank against each other.

    Attributes
    ----------
    mean_ranks
        Each selector's mean rank, the best first. The best possible is 1.
    p_value
        Of Friedman's test that all the selectors rank alike.
    critical_difference
        Nemenyi's: two mean ranks that are further apart differ significantly.
    """

    mean_ranks: pd.Series
    p_value: float
    critical_difference: float


def rank_test(values: pd.DataFrame, alpha: float = 0.05) -> RankTest:
    """Rank the K columns of ``values`` in each of the N rows, highest first, and test the means.

    The critical difference is ``q * sqrt(K (K + 1) / (12 N))``, where q is the upper ``alpha``
    quantile of the range of K standard normal variables.
    """
    check("alpha", alpha, Share)
    n, k = values.shape
    if min(n, k) < 2:
        raise ValueError("A rank test needs at least two selectors, and two data sets or families.")
    ranks = values.rank(axis=1, ascending=False)
    # Friedman's statistic, corrected for ties. SciPy's own refuses two columns.
    centred = ranks.to_numpy() - (k + 1) / 2
    spread = np.sum(centred**2)
    statistic = (k - 1) * np.sum(centred.sum(axis=0) ** 2) / spread if spread else 0
    q = stats.studentized_range.isf(alpha, k, np.inf)
    return RankTest(
        ranks.mean().sort_values(kind="stable"),
        float(stats.chi2.sf(statistic, k - 1)),
        float(q * np.sqrt(k * (k + 1) / (12 * n))),
    )


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction: the i-th least of m ``p_values`` times m + 1 - i, kept in order."""
    order = np.argsort(p_values)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)]


def wilcoxon_tests(values: pd.DataFrame, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """Two-sided signed-rank tests on ``pairs`` of columns of ``values``, where higher is better."""
    rows = []
    for selector, rival in pairs:
        lead = (values[selector] - values[rival]).round(DECIMALS)
        untied = lead[lead != 0]
        p_value = stats.wilcoxon(untied).pvalue if len(untied) else 1.0
        rows.append((selector, rival, sum(lead > 0), sum(lead == 0), sum(lead < 0), p_value))
    if not rows:
        raise ValueError("Wilcoxon's test needs at least two selectors.")
    table = pd.DataFrame(rows, columns=["selector", "rival", "wins", "ties", "losses", "p_value"])
    table["p_holm"] = holm(table["p_value"].to_numpy())
    return table.set_index(["selector", "rival"])


def _welch_test(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a[~np.isnan(a)], b[~np.isnan(b)]
    if min(len(a), len(b)) < 2:
        return np.nan
    if np.ptp(a) == np.ptp(b) == 0:
        return float(a[0] == b[0])
    summaries = [value for x in (a, b) for value in (x.mean(), x.std(ddof=1), len(x))]
    return float(stats.ttest_ind_from_stats(*summaries, equal_var=False).pvalue)
