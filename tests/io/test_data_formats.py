"""SPSS, Stata, SAS, ARFF, JSON, Parquet's special types, and encodings."""

import datetime as dt
import gzip
import json
import locale

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from featsel_core.base.errors import InputError
from featsel_core.io.preview import preview_file
from featsel_core.io.reader import read_table
from tests.io.helpers import generate_orders, read_content

ARFF_HEADER = (
    "% note\n@RELATION r\n@attribute 'the size' numeric\n@attribute kind {'a, b',c}\n@attribute\tnote string\n"
)


@pytest.mark.parametrize(
    ("writer", "options"),
    [
        ("write_sav", {}),
        ("write_sav", {"compress": True}),
        ("write_dta", {}),
        ("write_dta", {"version": 10}),
        ("write_sas7bdat", {}),
        ("write_xport", {"file_format_version": 5}),
        ("write_xport", {"file_format_version": 8}),
    ],
)
def test_statistical_file_round_trips_and_truncation_is_refused(tmp_path, writer, options):
    frame = generate_orders().assign(time=pd.date_range("1958-03-01 10:30", periods=40, freq="500D", unit="us"))
    frame.loc[3, ["weight", "item", "time"]] = None
    frame.loc[4, "cost"] = 0
    getattr(pyreadstat, writer)(frame.assign(day=dt.date(2024, 2, 29)), tmp_path / "table", **options)
    expected = frame.assign(day=pd.Timestamp("2024-02-29"))
    pd.testing.assert_frame_equal(read_table(tmp_path / "table").frame, expected, rtol=1e-14, atol=0)
    with pytest.raises(InputError, match=r"truncated|no rows"):
        read_content((tmp_path / "table").read_bytes()[:700])


def test_spss_labels_are_levels_and_user_missing_codes_are_missing(tmp_path):
    frame = pd.DataFrame({"grade": [1, 2, 9, 1], "age": [30, -8, 41, 52], "scale": [1, 2, 3, 7], "sex": list("fmxf")})
    labels = {"grade": {1: "low", 2: "high", 9: "refused"}, "scale": {1: "never", 7: "always"}, "sex": {"f": "woman"}}
    missing = {"grade": [9], "age": [{"lo": -9, "hi": -1}], "sex": ["x"]}
    pyreadstat.write_sav(frame, tmp_path / "t", variable_value_labels=labels, missing_ranges=missing)
    table = read_table(tmp_path / "t")
    expected = frame.assign(
        grade=["low", "high", None, "low"], age=[30, None, 41, 52], sex=["woman", "m", None, "woman"]
    )
    pd.testing.assert_frame_equal(table.frame, expected)
    assert "“scale”" in table.notes[0]


