"""Time and peak memory growth of each Python call, on a new study of each shape."""

import io
import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import pandas as pd

import featsel_core as fs
from benchmarks.memory import PeakMemory
from benchmarks.shapes import SHAPES, encode_csv
from benchmarks.timing import format_cost
from featsel_core.export.reduced import serialize_parquet

FEATURES: dict[str, Callable[[fs.Study], object]] = {
    "Data": lambda study: fs.Analysis(study).profile(),
    "K-best": fs.k_sweep,
    "Stepwise": fs.stepwise,
    "Best subset": fs.select_best_subset,
    "Nonlinear": lambda study: fs.select_nonlinear(study).selected,
    "Separation": fs.separation,
    "Derived": fs.search_derived,
    "Recommendation": lambda study: fs.compare(study).recommended,
    "CSV": lambda study: fs.csv_bytes(fs.reduced_data(study, study.features[:5])),
    "Parquet": lambda study: serialize_parquet(fs.reduced_data(study, study.features[:5])),
}
# These share one analysis, which "All methods" computes.
EXPORTS: dict[str, Callable[[fs.Analysis], object]] = {
    "All methods": fs.Analysis.run,
    "Report": fs.report_html,
    "Workbook": fs.workbook_bytes,
    "Script": fs.script_text,
}
HEADER = ["Shape (MB as floats)", "Reading", *FEATURES, *EXPORTS]


def _measure_call(call: Callable[..., object], *arguments: object) -> str:
    with PeakMemory() as peak:
        start_time = time.perf_counter()
        try:
            call(*arguments)
        except fs.InputError:
            return "rejected"
        seconds = time.perf_counter() - start_time
    return format_cost(seconds, peak.mb)


def _measure_feature(feature: str, frame: pd.DataFrame, **options: Any) -> list[str]:
    if feature == "Reading":
        return [_measure_call(fs.read_table, io.BytesIO(encode_csv(frame)))]
    if feature in FEATURES:
        return [_measure_call(lambda: FEATURES[feature](fs.prepare(frame, "y", **options)))]
    analysis = fs.Analysis(fs.prepare(frame, "y", **options), name="table.csv")
    return [_measure_call(export, analysis) for export in EXPORTS.values()]


def _measure_after_warmup(feature: str, shape: str) -> list[str]:
    _measure_feature(feature, fs.load_sample("generated"))
    return _measure_feature(feature, SHAPES[shape].generate_table(), **SHAPES[shape].options)


def generate_rows(shapes: list[str]) -> Iterator[list[str]]:
    # One process per measurement, so that none reuses memory freed by another.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for shape in shapes:
            parts = ("Reading", *FEATURES, "exports")
            cells = [cell for part in parts for cell in pool.submit(_measure_after_warmup, part, shape).result()]
            yield [f"{shape} ({SHAPES[shape].generate_table().size * 8 / 2**20:.0f})", *cells]
