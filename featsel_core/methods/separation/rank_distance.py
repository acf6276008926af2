"""Rank-scale distances between two classes, vectorised over columns with one sort each.

`sort` is several times faster than `argsort`, so each row's class is packed into the least significant bit of its
value. Scaling by a power of two frees an exponent bit for it, so no precision is lost.
"""

import numpy as np

# Up to this fraction of tied values, it is faster to correct the untied area than to gather the distinct values.
MAX_SPARSE_TIE_FRACTION = 0.15


def compute_rank_distances(columns: np.ndarray, class_mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distance and the number of distinct values for each row of `columns`. NaN is ignored."""
    width = columns.shape[1]
    # The allocator reuses one block on the next call; separate arrays double the time through page faults.
    bits, steps = np.empty((2, *columns.shape), np.int64)
    keys = bits.view(float)
    missing_mask = _pack_sort_keys(columns, class_mask, keys, steps)
    class_sizes, row_counts = np.full(len(columns), np.count_nonzero(class_mask)), np.full(len(columns), width)
    if missing_mask is not None:
        keys[missing_mask] = np.inf
        class_sizes -= np.count_nonzero(missing_mask & class_mask, axis=1)
        row_counts -= np.count_nonzero(missing_mask, axis=1)
    keys.sort(axis=1)

    np.bitwise_and(bits, 1, out=steps)
    steps *= row_counts[:, None]
    steps -= class_sizes[:, None]
    if missing_mask is not None:
        steps *= keys < np.inf
    # The ECDF difference is 0 at the end of each column, so one cumulative sum serves all columns.
    differences = np.abs(steps.cumsum(out=steps.ravel()), out=steps.ravel())
    bits >>= 1
    is_last = np.ones(columns.shape, bool)
    np.not_equal(bits[:, 1:], bits[:, :-1], out=is_last[:, :-1])
    areas, n_distinct = _sum_areas(differences, is_last, bits.ravel())
    denominators = class_sizes * (row_counts - class_sizes) * row_counts.astype(float)
    return np.minimum(areas / np.where(denominators > 0, denominators, np.nan), 1), n_distinct - (row_counts < width)


def _pack_sort_keys(
    columns: np.ndarray, class_mask: np.ndarray, keys: np.ndarray, scratch: np.ndarray
) -> np.ndarray | None:
    """Fill `keys` with order-preserving floats whose last bit is the class. Return the NaN mask, if there is NaN."""
    maxima = columns.max(axis=1)
    missing_mask = np.isnan(columns) if np.isnan(maxima).any() else None
    if missing_mask is not None:
        maxima = np.fmax.reduce(columns, axis=1)
    magnitudes = np.fmax(np.fmax(maxima, -np.fmin.reduce(columns, axis=1)), 1e-300)
    np.multiply(columns, np.ldexp(0.5, -np.frexp(magnitudes)[1])[:, None], out=keys)
    bits = keys.view(np.int64)
    # Shift every bit but the sign one position to the left.
    bits += np.bitwise_and(bits, np.iinfo(np.int64).max, out=scratch)
    # Normalise −0 to 0.
    with np.errstate(invalid="ignore"):
        keys += 0.0
    bits |= class_mask
    return missing_mask


def _sum_areas(differences: np.ndarray, is_last: np.ndarray, scratch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's sum of ECDF differences times twice the mid-rank gap, and its distinct count."""
    column_count, width = is_last.shape
    if np.count_nonzero(is_last) >= (1 - MAX_SPARSE_TIE_FRACTION) * is_last.size:
        return _sum_areas_with_few_ties(differences.reshape(column_count, width), np.flatnonzero(~is_last))
    last_indices = np.flatnonzero(is_last)
    last_differences = differences.take(last_indices, out=scratch[: len(last_indices)], mode="clip")
    spans = differences.view(float)[: len(last_indices)]
    np.subtract(last_indices[2:], last_indices[:-2], out=spans[1:-1])
    spans[0], spans[-1] = last_indices[min(1, len(last_indices) - 1)] + 1, 0
    spans *= last_differences
    starts = last_indices.searchsorted(width * np.arange(column_count + 1))
    return np.add.reduceat(spans, starts[:-1]), np.diff(starts)


def _sum_areas_with_few_ties(differences: np.ndarray, tied_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`tied_indices` are the flat indices of the values that equal their successor."""
    (column_count, width), flat = differences.shape, differences.ravel()
    areas = 2 * differences.sum(axis=1, dtype=float)
    run_starts = np.flatnonzero(np.diff(tied_indices, prepend=-2) > 1)
    first_indices, run_lengths = tied_indices[run_starts], np.diff(run_starts, append=len(tied_indices))
    # Within a run of ties, the difference is replaced by the mean of those before and after the run.
    corrections = run_lengths * (flat[first_indices - 1] + flat[first_indices + run_lengths]).astype(float)
    corrections -= 2 * np.add.reduceat(flat[tied_indices], run_starts, dtype=float)
    tie_counts = np.diff(tied_indices.searchsorted(width * np.arange(column_count + 1)))
    return areas + np.bincount(first_indices // width, corrections, column_count), width - tie_counts
