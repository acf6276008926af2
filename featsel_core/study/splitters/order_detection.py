"""Detection of time order: a date, a counter, or the order of the file."""

import math
from collections.abc import Sequence
from string.templatelib import Template

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import quote_name
from featsel_core.study.splitters.column_names import is_time_name
from featsel_core.study.splitters.sample import LabelledTable
from featsel_core.study.splitters.scores import compute_autocorrelation, standardize_values
from featsel_core.study.splitters.structure import Ordering, encode_groups
from featsel_core.study.variables import Numeric

MIN_SORTED_FRACTION = 0.9
MIN_AUTOCORRELATION = 0.5
# The autocorrelation must also exceed this many standard errors, which excludes very short tables.
MIN_AUTOCORRELATION_Z = 3
MIN_COUNTER_ROWS = 20
MIN_COUNTER_VALUES = 4
# Autocorrelation is measured on this many consecutive rows.
WINDOW_SIZE = 4096
MAX_SCREENED_COLUMNS = 30
MAX_INDEPENDENT_AUTOCORRELATION = 1 / 3
MIN_ROWS_PER_COLUMN = 10


def create_ordering(name: str | None, reason: Template, is_time: bool) -> Ordering:
    return Ordering(name, Diagnostic("rows_ordered", reason, columns=() if name is None else (name,)), is_time)


def find_time_columns(table: LabelledTable) -> dict[str, bool]:
    """Map the dates, and then the numeric columns that are named like a time, to whether they are dates."""
    source = table.source
    columns = dict.fromkeys(source.find_date_columns(), True)
    if table.rows.count >= MIN_COUNTER_ROWS:
        for name in filter(is_time_name, source.names):
            if name not in columns and not source.is_text_column(name):
                column = source.get_column(name)
                if isinstance(column, Numeric) and column.find_distinct_values(MIN_COUNTER_VALUES - 1) is None:
                    columns[name] = False
    return {
        name: is_date
        for name, is_date in columns.items()
        if name != table.target
        and (column := source.get_column(name)).n_missing <= source.n_rows / 2
        and column.has_variance()
    }


