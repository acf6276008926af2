"""What detection found, or the settings declared, about the dependence between rows."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.study.source import Source
from featsel_core.study.variables import Categorical

# Fewer groups are never detected, and get a warning when they are declared.
MIN_GROUP_COUNT = 10


@dataclass(frozen=True, eq=False)
class Grouping:
    # One per table row.
    codes: np.ndarray
    key: Hashable
    # Why the rows are grouped, as the start of a sentence.
    evidence: Diagnostic
    # The column that only identifies the groups, and is therefore no feature.
    column: str | None = None
    # Takes a regular plural.
    noun: str = "group"
    # False for occasional duplicates, which stay in one fold and leave the tests unchanged.
    affects_tests: bool = True


@dataclass(frozen=True, eq=False)
class Ordering:
    # None for the order of the file.
    column: str | None
    # Why the rows are ordered, as the start of a sentence.
    evidence: Diagnostic
    # Whether the order is known to be time: a date, or declared. Otherwise only strong autocorrelation is corrected.
    is_time: bool
    # The column that separates several series observed at the same times.
    series_column: str | None = None


def encode_groups(source: Source, name: str) -> np.ndarray:
    """Return a group code for each table row. A row with a missing value is a group of its own."""

    def compute_codes() -> np.ndarray:
        column = source.get_column(name)
        # The original series, because distinct integers above 2**53 can round to the same float.
        codes = column.codes if isinstance(column, Categorical) else pd.factorize(source.get_series(name))[0]
        is_missing = column.missing_mask
        return np.where(is_missing, codes.max() + np.cumsum(is_missing), codes).astype(np.intp)

    return source.cache.get_or_compute("group codes", name, compute_codes)


def compact_codes(codes: np.ndarray) -> np.ndarray:
    """Renumber non-negative `codes` from 0 without gaps, preserving their order."""
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def count_groups(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))
