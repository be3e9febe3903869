"""The slides' experiment on all 60,000 rows of MNIST: the exact grid and four approximate ones.

About two and a half hours. Times are CPU seconds on one thread. Each grid also runs on the first
6,000 rows. Each gamma is a search of its own, so that a stopped run resumes. The exact grid so
computes its distances seven times, where one search would share them.
"""

import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.grid_protocol import EXACT, LOG2_GAMMA, approximations, choices, refit, search
from benchmarks.recording import Record

DATA = {6000: "mnist", 60000: "full mnist"}


def grid(record: Record, method: str, model: Any, rows: int) -> np.ndarray:
    """A search's scores, of shape (C, gamma, fold)."""
    parts = [
        record.measure(f"{method} {rows} {g}", search, DATA[rows], model, [g]) for g in LOG2_GAMMA
    ]
    return np.concatenate([part["folds"] for part in parts], axis=1)


def main() -> None:
    record = Record("full_grids", ["numba"])
    for method, model in ({"Exact": EXACT} | approximations("mnist")).items():
        grid(record, method, model, 6000)
        for c, g in choices(grid(record, method, model, 60000)):
            record.measure(f"refit {c} {g}", refit, "full mnist", c, g)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