def detect_sorted_time(table: LabelledTable, time_columns: dict[str, bool]) -> Ordering | None:
    for name, is_date in time_columns.items():
        keys = table.take_keys(name, table.sample)
        keys = keys[~np.isnan(keys)]
        # A column that restarts, such as the month, passes at lag 1 only.
        if all(is_nearly_monotonic(keys[lag:] - keys[:-lag]) for lag in (1, 1 + len(keys) // 7, 1 + len(keys) // 3)):
            return create_ordering(name, t"The file is sorted by {quote_name(name)}", is_date)
    return None


def detect_time_within_groups(table: LabelledTable, time_columns: dict[str, bool], name: str) -> Ordering | None:
    """Find a time that is sorted within the groups of the column `name`, or else a date that varies within them."""
    if not time_columns:
        return None
    codes = table.rows.take_values(encode_groups(table.source, name))
    order = np.argsort(codes, kind="stable")
    is_same_group = np.diff(codes[order]) == 0
    for time_name, is_date in time_columns.items():
        steps = np.diff(table.get_keys(time_name)[order])[is_same_group]
        steps = steps[~np.isnan(steps)]
        if np.count_nonzero(steps) > len(steps) / 2 and (is_date or is_nearly_monotonic(steps)):
            return create_ordering(time_name, t"{quote_name(time_name)} orders the rows of each", is_date)
    return None


def detect_unsorted_time(table: LabelledTable, time_columns: dict[str, bool]) -> Ordering | None:
    """Find a date, or a counter with no repeats, along which the target of a shuffled table is autocorrelated."""
    for name, is_date in time_columns.items():
        keys = table.take_keys(name, table.sample)
        if not is_date and (np.ptp(table.get_keys(name)) != table.rows.count - 1 or len(np.unique(keys)) < len(keys)):
            continue
        if _is_autocorrelated(table.score_target(table.sample[np.argsort(keys, kind="stable")])):
            reason = t"The target resembles its previous value in the order of {quote_name(name)}"
            return create_ordering(name, reason, is_date)
    return None


def detect_file_order(table: LabelledTable, features: Sequence[str]) -> Ordering | None:
    if not _is_autocorrelated(table.score_target(table.sample)):
        start = max(table.rows.count - WINDOW_SIZE, 0) // 2
        window = np.arange(start, min(start + WINDOW_SIZE, table.rows.count))
        if len(window) == len(table.sample) or not _is_autocorrelated(table.score_target(window)):
            return None
    scores = table.target_scores
    if not _is_autocorrelated(scores) or _is_sorted_sample(table, features) or _has_independent_errors(table, features):
        return None
    reason = (
        t"The target resembles its value in the previous row (autocorrelation {compute_autocorrelation(scores):.2f})"
    )
    return create_ordering(None, reason, is_time=False)


def is_nearly_monotonic(steps: np.ndarray) -> bool:
    rise_count, fall_count = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    minority_count, majority_count = sorted((rise_count, fall_count))
    return bool(minority_count <= (1 - MIN_SORTED_FRACTION) * len(steps) and 2 * minority_count < majority_count)


def _is_autocorrelated(scores: np.ndarray) -> bool:
    return compute_autocorrelation(scores) > max(MIN_AUTOCORRELATION, MIN_AUTOCORRELATION_Z / math.sqrt(len(scores)))


def _is_sorted_sample(table: LabelledTable, features: Sequence[str]) -> bool:
    """Return whether independent rows that were sorted by the target or by a feature explain the autocorrelation."""
    scores, target_keys = table.target_scores, table.get_keys(table.target)
    numeric_names = [name for name in features if isinstance(table.source.get_column(name), Numeric)]
    columns = [table.get_keys(name) for name in numeric_names[:MAX_SCREENED_COLUMNS]]
    steps = np.diff(target_keys)
    change_count = np.count_nonzero(steps)
    # Classes may be stored in any order, and once in each of a few concatenated files.
    if (
        change_count < 3 * len(np.unique(target_keys)) <= len(steps)
        or min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) <= (1 - MIN_SORTED_FRACTION) * change_count
    ):
        # A growing series is sorted too, but then the features drift beyond what the target explains.
        target_basis = _build_rank_polynomials(target_keys)
        drift_count = sum(_is_autocorrelated(_compute_residuals(keys, target_basis)) for keys in columns)
        return 2 * drift_count <= len(columns)
    return any(
        (keys[1:] >= keys[:-1]).all() | (keys[1:] <= keys[:-1]).all()
        and compute_autocorrelation(_compute_residuals(scores, _build_rank_polynomials(keys))) < MIN_AUTOCORRELATION / 2
        for keys in columns
    )


def _has_independent_errors(table: LabelledTable, features: Sequence[str]) -> bool:
    """Return whether the features explain the autocorrelation, as in a table that is stored batch by batch.

    Features that drift from row to row can explain it by chance, so they do not count.
    """
    names = [name for name in features if isinstance(table.source.get_column(name), Numeric)][:MAX_SCREENED_COLUMNS]
    columns = [keys for keys in map(table.get_keys, names) if not np.isnan(keys).any()]
    scores = table.target_scores
    if not 0 < MIN_ROWS_PER_COLUMN * len(columns) <= len(scores):
        return False
    design = np.array(list(map(standardize_values, columns)))
    if np.median(list(map(compute_autocorrelation, design))) > (1 + MIN_AUTOCORRELATION) / 2:
        return False
    residuals = scores - np.linalg.lstsq(design @ design.T, design @ scores)[0] @ design
    return compute_autocorrelation(standardize_values(residuals)) < MAX_INDEPENDENT_AUTOCORRELATION


def _build_rank_polynomials(keys: np.ndarray) -> np.ndarray:
    distinct_keys, ranks = np.unique(keys, return_inverse=True)
    return np.polynomial.legendre.legvander(2 * ranks / len(distinct_keys) - 1, min(len(distinct_keys) - 1, 5))


def _compute_residuals(values: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Return the standardised residuals of the non-missing `values` from the columns of `design`."""
    is_present = ~np.isnan(values)
    if not is_present.any():
        return np.zeros(1)
    if not is_present.all():
        values, design = values[is_present], design[is_present]
    standardized = standardize_values(values)
    return standardize_values(standardized - np.linalg.lstsq(design.T @ design, standardized @ design)[0] @ design.T)
