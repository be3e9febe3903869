"""Reading new rows for a saved model, as training read its own."""

from collections.abc import Collection, Mapping
from os import PathLike
from typing import Any

import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline

from lib.labels import Rows
from lib.tables.categories import NO_CATEGORY
from lib.tables.cells import MISSING, as_text, spelling
from lib.tables.cleaner import ColumnCleaner
from lib.tables.content import naming
from lib.tables.frames import as_frame, find_column, matched, unnamed
from lib.tables.reading import read_columns
from lib.tables.table_files import read_raw


def read_new_rows(
    path: str | PathLike[str],
    model: Pipeline,
    manifest: Mapping[str, Any],
    notes: list[str],
    keep: Collection[str] = (),
    **how: Any,
) -> tuple[pd.DataFrame | sparse.csr_matrix, dict[str, list[str]]]:
    """The rows at ``path`` for ``model``, and the columns to ``keep``, as they were written.

    The ``manifest`` holds the training table's ``file_facts``. Guesses go into ``notes``, and
    ``how`` goes to ``read_raw``.
    """
    layout = manifest.get("libsvm_layout")
    has_cleaner = isinstance(model[0], ColumnCleaner)  # a user's pipeline may read columns itself
    with naming(path):
        file = read_raw(
            path,
            notes,
            expected=[*model[0].needed(), *keep] if has_cleaner else keep,
            trained_encoding=manifest.get("encoding"),
            libsvm_layout=layout,
            **how,
        )
        if bool(layout) != bool(file.libsvm_layout):
            raise ValueError("Both the training file and this must be LIBSVM files, or neither.")
        if layout and keep:
            raise ValueError("A LIBSVM file has no column names, so none can be kept.")
        if layout:
            return file.rows, {}
        X = as_frame(file.rows)
        names = [find_column(name, X.columns) for name in keep]
        kept = {name: as_text(X[name]).to_pylist() for name in names}
        if not has_cleaner:
            return read_columns(X, notes, {})[1], kept
        return _without_target(X, model, manifest.get("target_position"), notes), kept


def empty_columns(X: Rows, names: list[str]) -> list[str]:
    """Those of training's ``names`` under which every cell of ``X`` is missing."""
    if sparse.issparse(X) or not names:
        return []
    frame, empty = matched(X, names), []
    gaps = NO_CATEGORY | {"nat"}
    for name, first in frame.iloc[0].items() if len(frame) else ():
        if first is None or spelling(first).lower() in gaps:  # this clears most columns at once
            cells = as_text(frame[name]).unique().to_pylist()
            if name in names and gaps.issuperset(map(str.lower, cells)):
                empty.append(name)
    return empty


def _without_target(
    X: pd.DataFrame, model: Pipeline, position: int | None, notes: list[str]
) -> pd.DataFrame:
    """Without names on one side, columns go by position, and an extra one is the target."""
    names = list(model[0].columns)
    if not (unnamed(X.columns) or unnamed(names)):
        return X
    while X.shape[1] > len(names) + 1 and X.iloc[:, -1].isna().all():  # a spreadsheet's padding
        X = X.iloc[:, :-1]
    if X.shape[1] != len(names) + 1:
        return X
    position = len(names) if position is None else position
    labels = set(as_text(X.iloc[:, position]).unique().to_pylist()) - set(map(str, model.classes_))
    strangers = [label for label in labels if label.lower() not in MISSING]
    if strangers and X.iloc[:, -1].isna().all():
        position = len(names)
        notes.append("The last column is empty, and is ignored.")
    elif strangers:
        notes.append(
            f"Column {position + 1} is taken as the target and ignored, although "
            f"{min(strangers)!r} is not a class. If that is wrong, give both files a header."
        )
    return X.drop(columns=X.columns[position]).set_axis(names, axis=1)
