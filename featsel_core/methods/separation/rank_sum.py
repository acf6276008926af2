"""Closed-form chance levels on the rank scale.

Under the null hypothesis, a large distance almost always means that the ECDFs do not cross. It then equals the
difference of mean ranks, so the level is the critical value of the rank-sum test.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from featsel_core.methods.separation.distance import PooledDistribution, compute_weighted_sum

# Ties in less than this fraction of the rows would lower the level by less than 0.1%.
MAX_NEGLIGIBLE_TIE_FRACTION = 0.1


class RankMoments(NamedTuple):
    """Central moments and largest gap of a column's mid-ranks, scaled to span 0 to 2."""

    variance: float
    third_moment: float
    max_gap: float


UNTIED_MOMENTS = RankMoments(1 / 3, 0.0, 0.0)


def compute_rank_moments(pooled: PooledDistribution, positions: np.ndarray, gaps: np.ndarray) -> RankMoments:
    n_rows = pooled.n_rows
    if len(positions) > (1 - MAX_NEGLIGIBLE_TIE_FRACTION) * n_rows:
        return UNTIED_MOMENTS
    centered = positions - (n_rows + 1) / n_rows
    squares = centered * centered * pooled.counts
    return RankMoments(
        float(squares.sum()) / n_rows, compute_weighted_sum(squares, centered) / n_rows, float(gaps.max(initial=0))
    )


def compute_rank_levels(
    moments: np.ndarray, class_sizes: np.ndarray, row_counts: np.ndarray, alpha: float
) -> np.ndarray:
    """Return columns × classes of levels exceeded with probability `alpha`. A row of `moments` is a RankMoments."""
    variance, third_moment, max_gap = moments.T[:, :, None]
    z, n = -special.ndtri(alpha / 2), row_counts[:, None].astype(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        inverse_sizes = 1 / class_sizes + 1 / (n - class_sizes)
        # Heavy ties make the ranks skewed and discrete: add a Cornish-Fisher term and a continuity correction.
        skew_term = (
            np.abs(third_moment * (1 - 2 * class_sizes / n)) / np.where(variance > 0, variance, 1) * (z * z - 1) / 6
        )
        tied_level = z * np.sqrt(variance * inverse_sizes * n / (n - 1)) + (skew_term + max_gap / 2) * inverse_sizes
        return np.minimum(np.minimum(z * np.sqrt(inverse_sizes / 3), tied_level), 1)
