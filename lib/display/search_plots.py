"""What a fitted ``BudgetSearch`` measured, against rows and against time."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9")


def plot_search_curves(search: Any, ax: Axes | None = None) -> Axes:
    """The learning curves of the five leaders of ``search``, a fitted ``BudgetSearch``.

    They are drawn on ``ax``, or on a new figure.
    """
    scored = _scored(search)
    ax = ax or plt.subplots()[1]
    leaders = search.leaderboard_["learner"].loc[lambda names: names.isin(scored["learner"])]
    for learner, colour, marker in zip(leaders, COLOURS, "os^vD", strict=False):
        own = scored[scored["learner"] == learner].sort_values("size")
        style: Any = {"color": colour, "marker": marker, "capsize": 2, "elinewidth": 0.8}
        ax.errorbar(own["size"], own["score"], own["std_error"], label=learner, **style)
    ax.set(xscale="log", xlabel="Training rows", ylabel="Validation score")
    ax.set_xticks(np.unique(np.geomspace(ax.dataLim.xmin, ax.dataLim.xmax, 3).round()))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_search_progress(search: Any, ax: Axes | None = None) -> Axes:
    """The best score that ``search``, a fitted ``BudgetSearch``, had found, against time.

    It is that of a single learner on the first fold, and is drawn on ``ax`` or a new figure.
    """
    scored = _scored(search)
    ax = ax or plt.subplots()[1]
    times, best = [*scored["finished_at"], search.fit_time_], scored["score"].cummax()
    ax.step(times, [*best, best.iloc[-1]], where="post", color=COLOURS[0], label="Best so far")
    ax.plot(scored["finished_at"], scored["score"], ".", color="#888888", label="One measurement")
    ax.set(xlim=(0, search.fit_time_), xlabel="Time (s)", ylabel="Validation score")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _scored(search: Any) -> pd.DataFrame:
    if search.is_fallback_:
        raise ValueError("No candidate finished in time, so there is nothing to plot.")
    scored = search.measurements_.dropna(subset="score")
    return scored[scored["fold"] == 0]  # the only one that every learner has
