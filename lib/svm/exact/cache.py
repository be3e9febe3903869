"""The kernel among the rows of one pair of classes: stored where that pays, else computed."""

import math
from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lib.svm.kernels import Map, Points, Rescaler, Rows, slices, to_kernel
from lib.svm.loops.products import submatrix, weighted_rows

AT_ONCE = 2500  # so few rows are best stored, and solved together
FEW_COLUMNS = 40  # for dense rows this narrow, a kernel value is as quick to compute as to store


class Space:
    """The rows ``X`` as ``Points``, made once in each precision, for any gamma from ``unit`` up."""

    def __init__(self, X: Rows, unit: float) -> None:
        self.X, self.unit = X, unit
        self._rescaler = Rescaler(X, unit, centred=True)
        self._made: dict[DTypeLike, Points] = {}
        self._lock = Lock()

    def points(self, gamma: float, dtype: DTypeLike = np.float32) -> Points:
        with self._lock:
            if dtype not in self._made:
                self._made[dtype] = self._rescaler.points(self.X, dtype)
        return replace(self._made[dtype], gamma=min(gamma / self.unit, 1e30))


class Workspace(NamedTuple):
    memory: np.ndarray  # bytes, for stored kernel values
    map: Map = map  # runs the strips of a block, on several threads if they are to spare


class KernelCache:
    """Keeps one square block of the kernel, minus 1, among the ``members`` of ``space``.

    Its methods take positions among the members.
    """

    def __init__(self, space: Space, gamma: float, members: np.ndarray, work: Workspace) -> None:
        self.space, self.gamma, self.members, self.work = space, gamma, members, work
        self.use(np.float32)

    def use(self, dtype: DTypeLike) -> None:
        """Start afresh, in this precision."""
        self.points, size = self.space.points(self.gamma, dtype), np.dtype(dtype).itemsize
        side = min(math.isqrt(len(self.work.memory) // size), len(self.members))
        self.K = self.work.memory[: side * side * size].view(dtype).reshape(side, side)
        self.held, self.place = np.empty(0, np.intp), np.full(len(self.members), -1)
        self._norms = self.points.gamma * self.points.norms[self.members].astype(float)
        rows = self.points.rows
        self._is_cheap = isinstance(rows, np.ndarray) and rows.shape[1] <= FEW_COLUMNS

    def is_full(self) -> bool:
        return len(self.held) == len(self.members)

    def holds(self, rows: np.ndarray) -> bool:
        return self.is_full() or self.place[rows].min() >= 0

    def hold(self, rows: np.ndarray, much_used: bool) -> None:
        """Store the kernel among ``rows`` if it fits, and storing is likely to pay."""
        pays = much_used or len(rows) <= AT_ONCE or not self._is_cheap
        if not pays or len(rows) > len(self.K) or self.is_full():
            return
        missing = rows[self.place[rows] < 0]
        if len(self.held) + len(missing) > min(len(self.K), 2 * len(rows)):
            self.held, self.place[:], missing = self.held[:0], -1, rows
        if len(missing):
            known, self.held = len(self.held), np.concatenate([self.held, missing])
            self.place[missing] = np.arange(known, len(self.held))
            self._at(self.held).fill(self.K, known, self.work.map)

    def hold_all(self, products: np.ndarray) -> None:
        """Store the whole kernel, from the products of all the members' rows."""
        norms = self.points.norms[self.members]
        for rows in slices(len(norms), 32 * len(norms)):  # they stay in the processor's cache
            self.K[rows] = products[rows]
            to_kernel(self.K[rows], norms[rows], norms, self.points.gamma)
        np.fill_diagonal(self.K, 0)
        self.held, self.place = np.arange(len(norms)), np.arange(len(norms))

    def among(self, rows: np.ndarray) -> np.ndarray:
        """A matrix whose top left corner is the kernel among ``rows``."""
        places = self.place[rows]
        if (places == np.arange(len(rows))).all():
            return self.K
        square = np.empty((len(rows), len(rows)), self.K.dtype)
        scattered = self._is_cheap and len(self.held) > 4 * len(rows)  # reading would be slower
        if places.min() < 0 or scattered:
            return self._at(rows).fill(square, 0, self.work.map)
        return submatrix(self.K, places, square)

    def times(self, rows: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """The function of ``others`` and ``coef`` that gives ``(K(rows, others) - 1) @ coef``."""
        down = self.place[rows]
        points = None if self.holds(rows) else self._at(rows)

        def product(others: np.ndarray, coef: np.ndarray) -> np.ndarray:
            if points is None and self.holds(others):
                return weighted_rows(self.K, self.place[others], coef, down.max() + 1)[down]
            return (points or self._at(rows)).kernel_times(self._at(others), coef, self.work.map)

        return product

    def rounding(self, coef: np.ndarray) -> float:
        """An estimate of the error that float32 leaves in a score."""
        typical = min(2 * self._norms.mean(), 1)  # the size of K - 1
        from_all = math.sqrt(coef @ coef) * typical
        from_near = 3 * np.abs(coef * self._norms).max()  # a distance is a difference of norms
        return float(np.finfo(np.float32).eps * (from_all + from_near))

    def _at(self, rows: np.ndarray) -> Points:
        return self.points[self.members[rows]]
