"""A study is immutable, shares its cache with the results of `replace`, and is thread-safe."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.study.reconciliation import reconcile_settings, replace_target
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from featsel_core.study.variables import Numeric

SETTING_OPTIONS = {
    "missing": ["auto", "drop", "median", "zero"],
    "missing_by_column": [{}, {"a": "mean"}, {"word": "drop"}],
    "missing_codes": [(), (3,)],
    "outliers": ["keep", "clip", "drop"],
    "outlier_fence": [1.5, 3],
    "categorical": [(), ("code",)],
    "exclude": [(), ("a",)],
    "filters": [(), [{"column": "b", "low": -1}]],
    "pool_rare": [True, False],
    "log_target": [False, True],
    "derived": [(), [("a", "*", "b")]],
    "date_parts": [(), ("day",)],
    "order_by": [None, False, "b"],
    "seed": [0, 1],
}


def create_frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "a": rng.standard_t(3, 400),
            "b": pd.array(rng.normal(size=400), "Float64"),
            "code": rng.poisson(3, 400),
            "word": rng.choice(list("pqrs"), 400, p=[0.6, 0.39, 0.005, 0.005]),
            "day": pd.date_range("2024-01-01", periods=400),
            "y": rng.lognormal(size=400),
        }
    )
    frame.loc[::40, "a"] = np.nan
    frame.loc[::31, "word"] = None
    return frame


def sample_settings(count):
    rng = np.random.default_rng(1)
    return [
        {name: options[rng.integers(len(options))] for name, options in SETTING_OPTIONS.items()} for _ in range(count)
    ]


def serialize_variable(variable):
    return variable.values.tobytes() if isinstance(variable, Numeric) else (variable.codes.tobytes(), variable.levels)


def snapshot_study(study):
    views = study.complete, study.observed
    variables = [serialize_variable(view.get_variable(name)) for view in views for name in study.features]
    return repr(study), study.test_rows.tolist(), serialize_variable(study.complete.response), variables


def test_concurrent_replace_equals_fresh_prepare():
    frame, sampled_settings = create_frame(), sample_settings(60)
    base_study = fs.prepare(frame, "y")
    with ThreadPoolExecutor(6) as pool:
        snapshots = list(pool.map(lambda changes: snapshot_study(base_study.replace(**changes)), sampled_settings))
    assert snapshots == [snapshot_study(fs.prepare(frame, "y", **changes)) for changes in sampled_settings]
    pd.testing.assert_frame_equal(frame, create_frame())


def test_equal_cache_keys_imply_equal_values():
    base_study, value_by_key = fs.prepare(create_frame(), "y"), {}
    for changes in sample_settings(120):
        study = base_study.replace(**changes)
        for view in (study.complete, study.observed, study.complete.select_training_rows()):
            keyed_variables = [(view.get_variable_key(name), view.get_variable(name)) for name in study.features]
            for key, variable in [*keyed_variables, (view.target.key, view.response)]:
                assert value_by_key.setdefault((view.key, key), serialize_variable(variable)) == serialize_variable(
                    variable
                )


def test_replace_roles_preserves_other_columns_and_keys():
    study = fs.prepare(create_frame(), "y")
    other = study.replace(exclude=["code"], lock=["b"])
    assert other.complete.cache is study.complete.cache
    assert (other.complete.key, other.target.key) == (study.complete.key, study.target.key)
    for name in other.features:
        assert other.complete.get_variable_key(name) == study.complete.get_variable_key(name)
        assert other.complete.cleaner.get_cleaned(name) is study.complete.cleaner.get_cleaned(name)
    assert "code" in study.features


def test_study_is_isolated_from_later_frame_edits():
    frame = create_frame()
    study = fs.prepare(frame, "y", exclude=["code", "word"])
    frame.loc[:, ["a", "b", "code", "y"]] = 7
    frame.loc[:, "word"] = "z"
    frame.index += 5
    del frame["day"]
    assert snapshot_study(study.replace(exclude=[])) == snapshot_study(fs.prepare(create_frame(), "y"))


def test_frame_remains_writable_after_prepare():
    frame = create_frame()
    snapshot_study(fs.prepare(frame, "y"))
    frame.iloc[0] = frame.iloc[1]
    assert frame.loc[0, "b"] == frame.loc[1, "b"]


def test_cached_columns_are_read_only():
    with pytest.raises(ValueError, match="read-only"):
        fs.prepare(create_frame(), "y", missing="zero").complete.get_variable("a").values[0] = 1


def test_study_is_picklable_and_has_no_reference_cycle():
    gc.disable()
    try:
        study = fs.prepare(create_frame(), "y", **sample_settings(1)[0])
        assert snapshot_study(pickle.loads(pickle.dumps(study))) == snapshot_study(study)
        source = weakref.ref(study.source)
        del study
        assert source() is None
    finally:
        gc.enable()


def test_settings_round_trip_json_and_sort_name_sets():
    for sampled_settings in sample_settings(20):
        settings = PrepareSettings(target="y", **sampled_settings)
        assert PrepareSettings.model_validate_json(settings.model_dump_json()) == settings
    assert PrepareSettings(lock=set("edcba")).lock == tuple("abcde")


def test_reconcile_settings_removes_absent_columns():
    settings = PrepareSettings(
        target="y",
        lock=["a × b", "code", "day (month)"],
        missing={"a": "zero", "b": "mean"},
        filters=[{"column": "a", "low": 0}],
        derived=[("a", "*", "b"), ("a × b", "+", "code"), ("b", "-", "code")],
        date_parts=["day"],
        order_by="a",
    )
    assert reconcile_settings(Source(create_frame()), settings) == (settings, [])
    reconciled, absent_names = reconcile_settings(Source(create_frame().drop(columns="a")), settings)
    assert absent_names == ["a", "a × b"]
    assert reconciled == PrepareSettings(
        target="y", lock=["code", "day (month)"], missing={"b": "mean"}, derived=[("b", "-", "code")], date_parts="day"
    )


def test_replace_target_removes_roles_and_features_of_new_target():
    settings = PrepareSettings(
        target="y", log_target=True, lock=["b", "a × b"], derived=[("a", "*", "b")], order_by="b"
    )
    assert replace_target(Source(create_frame()), settings, "b") == PrepareSettings(target="b")
