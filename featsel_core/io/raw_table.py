"""The cells of a table before type inference. Every file format is parsed into this representation."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.io.cells import strip_cell
from featsel_core.io.dtypes.dictionary import PADDING


@dataclass
class RawTable:
    header: list[str] | None
    columns: list[Any]  # chunked Arrow arrays: strings, or values that are already typed
    line_numbers: np.ndarray  # the 1-based line (or sheet row) on which each row starts
    line_noun: str = "line"  # how messages refer to an entry of line_numbers
    decimal: str | None = None  # the decimal mark with which the float columns were parsed
    ragged_rows: dict[int, list[str]] = field(default_factory=dict)  # rows of another width, by line number
    ends_mid_line: bool = False

    @property
    def row_count(self) -> int:
        return len(self.line_numbers)

    @property
    def named_width(self) -> int:
        """The column count without the unnamed columns at the end of the header."""
        names = reversed(self.header or [])
        return len(self.columns) - next((index for index, name in enumerate(names) if strip_cell(name)), 0)

    def format_location(self, row_indices: np.ndarray | list[int]) -> str:
        """Return, for example, “line 4”, “lines 1 to 3” or “lines 4, 9 and 12”."""
        numbers = self.line_numbers[row_indices]
        if len(numbers) == 1:
            return f"{self.line_noun} {numbers[0]}"
        if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
            return f"{self.line_noun}s {numbers[0]} to {numbers[-1]}"
        items = [*map(str, numbers[:5]), *([f"{len(numbers) - 5:,} more"] if len(numbers) > 5 else [])]
        return f"{self.line_noun}s {', '.join(items[:-1])} and {items[-1]}"

    def get_row(self, row_index: int) -> list[str]:
        if (line_number := int(self.line_numbers[row_index])) in self.ragged_rows:
            return self.ragged_rows[line_number]
        cells = (column[int(row_index)].as_py() for column in self.columns)
        return ["" if cell is None else str(cell) for cell in cells]

    def drop_rows(self, row_indices: np.ndarray | list[int]) -> None:
        is_kept = np.ones(self.row_count, bool)
        is_kept[row_indices] = False
        for line_number in self.line_numbers[~is_kept].tolist() if self.ragged_rows else ():
            self.ragged_rows.pop(line_number, None)
        self.line_numbers = self.line_numbers[is_kept]
        is_prefix, mask = is_kept[: self.row_count].all(), pa.array(is_kept)
        for index, column in enumerate(self.columns):
            self.columns[index] = column[: self.row_count] if is_prefix else column.filter(mask)


def is_empty_column(cells: pa.ChunkedArray) -> bool:
    first_cell = cells[0].as_py()
    return not (first_cell is not None and strip_cell(str(first_cell))) and bool(_compute_blank_mask(cells).all())


def find_blank_rows(columns: list[pa.ChunkedArray]) -> np.ndarray:
    # A null check is cheaper than trimming, so typed columns narrow the candidates first.
    first_column, *other_columns = sorted(columns, key=lambda cells: pa.types.is_string(cells.type))
    indices = np.flatnonzero(_compute_blank_mask(first_column))
    for cells in other_columns:
        if not len(indices):
            break
        indices = indices[_compute_blank_mask(cells[indices[0] : indices[-1] + 1])[indices - indices[0]]]
    return indices


def _compute_blank_mask(cells: pa.ChunkedArray) -> np.ndarray:
    if not pa.types.is_string(cells.type):
        return cells.is_null().to_numpy()
    return pc.equal(pc.utf8_trim(cells, PADDING), "").fill_null(True).to_numpy()
