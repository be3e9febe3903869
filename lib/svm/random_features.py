"""A linear SVM on random Fourier features."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.metaestimators import available_if

from lib.checks import Count, NonNegative, Positive, check_fields
from lib.memory import check_memory
from lib.svm.adagrad import AdaGrad, find_axes
from lib.svm.base import ClassWeight, Gamma, KernelClassifier, Problem, Seed, generator, votes
from lib.svm.dual import solve_pairs
from lib.svm.fourier import FourierMap, kernel_error, sample_of
from lib.svm.kernels import Rows, aligned, resolve_gamma, slices
from lib.svm.schedule import count_epochs, stream_gamma

MOST_KERNEL_ERROR = 0.5  # beyond it, the features tend to cost several points of accuracy
# Shares of C. AdaGrad tries the principal axes below the first, and warns below the second.
WORTH_RETRAINING, FAR_SHORT = 0.5, 0.1


class Linear(NamedTuple):
    """One C's linear model, and how far its solver got."""

    coef: np.ndarray
    intercept: np.ndarray
    passes: int = 0
    gap: float | None = None  # only the dual solver has one, and its models are for pairs
    effective_C: float | None = None
    limit: str = ""  # a warning, if the solver stopped far from the optimum


class FeaturePath(NamedTuple):
    features: FourierMap
    kernel_error: float
    models: list[Linear]  # one for each C
    solver: AdaGrad | None  # with rng, what a stream goes on from
    rng: np.random.Generator

    def limits(self, model: Linear) -> list[str]:
        """A warning for each limit that held ``model`` back."""
        limits = [model.limit] if model.limit else []
        if self.kernel_error > MOST_KERNEL_ERROR:
            limits.append(
                f"n_components={len(self.features.phases)} is too few for this kernel: the "
                f"features' error is {self.kernel_error:.0%} of the kernel's own variation. Raise "
                "n_components, lower gamma, or use ScreenedSVC."
            )
        return limits


