"""Progress, cancellation, job queueing and parallel execution for one public call."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar, copy_context
from functools import partial

from featsel_core.base.errors import InputError
from featsel_core.runtime.jobs import POLL_INTERVAL_SECONDS, get_worker_count, hold_job_slot
from featsel_core.runtime.limits import ResourceLimits

# Receives the completed fraction and a message on the calling thread. It may raise to cancel.
type ProgressCallback = Callable[[float, str], object]
# The `progress` argument of a public call. A nested call receives its caller's context.
type Progress = ProgressCallback | ExecutionContext | None

DEFAULT_LIMITS = ResourceLimits()

# On a worker thread, the function that raises if its task is cancelled.
_check_task_cancelled: ContextVar[Callable[[], None] | None] = ContextVar("check_task_cancelled", default=None)


class ExecutionContext:
    def __init__(self, callback: ProgressCallback | None = None, limits: ResourceLimits = DEFAULT_LIMITS) -> None:
        self.limits = limits
        self._callback = callback
        self._last_report = 0.0, ""
        self._owner_task = _check_task_cancelled.get()

    def report_progress(self, fraction: float, message: str) -> None:
        """On a worker thread, a context from outside the task only checks for cancellation."""
        if (check_task := _check_task_cancelled.get()) not in (None, self._owner_task):
            check_task()
        elif self._callback is not None:
            self._last_report = fraction, message
            self._callback(fraction, message)

    def check_cancelled(self) -> None:
        """Call the callback with the last fraction and message. It may raise to cancel."""
        self.report_progress(*self._last_report)

    def create_stage(self, start: float, end: float) -> ExecutionContext:
        """Return a context whose fractions 0 to 1 are reported here as `start` to `end`."""
        stage = ExecutionContext(
            lambda fraction, message: self.report_progress(start + fraction * (end - start), message), self.limits
        )
        stage._last_report = 0.0, self._last_report[1]
        return stage

    def create_silent_stage(self) -> ExecutionContext:
        """Return a context whose reports only check for cancellation."""
        return ExecutionContext(lambda _fraction, _message: self.check_cancelled(), self.limits)

    def acquire_job_slot(self, *, when: bool = True) -> AbstractContextManager[None]:
        """Queue work that takes seconds or much memory, if `when` is true. A worker's task is never queued."""
        if not when or _check_task_cancelled.get():
            return nullcontext()
        return hold_job_slot(partial(self.report_progress, 0.0, "Waiting for another long calculation to end"))

    def map_parallel[Item, Result](
        self,
        function: Callable[[Item, ExecutionContext], Result],
        items: Sequence[Item],
        message: str = "",
        *,
        costs: Sequence[float] | None = None,
        max_workers: int | None = None,
    ) -> Generator[Result]:
        """Yield `function(item, task_context)` in the order of `items`. `costs` weights each item's progress.

        A task that reports to its `task_context` can be cancelled while it runs. `max_workers=1` uses no thread.
        """
        weights = [1.0] * len(items) if costs is None else costs
        total_weight, finished_weight = sum(weights) or 1.0, 0.0
        worker_count = min(max_workers or len(items), len(items), get_worker_count())
        if worker_count <= 1 or _check_task_cancelled.get():
            for item, weight in zip(items, weights, strict=True):
                stage = self.create_stage(finished_weight / total_weight, (finished_weight + weight) / total_weight)
                stage.report_progress(0.0, message or self._last_report[1])
                yield function(item, stage)
                finished_weight += weight
            return

        weight_by_running_task: dict[int, float] = {}
        is_cancelled = threading.Event()

        def check_cancelled() -> None:
            if is_cancelled.is_set():
                raise CancelledError

        def record_task_progress(index: int, fraction: float, task_message: str) -> None:
            nonlocal message
            check_cancelled()
            weight_by_running_task[index], message = fraction * weights[index], task_message or message

        def run_task(index: int) -> Result:
            _check_task_cancelled.set(check_cancelled)
            return function(items[index], ExecutionContext(partial(record_task_progress, index), self.limits))

        def report_total_progress() -> None:
            running_weight = sum(weight_by_running_task.copy().values())
            self.report_progress(min((finished_weight + running_weight) / total_weight, 1.0), message)

        executor = ThreadPoolExecutor(worker_count)
        try:
            # `copy_context` carries NumPy's error state to the worker.
            futures = deque(executor.submit(copy_context().run, run_task, index) for index in range(len(items)))
            # `Executor.map` cannot poll, and the callback must run on this thread while a long task is pending.
            for index, weight in enumerate(weights):
                while wait([futures[0]], POLL_INTERVAL_SECONDS).not_done:
                    report_total_progress()
                weight_by_running_task.pop(index, None)
                finished_weight += weight
                report_total_progress()
                yield futures.popleft().result()
        finally:
            is_cancelled.set()
            executor.shutdown(cancel_futures=True)


DEFAULT_CONTEXT = ExecutionContext()


def create_context(progress: Progress) -> ExecutionContext:
    """Convert the `progress` argument of a public call."""
    if isinstance(progress, ExecutionContext):
        return progress
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be None or a function of (fraction, message), got {progress!r:.80}.")
    return ExecutionContext(progress)
