"""Random Fourier features for the RBF kernel (Rahimi and Recht, 2007)."""

import numpy as np

from lib.svm.kernels import Rescaler, Rows, aligned, slices
from lib.svm.loops.products import multiply, products_to_cosines


class FourierMap:
    """``z(x) = sqrt(2 / B) cos(x W + b)``, with W ~ N(0, 2 gamma) and b ~ U(0, 2 pi).

    ``z(x) . z(y)`` estimates exp(-gamma |x - y|^2). A call subtracts ``centre``, the mean over
    some training rows: the intercept makes up for it, and both solvers converge sooner.
    """

    def __init__(
        self,
        X: Rows,
        gamma: float,
        n_components: int,
        rng: np.random.Generator,
        stream: bool = False,
    ) -> None:
        self.rescaler = Rescaler(X, gamma, stream=stream)  # after which gamma is 1
        # Angles are kept in whole turns, which makes the cosine cheaper.
        self.frequencies = rng.standard_normal(
            dtype=np.float32, out=aligned(X.shape[1], n_components)
        )
        self.frequencies *= np.float32(np.sqrt(2) / (2 * np.pi))
        self.phases = rng.random(n_components, np.float32)
        self.centre = np.zeros(n_components, np.float32)

        sample = self(X[rng.choice(X.shape[0], min(X.shape[0], 512), replace=False)])
        # A stream may open with a few rows, whose mean and spread say little.
        if len(sample) >= 16:
            self.centre = sample.mean(axis=0)
        self.spread = float(np.sqrt(np.square(sample - self.centre).sum(axis=1).mean()))

    def __call__(self, X: Rows, out: np.ndarray | None = None) -> np.ndarray:
        out = aligned(X.shape[0], len(self.phases)) if out is None else out
        for rows in slices(X.shape[0], max(len(self.phases), X.shape[1])):
            multiply(self.rescaler.block(X[rows]), 0, self.frequencies, out[rows])
            products_to_cosines(out[rows], self.phases, self.centre)
        return out


def kernel_error(features: FourierMap, X: Rows) -> float:
    """The spread of ``z(x) . z(y) - K(x, y)`` over that of ``K``, among a sample of the rows.

    Both are centred first, since the intercept makes up for a constant. A row's kernel with itself
    is left out, since a new row has no such partner.
    """
    sample = sample_of(X, 192)
    points = features.rescaler.points(sample, np.float64)
    Z, K = features(sample), points.kernel(points)
    variation = max(_centred_spread(K), 1e-6)  # features in float32 resolve no less
    return _centred_spread(Z @ Z.T - K) / variation


def _centred_spread(products: np.ndarray) -> float:
    centred = products - products.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    np.fill_diagonal(centred, 0)
    return float(centred.std())


def sample_of(X: Rows, most: int) -> Rows:
    """Evenly spaced rows, so that a sorted table is covered."""
    return X[np.linspace(0, X.shape[0] - 1, min(most, X.shape[0]), dtype=int)]
