"""The search over every pair against a SciPy distance for each candidate."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

import featsel_core as fs
from benchmarks.baselines.separation import (
    CLASS_FRACTIONS,
    N_COLUMNS,
    N_ROWS,
    compute_scipy_distance,
    generate_binary_table,
)
from benchmarks.timing import BaselineCase
from featsel_core.study.generated import apply_operator

N_CANDIDATES = 5 * math.comb(N_COLUMNS, 2)
# The full baseline takes minutes, so its time is extrapolated from this many top candidates.
N_TIMED_CANDIDATES = 10


def _create_case(class_label: str, frame: pd.DataFrame) -> BaselineCase:
    study = fs.prepare(frame, "y")
    top_features, training = fs.search_derived(study).features[:N_TIMED_CANDIDATES], frame.drop(study.test_rows)

    def run_baseline() -> list[float]:
        is_member, distances = training["y"].to_numpy() == 1, []
        for feature in top_features:
            values = apply_operator(training[feature.left].to_numpy(), feature.op, training[feature.right].to_numpy())
            is_present = ~np.isnan(values)
            distances.append(compute_scipy_distance(values[is_present], is_member[is_present]))
        return distances

    return BaselineCase(
        f"Derived search, {N_ROWS:,} × {N_COLUMNS}, {class_label}",
        f"that SciPy call for each of {N_CANDIDATES:,} candidates, on the training rows",
        lambda: fs.search_derived(fs.prepare(frame, "y")).candidates["distance"],
        run_baseline,
        lambda actual, expected: np.testing.assert_allclose(actual[:N_TIMED_CANDIDATES], expected, atol=1e-10),
        baseline_scale=N_CANDIDATES / N_TIMED_CANDIDATES,
    )


def generate_cases() -> Iterator[BaselineCase]:
    for class_label, fraction in CLASS_FRACTIONS.items():
        yield _create_case(class_label, generate_binary_table(fraction))
