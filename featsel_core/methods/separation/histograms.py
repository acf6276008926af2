"""Per-class histograms of a column: counts by bin, or by level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featsel_core.methods.separation.column_cache import map_columns
from featsel_core.methods.separation.distance import PooledDistribution, scale_minmax, sort_non_missing
from featsel_core.methods.separation.measurement import count_levels_by_class
from featsel_core.methods.separation.partition import MIN_CLASS_ROWS, ClassPartition
from featsel_core.methods.separation.settings import Scale
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.study.variables import Categorical, Numeric, Variable
from featsel_core.study.view import View

MIN_BINS, MAX_BINS = 10, 40
# A range narrower than this, relative to the values, contains too few floats for distinct bin edges.
MIN_RELATIVE_RANGE = 1e-13


@dataclass(frozen=True, eq=False)
class NumericHistogram:
    edges: np.ndarray
    # By class and bin.
    counts: np.ndarray
    # The non-missing values of each class, including those outside `edges`.
    class_sizes: np.ndarray

    @property
    def n_outside(self) -> int:
        return int(self.class_sizes.sum() - self.counts.sum())


@dataclass(frozen=True, eq=False)
class CategoricalHistogram:
    levels: tuple[str, ...]
    # By class and level.
    counts: np.ndarray


type ClassHistogram = NumericHistogram | CategoricalHistogram


def compute_histograms(
    view: View,
    names: Sequence[str],
    partition: ClassPartition,
    scale: Scale | None = None,
    context: ExecutionContext = DEFAULT_CONTEXT,
) -> list[ClassHistogram]:
    """Bin each column on `scale`, or in its original units if `scale` is None."""
    return map_columns(
        lambda name: compute_histogram(view.get_variable(name), partition, scale),
        view,
        names,
        context,
        cache_kind="histograms",
        cache_key=(partition.key, scale),
        cells_per_column=view.n_rows,
        message="Sorting rows into bins",
    )


def compute_histogram(variable: Variable, partition: ClassPartition, scale: Scale | None = None) -> ClassHistogram:
    if isinstance(variable, Categorical):
        counts = count_levels_by_class(variable, partition)
        observed_codes = np.flatnonzero(counts.sum(axis=0))
        return CategoricalHistogram(tuple(variable.levels[code] for code in observed_codes), counts[:, observed_codes])
    values_by_class = _sort_by_class(variable, partition, scale)
    edges = _compute_bin_edges([values for values in values_by_class if len(values)] or [np.zeros(1)])
    cumulative_counts = np.array(
        [[*values.searchsorted(edges[:-1]), values.searchsorted(edges[-1], "right")] for values in values_by_class]
    )
    return NumericHistogram(
        edges, np.diff(cumulative_counts, axis=1), np.array([len(values) for values in values_by_class])
    )


def _sort_by_class(variable: Numeric, partition: ClassPartition, scale: Scale | None) -> list[np.ndarray]:
    values_by_class = [sort_non_missing(variable.values.take(rows)) for rows in partition.row_indices]
    if scale is None or variable.n_missing == len(variable.values):
        return values_by_class
    if scale == "class_minmax":
        return [scale_minmax(values) if len(values) else values for values in values_by_class]
    pooled = PooledDistribution.from_values(variable.values)
    positions = pooled.compute_positions(scale)
    return [np.interp(values, pooled.values, positions) for values in values_by_class]


def _compute_bin_edges(values_by_class: list[np.ndarray]) -> np.ndarray:
    """Return edges that cover every class but its outliers. On a lattice, bins contain equally many points."""
    large_classes = [values for values in values_by_class if len(values) >= MIN_CLASS_ROWS] or values_by_class
    minimum, maximum = (
        min(float(values[0]) for values in values_by_class),
        max(float(values[-1]) for values in values_by_class),
    )
    low, high = (
        min(-_compute_upper_fence(-values[::-1]) for values in large_classes),
        max(map(_compute_upper_fence, large_classes)),
    )
    step = _detect_step(values_by_class, maximum - minimum)
    has_few_steps = step is not None and maximum - minimum <= MIN_BINS * step
    tolerance = math.inf if has_few_steps or high == low else (high - low) / 4
    low, high = minimum if low - minimum <= tolerance else low, maximum if maximum - high <= tolerance else high
    # The median class size (of two, the smaller) sets the bin count, so that one small class does not lower it.
    median_class_size = sorted(map(len, large_classes))[(len(large_classes) - 1) // 2]
    bin_count = min(MAX_BINS, max(MIN_BINS, round(3.5 * median_class_size ** (1 / 3))))
    if high - low <= MIN_RELATIVE_RANGE * abs(low):
        margin = abs(low) / 100 or 0.5
        return np.linspace(low - margin, high + margin, MIN_BINS + 2)
    if step := _detect_step(values_by_class, high - low):
        n_steps = round((high - low) / step)
        steps_per_bin = max(1, round((n_steps + 1) / bin_count))
        return low + step * (steps_per_bin * np.arange(n_steps // steps_per_bin + 2) - 0.5)
    fractions = np.linspace(0, 1, bin_count + 1)
    return low * (1 - fractions) + high * fractions


def _detect_step(values_by_class: list[np.ndarray], value_range: float) -> float | None:
    """Return the lattice spacing of the values, such as 1 for counts, if it is wide enough to cause aliasing."""
    sample = np.unique(np.concatenate([values[:: 1 + len(values) // 500] for values in values_by_class]))
    if len(sample) < 2 or np.abs(sample).max() > 1e15:
        return None
    step = float(np.diff(sample).min())
    if not value_range / 1000 < step <= value_range:
        return None
    steps = (sample - sample[0]) / step
    return step if np.allclose(steps, steps.round(), rtol=0, atol=1e-3) else None


def _compute_upper_fence(sorted_values: np.ndarray) -> float:
    """Return Tukey's outer fence, clipped to lie between the 0.95 and 0.995 quantiles."""
    q25, q75, q95, q995 = (
        float(sorted_values[int(quantile * (len(sorted_values) - 1))]) for quantile in (0.25, 0.75, 0.95, 0.995)
    )
    return min(q995, max(q95, q75 + 3 * (q75 - q25)))
