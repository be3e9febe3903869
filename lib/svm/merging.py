"""Kernel Pegasos on a budget, by merging or removal (Wang, Crammer and Vucetic, 2012).

The rows are scaled so that gamma is 1.
"""

from typing import NamedTuple

import numpy as np

from lib.memory import check_memory
from lib.svm.kernels import RBFKernel, Rows, aligned
from lib.svm.loops.arithmetic import (
    INTERCEPT,
    REFRESH,
    dot,
    exp_minus,
    f32,
    first_least,
    flushed,
    hinge_step,
    position,
    recent_share,
)
from lib.svm.loops.compiler import compiled, every
from lib.svm.loops.products import Block, multiply, multiply_vector
from lib.svm.schedule import Steps

# Merging moves the vectors, which outdates old coefficients, so the average recalls only about
# this many updates.
MEMORY = 400


class Basis(NamedTuple):
    """The support vectors, one to a column. The model is ``sums / (lambda t + 2)``."""

    vectors: np.ndarray  # (D, slots), so that a zero in a row skips a whole line
    norms: np.ndarray  # squared
    sums: np.ndarray  # (scores, slots + 1); the last column is the intercept
    average: np.ndarray  # the running average of the models, in the same shape
    origins: np.ndarray  # the row that each vector is, or -1 once it has been merged
    born: np.ndarray  # the step at which each was added


@compiled
def merge_point(a: float, b: float, cross: float, distance: float) -> float:
    """The h for which ``z = h x_a + (1 - h) x_b`` best stands for both, by golden section.

    ``a`` and ``b`` are the coefficients' squared lengths, ``cross`` their dot product, and
    ``distance`` is |x_a - x_b|^2. The best z is the one with the longest coefficient.
    """
    low, high = (0.5, 1.0) if a > b else (0.0, 0.5)  # nearer the heavier one
    for _ in range(12):
        inset = 0.381966 * (high - low)
        left, right = f32(low + inset), f32(high - inset)
        if kept(a, b, cross, distance, left) < kept(a, b, cross, distance, right):
            low = float(left)
        else:
            high = float(right)
    return (low + high) / 2


@compiled
def kept(a: float, b: float, cross: float, distance: float, h: float) -> np.float32:
    """The squared length of z's coefficient, ``alpha_a K(x_a, z) + alpha_b K(x_b, z)``."""
    k_a, k_b = exp_minus(distance * (f32(1) - h) * (f32(1) - h)), exp_minus(distance * h * h)
    return a * k_a * k_a + b * k_b * k_b + f32(2) * cross * k_a * k_b


@compiled
def best_partner(
    sums: np.ndarray, new: np.ndarray, distances: np.ndarray, kernel: np.ndarray
) -> tuple[int, float]:
    """The vector that loses least by merging with a new one, and the new one's share h."""
    size, a = len(distances), dot(new, new)
    lengths, cross, loss = np.zeros(size, f32), np.zeros(size, f32), np.empty(size, f32)
    for c in range(len(new)):
        coef, amount = sums[c], new[c]
        for j in every(size):
            lengths[j] += coef[j] * coef[j]
            cross[j] += amount * coef[j]
    for j in every(size):
        # The centre of mass is near enough to the best h to choose the partner by.
        agreement = np.maximum(cross[j], f32(0))
        h = (a + agreement) / (a + lengths[j] + f32(2) * agreement)
        before = a + lengths[j] + f32(2) * cross[j] * kernel[j]
        loss[j] = before - kept(a, lengths[j], cross[j], distances[j], h)
    partner = int(loss.argmin())
    return partner, merge_point(a, lengths[partner], cross[partner], distances[partner])


@compiled
def weakest(basis: Basis) -> tuple[int, float]:
    """The vector with the shortest coefficient (among equals, the oldest), and its length^2."""
    lengths = np.zeros(len(basis.norms), f32)
    for coef in basis.sums:
        for j in every(len(lengths)):
            lengths[j] += coef[j] * coef[j]
    choice = first_least(lengths, basis.born)
    return choice, lengths[choice]


@compiled
def place(basis: Basis, slot: int, z: np.ndarray, block: Block, i: int, later: np.ndarray) -> None:
    """Put ``z`` in a slot, and correct the products of the rows ``later`` than row ``i``."""
    for d in every(len(z)):
        basis.vectors[d, slot] = z[d]
    basis.norms[slot] = dot(z, z)
    multiply_vector(block, i + 1, z, later[:, slot])


@compiled
def fill_kernel(
    basis: Basis, products: np.ndarray, norm: float, distances: np.ndarray, kernel: np.ndarray
) -> None:
    """From a vector's products with the basis, its squared distances and kernel values."""
    norms = basis.norms
    for j in every(len(distances)):
        distances[j] = np.maximum(norm + norms[j] - f32(2) * products[j], f32(0))
        kernel[j] = exp_minus(distances[j])


