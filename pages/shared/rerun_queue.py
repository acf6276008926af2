"""Serialise the reruns of all sessions. Concurrent reruns contend for the GIL, which delays all of them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

TIME_SLICE_SECONDS = 0.25

_queue_lock = threading.Lock()
_previous_finished = threading.Event()
_previous_deadline = float("-inf")


@contextmanager
def queue_rerun(time_slice_seconds: float = TIME_SLICE_SECONDS) -> Iterator[None]:
    """Wait for the previous rerun. After `time_slice_seconds` this one continues, but no longer blocks the next."""
    global _previous_finished, _previous_deadline
    finished = threading.Event()
    with _queue_lock:
        _previous_finished.wait(max(0.0, _previous_deadline - time.monotonic()))
        _previous_finished, _previous_deadline = finished, time.monotonic() + time_slice_seconds
    try:
        yield
    finally:
        finished.set()
