"""Parsing of a workbook (.xlsx, .xls or .ods) into a RawTable."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import python_calamine as calamine

from featsel_core.base.errors import InputError, create_unknown_name_error
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.io import limits
from featsel_core.io.cells import Rows, format_truncated_names
from featsel_core.io.formats.python_values import convert_column, format_cell
from featsel_core.io.formats.sheet_scan import Cell, CellRange, SheetScan, XlsxScanner, scan_ods, scan_xls
from featsel_core.io.layout.header import MAX_HEAD_ROWS, find_table_start
from featsel_core.io.raw_table import RawTable
from featsel_core.io.source import is_zip_archive, open_archive
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

type Scanner = Callable[[str], SheetScan]  # takes the name of a sheet


def read_workbook(data: bytes, state: ReadState, context: ExecutionContext) -> RawTable:
    context.report_progress(0.2, "Opening the workbook")
    budget = limits.ExpansionBudget(len(data), context.limits.max_decompressed_bytes)
    with _open_workbook(data, budget) as (workbook, scan_sheet):
        sheet, scan = _select_sheet(workbook, scan_sheet, state)
    if sheet.start is None:
        raise InputError("It is empty.", "Choose another sheet, or save the table again.")
    limits.check_shape(sheet.height, sheet.width)
    context.report_progress(0.7, "Reading the sheet")
    first_row, first_column = sheet.start
    rows: list[list[Any]] = [[]] * first_row + sheet.to_python(empty_as_none=True)

    def locate_cell(cell: Cell) -> Cell | None:
        row, column = cell[0], cell[1] - first_column
        return (row, column) if first_row <= row < len(rows) and 0 <= column < sheet.width else None

    for row, column in filter(None, map(locate_cell, scan.uncached_formulas)):
        rows[row][column] = None
    merged_ranges = [
        (start, (min(last_row, len(rows) - 1), min(last_column - first_column, sheet.width - 1)))
        for cell, (last_row, last_column) in scan.merged_ranges or ()
        if (start := locate_cell(cell))
    ]
    _fill_merges_down(rows, merged_ranges, budget)
    top = state.requested.header_row - 1 if state.requested.header_row else first_row
    head_row_count = min(MAX_HEAD_ROWS, 2 + 10**5 // sheet.width)
    head = [[format_cell(cell) or "" for cell in row] for row in rows[top : top + head_row_count]]
    _fill_merges_across(head, top, merged_ranges, budget)
    _report_uncached_formulas(scan.uncached_formulas, rows, state)
    header, body_index = find_table_start(head, list(range(top + 1, top + 1 + len(head))), "row", state)
    columns = [convert_column(cells) for cells in zip(*rows[top + body_index :], strict=True)]
    return RawTable(header, columns, np.arange(top + body_index, len(rows)) + 1, "row")


def read_sheet_names(data: bytes, max_decompressed_bytes: int) -> tuple[str, ...]:
    with _open_workbook(data, limits.ExpansionBudget(len(data), max_decompressed_bytes)) as (workbook, _):
        return tuple(sheet.name for sheet in _get_worksheets(workbook))


@contextmanager
def _open_workbook(data: bytes, budget: limits.ExpansionBudget) -> Iterator[tuple[calamine.CalamineWorkbook, Scanner]]:
    """An .xls or .ods file is scanned whole, because opening it loads every sheet."""
    try:
        with ExitStack() as stack:
            scanner, scans = None, []
            if not is_zip_archive(data):
                scan_xls(data, budget)
            else:
                archive = stack.enter_context(open_archive(data, budget.max_decompressed_bytes))
                if "xl/workbook.xml" in archive.namelist():
                    scanner = XlsxScanner(archive, budget)
                if "content.xml" in archive.namelist():
                    scans = scan_ods(archive.open("content.xml"), budget)
            workbook = stack.enter_context(calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)))
            scan_by_name = dict(zip(workbook.sheet_names, scans, strict=False))
            yield workbook, scanner.scan_sheet if scanner else lambda name: scan_by_name.get(name, SheetScan())
    except calamine.PasswordError:
        raise InputError("The workbook is password-protected.", "Save a copy without a password.") from None
    except calamine.CalamineError, OSError, LookupError, ParseError:
        raise InputError("The file is corrupt, truncated or not a workbook.", "Save it as .xlsx or CSV.") from None


def _get_worksheets(workbook: calamine.CalamineWorkbook) -> list[calamine.SheetMetadata]:
    return [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]


def _select_sheet(
    workbook: calamine.CalamineWorkbook, scan_sheet: Scanner, state: ReadState
) -> tuple[calamine.CalamineSheet, SheetScan]:
    """Default to the first visible sheet with at least half the cells of the largest, to skip cover sheets."""
    sheets = _get_worksheets(workbook)
    state.sheets = tuple(sheet.name for sheet in sheets)
    if not sheets:
        raise InputError("The workbook has no worksheet.", "Save the table again.")
    if (requested := state.requested.sheet) is not None and requested not in state.sheets:
        raise create_unknown_name_error(requested, state.sheets, "sheet")
    visible_names = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]
    cell_counts: dict[str, float] = {}
    candidates: list[tuple[calamine.CalamineSheet, SheetScan]] = []
    for name in [requested] if requested is not None else visible_names or state.sheets:
        state.resolve_settings(sheet=name)  # for the message, if this sheet is refused
        scan = scan_sheet(name)
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=scan.merged_ranges is None)
        if scan.merged_ranges is None:
            scan.merged_ranges = sheet.merged_cell_ranges
        cell_counts[name] = _estimate_cell_count(sheet)
        min_count = max(cell_counts.values()) / 2
        candidates = [pair for pair in [*candidates, (sheet, scan)] if cell_counts[pair[0].name] >= min_count]
    selected_name = candidates[0][0].name
    state.resolve_settings(sheet=selected_name)
    if other_names := [name for name, count in cell_counts.items() if count and name != selected_name]:
        state.add_diagnostic(
            "selected_sheet",
            t"The sheet {quote_name(selected_name)} was read, and not {format_truncated_names(other_names)}.",
        )
    return candidates[0]


def _estimate_cell_count(sheet: calamine.CalamineSheet) -> float:
    """Extrapolate the number of non-empty cells from the first 50 rows."""
    rows = sheet.to_python(nrows=50, empty_as_none=True)
    return sum(len(row) - row.count(None) for row in rows) * sheet.height / max(1, len(rows))


def _fill_merges_down(rows: list[list[Any]], merged_ranges: list[CellRange], budget: limits.ExpansionBudget) -> None:
    for (top, column), (bottom, _) in merged_ranges:
        value = rows[top][column]
        budget.charge(max(0, bottom - top) * (limits.BYTES_PER_CELL + len(str(value))))
        for row in rows[top + 1 : bottom + 1]:
            row[column] = value


def _fill_merges_across(head: Rows, top: int, merged_ranges: list[CellRange], budget: limits.ExpansionBudget) -> None:
    """Repeat each group name over its columns. `head` starts at row index `top`; a title stays a single cell."""
    for (first_row, left), (last_row, right) in merged_ranges:
        for row in head[max(0, first_row - top) : max(0, last_row - top + 1)] if right > left else ():
            budget.charge((right - left) * (limits.BYTES_PER_CELL + len(row[left])))
            if left or any(row[right + 1 :]):
                row[left : right + 1] = [row[left]] * (right - left + 1)


def _report_uncached_formulas(cells: list[Cell], rows: list[list[Any]], state: ReadState) -> None:
    if not cells:
        return
    problem = f"{format_count(len(cells), 'formula has', 'formulas have')} no stored result"
    remedy = "Open the workbook in a spreadsheet program, and save it again."
    if len(cells) >= sum(len(row) - row.count(None) for row in rows):
        raise InputError(f"{problem}.", remedy)
    row, column = min(cells)
    state.add_diagnostic(
        "uncached_formulas",
        t"{problem}, starting at row {row + 1} of column {column + 1}. Those cells were read as missing. {remedy}",
    )
