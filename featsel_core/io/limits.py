"""Size limits for input files. Each is checked before the memory is allocated."""

from dataclasses import dataclass

from featsel_core.base.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
# A sheet, JSON and ARFF are loaded as a dense array of Python objects, at about 70 bytes per cell.
MAX_SHEET_CELLS = 25_000_000
# Parsed JSON takes about ten times the size of its text.
MAX_JSON_BYTES = 2**28
BYTES_PER_CELL = 8
_MAX_EXPANSION_RATIO = 100
# Ragged rows are parsed one at a time in Python.
MAX_RAGGED_ROWS = 1_000_000

_REMEDY = "Save fewer rows or columns."


@dataclass
class ExpansionBudget:
    """The size to which shared strings, dictionaries and run lengths may expand.

    A small file gets an eighth of `max_decompressed_bytes`, because a read holds several copies of its cells.
    """

    file_bytes: int
    max_decompressed_bytes: int
    charged_bytes: int = 0

    @property
    def max_bytes(self) -> int:
        ratio_limit = max(self.max_decompressed_bytes // 8, _MAX_EXPANSION_RATIO * self.file_bytes)
        return min(self.max_decompressed_bytes, ratio_limit)

    def check(self, byte_count: int) -> None:
        if self.charged_bytes + byte_count > self.max_bytes:
            raise self.create_error()

    def charge(self, byte_count: int) -> None:
        self.check(byte_count)
        self.charged_bytes += byte_count

    def create_error(self) -> InputError:
        return InputError(
            f"The cells expand to more than the limit of {self.max_bytes / 2**20:,.0f} MB for a file of this size.",
            "Save fewer rows or columns, or shorten the text that repeats.",
        )


def check_json_size(byte_count: int) -> None:
    if byte_count > MAX_JSON_BYTES:
        raise InputError(f"The JSON is larger than the limit of {MAX_JSON_BYTES // 2**20} MB.", "Save it as CSV.")


def check_record_shape(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_SHEET_CELLS:
        raise InputError(
            f"The table has more than the limit of {MAX_SHEET_CELLS:,} cells for JSON and ARFF.",
            "Save it as CSV or Parquet.",
        )


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_FILE_BYTES / 2**30:g} GB.", _REMEDY)


def check_decompressed_size(byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise InputError(f"The file decompresses to more than the limit of {max_bytes / 2**30:g} GB.", _REMEDY)


def check_shape(row_count: int, column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        raise InputError(
            f"The table has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}.", "Save fewer columns."
        )
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"The table has {row_count:,} rows and {column_count:,} columns, and the limit is {MAX_CELLS:,} cells.",
            _REMEDY,
        )


def check_sheet_shape(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_SHEET_CELLS:
        raise InputError(
            f"The cells span {row_count:,} rows and {column_count:,} columns, "
            f"and the limit is {MAX_SHEET_CELLS:,} cells.",
            "Clear any cell far outside the table, or save the table as CSV or Parquet.",
        )


def check_ragged_row_count(row_count: int) -> None:
    if row_count > MAX_RAGGED_ROWS:
        raise InputError(
            f"More than the limit of {MAX_RAGGED_ROWS:,} rows have a different number of cells than the header.",
            "Check the separator and the header row.",
        )
