"""Reading users' own learning curves, and the numbers that describe each data set."""

from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from lib.checks import check_has_columns, warn_of
from lib.curves import Curves
from lib.curves.table import REQUIRED_COLUMNS, checked_meta_features
from lib.tables.aslib import read_aslib
from lib.tables.cells import MISSING, spelling
from lib.tables.columns import Column, Kind
from lib.tables.content import naming
from lib.tables.frames import to_pandas
from lib.tables.reading import LostCells, read_columns
from lib.tables.table_files import read_raw

EXACT_NUMBER = Column(Kind.NUMBER, unit="", bounds=False)  # "3 ms" must not pass for 3 seconds
Source = str | PathLike[str]


def read_curves(
    source: Source | pd.DataFrame,
    *,
    learners: Iterable[str] | None = None,
    meta_features: pd.DataFrame | None = None,
    encoding: str | None = None,
) -> Curves:
    """Learning curves from a tidy data frame, or a file of any kind that holds named columns.

    ``source`` has one measurement to a row, with the columns that :class:`~lib.curves.Curves`
    describes, or is the folder of an ASlib scenario. Only the ``learners`` are kept, if given; one
    that the source lacks is an error. ``meta_features`` describe the data sets, indexed by their
    names. ``encoding`` is that of a text file; by default, it is detected.
    """
    notes: list[str] = []
    if isinstance(source := to_pandas(source), pd.DataFrame):
        curves = Curves(source.rename(columns=_heading), meta_features)
    elif isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
        return read_aslib(source, meta_features).select(learners=learners)
    else:
        with naming(source):
            rows = read_tidy(source, REQUIRED_COLUMNS, "^(size|score|time)$", encoding, notes)
            curves = Curves(rows, meta_features)
    if np.any(curves.scores > 1):
        notes.append(
            f"Scores reach {np.nanmax(curves.scores):g}. Losses in points, and tolerances, assume "
            "scores up to 1: divide percentages by 100."
        )
    warn_of(notes)
    return curves.select(learners=learners)


def read_meta_features(path: Source, datasets: Collection[str]) -> pd.DataFrame:
    """The CSV file at ``path``, with a column ``dataset`` and a row for each of ``datasets``."""
    notes: list[str] = []
    with naming(path):
        cells = read_tidy(path, ["dataset"], "^(?!dataset$)", None, notes)
        if cells.columns.has_duplicates or cells.shape[1] < 2:
            raise ValueError("Expected the column 'dataset' and others, each with its own name.")
        table = checked_meta_features(cells.set_index("dataset"))
        absent = [name for name in datasets if name not in table.index]
        if len(absent) == len(datasets):
            raise ValueError(f"It describes none of the data sets, such as {absent[0]!r}.")
    if absent:
        notes.append(f"{path} lacks {len(absent):,} of the data sets, such as {absent[0]!r}.")
    warn_of(notes)
    return table


def read_tidy(
    path: Source, required: Collection[str], numeric: str, encoding: str | None, notes: list[str]
) -> pd.DataFrame:
    """The rows at ``path``, in an ``encoding``, with the ``required`` columns. Adds to ``notes``.

    Headings that match ``numeric`` are over numbers. A name, even "007" or "NA", stays text.
    """
    rows = read_raw(path, notes, header=True, encoding=encoding, expected=required).rows
    check_has_columns([_heading(name) for name in getattr(rows, "columns", [])], required)
    measured = (rows := rows.rename(columns=_heading).dropna(how="all")).filter(regex=numeric)
    if len(twice := measured.columns[measured.columns.duplicated()]):
        raise ValueError(f"There is more than one column {twice[0]!r}.")
    numbers = read_columns(measured, notes, dict.fromkeys(measured, EXACT_NUMBER))[1]
    notes[:] = [note for note in notes if not isinstance(note, LostCells)]  # gaps are usual
    for name, values in numbers.items():  # a cell that is no number stays, for Curves to report
        unread = np.isnan(values) & ~rows[name].map(spelling).str.lower().isin(MISSING)
        rows[name] = rows[name].astype(object).where(unread, values)
    return rows


def _heading(name: object) -> str:
    return str(name).strip().lower()
