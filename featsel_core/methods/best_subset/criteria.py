"""The choice among the best models of each size."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from featsel_core.families.base import Family
from featsel_core.families.model import Fit
from featsel_core.methods.best_subset.settings import SubsetCriterion
from featsel_core.study.factor import Factor


def is_saturated(factor: Factor) -> bool:
    """Whether the terms can fit any response exactly, so that every classical criterion favours the largest model."""
    return factor.terms.count >= factor.n_rows - 1


def get_max_credible_size(factor: Factor) -> int:
    """Return n / ln p for a saturated `factor`: beyond that, the best subset of pure noise fits nearly exactly."""
    count = factor.terms.count
    return max(int(factor.n_rows / max(math.log(count), 2)), 1) if is_saturated(factor) else count


def compute_criterion(criterion: SubsetCriterion, fits: Sequence[Fit], family: Family, factor: Factor) -> np.ndarray:
    """Return values to minimise. For a saturated `factor`, BIC is the extended BIC, which charges for the search."""
    if criterion == "cp":
        return np.array(family.compute_cp(fits, factor))
    values = np.array([getattr(fit, criterion) for fit in fits]) * (-1 if criterion == "adj_r2" else 1)
    if criterion == "bic" and is_saturated(factor):
        total, counts = len(factor.terms.spans), np.array([len(fit.members) for fit in fits])
        values -= 2 * (np.log(total + 1) + special.betaln(total - counts + 1, counts + 1))
    is_excluded = np.array([len(fit.terms) for fit in fits]) > get_max_credible_size(factor)
    return np.where(np.isnan(values) | is_excluded, np.inf, values)
