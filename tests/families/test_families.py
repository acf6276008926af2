"""The contract of every Family, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import featsel_core as fs
from featsel_core.families.registry import get_family
from featsel_core.runtime.context import DEFAULT_CONTEXT
from featsel_core.study.factor import compute_factor

NAMES = ["a", "b"]
SCORERS = {"numeric": metrics.r2_score, "binary": metrics.roc_auc_score}

pytestmark = pytest.mark.parametrize("kind", SCORERS)


def generate_table(kind):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(5, 3, size=(200, 2)), columns=NAMES)
    response = frame["a"] - frame["b"] / 2 + rng.normal(0, 3, 200)
    return frame.assign(y=response if kind == "numeric" else (response > 2).astype(int))


def predict_with_scikit_learn(kind, train, test):
    if kind == "numeric":
        return LinearRegression().fit(train[NAMES], train["y"]).predict(test[NAMES])
    model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-10)
    return model.fit(train[NAMES], train["y"]).decision_function(test[NAMES])


def test_predictions_and_all_scores_equal_scikit_learn(kind):
    frame = generate_table(kind)
    study = fs.prepare(frame, "y")
    family, train, test = get_family(study.target), frame.drop(study.test_rows), frame.loc[study.test_rows]
    test_view = study.complete.select_test_rows()
    model = family.build_model(study.complete.select_training_rows(), NAMES, DEFAULT_CONTEXT)
    model.add_variables([0, 1])
    fit, factor = model.compute_fit(), model.factor

    expected = predict_with_scikit_learn(kind, train, test)
    np.testing.assert_allclose(fit.predict(factor, test_view), expected, atol=1e-5)
    scores = [
        family.score_predictions(test_view.response.values, expected),
        *family.score_fits([fit], factor, test_view, DEFAULT_CONTEXT),
    ]
    assert scores == pytest.approx([SCORERS[kind](test["y"], expected)] * 2)


def test_row_losses_are_proportional_to_scikit_learn_loss(kind):
    frame = generate_table(kind)
    family, actual = get_family(fs.prepare(frame, "y").target), frame["y"].to_numpy(float)
    predictions = predict_with_scikit_learn(kind, frame, frame) * np.array([[1], [0.3]])
    if kind == "numeric":
        expected = [metrics.mean_squared_error(actual, predicted) for predicted in predictions]
    else:
        expected = [metrics.log_loss(actual, 1 / (1 + np.exp(-predicted))) for predicted in predictions]
    losses = [family.compute_row_losses(actual, predicted).mean() for predicted in predictions]
    assert losses[0] / losses[1] == pytest.approx(expected[0] / expected[1])


def test_permuted_model_equals_fit_to_permuted_table(kind):
    frame = generate_table(kind)
    permuted = frame.assign(y=np.flip(frame["y"].to_numpy()))
    view, factor = fs.prepare(frame, "y").complete, compute_factor(fs.prepare(permuted, "y").complete, NAMES)
    model = get_family(view.target).create_model(factor, lambda: view, DEFAULT_CONTEXT, permute=np.flip)
    model.add_variables([0, 1])
    expected = predict_with_scikit_learn(kind, permuted, frame)
    np.testing.assert_allclose(model.compute_fit().predict(factor, view), expected, atol=1e-5)
