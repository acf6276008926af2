"""Detection of target leakage: one or a few variables that nearly determine the target."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import special

from featsel_core.comparison.candidate import Candidate
from featsel_core.model_selection.block_factors import compute_variable_bases
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.stats.auc import compute_auc
from featsel_core.study.variables import Categorical, Variable

# For R², AUC and skill.
LEAKAGE_THRESHOLD = 0.99
# The rank correlation uses at most MAX_RANKED_ROWS rows, and is computed only above MIN_R2_TO_RANK.
MAX_RANKED_ROWS = 5000
MIN_R2_TO_RANK = 0.05
SIGNIFICANCE_LEVEL = 0.05
MAX_JOINT_SIZE = 4
EXACT_SKILL = 1 - 1e-6


def detect_target_leakage(cv: CrossValidation, candidates: Iterable[Candidate]) -> dict[tuple[str, ...], str]:
    """Return the evidence for each suspected variable or, if there is none, for a suspected set of variables."""
    detect = {"classes": None, "two classes": _detect_by_auc}.get(cv.study.target.kind, _detect_by_r2)
    if detect and (evidence_by_name := cv.get_or_compute("leaks", (), lambda: detect(cv))):
        return {(name,): evidence for name, evidence in evidence_by_name.items()}
    suspects = [item for item in candidates if item.skill > LEAKAGE_THRESHOLD and len(item.selected) <= MAX_JOINT_SIZE]
    if not suspects:
        return {}
    # An exact identity is reported whole, also if its small parts matter little.
    exact = [item for item in suspects if item.skill > EXACT_SKILL]
    leak = min(exact or suspects, key=lambda item: (len(item.selected), -item.skill))
    return {leak.selected: f"cross-validated {cv.family.likelihood.skill_name} {leak.skill:.3f}"}


def _compute_univariate_r2(cv: CrossValidation) -> list[float]:
    factor, row_count, values = cv.get_training_set(None).factor, cv.view.n_rows, []
    correlations = factor.root[:, -1] @ factor.root
    for span, basis in zip(factor.terms.spans.values(), compute_variable_bases(factor), strict=True):
        unexplained, df_residual = 1 - np.square(correlations[span] @ basis).sum(), row_count - 1 - basis.shape[1]
        values.append(1 - unexplained * (row_count - 1) / df_residual if df_residual > 0 else math.nan)
    return values


def _detect_by_r2(cv: CrossValidation) -> dict[str, str]:
    evidence_by_name = {}
    rows = slice(None, None, 1 + cv.view.n_rows // MAX_RANKED_ROWS)
    target_ranks = pd.Series(cv.view.response.values[rows]).rank()
    for name, r2 in zip(cv.names, _compute_univariate_r2(cv), strict=True):
        if r2 > LEAKAGE_THRESHOLD:
            evidence_by_name[name] = f"R² {r2:.3f}"
        elif r2 > MIN_R2_TO_RANK and not isinstance(variable := cv.view.get_variable(name), Categorical):
            # A monotonic transform of the target, such as its logarithm, can have a low linear R².
            ranks = pd.Series(variable.values[rows]).rank()
            has_variance = ranks.nunique() > 1 and target_ranks.nunique() > 1
            if has_variance and (rank_r2 := ranks.corr(target_ranks) ** 2) > LEAKAGE_THRESHOLD:
                evidence_by_name[name] = f"R² {rank_r2:.3f} between their ranks"
    return evidence_by_name


def _detect_by_auc(cv: CrossValidation) -> dict[str, str]:
    labels, evidence_by_name = cv.view.response.values, {}
    positive_count = int(labels.sum())
    null_std = math.sqrt((len(labels) + 1) / (12 * positive_count * (len(labels) - positive_count)))
    for name in cv.names:
        cv.context.check_cancelled()
        variable = cv.view.get_variable(name)
        auc = 0.5 + abs(compute_auc(labels, _encode_variable(variable, labels)) - 0.5)
        # With many columns or levels, a small class can be separated by chance.
        df = max(len(variable.levels) - 1, 1) if isinstance(variable, Categorical) else 1
        bonferroni_p = len(cv.names) * special.chdtrc(df, ((auc - 0.5) / null_std) ** 2)
        if auc > LEAKAGE_THRESHOLD and bonferroni_p < SIGNIFICANCE_LEVEL:
            evidence_by_name[name] = f"AUC {auc:.3f}"
    return evidence_by_name


def _encode_variable(variable: Variable, labels: np.ndarray) -> np.ndarray:
    """Return a numeric variable's values, or a categorical one's target encoding."""
    if not isinstance(variable, Categorical):
        return variable.values
    positive_counts = np.bincount(variable.codes, labels, len(variable.levels))
    return (positive_counts / np.maximum(variable.count_levels(), 1))[variable.codes]
