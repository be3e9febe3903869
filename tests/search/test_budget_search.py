"""BudgetSearch, with real worker processes. Speed is measured in benchmarks, not here."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, f1_score, get_scorer, get_scorer_names, make_scorer
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from lib import BudgetSearch, memory
from lib.data import load_table
from lib.display import plot_search_progress
from lib.fitting import worker
from lib.fitting.preparation import thinned, usable_rows
from lib.fitting.scoring import NEED_A_POSITIVE_CLASS, scoring_for
from lib.fitting.splits import Splitter
from lib.search import load_model
from lib.selection import PCC, BestOnSample, FastestFirst, MetaFeatureNeighbours, RandomOrder
from lib.svm import ReducedBasisSVC
from lib.tables import Table, read_table
from tests.conftest import CASES, finals

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = pd.read_csv(CASES / "clean.csv")
X, y = FRAME.drop(columns="outcome"), FRAME["outcome"]
QUICK = {"bayes": GaussianNB(), "1-NN": KNeighborsClassifier(1)}


class Faulty(GaussianNB):
    """Misbehaves in ``fit``, on ``from_rows`` rows or more."""

    def __init__(self, fault="hang", from_rows=0):
        super().__init__()
        self.fault, self.from_rows = fault, from_rows

    def fit(self, X, y):
        if len(y) >= self.from_rows:
            if self.fault == "raise":
                raise RuntimeError("on purpose")
            if self.fault == "crash":
                os._exit(7)
            if self.fault == "interrupt":
                os.kill(os.getppid(), signal.SIGINT)
            self.hoard = np.ones(2**25) if self.fault == "hoard" else None  # 256 MB
            time.sleep(600)
        return super().fit(X, y)


def search(candidates=QUICK, budget=600, **options):
    return BudgetSearch(budget, candidates, random_state=0, **options)


def with_just_enough_time(fit):
    """A hung candidate uses up the budget, so start with a short one. A slow machine gets more."""
    for budget in (2, 8, 32):
        if not (fitted := fit(budget)).is_fallback_:
            break
    return fitted


def in_order(trial, prior):
    for learner in trial.learners:
        trial.measure(learner)


def notes(fitted):
    return fitted.leaderboard_.set_index("learner")["note"]


@pytest.fixture(autouse=True)
def no_process_is_left_behind():
    before = set(psutil.Process().children(recursive=True))
    yield
    new = set(psutil.Process().children(recursive=True)) - before
    assert [p for p in new if "resource_tracker" not in " ".join(p.cmdline())] == []


def test_the_default_portfolio_on_a_table_with_an_identifier():
    frame = pd.read_csv(CASES / "sorted-with-id.csv")
    with pytest.warns(UserWarning, match="Dropped 'customer_id'"):
        fitted = search(None, 600, cv=2).fit(frame.drop(columns="outcome"), frame["outcome"])
    board = fitted.leaderboard_
    assert (
        len(board) == 15 + (fitted.best_name_ == "blend")
        and board["score"].between(0.75, 0.93).all()
    )
    assert (board["learner"].iloc[0], board["score"].max()) == (
        fitted.best_name_,
        fitted.best_score_,
    )
    assert "optimistic" in board["note"].iloc[0] and fitted.trained_rows_ == 300
    assert isinstance(fitted.best_estimator_, Pipeline) and board["weight"].sum() == pytest.approx(
        1
    )
    assert fitted.measurements_["learner"].iloc[0] == "boosting"
    assert fitted.outlook_["time"].startswith("Not with")
    rows = pd.read_csv(CASES / "predict-reordered.csv")
    with pytest.warns(UserWarning, match="'west'"):
        assert pickle.loads(pickle.dumps(fitted)).predict(rows).tolist() == [
            "stay",
            "leave",
            "stay",
        ]
    with pytest.raises(ValueError, match="'tenure'"):
        fitted.predict(pd.read_csv(CASES / "predict-missing-column.csv"))


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc", "neg_log_loss"])
@pytest.mark.usefixtures("in_process")
def test_scores_are_those_of_cross_val_score(scoring):
    own = make_pipeline(
        make_column_transformer((StandardScaler(), ["usage"])), LogisticRegression()
    )
    fitted = search({"own": own}, scoring=scoring, cv=KFold(4)).fit(X, y)
    expected = cross_val_score(own, X, y, scoring=scoring, cv=KFold(4))
    assert fitted.best_score_ == pytest.approx(expected.mean())
    error = np.sqrt((1 / 4 + 1 / 3) * expected.var(ddof=1))
    assert fitted.leaderboard_["std_error"].iloc[0] == pytest.approx(error)
    assert_allclose(fitted.predict_proba(X), clone(own).fit(X, y).predict_proba(X))
    assert fitted.confusion_matrix_.sum(axis=1).tolist() == [150, 150]


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize(
    ("scoring", "names", "positive", "is_said"),
    [
        ("f1", ["leave", "stay"], "stay", True),
        ("f1", ["1", "2"], "1", False),
        ("f1", [0.5, 1.5], 1.5, True),
        ("neg_brier_score", ["leave", "stay"], "stay", False),
    ],
)
def test_a_metric_that_needs_a_positive_class(scoring, names, positive, is_said):
    rows, labels = X[["usage"]], np.array([names[label == "stay"] for label in y])
    fitted = search({"bayes": GaussianNB()}, scoring=scoring, cv=KFold(3), threshold=None)
    fitted.fit(rows, labels)
    brier = make_scorer(brier_score_loss, response_method="predict_proba", greater_is_better=False)
    scorer, is_positive = make_scorer(f1_score) if scoring == "f1" else brier, labels == positive
    expected = cross_val_score(GaussianNB(), rows, is_positive, scoring=scorer, cv=KFold(3))
    assert fitted.best_score_ == pytest.approx(expected.mean())
    on_all = scorer(GaussianNB().fit(rows, is_positive), rows, is_positive)
    assert fitted.score(rows, labels) == pytest.approx(on_all)
    assert (f"For f1, the positive class is {positive!r}." in fitted.warnings_) == is_said


@pytest.mark.parametrize(
    ("scoring", "message"),
    [("f1", "Use 'f1_macro'"), ("roc_auc", "Use 'roc_auc_ovr'"), ("r2", "'r2' cannot score")],
)
def test_a_metric_that_cannot_score_the_labels_is_refused_before_any_fit(scoring, message):
    with pytest.raises(ValueError, match=message):
        search(scoring=scoring).fit(X, list("abc") * 100)


def test_every_metric_of_one_class_takes_words():
    classes = np.array(["no", "yes"])
    for name in NEED_A_POSITIVE_CLASS.keys() & set(get_scorer_names()):
        words, bits = classes[[0, 0, 1, 1, 1]], [0, 0, 1, 1, 1]
        rows, scorer = [[0], [2], [1], [3], [4]], scoring_for(name, classes, classes, [])
        expected = get_scorer(name)(LogisticRegression().fit(rows, bits), rows, bits)
        assert scorer(LogisticRegression().fit(rows, words), rows, words) == expected, name


@pytest.mark.usefixtures("in_process")
def test_a_prior_that_knows_no_candidate_gets_a_warning():
    with pytest.warns(UserWarning, match="knows none of the candidates"):
        search(prior=finals({"old": {"other": 0.8}}), cv=2).fit(X, y)
    assert search(prior=finals({"old": {"bayes": 0.8}}), cv=2).fit(X, y).warnings_ == []


def test_a_table_and_other_labels_are_refused():
    with pytest.raises(ValueError, match="holds its own labels"):
        search().fit(read_table(CASES / "clean.csv"), y)


@pytest.mark.parametrize(
    "selector",
    [PCC(r=32), BestOnSample(), FastestFirst(), MetaFeatureNeighbours(), RandomOrder()],
    ids=repr,
)
@pytest.mark.usefixtures("in_process")
def test_every_selector_runs_on_learners_that_the_prior_never_saw(selector):
    fitted = search(selector=selector, cv=2).fit(X, y)
    assert fitted.leaderboard_[["learner", "size"]].to_numpy().tolist() == [
        ["bayes", 150],
        ["1-NN", 150],
    ]


@pytest.mark.parametrize("fork", [True, False] if worker.USE_FORK else [False])
def test_a_faulty_candidate_costs_only_itself(monkeypatch, fork):
    monkeypatch.setattr(worker, "USE_FORK", fork)
    reasons = {
        "raise": "RuntimeError: on purpose",
        "crash": "its process crashed, with exit code 7",
        "hoard": "used over 128 MB of memory",
    }
    if fork != (sys.platform == "linux"):  # each kill costs a new interpreter, and one is enough
        del reasons["hoard"]
    faulty = {fault: Faulty(fault) for fault in reasons}
    fitted = search(faulty | QUICK, selector=in_order, memory_limit=128, cv=2).fit(X, y)
    assert fitted.leaderboard_["learner"].tolist() == ["bayes", "1-NN", *reasons]
    assert notes(fitted)[2:].to_dict() == reasons


def test_a_hung_candidate_is_stopped_and_a_partial_score_cannot_win():
    class HangsOnTheLastFold(GaussianNB):  # a local class, as in a notebook cell
        def predict(self, X):
            time.sleep(600 * (len(X) == 50))
            return super().predict(X)

    folds = [(np.arange(100, 300), np.arange(100)), (np.arange(250), np.arange(250, 300))]
    candidates = {"hung": HangsOnTheLastFold(), "1-NN": QUICK["1-NN"]}
    fitted = with_just_enough_time(
        lambda budget: search(candidates, budget, selector=in_order, cv=folds).fit(X, y)
    )
    assert fitted.best_name_ == "1-NN" and notes(fitted)["hung"].startswith("stopped after")
    assert np.isnan(fitted.leaderboard_["score"].iloc[-1])


def test_a_failed_refit_leaves_the_validated_model():
    fitted = search({"picky": Faulty("crash", from_rows=300)}, cv=3).fit(X, y)
    assert fitted.trained_rows_ == 200 and fitted.score(X, y) > 0.8


def test_a_fit_that_is_too_large_leaves_the_model_from_a_sample():
    rows = np.random.default_rng(0).normal(size=(12_000, 2))
    slow = {"slow": Faulty("hang", from_rows=3000)}
    fitted = with_just_enough_time(lambda budget: search(slow, budget).fit(rows, rows[:, 0] > 0))
    assert fitted.leaderboard_["size"].iloc[0] <= fitted.trained_rows_ < 3000
    assert fitted.score(rows, rows[:, 0] > 0) > 0.95


@pytest.mark.skipif(sys.platform == "win32", reason="the candidate sends a POSIX signal")
def test_ctrl_c_returns_the_best_so_far(request):
    # A shell starts a background job with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    candidates = {"bayes": GaussianNB(), "ctrl-c": Faulty("interrupt"), "1-NN": QUICK["1-NN"]}
    with pytest.warns(UserWarning, match="interrupted"):
        fitted = search(candidates, 600, selector=in_order).fit(X, y)
    assert fitted.best_name_ == "bayes" and notes(fitted)["1-NN"] == "not tried"
    assert fitted.score(X, y) > 0.8


def test_too_little_time_gives_a_marked_fallback():
    with pytest.warns(UserWarning, match="fallback"):
        fitted = search(budget=0.001).fit(X[:101], ["a"] * 80 + ["b"] * 21)
    assert fitted.is_fallback_ and "fallback" in fitted.best_name_
    assert set(fitted.predict(X)) == {"a"}
    with pytest.raises(ValueError, match="nothing to plot"):
        plot_search_progress(fitted)


def test_if_all_fail_the_error_says_why():
    with pytest.raises(
        ValueError, match=r"(?s)Every candidate failed.*bad: RuntimeError.*score is nan"
    ):
        search({"bad": Faulty("raise"), "bayes": GaussianNB()}, scoring=lambda *_: np.nan).fit(X, y)


@pytest.mark.usefixtures("in_process")
def test_random_labels_are_no_better_than_the_majority():
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="not significantly better than the majority"):
        fitted = search().fit(rng.normal(size=(300, 20)), rng.integers(2, size=300))
    assert fitted.best_score_ < 0.58


@pytest.mark.usefixtures("in_process")
def test_groups_keep_rows_that_are_nearly_alike_on_one_side():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 4)
    rows, labels = rng.normal(size=(100, 5))[groups], rng.integers(2, size=100)[groups]
    rows = rows + np.random.default_rng(0).normal(0, 1e-6, rows.shape)
    assert search().fit(rows, labels).best_score_ > 0.95
    assert search().fit(rows, labels, groups=groups).best_score_ < 0.65


@pytest.mark.parametrize("n_rows", [300, 6000])
def test_every_training_sample_holds_every_class(n_rows):
    labels = np.r_[0, 1, 1, np.arange(n_rows) % 2 + 2]
    splits = list(Splitter(labels).at_random())
    assert len(splits) == (10 if n_rows == 300 else 6)
    for train, held_out, _ in splits:
        assert set(labels[train[:4]]) == {0, 1, 2, 3} and not set(train) & set(held_out)


@pytest.mark.parametrize("names", [[0.5, 1.5], [True, False], [7, "x"], ["é", "a b"]])
@pytest.mark.usefixtures("in_process")
def test_labels_come_back_as_given(tmp_path, names):
    labels = [names[label == "stay"] for label in y]
    fitted = search(cv=2).fit(X, [None, *labels[1:]])
    fitted.save(tmp_path)
    retrained = clone(fitted.best_estimator_).fit(X, labels)
    for model in fitted, fitted.best_estimator_, load_model(tmp_path), retrained:
        assert model.predict(X[1:3]).tolist() == labels[1:3]
        assert set(model.classes_) == set(names) and model.score(X, labels) > 0.8
    assert_array_equal(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)], fitted.predict(X))


@pytest.mark.usefixtures("in_process")
def test_wide_sparse_rows_with_64_bit_indices():
    wide = sparse.hstack([sparse.csr_array(X.iloc[:, :2]), sparse.csr_array((300, 900))]).tocsr()
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert search({"linear": LogisticRegression()}, cv=2).fit(wide, y).score(wide, y) > 0.8


@pytest.mark.usefixtures("in_process")
def test_a_blend_of_our_own_candidates_beats_each_and_is_saved(tmp_path):
    rng = np.random.default_rng(0)
    labels = np.array([0.5, 1.5])[bits := rng.integers(2, size=600)]
    rows = pd.DataFrame(rng.normal(size=(600, 2)) + 1.5 * bits[:, None], columns=["a", "b"])
    halves = {
        name: make_pipeline(make_column_transformer((StandardScaler(), [name])), GaussianNB())
        for name in rows
    }
    assert search(halves).fit(rows, labels).best_name_ in halves
    fitted = search(halves, ensemble=True, cv=KFold(3)).fit(rows, labels)
    board = fitted.leaderboard_
    assert fitted.best_name_ == "blend" and board["score"].iloc[0] > board["score"].iloc[1] + 0.04
    assert board["weight"].iloc[1:].between(0.3, 0.7).all() and fitted.trained_rows_ == 600
    fitted.save(tmp_path / "m")
    assert_array_equal(load_model(tmp_path / "m").predict_proba(rows), fitted.predict_proba(rows))
    with pytest.raises(ValueError, match="earlier results"):
        fitted.save(tmp_path / "m")


@pytest.mark.usefixtures("in_process")
def test_preprocessing_is_shared_and_sees_no_held_out_row(monkeypatch):
    seen, fit = [], ColumnTransformer.fit_transform
    monkeypatch.setattr(
        ColumnTransformer, "fit_transform", lambda own, X, y: seen.append(len(X)) or fit(own, X, y)
    )
    twins = {"a": GaussianNB(), "b": GaussianNB(var_smoothing=1e-8)}
    fitted = search(twins, selector=in_order, cv=3).fit(X, y)
    assert fitted.leaderboard_["folds"].tolist() == [3, 3]
    assert sorted(seen) == [12] * 3 + [50] * 3 + [200] * 3 + [300]


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("alone", [True, False])
def test_free_text_is_read(alone):
    rng = np.random.default_rng(0)
    filler = [" ".join(f"w{n}" for n in rng.integers(500, size=6)) for _ in y]
    rows = pd.DataFrame({"notes": filler + y.map({"stay": " happy", "leave": " cross"})})
    rows = rows if alone else rows.assign(noise=rng.normal(size=300))
    fitted = search(None, selector=lambda trial, _: trial.measure("words"), cv=2).fit(rows, y)
    new = pd.DataFrame({"notes": ["very cross", "happy", None], "noise": 0})
    assert fitted.best_score_ > 0.95 and fitted.predict(new)[:2].tolist() == ["leave", "stay"]


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("scoring", ["accuracy", "neg_log_loss"])
def test_weights_reach_the_training_and_the_scores(scoring):
    rows, weights = X[["usage"]], np.where(y == "stay", 5.0, 1.0)
    fitted = search(scoring=scoring, cv=KFold(3)).fit(rows, y, sample_weight=weights)
    scores = []
    for train, test in KFold(3).split(rows):
        model = GaussianNB().fit(rows.iloc[train], y[train], weights[train])
        scorer = get_scorer(scoring)
        scores.append(scorer(model, rows.iloc[test], y[test], sample_weight=weights[test]))
    assert fitted.best_score_ == pytest.approx(np.mean(scores))
    assert "takes no sample_weight" in notes(fitted)["1-NN"]


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc_ovr", "top_k_accuracy"])
def test_every_candidate_can_give_every_metric_even_with_a_rare_class(scoring):
    labels = y.where(y.index >= 3, "rare")
    fitted = search({"svm": make_pipeline(SVC()), "bayes": GaussianNB()}, scoring=scoring)
    assert fitted.fit(X, labels).leaderboard_["score"].notna().all()
    assert_array_equal(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)], fitted.predict(X))


@pytest.mark.usefixtures("in_process")
def test_a_scorer_of_ones_own_gets_the_model_and_the_raw_rows():
    def scorer(model, rows, labels):
        return np.average(model.predict(rows) == labels, weights=rows["usage"].abs())

    assert 0.7 < search(scoring=scorer, cv=2).fit(X, y).best_score_ < 1
    margins = search(
        {"svm": SVC(), **QUICK}, scoring=lambda m, X, _: m.decision_function(X).std(), cv=2
    ).fit(X, y)
    assert margins.best_name_ == "svm" and not notes(margins).str.contains("AttributeError").any()


@pytest.mark.usefixtures("in_process")
def test_a_time_series_trains_on_the_latest_rows_in_the_end():
    fitted = search(cv=TimeSeriesSplit(3), ensemble=True).fit(X, y)
    assert fitted.trained_rows_ == 300 and list(fitted.scores_) == ["cv"]


def test_a_long_table_is_thinned_in_order_and_keeps_its_rare_class_and_its_copies():
    n = 400_000
    labels = pd.Series(np.where(np.arange(n) < 6, 2, np.arange(n) // 2 % 2))
    table = Table(pd.DataFrame({"x": np.arange(n) // 2}), labels, originals=np.arange(n) // 2 * 2)
    assert usable_rows(table, None, budget=8) is None
    part = thinned(table, usable_rows(table, None, budget=2))
    assert len(part.y) == pytest.approx(100_000, rel=0.02) and (part.y == 2).sum() == 6
    x = part.X["x"].to_numpy()
    assert (np.diff(x) >= 0).all() and (part.originals == x.searchsorted(x)).all()


def test_the_weights_of_a_thinned_table_stay_with_their_rows():
    rng = np.random.default_rng(0)
    rows, is_true = rng.normal(size=(600_000, 1)), rng.random(600_000) < 0.3
    labels = (rows[:, 0] > 0) == is_true
    found = BudgetSearch(5, {"bayes": GaussianNB()})
    with pytest.warns(UserWarning, match="of the 600,000 rows"):
        found.fit(rows, labels, sample_weight=is_true.tolist())
    assert found.predict([[-1], [1]]).tolist() == [False, True]
    assert "600,000 rows" in found.outlook_["all rows"]


def _best_name(_):
    return search(cv=2).fit(X, y).best_name_


@pytest.mark.skipif(not worker.USE_FORK, reason="the pool forks")
def test_a_search_runs_inside_a_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(_best_name, [0]) == ["bayes"]


@pytest.mark.parametrize(
    ("membership", "limited"),
    [
        ("0::/", "memory.max"),
        ("0::/user.slice/job.scope", "user.slice/job.scope/memory.max"),
        ("0::/slurm/job_7/step_0/task_0", "slurm/job_7/memory.max"),
        ("5:cpu:/\n4:memory:/slurm/job_7", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("4:memory:/docker/seen-from-outside", "memory/memory.limit_in_bytes"),
    ],
)
def test_a_control_groups_limit_bounds_the_free_memory(tmp_path, monkeypatch, membership, limited):
    (tmp_path / "cgroup").write_text(membership + "\n")
    monkeypatch.setattr(memory, "OUR_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    limit = tmp_path / limited
    limit.parent.mkdir(parents=True, exist_ok=True)
    limit.write_text("max\n")
    assert memory.free_bytes() > 2**27
    limit.write_text(f"{psutil.Process().memory_info().rss + 2**26}\n")
    assert memory.free_bytes() == pytest.approx(2**26, rel=0.2)
    with pytest.raises(ValueError, match="budget=1000 needs about"):
        ReducedBasisSVC(budget=1000).fit(np.eye(5000, 3), np.arange(5000) % 2)


@pytest.mark.usefixtures("in_process")
@pytest.mark.parametrize("learner", ["boosting", "SVM", "logistic regression"])
def test_the_scale_of_the_weights_does_not_matter_to_the_default_candidates(learner):
    rows, labels = (part[:400] for part in load_table("vehicle"))
    one_split = [(np.arange(300), np.arange(300, 400))]
    alone = search(None, selector=lambda trial, _: trial.measure(learner), cv=one_split)
    weights = np.arange(400) % 3 + 1.0
    small, large = (clone(alone).fit(rows, labels, None, weights * 2.0**k) for k in (-10, 10))
    assert small.best_score_ == large.best_score_ > 0.6
    assert_allclose(small.predict_proba(rows), large.predict_proba(rows))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_budget": 0}, "time_budget"),
        ({"candidates": {}}, "at least one"),
        ({"candidates": {"a": GaussianNB}}, "'a' must be a classifier object"),
        ({"ensemble": "yes"}, "ensemble must be"),
        ({"selector": PCC}, "such as PCC"),
        ({"scoring": "acc"}, "'acc'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        BudgetSearch(**options).fit(X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("in_process")
def test_scikit_learns_checks():
    expected = {
        "check_dtype_object": "a cell of any type is read as text, not refused",
    }
    prior = finals({"old": {"linear": 0.8}})
    quick = search({"linear": LogisticRegression()}, selector=in_order, cv=2, prior=prior)
    check_estimator(quick, expected_failed_checks=expected)


@pytest.mark.parametrize("fork", [True, False] if worker.USE_FORK else [False])
def test_a_script_with_no_main_guard_and_threads_already_in_use(tmp_path, fork):
    (tmp_path / "script.py").write_text(
        "import lib.fitting.worker\n"
        "from lib import BudgetSearch\n"
        "from sklearn.datasets import load_iris\n"
        "from sklearn.ensemble import HistGradientBoostingClassifier as Boosting\n"
        f"lib.fitting.worker.USE_FORK = {fork}\n"
        "class Own(Boosting): pass\n"
        "data, own = load_iris(return_X_y=True), Own(max_iter=2)\n"
        "own.fit(*data)\n"
        "print(BudgetSearch(600, {'own': own}, n_jobs=2, cv=2).fit(*data).best_name_)\n"
    )
    threads = os.environ | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    output = subprocess.check_output(
        [sys.executable, tmp_path / "script.py"], env=threads, text=True
    )
    assert output == "own\n"
