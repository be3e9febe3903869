"""Run a command, and turn a user's mistake into a message and exit status 2."""

import argparse
import errno
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name

from lib.cli.options import check_scoring_name, ignore_termination, on_termination
from lib.cli.parser import make_parser

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(argv: Sequence[str] | None = None) -> int:
    """Run ``onbudget`` with these arguments, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe may not encode every name
            stream.reconfigure(errors="backslashreplace")
    argv = sys.argv[1:] if argv is None else argv
    args = make_parser().parse_args(argv, argparse.Namespace(argv=argv))

    earlier_handler = signal.getsignal(signal.SIGTERM) or signal.SIG_DFL
    on_termination(_interrupt)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            if "scoring" in args:
                check_scoring_name(args.scoring)
            resolve_name(args.run)(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        _drop_output()
    except OSError as error:
        if error.filename is None and error.errno in DISK_FULL:  # files are named as written
            error.filename = "standard output"
            _drop_output()
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return 2
    except ValueError as error:
        _say("error", error)
        return 2
    except KeyboardInterrupt:
        return 130
    finally:
        on_termination(earlier_handler)
    return 0


def _interrupt(*_: object) -> None:
    """SIGTERM, which batch systems and ``timeout`` send, stops a command as Ctrl-C does."""
    ignore_termination()  # it often comes twice: to the process, and then to its group
    raise KeyboardInterrupt


def _drop_output() -> None:
    """Python would otherwise try to write it again on leaving, and fail with a traceback."""
    with suppress(io.UnsupportedOperation):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _say(kind: str, message: object) -> None:
    print(f"onbudget: {kind}: {message}", file=sys.stderr)
