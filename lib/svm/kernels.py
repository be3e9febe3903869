"""The kernel layer: rows are rescaled once, and blocks of the kernel come from matrix products.

A squared distance is |x|^2 + |y|^2 - 2 x.y, which loses its digits if the norms are large.
``Rescaler`` keeps them small, and ``Points`` turns the products into kernel values.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import pairwise_kernels
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from lib.checks import Count, check
from lib.svm.loops.compiler import deferred
from lib.svm.loops.products import (
    Block,
    add_kernel_sums,
    compress,
    multiply_sparse,
    products_to_kernel,
    squared_norms,
)

Rows: TypeAlias = "np.ndarray | sparse.csr_array"
KernelFunction: TypeAlias = Callable[[Rows, Rows], Rows]
Map: TypeAlias = Callable[..., Iterator[object]]  # the built-in map, or that of a pool of threads
Tile: TypeAlias = tuple[slice, slice, np.ndarray]  # its rows, its columns and its values
Parts: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]  # CSR's starts, columns and values

KERNEL_NAMES = ("rbf", "linear", "poly", "sigmoid", "laplacian")
# These three are in units of 1 / sqrt(gamma).
REACH = 6  # at this distance the kernel is exp(-36), which is zero to 16 digits
FAR = 32  # the square of a larger value leaves float32 fewer than four decimals
LARGEST = 1e15  # a value is cut here, so that sums of squares stay finite in float32
MOSTLY_ZERO = 0.3  # below this share of non-zeros, skipping zeros beats BLAS
WIDEST_DENSE = 2048  # sparse rows with more features are never made dense, even a tile at a time
FEW_FEATURES = 200  # with fewer, a tile should fit the processor's cache; with more, suit BLAS
STRIP = 1024  # rows that a thread takes at a time
NO_ROWS = np.empty((0, 0), np.float32)

_multiply_sparse = deferred(multiply_sparse)


def slices(n_rows: int, width: int, most: int = 1024) -> Iterator[slice]:
    """Runs of rows that are short enough for ``width`` numbers each to take little memory."""
    length = min(max(2**21 // max(int(width), 1), 64), most)
    return (slice(first, min(first + length, n_rows)) for first in range(0, n_rows, length))


def aligned(*shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that a vector load does not straddle two."""
    size = math.prod(shape)
    memory = np.zeros(size + 16, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape)


def as_dense(rows: Rows) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def stack(top: Rows, bottom: Rows) -> Rows:
    if sparse.issparse(top) or sparse.issparse(bottom):
        return sparse.vstack([sparse.csr_array(top), sparse.csr_array(bottom)], format="csr")
    return np.concatenate([top, bottom])


def resolve_gamma(gamma: float | str, X: Rows) -> float:
    """The number that ``gamma`` stands for, as in scikit-learn's ``SVC``."""
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return 1 / X.shape[1]
    n_cells = X.shape[0] * X.shape[1]
    stored = X if isinstance(X, np.ndarray) else X.data
    mean = stored.sum(dtype=float) / n_cells
    squares = (n_cells - stored.size) * mean**2
    for part in slices(len(stored), 16 * stored[:1].size, most=2**17):
        squares += np.square(np.subtract(stored[part], mean, dtype=float)).sum()
    return float(X.shape[0] / squares) if 0 < squares < np.inf else 1.0


