import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from lib import BudgetSearch
from lib.cli import main
from lib.curves import Curves, Measurement, ReplayTrial, schedule
from lib.data import load_table
from lib.evaluation import replay
from lib.selection import LCCV, ActiveTesting, AverageRank, GreedyPortfolio, SuccessiveHalving
from lib.selection.later_methods import expected_gains, optimistic_score, scaled_losses
from tests.conftest import FIXTURES, finals, tidy

each_method = pytest.mark.parametrize(
    "selector",
    [
        ActiveTesting(),
        ActiveTesting(r=None),
        GreedyPortfolio(),
        GreedyPortfolio(per_second=False),
        SuccessiveHalving(),
        SuccessiveHalving(factor=4, min_size=100),
        LCCV(),
    ],
    ids=repr,
)


def asked(selector, curves):
    """The questions on the data set "new", as in "a64 b64 a": a test has no size."""
    trial = ReplayTrial(curves, "new")
    selector(trial, curves.without("new"))
    return " ".join(f"{m.learner}{m.size if m.size < trial.n_rows else ''}" for m in trial.log)


def learning_curves(sizes, **scores):
    """Curves on "new", None being a gap, and a prior that ranks the learners as they are given."""
    rows = [
        ("new", name, size, score, 1)
        for name, curve in scores.items()
        for size, score in zip(sizes, curve, strict=True)
        if score is not None
    ]
    rows += [("old", name, 1000, 0.9 - m / 10, 1) for m, name in enumerate(scores)]
    return Curves(tidy(rows))


def test_expected_gains_count_wins_only():
    scores = np.array([[0.8, 0.9, 0.6, np.nan], [0.8, 0.4, np.nan, np.nan]])
    times = np.array([[4, 4, 1, 1], [4, 4, 1, 1]])
    # The second wins once in two duels, by 0.9 / 0.8; the third's one duel is 0.75 * sqrt(4).
    assert_allclose(expected_gains(scores, times, 0, r=2), [0, 0.125 / 2, 0.5, 0])
    assert_allclose(expected_gains(scores, times, 0, r=None), [0, 0.1 / 2, 0, 0])


@pytest.mark.parametrize(
    ("score_of_c", "order"), [(0.5, "a c d b"), (0.8, "a c b d"), (np.nan, "a c d b")]
)
def test_active_testing_challenges_whoever_leads(score_of_c, order):
    # Over a, c gains 0.3, d 0.2 and b nothing. Over c, b gains 0.6 and d nothing.
    usual = {"a": 0.9, "b": 0.8, "c": 0.5, "d": 0.4}
    odd = {"a": 0.6, "b": 0.5, "c": 0.9, "d": 0.8}
    new = {"a": 0.7, "b": 0.6, "c": score_of_c, "d": 0.6}
    curves = finals({"x": usual, "y": usual, "z": odd, "new": new})
    assert asked(ActiveTesting(r=None), curves) == asked(ActiveTesting(), curves) == order


def test_active_testing_prefers_a_cheap_challenger_but_crowns_by_score():
    old = {"a": 0.9, "b": 0.8, "c": 0.7}
    curves = finals({"old": old, "new": old}, times={"b": 100})
    assert asked(ActiveTesting(r=None), curves) == "a b c"
    assert asked(ActiveTesting(r=4), curves) == "a c b"
    # c wins its duel by A3R but not by score, so d, which beats a on z, comes before b.
    usual = {"a": 0.9, "b": 0.8, "c": 0.3, "d": 0.2}
    odd = {"a": 0.6, "b": 0.5, "c": 0.9, "d": 0.8}
    new = {"a": 0.7, "b": 0.6, "c": 0.69, "d": 0.6}
    frame = finals({"x": usual, "y": usual, "z": odd, "new": new}).to_frame()
    frame.loc[(frame["dataset"] == "new") & (frame["learner"] == "c"), "time"] = 0.001
    assert asked(ActiveTesting(), Curves(frame)) == "a c d b"


