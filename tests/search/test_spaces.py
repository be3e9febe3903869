"""A search whose candidates are configurations, drawn from spaces."""

import pickle
import time

import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_array_equal
from scipy.stats import loguniform, randint
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lib import BudgetSearch
from lib.search import load_model
from lib.search.portfolio import configurations

X, y = make_moons(400, noise=0.2, random_state=0)
X = pd.DataFrame(X, columns=["a", "b"])
GRID = {"gamma": [1e-4, 2, 1e4]}


def search(spaces, candidates=None, budget=600, **options):
    candidates = candidates or {"svm": SVC()}
    return BudgetSearch(budget, candidates, random_state=0, spaces=spaces, **options)


def test_a_grid_gives_the_answer_of_scikit_learn():
    folds = StratifiedKFold(3)
    ours = search({"svm": GRID}, cv=folds).fit(X, y)
    theirs = GridSearchCV(SVC(), GRID, cv=folds).fit(X, y)
    assert ours.best_params_ == theirs.best_params_ == {"gamma": 2}
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert sorted(params["gamma"] for params in ours.leaderboard_["params"]) == GRID["gamma"]


def test_a_search_with_distributions_is_cloned_pickled_saved_and_reported(tmp_path):
    model = make_pipeline(StandardScaler(), KNeighborsClassifier())
    space = {
        "kneighborsclassifier__n_neighbors": randint(7, 10),
        "standardscaler": [StandardScaler()],
    }
    found = clone(search({"<knn>": space}, {"<knn>": model})).fit(X, y)
    k = found.best_params_["kneighborsclassifier__n_neighbors"]
    assert type(k) is int and found.best_estimator_[-1][-1].n_neighbors == k
    assert len(found.leaderboard_) == 3  # no configuration is tried twice
    assert model[-1].n_neighbors == 5 and not hasattr(space["standardscaler"][0], "mean_")
    assert pickle.loads(pickle.dumps(found)).best_params_.keys() == space.keys()

    found.save(tmp_path / "out")
    assert_array_equal(load_model(tmp_path / "out").predict(X), found.predict(X))
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert f"n_neighbors = {k}" in page and "<knn>" not in page
    assert f"n_neighbors': {k}" in pd.read_csv(tmp_path / "out/leaderboard.csv")["params"][0]
    assert f"n_neighbors={k}" in (tmp_path / "out/rebuild.py").read_text(encoding="utf-8")


def test_a_candidate_with_no_space_runs_as_it_is():
    found = search({"svm": {"gamma": [1e4]}}, {"svm": SVC(), "bayes": GaussianNB()}).fit(X, y)
    assert (found.best_name_, found.best_params_) == ("bayes", {})
    assert search(None, {"bayes": GaussianNB()}).fit(X, y).best_params_ == {}


def test_a_blend_gives_the_parameters_of_its_heaviest_member():
    found = search({"svm": {"gamma": [1e-4, 1, 3]}}, ensemble=True).fit(X, y)
    weights = {row.params.get("gamma"): row.weight for row in found.leaderboard_.itertuples()}
    assert weights[found.best_params_["gamma"]] == max(weights.values())


def test_draws_follow_the_seed_the_space_and_the_budget():
    def drawn(budget, seed):
        return configurations({"svm": SVC()}, {"svm": {"C": loguniform(2, 3)}}, budget, seed)[1]

    assert drawn(9, 0) == drawn(9, 0) != drawn(9, 1)
    assert (len(drawn(9, 0)), len(drawn(900, 0))) == (30, 300)
    assert all(2 <= params["C"] <= 3 for params in drawn(9, 0).values())


