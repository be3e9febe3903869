"""Kernel stochastic gradient descent with a bounded number of support vectors."""

import math
import warnings
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from lib.checks import Count, NonNegative, Positive, check_choice
from lib.memory import check_memory
from lib.svm.base import ClassWeight, Gamma, KernelClassifier, Problem, Seed, generator
from lib.svm.kernels import (
    KERNEL_NAMES,
    KernelFunction,
    OtherKernel,
    RBFKernel,
    Rows,
    expansion,
    resolve_gamma,
    slices,
)
from lib.svm.merging import MergingSGD
from lib.svm.projection import ProjectingSGD
from lib.svm.schedule import Clock, count_epochs, stream_gamma

FLATTEST_KERNEL = 0.15  # of 1 - K, below which kernel SGD falls behind the exact SVM at a large C


@dataclass(repr=False, eq=False)
class BudgetedSVC(KernelClassifier):
    """A kernel SVM trained by Pegasos steps, with at most ``budget`` support vectors.

    All classes share the support vectors. Memory grows with the budget, not with the rows.

    Parameters
    ----------
    C, gamma, class_weight, degree, coef0
        As in scikit-learn's ``SVC``.
    budget
        B, the most support vectors; None for no limit. ``"auto"`` is 2,000, or 1,000 with
        projection, whose steps cost B^2.
    maintenance
        What becomes of a row that the full budget has no room for. ``"merge"`` joins it to a
        support vector, and ``"project"`` spreads it over all of them. ``"remove"`` drops the
        weakest vector in its favour, and is there for comparison.
    delta
        With projection, a row is also projected when that leaves a squared residual of at most
        ``delta``. Values below a thousandth of K(x, x) count as that.
    epochs
        Passes over the rows. ``"auto"`` makes 3, or up to 40 on small tables.
    random_state
        Seeds the order of the rows.
    kernel
        ``"rbf"``. Projection also takes ``"linear"``, ``"poly"``, ``"sigmoid"``,
        ``"laplacian"``, or a function ``kernel(A, B)`` that gives the matrix of all pairs, as
        for ``SVC``. With a function, the rows may be strings or any other objects.

    Attributes
    ----------
    support_vectors_, dual_coef_, intercept_
        The scores are ``K(X, support_vectors_) @ dual_coef_.T + intercept_``.
    gamma_
        The number that ``gamma`` stood for.
    n_iter_
        The passes made.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm import BudgetedSVC
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = BudgetedSVC(C=10, gamma=2, budget=20, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    >>> len(model.support_vectors_)
    20
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    budget: Count | Literal["auto"] | None = "auto"
    maintenance: Literal["merge", "project", "remove"] = "merge"
    delta: NonNegative = 0.05
    epochs: Count | Literal["auto"] = "auto"
    random_state: Seed = None
    _: KW_ONLY
    class_weight: ClassWeight = None
    kernel: str | KernelFunction = "rbf"
    degree: Count = 3
    coef0: float = 0.0

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train from scratch on the rows ``X``, dense or sparse, and their labels ``y``.

        ``sample_weight`` multiplies each row's C.
        """
        problem = self._problem(X, y, sample_weight)
        epochs = count_epochs(self.epochs, len(problem.labels))
        self._start(problem, stream=False)
        self._warn_if_too_flat(problem)
        return self._train(problem, epochs)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Make one pass over new rows. ``X``, ``y`` and ``sample_weight`` are as in ``fit``.

        The first call fixes the kernel, and needs ``classes``: every label that will ever come.
        """
        problem = self._batch(X, y, classes, sample_weight)
        if not hasattr(self, "_solver"):
            self._start(problem, stream=True)
        return self._train(problem, epochs=1)

    def _start(self, problem: Problem, stream: bool) -> None:
        X, n_scores = problem.X, problem.n_scores
        automatic = 1000 if self.maintenance == "project" else 2000
        budget = automatic if isinstance(self.budget, str) else self.budget or math.inf
        n_features = 0 if callable(self.kernel) else X.shape[1]
        kind = ProjectingSGD if self.maintenance == "project" else MergingSGD
        if self.budget is not None:
            most_rows = math.inf if stream else len(problem.labels)
            needed = kind.bytes_needed(min(budget, most_rows), n_features, n_scores)
            check_memory(needed, f"budget={self.budget}")

        kernel = self._make_kernel(X, stream)
        self._solver: MergingSGD | ProjectingSGD
        if isinstance(kernel, RBFKernel) and kind is MergingSGD:
            merge = self.maintenance == "merge"
            self._solver = MergingSGD(kernel, n_features, n_scores, budget, merge)
        else:
            self._solver = ProjectingSGD(kernel, X, n_scores, budget, self.delta)
        self._clock, self._rng = Clock(float(problem.weights.mean())), generator(self.random_state)

    def _make_kernel(self, X: Rows, stream: bool) -> RBFKernel | OtherKernel:
        if self.kernel != "rbf" and self.maintenance != "project":
            raise ValueError("A kernel other than 'rbf' needs maintenance='project'.")
        if callable(self.kernel):
            return OtherKernel(self.kernel)
        check_choice("kernel", self.kernel, KERNEL_NAMES)
        self.gamma_ = stream_gamma(self.gamma, X) if stream else resolve_gamma(self.gamma, X)
        if self.kernel == "rbf":
            return RBFKernel(X, self.gamma_, stream=stream)
        return OtherKernel(self.kernel, gamma=self.gamma_, degree=self.degree, coef0=self.coef0)

    def _warn_if_too_flat(self, problem: Problem) -> None:
        """If the kernel is nearly 1 everywhere, the optimum lies beyond what SGD's steps reach."""
        if not isinstance(kernel := self._solver.kernel, RBFKernel):
            return
        sample = problem.X[:: max(1, len(problem.labels) // 64)]
        spread = 1 - float(kernel(sample, sample).mean())
        # Projection's delta drops even the part of the kernel that is linear in the spread.
        size = spread / 10 if self.maintenance == "project" else spread**2
        pull = self.C * size * problem.weights.sum()  # how far the exact SVM could bend the scores
        if spread < FLATTEST_KERNEL and pull >= 1:
            warnings.warn(
                f"With C={self.C:g} and a kernel this wide (its mean is {1 - spread:.4f}), SGD may "
                "stop far from the optimum, and score well below it. Raise gamma, or use "
                "ScreenedSVC.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _train(self, problem: Problem, epochs: int) -> Self:
        clock, n_rows, first_id = self._clock, len(problem.labels), self._clock.n
        clock.n += n_rows
        for _ in range(epochs):
            waiting = self._rng.permutation(n_rows)
            while len(waiting):
                rows, waiting = np.split(waiting, [self._solver.block_rows()])
                steps = clock.steps(problem, rows, self.C)
                self._solver.step(problem.X[rows], first_id + rows, steps)
                clock.t += len(rows)
        self.support_vectors_, self.dual_coef_, self.intercept_ = self._solver.model()
        self.n_iter_ = epochs
        return self

    def _scores(self, X: Rows) -> np.ndarray:
        basis, coef, kernel = self.support_vectors_, self.dual_coef_, self._solver.kernel
        if isinstance(kernel, RBFKernel):
            return expansion(X, basis, coef, kernel.rescaler) + self.intercept_
        parts = slices(X.shape[0], max(basis.shape))
        return np.concatenate([kernel(X[rows], basis) @ coef.T for rows in parts]) + self.intercept_

    def _checked_rows(self, X: ArrayLike, reset: bool) -> Rows:
        if not callable(self.kernel) or _is_numeric_table(X):
            return super()._checked_rows(X, reset)
        rows = X.to_numpy() if hasattr(X, "to_numpy") else X
        if isinstance(rows, str | bytes) or not isinstance(rows, Collection) or not len(rows):
            raise ValueError("X must be a list of at least one row.")
        return rows if isinstance(rows, np.ndarray) else np.fromiter(rows, object, len(rows))


def _is_numeric_table(X: ArrayLike) -> bool:
    if sparse.issparse(X):
        return True
    try:
        table = np.asarray(X)
    except ValueError:  # rows of different lengths
        return False
    return table.ndim == 2 and table.dtype.kind in "biuf"
