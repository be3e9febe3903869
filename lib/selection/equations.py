"""The paper's three equations. Each takes whole arrays, and broadcasts over leading axes."""

from numbers import Real
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike

from lib.checks import Rule, check

# Seconds. A clock can read zero, and Equation 3 divides by a root of the time.
TIME_FLOOR = 1e-4
Metric = Literal["squared", "manhattan"]
# Far below 1, the root overflows and every learner would tie.
Root = Annotated[float, Rule("at least 0.05", Real, lambda r: r >= 0.05)]


def curve_distance(new: ArrayLike, old: ArrayLike, metric: Metric = "squared") -> np.ndarray:
    """Equation 1: ``sum over learners and sizes of (new - old) ** 2``.

    The last two axes are learners and sample sizes. ``metric="manhattan"`` sums absolute
    differences instead. A gap (NaN) in ``new`` is skipped; any other gap in ``old`` gives NaN.
    """
    check("metric", metric, Metric)
    difference = np.where(np.isnan(new), 0, np.subtract(new, old))
    terms = difference**2 if metric == "squared" else np.abs(difference)
    return np.atleast_2d(terms).sum(axis=(-2, -1))


def adaptation_coefficient(new: ArrayLike, old: ArrayLike, sizes: ArrayLike) -> np.ndarray:
    """Equation 2: ``sum(new * old * sizes**2) / sum(old**2 * sizes**2)``.

    ``new`` and ``old`` are scores at ``sizes``, on the last axis. Sizes at which either curve has a
    gap (NaN) are skipped, and a zero denominator gives 1.
    """
    weighted_old = np.where(np.isnan(new), 0, old) * np.square(sizes, dtype=float)
    numerator = np.nansum(weighted_old * np.asarray(new), axis=-1)
    denominator = np.nansum(weighted_old * np.asarray(old), axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(denominator == 0, 1.0, numerator / denominator)[()]


def a3r_prime(score: ArrayLike, time: ArrayLike, r: float = 32) -> np.ndarray:
    """Equation 3, A3R′: ``score / time ** (1 / r)``. The lower ``r``, the more time counts.

    ``score`` is an accuracy, and ``time`` is in seconds.
    """
    check("r", r, Root)
    if np.any(np.less(score, 0)):
        raise ValueError("A3R′ needs scores of at least 0: it would reward a slow negative one.")
    return np.asarray(score) / np.maximum(time, TIME_FLOOR) ** (1 / r)


def a3r(
    score_p: ArrayLike, time_p: ArrayLike, score_q: ArrayLike, time_q: ArrayLike, r: float = 32
) -> np.ndarray:
    """Pairwise A3R: ``(score_p / score_q) / (time_p / time_q) ** (1 / r)``; above 1 favours p.

    ``score_p`` and ``time_p`` are one learner's, and ``score_q`` and ``time_q`` the other's. The
    lower ``r``, the more time counts.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        return a3r_prime(score_p, time_p, r) / a3r_prime(score_q, time_q, r)


def merit(score: np.ndarray, time: np.ndarray, r: float | None) -> np.ndarray:
    """What a selector ranks by: the A3R′ of ``score`` and ``time``, or with no ``r`` the score."""
    return score if r is None else a3r_prime(score, time, r)
