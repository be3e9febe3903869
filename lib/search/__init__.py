"""Selection on live data: real classifiers, really fitted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lib.fitting.live import LiveTrial, measure_curves
from lib.fitting.splits import nested_stratified_order

if TYPE_CHECKING:
    from lib.search.budget_search import BudgetSearch as BudgetSearch

# These need more than a browser has, so each is imported on first use.
_MODULES = {
    "BudgetSearch": "lib.search.budget_search",
    "extended_prior": "lib.search.prior",
    "load_model": "lib.search.model_files",
    "open_curves": "lib.study.results",
    "portfolio_learners": "lib.search.portfolio",
    "predict_file": "lib.search.predicting",
    "read_folder": "lib.study.running",
    "read_study": "lib.study.results",
    "read_study_runs": "lib.study.results",
    "run_study": "lib.study.running",
    "search_svm": "lib.search.svm_grid",
    "study_learners": "lib.study.learners",
}
__all__ = ["LiveTrial", "measure_curves", "nested_stratified_order"]
__all__ += _MODULES


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
