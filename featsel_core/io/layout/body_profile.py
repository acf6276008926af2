"""Width and column types of the data rows, against which headers, titles and footers are identified."""

from collections import Counter
from dataclasses import dataclass

from featsel_core.io.cells import CellKind, Rows, classify_cell, get_nonblank_cells, strip_cell

_MAX_SAMPLE_ROWS = 20
_MAX_CLASSIFIED_CELLS = 9
# More columns would cost time without changing the result.
MAX_SAMPLE_COLUMNS = 100


@dataclass(frozen=True)
class BodyProfile:
    rows: Rows
    width: int
    nonblank_width: int  # the number of columns with a non-blank cell
    typed_columns: dict[int, CellKind]  # the number and date columns, by index

    def get_mismatched_cells(self, row: list[str]) -> list[str]:
        """Return the cells of `row` in typed columns that are neither missing nor of the column's type."""
        return [
            row[index]
            for index, kind in self.typed_columns.items()
            if index < len(row) and classify_cell(row[index]) not in (kind, "missing", "annotated")
        ]

    def has_matching_cell(self, row: list[str]) -> bool:
        return any(index < len(row) and classify_cell(row[index]) == kind for index, kind in self.typed_columns.items())

    def is_header_like(self, row: list[str]) -> bool:
        return 2 * len(self.get_mismatched_cells(row)) > len(self.typed_columns)

    def has_recurring_level(self, row: list[str]) -> bool:
        """Whether a cell of `row` occurs more than once in its text column, which a column name would not."""
        return any(
            self.get_column(index).count(strip_cell(cell)) > 1
            for index, cell in enumerate(row)
            if index not in self.typed_columns
        )

    def get_column(self, index: int) -> list[str]:
        return _get_nonblank_column(self.rows, index)


def profile_body(rows: Rows) -> BodyProfile:
    """Profile the last of `rows`, which are the least likely to be titles."""
    rows = [row for row in rows if any(map(strip_cell, row))]
    # A row with a single cell may be a footnote.
    rows = [row for row in rows if len(get_nonblank_cells(row)) > 1] or rows
    rows = rows[len(rows) // 3 or len(rows) > 1 :][-_MAX_SAMPLE_ROWS:]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    rows = [row for row in rows if len(row) <= width]
    columns = [_get_nonblank_column(rows, index) for index in range(width)]
    typed_columns: dict[int, CellKind] = {}
    for index, cells in enumerate(columns):
        counts = Counter(map(classify_cell, cells[-_MAX_CLASSIFIED_CELLS:]))
        kind: CellKind = "date" if counts["date"] > counts["number"] else "number"
        if counts[kind] > counts["text"]:
            typed_columns[index] = kind
    return BodyProfile(rows, width, sum(map(bool, columns)), typed_columns)


def _get_nonblank_column(rows: Rows, index: int) -> list[str]:
    return get_nonblank_cells([row[index] for row in rows if index < len(row)])
