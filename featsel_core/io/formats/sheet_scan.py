"""Scans of a workbook that run before a sheet is loaded, for its size and for what the loader does not report.

A sheet is loaded as a dense array with a copy of the string in each cell, so one distant cell or one long shared
string in a small file could allocate hundreds of gigabytes.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

import numpy as np
lazy import xlrd

from featsel_core.base.errors import InputError
from featsel_core.io import limits

type Cell = tuple[int, int]  # the 0-based row and column
type CellRange = tuple[Cell, Cell]  # inclusive

# A self-closing cell element holds only a format, and is not loaded.
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c(?: [^<>]*?)? r=["']([A-Z]{1,3})([0-9]{1,10})["'][^<>/]*>""")
_XLSX_ROW_NUMBER = re.compile(rb"""row(?: [^<>]*?)? r=["']([0-9]{1,10})""")
_XLSX_SHARED_CELL = re.compile(rb"""t=["']s["'](?:[^<>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<)?""")
_XLSX_SHARED_STRING = re.compile(rb"<(?:\w+:)?si(?=[\s/>])")
_XLSX_FORMULA_TAG = re.compile(rb"</f>|<f [^<>]*/>|:f>")
_XLSX_FORMULA = re.compile(
    rb"""<(?:\w+:)?c(?= [^<>]*?\br=["']([A-Z]{1,3})([0-9]{1,10}))([^<>]*)>\s*"""
    rb"<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[^<>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_XLSX_RECALCULATE = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_MAX_MANIFEST_BYTES = 2**24
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^>]*)>")
_ODS_COUNT = re.compile(rb"""number-(rows-spanned|columns-spanned|\w+-repeated)=["']([0-9]{1,12})""")
_ODS_SPACES = re.compile(rb"""text:c=["']([0-9]{1,12})""")
# The smallest record that refers to a shared string, and the UTF-8 size of the longest string.
_XLS_CELL_BYTES, _XLS_MAX_STRING_BYTES = 14, 3 * 2**16


@dataclass
class SheetScan:
    merged_ranges: list[CellRange] | None = None  # None if the loader reports them
    uncached_formulas: list[Cell] = field(default_factory=list)


