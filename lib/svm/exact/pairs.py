"""One class against one: the exact SVM for every pair of classes, at one cell or on a grid."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations, product
from threading import local
from typing import NamedTuple, Self, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from lib.svm.base import votes
from lib.svm.exact.cache import KernelCache, Space, Workspace
from lib.svm.exact.screening import PairSolution, Settings, svm_path
from lib.svm.kernels import Map, Points, Rows, slices, to_kernel
from lib.svm.loops.products import submatrix

T = TypeVar("T")
SCRATCH = 2**26  # bytes of the cache that are left for the working set's kernel and the like
WORTH_THREADS = 1000  # rows in a pair. With fewer, threads would mostly wait for the interpreter


class Models(NamedTuple):
    """Some models on the same support vectors, which are sorted by class.

    ``coef[m, o, s]`` is the coefficient of vector s in model m, against the o-th of the classes
    other than its own. A pair's score is positive for its second class.
    """

    support: np.ndarray
    counts: np.ndarray  # of each class's support vectors
    coef: np.ndarray
    intercepts: np.ndarray  # shape (models, pairs)

    @classmethod
    def of(cls, solved: Sequence[Sequence[PairSolution]], labels: np.ndarray) -> Self:
        """From each model's solution for each pair."""
        n_classes = labels.max() + 1
        support = np.unique(np.concatenate([pair.rows for model in solved for pair in model]))
        support = support[np.argsort(labels[support], kind="stable")]
        place = np.zeros(len(labels), np.intp)
        place[support] = np.arange(len(support))
        coef = np.zeros((len(solved), n_classes - 1, len(support)))
        for table, model in zip(coef, solved, strict=True):
            for (first, second), pair in zip(combinations(range(n_classes), 2), model, strict=True):
                table[np.where(pair.coef > 0, first, second - 1), place[pair.rows]] = pair.coef
        intercepts = np.array([[pair.intercept for pair in model] for model in solved])
        return cls(support, np.bincount(labels[support], minlength=n_classes), coef, intercepts)

    def pair_scores(self, rows: Points, vectors: Points, gammas: Sequence[float]) -> np.ndarray:
        """Shape (models, rows, pairs). The models fall into equal runs, one for each gamma."""
        n_classes, ends, dtype = len(self.counts), np.cumsum(self.counts), rows.norms.dtype
        width = len(self.coef) // len(gammas) * (n_classes - 1)
        coef = self.coef.reshape(len(gammas), width, len(self.support))
        sums = np.zeros((n_classes, len(gammas), len(rows), width))
        for class_sums, start, end in zip(sums, ends - self.counts, ends, strict=True):
            part, part_coef = vectors[start:end], coef[..., start:end].astype(dtype)
            for down, across, tile in rows.products(part):
                for total, gamma, weights in zip(class_sums, gammas, part_coef, strict=True):
                    K = tile if len(gammas) == 1 else tile.copy()
                    to_kernel(K, rows.norms[down], part.norms[across], gamma)
                    total[down] += K @ weights[:, across].T
        sums = sums.reshape(*sums.shape[:3], -1, n_classes - 1).transpose(1, 3, 2, 0, 4)
        first, second = np.triu_indices(n_classes, 1)
        scores = sums[..., first, second - 1] + sums[..., second, first]
        return scores.reshape(len(self.coef), len(rows), -1) + self.intercepts[:, None]


class Fold(NamedTuple):
    """Both arrays have one entry for each gamma and C, in that order."""

    decisions: np.ndarray  # shape (cells, rows, scores)
    unconverged: np.ndarray


def exact_svm(
    X: Rows, labels: np.ndarray, weights: np.ndarray, C: float, gamma: float, settings: Settings
) -> list[PairSolution]:
    """A solution for each pair of classes. ``labels`` count from 0."""
    space = Space(X, gamma)

    def solve(first: int, second: int, work: Workspace) -> PairSolution:
        rows = np.flatnonzero(((labels == first) | (labels == second)) & (weights > 0))
        kernel = KernelCache(space, gamma, rows, work)
        return svm_path(kernel, labels[rows] == second, weights[rows], [C], settings)[0]

    return list(for_each_pair(solve, np.bincount(labels), settings.cache_size))


