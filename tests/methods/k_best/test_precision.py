import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.methods.k_best.moment_cache import CACHE_KIND
from featsel_core.methods.k_best.ridge import MIN_MIXED_PRECISION_SIZE, solve_nested_ridge
from featsel_core.runtime.context import ExecutionContext
from tests.methods.k_best.reference import compute_cv_rmse, compute_rmse, generate_table, predict_reference

ROW_COUNT, COLUMN_COUNT = 100_000, 30


def get_moment_dtypes(study):
    return {np.float32 if sums.epsilon > 1e-10 else np.float64 for sums in study.complete.cache.get_values(CACHE_KIND)}


def test_long_pass_in_single_precision_matches_reference():
    study = fs.prepare(generate_table(ROW_COUNT, COLUMN_COUNT), "y")
    scores = fs.k_sweep(study).scores.set_index("k")
    assert get_moment_dtypes(study) == {np.float32}
    assert scores.rmse[12] == pytest.approx(compute_rmse(*predict_reference(study, 12)), rel=1e-7)
    assert scores.cv_rmse[3] == pytest.approx(compute_cv_rmse(study, 3), rel=1e-6)


def test_collinear_terms_are_summed_in_double_precision():
    frame = generate_table(ROW_COUNT, COLUMN_COUNT)
    study = fs.prepare(frame.assign(x0=frame.x1 + 0.01 * frame.x0), "y")
    assert fs.k_sweep(study).scores.notna().all(axis=None)
    assert get_moment_dtypes(study) == {np.float64}


def test_scores_are_recomputed_in_double_precision_if_pilot_misses_outlier():
    frame = generate_table(ROW_COUNT, COLUMN_COUNT)
    row = np.flatnonzero(~fs.prepare(frame, "y").complete.holdout_mask)[1]
    frame.iloc[row, 3:6] = 1e3
    study = fs.prepare(frame, "y", outliers="keep")
    assert pd.notna(fs.k_sweep(study).scores).all(axis=None)
    assert get_moment_dtypes(study) == {np.float32, np.float64}


@pytest.mark.parametrize("has_duplicate", [False, True])
def test_large_ridge_systems_match_direct_solutions(has_duplicate):
    size, rng = MIN_MIXED_PRECISION_SIZE, np.random.default_rng(0)
    columns = rng.normal(size=(size, 50))
    matrix, rhs, sizes = columns @ columns.T + np.eye(size), rng.normal(size=(2, size)), np.array([3, 200, size])
    if has_duplicate:
        # Its pivot is twice the penalty, which is too small for single precision.
        matrix[7], matrix[:, 7] = matrix[6], matrix[:, 6]
        matrix[7, 7] = matrix[6, 6]
    penalty, scale = np.full(size, 1e-3), np.diag(matrix)
    solutions = solve_nested_ridge(lambda *index: matrix[index].copy(), rhs, penalty, scale, sizes, ExecutionContext())
    for values, count in zip(solutions.values, sizes, strict=True):
        products = values[:, :count] @ matrix[:count, :count] + 1e-3 * values[:, :count]
        np.testing.assert_allclose(products, rhs[:, :count], atol=1e-8)
        assert not values[:, count:].any()
