"""Plots, sliders and source listings for the book. The last two need its ``book`` extra."""

from lib.display.model_plots import (
    plot_boundary,
    plot_grid,
    plot_search_curves,
    plot_search_progress,
)
from lib.display.notebook import Slider, show_source
from lib.display.plots import (
    plot_critical_difference,
    plot_learning_curves,
    plot_loss_curves,
    plot_loss_time_curves,
)
from lib.display.style import line_style, use_book_style

__all__ = [
    "Slider",
    "line_style",
    "plot_boundary",
    "plot_critical_difference",
    "plot_grid",
    "plot_learning_curves",
    "plot_loss_curves",
    "plot_loss_time_curves",
    "plot_search_curves",
    "plot_search_progress",
    "show_source",
    "use_book_style",
]
