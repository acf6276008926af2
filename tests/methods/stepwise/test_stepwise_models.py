"""The final model, the candidates and the checks, against statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from sklearn.metrics import r2_score, roc_auc_score
from statsmodels.stats.outliers_influence import variance_inflation_factor

import featsel_core as fs


def generate_mixed_table(seed=0, row_count=400, is_binary=False):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(row_count, 5)), columns=list("abcde"))
    frame["b"] = 50 + 7 * (frame["b"] + 0.6 * frame["a"])
    frame["g"] = rng.choice(["p", "q", "r"], row_count, p=[0.5, 0.3, 0.2])
    signal = frame["a"] - 0.1 * (frame["b"] - 50) + 0.5 * frame["c"] + 1.2 * (frame["g"] == "q")
    if is_binary:
        return frame.assign(y=(rng.random(row_count) < special.expit(signal)).astype(int))
    return frame.assign(y=signal + rng.normal(size=row_count) * (1 + frame["a"].abs()))


def build_design(frame, names):
    parts = [pd.get_dummies(frame[[name]], prefix_sep=" = ", drop_first=True, dtype=float) for name in names]
    return pd.concat([pd.Series(1.0, frame.index, name="(Intercept)"), *parts], axis=1)


def fit_statsmodels(frame, names, is_binary=False, **options):
    if is_binary:
        return sm.Logit(frame["y"], build_design(frame, names)).fit(disp=False, tol=1e-12)
    return sm.OLS(frame["y"], build_design(frame, names)).fit(**options)


def assert_table_equals(table, fit):
    expected = pd.concat([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()], axis=1)
    assert list(table.index) == list(expected.index)
    columns = ["estimate", "std_error", "statistic", "p_value", "ci_low", "ci_high"]
    np.testing.assert_allclose(table[columns], expected, rtol=2e-5)


@pytest.mark.parametrize("is_binary", [False, True])
def test_final_model_equals_statsmodels(is_binary):
    frame = generate_mixed_table(is_binary=is_binary)
    path = fs.stepwise(fs.prepare(frame, "y"))
    fit = fit_statsmodels(frame, path.selected, is_binary)
    table, last = path.coefficients, path.steps.iloc[-1]

    assert {"a", "b", "c", "g"} <= set(path.selected)
    assert_table_equals(table, fit)
    columns = build_design(frame, path.selected)
    scale = 1 if is_binary else frame["y"].std()
    np.testing.assert_allclose(table["standardized"][1:], (fit.params * columns.std() / scale)[1:], rtol=1e-5)
    assert table.loc["a", "vif"] == pytest.approx(
        variance_inflation_factor(columns.values, columns.columns.get_loc("a"))
    )
    if is_binary:
        assert (last["r2"], last["aic"], last["bic"]) == pytest.approx((fit.prsquared, fit.aic, fit.bic))
        assert last["adj_r2"] == pytest.approx(1 - (fit.llf - fit.df_model) / fit.llnull)
        np.testing.assert_allclose(table[["odds_low", "odds_high"]][1:], np.exp(fit.conf_int())[1:], rtol=1e-5)
    else:
        assert (last["r2"], last["adj_r2"], last["aic"]) == pytest.approx((fit.rsquared, fit.rsquared_adj, fit.aic + 2))


def test_generalised_vif_equals_determinant_ratio():
    frame = generate_mixed_table()
    frame["a"] += 2 * (frame["g"] == "r")
    table = fs.stepwise(fs.prepare(frame, "y", lock=["a", "b", "g"]), max_variables=3).coefficients
    correlations = build_design(frame, ["a", "b", "g"]).iloc[:, 1:].corr().to_numpy()
    expected = np.linalg.det(correlations[:2, :2]) * np.linalg.det(correlations[2:, 2:]) / np.linalg.det(correlations)
    assert table.loc[["g = q", "g = r"], "vif"].tolist() == pytest.approx([expected] * 2)
    assert table.loc[["a", "g = q"], "vif_per_df"].tolist() == pytest.approx([table.loc["a", "vif"], expected**0.5])


def test_candidates_are_partial_f_tests():
    frame = generate_mixed_table()
    path = fs.stepwise(fs.prepare(frame, "y"))
    before = path.selected_at(2)
    table = path.candidates(3)
    assert table["variable"][table["chosen"]].tolist() == [path.steps["variable"][2]]
    assert len(table) == 6
    for row in table.itertuples():
        small, large = [name for name in before if name != row.variable], list({*before, row.variable})
        assert (row.statistic, row.p_value, row.df) == pytest.approx(
            fit_statsmodels(frame, large).compare_f_test(fit_statsmodels(frame, small))
        )


def test_logistic_candidates_are_score_and_wald_tests():
    frame = generate_mixed_table(is_binary=True)
    path = fs.stepwise(fs.prepare(frame, "y", lock=["d"]))
    for step in (2, len(path.steps) + 1):
        before = path.selected_at(step - 1)
        fit = sm.GLM(frame["y"], build_design(frame, before), sm.families.Binomial()).fit(tol=1e-13)
        for row in path.candidates(step).itertuples():
            columns = build_design(frame, [row.variable]).iloc[:, 1:]
            if row.action == "add":
                expected = fit.score_test(exog_extra=columns.to_numpy())[0]
            else:
                expected = fit.wald_test(
                    np.eye(len(fit.params))[fit.params.index.isin(columns.columns)], scalar=True
                ).statistic
            assert row.statistic == pytest.approx(np.squeeze(expected), rel=1e-4)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_criterion_path_equals_refit_loop(is_binary, direction, criterion):
    frame = generate_mixed_table(3, 200, is_binary)
    names = list("abcdeg")
    model, expected_moves = set(names if direction == "backward" else []), []

    def compute_criterion(variables):
        return getattr(fit_statsmodels(frame, sorted(variables), is_binary), criterion)

    while True:
        allowed = [name for name in names if direction == "both" or (name in model) == (direction == "backward")]
        best = min(allowed, key=lambda name: compute_criterion(model ^ {name}), default=None)
        if best is None or compute_criterion(model ^ {best}) >= compute_criterion(model):
            break
        model ^= {best}
        expected_moves.append(best)
    assert (
        fs.stepwise(fs.prepare(frame, "y"), direction, criterion=criterion).steps["variable"].tolist() == expected_moves
    )


def test_cp_equals_statsmodels_formula():
    frame = generate_mixed_table()
    path = fs.stepwise(fs.prepare(frame, "y"))
    fit, full = fit_statsmodels(frame, path.selected_at(2)), fit_statsmodels(frame, list("abcdeg"))
    assert path.cp[2] == pytest.approx(fit.ssr / full.scale - len(frame) + 2 * len(fit.params))


def test_robust_errors_equal_statsmodels():
    frame = generate_mixed_table().assign(t=np.random.default_rng(1).permutation(400) * 2.5)
    path = fs.stepwise(fs.prepare(frame, "y", order_by="t", exclude=["t"]))
    assert_table_equals(fs.robust_coefficients(path), fit_statsmodels(frame, path.selected, cov_type="HC3", use_t=True))
    expected_hac = fit_statsmodels(
        frame.sort_values("t"), path.selected, cov_type="HAC", cov_kwds={"maxlags": 5}, use_t=True
    )
    assert_table_equals(fs.robust_coefficients(path, "HAC"), expected_hac)
    with pytest.raises(fs.InputError, match="ordered rows"):
        fs.robust_coefficients(fs.stepwise(fs.prepare(frame, "y")), "HAC")


def test_influence_equals_statsmodels():
    frame = generate_mixed_table()
    path = fs.stepwise(fs.prepare(frame, "y"))
    influence = fit_statsmodels(frame, path.selected).get_influence()
    checks = fs.check_model(path)
    rows = checks.influential["row"] - 1
    assert rows.tolist() == np.argsort(-influence.cooks_distance[0])[:10].tolist()
    np.testing.assert_allclose(checks.influential["cooks_distance"], influence.cooks_distance[0][rows])
    np.testing.assert_allclose(checks.influential["leverage"], influence.hat_matrix_diag[rows])
    assert checks.quantiles["observed"].iloc[-1] == pytest.approx(influence.resid_studentized_internal.max())
    assert checks.autocorrelation is None


def test_check_model_reports_autocorrelation():
    frame = generate_mixed_table().assign(day=pd.date_range("2024-01-01", periods=400))
    assert not fs.check_model(fs.stepwise(fs.prepare(frame, "y"))).is_autocorrelated
    frame["y"] += 4 * np.sin(np.arange(400) / 15)
    assert "autocorrelated" in fs.check_model(fs.stepwise(fs.prepare(frame, "y"))).notes[-1]


def test_class_checks_match_scikit_learn_auc_and_positive_count():
    frame = generate_mixed_table(is_binary=True)
    path = fs.stepwise(fs.prepare(frame, "y"))
    checks = fs.check_model(path)
    assert checks.auc == pytest.approx(roc_auc_score(frame["y"], fit_statsmodels(frame, path.selected, True).predict()))
    area = np.trapezoid(checks.roc["true_positive_rate"], checks.roc["false_positive_rate"])
    assert area == pytest.approx(checks.auc, abs=0.005)
    for column in ("predicted", "observed"):
        assert checks.calibration[column] @ checks.calibration["rows"] == pytest.approx(frame["y"].sum(), rel=1e-5)


@pytest.mark.parametrize("is_binary", [False, True])
def test_holdout_scores_equal_fits_on_training_rows(is_binary):
    frame = generate_mixed_table(is_binary=is_binary)
    study = fs.prepare(frame, "y")
    result = fs.held_out_path(fs.stepwise(study))
    train, test = frame.drop(study.test_rows), frame.loc[study.test_rows]
    assert result.path.selected == fs.stepwise(fs.prepare(train, "y")).selected
    score = roc_auc_score if is_binary else r2_score
    for row in result.scores.itertuples():
        names = result.path.selected_at(row.step)
        fit = fit_statsmodels(train, names, is_binary)
        assert row.held_out == pytest.approx(score(test["y"], fit.predict(build_design(test, names))))
        assert row.training == pytest.approx(score(train["y"], fit.predict()), abs=1e-9)


@pytest.mark.parametrize("is_binary", [False, True])
def test_left_out_reports_r2_gain_and_reason(is_binary):
    frame = generate_mixed_table(is_binary=is_binary).assign(twice_a=lambda table: 2 * table["a"], same=1)
    path = fs.stepwise(fs.prepare(frame, "y", lock=["c", "g"]), alpha_enter=0.0001)
    table = fs.left_out(path).set_index("variable")
    assert table["reason"].to_dict() == {
        "d": "not significant",
        "e": "not significant",
        "twice_a": "redundant with “a”",
        "same": "set aside: constant",
    }
    fits = [fit_statsmodels(frame, names, is_binary) for names in (path.selected, [*path.selected, "d"])]
    without, with_d = (fit.prsquared if is_binary else fit.rsquared for fit in fits)
    assert table.loc["d", "r2_gain"] == pytest.approx(with_d - without, rel=1e-4)


@pytest.mark.parametrize("pure_level", ["p", "r"])
def test_removal_under_quasi_separation_uses_likelihood_ratio(pure_level):
    frame = generate_mixed_table(is_binary=True)
    frame.loc[frame["g"] == pure_level, "y"] = 1
    path = fs.stepwise(fs.prepare(frame, "y"))
    table = path.coefficients
    assert (path.separation, path.separating_variables) == ("quasi-complete", ["g"])
    assert "Quasi-complete separation" in path.notes[0]
    nan_terms = table.index[table["estimate"].isna()].tolist()
    assert nan_terms == (["g = r"] if pure_level == "r" else ["(Intercept)", "g = q", "g = r"])
    assert path.coefficient_path.abs().max(axis=None) < 4

    # The rest of the model is the fit to the rows of the other levels.
    limit = fit_statsmodels(frame[frame["g"] != pure_level], path.selected, True)
    np.testing.assert_allclose(
        table.loc["a", ["estimate", "std_error"]].tolist(), [limit.params["a"], limit.bse["a"]], 1e-4
    )
    without = fit_statsmodels(frame, [name for name in path.selected if name != "g"], True)
    removal_test = path.candidates(len(path.steps) + 1).set_index("variable").loc["g"]
    assert removal_test["statistic"] == pytest.approx(2 * (limit.llf - without.llf), rel=1e-5)


def test_outlier_is_not_reported_as_separation():
    frame = generate_mixed_table(is_binary=True)
    frame.loc[0, ["a", "y"]] = 1e6, 1
    path = fs.stepwise(fs.prepare(frame, "y", lock=["a"]))
    assert path.separation is None
    assert path.coefficients.loc["a", "estimate"] == pytest.approx(
        fit_statsmodels(frame[1:], path.selected, True).params["a"], 1e-4
    )


def test_equation_keeps_precision_under_large_offset():
    frame = generate_mixed_table()[["a", "y"]].assign(a=lambda table: table["a"] + 1e7)
    path = fs.stepwise(fs.prepare(frame, "y"))
    _, _, intercept, _, slope, _, _ = path.equation.split()
    assert float(intercept) + float(slope) * frame["a"].mean() == pytest.approx(frame["y"].mean(), abs=0.01)


@pytest.mark.parametrize("row_count", [40, 400])
def test_logistic_fit_is_invariant_to_correctly_classified_outlier(row_count):
    frame = generate_mixed_table(row_count=row_count, is_binary=True)[["a", "c", "y"]]
    with_outlier = pd.concat([frame, pd.DataFrame({"a": [999_999_999], "c": [0.0], "y": [1]})])
    table = fs.stepwise(fs.prepare(with_outlier, "y", lock=["a", "c"], outliers="keep")).coefficients
    fit = fit_statsmodels(frame, ["a", "c"], is_binary=True)
    np.testing.assert_allclose(table[["estimate", "std_error"]], np.c_[fit.params, fit.bse], rtol=1e-4)
