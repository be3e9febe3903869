"""From cleaned rows to what a learner takes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from lib.fitting.pipelines import MOST_INDICATORS
from lib.fitting.splits import Matrix

CROWDED = 16  # a column with more is also given as the share of each class at its value
MOST_SHARES = 6  # for one column: those of the commonest classes
SMOOTHING = 10  # rows of the whole table's shares, added at every value
PARTS = 5
SKEWNESS, MOST_DEVIATIONS = 3, 6  # a skewness that is tamed; standard deviations
DESCRIBED_ROWS, DESCRIBED_CELLS = 20_000, 1_000_000  # the most from which columns are judged
MOST_CODES = 100  # if more columns of numbers look like codes, they are counts or pixels
ENCODED_AT_ONCE = 50_000  # cells that are encoded at once: they stay in the processor's cache


@dataclass(repr=False, eq=False)
class Encoder(TransformerMixin, BaseEstimator):
    """Encode a ``ColumnCleaner``'s ``n_numbers`` numbers and ``n_codes`` category codes.

    For trees that take gaps and categories, the codes come first, then the numbers. With ``scale``,
    gaps are filled, numbers are standardised, and categories become indicators. With ``shares``,
    the classes' shares at each value of a many-valued column come last. For a training row they are
    counted without its part of the rows, so that its own label cannot leak into them.
    """

    n_numbers: int
    n_codes: int
    scale: bool = True
    shares: bool = True

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Matrix, y: ArrayLike) -> np.ndarray:
        X = self._matrix(X)
        described = X[: min(DESCRIBED_ROWS, max(DESCRIBED_CELLS // X.shape[1], 1000))]
        if self.scale:
            self._learn_scales(described)
        _classes, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.shown_ = np.argsort(-sizes, kind="stable")[: min(MOST_SHARES, len(sizes) - 1)]
        self.prior_ = sizes[self.shown_] / len(y)
        part = np.random.default_rng(0).integers(PARTS, size=len(y))
        self.shares_: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        encoded = [self._plain(X)]
        for j in self._many_valued(described) if self.shares else []:
            values, which = np.unique(X[:, j], return_inverse=True)
            cell = (part * len(values) + which) * len(sizes) + y
            counts = np.bincount(cell, minlength=PARTS * len(values) * len(sizes))
            counts = counts.reshape(PARTS, len(values), len(sizes))
            if j >= self.n_numbers or is_jagged(counts.sum(axis=0)):
                self.shares_[j] = values, self._odds(counts.sum(axis=0))
                encoded.append(self._odds(counts.sum(axis=0) - counts)[part, which])
        return np.hstack(encoded, dtype=np.float32)

    def transform(self, X: Matrix) -> np.ndarray:
        X = self._matrix(X)
        encoded = [self._plain(X)]
        for j, (values, odds) in self.shares_.items():
            which = values.searchsorted(X[:, j]).clip(max=len(values) - 1)
            known = (values[which] == X[:, j]) | (np.isnan(values[which]) & np.isnan(X[:, j]))
            encoded.append(odds[which] * known[:, None])
        return np.hstack(encoded, dtype=np.float32)

    def get_feature_names_out(self, input_features: ArrayLike) -> np.ndarray:
        """A category's code, and a class's number, count from the commonest."""
        names = np.asarray(input_features, object)[: self.n_numbers + self.n_codes]
        numbers, codes = np.split(names, [self.n_numbers])
        plain = [*codes, *numbers]
        if self.scale:
            plain = [*numbers, *numbers[self.gapped_] + " is missing"]
            for name, values in zip(codes, self.indicated_, strict=True):
                plain += [f"{name} has code {code}" for code in values]
        odds = [
            f"{names[j]}: odds of class {k}" for j in self.shares_ for k in range(len(self.shown_))
        ]
        return np.array(plain + odds, object)

    def _matrix(self, X: Matrix) -> np.ndarray:
        rows = X.iloc if isinstance(X, pd.DataFrame) else np.asarray(X)  # a frame also holds text
        return np.asarray(rows[:, : self.n_numbers + self.n_codes], float)

    def _many_valued(self, X: np.ndarray) -> list[int]:
        sample = np.sort(X, axis=0)
        n_values = 1 + (sample[1:] > sample[:-1]).sum(axis=0)
        is_whole = ~(sample > np.floor(sample)).any(axis=0)
        is_code = np.arange(X.shape[1]) >= self.n_numbers
        like_code = is_whole & (n_values > 2 * CROWDED) & (n_values < len(sample) / 4)
        if np.count_nonzero(like_code & ~is_code) > MOST_CODES:
            like_code[:] = False
        return np.flatnonzero(np.where(is_code, n_values > CROWDED, like_code)).tolist()

    def _odds(self, counts: np.ndarray) -> np.ndarray:
        """The log odds of each shown class at each value, less those in the whole table."""
        shares = counts[..., self.shown_] + SMOOTHING * self.prior_
        shares /= counts.sum(axis=-1, keepdims=True) + SMOOTHING
        return np.log(shares / (1 - shares) * (1 - self.prior_) / self.prior_)

    def _learn_scales(self, X: np.ndarray) -> None:
        numbers, codes = np.hsplit(X, [self.n_numbers])
        gaps = np.isnan(numbers)
        self.gapped_ = gaps.any(axis=0)
        middle = (~gaps).sum(axis=0) // 2  # sorting puts the gaps last
        self.median_ = np.nan_to_num(np.sort(numbers, axis=0)[middle, range(self.n_numbers)])
        centred = np.nan_to_num(numbers - self.median_)
        z = (centred - centred.mean(axis=0)) / (centred.std(axis=0) + 1e-12)
        self.skewed_ = np.abs((z * z * z).mean(axis=0)) > SKEWNESS
        self.unit_ = np.abs(centred[:, self.skewed_]).mean(axis=0)
        tamed = self._tamed(numbers)
        self.mean_, self.spread_ = tamed.mean(axis=0), tamed.std(axis=0)
        self.spread_[self.spread_ == 0] = 1
        common = [np.bincount(column.astype(int)) for column in codes.T]
        self.indicated_ = [np.argsort(-n)[: min(MOST_INDICATORS, (n > 0).sum())] for n in common]

    def _tamed(self, numbers: np.ndarray) -> np.ndarray:
        centred = numbers - self.median_
        centred[np.isnan(centred)] = 0
        centred[:, self.skewed_] = np.arcsinh(centred[:, self.skewed_] / self.unit_)
        return centred

    def _plain(self, X: np.ndarray) -> np.ndarray:
        blocks = np.array_split(X, 1 + X.size // ENCODED_AT_ONCE)
        return np.vstack([self._plain_block(block) for block in blocks])

    def _plain_block(self, X: np.ndarray) -> np.ndarray:
        numbers, codes = np.hsplit(X, [self.n_numbers])
        if not self.scale:
            return np.hstack([codes, numbers], dtype=np.float32)
        z = (self._tamed(numbers) - self.mean_) / self.spread_
        z = z.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS)
        flags = [
            column[:, None] == common
            for column, common in zip(codes.T, self.indicated_, strict=True)
        ]
        return np.hstack([z, np.isnan(numbers[:, self.gapped_]), *flags], dtype=np.float32)


def is_jagged(counts: np.ndarray) -> bool:
    """Whether neighbouring values differ in their classes by clearly more than chance.

    ``counts`` has a row for each value, in order. Numbers that only name things, such as shops,
    are jagged, and quantities are not.
    """
    n = counts.sum(axis=1, keepdims=True)
    shares, overall = counts / n, counts.sum(axis=0) / n.sum()
    jumps = np.diff(shares, axis=0) ** 2 / (1 / n[1:] + 1 / n[:-1])
    ratio = jumps.sum(axis=1).mean() / (overall * (1 - overall)).sum()
    return bool(ratio > 1.2 + 3 / np.sqrt(len(n)))
