"""The structure of the rows: what the settings declare, completed by detection."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.splitters import group_detection, order_detection
from featsel_core.study.splitters.duplicate_detection import detect_duplicates
from featsel_core.study.splitters.sample import LabelledTable
from featsel_core.study.splitters.series_detection import find_series_column
from featsel_core.study.splitters.structure import MIN_GROUP_COUNT, Grouping, Ordering, count_groups, encode_groups

# Each of five folds needs a group.
MIN_DECLARED_GROUP_COUNT = 5


@dataclass(frozen=True, eq=False)
class RowStructure:
    grouping: Grouping | None
    ordering: Ordering | None
    warnings: tuple[Diagnostic, ...]


def detect_structure(table: LabelledTable, cleaner: ColumnCleaner, features: Sequence[str]) -> RowStructure:
    """`features` are the usable columns of the source. Detection finds at most one grouping and one ordering."""
    settings = cleaner.settings
    ineligible_names = {table.target, settings.exposure, settings.order_by, *settings.exclude}
    names = [name for name in table.source.names if name not in ineligible_names]
    forced_names = {*settings.include, *settings.lock}
    candidates = [name for name in names if name not in forced_names]
    time_columns = _get_time_columns(table, settings)

    def count_eligible_groups(grouping: Grouping) -> int:
        return count_groups(cleaner.rows.take_values(grouping.codes))

    grouping, warnings = None, []
    if isinstance(settings.group_by, str):
        table.source.check_column(settings.group_by)
        reason = t"The rows are grouped by {quote_name(settings.group_by)}"
        grouping = group_detection.create_grouping(table, settings.group_by, reason)
        warnings = _check_declared_groups(settings.group_by, count_eligible_groups(grouping))
    elif settings.group_by is None:
        unit_columns = group_detection.find_unit_columns(table, candidates)
        grouping = _detect_grouping(table, unit_columns, candidates, features, time_columns)
        # Filters can leave too few of the groups.
        if grouping is not None and count_eligible_groups(grouping) < MIN_GROUP_COUNT:
            grouping = None
        if unit_columns and (grouping is None or not grouping.affects_tests):
            count = count_groups(cleaner.rows.take_values(encode_groups(table.source, unit_columns[0])))
            # With two values, a column such as `Student` is a flag.
            warnings = [_warn_of_ungrouped_units(unit_columns[0], count)] if count > 2 else []

    if grouping is not None and grouping.affects_tests:
        ordering = _resolve_order_of_groups(table, settings, grouping, time_columns)
        # Copies of a series are as autocorrelated as the series.
        if ordering is not None and grouping.column is None:
            grouping = None
    else:
        ordering = _resolve_order(table, settings, names, features, time_columns)
    return RowStructure(grouping, ordering, tuple(warnings))


def _get_time_columns(table: LabelledTable, settings: PrepareSettings) -> dict[str, bool]:
    if settings.order_by is None:
        time_columns = order_detection.find_time_columns(table)
        return {name: is_date for name, is_date in time_columns.items() if name != settings.group_by}
    if not isinstance(settings.order_by, str):
        return {}
    table.source.check_column(settings.order_by)
    if settings.order_by == table.target:
        raise InputError(
            f"The rows cannot be ordered by the target {quote_name(table.target)}.", "Choose a date or time column."
        )
    return {settings.order_by: True}


def _detect_grouping(
    table: LabelledTable,
    unit_columns: Sequence[str],
    candidates: Sequence[str],
    features: Sequence[str],
    time_columns: dict[str, bool],
) -> Grouping | None:
    if grouping := group_detection.detect_named_groups(table, unit_columns):
        return grouping
    duplicates = detect_duplicates(table, features)
    if duplicates is not None and duplicates.affects_tests:
        return duplicates
    for time_name in time_columns:
        name = find_series_column(table, time_name, candidates)
        if name is not None and group_detection.has_dependent_groups(table, name):
            reason = t"Each {quote_name(name)} has one row for each {quote_name(time_name)}, with similar targets"
            return group_detection.create_grouping(table, name, reason)
    return group_detection.detect_groups_by_attributes(table, candidates) or duplicates


def _declare_order(settings: PrepareSettings) -> Ordering | None:
    if isinstance(settings.order_by, str):
        reason = t"The rows are ordered by {quote_name(settings.order_by)}"
        return order_detection.create_ordering(settings.order_by, reason, is_time=True)
    if settings.order_by:
        return order_detection.create_ordering(None, t"The rows are in time order", is_time=True)
    return None


def _resolve_order_of_groups(
    table: LabelledTable, settings: PrepareSettings, grouping: Grouping, time_columns: dict[str, bool]
) -> Ordering | None:
    if settings.order_by is not None:
        return _declare_order(settings)
    within_groups = grouping.column and order_detection.detect_time_within_groups(table, time_columns, grouping.column)
    return within_groups or order_detection.detect_sorted_time(table, time_columns)


def _resolve_order(
    table: LabelledTable,
    settings: PrepareSettings,
    names: Sequence[str],
    features: Sequence[str],
    time_columns: dict[str, bool],
) -> Ordering | None:
    is_detected = settings.order_by is None
    ordering = order_detection.detect_sorted_time(table, time_columns) if is_detected else _declare_order(settings)
    for time_name, is_time in time_columns.items():
        if ordering is None or ordering.column == time_name:
            if (name := find_series_column(table, time_name, names)) is None:
                continue
            ordering = ordering or (
                order_detection.detect_time_within_groups(table, {time_name: is_time}, name)
                and order_detection.create_ordering(
                    time_name, t"Each {quote_name(name)} is a series in {quote_name(time_name)}", is_time
                )
            )
            if ordering is not None:
                return replace(ordering, series_column=name)
    if ordering is not None or not is_detected:
        return ordering
    return order_detection.detect_unsorted_time(table, time_columns) or order_detection.detect_file_order(
        table, features
    )


def _check_declared_groups(name: str, count: int) -> list[Diagnostic]:
    subject = f"{quote_name(name)} has only {format_count(count, 'group')}"
    if count < MIN_DECLARED_GROUP_COUNT:
        raise InputError(
            f"{subject}, too few groups to hold some out and test on the rest: at least {MIN_DECLARED_GROUP_COUNT} "
            "are needed.",
            "Use it as a categorical feature instead, or add rows from more groups.",
        )
    message = t"{subject}. That is too few groups for reliable tests and scores: only strong effects can be found."
    return [Diagnostic("few_groups", message, "warning", (name,))] if count < MIN_GROUP_COUNT else []


def _warn_of_ungrouped_units(name: str, count: int) -> Diagnostic:
    message = (
        t"Rows that share {quote_name(name)} have similar targets, but {count} are too few groups to treat as the "
        t"units (at least {MIN_GROUP_COUNT} are needed). The results hold for these {count} only, not for new ones."
    )
    return Diagnostic("few_groups", message, "warning", (name,))
