"""Small pieces that the loops share, written so that the compiler can vectorise them."""

import numpy as np

from lib.svm.loops.compiler import compiled

f32 = np.float32

INTERCEPT = 0.25  # the intercept is the weight of one more feature, which always has this value
REFRESH = 64  # rows between updates of the running average of the models


@compiled
def summed(term: np.float32) -> np.float32:
    """The term itself. Uncompiled, a loop over ``every`` gives all its terms at once, to add up."""
    return term


@compiled
def dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = f32(0)
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@compiled
def flushed(x: np.float32) -> np.float32:
    """x, or 0 if its square would be subnormal: some processors are very slow with such numbers."""
    return x * (abs(x) > f32(1e-15))


@compiled
def first_least(values: np.ndarray, ties: np.ndarray) -> int:
    """Where the least of ``values`` stands; among equals, the one that is least in ``ties``."""
    choice = 0
    for j in range(len(values)):
        if values[j] <= values[choice] and (values[j] < values[choice] or ties[j] < ties[choice]):
            choice = j
    return choice


@compiled
def position(values: np.ndarray, wanted: int) -> int:
    """Where ``wanted`` last stands among ``values``, or -1."""
    found = -1
    for j in range(len(values)):
        if values[j] == wanted:
            found = j
    return found


@compiled
def exp_minus(x: np.float32) -> np.float32:
    """exp(-x) for x >= 0, to within 3e-7. Unlike ``math.exp``, it vectorises."""
    return f32(1) + expm1_minus(x)


@compiled
def expm1_minus(x: np.float32) -> np.float32:
    """exp(-x) - 1 for x >= 0, which keeps its digits when x is small."""
    y = min(x, f32(18)) * f32(-1 / 32)
    u = f32(1 / 24) + y * (f32(1 / 120) + y * f32(1 / 720))
    u = y * (f32(1) + y * (f32(1 / 2) + y * (f32(1 / 6) + y * u)))  # exp(y) - 1, by its series
    for _ in range(5):
        u *= f32(2) + u  # doubles y
    return u


@compiled
def cos_turns(turns: np.float32) -> np.float32:
    """cos(2 pi turns), to within 1e-6. Unlike ``math.cos``, it vectorises."""
    x = f32(2 * np.pi) * (f32(0.25) - abs(turns - np.rint(turns)))  # in [-pi/2, pi/2]
    s = x * x
    tail = f32(-1 / 5040) + s * (f32(1 / 362880) + s * f32(-1 / 39916800))
    return x * (f32(1) + s * (f32(-1 / 6) + s * (f32(1 / 120) + s * tail)))  # sin(x)


@compiled
def hinge_step(scores: np.ndarray, label: int) -> tuple[int, int]:
    """Which score the hinge loss would raise, and which it would lower; -1 for none.

    Two classes have one score. With more, the true class must beat its best rival by 1.
    """
    if len(scores) == 1:
        if label == 1:
            return (0 if scores[0] < 1 else -1), -1
        return -1, (0 if scores[0] > -1 else -1)
    rival = 1 if label == 0 else 0
    for c in range(len(scores)):
        if c != label and scores[c] > scores[rival]:
            rival = c
    return (label, rival) if scores[label] - scores[rival] < 1 else (-1, -1)


@compiled
def recent_share(t: int, rows: int) -> np.float32:
    """The weight of the last ``rows`` of ``t`` in an average that weights step s as s ** 3."""
    return f32(1 - (1 - rows / t) ** 4)
