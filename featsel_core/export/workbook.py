"""The workbook renderer: a summary sheet, and one sheet per table. It writes no formula."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from featsel_core.base.formatting import format_number
from featsel_core.export.analysis import Analysis
from featsel_core.export.chapters import Chapter, build_chapters
from featsel_core.presentation.blocks import Block, ErrorBlock, NamesBlock, NotesBlock, TableBlock, TextBlock
from featsel_core.presentation.headings import get_export_title
from featsel_core.runtime.context import Progress, create_context

SUMMARY_WIDTH = 130
MAX_COLUMN_WIDTH = 50

# A p-value below the range of a float is stored as 0, and its logarithm is in the next column.
_P_VALUE_FORMAT = '[=0]"< 1E-300";[<0.0001]0.0E+00;0.0000'


def workbook_bytes(analysis: Analysis, *, progress: Progress = None) -> bytes:
    """Return an .xlsx file. Numbers are stored unrounded."""
    context = create_context(progress)
    chapters = build_chapters(analysis, context)
    tables = [block for chapter in chapters for block in chapter.blocks if isinstance(block, TableBlock)]
    buffer = io.BytesIO()
    # in_memory keeps the user's data out of the temporary directory.
    with Workbook(buffer, {"in_memory": True}) as workbook:
        _write_summary(workbook, chapters)
        for table in tables:
            context.report_progress(0.97, "Writing the workbook")
            _write_table(workbook, table)
    return buffer.getvalue()


def _write_summary(workbook: Workbook, chapters: Sequence[Chapter]) -> None:
    sheet = workbook.add_worksheet("Summary")
    title_format = workbook.add_format({"valign": "top", "bold": True})
    text_format = workbook.add_format({"valign": "top", "text_wrap": True})
    sheet.set_column(0, 0, 18)
    sheet.set_column(1, 1, SUMMARY_WIDTH)
    row = 0
    for chapter in chapters:
        sheet.write_string(row, 0, chapter.title, title_format)
        for line in (line for block in chapter.blocks for line in _get_summary_lines(block)):
            _write_text(sheet, row, 1, line, text_format)
            row += 1
        row += 1


def _get_summary_lines(block: Block) -> Iterator[str]:
    if isinstance(block, TextBlock | ErrorBlock) and block.text:
        yield block.text
    elif isinstance(block, NotesBlock):
        yield from block.sentences
    elif isinstance(block, NamesBlock):
        yield f"{block.title} ({len(block.names):,}): {' · '.join(block.names) or 'none'}"
    elif isinstance(block, TableBlock):
        yield f"See the sheet “{block.title}”. {block.caption}".strip()


def _write_table(workbook: Workbook, table: TableBlock) -> None:
    sheet, frame = workbook.add_worksheet(table.title), table.frame
    header_format = workbook.add_format({"bold": True, "bottom": 1})
    for column_index, (name, column) in enumerate(frame.items()):
        heading = str(name) if table.has_user_headings else get_export_title(str(name), **table.headings)
        cell_format = workbook.add_format(
            {"num_format": _P_VALUE_FORMAT if heading == "p-value" else _choose_number_format(column)}
        )
        _write_text(sheet, 0, column_index, heading, header_format)
        for row, value in enumerate(column.tolist(), 1):
            _write_cell(sheet, row, column_index, value, cell_format)
        max_text_length = column.astype("str").str.len().max() if column.dtype.kind == "O" else 0
        width = max(len(heading) + 2, 10, max_text_length if max_text_length > 0 else 0) + 2
        sheet.set_column(column_index, column_index, min(width, MAX_COLUMN_WIDTH))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)


def _choose_number_format(column: pd.Series) -> str:
    """Use fixed decimals, which align, unless they would display a nonzero value as 0."""
    if column.dtype.kind != "f" or not (column % 1).any():
        return "General"
    magnitudes = column.abs()
    if magnitudes[magnitudes > 0].min() < 0.001 or magnitudes.max() >= 1e9:
        return "General"
    return "#,##0.0" if magnitudes.min() >= 100 else "0.0000"


def _write_cell(sheet: Worksheet, row: int, column: int, value: Any, cell_format: Any) -> None:
    if pd.isna(value) or value == "":
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, str):
        _write_text(sheet, row, column, value)
    elif math.isinf(value):
        sheet.write_string(row, column, format_number(value))
    else:
        sheet.write_number(row, column, value, cell_format)


def _write_text(sheet: Worksheet, row: int, column: int, text: str, cell_format: Any = None) -> None:
    # XlsxWriter would copy a string of this form into the file as XML.
    is_like_rich_text = text.startswith("<r>") and text.endswith("</r>")
    sheet.write_string(row, column, text + " " * is_like_rich_text, cell_format)
