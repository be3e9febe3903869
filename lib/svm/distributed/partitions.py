"""Rows that stay on the workers, rounds of messages to and from them, and the bill for those.

A recipe makes reading a partition and using it one task. As separate tasks, Dask feels free to
read the rows on one worker and use them on another.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.core import flatten, get, toposort
from dask.delayed import Delayed
from dask.optimization import cull
from dask.task_spec import DataNode, GraphNode
from dask.typing import Key
from distributed import Future
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from lib.labels import MOST_FRACTIONAL_CLASSES, find_classes, label_array
from lib.svm.base import Problem

Spread: TypeAlias = Any  # a Dask array, DataFrame or Series, which share no type, or one in memory
Graph: TypeAlias = dict[Key, object]
FLOATS = (np.float64, np.float32)
Arrays: TypeAlias = tuple[np.ndarray, ...]
Reply = TypeVar("Reply")
FAN_IN = 8  # replies are added on the workers, this many at a time


@dataclass
class Recipe:
    """``make(*inputs)`` gives a partition. The inputs are delayed, and are tasks of their own."""

    make: Callable[..., object]
    inputs: list[Delayed]

    def then(self, function: Callable[..., object], **arguments: object) -> "Recipe":
        return Recipe(partial(_chain, self.make, partial(function, **arguments)), self.inputs)

    def task(self) -> Delayed:
        return dask.delayed(self.make, pure=False)(*self.inputs)


def stored(value: Delayed) -> Recipe:
    """The recipe for a partition that has been persisted."""
    return Recipe(_same, [value])


def recipes(graph: Graph, outputs: list[list[Key]]) -> list[Recipe]:
    """For each list of keys, a recipe for their values that takes in the tasks only they need."""
    graph, needs = cull(graph, outputs)
    needs = {key: set(needed) - {key} for key, needed in needs.items()}  # a future names itself
    users: dict[Key, set[int | None]] = {key: set() for key in graph}  # None: a separate task
    for number, keys in enumerate(outputs):
        for key in keys:
            users[key].add(number)
    private: list[Graph] = [{} for _ in outputs]
    for key in reversed(toposort(graph, needs)):
        apart = len(users[key]) > 1 or _needs_the_scheduler(graph[key], needs[key])
        owner = None if apart else next(iter(users[key]))
        if owner is not None:
            private[owner][key] = graph[key]
        for needed in needs[key]:
            users[needed].add(owner)

    made = []
    for tasks, keys in zip(private, outputs, strict=True):
        inputs = list({*keys, *(needed for key in tasks for needed in needs[key])} - set(tasks))
        delayed = [Delayed(key, cull(graph, [key])[0]) for key in inputs]
        made.append(Recipe(partial(_compute, tasks, keys, inputs), delayed))
    return made


def _needs_the_scheduler(task: object, in_graph: set[Key]) -> bool:
    """Whether it is a future, takes one, or is a task that Dask itself would not fuse."""
    if isinstance(task, GraphNode):
        return task.block_fusion or not task.dependencies <= in_graph
    return isinstance(task, Future)


def _compute(tasks: Graph, keys: list[Key], inputs: list[Key], *values: object) -> object:
    given = {key: DataNode(key, value) for key, value in zip(inputs, values, strict=True)}
    return get(tasks | given, keys)


def _chain(first: Callable[..., object], second: Callable[..., object], *inputs: object) -> object:
    return second(first(*inputs))


def _same(value: object) -> object:
    return value


def is_frame(X: Spread) -> bool:
    """Whether ``X`` is a Dask DataFrame or Series."""
    return dask.is_dask_collection(X) and hasattr(X, "map_partitions")


def outline(X: Spread) -> np.ndarray | pd.DataFrame:
    """A table with the columns of the Dask collection ``X``, and no rows."""
    if getattr(X, "ndim", None) != 2:
        raise ValueError("X must be a Dask DataFrame, or a Dask array with two dimensions.")
    if not is_frame(X):
        if np.isnan(X.shape[1]):
            raise ValueError("The number of columns is unknown. Call X.compute_chunk_sizes().")
        return np.empty((0, X.shape[1]))
    if others := [c for c, kind in X.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]:
        raise ValueError(f"X must hold only numbers. Encode or drop the columns {others}.")
    return pd.DataFrame(columns=X.columns)


def as_rows(block: ArrayLike) -> np.ndarray:
    """A block as finite numbers. A filter may have left it empty."""
    return check_array(block, dtype=FLOATS, ensure_min_samples=0, input_name="X")


def labelled_blocks(X: Spread, y: Spread) -> list[Recipe]:
    """For each partition, the recipe for a pair of arrays: the rows, and their labels."""
    if not dask.is_dask_collection(X):
        y = y.compute() if dask.is_dask_collection(y) else y
        X, y = da.from_array(X, chunks=-1, name=False), label_array(y)
    if not dask.is_dask_collection(y):
        y = da.from_array(label_array(y), chunks=-1, name=False)
    if y.ndim != 1:
        raise ValueError(f"y must have one dimension, not {y.ndim}.")
    if not is_frame(X):
        X = X.rechunk({1: -1})
        if not is_frame(y) and np.isfinite([len_X := X.shape[0], len_y := y.shape[0]]).all():
            if len_X != len_y:
                raise ValueError(f"X has {len_X:,} rows, but y has {len_y:,} labels.")
            y = y.rechunk(X.chunks[:1])
    # Not optimised, or X and y would each read the files, and might merge different partitions.
    rows, labels = (list(flatten(a.__dask_keys__())) for a in (X, y))
    if len(rows) != len(labels):
        raise ValueError(
            f"X and y must be partitioned alike, but X has {len(rows)} partitions and y has "
            f"{len(labels)}. Take both from one Dask DataFrame."
        )
    graph = dict(X.__dask_graph__()) | dict(y.__dask_graph__())
    pairs = [list(keys) for keys in zip(rows, labels, strict=True)]
    return [recipe.then(_as_arrays) for recipe in recipes(graph, pairs)]


def _as_arrays(pair: tuple[ArrayLike, ArrayLike]) -> tuple[np.ndarray, np.ndarray]:
    X, y = as_rows(pair[0]), np.asarray(pair[1])
    if len(X) != len(y):
        raise ValueError(
            f"X and y must be partitioned alike, but a partition has {len(X):,} rows and "
            f"{len(y):,} labels."
        )
    return X, y


class Partition(NamedTuple):
    """What a worker holds. A task never changes it, so Dask can rebuild one that is lost."""

    X: np.ndarray
    signs: np.ndarray  # shape (scores, rows)
    first: int  # the position of its first row among all the rows
    state: Any = None  # the solver's numbers about these rows, of a type that it chooses

    def owns(self, positions: np.ndarray) -> np.ndarray:
        return (self.first <= positions) & (positions < self.first + len(self.X))


class Partitions:
    """Labelled rows that stay where they are. Making one costs a round, to survey them.

    A *round* sends a message to every partition and waits for all the replies. ``n_bytes``
    counts the numbers in both, once for each partition, and none of Dask's own traffic.
    """

    def __init__(self, blocks: list[Recipe]) -> None:
        self.n_rounds = self.n_bytes = 0
        self._parts = blocks
        surveys = self.gather(_survey)
        self._parts = [block for block, survey in zip(blocks, surveys, strict=True) if survey]
        if not self._parts:
            raise ValueError("X has no rows.")
        sizes, means, variances, labels, counts = zip(*filter(None, surveys), strict=True)
        self.n_rows = sum(sizes)
        mean = np.average(means, weights=sizes)
        self.variance = np.average((np.array(means) - mean) ** 2 + variances, weights=sizes)
        self.classes = find_classes(np.concatenate(labels))
        codes = pd.Index(self.classes).get_indexer(np.concatenate(labels))
        self.class_counts = np.bincount(codes, np.concatenate(counts))
        self.n_scores = 1 if len(self.classes) == 2 else len(self.classes)

        firsts = np.cumsum([0, *sizes[:-1]]).tolist()
        self._parts = [
            block.then(_encode, first=first, classes=self.classes, n_scores=self.n_scores)
            for block, first in zip(self._parts, firsts, strict=True)
        ]

    def gather(self, question: Callable[..., Reply], **message: object) -> list[Reply]:
        """One round: each partition's ``question(partition, **message)``."""
        replies = list(dask.compute(*self._send(question, message)))
        self.n_rounds += 1
        self.n_bytes += _size(replies)
        return replies

    def total(self, question: Callable[..., Arrays], **message: object) -> Arrays:
        """One round: the replies, added item by item. The order is fixed, and so the rounding."""
        sums = self._send(question, message)
        while len(sums) > 1:
            groups = range(0, len(sums), FAN_IN)
            sums = [dask.delayed(_add)(*sums[first : first + FAN_IN]) for first in groups]
        total = sums[0].compute()
        self.n_rounds += 1
        self.n_bytes += _size(total) * len(self._parts)
        return total

    def update(self, change: Callable[..., object], **message: object) -> None:
        """Make ``change(partition, **message)`` each one's state, and keep it on the workers.

        Nothing comes back, so this is counted with the round that follows.
        """
        changed = dask.persist(*self._send(partial(_with_state, change), message))
        self._parts = [stored(part) for part in changed]

    def fetch(self, positions: np.ndarray) -> np.ndarray:
        """One round: the rows at these positions."""
        return in_order(self.gather(held_rows, positions=positions))[0]

    def _send(self, function: Callable[..., object], message: dict[str, object]) -> list[Delayed]:
        self.n_bytes += _size(list(message.values())) * len(self._parts)
        return [part.then(function, **message).task() for part in self._parts]


