"""Studies, with real worker processes and real stores."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from lib import BudgetSearch
from lib.cli import main
from lib.data import load_portfolio, load_study, load_study_runs
from lib.fitting import worker
from lib.search import portfolio_learners, read_folder, read_study, read_study_runs, run_study
from lib.search.prior import extended_prior
from lib.study.learners import study_learners
from lib.study.plans import fingerprint, three_way_split
from lib.tables import read_table
from tests.conftest import CASES, FIXTURES
from tests.search.test_budget_search import Faulty

X = np.random.default_rng(0).normal(size=(200, 3))
y = (X[:, 0] + X[:, 1] ** 2 > 1).astype(int)
TABLES, BAYES = {"toy": (X, y)}, {"bayes": GaussianNB()}
# Each fit leaves a line in a file, so that work done twice can be seen. The fifth one waits for
# as long as there is a file "hold".
SCRIPT = """
import time
from pathlib import Path
import numpy as np
from sklearn.naive_bayes import GaussianNB
from lib.search import run_study

class Noted(GaussianNB):
    def fit(self, X, y):
        time.sleep(0.05)
        with open("fits.txt", "a") as notes:
            print(self.var_smoothing, len(y), file=notes)
        while Path("hold").exists() and Path("fits.txt").read_text().count("\\n") == 5:
            time.sleep(0.05)
        return super().fit(X, y)

