"""Rank-scale distances against SciPy, on a table the size of the credit-card fraud data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

import featsel_core as fs
from benchmarks.timing import BaselineCase

N_ROWS, N_COLUMNS = 284_807, 30
CLASS_FRACTIONS = {"a class of 0.17%": 0.0017, "balanced classes": 0.5}


def generate_binary_table(fraction: float) -> pd.DataFrame:
    """Heavy-tailed columns, a third of which differ by class. Rounding creates ties, as in real data."""
    rng = np.random.default_rng(0)
    y = rng.random(N_ROWS) < fraction
    shifts = np.where(np.arange(N_COLUMNS) % 3 == 0, rng.normal(size=N_COLUMNS), 0)
    columns = {f"x{i}": (rng.standard_t(5, N_ROWS) + shift * y).round(6) for i, shift in enumerate(shifts)}
    return pd.DataFrame({**columns, "y": y.astype(int)})


def compute_scipy_distance(values: np.ndarray, is_member: np.ndarray) -> float:
    ranks = stats.rankdata(values) / len(values)
    return 2 * stats.wasserstein_distance(ranks[is_member], ranks[~is_member])


def _create_case(class_label: str, frame: pd.DataFrame) -> BaselineCase:
    def run_baseline() -> pd.Series:
        is_member = frame["y"].to_numpy() == 1
        return pd.Series(
            {name: compute_scipy_distance(frame[name].to_numpy(), is_member) for name in frame.columns[:-1]}
        )

    return BaselineCase(
        f"Rank-scale distances, {N_ROWS:,} × {N_COLUMNS}, {class_label}",
        "SciPy `rankdata` + `wasserstein_distance`",
        lambda: fs.separation(fs.prepare(frame, "y")).distances,
        run_baseline,
        lambda actual, expected: np.testing.assert_allclose(actual[expected.index], expected, atol=1e-10),
    )


def generate_cases() -> Iterator[BaselineCase]:
    for class_label, fraction in CLASS_FRACTIONS.items():
        yield _create_case(class_label, generate_binary_table(fraction))
