"""The search for an SVM's C and gamma, on a table as a user has it."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer

from lib.checks import TableWarning, warn_of
from lib.fitting.pipelines import prepared
from lib.fitting.preparation import make_task
from lib.fitting.task import Scoring, Task
from lib.labels import Answers
from lib.svm import KernelGridSearch, ScreenedSVC
from lib.svm.grid.models import exact_twin, quickest_model
from lib.tables import Table

NO_DEADLINE = 1e6  # seconds, so that no row is left out for want of time


class GridResult(NamedTuple):
    search: KernelGridSearch
    baseline_score: float
    scores: dict[str, float]


def search_svm(
    table: Table,
    estimator: BaseEstimator | None = None,
    *,
    groups: ArrayLike | None = None,
    times: ArrayLike | None = None,
    split: str = "auto",
    folds: int = 3,
    scoring: Scoring = "accuracy",
    scale: bool = True,
    random_state: int = 0,
    **options: Any,
) -> GridResult:
    """Do what ``onbudget grid`` does, on a ``table`` from :func:`~lib.tables.read_table`.

    Parameters
    ----------
    estimator, options
        As for :class:`~lib.svm.KernelGridSearch`. The table's columns are encoded in each fold.
    groups, times, split, scoring
        How rows are split and scored, as for :class:`BudgetSearch`.
    folds, random_state
        The number of folds, unless rows are split by time, and the seed that shuffles them.
    scale
        Whether numbers are standardised.

    Returns
    -------
    search, baseline_score, scores
        The fitted search, whose ``best_estimator_`` takes raw rows and predicts labels as text;
        the score of guessing the commonest class; and the chosen pair's score under each condition,
        such as "on later rows". The first is the search's own.
    """
    table = replace(table, y=table.y.astype(str))
    if (largest := table.y.value_counts().max()) < folds:
        raise ValueError(f"The largest class has {largest} rows, too few for {folds} folds.")
    notes: list[str] = []
    _, task = make_task(
        table,
        groups=groups,
        times=times,
        split=split,
        scoring=scoring,
        budget=NO_DEADLINE,
        seed=random_state,
        notes=notes,
        n_folds=folds,
    )
    warn_of(notes)
    baseline_score = _score_of_guessing(task)

    if estimator is None:
        estimator = quickest_model(task.X, task.codes, random_state)
        if options.get("refit") is False and not isinstance(estimator, ScreenedSVC):
            options.setdefault("check_neighbours", True)  # the pair is still for the exact SVM
    model = prepared(estimator, table.schema, scale=scale)
    search = _fit(KernelGridSearch(model, scoring=task.scoring, **options), task)
    scores = {task.checks[0].condition: search.best_score_}

    if hasattr(search, "exact_results_"):
        model = exact_twin(model)
    chosen = KernelGridSearch(model, **search.best_params_, refit=False, scoring=task.scoring)
    for check in task.checks[1:]:
        with warnings.catch_warnings(action="ignore"):  # the search has given them
            scores[check.condition] = _fit(chosen, task.under(check)).best_score_
    return GridResult(search, baseline_score, scores)


def _fit(search: KernelGridSearch, task: Task) -> KernelGridSearch:
    search.set_params(cv=[(np.sort(split.train), split.held_out) for split in task.splits])
    # A category too rare to be in every fold is no news, and the table has told of its copies.
    with warnings.catch_warnings(action="ignore", category=TableWarning):
        return search.fit(task.raw_X, task.y, task.weights)


def _score_of_guessing(task: Task) -> float:
    """The guess has decisions and no probabilities, like an SVM, so it also tries the metric."""
    scores, n_classes = [], len(task.classes)
    for split in task.splits:
        rows = split.held_out
        commonest = np.bincount(task.codes[split.train], task.weights_of(split.train)).argmax()
        decisions = np.zeros(len(rows) if n_classes == 2 else (len(rows), n_classes))
        guess = Answers(task.classes, task.classes[[commonest] * len(rows)], decisions=decisions)
        options = {} if task.weights is None else {"sample_weight": task.weights[rows]}
        try:
            scores.append(get_scorer(task.scoring)(guess, rows, task.y[rows], **options))
        except AttributeError as error:
            raise ValueError("That score needs probabilities, which an SVM lacks.") from error
    return float(np.mean(scores))
