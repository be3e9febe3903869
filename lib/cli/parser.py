"""The commands and their flags. A flag's ``dest`` is the Python argument that it stands for."""

import argparse
import math
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from lib import __version__
from lib.cli.methods import METHOD_HELP

MEASURES = {"speedup": "speed-up", "area": "area", "top1-loss": "top-1 loss"}
THRESHOLD = "predict the second of two sorted classes from this probability"
JSON = "--json", "print the result as JSON"
ENCODING = "--encoding NAME", "of a text file, such as cp1250 (default: detected)"
SCHEDULER = "--scheduler ADDRESS", "run the fits on the Dask cluster at tcp://HOST:PORT"


def make_parser() -> ArgumentParser:
    parser = ArgumentParser("onbudget", description="Get a good classifier when time is short.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(function: str, summary: str) -> ArgumentParser:
        """The ``function``, as module:name, is imported only to run, so that --help is quick."""
        name, description = function.partition(":")[2], f"{summary[0].upper()}{summary[1:]}."
        added = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        added.set_defaults(run=f"lib.cli.{function}")
        return added

    add_table(command("tables:inspect", "show how a table will be read"))
    _select(command("select:select", "find a good classifier for a table"))
    _predict(command("tables:predict", "print a prediction for each row, as CSV"))
    _grid(command("grid:grid", "search for an RBF SVM's C and gamma"))
    _curves(command("tables:curves", "measure learning curves on every table in a folder"))
    _replay(command("replay:replay", "evaluate a selector on recorded curves"))
    _compare(command("replay:compare", "compare several selectors on recorded curves"))
    return parser


def _select(parser: ArgumentParser) -> None:
    add_search(parser)
    add = partial(flag, parser)
    text = "time for the search and the refit"
    add("--budget SECONDS", text, dest="time_budget", type=positive, default=60)
    add("--threshold P", f"{THRESHOLD} (default: the best for the metric)", type=float)
    add("--method METHOD", METHOD_HELP)
    either = parser.add_mutually_exclusive_group()
    flag(either, "--prior FILE", "a store or tidy curves, to replace the bundled meta-data")
    flag(either, "--extend-prior FILE", "the same, to add to them")
    text = "threads for each fit; -1 for all cores (default: 1)"
    add("--jobs N", text, dest="n_jobs", type=jobs)


def _predict(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that --out wrote")
    add_file(parser)
    add = partial(flag, parser)
    add("--proba", "add each class's probability")
    add("--keep COLUMN ...", "columns of FILE to print first, such as an identifier")
    add("--threshold P", f"{THRESHOLD} (default: the model's)", type=float)
    add("--allow-empty", "predict even if a column that the model leans on is wholly empty")
    text = "print labels as they were written, even those that a spreadsheet would compute"
    add("--exact-labels", text)


def _grid(parser: ArgumentParser) -> None:
    add_search(parser)
    add = partial(flag, parser)
    models = ["features", "dual", "merge", "project", "reduced", "exact"]
    add("--method", "the model that searches (default: the quickest)", choices=models)
    add("--size B", "features or vectors (default: 512)", type=count)
    add("--C VALUE ...", "(default: 2^-3, 2^-1, ... 2^9)", type=positive)
    add("--gamma VALUE ...", "(default: 2^-11, 2^-9, ... 2^1)", type=positive)
    add("--folds N", "of the cross-validation", type=partial(count, lowest=2), default=3)
    add("--refit", "the final model", choices=["exact", "approximate", "none"], default="exact")
    text = "climb from the chosen cell with the exact SVM (default: if the refit is exact)"
    add("--check", text, dest="check_neighbours", action=BooleanOptionalAction)
    add("--no-scale", "do not standardise the numeric columns", dest="scale", action="store_false")
    add("--plot IMAGE", "a new PNG, SVG or PDF file for the heat map", type=image)
    add("--jobs N", "processes (default: 1)", dest="n_jobs", type=jobs)
    add(*SCHEDULER)


def _curves(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="tables of any kind that select reads")
    add = partial(flag, parser)
    add("--store FILE", "where results go; a stopped study resumes", default="curves.sqlite")
    add("--target COLUMN", "the column to predict (default: each table's last)")
    add(*ENCODING)
    add("--skip NAME ...", "files in FOLDER to leave out")
    either = parser.add_mutually_exclusive_group()
    flag(either, "--learners NAME ...", "only these (default: all 53)", dest="names")
    flag(either, "--portfolio", "only the learners that select tries")
    add("--splits N", "of each table", dest="n_splits", type=count, default=3)
    text = "sample sizes, besides the full size (default: 64, 91, 128, 181, ...)"
    add("--sizes ROWS ...", text, type=count)
    add("--most-rows N", "train on at most N rows of a table", type=count)
    text = "of processor time for one fit and its scoring"
    add("--time-limit SECONDS", text, type=positive, default=60)
    add_fitting(parser)
    add(*SCHEDULER)
    add(*JSON)


def _protocol(parser: ArgumentParser) -> None:
    """What is replayed, and how it is charged."""
    add = partial(flag, parser)
    text = "a store, tidy curves, an ASlib scenario's folder, 'study', 'weka', 'oboe' or 'panel' "
    add("--curves PATH", text + "(LCDB)", dest="source", default="panel")
    text = "a table with a column 'dataset', and numbers that describe each one"
    add("--meta-features FILE", text)
    add("--learners NAME ...", "use only these learners")
    text = "what to keep out of the meta-data; in a scenario, a family is a fold"
    add("--leave-out", text, choices=["dataset", "family"], default="family")
    text = "the loss that counts as good enough, where 0.01 is one point"
    add("--tolerance LOSS", text, type=float, default=0.01)
    text = "charge the selector's own time, which varies a little from run to run (default: on)"
    add("--charge-thinking", text, action=BooleanOptionalAction, default=True)
    add(*JSON)


def _replay(parser: ArgumentParser) -> None:
    flag(parser, "--method METHOD", METHOD_HELP, default="pcc")
    _protocol(parser)
    add = partial(flag, parser.add_argument_group("the selector"))
    switch_off = partial(add, action="store_false", default=None)
    by_a3r = "rank by A3R' with this r (default: 32 for active-testing and lccv, otherwise inf, "
    between = "between curves (default: squared; manhattan for sam)"
    seeds = "(default: 0; for random, the mean of many)"
    settings = [
        add("--samples T", "number of sample sizes (default: 5)", dest="n_samples", type=count),
        add("--k K", "number of neighbours (default: 9)", type=count),
        add("--r R", by_a3r + "which is accuracy alone)", type=float),
        switch_off("--no-adapt", "do not scale neighbours' curves", dest="adapt"),
        switch_off("--no-smaller-sample", "read neighbours at full size", dest="smaller_sample"),
        add("--distance", between, dest="metric", choices=["squared", "manhattan"]),
        add("--seed N", seeds, dest="random_state", type=seed),
    ]
    parser.set_defaults(settings={action.dest: action.option_strings[0] for action in settings})


def _compare(parser: ArgumentParser) -> None:
    add = partial(flag, parser)
    add("--methods METHOD ...", f"{METHOD_HELP} (default: baselines that suit the curves)")
    _protocol(parser)
    add("--against METHOD", "test each against this one (default: the first)")
    add("--measure", "what to test", choices=MEASURES, default="speedup")
    add("--latex FILE", "write the table as LaTeX", type=Path)
    add("--plot FILE", "draw the loss-time curves, as PNG, PDF or SVG", type=image)
    add("--rank-plot FILE", "draw the critical-difference diagram", type=image)
    add("--overwrite", "replace those files if they exist")


def add_file(parser: ArgumentParser) -> None:
    text = "CSV, TSV, xlsx, Parquet, ARFF or LIBSVM; may be compressed"
    parser.add_argument("file", metavar="FILE", help=text)
    flag(parser, "--sheet NAME", "the sheet of a workbook (default: the first visible)")
    flag(parser, *ENCODING)
    text = "whether the first row names the columns (default: worked out)"
    flag(parser, "--header", text, action=BooleanOptionalAction)


def add_table(parser: ArgumentParser) -> None:
    add_file(parser)
    flag(parser, "--target COLUMN", "the column to predict (default: the last)")
    flag(parser, *JSON)
    flag(parser, "--drop COLUMN ...", "columns that no model may see")
    text = "read a column as a number, date, category or text"
    flag(parser, "--as COLUMN=KIND ...", text, dest="kinds", type=kind)


def add_fitting(parser: ArgumentParser) -> None:
    flag(parser, "--scoring NAME", "as in scikit-learn", default="accuracy")
    flag(parser, "--quiet", "show no progress", dest="verbose", action="store_false")


def add_search(parser: ArgumentParser) -> None:
    add_table(parser)
    flag(parser, "--group COLUMN", "rows with one value stay on one side of every split")
    flag(parser, "--time COLUMN", "score on the latest rows by this date or number")
    text = "new rows are drawn like the old: split at random, whatever their dates"
    flag(parser, "--random-split", text, dest="split", action="store_const", const="random")
    parser.set_defaults(split="auto")
    text = "seeds the splits and the learners"
    flag(parser, "--seed N", text, dest="random_state", type=seed, default=0)
    add_fitting(parser)
    add_out(parser)


def add_out(parser: ArgumentParser) -> None:
    flag(parser, "--out DIR", "a new folder for the model", type=Path)
    flag(parser, "--overwrite", "replace earlier results in DIR")


def count(text: str, lowest: int = 1) -> int:
    if not text.strip().isdecimal() or int(text) < lowest:
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least {lowest}")
    return int(text)


def seed(text: str) -> int:
    if count(text, lowest=0) >= 2**32:
        raise ArgumentTypeError(f"{text} is above the largest seed, {2**32 - 1}")
    return int(text)


def jobs(text: str) -> int:
    if text != "-1" and not (text.strip().isdecimal() and int(text) >= 1):
        raise ArgumentTypeError(f"{text!r} is not a whole number of at least 1, or -1")
    return int(text)


def positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a plain number above 0, such as 10 or 0.5")


def kind(text: str) -> tuple[str, str]:
    column, _, name = text.rpartition("=")
    if not column:
        raise ArgumentTypeError(f"{text!r} is not of the form postcode=category")
    return column, name.strip().lower()


def flag(parser: argparse._ActionsContainer, usage: str, text: str, **how: Any) -> argparse.Action:
    """Declare a flag by its ``usage``: "--json", "--out DIR" or "--drop COLUMN ..."."""
    name, *values = usage.split()
    if values:
        how["metavar"] = values[0]
    elif "choices" not in how:
        how.setdefault("action", "store_true")
    if "..." in values:
        how |= {"nargs": "+", "action": "extend"}
    if "action" not in how and "default" in how:
        text += " (default: %(default)s)"
    return parser.add_argument(name, help=text, **how)


def image(text: str) -> Path:
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ArgumentTypeError(f"{text} must end in .png, .svg or .pdf")
    return Path(text)
