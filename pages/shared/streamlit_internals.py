"""All use of undocumented Streamlit API: the server's sessions and uploads, and the frontend's test attributes."""

from typing import cast

import streamlit as st
from streamlit import net_util, runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

type Session = AppSession

RESUME_KEY = "resume"
STYLE = """<style>
/* The default padding would push each page's main chart below a 768-pixel viewport. */
[data-testid="stMainBlockContainer"] { padding: 4.25rem 2.5rem 3rem; }
[data-testid="stSidebarHeader"] { height: 2rem; margin-bottom: 0; }
.st-key-answer p { font-size: 1.25rem; font-weight: 600; line-height: 1.35; }
.st-key-answer-place { min-height: 3.4rem; }
.st-key-answer-place:has([data-testid="stCaptionContainer"]) { min-height: 5.4rem; }
[data-testid="stFileUploaderDropzoneInstructions"] span {
    white-space: normal; display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2;
}
.st-key-notes [data-testid="stAlertContainer"] { padding-block: 0.4rem; }
.st-key-tab, .st-key-resume, div:has(> .st-key-notices:empty) { display: none; }
[data-test-script-state="notRunning"] .st-key-resume { display: block; }
[data-test-script-state="notRunning"] [data-testid="stProgress"] { display: none; }
/* The default greys have too little contrast on a projector. */
[data-testid="stCaptionContainer"] { opacity: 0.8; }
.js-plotly-plot text { opacity: 1 !important; fill-opacity: 0.9 !important; }
@media (max-width: 1024px) {
    [class*="st-key-"][class*="wide-chart-"] { overflow-x: auto; gap: 0; }
    [class*="st-key-wide-chart-"] > div { min-width: 640px; }
    [class*="st-key-extra-wide-chart-"] > div { min-width: 820px; }
    /* Plotly would take a swipe as a zoom, and the page could not be scrolled. */
    .js-plotly-plot .draglayer * { pointer-events: none !important; }
}
@media (max-width: 640px) {
    [class*="st-key-"][class*="wide-chart-"]::before {
        content: "Swipe sideways for the whole chart →"; position: sticky; left: 0; font-size: 0.85rem; opacity: 0.7;
    }
    [data-testid="stHorizontalBlock"] { row-gap: 0.25rem; }
    :is(.st-key-suggestions, .st-key-reversals) [data-testid="stHorizontalBlock"] {
        flex-direction: column-reverse; align-items: flex-start; gap: 0.25rem; margin-bottom: 0.5rem;
    }
    :is(.st-key-suggestions, .st-key-reversals) [data-testid="stHorizontalBlock"] > div { flex: none; }
    [data-testid="stMainBlockContainer"] { padding: 4rem 0.75rem 2rem; }
    .st-key-answer p { font-size: 1.1rem; }
}
</style>"""
# Streamlit removes this from the page after a run that did not render it.
RUN_COMPLETED_STYLE = "<style>.st-key-resume { display: none !important; }</style>"
# An uploader that is not rendered loses a file in transfer, so the table's controls are only hidden.
HIDE_TABLE_CONTROLS_STYLE = "<style>div:has(> .st-key-open-table) { display: none; }</style>"


def is_serving() -> bool:
    """AppTest replaces the runtime with a mock."""
    return runtime.exists() and type(runtime.get_instance()) is runtime.Runtime


def get_current_session() -> Session | None:
    """Return the session whose script runs on this thread. The server must be running."""
    script_context = get_script_run_ctx()
    return runtime.get_instance().get_app_session(script_context.session_id) if script_context else None


def is_connected(session: Session) -> bool:
    return runtime.get_instance().is_active_session(session.id)


def close_session(session: Session) -> None:
    """Close `session` and release its state. Call this on the server's event loop."""
    runtime.get_instance().close_session(session.id)
    # The server's loop keeps a reference to the last session that it served.
    session.session_state.clear()


def disable_address_lookups() -> None:
    """For an unknown Origin header, Streamlit would ask an external service for this machine's IP address."""
    for name in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, name, lambda: None)


def get_max_upload_bytes() -> int:
    return st.get_option("server.maxUploadSize") * 2**20


def get_upload_sizes() -> dict[tuple[str, str], int]:
    """Return the size of each file that the server holds, by session id and file id."""
    manager = cast(MemoryUploadedFileManager, runtime.get_instance().uploaded_file_mgr)
    return {
        (session_id, file_id): len(record.data)
        for session_id, records in manager.file_storage.copy().items()
        for file_id, record in records.copy().items()
    }


def remove_upload(file_id: str, session_id: str | None = None) -> None:
    """`session_id` defaults to the session whose script runs on this thread."""
    if session_id is None and (script_context := get_script_run_ctx()):
        manager, session_id = script_context.uploaded_file_mgr, script_context.session_id
    else:
        manager = runtime.get_instance().uploaded_file_mgr
    cast(MemoryUploadedFileManager, manager).remove_file(str(session_id), file_id)
