import threading
import time

import pytest

from featsel_core.base.errors import InputError
from featsel_core.runtime.context import ExecutionContext, create_context


@pytest.mark.parametrize("max_workers", [None, 1])
def test_map_parallel_keeps_order_and_reports_on_calling_thread(max_workers):
    reports = []
    context = ExecutionContext(lambda fraction, message: reports.append((threading.current_thread(), fraction)))
    results = context.map_parallel(lambda item, _: item * 2, range(20), max_workers=max_workers)
    assert list(results) == list(range(0, 40, 2))
    threads, fractions = zip(*reports, strict=True)
    assert set(threads) == {threading.current_thread()}
    assert list(fractions) == sorted(fractions)


def test_map_parallel_cancels_running_tasks():
    def run_forever(_item, task_context):
        while True:
            task_context.report_progress(0.5, "Running")
            time.sleep(0.001)

    def cancel_run(fraction, message):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(ExecutionContext(cancel_run).map_parallel(run_forever, range(3)))


def test_stages_rescale_or_repeat_progress():
    reports = []
    context = ExecutionContext(lambda *report: reports.append(report))
    context.create_stage(0.5, 1).report_progress(0.5, "Fitting")
    context.create_silent_stage().report_progress(0.1, "Hidden")
    assert reports == [(0.75, "Fitting")] * 2


def test_create_context_rejects_non_callable():
    with pytest.raises(InputError, match=r"progress must be None or a function.*got 3"):
        create_context(3)


def test_outer_context_on_worker_thread_only_checks_cancellation(monkeypatch):
    monkeypatch.setattr("featsel_core.runtime.context.get_worker_count", lambda: 2)
    callback_threads, worker_threads = set(), set()

    def cancel_after_start(fraction, message):
        callback_threads.add(threading.current_thread())
        if worker_threads:
            raise KeyboardInterrupt

    context = ExecutionContext(cancel_after_start)
    stage = context.create_silent_stage()

    def run_forever(_item, _task_context):
        worker_threads.add(threading.current_thread())
        while True:
            stage.check_cancelled()
            time.sleep(0.001)

    with pytest.raises(KeyboardInterrupt):
        list(context.map_parallel(run_forever, range(2)))
    assert callback_threads == {threading.current_thread()}
    assert threading.current_thread() not in worker_threads


def test_worker_neither_queues_nor_starts_threads(monkeypatch):
    monkeypatch.setattr("featsel_core.runtime.context.get_worker_count", lambda: 2)

    def count_threads(_item, task_context):
        with task_context.acquire_job_slot():
            threads = task_context.map_parallel(lambda *_: threading.current_thread(), range(4))
            return len({threading.current_thread(), *threads})

    context = ExecutionContext()
    with context.acquire_job_slot():
        assert list(context.map_parallel(count_threads, range(3))) == [1, 1, 1]