def exact_grid(
    X: Rows,
    labels: np.ndarray,
    fold_weights: Sequence[np.ndarray],
    held_out: Sequence[np.ndarray],
    Cs: Sequence[float],
    gammas: Sequence[float],
    settings: Settings,
    progress: Callable[[int, int], None] | None = None,
) -> list[Fold]:
    """Each fold's decisions on its ``held_out`` rows, for all the rising ``Cs`` and ``gammas``.

    A fold trains on the rows to which its ``fold_weights`` give any weight. ``progress`` is told
    how many pairs of classes are done, and of how many.
    """
    space, counts = Space(X, gammas[0]), np.bincount(labels)

    def solve(first: int, second: int, work: Workspace) -> list[list[PairSolution]]:
        in_pair = (labels == first) | (labels == second)
        trains = [np.flatnonzero(in_pair & (weights > 0)) for weights in fold_weights]
        solutions: list[list[PairSolution]] = [[] for _ in trains]
        for fold, kernel in _caches(space, trains, gammas, work):
            start, rows = None, trains[fold]
            if solutions[fold] and not kernel.is_full() and settings.exact:
                at = min(1, len(Cs) - 1)  # a wider kernel with a larger C is much the same
                start = solutions[fold][at - len(Cs)]
            positive, weights = labels[rows] == second, fold_weights[fold][rows]
            solutions[fold] += svm_path(kernel, positive, weights, Cs, settings, start)
        return solutions

    by_pair = []
    for solutions in for_each_pair(solve, counts, settings.cache_size):
        by_pair.append(solutions)
        if progress:
            progress(len(by_pair), len(counts) * (len(counts) - 1) // 2)

    folds = []
    for fold, rows in enumerate(held_out):
        cells = list(zip(*(pair[fold] for pair in by_pair), strict=True))
        worst = np.array([max(pair.violation for pair in cell) for cell in cells])
        folds.append(Fold(_decisions(space, labels, cells, gammas, rows), worst > settings.tol))
    return folds


def _caches(
    space: Space, trains: list[np.ndarray], gammas: Sequence[float], work: Workspace
) -> Iterator[tuple[int, KernelCache]]:
    """A cache for each fold and gamma. If memory allows, one set of products fills them all."""
    rows, memory = np.unique(np.concatenate(trains)), work.memory
    whole, part = 4 * len(rows) ** 2, 4 * max(map(len, trains)) ** 2
    if whole + 2 * part + 8 > len(memory):
        for (fold, train), gamma in product(enumerate(trains), gammas):
            yield fold, KernelCache(space, gamma, train, work)
        return
    products = memory[:whole].view(np.float32).reshape(len(rows), len(rows))
    points = space.points(space.unit)[rows]
    for down, across, tile in points.products(points, triangle=True):
        products[down, across], products[across, down] = tile, tile.T
    rest = Workspace(memory[-(-(whole + part) // 8) * 8 :], work.map)  # aligned for float64
    for fold, train in enumerate(trains):
        among = memory[whole:][: 4 * len(train) ** 2].view(np.float32).reshape(2 * [len(train)])
        submatrix(products, np.searchsorted(rows, train), among)
        for gamma in gammas:
            full = KernelCache(space, gamma, train, rest)
            full.hold_all(among)
            yield fold, full


def _decisions(
    space: Space,
    labels: np.ndarray,
    cells: Sequence[Sequence[PairSolution]],
    gammas: Sequence[float],
    rows: np.ndarray,
) -> np.ndarray:
    models = Models.of(cells, labels)
    n_classes = len(models.counts)
    dtype = np.float32 if all(pair.single for cell in cells for pair in cell) else np.float64
    points = space.points(space.unit, dtype)
    vectors, gammas_left = points[models.support], [space.points(g, dtype).gamma for g in gammas]
    decisions = []
    for part in slices(len(rows), len(cells) * n_classes**2 // 4):
        scores = models.pair_scores(points[rows[part]], vectors, gammas_left)
        decisions.append(scores if n_classes == 2 else votes(scores, n_classes))
    return np.concatenate(decisions, axis=1)


def for_each_pair(
    solve: Callable[[int, int, Workspace], T], counts: np.ndarray, cache_size: float
) -> Iterator[T]:
    """``solve(first, second, workspace)`` for each pair of classes, which have ``counts`` rows.

    It takes as many threads as BLAS would, and shares ``cache_size`` megabytes among them.
    """
    pairs, most_rows = list(combinations(range(len(counts)), 2)), int(np.sort(counts)[-2:].sum())
    threaded = most_rows >= WORTH_THREADS and sys.platform != "emscripten"
    n_threads = _blas_threads() if threaded else 1
    share = cache_size * 2**20 / min(n_threads, len(pairs))
    size = int(min(max(share - SCRATCH, share / 2), 12 * most_rows**2 + 8))
    thread = local()

    def solve_pair(pair: tuple[int, int], run: Map = map) -> T:
        if not hasattr(thread, "memory"):  # kept from pair to pair: fresh pages are slow to touch
            thread.memory = np.empty(size, np.uint8)
        return solve(*pair, Workspace(thread.memory, run))

    if n_threads == 1:
        yield from map(solve_pair, pairs)
        return
    with _blas().limit(limits=1), ThreadPoolExecutor(n_threads) as pool:
        if len(pairs) == 1:  # the threads share each block of the kernel
            yield solve_pair(pairs[0], pool.map)
        else:
            yield from pool.map(solve_pair, pairs)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def _blas_threads() -> int:
    return min((library["num_threads"] for library in _blas().info()), default=1)
