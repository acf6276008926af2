"""Chance levels: the critical distance of each column under the null hypothesis of unrelated labels."""

import numpy as np

from featsel_core.methods.separation.column_cache import map_columns
from featsel_core.methods.separation.dependence import RowDependence
from featsel_core.methods.separation.exposure import permute_within_exposure
from featsel_core.methods.separation.measurement import ColumnMeasurement, measure_column
from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.methods.separation.permutation import (
    PERMUTATION_COUNT,
    BinnedDistribution,
    NullTail,
    compute_exact_level,
    estimate_permutation_level,
    simulate_null_tail,
)
from featsel_core.methods.separation.rank_sum import UNTIED_MOMENTS, RankMoments, compute_rank_levels
from featsel_core.methods.separation.settings import Scale
from featsel_core.runtime.cache import Cache
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.ranking import TIE_TOLERANCE
from featsel_core.study.view import View

# Divided among the columns and the eligible classes (Bonferroni).
FAMILYWISE_ALPHA = 0.05


def compute_chance_levels(
    view: View,
    measurements: dict[str, ColumnMeasurement],
    partition: ClassPartition,
    dependence: RowDependence | None,
    scale: Scale,
    context: ExecutionContext,
) -> np.ndarray:
    """Return columns × compared classes, corrected for `dependence` and for the exposure of a count."""
    names, alpha = list(measurements), FAMILYWISE_ALPHA / len(measurements) / partition.eligible_mask.sum()
    levels = _compute_independent_levels(view, measurements, partition, scale, alpha, context.create_stage(0, 0.4))
    if dependence is not None:
        effects = map_columns(
            lambda name: dependence.measure_effect(view.get_variable(name)),
            view,
            names,
            context.create_stage(0.4, 0.8),
            cache_kind="dependence effects",
            cache_key=(partition.key, view.splitter.key, view.splitter.get_dependence_key(view)),
            cells_per_column=4 * view.n_rows,
            message="Allowing for dependent rows",
        )
        for index, (measurement, effect) in enumerate(zip(measurements.values(), effects, strict=True)):
            levels[index] = dependence.correct_levels(levels[index], measurement.distances, effect, alpha)
    if permutations := permute_within_exposure(view, partition):

        def compute_exposure_distances(name: str) -> np.ndarray:
            variable = view.get_variable(name)
            return np.mean([measure_column(variable, permuted, scale).distances for permuted in permutations], axis=0)

        levels += np.nan_to_num(
            map_columns(
                compute_exposure_distances,
                view,
                names,
                context.create_stage(0.8, 1),
                cache_kind=f"{scale} exposure distances",
                cache_key=partition.key,
                cells_per_column=len(permutations) * view.n_rows,
                message="Allowing for the exposure",
            )
        )
    return np.fmin(levels, [_compute_max_distances(view, name, measurements[name], scale) for name in names])


def _compute_max_distances(view: View, name: str, measurement: ColumnMeasurement, scale: Scale) -> np.ndarray:
    """Return the distance that each class cannot exceed, plus a rounding tolerance."""
    prevalences = measurement.class_sizes / max(1, measurement.n_rows)
    variances = prevalences * (1 - prevalences)
    is_standardized = scale == "std" and view.is_numeric(name)
    return (1 + 2 * TIE_TOLERANCE) / np.sqrt(np.where((variances > 0) & is_standardized, variances, 1))


def _compute_independent_levels(
    view: View,
    measurements: dict[str, ColumnMeasurement],
    partition: ClassPartition,
    scale: Scale,
    alpha: float,
    context: ExecutionContext,
) -> np.ndarray:
    """Use the rank-sum formula, the hypergeometric distribution or permutations."""
    distributions = {name: measurement.distribution for name, measurement in measurements.items()}
    moments = np.array(
        [value if isinstance(value, RankMoments) else UNTIED_MOMENTS for value in distributions.values()]
    )
    class_sizes = np.array([measurement.class_sizes for measurement in measurements.values()])
    row_counts = np.array([measurement.n_rows for measurement in measurements.values()])
    levels = compute_rank_levels(moments, class_sizes, row_counts, alpha)

    smaller_sizes = np.minimum(class_sizes, row_counts[:, None] - class_sizes).tolist()
    minority_sizes = dict(zip(measurements, smaller_sizes, strict=True))
    binned = {name: value for name, value in distributions.items() if isinstance(value, BinnedDistribution)}
    permuted_names = [name for name in binned if not _has_exact_level(binned[name], scale)]
    draw_cache, class_count = Cache(), len(partition.compared_codes)

    def simulate_tails(name: str) -> dict[int, NullTail]:
        sizes = {*minority_sizes[name]} - {0}
        return {size: simulate_null_tail(binned[name], size, scale, class_count, draw_cache) for size in sizes}

    tails = map_columns(
        simulate_tails,
        view,
        permuted_names,
        context,
        cache_kind=f"{scale} null tails",
        cache_key=partition.key,
        cells_per_column=150 * PERMUTATION_COUNT * class_count,
        message="Shuffling the classes",
    )
    tails_by_name = dict(zip(permuted_names, tails, strict=True))

    def compute_level(name: str, size: int) -> float:
        if name in tails_by_name:
            return estimate_permutation_level(tails_by_name[name][size], binned[name], size, scale, alpha)
        return compute_exact_level(binned[name], size, alpha)

    for index, name in enumerate(measurements):
        if name in binned:
            levels[index] = [compute_level(name, size) if size else np.nan for size in minority_sizes[name]]
    return levels


def _has_exact_level(distribution: BinnedDistribution, scale: Scale) -> bool:
    return len(distribution.counts) == 2 and (distribution.positions is None or scale != "class_minmax")
