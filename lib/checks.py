"""Argument checks whose errors name the cause.

A setting's type says what it may be, as in ``k: Count`` or ``solver: Literal["adagrad", "dual"]``.
"""

import math
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from difflib import get_close_matches
from inspect import signature
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin


class TableWarning(UserWarning):
    """Something about the rows, such as copies or a new category, and not about a model."""


class Rule(NamedTuple):
    """A number of some ``kind`` for which a condition ``holds``, and how to ask for one."""

    wanted: str
    kind: type
    holds: Callable[[float], bool]


Count = Annotated[int, Rule("a whole number of at least 1", Integral, lambda n: n >= 1)]
Whole = Annotated[int, Rule("a whole number of at least 0", Integral, lambda n: n >= 0)]
Positive = Annotated[float, Rule("a finite number above 0", Real, lambda x: 0 < x < math.inf)]
NonNegative = Annotated[float, Rule("a finite number from 0", Real, lambda x: 0 <= x < math.inf)]
Limit = Annotated[float, Rule("a number above 0", Real, lambda x: x > 0)]  # it may be infinite
Share = Annotated[float, Rule("a number between 0 and 1", Real, lambda x: 0 < x < 1)]
Probability = Annotated[float, Rule("a number from 0 to 1", Real, lambda x: 0 <= x <= 1)]


def check(name: str, value: Any, allowed: Any) -> None:
    """Refuse a ``value`` that the type ``allowed`` rules out, under the argument's ``name``."""
    wanted = []
    for option in _options(allowed):
        if isinstance(option, Rule):
            fits = isinstance(value, option.kind) and not isinstance(value, bool)
            fits = fits and option.holds(value)
        else:
            fits = isinstance(value, Hashable) and value == option
        if fits:
            return
        wanted.append(option.wanted if isinstance(option, Rule) else repr(option))
    if wanted:
        raise ValueError(f"{name} must be {' or '.join(wanted)}, not {value!r}.")


def _options(allowed: Any) -> list[object]:
    """The rules and the single values in a type; or none, if any part of it says nothing."""
    if get_origin(allowed) is Annotated:
        return list(allowed.__metadata__)
    if get_origin(allowed) is Literal:
        return list(get_args(allowed))
    if allowed is bool:
        return [True, False]
    if allowed is NoneType:
        return [None]
    if get_origin(allowed) not in (Union, UnionType):
        return []
    parts = [_options(part) for part in get_args(allowed)]
    return [option for part in parts for option in part] if all(parts) else []


def check_fields(settings: Any) -> None:
    """Check each field of the dataclass ``settings`` against its type."""
    for field in fields(settings):
        check(field.name, getattr(settings, field.name), field.type)


class Checked:
    """A dataclass whose fields are checked as it is made."""

    def __post_init__(self) -> None:
        check_fields(self)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not isinstance(value, Hashable) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


def check_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise ValueError(f"{name} must be a {kind.__name__}, not {type(value).__name__}.")


def check_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first of ``names`` that is not ``known``, and offer the nearest that are."""
    for name in names:
        if name not in known:
            nearest = get_close_matches(str(name), list(known), n=3, cutoff=0)
            raise ValueError(f"Unknown {kind} {name!r}. Nearest: {', '.join(map(repr, nearest))}.")


def check_has_columns(found: Collection[object], required: Collection[str]) -> None:
    if missing := [name for name in required if name not in found]:
        raise ValueError(
            f"Missing column {', '.join(map(repr, missing))}. Expected {', '.join(required)}; "
            f"found {', '.join(map(repr, found)) or 'none'}."
        )


def check_selector(name: str, value: object) -> None:
    if isinstance(value, type) or not callable(value):
        raise ValueError(f"{name} must be a function or an object such as PCC(), not {value!r}.")
    try:
        signature(value).bind("trial", "prior")
    except TypeError as error:
        raise ValueError(f"{name} must take the two arguments (trial, prior): {error}.") from None


def listed(items: Iterable[object], most: int = 8) -> str:
    """The ``items`` for a message: the first ``most`` of them, and a count of the rest."""
    items = list(items)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def warn_of(notes: Iterable[str], category: type[Warning] = UserWarning) -> None:
    for note in notes:
        warnings.warn(note, category, stacklevel=3)


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Name ``path`` in an error of the system, such as a full disk, that names no file."""
    try:
        yield
    except OSError as error:
        if error.errno is not None and error.filename is None:
            error.filename = str(path)
        raise
