import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import featsel_core as fs
from featsel_core.study.fill_model import FillModel, Predictor
from featsel_core.study.variables import Numeric


def create_frame(row_count=2000, seed=0):
    """`b` correlates 0.9 with `a`, and only `a` affects `y`."""
    rng = np.random.default_rng(seed)
    a, error, noise, residual = rng.normal(size=(4, row_count))
    return pd.DataFrame({"a": a, "b": 0.9 * a + 0.19**0.5 * error, "noise": noise, "y": a + residual})


def remove_values(frame, name, fraction, seed=1):
    return frame.assign(**{name: frame[name].mask(np.random.default_rng(seed).random(len(frame)) < fraction)})


def get_values(study, name):
    return study.complete.get_variable(name).values


def test_fill_matches_ols_on_numeric_and_categorical_predictors():
    frame = create_frame().assign(kind=np.random.default_rng(2).choice(list("pqr"), 2000))
    frame["a"] += frame["kind"].map({"p": 0, "q": 1, "r": 3})
    frame = remove_values(frame, "a", 0.3).drop(columns="noise")
    predicted = smf.ols("a ~ b + kind", frame).fit().predict(frame)
    study = fs.prepare(frame, "y")
    np.testing.assert_allclose(get_values(study, "a"), frame["a"].fillna(predicted), atol=1e-7)
    assert study.observed.get_variable("a").n_missing == frame["a"].isna().sum()
    assert "of “a” with its regression on “kind” and “b”." in study.notes[0]


@pytest.mark.parametrize("mechanism", ["random", "depends on b", "both columns"])
def test_fill_recovers_slopes(mechanism):
    frame = create_frame(20_000)
    if mechanism == "depends on b":
        frame["a"] = frame["a"].mask(frame["b"] > 0.5)
    else:
        frame = remove_values(frame, "a", 0.3)
        frame = remove_values(frame, "b", 0.1, seed=2) if mechanism == "both columns" else frame
    filled = fs.reduced_data(fs.prepare(frame, "y"), ["a", "b"], as_modelled=True)
    assert smf.ols("y ~ a + b", filled).fit().params[["a", "b"]].tolist() == pytest.approx([1, 0], abs=0.06)


@pytest.mark.parametrize("shared_fraction", [1.0, 0.3])
def test_predictor_that_shares_missing_rows_has_a_substitute(shared_fraction):
    complete = create_frame().assign(copy=lambda frame: frame["a"] * 2)
    frame = complete.copy()
    frame.loc[:599, "a"] = np.nan
    frame.loc[: 600 * shared_fraction - 1, "copy"] = np.nan
    errors = (get_values(fs.prepare(frame, "y"), "a") - complete["a"])[:600]
    is_shared = frame["copy"][:600].isna()
    assert errors[is_shared].std() < 0.5
    assert (errors[~is_shared].abs() < 0.1).all()


def test_fill_ignores_target_and_excluded_columns():
    frame = remove_values(create_frame(), "a", 0.3)
    study = fs.prepare(frame, "y")
    np.testing.assert_array_equal(
        get_values(study, "a"), get_values(fs.prepare(frame.assign(y=frame["y"].to_numpy()[::-1]), "y"), "a")
    )
    fs.stepwise(study)
    reduced, fresh = study.replace(exclude=["b"]), fs.prepare(frame.drop(columns="b"), "y")
    np.testing.assert_allclose(get_values(reduced, "a"), frame["a"].fillna(frame["a"].mean()))
    pd.testing.assert_frame_equal(fs.stepwise(reduced).steps, fs.stepwise(fresh).steps)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_fill_is_scale_equivariant(scale):
    frame = remove_values(create_frame(), "a", 0.3)
    np.testing.assert_allclose(
        get_values(fs.prepare(frame * scale, "y"), "a") / scale, get_values(fs.prepare(frame, "y"), "a")
    )


