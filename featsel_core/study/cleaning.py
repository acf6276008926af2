"""Per-column cleaning on the eligible rows: those that have a target value and pass the filters."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.study.generated import compute_generated_column, get_generated_columns
from featsel_core.study.gross_errors import compute_error_limits, find_gross_errors
from featsel_core.study.levels import encode_levels
from featsel_core.study.rows import RowSubset
from featsel_core.study.settings import Derived, MissingPolicy, PrepareSettings, format_level
from featsel_core.study.source import Source
from featsel_core.study.variables import Categorical, Numeric, Variable


@dataclass(frozen=True, eq=False)
class CleanedColumn:
    variable: Variable
    n_filled: int = 0
    fill_value: float = np.nan
    # The gross errors under outliers="auto"; otherwise the rows beyond the fences, whether clipped or dropped.
    outlier_indices: np.ndarray | None = None


def get_missing_codes(settings: PrepareSettings, name: str) -> tuple[float, ...]:
    column_codes = (code for column, codes in settings.missing_codes_by_column if column == name for code in codes)
    return (*settings.missing_codes, *column_codes)


def mask_missing_codes(variable: Variable, codes: tuple[float, ...]) -> Variable:
    if not codes:
        return variable
    if isinstance(variable, Categorical):
        mask = variable.match_levels(map(format_level, codes))
        return replace(variable, codes=np.where(mask, -1, variable.codes)) if mask.any() else variable
    if variable.is_date:
        return variable
    mask = np.isin(variable.values, codes)
    return variable.replace_values(np.where(mask, np.nan, variable.values)) if mask.any() else variable


def assign_value(variable: Numeric, value: float, mask: np.ndarray) -> Numeric:
    return variable.replace_values(np.where(mask, value, variable.values))


def compute_fill_value(variable: Numeric, policy: MissingPolicy) -> float:
    """Return the constant with which `policy` fills missing values, or NaN if it has none."""
    if policy == "median" and variable.n_missing < len(variable.values):
        return float(np.median(variable.present_values))
    return {"mean": variable.mean, "zero": 0.0}.get(policy, np.nan)


def compute_fences(variable: Numeric, iqr_multiplier: float) -> tuple[float, float]:
    """Return Tukey's fences; infinite if the column is binary or its interquartile range is zero."""
    if variable.find_distinct_values(2) is not None:
        return -np.inf, np.inf
    low, high = np.quantile(variable.present_values, [0.25, 0.75])
    margin = iqr_multiplier * (high - low)
    return (low - margin, high + margin) if low < high else (-np.inf, np.inf)


