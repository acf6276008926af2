"""Detection of titles, the header and subheaders in the first rows of a file or sheet."""

import re
from itertools import pairwise

from featsel_core.base.errors import InputError
from featsel_core.io.cells import Rows, classify_cell, format_excerpt, get_nonblank_cells, is_number_or_date, strip_cell
from featsel_core.io.layout.body_profile import MAX_SAMPLE_COLUMNS, BodyProfile, profile_body
from featsel_core.io.layout.group_header import join_header_rows
from featsel_core.io.layout.second_table import check_head
from featsel_core.io.table import ReadState

MAX_HEAD_ROWS = 200
_MAX_TITLE_ROWS = 60
_MAX_SUBHEADER_ROWS = 10
_MAX_GROUP_ROWS = 3
_HORIZONTAL_RULE = re.compile(r"[-=+: ]{3,}")
_UNIT = re.compile(r"[(\[].*[)\]]|\D+|[^\s\d]+[23]")


def find_table_start(
    rows: Rows, line_numbers: list[int], line_noun: str, state: ReadState
) -> tuple[list[str] | None, int]:
    """Return the header (None if there is none), and the index in `rows` of the first data row.

    If `header_row` was requested, `rows` must start at that line.
    """
    header_row = state.requested.header_row
    if header_row and not (rows and get_nonblank_cells(rows[0])):
        raise InputError(
            f"The header row is set to {header_row}, but there are no names on {line_noun} {header_row}.",
            "Choose another header row.",
        )
    if not any(map(get_nonblank_cells, rows)):
        raise InputError(
            f"The file is empty, or its first {MAX_HEAD_ROWS} {line_noun}s are.",
            "Export the table again, or set the header row.",
        )
    full_rows, rows = rows, _crop_columns(rows)
    check_head(rows, line_numbers, line_noun)
    indices = [index for index, row in enumerate(rows) if any(map(strip_cell, row))]
    body = profile_body(rows)
    first = indices[0] if header_row is not None else _find_first_table_row(rows, indices, body)
    header, last = full_rows[first], first
    if header_row != 0:
        header, first, last = _extend_header(full_rows, rows, first, body)
    location = f"{line_noun} {line_numbers[first]}"
    if indices[0] < first:
        excerpt = format_excerpt(rows[indices[0]])
        state.add_diagnostic(
            "title_rows",
            t"The table was taken to start on {location}. The text above it, from {excerpt:cell} on, was left out.",
        )
    later_indices = [index for index in indices if index > last]
    if last > first:
        has_header = True
        extent = f"{line_noun}s {line_numbers[first]} to {line_numbers[last]}"
        state.add_diagnostic("two_row_header", t"The names on {extent} were joined: each starts with its group.")
    elif header_row is not None:
        has_header = header_row > 0
    elif not (has_header := not later_indices or _is_header(rows[first], body, rows[later_indices[0] :], state)):
        state.add_diagnostic("no_header", t"There seems to be no header, so {location} was read as data.")
    state.resolve_settings(header_row=line_numbers[first] if has_header else 0)
    if not has_header:
        return None, first
    header_end = last
    for index in later_indices[:-1][:_MAX_SUBHEADER_ROWS]:
        if not (_is_label_row(rows[index], body) or (last == header_end and _is_subheader(rows[index], body))):
            break
        location, excerpt = f"{line_noun} {line_numbers[index]}", format_excerpt(rows[index])
        state.add_diagnostic(
            "subheader",
            t"Below the header, {location} holds units, labels or a rule, and was left out: {excerpt:cell}.",
        )
        last = index
    return header, last + 1


def _extend_header(full_rows: Rows, rows: Rows, index: int, body: BodyProfile) -> tuple[list[str], int, int]:
    """Join row `index` with adjacent rows of group names or names. Return the names and the first and last index."""
    header, first, last = full_rows[index], index, index

    def has_names(row: list[str]) -> bool:
        cells = [strip_cell(row[column]) for column in body.typed_columns if column < len(row)]
        has_years = all(map(_is_year, cells)) and len(set(cells)) < len(cells) and not _is_year_column(body)
        has_words = len(body.get_mismatched_cells(row)) > 1 and not body.has_matching_cell(row)
        return (has_years or has_words) and (not body.has_recurring_level(row) and not _is_horizontal_rule(row))

    for _ in range(_MAX_GROUP_ROWS):
        if (
            last + 2 < len(rows)
            and has_names(rows[last + 1])
            and (names := join_header_rows(header, full_rows[last + 1]))
        ):
            header, last = names, last + 1
        elif first and (last > first or not body.typed_columns or has_names(rows[first])):
            if not (names := join_header_rows(full_rows[first - 1], header)):
                break
            header, first = names, first - 1
    return header, first, last


