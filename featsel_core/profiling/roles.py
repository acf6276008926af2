"""Convert between a column's role and the `exclude`, `include`, `lock` and `categorical` settings."""

from collections.abc import Iterable

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.reconciliation import replace_target
from featsel_core.study.roles import find_set_aside_reason
from featsel_core.study.settings import PrepareSettings

USE, EXCLUDE, CATEGORICAL, LOCK, SET_ASIDE, TARGET = ROLES = (
    "use",
    "exclude",
    "treat as categorical",
    "lock in",
    "set aside",
    "target",
)


def get_roles(profiler: ColumnProfiler, set_aside_names: Iterable[str]) -> list[str]:
    settings = profiler.settings
    # Later entries take precedence.
    roles: dict[str | None, str] = {
        **dict.fromkeys(settings.categorical, CATEGORICAL),
        **dict.fromkeys(set_aside_names, SET_ASIDE),
        **dict.fromkeys(settings.lock, LOCK),
        **dict.fromkeys(settings.exclude, EXCLUDE),
        settings.target: TARGET,
    }
    return [roles.get(name, USE) for name in profiler.names]


def assign_role(profiler: ColumnProfiler, settings: PrepareSettings, name: str, role: str) -> PrepareSettings:
    source = profiler.source
    if role == TARGET:
        if name not in source:
            raise InputError(
                f"{quote_name(name)} is computed from other columns.", "Choose a column of the file as target."
            )
        return replace_target(source, settings, name)
    if role != SET_ASIDE:
        # Any other role replaces that of the exposure or the group column.
        if name == settings.exposure:
            settings = settings.replace(exposure=None)
        if name == settings.group_by or (profiler.study and name == profiler.study.group_by and role != EXCLUDE):
            settings = settings.replace(group_by=False)
    if name == settings.target:
        if role not in (USE, CATEGORICAL):
            raise InputError(f"{quote_name(name)} is the target.", "Choose another target first.")
        settings = settings.replace(target_type="auto", exposure=None, log_target=False, positive_class=None)
    is_set_aside = name != settings.target and _is_set_aside_by_rules(profiler, name, role == CATEGORICAL)
    membership = {
        "exclude": role == EXCLUDE or (role == SET_ASIDE and not is_set_aside),
        "include": role in (USE, CATEGORICAL) and is_set_aside,
        "lock": role == LOCK,
        "categorical": role == CATEGORICAL or (role in (LOCK, EXCLUDE) and name in settings.categorical),
    }
    other_names = {setting: [other for other in getattr(settings, setting) if other != name] for setting in membership}
    return settings.replace(**{setting: names + [name] * membership[setting] for setting, names in other_names.items()})


def _is_set_aside_by_rules(profiler: ColumnProfiler, name: str, as_categorical: bool) -> bool:
    # Only the study detects a column that becomes constant after pooling levels or dropping rows.
    reason = profiler.study.set_aside_reasons.get(name) if profiler.study else None
    if reason and reason.code == "constant" and not as_categorical:
        return True
    settings = profiler.eligible.settings.replace(categorical=[name] * as_categorical)
    try:
        return find_set_aside_reason(ColumnCleaner(profiler.source, profiler.eligible.rows, settings), name) is not None
    except InputError:
        # A column with invalid cleaning settings can still be assigned a role.
        return False
