"""Whether AIC and BIC searches take the same path with pruned refits as with a refit of every candidate."""

import argparse
import itertools
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

import featsel_core as fs
from featsel_core.methods.stepwise.api import run_stepwise
from featsel_core.methods.stepwise.settings import Criterion, Direction, StepwiseSettings
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.study import Study

COLUMN_COUNT = 20
SEARCHES: tuple[tuple[Direction, Criterion], ...] = (("both", "aic"), ("both", "bic"), ("backward", "aic"))
# Each maps correlated normal columns to the features.
TRANSFORMS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "normal": lambda columns, _rng: columns,
    "lognormal": lambda columns, _rng: np.exp(1.3 * columns),
    "Student's t, 2 df": lambda columns, rng: columns / np.sqrt(rng.chisquare(2, columns.shape) / 2),
    "rare flags": lambda columns, _rng: (columns > np.linspace(0.5, 2.6, COLUMN_COUNT)).astype(float),
}


def _prepare_study(transform: str, target_type: str, seed: int) -> Study:
    """The row count, the effect sizes and the base rate vary with `seed`. Four columns are categorical."""
    rng = np.random.default_rng(seed)
    n_rows = int(rng.integers(300, 3000))
    columns = TRANSFORMS[transform](rng.normal(size=(n_rows, COLUMN_COUNT)) + 0.5 * rng.normal(size=(n_rows, 1)), rng)
    slopes = rng.normal(0, rng.uniform(0.2, 0.8), COLUMN_COUNT) * (rng.random(COLUMN_COUNT) < 0.5)
    codes = rng.integers(0, [3, 4, 6, 9], (n_rows, 4))
    links = columns @ slopes + rng.normal(0, 0.3, 9)[codes[:, ::2]].sum(axis=1)
    links -= np.median(links) + rng.uniform(0, 3)
    frame = pd.DataFrame(columns).add_prefix("x").join(pd.DataFrame(codes).add_prefix("g").astype(str))
    if target_type == "count":
        counts = rng.poisson(np.exp(np.minimum(links / 2, 4)) * rng.gamma(3, 1 / 3, n_rows))
        return fs.prepare(frame.assign(y=counts), "y", target_type="count")
    return fs.prepare(frame.assign(y=links + rng.logistic(size=n_rows) > 0), "y")


def _run_search(study: Study, settings: StepwiseSettings, max_refit_work: float) -> tuple[list[int], list[str], float]:
    """Return the variables moved, the selection and the CPU time."""
    start_time, context = time.process_time(), ExecutionContext(limits=ResourceLimits(max_refit_work=max_refit_work))
    result = run_stepwise(study, study.complete, settings, context)
    return [move.variable for move in result.history.moves], sorted(result.selected), time.process_time() - start_time


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.refit_pruning", description=__doc__)
    parser.add_argument("--tables", type=int, default=8, help="tables per kind of feature and target type")
    table_count = parser.parse_args().tables
    print("| Features | Searches | Same path | Same selection | Speedup |\n| --- | --- | --- | --- | --- |")
    for transform in TRANSFORMS:
        outcomes = []
        for target_type, seed in itertools.product(("classes", "count"), range(table_count)):
            study = _prepare_study(transform, target_type, seed)
            for direction, criterion in SEARCHES:
                settings = StepwiseSettings(direction=direction, criterion=criterion)
                pruned, exhaustive = (_run_search(study, settings, work) for work in (0, np.inf))
                outcomes.append((pruned[0] == exhaustive[0], pruned[1] == exhaustive[1], pruned[2], exhaustive[2]))
        same_paths, same_selections, pruned_seconds, exhaustive_seconds = np.sum(outcomes, axis=0)
        speedup = exhaustive_seconds / pruned_seconds
        print(
            f"| {transform} | {len(outcomes)} | {same_paths:.0f} | {same_selections:.0f} | {speedup:.1f}× |", flush=True
        )


if __name__ == "__main__":
    main()
