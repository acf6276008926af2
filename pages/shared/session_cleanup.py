"""Close disconnected sessions on a timer. Streamlit expires them only when another session connects or disconnects."""

import asyncio
import gc
import time
from dataclasses import dataclass, field

import pyarrow as pa

from featsel_core.runtime.jobs import cores_are_shared
from pages.shared import streamlit_internals
from pages.shared.uploads import remove_abandoned_uploads
from pages.shared.workspace_store import STORE, TabState

# The number of cleanups within one session timeout.
_CLEANUPS_PER_TIMEOUT = 12


@dataclass
class TrackedSession:
    tab: TabState
    last_connected_at: float = field(default_factory=time.monotonic)


_sessions: dict[streamlit_internals.Session, TrackedSession] = {}
_needs_collection = False


def register_session(tab: TabState) -> None:
    if streamlit_internals.is_serving() and (session := streamlit_internals.get_current_session()):
        _sessions[session] = TrackedSession(tab)


def request_garbage_collection() -> None:
    global _needs_collection
    _needs_collection = True


def close_expired_sessions() -> None:
    """Close the sessions past their timeout, expire their tabs, update `cores_are_shared` and release memory."""
    global _needs_collection
    now, sessions = time.monotonic(), _sessions.copy()
    connected_tabs = [tracked.tab for session, tracked in sessions.items() if streamlit_internals.is_connected(session)]
    for session, tracked in sessions.items():
        if streamlit_internals.is_connected(session):
            tracked.last_connected_at = now
        # After a reload, the old session would keep a table that the new one has closed.
        elif tracked.tab in connected_tabs or now - tracked.last_connected_at > STORE.settings.session_timeout_seconds:
            streamlit_internals.close_session(session)
            del _sessions[session]
            _needs_collection = True
    if len(connected_tabs) > 1:
        cores_are_shared.set()
    else:
        cores_are_shared.clear()
    tabs_with_session = {tracked.tab for tracked in list(_sessions.values())}
    if STORE.expire_tabs(set(connected_tabs), tabs_with_session) or _needs_collection:
        _needs_collection = False
        gc.collect()
        # The system pool also returns the memory that NumPy has freed to the operating system.
        for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
            pool.release_unused()


async def run_session_cleanup() -> None:
    while True:
        await asyncio.sleep(STORE.settings.session_timeout_seconds / _CLEANUPS_PER_TIMEOUT)
        close_expired_sessions()
        remove_abandoned_uploads()
