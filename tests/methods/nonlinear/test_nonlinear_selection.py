import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.datasets import make_friedman1

import featsel_core as fs
from featsel_core.methods.nonlinear.encoding import fit_encoder
from featsel_core.methods.nonlinear.greedy import BlockCholesky
from featsel_core.methods.nonlinear.working_model import WorkingModel
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.variables import create_variable


def create_noise(seed, row_count=600, column_count=12):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(row_count, column_count))).add_prefix("x"), rng


def select_variables(frame, target, **options):
    return fs.select_nonlinear(fs.prepare(frame.assign(y=target), "y", **options))


@pytest.mark.parametrize("seed", range(3))
def test_friedman_problem_selects_its_five_variables(seed):
    features, target = make_friedman1(1000, 20, noise=1, random_state=seed)
    result = select_variables(pd.DataFrame(features).add_prefix("x"), target)
    assert sorted(result.selected) == ["x0", "x1", "x2", "x3", "x4"]
    assert {"x0", "x1"} in map(set, result.interactions)


@pytest.mark.parametrize("as_text", [False, True])
def test_xor_selects_its_two_variables(as_text):
    frame, _ = create_noise(0, column_count=40)
    target = (frame["x3"] > 0) ^ (frame["x7"] > 0)
    result = select_variables((frame > 0).astype(str) if as_text else frame, target)
    assert sorted(result.selected) == ["x3", "x7"]


def test_slope_that_changes_sign_with_level_is_found():
    frame, rng = create_noise(1)
    frame["site"] = rng.choice(list("abcd"), len(frame))
    result = select_variables(
        frame, frame["x2"] * frame["site"].map({"a": 1, "b": -1, "c": 1, "d": -1}) + rng.normal(size=600)
    )
    assert sorted(result.selected) == ["site", "x2"]


def test_noise_is_rarely_selected():
    tables = [create_noise(seed, 200, 20) for seed in range(40)]
    assert sum(bool(select_variables(frame, rng.standard_t(3, 200)).selected) for frame, rng in tables) <= 5


def test_exact_linear_fit_adds_no_duplicate_or_curve():
    frame, _ = create_noise(2)
    result = select_variables(frame.assign(copy=frame["x0"]), frame["x0"] + frame["x1"])
    assert sorted(result.steps["term"]) == ["x0", "x1"]


def test_informative_missing_values_are_found():
    frame, rng = create_noise(3)
    is_missing = rng.random(600) < 0.3
    result = select_variables(frame.assign(x5=frame["x5"].mask(is_missing)), 2 * is_missing + rng.normal(size=600))
    assert result.selected == ["x5"]


def test_locked_variable_is_first_and_noted():
    frame, rng = create_noise(4)
    result = select_variables(frame, frame["x1"] ** 2 + rng.normal(size=600), lock=["x9"])
    assert result.selected == ["x9", "x1"]
    assert "“x9”" in result.notes[0]


def test_steps_match_statsmodels():
    frame, rng = create_noise(5)
    target = 2 * frame["x0"] + frame["x1"] + rng.normal(size=600)
    steps = select_variables(frame, target).steps
    expected = [sm.OLS(target, sm.add_constant(frame[names])).fit() for names in (["x0"], ["x0", "x1"])]
    assert steps["term"].tolist() == ["x0", "x1"]
    assert steps["adj_r2"].tolist() == pytest.approx([fit.rsquared_adj for fit in expected], abs=1e-6)
    assert steps["gain"].sum() == pytest.approx(expected[1].rsquared, abs=1e-6)


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_predict_recovers_curve_on_new_rows_at_any_scale(scale):
    (frame, rng), (new_frame, _) = create_noise(6, 2000), create_noise(7)
    result = select_variables(frame * scale, (np.sin(2 * frame["x0"]) + rng.normal(0, 0.2, 2000)) * scale)
    predictions = pickle.loads(pickle.dumps(result)).predict(new_frame[["x0"]] * scale) / scale
    assert np.mean((predictions - np.sin(2 * new_frame["x0"])) ** 2) < 0.02


@pytest.mark.parametrize("edges", [[1.4], [0.8, 2.2]])
def test_predict_returns_class_probabilities(edges):
    (frame, _), (new_frame, _) = create_noise(8, 1500), create_noise(9)

    def get_classes(table):
        return np.array(["inner", "middle", "outer"])[np.digitize(table["x0"] ** 2 + table["x1"] ** 2, edges)]

    result = select_variables(frame, get_classes(frame))
    probabilities = result.predict(new_frame)
    assert sorted(result.selected) == ["x0", "x1"]
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.mean(np.array(result.classes)[probabilities.argmax(axis=1)] == get_classes(new_frame)) > 0.88


def test_counts_use_exposure_as_offset():
    frame, rng = create_noise(10, 2000)
    frame["years"] = np.exp(frame["x4"] / 2)
    rates = np.exp(np.abs(frame["x0"]) / 2)
    result = select_variables(frame, rng.poisson(rates * frame["years"]), target_type="count", exposure="years")
    assert result.selected == ["x0"]
    assert np.median(np.abs(result.predict(frame) / (rates * frame["years"]) - 1)) < 0.06