def held_rows(part: Partition, positions: np.ndarray) -> tuple[np.ndarray, ...]:
    """Which of the positions are this partition's, their rows, and their signs."""
    places = np.flatnonzero(part.owns(positions))
    rows = positions[places] - part.first
    return places, part.X[rows], part.signs.T[rows]


def in_order(replies: list[tuple[np.ndarray, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """The rows and signs that ``held_rows`` gave, in the order in which they were asked for."""
    places, rows, signs = map(np.concatenate, zip(*replies, strict=True))
    order = places.argsort()
    return rows[order], signs[order]


def _survey(block: tuple[np.ndarray, np.ndarray]) -> tuple[int | np.ndarray, ...]:
    X, y = block
    if not len(y):
        return ()
    codes, labels = pd.factorize(y.astype(object) if y.dtype.kind in "US" else y)
    if (codes < 0).any() or len(labels) > MOST_FRACTIONAL_CLASSES:
        find_classes(y)  # refuses gaps, and a quantity before all its values are sent
    moments = X.mean(dtype=float), X.var(dtype=float)
    return len(y), *moments, labels.astype(y.dtype), np.bincount(codes)


def _encode(
    block: tuple[np.ndarray, np.ndarray], first: int, classes: np.ndarray, n_scores: int
) -> Partition:
    X, y = block
    problem = Problem(X, pd.Index(classes).get_indexer(y), np.ones(len(y)), n_scores)
    return Partition(X, problem.signs(), first)


def _with_state(change: Callable[..., object], part: Partition, **message: object) -> Partition:
    return part._replace(state=change(part, **message))


def _add(*replies: Arrays) -> Arrays:
    return tuple(sum(items[1:], items[0]) for items in zip(*replies, strict=True))


def _size(value: object) -> int:
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return value.nbytes if isinstance(value, np.ndarray) else 8