@compiled
def add_vector(
    basis: Basis,
    size: int,
    merge: bool,
    new: np.ndarray,
    distances: np.ndarray,
    kernel: np.ndarray,
    block: Block,
    i: int,
    later: np.ndarray,
    row_id: int,
    t: int,
) -> None:
    """Add row ``i`` with the coefficients ``new``. If that is one too many, the weakest goes."""
    x, coef, mean = np.zeros(len(basis.vectors), f32), new, np.zeros(len(new), f32)
    for p in range(block.starts[i], block.starts[i + 1]):
        x[block.columns[p]] = block.values[p]

    full = size == len(basis.norms)
    slot, length = weakest(basis) if full else (size, f32(0))
    if length < dot(new, new) or (length == dot(new, new) and not merge):  # it takes that slot
        out = basis.vectors[:, slot].copy()
        coef, mean = basis.sums[:, slot].copy(), basis.average[:, slot].copy()
        for c in range(len(new)):
            basis.sums[c, slot], basis.average[c, slot] = new[c], 0
        basis.origins[slot], basis.born[slot] = row_id, t
        place(basis, slot, x, block, i, later)
        x = out
        if merge and length > 0:
            fill_kernel(basis, np.dot(x, basis.vectors), dot(x, x), distances, kernel)
    if length == 0 or not merge:
        for c in range(len(new)):  # what is removed takes its part of the intercept with it
            basis.sums[c, -1] -= coef[c] * INTERCEPT**2
        return

    partner, h = best_partner(basis.sums, coef, distances, kernel)
    k_x, k_partner = np.exp(-distances[partner] * (1 - h) ** 2), np.exp(-distances[partner] * h**2)
    for c in range(len(new)):
        basis.sums[c, partner] = k_x * coef[c] + k_partner * basis.sums[c, partner]
        basis.average[c, partner] = k_x * mean[c] + k_partner * basis.average[c, partner]
    for d in every(len(x)):
        x[d] = flushed(h * x[d] + (1 - h) * basis.vectors[d, partner])
    basis.origins[partner] = -1
    place(basis, partner, x, block, i, later)


@compiled
def budget_pass(
    basis: Basis, size: int, merge: bool, block: Block, row_ids: np.ndarray, steps: Steps
) -> int:
    """Take the ``steps`` on the block's rows, and return the new number of vectors."""
    labels, row_weights, penalty, t = steps
    sums, average, slots = basis.sums, basis.average, len(basis.norms)
    scores, new = np.empty(len(sums), f32), np.empty(len(sums), f32)
    distances, kernel = np.empty(slots, f32), np.empty(slots, f32)
    workspace = np.empty((REFRESH, slots), f32)

    for first in range(0, len(labels), REFRESH):
        last = min(first + REFRESH, len(labels))
        products, updates = workspace[: last - first], 0
        multiply(block, first, basis.vectors, products)
        for i in range(first, last):
            fill_kernel(basis, products[i - first], block.norms[i], distances[:size], kernel)
            for c in range(len(sums)):
                scores[c] = (dot(kernel[:size], sums[c]) + sums[c, -1]) / (penalty[i] + 2)
            up, down = hinge_step(scores, labels[i])
            if up < 0 and down < 0:
                continue
            updates += 1
            for c in range(len(sums)):
                new[c] = row_weights[i] * (int(c == up) - int(c == down))
                sums[c, -1] += new[c] * INTERCEPT**2

            again = position(basis.origins[:size], row_ids[i])
            if again >= 0:  # it is still there from an earlier epoch
                for c in range(len(sums)):
                    sums[c, again] += new[c]
            else:
                row = (block, i, products[i - first + 1 :], row_ids[i], t + i)
                add_vector(basis, size, merge, new, distances, kernel, *row)
                size = min(size + 1, slots)

        share, scale = recent_share(t + last, last - first), f32(1 / (penalty[last - 1] + 2))
        if size == slots:  # removal replaces its vectors too quickly for any average
            share = max(share, f32(updates / MEMORY)) if merge else f32(1)
        for c in range(len(sums)):
            for j in every(slots + 1):
                average[c, j] += share * (scale * sums[c, j] - average[c, j])
    return size


class MergingSGD:
    """At most ``budget`` support vectors, in arrays that grow as they are needed."""

    def __init__(
        self, kernel: RBFKernel, n_features: int, n_scores: int, budget: float, merge: bool
    ) -> None:
        self.kernel, self.budget, self.merge = kernel, budget, merge
        self.size = 0
        self.basis = _empty_basis(n_features, n_scores, 0)

    @staticmethod
    def bytes_needed(size: float, n_features: int, n_scores: int) -> float:
        return 4.0 * size * (4 * n_features + 2 * n_scores + 1100)

    def block_rows(self) -> int:
        return 1024

    def step(self, rows: Rows, row_ids: np.ndarray, steps: Steps) -> None:
        slots = len(self.basis.norms)
        if slots < min(self.budget, self.size + len(row_ids)):
            self._grow(int(min(self.budget, max(slots * 3 // 2, self.size + len(row_ids)))))
        block = self.kernel.rescaler.block(rows)
        self.size = budget_pass(self.basis, self.size, self.merge, block, row_ids, steps)

    def model(self) -> tuple[Rows, np.ndarray, np.ndarray]:
        """The support vectors, their coefficients and the intercepts."""
        vectors = self.kernel.rescaler.restored(self.basis.vectors[:, : self.size].T)
        return vectors, self.basis.average[:, : self.size].copy(), self.basis.average[:, -1].copy()

    def _grow(self, slots: int) -> None:
        shape = len(self.basis.vectors), len(self.basis.sums)
        check_memory(self.bytes_needed(slots, *shape), f"A budget of {slots:,} vectors")
        old, self.basis = self.basis, _empty_basis(*shape, slots)
        for source, target in zip(old, self.basis, strict=True):
            target[..., : self.size] = source[..., : self.size]
        self.basis.sums[:, -1], self.basis.average[:, -1] = old.sums[:, -1], old.average[:, -1]


def _empty_basis(n_features: int, n_scores: int, slots: int) -> Basis:
    sums, average = np.zeros((2, n_scores, slots + 1), np.float32)
    origins, born = np.full((2, slots), -1, np.int64)
    vectors, norms = aligned(n_features, slots), np.zeros(slots, np.float32)
    return Basis(vectors, norms, sums, average, origins, born)
