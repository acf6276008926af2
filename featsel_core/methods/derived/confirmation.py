"""The held-out test of whether a candidate's distance exceeds those of both parents."""

import math
from typing import NamedTuple

import numpy as np

from featsel_core.methods.derived.paired_test import compute_cluster_p_value, compute_t_p_value, get_cluster_codes
from featsel_core.methods.separation.dependence import RowDependence, create_row_dependence
from featsel_core.methods.separation.partition import MIN_CLASS_ROWS, ClassPartition
from featsel_core.methods.separation.rank_sum import UNTIED_MOMENTS, compute_rank_levels
from featsel_core.stats.ranking import TIE_TOLERANCE
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

MAX_TESTED_CANDIDATES = 10
CONFIRMATION_ALPHA = 0.05 / MAX_TESTED_CANDIDATES


class HoldoutContrast(NamedTuple):
    """A class against the rest on the held-out rows. The last two fields are None for independent rows."""

    class_mask: np.ndarray
    cluster_codes: np.ndarray | None
    dependence: RowDependence | None


class Confirmation(NamedTuple):
    distance: float = math.nan
    gain: float = math.nan
    # The larger of the one-sided p-values against the two parents; NaN if there are too few rows or groups to test.
    p_value: float = math.nan
    confirmed: bool = False


def create_holdout_contrast(test_view: View, partition: ClassPartition, code: int) -> HoldoutContrast:
    class_mask = partition.compute_class_mask(test_view, code)
    dependence = create_row_dependence(
        test_view, [np.flatnonzero(class_mask)], partition.get_binarized_values(test_view)
    )
    return HoldoutContrast(class_mask, get_cluster_codes(test_view), dependence)


def confirm_candidate(
    values: np.ndarray, parents: tuple[np.ndarray, np.ndarray], contrast: HoldoutContrast
) -> Confirmation:
    """Run a paired test against each parent, on the rows where `values` is not missing."""
    is_present = ~np.isnan(values)
    class_mask = contrast.class_mask[is_present]
    class_size, n_rows = np.count_nonzero(class_mask), len(class_mask)
    if not 0 < class_size < n_rows:
        return Confirmation()
    distance, influence = compute_influence(values[is_present], class_mask)
    parent_estimates = [compute_influence(parent[is_present], class_mask) for parent in parents]
    gain = distance - max(parent_distance for parent_distance, _ in parent_estimates)
    if min(class_size, n_rows - class_size) < MIN_CLASS_ROWS:
        return Confirmation(distance, gain)
    clusters = None if contrast.cluster_codes is None else contrast.cluster_codes[is_present]
    p_values = [
        _compute_p_value(distance - parent_distance, influence - parent_influence, class_mask, clusters)
        for parent_distance, parent_influence in parent_estimates
    ]
    p_value = float(np.max(p_values))
    if not p_value < CONFIRMATION_ALPHA:
        return Confirmation(distance, gain, p_value)
    # Under the null, a continuous column has a larger distance than a rare indicator, so also require the chance level.
    (levels,) = compute_rank_levels(
        np.array([UNTIED_MOMENTS]), np.array([[class_size]]), np.array([n_rows]), CONFIRMATION_ALPHA
    )
    if (dependence := contrast.dependence) is not None:
        effect = dependence.measure_effect(Numeric.from_values("", values))
        levels = dependence.correct_levels(levels, np.array([distance]), effect, CONFIRMATION_ALPHA)
    return Confirmation(distance, gain, p_value, distance > levels.item())


def compute_influence(values: np.ndarray, class_mask: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the rank-scale distance, and its derivative with respect to each row's weight within its class.

    If the ECDFs do not cross, the derivatives are twice DeLong's placement values, up to a constant.
    """
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    n_rows, class_size = len(values), np.count_nonzero(class_mask)
    class_cumulative = np.bincount(inverse[class_mask], minlength=len(counts)).cumsum()
    difference = (class_cumulative * n_rows - counts.cumsum() * class_size) / (class_size * (n_rows - class_size))
    gaps = (counts + np.append(counts[1:], 0)) / n_rows
    # A row raises its class's ECDF from its value onward, and widens the rank gaps on both sides of that value.
    ecdf_terms = (np.sign(difference) * gaps)[::-1].cumsum()[::-1]
    gap_terms = np.abs(difference) + np.abs(np.append(0, difference[:-1]))
    prevalence = class_size / n_rows
    influence = np.where(
        class_mask, (prevalence * gap_terms + ecdf_terms)[inverse], ((1 - prevalence) * gap_terms - ecdf_terms)[inverse]
    )
    return float((np.abs(difference) * gaps).sum()), influence


def _compute_p_value(gain: float, influence: np.ndarray, class_mask: np.ndarray, clusters: np.ndarray | None) -> float:
    """Use Welch's t, because a rare class has few degrees of freedom, or the cluster-robust p-value if it is larger."""
    sides = influence.compress(class_mask), influence.compress(~class_mask)
    variances = np.array([side.var(ddof=1) / len(side) for side in sides])
    df = variances.sum() ** 2 / (variances**2 / [len(side) - 1 for side in sides]).sum() if variances.any() else 1
    p_value = compute_t_p_value(gain, variances.sum() if variances.sum() >= TIE_TOLERANCE**2 else 0, df)
    if clusters is None:
        return p_value
    contributions = np.where(class_mask, *((influence - side.mean()) / len(side) for side in sides))
    return float(np.maximum(p_value, compute_cluster_p_value(gain, contributions, clusters)))
