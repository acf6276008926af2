"""One run of the dashboard: the navigation, the sidebar and the open page."""

from pathlib import Path

import streamlit as st

from featsel_core.methods.registry import STANDALONE_METHODS
from featsel_core.runtime.blas import limit_blas_to_half_of_cores
from pages.shared import notices, state, tab_session, ui
from pages.shared.rerun_queue import queue_rerun
from pages.shared.sidebar import render_sidebar
from pages.shared.streamlit_internals import STYLE

PAGES_DIRECTORY = Path(__file__).parents[1]
METHOD_TITLES = tuple(method.page_title for method in STANDALONE_METHODS if method.page_title)
TITLES = ("Data", *METHOD_TITLES, "Compare", "Selection", "Export", "Learn")


def _create_page(title: str) -> st.Page:
    url_path = title.lower()
    return st.Page(
        PAGES_DIRECTORY / f"{url_path.replace('-', '_')}.py", title=title, url_path=url_path, default=title == TITLES[0]
    )


@queue_rerun()
def render_dashboard() -> None:
    limit_blas_to_half_of_cores()
    st.set_page_config(page_title="featsel", layout="wide", initial_sidebar_state="auto")
    page = st.navigation([_create_page(title) for title in TITLES], position="top")
    if requested_title := st.session_state.pop(state.REQUESTED_PAGE_KEY, None):
        st.switch_page(_create_page(requested_title))
    st.html(STYLE)
    with st.sidebar:
        tab_session.render_tab_id()
        tab_session.enable_rerun_on_reconnect()
    notices.render_resume_prompt()
    try:
        render_sidebar()
        # The container keeps the page's element indices stable, so that a notice does not remount its widgets.
        with st.container(key="notices"):
            notices.render_notices(page.title)
        with ui.catch_input_errors():
            page.run()
    finally:
        state.mark_run_completed()
