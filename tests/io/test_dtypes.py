"""Type inference for number, date and categorical columns."""

import numpy as np
import pandas as pd
import pytest

from tests.io.helpers import read_column, read_content

FLOAT_CELLS = [f"{value}.5" for value in range(400)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12", "1,234"], [1234.5, 12, 1234]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["0,216", "1,250"], [0.216, 1.25]),
        (["1\xa0234,5", "1 000 000"], [1234.5, 1e6]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["($1.50)", "$-2", "-$3", "$4"], [-1.5, -2, -3, 4]),
        (["−3", "4-", "+5", "1e3", ".5"], [-3, -4, 5, 1000, 0.5]),
        (["21.6%", "0", "-3 %"], [0.216, 0, -0.03]),
        (["70 kg", "81.5kg"], [70, 81.5]),
        (["36 months", "60 months"], [36, 60]),
        (["１２", "3"], [12, 3]),
        (["1.5", "inf", "N/A", "none", "#DIV/0!", "."], [1.5, np.inf, None, None, None, None]),
        (["9007199254740993", "5"], [9007199254740993, 5]),
    ],
)
def test_formatted_numbers_are_parsed(cells, expected):
    assert read_column(cells)[0] == expected


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["10115", "01067"], "leading zeros"),
        ([*map(str, range(1, 400)), "007"], "leading zeros"),
        (["12345678901234567890123", "5"], "too long"),
        (["$5", "€6", "$7.5", "$8"], "“$” and “€”"),
        (["0", "1", "2", "1", "0", "2"] * 9 + ["3+", "3+"], "“3+” on line 56"),
        (["None", "1", "2"] * 4, "kept as a level"),
        (["1st", "2nd"], ""),
        (["2010-11", "2011-12", "2012-13"], ""),
        (["1.2.3", "1.10.2"], ""),
        (["AA", "Aa", "aa"], ""),
        (["mW", "MW", "kW"], ""),
        (["a", "A", "b", "B"], ""),
        (["Co", "CO", "Fe"], ""),
        (["None", "unknown", "gas"], ""),
        (["NA", "EU", "AS"], "kept as a level"),
        (["+", "-"], "kept as a level"),
    ],
)
def test_codes_and_levels_are_kept_verbatim(cells, note):
    values, notes = read_column(cells)
    assert values == cells
    assert note in notes


def test_long_integer_with_missing_value_keeps_digits():
    assert read_column(["9007199254740993", ""])[0] == ["9007199254740993", None]


def test_formula_escaped_codes_keep_leading_zeros():
    assert read_column(['="00123"', '="04567"'])[0] == ["00123", "04567"]


def test_invalid_cell_becomes_missing_and_reports_line():
    values, notes = read_column([*FLOAT_CELLS, "about 80", "1"])
    assert values[-3:] == [399.5, None, 1]
    assert "“about 80” on line 402" in notes


def test_line_numbers_account_for_multiline_cells():
    assert "line 5" in read_content('a,b\n1,"x\ny"\n2,z\nfoo,w\n3,z\n4,z\n').notes[0]


def test_inference_uses_all_rows():
    assert read_column([""] * 400 + ["2.5"])[0][-1] == 2.5
    assert read_column(["1,250"] * 400 + ["1,5"])[0][0] == 1.25
    assert read_column(["01/02/2024"] * 400 + ["13/02/2024"]) == (
        [pd.Timestamp("2024-02-01")] * 400 + [pd.Timestamp("2024-02-13")],
        "",
    )


def test_ambiguous_decimal_is_reported_and_overridable():
    text = 'a,b\n"1,234",x\n"2,345",y\n'
    table = read_content(text)
    assert table.frame["a"].tolist() == [1234, 2345]
    assert [note.setting for note in table.assumptions] == ["decimal"]
    assert all(part in table.notes[0] for part in ("“a”", "1234", "1.234"))
    assert read_content(text, decimal=",").frame["a"].tolist() == [1.234, 2.345]


