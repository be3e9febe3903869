"""What a study is to measure: its splits and sizes, and their curves in the store."""

import hashlib
import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from lib.checks import Count, Positive, check, check_fields
from lib.curves import schedule
from lib.fitting.evaluator import Candidate, Evaluator, Job, failure, seeded
from lib.fitting.scoring import Scoring
from lib.fitting.splits import Matrix, Split, cut_rows
from lib.fitting.task import Task
from lib.study.store import CurveKey, Store, environment

MOST_HELD_OUT = 2000  # rows, for validation and again for testing


@dataclass(frozen=True)
class Protocol:
    """The arguments of ``run_study`` that hold for every table."""

    n_splits: Count
    sizes: list[int] | None
    most_rows: Count | None
    time_limit: Positive
    scoring: Scoring

    def __post_init__(self) -> None:
        check_fields(self)
        for size in self.sizes or ():
            check("size", size, Count)
        check_scoring(DummyClassifier(), self.scoring)


@dataclass(frozen=True)
class Subject:
    """One table with coded labels, and the learners and the scorer that suit it."""

    name: str
    X: Matrix
    y: np.ndarray
    learners: Mapping[str, Pipeline]
    scorer: Scoring
    originals: np.ndarray | None


@dataclass(frozen=True)
class Plan:
    """One split of one table: its evaluator, its sizes, and each learner's curve in the store."""

    dataset: str
    evaluator: Evaluator
    sizes: list[int]
    time_limit: float
    curves: dict[str, int]

    def next_size(self, store: Store, learner: str) -> int | None:
        """The smallest size still to be fitted. Sizes past a time-out are stored as skipped."""
        curve = self.curves[learner]
        done = store.statuses(curve, self.time_limit)
        too_slow = min((size for size in done if done[size] == "timeout"), default=math.inf)
        for size in sorted(set(self.sizes) - set(done)):
            if size < too_slow:
                return size
            reason = f"too slow on {too_slow} rows"
            skipped = failure(Job(learner, size), self.time_limit, reason, "skipped")
            store.add(curve, skipped, self.time_limit, environment())
        return None

    def claim(self, store: Store, learner: str) -> bool:
        """Take the ``learner``'s curve, unless it is finished or another process has it."""
        return self.next_size(store, learner) is not None and store.claim(self.curves[learner])


def make_plan(store: Store, subject: Subject, run: int, settings: Protocol) -> Plan:
    """Split a table with the seed ``run``, and register its curves in the ``store``."""
    split = Split(*three_way_split(subject.y, run, settings.most_rows, subject.originals))
    task = Task(subject.X, subject.y, np.unique(subject.y), [split], subject.scorer)
    scoring = settings.scoring
    about = {
        "run": run,
        "metric": scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "custom"),
        "n_rows": task.n_rows,
        "validation_size": len(split.held_out),
        "meta_features": json.dumps(task.meta_features()),
    }
    data_key = fingerprint(subject.X, subject.y)
    split_key, metric_key = fingerprint(run, split), fingerprint(scoring)
    candidates, keys = {}, []
    for name, pipeline in subject.learners.items():
        model = seeded(pipeline, run)
        candidates[name] = Candidate(model, takes_raw_rows=True)  # so it pays for its cleaning
        keys.append(
            CurveKey(data_key, fingerprint(model), split_key, metric_key, subject.name, name)
        )
    curves = dict(zip(candidates, store.register(keys, about), strict=True))

    wanted = schedule(task.n_rows) if settings.sizes is None else settings.sizes
    sizes = [size for size in wanted if size < task.n_rows] + [task.n_rows]
    evaluator = Evaluator(task, candidates, clock=time.process_time)
    return Plan(subject.name, evaluator, sizes, settings.time_limit, curves)


def three_way_split(
    y: np.ndarray, seed: int, most_rows: int | None, originals: np.ndarray | None = None
) -> list[np.ndarray]:
    """Training, validation and test rows, stratified by ``y`` and shuffled by ``seed``.

    There are at most ``most_rows`` of the first, and each prefix of them is stratified. Copies
    go with their ``originals``.
    """
    held_out = min(len(y) // 5, MOST_HELD_OUT)
    cuts = [len(y) - 2 * held_out, len(y) - held_out]
    train, validation, test = cut_rows(y, cuts, seed, originals)
    return [train[:most_rows], validation, test]


def fingerprint(*things: object) -> str:
    """A short key that changes when a table, a learner or a metric does."""
    return hashlib.sha256(_spelt_out(things).encode()).hexdigest()[:20]


def _spelt_out(thing: object) -> str:
    """Text that is the same in every process. A pickle is not, and a repr leaves things out."""
    if isinstance(thing, pd.DataFrame | pd.Series):
        names = list(getattr(thing, "columns", []))
        return _spelt_out([names, pd.util.hash_pandas_object(thing, index=False).to_numpy()])
    if sparse.issparse(thing):
        rows = sparse.csr_matrix(thing)
        return _spelt_out([rows.shape, rows.data, rows.indices, rows.indptr])
    if isinstance(thing, np.ndarray) and thing.dtype.kind != "O":
        return f"{thing.dtype}{thing.shape}{hashlib.sha256(thing.tobytes()).hexdigest()}"
    if isinstance(thing, Mapping):
        return _spelt_out(sorted(map(_spelt_out, thing.items())))
    if isinstance(thing, set | frozenset):
        return _spelt_out(sorted(map(_spelt_out, thing)))
    if isinstance(thing, list | tuple | np.ndarray):
        return f"[{','.join(map(_spelt_out, thing))}]"
    if isinstance(thing, FunctionType):
        captured = [cell.cell_contents for cell in thing.__closure__ or ()]
        plain = [value for value in captured if not callable(value)]  # it may capture itself
        return _spelt_out([thing.__qualname__, thing.__code__, thing.__defaults__, plain])
    if isinstance(thing, CodeType):
        return _spelt_out([thing.co_code, thing.co_consts, thing.co_names])
    if hasattr(thing, "get_params") and not isinstance(thing, type):
        return type(thing).__qualname__ + _spelt_out(thing.get_params(deep=False))
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(thing))
