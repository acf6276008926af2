"""The exact recovery rate of the recommendation on simulated tables: `python -m benchmarks.recommendations`."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

import featsel_core as fs
from featsel_core.settings import DEFAULTS, Settings

TABLE_COUNT = 100
PLANTED_COUNT = 5

# A table whose target is y, and the columns that determine y.
Case = tuple[pd.DataFrame, set[str]]


def _generate_normal_columns(rng: np.random.Generator, n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")


def generate_noise_case(seed: int, classes: bool = False) -> Case:
    rng = np.random.default_rng([1, seed])
    frame, y = _generate_normal_columns(rng, 200, 100), rng.normal(size=200)
    return frame.assign(y=(y > 0).astype(int) if classes else y), set()


def generate_autoregressive_case(seed: int) -> Case:
    """Independent daily AR(1) series with coefficient 0.9."""
    values = np.random.default_rng([2, seed]).normal(size=(300, 21))
    for day in range(1, len(values)):
        values[day] += 0.9 * values[day - 1]
    frame = pd.DataFrame(values[:, 1:]).add_prefix("x")
    return frame.assign(day=pd.date_range("2020-01-01", periods=len(values)), y=values[:, 0]), set()


def generate_planted_case(seed: int, n_rows: int = 500) -> Case:
    rng = np.random.default_rng([3, seed])
    frame = _generate_normal_columns(rng, n_rows, 50)
    true_features = rng.choice(frame.columns, PLANTED_COUNT, replace=False).tolist()
    y = frame[true_features] @ rng.uniform(0.5, 1, PLANTED_COUNT) + rng.normal(size=n_rows)
    return frame.assign(y=y), set(true_features)


def generate_friedman_case(seed: int) -> Case:
    features, y = make_friedman1(1000, 20, noise=1, random_state=seed)
    return pd.DataFrame(features).add_prefix("x").assign(y=y), {f"x{index}" for index in range(5)}


def generate_xor_case(seed: int) -> Case:
    frame = _generate_normal_columns(np.random.default_rng([4, seed]), 500, 20)
    return frame.assign(y=(frame["x3"] > 0) ^ (frame["x7"] > 0)), {"x3", "x7"}


SCENARIOS: dict[str, Callable[[int], Case]] = {
    "200 rows, 100 noise columns, numeric target": generate_noise_case,
    "200 rows, 100 noise columns, two classes": partial(generate_noise_case, classes=True),
    "300 days, 20 independent AR(1) series": generate_autoregressive_case,
    "500 rows, 5 planted among 50": generate_planted_case,
    "2,000 rows, 5 planted among 50": partial(generate_planted_case, n_rows=2000),
    "1,000 rows, Friedman's 5 among 20": generate_friedman_case,
    "500 rows, XOR of 2 among 20": generate_xor_case,
}


def count_correct_recommendations(
    generate_case: Callable[[int], Case], n_tables: int, settings: Settings = DEFAULTS
) -> int:
    cases = map(generate_case, range(n_tables))
    return sum(
        set(fs.columns_to_keep(fs.prepare(frame, "y"), settings)) == true_features for frame, true_features in cases
    )


if __name__ == "__main__":
    n_tables = int(sys.argv[1]) if sys.argv[1:] else TABLE_COUNT
    for scenario, generate_case in SCENARIOS.items():
        print(
            f"{scenario}: exact recovery in {count_correct_recommendations(generate_case, n_tables)} of {n_tables}",
            flush=True,
        )
