"""The linear regression that predicts one column's missing values from whichever predictors a row has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from featsel_core.study.rows import sample_rows
from featsel_core.study.variables import Categorical, Numeric, Variable

type VariableGetter = Callable[[str], Variable]

# A fit to this many rows adds about 0.1% to the variance of a prediction's error.
MAX_FIT_ROWS = 20_000
_BLOCK_ROWS = 4_096
# Added to the diagonal of the predictors' correlation matrix, so that exact collinearity is solvable.
_MIN_RIDGE = 1e-10


@dataclass(frozen=True)
class Predictor:
    """A numeric column, or the indicator of `level` in a categorical one."""

    name: str
    level: str | None = None

    def get_values(self, variable: Variable, rows: np.ndarray | slice) -> np.ndarray:
        if isinstance(variable, Categorical):
            code = variable.levels.index(self.level) if self.level in variable.levels else len(variable.levels)
            return (variable.codes[rows] == code).astype(np.float64)
        return variable.values[rows]


@dataclass(frozen=True, eq=False)
class FillModel:
    """`means`, `scales` and `correlations` describe the predictors and, last, the filled column."""

    predictors: tuple[Predictor, ...]
    means: np.ndarray
    scales: np.ndarray
    correlations: np.ndarray
    # The range to which predictions are clipped.
    limits: tuple[float, float]

    @classmethod
    def fit(
        cls, variable: Numeric, predictors: Sequence[Predictor], get_variable: VariableGetter, rows: np.ndarray
    ) -> Self:
        """Estimate pairwise moments on `rows`, where `variable` is observed. Predictors may have missing values."""
        limits, rows = _compute_limits(variable.values[rows]), sample_rows(len(rows), MAX_FIT_ROWS).take_values(rows)
        columns = [(predictor, get_variable(predictor.name)) for predictor in predictors]
        columns.append((Predictor(variable.name), variable))
        values = np.array([predictor.get_values(column, rows) for predictor, column in columns])
        is_present = ~np.isnan(values)
        counts = np.count_nonzero(is_present, axis=1)
        # Dividing by the range keeps the squares finite.
        ranges = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
        magnitudes = np.where(ranges > 0, ranges, 1)
        np.copyto(values, 0, where=~is_present)
        means = values.sum(axis=1) / np.maximum(counts, 1)
        values -= means[:, None]
        values *= is_present
        values /= magnitudes[:, None]
        products, squares = values @ values.T, np.square(values) @ is_present.T.astype(np.float64)
        norms = np.sqrt(squares * squares.T)
        correlations = np.divide(products, norms, out=np.zeros_like(products), where=norms > 0)
        np.fill_diagonal(correlations, 1)
        # Pairwise correlations need not be positive semi-definite; the ridge grows with the violation.
        ridge = _MIN_RIDGE + 2 * max(0.0, -np.linalg.eigvalsh(correlations)[0])
        variances = np.diag(squares) / np.maximum(counts, 1)
        scales = magnitudes * np.sqrt(np.where(variances > 0, variances, 1))
        return cls(tuple(predictors), means, scales, correlations + ridge * np.eye(len(columns)), limits)

    def predict(self, get_variable: VariableGetter, rows: np.ndarray) -> np.ndarray:
        """Return the conditional mean of each of `rows`, given the predictors that are observed in that row."""
        scores = np.zeros(len(rows))
        if self.predictors:
            columns = [(predictor, get_variable(predictor.name)) for predictor in self.predictors]
            for start in range(0, len(rows), _BLOCK_ROWS):
                span = slice(start, start + _BLOCK_ROWS)
                block = np.array([predictor.get_values(variable, rows[span]) for predictor, variable in columns])
                scores[span] = self._predict_scores((block.T - self.means[:-1]) / self.scales[:-1])
        return np.clip(self.means[-1] + self.scales[-1] * scores, *self.limits)

    def _predict_scores(self, standardized: np.ndarray) -> np.ndarray:
        """Condition on the observed predictors by the precision matrix, with one equation per absent one."""
        # The filled column is the last absent one of every row.
        is_absent = np.column_stack([np.isnan(standardized), np.ones(len(standardized), bool)])
        products = np.where(is_absent[:, :-1], 0, standardized) @ self._precision[:-1]
        scores, absent_counts = np.empty(len(standardized)), np.count_nonzero(is_absent, axis=1)
        for count in np.unique(absent_counts):
            rows = np.flatnonzero(absent_counts == count)
            absent = is_absent[rows].nonzero()[1].reshape(-1, count)
            matrices = self._precision[absent[:, :, None], absent[:, None]]
            scores[rows] = -np.linalg.solve(matrices, products[rows[:, None], absent, None])[:, -1, 0]
        return scores

    @cached_property
    def _precision(self) -> np.ndarray:
        return np.linalg.inv(self.correlations)


def _compute_limits(observed: np.ndarray) -> tuple[float, float]:
    """Extend the observed range by its width, without changing sign.

    The observed range alone would bias the fills where mostly the large or the small values are missing.
    """
    low, high = float(observed.min()), float(observed.max())
    width = high - low
    return max(low - width, 0 if low >= 0 else -np.inf), min(high + width, 0 if high <= 0 else np.inf)
