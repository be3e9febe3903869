"""A cross-validated search for C and gamma: a quick map, an exact climb, and an exact refit."""

import time
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from lib.checks import Positive, TableWarning, check, check_fields, warn_of
from lib.labels import (
    accuracy,
    are_odd,
    checked_weights,
    find_classes,
    for_libsvm,
    label_array,
    matched_labels,
)
from lib.leaks import find_copies, splits_keeping_copies
from lib.svm.grid.cells import Search, score_cells
from lib.svm.grid.models import (
    exact_twin,
    final_step,
    fit_with_weights,
    model_to_check,
    model_to_refit,
    quickest_model,
)
from lib.svm.grid.results import as_cv_results, cheapest_tie, climb, top_score, warn_of_edges
from lib.svm.loops.compiler import say_once_if_uncompiled

DEFAULT_C = tuple(2.0**power for power in range(-3, 10, 2))
DEFAULT_GAMMA = tuple(2.0**power for power in range(-11, 2, 2))


def _refits(search: "KernelGridSearch") -> bool:
    return search.refit is not False


@dataclass(repr=False, eq=False)
class KernelGridSearch(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Choose an SVM's C and gamma by cross-validation, sooner than ``GridSearchCV`` does.

    An approximate SVM scores every cell of the grid. From its choice, the exact SVM climbs to a
    cell that no neighbour beats, and is refitted there.

    With ``RandomFeatureSVC``, all values of C share each gamma's features. With ``ScreenedSVC``
    the search is exact: all cells share the rows' distances, and each C starts from the last.
    Other estimators are fitted cell by cell. Under ``joblib.parallel_config(backend="dask")``,
    the search runs on that cluster, and the refit here.

    Parameters
    ----------
    estimator
        A classifier with parameters ``C`` and ``gamma``, or a pipeline that ends in one. The
        earlier steps are fitted within each fold. None takes ``ScreenedSVC`` for a small table,
        and 512 random features for a large one.
    C, gamma
        The values to try. By default, odd powers of two: 2^-3 to 2^9, and 2^-11 to 2^1.
    cv, scoring, n_jobs
        As in scikit-learn's ``GridSearchCV``, with one score. Copies of a row stay on one side
        of every split.
    refit
        True for the exact SVM: ``ScreenedSVC`` with the RBF kernel, and otherwise ``SVC``.
        ``"screened"`` insists on the first, and ``"exact"`` takes ``SVC`` after an approximate
        search. ``"approximate"`` refits ``estimator``. It may also be any other classifier with
        ``C`` and ``gamma``, or False.
    prefer_cheap
        Among the pairs within one standard error of the best, take the smallest C, which an
        exact solver fits soonest. False takes the best score.
    check_neighbours
        Whether the exact SVM climbs from the approximation's choice. ``"auto"`` climbs if the
        refit is exact.
    verbose
        Show progress on standard error.

    Attributes
    ----------
    best_params_, best_score_, best_index_
        The chosen pair, its mean score (the exact SVM's, after a climb), and its position in
        ``cv_results_``.
    best_estimator_, refit_time_
        The refitted model, and the seconds that took.
    cv_results_
        As in scikit-learn, and ``tied_with_best``. Cells that share work share its time equally.
    exact_results_, check_time_
        After a climb: the same table for the cells that it scored, and the seconds that took.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm import KernelGridSearch
    >>> X, y = make_moons(400, noise=0.2, random_state=0)
    >>> KernelGridSearch(C=[10], gamma=[0.001, 2, 1000]).fit(X, y).best_params_
    {'C': 10.0, 'gamma': 2.0}
    """

    estimator: BaseEstimator | None = None
    C: Sequence[float] = DEFAULT_C
    gamma: Sequence[float] = DEFAULT_GAMMA
    cv: int | BaseCrossValidator | Iterable = 3
    refit: bool | str | BaseEstimator = True
    _: KW_ONLY
    scoring: str | Callable[..., float] | None = None
    prefer_cheap: bool = False
    check_neighbours: bool | Literal["auto"] = "auto"
    n_jobs: int | None = None
    verbose: int = 0

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search, climb and refit, on the rows ``X`` and their labels ``y``.

        ``sample_weight`` counts in both training and scoring. ``groups`` gives each row's group,
        for a ``cv`` such as ``GroupKFold``.
        """
        check_fields(self)
        say_once_if_uncompiled()  # here, as the cells' warnings are caught
        for stale in ("best_estimator_", "refit_time_", "exact_results_", "check_time_"):
            self.__dict__.pop(stale, None)
        search = self._search(X, y, sample_weight, groups)
        Cs, gammas = _axis("C", self.C), _gamma_axis(search.estimator, self.gamma)
        refitted = model_to_refit(search.estimator, self.refit)
        wanted = refitted
        if refitted is None and self.estimator is None:  # the pair is still for the exact SVM
            wanted = exact_twin(search.estimator)
        checker = model_to_check(search.estimator, wanted, self.check_neighbours)

        fits = self._score_cells(search, Cs, gammas)
        self.cv_results_ = results = as_cv_results(fits)
        if checker is not None:
            start = time.perf_counter()
            score_exactly = partial(self._score_cells, search._replace(estimator=checker))
            fits = climb(score_exactly, results["params"][cheapest_tie(results)], Cs, gammas)
            self.exact_results_ = results = as_cv_results(fits)
            self.check_time_ = time.perf_counter() - start

        best = cheapest_tie(results) if self.prefer_cheap else top_score(results)
        self.best_params_ = results["params"][best]
        self.best_score_ = float(results["mean_test_score"][best])
        self.best_index_ = self.cv_results_["params"].index(self.best_params_)
        _warn_of_limits(fits)
        warn_of_edges(self.best_params_, Cs, gammas)

        if refitted is not None:
            start = time.perf_counter()
            refitted = self._for_labels(refitted)
            final_step(refitted).set_params(**self.best_params_)
            self.best_estimator_ = fit_with_weights(refitted, search.X, search.y, search.weights)
            self.refit_time_ = time.perf_counter() - start
        return self

    @available_if(_refits)
    def predict(self, X: ArrayLike) -> np.ndarray:
        """The refitted model's predictions for the rows ``X``."""
        check_is_fitted(self, "best_estimator_")
        predictions = self.best_estimator_.predict(for_libsvm(X))
        return self.classes_[predictions] if self._coded else predictions

    @available_if(_refits)
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The refitted model's scores for the rows ``X``."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.decision_function(for_libsvm(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The refitted model's ``scoring`` on the rows ``X`` and their labels ``y``.

        ``sample_weight`` says how much each row counts.
        """
        check_is_fitted(self, "best_estimator_")
        labels = matched_labels(y, self.classes_)
        if self._coded:
            labels = pd.Index(self.classes_).get_indexer(labels)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(self._scorer()(self.best_estimator_, for_libsvm(X), labels, **weights))

    @property
    def n_features_in_(self) -> int:
        """The number of features that the refitted model takes."""
        return self.best_estimator_.n_features_in_

    def _search(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> Search:
        X, labels = indexable(for_libsvm(X), label_array(y))
        weights = None if sample_weight is None else checked_weights(sample_weight, len(labels))
        self.classes_ = find_classes(labels)
        self._coded = are_odd(self.classes_)
        codes = pd.Index(self.classes_).get_indexer(labels)
        notes: list[str] = []
        originals = find_copies(X, codes, notes)
        warn_of(notes, TableWarning)
        splits = dict(enumerate(splits_keeping_copies(self.cv, X, codes, groups, originals)))
        self.n_splits_ = len(splits)
        estimator = quickest_model(X, codes) if self.estimator is None else self.estimator
        return Search(
            estimator, X, codes if self._coded else labels, weights, splits, self._scorer()
        )

    def _score_cells(self, search: Search, Cs: list[float], gammas: list[float]) -> pd.DataFrame:
        search = search._replace(estimator=self._for_labels(search.estimator))
        return score_cells(search, Cs, gammas, self.n_jobs, bool(self.verbose))

    def _scorer(self) -> Callable[..., float]:
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError("scoring must name one score.")
        if self.scoring in (None, "accuracy"):
            return accuracy
        return check_scoring(self.estimator, self.scoring)

    def _for_labels(self, model: BaseEstimator) -> BaseEstimator:
        """A fresh copy, whose class weights name the labels that it will be given."""
        model = clone(model)
        weights = final_step(model).get_params().get("class_weight")
        if self._coded and isinstance(weights, dict):
            coded = {code: weights.get(name, 1) for code, name in enumerate(self.classes_.tolist())}
            final_step(model).set_params(class_weight=coded)
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = (
            self.estimator is None or get_tags(self.estimator).input_tags.sparse
        )
        return tags


def _axis(name: str, values: Iterable[float]) -> list[float]:
    """The distinct values, in increasing order."""
    values = list(values) if isinstance(values, Iterable) else [values]
    if not values:
        raise ValueError(f"{name} must hold at least one value.")
    for value in values:
        check(f"Each {name}", value, Positive)
    return sorted({float(value) for value in values})


def _gamma_axis(estimator: BaseEstimator, values: Iterable[float]) -> list[float]:
    """As ``_axis``, but with one value if the estimator's kernel has no gamma."""
    gammas = _axis("gamma", values)
    kernel = getattr(final_step(estimator), "kernel", "rbf")
    if len(gammas) > 1 and (callable(kernel) or kernel in ("linear", "precomputed")):
        name = "A kernel that is a function" if callable(kernel) else f"kernel={kernel!r}"
        message = f"{name} ignores gamma, so only C is searched. Give one gamma to silence this."
        warnings.warn(message, stacklevel=3)
        return gammas[:1]
    return gammas


def _warn_of_limits(fits: pd.DataFrame) -> None:
    if fits["limited"].any():
        warnings.warn(
            f"{fits['limited'].sum()} of the {len(fits)} fits met a limit of their solver, so "
            "their cells may score below the exact SVM.",
            ConvergenceWarning,
            stacklevel=3,
        )
