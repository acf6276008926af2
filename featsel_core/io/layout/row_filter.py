"""Removal of non-data rows: blank rows, repeated headers, comments and footers. Each adds a diagnostic."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.io.cells import classify_cell, get_nonblank_cells, strip_cell
from featsel_core.io.dtypes.dictionary import PADDING
from featsel_core.io.layout.body_profile import MAX_SAMPLE_COLUMNS, BodyProfile, profile_body
from featsel_core.io.layout.footer import drop_footer, may_have_footer
from featsel_core.io.layout.ragged_rows import check_last_line, resolve_ragged_rows
from featsel_core.io.layout.second_table import check_body, drop_adjacent_table
from featsel_core.io.raw_table import RawTable, find_blank_rows
from featsel_core.io.table import ReadState

_PROFILED_ROW_COUNT = 30
_MAX_INNER_HEADERS = 100


def drop_non_data_rows(raw_table: RawTable, state: ReadState) -> None:
    _check_has_rows(raw_table)
    last_line_number = raw_table.line_numbers[-1]
    drop_adjacent_table(raw_table, state)
    lines_after_blank = _drop_blank_rows(raw_table, state)
    _check_has_rows(raw_table)
    start_lines = lines_after_blank | _find_titles(raw_table) | _find_inner_headers(raw_table)
    if raw_table.ragged_rows or start_lines or may_have_footer(raw_table):
        body = _profile_first_rows(raw_table)
        if raw_table.ends_mid_line and raw_table.line_numbers[-1] == last_line_number:
            check_last_line(raw_table, lines_after_blank)
        if raw_table.ragged_rows or lines_after_blank or may_have_footer(raw_table):
            drop_footer(raw_table, body, lines_after_blank, state)
        check_body(raw_table, body, start_lines)
        resolve_ragged_rows(raw_table, body, state)
    _drop_repeated_headers(raw_table, state)
    _check_has_rows(raw_table)


def _check_has_rows(raw_table: RawTable) -> None:
    if not raw_table.row_count:
        raise InputError("The table has a header but no rows.", "Export it again with its data.")


def _drop_blank_rows(raw_table: RawTable, state: ReadState) -> set[int]:
    """Return the numbers of the lines that follow a blank row, or none if the file is double-spaced."""
    indices = find_blank_rows(raw_table.columns)
    if ragged_rows := raw_table.ragged_rows:
        line_numbers = raw_table.line_numbers[indices].tolist()
        indices = indices[[not get_nonblank_cells(ragged_rows.get(number, [])) for number in line_numbers]]
    if not len(indices):
        return set()
    lines_after_blank = set((raw_table.line_numbers[indices][-1000:] + 1).tolist())
    is_double_spaced = (
        3 * len(indices) > raw_table.row_count and np.count_nonzero(np.diff(indices) == 2) > len(indices) / 2
    )
    is_trailing = indices[0] == raw_table.row_count - len(indices)
    if len(indices) > 2 or not is_trailing:
        subject = format_count(len(indices), "empty row was", "empty rows were")
        state.add_diagnostic("blank_rows", t"{subject} left out ({raw_table.format_location(indices)}).")
    raw_table.drop_rows(indices)
    return set() if is_double_spaced else lines_after_blank


def _drop_repeated_headers(raw_table: RawTable, state: ReadState) -> None:
    """Concatenating files repeats the header among the data rows."""
    names = [strip_cell(name) for name in raw_table.header or ()]
    if not all(pa.types.is_string(cells.type) for cells in raw_table.columns):
        return
    key_index = next((index for index, name in enumerate(names[:20]) if classify_cell(name) == "text"), None)
    if key_index is None or len(names) < 2:
        return
    is_match = pc.equal(pc.utf8_trim(raw_table.columns[key_index], PADDING), names[key_index]).fill_null(False)
    indices = np.flatnonzero(is_match.to_numpy())
    for name, cells in zip(names, raw_table.columns, strict=True):
        if not len(indices):
            return
        indices = indices[[strip_cell(cell or "") == name for cell in cells.take(indices).to_pylist()]]
    if len(indices):
        location = raw_table.format_location(indices)
        state.add_diagnostic("repeated_header", t"The header comes again on {location}, and was left out there.")
        raw_table.drop_rows(indices)


def _profile_first_rows(raw_table: RawTable) -> BodyProfile:
    columns = [
        cells[:_PROFILED_ROW_COUNT].cast(pa.string()).fill_null("").to_pylist()
        for cells in raw_table.columns[:MAX_SAMPLE_COLUMNS]
    ]
    rows = [list(row) for row in zip(*columns, strict=True)]
    line_numbers = raw_table.line_numbers[:_PROFILED_ROW_COUNT].tolist()
    regular_rows = [row for row, number in zip(rows, line_numbers, strict=True) if number not in raw_table.ragged_rows]
    return profile_body([rows[0], *(regular_rows or rows)][: max(3, len(regular_rows) * 2 // 3)])


def _find_titles(raw_table: RawTable) -> set[int]:
    """Return the first lines that have a cell only in the first column."""
    if len(raw_table.columns) < 3:
        return set()
    return set(raw_table.line_numbers[find_blank_rows(raw_table.columns[1:])[:_MAX_INNER_HEADERS]].tolist())


def _find_inner_headers(raw_table: RawTable) -> set[int]:
    """Return the lines with distinct words in every number column."""
    if not all(pa.types.is_string(cells.type) for cells in raw_table.columns):
        return set()
    body = _profile_first_rows(raw_table)
    if len(number_indices := [index for index, kind in body.typed_columns.items() if kind == "number"]) < 2:
        return set()
    is_word = pc.match_substring_regex(raw_table.columns[number_indices[0]], r"^\s*\pL..").fill_null(False)
    lines = set()
    for index in np.flatnonzero(is_word.to_numpy())[:_MAX_INNER_HEADERS].tolist():
        row = raw_table.get_row(index)
        if len(set(body.get_mismatched_cells(row))) == len(body.typed_columns) and not body.has_recurring_level(row):
            lines.add(int(raw_table.line_numbers[index]))
    return lines
