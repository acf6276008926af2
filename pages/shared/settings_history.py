"""The settings of earlier tables and targets, so that a change of either loses none. It holds no table data."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from featsel_core.base.errors import InputError
from featsel_core.export.settings_restore import restore_settings
from featsel_core.settings import Settings
from featsel_core.study.reconciliation import reconcile_settings, replace_target
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source

MAX_TABLE_COUNT = 20


class TableSettings(NamedTuple):
    title: str
    settings: Settings
    undo_stack: tuple[PrepareSettings, ...]


class _TargetChange(NamedTuple):
    before: Settings
    after: PrepareSettings


@dataclass
class SettingsHistory:
    # By column names, with the most recent last.
    _tables: dict[frozenset[str], TableSettings] = field(default_factory=dict)
    # By the target that was replaced.
    _target_changes: dict[str | None, _TargetChange] = field(default_factory=dict)

    def record_table(self, names: Iterable[str], entry: TableSettings) -> None:
        key = frozenset(names)
        self._tables.pop(key, None)
        self._tables[key] = entry
        if len(self._tables) > MAX_TABLE_COUNT:
            del self._tables[next(iter(self._tables))]

    def find_closest_table(self, names: Iterable[str]) -> TableSettings | None:
        """Return the entry whose column names have the largest non-zero Jaccard index; the most recent wins a tie."""
        key = frozenset(names)
        overlapping = [other for other in reversed(self._tables) if other & key]
        if not overlapping:
            return None
        return self._tables[max(overlapping, key=lambda other: len(other & key) / len(other | key))]

    def change_target(self, source: Source, settings: Settings, target: str | None) -> tuple[Settings, list[str]]:
        """Return the settings for `target`, with those that were reset when it was last replaced, and notes."""
        prepare = replace_target(source, settings.prepare, target)
        self._target_changes[settings.prepare.target] = _TargetChange(settings, prepare)
        change = self._target_changes.get(target) if target is not None else None
        notes = [
            f"The feature “{feature.formula}” is built on the target, so it is left out until you change back."
            for feature in settings.prepare.derived
            if feature not in prepare.derived
        ]
        if change is None:
            return settings.replace(prepare=prepare, separation=settings.separation.replace(as_classes=None)), notes
        for name, value in change.before.prepare:
            # A field that the user has changed in the meantime keeps its new value.
            if name != "target" and getattr(prepare, name) == getattr(change.after, name) != value:
                with suppress(InputError):
                    prepare = prepare.replace(**{name: value})
        separation = settings.separation.replace(as_classes=change.before.separation.as_classes)
        restored, restore_notes = restore_settings(source, settings.replace(prepare=prepare, separation=separation))
        return restored, [*notes, *restore_notes]


def reconcile_undo_stack(source: Source, entry: TableSettings, current: PrepareSettings) -> list[PrepareSettings]:
    """Return the undo stack of `entry` for `source`, without the steps that no longer change anything."""
    steps = [*(reconcile_settings(source, step)[0] for step in entry.undo_stack), current]
    return [step for step, next_step in pairwise(steps) if step != next_step]
