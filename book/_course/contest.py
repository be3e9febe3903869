"""The closing contest: students' selectors, replayed on curves that the lab did not give them.

A selector runs in its author's kernel, which reports only what it asked for. The costs and scores
of those requests are looked up here, so that a selector cannot write its own bill.
"""

import json
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
import pandas as pd

from lib.curves import Curves, Selector, Trial
from lib.evaluation import Comparison, Replay, compare, replay
from lib.selection import PCC, AverageRank, FastestFirst
from lib.study.results import open_curves

from .kernel import KernelLostError, error_of
from .lab import CourseError
from .marking import Run

# The study's tables that the panel also holds, some under another name or through a close relative.
ALSO_IN_PANEL = frozenset(
    "ada australian car contraceptive kc1 magic nursery optdigits page-blocks pc1 phoneme "  # noqa: SIM905
    "satimage segment spambase sylva vehicle".split()
)
BASELINE = "Average Rank, A3R′"
RIVALS = {BASELINE: AverageRank(r=32), "Fastest first": FastestFirst(), "PCC, A3R′": PCC(r=32)}

Requests = dict[str, list[tuple[str, int]]]  # for each data set, the learners and sizes asked for

IN_THE_KERNEL = """
import json, pathlib, pickle
from lib.evaluation import replay as _replay
_folder = pathlib.Path({folder!r})
_held_out, _prior = pickle.loads((_folder / "curves.pickle").read_bytes())
_logs = _replay({selector}, _held_out, prior=_prior).logs
_asked = {{name: [(e.learner, int(e.size)) for e in log] for name, log in _logs.items()}}
(_folder / "requests.json").write_text(json.dumps(_asked))
"""


@dataclass(frozen=True)
class Entry:
    """What a student's selector asked for, or else the ``problem`` that keeps it unranked."""

    requests: Requests | None = None
    problem: str = ""


@dataclass(frozen=True)
class Contest:
    """Each ``held_out`` data set is played with the other families of ``prior`` to learn from."""

    held_out: Curves
    prior: Curves

    @classmethod
    def prepare(cls, source: str = "study", datasets: Sequence[str] = ()) -> "Contest":
        """``source`` is "study", "panel" or a file. ``datasets`` defaults to all unseen ones."""
        try:
            curves = open_curves(source)
            seen = ALSO_IN_PANEL if source == "study" else frozenset()
            chosen = curves.select(datasets or [d for d in curves.datasets if d not in seen])
            # A name would let a selector look the answer up.
            numbers = {name: f"data set {n:04}" for n, name in enumerate(curves.datasets, start=1)}
            families = {name: f"family {n}" for n, name in enumerate(sorted(set(curves.families)))}
            frame = curves.to_frame()
            frame = frame.assign(
                dataset=frame["dataset"].map(numbers), family=frame["family"].map(families)
            )
            # Rehearsed under the real names, so that an error can give them.
            compare({"": FastestFirst()}, chosen, prior=curves)
        except (ValueError, OSError) as error:
            raise CourseError(f"The contest's curves cannot be used: {error}") from error
        prior = Curves(frame, curves.meta_features.rename(index=numbers))
        return cls(prior.select(numbers[name] for name in chosen.datasets), prior)

    def play(self, selector: str, run: Run, folder: Path, seconds: int) -> Entry:
        """Replay the function called ``selector`` in the kernel behind ``run``."""
        (folder / "curves.pickle").write_bytes(pickle.dumps((self.held_out, self.prior)))
        code = IN_THE_KERNEL.format(folder=str(folder), selector=selector)
        try:
            if error := error_of(run(nbformat.v4.new_code_cell(code), seconds)):
                return Entry(problem=error)
            requests = json.loads((folder / "requests.json").read_bytes())
            self._replay(requests)
        except KernelLostError as error:
            return Entry(problem=str(error))
        except (OSError, ValueError, KeyError, TypeError) as error:
            return Entry(problem=f"Its requests cannot be replayed: {error}")
        return Entry(requests)

    def leaderboard(self, entries: dict[str, Entry]) -> pd.DataFrame:
        """Students by speed-up and then by area, with the book's selectors unplaced among them."""
        # Keyed by kind too, as a student may go by a rival's name.
        selectors: dict[str, Selector] = {f"book:{name}": rival for name, rival in RIVALS.items()}
        for student, entry in entries.items():
            if entry.requests is not None:
                selectors[f"student:{student}"] = _playback(entry.requests)
        table = _measures(
            compare(selectors, self.held_out, prior=self.prior, charge_thinking=False)
        )
        table = table.sort_values(["speedup", "area"], ascending=[False, True], kind="stable")
        table[["kind", "name"]] = [key.split(":", 1) for key in table.index]
        students = table[table["kind"] == "student"]
        order = pd.Series(list(zip(-students["speedup"], students["area"], strict=True)))
        table["place"] = order.rank(method="min").set_axis(students.index)
        table["note"] = [
            "" if share == 1 else f"Stopped short on {1 - share:.0%} of the data sets."
            for share in table["reached"]
        ]
        unranked = [
            {"kind": "student", "name": student, "note": f"Not ranked. {entry.problem}"}
            for student, entry in entries.items()
            if entry.requests is None
        ]
        table = pd.DataFrame([*table.to_dict("records"), *unranked])
        measures = ["speedup", "area", "ratio", "ratio_low", "ratio_high"]
        table = table.astype({"place": "Int64"}).round(dict.fromkeys(measures, 2))
        return table[["place", "name", "kind", *measures, "note"]]

    def _replay(self, requests: Requests) -> Replay:
        return replay(_playback(requests), self.held_out, prior=self.prior)


def _playback(requests: Requests) -> Selector:
    def ask_again(trial: Trial, prior: Curves) -> None:
        for learner, size in requests[trial.name]:
            trial.measure(learner, size)

    return ask_again


def _measures(result: Comparison) -> pd.DataFrame:
    ratios = result.against(f"book:{BASELINE}").filter(like="speedup_")
    table = result.summary().join(ratios.rename(columns=lambda c: c.removeprefix("speedup_")))
    return table.round(9)  # the same costs added in another order must still tie
