"""Detection of a second table below or beside the first."""

import numpy as np
import pyarrow as pa

from featsel_core.base.errors import InputError
from featsel_core.io.cells import Rows, classify_cell, format_excerpt, get_nonblank_cells, is_number_or_date, strip_cell
from featsel_core.io.layout.body_profile import BodyProfile, profile_body
from featsel_core.io.raw_table import RawTable, find_blank_rows, is_empty_column
from featsel_core.io.table import ReadState

# Up to three title rows, the header and one data row.
_LOOKAHEAD_ROWS = 5
# A shorter block above a table is metadata.
_MIN_FIRST_TABLE_ROWS = 8
_MAX_CHECKED_GAPS = 20


def check_head(rows: Rows, line_numbers: list[int], line_noun: str) -> None:
    """Raise InputError if `rows` contain a second table, whose rows would be mistaken for the body of the first."""
    block: Rows = []
    has_values = [any(map(is_number_or_date, row)) for row in rows] if _has_gap(rows) else []
    for index, row in enumerate(rows[: len(has_values)]):
        if len(cells := get_nonblank_cells(row)) > 1:
            block.append(row)
        elif not cells or len(block) > _MIN_FIRST_TABLE_ROWS:
            data_row_count = sum(any(map(is_number_or_date, row)) for row in block[1:])
            is_table = data_row_count >= max(_MIN_FIRST_TABLE_ROWS, len(block) - 2)
            # A few rows may be footnotes. check_body examines them once those are dropped.
            if is_table and not any(map(is_number_or_date, block[0])) and sum(has_values[index:]) > _LOOKAHEAD_ROWS:
                later = [later for later in range(index, len(rows)) if any(map(strip_cell, rows[later]))]
                later_rows = {line_numbers[later]: rows[later] for later in later[:_LOOKAHEAD_ROWS]}
                _check_for_header(later_rows, block[0], profile_body(block), line_noun)
            block = []


def _has_gap(rows: Rows) -> bool:
    return any(len(get_nonblank_cells(row)) < 2 for row in rows[_MIN_FIRST_TABLE_ROWS:])


def check_body(raw_table: RawTable, body: BodyProfile, start_lines: set[int]) -> None:
    """Raise InputError if a second table starts at one of `start_lines`."""
    starts = 1 + np.flatnonzero(np.isin(raw_table.line_numbers[1:], list(start_lines)))
    for start in starts[:_MAX_CHECKED_GAPS].tolist():
        indices = range(start, min(start + _LOOKAHEAD_ROWS, raw_table.row_count))
        rows = {int(raw_table.line_numbers[index]): raw_table.get_row(index) for index in indices}
        _check_for_header(rows, raw_table.header or [], body, raw_table.line_noun)


def _check_for_header(rows: dict[int, list[str]], header: list[str], body: BodyProfile, line_noun: str) -> None:
    """`rows` are keyed by line number. Without a title above it, a copy of `header` continues the first table."""
    items = list(rows.items())
    title_count = next((index for index, (_, row) in enumerate(items) if len(get_nonblank_cells(row)) > 1), len(items))
    if title_count + 1 >= len(items):
        return
    (line_number, row), (_, next_row) = items[title_count : title_count + 2]
    cells = get_nonblank_cells(row)
    if cells == get_nonblank_cells(header) and not title_count:
        return
    mismatch_count, is_all_text = len(body.get_mismatched_cells(row)), set(map(classify_cell, cells)) == {"text"}
    has_next_data = any(map(is_number_or_date, next_row))
    if (mismatch_count > 1 and not body.has_matching_cell(row) and (has_next_data or not title_count)) or (
        is_all_text and has_next_data and (mismatch_count or _has_other_types(next_row, body))
    ):
        raise InputError(
            f"A second table seems to start on {line_noun} {line_number}: {format_excerpt(row)}.",
            f"Save each table separately, or set the header row to {line_number}.",
        )


def _has_other_types(row: list[str], body: BodyProfile) -> bool:
    number_columns = (body.get_column(index) for index, cell in enumerate(row) if is_number_or_date(cell))
    has_number_among_words = any(set(map(classify_cell, column)) == {"text"} for column in number_columns)
    return has_number_among_words or bool(body.get_mismatched_cells(row))


def drop_adjacent_table(raw_table: RawTable, state: ReadState) -> None:
    """Drop the columns right of an empty one, if they are a complete table of another length with its own labels."""
    header, columns = raw_table.header or [], raw_table.columns
    name_counts = np.cumsum([bool(strip_cell(name)) for name in header])
    gaps = (index for index, name in enumerate(header) if name_counts[index] > 1 and not strip_cell(name))
    gap = next((index for index in gaps if is_empty_column(columns[index])), None)
    if gap is None:
        return
    right = [cells for cells in columns[gap:] if not is_empty_column(cells)]
    if len(right) < 2 or not pa.types.is_string(right[0].type):
        return
    all_rows = np.arange(raw_table.row_count)
    left_rows, right_rows = (np.setdiff1d(all_rows, find_blank_rows(part)) for part in (columns[:gap], right))
    if len(right_rows) < 2 or not len(left_rows) or np.ptp(right_rows) >= len(right_rows):
        return
    has_labels = classify_cell(right[0][int(right_rows[0])].as_py() or "") == "text"
    if has_labels and abs(left_rows[-1] - right_rows[-1]) > 1 and not raw_table.ragged_rows:
        state.add_diagnostic(
            "adjacent_table",
            t"A second table stands to the right of the first, from column {gap + 2} on, and was left out.",
        )
        raw_table.header, raw_table.columns = header[:gap], columns[:gap]
