"""The result of `separation`."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.methods.separation.settings import SeparationSettings
from featsel_core.stats.ranking import TIE_TOLERANCE, argsort_descending

SELECTED, ABOVE_CHANCE, NEITHER = BANDS = ("selected", "above chance only", "neither")


@dataclass(frozen=True, eq=False, repr=False)
class SeparationResult:
    """Every Series and DataFrame is sorted by descending distance."""

    settings: SeparationSettings
    features: tuple[str, ...]
    partition: ClassPartition
    # Features, in file order, × compared classes.
    _distances: np.ndarray
    _chance_levels: np.ndarray
    _row_counts: np.ndarray
    # How the chance levels allow for dependent rows; empty for independent ones.
    dependence_note: str = ""

    @property
    def distances(self) -> pd.Series:
        """For a multiclass target, the maximum over the classes above their chance level, or over all if none is."""
        return self._build_series(self._distances, "distance")

    @property
    def chance(self) -> pd.Series:
        """The critical distance of each column, at a family-wise error rate of about 5%."""
        return self._build_series(self._chance_levels, "chance")

    @property
    def classes(self) -> pd.Series:
        """The row count of each class."""
        return pd.Series(self.partition.sizes, index=list(self.partition.names), name="rows")

    @property
    def by_class(self) -> pd.DataFrame:
        """One-versus-rest distances, columns × classes."""
        return self._build_frame(self._distances)

    @property
    def chance_by_class(self) -> pd.DataFrame:
        return self._build_frame(self._chance_levels)

    def selected(self, threshold: float | None = None, beat_chance: bool | None = None) -> list[str]:
        """Return the columns above `threshold` and, if `beat_chance`, their chance level. None uses the settings."""
        result = self.replace_rule(threshold, beat_chance)
        order, class_indices = result._rank_features(result.settings.beat_chance)
        return [self.features[index] for index in order[result._compute_selection_mask()[order, class_indices]]]

    def replace_rule(self, threshold: float | None = None, beat_chance: bool | None = None) -> Self:
        """Return the same distances with another selection rule."""
        rule = {"threshold": threshold, "beat_chance": beat_chance}
        changes = {name: value for name, value in rule.items() if value is not None}
        return replace(self, settings=self.settings.replace(**changes)) if changes else self

    @property
    def table(self) -> pd.DataFrame:
        """One row per column, for the class that determines its band: column, class, distance, chance, rows, band."""
        indices = order, class_indices = self._rank_features(self.settings.beat_chance)
        is_significant = self._compute_significance_mask()[order].any(axis=1)
        return pd.DataFrame(
            {
                "column": [self.features[index] for index in order],
                "class": [self.partition.names[self.partition.compared_codes[column]] for column in class_indices],
                "distance": self._distances[indices],
                "chance": self._chance_levels[indices],
                "rows": self._row_counts[order],
                "band": np.where(
                    self._compute_selection_mask()[indices], SELECTED, np.where(is_significant, ABOVE_CHANCE, NEITHER)
                ),
            }
        )

    @property
    def contrast(self) -> str:
        """The compared classes, as a phrase for `summary`."""
        if self.partition.is_multiclass:
            return f"one of the {len(self.partition.names)} classes from the rest"
        return f"{quote_name(self.partition.labels[self.partition.compared_codes[0]])} from the rest"

    @property
    def summary(self) -> str:
        feature_count, threshold = len(self.features), format_number(self.settings.threshold)
        if selected := self.selected():
            verb = "tells" if len(selected) == 1 else "tell"
            rule = "" if self.settings.beat_chance else ", by the threshold alone"
            return (
                f"{len(selected):,} of {format_count(feature_count, 'column')} {verb} {self.contrast}{rule}: "
                f"{format_names(selected, 3)}."
            )
        if significant_names := self.selected(0, True):
            verb = "beats" if len(significant_names) == 1 else "beat"
            return (
                f"No column is selected at a threshold of {threshold}, "
                f"but {format_names(significant_names, 3)} {verb} chance."
            )
        return f"No column tells {self.contrast} better than chance would."

    @property
    def notes(self) -> list[str]:
        notes = self.partition.notes
        if incomplete_names := [
            self.features[index] for index in np.flatnonzero(np.isnan(self._distances).any(axis=1))
        ]:
            notes.append(
                f"Some class has no value at all in {format_names(incomplete_names)}, so it has no distance there. "
                "The blanks themselves may tell the classes apart."
            )
        if self.dependence_note:
            notes.append(self.dependence_note)
        if self.settings.scale == "class_minmax":
            notes.append("Scaling each class to its own range removes any shift between them. Trust the rank scale.")
        return notes

    def __repr__(self) -> str:
        table = self.table.to_string(index=False, max_rows=40, float_format=format_number)
        return "\n".join([self.summary, table, *self.notes])

    def _compute_significance_mask(self) -> np.ndarray:
        return (self._distances > self._chance_levels) & self.partition.eligible_mask

    def _compute_selection_mask(self) -> np.ndarray:
        exceeds_threshold = self._distances > self.settings.threshold * (1 + TIE_TOLERANCE)
        return exceeds_threshold & (
            self._compute_significance_mask() if self.settings.beat_chance else self.partition.eligible_mask
        )

    def _rank_features(self, beat_chance: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Return the feature indices by descending distance, and the index of the class that gives each distance."""
        is_significant = self._compute_significance_mask() & beat_chance
        eligible_mask = np.where(
            is_significant.any(axis=1, keepdims=True), is_significant, self.partition.eligible_mask
        )
        scores = np.where(eligible_mask, np.nan_to_num(self._distances, nan=-1), -2)
        max_scores = scores.max(axis=1, keepdims=True)
        class_indices = (scores >= max_scores - TIE_TOLERANCE * np.abs(max_scores)).argmax(axis=1)
        order = argsort_descending(max_scores[:, 0])
        return order, class_indices[order]

    def _build_series(self, values: np.ndarray, name: str) -> pd.Series:
        order, class_indices = self._rank_features()
        return pd.Series(values[order, class_indices], index=[self.features[index] for index in order], name=name)

    def _build_frame(self, values: np.ndarray) -> pd.DataFrame:
        order, _ = self._rank_features()
        classes = [self.partition.names[code] for code in self.partition.compared_codes]
        return pd.DataFrame(values[order], index=[self.features[index] for index in order], columns=classes)
