import json

import pytest
from pytest import approx

from lib.cli import main
from lib.cli.methods import METHODS
from tests.conftest import FIXTURES

SCENARIO = ["--curves", str(FIXTURES / "aslib")]
UNTIMED = ["--curves", str(FIXTURES / "curves-v2.csv")]
MINE = """
def always(trial, prior, place=0):
    print("thinking")
    trial.measure(trial.learners[place])

class Last:
    def __call__(self, trial, prior):
        trial.measure(trial.learners[-1])

def broken(trial, prior):
    return {}["key"]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "facts.csv").write_text("dataset,width\n007,1\ntea,2\ncafé,30\n", encoding="utf-8")
    (tmp_path / "words.csv").write_text("dataset,width\n007,wide\ntea,2\n")
    (tmp_path / "others.csv").write_text("dataset,width\nx,1\ny,2\n")
    return tmp_path


def report(capsys, *arguments):
    assert main([*arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_own_selectors_on_a_scenario(capsys):
    methods = ["mine.py:always", "mine.py:Last", "mine.py:always:place=1"]
    found = report(capsys, "compare", *SCENARIO, "--methods", *methods, "--against", methods[1])
    losses = {name: row["top1_loss"] for name, row in found["methods"].items()}
    assert losses == approx({"always": 10, "Last": 6.25, "always, place=1": 6.25})
    assert (found["cost"], found["against"]) == ("tests", "Last")
    assert found["paired"]["always, place=1"]["ties"] == 2  # the folds


def test_every_method_runs_on_curves_with_no_times(capsys):
    assert main(["compare", *UNTIMED, "--meta-features", "facts.csv", "--methods", *METHODS]) == 0
    out, err = capsys.readouterr()
    assert "costs count fits" in out and "nan" not in out
    assert "no samples, so the figures of pcc" in err


def test_meta_features_reach_the_selector(capsys):
    # Each data set's nearest is 007 or tea, which prefer the tree. That loses 20 points on café.
    arguments = ["replay", *UNTIMED, "--method", "meta-features", "--k", "1"]
    assert report(capsys, *arguments, "--meta-features", "facts.csv")["top1_loss"] == approx(20 / 3)
    assert report(capsys, *arguments)["top1_loss"] > 20 / 3 + 1


def test_a_single_choice_has_a_speed_up_in_replay_too(capsys):
    found = report(capsys, "replay", "--method", "sam", "--curves", str(FIXTURES / "curves-v1.csv"))
    assert 0 < found["reached"] < 1 and found["speedup"] > 0


def test_files_are_written_and_not_replaced_unasked(capsys, folder):
    arguments = [
        "compare",
        *SCENARIO,
        "--leave-out=dataset",
        "--latex",
        "t.tex",
        "--plot",
        "p.png",
        "--rank-plot",
        "r.pdf",
    ]
    assert main(arguments) == 0
    assert "Meta-features & 1.19" in (folder / "t.tex").read_text()
    assert [(folder / name).read_bytes()[1:4] for name in ("p.png", "r.pdf")] == [b"PNG", b"PDF"]
    assert main(arguments) == 2 and "t.tex exists" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--methods pcc", "two or more methods"),
        ("--methods pcc pcc", "different name"),
        ("--methods random pc", "Unknown method 'pc'"),
        ("--methods random pcc:kk=3", "'kk'. Nearest: 'k'"),
        ("--methods random pcc:k", "'k' is not a setting"),
        ("--methods random pcc:r=big", "r must be"),
        ("--methods random mine.py", "Name the selector in mine.py"),
        ("--methods random yours.py:f", "yours.py: No such file"),
        ("--methods random mine.py:last", "'last'. Nearest: 'Last'"),
        ("--methods random mine.py:broken", "mine.py, line 11: broken failed on data set '007'"),
        ("--against sam", "for --against"),
        ("--latex absent/t.tex", "a folder that exists"),
        ("--meta-features words.csv", "words.csv: Meta-feature 'width' of data set '007'"),
        ("--meta-features others.csv", "others.csv: It describes none"),
    ],
)
def test_a_mistake_exits_with_2_and_names_the_cause(capsys, arguments, message):
    assert main(["compare", *UNTIMED, *arguments.split()]) == 2
    out, err = capsys.readouterr()
    assert out == "" and message in err
