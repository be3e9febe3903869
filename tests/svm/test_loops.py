"""The compiled loops against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel

from lib.svm import BudgetedSVC
from lib.svm.adagrad import AdaGradState, adagrad_pass
from lib.svm.fourier import FourierMap
from lib.svm.kernels import RBFKernel, Rescaler, rbf, resolve_gamma
from lib.svm.loops.arithmetic import cos_turns, exp_minus, recent_share
from lib.svm.merging import MergingSGD
from lib.svm.projection import ProjectingSGD
from lib.svm.schedule import Steps
from tests.svm import literal_svm as literal
from tests.svm.literal_svm import SPOILT, spoilt

N, LAMBDA = 150, 0.01
PENALTY = LAMBDA * np.arange(1, N + 1)


def stream(n_classes, zeros=0.0, seed=0):
    rng = np.random.default_rng(n_classes + 10 * seed)
    X = 0.6 * rng.normal(size=(N, 6 if zeros else 2))
    X = X * (rng.random(X.shape) >= zeros) + np.eye(X.shape[1])[0] * rng.normal(size=(N, 1)) / 9
    labels = np.digitize(X.sum(axis=1), np.linspace(-1, 1, n_classes + 1)[1:-1])
    return (
        X,
        labels,
        rng.uniform(0.5, 1.5, N).astype(np.float32),
        1 if n_classes == 2 else n_classes,
    )


def test_exp_and_cos():
    x = np.r_[np.linspace(0, 40, 2001), 1e-6, 1e30].astype(np.float32)
    assert_allclose([exp_minus(value) for value in x], np.exp(-x.astype(float)), atol=3e-7)
    turns = np.linspace(-30, 30, 2003).astype(np.float32)
    assert_allclose(
        [cos_turns(t) for t in turns], np.cos(2 * np.pi * turns.astype(float)), atol=1e-6
    )


def test_the_running_average_weights_step_s_as_its_cube():
    average = 0
    for t in range(1, 1001):
        average += recent_share(t, 1) * (t - average)
    assert average == pytest.approx(np.average(np.arange(1001), weights=np.arange(1001) ** 3), 1e-3)


@given(st.integers(0, 99), st.sampled_from([0.1, 1]), st.sampled_from([0, 1e7]), st.booleans())
def test_the_kernel_matches_scikit_learn_on_every_path(seed, density, offset, as_sparse):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 30)) * (rng.random((300, 30)) < density)
    moved = X + offset * np.eye(30)[0]
    moved = sparse.csr_array(moved) if as_sparse else moved
    kernel = RBFKernel(moved, 0.05)
    assert_allclose(kernel(moved[:9], moved), rbf_kernel(X[:9], X, 0.05), atol=1e-5)
    dense = moved.toarray() if as_sparse else moved
    assert resolve_gamma("scale", moved) == pytest.approx(1 / (30 * dense.var()))


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kind", SPOILT)
@pytest.mark.parametrize("seed", range(3))
def test_the_kernel_keeps_its_digits_among_outliers(seed, kind, container):
    table, _ = spoilt(kind, np.random.default_rng(seed))
    expected, rows = np.exp(-0.5 * cdist(table, table[:50], "sqeuclidean")), container(table)
    assert_allclose(RBFKernel(rows, 0.5)(rows, rows[:50]), expected, atol=2e-4)
    assert_allclose(rbf(rows, rows[:50], 0.5), expected, atol=1e-10)
    rescaler = Rescaler(rows, 0.5)
    assert_allclose(rescaler.restored(rescaler.dense(rows)), table, atol=1e-3, rtol=0)


def test_fourier_features_estimate_the_kernel():
    X = np.random.default_rng(0).normal(size=(40, 5))
    features = FourierMap(X, 0.2, 40_000, np.random.default_rng(0))
    Z = features(X) + features.centre
    assert_allclose(Z @ Z.T, rbf_kernel(X, gamma=0.2), atol=0.025)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_adagrad(n_classes):
    X, labels, weights, n_scores = stream(n_classes)
    state = AdaGradState(*np.zeros((4, n_scores, 3), np.float32))
    steps = Steps(labels, weights, PENALTY, t=0)
    adagrad_pass(state, X.astype(np.float32), np.arange(N), np.full(3, 0.7), steps)
    expected = literal.adagrad(X, labels, weights, n_scores, 0.7, LAMBDA)
    assert_allclose(state.weights, expected, atol=1e-4)


def run(solver, X, labels, weights):
    for part in (slice(0, 5), slice(5, 100), slice(100, N)):
        steps = Steps(labels[part], weights[part], PENALTY[part], t=part.start)
        solver.step(X[part], np.arange(N)[part], steps)


@pytest.mark.parametrize(("n_classes", "zeros"), [(2, 0), (4, 0), (3, 0.88)])
@pytest.mark.parametrize(("how", "budget"), [("merge", 12), ("remove", 12), ("remove", np.inf)])
def test_merging_and_removal(n_classes, zeros, how, budget):
    errors = [error_of_run(n_classes, zeros, how, budget, seed) for seed in range(3)]
    if how == "merge":
        # The golden section finds h to within 0.001, and that error is carried from merge to
        # merge. Now and then it tips a close decision, after which the two runs part for good.
        assert np.median(errors) < 0.05
    else:
        assert max(errors) < 1e-4


def test_merging_far_vectors_leaves_no_number_whose_square_is_subnormal():
    rng = np.random.default_rng(0)
    X, y = (rng.random((2000, 200)) < 0.1).astype(float), rng.integers(0, 3, 2000)
    model = BudgetedSVC(budget=5, gamma=1, epochs=3, random_state=0).fit(X, y)
    vectors = model.support_vectors_.astype(float)
    assert (vectors[vectors != 0] ** 2).min() > np.finfo(np.float32).smallest_normal


def error_of_run(n_classes, zeros, how, budget, seed):
    X, labels, weights, n_scores = stream(n_classes, zeros, seed)
    solver = MergingSGD(RBFKernel(X, 1), X.shape[1], n_scores, budget, how == "merge")
    assert solver.kernel.rescaler.use_blas == (zeros == 0)
    run(solver, X, labels, weights)
    maintain = getattr(literal, how)
    vectors, sums, intercept = literal.pegasos(
        X, labels, weights, n_scores, LAMBDA, budget, maintain
    )

    basis, size = solver.basis, solver.size
    assert size == len(vectors)
    ours = literal.rbf(X, basis.vectors.T[:size]) @ basis.sums.T[:size] + basis.sums[:, -1]
    return np.abs(ours - literal.rbf(X, vectors) @ sums - intercept).max()


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("budget", "delta"), [(8, 0.01), (np.inf, 0.05), (np.inf, 0.5)])
def test_projection(n_classes, budget, delta):
    X, labels, weights, n_scores = stream(n_classes)
    solver = ProjectingSGD(RBFKernel(X, 1), X, n_scores, budget, delta)
    run(solver, X, labels, weights)
    maintain = literal.project(delta)
    vectors, sums, intercept = literal.pegasos(
        X, labels, weights, n_scores, LAMBDA, budget, maintain
    )
    assert_allclose(solver.rows, vectors)
    assert_allclose(solver.sums[:, :-1] @ solver.inverse, sums.T, atol=2e-3)
    assert_allclose(solver.sums[:, -1], intercept, atol=1e-5)
