"""Parsing of Weka's ARFF format, dense or sparse, into a RawTable."""

import re

import numpy as np
import pyarrow as pa

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.io import limits
from featsel_core.io.cells import format_excerpt
from featsel_core.io.formats.decoding import convert_to_utf8
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

_QUOTED = r"""'(?:[^'\\]++|\\.|'')*+'|"(?:[^"\\]++|\\.|"")*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
# A cell with its optional sparse index, or a comment that takes the rest of the line.
_CELL = re.compile(rf"%.*|(?:^|[,\t])\s*+((?:[0-9]++ ++)?+(?:{_QUOTED})|(?:[^,\t% ]++|(?<! )%| ++(?!%))*+)")
_ESCAPES = frozendict(n="\n", t="\t", r="\r")


def read_arff(data: bytes, state: ReadState, context: ExecutionContext) -> RawTable:
    budget = limits.ExpansionBudget(len(data), context.limits.max_decompressed_bytes)
    stripped_lines = (line.decode().strip() for line in convert_to_utf8(data, state).splitlines())
    lines = ((number, line) for number, line in enumerate(stripped_lines, 1) if line and line[0] != "%")
    names, defaults = [], []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.fullmatch(line):
            if match[2].lower().startswith("relational"):
                raise InputError(f"The attribute on line {number} is relational.", "Save a flat table.")
            names.append(_unquote(match[1]))
            # A sparse row omits zeros, and the first level of a nominal attribute.
            defaults.append(_unquote(_split_cells(match[2].strip("{}"))[0]) if match[2].startswith("{") else "0")
    data_lines = dict(lines)
    if not (names and data_lines):
        raise InputError("The ARFF file has no attributes, or no rows after @data.", "Export it again with its data.")
    limits.check_shape(len(data_lines), len(names))
    limits.check_record_shape(len(data_lines), len(names))
    budget.charge(sum(line[0] == "{" for line in data_lines.values()) * sum(map(len, defaults)))
    context.report_progress(0.3, "Splitting the rows")
    rows = [_parse_row(line, number, defaults) for number, line in data_lines.items()]
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*rows, strict=True)]
    state.resolve_settings(separator=",")
    return RawTable(names, columns, np.array(list(data_lines)))


def _split_cells(line: str) -> list[str]:
    return [match[1].strip() for match in _CELL.finditer(line) if match[1] is not None] or [""]


def _unquote(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return "" if cell == "?" else cell
    return re.sub(
        rf"\\(.)|{cell[0]}({cell[0]})", lambda match: match[2] or _ESCAPES.get(match[1], match[1]), cell[1:-1]
    )


def _parse_row(line: str, line_number: int, defaults: list[str]) -> list[str]:
    if line[0] != "{":
        cells = list(map(_unquote, _split_cells(line)))
        if len(cells) == len(defaults) or cells[len(defaults) :] == [""]:
            return cells[: len(defaults)]
    else:
        cells, entries = defaults.copy(), filter(None, _split_cells(line[1:].rpartition("}")[0]))
        for index, _, cell in (entry.partition(" ") for entry in entries):
            if not (index.isdecimal() and len(index) < 9 and int(index) < len(cells)):
                break
            cells[int(index)] = _unquote(cell.strip())
        else:
            if "}" in line:
                return cells
    raise InputError(
        f"The row on line {line_number} does not match the {format_count(len(defaults), 'attribute')}: "
        f"{format_excerpt([line])}.",
        "Correct or remove the row.",
    )
