"""Detection of a column that separates several series observed at the same times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsel_core.study.splitters.column_names import get_unit_noun, is_time_name
from featsel_core.study.splitters.sample import LabelledTable
from featsel_core.study.splitters.structure import encode_groups
from featsel_core.study.variables import Categorical

# The fraction of the series × times grid that must have a row.
MIN_GRID_FRACTION = 0.5
MIN_TIME_COUNT = 4
MAX_SCREENED_COLUMNS = 10


def find_series_column(table: LabelledTable, time_name: str, names: Sequence[str]) -> str | None:
    """Return the first text column or unit identifier that has at most one row for each value and time."""
    source, times = table.source, table.take_keys(time_name, table.sample)
    time_codes, distinct_times = pd.factorize(times, use_na_sentinel=False)
    if not MIN_TIME_COUNT <= len(distinct_times) < len(times):
        return None
    candidates = [
        name
        for name in names
        if source.is_text_column(name) or isinstance(source.get_column(name), Categorical) or get_unit_noun(name)
    ]
    for name in candidates[:MAX_SCREENED_COLUMNS]:
        codes, values = pd.factorize(table.take_keys(name, table.sample), use_na_sentinel=False)
        if is_time_name(name) or len(values) == len(codes) or _has_repeated_pair(codes, time_codes):
            continue
        codes, all_time_codes = (table.rows.take_values(encode_groups(source, key)) for key in (name, time_name))
        grid_size = np.count_nonzero(np.bincount(codes)) * np.count_nonzero(np.bincount(all_time_codes))
        if len(codes) >= MIN_GRID_FRACTION * grid_size and not _has_repeated_pair(codes, all_time_codes):
            return name
    return None


def _has_repeated_pair(left: np.ndarray, right: np.ndarray) -> bool:
    return len(pd.unique(left * (right.max() + 1) + right)) < len(left)
