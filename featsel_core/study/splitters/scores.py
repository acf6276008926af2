"""Numeric scores of a column, and measures of their dependence between rows."""

import numpy as np
lazy from scipy import special

from featsel_core.study.variables import Numeric, Variable

WINSORIZED_FRACTION = 0.02
MAX_QUANTILE_ROWS = 1000
# The significance level at which scores differ between groups.
GROUP_EFFECT_LEVEL = 0.01


def standardize_values(values: np.ndarray) -> np.ndarray:
    """Return `values` with mean 0 and variance 1, or zeros if they are constant."""
    scaled = values / (np.abs(values).max() or 1)
    centred = scaled - scaled.mean()
    return centred / (np.sqrt(centred @ centred / len(centred)) or 1)


def center_groups(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the standardised deviations of `values` from their group means. `codes` run from 0 without gaps."""
    deviations = values - (np.bincount(codes, values) / np.bincount(codes))[codes]
    # Rounding keeps a value that is constant within groups at exactly 0.
    return standardize_values(deviations.round(9))


def score_variable(variable: Variable, indices: np.ndarray) -> np.ndarray:
    """Return standardised scores of the rows at `indices`, none of which may be missing."""
    if not isinstance(variable, Numeric):
        return score_classes(variable.codes[indices])
    values = variable.values[indices]
    # One outlier would otherwise hide any dependence.
    quantiles = np.sort(values[:: 1 + len(values) // MAX_QUANTILE_ROWS])
    tail_count = int(WINSORIZED_FRACTION * len(quantiles))
    low, high = quantiles[tail_count], quantiles[-1 - tail_count]
    return standardize_values(values.clip(low, high) if low < high else values)


def score_classes(codes: np.ndarray) -> np.ndarray:
    """Return the numeric coding of the classes that has the largest lag-1 autocorrelation."""
    codes = (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
    class_count = int(codes.max()) + 1
    if class_count <= 2:
        return standardize_values(codes.astype(np.float64))
    transitions = np.bincount(codes[1:] * class_count + codes[:-1], minlength=class_count**2).reshape(class_count, -1)
    symmetric = transitions + transitions.T
    roots = np.sqrt(symmetric.sum(axis=1))
    # The largest eigenvalue, 1, belongs to the constant coding.
    eigenvector = np.linalg.eigh(symmetric / roots / roots[:, None])[1][:, -2]
    return standardize_values((eigenvector / roots)[codes])


def compute_autocorrelation(scores: np.ndarray) -> float:
    """Return the lag-1 autocorrelation of standardised `scores`."""
    return float(scores[1:] @ scores[:-1]) / len(scores)


def has_group_effect(scores: np.ndarray, codes: np.ndarray) -> bool:
    """Return whether one-way ANOVA finds that standardised `scores` differ between the groups in `codes`."""
    sizes = np.bincount(codes)
    group_count, row_count = np.count_nonzero(sizes), len(codes)
    if not 1 < group_count < row_count:
        return False
    explained = float((np.bincount(codes, scores) ** 2 / np.maximum(sizes, 1)).sum()) / row_count
    p_value = special.betaincc((group_count - 1) / 2, (row_count - group_count) / 2, min(explained, 1))
    return bool(p_value < GROUP_EFFECT_LEVEL)
