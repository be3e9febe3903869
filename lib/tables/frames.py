"""Rows in any container as a pandas DataFrame, and the names of its columns."""

import re
from collections.abc import Collection, Iterable

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from lib.checks import check_known
from lib.labels import Rows


def to_pandas(X: object) -> pd.DataFrame:
    """``X`` as a DataFrame if it is any library's data frame, and otherwise as it is."""
    X = pa.table(X) if isinstance(X, pa.RecordBatch) else X
    frame = None if isinstance(X, pd.DataFrame) else nw.from_native(X, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        return X
    table = (frame.collect() if isinstance(frame, nw.LazyFrame) else frame).to_arrow()
    # Whole numbers with a gap stay whole, or the label 1 would become 1.0.
    gapped = [c.type for c in table.columns if c.null_count and pa.types.is_integer(c.type)]
    rows = table.to_pandas(types_mapper={kind: pd.ArrowDtype(kind) for kind in gapped}.get)
    return rows.reset_index([name for name in rows.index.names if name and name not in rows])


def as_frame(X: Rows) -> pd.DataFrame:
    """The rows ``X`` as a DataFrame with distinct text names."""
    rows = to_pandas(X)
    if isinstance(rows, pd.DataFrame):
        return rows.set_axis(unique_names(rows.columns), axis=1)
    rows = rows.toarray() if sparse.issparse(rows) else rows
    rows = np.asarray(rows, dtype=object if isinstance(rows, list) else None)
    if rows.ndim != 2:
        raise ValueError(f"Expected rows and columns in X, not {rows.shape}. Reshape your data.")
    if rows.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    frame = pd.DataFrame(rows, columns=unique_names([""] * rows.shape[1]), copy=False)
    return frame.infer_objects() if rows.dtype == object else frame


def unique_names(names: Iterable[object]) -> list[str]:
    """``names`` as trimmed text. A blank one becomes "column 3", and a second "x" becomes "x.1"."""
    trimmed = [" ".join(str(name).split()) or f"column {i}" for i, name in enumerate(names, 1)]
    taken = set(trimmed)
    result: dict[str, None] = {}
    for name in trimmed:
        new, copy = name, 0
        while new in result or (copy and new in taken):
            copy += 1
            new = f"{name}.{copy}"
        result[new] = None
    return list(result)


def unnamed(names: Iterable[str]) -> bool:
    """Whether these ``names`` give only the columns' positions."""
    return all(re.fullmatch(r"column \d+", name) for name in names)


def loosely(name: str) -> str:
    """A column's ``name``, whatever its case and spaces, and whether its header was a comment."""
    return " ".join(name.casefold().lstrip("#").split()) or name


def find_column(name: str, columns: Collection[str]) -> str:
    """The column of this ``name``, or the only one that is loosely so named."""
    alike = [column for column in columns if loosely(column) == loosely(name)]
    if name not in columns and len(alike) == 1:
        return alike[0]
    check_known("column", [name], columns)
    return name


def matched(X: Rows, names: list[str]) -> pd.DataFrame:
    """``X`` under training's ``names``: by position, if either has no names of its own."""
    if isinstance(X, pd.DataFrame) and X.columns.tolist() == names:
        return X
    frame = as_frame(X)
    absent = {loosely(name): name for name in names if name not in frame}
    if (absent or not hasattr(X, "columns")) and (unnamed(frame.columns) or unnamed(names)):
        check_width(frame.shape[1], len(names))
        return frame.set_axis(names, axis=1)
    known = set(names)
    return frame.set_axis([c if c in known else absent.pop(loosely(c), c) for c in frame], axis=1)


def check_width(width: int, trained: int) -> None:
    if width != trained:
        expected = f"is expecting {trained} features as input"
        raise ValueError(f"X has {width} features, but BudgetSearch {expected}.")
