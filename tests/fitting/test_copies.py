"""Copies of rows stay on one side of every split. Rows that are equal by chance do not."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import KFold, TimeSeriesSplit, check_cv
from sklearn.neighbors import KNeighborsClassifier

from lib import BudgetSearch
from lib.cli import main
from lib.fitting.splits import Splitter
from lib.leaks import find_copies, splits_keeping_copies
from lib.study.plans import three_way_split
from lib.tables import read_table
from lib.tables.table import make_table
from tests.conftest import CASES

REPEATED = CASES / "repeated-rows.csv"


def n_copies(X, y, **options):
    originals = make_table(X, y, notes=[], **options).originals
    return 0 if originals is None else len(y) - len(set(originals))


@pytest.mark.filterwarnings("ignore")
def test_random_labels_with_copies_score_near_chance(in_process, capsys):
    table = read_table(REPEATED)
    assert table.warnings[0].startswith("240 of 320 rows are copies")
    memory = {"nearest": KNeighborsClassifier(1)}
    assert BudgetSearch(60, memory, random_state=0).fit(table.X, table.y).best_score_ < 0.65
    main(["grid", str(REPEATED), "--C", "100", "--gamma", "10", "--refit", "none", "--json"])
    assert json.loads(capsys.readouterr().out)["score"] < 0.65


@pytest.mark.parametrize(
    ("n_rows", "groups", "cv"),
    [
        (400, None, None),
        (24_000, None, None),
        (400, None, 4),
        (400, None, KFold(4)),
        (400, None, TimeSeriesSplit(3)),
        (400, np.arange(400) % 7, None),
    ],
)
def test_no_split_parts_copies(n_rows, groups, cv):
    originals = np.arange(n_rows) % (n_rows // 4)
    labels = originals % 3
    splitter = Splitter(labels, originals)
    if groups is not None:
        splits = splitter.by_group(groups)
    else:
        splits = splitter.at_random() if cv is None else splitter.as_told(cv, labels, None)
    for split in splits:
        train, test = split.train, split.held_out
        assert len(test) > 5 and len(train) > 10 and set(labels[train[:3]]) == {0, 1, 2}
        assert not set(originals[train]) & set(originals[test])
        assert groups is None or not set(groups[train]) & set(groups[test])


def test_no_split_of_a_study_parts_copies():
    originals = np.arange(203) % 29
    for seed in range(5):
        parts = three_way_split(originals % 2, seed, None, originals)
        sides = [set(originals[part]) for part in parts]
        assert len(parts[0]) == 123 and sum(map(len, sides)) == len(set.union(*sides)) == 29


def test_copies_are_found_under_identifiers_in_sparse_rows_and_from_a_sample():
    rng = np.random.default_rng(0)
    rows, y = np.r_[0:3000, 0:1000], rng.integers(2, size=3000)
    X = pd.DataFrame(rng.normal(size=(3000, 4))).iloc[rows].assign(id=range(4000))
    assert n_copies(X, y[rows]) == n_copies(X, y[rows], most_cells=5000) == 1000
    assert n_copies(sparse.random(3000, 600, 0.03, "csr", rng=0)[rows], y[rows]) == 1000
    assert n_copies(rng.integers(3, size=(3000, 14))[rows], y[rows]) >= 1000


@pytest.mark.parametrize(("n_columns", "n_values"), [(1, 40), (3, 3), (4, 5), (6, 4), (16, 2)])
@pytest.mark.parametrize("agreement", [0, 0.8])
def test_equal_rows_of_a_few_categories_are_natural(n_columns, n_values, agreement):
    rng = np.random.default_rng(0)
    X = rng.integers(n_values, size=(2000, n_columns))
    X = np.where(rng.random(X.shape) < agreement, X[:, :1], X)
    one_hot = pd.get_dummies(pd.DataFrame(X).astype(str))
    for y in (X[:, 0] % 2, X[:, 0] % 2 ^ (rng.random(2000) < 0.2)):
        assert n_copies(X, y) == 0 and n_copies(one_hot, y) == 0


@pytest.mark.parametrize("shares", [[0.4, 0.3, 0.3], [0.95, 0.05]])
@pytest.mark.parametrize("people", [2, 5, 40])
def test_equal_rows_whose_labels_differ_are_no_copies(shares, people):
    rng = np.random.default_rng(0)
    places = rng.normal(size=(200, 3)).repeat(people, axis=0)
    answers = rng.choice(len(shares), len(places), p=shares)
    by_answer = np.argsort(answers)
    assert find_copies(places, answers) is None
    assert find_copies(places[by_answer], answers[by_answer]) is None
    assert read_table(CASES / "survey.csv").originals is None


def test_rows_with_no_columns_are_left_for_others_to_refuse():
    assert find_copies(np.empty((12, 0)), np.arange(12) % 2) is None


def test_a_mislabelled_copy_stays_with_the_others():
    X = np.tile(np.random.default_rng(0).normal(size=(100, 3)), (3, 1))
    y = np.arange(300) % 2
    y[:4] = 1 - y[:4]
    assert find_copies(X, y).tolist() == list(range(100)) * 3


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        sparse.coo_array,
        lambda X: X.reshape(-1, 2, 2),
        lambda X: [str(row) for row in X],
        lambda X: pd.DataFrame({"list": X.tolist(), "gap": None, "day": pd.Timestamp(0)}),
    ],
)
def test_copies_are_found_in_any_form_of_rows(form):
    X = np.random.default_rng(0).normal(size=(100, 4)).repeat(3, axis=0)
    originals = find_copies(form(X), np.repeat(["a", "b"] * 50, 3))
    assert originals.tolist() == np.arange(0, 300, 3).repeat(3).tolist()


def test_a_large_table_is_judged_on_a_sample_and_all_its_copies_are_found():
    rng = np.random.default_rng(0)
    rows = np.r_[0:9000, 0:3000]
    originals = find_copies(rng.normal(size=(9000, 300))[rows], rows % 2)
    assert originals.tolist() == rows.tolist()


@pytest.mark.parametrize("cv", [None, 3, KFold(4)])
def test_scikit_learns_splits_are_changed_only_for_copies(cv):
    X, y = np.random.default_rng(0).normal(size=(90, 3)), np.arange(90) % 2
    usual = check_cv(cv, y, classifier=True).split(X, y)
    np.testing.assert_equal(splits_keeping_copies(cv, X, y, None, find_copies(X, y)), list(usual))
    thrice = np.tile(X, (3, 1)), np.tile(y, 3)
    for train, test in splits_keeping_copies(cv, *thrice, None, find_copies(*thrice)):
        assert len(test) > 10 and not set(train % 90) & set(test % 90)
