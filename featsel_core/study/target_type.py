"""Infer whether a column of integers holds class labels, and whether it could be a count."""

import re
from collections.abc import Sequence

import numpy as np
lazy from scipy import linalg, special

from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.variables import PREFIX_LENGTH, Numeric

MAX_CODED_CLASSES = 10
MAX_INFERRED_CLASSES = 30
MIN_ROWS_PER_CODED_CLASS = 5
# The codes are unordered if their R² is below this fraction of the Pillai trace of the classes.
MAX_UNORDERED_RATIO = 0.45
# The significance level of the association that the numeric coding misses.
ORDER_TEST_ALPHA = 1e-4
MAX_ORDER_TEST_ROWS = 20_000
MAX_ORDER_TEST_COLUMNS = 100

_CLASS_WORDS = frozenset(
    ["category", "class", "cluster", "cultivar", "digit", "label", "segment", "species", "type", "variety"]
)
_CODE_WORDS = frozenset(["code", "id", "index"])
_COUNT_WORDS = frozenset(["cnt", "count", "counts", "n", "nb", "num", "number", "total"])


def detect_class_codes(variable: Numeric, max_classes: int = MAX_CODED_CLASSES) -> np.ndarray | None:
    """Return the distinct values if they could be class codes: at most `max_classes` repeated integers."""
    values = variable.find_distinct_values(max_classes)
    if values is None or (values % 1).any():
        return None
    return values if len(variable.values) - variable.n_missing >= MIN_ROWS_PER_CODED_CLASS * len(values) else None


def explain_class_labels(variable: Numeric, cleaner: ColumnCleaner, feature_names: Sequence[str]) -> str | None:
    """Return the evidence that `variable` holds class labels, as a clause, or None if it should stay numeric."""
    if variable.is_date or detect_class_codes(variable, MAX_INFERRED_CLASSES) is None:
        return None
    if _has_class_name(variable.name):
        return "its name suggests labels"

    def test_order() -> bool:
        features = (cleaner.get_cleaned(name).variable for name in feature_names)
        return _has_unordered_codes(variable.values, [feature for feature in features if isinstance(feature, Numeric)])

    key = cleaner.get_original_key(variable.name), tuple(map(cleaner.get_cleaned_key, feature_names))
    is_unordered = cleaner.source.cache.get_or_compute("unordered codes", key, test_order)
    return "the features separate its values in no numeric order" if is_unordered else None


def is_count_like(variable: Numeric) -> bool:
    """Whether `variable` holds non-negative integers that are named as a count, or start at 0 and are right-skewed."""
    values = variable.values
    if variable.is_date or (values[:PREFIX_LENGTH] % 1).any() or values.min() < 0 or (values != values.round()).any():
        return False
    if _COUNT_WORDS.intersection(_split_words(variable.name)):
        return True
    deviations = (values - variable.mean) / values.max()
    squares = deviations * deviations
    return bool(values.min() == 0 and (squares * deviations).mean() > 0.4 * squares.mean() ** 1.5)


def _split_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def _has_class_name(name: str) -> bool:
    """Match `class`, `CoverType` and `cluster_id`, but not `class_size` or `n_species`."""
    words = [word for word in _split_words(name) if word not in _CODE_WORDS]
    return bool(words) and words[-1] in _CLASS_WORDS and _COUNT_WORDS.isdisjoint(words)


@limit_blas_to_one_thread()
def _has_unordered_codes(values: np.ndarray, features: Sequence[Numeric]) -> bool:
    """Compare the R² of the numeric coding with the Pillai trace of the classes, both adjusted for chance."""
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(len(values), min(len(values), MAX_ORDER_TEST_ROWS), replace=False))
    # A value with a few rows, one of them an outlier in any feature, would add up to 1 to the trace.
    _, codes, counts = np.unique(values[rows], return_inverse=True, return_counts=True)
    rows = rows[counts[codes] >= MIN_ROWS_PER_CODED_CLASS]
    levels, codes, counts = np.unique(values[rows], return_inverse=True, return_counts=True)
    if len(levels) < 3 or not features:
        return False
    column_count = min(len(features), len(rows) // 3, MAX_ORDER_TEST_COLUMNS)
    indices = np.sort(rng.choice(len(features), column_count, replace=False))
    basis = _orthonormalize_columns(np.array([features[index].values[rows] for index in indices.tolist()]))
    if not (rank := len(basis)):
        return False
    class_sums = basis @ (codes[:, None] == np.arange(len(levels)))
    centred_levels = (levels - levels[0]) / (levels[-1] - levels[0])
    centred_levels -= counts @ centred_levels / len(rows)
    r2 = np.square(class_sums @ centred_levels).sum() / (counts @ centred_levels**2)
    trace = (class_sums**2 / counts).sum()
    if special.chdtrc(rank * (len(levels) - 2), max((len(rows) - 1) * (trace - r2), 0)) > ORDER_TEST_ALPHA:
        return False
    chance = rank / (len(rows) - 1)
    return bool(r2 - chance < MAX_UNORDERED_RATIO * (trace - chance * (len(levels) - 1)))


def _orthonormalize_columns(columns: np.ndarray) -> np.ndarray:
    """Return orthonormal rows that span the centred rows of `columns`. A missing value counts as the mean."""
    is_present = ~np.isnan(columns)
    columns = np.where(is_present, columns, 0)
    columns /= np.maximum(np.abs(columns).max(axis=1, keepdims=True), np.finfo(float).tiny)
    columns = (columns - (columns.sum(axis=1) / np.maximum(is_present.sum(axis=1), 1))[:, None]) * is_present
    norms = np.linalg.norm(columns, axis=1)
    if not (has_variance := norms > 1e-10).any():
        return columns[:0]
    columns = columns[has_variance] / norms[has_variance, None]
    eigenvalues, eigenvectors = linalg.eigh(columns @ columns.T)
    is_positive = eigenvalues > 1e-10
    return (eigenvectors[:, is_positive] / np.sqrt(eigenvalues[is_positive])).T @ columns
