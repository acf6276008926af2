import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import signal

import featsel_core as fs
from benchmarks.dependent_tables import PLANTED_FEATURE, PLANTED_SLOPE, SCENARIOS
from featsel_core.methods.separation.dependence import create_row_dependence
from featsel_core.study.variables import Numeric


def measure_design_effect(study, values):
    class_rows = [np.flatnonzero(study.observed.response.values)]
    dependence = create_row_dependence(study.observed, class_rows, None)
    return dependence.measure_effect(Numeric.from_values("", values)).design_effects[0]


@pytest.mark.parametrize(
    "name",
    [
        "50 subjects × 12 rows",
        "80 rows × 5 copies",
        "Walks, no date",
        "Panel with shared drift",
        "4 stores × 100 weeks",
    ],
)
def test_noise_is_rarely_selected_and_planted_effect_is_found(name):
    cases = [(target_type, seed) for target_type in ("numeric", "two classes") for seed in range(4)]
    noise = [SCENARIOS[name].prepare_study(*case) for case in cases]
    planted = [SCENARIOS[name].prepare_study(*case, PLANTED_SLOPE) for case in cases]
    assert sum(bool(fs.separation(study).selected()) for study in noise) <= 1
    assert sum(PLANTED_FEATURE in fs.separation(study).selected() for study in planted) >= 7
    classical = [study.replace(group_by=False, order_by=False) for study in noise]
    assert sum(bool(fs.separation(study).selected(0)) for study in classical) >= 6


def test_group_design_effect_matches_cluster_covariance():
    rng = np.random.default_rng(0)
    groups = np.arange(200).repeat(6)
    x, y = (rng.normal(size=(2, 200))[:, groups] + rng.normal(size=(2, 1200)) / 2 > 0).astype(float)
    study = fs.prepare(pd.DataFrame({"g": groups, "x": x, "y": y}), "y", group_by="g")
    model = sm.OLS(y, sm.add_constant(x))
    expected = (model.fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[1] / model.fit().bse[1]) ** 2
    assert measure_design_effect(study, x) == pytest.approx(expected, rel=0.03)


def test_serial_design_effect_matches_bartlett_formula():
    rng, rho = np.random.default_rng(0), 0.8
    x, y = signal.lfilter([1], [1, -rho], rng.normal(size=(2, 20_000))) > 0
    frame = pd.DataFrame({"t": np.arange(20_000), "x": x, "y": y})
    # The autocorrelation of the sign of a Gaussian process follows the arcsine law.
    expected = 1 + 2 * np.square(2 / np.pi * np.arcsin(rho ** np.arange(1, 100))).sum()
    assert measure_design_effect(fs.prepare(frame, "y", order_by="t"), x * 1.0) == pytest.approx(expected, rel=0.07)


@pytest.mark.parametrize("scale", ["rank", "std"])
@pytest.mark.parametrize("name", ["50 subjects × 12 rows", "Walks, sorted date", "Panel with shared drift"])
def test_degenerate_columns_have_finite_levels_and_are_not_selected(name, scale):
    frame = SCENARIOS[name].generate_table("three classes", 0)
    frame = frame.assign(
        same=1.0, empty=np.nan, word="a", level=np.sign(frame["x1"]).astype(str), huge=frame["x2"] * 1e305
    )
    frame.loc[::3, "x3"] = np.nan
    result = fs.separation(fs.prepare(frame, "y", include=["same", "empty", "word"]), scale)
    assert not {"same", "empty", "word"} & {*result.selected(0)}
    assert np.isfinite(result.chance.drop("empty")).all()
    assert result.dependence_note in result.notes


def test_confirmation_counts_groups_instead_of_rows():
    def search_copies(seed, group_count, is_planted):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(group_count, 7)), columns=list("abcdefy"))
        frame["y"] = is_planted * 3 * frame["a"] * frame["b"] + frame["y"] > 0
        study = fs.prepare(frame.loc[frame.index.repeat(10)].reset_index(names="g"), "y", group_by="g")
        return fs.search_derived(study)

    assert not any(search_copies(seed, 80, False).confirmed for seed in range(6))
    assert "a × b" in [feature.formula for feature in search_copies(0, 500, True).confirmed]
    assert search_copies(0, 10, True).n_checked == 0
