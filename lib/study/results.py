"""Reading a study's store, and curves from wherever else they are kept."""

import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import pandas as pd

from lib.checks import check_known
from lib.curves import Curves
from lib.data import load_oboe, load_panel, load_study, load_weka
from lib.data.loaders import curves_of_runs
from lib.study.store import open_store
from lib.tables.curve_files import Source, read_curves, read_meta_features

COLUMNS = ["dataset", "learner", "size", "run", "score", "test_score", "time", "fit_time"]
COLUMNS += ["predict_time", "validation_size", "n_rows", "status", "reason", "environment"]
STORE_SIGNATURE = b"SQLite format 3"
BY_WORD: dict[str, Callable[[], Curves]] = {
    "panel": load_panel,
    "study": load_study,
    "weka": load_weka,
    "oboe": load_oboe,
}


def read_study_runs(store: str | PathLike[str], *, metric: str | None = None) -> pd.DataFrame:
    """A ``store``'s fits in tidy form, with processor times and where each was measured.

    Where a table or a learner has changed under one name, only its latest version is read.
    ``metric`` is by default the one asked for last.
    """
    return _read(store, metric)[0]


def read_study(
    store: str | PathLike[str], *, metric: str | None = None, scores: str = "validation"
) -> Curves:
    """A ``store``'s curves, averaged over splits. A time covers fitting and scoring once.

    Unfinished curves are left out. ``scores`` is ``"validation"`` or ``"test"``. ``metric``
    is by default the one asked for last.
    """
    runs, facts = _read(store, metric)
    reached = runs.groupby(["dataset", "learner", "run"])["size"].transform("max")
    if not (finished := reached == runs["n_rows"]).any():
        raise ValueError(f"{store} holds no finished curve. Run the study again to resume it.")
    return curves_of_runs(runs[finished], facts, scores)


def _read(store: str | PathLike[str], metric: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    with open_store(store) as opened:
        curves, fits = opened.read()
    if fits.empty:
        raise ValueError(f"{store} holds no fits yet.")
    curves = curves.sort_values("asked")
    check_known("metric", [metric or curves["metric"].iloc[-1]], list(curves["metric"].unique()))
    curves = curves[curves["metric"] == (metric or curves["metric"].iloc[-1])]
    for name, keys in [
        (["dataset"], ["data_key", "n_rows", "metric_key"]),
        (["dataset", "learner", "run"], ["id"]),
    ]:
        curves = curves[(curves[keys] == curves.groupby(name)[keys].transform("last")).all(axis=1)]
    latest = curves.groupby("dataset")["meta_features"].last()
    facts = pd.DataFrame(list(map(json.loads, latest)), latest.index)
    runs = curves.merge(fits, left_on="id", right_on="curve")
    runs = runs.assign(time=runs["fit_time"] + runs["predict_time"], environment=runs["about"])
    runs = runs[COLUMNS].astype({"score": float, "test_score": float})
    return runs.sort_values(COLUMNS[:4], ignore_index=True), facts


def open_curves(source: Source, *, meta_features: Source | None = None) -> Curves:
    """The curves that ``source`` names, as the commands' ``--curves`` takes it.

    That is a study's store, a file of tidy curves, the folder of an ASlib scenario, or one of the
    words ``"panel"``, ``"study"``, ``"weka"`` and ``"oboe"``. A file goes before a word.
    ``meta_features`` is a table with a column ``dataset``, whose numbers replace the curves' own.
    """
    curves = _open(source)
    if meta_features is None:
        return curves
    return Curves(curves.to_frame(), read_meta_features(meta_features, curves.datasets))


def _open(source: Source) -> Curves:
    path = Path(source).expanduser()
    if path.is_file():
        with path.open("rb") as stream:
            is_store = stream.read(len(STORE_SIGNATURE)) == STORE_SIGNATURE
        return read_study(path) if is_store else read_curves(source)
    if isinstance(source, str) and source in BY_WORD:
        return BY_WORD[source]()
    return read_curves(source)
