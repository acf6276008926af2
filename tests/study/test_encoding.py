import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.study.encoding import encode_frame
from featsel_core.study.variables import Numeric

GENERATED = {"date_parts": ["day"], "derived": [("a", "/", "b")], "missing_indicators": ["a"], "categorical": ["code"]}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.normal(40, 6, 600), "code": rng.choice([1, 2, 3, np.nan], 600), "y": rng.normal(size=600)}
    )
    frame = frame.assign(
        b=frame["a"] + rng.normal(size=600),
        kind=rng.permutation(["p"] * 200 + ["q"] * 350 + [None] * 42 + ["r"] * 4 + ["s"] * 4),
        day=pd.date_range("2023-01-01", periods=600),
    )
    frame.loc[:99, "a"] = np.nan
    frame.loc[100:103, ["a", "b"]] = [[-999, 40], [40_000, 40], [40, 0], [41, 80]]
    return frame


def get_data(variable):
    return variable.values if isinstance(variable, Numeric) else np.array(variable.levels)[variable.codes]


@pytest.mark.parametrize("outliers", ["auto", "keep", "clip", "drop"])
@pytest.mark.parametrize("missing", ["auto", "drop", "median", "mean", "zero", {"code": "median"}])
def test_subset_of_study_rows_is_encoded_as_in_study(frame, missing, outliers):
    study = fs.prepare(frame, "y", missing=missing, outliers=outliers, missing_codes=[-999], **GENERATED)
    for full_view in (study.complete, study.observed):
        view = full_view.select_rows(full_view.table_indices < 150)
        variables, masks = encode_frame(full_view, frame.drop(columns="y").loc[view.index], study.features)
        for name, variable, mask in zip(study.features, variables, masks, strict=True):
            pd.testing.assert_series_equal(pd.Series(get_data(variable)), pd.Series(get_data(view.get_variable(name))))
            np.testing.assert_array_equal(mask, view.get_original(name).missing_mask)


def test_unseen_levels_map_to_baseline_and_pooled_levels_to_pool(frame):
    [kind], [mask] = encode_frame(
        fs.prepare(frame, "y").complete, pd.DataFrame({"kind": ["new", "r", None, "p"]}), ["kind"]
    )
    assert get_data(kind).tolist() == ["q", "(other)", "(missing)", "p"]
    assert mask.tolist() == [False, False, True, False]


def test_column_without_missing_training_values_is_filled(frame):
    training = frame[200:]
    study = fs.prepare(training, "y")
    rows = pd.DataFrame({"a": [30, 30, None], "b": [None, 30_000, None]})
    [variable], _ = encode_frame(study.complete, rows, ["b"])
    expected = np.polyval(np.polyfit(training["a"], training["b"], 1), 30)
    assert variable.values == pytest.approx([expected, expected, training["b"].mean()])
    [variable], _ = encode_frame(study.replace(missing="median").complete, rows[["b"]], ["b"])
    assert variable.values == pytest.approx(training["b"].median())


@pytest.mark.parametrize(
    ("columns", "name", "message"),
    [
        ({"a": [1.0]}, "a ÷ b", "no column “b”"),
        ({"b": ["many"]}, "b", "“b” holds text in the new rows, but numbers"),
        ({"kind": [1.5]}, "kind", "“kind” holds numbers in the new rows, but text"),
        ({"day": [20240101]}, "day (month)", "“day” holds numbers in the new rows, but dates"),
        ({"a": [1.0]}, "unknown", "no column “unknown”"),
    ],
)
def test_absent_or_mistyped_column_raises_input_error(frame, columns, name, message):
    with pytest.raises(fs.InputError, match=message):
        encode_frame(fs.prepare(frame, "y", **GENERATED).complete, pd.DataFrame(columns), [name])


def test_all_missing_column_of_any_dtype_is_accepted(frame):
    rows = pd.DataFrame({"b": [None], "kind": [np.nan]})
    (b, kind), masks = encode_frame(fs.prepare(frame, "y").complete, rows, ["b", "kind"])
    assert (b.values[0], get_data(kind)[0], np.all(masks)) == (pytest.approx(40, abs=1), "(missing)", True)
