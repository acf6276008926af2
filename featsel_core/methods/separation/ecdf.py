"""The ECDFs of a class and of the rest in one column, and the decomposition of the area between them."""

from dataclasses import dataclass

import numpy as np

from featsel_core.base.formatting import quote_name
from featsel_core.methods.separation.distance import (
    PooledDistribution,
    compute_weighted_sum,
    scale_minmax_by_class,
    sort_non_missing,
)
from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.methods.separation.settings import Scale
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

POINTS_PER_CURVE = 150
# Fractions of the distance that the mean difference must explain for a pure shift and for a partial one.
MIN_PURE_SHIFT_FRACTION, MIN_PARTIAL_SHIFT_FRACTION = 0.8, 0.4
# The fraction of the distance that the spread difference must explain to be reported.
MIN_SPREAD_FRACTION = 0.5


@dataclass(frozen=True, eq=False)
class EcdfComparison:
    """The ECDFs of the class and of the rest, evaluated at `positions`."""

    positions: np.ndarray
    class_ecdf: np.ndarray
    rest_ecdf: np.ndarray
    distance: float
    # Class minus rest: the mean, and the mean absolute deviation from the pooled median.
    mean_difference: float
    spread_difference: float

    def describe_difference(self, label: str) -> str:
        """Return a sentence on whether the classes differ in location, spread or shape."""
        if self.distance == 0:
            return "The classes do not differ at all."
        position = f"lies {'higher' if self.mean_difference > 0 else 'lower'}"
        spread = f"is {'more' if self.spread_difference > 0 else 'less'} spread out"
        shift_fraction, differs_in_spread = (
            abs(self.mean_difference) / self.distance,
            abs(self.spread_difference) / self.distance >= MIN_SPREAD_FRACTION,
        )
        if shift_fraction >= MIN_PURE_SHIFT_FRACTION:
            return f"The classes differ in position: {quote_name(label)} {position}."
        if shift_fraction >= MIN_PARTIAL_SHIFT_FRACTION:
            second_aspect = f"spread: {quote_name(label)} {position} and {spread}" if differs_in_spread else "shape"
            return f"The classes differ in both position and {second_aspect}."
        if differs_in_spread:
            return f"The classes differ in spread, not position: {quote_name(label)} {spread}."
        return "The classes differ in shape, more than in position or spread."


def compute_ecdfs(view: View, name: str, partition: ClassPartition, code: int, scale: Scale) -> EcdfComparison | None:
    """Return None for a categorical column, or if the class or the rest has only missing values."""

    def compute_comparison() -> EcdfComparison | None:
        variable = view.get_variable(name)
        return (
            _compare_ecdfs(variable.values, partition.codes == code, scale) if isinstance(variable, Numeric) else None
        )

    return view.cache.get_or_compute(
        "ecdfs", (partition.key, view.get_variable_key(name), code, scale), compute_comparison, max_entries=32
    )


def _compare_ecdfs(values: np.ndarray, class_mask: np.ndarray, scale: Scale) -> EcdfComparison | None:
    class_values, rest_values = sort_non_missing(values[class_mask]), sort_non_missing(values[~class_mask])
    if not (len(class_values) and len(rest_values)):
        return None
    pooled, class_values = (
        scale_minmax_by_class(class_values, rest_values)
        if scale == "class_minmax"
        else (PooledDistribution.from_values(values), class_values)
    )
    positions = pooled.compute_positions(scale)
    cumulative_counts = pooled.count_class_cumulative(class_values)
    class_ecdf, rest_ecdf = (
        cumulative_counts / len(class_values),
        (pooled.cumulative_counts - cumulative_counts) / len(rest_values),
    )
    difference, gaps = (rest_ecdf - class_ecdf)[:-1], np.diff(positions)
    signed_gaps = np.where(pooled.cumulative_counts[:-1] < pooled.n_rows / 2, -gaps, gaps)
    # Downsample: keep each step at which an ECDF or the position crosses one of POINTS_PER_CURVE grid values.
    grid = np.linspace(0, 1, POINTS_PER_CURVE)
    coordinates = class_ecdf, rest_ecdf, (positions - positions[0]) / (np.ptp(positions) or 1)
    indices = np.concatenate([coordinate.searchsorted(grid) for coordinate in coordinates])
    indices = np.unique(np.concatenate([indices, indices - 1]).clip(0, len(positions) - 1))
    areas = (
        compute_weighted_sum(np.abs(difference), gaps),
        compute_weighted_sum(difference, gaps),
        compute_weighted_sum(difference, signed_gaps),
    )
    return EcdfComparison(positions[indices], class_ecdf[indices], rest_ecdf[indices], *areas)
