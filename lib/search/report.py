"""The results folder of a search: an HTML report, its tables, its model and a script."""

import base64
import io
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from sklearn.calibration import calibration_curve
from sklearn.metrics import auc, roc_curve

from lib.checks import writing
from lib.display.model_plots import (
    LEADER_COLOURS,
    MID_GREY,
    label_rows,
    plot_leaders,
    plot_progress,
)
from lib.search.model_files import save_model
from lib.search.outlook import MORE, Outlook
from lib.search.predicting import without_formulas
from lib.search.result import QUESTIONS, Result
from lib.search.script import rebuild_script

MOST_TABULATED = 8  # in a confusion matrix of numbers; more would not fit the page
RECALLS = 0.1, 0.25, 0.5, 0.75, 0.9, 0.99  # for which a threshold is given


class Origin(NamedTuple):
    """A table's file, ``read_table``'s arguments for it, and the other options of ``select``."""

    path: Path
    reading: Mapping[str, object]
    options: Sequence[str]


def write_results(result: Result, draft: Path, source: Origin | None = None) -> None:
    """Fill a ``draft`` from ``new_folder``. The model comes last, as it may prove unsavable."""
    title, path, arguments, reading = "Model search", None, None, {}
    if source is not None:
        title, path, reading = source.path.name, _seen_from(draft, source.path), {**source.reading}
        arguments = [path, *source.options]
    _write(draft / "report.html", html_report(result, title, arguments))
    board = result.leaderboard.reset_index()
    if "params" in board:
        board["params"] = board["params"].map(str)
    _write(draft / "leaderboard.csv", _as_csv(board))
    _write(draft / "measurements.csv", _as_csv(result.measurements))

    target = result.summary["target"] if isinstance(result.summary["target"], str) else None
    save_model(result.model, draft, best=result.name, target=target, **result.file_facts)
    _write(draft / "rebuild.py", rebuild_script(result.model, path, target=target, **reading))


def _as_csv(table: pd.DataFrame) -> str:
    return without_formulas(table).to_csv(index=False, lineterminator="\n")


def _write(path: Path, text: str) -> None:
    with writing(path):
        path.write_text(text, encoding="utf-8")


def _seen_from(folder: Path, file: Path) -> str:
    """A path that still holds when both are moved together."""
    folder, file = folder.resolve(), file.resolve()
    same_drive = folder.anchor == file.anchor
    return Path(os.path.relpath(file, folder)).as_posix() if same_drive else file.name


def html_report(result: Result, title: str, arguments: Sequence[str] | None) -> str:
    """One self-contained page. Any ``arguments`` repeat ``select`` from the page's folder."""
    values = {"title": title, "result": result, "arguments": arguments, "questions": QUESTIONS}
    plots: dict[str, Callable[[Axes], object]] = {}
    counts = result.confusion_matrix
    if counts is not None:
        values["recalls"] = (np.diag(counts) / counts.sum(axis=1)).tolist()
        values["precisions"] = (np.diag(counts) / counts.sum(axis=0)).tolist()
        plots["leaders"] = partial(plot_leaders, result.measurements, result.leaderboard)
        plots["progress"] = partial(plot_progress, result.measurements, result.seconds)
        if result.outlook.can_tell:
            plots["forecast"] = partial(_plot_forecast, result.outlook)
        if len(counts) > MOST_TABULATED:
            plots["confusion"] = partial(_plot_confusion, counts)
        if result.threshold is not None and counts.sum(axis=1).all():
            truth, probabilities = result.truth, result.probabilities
            rare = int(truth.mean() <= 0.5)
            values["rare"] = result.labels[rare]
            values["thresholds"] = by_threshold(truth, probabilities, rare, result.threshold)
            is_rare, of_rare = truth == rare, probabilities if rare else 1 - probabilities
            plots["roc"] = partial(_plot_roc, is_rare, of_rare)
            plots["calibration"] = partial(_plot_calibration, is_rare, of_rare)
    values["images"] = {name: _png(plot) for name, plot in plots.items()}
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return jinja2.Environment(autoescape=True).from_string(template).render(values)


