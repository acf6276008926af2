"""Load a sample or a file into the workspace. A failed read leaves the workspace unchanged."""

import io
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.cli.initial_table import FILE_VARIABLE, read_initial_settings, read_initial_table
from featsel_core.export.settings_restore import read_with_saved_options, restore_settings
from featsel_core.io.reader import read_table
from featsel_core.io.samples import SAMPLES, load_sample
from featsel_core.io.settings import ReadSettings
from featsel_core.io.table import Table
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.reconciliation import reconcile_settings
from featsel_core.study.source import Source
from pages.shared import state, tab_session
from pages.shared.progress import show_progress
from pages.shared.session_cleanup import request_garbage_collection
from pages.shared.table_change import create_workspace, get_sample_settings, swap_with_previous
from pages.shared.workspace import ReadRequest, Upload, Workspace
from pages.shared.workspace_store import STORE

_FIRST_SAMPLE = next(iter(SAMPLES))


def open_sample(name: str) -> None:
    _set_workspace(_create_sample_workspace(name, st.session_state.get(state.WORKSPACE_KEY)))


def open_previous_table() -> None:
    if (workspace := swap_with_previous(state.get_workspace())) is not None:
        _set_workspace(workspace)


def close_table() -> None:
    """Discard the open table, the previous one and all their settings."""
    _set_workspace(_create_sample_workspace(_FIRST_SAMPLE, None))


def request_read(upload: Upload, settings: ReadSettings = DEFAULTS.read) -> None:
    """Defer the read to the next run, since a widget callback cannot show progress."""
    st.session_state[state.PENDING_READ_KEY] = ReadRequest(upload, settings)


def get_failed_read() -> ReadRequest | None:
    return st.session_state.get(state.FAILED_READ_KEY)


def clear_failed_read() -> None:
    st.session_state.pop(state.FAILED_READ_KEY, None)
    tab_session.get_tab_state().pending_upload = None


def process_pending_read() -> None:
    """Raise InputError if the file cannot be retried with other read settings. The session then has a workspace."""
    tab_session.restore_workspace()
    if state.WORKSPACE_KEY not in st.session_state:
        _open_initial_table()
    if (request := st.session_state.get(state.PENDING_READ_KEY)) is not None:
        try:
            _process_read(request)
        except InputError as error:
            clear_failed_read()
            del st.session_state[state.PENDING_READ_KEY]
            raise InputError(f"{quote_name(request.upload.name)} was not opened. {error}") from None
        del st.session_state[state.PENDING_READ_KEY]


def apply_saved_settings(saved_settings: Settings) -> list[str]:
    """Apply `saved_settings`, rereading the file if its read settings differ. Return a note for each mismatch."""
    current = state.get_workspace()
    table, read_settings, notes = current.table, current.settings.read, list[str]()
    if isinstance(upload := current.origin, Upload) and saved_settings.read != read_settings:
        table, read_settings, notes = read_with_saved_options(partial(_read_upload, upload), saved_settings)
    source = current.source if table is None or table is current.table else Source(table.frame)
    # If the saved target is not a column of `source`, keep the current target.
    current_target = current.settings.prepare.target
    target = current_target if saved_settings.prepare.target not in source and current_target in source else None
    settings, mismatch_notes = restore_settings(source, saved_settings.replace(read=read_settings), target)
    if source is current.source:
        restored = Workspace(
            current.origin, table, source, settings, history=current.history, previous=current.previous
        )
        restored.undo_stack.extend([*current.undo_stack, current.settings.prepare])
    else:
        restored = create_workspace(current.origin, table, source, settings, current, carry_settings=False)
    _set_workspace(restored)
    return [*notes, *mismatch_notes]


def _create_sample_workspace(name: str, current: Workspace | None) -> Workspace:
    return create_workspace(name, None, Source(load_sample(name)), get_sample_settings(name), current)


def _read_upload(upload: Upload, settings: ReadSettings) -> Table:
    with show_progress() as progress:
        return read_table(io.BytesIO(upload.content), **dict(settings), progress=progress)


def _open_initial_table() -> None:
    """Open the file that the `featsel` command was given, or else the first sample."""
    if (path := os.environ.get(FILE_VARIABLE)) is None:
        open_sample(_FIRST_SAMPLE)
        return
    try:
        content, table = read_initial_table(Path(path))
        source = Source(table.frame)
        settings = DEFAULTS.replace(prepare=reconcile_settings(source, read_initial_settings())[0])
        _set_workspace(Workspace(Upload(Path(path).name, content), table, source, settings))
    except InputError as error:
        open_sample(_FIRST_SAMPLE)
        raise InputError(f"{quote_name(Path(path).name)} was not opened. {error}") from None


def _process_read(request: ReadRequest) -> None:
    STORE.set_pending_upload(tab_session.get_tab_state(), request.upload)
    try:
        table = _read_upload(request.upload, request.settings)
        source = Source(table.frame)
    except InputError as error:
        st.session_state[state.FAILED_READ_KEY] = replace(request, error=str(error))
        return
    settings = DEFAULTS.replace(read=request.settings)
    _set_workspace(create_workspace(request.upload, table, source, settings, state.get_workspace()))


def _set_workspace(workspace: Workspace) -> None:
    STORE.set_workspace(tab_session.get_tab_state(), workspace)
    if state.WORKSPACE_KEY in st.session_state:
        old_prefix = state.get_widget_key("")
        for key in [key for key in st.session_state if str(key).startswith(old_prefix)]:
            del st.session_state[key]
        st.session_state.pop(tab_session.HAS_EXPIRED_KEY, None)
        request_garbage_collection()
    clear_failed_read()
    st.session_state[state.WORKSPACE_KEY] = workspace
