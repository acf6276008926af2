"""The labelled rows of a table, and the fixed sample of them on which detection screens every column."""

import math
from functools import cached_property

import numpy as np
import pandas as pd

from featsel_core.study.rows import RowSubset
from featsel_core.study.source import Source
from featsel_core.study.splitters.scores import score_variable
from featsel_core.study.variables import Numeric

# A sample of c·√n rows holds about c²/2 pairs from one group, even if every group has only two rows.
SAMPLE_SIZE_FACTOR = 8
MIN_SAMPLE_SIZE = 256


def draw_sample_indices(row_count: int, sample_size: int) -> np.ndarray:
    """Return up to `sample_size` sorted indices below `row_count`, which do not depend on the study's seed."""
    if row_count <= sample_size:
        return np.arange(row_count)
    return np.sort(np.random.default_rng(0).choice(row_count, sample_size, replace=False))


class LabelledTable:
    """Uncleaned columns, so that cleaning cannot change what is detected."""

    def __init__(self, source: Source, target: str, rows: RowSubset) -> None:
        self.source, self.target, self.rows = source, target, rows
        size = max(MIN_SAMPLE_SIZE, SAMPLE_SIZE_FACTOR * math.isqrt(rows.count))
        self.sample = draw_sample_indices(rows.count, size)

    def get_table_indices(self, indices: np.ndarray) -> np.ndarray:
        """Convert indices among the labelled rows to indices in the table."""
        return indices if self.rows.indices is None else self.rows.indices[indices]

    def get_keys(self, name: str) -> np.ndarray:
        """Return the sort keys of the labelled rows, with NaN for missing."""
        return self.rows.take_values(self.source.get_sort_keys(name))

    def take_keys(self, name: str, indices: np.ndarray) -> np.ndarray:
        """Return floats that are equal where the values at `indices` are, without encoding a whole text column."""
        table_indices = self.get_table_indices(indices)
        if self.source.is_text_column(name):
            codes = pd.factorize(self.source.get_series(name).array.take(table_indices))[0]
            return np.where(codes < 0, np.nan, codes)
        column = self.source.get_column(name)
        if isinstance(column, Numeric):
            return (self.source.get_sort_keys(name) if column.is_date else column.values)[table_indices]
        codes = column.codes[table_indices]
        return np.where(codes < 0, np.nan, codes)

    def score_target(self, indices: np.ndarray) -> np.ndarray:
        """Return the standardised target at `indices`, which must be in the order under test."""
        return score_variable(self.source.get_column(self.target), self.get_table_indices(indices))

    @cached_property
    def target_scores(self) -> np.ndarray:
        return self.score_target(np.arange(self.rows.count))
