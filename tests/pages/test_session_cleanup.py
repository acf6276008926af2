import time
from unittest.mock import Mock

import pytest

from featsel_core.runtime.jobs import cores_are_shared
from pages.shared import session_cleanup, streamlit_internals, uploads
from pages.shared.session_cleanup import TrackedSession
from pages.shared.workspace_store import TabState


@pytest.mark.parametrize(
    ("is_connected", "elapsed_seconds", "is_closed"), [(True, 9999, False), (False, 1, False), (False, 121, True)]
)
def test_cleanup_closes_only_sessions_disconnected_past_timeout(monkeypatch, is_connected, elapsed_seconds, is_closed):
    closed_sessions, tracked_sessions = [], {"session": TrackedSession(TabState(), time.monotonic() - elapsed_seconds)}
    monkeypatch.setattr(streamlit_internals, "is_connected", Mock(return_value=is_connected))
    monkeypatch.setattr(streamlit_internals, "close_session", closed_sessions.append)
    monkeypatch.setattr(session_cleanup, "_sessions", tracked_sessions)
    session_cleanup.close_expired_sessions()
    assert (closed_sessions, list(tracked_sessions)) == ((["session"], []) if is_closed else ([], ["session"]))


def test_cores_are_shared_only_with_several_connected_sessions(monkeypatch):
    monkeypatch.setattr(streamlit_internals, "is_connected", Mock(return_value=True))
    for session_count, expected in [(2, True), (1, False)]:
        monkeypatch.setattr(
            session_cleanup, "_sessions", {index: TrackedSession(TabState()) for index in range(session_count)}
        )
        session_cleanup.close_expired_sessions()
        assert cores_are_shared.is_set() == expected


def test_cleanup_closes_session_that_a_reload_replaced(monkeypatch):
    tab, closed_sessions = TabState(), []
    monkeypatch.setattr(streamlit_internals, "is_connected", lambda session: session == "new")
    monkeypatch.setattr(streamlit_internals, "close_session", closed_sessions.append)
    monkeypatch.setattr(session_cleanup, "_sessions", {"old": TrackedSession(tab), "new": TrackedSession(tab)})
    session_cleanup.close_expired_sessions()
    assert closed_sessions == ["old"]


def test_cleanup_removes_only_uploads_unread_past_timeout(monkeypatch):
    remove_upload = Mock()
    monkeypatch.setattr(streamlit_internals, "get_upload_sizes", lambda: {("s", "old"): 1, ("s", "new"): 1})
    monkeypatch.setattr(streamlit_internals, "remove_upload", remove_upload)
    monkeypatch.setattr(uploads, "_first_seen_at", {("s", "old"): time.monotonic() - 121})
    uploads.remove_abandoned_uploads()
    remove_upload.assert_called_once_with("old", "s")
