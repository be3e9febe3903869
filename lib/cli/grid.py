"""``onbudget grid``."""

import time
from argparse import Namespace
from contextlib import ExitStack
from typing import Any

import pandas as pd
from joblib import parallel_config
from sklearn.base import BaseEstimator

from lib.checks import writing
from lib.cli import cluster, options
from lib.search.model_files import new_folder, save_model
from lib.search.svm_grid import GridResult, search_svm
from lib.svm import BudgetedSVC, KernelGridSearch, RandomFeatureSVC, ReducedBasisSVC, ScreenedSVC
from lib.svm.grid.results import Cell, Results

REFITS = {"exact": True, "approximate": "approximate", "none": False}


def grid(args: Namespace) -> None:
    if args.scheduler is not None and args.n_jobs is not None:
        raise ValueError("--jobs cannot go with --scheduler, which uses all the cluster's workers.")
    if args.out and args.refit == "none":
        raise ValueError("--out cannot go with --refit none, which leaves no model to keep.")
    if args.plot:
        options.check_new_file(args.plot)
    settings = options.passed(args, search_svm) | options.passed(args, KernelGridSearch)
    settings |= {"estimator": _estimator(args), "refit": REFITS[args.refit]}

    with ExitStack() as stack:
        if client := stack.enter_context(cluster.connected(args.scheduler)):
            stack.enter_context(parallel_config("dask", client=client))
        table = options.read_file(args)
        draft = args.out and stack.enter_context(new_folder(args.out, args.overwrite))
        start = time.perf_counter()
        result = search_svm(table, **options.splitting(args, table), **settings)
        seconds = time.perf_counter() - start
        if draft:
            options.ignore_termination()  # all that is left is to keep the result
            model = result.search.best_estimator_
            name = type(model[-1]).__name__
            save_model(model, draft, best=name, target=table.y.name, **table.file_facts())

    report = as_report(result, seconds)
    if args.json:
        options.print_json(report)
    else:
        print(in_words(result, report, args))
    if args.plot:  # last, so that the result outlives a disk that has filled
        save_heat_map(result, args)


def _estimator(args: Namespace) -> BaseEstimator | None:
    """The model that searches, or None for the quickest."""
    if not (args.method or args.size or args.refit == "approximate"):
        return None
    size = args.size or 512
    models: dict[str, BaseEstimator] = {
        "features": RandomFeatureSVC(n_components=size),
        "dual": RandomFeatureSVC(n_components=size, solver="dual"),
        "merge": BudgetedSVC(budget=size),
        "project": BudgetedSVC(budget=size, maintenance="project"),
        "reduced": ReducedBasisSVC(budget=size),
        "exact": ScreenedSVC(),
    }
    return models[args.method or "features"].set_params(random_state=args.random_state)


def as_report(result: GridResult, seconds: float) -> dict[str, Any]:
    search = result.search
    report = search.best_params_ | {"score": search.best_score_, "seconds": seconds}
    report |= {"baseline": result.baseline_score, "scores": result.scores}
    if hasattr(search, "best_estimator_"):
        vectors = getattr(search.best_estimator_[-1], "support_vectors_", None)
        report["refit_seconds"] = search.refit_time_
        report["support_vectors"] = None if vectors is None else vectors.shape[0]
    for key, name in {"cells": "cv_results_", "checked": "exact_results_"}.items():
        if results := getattr(search, name, None):
            cells = zip(results["params"], results["mean_test_score"].tolist(), strict=True)
            report[key] = [cell | {"score": score} for cell, score in cells]
    return report


def maps_of(result: GridResult, scoring: str) -> dict[str, Results]:
    maps = {f"Cross-validated {scoring} (%)": result.search.cv_results_}
    if hasattr(result.search, "exact_results_"):
        maps["With the exact SVM, as far as it climbed"] = result.search.exact_results_
    return maps


def in_words(result: GridResult, report: dict[str, Any], args: Namespace) -> str:
    lines = []
    for title, results in maps_of(result, args.scoring).items():
        lines += [title, as_table(results, result.search.best_params_)]
    lines.append(f"* C = {report['C']:g}, gamma = {report['gamma']:g} scores")
    for condition, score in result.scores.items():
        lines.append(f"    {100 * score:.1f}% {options.printable(condition)}")
    lines.append(f"Always guessing the commonest class scores {100 * result.baseline_score:.1f}%.")
    lines.append(f"It took {report['seconds']:.1f} s.")
    if report.get("support_vectors"):
        lines[-1] += f" The refit took {report['refit_seconds']:.1f} s of that, and has "
        lines[-1] += f"{report['support_vectors']:,} support vectors."
    lines.append(options.next_step(args.out) if args.out else "To keep the model, add --out DIR.")
    return "\n".join(lines)


def as_table(results: Results, chosen: Cell) -> str:
    cells = pd.DataFrame(results["params"])
    cells["text"] = [
        f"{100 * score:.1f}{'*' if cell == chosen else ' '}"
        for cell, score in zip(results["params"], results["mean_test_score"], strict=True)
    ]
    table = cells.pivot(index="gamma", columns="C", values="text").iloc[::-1]
    return table.rename(index="{:.3g}".format, columns="{:g} ".format).to_string(na_rep="") + "\n"


def save_heat_map(result: GridResult, args: Namespace) -> None:
    from matplotlib.figure import Figure

    from lib.display import plot_grid

    maps = maps_of(result, args.scoring)
    figure = Figure((5.5 * len(maps), 4.2), dpi=150, layout="constrained")
    for i, (title, results) in enumerate(maps.items()):
        chosen = results["params"].index(result.search.best_params_)
        plot_grid(results, chosen, ax=figure.add_subplot(1, len(maps), i + 1)).set_title(title)
    with writing(args.plot):
        figure.savefig(args.plot)
