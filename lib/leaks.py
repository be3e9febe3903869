"""What lets a model see a held-out row's label: a copy of the row, or a column that tells it.

Both are found by one measurement: of rows that lie side by side when the table is sorted, how many
differ in their label, as a share of those that would by chance?
"""

import math
from collections.abc import Callable, Iterable
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse, stats
from sklearn.model_selection import check_cv

from lib.labels import Rows

Sides = tuple[np.ndarray, ...]  # of a split: the rows to train on, then those to hold out

JUDGED_CELLS = 10**6  # a larger table is judged on a sample of its rows
FEWEST_JUDGED = 1000  # rows in that sample, however wide they are
SORTED_ROWS = 5000  # enough to see that a column tells the label
FEW_DIFFER = 0.2  # of what chance gives: labels that are noisy, but all but the same
FEWEST_DISTINCT = 20  # rows; fewer are a few kinds of thing, not copies
MANY_JUMPS = 50
LONG_TEXT = 40  # characters
UNLIKELY = 0.25  # the number of equal rows that chance would give a row
RELATED = 3  # related columns make equal rows this much commoner than independent ones would


def find_copies(X: Rows, y: ArrayLike, notes: list[str] | None = None) -> np.ndarray | None:
    """For each row, the position of the first that it is a copy of, or its own. None if no copies.

    Equal rows are copies if chance does not explain them, and their labels ``y`` agree. That is
    judged for the table as a whole: to part some equal rows and not others by their labels would
    leave a model only the wrong answers to learn. Any copies are reported in ``notes``.
    """
    labels = pd.factorize(np.asarray(y).ravel(), use_na_sentinel=False)[0]
    if sparse.issparse(X):
        table, sample = sparse.csr_matrix(X), np.arange(len(labels))
        copied = _copied_rows(table, labels)
    else:
        table = _as_frame(X)
        if table.empty or pd.Index(_keys(table.iloc[:, :3])).is_unique:  # the usual, quick case
            return None
        sample = _sample(table, most_rows=len(table))
        copied = _copied_rows(table.iloc[sample], labels[sample])
    if len(copied) == 0:
        return None

    keys = _keys(table)
    rows = copied if len(sample) == len(keys) else np.arange(len(keys))
    _, first, which = np.unique(keys[rows], return_index=True, return_inverse=True)
    originals = np.arange(len(keys))
    originals[rows] = rows[first][which]
    if notes is not None:
        notes.append(
            f"{len(rows) - len(first):,} of {len(keys):,} rows are copies of others. Copies stay "
            "on one side of every split, so that no model is scored on a row that it has seen."
        )
    return originals


def splits_keeping_copies(
    cv: object,
    X: Rows,
    y: np.ndarray,
    groups: ArrayLike | None,
    originals: np.ndarray | None,
    seed: int = 0,
) -> list[Sides]:
    """scikit-learn's splits for ``cv``, mended if they would part ``originals`` from copies."""
    splitter = check_cv(cv, y, classifier=True)
    if isinstance(cv, Integral | None):
        return split_originals(lambda labels: splitter.split(labels, labels), y, originals)
    return without_parted_copies(splitter.split(X, y, groups), originals, seed)


def split_originals(
    split: Callable[[np.ndarray], Iterable[Iterable[np.ndarray]]],
    labels: np.ndarray,
    originals: np.ndarray | None,
) -> list[Sides]:
    """Let ``split`` divide the ``labels`` of the ``originals``, and send their copies along."""
    if originals is None:
        return [tuple(sides) for sides in split(labels)]
    first = np.unique(originals)
    return [
        tuple(np.flatnonzero(np.isin(originals, first[side])) for side in sides)
        for sides in split(labels[first])
    ]


def without_parted_copies(
    pairs: Iterable[Sides], originals: np.ndarray | None, seed: int
) -> list[Sides]:
    """The training and test ``pairs``, less what would part ``originals`` from their copies.

    Users' own splits have reasons, so no row changes sides. One of the equal rows, drawn with
    ``seed``, decides on which side they stay.
    """
    if originals is None:
        return list(pairs)
    shuffled = np.random.default_rng(seed).permutation(len(originals))
    drawn = np.zeros(len(originals), int)
    distinct, first = np.unique(originals[shuffled], return_index=True)
    drawn[distinct] = shuffled[first]
    deciding = drawn[originals]
    kept: list[Sides] = []
    for pair in pairs:
        train, test = map(np.asarray, pair)
        is_parted = np.isin(originals[test], originals[train])
        test = test[~is_parted | np.isin(deciding[test], test)]
        train = train[~np.isin(originals[train], originals[test])]
        kept.append((train, test))
    return kept


