"""A selection and the out-of-fold losses of the rule that made it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featsel_core.families.base import Family


@dataclass(frozen=True, eq=False)
class Candidate:
    """`selected` comes from all rows. The losses are those of the selections made without each fold."""

    selected: tuple[str, ...]
    # The better of the two models of the selection.
    model: Literal["linear", "nonlinear"]
    # By independent block of rows, as fractions of the total loss of predicting the mean.
    block_losses: np.ndarray
    block_null_losses: np.ndarray
    fold_skills: np.ndarray
    # Each fold's AUC for two classes, and NaN otherwise.
    fold_ranking_scores: np.ndarray

    @property
    def skill(self) -> float:
        """The pooled R², Brier skill or share of deviance explained, on which the recommendation is decided."""
        return 1 - float(self.block_losses.sum())

    @property
    def skill_std_error(self) -> float:
        return self._compute_ratio_std_error(self.block_losses)

    @property
    def has_ranking_score(self) -> bool:
        return bool(np.isfinite(self.fold_ranking_scores).all())

    @property
    def by_fold(self) -> np.ndarray:
        return self.fold_ranking_scores if self.has_ranking_score else self.fold_skills

    @property
    def score(self) -> float:
        """The folds' mean AUC for two classes, and `skill` otherwise."""
        return float(self.by_fold.mean()) if self.has_ranking_score else self.skill

    @property
    def std_error(self) -> float:
        if not self.has_ranking_score:
            return self.skill_std_error
        return float(self.by_fold.std(ddof=1)) / math.sqrt(len(self.by_fold))

    @property
    def formatted_score(self) -> str:
        decimals = 4 if 0.00005 <= self.std_error < 0.0005 else 3
        return f"{format_score(self.score, decimals)} ± {format_score(self.std_error, decimals)}"

    def get_score_name(self, family: Family) -> str:
        return family.score_name if self.has_ranking_score else family.likelihood.skill_name

    def compute_paired_std_error(self, other: Candidate) -> float:
        """Return the standard error of the difference in skill."""
        return self._compute_ratio_std_error(self.block_losses - other.block_losses)

    def _compute_ratio_std_error(self, losses: np.ndarray) -> float:
        """By the delta method, since the null loss in the denominator is random too."""
        residuals = losses - losses.sum() * self.block_null_losses
        return math.sqrt(float(residuals @ residuals) * len(losses) / max(len(losses) - 1, 1))


def format_score(score: float, decimals: int = 3) -> str:
    return f"{score:z.{decimals}f}" if abs(score) < 100 else f"{score:.3g}"
