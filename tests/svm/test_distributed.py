"""The solvers on partitions, against independent answers. Dask runs in this process."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from lib.svm import ReducedBasisSVC
from lib.svm.base import generator
from lib.svm.distributed import PSVM, DistributedReducedBasisSVC, PPackSVM
from lib.svm.distributed.partitions import labelled_blocks

X, Y = make_moons(300, noise=0.25, random_state=0)
X3, Y3 = make_blobs(240, n_features=3, cluster_std=3, random_state=0)
MODELS = [
    DistributedReducedBasisSVC(budget=8, random_state=0),
    PSVM(rank=8),
    PPackSVM(pack_size=100, random_state=0),
]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)


@pytest.fixture(autouse=True)
def no_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


def split(rows, size=110):
    return da.from_array(rows, chunks=(size, *rows.shape[1:]))


@pytest.mark.parametrize(("rows", "labels"), [(X, Y), (X3, Y3)], ids=["two", "three"])
def test_the_reduced_basis_matches_one_machine_on_the_same_basis(rows, labels):
    one = ReducedBasisSVC(C=5, budget=20, random_state=0).fit(rows, labels)
    many = DistributedReducedBasisSVC(C=5, basis=one.support_vectors_)
    many.fit(split(rows, 25), split(labels, 25))  # enough partitions for sums of sums
    assert many.gamma_ == pytest.approx(one.gamma_)
    np.testing.assert_array_equal(many.support_vectors_, one.support_vectors_)
    np.testing.assert_allclose(many.decision_function(rows), one.decision_function(rows), atol=5e-3)


@pytest.mark.parametrize("C", [1, 1000])
def test_the_reduced_basis_matches_liblinear_on_the_basis_that_it_chose(C):
    model = DistributedReducedBasisSVC(C, 2, budget=12, random_state=0).fit(split(X), Y)
    features = Nystroem(gamma=2, n_components=12).fit(model.support_vectors_).transform(X)
    linear = LinearSVC(C=C / 2, tol=1e-10, max_iter=10_000).fit(features, Y)
    expected = linear.decision_function(features)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=2e-3)


def test_a_chosen_basis_beats_a_random_one():
    def accuracy(n_candidates):
        models = (
            DistributedReducedBasisSVC(10, 2, 5, s, n_candidates=n_candidates) for s in range(10)
        )
        return np.mean([model.fit(X, Y).score(X, Y) for model in models])

    assert accuracy(20) > accuracy(1) + 0.02


def test_more_rows_do_not_make_the_reduced_basis_send_more():
    # Each row ten times with a tenth of C is the same problem, so it takes the same steps.
    few = DistributedReducedBasisSVC(10, 2, basis=X[:10]).fit(split(X, 100), Y)
    tenfold = split(np.repeat(X, 10, axis=0), 1000), np.repeat(Y, 10)
    many = DistributedReducedBasisSVC(1, 2, basis=X[:10]).fit(*tenfold)
    assert (many.n_rounds_, many.n_bytes_) == (few.n_rounds_, few.n_bytes_)
    survey, out, back = 3 + 2 + 2, 10 * 2 + 10 * 10 + 1 + 11, 1 + 11 + 11 * 11
    assert few.n_bytes_ == 3 * 8 * (survey + (few.n_rounds_ - 1) * (out + back))


def test_psvm_approaches_libsvm_as_the_rank_grows():
    exact = SVC(C=5, gamma=2, tol=1e-8).fit(X, Y).decision_function(X)
    models = [PSVM(5, 2, rank, tol=1e-8).fit(split(X, 150), Y) for rank in (5, 15, 45, 300)]
    errors = [np.abs(model.decision_function(X) - exact).max() for model in models]
    assert errors == sorted(errors, reverse=True)
    assert errors[0] > 0.5 and errors[-1] < 1e-3
    assert len(models[-1].support_vectors_) < 300  # it stops once the kernel is explained


def test_psvm_is_libsvm_on_the_low_rank_kernel_for_each_class():
    model = PSVM(2, 0.05, rank=10, tol=1e-9).fit(split(X3, 120), Y3)
    features = Nystroem(gamma=0.05, n_components=10).fit(model.support_vectors_).transform(X3)
    for own, scores in enumerate(model.decision_function(X3).T):
        linear = SVC(C=2 * 3 / 2, kernel="linear", tol=1e-8).fit(features, own == Y3)
        np.testing.assert_allclose(scores, linear.decision_function(features), atol=2e-3)


def test_psvm_warns_of_a_gap_that_it_could_not_close(monkeypatch):
    monkeypatch.setattr("lib.svm.distributed.psvm.MOST_STEPS", 2)
    with pytest.warns(ConvergenceWarning, match="duality gap"):
        PSVM(rank=5).fit(X, Y)


def pegasos(rows, signs, order, C, gamma):
    """The training rows' scores, from one step at a time and an explicit mean of the models."""
    kernel, a = rbf_kernel(rows, gamma=gamma), np.zeros(len(rows))
    models, weights = [], []
    for t, i in enumerate(order, start=1):
        divisor = t / (C * len(rows)) + 2
        if signs[i] * (kernel[i] @ a) / divisor < 1:
            a[i] += signs[i]
        models.append(a / divisor)
        weights.append(divisor)
    return kernel @ np.average(models, axis=0, weights=weights)


@pytest.mark.parametrize(("pack_size", "n_packs"), [(1, 120), (7, 18), (60, 2), (1000, 1)])
def test_packing_leaves_the_sequential_result_unchanged(pack_size, n_packs):
    rows, labels, rng = X3[:60], Y3[:60], generator(0)
    order = [*rng.permutation(60), *rng.permutation(60)]
    expected = [pegasos(rows, np.where(labels == k, 1, -1), order, 3, 0.05) for k in range(3)]
    model = PPackSVM(2, 0.05, pack_size, epochs=2, random_state=0).fit(split(rows, 25), labels)
    np.testing.assert_allclose(model.decision_function(rows).T, expected, atol=1e-10)
    assert model.n_rounds_ == n_packs + 3  # the survey, the first pack, the support vectors


