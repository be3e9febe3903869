"""What the commands share: how flags are passed on, and how results are printed."""

import json
import shlex
import signal
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import suppress
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lib.checks import check_known, warn_of

if TYPE_CHECKING:
    from lib.tables import Table


def passed(args: Namespace, function: Callable[..., object]) -> dict[str, Any]:
    """The flags that have a value, and whose ``dest`` is a parameter of the ``function``."""
    given = {name: value for name, value in vars(args).items() if value is not None}
    return {name: given[name] for name in signature(function).parameters if name in given}


def check_scoring_name(name: str) -> None:
    from sklearn.metrics import get_scorer_names

    check_known("scoring", [name], get_scorer_names())


def check_new_file(path: Path, advice: str = "Name a new file.") -> None:
    """Refuse, before the work, a file that could not or should not be written."""
    if path.is_dir() or not path.parent.is_dir():
        raise ValueError(f"{path} is not a file in a folder that exists.")
    if path.exists():
        raise ValueError(f"{path} exists. {advice}")
    path.touch(exist_ok=False)  # only trying shows whether it can be written
    path.unlink()


def reading(args: Namespace) -> dict[str, Any]:
    """The arguments of ``read_table`` that the flags give, but for the target."""
    drop = list(args.drop or ())
    if getattr(args, "group", None) is not None:
        drop.append(args.group)  # new rows come from new groups, so it is no feature
    how = {"header": args.header, "sheet": args.sheet, "encoding": args.encoding}
    asked = {"drop": drop, "kinds": dict(args.kinds or ())}
    return how | {name: value for name, value in asked.items() if value}


def read_file(args: Namespace) -> "Table":
    from lib.tables import read_table

    table = read_table(args.file, args.target, **reading(args))
    warn_of(table.warnings)
    return table


def splitting(args: Namespace, table: "Table") -> dict[str, Any]:
    """The ``groups`` and ``times`` that ``args`` name, each a column of ``table`` or None."""
    groups = None if args.group is None else table.groups(args.group)
    times = None if args.time is None else table.times(args.time)
    return {"groups": groups, "times": times}


def on_termination(handler: Callable[..., object] | int) -> None:
    with suppress(ValueError):  # only the main thread may set a handler
        signal.signal(signal.SIGTERM, handler)


def ignore_termination() -> None:
    """Let the command finish, whatever SIGTERM follows."""
    on_termination(signal.SIG_IGN)


def next_step(folder: Path) -> str:
    return f"Next: onbudget predict {shlex.quote(str(folder))} new.csv > predictions.csv"


def print_json(report: Mapping[str, object]) -> None:
    """Strict JSON, in which a number that is not known is null."""
    plain = json.loads(json.dumps(report), parse_constant=lambda _: None)
    print(json.dumps(plain, indent=2))


def printable(text: object) -> str:
    """Users' text, with control characters spelt out so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def counted(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'s' * (n != 1)}"
