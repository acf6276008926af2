"""Parsing of the data rows of delimited text with Arrow."""

import csv
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from featsel_core.base.errors import InputError
from featsel_core.io import limits
from featsel_core.io.cells import Rows
from featsel_core.io.dtypes.plain_values import NULL_VALUES, is_float_text
from featsel_core.io.formats.quotes import check_quotes
from featsel_core.io.raw_table import RawTable, find_blank_rows

_SCAN_BLOCK_BYTES = 2**18


def parse_body(data: bytes, offset: int, line_number: int, separator: str, width: int, head_rows: Rows) -> RawTable:
    """Parse from `offset`, the start of line `line_number`. `head_rows` determine the columns parsed as floats."""
    if offset >= len(data):
        return RawTable(None, [], np.arange(0))
    body = pa.py_buffer(data)[offset:]
    ends_mid_line = data[-1] not in b"\r\n"
    line_count = _count_line_breaks(data, offset) + ends_mid_line
    limits.check_shape(line_count, width)
    has_quotes = data.find(b'"', offset) >= 0
    # The last rows of a short table may hold means, whose fractions do not indicate the column types.
    decimal, float_indices = _find_float_columns([row for row in head_rows[:-2] if len(row) == width][:40])
    ragged_rows: dict[int, list[str]] = {}
    try:
        columns = _parse_csv(body, separator, width, has_quotes, float_indices, decimal)
        # An all-NA row is data, and differs from an empty row only when parsed as text.
        needs_text_parse = (
            len(float_indices) == width and len(find_blank_rows(columns)) and data.find(b"NA", offset) >= 0
        )
    except pa.ArrowInvalid:
        needs_text_parse = True
    if needs_text_parse:
        if has_quotes:
            check_quotes(data, offset, line_number, separator)
        columns, ragged_rows = _parse_ragged_csv(body, separator, width, has_quotes)
    line_numbers = np.arange(line_number, line_number + len(columns[0]))
    if has_quotes and (len(line_numbers) != line_count or ends_mid_line or _ends_in_open_cell(columns)):
        check_quotes(data, offset, line_number, separator)
        if len(line_numbers) != line_count:
            line_numbers[1:] += np.cumsum(_count_embedded_line_breaks(columns))[:-1]
    ragged_rows = {int(line_numbers[index]): cells for index, cells in ragged_rows.items()}
    return RawTable(None, columns, line_numbers, "line", decimal, ragged_rows, ends_mid_line)


def _count_line_breaks(data: bytes, offset: int) -> int:
    codes = np.frombuffer(data, np.uint8)
    has_carriage_returns = data.find(b"\r", offset) >= 0
    count = 0
    for start in range(offset, len(codes), _SCAN_BLOCK_BYTES):
        block = codes[start : start + _SCAN_BLOCK_BYTES + 1]
        count += int(np.count_nonzero(block[:_SCAN_BLOCK_BYTES] == ord("\n")))
        if has_carriage_returns:
            count += int(np.count_nonzero((block[:-1] == ord("\r")) & (block[1:] != ord("\n"))))
    return count + data.endswith(b"\r")


def _find_float_columns(rows: Rows) -> tuple[str, set[int]]:
    """Return the decimal mark that gives the most float columns, and the indices of those columns."""
    texts = ["\n".join(cells) + "\n" for cells in zip(*rows, strict=True)]
    indices_by_mark = {mark: {index for index, text in enumerate(texts) if is_float_text(text, mark)} for mark in ".,"}
    return max(indices_by_mark.items(), key=lambda item: len(item[1]))


def _parse_csv(
    body: pa.Buffer,
    separator: str,
    width: int,
    has_quotes: bool,
    float_indices: set[int],
    decimal: str = ".",
    on_ragged_row: Callable[[arrow_csv.InvalidRow], str] | None = None,
) -> list[pa.ChunkedArray]:
    column_types = {str(index): pa.float64() if index in float_indices else pa.string() for index in range(width)}
    # block_size grows with width, or each column of a wide table would have hundreds of small chunks.
    block_size = 2**26 if on_ragged_row else min(2**25, max(2**21, width * 2**15))
    # Arrow reports the number of an invalid row only when it reads on one thread.
    use_threads = not on_ragged_row and len(body) > 2**18
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(column_names=list(column_types), block_size=block_size, use_threads=use_threads),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged_row,
        ),
        arrow_csv.ConvertOptions(
            column_types=column_types, null_values=NULL_VALUES, decimal_point=decimal, check_utf8=False
        ),
    ).columns


def _parse_ragged_csv(
    body: pa.Buffer, separator: str, width: int, has_quotes: bool
) -> tuple[list[pa.ChunkedArray], dict[int, list[str]]]:
    """Parse all cells as strings. Ragged rows keep their index, and are truncated or padded to `width`."""
    text_by_index: dict[int, str] = {}

    def record_row(row: arrow_csv.InvalidRow) -> str:
        text_by_index[row.number - 1] = row.text
        return "skip" if len(text_by_index) <= limits.MAX_RAGGED_ROWS else "error"

    try:
        columns = _parse_csv(body, separator, width, has_quotes, set(), on_ragged_row=record_row)
        ragged_rows = dict(zip(text_by_index, csv.reader(text_by_index.values(), delimiter=separator), strict=True))
    except pa.ArrowInvalid, csv.Error:
        limits.check_ragged_row_count(len(text_by_index))
        raise InputError("A line is too long to parse as a row.", "Check the separator and the line endings.") from None
    if not ragged_rows:
        return columns, ragged_rows
    is_ragged = np.zeros(len(columns[0]) + len(ragged_rows), bool)
    is_ragged[list(ragged_rows)] = True
    order = np.argsort(np.argsort(is_ragged, kind="stable"))
    is_in_order = is_ragged[-len(ragged_rows) :].all()
    for index, column in enumerate(columns):
        extra_cells = pa.array([row[index] if index < len(row) else "" for row in ragged_rows.values()], pa.string())
        combined = pa.chunked_array([*column.chunks, extra_cells])
        columns[index] = combined if is_in_order else combined.take(order)
    return columns, ragged_rows


def _ends_in_open_cell(columns: list[pa.ChunkedArray]) -> bool:
    return str(columns[-1][-1].as_py()).endswith(("\n", "\r"))


def _count_embedded_line_breaks(columns: list[pa.ChunkedArray]) -> np.ndarray:
    counts = np.zeros(len(columns[0]), np.int64)
    for cells in columns:
        if pa.types.is_string(cells.type):
            counts += pc.count_substring(cells, "\n").to_numpy()
    return counts
