"""A setting's type says what it may be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from lib.checks import (
    Checked,
    Count,
    Limit,
    NonNegative,
    Positive,
    Probability,
    Share,
    Whole,
    check,
)

NEVER = [np.nan, "1", True, None, [1], np.ones(2)]


@pytest.mark.parametrize(
    ("allowed", "right", "wrong"),
    [
        (Count, [1, np.int64(7)], [0, 2.0]),
        (Whole, [0, 7], [-1, 0.5]),
        (Positive, [1, 1e-9, np.float32(2)], [0, np.inf]),
        (NonNegative, [0, 0.5], [-1e-9, np.inf]),
        (Limit, [0.5, np.inf], [0]),
        (Share, [0.5], [0, 1]),
        (Probability, [0, 1], [-0.1, 1.1]),
        (Count | Literal["auto", -1], [3, "auto", -1], [0, "Auto"]),
    ],
)
def test_what_a_type_allows(allowed, right, wrong):
    for value in right:
        check("x", value, allowed)
    for value in wrong + NEVER:
        with pytest.raises(ValueError, match="x must be"):
            check("x", value, allowed)


@dataclass
class Settings(Checked):
    budget: Count | Literal["auto"] | None = None
    exact: bool = True
    kernel: Literal["rbf"] | Callable = "rbf"


def test_an_error_lists_all_that_is_allowed():
    with pytest.raises(ValueError) as error:
        Settings(budget=0)
    wanted = "a whole number of at least 1 or 'auto' or None"
    assert str(error.value) == f"budget must be {wanted}, not 0."
    with pytest.raises(ValueError, match="exact must be True or False, not 'no'"):
        Settings(exact="no")


def test_a_type_with_a_part_that_has_no_rule_allows_anything():
    assert Settings(kernel=len).kernel is len
