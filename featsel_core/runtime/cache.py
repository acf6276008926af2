"""A thread-safe cache that computes each value once, even under concurrent calls."""

import threading
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import cachetools
import numpy as np

from featsel_core.runtime.jobs import release_job_slot

# Large entries of all caches share one budget, so that many sessions cannot exhaust the machine's memory.
LARGE_ENTRY_BYTES = 32 * 2**20
LARGE_ENTRIES_BUDGET = 3 * 2**30

_SCALAR_TYPES = frozenset({str, float, int, bool, type(None)})
_access_counter = count()


@dataclass(eq=False, slots=True, weakref_slot=True)
class _Entry:
    key: Any
    lock: threading.Lock = field(default_factory=threading.Lock)
    # Empty until the value is computed; a tuple, so that one read returns both the state and the value.
    content: tuple[Any, ...] = ()
    byte_count: int = 0
    last_access: int = 0


class Cache:
    """Keep the `max_entries` most recently used values of each kind, with their arrays made read-only.

    A value must not refer to the cache's owner: the cycle would retain a session's table until a full collection.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries_by_kind: dict[str, cachetools.LRUCache[Hashable, _Entry]] = {}

    def get_or_compute[Value](
        self, kind: str, key: Hashable, compute: Callable[[], Value], max_entries: int = 4
    ) -> Value:
        entry = self._get_entry(kind, key, max_entries)
        if content := entry.content:
            return content[0]
        if not entry.lock.acquire(blocking=False):
            with release_job_slot():
                entry.lock.acquire()
        try:
            if not (content := entry.content):
                content = (compute(),)
                entry.byte_count = _freeze_arrays(content)
                entry.content = content
                if entry.byte_count >= LARGE_ENTRY_BYTES:
                    _admit_large_entry(entry)
            return content[0]
        finally:
            entry.lock.release()

    def get_superset[Value](
        self,
        kind: str,
        key: Hashable,
        required: frozenset[Hashable],
        compute: Callable[[], Value],
        max_entries: int = 4,
    ) -> Value:
        """Return the most recently used value under `key` that covers `required`, or else compute one that does."""
        for entry in self._get_entries_by_recency(kind):
            if (content := entry.content) and entry.key[0] == key and required <= entry.key[1]:
                self._get_entry(kind, entry.key, max_entries)
                return content[0]
        return self.get_or_compute(kind, (key, required), compute, max_entries)

    def get_values(self, kind: str) -> list[Any]:
        """Return the computed values of `kind`, most recently used first."""
        return [value for entry in self._get_entries_by_recency(kind) for value in entry.content]

    def _get_entries_by_recency(self, kind: str) -> list[_Entry]:
        with self._lock:
            if (entries := self._entries_by_kind.get(kind)) is None:
                return []
            # The base class's lookup leaves the eviction order unchanged.
            unordered = [cachetools.Cache.__getitem__(entries, key) for key in entries]
        return sorted(unordered, key=lambda entry: entry.last_access, reverse=True)

    def _get_entry(self, kind: str, key: Hashable, max_entries: int) -> _Entry:
        with self._lock:
            if (entries := self._entries_by_kind.get(kind)) is None:
                entries = self._entries_by_kind[kind] = cachetools.LRUCache(max_entries)
            try:
                entry = entries[key]
            except KeyError:
                entry = entries[key] = _Entry(key)
            entry.last_access = next(_access_counter)
            return entry

    def __reduce__(self) -> tuple[type[Cache], tuple[()]]:
        """A copy starts empty: locks cannot be pickled, and every value can be recomputed."""
        return Cache, ()


_large_entries_lock = threading.Lock()
_large_entries: weakref.WeakKeyDictionary[_Entry, None] = weakref.WeakKeyDictionary()


def _admit_large_entry(entry: _Entry) -> None:
    with _large_entries_lock:
        excess_bytes = entry.byte_count + sum(other.byte_count for other in _large_entries) - LARGE_ENTRIES_BUDGET
        for oldest in list(_large_entries):
            if excess_bytes <= 0:
                break
            excess_bytes -= oldest.byte_count
            oldest.content = ()
            del _large_entries[oldest]
        _large_entries[entry] = None


def _freeze_arrays(value: object) -> int:
    """Make the arrays in `value` read-only, and return their total size in bytes."""
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
        return value.nbytes
    if isinstance(value, dict | frozendict):
        items = list(value.values())
    elif isinstance(value, tuple | list):
        # Names or levels, of which there can be a million.
        items = [] if len(value) > 100 and isinstance(value[0], str) else list(value)
    else:
        items = [getattr(value, name, None) for name in getattr(type(value), "__dataclass_fields__", ())]
    return sum([_freeze_arrays(item) for item in items if type(item) not in _SCALAR_TYPES])
