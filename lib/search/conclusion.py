"""From the fits of a race to its result: the model, its cut, and its scores on other splits."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from lib.fitting.evaluator import Fit, Job
from lib.fitting.model import Cut, Model
from lib.fitting.scoring import Scoring
from lib.fitting.task import REFIT, Check, Predictions, Task
from lib.search import standings
from lib.search.blend import Blend
from lib.search.importance import Reliance
from lib.search.outlook import make_outlook
from lib.search.race import TimedTrial
from lib.search.result import Result, Score
from lib.search.standings import Entry, Standings, mean_score, pooled, usual_sharpness
from lib.selection.progressive import LEAST_TIME
from lib.tables import Table

FALLBACK = "majority class (fallback)"
CHECK_SHARE, CHECKS_SHARE = 0.1, 0.2  # of the budget: for each further check, and for all
LEAST_CHECK_TIME, CUT_TIME = 0.5, 0.2  # seconds, as far as the share for all allows
LEADING_TIME = 2  # the same for a check that may give the reported score, which must not be lost
SLOWER_SPLIT = 1.3  # a fit on another split can take this many times as long as on the first
CLEAR_ERRORS, CLEAR_GAP = 3, 0.02  # two scores differ clearly if they are both so far apart
STAND_IN_GAP = 0.03  # the most that a cheaper learner may score below the leader


def time_for_checks(task: Task, budget: float) -> float:
    """The seconds that the race must leave, for further checks and for the winner's cut."""
    seconds = CUT_TIME if task.moves_cut else 0.0
    if len(task.checks) > 1:
        least = LEADING_TIME if any(check.can_lead for check in task.checks) else LEAST_CHECK_TIME
        seconds += max(CHECK_SHARE * budget * (len(task.checks) - 1), least)
    return min(seconds, CHECKS_SHARE * budget)


def conclude(table: Table, trial: TimedTrial, metric: Scoring, deadline: float) -> Result:
    """The result of the ``trial``'s fits, with further checks of the winner until the deadline."""
    task, notes = trial.task, []
    for reason in {fit.reason for fit in trial.fits if fit.reason.startswith("OSError")}:
        notes.append(f"A candidate failed, for a cause outside the table. {reason}")

    winner, final = standings.choose(task, standings.rank(task, trial.fits, trial.blends))
    if winner:
        cut, winner = _with_best_cut(task, winner)
        model, trained_rows = _answer(table, trial, final)
        model.set_cut(cut)
        entries, control = _run_checks(trial, final, winner, cut, deadline, notes)
    else:
        task = replace(task, moves_cut=False)
        winner = control = _guessing(task, [task.splits[0].held_out])
        model, trained_rows, entries = _fallback(trial), len(task.codes), {task.checks[0]: winner}
    model.labels_ = task.labels

    believed, contrasts = _compare(task, entries, control)
    scores = []
    for check in sorted(entries, key=lambda check: check is not believed):
        entry, first = entries[check], entries[check][0]
        value, error = mean_score(entry), standings.standard_error(task, check, entry)
        scores.append(Score(check.kind, value, error, check.condition, first.learner, first.size))

    entry = entries[believed]
    guesses = _guessing(task, [fit.predictions.rows for fit in entry])
    is_guesswork = math.isfinite(mean_score(guesses)) and standings.is_tied(entry, guesses)
    beats_guessing = bool(final.entries) and not is_guesswork
    rows, probabilities = pooled(entry)
    rows, once = np.unique(rows, return_index=True)  # a small table is dealt into folds twice
    return Result(
        model=model,
        scores=scores,
        contrasts=contrasts,
        baseline_score=mean_score(guesses),
        beats_guessing=beats_guessing,
        is_fallback=not final.entries,
        truth=task.codes[rows],
        predicted=np.concatenate([fit.predictions.codes for fit in entry])[once],
        probabilities=probabilities[once, -1],
        trained_rows=trained_rows,
        leaderboard=standings.leaderboard(task, trial.learners, trial.fits, final, winner),
        measurements=standings.measurements(task, trial.fits),
        outlook=make_outlook(trial, final, winner if final.entries else [], beats_guessing),
        labels=task.classes if task.labels is None else task.labels,
        metric=metric if isinstance(metric, str) else "score",
        scoring=task.scoring,
        summary=table.summary(),
        columns=table.columns,
        file_facts=table.file_facts(),
        warnings=notes,
    )


