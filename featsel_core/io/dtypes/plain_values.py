"""The fast path for unformatted numbers and ISO dates, which Arrow casts without pattern matching."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.io.dtypes.choice_lists import are_ascending_options
from featsel_core.io.dtypes.column import ParsedColumn
from featsel_core.io.dtypes.dictionary import get_string_buffers
from featsel_core.io.dtypes.numbers import EXACT_INTEGER_LIMIT

NULL_VALUES = ("", "NA")
_NULL_VALUE_ARRAY = pa.array(NULL_VALUES)
_NULL_STRING = pa.scalar(None, pa.string())
# These match a sequence of newline-terminated cells.
_INTEGERS = re.compile(r"(?:-?[0-9]+\n|\n|NA\n)*+")
_ISO_DATES = re.compile(r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]{5,15})?\n|\n|NA\n)*+")
_MIN_DATE = np.datetime64("1000-01-01")
_FLOATS = frozendict(
    (mark, re.compile(rf"(?: *-?[0-9]*\{mark}?[0-9]+(?:[eE][-+]?[0-9]+)? *\n|\n|NA\n)*+")) for mark in ".,"
)
# A fractional part that cannot be a thousands group.
_FRACTION = frozendict(
    (mark, re.compile(rf"\{mark}(?:[0-9]{{1,2}}|[0-9]{{4,}})(?![0-9])|(?:(?<![0-9])0?|[0-9]{{4}})\{mark}[0-9]"))
    for mark in ".,"
)


def is_float_text(text: str, mark: str) -> bool:
    """Whether the newline-terminated cells in `text` are plain numbers whose decimal mark must be `mark`."""
    is_float = mark in text and _FLOATS[mark].fullmatch(text) and _FRACTION[mark].search(text)
    return bool(is_float) and not are_ascending_options(text.split())


def parse_plain_values(cells: pa.ChunkedArray) -> ParsedColumn:
    # A cast that fails on many cells is slow, so it is attempted only if the first cells match.
    head = "".join(f"{cell or ''}\n" for cell in cells[:12].to_pylist())
    with suppress(pa.ArrowInvalid):
        if _INTEGERS.fullmatch(head) and head.strip("\nNA"):
            return ParsedColumn(_parse_integers(cells))
        if _ISO_DATES.fullmatch(head) and "-" in head:
            return ParsedColumn(_parse_iso_dates(cells))
        if is_float_text(head, "."):
            return ParsedColumn(_parse_floats(cells), decimal=".")
        # Among decimal commas, the point in 1.234 is a thousands separator, which needs parse_numbers.
        if is_float_text(head, ",") and not any(ord(".") in get_string_buffers(chunk)[1] for chunk in cells.chunks):
            return ParsedColumn(_parse_floats(pc.replace_substring(cells, ",", ".")), decimal=",")
    return ParsedColumn()


def convert_to_numpy(cells: pa.ChunkedArray) -> np.ndarray:
    """Return a writeable array, copying only if necessary."""
    return np.require(cells.to_numpy(), requirements="W")


def _mask_null_values(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if (pc.min(pc.binary_length(cells)).as_py() or 0) > max(map(len, NULL_VALUES)):
        return cells
    return pc.if_else(pc.is_in(cells, _NULL_VALUE_ARRAY), _NULL_STRING, cells)


def _parse_floats(cells: pa.ChunkedArray) -> np.ndarray:
    return convert_to_numpy(_mask_null_values(cells).cast(pa.float64()))


def _parse_iso_dates(cells: pa.ChunkedArray) -> np.ndarray | None:
    dates = convert_to_numpy(_mask_null_values(cells).cast(pa.timestamp("us")))
    return None if (dates < _MIN_DATE).any() else dates


def _parse_integers(cells: pa.ChunkedArray) -> np.ndarray | None:
    has_nulls = False
    for chunk in filter(len, cells.chunks):
        offsets, data = get_string_buffers(chunk)
        lengths = np.diff(offsets)
        first_bytes = data.take(offsets[:-1], mode="clip") if len(data) else lengths
        if ((first_bytes == ord("0")) & (lengths > 1)).any():  # the cast would accept 007 and 0x1F
            return None
        has_nulls = has_nulls or not lengths.all() or ord("N") in first_bytes
    numbers = convert_to_numpy((_mask_null_values(cells) if has_nulls else cells).cast(pa.int64()))
    return None if has_nulls and (np.abs(numbers) >= EXACT_INTEGER_LIMIT).any() else numbers
