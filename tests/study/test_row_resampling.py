import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from benchmarks.dependent_tables import FEATURES, SCENARIOS

GROUPED = ["50 subjects × 12 rows", "40 subjects, 2 to 60 rows", "80 rows × 5 copies", "Panel with shared drift"]


@pytest.mark.parametrize("target_type", ["numeric", "two classes"])
@pytest.mark.parametrize("scenario", GROUPED)
def test_holdout_and_folds_take_whole_groups(scenario, target_type):
    study = SCENARIOS[scenario].prepare_study(target_type, 0)
    view, codes = study.complete, study.splitter.get_group_codes(study.complete)
    labels = pd.DataFrame([view.holdout_mask, view.get_folds(), view.get_folds(3, True), view.get_folds(20)]).T
    assert (labels.groupby(codes).nunique() == 1).all(axis=None)
    assert view.holdout_mask.mean() == pytest.approx(0.2, abs=0.05)
    assert np.bincount(view.get_folds()) / view.n_rows == pytest.approx([0.2] * 5, abs=0.08)
    options = study.splitter.get_covariance_options(view)
    assert (options.cov_type, options.is_default) == ("cluster", True)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_permutation_is_exact_and_calibrated(scenario):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(5):
        study = SCENARIOS[scenario].prepare_study("numeric", seed)
        view, rows = study.complete, np.arange(study.n_rows)
        indices = np.array([rows, *(study.splitter.permute_values(rows, view, rng) for _ in range(19))])
        assert (np.sort(indices) == rows).all()
        columns = np.array([view.get_variable(name).values for name in FEATURES])
        products = np.abs((columns - columns.mean(axis=1, keepdims=True)) @ view.response.values[indices].T)
        p_values.extend((products >= products[:, :1]).mean(axis=1))
    # A valid permutation gives uniform p-values; shuffling single rows gives mostly small ones.
    assert 0.38 < np.mean(p_values) < 0.68


def test_permutation_moves_equal_groups_whole():
    study = SCENARIOS[GROUPED[0]].prepare_study("numeric", 0)
    permuted = study.splitter.permute_values(np.arange(600), study.complete, np.random.default_rng(0)).reshape(50, 12)
    assert (permuted == permuted[:, :1] // 12 * 12 + np.arange(12)).all()
    assert (permuted[:, 0] // 12 != np.arange(50)).sum() > 40


@pytest.mark.parametrize("name", ["week", "dose"])
def test_growth_curve_is_found(name):
    frame = SCENARIOS[GROUPED[0]].generate_table("numeric", 0).assign(**{name: np.arange(600) % 12})
    study = fs.prepare(frame.assign(y=frame["y"] + frame[name] / 3), "y")
    assert (study.group_by, study.order_by) == ("subject", "week" if name == "week" else None)
    assert fs.stepwise(study).selected[0] == name
    assert fs.compare(study).recommended == [name]


def test_long_series_is_permuted_in_blocks_that_keep_its_drift():
    walks = np.random.default_rng(0).normal(size=(10_001, 2)).cumsum(axis=0)
    study = fs.prepare(pd.DataFrame(walks, columns=["x", "y"]), "y")
    permuted = study.splitter.permute_values(walks[:, 1], study.complete, np.random.default_rng(0))
    np.testing.assert_array_equal(np.sort(permuted), np.sort(walks[:, 1]))
    assert pd.Series(permuted).autocorr(100) > 0.8


def test_gap_is_left_only_between_autocorrelated_blocks():
    frame = SCENARIOS["Walks, sorted date"].generate_table("numeric", 0)
    study = fs.prepare(frame, "y")
    mask = study.splitter.get_scoring_mask(study.complete, study.complete.holdout_mask)
    assert np.flatnonzero(~mask[160:]).tolist() == list(range(6))
    assert study.splitter.get_covariance_options(study.complete).is_default

    study = fs.prepare(frame.assign(y=np.random.default_rng(9).normal(size=200)), "y")
    assert study.splitter.get_scoring_mask(study.complete, study.complete.get_folds()).all()
    assert not study.splitter.get_covariance_options(study.complete).is_default