def _with_best_cut(task: Task, winner: Entry) -> tuple[Cut, Entry]:
    """The cut for the model; and the ``winner``, with no row decided by a cut that saw it."""
    if not task.moves_cut:
        return task.cut, winner
    predicted, judged = task.cross_decided(*pooled(winner)), []
    for fit in winner:
        rows, probabilities = pooled([fit])
        of_fold, predicted = np.split(predicted, [len(rows)])
        predictions = task.judge(rows, probabilities, of_fold)
        judged.append(replace(fit, score=predictions.score, predictions=predictions))
    return task.best_cut(*pooled(winner)), judged


def _answer(table: Table, trial: TimedTrial, final: Standings) -> tuple[Model, int]:
    """The model of the ``final`` members, and how many rows trained it."""
    task, load = trial.task, cache(trial.model_of)
    refits = {fit.learner: [fit] for fit in trial.fits if fit.fold == REFIT and fit.status == "ok"}

    def assembled(members: list[Entry]) -> Model:
        first = load(members[0][0])
        if not trial.blends:
            model = Model(first.steps(task.cleaner))
            model.sharpness_ = usual_sharpness(final.leader)
            return model
        # Rows are cleaned once for all the members, unless one of them reads raw rows.
        cleans_first = not any(load(fits[0]).takes_raw_rows for fits in members)
        blend = Blend([])
        blend.classes_, blend.members_ = task.classes, []
        for fits in members:
            name = fits[0].learner
            weight, sharpness = final.weights[name], usual_sharpness(final.entries[name])
            cleaner = None if cleans_first else task.cleaner
            models = [Pipeline(load(fit).steps(cleaner)) for fit in fits]
            blend.members.append((name, round(weight, 3), round(sharpness, 3), clone(models[0])))
            blend.members_ += [(name, weight / len(fits), sharpness, each) for each in models]
        cleaning = [("clean", task.cleaner)] if cleans_first else []
        return Model([*cleaning, ("model", blend)])

    kept = []  # for each member, its refit if it has one, or else the fits of its folds
    for entry in final.members:
        kept.append(refits.get(entry[0].learner, entry if trial.blends else entry[:1]))
    model = assembled(kept)
    model.must_be_filled_ = Reliance(assembled([entry[:1] for entry in final.members]), table, task)
    return model, task.count_trained((fit.size, fit.fold) for fits in kept for fit in fits)


def _fallback(trial: TimedTrial) -> Model:
    """A model of the commonest class; or an error, if time was not what lacked."""
    errors = {fit.learner: fit.reason for fit in trial.fits if fit.status == "failed"}
    if errors.keys() >= set(trial.learners):
        reasons = "".join(f"\n  {name}: {errors[name]}" for name in trial.learners)
        raise ValueError(f"Every candidate failed:{reasons}")
    task = trial.task
    guess = DummyClassifier().fit(task.X, task.y, task.weights)
    return Model([("clean", task.cleaner), ("model", guess)])


def _run_checks(
    trial: TimedTrial, final: Standings, winner: Entry, cut: Cut, deadline: float, notes: list[str]
) -> tuple[dict[Check, Entry], Entry]:
    """The ``winner``'s fits for each check there is time for; and, to compare, those of the race.

    If it is too dear, the best of the race's fits that there is time for stands in.
    """
    task, members, control = trial.task, final.members, winner
    first, *further = task.checks
    seconds = (deadline - trial.clock()) / SLOWER_SPLIT
    n_folds = sum(len(check.splits) for check in further)
    if further and n_folds * sum(entry[0].cost for entry in members) > seconds:
        control = _stand_in(trial.fits, final, seconds / len(further))
        members = [control]

    with_cut = replace(task, cut=cut, moves_cut=False)
    entries: dict[Check, Entry] = {first: winner} | {check: [] for check in further}
    for fold in range(n_folds):  # every check gets a fold before any gets two
        for check in further:
            if len(entries[check]) == fold < len(check.splits):
                fits = _repeat(trial, members, check, fold, cut, deadline)
                if len(fits) > 1:
                    fits = [standings.blended(with_cut, fits, final.weights)]
                entries[check] += fits
    for check in further:
        if not entries[check]:
            notes.append(f"There is no score {check.condition}: time ran out, or a fit failed.")
            del entries[check]
    return entries, control


