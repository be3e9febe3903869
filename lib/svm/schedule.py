"""The clock of stochastic gradient descent: how many steps, and how strong the penalty is."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lib.svm.base import Problem
from lib.svm.kernels import Rows, resolve_gamma

# epochs="auto" makes at least this many steps, within these numbers of epochs.
AUTO_STEPS, AUTO_EPOCHS = 60_000, (3, 40)


def count_epochs(epochs: int | str, n_rows: int) -> int:
    if isinstance(epochs, str):
        return int(np.clip(math.ceil(AUTO_STEPS / n_rows), *AUTO_EPOCHS))
    return int(epochs)


class Steps(NamedTuple):
    """The rows of some steps: their ``labels`` and ``weights``, and lambda t at each."""

    labels: np.ndarray
    weights: np.ndarray
    penalty: np.ndarray
    t: int  # the steps before these


@dataclass
class Clock:
    """Counts steps t and distinct rows n, which give the penalty: lambda t = t / (C n).

    Steps use weights divided by their first mean, ``unit``, and C makes up for that. So a weight
    multiplies C, as in ``SVC``, while the size of a step stays the same.
    """

    unit: float
    t: int = 0
    n: int = 0

    def penalties(self, n_steps: int, C: float) -> np.ndarray:
        """lambda t for the next steps, kept within what float32 can divide by."""
        per_step = min(max(1 / C / self.unit / self.n, 1e-20), 1e10)
        return per_step * np.arange(self.t + 1, self.t + n_steps + 1)

    def steps(self, problem: Problem, rows: np.ndarray, C: float) -> Steps:
        """The next steps, on these ``rows``."""
        weights = np.clip(problem.weights[rows] / self.unit, 1e-12, 1e9).astype(np.float32)
        penalty = self.penalties(len(rows), C * problem.class_factor)
        return Steps(problem.labels[rows], weights, penalty, self.t)


def stream_gamma(gamma: float | str, X: Rows) -> float:
    """The number that ``gamma`` stands for, given a stream's first batch."""
    if gamma == "scale" and not (X[1:] != X[:-1]).sum():
        raise ValueError(
            "gamma='scale' is measured on the first batch, which has no two different rows. "
            "Pass more rows, or give gamma as a number."
        )
    return resolve_gamma(gamma, X)