class ColumnCleaner:
    def __init__(self, source: Source, rows: RowSubset, settings: PrepareSettings) -> None:
        self.source, self.rows, self.settings = source, rows, settings
        self.generated = get_generated_columns(source, settings)
        self.names = [*source.names, *self.generated]
        self.column_policies = dict(settings.missing_by_column)
        self._categorical_names = set(settings.categorical)
        self._outlier_key = settings.outliers, settings.outliers in ("clip", "drop") and settings.outlier_fence

    def get_missing_policy(self, name: str) -> MissingPolicy:
        return self.column_policies.get(name, self.settings.missing)

    def get_fill_policy(self, name: str) -> MissingPolicy:
        """A numeric column that is treated as categorical is filled only under its own policy."""
        if name in self._categorical_names:
            return self.column_policies.get(name, "auto")
        return self.get_missing_policy(name)

    def get_original_key(self, name: str) -> Hashable:
        definition = self.generated.get(name)
        if isinstance(definition, Derived):
            return name, definition.op, self.get_cleaned_key(definition.left), self.get_cleaned_key(definition.right)
        if definition is not None:
            return name, self.get_cleaned_key(definition.column)
        return name, self.rows.key, get_missing_codes(self.settings, name)

    def get_cleaned_key(self, name: str) -> Hashable:
        """Return a cache key: equal keys imply equal cleaned columns, across all studies of one table."""
        is_categorical = name in self._categorical_names
        return (
            self.get_original_key(name),
            self.get_missing_policy(name),
            name in self.column_policies,
            is_categorical,
            self._outlier_key,
        )

    def get_original(self, name: str) -> Variable:
        """Return the column with its missing codes masked and no other cleaning."""
        return self.source.cache_per_column(
            "original", self.get_original_key(name), lambda: self._compute_original(name)
        )

    def get_cleaned(self, name: str) -> CleanedColumn:
        """Return the column after outlier handling and imputation. Only constant fills are applied."""
        return self.source.cache_per_column("cleaned", self.get_cleaned_key(name), lambda: self._compute_cleaned(name))

    def get_encoded_levels(self, variable: Categorical, level_rows: RowSubset) -> Categorical:
        pool_rare = self.settings.pool_rare
        key = self.get_cleaned_key(variable.name), level_rows.key, pool_rare
        return self.source.cache_per_column("levels", key, lambda: encode_levels(variable, level_rows, pool_rare))

    def apply_learned_limits(self, variable: Numeric) -> Numeric:
        """Clip `variable`, or mask its gross errors, at the limits of the eligible rows' column of the same name."""
        original = self.get_original(variable.name)
        assert isinstance(original, Numeric)
        if self.settings.outliers == "clip":
            return variable.replace_values(
                np.clip(variable.values, *compute_fences(original, self.settings.outlier_fence))
            )
        if not self._screens_errors(variable.name):
            return variable
        low, high = compute_error_limits(original, self.get_cleaned(variable.name).outlier_indices)
        return assign_value(variable, np.nan, (variable.values < low) | (variable.values > high))

    def _compute_original(self, name: str) -> Variable:
        if (definition := self.generated.get(name)) is not None:
            return compute_generated_column(
                name, definition, self.get_original, lambda operand: self.get_cleaned(operand).variable
            )
        codes = get_missing_codes(self.settings, name)
        return mask_missing_codes(self.source.get_column(name).select_rows(self.rows), codes)

    def _compute_cleaned(self, name: str) -> CleanedColumn:
        original = self.get_original(name)
        if isinstance(original, Categorical):
            if self.column_policies.get(name, "auto") not in ("auto", "drop"):
                raise InputError(
                    f"{quote_name(name)} holds text, so its missing values cannot be filled with a number.",
                    "Keep them as a separate level (“auto”) or drop those rows (“drop”).",
                )
            return CleanedColumn(original)
        is_categorical, policy = name in self._categorical_names, self.get_fill_policy(name)
        variable, outlier_indices = (original, None) if is_categorical else self._handle_outliers(original)
        n_filled, value = 0, np.nan
        if 0 < variable.n_missing < len(variable.values) and not np.isnan(
            value := compute_fill_value(variable, policy)
        ):
            # "zero" states what a blank means, so it does not apply to a gross error.
            mask = (original if policy == "zero" else variable).missing_mask
            variable, n_filled = assign_value(variable, value, mask), int(np.count_nonzero(mask))
        return CleanedColumn(
            variable.to_categorical() if is_categorical else variable, n_filled, value, outlier_indices
        )

    def _screens_errors(self, name: str) -> bool:
        # A generated column is computed from columns that are already screened.
        return self.settings.outliers == "auto" and name not in self.generated

    def _handle_outliers(self, variable: Numeric) -> tuple[Numeric, np.ndarray | None]:
        if self._screens_errors(variable.name) and (error_indices := find_gross_errors(variable)) is not None:
            values = variable.values.copy()
            values[error_indices] = np.nan
            return variable.replace_values(values), error_indices
        if self.settings.outliers in ("auto", "keep"):
            return variable, None
        low, high = compute_fences(variable, self.settings.outlier_fence)
        outlier_indices = np.flatnonzero((variable.values < low) | (variable.values > high))
        if not len(outlier_indices):
            return variable, None
        if self.settings.outliers == "clip":
            return variable.replace_values(np.clip(variable.values, low, high)), outlier_indices
        return variable, outlier_indices
