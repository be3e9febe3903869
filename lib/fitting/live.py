"""A trial that fits real classifiers, and learning curves measured with it."""

import warnings
from collections.abc import Iterable, Mapping

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import check_scoring
from sklearn.utils import check_consistent_length, column_or_1d

from lib.checks import Count, check
from lib.curves import Measurement, Trial, schedule
from lib.fitting.evaluator import Candidate, Evaluator, Job, seeded
from lib.fitting.scoring import Scoring
from lib.fitting.splits import Split, as_matrix, cut_rows
from lib.fitting.task import Task, meta_features
from lib.labels import Rows
from lib.leaks import find_copies


class LiveTrial(Trial):
    """A trial that trains on nested, stratified samples and scores on one held-out part.

    A measurement costs the seconds taken to fit and to score. A learner that raises an exception
    gets the status ``"failed"``. Fits run in this process, with no time limit. Copies of a
    row stay on one side of the split.

    Parameters
    ----------
    learners
        ``{name: scikit-learn classifier}``. Each is cloned before it is fitted.
    X, y
        The table (an array, DataFrame or sparse matrix) and its labels.
    validation_share
        The share of the rows held out for scoring.
    scoring
        A scikit-learn scorer or its name.
    random_state
        Seeds the split and the samples, and any learner whose own ``random_state`` is None.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from lib.search import LiveTrial
    >>> trial = LiveTrial({"bayes": GaussianNB()}, *load_wine(return_X_y=True), random_state=0)
    >>> trial.measure("bayes", 64).status
    'ok'
    """

    def __init__(
        self,
        learners: Mapping[str, BaseEstimator],
        X: Rows,
        y: ArrayLike,
        *,
        validation_share: float = 0.25,
        scoring: Scoring = "accuracy",
        random_state: int | None = None,
    ) -> None:
        if not isinstance(learners, Mapping) or not learners:
            raise ValueError("learners must be a dict of at least one {name: classifier}.")
        check_consistent_length(X, y)
        X, labels = as_matrix(X), column_or_1d(y)
        codes, classes = pd.factorize(labels)
        if len(classes) < 2:
            raise ValueError(f"Classification needs two classes, but y holds {classes.tolist()}.")
        n_rows = round(len(labels) * (1 - validation_share))
        if not 0 < n_rows < len(labels):
            raise ValueError(
                f"validation_share={validation_share!r} leaves none of the {len(labels)} rows "
                "for training or none for validation."
            )
        super().__init__(learners, n_rows, meta_features(X, labels, n_rows))
        candidates = {}
        for name, model in learners.items():
            check_scoring(model, scoring)
            candidates[name] = Candidate(seeded(model, random_state), takes_raw_rows=True)
        split = Split(*cut_rows(labels, [n_rows], random_state, find_copies(X, labels)))
        self._evaluator = Evaluator(Task(X, codes, classes, [split], scoring), candidates)
        self.validation_size = len(split.held_out)

    def _run(self, learner: str, size: int, seconds: float | None) -> Measurement:
        fit, _ = self._evaluator.evaluate(Job(learner, size))
        return fit


def measure_curves(
    learners: Mapping[str, BaseEstimator],
    X: Rows,
    y: ArrayLike,
    *,
    dataset: str = "table",
    sizes: Iterable[int] | None = None,
    n_runs: int = 1,
    validation_share: float = 0.25,
    scoring: Scoring = "accuracy",
    random_state: int | None = None,
) -> pd.DataFrame:
    """The learning curves of ``learners`` on one table, in tidy form, named ``dataset``.

    Each of the ``n_runs`` has its own split. ``sizes`` defaults to the whole
    :func:`~lib.curves.schedule`. ``X``, ``y``, ``validation_share``, ``scoring`` and
    ``random_state`` are as in :class:`LiveTrial`. A failed fit has no score, and its ``reason`` in
    that column.
    """
    check("n_runs", n_runs, Count)
    wanted = None if sizes is None else list(sizes)
    rows = []
    for run in range(n_runs):
        seed = None if random_state is None else random_state + run
        trial = LiveTrial(
            learners, X, y, validation_share=validation_share, scoring=scoring, random_state=seed
        )
        for size in schedule(trial.n_rows) if wanted is None else wanted:
            for learner in learners:
                trial.measure(learner, size)
        rows += [
            (dataset, m.learner, m.size, run, m.score, m.cost, trial.validation_size, m.reason)
            for m in trial.log
        ]
    columns = ["dataset", "learner", "size", "run", "score", "time", "validation_size", "reason"]
    frame = pd.DataFrame(rows, columns=columns)
    for learner, fits in frame.groupby("learner"):
        if fits["score"].isna().all():
            warnings.warn(
                f"Every fit of {learner!r} failed. {fits['reason'].iloc[-1]}", stacklevel=2
            )
    return frame
