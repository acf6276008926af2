"""Adaptation of existing settings to another table or target."""

from featsel_core.study.generated import get_generated_columns
from featsel_core.study.settings import Derived, PrepareSettings
from featsel_core.study.source import Source

# The settings that describe one target.
_TARGET_DEFAULTS = frozendict(target_type="auto", exposure=None, positive_class=None, log_target=False)
# The settings that name a single column.
_COLUMN_ROLES = ("exposure", "order_by", "group_by")


def reconcile_settings(source: Source, settings: PrepareSettings) -> tuple[PrepareSettings, list[str]]:
    """Return `settings` without its references to absent columns, and the names of those columns."""
    known_names, absent_names = set(source.names), dict[str, None]()

    def check_exists(name: str) -> bool:
        if name not in known_names:
            absent_names[name] = None
        return name in known_names

    if settings.target is not None and not check_exists(settings.target):
        settings = settings.replace(target=None, **_TARGET_DEFAULTS)
    filters = [rule for rule in settings.filters if check_exists(rule.column)]
    absent_roles = {
        role: None
        for role in _COLUMN_ROLES
        if isinstance(name := getattr(settings, role), str) and not check_exists(name)
    }
    date_parts = [name for name in settings.date_parts if check_exists(name) and name in source.find_date_columns()]
    indicators = [name for name in settings.missing_indicators if check_exists(name)]
    features = settings.derived
    settings = settings.replace(
        filters=filters, date_parts=date_parts, missing_indicators=indicators, derived=(), **absent_roles
    )

    known_names.update(get_generated_columns(source, settings))
    retained_features: list[Derived] = []
    for feature in features:
        operands = feature.left, feature.right
        absent_operands = [name for name in operands if not check_exists(name)]
        if not absent_operands and settings.target not in operands:
            retained_features.append(feature)
            settings = settings.replace(derived=retained_features)
            known_names.update(get_generated_columns(source, settings))

    roles = {
        role: list(filter(check_exists, getattr(settings, role)))
        for role in ("exclude", "include", "categorical", "lock")
    }
    by_column = {
        setting: [entry for entry in getattr(settings, setting) if check_exists(entry[0])]
        for setting in ("missing_by_column", "missing_codes_by_column")
    }
    return settings.replace(**roles, **by_column), list(absent_names)


def replace_target(source: Source, settings: PrepareSettings, target: str | None) -> PrepareSettings:
    """Return `settings` for `target`, without the entries that describe the old target or use the new one."""
    roles = {
        role: [name for name in getattr(settings, role) if name != target]
        for role in ("exclude", "include", "lock", "missing_indicators")
    }
    cleared_roles = {role: None for role in _COLUMN_ROLES if getattr(settings, role) == target}
    updated = settings.replace(target=target, **(_TARGET_DEFAULTS | cleared_roles), **roles)
    return reconcile_settings(source, updated)[0]
