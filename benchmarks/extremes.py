"""Extreme settings under a memory limit: each call must complete, be truncated with a note, or raise InputError."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import featsel_core as fs
from benchmarks.memory import PeakMemory
from benchmarks.shapes import SHAPES
from benchmarks.timing import format_cost, format_duration

HEADER = ["Shape", "Settings", "Outcome", "Time and memory", "Longest without progress"]
MEMORY_LIMIT_BYTES = 4 * 2**30

_HIGH_ALPHAS = {"alpha_enter": 0.5, "alpha_remove": 0.5}
_LARGEST_SWEEP = {"ks": range(1, 101), "degree": 4}
CASES: dict[str, Callable[..., Any]] = {
    "k to 100, degree 4, alpha 0": partial(fs.k_sweep, **_LARGEST_SWEEP, alpha=0),  # type: ignore[arg-type]
    "k to 100, degree 2, unscaled": partial(fs.k_sweep, ks=range(1, 101), standardize=False),
    "stepwise at 0.5": lambda study, progress: fs.stepwise(study, alpha_enter=0.5, alpha_remove=0.5, progress=progress),
    "backward at 0.0001": partial(fs.stepwise, direction="backward", alpha_remove=0.0001),
    "stepwise by AIC": partial(fs.stepwise, criterion="aic"),
    "standard deviations, quantile 0.01": partial(fs.separation, scale="std", quantile=0.01),
    "each class's own range": partial(fs.separation, scale="class_minmax"),
    "compare with all of these": partial(
        fs.compare,
        settings=fs.Settings.model_validate(
            {"stepwise": _HIGH_ALPHAS, "sweep": _LARGEST_SWEEP, "separation": {"scale": "std"}}
        ),
    ),
}


def _run_case(case: str, shape: str) -> list[str]:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    study = fs.prepare(SHAPES[shape].generate_table(), "y", **SHAPES[shape].options)
    report_times = [time.perf_counter()]
    with PeakMemory() as peak:
        try:
            result = CASES[case](study, progress=lambda _fraction, _message: report_times.append(time.perf_counter()))
            outcome = "truncated" if getattr(result, "missing_score_notes", None) else "completed"
        except fs.InputError:
            outcome = "rejected"
    report_times.append(time.perf_counter())
    return [
        shape,
        case,
        outcome,
        format_cost(report_times[-1] - report_times[0], peak.mb),
        format_duration(np.diff(report_times).max()),
    ]


def generate_rows(shapes: list[str]) -> Iterator[list[str]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape in shapes:
            for case in CASES:
                yield pool.submit(_run_case, case, shape).result()
