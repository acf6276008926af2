"""Pearson's correlations between numeric columns, each pair on the rows where both have a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.cluster.hierarchy import leaves_list, linkage

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.profiling.association import MAX_SAMPLE_ROWS
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.stats.correlation import compute_pairwise_correlations
from featsel_core.stats.ranking import argsort_descending
from featsel_core.study.variables import Numeric

MAX_COLUMNS = 500
MAX_CELLS = 2_500_000
MAX_PAIRS = 50
# With fewer pairwise-complete rows, a correlation near 1 is often spurious. In a small table, half the rows suffice.
MIN_SHARED_ROWS = 10


@dataclass(frozen=True, eq=False)
class CorrelationResult:
    names: tuple[str, ...]
    # NaN where a pair shares too few rows, or one of the two is constant on them.
    values: np.ndarray
    # Columns first, second and correlation, by descending absolute correlation.
    pairs: pd.DataFrame
    notes: list[str]

    @property
    def summary(self) -> str:
        if self.pairs.empty:
            return "No two numeric columns have enough rows in common to be compared."
        first, second, value = self.pairs.iloc[0]
        return f"{quote_name(first)} and {quote_name(second)} are the most alike, with a correlation of {value:.2f}."

    def get_clustered_matrix(self, max_columns: int) -> pd.DataFrame:
        """Return the matrix of the first `max_columns` columns, in the leaf order of average-linkage clustering."""
        values = self.values[:max_columns, :max_columns]
        distances = 1 - np.abs(np.nan_to_num(values[np.triu_indices(len(values), 1)]))
        order = leaves_list(linkage(distances.round(9), "average"))
        names = [self.names[index] for index in order]
        return pd.DataFrame(values[np.ix_(order, order)], names, names)

    def __repr__(self) -> str:
        return "\n".join([self.summary, self.pairs.head(10).to_string(index=False), *self.notes])


def compute_correlations(profiler: ColumnProfiler, names: Sequence[str]) -> CorrelationResult:
    """Correlate the first MAX_COLUMNS non-constant numeric columns in `names`."""
    numeric_names = [
        name for name in names if profiler.get_kind(name) == "number" and profiler.get_summary(name).distinct_count > 1
    ]
    if len(numeric_names) < 2:
        raise InputError(
            f"Correlations need two numeric columns that vary, got {len(numeric_names)}.",
            "Include more columns, or open another table.",
        )
    used_names = numeric_names[:MAX_COLUMNS]
    rows = profiler.get_row_sample(min(MAX_SAMPLE_ROWS, MAX_CELLS // len(used_names)))
    variables = [profiler.get_variable(name, rows) for name in used_names]
    values = _compute_pearson(np.array([variable.values for variable in variables if isinstance(variable, Numeric)]))

    first, second = np.triu_indices(len(used_names), 1)
    magnitudes = np.abs(values[first, second])
    top_indices = argsort_descending(magnitudes)[: min(MAX_PAIRS, np.count_nonzero(~np.isnan(magnitudes)))]
    first, second, labels = first[top_indices], second[top_indices], np.array(used_names, object)
    pairs = pd.DataFrame({"first": labels[first], "second": labels[second], "correlation": values[first, second]})
    notes = []
    if len(used_names) < len(numeric_names):
        notes.append(f"Pairs are sought among {len(used_names):,} of the {len(numeric_names):,} numeric columns.")
    if rows.indices is not None:
        notes.append(f"Measured on a sample of {format_count(rows.count, 'row')}.")
    return CorrelationResult(tuple(used_names), values, pairs, notes)


def _compute_pearson(values: np.ndarray) -> np.ndarray:
    """`values` has a row for each column, and is overwritten."""
    with np.errstate(all="ignore"):
        values /= np.fmax.reduce(np.abs(values), axis=1, keepdims=True)
        values -= np.nansum(values, axis=1, keepdims=True) / (~np.isnan(values)).sum(axis=1, keepdims=True)
    return compute_pairwise_correlations(values, values, max(3, min(MIN_SHARED_ROWS, values.shape[1] / 2)))
