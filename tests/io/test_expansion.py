"""Small files whose cells expand beyond the limit, and the length of messages."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt

from featsel_core.base.errors import InputError
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from tests.io.helpers import build_sheet, read_content
from tests.io.test_formats import build_zip

LONG_TEXT, ROW_COUNT = "x" * 30_000, 200
FRAME = pd.DataFrame({"text": [LONG_TEXT] * ROW_COUNT, "n": range(ROW_COUNT)})


def write_xls(path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Data")
    for row in range(ROW_COUNT + 1):
        sheet.write(row, 0, LONG_TEXT if row else "text")
        sheet.write(row, 1, row or "n")
    workbook.save(path)


WRITERS = {
    "xlsx": lambda path: path.write_bytes(build_sheet([list(FRAME), *FRAME.to_numpy().tolist()])),
    "xlsx merge": lambda path: path.write_bytes(
        build_sheet(
            [list(FRAME), [LONG_TEXT, 0], *([None, row] for row in range(1, ROW_COUNT))], [(1, 0, ROW_COUNT, 0)]
        )
    ),
    "xls": write_xls,
    "parquet dictionary": FRAME.to_parquet,
    "parquet delta": lambda path: pq.write_table(
        pa.table(FRAME), path, use_dictionary=False, column_encoding={"text": "DELTA_BYTE_ARRAY"}
    ),
    "stata long string": lambda path: FRAME.to_stata(path, version=118, write_index=False),
    "spss label": lambda path: pyreadstat.write_sav(
        pd.DataFrame({"text": np.ones(40_000)}),
        path,
        compress=True,
        variable_value_labels={"text": {1: "x" * 120}},
    ),
    "arff": lambda path: path.write_text(
        f"@relation r\n@attribute text {{{LONG_TEXT},b}}\n@attribute n numeric\n@data\n" + "{1 1}\n" * ROW_COUNT
    ),
}


def read_with_limit(content):
    return read_content(content, progress=ExecutionContext(limits=ResourceLimits(max_decompressed_bytes=2**21)))


@pytest.mark.parametrize("kind", WRITERS)
def test_repeated_text_is_measured_by_its_expansion(tmp_path, kind):
    WRITERS[kind](tmp_path / "table")
    content = (tmp_path / "table").read_bytes()
    with pytest.raises(InputError, match="cells expand to more than the limit"):
        read_with_limit(content)
    assert read_content(content).frame["text"].str.len().sum() > 2**21


def test_parquet_run_lengths_are_measured():
    with pytest.raises(InputError, match="cells expand"):
        read_with_limit(pd.DataFrame({"x": np.zeros(300_000, np.int8)}).to_parquet())


@pytest.mark.parametrize(
    ("repeat", "text"), [(100_000, LONG_TEXT), (1, '<text:s text:c="999999999"/>')], ids=["rows", "spaces"]
)
def test_ods_repetition_is_measured(repeat, text):
    cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    row = f'<table:table-row table:number-rows-repeated="{repeat}">{cell}</table:table-row>'
    with pytest.raises(InputError, match="cells expand"):
        read_content(build_zip({"content.xml": f"<table:table>{row}</table:table>"}))


def test_sheet_without_cell_references_is_measured():
    with zipfile.ZipFile(io.BytesIO(build_sheet([[1]]))) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    cell = "<c><v>1</v></c>"
    rows = f"<row>{cell * 16_000}</row>" + f"<row>{cell}</row>" * 20_000
    members["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
    with pytest.raises(InputError, match="20,001 rows and 16,000 columns"):
        read_content(build_zip(members))


def test_wide_declared_strings_are_read_in_chunks():
    frame, file = pd.DataFrame({"text": ["y" * 2_000, *["a"] * 999], "n": range(1000)}), io.BytesIO()
    frame.to_stata(file, version=118, write_index=False, convert_strl=["text"])
    pd.testing.assert_frame_equal(read_with_limit(file.getvalue()).frame, frame)


def test_json_with_distinct_keys_is_refused():
    with pytest.raises(InputError, match="limit"):
        read_content(json.dumps([{f"key{index}": 1} for index in range(20_000)]))


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG_TEXT},{LONG_TEXT}\n1,2\n3,4\n",
        f"a,b\n0{'1' * 9000},2\n05,4\n",
        f"a,b\nab{LONG_TEXT},1\nAb{LONG_TEXT},2\n",
        f"{LONG_TEXT},b\n" + "1,2\n" * 9 + f"{LONG_TEXT},3\n",
        f"a,b\n1,2\n3,4\n5,6,{LONG_TEXT}\n7,8\n",
    ],
    ids=["names", "code", "level", "stray word", "long row"],
)
def test_messages_quote_short_excerpts(text):
    try:
        messages = read_content(text).notes
    except InputError as error:
        messages = [str(error)]
    assert 0 < max(map(len, messages)) < 400
