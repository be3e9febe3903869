"""A flag is passed on by its name, so one that matches no argument would be ignored in silence."""

import re
from inspect import signature

import pytest

from lib import BudgetSearch, search
from lib.cli.parser import make_parser
from lib.selection import PCC
from lib.svm import KernelGridSearch
from tests.conftest import ROOT

# The functions to which each command passes its flags, and the files that read others by name.
COMMANDS = {
    "inspect": ([], ["tables", "options"]),
    "select": ([BudgetSearch], ["select", "options"]),
    "predict": ([search.predict_file], ["tables"]),
    "curves": ([search.read_folder, search.run_study], ["tables"]),
    "grid": ([search.search_svm, KernelGridSearch], ["grid", "options"]),
    "replay": ([search.open_curves, PCC], ["replay"]),
    "compare": ([search.open_curves], ["replay"]),
}
PARSERS = make_parser()._subparsers._group_actions[0].choices


@pytest.mark.parametrize("command", PARSERS)
def test_every_flag_is_used(command):
    functions, files = COMMANDS[command]
    used = {"help"}
    for function in functions:
        used.update(signature(function).parameters)
    for name in files:
        used.update(re.findall(r"args\.(\w+)", (ROOT / f"lib/cli/{name}.py").read_text("utf-8")))
    assert {action.dest for action in PARSERS[command]._actions} - used == set()


@pytest.mark.parametrize(
    "arguments", ["grid t.csv --plot p.doc", "compare --plot p.doc", "compare --rank-plot p.doc"]
)
def test_a_plot_needs_the_ending_of_an_image(capsys, arguments):
    with pytest.raises(SystemExit, match="2"):
        make_parser().parse_args(arguments.split())
    assert "p.doc must end in .png, .svg or .pdf" in capsys.readouterr().err
