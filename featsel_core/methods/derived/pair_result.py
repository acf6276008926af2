"""The result of `derive_pair`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsel_core.base.diagnostics import Diagnostic, format_diagnostic
from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.methods.derived.scoring import MIN_COVERAGE, OPERATIONS
from featsel_core.methods.separation.histograms import ClassHistogram
from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.methods.separation.settings import Scale
from featsel_core.stats.ranking import TIE_TOLERANCE, find_best_index
from featsel_core.study.settings import Derived

# A smaller gain can round to 0 at the two decimals of `summary`.
MIN_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class FeatureMeasurement:
    """A parent or a combination. Distances are by compared class."""

    name: str
    histogram: ClassHistogram
    distances: np.ndarray
    # The better parent's distances on the rows where this feature is not missing.
    parent_distances: np.ndarray
    n_missing: int
    n_zero_denominators: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class DerivedPairResult:
    left: str
    right: str
    scale: Scale
    partition: ClassPartition
    # The class that is compared with the rest.
    class_code: int
    parents: tuple[FeatureMeasurement, ...]
    combinations: tuple[FeatureMeasurement, ...]
    # For the scatter plot: a 2 × n sample of (left, right) from the rest, and one from the class.
    points: tuple[np.ndarray, np.ndarray]

    @property
    def features(self) -> list[Derived]:
        """The combinations, in the form that `prepare(derived=...)` takes."""
        return [operation.create_feature(self.left, self.right) for operation in OPERATIONS]

    @property
    def distances(self) -> pd.Series:
        """The distances of both parents, then of the five combinations."""
        measurements = (*self.parents, *self.combinations)
        return pd.Series(
            [self.get_distance(measurement) for measurement in measurements],
            [measurement.name for measurement in measurements],
            name="distance",
        )

    @property
    def candidates(self) -> pd.DataFrame:
        """One row per combination. `gain` is over the better parent, on the combination's non-missing rows."""
        class_index = self.partition.compared_codes.index(self.class_code)
        rows = [
            {
                **{field: getattr(feature, field) for field in ("left", "op", "right", "formula")},
                "distance": measurement.distances[class_index],
                "parent_distance": measurement.parent_distances[class_index],
                "gain": measurement.distances[class_index] - measurement.parent_distances[class_index],
                "missing": measurement.n_missing,
                "zero_denominators": measurement.n_zero_denominators,
            }
            for feature, measurement in zip(self.features, self.combinations, strict=True)
        ]
        return pd.DataFrame(rows)

    def get_distance(self, measurement: FeatureMeasurement) -> float:
        return float(measurement.distances[self.partition.compared_codes.index(self.class_code)])

    @property
    def best(self) -> Derived | None:
        """The combination with the largest gain, if that reaches MIN_GAIN and its coverage reaches MIN_COVERAGE."""
        gains = compute_eligible_gains(self.combinations, self.partition)[
            :, self.partition.compared_codes.index(self.class_code)
        ]
        return self.features[find_best_index(gains)] if gains.max() >= MIN_GAIN else None

    @property
    def summary(self) -> str:
        label = quote_name(self.partition.labels[self.class_code])
        if (best := self.best) is None:
            return (
                f"No combination of {format_names([self.left, self.right])} does clearly better than both for {label}."
            )
        row = self.candidates.iloc[self.features.index(best)]
        return (
            f"{quote_name(best.formula)} does best for {label}, with a distance of {row['distance']:.2f} "
            f"against {row['parent_distance']:.2f} for the better of its parts."
        )

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """`columns` holds the formulas of the combinations concerned."""
        diagnostics = [
            Diagnostic(
                "zero_denominator",
                t"{quote_name(combination.name)} divides by zero in "
                t"{format_count(combination.n_zero_denominators, 'row')}, and is missing there.",
                columns=(combination.name,),
            )
            for combination in self.combinations
            if combination.n_zero_denominators
        ]
        if names := tuple(
            measurement.name for measurement in self.combinations if is_too_incomplete(measurement, self.partition)
        ):
            message = t"Missing in over {1 - MIN_COVERAGE:.0%} of the rows, too many to count: {format_names(names)}."
            diagnostics.append(Diagnostic("low_coverage", message, columns=names))
        return diagnostics

    @property
    def notes(self) -> list[str]:
        return list(map(format_diagnostic, self.diagnostics))

    def __repr__(self) -> str:
        table = self.candidates[["formula", "distance", "parent_distance", "gain", "missing"]]
        return "\n".join([self.summary, table.to_string(index=False, float_format=format_number), *self.notes])


def is_too_incomplete(measurement: FeatureMeasurement, partition: ClassPartition) -> bool:
    return measurement.n_missing > (1 - MIN_COVERAGE + TIE_TOLERANCE) * len(partition.codes)


def compute_eligible_gains(combinations: tuple[FeatureMeasurement, ...], partition: ClassPartition) -> np.ndarray:
    """Return the gains as combinations × compared classes, with 0 for a combination below MIN_COVERAGE."""
    gains = [
        (measurement.distances - measurement.parent_distances) * (not is_too_incomplete(measurement, partition))
        for measurement in combinations
    ]
    return np.nan_to_num(gains)
