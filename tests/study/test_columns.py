"""Dtype conversion, column labels, set-aside rules and validation in `prepare`."""

import datetime as dt
import inspect
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import featsel_core as fs
from featsel_core.study.settings import PrepareSettings

N_ROWS = 120
RNG = np.random.default_rng(0)
Y = RNG.normal(size=N_ROWS)
NUMBERS = [None, *RNG.integers(2, 50, N_ROWS - 1).tolist()]
DISTINCT = RNG.choice(10**6, N_ROWS, replace=False)
DAYS = pd.date_range("2024-01-01", periods=N_ROWS)


def prepare_column(column, name="x", **settings):
    return fs.prepare(pd.DataFrame({"y": Y, name: column}), "y", **settings)


@pytest.mark.parametrize(
    "dtype", ["Int64", "UInt8", "Float32", "Float64", "float32", "object", "int64[pyarrow]", "Sparse[float]"]
)
def test_numeric_dtype_becomes_numeric_variable(dtype):
    values = prepare_column(pd.Series(NUMBERS, dtype=dtype)).observed.get_variable("x").values
    np.testing.assert_array_equal(values, np.array(NUMBERS, float))


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.decimal128(9, 2))])
def test_decimal_dtype_becomes_numeric_variable(dtype):
    column = pd.Series([None, *map(Decimal, NUMBERS[1:])], dtype=dtype)
    np.testing.assert_array_equal(prepare_column(column).observed.get_variable("x").values, np.array(NUMBERS, float))


@pytest.mark.parametrize("null", [None, np.nan, pd.NA, pd.NaT])
def test_null_in_object_column_is_missing(null):
    assert prepare_column(pd.Series([null, *NUMBERS[1:]], dtype=object)).observed.get_variable("x").n_missing == 1


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        (pd.Series([True, False] * 60), ("False", "True")),
        (pd.Series([True, False, None] * 40, dtype="boolean"), ("False", "True", "(missing)")),
        (pd.Series([True, False, None] * 40, dtype=object), ("False", "True", "(missing)")),
        (pd.Series(["b", "C", "a"] * 40), ("a", "b", "C")),
        (pd.Series(["b", None, "a"] * 40, dtype=pd.ArrowDtype(pa.string())), ("a", "b", "(missing)")),
        (pd.Series([1, "1", 1.0, "x"] * 30, dtype=object), ("1", "x")),
        (pd.Series([[1], [2]] * 60), ("[1]", "[2]")),
        (pd.Categorical(["Yes", "No"] * 60, ["Yes", "No", "unused"]), ("No", "Yes")),
        (pd.Categorical(["high", "low"] * 60, ["low", "high"], ordered=True), ("low", "high")),
        (pd.Categorical([10, 9, None] * 40, [10, 9]), ("9", "10", "(missing)")),
    ],
)
def test_categorical_dtype_has_sorted_levels(column, levels):
    assert prepare_column(column).complete.get_variable("x").levels == levels


@pytest.mark.parametrize(
    "column",
    [
        DAYS,
        DAYS.as_unit("s"),
        DAYS.tz_localize("Asia/Seoul"),
        DAYS.to_period("D"),
        pd.Series(DAYS.date),
        pd.Series(DAYS.date, dtype="date32[pyarrow]"),
        pd.Series(DAYS, dtype="timestamp[us][pyarrow]"),
    ],
)
def test_date_dtype_is_set_aside_orders_rows_and_has_parts(column):
    study = prepare_column(column, date_parts=["x"])
    assert study.set_aside["x"].startswith("a date")
    assert study.order_by == "x"
    weekday = study.complete.get_variable("x (weekday)")
    assert [weekday.levels[code] for code in weekday.codes] == [name[:3] for name in DAYS.day_name()]


@pytest.mark.parametrize("dtype", ["timedelta64[s]", object])
def test_timedelta_is_converted_to_seconds(dtype):
    column = pd.Series([dt.timedelta(minutes=minutes) for minutes in [*NUMBERS[1:], 3]], dtype=dtype)
    assert prepare_column(column).complete.get_variable("x").values[-1] == 180


