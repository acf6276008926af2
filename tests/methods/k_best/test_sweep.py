import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_selection import f_regression
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score, roc_auc_score
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import featsel_core as fs
from tests.methods.k_best.reference import (
    ScaledLeastSquares,
    compute_cv_rmse,
    compute_rmse,
    generate_table,
    get_split_arrays,
    predict_reference,
)


def assert_matches_reference(study, ks, tolerance=1e-6, **options):
    for row in fs.k_sweep(study, ks=ks, **options).scores.itertuples():
        actual, predicted = predict_reference(study, row.k, **options)
        expected = compute_rmse(actual, predicted), mean_absolute_error(actual, predicted), r2_score(actual, predicted)
        assert (row.rmse, row.mae, row.r2) == pytest.approx(expected, rel=tolerance)
        assert row.cv_rmse == pytest.approx(compute_cv_rmse(study, row.k, **options), rel=tolerance)


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
@pytest.mark.parametrize("alpha", [0, 0.1, 100])
def test_sweep_scores_match_sklearn_pipeline(degree, alpha):
    assert_matches_reference(fs.prepare(generate_table(603), "y"), [1, 3, 6], degree=degree, alpha=alpha)


@pytest.mark.parametrize("degree", [1, 2])
def test_unstandardized_sweep_matches_sklearn_pipeline(degree):
    assert_matches_reference(fs.prepare(generate_table(), "y"), [2, 6], degree=degree, alpha=5, standardize=False)


@pytest.mark.parametrize("alpha", [0, 0.1])
def test_sweep_with_more_terms_than_rows_matches_reference(alpha):
    assert_matches_reference(fs.prepare(generate_table(40, 12), "y"), [2, 5, 9, 12], degree=3, alpha=alpha)


def test_multi_panel_primal_and_dual_solutions_match_reference():
    assert_matches_reference(fs.prepare(generate_table(900, 15), "y"), [13, 15], degree=3, alpha=1)


def test_sweep_with_divergent_fold_rankings_matches_reference():
    assert_matches_reference(fs.prepare(generate_table(400, 300), "y"), [3, 14])


@pytest.mark.parametrize(("row_count", "degree"), [(300, 2), (130, 3)])
def test_unpenalized_sweep_with_collinear_terms_matches_reference(row_count, degree):
    frame = generate_table(row_count, 4)
    frame = frame.assign(flag=(frame.x0 > 0) * 1.0, total=frame.x1 + frame.x2, copy=frame.x3)
    assert_matches_reference(fs.prepare(frame, "y"), [7], alpha=0, degree=degree)


def test_adjusted_r2_is_nan_without_residual_df():
    scores = fs.k_sweep(fs.prepare(generate_table(100), "y")).scores
    assert scores.terms.tolist() == [2, 5, 9, 14, 20, 27]
    assert scores.adj_r2[:4].tolist() == pytest.approx((1 - (1 - scores.r2) * 19 / (19 - scores.terms))[:4].tolist())
    assert scores.adj_r2[4:].isna().all()


def add_group_column(frame):
    group = np.random.default_rng(1).choice(list("abbcd"), len(frame))
    return frame.assign(group=group, y=frame.y + 1.5 * (group == "c"))


def test_ranking_matches_f_tests_on_training_rows():
    frame = add_group_column(generate_table())
    study = fs.prepare(frame, "y")
    training = frame.drop(study.test_rows)
    numeric = study.numeric_features
    expected = dict(zip(numeric, f_regression(training[numeric], training.y)[1], strict=True))
    expected["group"] = stats.f_oneway(*(part.y for _, part in training.groupby("group"))).pvalue
    sweep = fs.k_sweep(study)
    assert sweep.ranking == sorted(expected, key=expected.get)
    assert (10**sweep.log10_p).to_dict() == pytest.approx(expected, rel=1e-8, abs=0)
    assert fs.k_sweep(study, folds=0).log10_p.to_dict() == pytest.approx(sweep.log10_p.to_dict())


