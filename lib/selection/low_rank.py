"""Oboe's method: a few informative fits place the data set in a low-rank model of the errors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lib.checks import Checked, Share
from lib.curves import Curves, Trial
from lib.selection.adaptive import TIMES
from lib.selection.experience import filled, meta_differences, regression_adjusted
from lib.selection.ranking import for_learners

DESIGN_SHARE = 0.25  # of each round's time goes to informative fits, as in Oboe's code
RIDGE = 1e-6  # so that a design of fewer fits than the rank can be inverted


def learner_vectors(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The singular values of ``errors``, largest first, and each learner's vector, as a column."""
    squares, left = np.linalg.eigh(errors @ errors.T)  # quicker than an SVD of a wide matrix
    kept = np.flatnonzero(squares > 1e-12 * squares[-1])[::-1]
    values = np.sqrt(squares[kept])
    return values, left[:, kept].T @ errors / values[:, None]


def predicted_errors(vectors: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Every learner's error, by least squares on the ``vectors`` of the ``errors`` not NaN."""
    known = ~np.isnan(errors)
    return np.linalg.lstsq(vectors[:, known].T, errors[known], rcond=None)[0] @ vectors


def informative_tests(
    vectors: np.ndarray, tested: np.ndarray, costs: np.ndarray, seconds: float
) -> Iterator[int]:
    """Greedy D-optimal design: add the learner that raises ``log det Σ y yᵀ`` most for its cost.

    The sum is over the ``vectors`` y of the learners ``tested`` or chosen. The ``costs`` of those
    chosen add up to at most ``seconds``.
    """
    chosen = tested.copy()
    while (affordable := ~chosen & (costs <= seconds)).any():
        information = vectors[:, chosen] @ vectors[:, chosen].T + RIDGE * np.eye(len(vectors))
        rise = np.log1p((vectors * (np.linalg.inv(information) @ vectors)).sum(axis=0))
        m = int(np.argmax(np.where(affordable, rise / costs, -np.inf)))
        chosen[m], seconds = True, seconds - costs[m]
        yield m


@dataclass(frozen=True, kw_only=True)
class LowRank(Checked):
    """In rounds of doubling time, evaluate informative learners and then those predicted best.

    The rank grows by one after each round that finds a better learner.

    Parameters
    ----------
    threshold
        The first rank counts the singular values of at least this share of the largest.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> from lib.selection import LowRank
    >>> panel = load_panel()
    >>> trial = ReplayTrial(panel, "vehicle")
    >>> LowRank()(trial, panel.without("vehicle"))
    >>> len(trial.log)
    19
    """

    threshold: Share | Literal[1] = 0.05

    def __call__(self, trial: Trial, prior: Curves) -> None:
        """Test every learner of ``trial``, by a model of the errors in ``prior``."""
        scores, times = for_learners(trial, prior).full()
        costs = _predicted_costs(meta_differences(trial, prior), times)
        values, vectors = learner_vectors(1 - filled(scores, 0.5))
        rank = np.count_nonzero(values >= self.threshold * values.max(initial=0))
        errors, tested = np.full(len(costs), np.nan), np.zeros(len(costs), dtype=bool)

        def test(m: int) -> float:
            errors[m], tested[m] = 1 - trial.measure(trial.learners[m]).score, True
            return costs[m]

        seconds, least = np.sort(costs)[: max(rank, 1)].sum(), math.inf
        while not tested.all():
            design = informative_tests(vectors[:rank], tested, costs, DESIGN_SHARE * seconds)
            left = seconds - sum(map(test, design))
            for m in np.argsort(predicted_errors(vectors[:rank], errors), kind="stable"):
                if not tested[m] and costs[m] <= left:
                    left -= test(m)
            if (lowest := np.fmin.reduce(errors)) < least:
                least, rank = lowest, rank + 1
            seconds *= 2


def _predicted_costs(differences: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each learner's seconds, by regression of its log time on the meta-features."""
    weights = np.full(len(times), 1 / len(times))
    log_times = filled(np.log(times), 0)
    return np.exp(weights @ regression_adjusted(log_times, differences, weights, TIMES.ridge))
