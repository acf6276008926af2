import pandas as pd
import pytest

from featsel_core.base.errors import InputError
from featsel_core.cli.server_settings import ServerSettings
from featsel_core.io.table import Table
from featsel_core.settings import DEFAULTS
from featsel_core.study.source import Source
from pages.shared.workspace import Upload, Workspace
from pages.shared.workspace_store import WorkspaceStore

FRAME = pd.DataFrame({"a": [1.0, 2.0]})


@pytest.fixture
def store():
    return WorkspaceStore(ServerSettings(memory_mb=1, retention_minutes=10))


def open_table(store, key, size_mb):
    tab = store.attach_tab(key)
    upload = Upload(f"{key}.csv", bytes(int(size_mb * 2**20)))
    store.set_pending_upload(tab, upload)
    store.set_workspace(tab, Workspace(upload, Table(FRAME), Source(FRAME), DEFAULTS, previous=tab.workspace))
    return tab


def disconnect_tab(store, tab, elapsed_seconds):
    tab.last_connected_at -= elapsed_seconds
    store.expire_tabs(connected=(), with_session=())


@pytest.mark.parametrize(("elapsed_seconds", "expected"), [(100, (True, [1])), (500, (True, [])), (601, (False, []))])
def test_results_expire_with_session_and_table_with_retention_time(store, elapsed_seconds, expected):
    tab = open_table(store, "a", 0.1)
    tab.workspace.cache.get_or_compute("result", None, lambda: 1)
    disconnect_tab(store, tab, elapsed_seconds)
    assert (store.attach_tab("a") is tab, tab.workspace.cache.get_values("result")) == expected


def test_connected_tab_never_expires(store):
    tab = open_table(store, "a", 0.1)
    tab.last_connected_at -= 9999
    assert not store.expire_tabs(connected=[tab], with_session=[tab])
    assert store.attach_tab("a") is tab


def test_upload_over_budget_is_refused_and_evicts_nothing(store):
    idle_tab, active_tab = open_table(store, "idle", 0.2), open_table(store, "active", 0.6)
    disconnect_tab(store, idle_tab, 200)
    with pytest.raises(InputError, match=r"needs at least 0\.5 MB, and 0\.4 MB of the server’s 1 MB"):
        open_table(store, "new", 0.5)
    assert [store.attach_tab(key) for key in ("idle", "active")] == [idle_tab, active_tab]


def test_upload_evicts_oldest_idle_tab_only(store):
    for key, elapsed_seconds in (("recent", 200), ("old", 300)):
        disconnect_tab(store, open_table(store, key, 0.4), elapsed_seconds)
    open_table(store, "new", 0.4)
    assert [store.attach_tab(key).workspace is not None for key in ("recent", "old")] == [True, False]


def test_upload_evicts_previous_table_with_a_note(store):
    open_table(store, "a", 0.6)
    workspace = open_table(store, "a", 0.6).workspace
    assert workspace.previous is None
    assert "no memory left to keep “a.csv”" in workspace.notes[0]


def test_table_shared_by_tabs_is_counted_once(store):
    shared = open_table(store, "a", 0.9).workspace
    store.set_workspace(tab := store.attach_tab("b"), shared.copy_without_results())
    assert tab.workspace.origin is shared.origin


def test_invalid_environment_variable_is_named(monkeypatch):
    monkeypatch.setenv("FEATSEL_MEMORY_MB", "4GB")
    with pytest.raises(InputError, match="FEATSEL_MEMORY_MB is invalid"):
        ServerSettings.read_environment()
