"""One pass over a column: its distances, and the summary from which its chance levels are computed."""

from dataclasses import dataclass

import numpy as np

from featsel_core.methods.separation.distance import (
    PooledDistribution,
    compute_total_variation,
    scale_minmax_by_class,
    sort_non_missing,
)
from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.methods.separation.permutation import BinnedDistribution, bin_distribution
from featsel_core.methods.separation.rank_distance import compute_rank_distances
from featsel_core.methods.separation.rank_sum import (
    MAX_NEGLIGIBLE_TIE_FRACTION,
    UNTIED_MOMENTS,
    RankMoments,
    compute_rank_moments,
)
from featsel_core.methods.separation.settings import Scale
from featsel_core.study.variables import PREFIX_LENGTH, Categorical, Numeric, Variable

MIN_FAST_PATH_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class ColumnMeasurement:
    # By compared class. A distance is NaN if the class or the rest has only missing values.
    distances: np.ndarray
    class_sizes: np.ndarray
    n_rows: int
    distribution: RankMoments | BinnedDistribution


def measure_column(variable: Variable, partition: ClassPartition, scale: Scale) -> ColumnMeasurement:
    if isinstance(variable, Categorical):
        return _measure_categorical(variable, partition)
    return _measure_numeric(variable, partition, scale)


def count_levels_by_class(variable: Categorical, partition: ClassPartition) -> np.ndarray:
    """Return the contingency table of classes × levels."""
    level_count = len(variable.levels)
    flat_indices = partition.codes.astype(np.intp) * level_count + variable.codes
    return np.bincount(flat_indices, minlength=len(partition.names) * level_count).reshape(-1, level_count)


def _measure_categorical(variable: Categorical, partition: ClassPartition) -> ColumnMeasurement:
    counts = count_levels_by_class(variable, partition)
    totals, compared_counts = counts.sum(axis=0), counts[list(partition.compared_codes)]
    distribution = BinnedDistribution(np.sort(totals[totals > 0]), None)
    return ColumnMeasurement(
        compute_total_variation(compared_counts, totals),
        compared_counts.sum(axis=1),
        len(partition.codes),
        distribution,
    )


def _measure_numeric(variable: Numeric, partition: ClassPartition, scale: Scale) -> ColumnMeasurement:
    values, n_rows = variable.values, len(variable.values) - variable.n_missing
    distances, class_sizes = (
        np.full(len(partition.compared_codes), np.nan),
        np.zeros(len(partition.compared_codes), int),
    )
    if n_rows == 0:
        return ColumnMeasurement(distances, class_sizes, 0, UNTIED_MOMENTS)
    if scale == "rank" and len(partition.names) == 2 and (measurement := _measure_untied(variable, partition)):
        return measurement
    pooled = PooledDistribution.from_values(values)
    positions = pooled.compute_positions(scale)
    gaps = positions[1:] - positions[:-1]
    for index, code in enumerate(partition.compared_codes):
        # The binary distance is symmetric, and the smaller class is faster to sort.
        sorted_code = int(partition.sizes.argmin()) if len(partition.names) == 2 else code
        class_values = sort_non_missing(values.take(partition.row_indices[sorted_code]))
        class_sizes[index] = len(class_values) if sorted_code == code else n_rows - len(class_values)
        if not 0 < len(class_values) < n_rows:
            continue
        if scale == "class_minmax":
            rescaled, class_values = scale_minmax_by_class(
                class_values, sort_non_missing(values[partition.codes != sorted_code])
            )
            distances[index] = rescaled.compute_distance(class_values, np.diff(rescaled.values))
        else:
            distances[index] = pooled.compute_distance(class_values, gaps)
    has_formula = scale == "rank" and len(positions) != 2
    distribution = (
        compute_rank_moments(pooled, positions, gaps) if has_formula else bin_distribution(pooled, positions, gaps)
    )
    return ColumnMeasurement(
        distances if scale == "std" else np.minimum(distances, 1), class_sizes, n_rows, distribution
    )


def _measure_untied(variable: Numeric, partition: ClassPartition) -> ColumnMeasurement | None:
    """Fast path for a long column with negligible ties. Return None for any other column."""
    values, code = variable.values, partition.compared_codes[0]
    if (
        len(values) < MIN_FAST_PATH_ROWS
        or len(np.unique(values[:PREFIX_LENGTH], equal_nan=False)) < (1 - MAX_NEGLIGIBLE_TIE_FRACTION) * PREFIX_LENGTH
    ):
        return None
    class_mask, n_rows = partition.codes == code, len(values) - variable.n_missing
    distances, n_distinct = compute_rank_distances(values[None], class_mask)
    if n_distinct[0] <= max(2, (1 - MAX_NEGLIGIBLE_TIE_FRACTION) * n_rows):
        return None
    class_size = np.count_nonzero(class_mask & ~variable.missing_mask if variable.n_missing else class_mask)
    return ColumnMeasurement(distances, np.array([class_size]), n_rows, UNTIED_MOMENTS)