@dataclass(repr=False, eq=False)
class RandomFeatureSVC(KernelClassifier):
    """An RBF-kernel SVM, approximated by a linear SVM on random Fourier features.

    ``fit`` measures how well the features and the solver did, and warns if ``n_components``,
    ``epochs`` or ``max_iter`` held the model back.

    Parameters
    ----------
    C, gamma, class_weight
        As in scikit-learn's ``SVC``.
    n_components
        B, the number of features.
    solver
        ``"adagrad"`` makes a fixed number of passes, and can stream. ``"dual"`` solves the linear
        problem to ``tol``, one class against one, and holds all rows' features in memory.
    epochs
        AdaGrad's passes over the rows. ``"auto"`` makes 3, or up to 40 on small tables. If those
        fall short and the kernel is wide, it trains again, along the features' principal axes.
    cache_size
        The megabytes in which AdaGrad keeps features between epochs. It changes only the speed.
    tol
        The relative duality gap at which the dual solver stops.
    max_iter
        The most work that the dual solver does for one pair of classes, in passes over its rows.
    random_state
        Seeds the features and the order of the rows.

    Attributes
    ----------
    coef_, intercept_
        The linear models on the centred features: one for each class, or for each pair.
    gamma_
        The number that ``gamma`` stood for.
    n_iter_
        The passes made.
    kernel_error_
        The error of the features' products on a sample of rows, over the kernel's own variation.
    effective_C_
        With AdaGrad: roughly the C that the model acts like, since stopping early is a penalty too.
    duality_gap_
        With the dual solver: the largest of the pairs' relative gaps.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm import RandomFeatureSVC
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = RandomFeatureSVC(C=10, gamma=2, n_components=100, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    n_components: Count = 2048
    solver: Literal["adagrad", "dual"] = "adagrad"
    epochs: Count | Literal["auto"] = "auto"
    random_state: Seed = None
    _: KW_ONLY
    class_weight: ClassWeight = None
    cache_size: NonNegative = 512
    tol: Positive = 1e-3
    max_iter: Count = 200

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from scratch on the rows ``X``, dense or sparse, and their labels ``y``.

        ``sample_weight`` multiplies each row's C.
        """
        problem = self._problem(X, y, sample_weight)
        self.gamma_ = resolve_gamma(self.gamma, problem.X)
        path = feature_path(problem, [self.C], self.gamma_, self)
        [model] = path.models
        self._features, self._rng = path.features, path.rng
        self.coef_, self.intercept_ = model.coef, model.intercept
        self.n_iter_, self.kernel_error_ = model.passes, path.kernel_error
        if path.solver is None:
            self.duality_gap_ = model.gap
        else:
            self._solver, self.effective_C_ = path.solver, model.effective_C
        for limit in path.limits(model):
            warnings.warn(limit, ConvergenceWarning, stacklevel=2)
        return self

    @available_if(lambda self: self.solver == "adagrad")
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Make one pass over new rows. ``X``, ``y`` and ``sample_weight`` are as in ``fit``.

        The first call fixes the features, and needs ``classes``: every label that will ever come.
        With ``gamma="scale"`` it also needs rows that differ.
        """
        problem = self._batch(X, y, classes, sample_weight)
        if not hasattr(self, "_solver"):
            _check_settings(problem, self)
            self.gamma_ = stream_gamma(self.gamma, problem.X)
            self._rng = generator(self.random_state)
            self._features = FourierMap(
                problem.X, self.gamma_, self.n_components, self._rng, stream=True
            )
            self._solver = AdaGrad(self._features, problem, 1)
        self._solver.train(problem, [self.C], 1, 0, self._rng)
        self.coef_, self.intercept_ = self._solver.model(0)
        self.n_iter_ = 1
        self.effective_C_ = self.C * self._solver.penalty_share(0, self.C * problem.class_factor)
        return self

    def _scores(self, X: Rows) -> np.ndarray:
        model = Linear(self.coef_, self.intercept_, gap=getattr(self, "duality_gap_", None))
        return feature_scores(X, self._features, [model], len(self.classes_))[0]


def feature_path(
    problem: Problem, Cs: Sequence[float], gamma: float, settings: RandomFeatureSVC
) -> FeaturePath:
    """A linear model for each of the rising ``Cs``, all on one draw of the features.

    ``settings`` gives the other arguments, and is not changed.
    """
    epochs = count_epochs(settings.epochs, len(problem.labels))
    _check_settings(problem, settings)
    rng = generator(settings.random_state)
    features = FourierMap(problem.X, gamma, settings.n_components, rng)
    if settings.solver == "dual":
        models, solver = _dual_path(problem, features, Cs, settings, rng), None
    else:
        models, solver = _adagrad_path(problem, features, Cs, epochs, settings, rng)
    return FeaturePath(features, kernel_error(features, problem.X), models, solver, rng)


def feature_scores(
    X: Rows, features: FourierMap, models: list[Linear], n_classes: int
) -> np.ndarray:
    """Shape (models, rows, scores), from one computation of the features."""
    coef = np.concatenate([model.coef for model in models])
    intercept = np.concatenate([model.intercept for model in models])
    by_pairs = models[0].gap is not None and n_classes > 2
    parts, runs = [], list(slices(X.shape[0], max(coef.shape)))
    scratch = aligned(runs[0].stop, coef.shape[1])
    for rows in runs:
        Z = features(X[rows], out=scratch[: rows.stop - rows.start])
        scores = np.array(np.split(Z @ coef.T + intercept, len(models), 1))
        parts.append(votes(scores, n_classes) if by_pairs else scores)
    return np.concatenate(parts, axis=1)


def _adagrad_path(
    problem: Problem,
    features: FourierMap,
    Cs: Sequence[float],
    epochs: int,
    settings: RandomFeatureSVC,
    rng: np.random.Generator,
) -> tuple[list[Linear], AdaGrad]:
    models: dict[float, Linear] = {}

    def train(solver: AdaGrad, Cs: Sequence[float]) -> list[float]:
        """Store a model for each C, and return the values of C at which it fell short."""
        solver.train(problem, Cs, epochs, settings.cache_size, rng)
        short, sample = [], solver.rows(sample_of(problem.X, 64))
        for i, C in enumerate(Cs):
            share = solver.penalty_share(i, C * problem.class_factor)
            unsettled = solver.is_unsettled(i, sample)
            limit = ""
            if unsettled or share < FAR_SHORT:
                sign = "has not settled" if unsettled else f"acts like C={C * share:.2g}"
                limit = (
                    f"AdaGrad stopped at epochs={epochs}, far from the optimum for C={C:g}: the "
                    f"model {sign}. Raise epochs, lower C, or use ScreenedSVC."
                )
            models[C] = Linear(*solver.model(i), epochs, effective_C=C * share, limit=limit)
            if unsettled or share < WORTH_RETRAINING:
                short.append(C)
        return short

    solver = AdaGrad(features, problem, len(Cs))
    short = train(solver, Cs)
    if short and settings.epochs == "auto":
        axes = find_axes(features, problem.X)
        if axes is not None:
            solver = AdaGrad(features, problem, len(short), axes)
            train(solver, short)
    return [models[C] for C in Cs], solver


def _dual_path(
    problem: Problem,
    features: FourierMap,
    Cs: Sequence[float],
    settings: RandomFeatureSVC,
    rng: np.random.Generator,
) -> list[Linear]:
    models, tol, max_iter = [], settings.tol, settings.max_iter
    for solutions in solve_pairs(features(problem.X), problem, Cs, tol, max_iter, rng):
        weights = np.array([solution.weights for solution in solutions])
        gap = max(solution.gap for solution in solutions)
        passes = max(1, math.ceil(max(solution.passes for solution in solutions)))
        limit = ""
        if gap > tol:
            limit = (
                f"The dual solver stopped at max_iter={max_iter} with a relative gap of {gap:.2g}, "
                f"above tol={tol:g}. Raise max_iter, lower C or use solver='adagrad'."
            )
        models.append(Linear(weights[:, :-1], weights[:, -1], passes, gap, limit=limit))
    return models


def _check_settings(problem: Problem, settings: RandomFeatureSVC) -> None:
    check_fields(settings)
    n_rows, n_features = problem.X.shape
    row_bytes = 4 * int(settings.n_components)
    if settings.solver == "dual":
        held, n_vectors = n_rows * row_bytes, problem.n_scores**2
    else:
        held = min(n_rows * row_bytes, settings.cache_size * 2**20)
        n_vectors = 4 * problem.n_scores
    fixed = (n_features + n_vectors + 3 * min(n_rows, 512)) * row_bytes
    check_memory(held + fixed, f"n_components={settings.n_components}")
