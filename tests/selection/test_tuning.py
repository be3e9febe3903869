"""Hyperband and Bayesian optimisation, against tables by hand, SciPy and scikit-learn."""

import math
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.naive_bayes import GaussianNB

from lib import BudgetSearch
from lib.curves import Curves, ReplayTrial
from lib.data import load_record, load_table, load_tuning, load_tuning_settings
from lib.selection import BayesianOptimisation, Hyperband, RandomOrder, SuccessiveHalving
from lib.selection.tuning import LENGTH, NOISE, bracket_width, expected_improvement, surrogate
from tests.conftest import tidy

CURVES, SETTINGS = load_tuning(), load_tuning_settings()


def log_of(selector, curves=CURVES, dataset="magic"):
    trial = ReplayTrial(curves, dataset)
    selector(trial, None)
    return trial.log


def one_table(scores, sizes=(1000,)):
    rows = [("new", name, size, score, 1) for name, score in scores.items() for size in sizes]
    return Curves(tidy(rows))


def test_both_fidelities_hold_the_record_and_end_at_the_same_fit():
    magic = load_record("tuning_curves")["results"]["magic"]
    rounds = load_tuning(fidelity="rounds")
    by_rows = ReplayTrial(CURVES, "magic").measure("#07", 512)
    by_rounds = ReplayTrial(rounds, "magic").measure("#07", 512)
    assert [by_rows.score, by_rows.cost] == magic["rows"][7][1]
    assert [by_rounds.score, by_rounds.cost] == magic["rounds"][7][1]
    assert_array_equal(rounds.full(), CURVES.full())
    assert CURVES.full().scores.shape == (14, 100) and tuple(SETTINGS.index) == CURVES.learners
    with pytest.raises(ValueError, match="fidelity"):
        load_tuning(fidelity="epochs")


def test_bracket_widths():
    # The table in the manual of mlr3hyperband, and the one in chapter 10.
    assert [bracket_width(s, 3, 2) for s in (3, 2, 1, 0)] == [8, 6, 4, 4]
    assert [bracket_width(s, 2, 3) for s in (2, 1, 0)] == [9, 5, 3]


def test_hyperband_runs_each_bracket_and_then_begins_again():
    sizes = [fit.size for fit in log_of(Hyperband(random_state=0))]
    rungs = [(size, len(list(fits))) for size, fits in groupby(sizes)]
    assert rungs[:4] == [(128, 64), (512, 16), (2048, 4), (8192, 1)]
    assert rungs[4:7] == [(512, 22), (2048, 5), (8192, 1)]
    assert rungs[7:9] == [(2048, 8), (8192, 2 + 4)]
    assert rungs[9:] == [(128, 2), (512, 1), (2048, 1), (8192, 92)]


@pytest.mark.parametrize("seed", range(3))
def test_the_first_bracket_is_successive_halving(seed):
    drawn = RandomOrder(random_state=seed).rank(ReplayTrial(CURVES, "magic"))[:64]
    halving = log_of(SuccessiveHalving(factor=4, min_size=128), CURVES.select(learners=drawn))
    assert log_of(Hyperband(random_state=seed))[:85] == halving[:85]


def test_with_no_room_for_a_sample_hyperband_is_random_search():
    curves = one_table({"a": 0.5, "b": 0.6, "c": 0.7, "d": 0.8}, sizes=(128, 200))
    random = log_of(RandomOrder(random_state=1), curves, "new")
    assert log_of(Hyperband(random_state=1), curves, "new") == random


def test_hyperband_does_not_promote_a_failure():
    curves = one_table({"a": np.nan, "b": 0.1, "c": np.nan, "d": np.nan}, sizes=(128, 300))
    log = log_of(Hyperband(random_state=0), curves, "new")
    assert (log[4].learner, log[4].size) == ("b", 300)


@pytest.mark.parametrize(("mean", "sd"), [(80, 2), (78, 5), (83, 0.5), (70, 2)])
def test_expected_improvement_is_the_integral(mean, sd):
    integral = norm(mean, sd).expect(lambda x: x - 80, lb=80)
    assert expected_improvement(mean, sd, 80) == pytest.approx(integral, rel=1e-5)


