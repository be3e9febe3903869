"""The winner's learning curve, and what it says of more rows and more time."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lib.checks import Positive, check
from lib.curves import forecast
from lib.curves.extrapolation import DEVIATIONS, ceiling_of, seconds_at, time_growth
from lib.fitting.evaluator import Fit, last_step
from lib.fitting.task import REFIT
from lib.search.prior import curves_like
from lib.search.race import TimedTrial
from lib.search.standings import Entry, Standings, mean_score, standard_error

MORE = 4  # times the table's rows, for "more rows"
POINT = 0.01  # of the score
FARTHEST = 64  # times the rows of the largest fit; beyond that, no answer is put in words
GROWTH_DOUBT = 0.4  # the power of the rows in a time is seldom further from its estimate
TIME_DOUBT = 1.3  # the factor by which a fit's time varies anyway


class Band(NamedTuple):
    """A forecast ``value``, which is meant to lie from ``low`` to ``high`` four times in five."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Outlook:
    """The curve of the leading ``learner``, moved so that it ends at the winner's score."""

    learner: str = ""
    kind: str = ""  # the name of the learner's class
    sizes: tuple[int, ...] = ()
    scores: tuple[float, ...] = ()
    noise: float = 0.0  # the standard error of the last score
    seconds: float = math.nan  # to train and score each member once, at the last size
    growth: float = 1.0
    was_hurried: bool = False  # whether the clock cut the learner's last fit short
    beats_guessing: bool = True
    table_rows: int
    full_size: int  # the rows that a fold trains on
    unfinished: int  # how many candidates were not tried on that many

    @property
    def can_tell(self) -> bool:
        """Whether there is a curve of learning to extend, in a score whose best is known."""
        return len(self.sizes) > 1 and max(self.scores) <= 1 and self.beats_guessing

    def forecast(self, rows: ArrayLike) -> pd.DataFrame:
        """The ``score``, ``low``, ``high`` and ``seconds`` on each of these ``rows``."""
        index = pd.Index(np.ravel(rows), name="rows")
        for size in index:
            check("rows", size, Positive)
        table = pd.DataFrame(np.nan, index, ["score", "low", "high"])
        if self.can_tell:
            table = self._scores(index, self.noise)
        return table.assign(seconds=[self._time(size).value for size in index])

    def numbers(self) -> dict[str, object]:
        """The three answers for a program, with None for what the curve cannot tell."""
        answers = {
            "gain_from_more_rows": self._gain(self.table_rows, MORE * self.table_rows),
            "rows_for_one_point": self._rows_for_a_point(),
            "seconds_for_all_rows": self._time(self.table_rows),
            "gain_from_more_time": self._gain_from_time(),
        }
        found: dict[str, object] = {"more_rows": MORE * self.table_rows}
        for name, answer in answers.items():
            found[name] = None
            if answer is not None and any(map(math.isfinite, answer)):
                parts = answer._asdict().items()
                found[name] = {key: x if math.isfinite(x) else None for key, x in parts}
        found["curve"] = {"rows": list(self.sizes), "scores": list(self.scores)}
        return found

    def sentences(self) -> dict[str, str]:
        """The three answers in words."""
        return {"rows": self._of_rows(), "all rows": self._of_all_rows(), "time": self._of_time()}

    def _scores(self, rows: ArrayLike, noise: float = 0) -> pd.DataFrame:
        ceiling = ceiling_of(max(self.scores))
        prior = curves_like(self.kind)
        return forecast(self.sizes, self.scores, rows, prior, ceiling=ceiling, noise=noise)

    def _time(self, rows: int) -> Band:
        size = self.sizes[-1] if self.sizes else rows
        seconds = seconds_at(rows, self.seconds, size, self.growth)
        doubt = TIME_DOUBT * max(rows / size, size / rows) ** GROWTH_DOUBT
        return Band(seconds, seconds / doubt, seconds * doubt)

    def _gain(self, before: int, after: int) -> Band | None:
        """What the score gains between two sizes."""
        if not self.can_tell or after > FARTHEST * self.sizes[-1]:
            return None
        start, end = self._scores([before, after]).to_numpy()
        value, *bounds = (end - start).tolist()
        # The gain to come is about half of the last rise, and so has about half of its noise.
        doubt = DEVIATIONS * self.noise / 2
        low = value - math.hypot(value - min(bounds), doubt)
        return Band(value, low, value + math.hypot(max(bounds) - value, doubt))

    def _rows_for_a_point(self) -> Band | None:
        """The rows at which the score is a point higher: infinite if that is out of sight."""
        if self._gain(self.table_rows, MORE * self.table_rows) is None:
            return None
        rows = np.geomspace(self.table_rows, FARTHEST * self.sizes[-1], 60)
        scores = self._scores(rows)
        gains = scores - scores.iloc[0]
        # The highest scores need the fewest rows.
        needed = [min(rows[gains[part] >= POINT], default=math.inf) for part in scores]
        return Band(*(float(f"{n:.2g}") for n in (needed[0], min(needed), max(needed))))

    def _gain_from_time(self) -> Band | None:
        if not self.sizes or self.sizes[-1] >= self.full_size:
            return None
        return self._gain(self.sizes[-1], min(self.table_rows, FARTHEST * self.sizes[-1]))

    def _why_not(self) -> str:
        if not self.sizes:
            return "The curve cannot tell: no candidate finished."
        if len(self.sizes) == 1:
            return "The curve cannot tell: the best learner was measured at only one size."
        if not self.beats_guessing:
            return "The curve cannot tell: the winner is no better than guessing."
        if not self.can_tell:
            return "The curve cannot tell: the best value of this score is not known."
        return f"The curve cannot tell: there was time for only {self.sizes[-1]:,} of these rows."

    def _of_rows(self) -> str:
        gain = self._gain(self.table_rows, MORE * self.table_rows)
        needed = self._rows_for_a_point()
        if gain is None or needed is None:
            return self._why_not()
        text = f"{_verdict(gain)} {MORE} times the rows would add {_signed(gain)}."
        if math.isinf(needed.value):
            return f"{text} Another {POINT} is not in sight."
        most = f"to {needed.high:,.0f}" if math.isfinite(needed.high) else "or more"
        rows = f"{needed.value:,.0f} rows in all ({needed.low:,.0f} {most})"
        return f"{text} Another {POINT} would take about {rows}."

    def _of_all_rows(self) -> str:
        if not self.sizes:
            return self._why_not()
        seconds, low, high = (f"{float(f'{t:.2g}'):,g}" for t in self._time(self.table_rows))
        rows = f"all {self.table_rows:,} rows"
        text = f"One fit of the winner on {rows} takes about {seconds} s ({low} to {high})."
        if self.was_hurried:
            text += " That is with its rounds cut short, as they were here."
        return text

    def _of_time(self) -> str:
        if not self.sizes:
            return "Likely: no candidate finished in time."
        if self.sizes[-1] < self.full_size:
            gain = self._gain_from_time()
            if gain is None:
                return self._why_not()
            reach = min(self.table_rows, FARTHEST * self.sizes[-1])
            rows = f"{reach:,} rows in place of {self.sizes[-1]:,}"
            return f"{_verdict(gain)} Time for {rows} would add {_signed(gain)}."
        if self.was_hurried:
            return "The curve cannot tell: the winner had all the rows, but not all its rounds."
        if self.unfinished:
            others = f"{self.unfinished} of the candidates did not"
            return f"The curve cannot tell: the winner had all the rows, but {others}."
        return "Not with these candidates: each was tried on all the training rows."


