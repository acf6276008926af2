"""Exact summary statistics of one column, computed from a single sort."""

import math
import re
from dataclasses import dataclass

import numpy as np

from featsel_core.study.variables import Categorical, Variable

BIN_COUNT = 16
# The number of gaps between distinct values that estimate the spacing in each tail.
NEIGHBOR_COUNT = 10
_NINES_PATTERN = re.compile(r"9*(9|9[78]|\.9+)")


@dataclass(frozen=True)
class ColumnSummary:
    missing_fraction: float
    distinct_count: int
    # Row counts per bin, or per level for the BIN_COUNT most frequent levels.
    histogram: tuple[int, ...] = ()
    minimum: float = math.nan
    maximum: float = math.nan
    is_integer: bool = False
    # The minimum or maximum, if it appears to encode a missing value.
    sentinel: float | None = None


def summarize_variable(variable: Variable) -> ColumnSummary:
    if isinstance(variable, Categorical):
        counts = np.sort(variable.count_levels())[::-1]
        counts = counts[counts > 0]
        return ColumnSummary(variable.n_missing / len(variable.codes), len(counts), tuple(counts[:BIN_COUNT].tolist()))
    missing_fraction = variable.n_missing / len(variable.values)
    if missing_fraction == 1:
        return ColumnSummary(1.0, 0)
    values = np.sort(variable.values)[: len(variable.values) - variable.n_missing]
    distinct = values[np.append(True, values[1:] != values[:-1])]
    minimum, maximum = float(values[0]), float(values[-1])
    is_integer = minimum.is_integer() and bool((distinct == np.floor(distinct)).all())
    if is_integer and maximum - minimum < 2 * BIN_COUNT:
        starts = minimum + np.arange(maximum - minimum + 1)
    else:
        fractions = np.arange(BIN_COUNT if minimum < maximum else 1) / BIN_COUNT
        starts = minimum * (1 - fractions) + maximum * fractions
    histogram = np.diff(np.searchsorted(values, starts), append=len(values))
    code = None if variable.is_date else _detect_sentinel(values, distinct)
    return ColumnSummary(missing_fraction, len(distinct), tuple(histogram.tolist()), minimum, maximum, is_integer, code)


def _detect_sentinel(values: np.ndarray, distinct: np.ndarray) -> float | None:
    """Return an extreme value such as -1, -200 or 999 that is isolated from the other values."""
    if len(distinct) < 4:
        return None
    tails = distinct[: NEIGHBOR_COUNT + 2].tolist(), distinct[::-1][: NEIGHBOR_COUNT + 2].tolist()
    for is_minimum, (code, *neighbors) in zip((True, False), tails, strict=True):
        is_nines = bool(_NINES_PATTERN.fullmatch(f"{abs(code):.15g}"))
        if not ((code < 0 and (is_nines or code == -1 or code % 100 == 0)) if is_minimum else (code > 0 and is_nines)):
            continue
        count = np.searchsorted(values, code, "right") - np.searchsorted(values, code)
        if count < 2 and not (is_nines and abs(code) >= 999):
            continue
        gap = abs(code - neighbors[0])
        mean_spacing = abs(neighbors[-1] - neighbors[0]) / (len(neighbors) - 1)
        is_only_negative = is_minimum and neighbors[0] >= 0
        value_range = float(distinct[-1]) - float(distinct[0]) - gap
        if gap >= 3 * mean_spacing and (is_only_negative or gap > value_range / 2):
            return code
    return None
