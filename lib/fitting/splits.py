"""Nested samples, and splits of rows: at random, by group, by time, or as the user says."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.model_selection import BaseCrossValidator, RepeatedStratifiedKFold

from lib.labels import Rows
from lib.leaks import Sides, split_originals, splits_keeping_copies, without_parted_copies

Matrix: TypeAlias = np.ndarray | pd.DataFrame | sparse.csr_matrix  # rows that can be indexed

LARGE_TABLE = 5000  # rows
REPEATED = 2000  # a table with fewer rows is dealt into folds twice
FOLDS, MOST_FOLDS = 5, 10  # of a small table, and of a large one
SMALLEST_FOLD = 1000  # rows, in a large table
LARGEST_FOLD = 2000, 20_000  # the bounds of 500 rows for each second, as scoring takes time too
LATEST = 0.7, 0.8, 0.9  # the shares of the rows after which a fold by time begins


class Split(NamedTuple):
    train: np.ndarray  # in an order whose every prefix is stratified
    held_out: np.ndarray
    test: np.ndarray | None = None  # rows that no choice may look at


def nested_stratified_order(y: ArrayLike, random_state: int | None = None) -> np.ndarray:
    """A shuffle, seeded by ``random_state``, whose every prefix is stratified by ``y``.

    Each class is spread evenly along the order. One row of each comes first, so a sample holds
    every class if it has room.
    """
    classes, _ = pd.factorize(np.asarray(y))
    if (classes < 0).any():
        raise ValueError(f"{(classes < 0).sum()} of the labels are missing.")
    shuffled = np.random.default_rng(random_state).permutation(len(classes))
    classes = classes[shuffled]
    place_in_class = pd.Series(classes).groupby(classes).cumcount().to_numpy()
    position = np.where(
        place_in_class > 0, (place_in_class + 0.5) / np.bincount(classes)[classes], 0
    )
    return shuffled[np.argsort(position, kind="stable")]


def cut_rows(
    y: np.ndarray, cuts: list[int], seed: int | None, originals: np.ndarray | None
) -> list[np.ndarray]:
    """All the rows, shuffled by ``seed`` and parted at the ``cuts``, each part stratified by ``y``.

    So is each prefix of the first part. Copies go with their ``originals``.
    """
    if originals is None:
        return np.split(nested_stratified_order(y, seed), cuts)
    first, which = np.unique(originals, return_inverse=True)
    place = np.argsort(nested_stratified_order(y[first], seed))
    parts = np.split(np.argsort(place[which], kind="stable"), cuts)
    # Every seed must give as many training rows, so copies that a cut has parted are not scored.
    kept = [parts[0][nested_stratified_order(y[parts[0]], seed)]]
    for before, part in pairwise(parts):
        kept.append(part[which[part] != which[before[-1]]])
    return kept


def as_matrix(X: Rows) -> Matrix:
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    return X if isinstance(X, pd.DataFrame | pd.Series) else np.asarray(X)


def take_rows(X: Matrix, rows: np.ndarray) -> Matrix:
    return getattr(X, "iloc", X)[rows]


@dataclass(frozen=True)
class Splitter:
    """Splits rows with coded ``labels``, and never parts ``originals`` from their copies.

    A large table's folds suit the ``budget`` in size. They are made one at a time, as they are
    asked for, and ``seed`` shuffles them.
    """

    labels: np.ndarray
    originals: np.ndarray | None = None
    budget: float = 60
    seed: int = 0
    n_folds: int | None = None  # None suits the folds to the table's size

    def at_random(self) -> Iterator[Split]:
        """Stratified folds."""
        is_large = not self.n_folds and len(self.labels) >= LARGE_TABLE
        if is_large and self.originals is None:
            for train, held_out in self._blocks(self.labels):  # they are in order already
                yield Split(train, held_out)
            return
        n_distinct = len(self.labels if self.originals is None else np.unique(self.originals))
        deal = self._blocks if is_large and n_distinct >= LARGE_TABLE else self._stratified_folds
        for sides in split_originals(deal, self.labels, self.originals):
            yield self._in_order(sides)

    def by_group(self, groups: np.ndarray, n_folds: int | None = None) -> Iterator[Split]:
        """Folds of whole ``groups``, which are codes."""
        n_groups = groups.max() + 1
        if n_groups < (n_folds or 2):
            raise ValueError(f"{n_folds or 2} folds need as many groups, but there are {n_groups}.")
        n_folds = n_folds or min(self.n_folds or FOLDS, n_groups)
        folds = self._deal(groups, n_folds)
        for fold in range(n_folds):
            yield self._split(folds != fold, folds == fold)

    def by_time(self, times: np.ndarray, groups: np.ndarray | None = None) -> Iterator[Split]:
        """Hold out each of the last three tenths, the latest first, and train on earlier rows.

        Rows of one time stay together, and rows with no time are only trained on. With ``groups``,
        those that are held out are also new: all that begin then, and a third of the others.
        """
        known = np.sort(times[~np.isnan(times)])
        second = known[known > known[0]][0]
        starts = {max(known[int(share * (len(known) - 1))], second) for share in LATEST}
        edges = [np.inf, *sorted(starts, reverse=True)]
        thirds = None if groups is None else self._deal(groups, len(LATEST))
        for fold, (end, start) in enumerate(pairwise(edges)):
            train, held_out = ~(times >= start), (times >= start) & (times < end)
            if groups is not None:
                held_out &= (thirds == fold) | ~np.isin(groups, groups[train])
                train &= ~np.isin(groups, groups[held_out])
            if train.any() and held_out.any():
                yield self._split(train, held_out)

    def as_told(
        self, cv: BaseCrossValidator | int, X: Matrix, groups: np.ndarray | None
    ) -> Iterator[Split]:
        """The splits of scikit-learn's ``cv``."""
        pairs = splits_keeping_copies(cv, X, self.labels, groups, self.originals, self.seed)
        if not pairs:
            raise ValueError("cv gave no splits.")
        if len(pairs[-1][0]) > 1.5 * len(pairs[0][0]):  # as in a time series, whose last says most
            pairs.reverse()
        return map(self._in_order, pairs)

    @property
    def _most_held_out(self) -> int:
        return int(np.clip(500 * self.budget, *LARGEST_FOLD))

    def _blocks(self, labels: np.ndarray) -> Iterator[Sides]:
        order = nested_stratified_order(labels, self.seed)
        first = len(np.unique(labels))  # the order opens with a row of each class, never held out
        n_folds = int(np.clip(len(labels) // SMALLEST_FOLD, FOLDS, MOST_FOLDS))
        size = min((len(labels) - first) // n_folds, self._most_held_out)
        for start in range(first, len(labels) - size + 1, size)[:MOST_FOLDS]:
            block = slice(start, start + size)
            yield np.delete(order, block), order[block]

    def _stratified_folds(self, labels: np.ndarray) -> list[Sides]:
        """A class of one row is always trained on, so that every training set holds every class."""
        counts = np.bincount(labels)
        alone, rest = np.flatnonzero(counts[labels] == 1), np.flatnonzero(counts[labels] > 1)
        folds = RepeatedStratifiedKFold(
            n_splits=min(self.n_folds or FOLDS, counts.max()),
            n_repeats=2 if len(labels) < REPEATED and not self.n_folds else 1,
            random_state=self.seed,
        )
        with warnings.catch_warnings(action="ignore"):  # rare classes have been reported already
            pairs = list(folds.split(rest, labels[rest]))
        return [(np.r_[rest[train], alone], rest[held_out]) for train, held_out in pairs]

    def _deal(self, groups: np.ndarray, n_folds: int) -> np.ndarray:
        """Each row's fold, when the groups are dealt out like cards, sorted by class and size.

        A fold that got more than its share of a class would leave less of it to train on, and
        then even guessing would score below chance.
        """
        rng = np.random.default_rng(self.seed)
        sizes = np.bincount(groups)
        mean_label = np.bincount(groups, self.labels) / np.maximum(sizes, 1)
        pack = np.lexsort((rng.random(len(sizes)), -sizes, mean_label.round(1)))
        rounds = np.tile(np.arange(n_folds), (len(pack) // n_folds + 1, 1))
        folds = np.empty_like(pack)
        folds[pack] = rng.permuted(rounds, axis=1).ravel()[: len(pack)]
        return folds[groups]

    def _split(self, is_train: np.ndarray, is_held_out: np.ndarray) -> Split:
        held_out = np.flatnonzero(is_held_out)
        if len(held_out) > self._most_held_out:
            order = nested_stratified_order(self.labels[held_out], self.seed)
            held_out = held_out[order[: self._most_held_out]]
        sides = np.flatnonzero(is_train), held_out
        [kept] = without_parted_copies([sides], self.originals, self.seed)
        return self._in_order(kept)

    def _in_order(self, sides: Sides) -> Split:
        train, held_out = map(np.asarray, sides)
        return Split(train[nested_stratified_order(self.labels[train], self.seed)], held_out)
