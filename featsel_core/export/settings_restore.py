"""Application of saved settings to a table that may have changed. Inapplicable settings are dropped with a note."""

from collections.abc import Callable
from typing import Any

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_names, quote_name
from featsel_core.io.settings import ReadSettings
from featsel_core.io.table import Table
from featsel_core.methods.separation.partition import partition_target
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.filters import describe_filter
from featsel_core.study.generated import get_generated_columns
from featsel_core.study.reconciliation import reconcile_settings, replace_target
from featsel_core.study.settings import Derived, PrepareSettings, RowFilter
from featsel_core.study.source import Source
from featsel_core.study.study import Study

MAX_LISTED_NAMES = 100

# Settings that others depend on are applied first: log_target may need a missing code or a filter.
_PREREQUISITES = (
    "missing_codes",
    "missing_codes_by_column",
    "filters",
    "date_parts",
    "missing_indicators",
    "derived",
    "categorical",
    "exclude",
    "outliers",
    "target_type",
)


def read_with_saved_options(
    read: Callable[[ReadSettings], Table], saved: Settings
) -> tuple[Table, ReadSettings, list[str]]:
    """Return the table, the options used and notes. Options are dropped if reading fails or loses the saved target."""
    results, errors, reason = [], [], ""
    for options in dict.fromkeys([saved.read, saved.read.replace(sheet=None), DEFAULTS.read]):
        try:
            table = read(options)
        except InputError as error:
            errors.append(error)
            reason = reason or error.problem
            continue
        unused = [name for name, value in saved.read if value != getattr(options, name)]
        notes = [f"The file was read without the saved {format_names(unused)}. {reason}"] if unused else []
        if saved.prepare.target is None or saved.prepare.target in table.frame.columns:
            return table, options, notes
        results.append((table, options, notes))
        reason = reason or f"Read as saved, it has no column {quote_name(saved.prepare.target)}."
    if not results:
        raise errors[0]
    return results[0]


def restore_settings(source: Source, saved: Settings, target: str | None = None) -> tuple[Settings, list[str]]:
    """Return the settings that apply to `source`, and a note on each other one. `target` overrides the saved one."""
    prepare, missing_names = reconcile_settings(source, saved.prepare)
    known_names = {*source.names, *get_generated_columns(source, prepare)}
    user_selection = [name for name in saved.compare.own if name in known_names]
    missing_names = list(
        dict.fromkeys([*missing_names, *(name for name in saved.compare.own if name not in known_names)])
    )
    notes = []
    if missing_names:
        notes.append(
            f"Not in this table: {format_names(missing_names, MAX_LISTED_NAMES)}. "
            f"The choices about {'it' if len(missing_names) == 1 else 'them'} were left out."
        )
    if non_dates := [
        name for name in saved.prepare.date_parts if name in known_names and name not in prepare.date_parts
    ]:
        notes.append(f"No longer dates, so their parts were left out: {format_names(non_dates, MAX_LISTED_NAMES)}.")

    settings = saved.replace(compare=saved.compare.replace(own=user_selection))
    if target is not None and target != prepare.target:
        prepare = replace_target(source, prepare, target)
        settings = settings.replace(separation=saved.separation.replace(as_classes=None))
    if _find_problem(source, prepare):
        prepare = _keep_valid_settings(source, prepare, notes)
    if settings.separation.as_classes and not _find_problem(source, prepare):
        try:
            partition_target(Study(source, prepare).observed, settings.separation)
        except InputError as error:
            notes.append(f"Left out: taking the target’s values as classes. {error.problem}")
            settings = settings.replace(separation=saved.separation.replace(as_classes=None))
    return settings.replace(prepare=prepare), notes


def _keep_valid_settings(source: Source, requested: PrepareSettings, notes: list[str]) -> PrepareSettings:
    """Start from the target alone, and add each value of `requested` with which a Study can still be created."""
    accepted, rejection_notes = PrepareSettings(target=requested.target), []
    for setting in dict.fromkeys([*_PREREQUISITES, *PrepareSettings.model_fields]):
        value = getattr(requested, setting)
        if value == getattr(accepted, setting):
            continue
        if not _find_problem(source, candidate := accepted.replace(**{setting: value})):
            accepted = candidate
            continue
        is_list = isinstance(value, tuple)
        for item in value if is_list else [value]:
            candidate = accepted.replace(**{setting: (*getattr(accepted, setting), item) if is_list else item})
            if problem := _find_problem(source, candidate):
                rejection_notes.append(f"Left out: {_describe_setting(setting, item)}. {problem}")
            else:
                accepted = candidate
    if _find_problem(source, accepted):
        # The target itself is missing or invalid. Keep the other settings for the next target.
        return requested
    notes += rejection_notes
    return accepted


def _find_problem(source: Source, settings: PrepareSettings) -> str | None:
    try:
        Study(source, settings)
    except InputError as error:
        return error.problem
    return None


def _describe_setting(setting: str, item: Any) -> str:
    if isinstance(item, RowFilter):
        return f"the filter {describe_filter(item)}"
    if isinstance(item, Derived):
        return f"the feature {quote_name(item.formula)}"
    name = quote_name(setting.replace("_", " "))
    if isinstance(item, bool):
        return f"the setting {name}"
    return f"the setting {name} for {quote_name(item[0] if isinstance(item, tuple) else item)}"
