"""How often a spoiled table gives the clean table's answer, and how often clean columns are changed.

python -m benchmarks.dirty_values [--tables N]
"""

import argparse
import os
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import featsel_core as fs
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.study.gross_errors import find_gross_errors
from featsel_core.study.source import Source
from featsel_core.study.variables import Numeric

# Returns the clean table and the spoiled one. The target is "y".
type Scenario = Callable[[np.random.Generator], tuple[pd.DataFrame, pd.DataFrame]]

NOISE_COLUMN_COUNT = 6


def generate_features(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
    names = ["a", "b", *(f"noise{index}" for index in range(NOISE_COLUMN_COUNT))]
    return pd.DataFrame(rng.normal(40, 6, (row_count, len(names))), columns=names)


def generate_mistyped_cell(name: str, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    clean = generate_features(rng, 400)
    clean["y"] = clean["a"] + clean["b"] + rng.normal(0, 6, 400)
    spoiled = clean.copy()
    spoiled.loc[rng.integers(400), name] *= 1_000
    return clean, spoiled


def generate_missing_with_correlate(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    clean = generate_features(rng, 1_000)
    clean["b"] = 0.9 * clean["a"] + np.sqrt(1 - 0.9**2) * clean["b"]
    clean["y"] = clean["a"] + rng.normal(0, 6, 1_000)
    return clean, clean.assign(a=clean["a"].mask(rng.random(1_000) < 0.3))


def generate_missing_in_rare_class(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    clean, is_positive = generate_features(rng, 2_000), rng.permutation(2_000) < 60
    clean[["a", "b"]] += 6 * is_positive[:, None]
    clean["y"] = is_positive
    return clean, clean.assign(noise0=clean["noise0"].mask(is_positive & (rng.random(2_000) < 0.8)))


def generate_rare_flag(rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The clean table holds the flag as 0 and 1, which is never pooled."""
    clean, flag = generate_features(rng, 2_000), rng.permutation(2_000) < 8
    clean = clean.assign(flag=flag.astype(float), y=clean["a"] / 6 + 4 * flag + rng.normal(size=2_000))
    return clean, clean.assign(flag=np.where(flag, "yes", "no"))


SCENARIOS: Mapping[str, Scenario] = frozendict(
    {
        "One feature cell × 1,000": partial(generate_mistyped_cell, "a"),
        "One target cell × 1,000": partial(generate_mistyped_cell, "y"),
        "30% missing, with a correlate": generate_missing_with_correlate,
        "Missing in 80% of a 3% class": generate_missing_in_rare_class,
        "8 “yes” in 2,000 rows": generate_rare_flag,
    }
)
SELECTORS: Mapping[str, Callable[[fs.Study], list[str]]] = frozendict(
    {
        "Recommended": lambda study: fs.compare(study).recommended,
        "Stepwise by BIC": lambda study: fs.stepwise(study, criterion="bic").selected,
    }
)
HEAVY_TAILS: Mapping[str, Callable[[np.random.Generator, int], np.ndarray]] = frozendict(
    {
        "Pareto, shape 1": lambda rng, size: rng.pareto(1, size),
        "Pareto, shape 2": lambda rng, size: rng.pareto(2, size),
        "Cauchy": lambda rng, size: rng.standard_cauchy(size),
        "Log-normal, σ = 2": lambda rng, size: rng.lognormal(0, 2, size),
    }
)


def measure_agreement(scenario: Scenario, table_count: int) -> dict[str, int]:
    """Count the tables on which each selector returns the same set for the clean and the spoiled version."""
    counts = dict.fromkeys(SELECTORS, 0)
    for seed in range(table_count):
        clean, spoiled = (fs.prepare(frame, "y") for frame in scenario(np.random.default_rng(seed)))
        for name, select in SELECTORS.items():
            counts[name] += set(select(clean)) == set(select(spoiled))
    return counts


def count_detected_leaks(table_count: int) -> int:
    """Count the tables in which the leaks are exactly the two or three columns that sum to the target."""
    detected_count = 0
    for seed in range(table_count):
        frame = generate_features(np.random.default_rng(seed), 400)
        names = list(frame.columns[: 2 + seed % 2])
        detected_count += set(fs.compare(fs.prepare(frame.assign(y=frame[names].sum(axis=1)), "y")).leaks) == set(names)
    return detected_count


def measure_slopes(table_count: int, **options: Any) -> np.ndarray:
    """Return the mean least-squares slopes of `a` and `b` on the filled tables; the true slopes are 1 and 0."""
    slopes = []
    for seed in range(table_count):
        study = fs.prepare(generate_missing_with_correlate(np.random.default_rng(seed))[1], "y", **options)
        filled = fs.reduced_data(study, ["a", "b"], as_modelled=True)
        centred = filled - filled.mean()
        slopes.append(np.linalg.lstsq(centred[["a", "b"]], centred["y"])[0])
    return np.array(slopes).mean(axis=0)


def measure_flag_rate(
    draw: Callable[[np.random.Generator, int], np.ndarray], row_count: int, column_count: int
) -> float:
    rng = np.random.default_rng(row_count)
    columns = (Numeric.from_values("x", draw(rng, row_count)) for _ in range(column_count))
    return sum(find_gross_errors(column) is not None for column in columns) / column_count


def report_public_columns(directory: Path) -> None:
    flagged_names, column_count = [], 0
    for path in sorted(directory.glob("*.csv")):
        source = Source(fs.read_table(path).frame)
        columns = [column for column in map(source.get_column, source.names) if isinstance(column, Numeric)]
        column_count += len(columns)
        flagged_names += [f"{path.name}: {column.name}" for column in columns if find_gross_errors(column) is not None]
    print(f"Public columns with a gross error: {len(flagged_names)} of {column_count}", *flagged_names, sep="\n  ")


def time_prepare(frame: pd.DataFrame, **options: Any) -> float:
    """Return the least CPU time, in seconds, of preparing `frame` and reading every cleaned column."""
    durations = []
    for _ in range(3):
        start = time.process_time()
        study = fs.prepare(frame, "y", **options)
        for name in study.features:
            study.complete.get_variable(name)
        durations.append(time.process_time() - start)
    return min(durations)


def report_times() -> None:
    rng = np.random.default_rng(0)
    for row_count, column_count in ((1_000_000, 50), (5_000, 1_000)):
        shared = rng.normal(size=row_count)
        frame = pd.DataFrame({f"x{index}": shared + rng.normal(size=row_count) for index in range(column_count)})
        frame["y"] = rng.normal(size=row_count)
        clean_times = [time_prepare(frame, outliers=policy) for policy in ("keep", "auto")]
        for name in frame.columns[:-1:5]:
            frame[name] = frame[name].mask(rng.random(row_count) < 0.1)
        print(
            f"{row_count:,} × {column_count:,}: {clean_times[0]:.2f} s without and {clean_times[1]:.2f} s with the "
            f"error screen; {time_prepare(frame):.2f} s with 10% missing in every fifth column"
        )


@limit_blas_to_one_thread()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100)
    table_count = parser.parse_args().tables
    agreement = {name: measure_agreement(scenario, table_count) for name, scenario in SCENARIOS.items()}
    print(f"Unchanged answers in {table_count} tables", pd.DataFrame(agreement).T, sep="\n")
    print(f"Sum of two or three columns named as the leak: {count_detected_leaks(table_count)}")
    for policy in ("auto", "mean"):
        print(f"Mean slopes of a and b with missing={policy!r}:", measure_slopes(table_count, missing=policy).round(2))
    rates = {
        name: {row_count: measure_flag_rate(draw, row_count, 20 * table_count) for row_count in (100, 500, 5_000)}
        for name, draw in HEAVY_TAILS.items()
    }
    print("Clean columns with a flagged value, by row count", pd.DataFrame(rates).T.map("{:.2%}".format), sep="\n")
    if directory := os.environ.get("FEATSEL_REFERENCE_DATA"):
        report_public_columns(Path(directory) / "data")
    report_times()


if __name__ == "__main__":
    main()
