"""What was fitted: a search's measurements, an SVM's boundary, and a (C, gamma) grid."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import NullFormatter, StrMethodFormatter
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

LEADER_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9")
MID_GREY = "#888888"
CLASS_COLOURS = ("#4477AA", "#EE6677")


def plot_search_curves(search: BaseEstimator, ax: Axes | None = None) -> Axes:
    """The learning curves of the five leaders of ``search``, a fitted ``BudgetSearch``.

    They are drawn on ``ax``, or on a new figure.
    """
    return plot_leaders(search.measurements_, search.leaderboard_, ax)


def plot_search_progress(search: BaseEstimator, ax: Axes | None = None) -> Axes:
    """The best score that ``search``, a fitted ``BudgetSearch``, had found, against time.

    It is that of a single learner on the first fold, and is drawn on ``ax`` or a new figure.
    """
    return plot_progress(search.measurements_, search.fit_time_, ax)


def plot_leaders(measurements: pd.DataFrame, leaderboard: pd.DataFrame, ax: Axes | None) -> Axes:
    scored = _scored(measurements)
    ax = ax or plt.subplots()[1]
    leaders = [name for name in leaderboard["learner"] if name in set(scored["learner"])]
    for learner, colour, marker in zip(leaders, LEADER_COLOURS, "os^vD", strict=False):
        curve = scored[scored["learner"] == learner].sort_values("size")
        points = curve["size"], curve["score"], curve["std_error"]
        label = learner.replace("$", r"\$")  # or matplotlib would read it as mathematics
        ax.errorbar(*points, label=label, color=colour, marker=marker, capsize=2, elinewidth=0.8)
    label_rows(ax)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def plot_progress(measurements: pd.DataFrame, seconds: float, ax: Axes | None) -> Axes:
    scored = _scored(measurements)
    ax = ax or plt.subplots()[1]
    times, best = [*scored["finished_at"], seconds], scored["score"].cummax()
    ax.step(
        times, [*best, best.iloc[-1]], where="post", color=LEADER_COLOURS[0], label="Best so far"
    )
    ax.plot(scored["finished_at"], scored["score"], ".", color=MID_GREY, label="One measurement")
    ax.set(xlim=(0, seconds), xlabel="Time (s)", ylabel="Validation score")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def label_rows(ax: Axes) -> None:
    """Give ``ax`` the axes of a learning curve."""
    ax.set(xscale="log", xlabel="Training rows", ylabel="Validation score")
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set_xticks(np.unique(np.geomspace(ax.dataLim.xmin, ax.dataLim.xmax, 3).round()))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.xaxis.set_minor_formatter(NullFormatter())


def _scored(measurements: pd.DataFrame) -> pd.DataFrame:
    scored = measurements.dropna(subset="score")
    if scored.empty:
        raise ValueError("No candidate finished in time, so there is nothing to plot.")
    return scored[scored["fold"] == 0]  # the only one that every learner has


def plot_boundary(
    model: BaseEstimator, X: np.ndarray, y: np.ndarray, *, ax: Axes | None = None
) -> Axes:
    """A fitted ``model``'s boundary, margins and support vectors, drawn on ``ax`` or a new figure.

    ``X`` holds rows of two features, and ``y`` their labels, of two classes.
    """
    ax = ax or plt.subplots()[1]
    pad = 0.08 * np.ptp(X, axis=0)
    first, second = np.meshgrid(*np.linspace(X.min(axis=0) - pad, X.max(axis=0) + pad, 90).T)
    scores = model.decision_function(np.c_[first.ravel(), second.ravel()]).reshape(first.shape)
    ax.contour(first, second, scores, [-1, 1], colors="#999999", linewidths=0.8, linestyles="--")
    ax.contour(first, second, scores, [0], colors="black", linewidths=1.6)
    for label, colour, marker in zip(model.classes_, CLASS_COLOURS, "o^", strict=True):
        ax.scatter(
            X[y == label, 0], X[y == label, 1], s=9, color=colour, marker=marker, linewidth=0
        )
    if hasattr(model, "support_vectors_"):
        across, up = model.support_vectors_.T
        ax.scatter(across, up, s=42, facecolor="none", edgecolor="black", lw=0.6)
    ax.set(xlabel="Feature 1", ylabel="Feature 2", xticks=[], yticks=[])
    ax.set(xlim=(first.min(), first.max()), ylim=(second.min(), second.max()))
    return ax


def plot_grid(
    results: Mapping[str, ArrayLike],
    chosen: int | None = None,
    *,
    key: str = "mean_test_score",
    factor: float = 100,
    ax: Axes | None = None,
    **image_options: Any,
) -> Axes:
    """A heat map of ``factor * results[key]``, with the cell at position ``chosen`` outlined.

    ``results`` is a search's ``cv_results_``, and ``chosen`` its ``best_index_``. ``key`` names
    the column to show. It is drawn on ``ax`` or a new figure, by ``imshow(**image_options)``.
    """
    ax = ax or plt.subplots()[1]
    C, gamma = (np.asarray(results[f"param_{name}"], dtype=float) for name in ("C", "gamma"))
    table = pd.Series(factor * np.asarray(results[key], dtype=float), [gamma, C]).unstack()
    image = ax.imshow(table, origin="lower", aspect="auto", **image_options)
    for (row, column), value in np.ndenumerate(table):
        if np.isnan(value):  # a cell that a climb did not visit
            continue
        colour = "black" if np.greater(image.norm(value), 0.6) else "white"
        ax.text(column, row, f"{value:.1f}", ha="center", va="center", size=8, color=colour)
    if chosen is not None:
        corner = table.columns.get_loc(C[chosen]) - 0.5, table.index.get_loc(gamma[chosen]) - 0.5
        ax.add_patch(Rectangle(corner, 1, 1, fill=False, color="#CC3311", lw=2.5, clip_on=False))
    ax.set_xticks(range(table.shape[1]), [f"{value:.3g}" for value in np.log2(table.columns)])
    ax.set_yticks(range(table.shape[0]), [f"{value:.3g}" for value in np.log2(table.index)])
    ax.set(xlabel="log₂ C", ylabel="log₂ γ")
    ax.grid(False)
    return ax
