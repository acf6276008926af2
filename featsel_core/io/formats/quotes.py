"""Quoting in delimited text. An unclosed quote would merge all subsequent rows into one cell."""

import re

from featsel_core.base.errors import InputError

_QUOTED_CELL = rb'"(?:[^"]++|"")*+"'


def strip_spaces_before_quotes(data: bytes, separator: str) -> bytes:
    """Arrow recognises an opening quote only as the first character of a cell."""
    delimiter = re.escape(separator.encode())
    return re.sub(rb"(?<![^%b\r\n]) *+(%b)" % (delimiter, _QUOTED_CELL), rb"\1", data)


def convert_single_quotes(data: bytes, separator: str) -> bytes:
    """Convert cells such as 'it''s' to "it's", unless a cell opens a single quote without closing it, as '90s does."""
    delimiter = re.escape(separator.encode())
    if b"'" not in data:
        return data
    # Double-quoted cells are matched too, so that apostrophes inside them are skipped.
    cell = re.compile(
        rb"(?<![^%b\r\n]) *+(?:%b|'((?:[^'\r\n]++|'')*+)'(?= *(?:[%b\r\n]|\Z))|('))"
        % (delimiter, _QUOTED_CELL, delimiter)
    )
    has_opening_quote = data.startswith(b"'") or re.search(rb"'(?<=[ %b\r\n]')" % delimiter, data)
    if not has_opening_quote or any(match[2] for match in cell.finditer(data)):
        return data
    return cell.sub(
        lambda match: match[0] if match[1] is None else b'"%b"' % match[1].replace(b"''", b"'").replace(b'"', b'""'),
        data,
    )


def check_quotes(data: bytes, offset: int, line_number: int, separator: str) -> None:
    """Raise InputError if a quoted cell after `offset`, the start of line `line_number`, is not closed."""
    delimiter = re.escape(separator.encode())
    at_cell_start, inside_cell = rb"(?<![^%b\r\n])" % delimiter, rb"(?<=[^%b\r\n])" % delimiter
    closed_at_cell_end = rb"%b(?= *(?:[%b\r\n]|\Z))" % (_QUOTED_CELL, delimiter)
    closed_on_same_line = rb'"(?:[^"\r\n]++|"")*+"'
    valid_prefix = rb'(?:[^"]++|%b"|%b(?:%b|%b))*+' % (
        inside_cell,
        at_cell_start,
        closed_at_cell_end,
        closed_on_same_line,
    )
    match = re.compile(valid_prefix).match(data, offset)
    if match and match.end() < len(data):
        line_number += len(re.findall(rb"\r\n|\r|\n", data[offset : match.end()]))
        raise InputError(
            f"A quotation mark on line {line_number} opens a cell that is never closed.",
            "Close or remove it, or copy the file again if it is truncated.",
        )
