"""The models of a grid search: the one that searches, the one that checks, and the refit."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from lib.checks import check_choice
from lib.svm.random_features import RandomFeatureSVC
from lib.svm.screened import ScreenedSVC

# The whole exact grid is about as quick as a rough map and a climb up to ten rows for each column,
# since its cells share the distances. EXACT_ROWS bounds that number below and above.
EXACT_ROWS, EXACT_CLASSES = (1500, 8000), 10


def quickest_model(
    X: ArrayLike, y: np.ndarray, random_state: int = 0
) -> ScreenedSVC | RandomFeatureSVC:
    """The model to search the rows ``X`` and labels ``y`` with, on the way to an exact SVM."""
    if len(y) <= np.clip(10 * np.shape(X)[-1], *EXACT_ROWS) and len(np.unique(y)) <= EXACT_CLASSES:
        return ScreenedSVC(random_state=random_state)
    return RandomFeatureSVC(n_components=512, epochs=3, random_state=random_state)


def model_to_refit(
    estimator: BaseEstimator, refit: bool | str | BaseEstimator
) -> BaseEstimator | None:
    """The unfitted model, if any, that ``KernelGridSearch``'s ``refit`` stands for."""
    _check_parameters("estimator", estimator)
    if isinstance(refit, Pipeline):
        return _check_parameters("refit", refit)
    if hasattr(refit, "fit"):
        return _with_final(estimator, _check_parameters("refit", refit))
    names = [True, False, "exact", "screened", "approximate"]
    check_choice("refit, if not a classifier,", refit, names)
    if not refit:
        return None
    if refit == "approximate" or (refit is True and isinstance(final_step(estimator), SVC)):
        return estimator
    twin = exact_twin(estimator, libsvm=refit == "exact")
    if refit == "screened" and not isinstance(final_step(twin), ScreenedSVC):
        raise ValueError("refit='screened' needs the RBF kernel.")
    return twin


def model_to_check(
    estimator: BaseEstimator, refitted: BaseEstimator | None, check_neighbours: bool | str
) -> BaseEstimator | None:
    """The exact model, if any, that scores the chosen cell and its neighbours again."""
    if check_neighbours == "auto":
        check_neighbours = _is_exact(refitted) and not _is_exact(estimator)
    if not check_neighbours:
        return None
    return exact_twin(refitted if _is_exact(refitted) else estimator)


def exact_twin(estimator: BaseEstimator, libsvm: bool = False) -> BaseEstimator:
    """The exact SVM for the problem that ``estimator`` approximates."""
    model = final_step(estimator)
    settings = model.get_params()
    kernel = settings.get("kernel", "rbf")
    if isinstance(model, ScreenedSVC):
        exact = clone(model).set_params(exact=True)
    elif kernel == "rbf" and not libsvm:
        exact = ScreenedSVC(class_weight=settings.get("class_weight"))
    elif kernel == "laplacian":
        raise ValueError("SVC has no Laplacian kernel. Use refit='approximate'.")
    else:
        shared = settings.keys() & {"class_weight", "kernel", "degree", "coef0"}
        exact = SVC(cache_size=1000, **{name: settings[name] for name in shared})
    return _with_final(estimator, exact)


def final_step(model: BaseEstimator) -> BaseEstimator:
    return model[-1] if isinstance(model, Pipeline) else model


def fit_with_weights(
    model: BaseEstimator, X: ArrayLike, y: np.ndarray, weights: np.ndarray | None
) -> BaseEstimator:
    if weights is None:
        return model.fit(X, y)
    prefix = f"{model.steps[-1][0]}__" if isinstance(model, Pipeline) else ""
    return model.fit(X, y, **{f"{prefix}sample_weight": weights})


def _is_exact(model: BaseEstimator | None) -> bool:
    return isinstance(final_step(model), SVC | ScreenedSVC)


def _with_final(model: BaseEstimator, last: BaseEstimator) -> BaseEstimator:
    """``last``, behind the same preprocessing as ``model``."""
    if isinstance(model, Pipeline):
        return Pipeline([*model.steps[:-1], (model.steps[-1][0], last)])
    return last


def _check_parameters(role: str, model: BaseEstimator) -> BaseEstimator:
    last = final_step(model)
    if not hasattr(last, "get_params") or not {"C", "gamma"} <= last.get_params().keys():
        raise ValueError(f"{role} must have the parameters C and gamma, which {last!r} lacks.")
    return model
