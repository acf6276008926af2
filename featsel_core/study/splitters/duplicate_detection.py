"""Detection of rows that are copies of one another."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import format_count, format_percent
from featsel_core.study.splitters.sample import LabelledTable, draw_sample_indices
from featsel_core.study.splitters.structure import MIN_GROUP_COUNT, Grouping

# With this many rows per distinct row, copies are groups. With fewer, they only stay in one fold.
MIN_ROWS_PER_DISTINCT_ROW = 3
MIN_COPY_FRACTION = 0.01
# The copies that independent columns would produce, as a fraction of those observed.
MAX_CHANCE_FRACTION = 0.01
# A row that fills more of the table is a common response pattern, such as all zeros.
MAX_MODE_FRACTION = 0.1
# A sample of c·√n rows holds about c²·f pairs if a fraction f of the rows are copies.
SAMPLE_SIZE_FACTOR = 24


def detect_duplicates(table: LabelledTable, features: Sequence[str]) -> Grouping | None:
    names, row_count = [table.target, *features], table.rows.count
    sample = draw_sample_indices(row_count, SAMPLE_SIZE_FACTOR * math.isqrt(row_count))
    sample_codes = _find_copies(table, names, sample)[1]
    if (
        not len(sample_codes)
        or np.bincount(sample_codes).max() > max(MAX_MODE_FRACTION * len(sample), 2)
        or _is_explained_by_chance(table, names, row_count)
    ):
        return None
    min_copy_count = max(MIN_COPY_FRACTION * row_count, 2)
    indices, copy_codes = _find_copies(table, names, np.arange(row_count), min_copy_count)
    sizes = np.bincount(copy_codes)
    repeated_count = int(np.count_nonzero(sizes))
    copy_count = len(indices) - repeated_count
    distinct_count = row_count - copy_count
    if (
        copy_count < min_copy_count
        or distinct_count < MIN_GROUP_COUNT
        or _is_explained_by_chance(table, names, copy_count)
    ):
        return None
    codes = np.arange(table.source.n_rows)
    table_indices = table.get_table_indices(indices)
    first_indices = np.full(len(sizes), len(codes))
    np.minimum.at(first_indices, copy_codes, table_indices)
    codes[table_indices] = first_indices[copy_codes]
    key = "duplicates", tuple(names)
    # In a table of common patterns and many rare ones, most distinct rows occur once.
    if row_count >= MIN_ROWS_PER_DISTINCT_ROW * distinct_count and 2 * repeated_count >= distinct_count:
        reason = t"The {row_count:,} rows are copies of {format_count(distinct_count, 'distinct row')}"
        return Grouping(codes, key, Diagnostic("rows_duplicated", reason), noun="distinct row")
    reason = t"{copy_count:,} rows ({format_percent(copy_count / row_count)}) are copies of an earlier row"
    return Grouping(codes, key, Diagnostic("rows_duplicated", reason), affects_tests=False)


def _find_copies(
    table: LabelledTable, names: Sequence[str], indices: np.ndarray, min_count: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return those `indices` whose row is repeated among them, if `min_count` are, and a code that equal rows share."""
    codes = np.zeros(len(indices), np.intp)
    for name in names:
        value_codes, values = pd.factorize(table.take_keys(name, indices), use_na_sentinel=False)
        codes = pd.factorize(codes * len(values) + value_codes)[0] if codes.any() else value_codes
        # Unique rows leave at once, so a continuous column ends the loop.
        is_repeated = np.bincount(codes)[codes] > 1
        indices, codes = indices[is_repeated], codes[is_repeated]
        if len(indices) < min_count:
            return indices[:0], codes[:0]
    return indices, codes


def _is_explained_by_chance(table: LabelledTable, names: Sequence[str], copy_count: int) -> bool:
    """Compare `copy_count` with the equal pairs of rows that are expected if the columns are independent."""
    expected_count, max_count = table.rows.count**2 / 2, MAX_CHANCE_FRACTION * copy_count
    for name in names:
        counts = np.unique(table.take_keys(name, table.sample), return_counts=True)[1]
        expected_count *= float(counts @ counts) / len(table.sample) ** 2
        if expected_count < max_count:
            return False
    return True