def test_crash_of_parser_process_raises_input_error(tmp_path, monkeypatch):
    (tmp_path / "pyreadstat.py").write_text("import os, signal\nos.kill(os.getpid(), signal.SIGTERM)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="corrupt"):
        read_content(b"$FL2@(#)")


def test_stata_extended_missing_values_are_missing(tmp_path):
    frame = pd.DataFrame({"x": [1.5, "a", 2.5, "z"]})
    pyreadstat.write_dta(frame, tmp_path / "t", missing_user_values={"x": ["a", "z"]})
    np.testing.assert_array_equal(read_table(tmp_path / "t").frame["x"], [1.5, np.nan, 2.5, np.nan])


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_periods_floats_and_categories_match_pandas(tmp_path, version):
    times = pd.to_datetime(["1955-08-17", "2024-12-31", None])
    frame = pd.DataFrame(dict.fromkeys(("td", "tw", "tm", "tq", "th"), times))
    dates = {unit: unit for unit in frame}
    frame = frame.assign(x=np.float32([0.1, 2.7, np.nan]), level=pd.Categorical(["b", "a", "b"]))
    frame.to_stata(tmp_path / "t", convert_dates=dates, write_index=False, version=version)
    result = read_table(tmp_path / "t").frame
    pd.testing.assert_frame_equal(result[list(dates)], pd.read_stata(tmp_path / "t")[list(dates)].astype("M8[us]"))
    assert (result["x"].tolist()[:2], result["level"].tolist()) == ([0.1, 2.7], ["b", "a", "b"])


@pytest.mark.parametrize(
    "rows",
    [
        "1.5, 'a, b', \"it's\" % why\n% skipped\n\n?,c,'say \\'50%\\''\r\n0,'a, b',?\n",
        "{0 1.5, 2 \"it's\"}\n{0 ?,1 c,2 'say \\'50%\\''}\n{1 'a, b', 2 ?}\n",
    ],
    ids=["dense", "sparse"],
)
def test_arff_is_read(rows):
    expected = {"the size": [1.5, None, 0], "kind": ["a, b", "c", "a, b"], "note": ["it's", "say '50%'", None]}
    pd.testing.assert_frame_equal(read_content(f"{ARFF_HEADER}@data\n{rows}").frame, pd.DataFrame(expected))


@pytest.mark.parametrize(
    "encode",
    [
        lambda records: json.dumps(records, indent=2).encode("utf-16"),
        lambda records: "```json\n" + json.dumps({"count": 3, "data": records}) + "\n```\n",
        lambda records: gzip.compress("\r\n".join(map(json.dumps, records)).encode("utf-8-sig")),
    ],
    ids=["array", "wrapped", "lines"],
)
def test_json_records_are_read(encode):
    records = [
        {"x": 1.234, "id": 2**60 + 1, "at": {"day": "2024-01-31"}, "tags": ["a"], "ok": True},
        {"ok": False, "x": None, "at": None},
        {"x": 3, "late": "é", "ok": True},
    ]
    table = read_content(encode(records))
    expected = {
        "x": [1.234, None, 3],
        "id": [str(2**60 + 1), None, None],
        "at.day": pd.to_datetime(["2024-01-31", None, None]),
        "ok": [True, False, True],
        "late": [None, None, "é"],
    }
    pd.testing.assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert "“tags”" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": }\n', "line 2"),
        ('{"a": {"0": 1}, "b": {"0": 2}}', "no array of records"),
        ('[{"a": 1}, 2]', "no array of records"),
        ('[{"a": "\\ud800"}]', "invalid text"),
        ('[{"a":' + "[" * 10**6, "nesting"),
        ("[{}]", "no numbers or text"),
        (f"{ARFF_HEADER}@data\n1,c\n", "line 7 does not match the 3 attributes"),
        (f"{ARFF_HEADER}@data\n{{3 1}}\n", "line 7"),
        (ARFF_HEADER, "no rows"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_records_raise_input_error(content, message):
    with pytest.raises(InputError, match=message):
        read_content(content)


@pytest.mark.parametrize("frequency", ["D", "W", "M", "2M", "Q-MAR", "Y", "h"])
def test_parquet_periods_are_their_start(frequency):
    periods = pd.Series([*pd.period_range("2019-11-05", periods=3, freq=frequency), pd.NaT])
    frame = read_content(pd.DataFrame({"period": periods}).to_parquet()).frame
    assert frame["period"].equals(periods.dt.start_time.astype("M8[us]"))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_parquet_narrow_floats_keep_their_decimal_form(dtype):
    frame = pd.DataFrame({"x": [0.1, -2.7, np.nan, np.inf]})
    pd.testing.assert_frame_equal(read_content(frame.astype(dtype).to_parquet()).frame, frame, check_exact=True)


@pytest.mark.parametrize(
    ("encoding", "name", "cells"),
    [
        ("cp932", "都道府県", ["東京都の本店", "大阪の支店です", "お客様センター"]),
        ("gb18030", "城市名称", ["北京的商店", "上海分公司", "没有问题"]),
        ("cp1254", "şehir", ["İzmir şubesi", "Ağrı mağazası", "değişiklik yok"]),
        ("cp949", "지역", ["서울 본점", "부산 지점", "문제 없음"]),
        ("cp1252", "temp °C", ["low", "high"]),
        ("cp1252", "price £", ["low", "high"]),
        ("cp1252", "Größe", ["Köln", "München"]),
        ("cp1252", "région", ["Île-de-France", "Rhône"]),
        ("cp1252", "dose µg", ["low", "high"]),
        ("cp1252", "año", ["Málaga", "León"]),
    ],
)
def test_encoding_is_detected_and_previewed(encoding, name, cells):
    frame = pd.DataFrame({"n": range(len(cells) * 10), name: cells * 10})
    content = frame.to_csv(index=False).encode(encoding)
    pd.testing.assert_frame_equal(read_content(content).frame, frame)
    previews = preview_file(content).format_column_names([encoding, "utf-8"], None)
    assert previews[encoding] == f"{name}, n" != previews["utf-8"]


def test_code_page_of_machine_is_a_candidate(monkeypatch):
    monkeypatch.setattr(locale, "getencoding", lambda: "cp1251")
    content = ("город,цена\n" + "Москва и область,1\nНижний Новгород,2\n" * 10).encode("cp1251")
    assert list(read_content(content).frame) == ["город", "цена"]


def test_truncated_utf8_character_is_refused():
    with pytest.raises(InputError, match="Line 3 is not valid"):
        read_content("n,도시\n1,서울\n2,부산".encode()[:-1])
