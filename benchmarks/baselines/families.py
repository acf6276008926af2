"""Selection for many classes and for counts, against statsmodels refit loops."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

import featsel_core as fs
from benchmarks.shapes import COUNT_OPTIONS, generate_class_table, generate_count_table
from benchmarks.timing import BaselineCase

ROW_COUNT = 10_000
COLUMN_COUNT = 30
CLASS_COUNT = 5
# Strict, so that the score, Wilks and likelihood-ratio tests agree on which variables enter.
ALPHA = 1e-4


def generate_cases() -> Iterator[BaselineCase]:
    classes = generate_class_table(ROW_COUNT, COLUMN_COUNT, CLASS_COUNT)
    counts = generate_count_table(ROW_COUNT, COLUMN_COUNT)

    def fit_multinomial(columns: np.ndarray) -> Any:
        return sm.MNLogit(classes["y"].cat.codes.to_numpy(), columns).fit(disp=False)

    def fit_poisson(columns: np.ndarray) -> Any:
        exposure = counts["exposure"].to_numpy()
        return sm.GLM(counts["y"].to_numpy(), columns, sm.families.Poisson(), exposure=exposure).fit(scale="X2")

    yield BaselineCase(
        f"Forward selection and final model, {CLASS_COUNT} classes, {ROW_COUNT:,} × {COLUMN_COUNT}",
        "statsmodels refit loop with `MNLogit`",
        lambda: _select_variables(classes),
        lambda: _run_refit_loop(classes, fit_multinomial, lambda fit: -2 * fit.llf, CLASS_COUNT - 1),
        np.testing.assert_equal,
    )
    yield BaselineCase(
        f"Forward selection and final model, counts with an exposure, {ROW_COUNT:,} × {COLUMN_COUNT}",
        "statsmodels refit loop with `GLM`",
        lambda: _select_variables(counts, **COUNT_OPTIONS),
        lambda: _run_refit_loop(counts, fit_poisson, lambda fit: fit.deviance, 1),
        np.testing.assert_equal,
    )


def _select_variables(frame: pd.DataFrame, **options: Any) -> list[str]:
    result = fs.stepwise(fs.prepare(frame, "y", **options), "forward", ALPHA)
    assert np.isfinite(result.estimates.std_errors).all()
    return sorted(result.selected)


def _run_refit_loop(
    frame: pd.DataFrame, fit_columns: Callable[[np.ndarray], Any], get_deviance: Callable[[Any], float], df: int
) -> list[str]:
    """Forward selection by the likelihood-ratio test, with one fit per candidate per step."""
    candidates, selected = [name for name in frame.columns if name.startswith("x")], list[str]()
    current_fit = fit_columns(np.ones((len(frame), 1)))
    while candidates:
        fits = {name: fit_columns(sm.add_constant(frame[[*selected, name]].to_numpy())) for name in candidates}
        best_name = min(fits, key=lambda name: get_deviance(fits[name]))
        statistic = (get_deviance(current_fit) - get_deviance(fits[best_name])) / current_fit.scale
        if stats.chi2.sf(statistic, df) >= ALPHA:
            break
        current_fit = fits[best_name]
        selected.append(best_name)
        candidates.remove(best_name)
    return sorted(selected)
