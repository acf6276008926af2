"""Detection limits, flags, lists of options, durations and typed numbers."""

import pytest

from featsel_core.base.errors import InputError
from featsel_core.io.typed_number import parse_number
from tests.io.helpers import read_column, read_content


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["<0.5", "1.25", ">1000", "< 0.5", "≤0.1", ">=7"], [0.5, 1.25, 1000, 0.5, 0.1, 7], "“x”, 5 values beyond"),
        (["<0,05"] * 18 + ["0,7", "1,25"], [0.05] * 18 + [0.7, 1.25], "18 values"),
        (["<5", "12", "140", ">1,200", "n.d."], [5, 12, 140, 1200, None], "2 values"),
        (["<0.5 mg", "1.5 mg", "2.5 mg"], [0.5, 1.5, 2.5], "1 value beyond"),
        (["1.5", "2.5e", "3 (p)", "4.5*", "5.5†", "6.5", "7.5[b]"], [1.5, 2.5, 3, 4.5, 5.5, 6.5, 7.5], "5 numbers"),
        (["-1,5 p", "2,5", "3,25 e", "4,5", "5,5**", "6,5¹"], [-1.5, 2.5, 3.25, 4.5, 5.5, 6.5], "flag"),
        (["1200", "1350r", "980", "1410 E", "77"], [1200, 1350, 980, 1410, 77], "2 numbers"),
        (["10%", "12.5%*", "7%"], [0.1, 0.125, 0.07], "flag"),
        (["1:45:03", "52:11", "26:00:00", "NA"], [6303, 3131, 93600, None], "seconds"),
        (["01:45:03", "02:10:59"], [6303, 7859], "seconds"),
        (["2:31", "49:36", "-0:30"], [151, 2976, -30], "seconds"),
        (["1:02.5", "1:03,25"], [62.5, 63.25], "seconds"),
    ],
)
def test_annotated_cells_become_numbers(cells, expected, note):
    values, notes = read_column(cells)
    assert values == expected
    assert note in notes


@pytest.mark.parametrize(
    "cells",
    [
        ["<=50K", ">50K"] * 4,
        ["<18", "18-64", ">64"] * 4,
        ["<5", ">5"] * 4,
        ["1", "2", "3", ">3"] * 4,
        ["1", "2a", "2b", "3"] * 4,
        ["12", "12a", "14b", "7", "31", "9a", "40c"],
        ["1A", "14C", "22F", "3D"],
        ["950", "1.2k", "3M", "870", "4.5k", "2.5k"],
        ["08:30", "17:45", "24:00"],
        ["8:00:00", "13:00:00", "24:00:00"],
        ["08:30:12", "17:45:59", "00:01:02"],
    ],
)
def test_levels_codes_and_clock_times_stay_text(cells):
    assert read_column(cells)[0] == cells


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("cells", [["2,4", "1", "1,3", "3"], ["1,2,4", "2", "3,10", "1"]])
def test_lists_of_options_stay_text(separator, cells):
    rows = (f'"{cell}"{separator}"{cell}"{separator}{index}.5\n' for index, cell in enumerate(cells * 5))
    frame = read_content(f"a{separator}b{separator}price\n" + "".join(rows)).frame
    assert frame["a"].tolist() == frame["b"].tolist() == cells * 5


@pytest.mark.parametrize(
    ("cells", "other"),
    [(["2,4", "1", "1,3", "3,7"], "9,25"), (["4,2", "1", "1,3"], "9.25"), (["1,5", "2", "2,5", "3,5"], "9.25")],
)
@pytest.mark.parametrize("separator", [",", ";"])
def test_decimal_commas_are_not_lists(cells, other, separator):
    frame = read_content(f"a{separator}b\n" + "".join(f'"{cell}"{separator}"{other}"\n' for cell in cells * 3)).frame
    assert frame["a"].tolist() == [float(cell.replace(",", ".")) for cell in cells * 3]


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("1,000,000", None, 1e6),
        ("-200,0", None, -200),
        (" 1.234,5 ", ".", 1234.5),
        ("0,125", None, 0.125),
        ("5%", None, 0.05),
        ("1e-3", None, 0.001),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
    ],
)
def test_typed_number_is_parsed(text, decimal, expected):
    assert parse_number(text, decimal) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [("-1,234", r"Type -1234 or -1\.2340"), ("", "not a number"), ("5 apples", "not a number"), ("9" * 30, "digits")],
)
def test_invalid_typed_number_raises_input_error(text, message):
    with pytest.raises(InputError, match=message):
        parse_number(text)
