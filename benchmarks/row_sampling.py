"""Whether the recommendation and nonlinear selection choose the same list from their sample as from all rows."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

import featsel_core as fs
from benchmarks.shapes import SHAPES, Shape, generate_numeric_table
from featsel_core.comparison.user_selection import score_user_selection
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits

ROW_COUNT = 200_000
NO_SAMPLING = ResourceLimits(
    max_comparison_rows=sys.maxsize,
    max_nonlinear_rows=sys.maxsize,
    max_sample_cells=sys.maxsize,
    max_fold_work=np.inf,
    max_fold_glm_work=np.inf,
)
SELECTORS: dict[str, Callable[..., list[str]]] = {
    "recommended": lambda study, **options: fs.compare(study, **options).recommended,
    "nonlinear": lambda study, **options: fs.select_nonlinear(study, **options).selected,
}


def _generate_tapering_table() -> pd.DataFrame:
    """Each effect is 0.8 of the previous one, so that some are on the border of mattering."""
    frame = generate_numeric_table(ROW_COUNT, 40)
    signal = frame.iloc[:, :30].to_numpy() @ (-0.8) ** np.arange(30)
    return frame.assign(y=signal + np.random.default_rng(1).normal(size=ROW_COUNT))


def _generate_friedman_table() -> pd.DataFrame:
    features, target = make_friedman1(ROW_COUNT, 30, noise=1, random_state=0)
    return pd.DataFrame(features).add_prefix("x").assign(y=target)


TABLES = frozendict(
    {name: SHAPES[name] for name in ("100000x50", "text", "missing", "rare", "classes", "counts", "grouped", "series")},
    tapering=Shape(_generate_tapering_table),
    friedman=Shape(_generate_friedman_table),
)


def _score_on_all_rows(study: fs.Study, names: list[str]) -> float:
    settings = fs.Settings.model_validate({"compare": {"own": names}})
    selection = score_user_selection(study, settings, progress=ExecutionContext(limits=NO_SAMPLING))
    return 0.0 if selection is None else selection.skill


def _compare_selections(shape: Shape) -> Iterator[list[str]]:
    frame = shape.generate_table()
    # Two studies, because cached results assume one set of limits.
    sampled_study, full_study = (fs.prepare(frame, "y", **shape.options) for _ in range(2))
    for name, select_variables in SELECTORS.items():
        start_time = time.perf_counter()
        sampled = select_variables(sampled_study)
        middle_time = time.perf_counter()
        full = select_variables(full_study, progress=ExecutionContext(limits=NO_SAMPLING))
        speedup = (time.perf_counter() - middle_time) / (middle_time - start_time)
        is_same = set(sampled) == set(full)
        loss = 0 if is_same else _score_on_all_rows(full_study, full) - _score_on_all_rows(full_study, sampled)
        counts = len(full), len(set(full) - set(sampled)), len(set(sampled) - set(full))
        yield [name, *map(str, counts), f"{loss:z.4f}", f"{speedup:.1f}×"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.row_sampling", description=__doc__)
    parser.add_argument("tables", nargs="*", choices=list(TABLES))
    header = ["Table", "Selector", "From all rows", "Missed", "Extra", "Skill lost", "Speedup"]
    print(f"| {' | '.join(header)} |\n{'| --- ' * len(header)}|")
    for table in parser.parse_args().tables or TABLES:
        for row in _compare_selections(TABLES[table]):
            print(f"| {table} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
