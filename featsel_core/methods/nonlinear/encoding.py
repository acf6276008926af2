"""Encode one variable as orthonormal columns: its main effect, and the factors of its interactions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from featsel_core.study.variables import Categorical, Numeric, Variable

MIN_KNOTS, MAX_KNOTS = 3, 6
ROWS_PER_KNOT = 40
DETAIL_KNOTS = 16
TAIL_FRACTION = 0.01
# Further than this fraction of the knots' range beyond the outer knots, only the linear column varies.
TAIL_REACH = 0.5
FACTOR_COUNT = 3
# Rarer levels are encoded like the baseline.
MAX_LEVELS = 200
# A column is dropped if the earlier ones leave less than this fraction of its variance.
MIN_RESIDUAL_VARIANCE = 1e-7

# The main effect, and the interaction factors.
type Columns = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, eq=False)
class Orthonormalizer:
    """Gram–Schmidt in column order, with unit variance on the rows that it was fitted to."""

    means: np.ndarray
    matrix: np.ndarray

    @classmethod
    def from_columns(cls, columns: np.ndarray) -> Self:
        means = columns.mean(axis=1, keepdims=True)
        centred = columns - means
        covariance = centred @ centred.T / columns.shape[1]
        kept = np.flatnonzero(covariance.diagonal() > 1e-20)
        while len(kept):
            root, failed_order = lapack.dpotrf(covariance[kept][:, kept], lower=True)
            is_dependent = root.diagonal() ** 2 < MIN_RESIDUAL_VARIANCE * covariance.diagonal()[kept]
            is_dependent[failed_order - 1] |= failed_order > 0
            if not is_dependent.any():
                matrix = np.zeros((len(kept), len(columns)))
                matrix[:, kept] = lapack.dtrtri(root, lower=True)[0]
                return cls(means, matrix)
            kept = np.delete(kept, is_dependent.argmax())
        return cls(means, np.zeros((0, len(columns))))

    def transform_columns(self, columns: np.ndarray) -> np.ndarray:
        return self.matrix @ (columns - self.means)


class NumericEncoder:
    """The main effect is the line, then a piecewise-linear curve and an indicator of missing values.

    The interaction factors are polynomials of the rank.
    """

    main_width: int
    linear_width: int
    factor_width: int

    def __init__(self, variable: Numeric) -> None:
        values = np.sort(variable.values)
        self.minimum, self.maximum = float(values[0]), float(values[-1])
        self.knots = _find_knots(values, int(np.clip(len(values) // ROWS_PER_KNOT, MIN_KNOTS, MAX_KNOTS)))
        self._detail_knots = _get_quantiles(values, DETAIL_KNOTS)
        self._knot_ranks = (values.searchsorted(self.knots) + values.searchsorted(self.knots, "right")) / len(
            values
        ) - 1
        # The outer segments go on to the extremes, unless those are far out.
        reach = TAIL_REACH * (self.knots[-1] - self.knots[0])
        ends = max(self.minimum, self.knots[0] - reach), min(self.maximum, self.knots[-1] + reach)
        self._segment_edges = np.array([ends[0], *self.knots[1:-1], ends[1]]) if reach else self.knots

    def fit_columns(self, variable: Numeric, is_missing: np.ndarray) -> Columns:
        """Learn the orthonormalisation, which `encode_variable` then applies."""
        main, factors = self._build_columns(variable.values, is_missing)
        self._main, self._factors = Orthonormalizer.from_columns(main), Orthonormalizer.from_columns(factors)
        self.main_width, self.factor_width = len(self._main.matrix), len(self._factors.matrix)
        self.linear_width = min(self.main_width, 1)
        return self._main.transform_columns(main), self._factors.transform_columns(factors)

    def encode_variable(self, variable: Variable, is_missing: np.ndarray) -> Columns:
        assert isinstance(variable, Numeric)
        main, factors = self._build_columns(variable.values, is_missing)
        return self._main.transform_columns(main), self._factors.transform_columns(factors)

    def encode_detail(self, variable: Variable) -> np.ndarray:
        """Return a hat function for each detail knot that the main effect lacks."""
        assert isinstance(variable, Numeric)
        grid = np.union1d(self._segment_edges, self._detail_knots)
        peaks, positions = np.flatnonzero(~np.isin(grid, self._segment_edges)), np.arange(len(grid))
        distances = np.abs(np.interp(variable.values, grid, positions) - peaks[:, None])
        return np.maximum(4 - 4 * distances, 0).astype(np.float32)

    def _build_columns(self, values: np.ndarray, is_missing: np.ndarray) -> Columns:
        lower, upper = self._segment_edges[:-1, None], self._segment_edges[1:, None]
        main = np.empty((len(lower) + 2, len(values)))
        # Scaling to the unit interval keeps the squares of extreme values finite.
        main[0], main[-1] = (values - self.minimum) / (self.maximum - self.minimum or 1), is_missing
        ramps = np.clip(values, lower, upper, out=main[1:-1])
        ramps -= lower
        ramps /= upper - lower
        ranks = np.interp(values, self.knots, self._knot_ranks)
        return main, np.array([ranks, squares := ranks * ranks, squares * ranks])


class CategoricalEncoder:
    """The main effect spans the level indicators; the interaction factors span those of the most frequent levels."""

    def __init__(self, variable: Categorical) -> None:
        counts = variable.count_levels()
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        indicated = order[: min(len(order) - 1, MAX_LEVELS)]
        fractions = counts[indicated] / counts.sum()
        remaining = 1 - np.cumsum(fractions)
        # Weighted Helmert contrasts: each level against all rarer ones.
        self._contrasts = np.empty((len(indicated), len(counts)), np.float32)
        self._contrasts[:] = -np.sqrt(fractions / remaining / (remaining + fractions))[:, None]
        own_values = np.sqrt(remaining / fractions / (remaining + fractions))
        self._contrasts[:, indicated] = np.triu(self._contrasts[:, indicated], 1) + np.diag(own_values)
        self.main_width = self.linear_width = len(indicated)
        self.factor_width = min(len(indicated), FACTOR_COUNT)

    def encode_variable(self, variable: Variable, is_missing: np.ndarray) -> Columns:
        assert isinstance(variable, Categorical)
        main = self._contrasts.take(variable.codes, axis=1)
        return main, main[:FACTOR_COUNT]

    def encode_detail(self, variable: Variable) -> np.ndarray:
        return np.empty((0, len(variable.missing_mask)), np.float32)


type Encoder = NumericEncoder | CategoricalEncoder


def fit_encoder(variable: Variable, is_missing: np.ndarray) -> tuple[Encoder, Columns]:
    """Return the encoder of `variable`, and its columns."""
    if isinstance(variable, Numeric):
        return (numeric := NumericEncoder(variable)), numeric.fit_columns(variable, is_missing)
    return (categorical := CategoricalEncoder(variable)), categorical.encode_variable(variable, is_missing)


def get_max_main_width(variable: Variable) -> int:
    """Ties can add one knot to MAX_KNOTS; the line and the indicator of missing values add two columns."""
    return MAX_KNOTS + 2 if isinstance(variable, Numeric) else min(len(variable.levels), MAX_LEVELS)


def _get_quantiles(sorted_values: np.ndarray, count: int, tail: float = TAIL_FRACTION) -> np.ndarray:
    indices = np.rint(np.linspace(tail, 1 - tail, count) * (len(sorted_values) - 1)).astype(np.intp)
    return np.unique(sorted_values[indices])


def _find_knots(sorted_values: np.ndarray, count: int) -> np.ndarray:
    """Return `count` quantiles. Those lost to ties are replaced by quantiles of the distinct values."""
    knots = _get_quantiles(sorted_values, count)
    if len(knots) == count:
        return knots
    distinct = sorted_values[np.append(True, sorted_values[1:] > sorted_values[:-1])]
    return np.union1d(knots, _get_quantiles(distinct, count - len(knots) + 1))
