"""The public call `derive_pair`: the five combinations of two columns, compared with those columns."""

from collections.abc import Hashable
from typing import Literal, get_args

import numpy as np

from featsel_core.base.errors import InputError, check_type, create_unknown_name_error
from featsel_core.base.formatting import quote_name
from featsel_core.methods.derived.pair_result import DerivedPairResult, FeatureMeasurement, compute_eligible_gains
from featsel_core.methods.derived.plan import get_numeric_values, sample_class_and_rest, select_searchable_classes
from featsel_core.methods.derived.scoring import OPERATIONS, Operation
from featsel_core.methods.separation.histograms import compute_histogram
from featsel_core.methods.separation.measurement import measure_column
from featsel_core.methods.separation.partition import ClassPartition, partition_target
from featsel_core.methods.separation.settings import DEFAULT_SETTINGS, Scale, SeparationSettings
from featsel_core.runtime.context import ExecutionContext, Progress, create_context
from featsel_core.stats.ranking import find_best_index
from featsel_core.study.settings import format_level
from featsel_core.study.study import Study, check_study
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

MAX_POINTS_PER_CLASS = 1000
CutoffRows = Literal["all", "training"]


def derive_pair(
    study: Study,
    left: str,
    right: str,
    *,
    for_class: object = None,
    scale: Scale = DEFAULT_SETTINGS.scale,
    as_classes: bool | None = DEFAULT_SETTINGS.as_classes,
    quantile: float = DEFAULT_SETTINGS.quantile,
    cutoff_rows: CutoffRows = "all",
    progress: Progress = None,
) -> DerivedPairResult:
    """Measure the sum, difference, product and both ratios of two numeric features, on all rows.

    For a multiclass target, `for_class` is compared with the rest. The default is the class with the largest gain.
    A numeric target is binarised at its quantile on `cutoff_rows`; "training" gives the cutoff of `search_derived`.
    """
    context = create_context(progress)
    settings = SeparationSettings(scale=scale, as_classes=as_classes, quantile=quantile)
    check_study(study)
    check_type("left", left, Hashable, "a column name")
    check_type("right", right, Hashable, "a column name")
    check_type("for_class", for_class, Hashable, "None or a value of the target")
    if not isinstance(cutoff_rows, str) or cutoff_rows not in get_args(CutoffRows):
        raise InputError(f'cutoff_rows must be "all" or "training", got {cutoff_rows!r:.80}.')
    left, right, view = str(left), str(right), study.observed
    _check_parents(study, left, right)
    partition = partition_target(view, settings, view.select_training_rows() if cutoff_rows == "training" else None)
    key = partition.key, scale, view.get_variable_key(left), view.get_variable_key(right)
    measurements = view.cache.get_or_compute(
        "pair", key, lambda: _measure_pair(view, left, right, partition, scale, context), max_entries=16
    )
    code = _resolve_class(for_class, measurements[2:], partition)
    points = view.cache.get_or_compute(
        "pair points", (key, code), lambda: _sample_points(view, left, right, partition, code), max_entries=16
    )
    return DerivedPairResult(left, right, scale, partition, code, measurements[:2], measurements[2:], points)


def _check_parents(study: Study, left: str, right: str) -> None:
    for name in (left, right):
        if name == study.target.name:
            raise InputError(
                f"{quote_name(name)} is the target, so combining it would leak the target.", "Choose another column."
            )
        if name in study.set_aside:
            raise InputError(
                f"{quote_name(name)} is set aside ({study.set_aside[name]}).", "Include it, or choose another."
            )
        if name not in study.features:
            raise create_unknown_name_error(name, study.features)
        if not study.observed.is_numeric(name):
            raise InputError(
                f"{quote_name(name)} is categorical, and only numeric columns can be combined.",
                "Choose another column.",
            )
    if left == right:
        raise InputError(f"Both columns are {quote_name(left)}.", "Choose two different ones.")


def _measure_pair(
    view: View, left: str, right: str, partition: ClassPartition, scale: Scale, context: ExecutionContext
) -> tuple[FeatureMeasurement, ...]:
    operands = get_numeric_values(view, left), get_numeric_values(view, right)

    def compute_distances(values: np.ndarray) -> np.ndarray:
        return measure_column(Numeric.from_values("", values), partition, scale).distances

    def measure_parent(name: str, _context: ExecutionContext) -> FeatureMeasurement:
        variable = view.get_variable(name)
        distances = measure_column(variable, partition, scale).distances
        return FeatureMeasurement(
            name, compute_histogram(variable, partition), distances, distances, variable.n_missing
        )

    def measure_combination(operation: Operation, _context: ExecutionContext) -> FeatureMeasurement:
        variable = Numeric.from_values(
            operation.create_feature(left, right).formula, operation.compute_values(*operands)
        )
        distances_on_same_rows = [
            parent_measurement.distances
            if parent_measurement.n_missing == variable.n_missing
            else compute_distances(np.where(variable.missing_mask, np.nan, values))
            for parent_measurement, values in zip(parents, operands, strict=True)
        ]
        zero_count = np.count_nonzero(operation.order_operands(*operands)[1] == 0) if operation.op == "/" else 0
        distances, parent_distances = (
            measure_column(variable, partition, scale).distances,
            np.fmax(*distances_on_same_rows),
        )
        return FeatureMeasurement(
            variable.name,
            compute_histogram(variable, partition),
            distances,
            parent_distances,
            variable.n_missing,
            int(zero_count),
        )

    parents = tuple(context.create_silent_stage().map_parallel(measure_parent, [left, right]))
    return *parents, *context.map_parallel(measure_combination, OPERATIONS, "Combining the two columns")


def _resolve_class(for_class: object, combinations: tuple[FeatureMeasurement, ...], partition: ClassPartition) -> int:
    if for_class is not None and format_level(for_class) not in partition.names:
        raise create_unknown_name_error(format_level(for_class), partition.names, "class")
    if len(partition.compared_codes) == 1:
        return partition.compared_codes[0]
    if for_class is not None:
        return partition.names.index(format_level(for_class))
    class_codes = select_searchable_classes(partition)
    return int(class_codes[find_best_index(compute_eligible_gains(combinations, partition).max(axis=0)[class_codes])])


def _sample_points(
    view: View, left: str, right: str, partition: ClassPartition, code: int
) -> tuple[np.ndarray, np.ndarray]:
    rest_points, class_points = (
        np.array([get_numeric_values(view, name, rows) for name in (left, right)])
        for rows in sample_class_and_rest(partition, code, MAX_POINTS_PER_CLASS, view.splitter.seed)[::-1]
    )
    return rest_points[:, ~np.isnan(rest_points).any(axis=0)], class_points[:, ~np.isnan(class_points).any(axis=0)]