@pytest.mark.parametrize("seed", range(12))
def test_fills_are_finite_and_near_observed_range(seed):
    rng = np.random.default_rng(seed)
    row_count, column_count = rng.choice([6, 30, 200]), rng.choice([1, 5, 60])
    values = (rng.normal(size=(row_count, 2)) @ rng.normal(size=(2, column_count))).round(seed % 3 * 8)
    frame = pd.DataFrame(values).add_prefix("x").mask(rng.random(values.shape) < 0.35)
    study = fs.prepare(frame.assign(y=rng.normal(size=row_count)), "y", missing="regression", outliers="keep")
    assert study.n_rows == row_count
    for name in study.features:
        filled, is_observed = get_values(study, name), frame[name].notna()
        np.testing.assert_array_equal(filled[is_observed], frame[name][is_observed])
        low, high = frame[name].min(), frame[name].max()
        assert (np.abs(filled - (low + high) / 2) <= 1.5001 * (high - low)).all()
        assert filled.min() >= 0 or low < 0


def test_derived_feature_is_computed_from_filled_operands():
    frame = remove_values(create_frame(), "a", 0.3)
    study = fs.prepare(frame, "y", derived=[("a", "*", "b")])
    np.testing.assert_allclose(get_values(study, "a × b"), get_values(fs.prepare(frame, "y"), "a") * frame["b"])


@pytest.mark.parametrize("labels", [[0, 1], ["p", "q", "rare"]])
def test_incomplete_rows_are_kept_if_concentrated_in_one_class(labels):
    frame = create_frame(1000).assign(y=np.resize(labels[:-1], 1000).tolist()).astype({"y": type(labels[0])})
    frame.loc[::33, "y"] = labels[-1]
    assert fs.prepare(frame.assign(a=frame["a"].mask(frame.index % 33 == 1)), "y").n_rows == 969
    frame.loc[:800:33, "a"] = np.nan
    study = fs.prepare(frame, "y")
    assert (study.n_rows, study.informative_missing) == (1000, ["a"])


def test_informative_missing_is_reported_until_indicator_is_added():
    frame = remove_values(remove_values(create_frame(), "noise", 0.02), "b", 0.02, seed=2)
    frame.loc[frame["noise"].isna(), "y"] += 2
    study = fs.prepare(frame, "y")
    assert study.informative_missing == ["noise"]
    assert any(note.startswith("Being missing in “noise” predicts") for note in study.notes)
    extended = study.replace(missing_indicators=["noise"])
    assert extended.informative_missing == []
    assert "noise (missing)" in fs.stepwise(extended).selected


def test_one_outage_in_autocorrelated_target_is_not_informative():
    frame = create_frame().assign(day=pd.date_range("2020-01-01", periods=2000))
    frame["y"] = frame["y"].cumsum()
    frame.loc[500:800, "noise"] = np.nan
    assert fs.prepare(frame, "y").informative_missing == []
    assert fs.prepare(frame, "y", order_by=False).informative_missing == ["noise"]


def test_reduced_data_applies_explicit_regression_policy_only():
    frame = remove_values(create_frame(), "a", 0.3)
    study = fs.prepare(frame, "y")
    assert fs.reduced_data(study, ["a"])["a"].equals(frame["a"])
    np.testing.assert_array_equal(
        fs.reduced_data(study.replace(missing="regression"), ["a"])["a"], get_values(study, "a")
    )


@pytest.mark.parametrize("noise_scale", [1.0, 0.0])
def test_fill_model_matches_direct_solution_for_every_missing_pattern(noise_scale):
    rng = np.random.default_rng(3)
    values = rng.normal(size=(5, 400)) + rng.normal(size=400)
    values[4] = values[0]
    values = np.vstack([values, values[:3].sum(axis=0) + noise_scale * rng.normal(size=400)])
    correlations = np.corrcoef(values) + 1e-10 * np.eye(6)
    patterns = np.array(list(itertools.product([False, True], repeat=5)))
    rows = np.where(patterns, values[:5, : len(patterns)].T, np.nan)
    predictors = tuple(Predictor(str(index)) for index in range(5))
    model = FillModel(predictors, np.zeros(6), np.ones(6), correlations, (-np.inf, np.inf))
    actual = model.predict(lambda name: Numeric.from_values(name, rows[:, int(name)]), np.arange(len(rows)))
    expected = [
        row[mask] @ np.linalg.lstsq(correlations[:5, :5][mask][:, mask], correlations[5, :5][mask], rcond=1e-8)[0]
        for row, mask in zip(rows, patterns, strict=True)
    ]
    np.testing.assert_allclose(actual, expected, atol=1e-4)