def telling_columns(X: pd.DataFrame, labels: np.ndarray, notes: list[str]) -> list[str]:
    """The typed columns of ``X`` that predict the coded ``labels`` almost alone; also noted."""
    rows = np.random.default_rng(0).permutation(_sample(X, most_rows=SORTED_ROWS))
    X, labels = X.iloc[rows], labels[rows]
    by_chance = _chance_of_differing(labels)
    if by_chance * len(rows) < 20:  # too few rows of the smaller classes to tell
        return []
    values = _as_numbers(X)
    orders = np.argsort(values, axis=0, kind="stable")
    differ = np.diff(labels[orders], axis=0) != 0
    shares = differ.mean(axis=0)
    are_categories = [dtype.kind == "O" for dtype in X.dtypes]
    for j in np.flatnonzero((shares < FEW_DIFFER * by_chance) | are_categories):
        alike = np.diff(values[orders[:, j], j]) == 0
        if are_categories[j]:
            # They have no order, so only rows of one category are neighbours. A row that is alone
            # in its category can only be guessed.
            alone = np.sum(np.unique(values[:, j], return_counts=True)[1] == 1) / len(rows)
            shares[j] = differ[alike, j].sum() / max(alike.sum(), 1)
            shares[j] += alone * (by_chance - shares[j])
        elif np.sum(~alike) > MANY_JUMPS and differ[~alike, j].mean() > by_chance / 2:
            # Only equal numbers agree, so they name things with several rows, such as places.
            shares[j] = by_chance
    names = X.columns[shares < FEW_DIFFER * by_chance].tolist()
    for name in names:
        notes.append(
            f"{name!r} predicts the target almost alone. If it is not known before the "
            "target is, it is a leak: remove it."
        )
    return names


def _copied_rows(X: pd.DataFrame | sparse.csr_matrix, labels: np.ndarray) -> np.ndarray:
    """The rows among which equal ones are copies. In most tables there are none."""
    keys, nothing = _keys(X), np.array([], int)
    fewest = max(FEWEST_DISTINCT, 3 * len(np.unique(labels)))
    if not fewest <= len(pd.unique(keys)) < len(keys):
        return nothing
    rows = np.arange(len(keys)) if _holds_documents(X) else _beyond_chance(X, keys)

    # Shuffled first, since a table that is sorted by its label has agreeing neighbours anyway.
    order = np.random.default_rng(0).permutation(rows)
    order = order[np.argsort(keys[order], kind="stable")]
    is_repeat = np.diff(keys[order]) == 0
    n_differing = np.count_nonzero(np.diff(labels[order])[is_repeat])
    if n_differing < FEW_DIFFER * _chance_of_differing(labels) * is_repeat.sum():
        return rows
    return nothing


def _beyond_chance(X: pd.DataFrame | sparse.csr_matrix, keys: np.ndarray) -> np.ndarray:
    """The rows that chance would seldom repeat; or none, if it explains even their repeats."""
    cells = X if sparse.issparse(X) else _category_codes(_as_numbers(X))
    chance_repeats = len(keys) * _probabilities(cells)
    rows = np.flatnonzero(chance_repeats < UNLIKELY)
    distinct = rows[np.unique(keys[rows], return_index=True)[1]]
    n_repeats = len(rows) - len(distinct)
    n_by_chance = RELATED * chance_repeats[rows].sum() / 2
    if stats.poisson.sf(n_repeats - 1, n_by_chance) > 0.01:
        return rows[:0]
    if not sparse.issparse(X) and _near_misses(cells[distinct]) > n_repeats / 2:
        return rows[:0]
    return rows


def _holds_documents(X: pd.DataFrame | sparse.csr_matrix) -> bool:
    """Whether a column has many long texts. Each is one cell, but is not repeated by chance."""
    if sparse.issparse(X):
        return False
    for _, values in X.select_dtypes(exclude="number").items():
        texts = values.iloc[:FEWEST_JUDGED].astype(str).dropna()
        if texts.str.len().mean() > LONG_TEXT and texts.nunique() > len(texts) / 10:
            return True
    return False