def test_sampling_by_class_keeps_probabilities_calibrated():
    frame, rng = create_noise(11, 20_000, 3)
    target = rng.random(20_000) < 1 / (1 + np.exp(4 - frame["x0"]))
    context = ExecutionContext(limits=ResourceLimits(max_nonlinear_rows=2000))
    result = fs.select_nonlinear(fs.prepare(frame.assign(y=target), "y"), progress=context)
    assert result.predict(frame)[:, 1].mean() == pytest.approx(target.mean(), rel=0.1)
    assert "2,000 of the 20,000 rows" in result.notes[0]


def test_empty_selection_predicts_mean():
    frame, rng = create_noise(12, 100, 3)
    target = rng.normal(size=100)
    result = select_variables(frame, target)
    assert (result.selected, len(result.steps)) == ([], 0)
    assert result.predict(frame) == pytest.approx(target.mean())


def test_invalid_arguments_raise_input_error():
    frame, _ = create_noise(13)
    with pytest.raises(fs.InputError):
        fs.select_nonlinear(frame)
    result = select_variables(frame, frame["x0"])
    for invalid in (frame.to_numpy(), frame[["x1"]]):
        with pytest.raises(fs.InputError):
            result.predict(invalid)


@pytest.mark.parametrize("values", [np.arange(300.0) ** 3, np.arange(300) % 2, np.repeat(list("abc"), [200, 70, 30])])
def test_main_effect_columns_are_orthonormal(values):
    variable, is_missing = create_variable("x", pd.Series(values)), np.zeros(300, bool)
    columns = fit_encoder(variable, is_missing)[1][0]
    assert columns.mean(axis=1) == pytest.approx(0, abs=1e-6)
    assert columns @ columns.T / 300 == pytest.approx(np.eye(len(columns)), abs=1e-6)


def test_block_statistic_matches_refitted_likelihood_ratio():
    rng = np.random.default_rng(14)
    columns = rng.normal(size=(7, 5000))
    columns[3] += columns[0]
    target = 0.1 * columns.sum(axis=0) + rng.normal(size=5000)
    moments = WorkingModel(np.full(5000, 1 / 5000), target[None], None).compute_moments(columns)
    cholesky = BlockCholesky(moments, np.array([2, 4, 1]))
    cholesky.add_block(0)
    reduced, full = (sm.OLS(target, sm.add_constant(columns[:count].T)).fit() for count in (2, 6))
    assert cholesky.compute_statistics()[:2] == pytest.approx([0, full.compare_lr_test(reduced)[0]], rel=2e-3)


def test_daily_pattern_that_changes_with_flag_is_fitted():
    frame, rng = create_noise(15, 3000, 3)
    frame["hour"], frame["workday"] = rng.integers(0, 24, 3000), rng.random(3000) < 0.7
    peaks = np.exp(-((frame["hour"] - 8) ** 2) / 4) + np.exp(-((frame["hour"] - 17) ** 2) / 4)
    result = select_variables(frame, 5 * peaks * frame["workday"] + rng.normal(0, 0.3, 3000))
    assert result.interactions == [("hour", "workday")]
    assert result.steps["r2"].iloc[-1] > 0.92


def test_lack_of_fit_in_tails_admits_no_interaction_with_noise():
    tables = [create_noise(seed, 2000) for seed in range(20, 40)]
    results = [select_variables(frame, np.sin(2 * frame["x0"]) + rng.normal(0, 0.2, 2000)) for frame, rng in tables]
    assert sum(result.selected != ["x0"] for result in results) <= 1


def test_moments_reused_from_previous_round_match_weighted_covariance():
    rng = np.random.default_rng(16)
    columns, weights = rng.normal(1, size=(6, 40_000)).astype(np.float32), rng.dirichlet(np.ones(40_000))
    target = columns[0] + rng.normal(size=40_000)
    model, indices = WorkingModel(weights, target[None], None), [4, 2, 5, 0]
    moments = model.compute_moments(columns[indices], indices, model.compute_moments(columns[:3], range(3)))
    expected = np.cov([*columns[indices], target / model.response_scale], aweights=weights, ddof=0)
    np.testing.assert_allclose(moments.gram, expected, atol=2e-9)


def test_residuals_match_least_squares_with_dependent_columns():
    rng = np.random.default_rng(17)
    columns = rng.normal(size=(6, 2000)).astype(np.float32)
    columns[3] = columns[0] - columns[1]
    target = columns.sum(axis=0) + rng.normal(size=2000)
    model = WorkingModel(np.full(2000, 1 / 2000), target[None], None)
    cholesky = BlockCholesky(model.compute_moments(columns), np.array([2, 3, 1]))
    for block, independent in enumerate([[0, 1], [0, 1, 2, 4]]):
        cholesky.add_block(block)
        expected = sm.OLS(target, sm.add_constant(columns[independent].T.astype(float))).fit().resid
        actual = cholesky.compute_residuals()[0] * model.response_scale * np.sqrt(2000)
        np.testing.assert_allclose(actual, expected, atol=1e-4)
