"""The public call `separation`, and its form for a subset of the rows."""

from collections.abc import Sequence

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.methods.separation.chance_level import compute_chance_levels
from featsel_core.methods.separation.column_cache import map_columns
from featsel_core.methods.separation.dependence import create_row_dependence
from featsel_core.methods.separation.measurement import measure_column
from featsel_core.methods.separation.partition import partition_target
from featsel_core.methods.separation.result import SeparationResult
from featsel_core.methods.separation.settings import DEFAULT_SETTINGS, Scale, SeparationSettings
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext, Progress, create_context
from featsel_core.study.study import Study, check_study
from featsel_core.study.view import View


def separation(
    study: Study,
    scale: Scale = DEFAULT_SETTINGS.scale,
    *,
    threshold: float = DEFAULT_SETTINGS.threshold,
    beat_chance: bool = DEFAULT_SETTINGS.beat_chance,
    as_classes: bool | None = DEFAULT_SETTINGS.as_classes,
    quantile: float = DEFAULT_SETTINGS.quantile,
    progress: Progress = None,
) -> SeparationResult:
    """Compute each feature's Wasserstein distance between the classes, and its chance level.

    A multiclass target is compared one-versus-rest. A numeric target is binarised at `quantile`, unless its type is
    "auto" and it has a few integer values, which are treated as classes; `as_classes` overrides that choice. A count
    with an exposure is always binarised, on its rate.
    """
    context = create_context(progress)
    settings = SeparationSettings(
        scale=scale, threshold=threshold, beat_chance=beat_chance, as_classes=as_classes, quantile=quantile
    )
    check_study(study)
    return compute_separation(study.observed, study.require_features(), settings, context)


def compute_separation(
    view: View,
    names: Sequence[str],
    settings: SeparationSettings = DEFAULT_SETTINGS,
    context: ExecutionContext = DEFAULT_CONTEXT,
) -> SeparationResult:
    """Compute the separation on the rows of `view` alone, such as the training rows of a fold."""
    partition, scale = partition_target(view, settings), settings.scale
    cells_per_column = view.n_rows * len(partition.compared_codes)
    limits = context.limits
    max_cells = limits.max_class_minmax_cells if scale == "class_minmax" else limits.max_separation_cells
    if cells_per_column * len(names) > max_cells:
        raise InputError(
            f"{format_count(len(partition.names), 'class', 'classes')} in {format_count(view.n_rows, 'row')} and "
            f"{format_count(len(names), 'column')} exceed the limit of {max_cells:,.0f} rows × columns × classes for "
            f"scale {scale!r}.",
            "Exclude columns or filter rows.",
        )

    def compute_fields() -> tuple[np.ndarray, np.ndarray, np.ndarray, str]:
        class_rows = [partition.row_indices[code] for code in partition.compared_codes]
        dependence = create_row_dependence(view, class_rows, partition.get_binarized_values(view))
        measurements = map_columns(
            lambda name: measure_column(view.get_variable(name), partition, scale),
            view,
            names,
            context.create_stage(0, 0.7),
            cache_kind=f"{scale} distances",
            cache_key=partition.key,
            cells_per_column=cells_per_column,
            message="Measuring distances",
        )
        measurement_by_name = dict(zip(names, measurements, strict=True))
        levels = compute_chance_levels(
            view, measurement_by_name, partition, dependence, scale, context.create_stage(0.7, 1)
        )
        distances = np.array([measurement.distances for measurement in measurements])
        row_counts = np.array([measurement.n_rows for measurement in measurements])
        return (
            distances,
            np.where(np.isnan(distances), np.nan, levels),
            row_counts,
            dependence.note if dependence else "",
        )

    key = (
        partition.key,
        view.splitter.key,
        view.splitter.get_dependence_key(view),
        scale,
        tuple(map(view.get_variable_key, names)),
    )
    fields = view.cache.get_or_compute("separation", key, compute_fields, max_entries=12)
    return SeparationResult(settings, tuple(names), partition, *fields)
