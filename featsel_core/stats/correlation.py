"""Pearson correlations on pairwise complete observations."""

import numpy as np


def compute_pairwise_correlations(left: np.ndarray, right: np.ndarray, min_periods: float) -> np.ndarray:
    """Correlate the rows of `left` and `right`; NaN below `min_periods` complete pairs or for a constant row.

    The rows must be centred and of moderate magnitude, so that the sums neither cancel nor overflow.
    """
    left_missing, right_missing = np.isnan(left), np.isnan(right)
    if left_missing.any() or right_missing.any():
        has_left, has_right = (~left_missing).astype(np.float64), (~right_missing).astype(np.float64).T
        is_square = right is left
        left = np.where(left_missing, 0, left)
        right = left if is_square else np.where(right_missing, 0, right)
        pair_counts = has_left @ has_right
        left_sums, left_squares = left @ has_right, left**2 @ has_right
        right_sums = left_sums.T if is_square else has_left @ right.T
        right_squares = left_squares.T if is_square else has_left @ right.T**2
    else:
        pair_counts = np.array(float(left.shape[1]))
        left_sums, left_squares = left.sum(axis=1)[:, None], np.einsum("ij,ij->i", left, left)[:, None]
        right_sums, right_squares = right.sum(axis=1), np.einsum("ij,ij->i", right, right)
    left_variation, right_variation = (
        pair_counts * left_squares - left_sums**2,
        pair_counts * right_squares - right_sums**2,
    )
    has_variance = (left_variation > 1e-12 * pair_counts * left_squares) & (
        right_variation > 1e-12 * pair_counts * right_squares
    )
    denominator = np.sqrt(
        np.where(has_variance & (pair_counts >= min_periods), left_variation * right_variation, np.nan)
    )
    return np.clip((pair_counts * (left @ right.T) - left_sums * right_sums) / denominator, -1, 1)
