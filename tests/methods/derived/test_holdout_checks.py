from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics

import featsel_core as fs
from benchmarks.false_positives import generate_planted_table
from featsel_core.methods.derived.method import DerivedMethod
from featsel_core.methods.derived.model_gain import evaluate_model_gain
from featsel_core.methods.derived.paired_test import compute_cluster_p_value
from featsel_core.methods.derived.sections import build_sections
from featsel_core.presentation.blocks import TableBlock
from featsel_core.runtime.context import DEFAULT_CONTEXT

PRODUCT = fs.Derived(left="a", op="*", right="b")


def get_exported_table(result):
    blocks = build_sections(result)[0].build_blocks(DEFAULT_CONTEXT)
    return next(block.frame for block in blocks if isinstance(block, TableBlock))


def test_cluster_p_value_matches_statsmodels():
    rng = np.random.default_rng(0)
    groups = rng.integers(12, size=200)
    values = 1 + rng.normal(size=12)[groups] + rng.normal(size=200)
    fit = sm.OLS(values, np.ones(200)).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    actual = compute_cluster_p_value(values.mean(), (values - values.mean()) / 200, groups)
    assert actual == pytest.approx(fit.pvalues[0] / 2)
    assert np.isnan(compute_cluster_p_value(1, values, groups % 2))


def test_untested_candidates_are_not_reported_as_failed():
    study = fs.prepare(generate_planted_table("*", 0, n_noise=6), "y")
    result = fs.search_derived(study)
    table = get_exported_table(result)
    assert table["confirmed"][:10].tolist() == result.candidates["confirmed"][:10].tolist()
    assert set(table["confirmed"][10:]) == {None}
    assert set(table["status"][10:]) == {"not checked"}
    assert f"{len(result.confirmed)} of the 10 tested" in DerivedMethod().describe_method(study, result)


def test_check_that_did_not_run_has_no_reported_result():
    study = fs.prepare(generate_planted_table("*", 0, n_rows=30, n_noise=2), "y")
    result = fs.search_derived(study)
    assert result.summary.startswith("No combination could be checked")
    assert "checked the leaders" not in result.notes[0]
    assert set(get_exported_table(result)["confirmed"]) == {None}
    assert DerivedMethod().describe_method(study, result).endswith("too few to test the leading ones.")


def test_model_gain_with_equal_figures_is_no_improvement():
    gain = evaluate_model_gain(fs.prepare(generate_planted_table("*", 0, n_noise=1), "y"), PRODUCT)
    gain = replace(gain, baseline_score=0.9381, augmented_score=0.9384)
    assert gain.p_value < 0.05
    assert not gain.is_improvement
    assert gain.summary.endswith("stays 0.938.")


def test_count_model_gain_matches_statsmodels():
    rng, frame = np.random.default_rng(1), generate_planted_table("*", 0, n_noise=0)
    frame = frame.assign(c=frame["a"] * frame["b"], years=rng.uniform(0.5, 4, 500), one=1.0)
    frame["y"] = rng.poisson(frame["years"] * np.exp(frame["c"] / 2))
    study = fs.prepare(frame[["a", "b", "years", "y"]], "y", target_type="count", exposure="years")
    gain, train, test = evaluate_model_gain(study, PRODUCT), frame.drop(study.test_rows), frame.loc[study.test_rows]
    null_deviance = metrics.mean_poisson_deviance(test["y"], test["years"] * test["y"].sum() / test["years"].sum())
    for names, score in ((["one", "a", "b"], gain.baseline_score), (["one", "a", "b", "c"], gain.augmented_score)):
        fit = sm.GLM(train["y"], train[names], sm.families.Poisson(), exposure=train["years"]).fit()
        deviance = metrics.mean_poisson_deviance(test["y"], fit.predict(test[names]) * test["years"])
        assert score == pytest.approx(1 - deviance / null_deviance, abs=1e-6)
    assert gain.is_improvement
    assert fs.search_derived(study).confirmed[0].formula == "a × b"


def test_model_gain_covers_classes_other_than_the_commonest():
    frame = generate_planted_table("*", 0, n_rows=1500, n_noise=1)
    frame["y"] = np.where(frame["noise0"] > 0, "common", np.where(frame["y"], "high", "low"))
    assert evaluate_model_gain(fs.prepare(frame, "y"), PRODUCT).is_improvement