class XlsxScanner:
    """Charges `budget` for the text of each scanned sheet."""

    def __init__(self, archive: zipfile.ZipFile, budget: limits.ExpansionBudget) -> None:
        self._archive, self._budget = archive, budget
        self._members = {name.lower(): name for name in archive.namelist()}
        manifest = self._read_manifest("xl/workbook.xml")
        relations = ElementTree.fromstring(self._read_manifest("xl/_rels/workbook.xml.rels"))
        paths = {
            relation.get("Id"): "xl/" + relation.get("Target", "").lower().removeprefix("/").removeprefix("xl/")
            for relation in relations
        }
        self._sheet_paths = {
            sheet.get("name"): paths[value]
            for sheet in ElementTree.fromstring(manifest).iterfind(".//{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }
        self._needs_recalculation = bool(_XLSX_RECALCULATE.search(manifest))
        path = next((path for path in self._members if path.endswith("/sharedstrings.xml")), None)
        self._string_sizes = _measure_shared_strings(self._open(path)) if path else np.zeros(1, np.int64)

    def _open(self, path: str) -> IO[bytes]:
        return self._archive.open(self._members[path])

    def _read_manifest(self, path: str) -> bytes:
        return self._open(path).read(_MAX_MANIFEST_BYTES)

    def scan_sheet(self, name: str) -> SheetScan:
        row_count = column_count = 0
        empty_results: list[Cell] = []
        zero_results: list[Cell] = []
        has_results = not self._needs_recalculation
        for block in _read_xml_blocks(self._open(self._sheet_paths[name]), b"c>"):
            if cells := _XLSX_CELL.findall(block):
                row_count = max(row_count, *map(int, {row for _, row in cells}))
                column_count = max(column_count, *map(_parse_column_letters, {letters for letters, _ in cells}))
            cell_count = _count_cells(block)
            self._budget.charge(2 * limits.BYTES_PER_CELL * cell_count)
            if cell_count > len(cells):  # a row or cell without a reference follows the previous one
                row_count = max([row_count, *map(int, _XLSX_ROW_NUMBER.findall(block))])
                rows = re.split(rb"<(?:\w+:)?row[\s/>]", block)
                row_count += len(rows) - len(_XLSX_ROW_NUMBER.findall(block)) - 1
                column_count = max(column_count, *(_count_cells(row) for row in rows))
            limits.check_sheet_shape(row_count, column_count)
            for index, count in Counter(_XLSX_SHARED_CELL.findall(block)).items():
                size = self._string_sizes.take(int(index), mode="clip") if index else self._string_sizes.max()
                self._budget.charge(count * int(size))
            formulas = _XLSX_FORMULA.findall(block) if _XLSX_FORMULA_TAG.search(block) else []
            for letters, row, attributes, result in formulas:
                if not result and b"str" not in attributes.lower():  # an empty string is a result
                    empty_results.append((int(row) - 1, _parse_column_letters(letters) - 1))
                elif result == b"0" and not has_results:
                    zero_results.append((int(row) - 1, _parse_column_letters(letters) - 1))
                else:
                    has_results = True
        # XlsxWriter stores 0 for every formula, and asks the spreadsheet to recalculate.
        return SheetScan(uncached_formulas=empty_results if has_results else empty_results + zero_results)


def _count_cells(xml: bytes) -> int:
    return xml.count(b"</c>") + xml.count(b":c>")


def _read_xml_blocks(stream: IO[bytes], terminator: bytes = b">") -> Iterator[bytes]:
    """Yield blocks that end in `terminator` where possible, so that no element of interest is split."""
    remainder = b""
    while block := stream.read(2**22):
        block = remainder + block
        complete, suffix, remainder = block.rpartition(terminator if terminator in block else b">")
        yield complete + suffix if suffix else remainder
        remainder = remainder if suffix else b""
    yield remainder


def _measure_shared_strings(stream: IO[bytes]) -> np.ndarray:
    """Return an upper bound on the size of each string: its element, less the shortest possible tags."""
    starts, offset = [], 0
    for block in _read_xml_blocks(stream):
        starts.append(offset + np.fromiter((match.start() for match in _XLSX_SHARED_STRING.finditer(block)), np.int64))
        offset += len(block)
    sizes = np.diff(np.concatenate([*starts, [offset, offset]]))
    return np.maximum(0, sizes - len("<si><t></t></si>"))


def _parse_column_letters(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def scan_ods(stream: IO[bytes], budget: limits.ExpansionBudget) -> list[SheetScan]:
    """All sheets of an .ods file are loaded together, so their row counts are summed."""
    scans: list[SheetScan] = []
    merged_ranges: list[CellRange] = []
    uncached_formulas: list[Cell] = []
    row = column = last_row = column_count = previous_row_count = copy_count = 0
    row_repeat = 1
    for block in _read_xml_blocks(stream):
        parts = _ODS_TAG.split(block)
        budget.charge(_measure_ods_text(parts[0], copy_count))
        for tag, attributes, content in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
            counts = dict(_ODS_COUNT.findall(attributes)) if b"number-" in attributes else {}
            copy_count = 0
            if tag == b"table":
                previous_row_count, row, last_row = previous_row_count + last_row, 0, 0
                merged_ranges, uncached_formulas = [], []
                scans.append(SheetScan(merged_ranges, uncached_formulas))
            elif tag == b"table-row":
                row_repeat = int(counts.get(b"rows-repeated", 1))
                row, column = row + row_repeat, 0
            else:
                cell, repeat = (row - row_repeat, column), int(counts.get(b"columns-repeated", 1))
                column += repeat
                height, width = int(counts.get(b"rows-spanned", 1)), int(counts.get(b"columns-spanned", 1))
                if height * width > 1:
                    merged_ranges.append((cell, (cell[0] + height - 1, cell[1] + width - 1)))
                if b"value" in attributes:
                    last_row, column_count, copy_count = row, max(column_count, column), repeat * row_repeat
                    if copy_count > 1 or b"text:c" in content:
                        text = content + attributes if b"string-value" in attributes else content
                        budget.charge(_measure_ods_text(text, copy_count))
                elif b":formula=" in attributes and b"<text:p" not in content:
                    uncached_formulas.append(cell)
        limits.check_sheet_shape(previous_row_count + last_row, column_count)
    return scans


def _measure_ods_text(content: bytes, copy_count: int) -> int:
    """Return the bytes that `copy_count` copies of a cell add to the size of its XML."""
    return max(0, copy_count - 1) * len(content) + copy_count * sum(map(int, _ODS_SPACES.findall(content)))


def scan_xls(data: bytes, budget: limits.ExpansionBudget) -> None:
    """Charge `budget` for the strings of all sheets. xlrd holds a shared string once, however many cells use it."""
    if len(data) // _XLS_CELL_BYTES * min(3 * len(data), _XLS_MAX_STRING_BYTES) <= budget.max_bytes:
        return
    try:
        with xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), on_demand=True, ragged_rows=True) as book:
            sizes = [
                sum(len(cell) for row in range(sheet.nrows) for cell in sheet.row_values(row) if isinstance(cell, str))
                for sheet in book.sheets()
            ]
    except Exception:  # xlrd raises built-in exceptions of many types for a corrupt file
        raise InputError(
            "The file is password-protected, corrupt or not a workbook.", "Save it as .xlsx or CSV, without a password."
        ) from None
    budget.charge(sum(sizes))
