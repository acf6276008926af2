"""Dictionary encoding of a string column, and of its distinct values by digit pattern.

A pattern is a value with its digits replaced by 9, such as “$999,999.99”. A million values have a few dozen patterns,
so each pattern can be matched in Python and its values converted in one vectorised call.
"""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Unicode whitespace, and the control characters that exporters leave around text.
PADDING = " \t\r\n\0\x1a\xa0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"
_FULL_WIDTH_TO_ASCII = frozendict(
    (ord(character), unicodedata.normalize("NFKC", character)) for character in "０１２３４５６７８９．，－＋％／："
)


@dataclass(frozen=True)
class DictionaryColumn:
    values: pa.Array  # stripped, in order of first occurrence; stripping can make two of them equal
    codes: np.ndarray  # each row's index in `values`
    counts: np.ndarray  # the row count of each value
    was_padded: bool

    def sample_values(self, count: int) -> list[str]:
        """Return about `count` evenly spaced values, followed by the most frequent value."""
        indices = np.arange(0, len(self.values), max(1, len(self.values) // count))
        return self.values.take(np.append(indices, self.counts.argmax())).to_pylist()


@dataclass(frozen=True)
class Patterns:
    values: pa.Array  # the column's distinct values, with ASCII digits
    texts: list[str]
    codes: np.ndarray  # each value's index in `texts`
    counts: np.ndarray  # the row count of each pattern

    def group_value_indices(self) -> list[np.ndarray]:
        """Return the indices in `values` for each pattern."""
        return np.split(
            np.argsort(self.codes.astype(np.min_scalar_type(len(self.texts))), kind="stable"),
            np.cumsum(np.bincount(self.codes))[:-1],
        )

    def get_value_mask(self, pattern_indices: Iterable[int]) -> np.ndarray:
        is_selected = np.zeros(len(self.texts), bool)
        is_selected[list(pattern_indices)] = True
        return is_selected[self.codes]

    def get_example(self, pattern_index: int) -> str:
        return self.values[int((self.codes == pattern_index).argmax())].as_py()


def encode_column(cells: pa.ChunkedArray) -> DictionaryColumn:
    encoded = pc.dictionary_encode(cells.fill_null("") if cells.null_count else cells)
    raw_values = encoded.chunks[-1].dictionary
    codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
    values = pc.utf8_trim(raw_values, PADDING)
    if values[-1].as_py().startswith('="'):  # exporters write ="007" so that spreadsheets keep the leading zeros
        raw_values = values = pc.replace_substring_regex(values, r'^="(.*)"$', r"\1")
    return DictionaryColumn(values, codes, np.bincount(codes, minlength=len(values)), not values.equals(raw_values))


def extract_patterns(column: DictionaryColumn) -> Patterns:
    values = column.values
    if get_string_buffers(values)[1].max(initial=0) == 0xEF:  # the first UTF-8 byte of a full-width character
        values = pa.array([value.translate(_FULL_WIDTH_TO_ASCII) for value in values.to_pylist()], pa.string())
    offsets, data = get_string_buffers(values)
    is_digit = data - np.uint8(ord("0")) < 10
    # A leading zero is not replaced: it distinguishes 0,216 from 1,216, and the code 007 from a count.
    continues_number = np.zeros(len(data) + 1, bool)
    continues_number[1:] = is_digit | (data == ord(".")) | (data == ord(",")) | (data == ord(":"))
    continues_number[offsets] = False
    masked = np.where(is_digit & (continues_number[:-1] | (data != ord("0"))), np.uint8(ord("9")), data)
    encoded = pa.StringArray.from_buffers(len(values), pa.py_buffer(offsets), pa.py_buffer(masked)).dictionary_encode()
    codes = encoded.indices.to_numpy()
    return Patterns(values, encoded.dictionary.to_pylist(), codes, np.bincount(codes, column.counts).astype(int))


def get_string_buffers(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return zero-copy views of the offset buffer and the data buffer of a string array."""
    _, offset_buffer, data_buffer = values.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(values) + 1, 4 * values.offset)
    return offsets, np.frombuffer(data_buffer or b"", np.uint8, offsets[-1])
