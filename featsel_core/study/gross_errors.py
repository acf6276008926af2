"""Detection of values that cannot belong to their column's own tail, such as a misplaced decimal mark."""

import numpy as np

from featsel_core.study.variables import Numeric

# An error is more than this many times as far from the median as every retained value.
MIN_GAP_RATIO = 10
# Under a Pareto tail, the i-th log spacing times i exceeds this multiple of the tail index with probability e^-10.
MIN_TAIL_INDEX_RATIO = 10
MAX_ERROR_FRACTION = 0.005
# The number of distances that estimate the tail index.
TAIL_LENGTH = 20


def find_gross_errors(variable: Numeric) -> np.ndarray | None:
    """Return the ascending indices of the gross errors in `variable`, or None if it has none."""
    present_count = len(variable.values) - variable.n_missing
    max_count = max(2, int(MAX_ERROR_FRACTION * present_count))
    if variable.is_date or present_count < TAIL_LENGTH + 2 or _has_no_gap(variable.values, max_count):
        return None
    with np.errstate(over="ignore"):
        distances = np.abs(variable.values - np.median(variable.present_values))
    largest = distances[distances > 0]
    if (excess_count := len(largest) - (max_count + TAIL_LENGTH + 1)) > 0:
        largest = np.partition(largest, excess_count)[excess_count:]
    largest = np.sort(largest)[::-1]
    logarithms = np.log(largest)
    max_count = max(min(max_count, len(largest) - TAIL_LENGTH - 1), 0)
    for count in np.flatnonzero(largest[:max_count] / MIN_GAP_RATIO > largest[1 : max_count + 1])[::-1] + 1:
        # Hill's estimator, from the distances that follow the gap.
        tail_index = logarithms[count : count + TAIL_LENGTH].mean() - logarithms[count + TAIL_LENGTH]
        if count * (logarithms[count - 1] - logarithms[count]) > MIN_TAIL_INDEX_RATIO * tail_index:
            return np.flatnonzero(distances >= largest[count - 1])
    return None


def compute_error_limits(variable: Numeric, error_indices: np.ndarray | None) -> tuple[float, float]:
    """Return the range outside which a value in a new row is a gross error, given the errors of `variable`."""
    if variable.is_date or len(variable.values) - variable.n_missing <= TAIL_LENGTH:
        return -np.inf, np.inf
    median = float(np.median(variable.present_values))
    distances = np.abs(np.delete(variable.values, [] if error_indices is None else error_indices) - median)
    if np.count_nonzero(distances > 0) <= TAIL_LENGTH:
        return -np.inf, np.inf
    margin = MIN_GAP_RATIO * float(np.nanmax(distances))
    return median - margin, median + margin


def _has_no_gap(values: np.ndarray, max_count: int) -> bool:
    """Rule out gross errors from block extremes, which is much faster than computing the median.

    Each of `max_count + 1` blocks has a value at or above `inner_high` and one at or below `inner_low`. Wherever the
    median lies, more than `max_count` distances are therefore at least half of their difference. If the
    median lies between the two, the extremes' distances are known to within that half, which bounds every gap.
    """
    block_count = max_count + 1
    blocked_count = len(values) - len(values) % block_count
    blocks, remainder = values[:blocked_count].reshape(-1, block_count), values[blocked_count:]
    maxima, minima = np.fmax.reduce(blocks), np.fmin.reduce(blocks)
    high, low = np.fmax.reduce(remainder, initial=maxima.max()), np.fmin.reduce(remainder, initial=minima.min())
    inner_high, inner_low = float(maxima.min()), float(minima.max())
    radius = inner_high / 2 - inner_low / 2
    if float(high) / 2 - float(low) / 2 <= MIN_GAP_RATIO * radius / 2:
        return True
    above_count, below_count = np.count_nonzero(values > inner_high), np.count_nonzero(values < inner_low)
    if not radius > 0 or 2 * max(above_count, below_count) >= np.count_nonzero(~np.isnan(values)):
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = np.sort(np.abs(np.concatenate([maxima, minima, [high, low]]) - (inner_low + radius)))
        floors = np.maximum(np.append(0, offsets[:-1]) - radius, radius)
        return bool(((offsets + radius) / MIN_GAP_RATIO < floors).all())