def _verdict(gain: Band) -> str:
    if gain.high < POINT / 2:
        return "Hardly."
    return "Likely." if gain.low > 0 else "No clear sign."


def _signed(gain: Band) -> str:
    value, low, high = (round(x, 3) + 0.0 for x in gain)  # adding 0.0 takes the sign off a zero
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def make_outlook(trial: TimedTrial, now: Standings, winner: Entry, beats_guessing: bool) -> Outlook:
    """What the ``trial``'s fits say of the ``winner``."""
    finished = {f.learner for f in trial.fits if f.size == trial.n_rows and f.status != "timeout"}
    unfinished = len(set(trial.learners) - finished)
    table_rows = len(trial.task.codes) + trial.task.n_left_out
    if not winner:
        return Outlook(table_rows=table_rows, full_size=trial.n_rows, unfinished=unfinished)
    last = now.leader[0]
    sizes, rises, costs = _curve(trial.fits, now.leader)
    growth = time_growth(sizes, costs) if len(sizes) > 1 else 1
    # Two times are noisy, and a small fit's is partly overhead, so we go half-way to proportion.
    growth = (growth + 1) / 2
    seconds = 0.0
    for entry in now.members:
        cost = float(np.mean([fit.cost for fit in entry]))
        seconds += seconds_at(last.size, cost, entry[0].size, growth)
    score = mean_score(winner)
    return Outlook(
        learner=last.learner,
        kind=type(last_step(trial.worker.evaluator.candidates[last.learner].model)).__name__,
        sizes=tuple(sizes),
        scores=tuple(min(score - rise, ceiling_of(score)) for rise in rises),
        noise=float(np.nan_to_num(standard_error(trial.task, trial.task.checks[0], winner))),
        seconds=seconds,
        growth=growth,
        beats_guessing=beats_guessing,
        was_hurried=last.was_hurried,
        table_rows=table_rows,
        full_size=trial.n_rows,
        unfinished=unfinished,
    )


def _curve(fits: list[Fit], leader: Entry) -> tuple[list[int], list[float], list[float]]:
    """The ``leader``'s sizes, how far its score rose from each, and their costs.

    Some folds are easier than others, so a rise is measured within each fold.
    """
    by_size: dict[int, list[Fit]] = {}
    for fit in sorted(fits, key=lambda fit: fit.size):
        is_on_curve = fit.learner == leader[0].learner and fit.size <= leader[0].size
        if is_on_curve and fit.status == "ok" and REFIT < fit.fold < len(leader):
            by_size.setdefault(fit.size, []).append(fit)
    rises, costs = [], []
    for same_size in by_size.values():
        rises.append(float(np.mean([leader[fit.fold].score - fit.score for fit in same_size])))
        costs.append(float(np.mean([fit.cost for fit in same_size])))
    return list(by_size), rises, costs
