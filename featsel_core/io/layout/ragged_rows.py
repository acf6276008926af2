"""Validation of rows whose cell count differs from the table's column count."""

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.io.cells import classify_cell, format_excerpt, is_number_or_date, strip_cell
from featsel_core.io.layout.body_profile import BodyProfile
from featsel_core.io.layout.footer import FOOTNOTE_PREFIX
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState

_MAX_CHECKED_SHORT_ROWS = 1_000


def check_last_line(raw_table: RawTable, lines_after_blank: set[int]) -> None:
    """Raise InputError if the last line is the only short row and is not a footnote."""
    line_number, width = int(raw_table.line_numbers[-1]), len(raw_table.columns)
    cells = raw_table.ragged_rows.get(line_number)
    if cells is None or len(cells) > width or line_number in lines_after_blank:
        return
    first_cell = strip_cell(cells[0])
    is_sentence = " " in first_cell and classify_cell(first_cell) == "text" and not any(map(is_number_or_date, cells))
    other_rows = (row for number, row in raw_table.ragged_rows.items() if number != line_number)
    if not (is_sentence or FOOTNOTE_PREFIX.match(first_cell) or any(1 < len(row) < width for row in other_rows)):
        raise InputError(
            f"The file seems truncated: its last line, line {line_number}, has {len(cells):,} of {width:,} cells.",
            "Copy or export the file again, or remove that line.",
        )


def resolve_ragged_rows(raw_table: RawTable, body: BodyProfile, state: ReadState) -> None:
    """Drop comment lines, reject long rows, and accept a short row only if its cells match the column types."""
    width, named_width, ragged_rows = len(raw_table.columns), raw_table.named_width, raw_table.ragged_rows
    comment_lines = [
        number
        for number, cells in ragged_rows.items()
        if cells[0].startswith("#") and not body.has_matching_cell(cells)
    ]
    if comment_lines:
        indices = np.searchsorted(raw_table.line_numbers, comment_lines)
        state.add_diagnostic("comment_rows", t"The comments on {raw_table.format_location(indices)} were left out.")
        raw_table.drop_rows(indices)
    short_lines = [number for number, cells in ragged_rows.items() if len(cells) < named_width]
    checked_lines = set(short_lines[:_MAX_CHECKED_SHORT_ROWS])
    for number, cells in ragged_rows.items():
        if len(cells) > width or (number in checked_lines and _is_shifted(cells, body)):
            remedy = "Quote the cell that contains the separator" if len(cells) > width else "Add the missing cells"
            raise InputError(
                f"The row on line {number} has {format_count(len(cells), 'cell')}, but the table has "
                f"{format_count(width, 'column')}: {format_excerpt([' | '.join(cells)])}.",
                f"{remedy}, or remove the row.",
            )
    if short_lines:
        location = raw_table.format_location(np.searchsorted(raw_table.line_numbers, short_lines))
        subject = format_count(len(short_lines), "row ends", "rows end")
        state.add_diagnostic("short_rows", t"{subject} early ({location}). The cells at the end were read as missing.")


def _is_shifted(cells: list[str], body: BodyProfile) -> bool:
    if body.get_mismatched_cells(cells):
        return True
    last_index = len(cells) - 1
    column = body.get_column(last_index)
    is_text_column = last_index not in body.typed_columns and bool(column) and not any(map(is_number_or_date, column))
    return is_text_column and is_number_or_date(cells[last_index])
