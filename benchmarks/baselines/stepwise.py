"""Forward and stepwise selection, against fastcan and the statsmodels refit loop."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from fastcan import FastCan

import featsel_core as fs
from benchmarks.public_data import load_public_table
from benchmarks.refit_loop import fit_model, run_refit_loop
from benchmarks.timing import BaselineCase
from featsel_core.methods.stepwise.result import StepwiseResult

STEP_COUNT = 20


def generate_cases() -> Iterator[BaselineCase]:
    yield _create_fastcan_case(100_000, 100)
    yield _create_fastcan_case(1_000_000, 50)
    yield _create_king_county_case()
    yield _create_fraud_case()


def _create_fastcan_case(n_rows: int, n_columns: int) -> BaselineCase:
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(n_rows, n_columns)) + 0.5 * rng.normal(size=(n_rows, 1))
    y = columns[:, rng.permutation(n_columns)[:STEP_COUNT]] @ rng.uniform(0.1, 1, STEP_COUNT) + rng.normal(size=n_rows)
    frame = pd.DataFrame(columns).add_prefix("x").assign(y=y)
    return BaselineCase(
        f"Forward selection, {STEP_COUNT} steps, {n_rows:,} × {n_columns}",
        "fastcan, `eta=True`",
        lambda: fs.stepwise(fs.prepare(frame, "y"), "forward", max_variables=STEP_COUNT).selected,
        lambda: [f"x{i}" for i in FastCan(STEP_COUNT, eta=True, verbose=0).fit(columns, y).indices_],
        np.testing.assert_equal,
    )


def _create_king_county_case() -> BaselineCase:
    frame = load_public_table("kc_house_data.csv").drop(columns=["id", "date"])

    def check_results(result: StepwiseResult, selected: list[str]) -> None:
        # The refit loop breaks ties among p-values of 0 arbitrarily, so compare R² instead of the names.
        np.testing.assert_allclose(result.final_fit.r2, fit_model(frame, "price", selected).rsquared, rtol=1e-9)

    return BaselineCase(
        "Stepwise, King County",
        "statsmodels refit loop",
        lambda: fs.stepwise(fs.prepare(frame, "price")),
        lambda: run_refit_loop(frame, "price"),
        check_results,
    )


def _create_fraud_case() -> BaselineCase:
    frame = load_public_table("creditcard_sample.csv")

    def check_results(result: StepwiseResult, selected: list[str]) -> None:
        # The refit loop uses the Wald test for entry and featsel the score test, so the paths can diverge.
        np.testing.assert_allclose(
            result.final_fit.aic, fit_model(frame, "Class", result.selected, True).aic, rtol=1e-8
        )
        np.testing.assert_allclose(result.final_fit.aic, fit_model(frame, "Class", selected, True).aic, rtol=0.02)

    return BaselineCase(
        "Logistic forward selection, fraud sample",
        "the same loop with `Logit`",
        lambda: fs.stepwise(fs.prepare(frame, "Class"), "forward"),
        lambda: run_refit_loop(frame, "Class", direction="forward", logistic=True),
        check_results,
    )