@pytest.mark.parametrize(
    "labels",
    [pd.RangeIndex(4), pd.Index([1.5, 2.0, 3.0, 4.0]), DAYS[:4], pd.MultiIndex.from_product([list("ab"), list("cd")])],
)
def test_prepare_accepts_non_string_column_labels(labels):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(N_ROWS, 4)), columns=labels)
    time, left, right, target = (labels[index] for index in range(4))
    study = fs.prepare(
        frame,
        target,
        exclude=[time],
        order_by=time,
        missing={left: "zero"},
        derived=[(left, "+", right)],
        filters=[{"column": left, "low": np.int64(-9)}],
    )
    names = list(map(str, labels.tolist()))
    assert study.features == [names[1], names[2], f"{names[1]} + {names[2]}"]
    assert study.order_by == names[0]


@pytest.mark.parametrize(
    "name", ["id", "ID", "customer_id", "PassengerId", "customerID", "userid", "Invoice No.", "SKU_ID", "고객번호"]
)
def test_distinct_integers_with_identifier_name_are_set_aside(name):
    assert "identifier" in prepare_column(DISTINCT, name).set_aside[name]
    assert prepare_column(DISTINCT / 7, name).features == [name]
    assert prepare_column(DISTINCT % 9, name).features == [name]


@pytest.mark.parametrize(
    "name", ["total_no", "NO", "acid", "price index", "paid", "Reynolds number", "visits_num", "total_nr", "humid"]
)
def test_distinct_integers_with_measurement_name_are_kept(name):
    assert prepare_column(DISTINCT, name).features == [name]


def test_long_text_column_is_tested_on_filtered_rows():
    codes = [f"C{row}" for row in range(2000)]
    frame = pd.DataFrame({"id": codes, "remark": codes, "late": codes[:500] + ["a", "b"] * 750, "y": np.arange(2000.0)})
    reasons = fs.prepare(frame, "y").set_aside
    assert ["identifier" in reasons["id"], "levels" in reasons["remark"], "levels" in reasons["late"]] == [True] * 3
    assert fs.prepare(frame, "y", filters=[{"column": "y", "low": 500}]).features == ["late"]


def test_identifier_beyond_float_precision_is_set_aside():
    assert "identifier" in prepare_column(10**18 + np.arange(N_ROWS), "id").set_aside["id"]


def test_set_aside_column_has_reason_and_can_be_included():
    reasons = {
        "Unnamed: 0": (DISTINCT, "identifier", "unnamed first column"),
        "counter": (np.arange(1, N_ROWS + 1), "identifier", "counts the rows"),
        "nothing": (np.nan, "empty", "empty"),
        "same": (3, "constant", "constant"),
        "word": ("a", "constant", "constant"),
        "sparse": (np.where(np.arange(N_ROWS) < 59, Y, np.inf), "mostly_missing", "50.8% missing"),
        "many": ([f"level {row % 51}" for row in range(N_ROWS)], "high_cardinality", "51 levels"),
    }
    frame = pd.DataFrame({name: column for name, (column, _, _) in reasons.items()})
    frame = frame.assign(
        half=np.where(np.arange(N_ROWS) < 60, Y, np.nan), fifty=[f"l{row % 50}" for row in range(N_ROWS)], y=Y
    )
    study = fs.prepare(frame, "y")
    assert study.features == ["half", "fifty"]
    for name, (_, code, text) in reasons.items():
        assert study.set_aside_reasons[name].code == code
        assert text in study.set_aside[name]
    assert study.summary == "The methods use all 120 rows and 2 of 9 columns to explain “y”; 7 columns are set aside."
    for role in ("include", "lock"):
        assert study.replace(**{role: list(reasons)}).features == list(frame.columns[:-1])
    assert np.isfinite(study.replace(include=["nothing"]).complete.get_variable("nothing").values).all()


def test_text_with_more_levels_than_half_the_rows_is_set_aside():
    frame = pd.DataFrame({"six": list("abcdefabcd"), "five": list("abcdeabcde"), "y": Y[:10]})
    assert fs.prepare(frame, "y").features == ["five"]


