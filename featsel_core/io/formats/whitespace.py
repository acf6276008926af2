"""Conversion of whitespace-separated and fixed-width text to tab-separated text, preserving line numbers."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.base.errors import InputError
from featsel_core.io.cells import classify_cell, is_number_or_date

_TOKEN = re.compile(r'(?:"[^"]*")+|[^ \t]+')
_BLOCK_CHARACTERS = 2**22

type Span = tuple[int, int]


def convert_to_tabs(data: bytes, first_line_number: int) -> bytes:
    """Lines above and below the table are not split, so that they are recognised as titles and footnotes."""
    lines = data.decode().replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
    _uncomment_header(lines)
    rows = _split_lines(lines, has_quotes=b'"' in data)
    counts = pc.list_value_length(rows).to_numpy() * np.array([bool(line.strip()) for line in lines])
    if not counts.any():
        return b""
    width = Counter(counts[counts > 0][:1000][::-1].tolist()).most_common(1)[0][0]
    top, bottom = np.flatnonzero(counts == width)[[0, -1]]
    start, stop = _extend_to_blank_lines(counts, top, bottom + 1)
    # A header with width - 1 names belongs to a table with row names.
    top -= top > start and counts[top - 1] == width - 1
    ragged = top + 1 + np.flatnonzero((counts[top + 1 : bottom] != width) & (counts[top + 1 : bottom] > 0))
    if not any(map(is_number_or_date, lines[top].split())):  # lines[top] is the header, so earlier lines are titles
        start = top if not len(ragged) or counts[top] == counts[top + 1] else start
    while stop > bottom + 1 and not any(map(is_number_or_date, lines[stop - 1].split())):
        stop -= 1
    spans = _find_column_spans(lines[start:stop]) if len(ragged) or (start, stop) != (top, bottom + 1) else []
    if len(spans) > max(1, width // 2) and (len(ragged) or len(spans) >= width or top > start):
        block = pa.array(lines[start:stop])
        columns = [pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(block, *span)) for span in spans]
        lines[start:stop] = pc.binary_join_element_wise(*columns, "\t").to_pylist()
    elif len(ragged):
        raise InputError(
            f"Line {first_line_number + ragged[0]} has {counts[ragged[0]]} cells separated by spaces, but most lines "
            f"have {width}.",
            "Correct that line, or save the table with commas or tabs as the separator.",
        )
    else:
        lines[start:stop] = pc.binary_join(rows[start:stop], "\t").to_pylist()
    return "\n".join(lines).encode() + (b"\n" if data.endswith((b"\n", b"\r")) else b"")


def _uncomment_header(lines: list[str]) -> None:
    """NumPy and gnuplot prefix the header with #. Parsed as a name, it would shift the names by one column."""
    body_index = next((index for index, line in enumerate(lines) if not line.startswith("#")), 0)
    cells = _TOKEN.findall(lines[body_index])
    header = lines[body_index - 1][1:]
    if body_index and len(_TOKEN.findall(header)) == len(cells) and any(map(is_number_or_date, cells)):
        lines[body_index - 1] = " " + header


def _split_lines(lines: list[str], has_quotes: bool) -> pa.Array:
    if has_quotes:
        return pa.array([_TOKEN.findall(line) for line in lines], pa.list_(pa.string()))
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(pa.array(lines)))


def _extend_to_blank_lines(cell_counts: np.ndarray, start: int, stop: int) -> Span:
    blank_indices = np.concatenate([[-1], np.flatnonzero(cell_counts == 0), [len(cell_counts)]])
    return int(blank_indices[blank_indices < start][-1]) + 1, int(blank_indices[blank_indices >= stop][0])


def _find_column_spans(lines: list[str]) -> list[Span]:
    """Return the character ranges between positions that are blank on every line, or [] if `lines` are not aligned."""
    length = max(map(len, lines))
    if len(lines) < 2 or length * len(lines) > 4 * sum(map(len, lines)):
        return []
    step = max(1, _BLOCK_CHARACTERS // length)
    in_body = np.zeros(length, bool)
    for start in range(1, len(lines), step):
        in_body |= _compute_nonblank_mask(lines[start : start + step], length)
    in_header = _compute_nonblank_mask(lines[:1], length)
    edges = np.flatnonzero(np.diff(in_body | in_header, prepend=False, append=False)).tolist()
    spans = list(zip(edges[::2], edges[1::2], strict=True))
    # A column may contain a single space: “living area” above one number, or a date and a time below one name.
    for index in reversed(range(len(spans))):
        span = slice(*spans[index])
        if in_body[span].any() and (in_header[span].any() or (index == 0 and classify_cell(lines[1][span]) != "date")):
            continue  # a complete column, or row names
        joins_left = index > 0 and span.start - spans[index - 1][1] == 1
        joins_right = index + 1 < len(spans) and spans[index + 1][0] - span.stop == 1
        if joins_left and joins_right:  # assume the alignment of the last column
            joins_right = len({len(line.rstrip()) for line in lines[:50]}) == 1
        if joins_left or joins_right:
            first = index if joins_right else index - 1
            spans[first : first + 2] = [(spans[first][0], spans[first + 1][1])]
    return spans


def _compute_nonblank_mask(lines: list[str], length: int) -> np.ndarray:
    code_points = np.array(lines, f"U{length}").view(np.uint32).reshape(len(lines), length)
    return code_points.max(axis=0) > ord(" ")
