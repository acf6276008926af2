"""The position of each row in time, within one series or several."""

from dataclasses import dataclass

import numpy as np

from featsel_core.study.rows import RowSubset
from featsel_core.study.source import Source
from featsel_core.study.splitters.structure import count_groups


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each array has one entry per table row."""

    # The index of the row when the labelled rows are sorted by series and then by time.
    ranks: np.ndarray
    series: np.ndarray
    # Equal for rows with the same time.
    periods: np.ndarray
    series_count: int

    def compute_gaps(self, table_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the order of the rows, and each one's distance from its predecessor: infinite at a series' start."""
        order = np.argsort(self.ranks[table_indices], kind="stable")
        sorted_indices = table_indices[order]
        is_first = np.diff(self.series[sorted_indices], prepend=-1) != 0
        return order, np.where(is_first, np.inf, np.diff(self.ranks[sorted_indices], prepend=0))


def sort_by_time(source: Source, name: str | None, indices: np.ndarray) -> np.ndarray:
    """Sort table `indices` by the column `name`; None is the order of the file."""
    if name is None:
        return indices
    keys = _get_time_keys(source, name)[indices]
    # In a table sorted in descending order, tied rows are in descending order too.
    if np.count_nonzero(keys[1:] > keys[:-1]) < np.count_nonzero(keys[1:] < keys[:-1]) / 2:
        indices, keys = indices[::-1], keys[::-1]
    return indices[np.argsort(keys, kind="stable")]


def create_timeline(source: Source, name: str | None, labelled_rows: RowSubset, series: np.ndarray | None) -> Timeline:
    sequence = sort_by_time(source, name, labelled_rows.take_values(np.arange(source.n_rows)))
    ranks, periods = np.zeros((2, source.n_rows), np.intp)
    keys = sequence if name is None else _get_time_keys(source, name)[sequence]
    periods[sequence[1:]] = np.cumsum(keys[1:] != keys[:-1])
    if series is None:
        series = np.zeros(source.n_rows, np.int8)
    else:
        sequence = sequence[np.argsort(series[sequence], kind="stable")]
    ranks[sequence] = np.arange(len(sequence))
    return Timeline(ranks, series, periods, count_groups(series[sequence]))


def _get_time_keys(source: Source, name: str) -> np.ndarray:
    # A missing time sorts first, so that the row is never held out as a future observation.
    return np.nan_to_num(source.get_sort_keys(name), nan=-np.inf)
