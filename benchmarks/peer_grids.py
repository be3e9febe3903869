"""Two of our quick searches beside scikit-learn's own: Nyström features, and a linear SVM.

About ten minutes. Times are CPU seconds on one thread.
"""

import warnings
from collections.abc import Sequence
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from benchmarks.grid_protocol import (
    FOLDS,
    LOG2_C,
    LOG2_GAMMA,
    approximations,
    choices,
    fold_scores,
    load,
    refit,
    search,
)
from benchmarks.recording import Record, timed
from benchmarks.svm_speed import sgd_pipeline


def nystroem_search(name: str, log2_gammas: Sequence[int] = LOG2_GAMMA) -> dict[str, Any]:
    """scikit-learn's own tools: 500 Nyström features, cached between values of C, and SGD."""
    X, _, y, _ = load(name)
    fold_rows, epochs = len(y) * 2 // 3, approximations(name)["AdaGrad"].epochs
    steps = Nystroem(n_components=500, random_state=0), sgd_pipeline(1, 1, 1, 1, epochs, 0)[-1]
    cells = [
        {"sgdclassifier__alpha": [1 / (2.0**c * fold_rows)], "nystroem__gamma": [2.0**g]}
        for c, g in product(LOG2_C, log2_gammas)
    ]
    with TemporaryDirectory() as cache:
        grid = GridSearchCV(make_pipeline(*steps, memory=cache), cells, cv=FOLDS, refit=False)
        _, seconds = timed(grid.fit, X, y, cpu=True)
    return {"seconds": seconds, "folds": fold_scores(grid)}


def linear_search(name: str) -> dict[str, float]:
    """A linear SVM has only C, and wants smaller values of it. Its own refit is scored."""
    X, X_test, y, y_test = load(name)
    grid = GridSearchCV(LinearSVC(), {"C": [2.0**c for c in range(-11, 2, 2)]}, cv=FOLDS)
    _, seconds = timed(grid.fit, X, y, cpu=True)
    log2_c = round(np.log2(grid.best_params_["C"]))
    return {"seconds": seconds, "log2_c": log2_c, "score": grid.score(X_test, y_test)}


def main() -> None:
    record = Record("peer_grids", ["numba"])
    for name in ("a9a", "mnist"):
        grids = [
            record.measure(f"{name} {method}", search, name, approximations(name)[method])
            for method in ("AdaGrad", "Merging")
        ]
        grids.append(record.measure(f"{name} Nyström", nystroem_search, name))
        record.measure(f"{name} linear", linear_search, name)
        for grid in grids:
            c, g = choices(np.array(grid["folds"]))[1]
            record.measure(f"refit {name} {c} {g}", refit, name, c, g)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
