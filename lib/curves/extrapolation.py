"""How a learner's score and time grow with its rows."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from lib.checks import Positive, check
from lib.curves.table import Curves, check_curves

GROWTH = 0.1, 3  # the powers of the rows between which a learner's time is taken to grow
EXPONENTS = np.linspace(0.05, 1, 20)  # the values of c that a fit tries
USUAL_EXPONENT = 0.35
AHEAD = 4  # an earlier curve is followed to this many times the rows
BEHIND = np.array([1 / 2, 1 / 4])  # and compared at these shares of the rows
# What counts in that comparison: the rise since each of those shares, the level and the log size.
LIKENESS = np.array([1, 0.5, 0.03, 0.005])
NEIGHBOURS = 20
DEVIATIONS = 1.2816  # four fifths of a Gaussian lie within this many of its mean

Law = Callable[[np.ndarray, float, float, float], np.ndarray]


def seconds_at(rows: float, cost: float, size: float, growth: float = 1) -> float:
    """The time on ``rows``, if ``size`` rows ``cost`` t seconds: ``t (rows / size) ** growth``."""
    return cost * (rows / size) ** growth


def rows_within(seconds: float, cost: float, size: int, growth: float = 1) -> int:
    """The rows that fit into ``seconds``, if ``size`` take ``cost`` and time has ``growth``."""
    return int(size * min(max(seconds, 0) / cost, 1e9) ** (1 / growth))


def time_growth(sizes: Sequence[float], costs: Sequence[float]) -> float:
    """The power of the rows with which the ``costs`` grew over the last two ``sizes``."""
    slope = math.log(costs[-1] / costs[-2]) / math.log(sizes[-1] / sizes[-2])
    return float(np.clip(slope, *GROWTH))


def power_law(x: np.ndarray, a: float, b: float, c: float) -> np.ndarray:
    """``a − b x^−c``: the gap to ``a`` starts at ``b``, and shrinks as the power ``c`` of ``x``."""
    return a - b * x**-c


def exponential_law(x: np.ndarray, a: float, b: float, c: float) -> np.ndarray:
    """``a − b e^(−x/c)``: the gap to ``a``, ``b`` at first, falls by e as ``x`` grows by ``c``."""
    return a - b * np.exp(-x / c)


def logarithmic_law(x: np.ndarray, a: float, b: float, c: float) -> np.ndarray:
    """``a + b log x``: each doubling of ``x`` adds as much to ``a``, by ``b``. ``c`` is unused."""
    return a + b * np.log(x)


class FittedLaw(NamedTuple):
    """A ``law`` with its ``a``, ``b`` and ``c``. Its x is the rows in multiples of ``unit``."""

    law: Law
    a: float
    b: float
    c: float
    unit: float

    def __call__(self, rows: ArrayLike) -> np.ndarray:
        """The law's scores on these ``rows``."""
        return self.law(np.divide(rows, self.unit), self.a, self.b, self.c)


def fit_law(
    sizes: ArrayLike, scores: ArrayLike, law: Law = power_law, ceiling: float = 1
) -> FittedLaw:
    """The ``law`` with the least ``sum(sizes**2 * (scores − law) ** 2)``, as in Equation 2.

    It keeps b ≥ 0 and a ≤ ``ceiling``. Once c is fixed the law is linear in a and b, so each c of
    a grid takes one linear solve.

    Examples
    --------
    >>> from lib.curves import fit_law
    >>> law = fit_law([100, 400, 1600], [0.70, 0.80, 0.85])
    >>> print(f"{law.a:.3f} {law.c:.2f} {law(6400):.3f}")
    0.900 0.50 0.875
    """
    sizes, scores = _checked_curve(sizes, scores, ceiling)
    x = sizes / sizes[-1]
    best, least_miss = None, math.inf
    # Two points fit many exponents exactly. The first wins such a tie, so the usual one is first.
    for c in sorted(EXPONENTS, key=lambda c: abs(c - USUAL_EXPONENT)):
        terms = np.column_stack([np.ones(len(x)), -law(x, 0, 1, c)])
        (gap, b), miss = nnls(terms * x[:, None], (ceiling - scores) * x)
        if miss < least_miss - 1e-12:
            best, least_miss = FittedLaw(law, ceiling - gap, b, float(c), sizes[-1]), miss
    assert best is not None
    return best


def ceiling_of(score: float) -> float:
    """The best that such a ``score`` could be: 0 for a negated loss, and 1 for a share.

    A score above 1 has no known ceiling, so it is taken to be half-way there.
    """
    if score < 0:
        return 0
    return 1 if score <= 1 else 2 * score


def stretch(score: ArrayLike, ceiling: float = 1) -> np.ndarray:
    """``−√(ceiling − score)``, on which a step counts for more near the ``ceiling``."""
    return -np.sqrt(np.subtract(ceiling, score))


def unstretch(stretched: ArrayLike, ceiling: float = 1) -> np.ndarray:
    """The scores of ``stretched`` values. Any above 0 stands for the ``ceiling``."""
    return ceiling - np.minimum(stretched, 0.0) ** 2


def share_of_gain(ratio: ArrayLike, c: float = USUAL_EXPONENT) -> np.ndarray:
    """``1 − ratio^−c``: how much of a power law's gap is closed by ``ratio`` times the rows."""
    return 1 - np.power(ratio, -c, dtype=float)


