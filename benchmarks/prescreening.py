"""Agreement of the prescreened derived search with the search that sorts every candidate.

python -m benchmarks.prescreening [--tables N]
"""

import argparse
from collections.abc import Callable
from unittest import mock

import numpy as np
import pandas as pd

import featsel_core as fs
from benchmarks import false_positives as samplers
from featsel_core.methods.derived import screening

# Each gives a score from two standard normal columns, and replaces those columns in the table.
type Effect = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]

EFFECTS: dict[str, Effect] = {
    "product": lambda a, b, common: (a * b, a, b),
    "ratio of skewed columns": lambda a, b, common: ((a - b) / 1.4, np.exp(a + 2 * common), np.exp(b + 2 * common)),
    "difference of timestamps": lambda a, b, common: (a, 1.7e9 + 1e3 * common + a, 1.7e9 + 1e3 * common),
    "spread of a difference": lambda a, b, common: (2 * np.abs(a), 10 * common + a, 10 * common),
    "signed ratio": lambda a, b, common: (np.arctan(a / b), a, b),
    "ratio with zeros": lambda a, b, common: (a, np.exp(a + 2 * common) * (b < 0.5), np.exp(2 * common)),
}
NOISE_SAMPLERS = {
    "normal": (samplers.draw_normal,),
    "mixed": (
        samplers.draw_normal,
        samplers.draw_skewed,
        samplers.draw_rating,
        samplers.draw_flag,
        samplers.draw_with_missing,
        samplers.draw_with_outlier,
    ),
}
# Rows, columns, the fraction of rows in the class, and the standard deviation of the noise in the score.
SHAPES = ((100, 200, 0.5, 0.4), (600, 100, 0.5, 1.5), (3000, 60, 0.03, 1.0))


def generate_table(effect: str, noise: str, shape: tuple[int, int, float, float], seed: int) -> pd.DataFrame:
    row_count, column_count, prevalence, noise_scale = shape
    rng, draws = np.random.default_rng(seed), NOISE_SAMPLERS[noise]
    score, a, b = EFFECTS[effect](*rng.normal(size=(3, row_count)))
    score = score + noise_scale * rng.normal(size=row_count)
    columns = {f"x{index}": draws[index % len(draws)](rng, row_count) for index in range(column_count - 2)}
    return pd.DataFrame({"a": a, **columns, "b": b, "y": score > np.quantile(score, 1 - prevalence)})


def compare_searches(frame: pd.DataFrame) -> tuple[float, float, int, int]:
    """Return whether the best candidates agree, the fraction of the top 10 found, and the confirmed found and total."""
    with mock.patch.object(screening, "MAX_EXHAUSTIVE_CELLS", 0):
        actual = fs.search_derived(fs.prepare(frame, "y"))
    with mock.patch.object(screening, "MAX_EXHAUSTIVE_CELLS", np.inf):
        expected = fs.search_derived(fs.prepare(frame, "y"))
    return (
        actual.features[0] == expected.features[0],
        len({*actual.features[:10]} & {*expected.features[:10]}) / 10,
        len({*actual.confirmed} & {*expected.confirmed}),
        len(expected.confirmed),
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.prescreening")
    parser.add_argument("--tables", type=int, default=1, help="tables per effect, noise and shape (default: 1)")
    table_count = parser.parse_args().tables
    print("| Shape | Noise | Same first | Top 10 found | Confirmed found |\n" + "| --- " * 5 + "|")
    for shape in SHAPES:
        for noise in NOISE_SAMPLERS:
            results = np.array(
                [
                    compare_searches(generate_table(effect, noise, shape, seed * len(EFFECTS) + index))
                    for index, effect in enumerate(EFFECTS)
                    for seed in range(table_count)
                ]
            )
            (same_first, recall), (found, total) = results[:, :2].mean(axis=0), results[:, 2:].sum(axis=0)
            cells = f"{shape[0]:,} × {shape[1]}", noise, f"{same_first:.0%}", f"{recall:.0%}", f"{found:g} of {total:g}"
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