def test_scaled_losses_with_gaps_and_ties():
    scores = np.array([[0.9, 0.8, 0.5], [0.7, 0.7, np.nan], [np.nan] * 3])
    assert_allclose(scaled_losses(scores), [[0, 0.25, 1], [0, 0, 1], [1, 1, 1]])


def test_a_portfolio_skips_a_twin_and_counts_the_cost():
    # Scaled losses are (0, 0.25, 1) twice and (0.75, 1, 0), so the first gains are 2.25, 1.5, 1.
    usual, odd = {"a": 0.9, "b": 0.8, "c": 0.5}, {"a": 0.6, "b": 0.5, "c": 0.9}
    scores = {"x": usual, "y": usual, "z": odd, "new": usual}
    assert asked(AverageRank(), finals(scores)) == "a b c"
    assert asked(GreedyPortfolio(), finals(scores)) == "a c b"
    assert asked(GreedyPortfolio(), finals(scores, times={"a": 2})) == "b c a"
    assert asked(GreedyPortfolio(per_second=False), finals(scores, times={"a": 2})) == "a c b"


def test_successive_halving_round_by_round():
    curves = learning_curves(
        [64, 128, 256, 512, 1000],
        a=[0.5, 0.9, 0.9, 0.9, 0.99],
        b=[0.8, 0.8, 0.8, 0.8, 0.8],
        c=[0.7, 0.7, 0.9, 0.9, 0.9],
        d=[0.6, 0.75, 0.85, 0.9, 0.9],
        e=[0.55, 0.6, 0.6, 0.6, 0.6],
    )
    first = "a64 b64 c64 d64 e64"
    assert asked(SuccessiveHalving(), curves) == f"{first} b128 c128 d128 b256 d256 d b c e a"
    assert asked(SuccessiveHalving(factor=4), curves) == f"{first} b256 c256 c b d e a"
    assert asked(SuccessiveHalving(min_size=300), curves) == "a512 b512 c512 d512 e512 a c d b e"


def test_halving_drops_a_failure_but_not_a_gap():
    curves = learning_curves(
        [64, 128, 200], a=[np.nan, 0.9, 0.9], b=[None, 0.8, 0.8], c=[0.5, 0.5, 0.5]
    )
    assert asked(SuccessiveHalving(), curves) == "a64 b64 c64 c128 b128 b c a"
    all_fail = learning_curves([64, 128, 200], a=[np.nan, 0.5, 0.5], b=[np.nan, 0.8, 0.8])
    assert asked(SuccessiveHalving(), all_fail) == "a64 b64 a128 b128 b a"


def test_the_optimistic_score():
    before, last = Measurement("a", 128, 0.70, 1), Measurement("a", 256, 0.72, 1)
    assert optimistic_score(before, last, 1024, 0) == pytest.approx(0.72 + 6 * 0.02)
    assert optimistic_score(before, last, 1024, 0.01) == pytest.approx(0.73 + 6 * 0.04)
    assert optimistic_score(before, Measurement("a", 256, 0.6, 1), 1024, 0) == 0.6


def test_lccv_prunes_climbs_and_jumps():
    curves = learning_curves(
        [64, 128, 256, 512, 1024],
        a=[0.5, 0.6, 0.7, 0.75, 0.8],  # first, so tested at once
        b=[0.6, 0.6, 0.61, 0.7, 0.7],  # can reach 0.61 + 6 * 0.01
        c=[0.5, 0.6, 0.7, 0.78, 0.85],  # can reach 1.3, then 0.94
        d=[0.8, 0.86, 0.9, 0.9, 0.9],  # ahead at 128
        e=[0.5, 0.6, 0.7, 0.75, 0.8],  # can reach 0.85: enough against a, but not against d
    )
    assert asked(LCCV(margin=0), curves) == (
        "a b64 b128 b256 c64 c128 c256 c512 c d64 d128 d e64 e128 e256 e512 b e"
    )
    assert "b256 b512 b c64" in asked(LCCV(margin=0.02), curves)


