import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import signal, stats

import featsel_core as fs
from benchmarks.dependent_rows import measure_rates
from benchmarks.dependent_tables import SCENARIOS, TARGET_TYPES, create_subject_scenario
from featsel_core.families.registry import get_family
from featsel_core.runtime.context import DEFAULT_CONTEXT


def build_model(study, names, member_count):
    model = get_family(study.target).build_model(study.complete, names, DEFAULT_CONTEXT)
    model.add_variables(range(member_count))
    return model


def compute_statistics(study, names):
    """Return the tests that add the last variable, and then remove it."""
    model, last = build_model(study, names, len(names) - 1), np.array([len(names) - 1])
    entry = model.test_entries(last, with_likelihood_ratio=True)
    model.add_variable(len(names) - 1)
    return entry, model.test_removals(last)


@pytest.mark.parametrize(
    ("target_type", "family"),
    [("numeric", sm.families.Gaussian()), ("two classes", sm.families.Binomial()), ("count", sm.families.Poisson())],
)
@pytest.mark.parametrize("is_categorical", [False, True])
def test_cluster_test_matches_statsmodels_with_many_groups(target_type, family, is_categorical):
    # The score test and statsmodels' Wald test are asymptotically equal.
    frame = create_subject_scenario(np.full(3000, 4)).generate_table(target_type, 0, slope=0.07)
    frame = frame.sample(frac=1, random_state=0)
    if is_categorical:
        frame["x0"] = pd.qcut(frame["x0"], 3, labels=["a", "b", "c"])
    study = fs.prepare(frame, "y", target_type="count" if target_type == "count" else "auto")
    design = sm.add_constant(pd.get_dummies(frame[["x1", "x0"]], drop_first=True, dtype=float)).to_numpy()
    fit = sm.GLM(study.complete.response.values, design, family).fit(
        cov_type="cluster", cov_kwds={"groups": frame["subject"].to_numpy()}
    )
    df = design.shape[1] - 2
    expected = fit.wald_test(np.eye(df + 2)[2:], use_f=True, scalar=True).statistic
    for tests in compute_statistics(study, ["x1", "x0"]):
        assert tests.statistic[0] == pytest.approx(expected, rel=0.04)
        assert (tests.df[0], tests.df_residual[0]) == (df, 3000 - df)


def test_cluster_test_is_hotelling_test_of_cluster_scores():
    frame = SCENARIOS["50 subjects × 12 rows"].generate_table("numeric", 0)
    centred = frame[["x0", "y"]] - frame[["x0", "y"]].mean()
    scores = (centred["x0"] * centred["y"]).groupby(frame["subject"]).sum()
    # The intercept gives each of the 50 clusters the leverage 1/50.
    form = scores.sum() ** 2 / (scores**2).sum() * (1 - 1 / 50)
    entry, removal = compute_statistics(fs.prepare(frame, "y"), ["x0"])
    assert [entry.statistic[0], removal.statistic[0]] == pytest.approx([49 * form / (50 - form)] * 2)
    assert stats.chi2.sf(entry.lr_statistic[0], 1) == pytest.approx(10 ** entry.compute_log10_p(0))


def test_whitened_test_matches_gls_and_glsar():
    columns = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(3, 500)))
    frame = pd.DataFrame({"a": columns[0], "b": columns[1], "y": columns[2] + 0.2 * columns[1]})
    study = fs.prepare(
        frame.assign(time=range(500)).sample(frac=1, random_state=0), "y", order_by="time", exclude="time"
    )
    rho, design = study.splitter.get_dependence_key(study.complete).rho, sm.add_constant(frame[["a", "b"]])
    exact = sm.GLS(frame["y"], design, sigma=rho ** np.abs(np.arange(500)[:, None] - np.arange(500))).fit()
    iterated = sm.GLSAR(frame["y"], design, rho=1).iterative_fit(20)
    for tests in compute_statistics(study, ["a", "b"]):
        assert (tests.statistic[0], tests.df_residual[0]) == (pytest.approx(exact.tvalues["b"] ** 2), 497)
        assert tests.statistic[0] == pytest.approx(iterated.tvalues["b"] ** 2, rel=0.05)


@pytest.mark.parametrize("target_type", TARGET_TYPES)
@pytest.mark.parametrize("scenario", ["50 subjects × 12 rows", "Walks, no date", "Panel with shared drift"])
def test_stepwise_keeps_its_level_and_finds_a_planted_effect(scenario, target_type):
    rates = measure_rates(SCENARIOS[scenario], target_type, ["stepwise"], 6)[0]
    false_rate, found_rate, _ = map(int, rates.split(" / "))
    assert false_rate <= 15
    assert found_rate == 100


@pytest.mark.parametrize("settings", [{"direction": "backward"}, {"criterion": "bic"}, {"criterion": "aic"}])
@pytest.mark.parametrize("scenario", ["50 subjects × 12 rows", "Walks, no date"])
def test_every_rule_uses_corrected_tests(scenario, settings):
    studies = [SCENARIOS[scenario].prepare_study("numeric", seed) for seed in range(4)]
    corrected = sum(len(fs.stepwise(study, **settings).selected) for study in studies)
    classical = sum(
        len(fs.stepwise(study.replace(group_by=False, order_by=False), **settings).selected) for study in studies
    )
    assert corrected <= classical / 2


@pytest.mark.parametrize("scenario", ["50 subjects × 12 rows", "Walks, no date"])
@pytest.mark.parametrize("direction", ["both", "backward"])
def test_redundant_wide_and_exact_columns_are_handled(scenario, direction):
    frame = SCENARIOS[scenario].generate_table("numeric", 0, slope=2)
    frame = frame.assign(copy=2 * frame["x0"], level=[f"L{index % 30}" for index in range(len(frame))])
    selected = fs.stepwise(fs.prepare(frame, "y", pool_rare=False), direction=direction).selected
    assert "x0" in selected
    assert not {"copy", "level"} & set(selected)
    exact_study = fs.prepare(frame.assign(y=frame["x0"] - frame["x1"]), "y")
    assert sorted(fs.stepwise(exact_study, direction=direction).selected) == ["x0", "x1"]