@each_model
def test_partitions_do_not_change_the_model(model):
    whole = clone(model).fit(X, Y)
    uneven = da.from_array(X[:, :], chunks=((1, 0, 199, 100), 1))  # one empty, columns apart
    parted = clone(model).fit(uneven, split(Y, 70))
    scores = parted.decision_function(uneven).compute()
    np.testing.assert_allclose(scores, whole.decision_function(X), atol=1e-6)
    assert parted.score(uneven, Y) == whole.score(X, Y) > 0.8


@each_model
def test_parquet_with_named_classes_and_filtered_rows(model, tmp_path):
    table = pd.DataFrame(X3, columns=list("abc")).assign(kind=np.array(list("xyz"))[Y3])
    table = table.sort_values("kind", ignore_index=True)  # no partition sees every class
    dd.from_pandas(table, npartitions=3).to_parquet(tmp_path / "in")
    frame, table = (t[t["a"] > -3] for t in (dd.read_parquet(tmp_path / "in"), table))
    local = clone(model).fit(table[list("abc")], table["kind"])
    model = clone(model).fit(frame[list("abc")], frame["kind"])

    assert model.classes_.tolist() == list("xyz")
    frame.assign(guess=model.predict(frame[list("abc")])).to_parquet(tmp_path / "out")
    predicted = pd.read_parquet(tmp_path / "out")
    assert predicted["guess"].tolist() == local.predict(table[list("abc")]).tolist()
    scores = model.decision_function(frame[list("abc")]).compute()
    assert list(scores.columns) == list("xyz") and scores.index.equals(table.index)
    with pytest.raises(ValueError, match="feature names should match"):
        model.predict(frame[list("cba")])


def test_prediction_waits_to_be_computed_and_outlives_a_refit():
    read = []

    def reading(block):
        read.append(len(block))
        return block

    model = clone(MODELS[0]).fit(X3, Y3)
    expected = model.predict(X3)
    lazy = model.predict(split(X3).map_blocks(reading, meta=X3[:0]))
    assert not read and lazy.shape == (240,)
    assert model.decision_function(split(X3)).shape == (240, 3)
    model.fit(X3, 2 - Y3)
    np.testing.assert_array_equal(lazy.compute(), expected)
    assert sum(read) == 240


def test_a_large_offset_changes_nothing():
    near, far = (clone(MODELS[0]).set_params(gamma=1).fit(X + shift, Y) for shift in (0, 1e9))
    np.testing.assert_allclose(far.decision_function(X + 1e9), near.decision_function(X), atol=1e-4)


def frame(columns, n_partitions=2):
    return dd.from_pandas(pd.DataFrame(columns), npartitions=n_partitions)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: (split(X), Y[:-1]), "300 rows, but y has 299"),
        (lambda: (split(X[:, 0]), Y), "two dimensions"),
        (lambda: (split(X), split(X)), "one dimension"),
        (lambda: (split(X), None), "requires y"),
        (lambda: (split(X), 0 * Y), "only one class"),
        (lambda: (split(X), X[:, 0]), "continuous"),
        (lambda: (split(X), np.where(Y, np.nan, 1)), "labels are missing"),
        (lambda: (split(np.where(X > 2, np.nan, X)), Y), "X contains NaN"),
        (lambda: (split(X[:0]), Y[:0]), "no rows"),
        (lambda: (frame({"a": X[:, 0], "town": "Leeds"}), Y), r"drop the columns \['town'\]"),
        (lambda: (frame(X), frame(Y, 3)[0]), "X has 2 partitions and y has 3"),
        (lambda: (frame(X), frame(Y[:200])[0]), "150 rows and 100 labels"),
    ],
)
def test_bad_data_are_named(make, message):
    model = PSVM(rank=2)
    with pytest.raises(ValueError, match=message):
        model.fit(*make())
    with pytest.raises(NotFittedError):
        model.predict(split(X))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PSVM(C=0), "C must be"),
        (PSVM(rank=2.5), "rank must be"),
        (PSVM(tol=0), "tol must be"),
        (PPackSVM(gamma="wide"), "gamma must be"),
        (PPackSVM(pack_size=0), "pack_size must be"),
        (PPackSVM(epochs=-1), "epochs must be"),
        (DistributedReducedBasisSVC(budget=0), "budget must be"),
        (DistributedReducedBasisSVC(basis=X3), "basis must hold rows of 2 features"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(split(X), Y)


@pytest.mark.parametrize("model", [MODELS[0], PSVM(rank=8, tol=0.05), PPackSVM()], ids=str)
def test_scikit_learns_conventions(model):
    check_estimator(model, on_skip=None)


def test_reading_a_partition_and_using_it_are_one_task(tmp_path):
    """So that rows cannot be moved between the two. What partitions share is computed once."""
    frame({"a": X[:, 0], "b": X[:, 1], "label": Y}, 3).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    blocks = labelled_blocks(table[["a", "b"]], table["label"])
    assert [len(block.task().dask) for block in blocks] == [1, 1, 1]

    calls = []
    shift = da.from_delayed(dask.delayed(lambda: calls.append(1) or np.ones(2))(), (2,), float)
    pairs = dask.compute(*(block.task() for block in labelled_blocks(split(X) - shift, Y)))
    np.testing.assert_array_equal(np.concatenate([rows for rows, _ in pairs]), X - 1)
    assert len(calls) == 1
