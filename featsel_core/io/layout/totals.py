"""Removal of rows that are computed from other rows. They would be outliers that correlate all columns."""

from itertools import islice
from string.templatelib import Template

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_count
from featsel_core.io.dtypes.column import ParsedColumn
from featsel_core.io.layout.body_profile import MAX_SAMPLE_COLUMNS
from featsel_core.io.layout.subtotals import find_subtotal_rows
from featsel_core.io.layout.summary_rows import count_statistic_rows, ends_in_sum_row, get_rounding_unit
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState

_MAX_CHECKED_COLUMNS = 6
_SAMPLE_ROW_COUNT = 1_000


def drop_computed_rows(columns: list[ParsedColumn], raw_table: RawTable, state: ReadState) -> bool:
    """Drop from `raw_table` the rows that `columns` show to be subtotals or summaries. Return whether any were."""
    arrays = [column.values for column in columns[:MAX_SAMPLE_COLUMNS]]
    numeric_arrays = [array for array in arrays if isinstance(array, np.ndarray) and array.dtype.kind in "if"]
    if not numeric_arrays or raw_table.row_count < 2:
        return False
    # Totals are filled in only some columns, so those filled in the last row come first.
    numeric_arrays.sort(key=lambda array: bool(np.isnan(array[-1])))
    values = np.array(list(islice(numeric_arrays, _MAX_CHECKED_COLUMNS)), np.float64).T
    has_blanks = np.zeros(len(values), bool)
    for array in arrays:
        # Blanks set a row apart only in a column that is mostly filled.
        if 2 * pd.isna(array[:_SAMPLE_ROW_COUNT]).sum() <= min(len(array), _SAMPLE_ROW_COUNT):
            has_blanks |= pd.isna(array)
    is_kept = np.ones(len(values), bool)

    def drop_rows(code: str, indices: np.ndarray, message: Template) -> None:
        if len(indices):
            state.add_diagnostic(code, t"{message} ({raw_table.format_location(indices)}).")
            is_kept[indices] = False

    with np.errstate(all="ignore"):
        steps = np.array([get_rounding_unit(column[:_SAMPLE_ROW_COUNT]) for column in values.T])
        indices = find_subtotal_rows(values, steps, has_blanks)
        subject = format_count(len(indices), "row")
        drop_rows("subtotal_rows", indices, t"{subject} of subtotals and totals were left out")

        indices = np.flatnonzero(is_kept)
        values = values if is_kept.all() else values[indices]
        count = count_statistic_rows(values, (has_blanks | _find_label_rows(arrays))[indices])
        end = len(values) - count
        if ends_in_sum_row(values[:end], any(pd.isna(array[indices[end - 1]]) for array in arrays)):
            end -= 1
        elif ends_in_sum_row(values[:end][::-1], bool(has_blanks[indices[0]])):
            drop_rows("sum_row", indices[:1], t"The first row holds the sums of the rows below it, and was left out")
        subject = "The last row holds" if len(values) - end == 1 else f"The last {len(values) - end} rows hold"
        verb = "was" if len(values) - end == 1 else "were"
        message = t"{subject} the sums, means or other statistics of the rows above, and {verb} left out"
        drop_rows("summary_rows" if count else "sum_row", indices[end:], message)
    if is_kept.all():
        return False
    raw_table.drop_rows(np.flatnonzero(~is_kept))
    return True


def _find_label_rows(arrays: list[pd.api.extensions.ExtensionArray]) -> np.ndarray:
    """Mark the last rows whose cell in the first column is unique, if that column otherwise repeats a few levels."""
    is_label = np.zeros(len(arrays[0]), bool)
    if not isinstance(arrays[0], np.ndarray):
        tail = pd.Series(arrays[0][-_SAMPLE_ROW_COUNT:])
        is_unique = ~tail.duplicated(keep=False).to_numpy()
        is_label[-len(tail) :] = is_unique & (not is_unique[: len(tail) // 2].any())
    return is_label
