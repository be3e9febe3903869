"""The tidy form of learning curves, one measurement to a row, and its checks."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from lib.checks import check_has_columns, check_type

REQUIRED_COLUMNS = ("dataset", "learner", "size", "score")
OPTIONAL_COLUMNS = ("time", "run", "family")
LIKE_TIME = re.compile(r"time(?!stamp)|seconds|\bsecs?\b|duration|elapsed|cost", re.IGNORECASE)


def check_columns(columns: Collection[object]) -> None:
    """Refuse ``columns`` that lack or repeat a name, or that hold times under another name."""
    found = list(columns)
    check_has_columns(found, REQUIRED_COLUMNS)
    if "time" not in found and (alike := [name for name in found if LIKE_TIME.search(str(name))]):
        raise ValueError(
            f"Missing column 'time', but there is {alike[0]!r}. Rename it if it holds the seconds "
            "of each fit, or remove it to let costs count fits."
        )
    for name in REQUIRED_COLUMNS + OPTIONAL_COLUMNS:
        if found.count(name) > 1:
            raise ValueError(f"There is more than one column {name!r}.")


def checked_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The known columns of ``frame``, with names as text and numbers as numbers.

    An error names the first faulty row by its index label.
    """
    check_type("frame", frame, pd.DataFrame)
    check_columns(frame.columns)
    if frame.empty:
        raise ValueError("The curves have no rows.")
    rows = frame[[name for name in REQUIRED_COLUMNS + OPTIONAL_COLUMNS if name in frame]].copy()
    if "time" in rows and rows["time"].isna().all():
        del rows["time"]
    key = [name for name in ("dataset", "learner", "size", "run") if name in rows]

    for name in key:
        _refuse(rows, rows[name].isna(), f"{name} is empty")
    for name in ("dataset", "learner"):
        rows[name] = rows[name].astype(str)
    for name in rows.filter(["size", "score", "time"]):
        numbers = pd.to_numeric(rows[name], errors="coerce").astype(float)
        _refuse(rows, rows[name].notna() & ~np.isfinite(numbers), "is not a finite number", name)
        if rows[name].dtype.kind == "m":
            numbers = rows[name].dt.total_seconds()
        rows[name] = numbers

    size = rows["size"]
    _refuse(rows, (size < 1) | (size % 1 != 0) | (size > 2**53), "is not a count of rows", "size")
    rows["size"] = size.astype("int64")
    if "time" in rows:
        _refuse(rows, rows["time"] <= 0, "is not positive", "time")
        _refuse(rows, rows["time"].isna() & rows["score"].notna(), "there is a score but no time")
    hint = "" if "run" in rows else "; number repeated measurements in a column 'run'"
    _refuse(rows, rows.duplicated(key), f"duplicate of an earlier row{hint}")
    if "family" in rows:
        family = rows["family"].astype(object).to_numpy()
        first = pd.Series(family).groupby(rows["dataset"].to_numpy()).transform("first").to_numpy()
        differs = pd.notna(family) & (family.astype(str) != first.astype(str))
        _refuse(rows, differs, "differs from this data set's earlier rows", "family")
    return rows


def checked_meta_features(table: pd.DataFrame | None) -> pd.DataFrame:
    """The ``table`` of meta-features, with names as text and values as numbers."""
    if table is None:
        return pd.DataFrame()
    check_type("meta_features", table, pd.DataFrame)
    table = table.rename(index=str)
    for kind, names in (("row for data set", table.index), ("column", table.columns)):
        if names.has_duplicates:
            raise ValueError(
                f"The meta-features have more than one {kind} {names[names.duplicated()][0]!r}."
            )
    for name, column in table.items():
        text = column[column.notna() & pd.to_numeric(column, errors="coerce").isna()]
        if len(text):
            raise ValueError(
                f"Meta-feature {name!r} of data set {text.index[0]!r} is {text.iloc[0]!r}, "
                "which is not a number."
            )
    return table


def _refuse(rows: pd.DataFrame, faulty: pd.Series, fault: str, column: str | None = None) -> None:
    if not faulty.any():
        return
    row = rows.iloc[int(np.argmax(faulty))]
    place = f"{str(rows.index.name or 'row').capitalize()} {row.name}"
    value = "" if column is None else f"{column} {str(row[column])!r} "
    others = f" ({faulty.sum()} rows have this fault.)" if faulty.sum() > 1 else ""
    raise ValueError(
        f"{place} (data set {row['dataset']!r}, learner {row['learner']!r}, size {row['size']}): "
        f"{value}{fault}.{others}"
    )
