"""Measurement of a process's resident memory."""

import threading
from typing import Self

import psutil


def measure_resident_mb(process: psutil.Process) -> float:
    return process.memory_info().rss / 2**20


class PeakMemory:
    """`mb` is the peak resident memory within the `with` block, minus the resident memory on entry."""

    def __init__(self, pid: int | None = None) -> None:
        self._process, self._stop_event = psutil.Process(pid), threading.Event()
        self.mb = 0.0

    def __enter__(self) -> Self:
        self._thread = threading.Thread(target=self._poll_memory, args=(measure_resident_mb(self._process),))
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        self._thread.join()

    def _poll_memory(self, initial_mb: float) -> None:
        try:
            while not self._stop_event.wait(0.005):
                self.mb = max(self.mb, measure_resident_mb(self._process) - initial_mb)
            self.mb = max(self.mb, measure_resident_mb(self._process) - initial_mb)
        except psutil.NoSuchProcess:
            return
