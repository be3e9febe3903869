"""What a study is to measure: its splits and sizes, and their curves in the store."""

import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.metrics import check_scoring
from sklearn.pipeline import Pipeline

from lib.checks import Count, Positive, check, check_fields
from lib.curves import schedule
from lib.fitting.evaluator import Candidate, Evaluator, Job, failure, seeded
from lib.fitting.scoring import Scoring
from lib.fitting.splits import Matrix, Split, cut_rows
from lib.fitting.task import Task
from lib.study.fingerprints import fingerprint
from lib.study.store import CurveKey, Store, environment

MOST_HELD_OUT = 2000  # rows, for validation and again for testing


@dataclass(frozen=True)
class Settings:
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


def make_plan(store: Store, subject: Subject, run: int, settings: Settings) -> Plan:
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