def likeness(sizes: np.ndarray, stretched: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """What a curve looks like on reaching each of ``rows``. A rise that it cannot know is NaN."""
    log_sizes = np.log(sizes)
    now = np.interp(np.log(rows), log_sizes, stretched)
    before = np.interp(np.log(np.outer(rows, BEHIND)), log_sizes, stretched)
    # Sizes are whole numbers, so a half or a quarter of one may be a row short.
    before[np.outer(rows, BEHIND) < sizes[0] - 1] = np.nan
    return np.column_stack([now[:, None] - before, now, np.log(rows)]) * LIKENESS


def neighbours_gains(sizes: np.ndarray, stretched: np.ndarray, prior: Curves) -> np.ndarray:
    """What four times the rows added to the ``prior``'s curves, where they were most like this one.

    Every point of an earlier curve is a possible match, so the curves slide along both axes.
    """
    ours = likeness(sizes, stretched, sizes[-1:])[0]
    known = ~np.isnan(ours)
    distances, gains = [], []
    for all_sizes, curves in zip(prior.sizes, stretch(prior.scores), strict=True):
        for curve in curves:
            n, y = all_sizes[~np.isnan(curve)], curve[~np.isnan(curve)]
            starts = n * AHEAD <= n.max(initial=0)
            if starts.any():
                distances += list(((likeness(n, y, n[starts]) - ours)[:, known] ** 2).sum(axis=1))
                gains += list(np.interp(np.log(n[starts] * AHEAD), np.log(n), y) - y[starts])
    comparable = np.count_nonzero(~np.isnan(distances))
    if not comparable:
        raise ValueError("prior holds no curve that is long enough to learn from.")
    return np.array(gains)[np.argsort(distances)[: min(NEIGHBOURS, comparable)]]


def forecast(
    sizes: ArrayLike,
    scores: ArrayLike,
    rows: ArrayLike,
    prior: Curves,
    *,
    ceiling: float = 1,
    noise: float = 0,
) -> pd.DataFrame:
    """A curve's ``score`` on each of ``rows``, and an 80% interval from ``low`` to ``high``.

    From the last point, it adds the mean of two gains: the fitted power law's, and the median of
    those that like curves went on to make. The interval joins the spread of those, the
    disagreement of the two gains, and the ``noise``.

    Parameters
    ----------
    sizes, scores
        The curve so far: two points or more. Up to its last size, the forecast follows it.
    rows
        The sizes to forecast.
    prior
        Earlier curves of accuracy, best of the same learner.
    ceiling
        The best possible score: 0 for a negated loss.
    noise
        The standard error of the last score, which widens the interval.

    Examples
    --------
    >>> from lib.curves import forecast
    >>> from lib.data import load_panel
    >>> prior = load_panel().select(learners=["SVC_rbf"])
    >>> found = forecast([100, 400, 1600], [0.70, 0.80, 0.85], [6400], prior)
    >>> print(f"{found.loc[6400, 'score']:.2f}")
    0.88
    """
    sizes, scores = _checked_curve(sizes, scores, ceiling)
    check_curves("prior", prior)
    index = pd.Index(np.ravel(rows), name="rows")
    for size in index:
        check("rows", size, Positive)
    last_size, last_score = sizes[-1], scores[-1]
    ahead = np.maximum(index, last_size)

    law = fit_law(sizes, scores, ceiling=ceiling)
    by_law = last_score + law(ahead) - law(last_size)
    stretched = stretch(scores, ceiling)
    gains = np.quantile(
        neighbours_gains(sizes, stretched, prior), [0.1, 0.5, 0.9], method="weibull"
    )
    reach = share_of_gain(ahead / last_size) / share_of_gain(AHEAD)
    low, by_neighbours, high = unstretch(stretched[-1] + np.outer(gains, reach), ceiling)

    so_far = np.interp(np.log(index), np.log(sizes), scores)
    score = np.minimum(so_far + (by_law + by_neighbours) / 2 - last_score, ceiling)
    doubt = np.hypot(by_law - by_neighbours, DEVIATIONS * noise)
    below = np.hypot(by_neighbours - low, doubt)
    above = np.hypot(high - by_neighbours, doubt)
    columns = {"score": score, "low": score - below, "high": np.minimum(score + above, ceiling)}
    return pd.DataFrame(columns, index)


def _checked_curve(
    sizes: ArrayLike, scores: ArrayLike, ceiling: float
) -> tuple[np.ndarray, np.ndarray]:
    """A curve's points as arrays, without its gaps."""
    sizes, scores = np.asarray(sizes, float), np.asarray(scores, float)
    if sizes.ndim != 1 or sizes.shape != scores.shape:
        raise ValueError("sizes and scores must be two lists of the same length.")
    sizes, scores = sizes[~np.isnan(scores)], scores[~np.isnan(scores)]
    if len(sizes) < 2:
        raise ValueError(f"A curve needs scores at two sizes or more, not {len(sizes)}.")
    if not (np.diff(sizes, prepend=0) > 0).all():
        raise ValueError("sizes must be above 0, and increase.")
    if scores.max() > ceiling:
        raise ValueError(f"A score of {scores.max():g} is above the ceiling of {ceiling:g}.")
    return sizes, scores
