import csv
import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import featsel_core as fs
from featsel_core.export.reduced import serialize_parquet
from tests.export.special_characters import LEVELS, NAMES, TARGET, create_special_frame


def read_csv_cells(frame):
    content = fs.csv_bytes(frame)
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+A1", "-2+3", " =1", "\t1", "\r1", "\n=1", "＝1+1", "-1\n+A1"])
@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_csv_escapes_formula_like_text(text, dtype):
    assert read_csv_cells(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [["'" + text]] * 2


def test_csv_preserves_other_text_and_numbers():
    text = ["평균 é", "-1.5", "-2e-3", 'a,"b"\nc', "a;=1", "</script>"]
    numbers = [-1.5, -1e-300, 0.1 + 0.2, 1e22, -7.0, 123456789.123456789]
    header, *rows = read_csv_cells(pd.DataFrame({"-3": text, 2024: numbers}))
    assert header == ["-3", "2024"]
    assert [(word, float(number)) for word, number in rows] == list(zip(text, numbers, strict=True))


def test_csv_formats_missing_values_dates_and_infinity():
    frame = pd.DataFrame(
        {"a": [None, "x"], "b": pd.to_datetime(["2024-05-31", None]), "c": [-np.inf, np.nan], "d": [2**60 + 1, -1]}
    )
    assert read_csv_cells(frame.set_axis(list("aacd"), axis=1)) == [
        list("aacd"),
        ["", "2024-05-31", "'-inf", str(2**60 + 1)],
        ["x", "", "", "-1"],
    ]


def test_special_characters_round_trip_in_parquet_and_are_escaped_in_csv():
    frame = create_special_frame()
    reduced = fs.reduced_data(fs.prepare(frame, TARGET), [*NAMES, "+kind"])
    assert_frame_equal(pd.read_parquet(io.BytesIO(serialize_parquet(reduced))), frame[[TARGET, *NAMES, "+kind"]])
    header, *rows = read_csv_cells(reduced)
    assert header == [TARGET, "'=1+1", "'@SUM(A1)", *NAMES[2:], "'+kind"]
    assert {row[-1] for row in rows} == {"'=2+2", "'-dash", *LEVELS[2:]}


@pytest.fixture
def frame():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "count": rng.integers(1, 9, 400),
            "long": 2**60 + rng.integers(0, 10**6, 400),
            "sparse": np.where(np.arange(400) % 4, rng.normal(size=400), np.nan),
            "zone": rng.integers(1, 4, 400),
            "kind": ["rare", None, *["p", "q"] * 199],
            "flag": rng.random(400) < 0.5,
            "day": pd.date_range("2024-01-01", periods=400),
            "y": rng.uniform(1, 9, 400),
        },
        index=np.arange(400) + 1000,
    )


def test_reduced_data_preserves_values_and_dtypes_by_default(frame):
    study = fs.prepare(frame, "y", log_target=True, categorical=["zone"])
    names = list(frame.columns[:-1])
    assert_frame_equal(fs.reduced_data(study, names), frame[["y", *names]])


def test_reduced_data_applies_cleaning_and_derived_columns(frame):
    study = fs.prepare(
        frame,
        "y",
        filters=[{"column": "y", "low": 2}],
        missing={"sparse": "zero"},
        missing_codes={"count": [8]},
        derived=[("count", "/", "sparse")],
        date_parts=["day"],
    )
    reduced, filtered = (
        fs.reduced_data(study, ["count", "sparse", "count ÷ sparse", "day (month)"]),
        frame[frame["y"] >= 2],
    )
    count = filtered["count"].mask(filtered["count"] == 8)
    expected = {
        "y": filtered["y"],
        "count": count.astype("Int64"),
        "sparse": filtered["sparse"].fillna(0),
        "count ÷ sparse": count / filtered["sparse"],
        "day (month)": filtered["day"].dt.month_name().str[:3],
    }
    assert_frame_equal(reduced, pd.DataFrame(expected))


def test_reduced_data_as_modelled_reproduces_model_r2(frame):
    study = fs.prepare(frame, "y", lock=["sparse", "kind", "count"], exclude=["long", "zone", "flag"])
    reduced = fs.reduced_data(study, study.locked, as_modelled=True)
    design = pd.get_dummies(reduced.drop(columns="y"), dtype=float).assign(one=1)
    residuals = reduced["y"] - design @ np.linalg.lstsq(design, reduced["y"])[0]
    assert 1 - residuals.var() / reduced["y"].var() == pytest.approx(fs.stepwise(study).final_fit.r2)


def test_reduced_data_suggests_close_match_for_unknown_column(frame):
    with pytest.raises(fs.InputError, match="Did you mean “count”"):
        fs.reduced_data(fs.prepare(frame, "y"), ["cuont"])


def test_csv_of_sparse_columns_equals_that_of_dense_columns():
    dense = pd.DataFrame({"real": [0.5, np.nan], "integer": [0, 3], "flag": [True, False], "text": ["=1+1", None]})
    sparse = pd.DataFrame({name: pd.arrays.SparseArray(column.to_numpy()) for name, column in dense.items()})
    assert fs.csv_bytes(sparse) == fs.csv_bytes(dense)
