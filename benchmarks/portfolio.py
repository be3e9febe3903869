"""Measure the prior of the default candidates: one fold of each table. About a quarter of an hour.

It uses three quarters of each table. Delete a table's rows from the bundled files to measure it
again.
"""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.tables import FAMILIES, split_table, table_paths
from lib import BudgetSearch
from lib.curves import Curves, Trial
from lib.curves.extrapolation import seconds_at
from lib.data.loaders import BUNDLED
from lib.fitting.evaluator import Fit

FOLDER = BUNDLED / "portfolio"
SECONDS = 3  # for one fit
FEWEST_ROWS = 256


def curves(trial: Trial) -> Iterator[dict[str, object]]:
    """Each learner on a sample of about an eighth of the rows, and on all that it has time for."""
    eighth = max(2 ** (trial.n_rows // 8).bit_length(), FEWEST_ROWS)
    sizes = sorted({min(eighth, 2048), eighth, trial.n_rows})
    truth = trial.task.codes[trial.task.splits[0].held_out]
    for learner in trial.learners:
        last: Fit | None = None
        for size in sizes[-2:] if learner in trial.stoppable else sizes:
            row = {"learner": learner, "size": size}
            is_svm = learner.startswith("SVM")  # its time grows with the square of the rows
            if last and is_svm and seconds_at(size, last.fit_time, last.size, 2) > 1.5 * SECONDS:
                yield row
                continue
            fit = trial.measure(learner, size, seconds=SECONDS)
            if fit.status == "ok":
                last = fit
                right = fit.predictions.probabilities[np.arange(len(truth)), truth]
                row |= {"accuracy": fit.score, "neg_log_loss": np.log(right + 1e-15).mean()}
            yield row if fit.status == "timeout" and last else row | {"time": fit.cost}


def measure(name: str, X: pd.DataFrame, y: pd.Series) -> list[pd.DataFrame]:
    """The fits on a table, and its meta-features, from a search whose selector makes them."""
    found = []

    def record(trial: Trial, prior: Curves) -> None:
        trial.listeners.clear()  # so that the race buys no other fold in between
        trial.deadline = time.monotonic() + 3600
        found.append(pd.DataFrame(curves(trial)).assign(dataset=name))
        about = {"dataset": name, "family": FAMILIES.get(name, name)}
        found.append(pd.DataFrame([about | dict(trial.meta_features)]))
        raise KeyboardInterrupt  # the search's own model is not wanted

    # The budget sets the size of the folds.
    BudgetSearch(10, selector=record, random_state=0, split="random").fit(X, y)
    return found


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    files = FOLDER / "runs.csv.gz", FOLDER / "datasets.csv"
    for name, path in (table_paths("mixed") | table_paths()).items():
        old = [pd.read_csv(file) for file in files] if files[1].exists() else [None, None]
        if old[1] is None or name not in set(old[1]["dataset"]):
            X, _, y, _ = split_table(path)
            for file, before, new in zip(files, old, measure(name, X, y), strict=True):
                pd.concat([before, new]).to_csv(file, index=False, float_format="%.5g")
            print(name, flush=True)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        main()
