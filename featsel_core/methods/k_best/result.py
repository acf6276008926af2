"""The result of a k-best sweep."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError, check_type
from featsel_core.base.formatting import BLANK, format_count, format_names, format_number, quote_name
from featsel_core.methods.k_best.description import SweepDescription
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.methods.k_best.validation_curve import ValidationCurve

MIN_RELIABLE_HOLDOUT_ROWS = 30


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult:
    settings: SweepSettings
    description: SweepDescription
    target_label: str
    # The target's standard deviation on the training rows, which is the RMSE of the intercept-only model.
    baseline_rmse: float
    locked: tuple[str, ...]
    training_row_count: int
    holdout_row_count: int
    _curve: ValidationCurve
    _holdout_scores: dict[str, np.ndarray]

    @property
    def scores(self) -> pd.DataFrame:
        """One row per k. The `cv_` columns use the training rows; the other scores use the held-out rows."""
        curve = self._curve
        cv_scores = {"cv_rmse": curve.cv_rmse, "cv_std_error": curve.cv_std_error}
        return pd.DataFrame({"k": curve.ks, "terms": curve.term_counts, **self._holdout_scores, **cv_scores}, copy=True)

    @property
    def ks(self) -> list[int]:
        """The ks that were fitted."""
        return list(self._curve.ks)

    @property
    def ranking(self) -> list[str]:
        """All variables by ascending p-value, with the locked ones first."""
        return self._curve.ranking

    @property
    def log10_p(self) -> pd.Series:
        """The log10 p-value of each variable's test on the training rows, in the order of `ranking`."""
        return pd.Series(self._curve.log10_p, name="log10_p")

    @property
    def best_k(self) -> int | None:
        """The k with the lowest `cv_rmse`; None without cross-validation."""
        return self._curve.best_k

    @property
    def one_se_k(self) -> int | None:
        """The smallest k whose `cv_rmse` is within one standard error of the lowest."""
        return self._curve.one_se_k

    def selected(self, k: int | None = None) -> list[str]:
        """Return the variables in the model at `k`, which defaults to `best_k`."""
        return self.ranking[: self._validate_k(k)]

    def unselected(self, k: int | None = None) -> list[str]:
        return self.ranking[self._validate_k(k) :]

    @property
    def summary(self) -> str:
        best_k, one_se_k, target = self.best_k, self.one_se_k, quote_name(self.target_label)
        if best_k is None or one_se_k is None:
            if self._curve.fold_count:
                return "No k can be chosen: rounding would decide every cross-validated error."
            return f"Without cross-validation no k is chosen; {quote_name(self.ranking[0])} ranks first."
        score = self._format_score(best_k)
        if not self._curve.beats_mean:
            baseline = self.description.baseline_phrase
            return f"No k clearly beats guessing {baseline} of {target}; the best is k = {best_k}{score}."
        determiner = "All" if 2 < best_k == len(self.ranking) else "The top"
        subject = "The top variable alone predicts" if best_k == 1 else f"{determiner} {best_k:,} variables predict"
        alternative = "the top one alone does" if one_se_k == 1 else f"the top {one_se_k:,} do"
        suffix = f", and {alternative} about as well" if one_se_k < best_k else ""
        return f"{subject} {target} best{score}{suffix}."

    @property
    def missing_score_notes(self) -> list[str]:
        """The notes that explain why a requested k has no scores."""
        return [*self._curve.notes, *self._get_rounding_notes()]

    @property
    def interpretation_notes(self) -> list[str]:
        return [*self._get_model_notes(), *self._get_holdout_notes()]

    @property
    def notes(self) -> list[str]:
        return [*self.missing_score_notes, *self.interpretation_notes]

    def __repr__(self) -> str:
        table = self.scores.to_string(index=False, float_format=format_number, na_rep=BLANK)
        return "\n".join([self.summary, f"Ranking: {format_names(self.ranking, 12)}.", table, *self.notes])

    def _validate_k(self, k: int | None) -> int:
        k = self.best_k if k is None else k
        if k is None:
            raise InputError("k is None, and this sweep has no best_k.", "Pass k explicitly.")
        check_type("k", k, Integral, "an integer or None")
        if not 0 <= k <= len(self.ranking):
            raise InputError(f"There is no model at k = {k}.", f"Choose a k from 0 to {len(self.ranking):,}.")
        return k

    def _format_score(self, k: int) -> str:
        score = float(self._holdout_scores[self.description.headline_key][self.ks.index(k)])
        if math.isnan(score):
            return ""
        return (
            f" (held-out {self.description.headline_name} {f'{score:.3f}' if score > -10 else format_number(score, 3)})"
        )

    def _get_rounding_notes(self) -> list[str]:
        curve = self._curve
        is_missing = np.isnan(self._holdout_scores["rmse"]) | (np.isnan(curve.cv_rmse) & (curve.fold_count > 0))
        if not (ks := np.array(self.ks)[is_missing].tolist()):
            return []
        k_range = f"k = {ks[0]}" if len(ks) == 1 else f"{len(ks)} values of k from {ks[0]} to {ks[-1]}"
        remedy = "Raise alpha or lower the degree." if self.settings.standardize else "Turn standardising on."
        return [
            f"At {k_range} the matrix is so ill-conditioned that figures would be rounding noise, and are left "
            f"blank. {remedy}"
        ]

    def _get_model_notes(self) -> list[str]:
        notes = []
        if self.locked:
            notes.append(f"Locked, and so first in the ranking and counted in k: {format_names(self.locked)}.")
        notes += self.description.notes
        if self.best_k == self.ks[-1] < len(self.ranking) and len(self.ks) > 1:
            notes.append("The best k is the largest that was tried, so a larger one may do better still.")
        return notes

    def _get_holdout_notes(self) -> list[str]:
        notes, holdout_size = [], format_count(self.holdout_row_count, "held-out row")
        if self.holdout_row_count < MIN_RELIABLE_HOLDOUT_ROWS:
            notes.append(f"With only {holdout_size}, the scores are rough.")
        is_scored = ~np.isnan(self._holdout_scores["rmse"])
        if is_scored.any() and np.isnan(self._holdout_scores["r2"]).all():
            subject = "R² and AUC are" if "auc" in self._holdout_scores else "R² is"
            notes.append(f"{subject} blank, because the target is the same in every held-out row.")
        elif (is_saturated := self._curve.term_counts >= self.holdout_row_count - 1).any():
            first_k = self.ks[is_saturated.argmax()]
            notes.append(f"Adjusted R² is blank from k = {first_k}: too many terms for {holdout_size}.")
        return notes
