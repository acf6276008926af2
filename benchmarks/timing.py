"""Time featsel and a baseline on the same data, and check that their results agree."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

# In each round, a function is called repeatedly for this duration. The minimum over all rounds is reported.
ROUND_SECONDS = 1.0
ROUND_COUNT = 5
# A function that takes longer than this is called only once.
MAX_REPEATED_SECONDS = 20


@dataclass(frozen=True)
class BaselineCase:
    task: str
    baseline: str
    # Includes `prepare`, so that no cache is shared between runs.
    run_featsel: Callable[[], Any]
    run_baseline: Callable[[], Any]
    # Receives featsel's result and the baseline's, and raises if they disagree.
    check_results: Callable[[Any, Any], None]
    # The full baseline's time is extrapolated as this multiple of the time of `run_baseline`.
    baseline_scale: float = 1.0


def measure_best_times(*functions: Callable[[], Any]) -> list[tuple[float, Any]]:
    """Return each function's minimum time and its result. Rounds are interleaved, so system load affects all."""
    best_runs = [min(_time_calls(function), key=itemgetter(0)) for function in functions]
    for _ in range(ROUND_COUNT - 1):
        for index, function in enumerate(functions):
            if best_runs[index][0] <= MAX_REPEATED_SECONDS:
                best_runs[index] = min(
                    best_runs[index], min(_time_calls(function), key=itemgetter(0)), key=itemgetter(0)
                )
    return best_runs


def _time_calls(function: Callable[[], Any]) -> Iterator[tuple[float, Any]]:
    deadline = time.perf_counter() + ROUND_SECONDS
    while (start_time := time.perf_counter()) < deadline:
        result = function()
        yield time.perf_counter() - start_time, result


def format_duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def format_speedup(speedup: float) -> str:
    return f"{speedup:,.{0 if speedup >= 20 else 1 if speedup >= 1 else 2}f}×"


def format_cost(seconds: float, mb: float) -> str:
    return f"{format_duration(seconds)}, {mb:,.0f} MB"


def run_baseline_case(case: BaselineCase) -> list[str]:
    (featsel_seconds, actual), (baseline_seconds, expected) = measure_best_times(case.run_featsel, case.run_baseline)
    case.check_results(actual, expected)
    baseline_seconds *= case.baseline_scale
    return [
        case.task,
        case.baseline,
        format_duration(baseline_seconds) + (" (extrapolated)" if case.baseline_scale != 1 else ""),
        format_duration(featsel_seconds),
        format_speedup(baseline_seconds / featsel_seconds),
    ]
