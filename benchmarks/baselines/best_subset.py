"""The best subset of every size, against R's leaps (Debian's r-cran-leaps)."""

import subprocess
import time
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import featsel_core as fs
from benchmarks.timing import BaselineCase
from featsel_core.methods.best_subset.result import BestSubsetResult

ROW_COUNT = 2_000
# Columns, how many of them have an effect, and their correlation structure.
CASES = (
    (40, 10, "independent"),
    (40, 10, "a shared factor"),
    (40, 20, "a shared factor"),
    (40, 20, "AR(0.8)"),
    (50, 10, "independent"),
)
# Prints the CPU seconds of the search, and then the RSS of each size.
LEAPS_SCRIPT = """
library(leaps)
table <- as.matrix(read.csv(file("stdin")))
p <- ncol(table) - 1
seconds <- system.time(fit <- regsubsets(table[, 1:p], table[, p + 1], nvmax = p, really.big = TRUE))[["user.self"]]
cat(sprintf("%.17g", c(seconds, summary(fit)$rss)))
"""


def generate_table(column_count: int, effect_count: int, structure: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(ROW_COUNT, column_count))
    if structure == "a shared factor":
        columns += rng.normal(size=(ROW_COUNT, 1))
    elif structure != "independent":
        lags = np.abs(np.subtract.outer(np.arange(column_count), np.arange(column_count)))
        columns = columns @ np.linalg.cholesky(0.8**lags).T
    effects = columns[:, rng.permutation(column_count)[:effect_count]] @ rng.uniform(0.05, 0.5, effect_count)
    return pd.DataFrame(columns).add_prefix("x").assign(y=effects + rng.normal(size=ROW_COUNT))


def run_featsel(frame: pd.DataFrame) -> BestSubsetResult:
    return fs.select_best_subset(fs.prepare(frame, "y"))


def run_leaps(csv_text: str) -> np.ndarray:
    process = subprocess.run(
        ["Rscript", "-e", LEAPS_SCRIPT], input=csv_text, capture_output=True, text=True, check=True
    )
    return np.array(process.stdout.split(), float)


def check_results(result: BestSubsetResult, leaps_output: np.ndarray) -> None:
    assert result.is_exact
    np.testing.assert_allclose(result.models["rss"], leaps_output[1:], rtol=1e-8)


def generate_cases() -> Iterator[BaselineCase]:
    for column_count, effect_count, structure in CASES:
        frame = generate_table(column_count, effect_count, structure)
        yield BaselineCase(
            f"Best subset of every size, {ROW_COUNT:,} × {column_count}, {effect_count} effects, {structure}",
            "R's leaps, with R's start-up",
            partial(run_featsel, frame),
            partial(run_leaps, frame.to_csv(index=False)),
            check_results,
        )


def main() -> None:
    """Print the CPU time of the searches alone, which excludes R's start-up and is less sensitive to system load."""
    run_featsel(generate_table(5, 2, "a shared factor"))
    for case in generate_cases():
        start_time = time.process_time()
        result = case.run_featsel()
        seconds, leaps_output = time.process_time() - start_time, case.run_baseline()
        case.check_results(result, leaps_output)
        print(f"{case.task}: featsel {seconds:.2f} s, leaps {leaps_output[0]:.1f} s, {leaps_output[0] / seconds:.0f}×")


if __name__ == "__main__":
    main()