def process():
    return GaussianProcessRegressor(RBF(LENGTH), alpha=NOISE, optimizer=None, normalize_y=True)


@pytest.mark.parametrize("values", [[0.8, 0.9, 0.6, 0.7], [0.5] * 4])
def test_the_surrogate_is_that_of_scikit_learn(values):
    points, tried = np.random.default_rng(0).random((9, 3)), [4, 0, 7, 2]
    theirs = process().fit(points[tried], values).predict(points, return_std=True)
    assert_allclose(surrogate(RBF(LENGTH)(points), tried, np.array(values)), theirs)


@pytest.mark.parametrize("per_second", [False, True])
def test_each_choice_is_the_one_that_scikit_learn_and_scipy_would_make(per_second):
    log = pd.DataFrame(log_of(BayesianOptimisation(SETTINGS, per_second, random_state=0)))
    points = SETTINGS.rank() / 100
    assert sorted(log["learner"]) == list(SETTINGS.index)
    for n in (3, 4, 10, 30):
        seen, rest = points.loc[log["learner"][:n]], points.loc[log["learner"][n:]]
        mean, sd = process().fit(seen, log["score"][:n]).predict(rest, return_std=True)
        lead = mean - log["score"][:n].max()
        worth = lead * norm.cdf(lead / sd) + sd * norm.pdf(lead / sd)
        if per_second:
            worth /= np.exp(process().fit(seen, np.log(log["cost"][:n])).predict(rest))
        assert worth.argmax() == 0


@pytest.mark.parametrize("seed", range(5))
def test_it_climbs_a_smooth_hill_and_keeps_away_from_failures(seed):
    x = pd.Series(np.arange(60), [f"c{i}" for i in range(60)])
    scores = (0.9 - ((x - 40) / 100) ** 2).where(x >= 15)
    selector = BayesianOptimisation(x.to_frame("x"), random_state=seed)
    log = log_of(selector, one_table(scores), "new")
    assert "c40" in [fit.learner for fit in log[:15]]


def test_it_tries_everything_when_everything_fails():
    settings = pd.DataFrame({"x": range(5)}, list("abcde"))
    curves = one_table(dict.fromkeys("abcde", math.nan))
    assert len(log_of(BayesianOptimisation(settings), curves, "new")) == 5


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (BayesianOptimisation(SETTINGS.to_numpy()), "must be a DataFrame"),
        (BayesianOptimisation(pd.concat([SETTINGS, SETTINGS])), "one row for each"),
        (BayesianOptimisation(SETTINGS.drop(index="#05")), "Unknown row of settings '#05'"),
        (BayesianOptimisation(SETTINGS.assign(kernel="rbf")), "'kernel' must be a number"),
        (BayesianOptimisation(SETTINGS.assign(depth=np.nan)), "'depth' must be a number"),
    ],
)
def test_bad_arguments_are_named(selector, message):
    with pytest.raises(ValueError, match=message):
        log_of(selector)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Hyperband(factor=3), "factor must be a power of two from 2, not 3"),
        (lambda: Hyperband(random_state=-1), "random_state must be"),
        (lambda: Hyperband(min_size=True), "min_size must be"),
        (lambda: BayesianOptimisation(SETTINGS, per_second="yes"), "per_second must be"),
    ],
)
def test_a_bad_setting_is_named_at_once(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.filterwarnings("ignore::UserWarning")  # naive Bayes is poor on this table
@pytest.mark.parametrize("kind", ["Hyperband", "Bayesian"])
def test_they_steer_a_live_search(kind):
    settings = pd.DataFrame({"var_smoothing": [1e-9, 1e2, 1e3, 1e4, 1e5]}, list("abcde"))
    candidates = {name: GaussianNB(**row) for name, row in settings.iterrows()}
    selector = Hyperband() if kind == "Hyperband" else BayesianOptimisation(settings)
    search = BudgetSearch(600, candidates, selector=selector, random_state=0)
    assert search.fit(*load_table("vehicle")).best_name_ == "a"
