"""Separator detection, and parsing of the first rows of a text file."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from featsel_core.io.cells import Rows, classify_cell, get_nonblank_cells, is_number_or_date
from featsel_core.io.layout.header import MAX_HEAD_ROWS

WHITESPACE = " "
LINE_PATTERN = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# In order of preference: a comma or a space is more likely than the others to be part of a cell.
_CANDIDATES = ("\t", ";", "|", ",", WHITESPACE)
_MAX_HEAD_BYTES = 2**19
_MIN_HEAD_LINES = 12
_MAX_SCORED_LINE_BYTES = 20_000


@dataclass(frozen=True)
class Head:
    rows: Rows
    line_numbers: list[int]  # the 1-based start of each row, and of the row after the last
    offsets: list[int]  # the same positions in bytes


def read_head_lines(data: bytes, offset: int) -> list[bytes]:
    lines = []
    for match in islice(LINE_PATTERN.finditer(data, offset), MAX_HEAD_ROWS):
        lines.append(match[0])
        if match.end() - offset > _MAX_HEAD_BYTES and len(lines) >= _MIN_HEAD_LINES:
            break
    return lines


def parse_head(data: bytes, offset: int, line_number: int, separator: str) -> Head:
    lines = read_head_lines(data, offset)
    reader = csv.reader((line.decode() for line in lines), delimiter=separator)
    head = Head([], [line_number], [offset])
    with suppress(csv.Error):  # a cell can exceed the csv module's field size limit, which Arrow does not have
        for row in reader:
            row_lines = lines[head.line_numbers[-1] - line_number : reader.line_num]
            head.rows.append(row)
            head.offsets.append(head.offsets[-1] + sum(map(len, row_lines)))
            head.line_numbers.append(line_number + reader.line_num)
    return head


def detect_separator(lines: list[bytes]) -> str:
    """Return the candidate that gives the most rows of equal width and leaves no other candidate inside cells."""
    decoded_lines = (line[:_MAX_SCORED_LINE_BYTES].decode(errors="ignore").strip("\r\n") for line in lines)
    texts = [text for text in decoded_lines if text.strip()]
    texts = [text for text in texts if not text.startswith("#")] or texts
    if _is_single_column(texts):
        return ";"
    is_truncated = any(len(line) > _MAX_SCORED_LINE_BYTES for line in lines)
    scores = {
        separator: _score_separator(texts, separator, is_truncated)
        for separator in _CANDIDATES
        if any(separator in text for text in texts)
    }
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best, 0) > 0:
        return best
    return next((separator for separator in ",;\t|" if separator not in scores), ",")


def _is_single_column(texts: list[str]) -> bool:
    """Whether `texts` are one name followed by numbers that contain commas."""
    if len(texts) < 2 or re.search("[,;\t|]", texts[0]) or classify_cell(texts[0]) != "text":
        return False
    has_commas = any("," in text for text in texts)
    return has_commas and all(classify_cell(text) in ("number", "missing") for text in texts[1:])


def _score_separator(texts: list[str], separator: str, is_truncated: bool) -> float:
    lines = [(text.strip() if separator == WHITESPACE else text) + "\n" for text in texts]
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # an unclosed quote
        rows = [text.split(separator) for text in texts]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, modal_count = widths.most_common(1)[0]
    split_count = widths.total()
    cells = get_nonblank_cells([cell for row in [row for row in rows if len(row) == width][-4:] for cell in row[:12]])
    unsplit_cell_count = sum(
        bool(re.search("[\t;|,]", cell.replace(separator, ""))) and not is_number_or_date(cell) for cell in cells
    )
    if separator == WHITESPACE:
        # Prose has spaces too, so nearly all rows must split, to equal widths or into some numbers or dates.
        is_table = split_count > 0.8 * len(rows) and (modal_count == len(rows) or any(map(is_number_or_date, cells)))
        score = 0.5 * is_table
    elif split_count < 0.3 * len(rows) and len(rows[-1]) == len(rows[0]) == 1:
        return 0
    else:
        score = ((split_count if is_truncated else modal_count) / len(rows) + split_count / len(rows)) / 2
    return score * (1 - 0.75 * unsplit_cell_count / max(1, len(cells)))
