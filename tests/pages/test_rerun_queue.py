import threading

import pytest

from pages.shared.rerun_queue import queue_rerun


def start_rerun():
    finished = threading.Event()
    threading.Thread(target=queue_rerun()(finished.set), daemon=True).start()
    return finished


def test_rerun_waits_for_previous_rerun():
    with queue_rerun(time_slice_seconds=600):
        second_finished = start_rerun()
        assert not second_finished.wait(0.05)
    assert second_finished.wait(30)


def test_rerun_past_its_time_slice_does_not_block_next():
    with queue_rerun():
        assert start_rerun().wait(30)


def test_interrupted_rerun_releases_queue():
    with pytest.raises(KeyboardInterrupt), queue_rerun(time_slice_seconds=600):
        raise KeyboardInterrupt
    assert start_rerun().wait(30)
