"""Which rows belong together: those of one time, and those of one patient, school or storm.

This only finds the columns that may tie rows together. Whether they flatter a score is measured
after the race, by scoring the winner on later rows, or on new values.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats

from lib.tables import Table

YEAR = re.compile(r"(?i)year|(?<![a-z])(yr|season|a[nñ]+o|ann[eé]e|jahr|jaar)(?![a-z])")
TIME_NAME = re.compile(r"(?i)^\W*(month|week|day|hour|minute|period|time)\W*$|timestamp|(\b|_)date")
# These dates describe a person or a thing, so new rows do not bring later ones.
AGE = re.compile(r"(?i)birth|born|(?<![a-z])(dob|yob)(?![a-z])|buil[td]|blt|constr|founded|model")
ENTITY_WORDS = (
    "id|no|nr|code|key|subject|patient|person|participant|user|customer|school|site|device"
)
NAMES_A_THING = re.compile(rf"(?i:(^|[\W_])({ENTITY_WORDS})\W*$)|[a-z](Id|ID)$")
YEARS = 1800, 2100
STAMPS = 10**7  # 20260131, and seconds since 1970, are larger; a duration is smaller
IN_ORDER = 0.9  # a correlation of the times' ranks with those of sorted times

SAMPLED_ROWS = 20_000
MOST_NUMBERS = 100  # among more columns of numbers, only one with a telling name can be an entity
COMPARED_NUMBERS = 20
FEWEST_ENTITIES = 12  # of equal size; fewer are kinds of thing, of which new rows bring no more
MOST_ENTITIES = 2  # columns, as each costs the search some fits
ALIKE_IN_LABEL, ALIKE_IN_FEATURE = 0.01, 0.2  # shares of the variance


class Time(NamedTuple):
    """The ``values`` that say when each row was recorded. NaN stands for no time."""

    name: str
    values: np.ndarray
    is_year: bool = False
    in_order: bool = False


def as_time(times: pd.Series) -> Time:
    """Dates or numbers, as a time."""
    name = "time" if times.name is None else str(times.name)
    if pd.api.types.infer_dtype(times) == "date":
        times = pd.to_datetime(times)
    if times.dtype.kind in "mM":
        values = (times - times.min()).dt.total_seconds().to_numpy(float)
    elif times.dtype.kind in "biuf":
        values = times.to_numpy(float, na_value=np.nan)
    else:
        raise ValueError(f"{name!r} holds neither dates nor numbers, so it gives no order.")
    present = values[~np.isnan(values)]
    if len(present) == 0 or present.min() == present.max():
        raise ValueError(f"{name!r} has one value throughout, so it gives no order.")
    is_year = times.dtype.kind in "iuf" and YEARS[0] <= present.min() and present.max() <= YEARS[1]
    return Time(name, values, bool(is_year), _in_order(present))


def find_time(table: Table) -> Time | None:
    """The column of dates or years that says when a row was recorded, if there is one.

    One by which the rows are sorted comes first. Of others the latest does, since a row cannot be
    recorded before the events that it mentions.
    """
    found = []
    for name, kind in _kinds(table).items():
        is_named = YEAR.search(name) or TIME_NAME.search(name)
        if AGE.search(name) or not (kind == "date" or (kind == "number" and is_named)):
            continue
        times = table.times(name)
        if times.isna().mean() > 0.1 or times.min() == times.max():
            continue  # with many gaps, it dates something that only some rows have
        time = as_time(times)
        is_stamp = kind == "number" and times.min() > STAMPS
        if kind == "date" or time.is_year or is_stamp or time.in_order:
            if kind == "date":
                year = times.median().year + times.median().day_of_year / 367
            else:
                year = times.median() if time.is_year else 0
            found.append(((time.in_order, year), time))
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _kinds(table: Table) -> dict[str, str]:
    """Each column's kind. One that no model sees can still say which rows belong together."""
    kinds: dict[str, str] = {name: column.kind for name, column in table.schema.items()}
    for name in table.dropped:
        dtype = table.X[name].dtype.kind
        kinds[name] = "date" if dtype == "M" else "number" if dtype in "iuf" else "category"
    return kinds


