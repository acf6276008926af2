"""Redaction of cell text in the reader's diagnostics, and validation of arguments."""

import io

import pytest

import featsel_core as fs
from featsel_core.base.diagnostics import format_diagnostic
from tests.io.helpers import read_content

HEADER = "name,a,b\n"
ROWS = "".join(f"k{index},{index}.5,{index * index}\n" for index in range(1, 13))


@pytest.mark.parametrize(
    ("code", "text", "cell_text"),
    [
        ("title_rows", "Report for Kim\n" + HEADER + ROWS, "Kim"),
        ("title_rows", "For ” Kim “\n" + HEADER + ROWS, "Kim"),
        ("subheader", HEADER + "who,(Kim),(m)\n" + ROWS, "Kim"),
        ("footnotes", HEADER + ROWS + "Source: Kim\n", "Kim"),
        ("summary_rows", HEADER + ROWS + "Mean,7,54.2\nSD,3.6,48.1\n", "54.2"),
        ("total_row", HEADER + ROWS + "Total,84,650\n", "650"),
        ("invalid_cells", HEADER + ROWS + "k,Kim,1\n", "Kim"),
        ("mixed_types", HEADER + ROWS + "".join(f"k,Kim {letter},1\n" for letter in "abcdef"), "Kim"),
        ("mixed_units", "a,b\n$5,1\n€6,2\n$7.5,3\n", "€"),
        ("units", "a,b\n5 Kim,1\n6 Kim,2\n", "Kim"),
        ("leading_zeros", "a,b\n01067,1\n10115,2\n", "01067"),
        ("merged_levels", "a,b\nKimberly,1\nKIMBERLY,2\n", "kimberly"),
        ("two_digit_years", "a,b\n31/12/71,1\n30/11/72,2\n", "71"),
        ("numeric_dates", "birth_date,b\n19711231,1\n19721130,2\n", "1971"),
    ],
)
def test_redacted_diagnostic_omits_cell_text(code, text, cell_text):
    diagnostic = next(diagnostic for diagnostic in read_content(text).diagnostics if diagnostic.code == code)
    assert cell_text.casefold() in format_diagnostic(diagnostic).casefold()
    assert cell_text.casefold() not in format_diagnostic(diagnostic, redact=True).casefold()


def test_redacted_diagnostic_keeps_column_name_and_location():
    (diagnostic,) = read_content(HEADER + ROWS + "k,name,1\n").diagnostics
    assert diagnostic.columns == ("a",)
    expected = "In “a”, “…” on line 14 is not a number, and was read as missing."
    assert format_diagnostic(diagnostic, redact=True) == expected


def test_invalid_cells_in_many_columns_are_summarised():
    names = [f"x{index}" for index in range(12)]
    rows = [names, *[["1.5"] * 12] * 9, *(["1.5"] * index + ["oops"] + ["1.5"] * (11 - index) for index in range(12))]
    table = read_content("".join(",".join(row) + "\n" for row in [*rows, rows[1]]))
    expected = [*((name,) for name in names[:10]), ("x10", "x11")]
    assert [diagnostic.columns for diagnostic in table.diagnostics] == expected


@pytest.mark.parametrize("source", [None, 3, b"a,b\n1,2\n", ["a.csv"], io.StringIO("a,b\n1,2\n")])
def test_read_table_rejects_source_of_wrong_type(source):
    with pytest.raises(fs.InputError, match="source must be a path or a binary file"):
        fs.read_table(source)


def test_read_table_rejects_unreadable_file(tmp_path):
    with (tmp_path / "table.csv").open("wb") as file, pytest.raises(fs.InputError, match="not open for reading"):
        fs.read_table(file)
    with pytest.raises(fs.InputError, match="not open for reading"):
        fs.read_table(file)


@pytest.mark.parametrize("option", ["encoding", "separator", "decimal", "header_row", "sheet", "day_first", "progress"])
def test_read_table_rejects_option_of_wrong_type(option):
    with pytest.raises(fs.InputError, match=option):
        read_content(HEADER + ROWS, **{option: ["x"]})


def test_read_table_accepts_progress_none():
    assert read_content(HEADER + ROWS, progress=None).frame.shape == (12, 3)


@pytest.mark.parametrize("name", [None, 1, ["wine"]])
def test_load_sample_rejects_name_of_wrong_type(name):
    with pytest.raises(fs.InputError, match="name must be"):
        fs.load_sample(name)
