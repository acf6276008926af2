"""Merged cells, headers of several rows, second tables, formulas and single quotes."""

import datetime as dt
import io

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from featsel_core.base.errors import InputError
from featsel_core.io.preview import preview_file
from tests.io.helpers import build_csv, build_sheet, generate_orders, get_rows, read_content

ORDERS = get_rows(generate_orders(30))
MEASURES = [[["f", "m"][row % 2], row + 0.5, 7 * row % 11, row + 0.25, 5 * row % 7] for row in range(12)]
GROUPED_NAMES = ["sex", "Pre a", "Pre b", "Post a", "Post b"]
MERGED_ROWS = [["site", "dose", "y"], ["north", 5, 1.5], [None, None, 2.5], [None, 7, 3.5], ["south", 8, 4.5]]


def build_merged_xls():
    workbook, file = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("Data", cell_overwrite_ok=True)
    sheet.merge(1, 2, 0, 0)
    sheet.merge(1, 2, 1, 1)
    for row, cells in enumerate(MERGED_ROWS):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    workbook.save(file)
    return file.getvalue()


def build_merged_ods():
    document, sheet, file = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data"), io.BytesIO()
    for index, cells in enumerate(MERGED_ROWS):
        sheet.addElement(row := table.TableRow())
        for column, value in enumerate(cells):
            span = 2 if index == 1 and column < 2 else 1
            cell = table.TableCell(valuetype="string", numberrowsspanned=span) if value else table.TableCell()
            if value:
                cell.addElement(text.P(text=str(value)))
            row.addElement(cell)
    document.spreadsheet.addElement(sheet)
    document.write(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "build",
    [
        build_merged_xls,
        build_merged_ods,
        lambda: build_sheet(
            [[], [None, "Title"], *([None, *row] for row in MERGED_ROWS)], [(1, 1, 1, 3), (3, 1, 4, 1), (3, 2, 4, 2)]
        ),
    ],
)
def test_merged_value_fills_only_its_rows(build):
    frame = read_content(build()).frame
    assert frame.fillna({"site": ""}).to_dict("list") == {
        "site": ["north", "north", "", "south"], "dose": [5, 5, 7, 8], "y": [1.5, 2.5, 3.5, 4.5]
    }  # fmt: skip


@pytest.mark.parametrize("build", [build_sheet, build_csv, lambda rows: build_csv(rows, ";")])
@pytest.mark.parametrize("title", [[], [["Trial 7", *[None] * 4]], [["Trial 7"], []]], ids=["none", "padded", "gap"])
@pytest.mark.parametrize(
    ("header", "names"),
    [
        ([[None, "Pre", None, "Post", None], ["sex", "a", "b", "a", "b"]], GROUPED_NAMES),
        ([["sex", "Pre", None, "Post", None], [None, "a", "b", "a", "b"]], GROUPED_NAMES),
        ([[None, "Pre", "Pre", "Post", "Post"], ["sex", "a", "b", "a", "b"]], GROUPED_NAMES),
        ([[None, "L", None, "R", None], ["sex", "a", "b", "c", "d"]], ["sex", "L a", "L b", "R c", "R d"]),
        ([["sex", "age", "n", "L", None], [None, None, None, "a", "b"]], ["sex", "age", "n", "L a", "L b"]),
        ([[None, 2020, None, 2021, None], ["sex", *"abab"]], ["sex", "2020 a", "2020 b", "2021 a", "2021 b"]),
        ([[None, "a", None, "b", None], ["sex", *[2020, 2021] * 2]], ["sex", "a 2020", "a 2021", "b 2020", "b 2021"]),
        ([["Project", "Alpha", None, None, None], ["sex", *"abcd"]], ["sex", *"abcd"]),
        ([["Date:", None, "2024-01-01", None, None], ["sex", *"abcd"]], ["sex", *"abcd"]),
        ([[None, None, "Centred title", None, None], ["sex", *"abcd"]], ["sex", *"abcd"]),
    ],
)
def test_group_names_are_joined_and_titles_are_not(build, title, header, names):
    content = build([*title, *header, *MEASURES])
    result = read_content(content)
    assert get_rows(result.frame) == [names, *MEASURES]
    assert list(read_content(content, header_row=result.used.header_row).frame) == names


