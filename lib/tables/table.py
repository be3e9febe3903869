"""A user's table, checked and typed, with notes on how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_consistent_length, column_or_1d

from lib.labels import Rows
from lib.leaks import find_copies, telling_columns
from lib.tables.categories import plain_spaces
from lib.tables.cells import as_text
from lib.tables.columns import DROPPED, Column, Kind, as_column
from lib.tables.frames import as_frame, find_column
from lib.tables.labels import check_classes, labelled_rows, one_spelling
from lib.tables.limits import check_shape
from lib.tables.reading import LostCells, read_columns
from lib.tables.usefulness import judge_columns

DENSE_COLUMNS, DENSE_CELLS = 500, 2 * 10**7  # a sparse table within both is treated as dense


@dataclass(eq=False)
class Table:
    """Labelled rows, ready for :class:`~lib.search.BudgetSearch`.

    Attributes
    ----------
    X, y, weights
        The features, dropped ones included; the labels as written; an ARFF file's row weights.
    columns, schema
        Each column's kind, and its :class:`Column`. A wide sparse matrix has none.
    warnings
        What a user should know about the reading.
    labelled
        Which of the source's rows had a label, and so are here.
    libsvm_layout, target_position, encoding
        A LIBSVM file's first index and width; where another holds its target, from 0; that of text.
    originals
        For each row, the position of the first that it is a copy of, or its own. None if no copies.
    telling_columns
        Those that predict the target almost alone.
    written
        The columns that were asked to be left out, or that mix time zones, as the source had them.
    """

    X: pd.DataFrame | sparse.csr_matrix
    y: pd.Series
    columns: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    labelled: np.ndarray | None = None
    libsvm_layout: tuple[int, int] | None = None
    originals: np.ndarray | None = None
    target_position: int | None = None
    telling_columns: list[str] = field(default_factory=list)
    weights: np.ndarray | None = None
    encoding: str | None = None
    schema: dict[str, Column] = field(default_factory=dict)
    written: dict[str, pd.Series] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        self.schema = self.schema or {name: as_column(kind) for name, kind in self.columns.items()}

    @property
    def dropped(self) -> dict[str, str]:
        """The columns that no model will see, and why."""
        return {name: DROPPED[kind] for name, kind in self.columns.items() if kind in DROPPED}

    def groups(self, name: str) -> pd.Series:
        """The column of this ``name``, as it was written if it was named in ``drop``."""
        name = find_column(name, self.columns)
        if name not in self.written:
            return self.X[name]
        groups = pd.Series(as_text(self.written[name]).dictionary_encode().to_pandas(), name=name)
        return groups.mask(groups == "").set_axis(self.X.index)

    def times(self, name: str) -> pd.Series:
        """The column of this ``name``, as numbers or true instants, to put the rows in order."""
        name = find_column(name, self.columns)
        column, values = self.schema[name], self.X[name]
        if column.offsets is not None:  # it holds dates, even if it is dropped
            column = replace(column, kind=Kind.DATE, offsets=(0,))
            values = self.written.get(name, values)
        elif column.kind != Kind.NUMBER and values.dtype.kind not in "biuf":
            raise ValueError(f"{name!r} holds neither dates nor numbers.")
        else:
            column = replace(column, kind=Kind.NUMBER)
        return read_columns(values.to_frame(), [], {name: column})[1][name]

    def file_facts(self) -> dict[str, object]:
        """What a saved model keeps of the file, to read new ones alike."""
        return {c: getattr(self, c) for c in ("encoding", "target_position", "libsvm_layout")}

    def summary(self) -> dict[str, Any]:
        """What ``onbudget inspect`` prints."""
        counts = self.y.value_counts()
        return {
            "target": self.y.name,
            "rows": len(self.y),
            "features": self.X.shape[1],
            "classes": {str(label): int(n) for label, n in counts[counts > 0].items()},
            "columns": {name: str(column.kind) for name, column in self.schema.items()},
            "dropped": self.dropped,
            "warnings": self.warnings,
        }


def make_table(
    X: Rows,
    y: ArrayLike | None,
    *,
    notes: list[str],
    most_cells: float = np.inf,
    asked: Mapping[str, str] | None = None,
) -> Table:
    """Check and type ``X`` and ``y``, adding to ``notes``. Columns get the kinds ``asked`` for.

    Past ``most_cells``, the columns are judged on a sample, and ``X`` stays as it is.
    """
    rows, labels = _checked(X, y)
    labelled = labelled_rows(labels, notes)
    if not labelled.all():
        rows, labels = rows[labelled], labels[labelled]
    labels = one_spelling(labels, plain_spaces)
    check_classes(labels, notes)
    codes = pd.factorize(labels)[0]
    if sparse.issparse(rows):
        return Table(rows, labels, {}, notes, labelled, originals=find_copies(rows, codes, notes))
    check_shape(0, rows.shape[1])

    stride = min(int(rows.size / most_cells) + 1, len(rows) // 200 + 1)
    sample: slice | np.ndarray = np.s_[:]
    if stride > 1:
        sample = np.sort(np.random.default_rng(0).choice(len(rows), len(rows) // stride, False))
    asked = asked or {}
    given = {name: Column(kind) for name, kind in asked.items() if kind not in DROPPED}
    found: list[str] = []
    schema, typed = read_columns(rows.iloc[sample], found, given)
    for note in found:
        is_estimate = stride > 1 and isinstance(note, LostCells)
        notes.append(f"In a sample of {len(typed):,} rows, {note}" if is_estimate else str(note))
    schema = judge_columns(typed, schema, asked, len(rows), notes)

    kinds = {name: str(column) for name, column in schema.items()}
    table = Table(rows if stride > 1 else typed, labels, kinds, notes, labelled, schema=schema)
    for name, column in schema.items():
        if column.kind == Kind.UNWANTED or len(column.offsets or ()) > 1:
            table.written[name] = rows[name].copy()
    kept = [name for name, kind in kinds.items() if kind not in DROPPED]
    table.telling_columns = telling_columns(typed[kept], codes[sample], notes)
    table.originals = find_copies(table.X[kept], codes, notes)
    return table


def _checked(X: Rows, y: ArrayLike | None) -> tuple[pd.DataFrame | sparse.csr_matrix, pd.Series]:
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    if not isinstance(y, pd.Series):
        y = np.asarray(y, object if isinstance(y, list) else None)
        y = pd.Series(column_or_1d(y, warn=True)).infer_objects()
    shape = np.shape(X) if sparse.issparse(X) else (0, 0)
    stays_sparse = shape[1] > DENSE_COLUMNS or shape[0] * shape[1] > DENSE_CELLS
    rows = sparse.csr_matrix(X) if stays_sparse else as_frame(X)
    check_consistent_length(rows, y)
    if rows.shape[1] == 0:
        found = f"0 feature(s) (shape={rows.shape}) while a minimum of 1 is required"
        raise ValueError(f"There is no column besides the target: {found}. Is the separator odd?")
    return rows, y
