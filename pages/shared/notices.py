"""The messages above every page: expired work, changed settings, a rejected change and a stopped run."""

import streamlit as st

from pages.shared import state, streamlit_internals, tab_session, ui
from pages.shared.escaping import escape_markdown

# The title of the page on which the current notes were displayed.
_NOTES_PAGE_KEY = "notes_page"


def render_notices(page_title: str) -> None:
    """A note remains until it is dismissed or the user leaves the page that displayed it."""
    if st.session_state.pop(_NOTES_PAGE_KEY, page_title) != page_title:
        _dismiss_notes()
    notes = list(state.get_workspace().notes)
    if st.session_state.get(tab_session.HAS_EXPIRED_KEY):
        notes.insert(
            0,
            f"This tab’s table and choices have expired. They are kept for {tab_session.describe_retention()} after "
            "you leave, unless the server restarts or needs the memory.",
        )
    # A lesson does not use the table.
    if notes and page_title != "Learn":
        st.session_state[_NOTES_PAGE_KEY] = page_title
        with st.container(key="notes", horizontal=True, vertical_alignment="center", wrap=False):
            st.info(escape_markdown(" ".join(notes)))
            st.button("Dismiss", key="dismiss notes", on_click=_dismiss_notes, type="tertiary")
    if error_message := st.session_state.pop(state.ERROR_KEY, None):
        ui.render_error(error_message)


def render_resume_prompt() -> None:
    """A stopped script can render nothing, so every run renders this first, and CSS shows it if the run did not end."""
    st.button(
        "Stopped before the page was complete. Resume",
        key=streamlit_internals.RESUME_KEY,
        type="primary",
        icon=":material/play_arrow:",
    )


def _dismiss_notes() -> None:
    state.get_workspace().notes.clear()
    st.session_state.pop(tab_session.HAS_EXPIRED_KEY, None)
