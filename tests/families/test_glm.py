"""Poisson and logistic selection, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from sklearn.datasets import load_wine

import featsel_core as fs
from featsel_core.families.registry import get_family
from featsel_core.methods.stepwise.api import run_stepwise
from featsel_core.methods.stepwise.search import StopReason
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.runtime.limits import ResourceLimits

NAMES = ["a", "b", "c", "g"]


def generate_counts(row_count=400, scale=1.0, seed=0):
    """Return negative binomial counts that depend on a, b and g. The exposure depends on c."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(row_count, 3)), columns=NAMES[:3])
    levels, years = np.arange(row_count) % 4, np.exp(frame["c"] / 2 + rng.normal(0, 0.3, row_count))
    means = scale * years * np.exp(0.5 * frame["a"] - 0.3 * frame["b"] + 0.3 * levels) * rng.gamma(3, 1 / 3, row_count)
    return frame.assign(g=np.array(list("pqrs"))[levels], years=years, y=rng.poisson(means))


def prepare_counts(frame):
    return fs.prepare(frame, "y", target_type="count", exposure="years")


def encode_columns(frame, names):
    return pd.get_dummies(frame.assign(const=1.0)[["const", *names]], drop_first=True, dtype=float).to_numpy()


def fit_poisson(frame, names):
    model = sm.GLM(frame["y"], encode_columns(frame, names), sm.families.Poisson(), exposure=frame["years"])
    return model.fit(scale="X2", tol=1e-13, tol_criterion="params")


def build_model(study, members):
    model = get_family(study.target).build_model(study.complete, study.features, DEFAULT_CONTEXT)
    model.add_variables(members)
    return model


@pytest.mark.parametrize("scale", [0.1, 1, 1e6])
def test_poisson_selection_and_estimates_equal_statsmodels(scale):
    frame = generate_counts(2000, scale)
    result = fs.stepwise(prepare_counts(frame), alpha_enter=0.01)
    assert sorted(result.selected) == ["a", "b", "g"]
    expected, estimates = fit_poisson(frame, sorted(result.selected)), result.estimates
    order = np.argsort([-1, *estimates.terms])
    np.testing.assert_allclose(estimates.values[order], expected.params, atol=1e-5)
    np.testing.assert_allclose(estimates.std_errors[order], expected.bse, rtol=1e-5)
    assert estimates.dispersion == pytest.approx(expected.scale, rel=1e-5)
    assert result.final_fit.r2 == pytest.approx(1 - expected.deviance / fit_poisson(frame, []).deviance)
    for predictor in result.final_fit, estimates.predictor:
        np.testing.assert_allclose(np.exp(predictor.predict(result.factor, result.view)), expected.mu, rtol=1e-5)


@pytest.mark.parametrize("name", ["b", "g"])
def test_poisson_statistics_equal_statsmodels(name):
    frame, index = generate_counts(), np.array([NAMES.index(name)])
    smaller, larger, full = (fit_poisson(frame, names) for names in (["a"], ["a", name], NAMES))
    columns = larger.model.exog
    score = columns.T @ smaller.resid_response.to_numpy()
    score_statistic = score @ np.linalg.solve(columns.T * smaller.mu @ columns, score) / smaller.scale
    wald_statistic = larger.wald_test(np.eye(columns.shape[1])[2:], use_f=False, scalar=True).statistic
    deviance_change = smaller.deviance - larger.deviance

    model = build_model(prepare_counts(frame), [0])
    previous_aic = model.compute_fit().aic
    assert model.test_entries(index).statistic[0] == pytest.approx(score_statistic, rel=1e-5)
    assert model.test_entries(index, True).statistic[0] == pytest.approx(deviance_change / full.scale, rel=1e-5)
    model.add_variable(index[0])
    assert model.test_removals(index).statistic[0] == pytest.approx(wald_statistic, rel=1e-5)
    assert model.confirm_removal(index[0]).statistic[0] == pytest.approx(deviance_change / larger.scale, rel=1e-5)
    expected_change = 2 * (columns.shape[1] - 2) - deviance_change / full.scale
    assert model.compute_fit().aic - previous_aic == pytest.approx(expected_change, rel=1e-5)


