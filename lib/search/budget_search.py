"""Choose and fit a classifier within a time budget."""

import math
import sys
import time
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lib.checks import Positive, Probability, check_fields, check_selector, warn_of
from lib.curves import Curves, Selector
from lib.fitting.evaluator import Evaluator, Fit
from lib.fitting.model import spread
from lib.fitting.preparation import make_task
from lib.fitting.scoring import Scoring
from lib.fitting.task import REFIT
from lib.fitting.worker import Worker
from lib.labels import Rows, matched_labels
from lib.search.conclusion import conclude, time_for_checks
from lib.search.model_files import new_folder
from lib.search.portfolio import FAVOURITES, Distributions, Params, configurations, make_candidates
from lib.search.prior import prior_for
from lib.search.race import Race, TimedTrial
from lib.search.result import Result, ScoreWarning
from lib.selection import Progressive
from lib.tables import Table
from lib.tables.frames import to_pandas

WINDING_UP = 0.05  # seconds, to make the tables


@dataclass(repr=False, eq=False)
class BudgetSearch(ClassifierMixin, BaseEstimator):
    """Try classifiers on your table until time is up, and blend the best.

    Fits run in a process that is killed if it hangs, or takes too much memory. Ctrl-C ends the
    search and keeps the best model so far.

    Parameters
    ----------
    time_budget
        Seconds for the whole of ``fit``. From 2 up, it is kept to within 5% or half a second.
    candidates
        ``{name: classifier}``; by default, fifteen of ours. Each gets cleaned, imputed and
        one-hot encoded rows, unless it is a pipeline whose first step reads columns itself.
        An ``LGBMClassifier`` gets categories as codes, and gaps as they are.
    selector
        Any ``selector(trial, prior)``. By default, :class:`~lib.selection.Progressive`. It
        chooses the learners and their rows on the first fold. Further folds go to those that could
        change the answer.
    scoring
        A scikit-learn scorer or its name. For a name such as ``"f1"``, the positive class is
        the one written 1, or else the second in sorted order.
    n_jobs
        The threads for each fit: by default one, and -1 for all cores.
    random_state
        Seeds the splits and the learners. What fits into the time can still vary.
    cv
        A scikit-learn splitter or number of folds. By default, five to ten stratified folds.
    prior
        Curves for the selector to learn from; by default, those that we measured.
    memory_limit
        The megabytes that a fit may take; by default, half of what is free.
    verbose
        Print each result to standard error as it comes.
    ensemble
        Whether the answer may be a blend. ``"auto"`` blends the default candidates, and not your
        own. A blend averages the models of its folds; a single winner is trained again on all rows.
    split
        ``"auto"`` looks for a time and for entities, such as patients, and also scores the winner
        on later rows and on new entities. It splits rows that are in date order by time.
        ``"random"`` says that new rows will be drawn like the old, so neither is looked for.
    threshold
        Of two classes, the second is predicted when it is at least this probable. ``"auto"``
        chooses the cut, or weights for more classes, if the metric depends on it, as balanced
        accuracy and F1 do. With None, the likeliest class is predicted.
    spaces
        ``{name: distributions}`` for any of the ``candidates``, each as ``RandomizedSearchCV``
        takes them. Configurations drawn from its space, ``"name #1"`` and so on, take a
        candidate's place: about 30 in all for 10 seconds, and ten times as many for 1,000.
        The first is the nearest to the candidate's own settings.

    Attributes
    ----------
    best_estimator_
        A fitted pipeline that takes raw rows, and gives probabilities.
    best_name_, best_score_
        The winner and its validation score, which is optimistic because it also chose the winner.
        It is the score on later rows where that is clearly lower.
    best_params_
        What was drawn from ``spaces`` for the winner, or for a blend's heaviest member.
    scores_, contrasts_
        ``{kind of split: score}``, with ``best_score_`` first; a sentence for each clear gap.
    threshold_
        The probability from which the second of two classes is predicted; None with more classes.
    baseline_score_, beats_guessing_
        The score of always guessing one class, on the same rows; whether the winner's is
        significantly higher.
    leaderboard_
        One row for each candidate, the winner first, with its ``weight`` in the answer, and any
        ``params`` that were drawn for it.
    measurements_
        Every fit, in order.
    trained_rows_
        The rows that trained ``best_estimator_``: all of them, if there was time.
    confusion_matrix_
        The winner's validation counts, true classes by predicted ones; None for a fallback.
    outlook_
        In words: whether more ``"rows"`` or more ``"time"`` would help, and how long
        ``"all rows"`` would take.
    columns_, warnings_
        The kind of each column, and all that was warned of.
    result_
        All of these in one object, which is what is reported and saved.
    fit_time_
        The seconds that ``fit`` took.
    is_fallback_
        True if no candidate finished, so that the model only predicts the commonest class.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from lib import BudgetSearch
    >>> X, y = load_wine(return_X_y=True)
    >>> search = BudgetSearch(60, {"bayes": GaussianNB()}, random_state=0).fit(X, y)
    >>> search.best_name_, search.predict(X[:2]).tolist()
    ('bayes', [0, 0])
    """

    time_budget: Positive = 60
    candidates: dict[str, BaseEstimator] | None = None
    selector: Selector | None = None
    scoring: Scoring = "accuracy"
    n_jobs: int | None = None
    random_state: int | np.random.RandomState | None = None
    _: KW_ONLY
    cv: BaseCrossValidator | int | None = None
    prior: Curves | None = None
    memory_limit: Positive | None = None
    verbose: int = 0
    ensemble: bool | Literal["auto"] = "auto"
    split: Literal["auto", "random"] = "auto"
    threshold: Probability | Literal["auto"] | None = "auto"
    spaces: dict[str, Distributions] | None = None

    def fit(
        self,
        X: Rows | Table,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Search. ``X`` may also be a :class:`~lib.tables.Table`, which holds ``y``.

        Rows of one of the ``groups``, and copies of a row, are never split between training and
        validation. Each row counts by its ``sample_weight``, in training and in the scores.
        With ``times``, which are dates or numbers, models are scored on the latest rows.
        """
        start = time.monotonic()
        self._check_parameters()
        X = to_pandas(X)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        are_ours, n_threads = self.candidates is None, effective_n_jobs(self.n_jobs or 1)
        notes: list[str] = []

        models = self.candidates
        params: dict[str, Params] = {}
        if self.spaces is not None:
            models, params = configurations(models, self.spaces, self.time_budget, seed)
        table, task = make_task(
            X,
            y,
            groups=groups,
            times=times,
            split=self.split,
            scoring=self.scoring,
            budget=self.time_budget,
            seed=seed,
            notes=notes,
            weights=sample_weight,
            cv=self.cv,
            threshold=self.threshold,
            reads_text=are_ours,
            scales_weights=are_ours,
        )
        candidates = make_candidates(models, table.schema, task, n_threads, seed, notes)
        prior = prior_for(candidates, self.prior, self.scoring, are_ours, notes)
        # Whoever read a Table has seen its warnings.
        warn_of(notes if isinstance(X, Table) else table.warnings + notes)

        blends = are_ours if self.ensemble == "auto" else bool(self.ensemble)
        evaluator = Evaluator(task, candidates, keeps_predictions=True, blended=blends)
        most_bytes = None if self.memory_limit is None else self.memory_limit * 2**20
        with Worker(evaluator, n_threads, most_bytes) as worker:
            result = self._search(table, worker, prior, start)
        if params:
            board = result.leaderboard
            board["params"] = [params.get(name, {}) for name in board["learner"]]
        warn_of(result.warnings)
        warned = table.warnings + notes + result.warnings
        self._publish(replace(result, warnings=warned, seconds=time.monotonic() - start), X)
        warn_of(self.result_.cautions(), ScoreWarning)
        return self

    def _search(self, table: Table, worker: Worker, prior: Curves, start: float) -> Result:
        """Race the candidates, and conclude in the time that the race has left."""
        deadline = start + self.time_budget - WINDING_UP
        end_of_race = deadline - time_for_checks(worker.evaluator.task, self.time_budget)
        trial = TimedTrial(worker, start, end_of_race)
        if self.candidates is None:
            trial.favourites = tuple(name for name in FAVOURITES if name in trial.learners)
        if self.spaces is not None:
            trial.favourites = tuple(f"{name} #1" for name in self.spaces)
        if self.verbose:
            trial.listeners.append(_print_progress)
        try:
            Race(trial).run(self.selector or Progressive(), prior)
            result = conclude(table, trial, self.scoring, deadline)
        except KeyboardInterrupt:
            worker.stop()
            result = conclude(table, trial, self.scoring, deadline=-math.inf)
            result.warnings.insert(0, "The search was interrupted. This is the best model so far.")
        n_tried, n_all = len({fit.learner for fit in trial.fits}), len(trial.learners)
        if self.candidates and not self.selector and 0 < n_tried < n_all / 2:
            result.warnings.append(f"There was time to try only {n_tried} of {n_all} candidates.")
        return result

    def predict(self, X: Rows, *, allow_empty: bool = False) -> np.ndarray:
        """The winner's predictions for the rows ``X``, as the labels were given.

        Without ``allow_empty``, it refuses rows with a wholly empty column that it leans on.
        """
        check_is_fitted(self)
        return self.best_estimator_.predict(to_pandas(X), allow_empty=allow_empty)

    def predict_proba(self, X: Rows, *, allow_empty: bool = False) -> np.ndarray:
        """The probability of each of ``classes_``. ``X`` and ``allow_empty`` are as above."""
        check_is_fitted(self)
        probabilities = self.best_estimator_.predict_proba(to_pandas(X), allow_empty=allow_empty)
        return spread(probabilities, self.best_estimator_.classes_, self.classes_, 0)

    @available_if(lambda self: hasattr(getattr(self, "best_estimator_", 0), "decision_function"))
    def decision_function(self, X: Rows) -> np.ndarray:
        """The winner's scores for the rows ``X``, if it has any."""
        return self.best_estimator_.decision_function(to_pandas(X))

    def forecast(self, rows: ArrayLike) -> pd.DataFrame:
        """What the winner's learning curve says of each of these numbers of training ``rows``.

        The ``score`` should lie from ``low`` to ``high`` four times in five. They are NaN if the
        curve cannot tell. ``seconds`` is the time to train and score each member once.
        """
        check_is_fitted(self)
        return self.result_.outlook.forecast(rows)

    @property
    def outlook_(self) -> dict[str, str]:
        return self.result_.outlook.sentences()

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the model and its report into a new ``folder``, as ``onbudget select --out`` does.

        ``overwrite`` replaces earlier results there. :func:`load_model` opens the model again.
        """
        from lib.search.report import write_results  # it loads matplotlib

        check_is_fitted(self)
        with new_folder(Path(folder).expanduser(), overwrite) as draft:
            write_results(self.result_, draft)

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The winner's ``scoring`` on rows ``X`` with labels ``y`` and any ``sample_weight``."""
        check_is_fitted(self)
        if self.scoring == "accuracy":
            return self.best_estimator_.score(to_pandas(X), y, sample_weight)
        model, labels = copy(self.best_estimator_), matched_labels(y, self.classes_)
        if model.labels_ is not None:  # a scorer would refuse them, so it gets their positions
            model.labels_, labels = None, pd.Index(self.classes_).get_indexer(labels)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        scorer = check_scoring(model, self.result_.scoring)
        return float(scorer(model, to_pandas(X), labels, **weights))

    def _check_parameters(self) -> None:
        check_fields(self)
        if self.selector is not None:
            check_selector("selector", self.selector)
        if not (isinstance(self.scoring, str) or callable(self.scoring)):
            raise ValueError(f"scoring must be one scorer or its name, not {self.scoring!r}.")
        if not isinstance(self.prior, Curves | None):
            raise ValueError(f"prior must be Curves, as read_study gives, not {self.prior!r}.")
        if self.prior is not None and not self.prior.timed:
            raise ValueError("prior must have times: a search plans in seconds.")
        check_scoring(DummyClassifier(), self.scoring)

    def _publish(self, result: Result, X: Rows | Table) -> None:
        """Give the ``result`` scikit-learn's names."""
        self.result_ = result
        self.best_estimator_ = result.model
        self.best_name_ = result.name
        self.best_score_ = result.score
        self.best_params_ = result.leaderboard.nlargest(1, "weight").iloc[0].get("params", {})
        self.scores_ = {score.kind: score.value for score in result.scores}
        self.contrasts_ = result.contrasts
        self.threshold_ = result.threshold
        self.baseline_score_ = result.baseline_score
        self.beats_guessing_ = result.beats_guessing
        self.leaderboard_ = result.leaderboard
        self.measurements_ = result.measurements
        self.trained_rows_ = result.trained_rows
        self.confusion_matrix_ = result.confusion_matrix
        self.warnings_ = result.cautions() + result.warnings
        self.fit_time_ = result.seconds
        self.is_fallback_ = result.is_fallback
        self.classes_ = result.labels
        self.columns_ = result.columns
        self.n_features_in_ = result.summary["features"]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = X.columns.to_numpy(object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.non_deterministic = True  # what fits into the time varies
        return tags


def _print_progress(fit: Fit) -> None:
    where = "refit" if fit.fold == REFIT else f"fold {fit.fold + 1}"
    line = f"{fit.finished_at:6.1f} s  {fit.learner:31}{where:8}{fit.size:>9,} rows  "
    outcome = fit.reason or ("" if fit.fold == REFIT else f"{fit.score:.4f}")
    print(line + outcome, file=sys.stderr, flush=True)
