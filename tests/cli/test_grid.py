"""``onbudget grid``: its methods, its splits and scores, the model it keeps, and stopping."""

import errno
import io
import json
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lib.cli.app import main
from lib.search import search_svm
from lib.tables import read_table
from tests.conftest import ROOT

CLEAN = str(ROOT / "tests/fixtures/cases/clean.csv")
GRID = ["grid", CLEAN, "--C", "1", "10", "--gamma", "0.01", "0.1", "--size", "16", "--quiet"]


@pytest.fixture
def report(capsys):
    def report(*arguments):
        assert main(["grid", *map(str, arguments), "--json", "--quiet"]) == 0
        return json.loads(capsys.readouterr().out)

    return report


@pytest.mark.parametrize("method", ["features", "dual", "merge", "project", "reduced"])
def test_each_method_finds_the_good_gamma(report, method):
    found = report(CLEAN, "--method", method, "--size", 32, "--C", 1, 10, "--gamma", 0.1, 1000)
    assert found["gamma"] == 0.1 and found["score"] > 0.8 and len(found["cells"]) == 4
    assert found["support_vectors"] > 32


def test_the_kept_model_predicts_as_libsvm_does(report, capsys, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 2)) * [1, 100], columns=["a", "b"])
    y = np.where(X["a"] * X["b"] > 30, "07", "1.50")
    X[:300].assign(label=y[:300]).to_csv(tmp_path / "old.csv", index=False)
    X[300:].to_csv(tmp_path / "new.csv", index=False)
    found = report(tmp_path / "old.csv", "--out", tmp_path / "model")
    assert "checked" not in found  # so small a table is searched exactly
    assert found["baseline"] == pytest.approx(np.mean(y[:300] == "1.50"))

    assert main(["predict", str(tmp_path / "model"), str(tmp_path / "new.csv")]) == 0
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out), dtype=str).iloc[:, -1]
    exact = make_pipeline(StandardScaler(), SVC(C=found["C"], gamma=found["gamma"]))
    assert predicted.tolist() == exact.fit(X[:300], y[:300]).predict(X[300:]).tolist()

    in_python = search_svm(read_table(tmp_path / "old.csv"))
    assert in_python.search.best_score_ == found["score"]


def test_rows_of_one_patient_are_kept_together_or_told_of(report, tmp_path):
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(60), 10))
    table = pd.DataFrame(rng.normal(size=(60, 4))[patient] + 0.05 * rng.normal(size=(600, 4)))
    table = table.add_prefix("x").assign(patient=[f"p{number}" for number in patient])
    table.assign(label=rng.integers(2, size=60)[patient]).to_csv(tmp_path / "t.csv", index=False)
    command = [tmp_path / "t.csv", "--C", 10, "--gamma", 1]
    assert report(*command, "--group", "patient")["score"] < 0.7  # the labels are coin tosses
    scores = report(*command)["scores"]
    assert scores["on rows drawn like these"] > 0.9 > 0.7 > scores["for new values of 'patient'"]


@pytest.mark.parametrize("scoring", ["roc_auc", "balanced_accuracy"])
def test_guessing_is_scored_by_the_same_metric(report, scoring):
    found = report(*GRID[1:], "--scoring", scoring)
    assert found["baseline"] == 0.5 and found["score"] > 0.75


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--folds", "151"], "too few for 151 folds"),
        (["--scoring", "neg_log_loss"], "needs probabilities"),
        (["--refit", "none", "--out", "model"], "no model to keep"),
        (["--plot", "absent/map.png"], "a folder that exists"),
    ],
)
def test_a_mistake_is_named(capsys, arguments, message):
    assert main([*GRID, *arguments]) == 2
    assert message in capsys.readouterr().err


def test_it_prints_and_draws_the_map(capsys, tmp_path):
    assert main([*GRID, "--plot", str(tmp_path / "map.png")]) == 0
    assert "*" in capsys.readouterr().out.split("\n\n")[0]
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert main([*GRID, "--plot", str(tmp_path / "map.png"), "--overwrite"]) == 2
    assert "map.png exists" in capsys.readouterr().err


def test_the_check_gives_the_exact_searchs_scores(capsys):
    reports = []
    for more in (["--method", "exact"], []):
        assert main([*GRID, *more, "--json"]) == 0
        reports.append(json.loads(capsys.readouterr().out))
    exact, checked = reports
    assert checked["checked"] == exact["cells"] != checked["cells"]
    assert checked["score"] == max(cell["score"] for cell in exact["cells"])
    assert main(GRID) == 0
    assert "With the exact SVM" in capsys.readouterr().out
    assert main([*GRID, "--no-check"]) == 0
    assert "With the exact SVM" not in capsys.readouterr().out


def test_an_unwritable_plot_is_found_before_the_search(capsys, tmp_path):
    (tmp_path / "map.png").symlink_to(tmp_path / "absent" / "map.png")
    assert main([*GRID[:-1], "--plot", str(tmp_path / "map.png")]) == 2
    err = capsys.readouterr().err
    assert "map.png" in err and "fits" not in err


def test_the_result_outlives_a_plot_that_fails_late(capsys, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", full)
    assert main([*GRID, "--plot", str(tmp_path / "map.png")]) == 2
    out, err = capsys.readouterr()
    assert "* C = " in out and "map.png: No space" in err


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize(("stop", "jobs"), [(signal.SIGINT, "1"), (signal.SIGTERM, "2")])
def test_a_signal_stops_the_refit_and_leaves_no_workers(tmp_path, stop, jobs):
    rng = np.random.default_rng(0)  # noise and a large C make a refit of many minutes
    table = pd.DataFrame(rng.normal(size=(20_000, 4))).assign(label=rng.choice(["a", "b"], 20_000))
    table.add_prefix("x").to_csv(tmp_path / "noise.csv", index=False)
    settings = ["--C", "1e5", "--gamma", "1", "--size", "8", "--folds", "2", "--jobs", jobs]
    settings.append("--no-check")
    command = [sys.executable, "-m", "lib.cli", "grid", tmp_path / "noise.csv", *settings]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            assert any("2 of 2 fits" in line for line in process.stderr)
            workers = psutil.Process(process.pid).children(recursive=True)
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
            process.send_signal(stop)
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert workers or jobs == "1"
    _, alive = psutil.wait_procs(workers, timeout=3)
    assert not [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE]
