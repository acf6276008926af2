"""The F test of nested linear models."""

import math

from featsel_core.stats.p_values import compute_f_log10_p


def compute_f_test(explained: float, unexplained: float, df: float, df_residual: float) -> float:
    """Return the log10 p-value of two sums of squares: NaN if there is no test, and -inf for an exact fit.

    The caller decides when `unexplained` is rounding error, and passes 0 or a lower bound for it.
    """
    if math.isnan(explained) or df < 1 or df_residual < 1:
        return math.nan
    statistic = explained / df / (unexplained / df_residual) if unexplained else math.inf
    return compute_f_log10_p(statistic, df, df_residual)
