"""False positive rates of separation and the derived search, on tables whose labels are independent of all columns.

python -m benchmarks.false_positives [--tables N]
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import featsel_core as fs
from featsel_core.methods.separation.settings import Scale

ColumnSampler = Callable[[np.random.Generator, int], np.ndarray]


def draw_normal(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return rng.normal(size=n_rows)


def draw_skewed(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return rng.lognormal(0, 1.5, n_rows)


def draw_with_outlier(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return rng.permutation(np.append(draw_normal(rng, n_rows - 1), 1e6))


def draw_rating(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return rng.binomial(4, 0.7, n_rows).astype(float)


def draw_flag(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return (rng.random(n_rows) < 0.1).astype(float)


def draw_mostly_zero(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return np.maximum(draw_normal(rng, n_rows) - 0.8, 0)


def draw_with_missing(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    return np.where(rng.random(n_rows) < rng.uniform(0.02, 0.3), np.nan, draw_normal(rng, n_rows))


def create_category_sampler(n_levels: int) -> ColumnSampler:
    fractions = 1 / np.arange(2, n_levels + 2)
    levels = np.array([f"level {level}" for level in range(n_levels)], object)
    return lambda rng, n_rows: rng.choice(levels, n_rows, p=fractions / fractions.sum())


@dataclass(frozen=True)
class NullScenario:
    class_sizes: tuple[int, ...]
    columns: tuple[ColumnSampler, ...]
    n_columns: int = 12

    def generate_table(self, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng([seed, *self.class_sizes, len(self.columns)])
        y = rng.permutation(np.repeat(np.arange(len(self.class_sizes)), self.class_sizes))
        columns = {f"x{index}": self.columns[index % len(self.columns)](rng, len(y)) for index in range(self.n_columns)}
        return pd.DataFrame({**columns, "y": y})


MIXED_SAMPLERS = (draw_normal, draw_skewed, draw_rating, draw_flag, draw_with_missing, create_category_sampler(8))
NULL_SCENARIOS = {
    "Normal columns, classes of 250 and 250": NullScenario((250, 250), (draw_normal,)),
    "Mixed columns, classes of 20 and 20": NullScenario((20, 20), MIXED_SAMPLERS),
    "Mixed columns, classes of 1,950 and 50": NullScenario((1950, 50), MIXED_SAMPLERS),
    "Mixed columns, classes of 995 and 5": NullScenario((995, 5), MIXED_SAMPLERS),
    "Mixed columns, four classes of 300 to 20": NullScenario((300, 200, 80, 20), MIXED_SAMPLERS),
    "Skew and outliers, classes of 960 and 40": NullScenario((960, 40), (draw_skewed, draw_with_outlier, draw_skewed)),
    "Ratings, flags and zeros, classes of 420 and 80": NullScenario(
        (420, 80), (draw_rating, draw_flag, draw_mostly_zero)
    ),
    "Categories of 3 to 40 levels, classes of 800 and 200": NullScenario(
        (800, 200), (create_category_sampler(40), create_category_sampler(3), draw_normal)
    ),
    "Up to 30% missing, classes of 400 and 100": NullScenario((400, 100), (draw_with_missing,)),
    "100 normal and skewed columns, classes of 30 and 30": NullScenario(
        (30, 30), (draw_normal, draw_skewed), n_columns=100
    ),
}


def generate_planted_table(op: str, seed: int, n_rows: int = 500, n_noise: int = 30) -> pd.DataFrame:
    """The class depends on a × b or a ÷ b plus noise of half its standard deviation; other columns are noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_noise))).add_prefix("noise")
    a, b, noise = rng.normal(size=(3, n_rows))
    if op == "*":
        return frame.assign(a=a, b=b, y=a * b + noise / 2 > 0)
    log_scale = rng.normal(size=n_rows)
    return frame.assign(a=np.exp(log_scale + a), b=np.exp(log_scale + b), y=(a - b) / np.sqrt(2) + noise / 2 > 0)


def create_separation_detector(scale: Scale) -> Callable[[fs.Study], bool]:
    return lambda study: bool(fs.separation(study, scale=scale, threshold=0).selected())


# Each detector, and the multiple of `--tables` that it runs on. The pooled-range scale is omitted, because it
# is a rescaling of the standard-deviation scale and has the same false positives.
DETECTORS = {
    "Rank": (create_separation_detector("rank"), 5),
    "Standard deviations": (create_separation_detector("std"), 1),
    "Each class's range": (create_separation_detector("class_minmax"), 1),
    "Pair confirmed": (lambda study: bool(fs.search_derived(study).confirmed), 1),
}


def measure_false_positive_rates(scenario: NullScenario, n_tables: int) -> list[float]:
    studies = [
        fs.prepare(scenario.generate_table(seed), "y")
        for seed in range(n_tables * max(multiple for _, multiple in DETECTORS.values()))
    ]
    return [
        float(np.mean([detector(study) for study in studies[: n_tables * multiple]]))
        for detector, multiple in DETECTORS.values()
    ]


def detect_planted_feature(op: str, seed: int) -> list[bool]:
    """Return whether the planted feature ranks first, and whether it is also confirmed."""
    best = fs.search_derived(fs.prepare(generate_planted_table(op, seed), "y")).candidates.iloc[0]
    is_first = {best["left"], best["right"]} == {"a", "b"} and best["op"] == op
    return [is_first, is_first and best["confirmed"]]


def _print_rates(name: str, fractions: Iterable[float]) -> None:
    print("|", " | ".join([name, *(f"{fraction:.1%}" for fraction in fractions)]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.false_positives")
    parser.add_argument("--tables", type=int, default=100, help="tables per scenario (default: 100)")
    n_tables, rates_by_scenario = parser.parse_args().tables, []
    print(f"| Unrelated labels | {' | '.join(DETECTORS)} |\n" + "| --- " * (len(DETECTORS) + 1) + "|")
    for name, scenario in NULL_SCENARIOS.items():
        rates_by_scenario.append(measure_false_positive_rates(scenario, n_tables))
        _print_rates(name, rates_by_scenario[-1])
    _print_rates("All", np.mean(rates_by_scenario, axis=0))
    print("\n| Planted | Comes first | First and confirmed |\n| --- | --- | --- |")
    for name, op in (("Product", "*"), ("Ratio", "/")):
        _print_rates(name, np.mean([detect_planted_feature(op, seed) for seed in range(n_tables)], axis=0))


if __name__ == "__main__":
    main()
