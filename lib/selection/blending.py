"""Greedy ensemble selection."""

import numpy as np

from lib.checks import Count, check


def greedy_blend(errors: np.ndarray, n_rounds: int = 20) -> np.ndarray:
    """Weights for averaging M models, so that the average has a small sum of squared errors.

    ``errors[m]`` holds model m's probabilities less the truth, on rows that it never saw. Each of
    the ``n_rounds`` adds the model that helps most, even if it is in already. The best round wins.

    Examples
    --------
    >>> import numpy as np
    >>> from lib.selection import greedy_blend
    >>> greedy_blend(np.array([[0.4, 0.0], [0.0, 0.4], [0.3, 0.3]])).tolist()
    [0.5, 0.5, 0.0]
    """
    check("n_rounds", n_rounds, Count)
    flat = np.reshape(errors, (len(errors), -1))
    G = flat @ flat.T  # a blend with the weights w has the loss w G w
    counts, weights, least = np.zeros(len(G)), np.zeros(len(G)), np.inf
    for t in range(1, n_rounds + 1):
        options = (counts + np.eye(len(G))) / t  # row m: the weights if model m joins
        losses = np.sum(options @ G * options, axis=1)
        m = losses.argmin()
        counts[m] += 1
        if losses[m] < least * (1 - 1e-9):
            weights, least = options[m], losses[m]
    return weights
