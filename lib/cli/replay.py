"""``onbudget replay`` and ``compare``."""

import dataclasses
import math
import textwrap
from argparse import Namespace
from typing import Any

import pandas as pd

from lib import evaluation
from lib.checks import check_known, warn_of
from lib.cli.methods import named_selector
from lib.cli.options import check_new_file, counted, passed, print_json, printable
from lib.cli.parser import MEASURES
from lib.curves import Curves, Selector
from lib.evaluation import Comparison, Interval, RankTest
from lib.evaluation.replaying import MeanReplay, cautions
from lib.study.results import open_curves

NEED_SAMPLES = ("pcc", "sam", "best-on-sample", "successive-halving", "lccv")


def replay(args: Namespace) -> None:
    name, selector = named_selector(args.method)
    selector = _with_flags(selector, args)
    curves = open_curves(**passed(args, open_curves)).select(learners=args.learners)
    warn_of(_unsuited([args.method], curves))
    result = evaluation.replay(selector, curves, **passed(args, evaluation.replay))
    report = {
        "method": args.method,
        "settings": vars(selector),
        **_protocol(args, curves),
        "seeds": len(result.draws) if isinstance(result, MeanReplay) else 1,
        **result.summary(args.tolerance),
        "reached": float(result.reached(args.tolerance).mean()),
    }
    warn_of(cautions({args.method: result}, args.tolerance))
    if args.json:
        return print_json(report)
    print(printable(selector if dataclasses.is_dataclass(selector) else name))
    _print_replay(report)


def compare(args: Namespace) -> None:
    _check_outputs(args)
    curves = open_curves(**passed(args, open_curves)).select(learners=args.learners)
    methods = args.methods or _default_methods(curves)
    selectors = dict(map(named_selector, methods))
    if len(selectors) < max(len(methods), 2):
        raise ValueError("--methods needs two or more methods, each with a different name.")
    names = dict(zip(methods, selectors, strict=True)) | {name: name for name in selectors}
    check_known("method for --against,", [args.against or methods[0]], names)
    warn_of(_unsuited(methods, curves))
    result = evaluation.compare(selectors, curves, **passed(args, evaluation.compare))

    rival, measure = names[args.against or methods[0]], args.measure.replace("-", "_")
    tests = result.wilcoxon(measure, against=rival).droplevel("rival")
    paired, ranks = result.against(rival).join(tests), result.rank_test(measure)
    _save(result, ranks, args)
    if not args.json:
        return _print_comparison(result, paired, ranks, rival, MEASURES[args.measure])
    report = {
        "methods": result.summary().join(result.first_choices()).to_dict("index"),
        "single_best": result.single_best.name,
        "against": rival,
        "measure": measure,
        "paired": paired.to_dict("index"),
        "ranks": ranks._asdict() | {"mean_ranks": ranks.mean_ranks.to_dict()},
        "notes": result.notes(),
    }
    print_json(_protocol(args, curves) | report)


def _with_flags(selector: Selector, args: Namespace) -> Selector:
    for name, flag in args.settings.items():
        if (value := getattr(args, name)) is None:
            continue
        if dataclasses.is_dataclass(selector) and hasattr(selector, name):
            selector = dataclasses.replace(selector, **{name: None if value == math.inf else value})  # type: ignore[type-var]
        else:
            warn_of([f"{flag} has no effect on {args.method}."])
    return selector


def _default_methods(curves: Curves) -> list[str]:
    """The quick rivals that have something to go on in ``curves``, a strong one first."""
    r = ":r=32" if curves.timed else ""
    methods = [f"average-rank{r}", "greedy-portfolio"]
    methods.append("active-testing" if curves.timed else "active-testing:r=None")
    if curves.meta_features.notna().any(axis=None):
        methods.append(f"meta-features{r}")
    if curves.has_samples:
        methods += [f"pcc{r}", f"best-on-sample{r}"]
    return [*methods, "random"]


