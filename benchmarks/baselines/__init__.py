"""featsel against a baseline for each method, on the same data, with the results checked for agreement."""

import importlib
import pkgutil
from collections.abc import Iterator

from benchmarks.timing import run_baseline_case

HEADER = ["Task", "Baseline", "Baseline time", "featsel time", "Speedup"]
METHODS = [module.name for module in pkgutil.iter_modules(__path__)]


def generate_rows(methods: list[str]) -> Iterator[list[str]]:
    for method in methods:
        yield from map(run_baseline_case, importlib.import_module(f"{__name__}.{method}").generate_cases())
