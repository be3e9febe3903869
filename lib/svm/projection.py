"""Kernel Pegasos in an orthonormal basis that grows by rows it cannot represent."""

import numpy as np
from scipy.linalg import blas

from lib.memory import check_memory
from lib.svm.kernels import OtherKernel, RBFKernel, Rows, stack
from lib.svm.loops.arithmetic import INTERCEPT, REFRESH, dot, f32, hinge_step, recent_share
from lib.svm.loops.compiler import compiled, every
from lib.svm.schedule import Steps

# As a share of K(x, x). A smaller residual is rounding error, and would spoil the factorisation.
LEAST_DELTA = 1e-3


@compiled
def projection_pass(
    sums: np.ndarray,
    average: np.ndarray,
    size: int,
    coordinates: np.ndarray,
    gram: np.ndarray,
    delta: float,
    steps: Steps,
) -> np.ndarray:
    """Take the ``steps`` on a block's rows, and return those that joined the basis.

    ``coordinates`` holds the rows' projections on the ``size`` basis vectors, with spare columns
    for those that may join; ``gram`` is the kernel among the rows. The model is
    ``sums / (lambda t + 2)``, and its last column the intercept.
    """
    labels, row_weights, penalty, t = steps
    n_rows, room = coordinates.shape
    scores, joined = np.empty(len(sums), f32), np.zeros(n_rows, np.bool_)
    for i in range(n_rows):
        x = coordinates[i, :size]
        for c in range(len(sums)):
            scores[c] = (dot(x, sums[c]) + sums[c, -1]) / (penalty[i] + 2)
        up, down = hinge_step(scores, labels[i])

        if (up >= 0 or down >= 0) and size < room:
            residual = gram[i, i] - dot(x, x)
            if residual > delta:  # one step of Gram-Schmidt, for this row and those after it
                for r in range(i, n_rows):
                    unexplained = gram[r, i] - dot(x, coordinates[r])
                    coordinates[r, size] = unexplained / np.sqrt(residual)
                joined[i], size = True, size + 1

        x = coordinates[i, :size]
        for c, amount in ((up, row_weights[i]), (down, -row_weights[i])):
            if c >= 0:
                total = sums[c]
                for j in every(size):
                    total[j] += amount * x[j]
                total[-1] += amount * INTERCEPT**2

        if (i + 1) % REFRESH == 0 or i + 1 == n_rows:
            share, scale = recent_share(t + i + 1, i % REFRESH + 1), f32(1 / (penalty[i] + 2))
            for c in range(len(sums)):
                for j in every(sums.shape[1]):
                    average[c, j] += share * (scale * sums[c, j] - average[c, j])
    return joined


class ProjectingSGD:
    """A basis of training rows, with ``inverse``, the inverse Cholesky factor of their kernel.

    ``inverse @ K(basis, x)`` gives x's coordinates in an orthonormal basis of their span. Kernel
    values are divided by ``unit``, the typical K(x, x), so that one size of step suits any kernel.
    """

    def __init__(
        self, kernel: RBFKernel | OtherKernel, X: Rows, n_scores: int, budget: float, delta: float
    ) -> None:
        self.kernel, self.budget = kernel, budget
        self.rows = X[:0]
        self.unit = 1.0
        if isinstance(kernel, OtherKernel):
            sample = X[:: max(1, X.shape[0] // 64)]
            self.unit = float(np.abs(np.diag(kernel(sample, sample))).mean()) or 1.0
        self.delta = max(delta / self.unit, LEAST_DELTA)
        self.inverse = np.zeros((0, 0), np.float32, order="F")
        self.sums, self.average = np.zeros((2, n_scores, 1), np.float32)

    @staticmethod
    def bytes_needed(size: float, n_features: int, n_scores: int) -> float:
        return 4.0 * size * (2 * size + 5 * n_features + 2 * n_scores + 12_000)

    def block_rows(self) -> int:
        # While the basis can grow, a block also needs the kernel among its own rows.
        return 256 if len(self.inverse) < self.budget else 4096

    def step(self, rows: Rows, row_ids: np.ndarray, steps: Steps) -> None:
        size = len(self.inverse)
        spare = int(min(self.budget - size, len(row_ids)))
        coordinates = self._kernel(rows, self.rows)
        if size:  # a triangular product, at half the cost of a full one
            coordinates = blas.strmm(1, self.inverse, coordinates.T, lower=1, overwrite_b=1).T
        gram = np.empty((0, 0), np.float32)
        if spare:
            gram = self._kernel(rows, rows)
            coordinates = _widened(coordinates, size, spare)
        sums, average = (_widened(a, size, spare) for a in (self.sums, self.average))

        steps = steps._replace(penalty=steps.penalty / self.unit)
        joined = projection_pass(sums, average, size, coordinates, gram, self.delta, steps)
        used = np.r_[: size + joined.sum(), -1]
        self.sums, self.average = sums[:, used], average[:, used]
        if joined.any():
            self._extend(rows[joined], np.tril(coordinates[joined, : len(used) - 1], size))

    def model(self) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The support vectors, their coefficients and the intercepts."""
        coef = self.average[:, :-1] @ self.inverse
        return self.rows, coef.astype(float) / self.unit, self.average[:, -1].copy()

    def _kernel(self, rows: Rows, basis: Rows) -> np.ndarray:
        values = self.kernel(rows, basis)
        return values if values.dtype == np.float32 else (values / self.unit).astype(np.float32)

    def _extend(self, rows: Rows, factor_rows: np.ndarray) -> None:
        """Append rows [A D] to the factor L. Those of its inverse are D^-1 [-A L^-1, I]."""
        old, (new, size) = len(self.inverse), factor_rows.shape
        check_memory(self.bytes_needed(size, 0, len(self.sums)), f"A budget of {size:,} vectors")
        inverse = np.zeros((size, size), np.float32, order="F")
        inverse[:old, :old] = self.inverse
        right = np.hstack([-factor_rows[:, :old] @ self.inverse, np.eye(new, dtype=np.float32)])
        inverse[old:] = blas.strsm(1, factor_rows[:, old:], right, lower=1)
        self.inverse, self.rows = inverse, stack(self.rows, rows)


def _widened(array: np.ndarray, at: int, columns: int) -> np.ndarray:
    zeros = np.zeros((len(array), columns), np.float32)
    return np.ascontiguousarray(np.hstack([array[:, :at], zeros, array[:, at:]]))