@pytest.mark.parametrize(
    ("column", "kind", "positive_class"),
    [
        ([1, 0], "two classes", "1"),
        ([10.0, 9.0], "two classes", "10"),
        (["yes", "No"], "two classes", "yes"),
        ([True, False], "two classes", "True"),
        (["a", "b", "b", "c"], "classes", None),
        ([1, 2, 3], "numeric", None),
    ],
)
def test_target_kind_and_positive_class_are_inferred(column, kind, positive_class):
    target = prepare_column(column * (N_ROWS // len(column))).replace(target="x").target
    assert (target.kind, target.positive_class) == (kind, positive_class)


@pytest.mark.parametrize("positive_class", [0, 0.0, "0", np.float32(0), np.int8(0)])
def test_positive_class_accepts_any_scalar_type(positive_class):
    study = prepare_column([0, 1, 1] * 40).replace(target="x", positive_class=positive_class)
    assert study.complete.response.values.tolist() == [1, 0, 0] * 40


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "Y"}, "Did you mean “y”"),
        ({"target": "same"}, "same value in every row"),
        ({"target": "day"}, "holds dates"),
        ({"target": "blank"}, "Choose another target"),
        ({"target": "word", "positive_class": "c"}, "no class “c”"),
        ({"target": "word", "log_target": True}, "no logarithm"),
        ({"log_target": True}, "negative number"),
        ({"positive_class": 1}, "no positive class"),
        ({"exclude": ["wrod"]}, "Did you mean “word”"),
        ({"exclude": ["word"], "lock": ["word"]}, "one role"),
        ({"lock": ["y"]}, "is the target"),
        ({"missing": "guess"}, "cannot be 'guess'"),
        ({"missing": {"word": "mean"}}, "holds text"),
        ({"missing": {"same": "zero"}, "missing_by_column": {"blank": "zero"}}, "both name columns"),
        ({"date_parts": ["word"]}, "does not hold dates"),
        ({"derived": [("y", "+", "same")]}, "leak the target"),
        ({"derived": [("word", "+", "same")]}, "needs numbers"),
        ({"order_by": "y"}, "ordered by the target"),
        ({"filters": [{"column": "word", "low": 1}]}, "has no range"),
        ({"filters": [{"column": "same", "low": "1 + 1"}]}, "Give a number"),
        ({"filters": [{"column": "day", "high": ""}]}, "Give a date"),
        ({"filters": [{"column": "same", "low": 2}]}, "Widen or remove"),
    ],
)
def test_prepare_invalid_setting_raises_input_error(settings, message):
    frame = pd.DataFrame({"y": Y, "same": 1, "day": DAYS, "blank": np.nan, "word": ["a", "b"] * 60})
    with pytest.raises(fs.InputError, match=message) as raised:
        fs.prepare(frame, **{"target": "y", **settings})
    assert raised.value.remedy


def test_prepare_duplicate_column_names_raise_input_error():
    with pytest.raises(fs.InputError, match="More than one column is called “1”"):
        fs.prepare(pd.DataFrame(np.eye(3), columns=[1, "1", "y"]), "y")


@pytest.mark.parametrize("parameter", inspect.signature(fs.prepare).parameters)
@pytest.mark.parametrize("value", [object(), [object()], {1: object()}, [{1: 2}], np.eye(2), pd.Series(["u", "v"])])
def test_prepare_wrong_argument_type_raises_input_error(parameter, value):
    arguments = {"frame": pd.DataFrame({"y": Y, "x": DISTINCT}), "target": "y"}
    with pytest.raises(fs.InputError):
        fs.prepare(**arguments | {parameter: value})
    with pytest.raises(fs.InputError):
        fs.prepare(**arguments).replace(**{parameter: value})


def test_prepare_passes_every_argument_to_settings():
    settings = PrepareSettings(
        target="label", positive_class="a", exclude=["p"], include=["q"], categorical=["r"], lock=["x"],
        pool_rare=False, missing="zero", missing_by_column={"x": "mean"}, missing_codes=[-1],
        missing_codes_by_column={"x": [-2]}, filters=[{"column": "x", "low": -9}], outliers="clip", outlier_fence=2,
        date_parts=["day"], derived=[("x", "+", "q")], order_by="x", seed=3, missing_indicators=["x"],
        target_type="classes", group_by=False,
    )  # fmt: skip
    frame = pd.DataFrame({"label": ["a", "b"] * 60, "day": DAYS, "x": Y, "p": Y, "q": Y, "r": DISTINCT % 3})
    assert [name for name, value in settings if value == getattr(PrepareSettings(), name)] == ["exposure", "log_target"]
    assert fs.prepare(frame, **dict(settings)).settings == settings