def _chance_of_differing(labels: np.ndarray) -> float:
    shares = np.bincount(labels) / len(labels)
    return float(1 - shares @ shares)


def _sample(X: pd.DataFrame, most_rows: int) -> np.ndarray:
    """Drawn at random, as even steps would miss copies that are neighbours."""
    n_rows = min(max(JUDGED_CELLS // X.shape[1], FEWEST_JUDGED), most_rows, len(X))
    return np.sort(np.random.default_rng(0).choice(len(X), n_rows, replace=False))


def _as_frame(X: Rows) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame | pd.Series):
        return pd.DataFrame(X)
    array = np.asarray(X)
    return pd.DataFrame(array.reshape(len(array), math.prod(array.shape[1:])), copy=False)


def _as_numbers(X: pd.DataFrame) -> np.ndarray:
    """Numbers as they are, dates by their rank, and anything else by a code."""
    is_number = np.array([dtype.kind in "biuf" for dtype in X.dtypes], bool)
    numbers = np.empty(X.shape)
    numbers[:, is_number] = X.iloc[:, is_number].to_numpy(float, na_value=np.nan)
    for j in np.flatnonzero(~is_number):
        values = X.iloc[:, j]
        if values.dtype == object:  # it may hold lists, which cannot be hashed
            values = values.astype(str)
        numbers[:, j] = pd.factorize(values, sort=values.dtype.kind == "M")[0]
    return numbers


def _keys(X: pd.DataFrame | sparse.csr_matrix) -> np.ndarray:
    """A number for each row, which equal rows share."""
    if sparse.issparse(X):
        return pd.util.hash_array(X @ np.random.default_rng(0).random(X.shape[1]))
    keys = np.zeros(len(X), np.uint64)
    step = JUDGED_CELLS // (len(X) + 1) + 1  # a few columns at a time, to spare the memory
    for start in range(0, X.shape[1], step):
        numbers = _as_numbers(X.iloc[:, start : start + step]) + 0.0  # -0.0 becomes 0.0
        keys += _hashed(numbers, seed=start).sum(axis=1)
    return keys


def _hashed(cells: np.ndarray, seed: int = 0) -> np.ndarray:
    """A hash of each cell that also depends on its column, so that a row's can be added up."""
    hashes = pd.util.hash_array(cells.ravel()).reshape(cells.shape)
    return hashes * np.random.default_rng(seed).integers(2**64, size=cells.shape[1], dtype="u8")


def _category_codes(numbers: np.ndarray) -> np.ndarray:
    """Each column's values, numbered. A run of one-hot columns becomes the one that it encodes."""
    are_flags = np.all((numbers == 0) | (numbers == 1), axis=0)
    columns: list[np.ndarray] = []
    for j, values in enumerate(numbers.T):
        if not are_flags[j]:
            columns.append(pd.factorize(values, use_na_sentinel=False)[0])
        elif j > 0 and are_flags[j - 1] and not (values * columns[-1]).any():
            columns[-1][values == 1] = columns[-1].max() + 1
        else:
            columns.append(values.astype(int))
    return np.column_stack(columns)


def _near_misses(codes: np.ndarray) -> int:
    """How often one of these distinct rows differs from an earlier one in a single column.

    Chance that makes equal rows makes these too, however the columns are related. Copying does not.
    """
    hashes = _hashed(codes)
    keys = hashes.sum(axis=1)
    return sum(len(keys) - len(pd.unique(keys - column)) for column in hashes.T)


def _probabilities(cells: np.ndarray | sparse.csr_matrix) -> np.ndarray:
    """For each row, the chance that another equals it, if the columns were independent."""
    n_rows = cells.shape[0]
    if not isinstance(cells, np.ndarray):  # zeros are left out, which errs towards chance
        codes = pd.factorize(cells.indices + 1j * cells.data, use_na_sentinel=False)[0]
        logs = np.log(np.bincount(codes)[codes] / n_rows)
        by_cell = sparse.csr_matrix((logs, cells.indices, cells.indptr), cells.shape)
        return np.exp(by_cell @ np.ones(cells.shape[1]))
    probabilities = np.ones(n_rows)
    for codes in cells.T:
        probabilities *= (np.bincount(codes)[codes] - 1) / n_rows
    return probabilities
