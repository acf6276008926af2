"""The sidebar: the uploader, and the sample and target selectors."""

from contextlib import suppress

import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.io.samples import SAMPLES
from featsel_core.io.source import FILE_TYPES
from pages.shared import controls, loading, state, streamlit_internals, tab_session, ui
from pages.shared.escaping import escape_markdown
from pages.shared.target_controls import render_target_controls
from pages.shared.workspace import Upload

# Incremented to clear the uploader, whose value cannot be assigned.
_UPLOADER_VERSION_KEY = "uploader_version"


def render_sidebar() -> None:
    st.sidebar.title("featsel", anchor=False)
    with st.sidebar.container(key="open-table"):
        _render_uploader()
        with ui.catch_input_errors():
            loading.process_pending_read()
        if failed_read := loading.get_failed_read():
            ui.render_error(f"{quote_name(failed_read.upload.name)} was not opened. {failed_read.error}")
            st.button("Discard this file", on_click=loading.clear_failed_read, type="tertiary", size="small")
        _render_sample_selector()
        _render_target_selector()
        _render_table_buttons()


def _render_uploader() -> None:
    version = st.session_state.get(_UPLOADER_VERSION_KEY, 0)
    key = f"upload:{version}"

    def handle_upload() -> None:
        if (file := st.session_state.get(key)) is not None:
            loading.request_read(Upload(file.name, file.getvalue()))
            # The workspace holds the only copy, so that the budget counts it and "Close table" releases it.
            file.truncate(0)
            streamlit_internals.remove_upload(file.file_id)
            st.session_state[_UPLOADER_VERSION_KEY] = version + 1

    st.file_uploader(
        "Upload a table",
        FILE_TYPES,
        key=key,
        on_change=handle_upload,
        help=f"Kept in memory, for this browser only, until {tab_session.describe_retention()} after you leave.",
    )


def _render_table_buttons() -> None:
    workspace = state.get_workspace()
    previous = workspace.previous
    if previous is not None:
        is_reread = previous.origin is workspace.origin and previous.title == workspace.title
        is_other_version = previous.title == workspace.title and not is_reread
        title = "the previous reading" if is_reread else f"{'the previous ' * is_other_version}{previous.title}"
        st.button(
            f"Back to {escape_markdown(title)}",
            key="previous table",
            on_click=loading.open_previous_table,
            help="Returns to that table as you left it, with its choices and its Undo.",
            icon=":material/undo:",
            width="stretch",
        )
    if any(isinstance(held.origin, Upload) for held in (workspace, previous) if held is not None):
        st.button(
            "Close table",
            on_click=loading.close_table,
            help="Removes your tables and all choices from the server’s memory now. This cannot be undone.",
            icon=":material/close:",
            width="stretch",
        )


def _render_sample_selector() -> None:
    def open_sample(name: str | None) -> None:
        if name is not None:
            loading.open_sample(name)

    origin, frame = state.get_workspace().origin, state.get_workspace().source.frame
    controls.bind_widget(
        st.selectbox,
        "Or try a sample",
        "sample",
        origin if isinstance(origin, str) else None,
        open_sample,
        options=list(SAMPLES),
        index=None,
        format_func=lambda name: SAMPLES[name].title,
        placeholder="Choose a sample",
        help="A small table that shows the methods well.",
    )
    size = f"{format_count(len(frame), 'row')}, {format_count(frame.shape[1], 'column')}"
    ui.render_caption(SAMPLES[origin].description if isinstance(origin, str) else f"Open: {origin.name} ({size})")


def _render_target_selector() -> None:
    source, prepare_settings = state.get_workspace().source, state.get_settings().prepare

    controls.bind_widget(
        st.selectbox,
        "Target",
        "target",
        prepare_settings.target,
        state.set_target,
        options=source.names,
        index=None,
        placeholder="Choose a column",
        help="The column that the others should explain.",
    )
    if prepare_settings.target is not None:
        render_target_controls()
        with suppress(InputError):
            if summary := state.get_study().cleaning_summary:
                ui.render_caption(summary, "The Data page’s “Changed cells” tab lists them.")
