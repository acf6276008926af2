"""Pairs of strongly associated columns, which carry the same information about the classes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from featsel_core.base.formatting import quote_name
from featsel_core.methods.separation.column_cache import map_columns
from featsel_core.runtime.context import DEFAULT_CONTEXT
from featsel_core.stats.correlation import compute_pairwise_correlations
from featsel_core.stats.ranking import argsort_descending
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

MIN_ASSOCIATION = 0.85
SAMPLE_ROWS = 2000
MIN_SHARED_ROWS = 10
MAX_COLUMNS, MAX_LEVELS = 100, 50


def compute_centered_ranks(columns: np.ndarray) -> np.ndarray:
    """Return the mid-ranks of each row of `columns`, centred on 0. NaN stays NaN."""
    ranks = pd.DataFrame(columns.T).rank().to_numpy().T
    return ranks - (np.count_nonzero(~np.isnan(columns), axis=1, keepdims=True) + 1) / 2


def compute_correlations(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Correlate the rows of `left` and `right` on pairwise complete values; 0 below MIN_SHARED_ROWS of them."""
    return np.nan_to_num(compute_pairwise_correlations(left, right, MIN_SHARED_ROWS), copy=False)


def find_redundant_pairs(view: View, names: Sequence[str]) -> pd.DataFrame:
    """Return the pairs among the first MAX_COLUMNS `names`, strongest first: earlier, later, association.

    The association is Spearman's correlation for two numeric columns, Cramér's V for two categorical ones, and
    otherwise the correlation ratio of the ranks. It is computed on at most SAMPLE_ROWS rows.
    """
    names = names[:MAX_COLUMNS]
    if len(names) < 2:
        return pd.DataFrame({"later": [], "earlier": [], "association": []})
    bases = map_columns(
        partial(_compute_basis, view),
        view,
        names,
        DEFAULT_CONTEXT,
        cache_kind="association bases",
        cache_key=None,
        cells_per_column=SAMPLE_ROWS,
    )
    widths, stacked = np.array([len(basis) for basis in bases]), np.concatenate(bases)
    starts = widths.cumsum() - widths
    squared_correlations = np.add.reduceat(
        np.add.reduceat(compute_correlations(stacked, stacked) ** 2, starts, axis=0), starts, axis=1
    )
    association = np.sqrt(np.minimum(squared_correlations / np.minimum.outer(widths, widths), 1))
    first, second = np.nonzero(np.triu(association >= MIN_ASSOCIATION, 1))
    pairs = {
        "later": [names[index] for index in second.tolist()],
        "earlier": [names[index] for index in first.tolist()],
    }
    frame = pd.DataFrame({**pairs, "association": association[first, second]})
    return frame.iloc[argsort_descending(association[first, second])].reset_index(drop=True)


def describe_redundant_pairs(redundant_pairs: pd.DataFrame, max_pairs: int = 4) -> str:
    if redundant_pairs.empty:
        return ""
    listed_pairs = redundant_pairs.head(max_pairs).itertuples(index=False)
    pairs_text = "; ".join(
        f"{quote_name(first)} and {quote_name(second)} ({association:.2f})"
        for second, first, association in listed_pairs
    )
    remainder = f"; and {len(redundant_pairs) - max_pairs:,} more pairs" if len(redundant_pairs) > max_pairs else ""
    return f"These selected columns nearly repeat one another, so one of each pair may do: {pairs_text}{remainder}."


def _compute_basis(view: View, name: str) -> np.ndarray:
    """Return an orthogonal basis of the column, one vector per row: its ranks, or contrasts of its levels."""
    rows = np.random.default_rng(0).choice(view.n_rows, min(view.n_rows, SAMPLE_ROWS), replace=False)
    variable = view.get_variable(name)
    if isinstance(variable, Numeric):
        return compute_centered_ranks(variable.values[None, rows])
    codes = variable.codes[rows]
    levels = np.unique(codes)
    if not 1 < len(levels) <= min(MAX_LEVELS, len(rows) / 5):
        return np.zeros((1, len(rows)))
    indicators = (codes[:, None] == levels[1:]).astype(float)
    return np.linalg.qr(indicators - indicators.mean(axis=0))[0].T
