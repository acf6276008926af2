"""The card that saves and restores the settings."""

import io
from functools import partial

import streamlit as st

from featsel_core.export.settings_file import MAX_FILE_BYTES, read_settings, settings_json
from pages.sections.export.downloads import render_download_button
from pages.shared import loading, state, ui

# Session state key of the restored Settings and the notes on those that were dropped.
_RESTORE_RESULT_KEY = "export.restored"


def render_card() -> None:
    st.markdown("**Settings**")
    ui.render_caption(
        "The reading, the cleaning and each method’s settings, to restore on this table or on a newer one."
    )
    render_download_button(
        "Download the settings", "settings.json", "application/json", partial(settings_json, state.get_settings())
    )
    file = st.file_uploader(
        "Restore settings",
        "json",
        key=state.get_widget_key("export.settings file"),
        max_upload_size=MAX_FILE_BYTES // 2**20,
        help="Replaces the current choices with those in a settings file, as far as they fit the open table.",
    )
    if file is not None:
        with ui.catch_input_errors():
            notes = loading.apply_saved_settings(read_settings(io.BytesIO(file.getvalue())))
            st.session_state[state.get_widget_key(_RESTORE_RESULT_KEY)] = state.get_settings(), notes
            # The sidebar was rendered with the previous target.
            st.rerun()
    settings, notes = st.session_state.get(state.get_widget_key(_RESTORE_RESULT_KEY), (None, []))
    if file is None and settings == state.get_settings():
        st.success("The settings were restored, except as follows." if notes else "Every setting was restored.")
        for note in notes:
            ui.render_warning(note)
