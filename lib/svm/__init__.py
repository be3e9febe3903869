"""Approximate kernel SVMs, a quick exact one, and a fast search for their C and gamma."""

from lib.svm.budgeted import BudgetedSVC
from lib.svm.grid.results import GridEdgeWarning
from lib.svm.grid.search import KernelGridSearch
from lib.svm.kernels import spectrum_kernel
from lib.svm.random_features import RandomFeatureSVC
from lib.svm.reduced_basis import ReducedBasisSVC
from lib.svm.screened import ScreenedSVC

__all__ = [
    "BudgetedSVC",
    "GridEdgeWarning",
    "KernelGridSearch",
    "RandomFeatureSVC",
    "ReducedBasisSVC",
    "ScreenedSVC",
    "spectrum_kernel",
]
