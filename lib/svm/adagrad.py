"""AdaGrad over random features, for several values of C in one pass, within a cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from lib.svm.base import Problem
from lib.svm.fourier import FourierMap, sample_of
from lib.svm.kernels import Rows, aligned, slices
from lib.svm.loops.arithmetic import INTERCEPT, REFRESH, f32, hinge_step, recent_share, summed
from lib.svm.loops.compiler import compiled, every
from lib.svm.schedule import Clock, Steps

ETA = 3.0  # for features of unit length
MOST_WANDER = 0.75  # beyond it, the average of the models tends to cost points of accuracy
MOST_AXES = 64
LEFT_BY_AXES = 0.05  # axes that leave a larger share of the variance hardly lengthen the steps


class AdaGradState(NamedTuple):
    """Arrays of shape (scores, B + 1). The last column is the intercept's."""

    sums: np.ndarray  # of the negative gradients
    squares: np.ndarray  # of the gradients
    weights: np.ndarray
    average: np.ndarray


@compiled
def adagrad_pass(
    state: AdaGradState, features: np.ndarray, order: np.ndarray, eta: np.ndarray, steps: Steps
) -> None:
    """Take the ``steps`` on the rows of ``features``, in this ``order``.

    ``weights = rates * sums``, with ``rates = 1 / (lambda t + sqrt(squares) / eta)``. Roots and
    divisions are slow, so the rates are renewed only every ``REFRESH`` rows.
    """
    sums, squares, weights, average = state
    labels, row_weights, penalty, t = steps
    n_scores, last = len(weights), weights.shape[1] - 1
    scores, rates = np.empty(n_scores, f32), np.empty_like(weights)
    slowness = (1 / eta).astype(f32)
    # Plain indexing throughout: a view of a row costs as much here as the arithmetic on it.
    for first in range(0, len(order), REFRESH):
        end, shrink = min(first + REFRESH, len(order)), f32(penalty[first])
        for c in range(n_scores):
            for j in every(last + 1):
                rates[c, j] = f32(1) / (shrink + np.sqrt(squares[c, j]) * slowness[j])
                weights[c, j] = rates[c, j] * sums[c, j]

        for position in range(first, end):
            i = order[position]
            for c in range(n_scores):
                score = weights[c, last] * f32(INTERCEPT)
                for j in every(last):
                    score += summed(weights[c, j] * features[i, j])
                scores[c] = score
            up, down = hinge_step(scores, labels[i])
            for c, amount in ((up, row_weights[i]), (down, -row_weights[i])):
                if c >= 0:
                    for j in every(last):
                        gradient = amount * features[i, j]
                        sums[c, j] += gradient
                        squares[c, j] += gradient * gradient
                        weights[c, j] += gradient * rates[c, j]
                    sums[c, last] += amount * INTERCEPT
                    squares[c, last] += (amount * INTERCEPT) ** 2
                    weights[c, last] += amount * INTERCEPT * rates[c, last]

        share = recent_share(t + end, end - first)
        for c in range(n_scores):
            for j in every(last + 1):
                average[c, j] += share * (weights[c, j] - average[c, j])


