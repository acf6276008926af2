"""Forward selection of the predictors of a column's missing values, on a sample of the rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from featsel_core.study.fill_model import Predictor
from featsel_core.study.rows import RowSubset, sample_rows
from featsel_core.study.variables import Categorical, Numeric, Variable

# In each of the two passes.
MAX_PREDICTORS = 15
MAX_LEVELS = 30
MIN_ROWS_PER_PREDICTOR = 5
MAX_SAMPLE_CELLS = 2_500_000
MIN_SAMPLE_ROWS = 1_000
# A candidate must be observed in this fraction of the rows to fill.
MIN_COVERAGE = 0.5
# Smaller residual variances are float32 rounding error.
_MIN_RESIDUAL_VARIANCE = 1e-4


@dataclass(frozen=True, eq=False)
class PredictorSample:
    """The arrays have one row per candidate and one column per sampled row."""

    candidates: tuple[Predictor, ...]
    names: np.ndarray
    row_indices: np.ndarray
    # Centred and scaled to unit norm, with 0 for a missing value.
    scores: np.ndarray
    # The indices of the candidates that have missing values, and their bit-packed missing masks.
    incomplete_indices: np.ndarray
    missing_bits: np.ndarray

    @classmethod
    def from_variables(cls, variables: Sequence[Variable], rows: RowSubset, eligible_count: int) -> Self:
        columns = [(predictor, variable) for variable in variables for predictor in _list_candidates(variable)]
        sample = sample_rows(rows.count, max(MIN_SAMPLE_ROWS, MAX_SAMPLE_CELLS // max(len(columns), 1)))
        row_indices = sample.take_values(rows.take_values(np.arange(eligible_count)))
        scores = np.empty((len(columns), sample.count), np.float32)
        is_missing = np.empty(scores.shape, bool)
        for index, (predictor, variable) in enumerate(columns):
            values = predictor.get_values(variable, row_indices)
            scores[index], is_missing[index] = _standardize_values(values), np.isnan(values)
        incomplete_indices = np.flatnonzero(is_missing.any(axis=1))
        candidates = tuple(predictor for predictor, _ in columns)
        names = np.array([predictor.name for predictor in candidates], np.str_)
        missing_bits = np.packbits(is_missing[incomplete_indices], axis=1)
        return cls(candidates, names, row_indices, scores, incomplete_indices, missing_bits)

    def select_predictors(self, variable: Numeric) -> list[Predictor]:
        """Return the candidates that predict `variable`, with substitutes for those that share its missing rows."""
        values = variable.values[self.row_indices]
        is_missing = np.isnan(values)
        missing_count = int(is_missing.sum())
        shared_counts = np.zeros(len(self.candidates))
        shared_counts[self.incomplete_indices] = np.bitwise_count(self.missing_bits & np.packbits(is_missing)).sum(
            axis=1
        )
        is_allowed = (shared_counts <= (1 - MIN_COVERAGE) * missing_count) & (self.names != variable.name)
        correlations = self.scores @ _standardize_values(values).astype(np.float32)
        max_count = min(MAX_PREDICTORS, (len(values) - missing_count) // MIN_ROWS_PER_PREDICTOR)
        selected = self._select_forward(correlations, is_allowed, max_count)
        if unavailable := [index for index in selected if shared_counts[index]]:
            is_allowed[unavailable] = False
            selected += self._select_forward(correlations, is_allowed, max_count)
        return [self.candidates[index] for index in dict.fromkeys(selected)]

    def _select_forward(self, correlations: np.ndarray, is_allowed: np.ndarray, max_count: int) -> list[int]:
        """Add predictors by a pivoted Cholesky factorisation, while one passes the risk inflation criterion."""
        candidate_count, row_count = self.scores.shape
        min_gain = -math.expm1(-2 * math.log(candidate_count + 1) / row_count)
        covariances, variances, residual_variance = correlations.astype(np.float64), is_allowed.astype(np.float64), 1.0
        factor_rows, selected = np.empty((max_count, candidate_count)), list[int]()
        while len(selected) < max_count and candidate_count and residual_variance > _MIN_RESIDUAL_VARIANCE:
            gains = np.square(covariances) / np.where(variances > _MIN_RESIDUAL_VARIANCE, variances, np.inf)
            # Rounding makes a tie go to the earlier column.
            best = int(gains.round(6).argmax())
            if gains[best] <= min_gain * residual_variance:
                break
            previous, pivot = factor_rows[: len(selected)], math.sqrt(variances[best])
            row = factor_rows[len(selected)] = (self.scores @ self.scores[best] - previous[:, best] @ previous) / pivot
            covariances -= row * (covariances[best] / pivot)
            variances -= np.square(row)
            residual_variance -= gains[best]
            selected.append(best)
        return selected


def _list_candidates(variable: Variable) -> list[Predictor]:
    if not isinstance(variable, Categorical):
        return [Predictor(variable.name)]
    counts = variable.count_levels()
    codes = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return [Predictor(variable.name, variable.levels[code]) for code in codes if counts[code] >= MIN_ROWS_PER_PREDICTOR]


def _standardize_values(values: np.ndarray) -> np.ndarray:
    is_present = ~np.isnan(values)
    observed, scores = values[is_present], np.zeros(len(values))
    if len(observed) and (value_range := np.ptp(observed)) > 0:
        centred = (observed - observed.mean()) / value_range
        scores[is_present] = centred / np.linalg.norm(centred)
    return scores
