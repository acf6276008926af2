from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import confusion_matrix, recall_score
from statsmodels.stats.sandwich_covariance import S_hac_simple

import featsel_core as fs
from featsel_core.methods.stepwise.ratios import build_ratio_table, describe_largest_effect, format_ratio
from featsel_core.methods.stepwise.sections import build_sections
from featsel_core.methods.stepwise.settings import StepwiseSettings, get_level_presets
from featsel_core.presentation.blocks import ChartBlock, ErrorBlock
from featsel_core.runtime.context import DEFAULT_CONTEXT, DEFAULT_LIMITS, ExecutionContext

KINDS = ["numeric", "two classes", "count", "classes"]
NAMES = ["x", "z", "plan"]
GROUP_COUNT, GROUP_SIZE = 40, 10


def generate_table(kind, seed=0):
    """Consecutive rows share a level, so the table is both grouped and autocorrelated."""
    rng, row_count = np.random.default_rng(seed), GROUP_COUNT * GROUP_SIZE
    x, z, noise = rng.normal(size=(3, GROUP_COUNT)).repeat(GROUP_SIZE, axis=1) + 0.4 * rng.normal(size=(3, row_count))
    plan, years = rng.choice(["basic", "plus", "top"], row_count, p=[0.3, 0.5, 0.2]), rng.uniform(1, 3, row_count)
    signal = x + (plan == "top") + noise
    y = {
        "numeric": signal,
        "two classes": signal > 0,
        "count": rng.poisson(years * np.exp(signal / 2)),
        "classes": np.where(signal > 0.8, "high", np.where(z + rng.normal(size=row_count) > 0.5, "east", "west")),
    }[kind]
    index = np.arange(row_count)
    return pd.DataFrame(
        {"x": 1e3 * x + 5e3, "z": z, "plan": plan, "years": years, "unit": index // GROUP_SIZE, "t": index, "y": y}
    )


def prepare_study(frame, kind, **options):
    count_options = {"target_type": "count", "exposure": "years"} if kind == "count" else {}
    options = {"group_by": False, "order_by": False, **count_options, **options}
    return fs.prepare(frame, "y", exclude=[name for name in ("unit", "t") if name != options["group_by"]], **options)


def fit_statsmodels(frame, kind, model, **options):
    design = sm.add_constant(
        frame[["x", "z"]].assign(basic=frame["plan"] == "basic", top=frame["plan"] == "top").astype(float)
    )
    if kind == "classes":
        codes = pd.Categorical(frame["y"], [model.estimates.reference_class, *model.estimates.classes]).codes
        return sm.MNLogit(codes, design).fit(disp=0, **options)
    if kind == "count":
        return sm.GLM(frame["y"], design, sm.families.Poisson(), exposure=frame["years"]).fit(tol=1e-12, **options)
    return (
        sm.OLS(frame["y"], design).fit(**options)
        if kind == "numeric"
        else sm.Logit(frame["y"], design).fit(disp=0, **options)
    )


def flatten_values(values):
    return np.asarray(values).ravel(order="F")


@pytest.mark.parametrize("kind", KINDS)
def test_grouped_rows_default_to_statsmodels_cluster_errors(kind):
    frame = generate_table(kind).sample(frac=1, random_state=0)
    model = fs.fit_selection(prepare_study(frame, kind, group_by="unit"), NAMES)
    expected = fit_statsmodels(frame, kind, model, cov_type="cluster", cov_kwds={"groups": frame["unit"]}, use_t=True)
    table = model.coefficients
    np.testing.assert_allclose(table["estimate"], flatten_values(expected.params), rtol=1e-5, atol=1e-7)
    np.testing.assert_allclose(table["std_error"], flatten_values(expected.bse), rtol=1e-5)
    np.testing.assert_allclose(table["p_value"], flatten_values(expected.pvalues), rtol=1e-4)
    assert (table["std_error"] / fs.robust_coefficients(model, "usual")["std_error"]).max() > 1.5


@pytest.mark.parametrize("kind", KINDS)
def test_ordered_rows_equal_statsmodels_newey_west_and_default_to_its_prewhitened_form(kind):
    frame = generate_table(kind)
    model = fs.fit_selection(prepare_study(frame.sample(frac=1, random_state=0), kind, order_by="t"), NAMES)
    expected = fit_statsmodels(frame, kind, model, cov_type="HAC", cov_kwds={"maxlags": 5})
    np.testing.assert_allclose(
        fs.robust_coefficients(model, "HAC")["std_error"], flatten_values(expected.bse), rtol=1e-5
    )

    parameters = flatten_values(expected.params)
    if kind == "numeric":
        influence = (np.linalg.pinv(expected.model.exog) * expected.resid.to_numpy()).T
    else:
        influence = expected.model.score_obs(parameters) @ np.linalg.inv(expected.model.hessian(parameters))
    errors = []
    for values in influence.T:
        autoregression = sm.OLS(values[1:], values[:-1]).fit()
        errors.append(np.sqrt(S_hac_simple(autoregression.resid, 5).item()) / (1 - autoregression.params[0]))
    np.testing.assert_allclose(model.coefficients["std_error"], errors, rtol=1e-4)


def test_robust_errors_are_invariant_to_memory_limit():
    study = prepare_study(generate_table("classes"), "classes", group_by="unit")
    context = ExecutionContext(limits=replace(DEFAULT_LIMITS, max_robust_cells=1))
    chunked = fs.robust_coefficients(fs.fit_selection(study, NAMES), "cluster", context)
    pd.testing.assert_frame_equal(chunked, fs.fit_selection(study, NAMES).coefficients)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options", [{}, {"group_by": "unit"}, {"order_by": "t"}], ids=["independent", "grouped", "ordered"]
)
def test_every_section_builds_and_names_its_standard_errors(kind, options):
    path = fs.stepwise(prepare_study(generate_table(kind), kind, **options))
    blocks = [block for section in build_sections(path) for block in section.build_blocks(DEFAULT_CONTEXT)]
    assert not [block.reason for block in blocks if isinstance(block, ErrorBlock)]
    if not options:
        assert all(block.create_figure().data for block in blocks if isinstance(block, ChartBlock))
    caption = next(block.caption for block in blocks if getattr(block, "title", "") == "Final model")
    assert ("Cluster-robust" in caption, "Newey–West" in caption) == ("group_by" in options, "order_by" in options)


