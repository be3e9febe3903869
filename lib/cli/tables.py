"""``onbudget inspect``, ``predict`` and ``curves``."""

import io
import sys
import warnings
from argparse import Namespace

from lib import search
from lib.checks import check_known
from lib.cli import cluster, options
from lib.cli.options import counted, passed
from lib.search.predicting import formulas_in, without_formulas
from lib.tables.columns import Schema

MOST_LISTED = 60


def inspect(args: Namespace) -> None:
    report = options.read_file(args).summary()
    if args.json:
        return options.print_json(report)
    print(f"{report['rows']:,} labelled rows, {report['features']:,} features")
    _list(f"Classes of {report['target']!r}", {k: f"{n:,}" for k, n in report["classes"].items()})
    dropped = {name: f"dropped: {reason}" for name, reason in report["dropped"].items()}
    _list("Columns", report["columns"] | dropped or {"all": "number, sparse"})


def _list(title: str, items: dict[str, str]) -> None:
    shown = [(options.printable(name), value) for name, value in list(items.items())[:MOST_LISTED]]
    width = min(max(len(name) for name, _ in shown), 40)
    print(f"\n{title}", *(f"  {name:{width}}  {value}" for name, value in shown), sep="\n")
    if len(items) > MOST_LISTED:
        print(f"  and {len(items) - MOST_LISTED:,} more; --json lists them all")


def predict(args: Namespace) -> None:
    table = search.predict_file(path=args.file, **passed(args, search.predict_file))
    if not args.exact_labels and (formulas := formulas_in(table)):
        table = without_formulas(table)
        warnings.warn(
            f"A spreadsheet would take {counted(len(formulas), 'cell')}, such as "
            f"{min(formulas)!r}, for a formula, so an apostrophe is put in front. "
            "--exact-labels prints them as they were written.",
            stacklevel=1,
        )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    table.to_csv(sys.stdout, index=False, lineterminator="\n")


def curves(args: Namespace) -> None:
    def chosen_learners(columns: Schema) -> dict[str, object]:
        learners = (search.portfolio_learners if args.portfolio else search.study_learners)(columns)
        check_known("learner", args.names or [], learners)
        return {name: learners[name] for name in args.names or learners}

    with cluster.connected(args.scheduler) as client:
        tables = search.read_folder(**passed(args, search.read_folder))
        settings = passed(args, search.run_study)
        n_fits = search.run_study(tables, learners=chosen_learners, client=client, **settings)
    runs = search.read_study_runs(args.store, metric=args.scoring)
    counts = runs["status"].value_counts().to_dict()
    n_tables, n_learners = runs["dataset"].nunique(), runs["learner"].nunique()
    if args.json:
        report = {"fits_run": n_fits, "datasets": n_tables, "learners": n_learners, "fits": counts}
        return options.print_json({"store": args.store, **report})
    print(
        f"Ran {counted(n_fits, 'fit')}. {args.store} holds {len(runs):,}, of "
        f"{counted(n_learners, 'learner')} on {counted(n_tables, 'table')}: "
        f"{', '.join(f'{n:,} {status}' for status, n in counts.items())}."
    )
