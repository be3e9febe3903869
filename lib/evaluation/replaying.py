"""A selector replayed on recorded curves, and every measure of what it did."""

import time
from collections import UserDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, is_dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import gmean

from lib.checks import NonNegative, check, check_choice, check_selector
from lib.curves import Curves, Measurement, ReplayTrial, Selector
from lib.curves.table import check_curves
from lib.evaluation.losses import (
    ROUNDING,
    LossTimeCurve,
    counts_as_test,
    loss_time_curve,
    mean_loss_time_curve,
)
from lib.evaluation.statistics import spearman

N_SEEDS = 20  # over which a selector that has no seed is averaged
FEW = 0.1  # most collections hold some data sets that every learner finds easy


@dataclass(frozen=True, eq=False)
class Replay:
    """What a selector did on each data set of ``curves``. Every measure comes from its ``logs``.

    A *test*, or evaluation, is a measurement at full size. Before the first that gives a score,
    the loss is that of the data set's worst learner.

    ``thinking`` holds the selector's own seconds before each entry of ``logs``, if they were
    charged. They then count in every measure of time. Meta-features that had a price, and were
    read, stand in a log as a sample of size 0.
    """

    curves: Curves
    logs: dict[str, list[Measurement]]
    thinking: dict[str, list[float]] | None = None

    def tests(self) -> dict[str, list[Measurement]]:
        """Each data set's evaluations, in the order in which they were run."""
        return {
            dataset: [entry for entry in self.logs[dataset] if counts_as_test(entry, n_rows)]
            for dataset, n_rows in zip(self.curves.datasets, self.curves.n_rows, strict=True)
        }

    def loss_time_curves(self, *, charge_startup: bool = True) -> list[LossTimeCurve]:
        """One for each data set. Without ``charge_startup``, samples cost nothing."""
        scores = self.curves.full().scores
        best, worst = np.nanmax(scores, axis=1), np.nanmin(scores, axis=1)
        curves = []
        for dataset, n_rows, high, low in zip(
            self.curves.datasets, self.curves.n_rows.tolist(), best, worst, strict=True
        ):
            log = self.logs[dataset]
            curve = loss_time_curve(log, n_rows, high, high - low, charge_startup=charge_startup)
            if self.thinking is not None:
                is_test = np.array([counts_as_test(entry, n_rows) for entry in log], dtype=bool)
                delays = np.cumsum(self.thinking[dataset])[is_test]
                curve = replace(curve, times=curve.times + delays)
            curves.append(curve)
        return curves

    def loss_curves(self) -> pd.DataFrame:
        """The loss after 1, 2, ... evaluations. A row's sum is the area under that curve."""
        n_tests = np.arange(1, len(self.curves.learners) + 1)
        losses = [
            np.r_[curve.initial_loss, curve.losses][np.minimum(n_tests, len(curve.losses))]
            for curve in self.loss_time_curves()
        ]
        return pd.DataFrame(losses, index=self.curves.datasets, columns=n_tests)

    def speedups(self, tolerance: float = 0.01, *, charge_startup: bool = True) -> pd.Series:
        """The time to test every learner, over the time until the loss is at most ``tolerance``.

        A selector that stops short of that loss is charged for every test that it left, so
        stopping never beats going on. Without ``charge_startup``, samples cost nothing.
        """
        all_tests = np.nansum(self.curves.full().times, axis=1)
        everything = all_tests + self.startup_times() if charge_startup else all_tests
        if self.thinking is not None:
            everything = everything + [sum(self.thinking[name]) for name in self.curves.datasets]
        needed = self._times_to(tolerance, charge_startup)
        return all_tests / needed.where(needed < np.inf, everything)

    def reached(self, tolerance: float = 0.01) -> pd.Series:
        """Whether the loss came within ``tolerance``, on each data set."""
        return self._times_to(tolerance, charge_startup=True) < np.inf

    def areas(self) -> pd.Series:
        """The mean loss over log time, in points, from the cheapest evaluation to them all."""
        areas = []
        for curve, times in zip(self.loss_time_curves(), self.curves.full().times, strict=True):
            start, stop = np.nanmin(times), np.nansum(times)
            width = np.log10(stop / start)  # 0 with one learner, and then there is no loss
            areas.append(100 * curve.area(start, stop, log=True) / width if width else 0.0)
        return pd.Series(areas, self.curves.datasets)

    def startup_times(self) -> pd.Series:
        """The seconds spent on samples."""
        tests = self.tests()
        return pd.Series(
            {
                dataset: sum(e.cost for e in self.logs[dataset]) - sum(e.cost for e in done)
                for dataset, done in tests.items()
            }
        )

    def spearman(self) -> pd.Series:
        """Spearman's correlation between the order of the evaluations and their scores."""
        return pd.Series({d: spearman([e.score for e in done]) for d, done in self.tests().items()})

    def first_is_tied(self, ties: pd.DataFrame) -> pd.Series:
        """Whether the first learner evaluated is one that :func:`tied_with_best` marks.

        ``ties`` is that function's table. The mean is the rate of "not significantly worse".
        """
        if absent := [dataset for dataset in self.curves.datasets if dataset not in ties.index]:
            raise ValueError(f"The table of ties has no row for data set {absent[0]!r}.")
        return pd.Series(
            {
                dataset: bool(done and ties.loc[dataset].get(done[0].learner, False))
                for dataset, done in self.tests().items()
            }
        )

    def summary(self, tolerance: float = 0.01) -> dict[str, float]:
        """The figures that ``onbudget replay`` prints.

        ``top1_loss`` is the mean loss after one test, in points. ``speedup`` is the geometric
        mean of :meth:`speedups` at this ``tolerance``, and ``speedup_free_startup`` the same with
        samples not charged.
        """
        return {
            "top1_loss": 100 * float(self.loss_curves()[1].mean()),
            "speedup": float(gmean(self.speedups(tolerance))),
            "speedup_free_startup": float(gmean(self.speedups(tolerance, charge_startup=False))),
        }

    def _times_to(self, tolerance: float, charge_startup: bool) -> pd.Series:
        check("tolerance", tolerance, NonNegative)
        curves = self.loss_time_curves(charge_startup=charge_startup)
        return pd.Series([curve.time_to(tolerance) for curve in curves], self.curves.datasets)