def test_categorical_variable_enters_as_unscaled_indicators():
    frame = add_group_column(generate_table())
    study = fs.prepare(frame, "y")
    row = fs.k_sweep(study, ks=[7], alpha=3).scores.iloc[0]
    folds, numeric = study.complete.get_folds(5, training_only=True), frame[study.numeric_features]
    products = PolynomialFeatures(2, include_bias=False).fit_transform(
        StandardScaler().fit(numeric[folds >= 0]).transform(numeric)
    )
    x = np.hstack([products, pd.get_dummies(frame.group).drop(columns="b")])

    def compute_errors(fold):
        is_training = (folds >= 0) & (folds != fold)
        return frame.y[folds == fold] - Ridge(3).fit(x[is_training], frame.y[is_training]).predict(x[folds == fold])

    fold_mse = [np.mean(compute_errors(fold) ** 2) for fold in range(5)]
    assert (row.terms, row.rmse) == pytest.approx((30, compute_rmse(compute_errors(-1), 0)))
    assert row.cv_rmse == pytest.approx(np.sqrt(np.mean(fold_mse)))
    assert row.cv_std_error == pytest.approx(stats.sem(fold_mse) / 2 / row.cv_rmse)


@pytest.mark.parametrize(
    ("sample", "target", "rest_is_pooled"), [("election", "vote", False), ("cultivars", "cultivar", True)]
)
def test_two_class_auc_matches_sklearn(sample, target, rest_is_pooled):
    study = fs.prepare(fs.load_sample(sample), target)
    if rest_is_pooled:
        study = study.replace(positive_class=study.target.classes[1])
    sweep = fs.k_sweep(study, ks=[1, 4])
    assert sweep.scores.auc.tolist() == pytest.approx([roc_auc_score(*predict_reference(study, k)) for k in (1, 4)])
    assert "AUC" in sweep.summary


def test_best_k_and_one_se_k_follow_cv_rmse():
    sweep = fs.k_sweep(fs.prepare(fs.load_sample("generated"), "y"), degree=1)
    scores = sweep.scores.set_index("k")
    assert sweep.best_k == scores.cv_rmse.idxmin()
    assert sweep.one_se_k == (scores.cv_rmse <= scores.cv_rmse.min() + scores.cv_std_error[sweep.best_k]).idxmax()
    assert {"true_1", "true_2", "true_3", "true_group"} <= set(sweep.selected())
    assert sweep.selected(3) + sweep.unselected(3) == sweep.ranking


def test_summary_reports_no_signal_for_noise_target():
    frame = generate_table(300).assign(y=np.random.default_rng(5).normal(size=300))
    assert fs.k_sweep(fs.prepare(frame, "y")).summary.startswith("No k clearly beats")


def test_ranking_and_cv_rmse_are_independent_of_holdout_rows():
    frame = generate_table()
    study = fs.prepare(frame, "y")
    frame.loc[study.test_rows, ["x0", "y"]] = 1e12
    before, after = fs.k_sweep(study), fs.k_sweep(fs.prepare(frame, "y"))
    assert after.ranking == before.ranking
    assert after.scores.cv_rmse.tolist() == before.scores.cv_rmse.tolist()


@pytest.mark.parametrize(("factor", "shift"), [(1e160, 0), (1e-160, 0), (1, 1e8)])
def test_scores_are_invariant_to_affine_transform(factor, shift):
    expected = fs.k_sweep(fs.prepare(generate_table(), "y")).scores
    scores = fs.k_sweep(fs.prepare(generate_table() * factor + shift, "y")).scores
    assert scores.r2.tolist() == pytest.approx(expected.r2.tolist(), rel=1e-6)
    assert (scores.cv_rmse / factor).tolist() == pytest.approx(expected.cv_rmse.tolist(), rel=1e-6)


def test_sweep_includes_locked_variables_at_every_k():
    sweep = fs.k_sweep(fs.prepare(generate_table(), "y", lock=["x0", "x5"]))
    assert set(sweep.selected(2)) == {"x0", "x5"}
    assert sweep.ks == [2, 3, 4, 5, 6]
    locked_only_sweep = fs.k_sweep(fs.prepare(generate_table()[["x0", "x5", "y"]], "y"), ks=[2])
    assert sweep.scores.iloc[0].tolist() == pytest.approx(locked_only_sweep.scores.iloc[0].tolist())


