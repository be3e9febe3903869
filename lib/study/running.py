"""A study: every learner at every size on every table, kept in a store and resumable."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from lib.fitting.pipelines import users_candidates
from lib.fitting.scoring import Scoring, scoring_for
from lib.labels import Rows
from lib.study.fits import measure_here
from lib.study.learners import study_learners
from lib.study.plans import Protocol, Subject, make_plan
from lib.study.store import open_store
from lib.tables import ColumnCleaner, Table, read_table
from lib.tables.columns import Schema
from lib.tables.table import make_table

if TYPE_CHECKING:
    from distributed import Client

Data: TypeAlias = Table | tuple[Rows, ArrayLike]
Learners: TypeAlias = Mapping[str, BaseEstimator] | Callable[[Schema], Mapping[str, Pipeline]]

FEWEST_ROWS = 10
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet", ".arff", ".libsvm", ".svm"}
WRAPPINGS = {".gz", ".bz2", ".xz", ".zip"}


def run_study(
    tables: Mapping[str, Data],
    store: str | PathLike[str],
    learners: Learners | None = None,
    *,
    n_splits: int = 3,
    sizes: Iterable[int] | None = None,
    most_rows: int | None = None,
    time_limit: float = 60,
    scoring: Scoring = "accuracy",
    verbose: int = 0,
    client: "Client | None" = None,
) -> int:
    """Measure the learning curves that ``store`` still lacks, and return the number of fits run.

    Parameters
    ----------
    tables
        ``{name: (X, y)}``, or ``{name: Table}``.
    store
        A SQLite file, which is made if need be. Read it with :func:`read_study`.
    learners
        ``{name: classifier}``, prepared as in ``BudgetSearch``; by default, the 53 of our study.
        It may also be a function from a table's column kinds to pipelines that take raw rows.
    n_splits
        Each split holds out a fifth of the rows for validation and a fifth for testing, at most
        2,000 each.
    sizes
        The sample sizes; by default, the whole schedule. The full size is always measured.
    most_rows
        The most training rows to take from a table.
    time_limit
        Processor seconds for one fit and its scoring. Running again with more retries time-outs.
    scoring
        A scikit-learn scorer or its name.
    verbose
        Show a progress bar on standard error.
    client
        A ``distributed.Client``, whose workers run the fits. By default they run here.
    """
    if not isinstance(tables, Mapping) or not tables:
        raise ValueError("tables must be a dict of at least one {name: (X, y)}.")
    wanted = None if sizes is None else list(sizes)
    settings = Protocol(n_splits, wanted, most_rows, time_limit, scoring)
    subjects = [_subject(str(name), data, learners, scoring) for name, data in tables.items()]
    with open_store(store, create=True) as opened:
        plans = []
        for run in range(n_splits):
            plans += [make_plan(opened, subject, run, settings) for subject in subjects]
        total = sum(len(plan.curves) for plan in plans)
        with tqdm(total=total, unit="curve", disable=not verbose, smoothing=0) as progress:
            try:
                if client is None:
                    return measure_here(opened, plans, progress.update)
                from lib.study.cluster import measure_on_cluster  # this loads Dask

                return measure_on_cluster(client, opened, plans, progress.update)
            finally:
                opened.release()


def _subject(name: str, data: Data, learners: Learners | None, scoring: Scoring) -> Subject:
    notes: list[str] = []
    try:
        table = _as_table(data, notes)
        y, classes = pd.factorize(table.y.astype(str), sort=True)
        scorer = scoring_for(scoring, np.asarray(classes), np.arange(len(classes)), notes)
    except ValueError as error:
        raise ValueError(f"Table {name!r}: {error}") from error
    if table.weights is not None:
        notes.append("A study counts every row once, so the rows' weights are not used.")
    for note in notes:
        warnings.warn(f"{name}: {note}", stacklevel=4)
    return Subject(name, table.X, y, _pipelines(learners, table.columns), scorer, table.originals)


def _pipelines(learners: Learners | None, columns: Schema) -> Mapping[str, Pipeline]:
    if learners is None:
        return study_learners(columns)
    if callable(learners):
        return learners(columns)
    pipelines = {}
    for name, candidate in users_candidates(learners, columns, "learners").items():
        pipelines[name] = candidate.model
        if not candidate.takes_raw_rows:
            pipelines[name] = Pipeline(candidate.steps(ColumnCleaner(columns)))
    return pipelines


def _as_table(data: Data, notes: list[str]) -> Table:
    if not isinstance(data, Table):
        if not (isinstance(data, tuple | list) and len(data) == 2):
            raise ValueError("It must be a pair (X, y), or a Table.")
        data = make_table(data[0], data[1], notes=notes)
    if len(data.y) < FEWEST_ROWS:
        raise ValueError(f"It has {len(data.y)} rows, and a study needs {FEWEST_ROWS}.")
    return data


def read_folder(
    folder: str | PathLike[str],
    target: str | None = None,
    skip: Iterable[str] = (),
    encoding: str | None = None,
) -> dict[str, Table]:
    """The tables for :func:`run_study`: every one in ``folder``, but those named in ``skip``.

    ``target`` and ``encoding`` are as in :func:`~lib.tables.read_table`.
    """
    tables: dict[str, Table] = {}
    files: dict[str, str] = {}
    skip, met = set(skip), set()
    for path in sorted(Path(folder).iterdir()):
        name = _table_name(path)
        met |= {name, path.name}
        if name in skip or path.name in skip or path.is_dir() or path.name.startswith((".", "~$")):
            continue
        if name is None:
            if ".sqlite" not in path.name:
                warnings.warn(f"{path.name} is left out: not a table's suffix.", stacklevel=2)
            continue
        if name in tables:
            raise ValueError(f"{files[name]} and {path.name} would both be named {name!r}.")
        try:
            tables[name], files[name] = read_table(path, target, encoding=encoding), path.name
        except ValueError as error:
            raise ValueError(f"{error} Leave it out with --skip.") from error
        for note in tables[name].warnings:
            warnings.warn(f"{path.name}: {note}", stacklevel=2)
    for name in sorted(skip - met):
        warnings.warn(f"--skip {name} matches no file in {folder}.", stacklevel=2)
    if not tables:
        raise ValueError(f"{folder} holds no table ({', '.join(sorted(TABLE_SUFFIXES))}).")
    return tables


def _table_name(path: Path) -> str | None:
    """The file's name without its endings, or None if they are not those of a table."""
    inner = path.with_suffix("") if path.suffix.lower() in WRAPPINGS else path
    return inner.stem if inner.suffix.lower() in TABLE_SUFFIXES else None