def test_lccv_needs_a_rival_and_three_points():
    curves = learning_curves(
        [64, 128, 256, 512, 1024], a=[np.nan] * 5, b=[0.9] * 5, c=[np.nan, None, 0.5, 0.5, 0.5]
    )
    assert asked(LCCV(), curves) == "a b c64 c128 c256 c512 c"


@each_method
@pytest.mark.parametrize("n_learners", [1, 6])
def test_every_learner_is_tested_whatever_is_missing(selector, n_learners):
    rng = np.random.default_rng(0)
    rows = []
    for dataset, n_rows in enumerate([1, 20, 64, 65, 128, 700, 5000] * 3):
        rows.append((dataset, "0", n_rows, 0.5, 1))
        for learner in range(n_learners):
            for size in schedule(n_rows)[: -1 if learner == 0 else None]:
                score = rng.choice([rng.random(), rng.random(), 0, np.nan])
                if rng.random() < 0.7:
                    rows.append((dataset, str(learner), size, score, rng.lognormal()))
    curves = Curves(tidy(rows))
    result = replay(selector, curves)
    for log, n_rows in zip(result.logs.values(), curves.n_rows, strict=True):
        assert sorted(m.learner for m in log if m.size == n_rows) == list(curves.learners)
        assert {m.size for m in log} <= {64, 128, 256, 512, 1024, 2048, 4096, n_rows}
    assert (result.speedups(0) > 0).all()


@each_method
def test_an_empty_or_blank_prior(selector):
    curves = finals({"new": {"a": 0.5, "b": 0.9}})
    assert asked(selector, curves).split().count("b") == 1
    blank = Curves(tidy([*curves.to_frame().to_numpy()[:, :5], ("old", "a", 9, np.nan, np.nan)]))
    assert asked(selector, blank).split().count("b") == 1


@pytest.mark.parametrize(
    ("kind", "setting", "message"),
    [
        (ActiveTesting, {"r": 0}, "r must be at least"),
        (GreedyPortfolio, {"per_second": "no"}, "per_second must be True or False"),
        (SuccessiveHalving, {"factor": 1}, "factor must be a power of two"),
        (SuccessiveHalving, {"factor": 3}, "factor must be a power of two"),
        (SuccessiveHalving, {"factor": 2.0}, "factor must be a power of two"),
        (SuccessiveHalving, {"min_size": 0}, "min_size must be a whole number"),
        (LCCV, {"r": -1}, "r must be at least"),
        (LCCV, {"margin": -0.1}, "margin must be"),
        (LCCV, {"margin": np.nan}, "margin must be"),
        (LCCV, {"margin": "wide"}, "margin must be"),
    ],
    ids=repr,
)
def test_a_bad_setting_is_named(kind, setting, message):
    with pytest.raises(ValueError, match=message):
        kind(**setting)


@pytest.mark.parametrize(("flags", "r"), [([], 32), (["--r", "8"], 8), (["--r", "inf"], None)])
def test_the_command_can_turn_time_off(capsys, flags, r):
    own = ["--curves", str(FIXTURES / "curves-v1.csv")]
    assert main(["replay", "--method", "active-testing", "--json", *own, *flags]) == 0
    assert json.loads(capsys.readouterr().out)["settings"] == {"r": r}


@pytest.mark.parametrize(
    "selector", [ActiveTesting(), GreedyPortfolio(), SuccessiveHalving(), LCCV()], ids=repr
)
@pytest.mark.usefixtures("in_process")
def test_live(selector):
    candidates = {
        "bayes": GaussianNB(),
        "broken": DecisionTreeClassifier(max_depth=-1),
        "guess": DummyClassifier(),
        "tree": DecisionTreeClassifier(),
    }
    search = BudgetSearch(60, candidates, selector, random_state=0).fit(*load_table("vehicle"))
    assert search.best_name_ == "tree" and search.trained_rows_ == 846
