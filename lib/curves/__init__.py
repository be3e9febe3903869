"""The sample-size schedule, a table of learning curves with gaps, their extrapolation, a trial."""

from lib.curves.extrapolation import exponential_law, fit_law, forecast, logarithmic_law, power_law
from lib.curves.schedule import sample_sizes, schedule
from lib.curves.table import Curves
from lib.curves.trial import Measurement, ReplayTrial, Selector, Trial

__all__ = [
    "Curves",
    "Measurement",
    "ReplayTrial",
    "Selector",
    "Trial",
    "exponential_law",
    "fit_law",
    "forecast",
    "logarithmic_law",
    "power_law",
    "sample_sizes",
    "schedule",
]