def test_other_columns_resolve_ambiguous_locale():
    assert read_content("a;b\n1.234;1,5\n2.345;2\n").frame["a"].tolist() == [1234, 2345]
    assert read_content('a,b\n1.234,"1,5"\n2.345,2\n').frame["a"].tolist() == [1.234, 2.345]
    table = read_content("d,e\n01/02/2024,13/02/2024\n03/04/2024,1/1/2024\n")
    assert (table.frame["d"][0], table.notes) == (pd.Timestamp("2024-02-01"), [])


def test_ambiguous_date_order_is_reported_and_overridable():
    cells = ["01/02/2024", "03/04/2024"]
    assert "2 January 2024 or 1 February 2024" in read_column(cells)[1]
    assert read_column(cells, day_first=True) == ([pd.Timestamp("2024-02-01"), pd.Timestamp("2024-04-03")], "")


def test_monthly_series_determines_date_order():
    months = pd.date_range("2020", periods=30, freq="MS")
    assert read_column(months.strftime("%d/%m/%Y"))[0] == read_column(months.strftime("%m/%d/%Y"))[0] == list(months)


def test_conflicting_day_first_is_overridden_and_reported():
    values, notes = read_column(["31/01/2024"], day_first=False)
    assert values == [pd.Timestamp("2024-01-31")]
    assert "only with the day first" in notes


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("20141013T093000", "2014-10-13 09:30"),
        ("2024-01-31T10:00:00.25Z", "2024-01-31 10:00:00.25"),
        ("12/31/99 12:05 AM", "1999-12-31 00:05"),
        ("1/31/2024 3:04:05 PM", "2024-01-31 15:04:05"),
        ("Wednesday, January 3rd, 2024", "2024-01-03"),
        ("3. März 2024", "2024-03-03"),
        ("31JAN2024", "2024-01-31"),
        ("2024년 3월 5일", "2024-03-05"),
        ("2024. 3. 5. 오후 2:30", "2024-03-05 14:30"),
        ("2024-02", "2024-02-01"),
    ],
)
def test_formatted_dates_are_parsed(cell, expected):
    assert read_column([cell, ""])[0] == [pd.Timestamp(expected), None]


def test_mixed_time_zones_are_converted_to_utc():
    values, _ = read_column(["2024-01-01T00:00+01:00", "2024-07-01T00:00-02:30"])
    assert values == [pd.Timestamp("2023-12-31 23:00"), pd.Timestamp("2024-07-01 02:30")]


def test_numeric_dates_require_date_column_name():
    assert (
        read_column(["20240131"], "sale_date")[0]
        == read_column(["45322"], "SaleDate")[0]
        == [pd.Timestamp("2024-01-31")]
    )
    assert read_column(["45322"], "updates")[0] == read_column(["45322"], "sales to date")[0] == [45322]


def test_level_variants_are_merged():
    values, notes = read_column(["Yes", "yes", "YES ", "Yes.", "Yes", "No", "no", "No", "n/a", "Cafe\u0301", "Café"])
    assert values == ["Yes"] * 5 + ["No"] * 3 + [None] + ["Café"] * 2
    assert "“yes” became “Yes”" in notes
    assert read_column(["M", "m", "F"])[0] == ["M", "M", "F"]


def test_true_and_false_become_booleans():
    assert read_column(["TRUE", "false"])[0] == [True, False]


@pytest.mark.parametrize("shape", [(25_000, 3), (4, 300)])
def test_floats_round_trip_to_writeable_contiguous_arrays(shape):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=shape) * 10.0 ** rng.integers(-300, 300, shape)).add_prefix("x")
    table = read_content(frame.to_csv(index=False))
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)
    assert table.notes == []
    assert table.frame["x1"].to_numpy().flags.c_contiguous
    table.frame.iloc[0, 0] = 1.0
