"""Access to the session's settings, study and cached results."""

from collections.abc import Callable, Hashable
from typing import Any

import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.settings import Settings
from featsel_core.study.reconciliation import reconcile_settings
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.study import Study
from pages.shared.progress import show_progress
from pages.shared.streamlit_internals import RUN_COMPLETED_STYLE
from pages.shared.workspace import Workspace

WORKSPACE_KEY = "workspace"
# Each holds a ReadRequest.
PENDING_READ_KEY = "pending_read"
FAILED_READ_KEY = "failed_read"
# The message of the last rejected settings update.
ERROR_KEY = "error"
# The title of the page that the next run switches to.
REQUESTED_PAGE_KEY = "requested_page"


def get_workspace() -> Workspace:
    return st.session_state[WORKSPACE_KEY]


def get_settings() -> Settings:
    return get_workspace().settings


def get_widget_key(name: str) -> str:
    return f"{get_workspace().key_prefix}:{name}"


def register_callback(key: str, callback: Callable[[], None]) -> Callable[[], None]:
    """Store `callback` in the workspace and return a proxy: Streamlit retains callbacks, and would leak the table."""
    get_workspace().callbacks[key] = callback
    return lambda: get_workspace().callbacks.get(key, lambda: None)()


def update_settings(settings_key: str, **changes: Any) -> None:
    """Update the settings under `settings_key`, such as "stepwise". An InputError is stored for the next run."""
    workspace = get_workspace()
    try:
        updated = getattr(workspace.settings, settings_key).replace(**changes)
        if isinstance(updated, PrepareSettings):
            # Removing a derived feature also removes its roles.
            updated = reconcile_settings(workspace.source, updated)[0]
            if updated != workspace.settings.prepare:
                workspace.undo_stack.append(workspace.settings.prepare)
        workspace.settings = workspace.settings.replace(**{settings_key: updated})
    except InputError as error:
        st.session_state[ERROR_KEY] = str(error)


def set_target(target: str | None) -> None:
    workspace = get_workspace()
    settings, workspace.notes = workspace.history.change_target(workspace.source, workspace.settings, target)
    workspace.undo_stack.append(workspace.settings.prepare)
    workspace.settings = settings


def undo_prepare_settings() -> None:
    workspace = get_workspace()
    if workspace.undo_stack:
        workspace.settings = workspace.settings.replace(prepare=workspace.undo_stack.pop())


def mark_run_completed() -> None:
    """Hide the button that resumes a stopped run."""
    st.html(RUN_COMPLETED_STYLE)


def get_study() -> Study:
    """Return the current study. Stop the run if there is no target; raise InputError for invalid settings."""
    workspace = get_workspace()
    prepare_settings = workspace.settings.prepare
    if prepare_settings.target is None:
        st.info("Choose a target in the sidebar: the column that the others should explain.")
        mark_run_completed()
        st.stop()
    return workspace.cache.get_or_compute(
        "study", prepare_settings, lambda: Study(workspace.source, prepare_settings), max_entries=1
    )


def compute_cached[Result](function: Callable[..., Result], *arguments: Hashable, **options: Hashable) -> Result:
    """Return `function(study, *arguments, **options, progress=...)`, cached per session, with a progress bar."""
    study = get_study()
    with show_progress() as progress:
        return get_workspace().cache.get_or_compute(
            f"{function.__module__}.{function.__qualname__}",
            (study.settings, arguments, tuple(options.items())),
            lambda: function(study, *arguments, **options, progress=progress),
            max_entries=3,
        )