def _in_order(values: np.ndarray) -> bool:
    ranks = stats.rankdata(values[:: len(values) // SAMPLED_ROWS + 1])
    if len(ranks) < 20 or np.ptp(ranks) == 0:
        return False
    rising = np.sort(ranks)
    return any(np.corrcoef(ranks, order)[0, 1] > IN_ORDER for order in (rising, rising[::-1]))


def find_entities(table: Table, labels: np.ndarray) -> dict[str, np.ndarray]:
    """The columns that act as entities, the likeliest first, each with a code for every row.

    Such a column has many values, whose rows resemble each other in their ``labels`` or features.
    A column that no model sees counts too, as the features can give a patient away.
    """
    if sparse.issparse(table.X):
        return {}
    kinds = _kinds(table)
    numbers = [name for name, column in table.schema.items() if column.kind == "number"]
    distinct = np.arange(len(labels)) if table.originals is None else np.unique(table.originals)
    rows = np.random.default_rng(0).permutation(distinct)[:SAMPLED_ROWS]
    commonest = np.argsort(-np.bincount(labels))[:COMPARED_NUMBERS]
    classes = (labels[rows, None] == commonest).astype(float)
    features = table.X[numbers[:COMPARED_NUMBERS]].iloc[rows].apply(pd.to_numeric, errors="coerce")
    features = features.rank().fillna(0)  # so that no outlier makes the variance

    names = {name for name in kinds if name not in numbers or NAMES_A_THING.search(name)}
    likeness = {}
    for name, kind in kinds.items():
        is_name = name in names
        if kind in ("date", "text") or YEAR.search(name) or TIME_NAME.search(name):
            continue
        if not is_name and len(numbers) > MOST_NUMBERS:
            continue
        values = table.X[name].iloc[rows]
        if not is_name and _is_quantity(pd.to_numeric(values, errors="coerce").dropna()):
            continue
        codes = _codes_of_many(values)
        if codes is None:
            continue
        between, variance = _between_values(codes, classes)
        in_label = between.sum() / variance.sum()
        if in_label > ALIKE_IN_LABEL:
            likeness[name] = in_label
        elif is_name and len(others := features.columns.difference([name])):
            between, variance = _between_values(codes, features[others].to_numpy(float))
            if np.mean(between / variance) > ALIKE_IN_FEATURE:
                likeness[name] = 0.0

    # Of two columns that part the rows alike, a name says more than a number, such as its size.
    strongest = sorted(likeness, key=lambda name: -likeness[name])[: 3 * MOST_ENTITIES]
    entities: dict[str, np.ndarray] = {}
    for name in sorted(strongest, key=lambda name: (name not in names, list(kinds).index(name))):
        codes = pd.factorize(table.X[name])[0]
        gaps = codes < 0
        codes[gaps] = codes.max() + 1 + np.arange(gaps.sum())  # a gap ties no rows together
        if not any(fixes(seen, codes) and fixes(codes, seen) for seen in entities.values()):
            entities[name] = codes
    kept = [name for name in strongest if name in entities][:MOST_ENTITIES]
    return {name: entities[name] for name in kept}


def fixes(codes: np.ndarray, values: np.ndarray) -> bool:
    """Whether the rows of one of the ``codes`` nearly always have one of the ``values``."""
    some_value = np.zeros(codes.max() + 1, values.dtype)
    some_value[codes] = values
    return bool(np.mean(some_value[codes] == values) > 0.95)


def _is_quantity(numbers: pd.Series) -> bool:
    """Numbers that name things repeat, and are as common at the ends as in the middle."""
    if not FEWEST_ENTITIES <= numbers.nunique() < len(numbers) / 3:
        return True
    places = numbers.rank(method="dense", pct=True)
    quarters = np.histogram(places, bins=4)[0]
    return bool(quarters.max() > 2.5 * quarters.min())


def _codes_of_many(values: pd.Series) -> np.ndarray | None:
    """The values that repeat, numbered in their order, and -1 for others; None if they are few."""
    try:
        codes = pd.factorize(values, sort=True)[0]
    except TypeError:  # cells that are lists, or have no order
        return None
    sizes = np.bincount(codes[codes >= 0])
    repeats = sizes > 1
    sizes = sizes[repeats]
    if sizes.sum() < len(codes) / 20 or sizes.sum() ** 2 < FEWEST_ENTITIES * (sizes @ sizes):
        return None
    numbered = np.where(repeats, np.cumsum(repeats) - 1, -1)
    return np.where(codes >= 0, numbered[codes], -1)


def _between_values(codes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the ``columns``, the variance that lies between the values, and the whole.

    Each value is compared with the next one, since a quantity such as age changes things smoothly,
    and a school's number does not. The largest jumps are left out, for a quantity can have a few.
    A variance that chance could give counts as 0.
    """
    columns, codes = columns[codes >= 0], codes[codes >= 0]
    sizes = np.bincount(codes)
    means = np.column_stack([np.bincount(codes, column) / sizes for column in columns.T])
    within = ((columns - means[codes]) ** 2).sum(axis=0) / (len(codes) - len(sizes))
    noise = 1 / sizes[1:] + 1 / sizes[:-1]  # a jump's variance by chance, in units of `within`
    jumps = np.diff(means, axis=0) ** 2 / noise[:, None]
    jumps = np.minimum(jumps, np.quantile(jumps, 0.9, axis=0)).mean(axis=0)
    is_clear = jumps > within * (1 + 3 / np.sqrt(len(sizes)))
    between = (jumps - within) / 2 / np.mean(1 / noise)
    return np.where(is_clear, between, 0), columns.var(axis=0) + 1e-12