def _is_year_column(body: BodyProfile) -> bool:
    return all(all(map(_is_year, body.get_column(index))) for index in body.typed_columns)


def _crop_columns(rows: Rows) -> Rows:
    """Limit wide rows to MAX_SAMPLE_COLUMNS cells, starting at the first non-empty column."""
    start = 0
    if any(len(row) > MAX_SAMPLE_COLUMNS for row in rows):
        start = min(next(index for index, cell in enumerate(row) if cell) for row in rows if any(row))
    return [row[start : start + MAX_SAMPLE_COLUMNS] for row in rows]


def _find_first_table_row(rows: Rows, nonblank_indices: list[int], body: BodyProfile) -> int:
    """Metadata and group-name rows can have several cells, but the header below them has more distinct names."""
    first = next((index for index in nonblank_indices if not _is_title(rows[index], body)), nonblank_indices[0])
    max_name_count = _count_names(rows[first], body)
    data_row_count = 0
    for previous, index in pairwise([index for index in nonblank_indices if index >= first][:_MAX_TITLE_ROWS]):
        row = rows[index]
        name_count, follows_blank = _count_names(row, body), index > previous + 1
        has_more_names = name_count > max_name_count
        if not body.typed_columns:
            is_header = has_more_names and (follows_blank or len(rows[previous]) < body.width - 1)
        elif body.is_header_like(row):
            is_tied = name_count == max_name_count and row != rows[first]
            is_preferred = has_more_names or (is_tied and (follows_blank or _is_preamble(rows[first], row)))
            is_header = is_preferred and not _is_unit_row(row) and not body.has_recurring_level(row)
        else:
            is_header = has_more_names and max_name_count < body.nonblank_width and _is_year_header(row, body)
            cell_count = len(get_nonblank_cells(row))
            data_row_count += cell_count >= body.nonblank_width - 1 > 1 or cell_count == body.nonblank_width
        if is_header and not _is_horizontal_rule(row):
            first = index
        if data_row_count >= 3:
            break
        max_name_count = max(max_name_count, name_count)
    return first


def _is_preamble(row: list[str], next_row: list[str]) -> bool:
    """Whether `row` is a comment, metadata such as “Author:,Kim”, or a sentence that was split at its commas."""
    if row[0].startswith("#") or strip_cell(row[0]).endswith(":"):
        return not next_row[0].startswith("#") and len(strip_cell(row[0])) > 1
    if len(row) == 2 and is_number_or_date(row[1]):
        return not _is_year(strip_cell(row[1]))
    return all(cell.startswith(" ") for cell in row[1:]) and not any(cell.startswith(" ") for cell in next_row)


def _is_year_header(row: list[str], body: BodyProfile) -> bool:
    has_years = all(index < len(row) and _is_year(strip_cell(row[index])) for index in body.typed_columns)
    return has_years and _is_numeric_header(row, body)


def _count_names(row: list[str], body: BodyProfile) -> int:
    return 0 if get_nonblank_cells(row[body.width :]) else len(set(get_nonblank_cells(row)))


def _is_title(row: list[str], body: BodyProfile) -> bool:
    cells = get_nonblank_cells(row)
    if cells[0].startswith(("# ", "##", "```")) and (len(row) != body.width or len(cells) == 1):
        return True
    if _is_horizontal_rule(row):
        return True
    if body.nonblank_width == body.width == len(row) == 2 and strip_cell(row[1]):  # an unnamed index and one name
        return False
    if body.has_matching_cell(row) and not body.get_mismatched_cells(row) and len(row) == body.width and len(cells) > 1:
        return False
    return len(cells) < min(2, body.nonblank_width) or 2 * len(cells) < body.nonblank_width


