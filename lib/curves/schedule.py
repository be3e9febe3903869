"""The sizes at which a learning curve is measured."""

from itertools import count, islice, takewhile

from lib.checks import Count, check


def sample_sizes(n_samples: int, n_rows: int | None = None) -> list[int]:
    """The first T sample sizes, ``s_t = round(2 ** (5.5 + 0.5 t))``: 64, 91, 128, 181, ...

    Parameters
    ----------
    n_samples
        T, the number of sizes.
    n_rows
        The number of training rows. Sizes above it are left out.
    """
    check("n_samples", n_samples, Count)
    sizes = islice((round(2 ** (5.5 + 0.5 * t)) for t in count(1)), n_samples)
    return list(takewhile(lambda size: n_rows is None or size <= n_rows, sizes))


def schedule(n_rows: int) -> list[int]:
    """The sizes of a whole curve: every sample size below ``n_rows``, then ``n_rows``."""
    check("n_rows", n_rows, Count)
    enough = 2 * int(n_rows).bit_length()  # there are two sizes to each doubling
    return [*sample_sizes(enough, n_rows - 1), n_rows]
