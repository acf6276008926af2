"""The workspaces of all browser tabs. They outlive their sessions, within a retention time and a memory budget."""

import threading
import time
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field

from featsel_core.base.errors import InputError
from featsel_core.cli.server_settings import ServerSettings
from pages.shared.workspace import Upload, Workspace

# Bounds the memory of the tabs that show a sample, which the budget does not count.
MAX_IDLE_TAB_COUNT = 1000
_BYTES_PER_MB = 2**20


@dataclass(eq=False)
class TabState:
    workspace: Workspace | None = None
    # A file that is being read, or whose read failed and can be retried.
    pending_upload: Upload | None = None
    last_connected_at: float = field(default_factory=time.monotonic)
    # All sessions of the tab have been closed, and its cached results released.
    is_idle: bool = False

    def get_byte_counts(self) -> dict[int, int]:
        byte_counts: dict[int, int] = {}
        if (upload := self.pending_upload) is not None:
            byte_counts[id(upload.content)] = len(upload.content)
        if (workspace := self.workspace) is not None:
            byte_counts |= workspace.byte_counts
            if (previous := workspace.previous) is not None:
                byte_counts |= previous.byte_counts
        return byte_counts


class WorkspaceStore:
    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self._lock = threading.RLock()
        self._tabs: dict[Hashable, TabState] = {}

    def attach_tab(self, key: Hashable) -> TabState:
        """Return the state under `key`. Its `workspace` is None if the tab is new or has expired."""
        with self._lock:
            tab = self._tabs.setdefault(key, TabState())
            tab.last_connected_at, tab.is_idle = time.monotonic(), False
            return tab

    def set_pending_upload(self, tab: TabState, upload: Upload) -> None:
        """Raise InputError if the budget has no room for `upload`."""
        with self._lock:
            self._reserve_memory(tab, {id(upload.content): len(upload.content)})
            tab.pending_upload = upload

    def set_workspace(self, tab: TabState, workspace: Workspace) -> None:
        """Raise InputError if the budget has no room for the table of `workspace`."""
        required = workspace.byte_counts
        with self._lock:
            self._reserve_memory(tab, required)
            tab.workspace, tab.pending_upload = workspace, None
            self._enforce_budget(tab)

    def expire_tabs(self, connected: Collection[TabState], with_session: Collection[TabState]) -> bool:
        """Release the results of the tabs without a session, and delete the expired ones. Return whether any was."""
        now, has_released = time.monotonic(), False
        with self._lock:
            for tab in self._tabs.values():
                if tab in connected:
                    tab.last_connected_at = now
                elif not tab.is_idle and tab not in with_session and self._is_past_session_timeout(tab, now):
                    tab.workspace = tab.workspace and tab.workspace.copy_without_results()
                    tab.pending_upload, tab.is_idle, has_released = None, True, True
            idle_keys = self._get_idle_keys()
            for index, key in enumerate(idle_keys):
                is_expired = now - self._tabs[key].last_connected_at > 60 * self.settings.retention_minutes
                if is_expired or index < len(idle_keys) - MAX_IDLE_TAB_COUNT:
                    del self._tabs[key]
                    has_released = True
        return has_released

    @property
    def budget_bytes(self) -> int:
        return int(self.settings.memory_mb * _BYTES_PER_MB)

    def _is_past_session_timeout(self, tab: TabState, now: float) -> bool:
        return now - tab.last_connected_at > self.settings.session_timeout_seconds

    def _get_idle_keys(self) -> list[Hashable]:
        """Oldest first."""
        keys = [key for key, tab in self._tabs.items() if tab.is_idle]
        return sorted(keys, key=lambda key: self._tabs[key].last_connected_at)

    def _reserve_memory(self, tab: TabState, required: dict[int, int]) -> None:
        """Only the open tables and pending uploads of other active tabs cannot be evicted."""
        pinned: dict[int, int] = {}
        for other in self._tabs.values():
            if other is not tab and not other.is_idle:
                pinned |= TabState(None, other.pending_upload).get_byte_counts()
                pinned |= other.workspace.byte_counts if other.workspace else {}
        if required.keys() <= pinned.keys() or _sum_byte_counts([pinned, required]) <= self.budget_bytes:
            return
        free_mb = max(0, self.budget_bytes - sum(pinned.values())) / _BYTES_PER_MB
        raise InputError(
            f"It needs at least {sum(required.values()) / _BYTES_PER_MB:,.1f} MB, and {free_mb:,.1f} MB of the "
            f"server’s {self.settings.memory_mb:,g} MB for tables are free.",
            "Upload fewer rows or columns, try again later, or have the host raise FEATSEL_MEMORY_MB.",
        )

    def _enforce_budget(self, current_tab: TabState) -> None:
        """Evict the idle tabs, oldest first, and then the previous tables, starting with that of `current_tab`."""
        for key in self._get_idle_keys():
            if self._is_within_budget():
                return
            if self._tabs[key].get_byte_counts():
                del self._tabs[key]
        for tab in (current_tab, *self._tabs.values()):
            if self._is_within_budget():
                return
            if tab.workspace and tab.workspace.previous and tab.workspace.previous.byte_counts:
                tab.workspace.notes.append(
                    f"The server has no memory left to keep {tab.workspace.previous.title} as well. "
                    "Upload it again, and its choices return."
                )
                tab.workspace.previous = None

    def _is_within_budget(self) -> bool:
        return _sum_byte_counts(tab.get_byte_counts() for tab in self._tabs.values()) <= self.budget_bytes


def _sum_byte_counts(byte_counts: Iterable[dict[int, int]]) -> int:
    return sum({object_id: size for counts in byte_counts for object_id, size in counts.items()}.values())


STORE = WorkspaceStore(ServerSettings.read_environment())