X = np.random.default_rng(0).normal(size=(200, 3))
learners = {f"bayes {n}": Noted(var_smoothing=n) for n in range(1, 11)}
run_study({"toy": (X, X[:, 0] > 0)}, "store.sqlite", learners, n_splits=1)
"""


class Spins(GaussianNB):
    def fit(self, X, y):
        while len(y) > 64 and "STOP_SPINNING" not in os.environ:
            pass
        return super().fit(X, y)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store.sqlite"


@pytest.mark.parametrize("fork", [True, False] if worker.USE_FORK else [False])
def test_scores_are_those_of_fitting_by_hand(store, monkeypatch, fork):
    monkeypatch.setattr(worker, "USE_FORK", fork)
    assert run_study(TABLES, store, BAYES, n_splits=1) == 3
    train, validation, test = three_way_split(y, 0, None)
    assert sorted([*train, *validation, *test]) == list(range(200)) and len(test) == 40
    runs = read_study_runs(store)
    assert runs["size"].tolist() == [64, 91, 120] and (runs["time"] > 0).all()
    for run in runs.itertuples():
        model = GaussianNB().fit(X[train[: run.size]], y[train[: run.size]])
        assert run.score == model.score(X[validation], y[validation])
        assert run.test_score == model.score(X[test], y[test])


def test_only_what_changed_is_measured_and_only_the_latest_is_read(store):
    def fits(tables=TABLES, learners=BAYES, n_splits=1, **options):
        return run_study(tables, store, learners, n_splits=n_splits, sizes=[], **options)

    assert [fits(), fits(), fits(n_splits=2)] == [1, 0, 1]
    original = read_study(store).scores
    assert fits(learners={"bayes": GaussianNB(priors=[1, 0])}, n_splits=2) == 2
    assert read_study(store).scores < original
    assert [fits({"toy": (X + 1, y)}), fits(most_rows=100), fits(scoring="f1")] == [1, 1, 1]
    assert read_study_runs(store, metric="accuracy")["size"].tolist() == [100]
    assert fits(n_splits=2) == 0 and read_study(store).scores == original


def test_failures_are_data_and_more_time_retries_time_outs(store, monkeypatch):
    learners = {"spins": Spins(), "crash": Faulty("crash", 91), "raise": Faulty("raise")}
    run_study(TABLES, store, learners, n_splits=1, time_limit=1)
    runs = read_study_runs(store)
    assert runs.groupby("learner")["status"].agg(list).to_dict() == {
        "crash": ["ok", "failed", "failed"],
        "raise": ["failed"] * 3,
        "spins": ["ok", "timeout", "skipped"],
    }
    assert {"RuntimeError: on purpose", "over the limit of 1 s"} < set(runs["reason"])
    assert np.isnan(read_study(store).full().scores).all()
    monkeypatch.setenv("STOP_SPINNING", "")
    assert run_study(TABLES, store, learners, n_splits=1, time_limit=30) == 2
    assert read_study(store).full().scores[0, 2] > 0.5


class KilledOnce(GaussianNB):
    def fit(self, X, y):
        if not (mark := Path(os.environ["KILLED_MARK"])).exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)


def test_a_fit_killed_from_outside_is_tried_again_once(store, tmp_path, monkeypatch):
    monkeypatch.setenv("KILLED_MARK", str(tmp_path / "mark"))
    study = partial(run_study, TABLES, store, {"victim": KilledOnce()}, n_splits=1)
    assert study() == 3 and set(read_study_runs(store)["status"]) == {"ok"}
    for ending, n_again in [("", 1), (", on the second try", 0)]:
        with closing(sqlite3.connect(store)) as connection, connection:
            reason = f"its process crashed, with exit code -9{ending}"
            connection.execute("UPDATE fits SET status='failed', reason=? WHERE size=64", [reason])
        assert (study(), study()) == (n_again, 0)


def test_the_store_needs_no_recent_sqlite(store, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    run_study(TABLES, store, BAYES, n_splits=1)
    assert statements and not re.search("RETURNING|ON CONFLICT", " ".join(statements))


def test_a_store_less_its_last_bytes_is_refused_and_left_alone(store):
    store.write_bytes(content := (CASES / "cut-store.sqlite").read_bytes())
    for use in (read_study, lambda path: run_study(TABLES, path, BAYES)):
        with pytest.raises(ValueError, match="damaged"):
            use(store)
    assert store.read_bytes() == content


def test_a_killed_study_resumes_with_two_writers_and_repeats_nothing(tmp_path, store):
    (tmp_path / "script.py").write_text(SCRIPT)
    notes = tmp_path / "fits.txt"

    def start():
        return subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path)

    (tmp_path / "hold").touch()
    first = start()
    while first.poll() is None and not (notes.exists() and notes.read_text().count("\n") >= 5):
        time.sleep(0.01)
    first.kill()
    first.wait()
    (tmp_path / "hold").unlink()
    before = read_study_runs(store)
    assert len(before) == 4
    assert [writer.wait() for writer in [start(), start()]] == [0, 0]

    after, lines = read_study_runs(store), notes.read_text().splitlines()
    assert len(after) == len(set(lines)) == 30 and len(after.merge(before)) == len(before)
    assert len(lines) == 31  # only the fit that the kill cut off is run again
    with closing(sqlite3.connect(store)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_fingerprints_see_what_a_repr_leaves_out():
    long = np.zeros(2000)
    other = np.r_[long[:1000], 1, long[1001:]]
    things = [long, other, lambda v: v + 1, lambda v: v + 2, pd.DataFrame({"a": [1]})]
    things += [pd.DataFrame({"b": [1]}), GaussianNB(priors=long), GaussianNB(priors=other)]
    assert len(set(map(fingerprint, things))) == len(things)


def test_format_1_opens_whole(store):
    shutil.copy(FIXTURES / "study-v1.sqlite", store)
    runs = read_study_runs(store)
    assert runs["status"].value_counts().to_dict() == {"ok": 12, "failed": 6}
    assert read_study(store).meta_features.loc["toy", "features"] == 3
    assert run_study({"other": (X, y)}, store, BAYES, n_splits=1) == 3
    assert len(read_study_runs(store).merge(runs)) == 18


def test_a_study_that_an_earlier_version_finished_measures_nothing_again(store):
    shutil.copy(FIXTURES / "study-v1-finished.sqlite", store)
    made_with = json.loads(read_study_runs(store)["environment"][0])["scikit-learn"]
    if made_with != metadata.version("scikit-learn"):
        pytest.skip(f"a store knows a learner by its arguments, here those of version {made_with}")
    names = ["clean", "dates", "spreadsheet-export", "repeated-rows", "notes"]
    tables = {name: read_table(CASES / f"{name}.csv") for name in names}
    sparse_rows = sparse.csr_matrix(np.c_[X, np.zeros((200, 600))])
    for learners in (None, portfolio_learners):
        assert run_study({"clean": tables["clean"]}, store, learners, n_splits=1, sizes=[]) == 0
    tables |= {"toy": (X, y), "sparse": (sparse_rows, y)}
    assert run_study(tables, store, {"tree": DecisionTreeClassifier()}, n_splits=1, sizes=[]) == 0


def test_a_study_runs_where_numba_is_not_installed(store, monkeypatch):
    def version(name, installed=metadata.version):
        return installed("no such package" if name == "numba" else name)

    monkeypatch.setattr(metadata, "version", version)
    assert run_study(TABLES, store, BAYES, n_splits=1) == 3
    assert "numba" not in json.loads(read_study_runs(store)["environment"][0])


def test_other_files_are_refused_and_left_alone(store):
    for content, message in [("CREATE TABLE mine (a)", "not a store"), (None, "not a database")]:
        store.write_text("" if content else "dataset,learner\n" * 100)
        if content:
            with closing(sqlite3.connect(store)) as connection:
                connection.execute(content)
        before = store.read_bytes()
        with pytest.raises(ValueError, match=message):
            run_study(TABLES, store, BAYES)
        assert store.read_bytes() == before
    shutil.copy(FIXTURES / "study-v1.sqlite", store)
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(ValueError, match="has format 2"):
        read_study(store)


def test_from_a_folder_to_a_replay_and_a_prior(tmp_path, store, capsys):
    for name in ("a.csv", "b.v2.csv"):
        shutil.copy(CASES / "clean.csv", tmp_path / name)
    (tmp_path / "notes.tsv").write_text("one\n")
    command = ["curves", str(tmp_path), "--store", str(store), "--splits", "1", "--json"]
    command += ["--quiet", "--learners", "ridge", "decision tree"]
    assert main(command) == 2 and "notes.tsv" in capsys.readouterr().err
    assert main([*command, "ridg", "--skip", "notes"]) == 2 and "'ridge'" in capsys.readouterr().err
    assert main([*command, "--skip", "notes"]) == 0
    assert json.loads(capsys.readouterr().out)["fits"] == {"ok": 16}
    assert main(["replay", "--curves", str(store), "--method", "adaptive", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["datasets"] == 2

    own = read_study(store)
    extended = load_study().extended(own)
    assert set(extended.datasets) == {"a", "b.v2", *load_study().datasets}
    for prior in (own, extended):
        search = BudgetSearch(60, BAYES | {"tree": DecisionTreeClassifier()}, prior=prior, cv=2)
        assert search.fit(X, y).leaderboard_["score"].count() == 2


def test_which_files_of_a_folder_are_read(tmp_path):
    for name in ("a.csv", "a.csv.bak", "b.CSV.gz", "c.csv"):
        shutil.copy(CASES / "clean.csv", tmp_path / name)
    with pytest.warns(UserWarning) as caught:
        assert list(read_folder(tmp_path, None, skip=["c", "typo"])) == ["a", "b"]
    said = " ".join(str(warning.message) for warning in caught)
    assert len(caught) == 2 and "a.csv.bak is left out" in said and "--skip typo matches no" in said


def test_a_metric_that_cannot_score_a_table_is_refused_before_the_store_is_made(store):
    with pytest.raises(ValueError, match=r"Table 'three'.*Use 'f1_macro'"):
        run_study(TABLES | {"three": (X, np.arange(200) % 3)}, store, BAYES, scoring="f1")
    assert not store.exists()


@pytest.mark.parametrize(
    ("n_bytes", "message"), [(0, "empty"), (50, "not a store"), (9000, "cannot be used")]
)
def test_a_store_that_is_cut_short_is_named(store, capsys, n_bytes, message):
    store.write_bytes((FIXTURES / "study-v1.sqlite").read_bytes()[:n_bytes])
    assert main(["select", str(CASES / "clean.csv"), "--prior", str(store)]) == 2
    assert message in capsys.readouterr().err and store.stat().st_size == n_bytes


def test_the_portfolios_own_curves_extend_its_prior(tmp_path):
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(tmp_path / "toy.csv", index=False)
    store = str(tmp_path / "own.sqlite")
    options = "--portfolio", "--splits", "1", "--sizes", "64", "--quiet"
    assert main(["curves", str(tmp_path), "--store", store, *options]) == 0
    assert set(read_study_runs(store)["status"]) == {"ok"}
    prior, bundled = extended_prior(read_study(store)), load_portfolio()
    assert set(prior.learners) == set(bundled.learners)
    assert set(prior.datasets) == {"toy", *bundled.datasets}


def test_the_bundled_study_is_whole():
    runs, columns = load_study_runs(), {"x": "number"}
    assert set(runs["learner"]) == set(study_learners(columns))
    assert runs[["dataset", "learner", "run"]].nunique().tolist() == [39, 53, 3]
    assert (runs.groupby(["dataset", "size"]).size() == 53 * 3).all()
