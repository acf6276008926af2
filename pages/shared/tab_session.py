"""The link between a Streamlit session and its tab's entry in the workspace store."""

from datetime import timedelta

import streamlit as st

from pages.shared import state, tab_identity
from pages.shared.session_cleanup import register_session
from pages.shared.workspace_store import STORE, TabState

_TAB_STATE_KEY = "tab_state"
_TAB_ID_KEY = "tab_id"
# True if the URL named a tab of this browser that the store no longer has.
HAS_EXPIRED_KEY = "has_expired"


def get_tab_state() -> TabState:
    """Attach the session to its tab on the first call."""
    if _TAB_STATE_KEY not in st.session_state:
        browser_id = tab_identity.get_browser_id()
        requested_id = tab_identity.get_requested_tab_id(browser_id)
        tab_id = requested_id or tab_identity.create_tab_id(browser_id)
        tab = STORE.attach_tab((browser_id, tab_id))
        has_expired = requested_id is not None and tab.workspace is None
        st.session_state.update({_TAB_ID_KEY: tab_id, HAS_EXPIRED_KEY: has_expired, _TAB_STATE_KEY: tab})
        register_session(tab)
    return st.session_state[_TAB_STATE_KEY]


def restore_workspace() -> None:
    """Adopt the tab's workspace, which an earlier session or a duplicate of the tab may have set."""
    if (workspace := get_tab_state().workspace) is not None:
        st.session_state[state.WORKSPACE_KEY] = workspace


def render_tab_id() -> None:
    get_tab_state()
    tab_identity.bind_tab_id_to_url(st.session_state[_TAB_ID_KEY])


@st.fragment(run_every=timedelta(days=20))
def enable_rerun_on_reconnect() -> None:
    """Register a timer, without which the browser does not rerun the script after a reconnection.

    The new session would then have no widgets, and would ignore the user's next action.
    """


def describe_retention() -> str:
    minutes = STORE.settings.retention_minutes
    value, unit = (minutes / 60, "hour") if minutes >= 60 else (minutes, "minute")
    return f"{value:.3g} {unit}{'s' * (value != 1)}"
