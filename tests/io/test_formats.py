"""Workbooks, Parquet, archives, unsupported files and size limits."""

import datetime as dt
import gzip
import io
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from featsel_core.base.errors import InputError
from featsel_core.io.limits import MAX_FILE_BYTES
from featsel_core.io.reader import read_table
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from tests.io.helpers import read_content

TEXT = b"a,b\n1,2.5\n3,4.5\n"
ROWS = [["a", "b"], *([row, row + 0.5] for row in range(6))]


def build_xlsx(distant_cell=None, **sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
            if distant_cell:
                sheet.write(distant_cell, 1)
    return file.getvalue()


def build_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


def build_parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, store_schema=False)
    return file.getvalue()


def test_cover_sheet_is_skipped_unless_requested():
    data = build_xlsx(About=[["key", "value"], ["rows", 6]], Data=[["Title"], [], *ROWS, [], ["Source: own figures"]])
    table = read_content(data)
    assert table.frame.to_numpy().tolist() == ROWS[1:]
    assert table.frame.dtypes.tolist() == [np.int64, np.float64]
    assert (table.sheets, table.used.sheet, table.used.header_row) == (("About", "Data"), "Data", 3)
    assert [note.setting for note in table.assumptions][:2] == ["sheet", "header_row"]
    assert list(read_content(data, sheet="About").frame) == ["key", "value"]
    with pytest.raises(InputError, match="Did you mean “Data”"):
        read_content(data, sheet="Dta")


def test_sheet_columns_of_mixed_types_are_parsed():
    rows = [["x", "day", "code", "y"], [1.234, dt.date(2024, 1, 31), "007", 1], ["2,5", "01.02.2024", 12, 2]]
    table = read_content(build_xlsx(Data=[*rows, [3, None, 13, 3], ["oops", None, 14, 4]]))
    assert table.frame["x"].tolist()[:3] == [1.234, 2.5, 3]
    assert table.frame["day"].tolist()[:2] == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]
    assert table.frame["code"].tolist() == ["007", "12", "13", "14"]
    assert any("“oops” on row 5" in note for note in table.notes)


def test_sheet_cell_outside_table_is_dropped():
    assert read_content(build_xlsx("Z900", Data=ROWS)).frame.to_numpy().tolist() == ROWS[1:]


def test_xls_workbook_is_read():
    workbook, file = xlwt.Workbook(), io.BytesIO()
    sheet = workbook.add_sheet("Data")
    for row, column in np.ndindex(len(ROWS), 2):
        sheet.write(row, column, ROWS[row][column])
    workbook.save(file)
    assert read_content(file.getvalue()).frame.to_numpy().tolist() == ROWS[1:]


def test_parquet_types_are_normalized():
    table = read_content(
        build_parquet(
            small=pa.array([1, 2], pa.int8()),
            gap=[1, None],
            long=[2**60 + 1, None],
            money=[Decimal("0.10"), Decimal("2.35")],
            when=pa.array([0, 0], pa.timestamp("ns", "UTC")),
            flag=[True, False],
            nested=[[1], [2]],
        )
    )
    assert table.frame.iloc[0].tolist() == [1, 1, str(2**60 + 1), 0.1, pd.Timestamp("1970-01-01"), True]
    assert table.frame["small"].dtype == np.int64
    assert "“nested”" in table.notes[0]


def test_parquet_keeps_pandas_index_and_durations():
    frame = pd.DataFrame({"kind": pd.Categorical(["a", "b"]), "wait": pd.to_timedelta([1.5, 2], "s")}, index=["p", "q"])
    assert read_content(frame.to_parquet()).frame.to_dict("list") == {
        "Unnamed: 0": ["p", "q"], "kind": ["a", "b"], "wait": [1.5, 2]
    }  # fmt: skip


def test_archive_readme_is_ignored():
    data = build_zip({"README.txt": "About", "__MACOSX/._t.csv": "\0", "t.csv": TEXT})
    pd.testing.assert_frame_equal(read_content(data).frame, read_content(TEXT).frame)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (bytes(range(256)) * 9, "binary"),
        (b"%PDF-1.7\n", "PDF"),
        (b'[{"a": 1}', "JSON is not valid on line 1"),
        (b"<html><table>", "web page"),
        (gzip.compress(TEXT)[:-9], "truncated"),
        (build_xlsx(Data=ROWS)[:-99], "truncated"),
        (build_parquet(a=[1])[:-9], "truncated"),
        (build_xlsx(Data=[]), "empty"),
        (build_xlsx(Data=ROWS[:1]), "no rows"),
        (build_zip({"a.csv": TEXT, "b.csv": TEXT}), "“a.csv” and “b.csv”"),
        (build_xlsx("XFD1048576", Data=ROWS), "limit is 25,000,000 cells"),
        ((",".join(f"x{index}" for index in range(5001)) + "\n" + "1," * 5000 + "1\n").encode(), "limit is 5,000"),
        (build_parquet(a=pa.DictionaryArray.from_arrays(np.zeros(2**11, "i4"), ["x" * 900_000])), "limit of 128 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_file_raises_input_error(data, message):
    with pytest.raises(InputError, match=message):
        read_content(data)


def test_ods_with_distant_cell_exceeds_limit():
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    gap = '<table:table-cell table:number-columns-repeated="999"/>'
    rows = f'<table:table-row table:number-rows-repeated="999999"/><table:table-row>{gap}{cell}</table:table-row>'
    with pytest.raises(InputError, match="1,000,000 rows and 1,000 columns"):
        read_content(build_zip({"content.xml": f"<table:table>{rows}</table:table>"}))


@pytest.mark.parametrize(
    "data",
    [gzip.compress(TEXT * 99), build_zip({"t.csv": TEXT * 99}), build_xlsx(Data=ROWS)],
    ids=["gz", "zip", "xlsx"],
)
def test_decompressed_size_over_limit_is_rejected(data):
    context = ExecutionContext(limits=ResourceLimits(max_decompressed_bytes=1000))
    with pytest.raises(InputError, match="decompresses to more than the limit"):
        read_content(data, progress=context)


def test_path_is_read_by_content_within_size_limit(tmp_path):
    path = tmp_path / "table.xlsx"
    with pytest.raises(InputError, match="cannot be opened"):
        read_table(path)
    path.write_bytes(TEXT)
    assert read_table(str(path)).frame.shape == (2, 2)
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 1 GB"):
        read_table(path)


def test_progress_is_monotonic_and_can_cancel():
    fractions = []
    read_content(TEXT, progress=lambda fraction, message: fractions.append(fraction))
    assert fractions == sorted(fractions) and fractions[-1] == 1

    def cancel_read(fraction, message):
        if fraction > 0.6:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        read_content(TEXT, progress=cancel_read)
