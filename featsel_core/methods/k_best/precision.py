"""The choice of single precision for the moment sums, which halves the time of a long pass over the rows."""

import numpy as np
from scipy.linalg import lapack

from featsel_core.methods.k_best.basis import BasisEvaluator
from featsel_core.methods.k_best.plan import SweepPlan
from featsel_core.runtime.context import ExecutionContext

MIN_PASS_SECONDS = 0.2
# With fewer rows, the pilot and the fits take as long as the pass.
MIN_ROWS_PER_TERM = 40
PILOT_ROWS_PER_TERM = 4
# Of the correlation matrix of the terms and the response.
MIN_EIGENVALUE = 1e-3


def is_single_precision_suitable(plan: SweepPlan, pass_seconds: float, context: ExecutionContext) -> bool:
    """Return whether the pass is long and a pilot sample shows that the largest model is well conditioned."""
    training, basis = plan.training, plan.scaling.create_basis(plan.ranking[: plan.ks[-1]])
    is_long = pass_seconds > MIN_PASS_SECONDS and training.row_count > MIN_ROWS_PER_TERM * basis.column_count
    if not (is_long and plan.settings.standardize):
        return False
    rows = np.flatnonzero(~training.is_excluded)
    rows = rows[:: len(rows) // max(PILOT_ROWS_PER_TERM * basis.column_count, 2000) or 1]
    # One response column suffices, and all class indicators together are collinear with the intercept.
    size = basis.column_count - basis.response_count + 1
    gram, evaluator = np.zeros((size, size)), BasisEvaluator(training.view, basis, plan.scaling)
    # Each block adds to the whole matrix, so a large basis needs longer blocks than the moment sums use.
    for _, values in evaluator.iterate_blocks(rows, max(basis.block_row_count, size // 4)):
        context.check_cancelled()
        gram += values[:size] @ values[:size].T
    gram[np.diag_indices(size)] *= 1 - MIN_EIGENVALUE
    return not lapack.dpotrf(gram, overwrite_a=1)[1]
