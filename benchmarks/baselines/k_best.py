"""The k-best sweep against scikit-learn's pipeline, refitted for each k and fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import featsel_core as fs
from benchmarks.public_data import load_public_table
from benchmarks.timing import BaselineCase
from featsel_core.methods.k_best.result import SweepResult

DEGREE, ALPHA, FOLD_COUNT = 3, 0.1, 5


def _generate_table(n_rows: int, n_columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_columns)) + 0.5 * rng.normal(size=(n_rows, 1))
    y = x @ rng.normal(size=n_columns) + x[:, 0] * x[:, 1] + rng.normal(size=n_rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def _create_case(task: str, frame: pd.DataFrame, target: str) -> BaselineCase:

    study = fs.prepare(frame, target)
    x, y = frame[study.features].to_numpy(float), frame[target].to_numpy(float)
    holdout_mask, ks = study.complete.holdout_mask, range(1, len(study.features) + 1)

    def run_featsel() -> SweepResult:
        return fs.k_sweep(fs.prepare(frame, target), ks=ks, degree=DEGREE, alpha=ALPHA, folds=FOLD_COUNT)

    def run_baseline_pass() -> list[float]:
        errors = []
        for k in ks:
            steps = SelectKBest(f_regression, k=k), StandardScaler(), PolynomialFeatures(DEGREE, include_bias=False)
            model = make_pipeline(*steps, Ridge(ALPHA)).fit(x[~holdout_mask], y[~holdout_mask])
            errors.append(root_mean_squared_error(y[holdout_mask], model.predict(x[holdout_mask])))
        return errors

    def check_results(sweep: SweepResult, errors: list[float]) -> None:
        np.testing.assert_allclose(sweep.scores["rmse"], errors, rtol=1e-6)

    # Each fold fits 1 - 1 / FOLD_COUNT of the rows of the timed pass, and is weighted by that fraction.
    pass_count = 1 + FOLD_COUNT * (1 - 1 / FOLD_COUNT)
    baseline = f"scikit-learn pipeline (the held-out pass, times {pass_count:g} for the folds)"
    return BaselineCase(
        f"{task}, k = 1…{ks[-1]}, degree {DEGREE}, {FOLD_COUNT} folds",
        baseline,
        run_featsel,
        run_baseline_pass,
        check_results,
        pass_count,
    )


def generate_cases() -> Iterator[BaselineCase]:
    yield _create_case("Sweep, King County", load_public_table("kc_house_data.csv"), "price")
    yield _create_case("Sweep, 21,613 generated rows", _generate_table(21_613, 29), "y")
