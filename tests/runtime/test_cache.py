import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from featsel_core.runtime import cache as cache_module
from featsel_core.runtime import jobs
from featsel_core.runtime.cache import Cache
from featsel_core.runtime.context import ExecutionContext


def test_concurrent_calls_compute_once_and_share_read_only_array():
    cache, calls = Cache(), []

    def compute_value():
        calls.append(1)
        time.sleep(0.05)
        return np.zeros(3)

    with ThreadPoolExecutor(5) as executor:
        results = list(executor.map(lambda _: cache.get_or_compute("kind", 1, compute_value), range(5)))
    assert len(calls) == 1
    assert all(result is results[0] for result in results)
    assert not results[0].flags.writeable


def test_cache_freezes_arrays_in_frozendict_and_slotted_dataclass():
    @dataclass(slots=True)
    class Holder:
        arrays: frozendict

    holder = Cache().get_or_compute("kind", 1, lambda: Holder(frozendict(a=np.zeros(3))))
    assert not holder.arrays["a"].flags.writeable


def test_cache_does_not_store_failed_computation():
    cache = Cache()
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("kind", 1, lambda: 1 / 0)
    assert cache.get_or_compute("kind", 1, lambda: "retried") == "retried"


def test_cache_evicts_lru_entry():
    cache = Cache()
    for key in "abac":
        cache.get_or_compute("kind", key, key.upper, max_entries=2)
        cache.get_values("kind")
    assert cache.get_values("kind") == ["C", "A"]


def test_get_superset_returns_most_recent_covering_value():
    cache = Cache()

    def get_value(members, key="rows"):
        return cache.get_superset("kind", key, frozenset(members), lambda: members)

    assert [get_value(members) for members in ("ab", "ac", "a", "b", "a")] == ["ab", "ac", "ac", "ab", "ab"]
    assert get_value("a", key="other rows") == "a"


def test_large_entries_of_all_caches_share_one_budget(monkeypatch):
    monkeypatch.setattr(cache_module, "LARGE_ENTRY_BYTES", 800)
    monkeypatch.setattr(cache_module, "LARGE_ENTRIES_BUDGET", 2000)
    caches = [Cache() for _ in range(3)]
    for cache in caches:
        cache.get_or_compute("kind", 1, lambda: np.zeros(100))
    assert [len(cache.get_values("kind")) for cache in caches] == [0, 1, 1]
    assert caches[0].get_or_compute("kind", 1, lambda: "recomputed") == "recomputed"


def test_job_waiting_for_queued_computation_does_not_deadlock(monkeypatch):
    monkeypatch.setattr(jobs, "_job_slots", threading.Semaphore(1))
    cache, is_queued = Cache(), threading.Event()

    def compute_in_queue():
        with ExecutionContext(lambda fraction, message: is_queued.set()).acquire_job_slot():
            return "from the queued job"

    with ThreadPoolExecutor(1) as executor, ExecutionContext().acquire_job_slot():
        executor.submit(cache.get_or_compute, "kind", 1, compute_in_queue)
        assert is_queued.wait(30)
        assert cache.get_or_compute("kind", 1, lambda: "computed twice") == "from the queued job"
