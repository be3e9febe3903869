"""The slides' experiment on all 60,000 rows of MNIST: the exact grid and four approximate ones.

The two searches of ``peer_grids`` run beside them, and each search also runs on the first 6,000
rows. About two hours. Times are CPU seconds on one thread. Each gamma is a search of its own, so
that a stopped run resumes. The exact grid so computes its distances seven times, where one search
would share them.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.grid_protocol import EXACT, LOG2_GAMMA, approximations, choices, refit, search
from benchmarks.peer_grids import linear_search, nystroem_search
from benchmarks.recording import Record

DATA = {6000: "mnist", 60000: "full mnist"}


def grid(record: Record, method: str, run: Callable[..., Any], rows: int) -> np.ndarray:
    """A search's scores, of shape (C, gamma, fold)."""
    parts = [
        record.measure(f"{method} {rows} {g}", run, DATA[rows], log2_gammas=[g]) for g in LOG2_GAMMA
    ]
    return np.concatenate([part["folds"] for part in parts], axis=1)


def main() -> None:
    record = Record("full_grids", ["numba"])
    models = {"Exact": EXACT} | approximations("mnist")
    searches = {method: partial(search, model=model) for method, model in models.items()}
    for method, run in (searches | {"Nyström": nystroem_search}).items():
        grid(record, method, run, 6000)
        for c, g in choices(grid(record, method, run, 60000)):
            record.measure(f"refit {c} {g}", refit, "full mnist", c, g)
    for rows, name in DATA.items():
        record.measure(f"linear {rows}", linear_search, name)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
