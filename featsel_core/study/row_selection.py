"""The rows that a study retains, and the number dropped for each reason."""

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_names, quote_name
from featsel_core.study.cleaning import ColumnCleaner, get_missing_codes, mask_missing_codes
from featsel_core.study.filters import compute_filter_mask, describe_filter
from featsel_core.study.gross_errors import find_gross_errors
from featsel_core.study.rows import RowSubset
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from featsel_core.study.target import Target
from featsel_core.study.variables import Numeric

MAX_AUTO_DROP_FRACTION = 0.05
MIN_ROWS = 3


class RowMaskBuilder:
    """Drop rows in stages, adding each stage's row count to `dropped_counts` under its reason."""

    def __init__(self, n_rows: int, dropped_counts: dict[str, int]) -> None:
        self.rows = RowSubset(n_rows)
        self._retained_mask = np.ones(n_rows, bool)
        self._dropped_counts = dropped_counts

    def drop_rows(self, mask: np.ndarray, reason: str, remedy: str) -> None:
        if not (count := int(np.count_nonzero(mask & self._retained_mask))):
            return
        self._retained_mask &= ~mask
        self.rows = RowSubset.from_mask(self._retained_mask)
        self._dropped_counts[reason] = self._dropped_counts.get(reason, 0) + count
        if self.rows.count < MIN_ROWS:
            raise InputError(
                f"Only {format_count(self.rows.count, 'row')} would be left after dropping those {reason}, "
                f"and at least {MIN_ROWS} are needed.",
                remedy,
            )


def select_eligible_rows(
    source: Source, settings: PrepareSettings, target: str, dropped_counts: dict[str, int]
) -> tuple[RowSubset, RowSubset, np.ndarray]:
    """Return the rows that have a target value, the eligible rows, and the table indices of the target's gross errors.

    An eligible row also passes `missing_codes` and `filters`, and its target is no gross error.
    """
    if source.n_rows < MIN_ROWS:
        raise InputError(
            f"The table has only {format_count(source.n_rows, 'row')}.", f"Open one with at least {MIN_ROWS}."
        )
    builder, column = RowMaskBuilder(source.n_rows, dropped_counts), source.get_column(target)
    if column.n_missing:
        reason = f"with no value for the target {quote_name(target)}"
        builder.drop_rows(column.missing_mask, reason, "Choose another target.")
    labelled_rows = builder.rows
    if codes := get_missing_codes(settings, target):
        reason = f"where the target {quote_name(target)} holds a code for missing"
        builder.drop_rows(mask_missing_codes(column, codes).missing_mask, reason, "Remove that code.")
    if (exposure := settings.exposure) is not None:
        variable = mask_missing_codes(source.get_column(exposure), get_missing_codes(settings, exposure))
        reason = f"with no value for the exposure {quote_name(exposure)}"
        builder.drop_rows(variable.missing_mask, reason, "Choose another exposure.")
    for rule in settings.filters:
        variable = mask_missing_codes(source.get_column(rule.column), get_missing_codes(settings, rule.column))
        reason = f"outside the filter {describe_filter(rule)}"
        builder.drop_rows(~compute_filter_mask(variable, rule), reason, "Widen or remove it.")
    error_indices = _find_target_errors(source, settings, target, builder.rows)
    if len(error_indices):
        error_mask = np.zeros(source.n_rows, bool)
        error_mask[error_indices] = True
        builder.drop_rows(error_mask, f"with a gross error in the target {quote_name(target)}", "Keep the outliers.")
    return labelled_rows, builder.rows, error_indices


def _find_target_errors(source: Source, settings: PrepareSettings, target: str, rows: RowSubset) -> np.ndarray:
    def find_errors(name: str) -> np.ndarray:
        variable = source.get_column(name).select_rows(rows)
        indices = find_gross_errors(variable) if isinstance(variable, Numeric) else None
        if indices is None:
            return np.empty(0, np.intp)
        return indices if rows.indices is None else rows.indices[indices]

    def get_errors(name: str) -> np.ndarray:
        return source.cache.get_or_compute("target errors", (name, rows.key), lambda: find_errors(name))

    has_class_codes = (
        settings.target_type == "classes" or target in settings.categorical or settings.positive_class is not None
    )
    if settings.outliers != "auto" or has_class_codes:
        return np.empty(0, np.intp)
    # An extreme count is expected where the exposure is extreme too.
    return (
        get_errors(target)
        if settings.exposure is None
        else np.setdiff1d(get_errors(target), get_errors(settings.exposure))
    )


def select_retained_rows(
    cleaner: ColumnCleaner, features: list[str], target: Target, dropped_counts: dict[str, int]
) -> tuple[RowSubset, RowSubset]:
    """Return the eligible rows that remain after the "drop" policies, and those that also remain after "auto"."""
    builder = RowMaskBuilder(cleaner.rows.count, dropped_counts)
    columns = {name: cleaner.get_cleaned(name) for name in features}
    if cleaner.settings.outliers == "drop":
        outlier_mask = np.zeros(cleaner.rows.count, bool)
        names = [name for name in features if columns[name].outlier_indices is not None]
        for name in names:
            outlier_mask[columns[name].outlier_indices] = True
        reason = f"with an outlier in {format_names(names, conjunction='or')}"
        builder.drop_rows(outlier_mask, reason, "Keep or clip the outliers instead.")

    # A categorical column drops rows only under its own "drop" policy.
    policies = {
        name: cleaner.get_missing_policy(name)
        for name, column in columns.items()
        if (isinstance(column.variable, Numeric) or cleaner.column_policies.get(name) == "drop")
        and column.variable.n_missing
    }

    # Dropping the rows that a missing indicator marks would make it constant.
    for name in cleaner.settings.missing_indicators:
        if policies.get(name) == "auto":
            policies[name] = "regression"

    def drop_incomplete_rows(policy: str) -> None:
        if names := [name for name in policies if policies[name] == policy]:
            incomplete_mask = np.zeros(cleaner.rows.count, bool)
            for name in names:
                incomplete_mask |= columns[name].variable.missing_mask
            if policy == "auto" and not _is_droppable(builder.rows, incomplete_mask, target):
                return
            reason = f"with a missing value in {format_names(names, conjunction='or')}"
            builder.drop_rows(incomplete_mask, reason, "Fill the missing values, or exclude those columns.")

    drop_incomplete_rows("drop")
    observed_rows = builder.rows
    drop_incomplete_rows("auto")
    return observed_rows, builder.rows


def _is_droppable(rows: RowSubset, incomplete_mask: np.ndarray, target: Target) -> bool:
    """Return whether the incomplete rows are at most MAX_AUTO_DROP_FRACTION of `rows`, and of every class."""
    strata = (
        rows.take_values(target.response.values).astype(np.intp) if target.classes else np.zeros(rows.count, np.intp)
    )
    return bool(
        (np.bincount(strata, rows.take_values(incomplete_mask)) <= MAX_AUTO_DROP_FRACTION * np.bincount(strata)).all()
    )
