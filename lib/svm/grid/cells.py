"""Scoring a grid's cells: in batches that keep together the cells that share work."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing  # public, in spite of its name

from lib.labels import Answers, checked_weights, for_libsvm
from lib.leaks import Sides
from lib.svm.base import checked_rows, class_weights, make_problem, predicted_labels
from lib.svm.exact.pairs import exact_grid
from lib.svm.grid.models import final_step, fit_with_weights
from lib.svm.kernels import stack
from lib.svm.random_features import RandomFeatureSVC, feature_path, feature_scores
from lib.svm.screened import ScreenedSVC


class Search(NamedTuple):
    """What all the batches share."""

    estimator: BaseEstimator
    X: ArrayLike
    y: np.ndarray
    weights: np.ndarray | None
    splits: dict[int, Sides]  # each fold's training and held-out rows
    scorer: Callable[..., float]


class Batch(NamedTuple):
    folds: list[int]
    gammas: list[float]
    Cs: list[float]
    verbose: bool = False


# A cell's model on one fold, and whether its solver met a limit. They come in the order of
# product(folds, gammas, Cs).
Fitted = tuple[BaseEstimator, bool]


def score_cells(
    search: Search, Cs: list[float], gammas: list[float], n_jobs: int | None, verbose: bool
) -> pd.DataFrame:
    """A row for each C, gamma and fold, with its score, its times and whether it met a limit."""
    whole = Batch(list(search.splits), gammas, Cs, verbose)
    rows = []
    for finished in _run_all(search, _plan_batches(search, whole, n_jobs), n_jobs):
        rows += finished
        if verbose:
            _show_progress(len(rows), len(search.splits) * len(gammas) * len(Cs), "fits")
    return pd.DataFrame(rows)


def _plan_batches(search: Search, whole: Batch, n_jobs: int | None) -> list[Batch]:
    folds = [[fold] for fold in whole.folds]
    gammas = [[gamma] for gamma in whole.gammas]
    Cs = [[C] for C in whole.Cs]
    alone = not hasattr(get_active_backend()[0], "client") and effective_n_jobs(n_jobs) == 1
    model = final_step(search.estimator)
    if isinstance(model, RandomFeatureSVC | ScreenedSVC):
        Cs = [whole.Cs]
    if isinstance(model, ScreenedSVC):
        if alone:
            gammas = [whole.gammas]
        if model is search.estimator:  # in a pipeline, each fold has distances of its own
            folds = [whole.folds]
    return [Batch(*cells, whole.verbose and alone) for cells in product(folds, gammas, Cs)]


def _run_all(search: Search, batches: list[Batch], n_jobs: int | None) -> Iterator[list[dict]]:
    """Each batch's rows, in any order, from where joblib is set to run them."""
    backend, _ = get_active_backend()
    if not hasattr(backend, "client"):
        calls = (delayed(_run_batch)(search, batch) for batch in batches)
        yield from Parallel(n_jobs, return_as="generator")(calls)
        return
    # Use the Dask backend's client directly. joblib would scatter the data, and the search would
    # fail if the only worker that held them died.
    from lib.cluster_jobs import run_jobs

    with backend.retrieval_context():  # inside a worker, this frees its thread for the batches
        yield from run_jobs(backend.client, _run_batch, search, batches, **backend.submit_kwargs)


def _run_batch(search: Search, batch: Batch) -> list[dict]:
    start = time.perf_counter()
    search = _prepared(search, batch)
    if isinstance(search.estimator, ScreenedSVC):
        fitted = _fit_exact(search, batch)
    elif isinstance(search.estimator, RandomFeatureSVC):
        fitted = _fit_features(search, batch)
    else:
        fitted = _fit_alone(search, batch)
    trained = time.perf_counter()

    rows = []
    models = iter(fitted)
    for fold, (_, held_out) in search.splits.items():
        X, y, weights = _take(search, held_out)
        options = {} if weights is None else {"sample_weight": weights}
        for gamma, C in product(batch.gammas, batch.Cs):
            model, limited = next(models)
            score = search.scorer(model, X, y, **options)
            rows.append({"C": C, "gamma": gamma, "fold": fold, "score": score, "limited": limited})
    for row in rows:
        row["fit_time"] = (trained - start) / len(rows)
        row["score_time"] = (time.perf_counter() - trained) / len(rows)
    return rows


