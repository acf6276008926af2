"""The lasso against scikit-learn and statsmodels."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.metrics import log_loss

import featsel_core as fs
from featsel_core.methods.lasso.active_set import minimize_quadratic
from featsel_core.methods.lasso.path import PENALTIES
from featsel_core.methods.lasso.selector import LassoSelector
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits

KINDS = ("numeric", "two classes", "classes", "count")


def generate_frame(kind, row_count=240, column_count=6, effect=1.0):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(row_count, column_count)) + 0.5 * rng.normal(size=(row_count, 1))
    frame = pd.DataFrame(x * rng.uniform(0.1, 10, column_count) + 3).add_prefix("x")
    links = effect * np.array([0 * x[:, 0], x[:, 0] + 0.8 * x[:, 1], x[:, 0] - 0.8 * x[:, 1]])
    if kind == "numeric":
        return frame.assign(y=links[1] + rng.normal(size=row_count))
    if kind == "count":
        exposures = rng.uniform(0.2, 5, row_count)
        return frame.assign(years=exposures, y=rng.poisson(exposures * np.exp(links[1] / 2)))
    utilities = (links + rng.gumbel(size=links.shape))[: 2 if kind == "two classes" else 3]
    return frame.assign(y=np.array(list("abc"))[utilities.argmax(axis=0)])


def create_selector(frame, limits=None, **options):
    if "years" in frame:
        options |= {"target_type": "count", "exposure": "years"}
    cv = CrossValidation(fs.prepare(frame, "y", **options), ExecutionContext(limits=limits or ResourceLimits()))
    return cv, LassoSelector(cv)


def standardize_columns(cv, is_training):
    x = np.column_stack([cv.view.get_variable(name).values for name in cv.names])
    return (x - x[is_training].mean(axis=0)) / x[is_training].std(axis=0), x[is_training].std(axis=0) / x.std(axis=0)


def fit_logistic_reference(x, y, penalty_index):
    alpha = len(y) * PENALTIES[penalty_index] * pd.get_dummies(y).std(ddof=0).max()
    return LogisticRegression(alpha=alpha, l1_ratio=1, solver="saga", tol=1e-6, max_iter=5000, random_state=0).fit(x, y)


@pytest.mark.parametrize("shape", [(240, 6), (30, 60)])
def test_least_squares_path_matches_sklearn(shape):
    cv, selector = create_selector(generate_frame("numeric", *shape))
    (x, _), y = standardize_columns(cv, slice(None)), cv.view.response.values
    for index in (3, 10, 22):
        expected = Lasso(PENALTIES[index], tol=1e-12, max_iter=10**6).fit(x, y / y.std()).coef_
        np.testing.assert_allclose(selector.get_path().get_coefficients(index)[0], expected, atol=1e-5)


@pytest.mark.parametrize("row_count", [240, 4000])
@pytest.mark.parametrize("kind", ["two classes", "classes"])
def test_class_path_without_fold_matches_sklearn(kind, row_count):
    cv, selector = create_selector(generate_frame(kind, row_count))
    is_training = cv.fold_labels != 2
    x, std_ratios = standardize_columns(cv, is_training)
    for index in (6, 14):
        expected = fit_logistic_reference(x[is_training], cv.view.response.values[is_training], index).coef_
        slopes = selector.get_path(2).get_coefficients(index)[:, :-1] * std_ratios
        np.testing.assert_allclose(slopes, expected, atol=3e-3)
        np.testing.assert_array_equal(slopes != 0, expected != 0)


def test_poisson_path_with_exposure_and_locked_variable_matches_statsmodels():
    frame = generate_frame("count")
    cv, selector = create_selector(frame, lock=["x5"])
    x, _ = standardize_columns(cv, slice(None))
    residual_std = np.std(frame.y - frame.years * frame.y.sum() / frame.years.sum())
    model = sm.GLM(frame.y.to_numpy(), sm.add_constant(x), sm.families.Poisson(), exposure=frame.years.to_numpy())
    for index in (5, 15):
        alphas = PENALTIES[index] * residual_std * np.array([0, 1, 1, 1, 1, 1, 0])
        slopes = selector.get_path().get_coefficients(index)[0, :-1]
        np.testing.assert_allclose(slopes, model.fit_regularized(alpha=alphas, cnvrg_tol=1e-9).params[1:], atol=2e-3)


def test_multinomial_penalty_minimizes_inner_fold_deviance():
    cv, selector = create_selector(generate_frame("classes", 150))
    y, losses, indices = cv.view.response.values, 0, range(5, 16)
    for fold in range(1, 5):
        is_training, is_test = ~np.isin(cv.fold_labels, [0, fold]), cv.fold_labels == fold
        x, _ = standardize_columns(cv, is_training)
        models = [fit_logistic_reference(x[is_training], y[is_training], index) for index in indices]
        losses += np.array([log_loss(y[is_test], model.predict_proba(x[is_test]), normalize=False) for model in models])
    assert indices[0] < selector.choose_penalty_index(0) == indices[losses.argmin()] < indices[-1]


@pytest.mark.parametrize("kind", KINDS)
def test_selection_keeps_true_variables_and_first_of_duplicates(kind):
    frame = generate_frame(kind)
    cv, selector = create_selector(frame.assign(copy=-2 * frame.x0, flat=1.0), include=["copy", "flat"])
    for fold in (None, 0):
        selected = set(cv.get_names(selector.select_variables(fold)))
        assert {"x0", "x1"} <= selected and not {"copy", "flat"} & selected


@pytest.mark.parametrize("kind", KINDS)
def test_selection_finds_weak_effect_on_many_rows(kind):
    cv, selector = create_selector(generate_frame(kind, 20_000, 3, effect=0.04 if kind == "count" else 0.06))
    assert "x0" in cv.get_names(selector.select_variables(None))


def test_selection_handles_separated_classes_and_class_absent_from_training_rows():
    frame = generate_frame("classes", 60)
    frame["y"] = np.where(frame.index < 2, "rare", np.where(frame.x3 > 3, "high", "low"))
    cv, selector = create_selector(frame)
    assert all("x3" in cv.get_names(selector.select_variables(fold)) for fold in (None, *range(5)))


@pytest.mark.parametrize("kind", KINDS)
def test_selection_leaves_warning_filters_untouched(kind, monkeypatch):
    _, selector = create_selector(generate_frame(kind, 60))
    with monkeypatch.context() as patch:
        for name in ("catch_warnings", "simplefilter", "filterwarnings"):
            patch.delattr(warnings, name)
        assert selector.select_variables(None)


def test_selection_raises_beyond_work_limit():
    _, selector = create_selector(generate_frame("classes"), ResourceLimits(max_fold_work=1e5))
    with pytest.raises(fs.InputError, match="too long"):
        selector.select_variables(None)


@pytest.mark.parametrize("seed", range(20))
def test_minimize_quadratic_satisfies_optimality_conditions(seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(rng.integers(8, 60), 25)) + rng.normal(size=25)
    hessian, gradient = columns.T @ columns + 1e-6 * np.eye(25), columns.T @ rng.normal(size=len(columns))
    penalties, start = rng.uniform(0.1, 3, 25) * (np.arange(25) > 1), rng.normal(size=25) * (rng.random(25) < 0.3)
    x, _ = minimize_quadratic(hessian, gradient, penalties, start)
    slope = gradient + hessian @ (x - start)
    np.testing.assert_allclose(slope[x != 0], -(penalties * np.sign(x))[x != 0], atol=1e-7)
    assert (np.abs(slope) <= penalties + 1e-6).all()
