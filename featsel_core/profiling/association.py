"""The association between two columns of any type, from 0 to 1.

Numbers are rank-transformed, which gives Spearman's correlation for two numeric columns, the correlation ratio for a
numeric and a categorical one, and Cramér's V for two categorical ones.
"""

import math

import numpy as np

from featsel_core.study.rows import RowSubset
from featsel_core.study.variables import Categorical, Variable

# Beyond this many rows a sample is used; the association's standard error is then about 0.005 at most.
MAX_SAMPLE_ROWS = 50_000


def encode_variable(variable: Variable) -> np.ndarray:
    """Return centred mid-ranks as floats, or consecutive level codes. `variable` must have no missing values."""
    if isinstance(variable, Categorical):
        return (np.cumsum(variable.count_levels() > 0) - 1)[variable.codes]
    order = np.argsort(variable.values)
    sorted_values, row_count = variable.values[order], len(order)
    starts = np.flatnonzero(np.append(True, sorted_values[1:] != sorted_values[:-1]))
    lengths = np.diff(starts, append=row_count)
    ranks = np.empty(row_count)
    ranks[order] = np.repeat(starts + (lengths - row_count) / 2, lengths)
    return ranks


def compute_association(column: Variable, target: Variable, encoded_target: np.ndarray) -> float:
    """Missing numeric values are dropped; a missing category is its own level. Return NaN if undefined."""
    if isinstance(column, Categorical):
        column = Categorical(column.name, column.codes + 1, ("", *column.levels))
    elif column.n_missing:
        present = RowSubset.from_mask(~column.missing_mask)
        column, target = column.select_rows(present), target.select_rows(present)
        encoded_target = encode_variable(target) if present.count else encoded_target[:0]
    row_count = len(encoded_target)
    if row_count < 3 or not (column.has_variance() and target.has_variance()):
        return math.nan
    first, second = sorted((encode_variable(column), encoded_target), key=lambda values: values.dtype.kind == "f")
    df = max(1 if values.dtype.kind == "f" else int(values.max()) for values in (first, second))
    if df > max(row_count / 2, 1):
        return math.nan
    # Correct for the degrees of freedom beyond the first, as in adjusted R².
    unexplained = (1 - _compute_squared_association(first, second)) * (row_count - 2) / (row_count - 1 - df)
    return math.sqrt(min(max(1 - unexplained, 0.0), 1.0))


def _compute_squared_association(first: np.ndarray, second: np.ndarray) -> float:
    """If exactly one argument holds level codes, it must be `first`."""
    if first.dtype.kind == "f":
        return float((first * second).sum() ** 2 / (np.square(first).sum() * np.square(second).sum()))
    counts = np.bincount(first)
    if second.dtype.kind == "f":
        return float((np.bincount(first, second) ** 2 / counts).sum() / np.square(second).sum())
    second_counts = np.bincount(second)
    contingency_table = np.bincount(
        first * len(second_counts) + second, minlength=len(counts) * len(second_counts)
    ).reshape(len(counts), -1)
    return float((contingency_table**2 / np.outer(counts, second_counts)).sum() - 1) / (
        min(contingency_table.shape) - 1
    )