def test_merged_group_covers_only_its_columns():
    rows = [["Trial"], ["sex", "Pre", None, None, None], [None, "a", "b", "c", "d"], *MEASURES]
    frame = read_content(build_sheet(rows, [(0, 0, 0, 4), (1, 0, 2, 0), (1, 1, 1, 2)])).frame
    assert get_rows(frame) == [["sex", "Pre a", "Pre b", "c", "d"], *MEASURES]


@pytest.mark.parametrize("build", [build_sheet, build_csv])
@pytest.mark.parametrize("first_row_count", [12, 300])
@pytest.mark.parametrize("gap", [[[]], [[], ["Stock"]], [[], [], ["Stock"], []], [["Stock"]]], ids=str)
@pytest.mark.parametrize(
    "second",
    [
        [["depot", "boxes"], *[["east", 4]] * 40],
        [["depot", "kind", "boxes", "mass", "value"], *ORDERS[1:]],
        [[*"abcdefg"], *[[1, 2, 3, 4, 5, 6, 7]] * 250],
        ORDERS,
    ],
    ids=["narrower", "same width", "wider", "same header"],
)
def test_second_table_is_refused(build, first_row_count, gap, second):
    rows = [*get_rows(generate_orders(first_row_count)), *gap, *second]
    if second is ORDERS and gap == [[]]:
        assert len(read_content(build(rows)).frame) == first_row_count + 30
        return
    with pytest.raises(InputError, match=f"second table seems to start on (line|row) {first_row_count + len(gap) + 2}"):
        read_content(build(rows))


def test_adjacent_table_is_dropped_with_note():
    side = [["depot", "boxes"], ["east", 4], ["west", 5], ["north", 6]]
    rows = [[*row, None, *(side[index] if index < len(side) else [])] for index, row in enumerate(ORDERS)]
    result = read_content(build_sheet(rows))
    assert get_rows(result.frame) == ORDERS
    assert "second table" in result.notes[0]
    assert read_content(build_sheet([[row[2], row[3], None, *row[:2]] for row in ORDERS])).frame.shape == (30, 4)


def test_formulas_without_results_are_missing_and_reported():
    rows = [["a", "b", "twice"], *([row, row + 0.5, f"=2*A{row + 1}"] for row in range(1, 7))]
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    workbook.save(file)
    for content in (file.getvalue(), build_sheet(rows)):  # no value, and a placeholder of 0
        result = read_content(content)
        assert result.frame["twice"].isna().all()
        assert "6 formulas have no stored result" in result.notes[0]


def test_stored_formula_results_and_durations_are_read():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["twice", "time"])
        for row in range(1, 4):
            sheet.write_formula(row, 0, "=1", value=2 * (row - 1))
            sheet.write(row, 1, dt.timedelta(hours=10 * row), workbook.add_format({"num_format": "[h]:mm:ss"}))
    result = read_content(file.getvalue())
    assert (result.frame.to_dict("list"), result.notes) == ({"twice": [0, 2, 4], "time": [36000, 72000, 108000]}, [])


def test_refused_sheet_is_named_and_others_stay_readable():
    content = build_sheet([*ORDERS, [], ["Stock"], *ORDERS], Small=ORDERS[:9])
    with pytest.raises(InputError, match="The sheet “Data” cannot be read"):
        read_content(content)
    assert preview_file(content).sheets == ("Data", "Small")
    assert len(read_content(content, sheet="Small").frame) == 8


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
def test_single_quotes_enclose_cells(separator):
    cells = [f"oak{separator} oiled", "maker's choice", 'a "b"', "pine"] * 3
    frame = pd.DataFrame({"the finish": cells, "n": range(12), "x": 0.5})
    pd.testing.assert_frame_equal(read_content(frame.to_csv(index=False, sep=separator, quotechar="'")).frame, frame)


def test_apostrophes_are_not_quotes():
    cells = ["'90s", "rock 'n' roll", "5'", "a, 'b', c"]
    assert read_content(pd.DataFrame({"x": cells, "n": range(4)}).to_csv(index=False)).frame["x"].tolist() == cells
