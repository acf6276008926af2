"""The working tree against an earlier commit, whose requirements must be installed. FEATSEL_REVISION names it."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.shapes import SHAPES
from benchmarks.timing import format_duration, format_speedup

# Lazy, so that each worker imports the tree at the front of its own path.
lazy import featsel_core as fs

HEADER = ["Call", "Shape", "Earlier commit", "Working tree", "Speedup", "Same answer"]
REVISION = os.environ.get("FEATSEL_REVISION", "339f57e")
ROOT = Path(__file__).parents[1]
ROUND_COUNT = 2

# Each returns an answer that does not depend on rounding.
CALLS: dict[str, Callable[[Any], object]] = {
    "recommendation": lambda study: sorted(fs.compare(study).recommended),
    "derived": lambda study: fs.search_derived(study).candidates["confirmed"].sum(),
    "sweep": lambda study: fs.k_sweep(study).best_k,
    "stepwise": lambda study: sorted(fs.stepwise(study).selected),
}
SHAPES_BY_CALL = frozendict(
    recommendation=("100000x50", "1000000x50", "5000x1000", "100x2000", "text", "missing", "rare"),
    derived=("5000x1000", "100x2000"),
    sweep=("1000000x50",),
    stepwise=("levels",),
)


def _select_tree(directory: str) -> None:
    sys.path.insert(0, directory)


@lru_cache(maxsize=1)
def _get_table(shape: str) -> pd.DataFrame:
    return SHAPES[shape].generate_table()


def _time_call(call: str, shape: str) -> tuple[float, object]:
    frame, start_time = _get_table(shape), time.perf_counter()
    answer = CALLS[call](fs.prepare(frame, "y", **SHAPES[shape].options))
    return time.perf_counter() - start_time, answer


def generate_rows(calls: list[str]) -> Iterator[list[str]]:
    with ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        archive = subprocess.check_output(["git", "archive", REVISION, "featsel_core"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
        workers = [
            stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _select_tree, (tree,)))
            for tree in (directory, str(ROOT))
        ]
        for call in calls:
            for shape in SHAPES_BY_CALL[call]:
                # Interleaved, so that system load affects both.
                rounds = [
                    [worker.submit(_time_call, call, shape).result() for worker in workers] for _ in range(ROUND_COUNT)
                ]
                earlier_seconds, seconds = (min(run[0] for run in runs) for runs in zip(*rounds, strict=True))
                (_, earlier_answer), (_, answer) = rounds[0]
                durations = map(format_duration, (earlier_seconds, seconds))
                agreement = "yes" if earlier_answer == answer else f"no: {earlier_answer}, then {answer}"
                yield [call, shape, *durations, format_speedup(earlier_seconds / seconds), agreement]