def test_ratios_name_reference_and_scale_by_standard_deviation():
    frame = generate_table("two classes")
    model = fs.fit_selection(prepare_study(frame, "two classes"), NAMES)
    ratios, slopes = build_ratio_table(model, model.coefficients), fit_statsmodels(frame, "two classes", model).params
    assert ratios["comparison"].tolist() == ["per unit", "per unit", "against “plus”", "against “plus”"]
    np.testing.assert_allclose(ratios["ratio"], np.exp(slopes[1:]), rtol=1e-6)
    np.testing.assert_allclose(ratios["ratio_per_sd"][:2], np.exp(slopes[1:3] * frame[["x", "z"]].std()), rtol=1e-6)
    largest = max([*ratios["ratio_per_sd"][:2], *ratios["ratio"][2:]])
    assert f"multiplies the odds of “y = True” by {largest:.3g} " in describe_largest_effect(model, ratios)


@pytest.mark.parametrize(("ratio", "expected"), [(1.000321, "1.00032"), (0.9412, "0.941"), (1, "1"), (12.345, "12.3")])
def test_format_ratio_keeps_distance_from_one(ratio, expected):
    assert format_ratio(ratio) == expected


def test_multiclass_checks_equal_statsmodels_and_scikit_learn():
    frame = generate_table("classes")
    model = fs.fit_selection(prepare_study(frame, "classes"), NAMES)
    checks, fit = fs.check_model(model), fit_statsmodels(frame, "classes", model)
    predicted = np.array([model.estimates.reference_class, *model.estimates.classes])[fit.predict().argmax(axis=1)]
    np.testing.assert_array_equal(checks.confusion, confusion_matrix(frame["y"], predicted))
    np.testing.assert_allclose(checks.recall, recall_score(frame["y"], predicted, average=None))
    expected = LinearDiscriminantAnalysis().fit_transform(fit.model.exog[:, 1:], frame["y"])
    for index, column in enumerate(["first", "second"]):
        actual = np.sort(checks.discriminants[column].abs() / checks.discriminants[column].std(ddof=0))
        np.testing.assert_allclose(actual, np.sort(np.abs(expected[:, index] / expected[:, index].std())), atol=1e-8)
    assert model.equation.count("\n") == 1


def test_count_checks_equal_statsmodels():
    frame = generate_table("count")
    model = fs.fit_selection(prepare_study(frame, "count"), NAMES)
    checks, fit = fs.check_model(model), fit_statsmodels(frame, "count", model, scale="X2")
    assert checks.dispersion == pytest.approx(fit.scale)
    assert checks.expected_zero_count == pytest.approx(np.exp(-fit.mu).sum())
    np.testing.assert_allclose(model.coefficients[["rate_low", "rate_high"]][1:], np.exp(fit.conf_int()[1:]), rtol=1e-6)


@pytest.mark.parametrize("kind", KINDS)
def test_empty_selection_has_intercept_and_checks(kind):
    model = fs.fit_selection(prepare_study(generate_table(kind), kind, group_by="unit"), [])
    assert set(model.coefficients.index.get_level_values("term")) == {"(Intercept)"}
    assert fs.plot(fs.check_model(model)).data


@pytest.mark.parametrize(
    ("names", "message"), [("x", "list"), (["w"], "no feature"), (["t"], "set aside"), ([1], "name")]
)
def test_fit_selection_rejects_invalid_names(names, message):
    with pytest.raises(fs.InputError, match=message):
        fs.fit_selection(prepare_study(generate_table("numeric"), "numeric"), names)


def test_sas_preset_follows_direction():
    settings = StepwiseSettings(alpha_enter=0.15, alpha_remove=0.15)
    assert settings.replace_direction("forward").alpha_enter == 0.5
    assert settings.replace_direction("backward").alpha_remove == 0.1
    assert settings.replace_direction("forward").replace_direction("both") == settings
    assert settings.replace(alpha_enter=0.02).replace_direction("forward").alpha_enter == 0.02
    assert get_level_presets("forward")["SPSS"] == (0.05, 0.1)


def test_cycle_from_conflicting_levels_names_the_levels_to_move():
    path = fs.stepwise(prepare_study(generate_table("numeric"), "numeric"), alpha_enter=1, alpha_remove=0.001)
    assert "Raise “Level to remove” to 1 or more, or lower “Level to enter” to 0.001 or less." in path.stop_reason