def _is_header(row: list[str], body: BodyProfile, later_rows: Rows, state: ReadState) -> bool:
    if body.get_mismatched_cells(row) or len(row) == body.width - 1:
        return True
    if body.typed_columns:
        if not body.has_matching_cell(row):
            return any(classify_cell(cell) == "text" for cell in row)
        if is_numeric_header := _is_numeric_header(row, body):
            state.add_diagnostic(
                "numeric_header", t"The numbers in the first row of the table were read as the columns’ names."
            )
        return is_numeric_header
    # If all columns are text, a name is a cell that does not recur in its column.
    other_rows = [other for other in later_rows if other != row]
    recurring_count = sum(
        any(other[index : index + 1] == [cell] for other in other_rows) for index, cell in enumerate(row) if cell
    )
    return 2 * recurring_count <= len(get_nonblank_cells(row))


def _is_numeric_header(row: list[str], body: BodyProfile) -> bool:
    """Numeric names (years, wavelengths, 0, 1, 2 …) are strictly monotonic and differ in form from their columns."""
    cells = {
        index: strip_cell(row[index]) for index in body.typed_columns if index < len(row) and strip_cell(row[index])
    }
    if not all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell) for cell in cells.values()):
        return False
    steps = {round(current - previous, 6) for previous, current in pairwise(map(float, cells.values()))}
    if not (all(step > 0 for step in steps) or all(step < 0 for step in steps)):
        return False
    columns = [body.get_column(index) for index in cells]
    if all(map(_is_year, cells.values())):
        return not any(all(map(_is_year, column)) for column in columns)
    has_no_integers = [not any(cell.lstrip("-").isdigit() for cell in column) for column in columns]
    # pandas numbers unnamed columns from 0, and leaves the cell above its index empty.
    is_range = len(cells) > 1 and list(cells.values()) == [str(number) for number in range(len(cells))]
    if is_range and (not strip_cell(row[0]) or (any(has_no_integers) and len(cells) == len(row) > 2)):
        return True
    text_columns = [
        (strip_cell(cell), body.get_column(index)) for index, cell in enumerate(row) if index not in body.typed_columns
    ]
    names_categorical = any(
        cell not in column and 3 * len(set(column)) <= len(column) > 9 for cell, column in text_columns
    )
    if (len(steps) == 1 and len(cells) >= 5) or (names_categorical and len(cells) >= 3):
        return True
    is_integers_above_floats = all(cell.isdigit() for cell in cells.values()) and all(has_no_integers)
    return is_integers_above_floats and len(cells) >= 2 and (len(body.rows) >= 5 or steps == {1})


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(1[89]|20|21)[0-9][0-9]", cell))


def _is_horizontal_rule(row: list[str]) -> bool:
    return all(map(_HORIZONTAL_RULE.fullmatch, get_nonblank_cells(row)))


def _is_unit_row(row: list[str]) -> bool:
    return all(cell[0] in "([" for cell in get_nonblank_cells(row))


def _is_label_row(row: list[str], body: BodyProfile) -> bool:
    """Whether `row` holds survey questions or series codes: text in the typed columns, and no recurring value."""
    labels = [strip_cell(cell) for cell in body.get_mismatched_cells(row)]
    if len(labels) < 2 or not body.is_header_like(row) or body.has_matching_cell(row) or body.has_recurring_level(row):
        return False
    other_cells = {strip_cell(cell) for other in body.rows if other != row for cell in other}
    return other_cells.isdisjoint(labels) and not any(label[0] in "<>≤≥" for label in labels)


def _is_subheader(row: list[str], body: BodyProfile) -> bool:
    if _is_horizontal_rule(row) or (len(body.typed_columns) > 1 and not "".join(get_nonblank_cells(row)).strip("-")):
        return True
    units = [strip_cell(cell) for cell in body.get_mismatched_cells(row)]
    if not units or body.has_matching_cell(row) or not all(map(_UNIT.fullmatch, units)):
        return False
    has_text = any(classify_cell(cell) == "text" for index, cell in enumerate(row) if index not in body.typed_columns)
    return len(units) > 1 or not has_text or _is_unit_row(units)
