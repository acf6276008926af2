"""Selection for three or more classes, against determinant ratios, statsmodels and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special
from sklearn.datasets import load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from statsmodels.multivariate.manova import MANOVA

import featsel_core as fs
from featsel_core.families import multinomial_logit
from featsel_core.families.registry import get_family
from featsel_core.families.wilks import compute_discriminants
from featsel_core.runtime.context import DEFAULT_CONTEXT


def generate_table(row_count=400, level_count=4, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(row_count, 4)) + rng.normal(size=(row_count, 1)), columns=list("abcd"))
    levels = rng.permutation(row_count) % level_count
    links = (
        frame[["a", "b", "c"]].to_numpy() @ rng.normal(0, 0.7, (3, 4)) + rng.normal(0, 0.7, (level_count, 4))[levels]
    )
    codes = (links + rng.gumbel(size=links.shape)).argmax(axis=1)
    return frame.assign(
        d=frame["d"] * 1e3 + 1e5, g=[f"g{level:02}" for level in levels], y=np.array(list("pqrs"))[codes]
    )


def encode_columns(frame, names):
    return pd.get_dummies(frame[names], drop_first=True, dtype=float).to_numpy()


def compute_lambda(frame, names):
    """Return det(within-class scatter) / det(total scatter) of the columns, as discriminant analysis defines it."""
    if not names:
        return 1.0
    columns = pd.DataFrame(encode_columns(frame, names))
    within, total = columns - columns.groupby(frame["y"].to_numpy()).transform("mean"), columns - columns.mean()
    return np.exp(np.linalg.slogdet(within.T @ within)[1] - np.linalg.slogdet(total.T @ total)[1])


def build_model(frame, members, **options):
    study = fs.prepare(frame, "y", pool_rare=False, **options)
    model = get_family(study.target).build_model(study.complete, study.features, DEFAULT_CONTEXT)
    model.add_variables([study.features.index(name) for name in members])
    return model, study.complete


def load_named_table(load):
    data = load(as_frame=True)
    return data.data.assign(y=data.target_names[data.target])


def test_forward_selection_on_iris_gives_published_statistics():
    result = fs.stepwise(fs.prepare(load_named_table(load_iris), "y"), "forward")
    np.testing.assert_allclose(result.steps["statistic"], [1180.16, 43.04, 34.57, 4.72], atol=0.006)


@pytest.mark.parametrize("direction", ["both", "backward"])
@pytest.mark.parametrize("criterion", ["p", "aic", "bic"])
def test_every_step_equals_determinant_ratio(direction, criterion):
    frame = load_named_table(load_wine)
    result, row_count = fs.stepwise(fs.prepare(frame, "y"), direction, criterion=criterion), len(frame)
    assert len(result.steps) >= 2
    for step in result.steps.itertuples():
        smaller, larger = sorted((result.selected_at(step.step - 1), result.selected_at(step.step)), key=len)
        ratio = compute_lambda(frame, smaller) / compute_lambda(frame, larger)
        df_residual = row_count - 3 - len(smaller)
        assert step.statistic == pytest.approx((ratio - 1) * df_residual / 2)
        assert step.p_value == pytest.approx(special.fdtrc(2, df_residual, step.statistic), rel=1e-6, abs=0)
        names = result.selected_at(step.step)
        deviance = row_count * np.log(compute_lambda(frame, names))
        assert (step.aic, step.bic) == pytest.approx(deviance + np.array([2, np.log(row_count)]) * 2 * len(names))


@pytest.mark.parametrize("level_count", [2, 3, 5, 60])
def test_categorical_tests_equal_statsmodels_manova(level_count):
    frame = generate_table(level_count=level_count)
    columns = sm.add_constant(encode_columns(frame, ["a", "b", "g"]))
    hypotheses = [("g", np.eye(columns.shape[1])[3:]), ("all", np.eye(columns.shape[1])[1:])]
    manova = MANOVA(encode_columns(frame, ["y"]), columns).mv_test(hypotheses)
    expected = manova["g"]["stat"].loc["Wilks' lambda", ["F Value", "Num DF", "Den DF"]].tolist()

    model, _ = build_model(frame, ["a", "b"], include=["g"])
    entry, previous_r2 = model.test_entries(np.array([4]), True), model.compute_fit().r2
    gain = model.compute_r2_gain(entry)[0]
    model.add_variable(4)
    for tests in entry, model.test_removals(np.array([4])):
        assert [tests.statistic[0], tests.df[0], tests.df_residual[0]] == pytest.approx(expected)
    fit, r2 = model.compute_fit(), manova["all"]["stat"].loc["Pillai's trace", "Value"] / 3
    assert (fit.r2, previous_r2 + gain, fit.adj_r2) == pytest.approx((r2, r2, 1 - (1 - r2) * 399 / (398 - level_count)))


def test_selection_continues_after_one_class_is_determined_exactly():
    rng = np.random.default_rng(0)
    codes = np.arange(300) % 3
    frame = pd.DataFrame({"noise": rng.normal(size=300), "marks_a": codes == 0, "y": np.array(list("ABC"))[codes]})
    frame["splits_b_c"] = rng.normal(size=300) + 3 * (codes == 2)
    for options in ({}, {"criterion": "bic"}, {"direction": "backward"}):
        result = fs.stepwise(fs.prepare(frame, "y"), **options)
        assert sorted(result.selected) == ["marks_a", "splits_b_c"]
        assert (result.final_fit.predict(result.factor, result.view).argmax(axis=0) == codes).mean() > 0.93


def test_exact_copy_of_target_ends_search_with_perfect_fit():
    frame = generate_table()
    for direction in ("both", "backward"):
        result = fs.stepwise(fs.prepare(frame.assign(copy=frame["y"]), "y"), direction)
        assert (result.selected, result.final_fit.r2) == (["copy"], pytest.approx(1))


def test_discriminants_equal_scikit_learn():
    frame, names = generate_table(), ["c", "a", "g"]
    model, view = build_model(frame, names)
    fit, columns = model.compute_fit(), encode_columns(frame, names)
    reference = LinearDiscriminantAnalysis().fit(columns, frame["y"])
    log_priors = np.log(reference.priors_)
    distances = np.square(reference.transform(columns)[:, None] - reference.transform(reference.means_)).sum(axis=2)
    scores = pd.DataFrame(reference.transform(columns))
    # The pooled variance is rescaled to n − K degrees of freedom, whichever scikit-learn uses.
    variance = np.square(scores - scores.groupby(frame["y"]).transform("mean"))[0].sum() / (len(frame) - 4)
    expected = special.softmax(log_priors - distances / variance / 2, axis=1)
    np.testing.assert_allclose(special.softmax(fit.predict(model.factor, view), axis=0).T, expected, atol=1e-8)
    weights, correlations = compute_discriminants(model.factor, fit)
    np.testing.assert_allclose(np.abs(weights[[2, 0]]), np.abs(reference.scalings_[:2]) / np.sqrt(variance), rtol=1e-6)
    assert np.prod(1 - correlations**2) == pytest.approx(compute_lambda(frame, names))


@pytest.mark.parametrize(("row_count", "names"), [(400, []), (400, ["d", "a", "g"]), (60_000, ["b"])])
def test_estimates_equal_statsmodels_mnlogit(row_count, names):
    frame = generate_table(row_count)
    model, view = build_model(frame, names)
    estimates, reference_class = model.compute_estimates(), frame["y"].mode()[0]
    assert estimates.reference_class == reference_class
    codes = frame["y"].map({name: code for code, name in enumerate([reference_class, *estimates.classes])})
    columns = np.column_stack([np.ones(row_count), *([encode_columns(frame, names)] if names else [])])
    expected = sm.MNLogit(codes.to_numpy(), columns).fit(disp=False)
    np.testing.assert_allclose((estimates.values - expected.params.T) / expected.bse.T, 0, atol=1e-3)
    np.testing.assert_allclose(estimates.std_errors, expected.bse.T, rtol=1e-4)
    probabilities = special.softmax(estimates.predictor.predict(model.factor, view), axis=0)
    np.testing.assert_allclose(probabilities["pqrs".index(reference_class)], expected.predict()[:, 0], atol=1e-5)


def test_separated_class_has_no_estimates_and_is_not_reference():
    frame = load_named_table(load_iris)
    names = list(frame.columns[:4])
    estimates, others = build_model(frame, names)[0].compute_estimates(), frame[50:]
    assert (estimates.reference_class, estimates.classes) == ("versicolor", ("setosa", "virginica"))
    assert np.isnan(estimates.values[0]).all()
    expected = sm.Logit(others["y"] == "virginica", sm.add_constant(others[names])).fit(disp=False)
    np.testing.assert_allclose([estimates.values[1], estimates.std_errors[1]], [expected.params, expected.bse], 1e-3)


def test_level_without_one_class_blanks_only_its_coefficient():
    frame = generate_table()
    rare_class = frame["y"].value_counts().index[-1]
    frame = frame[(frame["g"] != "g03") | (frame["y"] != rare_class)]
    estimates = build_model(frame, ["a", "g"])[0].compute_estimates()
    assert np.argwhere(np.isnan(estimates.values)).tolist() == [[estimates.classes.index(rare_class), 4]]


def test_class_absent_from_fitted_rows_is_ignored():
    frame = generate_table()
    study, is_kept = fs.prepare(frame, "y"), (frame["y"] != "s").to_numpy()
    model = get_family(study.target).build_model(study.complete.select_rows(is_kept), list("abcd"), DEFAULT_CONTEXT)
    expected, _ = build_model(frame[is_kept], ["a"])
    model.add_variable(0)
    np.testing.assert_allclose(*(item.test_entries(np.array([1, 2])).statistic for item in (model, expected)))
    np.testing.assert_allclose(model.compute_estimates().values, expected.compute_estimates().values, atol=1e-5)
    assert model.compute_fit().predict(model.factor, study.complete).argmax(axis=0).max() == 2


def test_more_columns_than_rows_leaves_residual_degrees_of_freedom():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 40))).assign(y=list("abc") * 4)
    result = fs.stepwise(fs.prepare(frame, "y"), "forward", alpha_enter=1)
    assert len(result.selected) <= 9
    assert np.isfinite(result.steps[["statistic", "aic"]]).all(axis=None)


def test_too_many_coefficients_raises_input_error(monkeypatch):
    monkeypatch.setattr(multinomial_logit, "MAX_COEFFICIENTS", 8)
    with pytest.raises(fs.InputError, match="4 classes and 2 terms has 9 coefficients"):
        build_model(generate_table(), ["a", "b"])[0].compute_estimates()