def _stand_in(fits: list[Fit], final: Standings, seconds: float) -> Entry:
    """Of the fits near the leader, the best that takes at most ``seconds``, or the cheapest."""
    done = [fit for fit in fits if fit.status == "ok" and fit.learner in final.entries]
    least_score = final.leader[0].score - STAND_IN_GAP
    near = [fit for fit in done if fit.fold == 0 and fit.score >= least_score]
    seconds = max(seconds, min(fit.cost for fit in near))
    first = max((fit for fit in near if fit.cost <= seconds), key=lambda fit: fit.score)
    alike = [fit for fit in done if (fit.learner, fit.size) == (first.learner, first.size)]
    return [first, *(fit for fit in alike if fit.fold > 0)]


def _repeat(
    trial: TimedTrial, members: list[Entry], check: Check, fold: int, cut: Cut, deadline: float
) -> list[Fit]:
    """Every member's fit on a check's fold, or none. They find nothing anew from its rows."""
    fits, index = [], trial.task.checks.index(check)
    for entry in members:
        first = entry[0]
        if deadline - trial.clock() < max(first.cost, LEAST_TIME):
            return []
        found = first.settings, usual_sharpness(entry), cut
        job = Job(first.learner, first.size, fold, math.inf, *found, check=index)
        fits.append(trial.worker.fit(job, deadline))
    return fits if all(fit.status == "ok" for fit in fits) else []


def _compare(task: Task, entries: dict[Check, Entry], control: Entry) -> tuple[Check, list[str]]:
    """The check to believe, and a sentence for each clear gap between two.

    A gap must also show against the ``control``, or it could be a stand-in's to the winner.
    """
    believed, contrasts = task.checks[0], []
    by_kind = {check.kind: check for check in entries}
    alike = entries | {believed: control}
    for strict in entries:
        if strict.versus not in by_kind:
            continue
        lax = by_kind[strict.versus]
        luck = math.hypot(*(standings.luck_of_rows(task, alike[check]) for check in (lax, strict)))
        gap = mean_score(alike[lax]) - mean_score(alike[strict])
        high, low = mean_score(entries[lax]), mean_score(entries[strict])
        if gap > CLEAR_ERRORS * luck and min(gap, high - low) > CLEAR_GAP:
            contrasts.append(f"{high:.2f} {strict.otherwise}, but {low:.2f} {strict.condition}.")
            if strict.can_lead:
                believed = strict
    return believed, contrasts


def _guessing(task: Task, folds: list[np.ndarray]) -> Entry:
    """The results, on these rows, of always giving the classes' shares and the commonest class.

    A metric such as F1 rewards the other of two classes more, and then that is the one to beat.
    """
    counts = np.bincount(task.codes, task.weights, len(task.classes))
    entries = []
    for guess in np.argsort(-counts, kind="stable")[: 2 if task.moves_cut else 1]:
        entry = []
        for rows in folds:
            shares = np.tile(counts / counts.sum(), (len(rows), 1))
            guessed = np.full(len(rows), guess)
            try:
                predictions = task.judge(rows, shares, guessed)
            except Exception:  # the scorer is the user's own, and wants more than predictions
                predictions = Predictions(rows, guessed, shares)
            entry.append(standings.as_fit(FALLBACK, len(task.codes), predictions))
        entries.append(entry)
    return max(entries, key=mean_score)
