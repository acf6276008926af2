"""Selects the pairs worth sorting, from each candidate's class ECDFs at three thresholds.

Comparing float32 values with a threshold and counting is about 20 times as fast as sorting them. The estimate makes
no assumption about the distribution, and detects differences in spread as well as in location.
"""

import math
from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from featsel_core.methods.derived.scoring import Contrast
from featsel_core.runtime.context import ExecutionContext

# Pairs are retained separately in each task, which contains every column equally often.
RETAINED_FRACTION, MIN_RETAINED_PAIRS = 0.005, 100
PAIRS_PER_TASK = 40_000
PAIRS_PER_BLOCK = 8000
# Few enough that a chunk fits in the CPU cache, and its counts in one byte.
ROWS_PER_CHUNK = 64
# The thresholds are the quartiles of this many rows of the class and as many of the rest.
MIN_THRESHOLD_ROWS, MAX_THRESHOLD_ROWS = 8, 64
# Below this fraction in every column, missing values are counted as the smallest ones, which saves a pass.
MAX_NEGLIGIBLE_MISSING_FRACTION = 0.02
_QUARTILES = np.array([0.25, 0.5, 0.75])
_MAX_MAGNITUDE = 1e37


def prescreen_pairs(
    columns: np.ndarray, contrast: Contrast, min_coverage: float, context: ExecutionContext
) -> np.ndarray:
    """Return the pairs of row indices of `columns` with the largest estimated gains, the smaller index first.

    The class's rows must precede the rest's in `contrast.class_mask`.
    """
    column_count, estimator = len(columns), _GainEstimator(columns, contrast, min_coverage)
    # Offset d pairs each column with the one d indices later, cyclically, so operands are views and never copies.
    offsets = range(1, column_count // 2 + 1)
    block_size = max(1, PAIRS_PER_BLOCK // column_count)
    blocks = [offsets[start : start + block_size] for start in range(0, len(offsets), block_size)]
    task_count = max(1, len(offsets) * column_count // PAIRS_PER_TASK)

    def select_pairs(task_blocks: Sequence[range], task_context: ExecutionContext) -> np.ndarray:
        block_gains = []
        for index, block in enumerate(task_blocks):
            task_context.report_progress(index / len(task_blocks), "")
            block_gains.append(estimator.estimate_gains(slice(block.start, block.stop)))
        gains = np.concatenate(block_gains)
        retained_count = max(MIN_RETAINED_PAIRS, math.ceil(RETAINED_FRACTION * len(gains)))
        relative_offsets, first = np.divmod(np.argsort(-gains, kind="stable")[:retained_count], column_count)
        return np.column_stack([first, (first + task_blocks[0].start + relative_offsets) % column_count])

    tasks = list(batched(blocks, math.ceil(len(blocks) / task_count), strict=False))
    return np.sort(np.concatenate(list(context.map_parallel(select_pairs, tasks, "Trying every pair"))), axis=1)


class _Operand:
    """A float32 form of the columns, as windows of rows × offsets × columns."""

    def __init__(self, columns: np.ndarray, threshold_rows: np.ndarray) -> None:
        values = columns.T.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE).astype(np.float32)
        wrapped = np.ascontiguousarray(np.hstack([values, values[:, : len(columns) // 2]]))
        self.has_missing = bool(np.isnan(values).mean(axis=0).max() > MAX_NEGLIGIBLE_MISSING_FRACTION)
        self.windows = sliding_window_view(wrapped, len(columns), axis=1)
        # Offsets × columns × threshold rows, so that each candidate's sample is contiguous for sorting.
        sample = np.ascontiguousarray(wrapped[threshold_rows].T)
        self.sample_windows = sliding_window_view(sample, len(columns), axis=0).swapaxes(1, 2)


class _GainEstimator:
    def __init__(self, columns: np.ndarray, contrast: Contrast, min_coverage: float) -> None:
        self._contrast, self._min_coverage = contrast, min_coverage
        class_size, row_count = int(np.count_nonzero(contrast.class_mask)), columns.shape[1]
        sides = (0, class_size), (class_size, row_count)
        self._side_sizes = np.array([class_size, row_count - class_size], np.float32)
        self._chunks = [
            (side, slice(start, min(start + ROWS_PER_CHUNK, stop)))
            for side, (first_row, stop) in enumerate(sides)
            for start in range(first_row, stop, ROWS_PER_CHUNK)
        ]
        sample_size = min(MAX_THRESHOLD_ROWS, max(MIN_THRESHOLD_ROWS, row_count // 32))
        rows = np.concatenate([np.linspace(start, stop - 1, sample_size).astype(int) for start, stop in sides])

        # Shifting the terms of a sum, or scaling the factors of a product, preserves ranks and saves precision.
        with np.errstate(all="ignore"):
            centered = columns / 2 - _compute_medians(columns[:, rows])[:, None] / 2
            centered /= np.median(_compute_magnitudes(centered[:, rows]))
            scaled = columns / _compute_magnitudes(columns[:, rows])[:, None]
            self._terms, self._factors = _Operand(centered, rows), _Operand(scaled, rows)
            self._reciprocals = _Operand(1 / np.where(scaled == 0, np.nan, scaled), rows)
            zeros = _Operand(np.zeros_like(columns), rows)
            self._parent_distances = self._estimate_distances(self._terms, np.add, zeros, slice(0, 1))

    def estimate_gains(self, offsets: slice) -> np.ndarray:
        """Return the largest gain over the operations for each of `offsets` and each column, flattened."""
        terms, factors, reciprocals, parents = self._terms, self._factors, self._reciprocals, self._parent_distances
        # With missing values or zeros, a ratio and its inverse can be defined on different rows.
        shares_counts = not reciprocals.has_missing
        with np.errstate(all="ignore"):
            distances = [
                self._estimate_distances(terms, np.add, terms, offsets),
                self._estimate_distances(terms, np.subtract, terms, offsets),
                self._estimate_distances(factors, np.multiply, factors, offsets),
                self._estimate_distances(factors, np.multiply, reciprocals, offsets, includes_inverse=shares_counts),
            ]
            if not shares_counts:
                distances.append(self._estimate_distances(reciprocals, np.multiply, factors, offsets))
        baseline = np.fmax(parents, sliding_window_view(np.tile(parents, 2), len(parents))[offsets])
        return np.fmax.reduce(distances) - baseline.ravel()

    def _estimate_distances(
        self, first: _Operand, ufunc: np.ufunc, second: _Operand, offsets: slice, *, includes_inverse: bool = False
    ) -> np.ndarray:
        """Integrate the ECDF difference over the pooled ranks by the trapezoidal rule; NaN below the coverage.

        If `includes_inverse`, return the larger of the distances of the values and of their reciprocals.
        """
        has_missing = first.has_missing or second.has_missing
        sample = ufunc(first.sample_windows[:1], second.sample_windows[offsets], order="C")
        thresholds = _compute_thresholds(sample.reshape(-1, sample.shape[-1]), has_missing)
        if includes_inverse:
            changes_sign = (thresholds[0] < 0) & (thresholds[2] > 0)
            thresholds[1] *= ~changes_sign
        counts = self._count_above(first.windows[:, :1], ufunc, second.windows[:, offsets], thresholds)
        (class_counts, rest_counts) = counts[:, :3]
        class_sizes, rest_sizes = counts[:, 3] if has_missing else self._side_sizes
        differences = class_counts / class_sizes - rest_counts / rest_sizes
        low, middle, high = (class_counts + rest_counts) / (class_sizes + rest_sizes)
        widths = np.array([1 - middle, low - high, middle])
        distances = (np.abs(differences) * widths).sum(axis=0)
        if includes_inverse:
            # The reciprocal exchanges 0 with infinity, so its ECDF difference is measured from the threshold 0.
            differences[::2] -= differences[1]
            widths[1] = 1 - widths[1]
            distances = np.maximum(distances, (np.abs(differences) * widths).sum(axis=0) * changes_sign)
        if has_missing:
            coverage = self._contrast.combine_coverage(*(counts[:, 3] / self._side_sizes[:, None]))
            distances[coverage < self._min_coverage] = np.nan
        return distances

    def _count_above(
        self, first: np.ndarray, ufunc: np.ufunc, second: np.ndarray, thresholds: np.ndarray
    ) -> np.ndarray:
        """Return the number of values above each threshold, as sides × thresholds × candidates."""
        threshold_count, candidate_count = thresholds.shape
        chunk_size = max(rows.stop - rows.start for _, rows in self._chunks)
        counts = np.zeros((2, threshold_count, candidate_count), np.uint16)
        values = np.empty((chunk_size, *second.shape[1:]), np.float32)
        is_above = np.empty((threshold_count, chunk_size, candidate_count), bool)
        for side, rows in self._chunks:
            size = rows.stop - rows.start
            ufunc(first[rows], second[rows], out=values[:size])
            np.greater(values[:size].reshape(size, -1), thresholds[:, None], out=is_above[:, :size])
            counts[side] += np.add.reduce(is_above[:, :size].view(np.uint8), axis=1, dtype=np.uint8)
        return counts.astype(np.float32)


def _compute_thresholds(sample: np.ndarray, has_missing: bool) -> np.ndarray:
    """Return the quartiles of each row of `sample` as columns, and −inf to count non-missing values if needed."""
    sample.sort(axis=1)
    if has_missing:
        indices = (np.count_nonzero(~np.isnan(sample), axis=1, keepdims=True) * _QUARTILES).astype(int)
        thresholds = np.full((4, len(sample)), -np.inf, np.float32)
        thresholds[:3] = np.take_along_axis(sample, indices, axis=1).T
    else:
        thresholds = np.ascontiguousarray(sample.T[(sample.shape[1] * _QUARTILES).astype(int)])
    # The first threshold is inclusive, so that values on both sides of a heavily tied one are counted.
    thresholds[0] -= np.abs(thresholds[0]) * np.float32(1e-6) + np.float32(1e-30)
    return thresholds


def _compute_medians(columns: np.ndarray) -> np.ndarray:
    """Return the upper median of the non-missing values in each row of `columns`, or 0 if there is none."""
    middle_indices = np.count_nonzero(~np.isnan(columns), axis=1) // 2
    return np.nan_to_num(np.sort(columns, axis=1)[np.arange(len(columns)), middle_indices])


def _compute_magnitudes(columns: np.ndarray) -> np.ndarray:
    """Return the median absolute non-zero value in each row of `columns`, or 1 if there is none."""
    medians = _compute_medians(np.where(columns == 0, np.nan, np.abs(columns)))
    return np.where(medians > 0, medians, 1)