@dataclass(frozen=True, eq=False)
class MeanReplay(Replay):
    """Losses, areas and speed-ups as means over the ``draws``. The logs are the first draw's."""

    draws: tuple[Replay, ...] = ()

    def loss_time_curves(self, *, charge_startup: bool = True) -> list[LossTimeCurve]:
        by_draw = [draw.loss_time_curves(charge_startup=charge_startup) for draw in self.draws]
        return [mean_loss_time_curve(curves) for curves in zip(*by_draw, strict=True)]

    def loss_curves(self) -> pd.DataFrame:
        return sum(draw.loss_curves() for draw in self.draws) / len(self.draws)

    def speedups(self, tolerance: float = 0.01, *, charge_startup: bool = True) -> pd.Series:
        by_draw = [draw.speedups(tolerance, charge_startup=charge_startup) for draw in self.draws]
        return pd.Series(gmean(by_draw), self.curves.datasets)

    def reached(self, tolerance: float = 0.01) -> pd.Series:
        return sum(draw.reached(tolerance) for draw in self.draws) / len(self.draws)


class _PricedFeatures(UserDict[str, float]):
    """Meta-features whose names are free. To read a value is to ``pay``."""

    def __init__(self, values: Mapping[str, float], pay: Callable[[], None]) -> None:
        self.data, self._pay = dict(values), pay

    def __getitem__(self, name: str) -> float:
        value = self.data[name]
        self._pay()
        return value


class _BilledTrial(ReplayTrial):
    """A replayed trial that lists all that its selector bought, and the thought before each."""

    def __init__(self, curves: Curves, dataset: str, clock: Callable[[], float]) -> None:
        super().__init__(curves, dataset)
        self.bill: list[Measurement] = []
        self.thinking: list[float] = []
        self._features = Measurement(
            "meta-features", 0, np.nan, curves.feature_costs.get(dataset, 0)
        )
        if self._features.cost:
            self.meta_features = _PricedFeatures(self.meta_features, self._buy_features)
        self._clock, self._answered = clock, clock()

    def _buy_features(self) -> None:
        if self._features not in self.bill:
            self.bill.append(self._features)
            self.thinking.append(0)  # it is counted with the next measurement

    def _run(self, learner: str, size: int, seconds: float | None) -> Measurement:
        self.thinking.append(self._clock() - self._answered)
        self.bill.append(super()._run(learner, size, seconds))
        self._answered = self._clock()
        return self.bill[-1]


