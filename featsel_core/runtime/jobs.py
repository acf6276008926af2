"""The process-wide queue for long jobs, and the worker count."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

CORE_COUNT = os.process_cpu_count() or 1
# The other half stays free for the reruns of other sessions.
HALF_CORE_COUNT = max(1, CORE_COUNT // 2)
# NumPy work is memory-bound beyond a few threads, and each thread holds its own scratch arrays.
MAX_WORKERS = 4
POLL_INTERVAL_SECONDS = 0.1

_job_slots = threading.Semaphore(HALF_CORE_COUNT)
_thread_state = threading.local()
# Set by the server while more than one session is connected.
cores_are_shared = threading.Event()


def get_worker_count() -> int:
    """Return the number of threads that one call may use."""
    return min(HALF_CORE_COUNT if cores_are_shared.is_set() else CORE_COUNT, MAX_WORKERS)


@contextmanager
def hold_job_slot(on_wait: Callable[[], None]) -> Iterator[None]:
    """Call `on_wait` periodically until a slot is free. A nested job reuses its thread's slot."""
    if getattr(_thread_state, "has_slot", False):
        yield
        return
    _acquire_slot(on_wait)
    try:
        yield
    finally:
        _release_slot()


@contextmanager
def release_job_slot() -> Iterator[None]:
    """Release this thread's slot while it blocks on another thread, which may need that slot to finish."""
    had_slot = _release_slot()
    yield
    if had_slot:
        _acquire_slot(lambda: None)


def _acquire_slot(on_wait: Callable[[], None]) -> None:
    while not _job_slots.acquire(timeout=POLL_INTERVAL_SECONDS):
        on_wait()
    _thread_state.has_slot = True


def _release_slot() -> bool:
    if not getattr(_thread_state, "has_slot", False):
        return False
    _thread_state.has_slot = False
    _job_slots.release()
    return True
