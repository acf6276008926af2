"""The selection methods."""

from typing import Any

from featsel_core.methods.base import BaseMethod, SelectionMethod
from featsel_core.methods.best_subset.method import BestSubsetMethod
from featsel_core.methods.derived.method import DerivedMethod
from featsel_core.methods.k_best.method import KBestMethod
from featsel_core.methods.lasso.method import LassoMethod
from featsel_core.methods.nonlinear.method import NonlinearMethod
from featsel_core.methods.separation.method import SeparationMethod
from featsel_core.methods.stepwise.method import StepwiseMethod

# The order of the navigation and the report. In the comparison, a tie goes to the earlier method.
METHODS: tuple[BaseMethod[Any], ...] = (
    KBestMethod(),
    StepwiseMethod(),
    BestSubsetMethod(),
    NonlinearMethod(),
    SeparationMethod(),
    DerivedMethod(),
    LassoMethod(),
)
# The methods that have a result of their own.
STANDALONE_METHODS = tuple(method for method in METHODS if isinstance(method, SelectionMethod))
