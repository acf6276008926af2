import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import featsel_core as fs

SELECTORS = [fs.StepwiseSelector, fs.WassersteinSelector, fs.NonlinearSelector, fs.RecommendedSelector]
TRUE_FEATURES = ["true_1", "true_2", "true_3", "true_group"]


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([selector() for selector in SELECTORS])
def test_selector_passes_sklearn_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("selector", SELECTORS)
def test_selector_checks_column_name_consistency(selector):
    check_dataframe_column_names_consistency(selector.__name__, selector())


def test_stepwise_selector_preserves_names_and_categories_in_grid_search():
    table = fs.load_sample("generated").sample(frac=1, random_state=0)
    features, y = table.drop(columns="y"), table["y"].set_axis(table.index + len(table))
    encoder = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder="passthrough"
    )
    pipeline = make_pipeline(fs.StepwiseSelector().set_output(transform="pandas"), encoder, LinearRegression())
    search = GridSearchCV(pipeline, {"stepwiseselector__max_variables": [1, 4]}, cv=3, error_score="raise").fit(
        features, y
    )
    selector = search.best_estimator_[0]
    assert list(selector.get_feature_names_out()) == TRUE_FEATURES
    assert selector.transform(features).equals(features[TRUE_FEATURES])
    assert selector.selected_ == fs.stepwise(fs.prepare(table, "y"), max_variables=4).selected


def test_wasserstein_selector_matches_separation_and_stores_no_rows():
    table = fs.load_sample("election")
    features = table.drop(columns="vote")
    pipeline = make_pipeline(fs.WassersteinSelector(), LogisticRegression())
    search = GridSearchCV(pipeline, {"wassersteinselector__threshold": [0.3, 0.5]}, cv=3, error_score="raise")
    selector = search.fit(features, table["vote"]).best_estimator_[0]
    assert selector.selected_ == fs.separation(fs.prepare(table, "vote")).selected(selector.threshold)
    assert np.array_equal(selector.transform(features), features[selector.get_feature_names_out()])
    assert len(pickle.dumps(selector)) < 5000


@pytest.mark.parametrize("selector", [fs.StepwiseSelector(alpha_enter=[0.1]), fs.WassersteinSelector(scale=3)])
def test_selector_wrong_parameter_type_raises_input_error(selector):
    table = fs.load_sample("election")
    with pytest.raises(fs.InputError, match="cannot be"):
        selector.fit(table.drop(columns="vote"), table["vote"])


def create_frame(row_count=120):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(row_count, 3)), columns=["a", "b", "noise"])
    return frame, frame["a"] + frame["b"] + rng.normal(size=row_count) / 2


@pytest.mark.parametrize(
    ("label", "column"),
    [
        ("day", pd.date_range("2024-01-01", periods=120)),
        ("local", pd.date_range("2024-01-01", periods=120, tz="Asia/Seoul")),
        ("month", pd.period_range("2024-01", periods=120, freq="M")),
        ("duration", pd.to_timedelta(np.arange(120) % 7, "h")),
        ("sparse", pd.arrays.SparseArray(np.arange(120) % 9 // 8)),
        ("nullable", pd.array([None, 1, 2] * 40, "Int64")),
        ("infinite", [np.inf, 1.0, 2.0] * 40),
        (7, ["p", "q"] * 60),
    ],
)
def test_fit_transform_accepts_every_frame_that_prepare_accepts(label, column):
    frame, y = create_frame()
    frame[label] = column
    selector = fs.StepwiseSelector(alpha_enter=0.001)
    values = selector.fit_transform(frame, y)
    assert values.dtype == np.float64
    np.testing.assert_array_equal(values, frame[["a", "b"]])
    pd.testing.assert_frame_equal(
        selector.set_output(transform="pandas").transform(frame), frame[["a", "b"]], check_column_type=False
    )


def test_selected_duration_column_keeps_its_dtype():
    frame, y = create_frame()
    frame["a"] = pd.to_timedelta(frame["a"], "h")
    selector = fs.StepwiseSelector(alpha_enter=0.001)
    assert selector.fit_transform(frame, y).shape == (120, 2)
    assert selector.set_output(transform="pandas").transform(frame).equals(frame[["a", "b"]])


@pytest.mark.parametrize("parameter", ["y", "groups"])
def test_series_with_permuted_index_raises_input_error(parameter):
    frame, y = create_frame()
    arguments = {"y": y, "groups": pd.Series(np.arange(120) // 4)}
    arguments[parameter] = arguments[parameter][::-1]
    with pytest.raises(fs.InputError, match=f"{parameter} has the same index labels as X in another order"):
        fs.StepwiseSelector().fit(frame, **arguments)


@pytest.mark.parametrize(
    ("name", "target_type", "expected"),
    [("y", "auto", "numeric"), ("species", "auto", "classes"), ("y", "classes", "classes"), ("y", "count", "count")],
)
def test_target_type_is_resolved_as_in_prepare(name, target_type, expected):
    frame, y = create_frame()
    codes = pd.qcut(y, 4, labels=False).rename(name)
    selector = fs.StepwiseSelector(target_type=target_type).fit(frame, codes)
    study = fs.prepare(frame.join(codes), name, target_type=target_type)
    assert selector.target_type_ == study.target_type == expected
    assert selector.selected_ == fs.stepwise(study).selected


def test_groups_are_the_units_of_the_tests():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 30)
    frame = pd.DataFrame(rng.normal(size=(20, 5))[groups] + rng.normal(size=(600, 5)) / 10).add_prefix("x")
    y = rng.normal(size=20)[groups] + rng.normal(size=600) / 10
    selector = fs.StepwiseSelector(alpha_enter=0.01).fit(frame, y, groups=groups)
    assert (selector.selected_, selector.set_aside_) == ([], {})
    assert fs.stepwise(fs.prepare(frame.assign(y=y), "y", group_by=False, order_by=False), alpha_enter=0.01).selected


@pytest.mark.parametrize("selector", [fs.NonlinearSelector, fs.RecommendedSelector])
@pytest.mark.parametrize("is_classification", [False, True])
def test_selector_finds_interaction_and_keeps_names(selector, is_classification):
    frame, _ = create_frame(400)
    y = frame["a"] * frame["b"] + np.random.default_rng(1).normal(size=400) / 2
    fitted = selector().set_output(transform="pandas").fit(frame, y > 0 if is_classification else y)
    assert fitted.transform(frame).equals(frame[["a", "b"]])
    assert len(pickle.dumps(fitted)) < 10_000
