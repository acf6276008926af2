"""The sweep for many classes and for counts, against scikit-learn, SciPy and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import f_classif
from sklearn.linear_model import Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import featsel_core as fs
from featsel_core.methods.k_best import scoring
from tests.methods.k_best.reference import generate_class_table, generate_count_table, get_split_arrays


def predict_fold(study, k, fold, responses, weights, compute_scores):
    """Return the test mask and the predictions of ridge on the k columns with the highest scores without `fold`."""
    x, folds = get_split_arrays(study)[0], study.complete.get_folds(5, training_only=True)
    is_training = (folds >= 0) & (folds != fold)
    x = StandardScaler().fit(x[folds >= 0]).transform(x)
    terms = PolynomialFeatures(2, include_bias=False).fit_transform(
        x[:, np.argsort(-compute_scores(x, is_training))[:k]]
    )
    weights = weights / weights[folds >= 0].mean()
    model = Ridge(2).fit(terms[is_training], responses[is_training], weights[is_training])
    return folds == fold, model.predict(terms[folds == fold])


def assert_errors_match_reference(study, row, responses, weights, compute_scores):
    cv_predictions = np.zeros(responses.shape)
    for fold in range(5):
        is_test, cv_predictions[is_test] = predict_fold(study, row.k, fold, responses, weights, compute_scores)
    is_test, predicted = predict_fold(study, row.k, -1, responses, weights, compute_scores)
    arguments = {"y_true": responses[is_test], "y_pred": predicted, "sample_weight": weights[is_test]}
    assert (row.rmse**2, row.mae, row.r2, row.cv_rmse**2) == pytest.approx(
        (
            metrics.mean_squared_error(**arguments),
            metrics.mean_absolute_error(**arguments),
            metrics.r2_score(**arguments, multioutput="variance_weighted"),
            metrics.mean_squared_error(responses[~is_test], cv_predictions[~is_test], sample_weight=weights[~is_test]),
        )
    )
    return is_test, predicted


@pytest.mark.parametrize("shape", [(400, 5), (60, 12)])
def test_class_scores_match_ridge_on_indicators(shape):
    study = fs.prepare(generate_class_table(*shape), "y")
    codes = study.complete.response.values.astype(int)
    indicators = np.eye(3)[codes]
    for row in fs.k_sweep(study, ks=[1, 3, shape[1]], alpha=2).scores.itertuples():
        is_test, predicted = assert_errors_match_reference(
            study, row, indicators, np.ones(len(codes)), lambda x, rows: f_classif(x[rows], codes[rows])[0]
        )
        assert row.auc == pytest.approx(metrics.roc_auc_score(indicators[is_test], predicted))
        assert row.accuracy == pytest.approx(metrics.accuracy_score(codes[is_test], predicted.argmax(axis=1)))


def test_mean_auc_is_independent_of_class_batch_size(monkeypatch):
    expected = fs.k_sweep(fs.prepare(generate_class_table(), "y")).scores.auc.tolist()
    monkeypatch.setattr(scoring, "MAX_STORED_PREDICTIONS", 1)
    assert fs.k_sweep(fs.prepare(generate_class_table(), "y")).scores.auc.tolist() == pytest.approx(expected)


def test_class_ranking_matches_anova_and_chi_squared_tests():
    frame = generate_class_table()
    frame["region"] = np.where(frame.x0 + frame.x1 / 3 > 0, "north", np.where(frame.x4 > 0, "east", "west"))
    study = fs.prepare(frame, "y")
    training, numeric = frame.drop(study.test_rows), study.numeric_features
    expected = dict(zip(numeric, f_classif(training[numeric], training.y)[1], strict=True))
    expected["region"] = stats.chi2_contingency(pd.crosstab(training.region, training.y)).pvalue
    assert (10 ** fs.k_sweep(study).log10_p).to_dict() == pytest.approx(expected, rel=1e-8, abs=0)


def test_sweep_keeps_variable_that_separates_only_the_smaller_classes():
    sweep = fs.k_sweep(fs.prepare(generate_class_table(), "y"))
    assert set(sweep.selected(sweep.one_se_k)) == {"x1", "x2"}
    assert "accuracy" in sweep.summary and "3 classes" in sweep.notes[-1]


def test_sweep_scores_class_with_two_rows():
    frame = generate_class_table(100)
    frame.loc[[3, 4], "y"] = "rare"
    assert fs.k_sweep(fs.prepare(frame, "y")).scores.drop(columns="adj_r2").notna().all(axis=None)


@pytest.mark.parametrize("shape", [(400, 5), (60, 12)])
def test_rate_scores_match_ridge_weighted_by_exposure(shape):
    frame = generate_count_table(*shape)
    study = fs.prepare(frame, "y", target_type="count", exposure="years")
    rates, weights = (frame.y / frame.years).to_numpy(), frame.years.to_numpy()

    def compute_correlations(x, rows):
        covariance = np.cov(x[rows].T, rates[rows], aweights=weights[rows])
        return (covariance[-1] ** 2 / np.diag(covariance))[:-1]

    for row in fs.k_sweep(study, ks=[1, 3, shape[1]], alpha=2).scores.itertuples():
        assert_errors_match_reference(study, row, rates, weights, compute_correlations)


def test_rate_ranking_matches_weighted_f_tests_and_ignores_proxy_of_exposure():
    frame = generate_count_table()
    frame = frame.assign(region=np.resize(list("uvw"), len(frame)), proxy=frame.years + frame.x0 / 10)
    study = fs.prepare(frame, "y", target_type="count", exposure="years")
    training, sweep = frame.drop(study.test_rows), fs.k_sweep(study)
    expected = {
        name: smf.wls(f"I(y / years) ~ {name}", training, weights=training.years).fit().f_pvalue
        for name in sweep.ranking
    }
    assert (10**sweep.log10_p).to_dict() == pytest.approx(expected, rel=1e-7, abs=0)
    assert set(sweep.selected(2)) == {"x1", "x2"} and expected["proxy"] > 0.01
