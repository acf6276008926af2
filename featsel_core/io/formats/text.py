"""Parsing of a text file into a RawTable: separator, header and row width."""

import re
from collections import Counter
from itertools import islice, pairwise

from featsel_core.base.errors import InputError
from featsel_core.io import limits
from featsel_core.io.cells import Rows, get_nonblank_cells, is_number_or_date, strip_cell
from featsel_core.io.formats.decoding import convert_to_utf8
from featsel_core.io.formats.delimited import parse_body
from featsel_core.io.formats.quotes import convert_single_quotes, strip_spaces_before_quotes
from featsel_core.io.formats.separator import LINE_PATTERN, WHITESPACE, detect_separator, parse_head, read_head_lines
from featsel_core.io.formats.whitespace import convert_to_tabs
from featsel_core.io.layout.header import find_table_start
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

_SEP_DIRECTIVE = re.compile(rb'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_UNUSUAL_SEPARATOR_NAMES = frozendict({";": "semicolons", "|": "bars", WHITESPACE: "spaces"})


def read_text_file(data: bytes, state: ReadState, context: ExecutionContext) -> RawTable:
    data = convert_to_utf8(data, state)
    context.report_progress(0.3, "Splitting the rows")
    directive = _SEP_DIRECTIVE.match(data)
    line_number = state.requested.header_row or (2 if directive else 1)
    skipped_lines = islice(LINE_PATTERN.finditer(data), min(line_number - 1, len(data)))
    offset = max((match.end() for match in skipped_lines), default=0)
    lines = read_head_lines(data, offset)
    explicit_separator = state.requested.separator or (directive[1].decode() if directive else None)
    separator = explicit_separator or detect_separator(lines)
    state.resolve_settings(separator=separator)
    if not explicit_separator and separator in _UNUSUAL_SEPARATOR_NAMES and separator.encode() in b"".join(lines):
        state.add_diagnostic("detected_separator", t"The columns were split at {_UNUSUAL_SEPARATOR_NAMES[separator]}.")
    if (converted := convert_single_quotes(body := data[offset:], separator)) is not body:
        data, offset = converted, 0
    del body, converted
    if separator == WHITESPACE:
        limits.check_shape(0, min((len(line.split()) for line in lines[-5:]), default=0))
        data, offset, separator = convert_to_tabs(data[offset:], line_number), 0, "\t"
    elif re.search(re.escape(separator.encode()) + b' +"', b"".join(lines)):
        data, offset = strip_spaces_before_quotes(data[offset:], separator), 0

    head = parse_head(data, offset, line_number, separator)
    header, body_index = find_table_start(head.rows, head.line_numbers, "line", state)
    rows = [row for row in head.rows[body_index:] if any(map(strip_cell, row))]
    width = _get_modal_width(rows) if header is None else len(header)
    limits.check_shape(0, width)
    if header is not None and rows:
        header = _resize_header(header, rows, head.line_numbers[body_index], state)
        width = len(header)
    if width == 1 and header and (candidate := re.search("[,;|~^\t]", header[0])):
        state.add_diagnostic(
            "single_column",
            t"The table has one column, whose name holds “{candidate[0]}”. If that separates columns, choose it as the "
            t"separator, and remove any quotation marks around whole lines.",
        )
    raw_table = parse_body(data, head.offsets[body_index], head.line_numbers[body_index], separator, width, rows)
    raw_table.header = header
    return raw_table


def _get_modal_width(rows: Rows) -> int:
    return Counter(len(row) for row in [row for row in rows if len(row) > 1] or rows).most_common(1)[0][0]


def _resize_header(header: list[str], rows: Rows, line_number: int, state: ReadState) -> list[str]:
    """Resize `header` to the modal width of `rows`. Raise InputError if the difference indicates shifted cells."""
    width = _get_modal_width(rows)
    modal_rows = [row for row in rows if len(row) == width]
    if width <= len(header):
        return header if get_nonblank_cells(header[width:]) or len(modal_rows) < len(rows) else header[:width]
    if any(len(row) == len(header) > 1 for row in rows):
        return header
    if not any(get_nonblank_cells(row[len(header) :]) for row in modal_rows):  # trailing separators
        return header + [""] * (width - len(header))
    if all(map(_is_split_at_escaped_quote, modal_rows)):
        raise InputError(
            f'From line {line_number} on, quotation marks inside cells are escaped as \\", which is not supported.',
            'Save the file with them doubled (""), or as Excel or Parquet.',
        )
    if (
        width == len(header) + 1
        and _are_row_names([strip_cell(row[0]) for row in modal_rows])
        and not (state.resolved.separator == "," and _has_split_numbers(modal_rows))
    ):
        state.add_diagnostic(
            "row_names", t"The header is one name short, so the first column was read as the rows’ names."
        )
        return ["", *header]
    raise InputError(
        f"From line {line_number} on, rows have {width:,} cells, but the header has {len(header):,}.",
        "Check the separator and the header row, and quote the cells that contain the separator.",
    )


def _is_split_at_escaped_quote(row: list[str]) -> bool:
    """A backslash-escaped quote ends the quoted cell early, which leaves the closing quote in a later cell."""
    return any(
        "\\" in cell and any(later.endswith('"') for later in row[index + 1 :]) for index, cell in enumerate(row)
    )


def _are_row_names(cells: list[str]) -> bool:
    if len(set(cells)) < len(cells):
        return False
    if all(cell.isdecimal() for cell in cells):
        numbers = [int(cell[:18]) for cell in cells]
        # R keeps the original row numbers of a shuffled or sorted table.
        return len(numbers) >= 20 or all(previous < current for previous, current in pairwise(numbers))
    return not any(is_number_or_date(cell) and "-" not in cell[1:] for cell in cells)


def _has_split_numbers(rows: Rows) -> bool:
    """Unquoted, 138,050 is split into two cells, the second with a leading zero."""
    pairs = (pair for row in rows for pair in pairwise(row[1:100]))
    return any(left.isdigit() and re.match("0[0-9]", right) for left, right in pairs)