def _prepared(search: Search, batch: Batch) -> Search:
    """The search on the batch's folds alone, after any earlier steps of a pipeline."""
    model = clone(search.estimator)
    final_step(model).set_params(C=batch.Cs[0], gamma=batch.gammas[0])
    splits = {fold: search.splits[fold] for fold in batch.folds}
    if not isinstance(model, Pipeline) or len(model) == 1:
        return search._replace(estimator=final_step(model), splits=splits)

    [(fold, (train, held_out))] = splits.items()
    steps = model[:-1]
    X_train = steps.fit_transform(_safe_indexing(search.X, train), search.y[train])
    X = stack(X_train, steps.transform(_safe_indexing(search.X, held_out)))
    rows = np.concatenate([train, held_out])
    weights = None if search.weights is None else search.weights[rows]
    split = np.arange(len(train)), np.arange(len(train), len(rows))
    return Search(model[-1], for_libsvm(X), search.y[rows], weights, {fold: split}, search.scorer)


def _fit_exact(search: Search, batch: Batch) -> list[Fitted]:
    """All cells share the rows' distances, and each C starts from the last one's solution."""
    model = search.estimator
    classes, labels = np.unique(search.y, return_inverse=True)
    weights = checked_weights(search.weights, len(labels))
    fold_weights = []
    for train, _ in search.splits.values():
        counts = np.bincount(train, minlength=len(labels))
        by_class = class_weights(model.class_weight, classes, labels, counts)
        fold_weights.append(counts * weights * by_class[labels])
    folds = exact_grid(
        checked_rows(search.X),
        labels,
        fold_weights,
        [held_out for _, held_out in search.splits.values()],
        batch.Cs,
        batch.gammas,
        model.solver_settings(),
        _show_progress if batch.verbose and len(classes) > 2 else None,
    )
    return [
        (_answers(classes, decisions, whole_votes=not model.break_ties), limited)
        for fold in folds
        for decisions, limited in zip(fold.decisions, fold.unconverged, strict=True)
    ]


def _fit_features(search: Search, batch: Batch) -> list[Fitted]:
    """All values of C share one gamma's features."""
    model = search.estimator
    [(train, held_out)] = search.splits.values()
    X, y, weights = _take(search, train)
    classes = np.unique(search.y)
    labels = np.searchsorted(classes, y)
    problem = make_problem(checked_rows(X), labels, classes, weights, model.class_weight)
    path = feature_path(problem, batch.Cs, batch.gammas[0], model)
    X_held_out = checked_rows(_safe_indexing(search.X, held_out))
    decisions = feature_scores(X_held_out, path.features, path.models, len(classes))
    return [
        (_answers(classes, scores), bool(path.limits(linear)))
        for scores, linear in zip(decisions, path.models, strict=True)
    ]


def _fit_alone(search: Search, batch: Batch) -> list[Fitted]:
    [(train, _)] = search.splits.values()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model = fit_with_weights(search.estimator, *_take(search, train))
    limited = False
    for warning in caught:
        if warning.category is ConvergenceWarning:
            limited = True
        else:
            warnings.warn(warning.message, stacklevel=1)
    return [(model, limited)]


def _take(search: Search, rows: np.ndarray) -> tuple[ArrayLike, np.ndarray, np.ndarray | None]:
    weights = None if search.weights is None else search.weights[rows]
    return _safe_indexing(search.X, rows), search.y[rows], weights


def _show_progress(done: int, total: int, things: str = "pairs of classes") -> None:
    end = "\n" if done == total and things == "fits" else ""
    print(f"\r{done} of {total} {things}".ljust(36), end=end, file=sys.stderr, flush=True)


def _answers(classes: np.ndarray, scores: np.ndarray, whole_votes: bool = False) -> Answers:
    """Stands in for the model that gave the held-out rows these ``scores``."""
    decisions = scores[:, 0] if scores.shape[1] == 1 else scores
    return Answers(classes, predicted_labels(classes, decisions, whole_votes), decisions=decisions)
