"""Which columns are no features as they stand: empty, constant, identifiers and free text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from lib.checks import listed
from lib.tables.columns import DROPPED, Column, Kind
from lib.tables.frames import unnamed

ID_WORDS = "id|uuid|guid|key|index|no|nr|number|code|record|serial|row"
ID_NAME = re.compile(rf"(?i:(^|[\W_])({ID_WORDS})\W*$|^id[\W_]|^unnamed)|[a-z](Id|ID)$")
THINGS = "customer|client|user|member|patient|subject|account|ticket|case|order|invoice|ref|sample"
THING_NAME = re.compile(rf"(?i){THINGS}|\w+id")
QUANTITY_NAME = re.compile(r"(?i)price|cost|amount|rank|position|score|points|year|\bage")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+")
FEWEST_DISTINCT_CELLS = 20  # fewer may all differ by chance


def judge_columns(
    X: pd.DataFrame,
    schema: Mapping[str, Column],
    asked: Mapping[str, str],
    n_rows: int,
    notes: list[str],
) -> dict[str, Column]:
    """The ``schema`` with such columns marked, unless ``asked``. ``X`` may sample ``n_rows``."""
    judged = dict(schema)
    numbers = X.select_dtypes(float).iloc[:100]
    is_measured = (numbers % 1 > 0).any() & (numbers.min() < numbers.max())  # the quick, usual case
    measured = set(numbers.columns[is_measured].tolist()) - set(asked)
    for name, values in X.loc[:, ~X.columns.isin(measured)].items():
        if name not in asked:
            # pandas and R write their row numbers first, under an empty heading.
            heading = "row" if name == "column 1" and not unnamed(X.columns) else name
            judged[name] = _judged(heading, values, schema[name], n_rows)
        elif asked[name] == Kind.UNWANTED:
            judged[name] = replace(schema[name], kind=Kind.UNWANTED)
        elif values.isna().all():
            raise ValueError(f"No cell of {name!r} can be read as a {asked[name]}.")
        elif asked[name] == Kind.TEXT:
            judged[name] = _free_text(values)

    reasons = []
    for kind in Kind.EMPTY, Kind.CONSTANT, Kind.IDENTIFIER:
        if names := [repr(name) for name in judged if judged[name].kind == kind]:
            reasons.append(f"Dropped {listed(names)}: {DROPPED[kind]}.")
    kept = [name for name in judged if judged[name].kind not in DROPPED]
    if not kept:
        raise ValueError(f"No column is usable. {' '.join(reasons)}")
    notes += reasons
    if names := [repr(name) for name in kept if judged[name].kind == Kind.TEXT]:
        notes.append(f"Free text in {listed(names)}: only the default search reads its words.")
    suspects = [name for name in kept if name not in asked and ID_NAME.search(name)]
    if names := [repr(name) for name in suspects if X[name].nunique() >= 10]:
        notes.append(
            f"Kept, though named like an identifier: {listed(names)}. If new rows will have new "
            "values there, use --group or --drop."
        )
    return judged


def _judged(name: str, values: pd.Series, column: Column, n_rows: int) -> Column:
    present = values.to_numpy() if column.kind == Kind.NUMBER else values.array
    present = present[~pd.isna(present)]
    n_distinct = len(pd.unique(present))
    if len(values) == n_rows and n_distinct == 0:
        return Column(Kind.EMPTY)
    if len(present) == n_rows and n_distinct == 1:
        return Column(Kind.CONSTANT)
    if len(present) < FEWEST_DISTINCT_CELLS:
        return column
    repeats = 1 - n_distinct / len(present)
    is_varied = column.kind == Kind.CATEGORY and repeats < (0.5 if n_distinct > 100 else 0.05)
    if is_varied and np.mean([_word_breaks(text) for text in present[:200]]) >= 2:
        return _free_text(present)
    # A sample of a tenth of the rows shows a tenth of the repeats.
    if repeats * n_rows / len(values) > 0.05:
        return column
    if column.kind == Kind.CATEGORY or _numbers_the_rows(name, present, column, n_rows):
        return Column(Kind.IDENTIFIER)
    return column


def _free_text(values: Iterable[object]) -> Column:
    first = "".join(map(str, islice(values, 200)))
    return Column(Kind.TEXT, unspaced=bool(UNSPACED.search(first)))


def with_spaces(text: str) -> str:
    """``text`` in which each pair of neighbouring Chinese, Japanese or Thai signs is a word."""
    return UNSPACED.sub(lambda run: " ".join(["", *re.findall("(?=(..))", run[0]), ""]), text)


def _word_breaks(text: str) -> float:
    """About two signs make a word where there are no spaces."""
    return len(re.findall(r"[ ,;|]+", text)) + sum(map(len, UNSPACED.findall(text))) / 2


def _numbers_the_rows(name: str, distinct: np.ndarray, column: Column, n_rows: int) -> bool:
    """Distinct numbers may be prices or ranks. An identifier is named so, or counts the rows."""
    if column.kind != Kind.NUMBER or column.unit or (distinct % 1).any():
        return False
    if ID_NAME.search(name):
        return True
    if QUANTITY_NAME.search(name) or np.ptp(distinct) >= 1.5 * n_rows:
        return False
    rising = np.mean(np.diff(distinct) > 0)
    return bool(THING_NAME.fullmatch(name)) or not 0.1 < rising < 0.9
