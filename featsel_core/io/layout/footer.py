"""Removal of footnotes, summary statistics and labelled totals below a table."""

import re

import pyarrow.compute as pc

from featsel_core.io.cells import classify_cell, format_excerpt, get_nonblank_cells, is_number_or_date, strip_cell
from featsel_core.io.layout.body_profile import BodyProfile
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState

_MAX_FOOTNOTES = 30
FOOTNOTE_PREFIX = re.compile(
    r"[*†©※#]+ ?\w|```|[-=+]{4}|\(?\d+ rows|(notes?|sources?|quelle|hinweis|출처|자료|주) ?[:)]", re.IGNORECASE
)
_TOTAL_LABEL = re.compile(r"((grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|insgesamt|총?합?계):?", re.IGNORECASE)
_MEAN_LABEL = re.compile(r"(average|mean|mittelwert|평균):?", re.IGNORECASE)
_SUMMARY_LABEL = re.compile(
    rf"{_TOTAL_LABEL.pattern}|{_MEAN_LABEL.pattern}"
    r"|(median|min(imum)?|max(imum)?|s\.?[de]\.?|sem|st(an)?d?(ard)?\.? ?(dev(iation)?|error)?\.?|variance|count|n):?",
    re.IGNORECASE,
)


def may_have_footer(raw_table: RawTable) -> bool:
    cells = get_nonblank_cells(raw_table.get_row(-1))
    is_sparse = len(cells) <= max(1, len(raw_table.columns) // 2) and classify_cell(cells[0]) == "text"
    return is_sparse or bool(_SUMMARY_LABEL.fullmatch(cells[0]) or FOOTNOTE_PREFIX.match(cells[0]))


def drop_footer(raw_table: RawTable, body: BodyProfile, lines_after_blank: set[int], state: ReadState) -> None:
    def drop_with_diagnostic(code: str, subject: str, indices: list[int]) -> None:
        if indices:
            location, excerpt = raw_table.format_location(indices), format_excerpt(raw_table.get_row(indices[0]))
            state.add_diagnostic(code, t"{subject}, on {location}, was left out: {excerpt:cell}.")
            raw_table.drop_rows(indices)

    end = row_count = raw_table.row_count
    tail = range(max(1, row_count - _MAX_FOOTNOTES), row_count)
    # Rows from this index on are detached: a blank row separates them from the data.
    detached_start = next((index for index in tail if raw_table.line_numbers[index] in lines_after_blank), row_count)
    while end - 1 in tail and _is_footnote(raw_table, end - 1, body, is_detached=end - 1 >= detached_start):
        end -= 1
    drop_with_diagnostic("footnotes", "The text below the table", list(range(end, row_count)))
    drop_with_diagnostic("summary_rows", "The summary below the table", _find_summary_rows(raw_table))
    while (last := raw_table.row_count - 1) > 1 and _is_total(
        raw_table, last, body, is_detached=last >= detached_start
    ):
        drop_with_diagnostic("total_row", "The row of totals", [last])


def _find_summary_rows(raw_table: RawTable) -> list[int]:
    """Find rows such as Mean, SD and Max. At least two are required: one alone could be a rating, state or name."""
    labels: dict[int, str] = {}
    for index in range(raw_table.row_count - 1, 1, -1):
        label, *values = get_nonblank_cells(raw_table.get_row(index))
        if not _SUMMARY_LABEL.fullmatch(label) or label in labels.values() or "text" in map(classify_cell, values):
            break
        labels[index] = label
    is_summary = len(labels) > 1 and any(map(_MEAN_LABEL.fullmatch, labels.values()))
    return sorted(labels) if is_summary else []


def _is_footnote(raw_table: RawTable, row_index: int, body: BodyProfile, is_detached: bool) -> bool:
    row = raw_table.get_row(row_index)
    cells = get_nonblank_cells(row)
    column_index = next(index for index, cell in enumerate(row) if strip_cell(cell))
    if classify_cell(cells[0]) != "text" or body.nonblank_width == 1:
        is_outside_table = len(cells) == 1 and column_index >= raw_table.named_width
        return cells[0] == "```" or (is_detached and is_outside_table)
    is_ragged = int(raw_table.line_numbers[row_index]) in raw_table.ragged_rows
    has_prefix = bool(FOOTNOTE_PREFIX.match(cells[0]))
    in_typed_column = column_index in body.typed_columns
    if len(cells) == 1:
        max_space_count = max((cell.count(" ") for cell in body.get_column(column_index)), default=0)
        is_sentence = cells[0].count(" ") > 1 + max_space_count
        return is_detached or has_prefix or is_sentence or in_typed_column or (is_ragged and " " in cells[0])
    has_no_data = bool(body.get_mismatched_cells(row)) and not body.has_matching_cell(row)
    if is_detached or has_prefix:
        return has_no_data or (is_ragged and has_prefix) or (in_typed_column and 2 * len(cells) <= body.nonblank_width)
    return is_ragged and has_no_data and " " in cells[0]


def _is_total(raw_table: RawTable, row_index: int, body: BodyProfile, is_detached: bool) -> bool:
    row = raw_table.get_row(row_index)
    text_indices = [index for index, cell in enumerate(row) if classify_cell(cell) == "text"]
    if len(text_indices) != 1 or get_nonblank_cells(row[: text_indices[0]]) or not any(map(is_number_or_date, row)):
        return False
    label_index = text_indices[0]
    label = strip_cell(row[label_index])
    # In a text column, “Average” may be a rating.
    is_mean = _MEAN_LABEL.fullmatch(label) and (is_detached or label_index in body.typed_columns)
    if not (is_mean or _TOTAL_LABEL.fullmatch(label)):
        return False
    return pc.sum(pc.equal(raw_table.columns[label_index], row[label_index])).as_py() == 1
