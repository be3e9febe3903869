"""A trial: all that a selector can see of a new data set, and the bill for it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from lib.checks import Count, Limit, check, check_known
from lib.curves.table import Curves, check_curves


@dataclass(frozen=True)
class Measurement:
    """One learner, trained on ``size`` rows and scored, at a ``cost`` in seconds.

    ``status`` is ``"ok"``, ``"failed"`` (``reason`` may say why), ``"timeout"`` (too slow for a
    deadline) or ``"missing"`` (a gap in recorded curves, which costs nothing). ``score`` is NaN
    unless the status is ``"ok"``. ``learner`` is the name.
    """

    learner: str
    size: int
    score: float
    cost: float
    status: str = "ok"
    reason: str = ""


class Trial(ABC):
    """Answers a selector's questions about one data set, and keeps the clock and the log.

    A selector calls :meth:`measure`, and may read everything else here for free.

    Attributes
    ----------
    learners
        The names of the candidates.
    n_rows
        The full training size.
    meta_features
        Facts that cost nothing to know, such as the number of classes.
    name
        The data set's name, if it has one.
    stoppable
        The learners that still give a model when their time runs out.
    favourites
        The learners that should get their turn before any other, if time is short.
    """

    stoppable: tuple[str, ...] = ()
    favourites: tuple[str, ...] = ()

    def __init__(
        self,
        learners: Iterable[str],
        n_rows: int,
        meta_features: Mapping[str, float],
        name: str = "",
    ) -> None:
        self.name = name
        self.learners = tuple(learners)
        self.n_rows = n_rows
        self.meta_features: Mapping[str, float] = dict(meta_features)
        self._paid: dict[tuple[str, int], Measurement] = {}

    def measure(
        self, learner: str, size: int | None = None, *, seconds: float | None = None
    ) -> Measurement:
        """Train ``learner`` on ``size`` rows (by default, all) and score it.

        Asking again for the same measurement costs nothing. A trial with a deadline stops it after
        ``seconds``. Other trials ignore ``seconds``.
        """
        size = self.n_rows if size is None else size
        if (learner, size) not in self._paid:
            check_known("learner", [learner], self.learners)
            check("size", size, Count)
            if size > self.n_rows:
                raise ValueError(f"size {size} exceeds the {self.n_rows} training rows.")
            self._paid[learner, size] = self._run(learner, int(size), seconds)
        return self._paid[learner, size]

    @property
    def log(self) -> list[Measurement]:
        """Every measurement paid for, in order."""
        return list(self._paid.values())

    @property
    def elapsed(self) -> float:
        """The seconds spent so far."""
        return sum(measurement.cost for measurement in self._paid.values())

    @property
    def time_left(self) -> float:
        """The seconds that may still be spent, after any held back for a refit."""
        return math.inf

    @abstractmethod
    def _run(self, learner: str, size: int, seconds: float | None) -> Measurement:
        """Make a measurement that has been checked, and not yet paid for."""


Selector: TypeAlias = Callable[[Trial, Curves], object]
"""Any ``selector(trial, prior)`` that spends time through ``trial.measure``."""


def check_arguments(trial: object, prior: object, *, needs_prior: bool = True) -> None:
    """Refuse a selector's ``trial``, or its ``prior`` if it ``needs_prior``, of the wrong kind."""
    if not hasattr(trial, "measure"):
        raise ValueError(
            "trial must be a Trial, such as ReplayTrial(curves, dataset), "
            f"not {type(trial).__name__}."
        )
    if needs_prior:
        check_curves("prior", prior)


class ReplayTrial(Trial):
    """A trial that answers from the recorded ``curves`` of ``dataset``, and trains nothing.

    With a ``time_budget`` in seconds, a measurement that would pass it is a time-out.

    Examples
    --------
    >>> from lib.curves import ReplayTrial
    >>> from lib.data import load_panel
    >>> trial = ReplayTrial(load_panel(), "vehicle")
    >>> trial.measure("SVC_rbf", 64).status, len(trial.log)
    ('ok', 1)
    """

    def __init__(self, curves: Curves, dataset: str, time_budget: float = math.inf) -> None:
        check_curves("curves", curves)
        check("time_budget", time_budget, Limit)
        self.time_budget = time_budget
        recorded = curves.select([dataset])
        meta_features = {name: float(one[0]) for name, one in recorded.meta_columns().items()}
        super().__init__(
            recorded.learners, int(recorded.n_rows[0]), meta_features, recorded.datasets[0]
        )
        self._column = {size: j for j, size in enumerate(recorded.sizes[0].tolist())}
        self._scores = dict(zip(self.learners, recorded.scores[0].tolist(), strict=True))
        self._times = dict(zip(self.learners, recorded.times[0].tolist(), strict=True))

    @property
    def time_left(self) -> float:
        """The seconds of the budget that have not been spent."""
        return self.time_budget if self.time_budget == math.inf else self.time_budget - self.elapsed

    def _run(self, learner: str, size: int, seconds: float | None) -> Measurement:
        j = self._column.get(size)
        if j is None or math.isnan(self._times[learner][j]):
            return Measurement(learner, size, math.nan, 0.0, "missing")
        score, cost = self._scores[learner][j], self._times[learner][j]
        allowed = self.time_left
        if allowed < math.inf and seconds is not None:
            allowed = min(allowed, seconds)
        if cost > allowed:
            return Measurement(learner, size, math.nan, max(allowed, 0), "timeout")
        return Measurement(learner, size, score, cost, "failed" if math.isnan(score) else "ok")
