"""The transfer of settings and undo steps from earlier tables to a newly opened one."""

from dataclasses import replace

from featsel_core.export.settings_restore import restore_settings
from featsel_core.io.samples import SAMPLES
from featsel_core.io.table import Table
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from pages.shared.settings_history import TableSettings, reconcile_undo_stack
from pages.shared.workspace import Upload, Workspace


def get_sample_settings(name: str) -> Settings:
    return DEFAULTS.replace(prepare=PrepareSettings(target=SAMPLES[name].target))


def create_workspace(
    origin: str | Upload,
    table: Table | None,
    source: Source,
    settings: Settings,
    current: Workspace | None,
    carry_settings: bool = True,
) -> Workspace:
    """Return the workspace that replaces `current`. `settings` apply if no earlier table shares a column."""
    if current is None:
        return Workspace(origin, table, source, settings)
    _record_settings(current)
    workspace = Workspace(origin, table, source, settings, history=current.history, previous=_select_previous(current))
    if not carry_settings:
        return workspace
    if (entry := current.history.find_closest_table(source.names)) is not None:
        _apply_entry(workspace, entry)
    elif _has_user_settings(current):
        workspace.notes.append(f"This table shares no column with {current.title}, so it starts from the defaults.")
    return workspace


def swap_with_previous(current: Workspace) -> Workspace | None:
    if current.previous is None:
        return None
    _record_settings(current)
    return replace(current.previous, previous=_detach_workspace(current), notes=[])


def _apply_entry(workspace: Workspace, entry: TableSettings) -> None:
    source, is_same_table = workspace.source, entry.title == workspace.title
    # A sample opens on its own target, unless the entry is that sample's.
    keeps_target = is_same_table and entry.settings.prepare.target in source
    target = None if keeps_target else workspace.settings.prepare.target
    settings, notes = restore_settings(source, entry.settings.replace(read=workspace.settings.read), target)
    if not settings.compare.own:
        settings = settings.replace(compare=DEFAULTS.compare)
    workspace.settings = settings
    workspace.undo_stack.extend(reconcile_undo_stack(source, entry, settings.prepare))
    if notes or not is_same_table:
        workspace.notes += [f"Your choices for {entry.title} were kept{', except as follows' * bool(notes)}.", *notes]


def _has_user_settings(workspace: Workspace) -> bool:
    initial = get_sample_settings(workspace.origin) if isinstance(workspace.origin, str) else DEFAULTS
    return workspace.settings.replace(read=DEFAULTS.read) != initial or bool(workspace.undo_stack)


def _record_settings(workspace: Workspace) -> None:
    if _has_user_settings(workspace):
        entry = TableSettings(workspace.title, workspace.settings, tuple(workspace.undo_stack))
        workspace.history.record_table(workspace.source.names, entry)


def _select_previous(current: Workspace) -> Workspace | None:
    """A sample can be reopened from the sidebar, so it never displaces an upload."""
    if isinstance(current.origin, Upload):
        return _detach_workspace(current)
    if current.previous is not None and isinstance(current.previous.origin, Upload):
        return current.previous
    return _detach_workspace(current) if _has_user_settings(current) else None


def _detach_workspace(workspace: Workspace) -> Workspace:
    return replace(workspace.copy_without_results(), previous=None)