def _unsuited(methods: list[str], curves: Curves) -> list[str]:
    """A warning for each of the ``methods`` that has nothing to go on in these ``curves``."""
    notes = []
    for word in (method.partition(":")[0] for method in methods):
        if word in NEED_SAMPLES and not curves.has_samples:
            text = f"These curves have no samples, so the figures of {word} say little about it."
            notes.append(text)
        if word == "fastest-first" and not curves.timed:
            notes.append(f"These curves have no times, so {word} goes by name.")
    return notes


def _protocol(args: Namespace, curves: Curves) -> dict[str, object]:
    return {
        "datasets": len(curves.datasets),
        "learners": len(curves.learners),
        "cost": "seconds" if curves.timed else "tests",
        "leave_out": args.leave_out,
        "tolerance": args.tolerance,
        "charge_thinking": args.charge_thinking and curves.timed,
    }


def _check_outputs(args: Namespace) -> None:
    paths = [path for path in (args.latex, args.plot, args.rank_plot) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("--latex, --plot and --rank-plot each need a file of their own.")
    for path in paths:
        if not (args.overwrite and path.is_file()):
            check_new_file(path, "Name a new file, or add --overwrite.")


def _save(result: Comparison, ranks: RankTest, args: Namespace) -> None:
    if args.latex:
        args.latex.write_text(result.to_latex(), encoding="utf-8")
    if args.plot or args.rank_plot:
        import matplotlib.pyplot as plt

        from lib.display import plot_critical_difference, plot_loss_time_curves

        plt.switch_backend("agg")  # no window
        if args.plot:
            plot_loss_time_curves(result)
            plt.savefig(args.plot, dpi=200)
        if args.rank_plot:
            plot_critical_difference(ranks)
            plt.savefig(args.rank_plot, dpi=200)
        plt.close("all")


def _print_replay(report: dict[str, Any]) -> None:
    left_out = "data set" if report["leave_out"] == "dataset" else "family"
    print(
        f"{report['datasets']} data sets, {counted(report['learners'], 'learner')}, "
        f"one {left_out} left out at a time\n\n"
        f"Loss after one evaluation   {report['top1_loss']:7.2f} points\n"
        f"Speed-up, start-up charged  {report['speedup']:7.2f}x\n"
        f"Speed-up, start-up free     {report['speedup_free_startup']:7.2f}x\n\n"
        "Speed-up: the cost of training every learner on all rows, over that of\n"
        f"a loss of at most {report['tolerance']:g}, as a geometric mean over the data sets."
    )
    if report["cost"] == "tests":
        print("The curves have no times, so costs count fits.")
    else:
        print(f"The selector's own time {'is' if report['charge_thinking'] else 'is not'} charged.")
    if report["seeds"] > 1:
        print(f"The figures are means over {report['seeds']} seeds.")
    if report["reached"] < 1:
        print(f"It stopped short of that loss on {1 - report['reached']:.1%} of the data sets, and")
        print("is charged there for every evaluation left undone.")


def _print_comparison(
    result: Comparison, paired: pd.DataFrame, ranks: RankTest, rival: str, measure: str
) -> None:
    table = paired[[]].copy()
    for heading, key in ("Speed-up ratio", "speedup_ratio"), ("Area difference", "area_difference"):
        table[heading] = [f"{Interval(*row):z.2f}" for row in paired.filter(like=key).to_numpy()]
    table["Won-tied-lost"] = paired[["wins", "ties", "losses"]].astype(str).agg("-".join, axis=1)
    table[["p", "p, Holm"]] = paired[["p_value", "p_holm"]].map("{:.2g}".format)
    units = "data sets" if result.groups.is_unique else "families"
    paragraphs = [
        " ".join(result.notes()),
        f"Each against {rival}. A ratio above 1, or a difference below 0, favours the row. The "
        f"counts of {units}, and Wilcoxon's signed-rank test, are by {measure}.",
        f"Friedman's test that all rank alike by {measure}: p = {ranks.p_value:.2g}.",
    ]
    notes, heading, friedman = (textwrap.fill(printable(text), 100) for text in paragraphs)
    first, second = (t.rename(index=printable).to_string() for t in (result.table(), table))
    print(first, notes, heading, second, friedman, sep="\n\n")
