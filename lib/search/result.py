"""All that a search found, and what the terminal and the report say of it first."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from lib.checks import listed
from lib.fitting.model import Model
from lib.fitting.scoring import Scoring
from lib.search.importance import Reliance
from lib.search.outlook import Outlook

HARDLY = 0.25  # a class of which a smaller share is found is hardly found
FEWEST_HELD_OUT = 10  # held-out rows of a class, from which that can be told
SKEWED = 2  # times as many rows in one class as in another, at which the cut is worth moving
QUESTIONS = {"rows": "More rows?", "all rows": "All the rows?", "time": "More time?"}


class ScoreWarning(UserWarning):
    """The model is weak, or its score holds only for some kinds of new row."""


class Score(NamedTuple):
    """One ``kind`` of split's ``value``, and its standard ``error``, which is NaN if unknown."""

    kind: str
    value: float
    error: float
    condition: str  # what it holds for, in words
    learner: str  # the winner, or a cheaper one where time was short
    rows: int  # that trained it


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    """All that a search found. ``BudgetSearch`` says what each part is."""

    model: Model
    scores: list[Score]  # the one to believe comes first
    contrasts: list[str]
    baseline_score: float
    beats_guessing: bool
    is_fallback: bool
    truth: np.ndarray  # the classes of the rows held out for the first score
    predicted: np.ndarray
    probabilities: np.ndarray  # of the last class
    trained_rows: int
    leaderboard: pd.DataFrame
    measurements: pd.DataFrame
    outlook: Outlook
    labels: np.ndarray
    metric: str
    scoring: Scoring  # for the classes as the model's last step has them
    summary: dict[str, Any]  # of the table, as it is written to JSON
    columns: dict[str, str]
    file_facts: dict[str, object]
    warnings: list[str]
    seconds: float = 0.0

    @property
    def name(self) -> str:
        return self.leaderboard["learner"].iloc[0]

    @property
    def score(self) -> float:
        return self.scores[0].value

    @property
    def threshold(self) -> float | None:
        if len(self.labels) != 2:
            return None
        return 0.5 if self.model.threshold_ is None else self.model.threshold_

    @property
    def importances(self) -> pd.DataFrame:
        return cast(Reliance, self.model.must_be_filled_).importances

    @property
    def confusion_matrix(self) -> pd.DataFrame | None:
        if self.is_fallback:
            return None
        counts = confusion_matrix(self.truth, self.predicted, labels=range(len(self.labels)))
        return pd.DataFrame(counts, self.labels, self.labels)

    def cautions(self, arguments: Sequence[str] | None = None) -> list[str]:
        """The shortcomings, their remedy and the contrasts, as warnings."""
        lines = self.shortcomings()
        if lines:
            lines.append(" ".join(self.remedy(arguments)))
        return lines + self.gaps()

    def shortcomings(self) -> list[str]:
        """The reasons not to act on the model, if there are any."""
        if self.is_fallback:
            return ["No candidate finished in time. The fallback predicts the commonest class."]
        found = []
        if missed := self._missed_classes():
            kind = "class" if len(missed) == 1 else "classes"
            found.append(f"The model hardly finds the {kind} {listed(missed, most=5)}.")
        if not self.beats_guessing:
            guess = "the majority class" if self.model.threshold_ is None else "a constant answer"
            found.append(
                f"The best score, {self.score:.3f}, is not significantly better than {guess}'s "
                f"{self.baseline_score:.3f}, so the model may be no better than guessing."
            )
        return found

    def _missed_classes(self) -> list[str]:
        counts = np.asarray(self.confusion_matrix)
        missed = []
        for label, right, rows in zip(self.labels, counts.diagonal(), counts.sum(1), strict=True):
            if rows >= FEWEST_HELD_OUT and right < HARDLY * rows:
                missed.append(f"'{label}' ({right:,} of {rows:,} held-out rows)")
        return missed

    def remedy(self, arguments: Sequence[str] | None) -> tuple[str, str]:
        """Advice on the shortcomings, and the command that follows it.

        ``arguments`` are the file and the options that ``select`` had. With None, it is for Python.
        """
        sizes = self.summary["classes"].values()
        can_rebalance = max(sizes) >= SKEWED * min(sizes) and self.metric != "balanced_accuracy"
        value: str | int
        if can_rebalance and not self.is_fallback and self._missed_classes():
            advice = "To make every class count alike, search again with:"
            option, argument, value = "--scoring", "scoring", "balanced_accuracy"
        elif (self.leaderboard["folds"] == 0).mean() > 0.5:
            advice = "Most candidates were never scored. To give them time, search again with:"
            longer = math.ceil(10 * max(self.seconds, 1))
            option, argument, value = "--budget", "time_budget", longer
        else:
            advice = "It takes more rows, or columns that say more. Check how these were read with:"
            if arguments is None:
                return advice, "search.columns_"
            target = f"--target={self.summary['target']}"
            return advice, shlex.join(["onbudget", "inspect", arguments[0], target])
        if arguments is None:
            return advice, f"{argument}={value!r}"
        return advice, shlex.join(["onbudget", "select", *arguments, option, str(value)])

    def gaps(self) -> list[str]:
        return [f"It scores {contrast}" for contrast in self.contrasts]

    def score_in_words(self) -> list[str]:
        """The score with its condition, beside guessing; and the cut, if it has moved."""
        if self.is_fallback:
            return []
        best = self.scores[0]
        error = "" if math.isnan(best.error) else f" ± {best.error:.3f}"
        line = f"The {self.metric} is {best.value:.3f}{error} {best.condition}."
        if not math.isnan(self.baseline_score):
            line += f" Always guessing one class scores {self.baseline_score:.3f}."
        if self.metric.startswith("neg_"):
            line += " This is a loss with a minus sign, so 0 is perfect."
        lines = [line]
        if self.model.threshold_ is not None:
            second = self.labels.tolist()[1]
            lines.append(f"It predicts {second!r} from a probability of {self.model.threshold_:g}.")
        if self.model.class_weights_ is not None:
            lines.append("It weighs the classes for this metric, so may not predict the likeliest.")
        return lines
