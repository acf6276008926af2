"""The recommendation, against one stepwise run of the statsmodels refit loop."""

from collections.abc import Iterator

import numpy as np

import featsel_core as fs
from benchmarks.public_data import load_public_table
from benchmarks.refit_loop import fit_model, run_refit_loop
from benchmarks.timing import BaselineCase
from featsel_core.comparison.result import ComparisonResult


def generate_cases() -> Iterator[BaselineCase]:
    frame = load_public_table("kc_house_data.csv").drop(columns=["id", "date"])

    def check_results(result: ComparisonResult, selected: list[str]) -> None:
        np.testing.assert_equal((result.left_out, result.has_signal), ({}, True))
        # The refit loop breaks ties among p-values of 0 arbitrarily, so compare R² instead of the names.
        featsel_selected = list(result.candidates["stepwise"].selected)
        actual_r2, expected_r2 = (fit_model(frame, "price", names).rsquared for names in (featsel_selected, selected))
        np.testing.assert_allclose(actual_r2, expected_r2, rtol=1e-9)

    yield BaselineCase(
        "Recommendation, King County",
        "one stepwise run of the statsmodels refit loop",
        lambda: fs.compare(fs.prepare(frame, "price")),
        lambda: run_refit_loop(frame, "price"),
        check_results,
    )