@pytest.mark.parametrize("constant", [7.1, "same"])
def test_included_constant_ranks_last_and_leaves_scores_unchanged(constant):
    sweep = fs.k_sweep(fs.prepare(generate_table().assign(flat=constant), "y", include=["flat"]), alpha=0)
    assert sweep.ranking[-1] == "flat"
    assert sweep.scores.cv_rmse[6] == pytest.approx(sweep.scores.cv_rmse[5])


def test_exact_fit_has_zero_error_and_selects_smallest_k():
    frame = generate_table()
    sweep = fs.k_sweep(fs.prepare(frame.assign(y=frame.x1 + frame.x2), "y"), alpha=0)
    assert sweep.best_k == 2
    assert (sweep.scores[["rmse", "mae", "cv_rmse"]][1:] == 0).all(axis=None)


def test_best_k_is_none_without_folds():
    study = fs.prepare(generate_table(), "y")
    sweep = fs.k_sweep(study, folds=0)
    assert sweep.best_k is None and sweep.scores.cv_rmse.isna().all()
    assert sweep.scores.rmse.tolist() == pytest.approx(fs.k_sweep(study).scores.rmse.tolist())


@pytest.mark.parametrize("row_count", [60, 500])
@pytest.mark.parametrize("offset", [0, 30, 1e3, 1e6])
def test_unstandardized_rmse_is_accurate_or_nan(row_count, offset):
    frame = generate_table(row_count)
    study = fs.prepare(frame.assign(x0=frame.x0 * 1e4, x2=frame.x2 + offset), "y")
    sweep = fs.k_sweep(study, degree=3, standardize=False)
    for row in sweep.scores.dropna(subset="rmse").itertuples():
        reference = predict_reference(study, row.k, degree=3, standardize=False, model=ScaledLeastSquares(0.1))
        assert row.rmse == pytest.approx(compute_rmse(*reference), rel=1e-3)
    assert sweep.scores.rmse.isna().any() or offset < 1e3
    assert any("ill-conditioned" in note for note in sweep.notes) or sweep.scores.rmse.notna().all()


def test_scores_property_returns_copy():
    sweep = fs.k_sweep(fs.prepare(generate_table(), "y"))
    scores = sweep.scores
    scores.loc[:, ["rmse", "cv_rmse"]] = 0.0
    assert (sweep.scores[["rmse", "cv_rmse"]] > 0).all(axis=None)


def test_sweep_on_king_county_matches_reference(reference_data):
    study = fs.prepare(fs.read_table(reference_data / "data" / "kc_house_data.csv").frame, "price")
    assert get_split_arrays(study)[0].shape == (21_613, 18)
    scores = fs.k_sweep(study, degree=3).scores.set_index("k")
    assert scores.rmse[12] == pytest.approx(compute_rmse(*predict_reference(study, 12, degree=3)), rel=1e-6)
    assert np.isnan(fs.k_sweep(study, degree=3, standardize=False).scores.r2[17])


@pytest.mark.parametrize(
    ("name", "expected_first"),
    [
        ("ten_rows", "x1"),
        ("more_columns_than_rows", "x7"),
        ("constant_and_offset", "x2"),
        ("underflow", "strongest"),
        ("redundant", None),
        ("exact_fit", None),
        ("odd_names", None),
    ],
)
def test_sweep_on_degenerate_tables_matches_reference(reference_data, name, expected_first):
    study = fs.prepare(fs.read_table(reference_data / "awkward" / "modelling" / f"{name}.csv").frame, "y")
    sweep = fs.k_sweep(study)
    scores = sweep.scores
    assert expected_first in (None, sweep.ranking[0])
    assert np.isfinite(scores.drop(columns="adj_r2")).all(axis=None)
    assert not (scores.adj_r2 > 1).any()
    assert scores.adj_r2.isna().all() or name != "ten_rows"
    assert scores.rmse.iloc[-1] == pytest.approx(compute_rmse(*predict_reference(study, sweep.ks[-1])), rel=1e-6)