@dataclass(frozen=True)
class Points:
    """Rescaled ``rows``, in float32 or float64, their squared norms, and the gamma that is left.

    Kernel values are given minus 1. A wide kernel, which is nearly 1 everywhere, then keeps its
    digits, and no score changes if the coefficients sum to zero.
    """

    rows: Rows
    norms: np.ndarray
    gamma: float = 1.0

    def __len__(self) -> int:
        return len(self.norms)

    def __getitem__(self, which: slice | np.ndarray) -> "Points":
        if isinstance(which, slice) and which.indices(len(self)) == (0, len(self), 1):
            return self  # SciPy would copy the rows
        return Points(self.rows[which], self.norms[which], self.gamma)

    @property
    def single(self) -> bool:
        return self.norms.dtype == np.float32

    def products(self, other: "Points", triangle: bool = False) -> Iterator[Tile]:
        """Tiles of ``rows @ other.rows.T``. Each is overwritten by the next.

        With ``triangle``, ``other`` is the last of these rows, and tiles that lie wholly below the
        diagonal are left out.
        """
        # No width is a multiple of 128, at which a column of a tile would crowd the cache.
        if self.rows.shape[1] < FEW_FEATURES:
            height, width = 256, 352
        else:
            height, width = (512, 224) if self._block else (1024, 992)
        height *= max(1, width // max(len(other), 1))  # a narrow tile can be taller
        memory = aligned(min(height, len(self)) * min(width, len(other)), dtype=self.norms.dtype)
        for across in slices(len(other), 1, width):
            right = other._as_columns(across)
            n_rows = len(self) - len(other) + across.stop if triangle else len(self)
            for down in slices(n_rows, 1, height):
                shape = (down.stop - down.start, across.stop - across.start)
                tile = memory[: shape[0] * shape[1]].reshape(shape)
                self._multiply(down, right, tile)
                yield down, across, tile

    def kernel(self, other: "Points") -> np.ndarray:
        """The whole of ``K(self, other)``, with the 1 left in."""
        K = np.empty((len(self), len(other)), self.norms.dtype)
        self._multiply(slice(0, len(self)), other._columns, K)
        return to_kernel(K, self.norms, other.norms, self.gamma, less=0)

    @cached_property
    def _block(self) -> Block | None:
        """The rows as a compiled loop takes them, if it pays to skip their zeros."""
        if _is_narrow_and_sparse(self.rows) and self.single:
            return Block(*_parts(self.rows), self.norms, NO_ROWS)
        return None

    @cached_property
    def _columns(self) -> Rows:
        return self._as_columns(slice(0, len(self)))

    def _multiply(self, down: slice, right: Rows, out: np.ndarray) -> None:
        if self._block:
            _multiply_sparse(self._block, down.start, right, out)
        elif isinstance(right, np.ndarray):
            np.matmul(as_dense(self.rows[down]), right, out=out)
        else:
            out[:] = safe_sparse_dot(self.rows[down], right, dense_output=True)

    def _as_columns(self, part: slice) -> Rows:
        """Some of the rows, transposed, and dense unless they are very wide."""
        rows = self[part].rows
        if not _is_narrow_and_sparse(rows):
            return rows.T
        columns = aligned(*rows.shape[::-1], dtype=rows.dtype)
        columns[:] = as_dense(rows).T
        return columns

    def kernel_times(self, other: "Points", coef: np.ndarray, run: Map = map) -> np.ndarray:
        """``(K(self, other) - 1) @ coef``."""
        sums, coef = np.zeros(len(self)), coef.astype(self.norms.dtype)

        def add_strip(strip: slice) -> None:
            rows, out = self[strip], sums[strip]
            for down, across, tile in rows.products(other):
                norms = rows.norms[down], other.norms[across]
                if self.single:
                    add_kernel_sums(tile, *norms, np.float32(self.gamma), coef[across], out[down])
                else:
                    out[down] += to_kernel(tile, *norms, self.gamma) @ coef[across]

        list(run(add_strip, slices(len(self), 1, len(self) if run is map else STRIP)))
        return sums

    def fill(self, K: np.ndarray, known: int = 0, run: Map = map) -> np.ndarray:
        """Write the kernel among these rows into ``K``, which has that of the first ``known``."""

        def fill_strip(strip: slice) -> None:
            top, bottom = known + strip.start, known + strip.stop
            old, new = self[:bottom], self[top:bottom]
            for down, across, tile in old.products(new, triangle=True):
                to_kernel(tile, old.norms[down], new.norms[across], self.gamma)
                K[down, top:bottom][:, across] = tile
                K[top:bottom, down][across] = tile.T

        list(run(fill_strip, slices(len(self) - known, 1, len(self) if run is map else 224)))
        np.fill_diagonal(K[: len(self), : len(self)], 0)
        return K


def to_kernel(
    products: np.ndarray, row_norms: np.ndarray, norms: np.ndarray, gamma: float, less: int = 1
) -> np.ndarray:
    """In place, from x.y to exp(-gamma |x - y|^2), less 1 or 0."""
    if products.dtype == np.float32:
        products_to_kernel(products, row_norms, norms, np.float32(gamma), less)
        return products
    products *= 2 * gamma
    products -= gamma * norms
    products -= gamma * row_norms[:, None]
    np.minimum(products, 0, out=products)
    return np.expm1(products, out=products) if less else np.exp(products, out=products)


class Rescaler:
    """Moves and scales rows so that the kernel becomes exp(-|x - y|^2), and norms stay small.

    A column is shifted if it lies far from zero, as years do; with ``centred``, each is shifted by
    its median, unless that leaves it fewer zeros. Values such as a stray time stamp, or 9999999999
    for "unknown", lie beyond a gap that the kernel cannot see across. Narrowing that gap changes
    no kernel value against a row of ``X``. A ``stream`` may yet fill its gaps, so they stay.
    """

    islands: Mapping[int, np.ndarray] = MappingProxyType({})  # by column; see _find_islands

    def __init__(
        self, X: Rows, gamma: float, *, stream: bool = False, centred: bool = False
    ) -> None:
        self.scale = math.sqrt(gamma)
        self.shift = np.zeros(X.shape[1], np.float32 if X.dtype == np.float32 else float)

        # A column that is mostly zero needs no shift, and may be one of millions.
        sample = X[:: max(1, X.shape[0] // 256)]
        if _is_narrow_and_sparse(sample):
            sample = as_dense(sample)
        filled = np.asarray((sample != 0).sum(axis=0)).ravel()
        common = np.flatnonzero(2 * filled > sample.shape[0])
        values = as_dense(sample[:, common]).astype(float)
        medians = np.zeros(X.shape[1])
        medians[common] = np.sort(values, axis=0)[len(values) // 2]
        if centred:
            adds_values = (values != medians[common]).sum(axis=0) > filled[common]
            self.shift[common] = np.where(adds_values, 0, medians[common])
        else:
            with np.errstate(over="ignore"):
                mean, mean_square = values.mean(axis=0), np.square(values).mean(axis=0)
                self.shift[common] = np.where(mean**2 > 0.9 * mean_square, mean, 0)

        for column, distinct in self._far_columns(X):
            self.shift[column] = medians[column]
            islands = _find_islands(distinct, medians[column], REACH / self.scale)
            if islands.shape[1] > 1 and not stream:
                self.shift[column] = 0
                self.islands = {**self.islands, column: islands}
        filled[common] = (values != self.shift[common]).sum(axis=0)
        few_dense = isinstance(X, np.ndarray) and len(X) < 8  # they are mostly their own medians
        self.use_blas = few_dense or bool(filled.mean() > MOSTLY_ZERO * sample.shape[0])

    def points(self, rows: Rows, dtype: DTypeLike = np.float32) -> Points:
        n_rows, width = rows.shape
        if self.use_blas or not n_rows:
            scaled = np.empty(rows.shape, dtype)
            for run in slices(n_rows, 8 * width, most=2**13):
                scaled[run] = self.dense(rows[run], dtype)
        elif self._made_dense(rows) and len(runs := list(slices(n_rows, width, most=2**14))) > 1:
            scaled = sparse.vstack([self.points(rows[run], dtype).rows for run in runs], "csr")
        else:
            starts, columns, values = self._non_zeros(rows, dtype)
            parts = values.copy(), columns.astype(np.int32), starts.astype(np.int32)
            scaled = sparse.csr_array(parts, rows.shape)
        return Points(scaled, row_norms(scaled, squared=True).astype(dtype))

    def block(self, rows: Rows) -> Block:
        """A few rows, as the compiled loops take them."""
        dense = self.dense(rows) if self.use_blas else NO_ROWS
        starts, columns, values = compress(dense) if self.use_blas else self._non_zeros(rows)
        return Block(starts, columns, values, squared_norms(starts, values), dense)

    def dense(self, rows: Rows, dtype: DTypeLike = np.float32) -> np.ndarray:
        return self._scaled(self._moved(as_dense(rows)), dtype)

    def restored(self, scaled: np.ndarray) -> np.ndarray:
        """The rows that ``dense`` turns into ``scaled``."""
        rows = scaled.astype(float) / self.scale + self.shift
        for column, (anchors, places, _, highs) in self.islands.items():
            island = np.searchsorted((places + highs)[:-1], rows[:, column])
            rows[:, column] = anchors[island] + (rows[:, column] - places[island])
        return rows

    def _far_columns(self, X: Rows) -> Iterator[tuple[int, np.ndarray]]:
        """Each column that reaches beyond ``FAR`` after the shift, and its distinct values."""
        limit = FAR / self.scale
        stored = X if isinstance(X, np.ndarray) else X.data
        largest = max(float(stored.max(initial=0)), -float(stored.min(initial=0)))
        if largest + float(np.abs(self.shift).max()) <= limit:
            return
        X = X if isinstance(X, np.ndarray) else X.tocsc()
        ends = np.array([as_dense(end).ravel() for end in (X.min(axis=0), X.max(axis=0))], float)
        for column in np.flatnonzero((np.abs(ends - self.shift) > limit).any(axis=0)):
            yield int(column), np.unique(as_dense(X[:, [column]])).astype(float)

    def _made_dense(self, rows: Rows) -> bool:
        """Moving a column of sparse rows is slow, so that is done only if they are very wide."""
        return isinstance(rows, np.ndarray) or (_is_narrow_and_sparse(rows) and self._moves())

    def _moves(self) -> bool:
        return bool(self.islands or self.shift.any())

    def _moved(self, rows: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        """``rows``, which hold only these ``columns``, shifted and with their gaps narrowed."""
        shift = self.shift if columns is None else self.shift[columns]
        if not self.islands:
            return rows - shift if shift.any() else rows
        moved = np.subtract(rows, shift, dtype=float)
        for column, (anchors, places, lows, highs) in self.islands.items():
            values = moved[:, column if columns is None else np.searchsorted(columns, column)]
            borders = (anchors + highs)[:-1] / 2 + (anchors + lows)[1:] / 2
            island = np.searchsorted(borders, values)
            offsets = np.clip(values - anchors[island], lows[island], highs[island])
            values[:] = places[island] + offsets
        return moved

    def _non_zeros(self, rows: Rows, dtype: DTypeLike = np.float32) -> Parts:
        if self._made_dense(rows):
            moved = self._moved(as_dense(rows))
            if dtype != np.float32:
                return _parts(sparse.csr_array(self._scaled(moved, dtype)))
            if moved.dtype != np.float32:
                return compress(self._scaled(moved, dtype))
            starts, columns, values = compress(np.require(moved, requirements=["C", "W"]))
            return starts, columns, self._scaled(values, dtype)
        if self._moves():
            rows = sparse.csr_array(rows)
            columns = np.union1d(np.flatnonzero(self.shift), list(self.islands)).astype(np.intp)
            spread = sparse.eye_array(rows.shape[1], format="csr")[columns]
            before = rows[:, columns]
            after = sparse.csr_array(self._moved(before.toarray(), columns))
            rows = (rows - before @ spread) + after @ spread
        starts, columns, values = _parts(rows)
        return starts, columns, self._scaled(values, dtype)

    def _scaled(self, values: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        single = values.dtype == dtype == np.float32 and 1e-30 < self.scale < 1e30
        with np.errstate(over="ignore"):
            scaled = np.multiply(values, self.scale, dtype=np.float32 if single else float)
        return np.ascontiguousarray(np.clip(scaled, -LARGEST, LARGEST, out=scaled), dtype)


def _find_islands(distinct: np.ndarray, median: float, reach: float) -> np.ndarray:
    """Split sorted values at gaps of over twice ``reach``, and lay the islands side by side.

    The result has a column for each island: a value in it (its anchor), the place that this moves
    to, and how far the island extends below and above it. The median moves to zero.
    """
    cuts = np.flatnonzero(np.diff(distinct) > 2 * reach)
    firsts, lasts = distinct[np.append(0, cuts + 1)], distinct[np.append(cuts, -1)]
    home = np.searchsorted(lasts, median)
    anchors = firsts.copy()
    anchors[home] = median
    lows, highs = firsts - anchors - reach, lasts - anchors + reach
    places = np.append(0, np.cumsum(highs[:-1] - lows[1:]))
    lows[0], highs[-1] = -np.inf, np.inf
    return np.array([anchors, places - places[home], lows, highs])


def _parts(rows: sparse.csr_array) -> Parts:
    columns = rows.indices.astype(np.int32, copy=False).view(np.uint32)
    return rows.indptr.astype(np.int64), columns, rows.data


def _is_narrow_and_sparse(rows: Rows) -> bool:
    return sparse.issparse(rows) and rows.shape[1] <= WIDEST_DENSE


class RBFKernel:
    """exp(-gamma |x - y|^2) in float32, between rows like those of ``X``."""

    def __init__(self, X: Rows, gamma: float, *, stream: bool = False) -> None:
        self.rescaler = Rescaler(X, gamma, stream=stream)

    def __call__(self, rows: Rows, basis: Rows) -> np.ndarray:
        return self.rescaler.points(rows).kernel(self.rescaler.points(basis))


class OtherKernel:
    """One of scikit-learn's kernels by name, or a function ``kernel(A, B)`` of two sets of rows."""

    def __init__(self, kernel: str | KernelFunction, **parameters: float) -> None:
        self.kernel, self.parameters = kernel, parameters

    def __call__(self, rows: Rows, basis: Rows) -> np.ndarray:
        shape = (rows.shape[0], basis.shape[0])
        if 0 in shape:
            return np.empty(shape)
        if callable(self.kernel):
            gram = self.kernel(rows, basis)
        else:
            pair = (rows.astype(float), basis.astype(float))
            gram = pairwise_kernels(*pair, self.kernel, filter_params=True, **self.parameters)
        gram = as_dense(gram) if sparse.issparse(gram) else np.asarray(gram, dtype=float)
        if gram.shape != shape:
            raise ValueError(
                f"kernel(A, B) must compare every row of A with every row of B, as for SVC, and "
                f"so have shape {shape} here, not {gram.shape}."
            )
        if not np.isfinite(gram).all():
            raise ValueError("The kernel gave a value that is not finite.")
        return gram


def spectrum_kernel(A: Sequence[str], B: Sequence[str], k: int = 3) -> np.ndarray:
    """The cosine between two strings' counts of substrings of length ``k``.

    The result has a row for each string of ``A``, and a column for each of ``B``.
    """
    check("k", k, Count)
    A, B = list(np.ravel(A)), list(np.ravel(B))
    pieces = [[text[i : i + k] for i in range(len(text) - k + 1)] for text in A + B]
    if not any(pieces):
        return np.zeros((len(A), len(B)))
    counts = normalize(CountVectorizer(analyzer=list).fit_transform(pieces))
    return (counts[: len(A)] @ counts[len(A) :].T).toarray()


def rbf(rows: Rows, basis: Rows, gamma: float) -> np.ndarray:
    """exp(-gamma |x - y|^2) for every row x and basis vector y, in float64."""
    if not basis.shape[0]:
        return np.empty((rows.shape[0], 0))
    rescaler = Rescaler(basis, gamma, centred=True)
    return rescaler.points(rows, np.float64).kernel(rescaler.points(basis, np.float64))


def expansion(
    X: Rows, basis: Rows, coef: np.ndarray, rescaler: Rescaler, dtype: DTypeLike = np.float32
) -> np.ndarray:
    """``K(X, basis) @ coef.T`` for the ``rescaler``'s RBF kernel, a block of rows at a time."""
    sums, vectors = np.zeros((X.shape[0], len(coef))), rescaler.points(basis, dtype)
    for part in slices(X.shape[0], max(basis.shape)):
        sums[part] = rescaler.points(X[part], dtype).kernel(vectors) @ coef.T
    return sums