def replay(
    selector: Selector,
    curves: Curves,
    *,
    leave_out: str = "family",
    prior: Curves | None = None,
    charge_thinking: bool = False,
    clock: Callable[[], float] = time.perf_counter,
) -> Replay:
    """Run ``selector`` on each data set in turn, with the others as its prior.

    Parameters
    ----------
    selector
        Any ``selector(trial, prior)``. A dataclass whose ``random_state`` is None, such as
        ``RandomOrder()``, is run with 20 seeds, and its measures are the means.
    curves
        The recorded curves from which the trials answer.
    leave_out
        ``"family"`` keeps the new data set's relatives out of the prior too. With ``"dataset"``
        they stay in, which flatters a selector that seeks neighbours.
    prior
        Curves to learn from, if not ``curves``. What is left out is matched by name.
    charge_thinking
        Also charge the selector's own time, from reading the prior onwards. It is measured on
        this machine, so the results then vary a little from run to run. Curves with no times
        count fits, and nothing else.
    clock
        What measures that time, in seconds. On a busy machine, ``time.process_time`` is steadier.

    Examples
    --------
    >>> from lib.data import load_panel
    >>> from lib.evaluation import replay
    >>> from lib.selection import AverageRank
    >>> round(replay(AverageRank(r=32), load_panel()).summary()["speedup"], 1)
    35.4
    """
    check_selector("selector", selector)
    check_choice("leave_out", leave_out, ("dataset", "family"))
    check_choice("charge_thinking", charge_thinking, (False, True))
    if not callable(clock):
        raise ValueError(f"clock must be a function such as time.process_time, not {clock!r}.")
    _check_full_scores(curves)
    prior = curves if prior is None else prior
    check_curves("prior", prior)
    selectors = [selector]
    if is_dataclass(selector) and getattr(selector, "random_state", 0) is None:
        selectors = [replace(selector, random_state=seed) for seed in range(N_SEEDS)]  # type: ignore[type-var]

    draws = [
        Replay(curves, {}, {} if charge_thinking and curves.timed else None) for _ in selectors
    ]
    for dataset, family in zip(curves.datasets, curves.families, strict=True):
        others = _without(prior, dataset, family if leave_out == "family" else None)
        for seeded, draw in zip(selectors, draws, strict=True):
            trial = _BilledTrial(curves, dataset, clock)
            seeded(trial, others)
            draw.logs[dataset] = trial.bill
            if draw.thinking is not None:
                draw.thinking[dataset] = trial.thinking
    first = draws[0]
    return MeanReplay(curves, first.logs, first.thinking, tuple(draws)) if draws[1:] else first


def oracle_speedups(curves: Curves, tolerance: float = 0.01) -> pd.Series:
    """The most any selector can reach on each data set of ``curves``.

    The oracle evaluates only the cheapest learner that is within ``tolerance`` of the best.
    """
    check("tolerance", tolerance, NonNegative)
    _check_full_scores(curves)
    scores, times = curves.full()
    within = np.nanmax(scores, axis=1, keepdims=True) - scores <= tolerance + ROUNDING
    cheapest = np.where(within, times, np.inf).min(axis=1)
    return pd.Series(np.nansum(times, axis=1) / cheapest, index=curves.datasets)


def cautions(replays: Mapping[str, Replay], tolerance: float) -> list[str]:
    """What may flatter the selectors of these ``replays``, all of the same curves."""
    found = []
    for name, result in replays.items():
        asked = [(dataset, entry) for dataset, log in result.logs.items() for entry in log]
        gaps = [(dataset, entry) for dataset, entry in asked if entry.status == "missing"]
        if gaps:
            dataset, entry = gaps[0]
            found.append(
                f"{name}: {len(gaps):,} of the {len(asked):,} measurements asked for are not in "
                f"the curves, and cost nothing; the first is {entry.learner!r} at size "
                f"{entry.size} on {dataset!r}."
            )
        idle = sum(not tests for tests in result.tests().values())
        if idle:
            found.append(
                f"{name}: nothing was evaluated on {idle:,} of the {len(result.logs):,} data sets. "
                "What a selector returns is ignored: it chooses by calling trial.measure(learner)."
            )
    scores = result.curves.full().scores
    # A failure is never within the tolerance, and makes the spread NaN.
    easy = int(np.sum(np.ptp(scores, axis=1) <= tolerance + ROUNDING))
    if scores.shape[1] > 1 and easy > FEW * len(scores):
        found.append(
            f"On {easy:,} of the {len(scores):,} data sets any learner is within a tolerance of "
            f"{tolerance:g}, so any first choice earns a speed-up. One point is 0.01."
        )
    return found


def _without(prior: Curves, dataset: str, family: str | None) -> Curves:
    members = zip(prior.datasets, prior.families, strict=True)
    others = [name for name, its_family in members if name != dataset and its_family != family]
    if not others:
        raise ValueError(
            f"Leaving out {dataset!r} leaves no prior curves. A replay needs at least two data "
            "sets and, unless one data set is left out at a time, two families."
        )
    return prior.select(others)


def _check_full_scores(curves: Curves) -> None:
    check_curves("curves", curves)
    if not curves.datasets:
        raise ValueError("The curves hold no data set.")
    for dataset, n_rows, scores in zip(
        curves.datasets, curves.n_rows, curves.full().scores, strict=True
    ):
        if np.isnan(scores).all():
            raise ValueError(f"No learner has a score on {dataset!r} at its full size, {n_rows}.")
