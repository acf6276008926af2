"""The sweep's tests and scored rows for grouped and autocorrelated rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LinearRegression

import featsel_core as fs
from tests.methods.k_best.reference import compute_rmse


def generate_subjects(column_count=4, seed=0):
    """Every column and the target have an unrelated level for each of 50 subjects."""
    rng, subjects = np.random.default_rng(seed), np.repeat(np.arange(50), 8)
    values = rng.normal(size=(50, column_count + 1))[subjects] + 0.4 * rng.normal(size=(400, column_count + 1))
    return pd.DataFrame(values[:, 1:]).add_prefix("x").assign(subject=subjects, y=values[:, 0])


def generate_walks(column_count=4, seed=0):
    values = np.random.default_rng(seed).normal(size=(300, column_count + 1)).cumsum(axis=0)
    return pd.DataFrame(values[:, 1:]).add_prefix("x").assign(day=pd.date_range("2020", periods=300), y=values[:, 0])


def bin_columns(frame, names):
    return frame.assign(**{name: pd.qcut(frame[name], 3, labels=list("abc")).astype(str) for name in names})


def encode_column(column):
    """Return centred columns whose cross-products are proportional to a projection."""
    if pd.api.types.is_numeric_dtype(column):
        return (column - column.mean()).to_numpy()[:, None]
    indicators = pd.get_dummies(column, dtype=float)
    return ((indicators - indicators.mean()) / np.sqrt(indicators.mean())).to_numpy()


@pytest.mark.parametrize("binned", [["x0"], ["x0", "y"]])
def test_grouped_ranking_matches_cluster_score_test(binned):
    frame = bin_columns(generate_subjects(), binned)
    study = fs.prepare(frame, "y", group_by="subject")
    training, sweep = frame.drop(study.test_rows), fs.k_sweep(study)
    y = encode_column(training.y)
    for name, log10_p in sweep.log10_p.items():
        x = encode_column(training[name])
        scores = pd.DataFrame((x[:, :, None] * y[:, None]).reshape(len(x), -1)).groupby(training.subject.values).sum()
        statistic, df = (scores.sum() ** 2).sum() / (scores**2).sum().sum(), np.linalg.matrix_rank(scores)
        assert 10**log10_p == pytest.approx(stats.f.sf(statistic, df, len(scores) - 1))
    assert any("group" in note for note in sweep.notes)


def test_ordered_ranking_matches_least_squares_on_whitened_rows():
    frame = generate_walks()
    study = fs.prepare(frame.assign(x0=np.where(frame.x0 > frame.x0.median(), "high", "low")), "y")
    view = study.complete.select_training_rows()
    whiten = study.splitter.create_whitener(view)
    for name, log10_p in fs.k_sweep(study).log10_p.items():
        x = view.get_variable(name).codes if name == "x0" else view.get_variable(name).values
        fit = sm.OLS(whiten(view.response.values), whiten(np.vstack([np.ones(len(x)), x])).T).fit()
        assert 10**log10_p == pytest.approx(fit.pvalues[1], rel=1e-6)


@pytest.mark.parametrize("has_classes", [False, True])
@pytest.mark.parametrize("generate_frame", [generate_subjects, generate_walks])
def test_ranking_tests_keep_their_size_on_unrelated_columns(generate_frame, has_classes):
    binned, corrected, classical = [f"x{index}" for index in range(5)] + ["y"] * has_classes, [], []
    for seed in range(4):
        frame = bin_columns(generate_frame(30, seed), binned)
        options = {"group_by": "subject"} if "subject" in frame else {}
        corrected += list(fs.k_sweep(fs.prepare(frame, "y", **options), ks=[1]).log10_p)
        study = fs.prepare(frame.filter(regex="^[xy]"), "y", group_by=False, order_by=False)
        classical += list(fs.k_sweep(study, ks=[1]).log10_p)
    assert np.mean(np.less(corrected, np.log10(0.05))) < 0.15
    assert np.mean(np.less(classical, np.log10(0.05))) > 0.3


def test_panel_ranking_matches_least_significant_cluster_test_of_whitened_rows():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(60, 1, 4)).cumsum(axis=0) + rng.normal(size=(60, 20, 4)).cumsum(axis=0) / 2
    frame = pd.DataFrame(values.reshape(-1, 4), columns=["x0", "x1", "x2", "y"])
    frame = frame.assign(x0=np.where(frame.x0 > frame.x0.median(), "high", "low"), store=np.tile(range(20), 60))
    study = fs.prepare(frame.assign(day=np.repeat(pd.date_range("2020", periods=60), 20)), "y", group_by="store")
    view = study.complete.select_training_rows()
    dependence = study.splitter.get_dependence(view)
    assert len(dependence.clusterings) == 2
    for name, log10_p in fs.k_sweep(study).log10_p.items():
        x = view.get_variable(name).codes if name == "x0" else view.get_variable(name).values
        constant, *columns = dependence.whitener(np.vstack([np.ones(len(x)), x, view.response.values]))
        products = np.prod([sm.OLS(column, constant).fit().resid for column in columns], axis=0)
        totals = [pd.Series(products).groupby(codes).sum() for codes in dependence.clusterings]
        expected = max(stats.f.sf(total.sum() ** 2 / (total**2).sum(), 1, len(total) - 1) for total in totals)
        assert 10**log10_p == pytest.approx(expected)


def test_ordered_scores_omit_rows_in_gap():
    frame = generate_walks(1)
    study = fs.prepare(frame, "y")
    view, sweep = study.complete, fs.k_sweep(study, degree=1, alpha=0)
    folds, x, y = view.get_folds(5, training_only=True), frame[["x0"]].to_numpy(), frame.y.to_numpy()
    errors = np.empty(len(y))
    for fold in range(-1, 5):
        is_training = (folds >= 0) & (folds != fold)
        errors[folds == fold] = (y - LinearRegression().fit(x[is_training], y[is_training]).predict(x))[folds == fold]
    is_cross_validated = study.splitter.get_scoring_mask(view, folds) & (folds >= 0)
    is_held_out = study.splitter.get_scoring_mask(view, view.holdout_mask) & (folds < 0)
    assert is_cross_validated.sum() < sweep.training_row_count and sweep.holdout_row_count == is_held_out.sum() < 60
    assert sweep.scores.cv_rmse[0] == pytest.approx(compute_rmse(errors[is_cross_validated], 0))
    assert sweep.scores.rmse[0] == pytest.approx(compute_rmse(errors[is_held_out], 0))