@pytest.mark.parametrize(
    ("spaces", "message"),
    [
        ({"smv": GRID}, "Unknown candidate 'smv'. Nearest: 'svm'"),
        (GRID, "Unknown candidate 'gamma'"),
        ([GRID], "spaces must be"),
        ({"svm": 3}, "space of 'svm' cannot be used"),
        ({"svm": {"gama": [1]}}, "space of 'svm'.*Invalid parameter 'gama'"),
        ({"svm": {"gamma": 1}}, "space of 'svm'.*'gamma'"),
        ({"svm": {"gamma": []}}, "'gamma' needs a list or a distribution"),
        ({"svm": {"kernel": "rbf"}}, "'kernel' needs a list or a distribution"),
        ({"svm": {"C": [-1]}}, "'C' parameter of SVC must be"),
    ],
)
def test_a_bad_space_is_refused_with_its_cause(spaces, message):
    with pytest.raises(ValueError, match=message):
        search(spaces).fit(X, y)


def test_the_first_configuration_is_the_nearest_to_the_candidates_own():
    space = {"C": loguniform(10, 100), "tol": [1, 2e-3, 1e-6], "kernel": ["poly", "rbf"]}
    _, drawn = configurations({"svm": SVC(tol=3e-3)}, {"svm": space | {"gamma": [1, 2, 9]}}, 9, 0)
    first = drawn["svm #1"]
    assert 10 <= first.pop("C") < 12
    assert first == {"gamma": 2, "kernel": "rbf", "tol": 2e-3}  # "scale" is near no number


def test_the_first_configuration_gets_all_the_rows_before_the_others_are_tried():
    rows, labels = make_moons(4000, noise=0.2, random_state=0)
    space = {"var_smoothing": [1e-9, 0.1, 10]}
    fits = search({"nb": space}, {"nb": GaussianNB()}).fit(rows, labels).measurements_
    before_others = fits[(fits["learner"] == "nb #1").cummin()]
    assert before_others["size"].max() == fits.query("fold == 0")["size"].max()


@pytest.mark.filterwarnings("ignore:.*shop")
def test_lightgbm_splits_categories_itself_and_is_saved(tmp_path):
    shops = pd.DataFrame({"x": 0.5 * (X["a"] > 0), "shop": [f"s{i % 8}" for i in range(400)]})
    labels = shops["shop"].isin(["s0", "s3", "s4", "s6"])
    one_split = LGBMClassifier(n_estimators=1, num_leaves=2, learning_rate=1, verbose=-1)
    one_split.set_params(min_data_per_group=5)
    found = search(None, {"lgbm": one_split}).fit(shops, labels)
    assert found.best_score_ == 1  # one split of one indicator, or of the codes in order, cannot
    found.save(tmp_path / "out")
    assert_array_equal(load_model(tmp_path / "out").predict(shops), labels)


@pytest.mark.filterwarnings("ignore:.*shop")
def test_lightgbms_settings_by_position_count_the_numbers_first():
    rows = X[["a"]].assign(shop=[f"s{i % 3}" for i in range(400)])
    rising = LGBMClassifier(n_estimators=20, monotone_constraints=[1, 0], verbose=-1)
    found = search(None, {"lgbm": rising}).fit(rows, X["a"].between(0, 1) | (X["a"] > 1.7))
    along_a = found.predict_proba(rows.sort_values("a").assign(shop="s0"))[:, 1]
    assert (along_a[1:] >= along_a[:-1]).all() and along_a[-1] > along_a[0] + 0.3


def test_spaces_need_candidates():
    with pytest.raises(ValueError, match="with candidates so named"):
        BudgetSearch(spaces={"boosting": GRID}).fit(X, y)


class Slow(GaussianNB):
    def fit(self, X, y):
        time.sleep(0.2)
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_it_says_when_most_candidates_were_never_tried():
    found = search(None, {f"slow {i}": Slow() for i in range(60)}, budget=4).fit(X, y)
    n_tried = found.measurements_["learner"].nunique()
    assert f"There was time to try only {n_tried} of 60 candidates." in found.warnings_
    assert sum("save()" in warning for warning in found.warnings_) == 1
