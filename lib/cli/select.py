"""``onbudget select``."""

import json
import math
import warnings
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from textwrap import shorten

from lib.checks import warn_of
from lib.cli import options
from lib.cli.methods import named_selector
from lib.cli.parser import add_out
from lib.search import BudgetSearch, extended_prior, open_curves
from lib.search.model_files import new_folder
from lib.search.report import Origin, write_results
from lib.search.result import QUESTIONS, Result, ScoreWarning


def select(args: Namespace) -> None:
    settings = options.passed(args, BudgetSearch)
    if args.prior is not None:
        settings["prior"] = open_curves(args.prior)
    if args.extend_prior is not None:
        settings["prior"] = extended_prior(open_curves(args.extend_prior))
    if args.method:
        settings["selector"] = named_selector(args.method)[1]
    table = options.read_file(args)
    repeated = _options_to_repeat(args)
    warnings.simplefilter("ignore", ScoreWarning)  # they are said below, with a command
    with new_folder(args.out, args.overwrite) if args.out else nullcontext() as draft:
        result = BudgetSearch(**settings).fit(table, **options.splitting(args, table)).result_
        options.ignore_termination()  # all that is left is to keep the result
        if draft:
            write_results(result, draft, Origin(Path(args.file), options.reading(args), repeated))

    if args.json:
        said_first = result.cautions([args.file, *repeated])
        warn_of(said_first)
        return options.print_json(as_json(result) | {"warnings": said_first + result.warnings})
    print(in_words(result, [args.file, *repeated]))
    if args.out is None:
        print("To keep the model, add --out DIR.")
    else:
        print(f"Report: {args.out / 'report.html'}")
        if result.beats_guessing:
            print(options.next_step(args.out))


def _options_to_repeat(args: Namespace) -> list[str]:
    """The options as they were typed, less those that would stand in the way of a better run."""
    unwanted = ArgumentParser(allow_abbrev=False)
    add_out(unwanted)
    unwanted.add_argument("--threshold")
    words = unwanted.parse_known_args(args.argv[1:])[1]
    words.remove(args.file)
    return words


def as_json(result: Result) -> dict[str, object]:
    return {
        "best": result.name,
        "score": result.score,
        "scores": {score.kind: score.value for score in result.scores},
        "baseline": result.baseline_score,
        "threshold": result.threshold,
        "seconds": result.seconds,
        "trained_rows": result.trained_rows,
        "forecast": result.outlook.numbers(),
        "leaderboard": json.loads(
            result.leaderboard.to_json(orient="records", double_precision=15)
        ),
    }


def in_words(result: Result, arguments: list[str]) -> str:
    lines = result.shortcomings()
    if lines:
        advice, command = result.remedy(arguments)
        lines += [advice, f"  {command}", ""]
    lines += result.gaps() + result.score_in_words()
    lines += ["", *_leaderboard(result), ""]
    if not result.is_fallback:
        for key, answer in result.outlook.sentences().items():
            lines.append(f"{QUESTIONS[key]} {answer}")
        lines.append("")
    lines.append(
        f"Best: {result.name}, trained on {result.trained_rows:,} of {result.outlook.table_rows:,} "
        f"rows, found in {result.seconds:.1f} s."
    )
    return "\n".join(map(options.printable, lines))


def _leaderboard(result: Result) -> list[str]:
    heading = f"{result.metric:>17}{'behind':>9}{'weight':>8}{'folds':>6}{'rows':>10}{'fit':>9}"
    lines = [f"   {'learner':31}{heading}"]
    for row in result.leaderboard.itertuples():
        figures = ""
        if row.fit_time >= 0:
            error = "" if math.isnan(row.std_error) else f" ± {row.std_error:.4f}"
            behind = "" if row.Index == 1 else f"{row.behind:.4f}"
            weight = f"{row.weight:.0%}" if row.weight else ""
            figures = f"{row.score:8.4f}{error:9}{behind:>9}{weight:>8}"
            figures += f"{row.folds:6}{row.size:10,}{row.fit_time:7.2f} s"
        mark = "*" if row.Index == 1 else "=" if row.tied else " "
        note = shorten(row.note, 90, placeholder=" ...")
        lines.append(f" {mark} {row.learner:31}{figures:{len(heading)}}  {note}".rstrip())
    lines.append(" * the winner   = not significantly worse   ± one standard error")
    lines.append("   behind: below the winner, on the folds that both had")
    return lines