def test_overdispersed_noise_enters_at_nominal_rate():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 400))).assign(y=rng.negative_binomial(1, 0.05, 1000))
    study = fs.prepare(frame, "y", target_type="count")
    statistics = build_model(study, []).test_entries(np.arange(400)).statistic
    assert 0.025 < (special.chdtrc(1, statistics) < 0.05).mean() < 0.08
    assert len(fs.stepwise(study, criterion="bic").selected) < 12


def test_level_with_only_zero_counts_has_no_finite_estimate():
    frame = generate_counts()
    frame.loc[frame["g"] == "s", "y"] = 0
    estimates = build_model(prepare_counts(frame), [0, 3]).compute_estimates()
    expected = fit_poisson(frame[frame["g"] != "s"], ["a", "g"]).params
    np.testing.assert_allclose(estimates.values, [*expected, np.nan], atol=1e-5)


def test_exact_count_model_stops_with_perfect_fit():
    frame = generate_counts()
    frame["y"] = frame["g"].map({"p": 1, "q": 5, "r": 2, "s": 9})
    result = fs.stepwise(fs.prepare(frame, "y", target_type="count"))
    assert (result.selected, result.history.stop_reason) == (["g"], StopReason.PERFECT_FIT)


def test_wald_removal_is_vetoed_when_likelihood_ratio_test_disagrees():
    frame = load_wine(as_frame=True).frame
    result = fs.stepwise(fs.prepare(frame, "target", target_type="classes", positive_class=1))
    assert "color_intensity" in result.selected
    assert result.history.stop_reason is not StopReason.CYCLE
    assert result.final_fit.aic == min(fit.aic for fit in result.history.fits) < 21
    assert any(tests.vetoed for step_tests in result.history.tests_by_step for tests in step_tests)


@pytest.mark.parametrize("seed", range(4))
def test_backward_logistic_removals_pass_both_tests(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(90, 6))).add_prefix("x")
    frame["y"] = (4 * frame["x0"] + 2 * frame["x1"] + frame["x2"] + rng.logistic(size=90) > 0).astype(int)
    result = fs.stepwise(fs.prepare(frame, "y"), "backward")
    assert len(result.steps)
    for step in result.steps.itertuples():
        larger, smaller = (
            sm.Logit(frame["y"], sm.add_constant(frame[result.selected_at(index)])).fit(disp=False)
            for index in (step.step - 1, step.step)
        )
        assert step.statistic == pytest.approx(larger.tvalues[step.variable] ** 2, rel=1e-3)
        assert special.chdtrc(1, 2 * (larger.llf - smaller.llf)) >= 0.05


def test_cycle_ends_on_its_lowest_aic_model():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 12))).add_prefix("x")
    frame["y"] = frame["x0"] + 0.3 * frame["x1"] + rng.normal(size=200)
    result = fs.stepwise(fs.prepare(frame, "y"), alpha_enter=0.5, alpha_remove=1e-6)
    assert (result.history.stop_reason, result.selected) == (StopReason.CYCLE, ["x0", "x1"])
    expected = sm.OLS(frame["y"], sm.add_constant(frame[["x0", "x1"]])).fit()
    np.testing.assert_allclose(result.estimates.values, expected.params)


@pytest.mark.parametrize(("direction", "criterion"), [("both", "aic"), ("backward", "aic"), ("forward", "bic")])
def test_pruned_refits_give_exhaustive_path(direction, criterion):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.exp(rng.normal(size=(500, 14)) * np.linspace(0.2, 2, 14))).add_prefix("x")
    frame["y"] = (frame.iloc[:, ::2] - 1) @ rng.normal(0, 0.4, 7) + rng.logistic(size=500) > 0
    study, settings = fs.prepare(frame, "y"), StepwiseSettings(direction=direction, criterion=criterion)
    pruned, exhaustive = (
        run_stepwise(study, study.complete, settings, ExecutionContext(limits=ResourceLimits(max_refit_work=work)))
        for work in (0, np.inf)
    )
    assert (pruned.used_shortlist, exhaustive.used_shortlist) == (True, False)
    pd.testing.assert_frame_equal(pruned.steps, exhaustive.steps, atol=1e-5)
