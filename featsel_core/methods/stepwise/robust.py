"""The public `robust_coefficients` call."""

import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.methods.stepwise.fitted_model import FittedModel, check_fitted_model
from featsel_core.methods.stepwise.standard_errors import COVARIANCE_NAMES, CovarianceType
from featsel_core.runtime.context import Progress, create_context

_NEWEY_WEST_ERROR = "Newey–West errors need ordered rows.", "Choose the column that orders them (`order_by`)."
_ERROR_BY_TYPE = frozendict(
    HC3=("HC3 errors need a least-squares model.", "Use the usual ones."),
    HAC=_NEWEY_WEST_ERROR,
    prewhitened=_NEWEY_WEST_ERROR,
    cluster=("Cluster-robust errors need grouped rows.", "Choose the column that groups them (`group_by`)."),
)


def robust_coefficients(path: FittedModel, errors: CovarianceType = "HC3", progress: Progress = None) -> pd.DataFrame:
    """Return `path.coefficients` with standard errors of the type `errors`, one of `path.covariance_types`."""
    check_fitted_model(path)
    context = create_context(progress)
    if not isinstance(errors, str) or errors not in COVARIANCE_NAMES:
        raise InputError(f"errors must be one of {', '.join(map(repr, COVARIANCE_NAMES))}, got {errors!r:.80}.")
    if errors not in path.covariance_types:
        raise InputError(*_ERROR_BY_TYPE[errors])
    if errors != path.covariance_types[0] and errors != "usual" and not path.final_fit.unexplained:
        raise InputError("Robust standard errors need a model with residuals.", "Use the usual ones.")
    return path.compute_coefficients(errors, context)