def find_axes(features: FourierMap, X: Rows) -> np.ndarray | None:
    """The features' principal axes, as columns; None unless a few hold nearly all the variance.

    They do if the kernel is wide. What bends the boundary then lies along the shortest axes, which
    steps of one size take too long to follow.
    """
    Z = features(sample_of(X, 512)).astype(float)
    n_axes = min(MOST_AXES, Z.shape[1], len(Z) // 4 + 1)
    _, lengths, axes = randomized_svd(Z, n_axes, n_iter=0, random_state=0)
    if np.square(lengths).sum() <= (1 - LEFT_BY_AXES) * np.square(Z).sum():
        return None
    return np.ascontiguousarray(axes.T, np.float32)


class AdaGrad:
    """One linear model for each of ``n_models`` values of C. It can go on with new rows.

    With ``axes``, a row is what they leave of its features, followed by its place along each.
    That changes no product of rows, and lets each axis have a step that suits its length.
    """

    axes: np.ndarray | None = None

    def __init__(
        self, features: FourierMap, problem: Problem, n_models: int, axes: np.ndarray | None = None
    ) -> None:
        self.features, self.axes = features, axes
        self.clock = Clock(float(problem.weights.mean()))
        width = len(features.phases)
        if axes is None:
            spreads = np.full(width, max(features.spread, 1e-3))
        else:
            variances = np.square(self.rows(sample_of(problem.X, 512)), dtype=float).mean(axis=0)
            variances[:width] = variances[:width].sum()
            spreads = np.maximum(np.sqrt(variances), 1e-5)
        # A first step moves the scores as far through the intercept as through all the features.
        self.steps = np.append(ETA / spreads, ETA * width**0.5 / INTERCEPT)
        shape = (4, problem.n_scores, len(self.steps))
        self.states = [AdaGradState(*np.zeros(shape, np.float32)) for _ in range(n_models)]
        squares = np.append(spreads**2, max(features.spread, 1e-3) ** 2 / width)
        squares[:width] /= width
        for state in self.states:  # as if after one row, so a light row cannot take a full step
            state.squares[:] = squares

    def train(
        self,
        problem: Problem,
        Cs: Sequence[float],
        epochs: int,
        cache_size: float,
        rng: np.random.Generator,
    ) -> None:
        """Features are kept between epochs for as many rows as ``cache_size`` MB can hold."""
        n_rows, width = len(problem.labels), len(self.steps) - 1
        self.clock.n += n_rows
        shuffled = rng.permutation(n_rows)
        blocks = [shuffled[rows] for rows in slices(n_rows, width)]
        room = int(cache_size * 2**20 // (4 * width)) if epochs > 1 else 0
        cache = aligned(min(room, n_rows), width)
        scratch = aligned(len(blocks[0]), width)
        ends = np.cumsum([len(rows) for rows in blocks])

        for epoch in range(epochs):
            for b in rng.permutation(len(blocks)):
                rows = blocks[b]
                kept = ends[b] <= len(cache)
                z = cache[ends[b] - len(rows) : ends[b]] if kept else scratch[: len(rows)]
                if epoch == 0 or not kept:
                    self.rows(problem.X[rows], out=z)
                order = rng.permutation(len(rows)) if epoch else np.arange(len(rows))
                for state, C in zip(self.states, Cs, strict=True):
                    adagrad_pass(state, z, order, self.steps, self.clock.steps(problem, rows, C))
                self.clock.t += len(rows)

    def model(self, i: int) -> tuple[np.ndarray, np.ndarray]:
        """Model ``i``'s averaged weights on the features, and its intercepts."""
        average, width = self.states[i].average, len(self.features.phases)
        coef = average[:, :width].copy()
        if self.axes is not None:
            coef += (average[:, width:-1] - coef @ self.axes) @ self.axes.T
        return coef, INTERCEPT * average[:, -1]

    def penalty_share(self, i: int, C: float) -> float:
        """The share of model ``i``'s divisors that is the penalty's, which tends to 1.

        A weight is its sum of gradients over lambda t + sqrt(squares) / step. The second term holds
        it back as a smaller C would. Each weight counts by its square.
        """
        state, [penalty] = self.states[i], self.clock.penalties(1, C)
        shares = penalty / (penalty + np.sqrt(state.squares) / self.steps)
        sizes = np.square(state.average[:, :-1], dtype=float)
        return float(np.average(shares[:, :-1], weights=sizes)) if sizes.any() else 1.0

    def is_unsettled(self, i: int, rows: np.ndarray) -> bool:
        """Whether model ``i``'s last steps moved the scores of ``rows`` as much as they differ."""
        state = self.states[i]
        scores = rows @ state.average[:, :-1].T
        wander = (rows @ state.weights[:, :-1].T - scores).std()
        return bool(wander > MOST_WANDER * max(scores.std(), 0.1))  # the margin is 1

    def rows(self, X: Rows, out: np.ndarray | None = None) -> np.ndarray:
        """``X`` as the models see it."""
        if self.axes is None:
            return self.features(X, out=out)
        Z = self.features(X)
        places = Z @ self.axes
        Z -= places @ self.axes.T
        return np.concatenate([Z, places], axis=1, out=out)