def by_threshold(
    truth: np.ndarray, probabilities: np.ndarray, rare: int, in_use: float
) -> pd.DataFrame:
    """The recall and precision of the class ``rare``, at some thresholds and the one ``in_use``.

    As in a model, the ``probabilities`` and the thresholds are those of the second class.
    """
    shares = 1 - np.array(RECALLS) if rare else RECALLS
    thresholds = np.quantile(probabilities[truth == rare], shares).round(3).clip(0.001, 0.999)
    rows = []
    for threshold in sorted({*thresholds, in_use}, reverse=bool(rare)):
        is_flagged = (probabilities >= threshold) == rare
        n_found = np.sum(is_flagged & (truth == rare))
        precision = n_found / is_flagged.sum() if is_flagged.any() else np.nan
        rows.append((threshold, n_found / np.sum(truth == rare), precision, is_flagged.mean()))
    return pd.DataFrame(rows, columns=["threshold", "recall", "precision", "flagged"])


def _plot_forecast(outlook: Outlook, ax: Axes) -> None:
    rows = np.geomspace(outlook.sizes[-1], MORE * outlook.table_rows, 20).round().astype(int)
    ahead = outlook.forecast(np.unique(rows))
    ax.plot(outlook.sizes, outlook.scores, "o-", color=LEADER_COLOURS[0], label="Measured")
    ax.plot(ahead["score"], "--", color=LEADER_COLOURS[1], label="Forecast")
    band = ahead.index, ahead["low"], ahead["high"]
    ax.fill_between(*band, color=LEADER_COLOURS[1], alpha=0.25, linewidth=0, label="Its 80% band")
    ax.axvline(outlook.table_rows, linestyle=":", color=MID_GREY, label="The rows of this table")
    label_rows(ax)


def _plot_confusion(counts: pd.DataFrame, ax: Axes) -> None:
    shares = counts.div(counts.sum(axis=1), axis=0)
    first, last = 0.5, len(counts) + 0.5  # so that the classes are numbered from 1
    image = ax.imshow(100 * shares, "Blues", vmin=0, vmax=100, extent=(first, last, last, first))
    ax.figure.colorbar(image, location="top", label="Share of the true class (%)", shrink=0.8)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))


def _plot_roc(truth: np.ndarray, probabilities: np.ndarray, ax: Axes) -> None:
    false, true, _ = roc_curve(truth, probabilities)
    ax.plot(false, true, color=LEADER_COLOURS[0], label=f"Area {auc(false, true):.3f}")
    ax.plot([0, 1], [0, 1], ":", color=MID_GREY, label="Guessing")
    ax.set(xlabel="Share of the others flagged wrongly", ylabel="Share of the class found")


def _plot_calibration(truth: np.ndarray, probabilities: np.ndarray, ax: Axes) -> None:
    real, said = calibration_curve(truth, probabilities.clip(0, 1), n_bins=10, strategy="quantile")
    largest = max(real.max(), said.max())
    ax.plot(said, real, "o-", color=LEADER_COLOURS[0], label="A tenth of the rows")
    ax.plot([0, largest], [0, largest], ":", color=MID_GREY, label="Perfect")
    ax.set(xlabel="Predicted probability", ylabel="Share that was in the class")


def _png(plot: Callable[[Axes], object]) -> str:
    """The plot, narrow enough to read on a phone, so with its legend beneath it."""
    figure, image = Figure((4.1, 4.2), dpi=110, layout="constrained"), io.BytesIO()
    ax = figure.subplots()
    plot(ax)
    if not ax.images:
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(0, -0.2))
    figure.savefig(image, format="png", bbox_inches="tight")
    return base64.b64encode(image.getvalue()).decode()
