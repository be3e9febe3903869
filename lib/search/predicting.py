"""A saved model's predictions for a file."""

import re
from collections.abc import Collection
from os import PathLike

import pandas as pd

from lib.checks import Probability, check, warn_of
from lib.search.model_files import load_model, read_manifest
from lib.tables.content import naming
from lib.tables.new_rows import read_new_rows

# A spreadsheet computes what starts with = or @, and what goes on from a sign to an operator, a
# call or a cell's address. It has no quarrel with -1, -1e-3, -ve or +/-.
FORMULA = re.compile(
    r"\s*(?:[=@\uff1d\uff20]|[-+\uff0b\uff0d](?![\d.]+[eE][-+]\d+$|[-+/]*$)"
    r"(?:.*[-+*/^&(!|=<>:$\[\"]|\s*[A-Za-z]{1,3}\d+\s*$))",
    re.DOTALL,
)


def predict_file(
    folder: str | PathLike[str],
    path: str | PathLike[str],
    *,
    proba: bool = False,
    keep: Collection[str] = (),
    threshold: float | None = None,
    allow_empty: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """What ``onbudget predict`` prints: a ``prediction`` for each row of the file at ``path``.

    The model is the one in ``folder``, and the file is read as its training table was. ``proba``
    adds a column ``p_CLASS`` for each class, and ``keep`` names columns of the file to put first.
    A ``threshold`` replaces the model's own. ``allow_empty`` accepts a file in which a column that
    the model leans on is wholly empty. ``header``, ``sheet`` and ``encoding`` are as in
    :func:`~lib.tables.read_table`.
    """
    model, manifest = load_model(folder), read_manifest(folder)
    if threshold is not None:
        check("threshold", threshold, Probability)
        if len(model.classes_) != 2:
            raise ValueError(f"A threshold needs two classes, not {len(model.classes_)}.")
        model.threshold_ = threshold
    notes: list[str] = []
    X, kept = read_new_rows(
        path, model, manifest, notes, keep=keep, header=header, sheet=sheet, encoding=encoding
    )
    if proba and not hasattr(model[-1], "predict_proba") and "sharpness_" not in vars(model):
        notes.append("These probabilities rank the rows, but were never calibrated.")
    warn_of(notes)

    with naming(path):
        if proba:
            probabilities = model.predict_proba(X, allow_empty=allow_empty)
            predictions = model.decide(probabilities)
        else:
            predictions = model.predict(X, allow_empty=allow_empty)
    columns = [pd.Series(cells, name=name) for name, cells in kept.items()]
    columns.append(pd.Series(predictions.tolist(), name="prediction"))
    if proba:
        for label, column in zip(model.classes_, probabilities.T, strict=True):
            columns.append(pd.Series(column, name=f"p_{label}"))
    return pd.concat(columns, axis=1)


def formulas_in(table: pd.DataFrame) -> set[str]:
    """The cells and headings of ``table`` that a spreadsheet would compute."""
    texts = set(table.columns)
    for _, column in table.select_dtypes(exclude="number").items():
        texts.update(column.unique())
    return {text for text in texts if isinstance(text, str) and FORMULA.match(text)}


def without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """``table`` with an apostrophe before each formula, so that a spreadsheet shows it as text."""
    escaped = {text: f"'{text}" for text in formulas_in(table)}
    if not escaped:
        return table
    return table.map(lambda cell: escaped.get(cell, cell)).rename(columns=escaped)
