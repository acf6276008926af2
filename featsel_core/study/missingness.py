"""A test of whether being missing predicts the target."""

import numpy as np
lazy from scipy.special import chdtrc, xlogy

from featsel_core.study.generated import compute_missing_mask
from featsel_core.study.rows import RowSubset
from featsel_core.study.view import View

# The family-wise error rate over all incomplete columns.
ALPHA = 0.01
MIN_MISSING_COUNT = 5
TARGET_BIN_COUNT = 4


def find_informative_missing(view: View, names: list[str]) -> list[str]:
    """Return the numeric columns in `names` whose missing mask is associated with the target on the eligible rows."""
    cleaner = view.cleaner
    rows = RowSubset(cleaner.rows.count)
    eligible = View(cleaner, view.target, view.splitter, rows, rows, None)
    incomplete_names = [
        name
        for name in names
        if name in cleaner.source
        and view.is_numeric(name)
        and MIN_MISSING_COUNT <= _count_missing(view, name) <= rows.count - MIN_MISSING_COUNT
    ]

    def get_p_value(name: str) -> float:
        key = cleaner.get_cleaned_key(name), view.target.key, view.splitter.key
        return cleaner.source.cache_per_column("missingness", key, lambda: _compute_p_value(eligible, name))

    return [name for name in incomplete_names if get_p_value(name) < ALPHA / len(incomplete_names)]


def _count_missing(view: View, name: str) -> int:
    cleaned = view.cleaner.get_cleaned(name)
    return cleaned.variable.n_missing + cleaned.n_filled


def _compute_p_value(view: View, name: str) -> float:
    """Apply the G-test of independence to the missing mask of `name` and the target's classes or bins."""
    missing_mask = compute_missing_mask(view.get_original(name), view.cleaner.get_cleaned(name).variable)
    bins = view.cache.get_or_compute("target bins", view.target.key, lambda: _bin_target(view))
    if not missing_mask.any():
        return 1.0
    counts = np.array([np.bincount(bins, mask) for mask in (missing_mask, ~missing_mask)])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / view.n_rows
    statistic = 2 * xlogy(counts, counts / expected).sum() / _compute_design_effect(view, missing_mask)
    return float(chdtrc(counts.shape[1] - 1, max(statistic, 0)))


def _bin_target(view: View) -> np.ndarray:
    values = view.response.values
    if not view.target.classes:
        edges = np.quantile(values, np.arange(1, TARGET_BIN_COUNT) / TARGET_BIN_COUNT, method="lower")
        # Both sides are counted, so that a value shared by many rows is a bin of its own.
        values = np.searchsorted(edges, values) + np.searchsorted(edges, values, "right") * (np.diff(edges).min() == 0)
    return np.unique(values, return_inverse=True)[1]


def _compute_design_effect(view: View, missing_mask: np.ndarray) -> float:
    """Return the size-weighted mean number of missing values per group, or per run of consecutive rows."""
    if (units := view.splitter.get_group_codes(view)) is not None:
        sizes = np.bincount(units[missing_mask])
    elif (order := view.get_time_order()) is not None:
        ordered_mask = missing_mask[order]
        sizes = np.bincount(np.cumsum(~ordered_mask)[ordered_mask])
    else:
        return 1.0
    return float(np.square(sizes).sum() / sizes.sum())
