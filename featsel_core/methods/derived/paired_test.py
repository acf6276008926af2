"""The rows of the one-sided tests on held-out data, and the cluster-robust form of those tests."""

import math

import numpy as np
from scipy import special

from featsel_core.stats.ranking import TIE_TOLERANCE
from featsel_core.study.view import View

MIN_CLUSTER_COUNT = 3


def select_scored_test_rows(view: View) -> View:
    """Return the held-out rows, without those in the gap after time-ordered training rows."""
    return view.select_rows(view.holdout_mask & view.splitter.get_scoring_mask(view, view.holdout_mask))


def get_cluster_codes(view: View) -> np.ndarray | None:
    """Return each row's group, or its block of consecutive rows in time order; None for independent rows."""
    if (group_codes := view.splitter.get_group_codes(view)) is not None:
        return group_codes
    if (time_order := view.get_time_order()) is None:
        return None
    block_count = min(view.n_rows, round(3 * view.n_rows ** (1 / 3)))
    codes = np.empty(view.n_rows, np.intp)
    codes[time_order] = np.arange(view.n_rows) * block_count // max(1, view.n_rows)
    return codes


def compute_cluster_p_value(estimate: float, contributions: np.ndarray, cluster_codes: np.ndarray) -> float:
    """Test that `estimate` exceeds 0, on G − 1 degrees of freedom. NaN with fewer than MIN_CLUSTER_COUNT clusters.

    `contributions` are the rows' centred terms in the sampling error of `estimate`.
    """
    cluster_count = int(np.count_nonzero(np.bincount(cluster_codes)))
    if cluster_count < MIN_CLUSTER_COUNT:
        return math.nan
    variance = np.square(np.bincount(cluster_codes, contributions)).sum() * cluster_count / (cluster_count - 1)
    return compute_t_p_value(estimate, variance, cluster_count - 1)


def compute_t_p_value(estimate: float, variance: float, df: float) -> float:
    if variance == 0:
        return 0.0 if estimate > TIE_TOLERANCE else 1.0
    return float(special.stdtr(df, -estimate / math.sqrt(variance)))
