"""The resolution of the target type, and invalid targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import featsel_core as fs


def generate_table(values, name="y"):
    features = np.random.default_rng(0).normal(size=(len(values), 2))
    return pd.DataFrame({"a": features[:, 0], "b": features[:, 1], name: values})


def get_diagnostic_codes(study):
    return [diagnostic.code for diagnostic in study.target.diagnostics]


def test_digits_are_classes_with_note_and_can_be_overridden():
    frame = load_digits(as_frame=True).frame
    study = fs.prepare(frame, "target")
    assert (study.target_type, study.target.kind, study.target.label) == ("classes", "classes", "target")
    assert any("read as 10 classes" in note and "“numeric”" in note for note in study.notes)
    assert study.replace(target_type="numeric").target_type == "numeric"
    assert study.replace(log_target=True).target_type == "numeric"


@pytest.mark.parametrize("seed", range(8))
def test_order_test_separates_labels_from_ratings_and_noise(seed):
    rng = np.random.default_rng(seed)
    row_count, column_count = rng.integers(150, 900), rng.integers(6, 40)
    codes, noise = rng.integers(0, 7, row_count), rng.standard_t(3, size=(row_count, column_count))
    ratings = np.clip(np.round(noise[:, :3].sum(axis=1) / 2 + rng.normal(size=row_count)), -4, 4)
    labelled = noise + rng.normal(0, 2, (7, column_count))[codes]
    for columns, values, expected in (
        (labelled, codes, "classes"),
        (noise, ratings, "numeric"),
        (noise, codes, "numeric"),
    ):
        frame = pd.DataFrame(columns).mask(rng.random(columns.shape) < 0.02).assign(y=values)
        assert fs.prepare(frame, "y").target_type == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("species", "classes"),
        ("CoverType", "classes"),
        ("cluster_id", "classes"),
        ("class_size", "numeric"),
        ("n_species", "numeric"),
        ("rating", "numeric"),
    ],
)
def test_column_name_marks_integers_as_labels(name, expected):
    assert fs.prepare(generate_table(np.arange(60) % 4, name), name).target_type == expected


def test_count_is_suggested_and_never_assumed():
    study = fs.prepare(generate_table(np.random.default_rng(0).poisson(1.2, 300)), "y")
    assert (study.target_type, get_diagnostic_codes(study)) == ("numeric", ["count_suggested"])
    assert get_diagnostic_codes(study.replace(target_type="count")) == []
    assert get_diagnostic_codes(fs.prepare(generate_table(np.arange(300) + 0.5), "y")) == []


def test_explicit_positive_class_is_one_against_rest():
    study = fs.prepare(generate_table(list("ABC") * 20), "y", positive_class="B")
    assert (study.target.kind, study.target.label) == ("two classes", "y = B")
    assert study.complete.response.values[:3].tolist() == [0, 1, 0]
    assert study.replace(positive_class=None).complete.response.values[:3].tolist() == [0, 1, 2]


@pytest.mark.parametrize("target_type", ["numeric", "count"])
def test_two_values_follow_explicit_type(target_type):
    assert fs.prepare(generate_table([0, 1] * 20), "y", target_type=target_type).target.kind == target_type


def test_class_with_one_row_is_kept_with_warning():
    study = fs.prepare(generate_table([*list("ABC") * 20, "D"]), "y")
    assert get_diagnostic_codes(study) == ["rare_classes"]
    assert fs.stepwise(study.replace(lock=["a"])).estimates.values.shape[0] == 3


def test_exposure_is_offset_and_not_feature():
    frame = generate_table(np.arange(40) % 5).assign(years=np.linspace(1, 3, 40))
    study = fs.prepare(frame, "y", target_type="count", exposure="years", filters=[{"column": "a", "low": 0}])
    assert study.features == ["a", "b"]
    np.testing.assert_allclose(study.complete.offset, np.log(frame["years"][frame["a"] >= 0]))


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"y": -2}, {"target_type": "count"}, "non-negative integer, but “y” is -2 in row 8"),
        ({"y": 2.5}, {"target_type": "count"}, "“y” is 2.5 in row 8"),
        ({"years": 0}, {"target_type": "count", "exposure": "years"}, "positive, but “years” is 0 in row 8"),
        ({}, {"target_type": "count", "exposure": "text"}, "“text” does not hold numbers"),
        ({}, {"exposure": "years"}, "applies only to a count target"),
        ({}, {"target_type": "count", "log_target": True}, "already has a log link"),
        ({}, {"target_type": "count", "positive_class": 1}, "no positive class"),
        ({}, {"target_type": "classes"}, "200 different values"),
        ({}, {"target": "text", "target_type": "numeric"}, "“text” holds labels"),
    ],
)
def test_invalid_target_raises_input_error(changes, options, message):
    frame = generate_table(np.arange(400.0) % 200).assign(years=2.0, text=list("uv") * 200)
    # A dropped row must not shift the reported row number.
    frame.loc[0, "y"] = np.nan
    frame.loc[7, list(changes)] = list(changes.values())
    with pytest.raises(fs.InputError, match=message):
        fs.prepare(frame, **({"target": "y"} | options))
