"""Thread limits for the BLAS libraries."""

import importlib
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from featsel_core.runtime.jobs import HALF_CORE_COUNT

_lock = threading.Lock()
_limit_stack = ExitStack()
_active_call_count = 0


@cache
def _get_blas_controller() -> ThreadpoolController:
    # SciPy bundles its own BLAS, which threadpoolctl finds only once it is loaded.
    importlib.import_module("scipy.linalg")
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def limit_blas_to_one_thread() -> Iterator[None]:
    """For many small matrix products: on a loaded machine, thread synchronisation slows them 10 to 50 times.

    The limit is process-wide, so it is restored when the last concurrent call exits.
    """
    global _active_call_count
    with _lock:
        if not _active_call_count:
            _limit_stack.enter_context(_get_blas_controller().limit(limits=1))
        _active_call_count += 1
    try:
        yield
    finally:
        with _lock:
            _active_call_count -= 1
            if not _active_call_count:
                _limit_stack.close()


@cache
def limit_blas_to_half_of_cores() -> None:
    """Set a permanent limit, so that one session's matrix product leaves cores for the server's other sessions."""
    _get_blas_controller().limit(limits=HALF_CORE_COUNT)
