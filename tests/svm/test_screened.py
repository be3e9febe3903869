"""ScreenedSVC and its grid, held to LIBSVM and to the KKT conditions in float64."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from lib.svm import KernelGridSearch, ScreenedSVC
from lib.svm.exact import pairs
from lib.svm.exact.decomposition import largest
from lib.svm.exact.screening import PairSolver
from tests.svm.literal_svm import SPOILT, spoilt

pytestmark = pytest.mark.filterwarnings("ignore::lib.svm.GridEdgeWarning")
X, y = make_moons(2400, noise=0.2, random_state=0)
BLOBS = make_blobs(240, 3, centers=4, cluster_std=5, random_state=0)


def audit(model, X, y, limits):
    """The KKT violation, the primal and the dual of a two-class model, from their definitions."""
    signs, coef = 2.0 * y - 1, np.zeros(len(y))
    coef[model.support_] = model.dual_coef_[0]
    alpha = signs * coef
    assert (alpha >= 0).all() and (alpha <= limits * (1 + 1e-12)).all()
    assert abs(coef.sum()) <= 1e-9 * alpha.sum()
    f = np.expm1(-model.gamma * cdist(X, X[model.support_], "sqeuclidean")) @ model.dual_coef_[0]
    margins = signs * (f + model.intercept_[0])
    broken = np.r_[(1 - margins)[alpha < limits * (1 - 1e-12)], (margins - 1)[alpha > 0], 0]
    hinge = (limits * np.maximum(1 - margins, 0)).sum()
    return broken.max(), coef @ f / 2 + hinge, alpha.sum() - coef @ f / 2


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([ScreenedSVC(gamma=0.5, tol=1e-10)])  # so that a weight is a repetition
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_two_rows_by_hand():
    # Two rows at distance 1 with gamma = log 2 have K = 1/2, so alpha = 2 / (2 - 2 K) = 2.
    model = ScreenedSVC(C=10, gamma=np.log(2)).fit([[0], [1]], [0, 1])
    assert_allclose(model.dual_coef_, [[-2, 2]], rtol=1e-5)
    assert_allclose(model.decision_function([[0], [0.5], [1]]), [-1, 0, 1], atol=1e-5)


@pytest.mark.parametrize("seed", range(24))
def test_random_problems_are_solved_as_well_as_by_libsvm(seed):
    rng = np.random.default_rng(seed)
    n, C = [40, 300, 1700][seed % 3], 10.0 ** rng.integers(-4, 3 if seed % 3 == 2 else 6)
    gamma = 10.0 ** rng.integers(-6, 5)
    table = rng.normal(size=(n, rng.integers(2, 9)))
    table[: n // 4] = table[-(n // 4) :]  # duplicates, whose labels may differ
    noisy = table[:, 0] * table[:, 1] + 0.3 * rng.normal(size=n)
    labels = (noisy > np.quantile(noisy, rng.choice([0.5, 0.95]))).astype(int)
    weights, by_class = rng.choice([0.01, 1, 3], n), {0: 1, 1: rng.choice([1, 5])}
    options = {"C": C, "gamma": gamma, "class_weight": by_class}
    ours = ScreenedSVC(**options, cache_size=rng.choice([0, 1, 100])).fit(table, labels, weights)
    limits = C * weights * np.where(labels, by_class[1], 1)
    violation, primal, dual = audit(ours, table, labels, limits)
    assert violation < 3e-3 and ours.kkt_violation_ <= 1e-3 and ours.checked_share_ == 1
    assert ours.duality_gap_ == pytest.approx((primal - dual) / primal, abs=1e-3, rel=0.5)
    libsvm = SVC(**options).fit(table, labels, weights)
    assert dual >= audit(libsvm, table, labels, limits)[2] * (1 - 1e-4)


@pytest.mark.parametrize(("C", "gamma"), [(2.0**15, 2.0**-9), (1e5, 0.2)])
def test_a_large_c_needs_and_gets_double_precision(C, gamma):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(300, 5))
    labels = (table[:, 0] * table[:, 1] + 0.5 * rng.normal(size=300) > 0).astype(int)
    assert audit(ScreenedSVC(C, gamma).fit(table, labels), table, labels, C)[0] < 2e-3


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_array, np.float32])
def test_several_classes_give_svcs_attributes_and_predictions(container):
    table, labels = BLOBS
    names, new = np.array(list("abcd"))[labels], np.random.default_rng(0).normal(0, 8, (2000, 3))
    ours = ScreenedSVC(C=3, tol=1e-6, class_weight="balanced").fit(container(table), names)
    theirs = SVC(C=3, tol=1e-6, class_weight="balanced").fit(table, names)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-2)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)
    ours = pickle.loads(pickle.dumps(ours))
    assert_allclose(
        ours.decision_function(container(new)), theirs.decision_function(new), atol=1e-3
    )
    assert_array_equal(ours.predict(container(new)), theirs.predict(new))
    assert (
        ours.decision_function(container(new)).argmax(axis=1)
        != np.searchsorted(ours.classes_, theirs.predict(new))
    ).any(), "no ties were tested"


@pytest.mark.parametrize("width", [60, 3000])
def test_mostly_zero_rows(width):
    table = sparse.random_array((300, width), density=5 / width, format="csr", rng=0)
    labels = table @ np.random.default_rng(0).normal(size=width) > 0
    expected = SVC(C=5).fit(table.toarray(), labels).decision_function(table.toarray())
    for rows in (table, table.toarray()):
        assert_allclose(
            ScreenedSVC(C=5).fit(rows, labels).decision_function(rows), expected, atol=5e-3
        )


@pytest.mark.parametrize("dtype", [np.float32, float])
def test_a_large_model_of_mostly_zero_dense_rows(dtype):
    rng = np.random.default_rng(0)  # enough rows and features for several tiles each way
    table = (rng.random((2200, 250)) * (rng.random((2200, 250)) < 0.2)).astype(dtype)
    labels, before = table[:, :9].sum(axis=1) + rng.normal(size=2200) > 1, table.copy()
    model = ScreenedSVC(1, 0.05).fit(table[:2000], labels[:2000])
    assert len(model.support_) > 1000 and audit(model, table[:2000], labels[:2000], 1)[0] < 2e-3
    kernel = np.exp(-0.05 * cdist(table[2000:], table[model.support_], "sqeuclidean"))
    expected = kernel @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(table[2000:]), expected, atol=1e-4)
    assert_array_equal(table, before)


def mislead_the_screen(monkeypatch):
    """It is shown only the rows that are easiest to tell apart."""
    easiest = np.sort(np.argsort(-abs(SVC().fit(X, y).decision_function(X)))[:300])
    monkeypatch.setattr(PairSolver, "_growing_samples", lambda _: [easiest])


@pytest.mark.parametrize("exact", [True, False])
def test_a_failed_screen_is_noticed_and_repaired(monkeypatch, exact):
    mislead_the_screen(monkeypatch)
    model = ScreenedSVC(10, 1.0, exact).fit(X, y)
    assert model.checked_share_ == 1 and audit(model, X, y, 10)[0] < 2e-3


def test_without_the_check_few_rows_are_seen_and_little_is_lost():
    quick, exact = (ScreenedSVC(10, 1, exact).fit(X, y) for exact in (False, True))
    assert quick.checked_share_ < 0.5 and exact.checked_share_ == 1
    assert (quick.predict(X) == exact.predict(X)).mean() > 0.995


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kind", [*SPOILT, "mixed scales"])
def test_outliers_and_mixed_scales_cost_no_digits(kind, container):
    table, labels = spoilt(kind, np.random.default_rng(0))
    train = slice(400)
    model = ScreenedSVC(10, 0.5).fit(container(table[train]), labels[train])
    assert audit(model, table[train], labels[train], 10)[0] < 2e-3
    table[-1, 0] = 1e13  # a new row may be stray too
    kernel = np.exp(-0.5 * cdist(table, table[model.support_], "sqeuclidean"))
    expected = kernel @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(container(table)), expected, atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_weights_give_svcs_model_and_support_indexes_the_rows_as_given(n_classes):
    table, labels = BLOBS[0], BLOBS[1].clip(max=n_classes - 1)
    weights = np.where(table[:, 0] > np.quantile(table[:, 0], 0.8), 0, 1 + 5 * (labels == 0))
    options = {"C": 3, "tol": 1e-6, "class_weight": "balanced"}
    ours, theirs = (kind(**options).fit(table, labels, weights) for kind in (ScreenedSVC, SVC))
    assert_allclose(ours.decision_function(table), theirs.decision_function(table), atol=1e-3)
    assert_allclose(ours.class_weight_, theirs.class_weight_)
    assert_array_equal(table[ours.support_], theirs.support_vectors_)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("options", [{}, {"decision_function_shape": "ovo"}, {"break_ties": True}])
def test_it_takes_all_of_svcs_arguments(options, n_classes):
    table, labels = BLOBS[0], BLOBS[1] % n_classes
    new = np.random.default_rng(0).normal(0, 8, (2000, 3))
    theirs = SVC(C=3, tol=1e-6, **options).fit(table, labels)
    ours = ScreenedSVC(**theirs.get_params()).fit(table, labels)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-3)
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_asking_for_probabilities_names_a_way_that_works():
    with pytest.raises(ValueError, match=r"CalibratedClassifierCV\(ScreenedSVC\(\), ensemble=F"):
        ScreenedSVC(probability=True).fit(*BLOBS)
    with pytest.raises(AttributeError, match="CalibratedClassifierCV"):
        ScreenedSVC().fit(*BLOBS).predict_proba(BLOBS[0])
    ours, theirs = (
        CalibratedClassifierCV(kind(), ensemble=False).fit(*BLOBS).predict_proba(BLOBS[0])
        for kind in (ScreenedSVC, SVC)
    )
    assert_allclose(ours, theirs, atol=0.01)


@pytest.mark.parametrize(("n_features", "megabytes"), [(10, 24), (50, 48)])
def test_memory_stays_under_the_cache_when_all_rows_are_support_vectors(n_features, megabytes):
    rng = np.random.default_rng(0)  # the kernel matrix would take 64 MB
    table, labels = rng.normal(size=(4000, n_features)), rng.integers(2, size=4000)
    model = ScreenedSVC(gamma=1.0, cache_size=megabytes).fit(table[:1600], labels[:1600])
    tracemalloc.start()
    model.fit(table, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(model.support_) > 3900 and model.kkt_violation_ <= 1e-3
    assert peak < megabytes * 2**20


@pytest.mark.parametrize("n_classes", [2, 3])
def test_threads_give_the_same_model(monkeypatch, n_classes):
    table, labels = make_blobs(3000, 3, centers=n_classes, cluster_std=5, random_state=0)
    with threadpool_limits(1):
        alone = ScreenedSVC().fit(table, labels).decision_function(table)
    monkeypatch.setattr(pairs, "_blas_threads", lambda: 3)
    assert_allclose(ScreenedSVC().fit(table, labels).decision_function(table), alone, atol=5e-3)


def test_it_warns_when_it_stops_early_and_says_how_far_off_it_is():
    with pytest.warns(ConvergenceWarning, match="max_iter=30"):
        model = ScreenedSVC(100, 1.0, max_iter=30).fit(X, y)
    violation, primal, dual = audit(model, X, y, 100)
    assert violation / 1.01 <= model.kkt_violation_ <= 2.01 * violation
    assert model.duality_gap_ == pytest.approx((primal - dual) / primal, rel=1e-3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("C", [1e-300, 1, 1e300])
@pytest.mark.parametrize("gamma", [1e-300, 1e-9, 1, 1e9, 1e300])
def test_duplicates_and_extremes_give_a_finite_model(C, gamma):
    table, labels = np.tile(X[:20], (6, 1)), np.r_[np.tile(y[:20], 5), 1 - y[:20]]
    model = ScreenedSVC(C, gamma, max_iter=20_000).fit(table, labels)
    assert np.isfinite(model.decision_function(X[:50])).all()


def test_units_offsets_odd_labels_and_a_class_of_no_weight():
    table, labels = BLOBS
    expected = ScreenedSVC(gamma=0.02).fit(table[labels > 0], labels[labels > 0]).predict(table)
    moved = (table + 1e8) * 1e20
    model = ScreenedSVC(gamma=2e-42, class_weight={0.5: 0}).fit(moved, labels + 0.5)
    assert_array_equal(model.predict(moved), expected + 0.5)


@pytest.mark.parametrize(
    "name", ["C", "gamma", "exact", "cache_size", "tol", "max_iter", "kernel", "break_ties"]
)
def test_bad_parameters_are_named(name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        ScreenedSVC(**{name: -2}).fit(X, y)


def test_largest_finds_the_maximum_whatever_its_sign():
    for values in np.random.default_rng(0).normal([[-9], [0], [9]], 1, (3, 77)).astype(np.float32):
        assert largest(values) == values.argmax()


GRID = {"C": [0.1, 1, 30], "gamma": [0.003, 0.03, 1]}


@pytest.mark.parametrize("cache_size", [0, 100], ids=["apart", "shared"])
@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_the_exact_grid_is_gridsearchcv_on_libsvm(cache_size, piped, scoring):
    table, labels = BLOBS[0], BLOBS[1] if scoring == "accuracy" else BLOBS[1] == 0
    # Balanced weights at a small C leave the intercept undecided, which AUC does not mind.
    options = {"class_weight": "balanced" if scoring == "roc_auc" else {0: 1.37}, "tol": 1e-6}
    ours, theirs, grid = ScreenedSVC(**options, cache_size=cache_size), SVC(**options), GRID
    if piped:
        ours, theirs = (make_pipeline(StandardScaler(), model) for model in (ours, theirs))
        grid = {f"svc__{name}": values for name, values in GRID.items()}
    options = {"cv": ShuffleSplit(2, test_size=0.3, random_state=0), "scoring": scoring}
    ours = KernelGridSearch(ours, **GRID, **options).fit(table, labels)
    theirs = GridSearchCV(theirs, grid, **options).fit(table, labels)
    for key in ("split0_test_score", "split1_test_score"):
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=2e-3)
    assert "ScreenedSVC" in repr(ours.best_estimator_)


def test_the_exact_grid_screens_and_weighs_rows_when_the_cache_is_small():
    weights, grid = np.arange(len(y)) % 10, {"C": [0.1, 1, 10], "gamma": [1]}
    cv = ShuffleSplit(1, test_size=0.2, random_state=0)
    ours, theirs = (
        KernelGridSearch(model, **grid, cv=cv, refit=False).fit(X, y, weights).cv_results_
        for model in (ScreenedSVC(cache_size=1), SVC())
    )
    assert_allclose(ours["mean_test_score"], theirs["mean_test_score"])


def test_the_exact_grid_counts_the_fits_that_stop_early():
    with pytest.warns(ConvergenceWarning, match="6 of the 6 fits"):
        KernelGridSearch(ScreenedSVC(max_iter=2), [1, 9], [0.1], refit=False).fit(*BLOBS)
