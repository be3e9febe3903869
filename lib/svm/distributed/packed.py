"""P-packSVM, after Zhu, Chen, Wang, Zhu and Chen (2009): many steps of Pegasos in one round."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lib.checks import Count, Positive
from lib.memory import check_memory
from lib.svm.base import Gamma, Seed, generator
from lib.svm.distributed.base import PartitionedClassifier
from lib.svm.distributed.partitions import Arrays, Partition, Partitions, held_rows, in_order
from lib.svm.kernels import Rescaler, expansion, rbf


@dataclass(repr=False, eq=False)
class PPackSVM(PartitionedClassifier):
    """Kernel Pegasos on a Dask array or DataFrame, with the support vectors left in place.

    It trains each class against the rest, with no intercept, and returns the mean of the steps'
    models, in which later ones count for more. Every row is sent to every partition once an
    epoch. At the end the support vectors, of which there is no limit, come to the client.

    Parameters
    ----------
    C, gamma
        As in scikit-learn's ``SVC``.
    pack_size
        r, the steps in a round. It changes the cost, and not the model.
    epochs
        The passes over the rows.
    random_state
        Seeds the order of the rows.

    Attributes
    ----------
    support_vectors_, dual_coef_, intercept_, gamma_
        As in ``ReducedBasisSVC``.
    n_rounds_, n_bytes_
        As in ``DistributedReducedBasisSVC``.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from lib.svm.distributed import PPackSVM
    >>> X, y = make_moons(400, noise=0.1, random_state=0)
    >>> model = PPackSVM(C=10, gamma=2, pack_size=100, random_state=0).fit(X, y)
    >>> model.predict([[0, 1], [1, -0.5]]).tolist()
    [0, 1]
    """

    C: Positive = 1.0
    gamma: Gamma = "scale"
    pack_size: Count = 500
    epochs: Count = 3
    random_state: Seed = None

    def _solve(self, parts: Partitions, C: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng, n, r = generator(self.random_state), parts.n_rows, self.pack_size
        check_memory(8.0 * min(r, n * self.epochs) ** 2, f"pack_size={r}")
        order = np.concatenate([rng.permutation(n) for _ in range(self.epochs)])
        divisors = np.arange(1, len(order) + 1) / (C * n) + 2  # lambda t + 2
        packs = [slice(first, first + r) for first in range(0, len(order) + r, r)]
        taken = np.zeros((len(order), parts.n_scores), np.int8)

        parts.update(_no_support_vectors)
        rows, signs = in_order(parts.gather(held_rows, positions=order[packs[0]]))
        for pack, following in pairwise(packs):
            replies = parts.gather(_score, rows=rows, gamma=self.gamma_, wanted=order[following])
            sums = np.sum([share for share, _ in replies], axis=0)
            taken[pack] = packed_steps(sums, rbf(rows, rows, self.gamma_), signs, divisors[pack])
            parts.update(_add_steps, positions=order[pack], steps=taken[pack].copy())
            rows, signs = in_order([held for _, held in replies])

        # When each step's model is weighted by its divisor, a step counts once for every model
        # that holds it.
        coef = np.zeros((n, parts.n_scores))
        np.add.at(coef, order, taken * np.arange(len(order), 0, -1)[:, None] / divisors.sum())
        support = np.flatnonzero(coef.any(axis=1))
        return parts.fetch(support), coef[support].T, np.zeros(parts.n_scores)


def packed_steps(
    sums: np.ndarray, kernel: np.ndarray, signs: np.ndarray, divisors: np.ndarray
) -> np.ndarray:
    """The steps that Pegasos takes on a pack's rows, one after another: y or 0 for each score.

    ``sums`` holds the rows' sums over the earlier support vectors, and ``kernel`` is among the
    pack's own rows. That is enough to correct each sum for the steps taken since.
    """
    steps = np.zeros(signs.shape)
    for i, divisor in enumerate(divisors):
        scores = (sums[i] + kernel[i, :i] @ steps[:i]) / divisor
        steps[i] = signs[i] * (signs[i] * scores < 1)
    return steps


def _no_support_vectors(part: Partition) -> np.ndarray:
    return np.zeros(part.signs.T.shape)


def _score(
    part: Partition, rows: np.ndarray, gamma: float, wanted: np.ndarray
) -> tuple[np.ndarray, Arrays]:
    """The pack's sums over this partition's support vectors, and its rows of the next pack."""
    support = part.state.any(axis=1)
    rescaler = Rescaler(rows, gamma, centred=True)
    sums = expansion(rows, part.X[support], part.state[support].T, rescaler, np.float64)
    return sums, held_rows(part, wanted)


def _add_steps(part: Partition, positions: np.ndarray, steps: np.ndarray) -> np.ndarray:
    weights, held = part.state.copy(), part.owns(positions)
    np.add.at(weights, positions[held] - part.first, steps[held])
    return weights
