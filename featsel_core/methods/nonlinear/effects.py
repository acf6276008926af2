"""The fitted effect of one variable or one pair, on the link scale, for plotting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsel_core.families.registry import get_family
from featsel_core.methods.nonlinear.fitting import LIKELIHOOD_PENALTY
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.methods.nonlinear.terms import Term, TermBasis
from featsel_core.study.variables import Categorical, Numeric, Variable

GRID_POINTS = 40
# A numeric variable with at most this many values is evaluated at those values.
MAX_DISCRETE_VALUES = 12
MAX_DRAWN_LEVELS = 12
MAX_BINS, MIN_BIN_ROWS = 20, 10
# For dependent rows, the band comes from the scores summed over this many blocks.
SANDWICH_BLOCK_COUNT = 25
NORMAL_QUANTILE = 1.96


@dataclass(frozen=True, eq=False)
class Grid:
    """`positions` are the values or, where there are `labels`, 0, 1, 2 …."""

    name: str
    variable: Variable
    positions: np.ndarray
    labels: tuple[str, ...] | None


@dataclass(frozen=True, eq=False)
class Curve:
    """Each array has one row for each link. The bins hold mean partial residuals."""

    grid: Grid
    values: np.ndarray
    half_widths: np.ndarray
    bin_positions: np.ndarray
    bin_values: np.ndarray


@dataclass(frozen=True, eq=False)
class Surface:
    """`values` is `second` × `first`, for the link at `link_index`: the one that the pair moves most."""

    first: Grid
    second: Grid
    values: np.ndarray
    link_index: int


class EffectCalculator:
    """Effects are partial dependences: the other variables' terms, which are centred, are at their means."""

    def __init__(self, result: NonlinearResult) -> None:
        self._result, self._rows, self._fitter, self._fit = result, result.rows, result.fitter, result.fit
        self._slopes, self._intercepts = self._fit.slopes, self._fit.intercepts
        if len(self._slopes) > 1:
            # Only differences between the classes' links are identified.
            self._slopes, self._intercepts = (
                values - values.mean(axis=0) for values in (self._slopes, self._intercepts)
            )

    def compute_row_effects(self, variables: Sequence[int]) -> np.ndarray:
        """Return links × rows: the sum of the terms that use only `variables`."""
        indices = self._fitter.get_column_indices(self._get_terms(variables))
        return self._slopes[:, indices] @ self._fitter.columns[indices]

    def compute_curve(self, variable: int) -> Curve:
        grid, unit = self._create_grid(variable), self._rows.response_unit
        indices, columns = self._evaluate_columns([variable], [grid.variable])
        covariances = self._covariances[:, indices[:, None], indices]
        half_widths = NORMAL_QUANTILE * np.sqrt(
            np.maximum(np.einsum("ig,kij,jg->kg", columns, covariances, columns), 0)
        )
        bins, positions = self._assign_bins(variable, grid)
        residuals, weights = self._residuals_and_weights
        effects, size = self.compute_row_effects([variable]), len(positions) + 1
        bin_values = np.array(
            [
                np.bincount(bins, effect * weight + residual, size)[:-1] / np.bincount(bins, weight, size)[:-1]
                for effect, residual, weight in zip(effects, residuals, weights, strict=True)
            ]
        )
        values, centre = self._slopes[:, indices] @ columns, self._intercepts[:, None]
        return Curve(grid, (values + centre) * unit, half_widths * unit, positions, (bin_values + centre) * unit)

    def compute_surface(self, pair: Sequence[int]) -> Surface:
        """The variable with fewer grid points is `second`."""
        pair = sorted(pair, key=lambda variable: -len(self._create_grid(variable).positions))
        first, second = map(self._create_grid, pair)
        first_indices, second_indices = np.meshgrid(np.arange(len(first.positions)), np.arange(len(second.positions)))
        variables = [
            _take_rows(first.variable, first_indices.ravel()),
            _take_rows(second.variable, second_indices.ravel()),
        ]
        indices, columns = self._evaluate_columns(pair, variables)
        values = self._slopes[:, indices] @ columns + self._intercepts[:, None]
        link_index = int(values.var(axis=1).argmax())
        return Surface(
            first, second, values[link_index].reshape(first_indices.shape) * self._rows.response_unit, link_index
        )

    def _get_terms(self, variables: Sequence[int]) -> list[Term]:
        return [term for term in self._fitter.terms if set(variables).issuperset(term.variables)]

    def _evaluate_columns(self, variables: Sequence[int], values: Sequence[Variable]) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of the model's columns that use only `variables`, and those columns at `values`."""
        terms, is_missing = self._get_terms(variables), values[0].missing_mask
        encoders = [self._rows.basis.encoders[variable] for variable in variables]
        basis = TermBasis.from_variables(encoders, values, [is_missing] * len(values), len(is_missing))
        renumbered = [term._replace(variables=tuple(map(variables.index, term.variables))) for term in terms]
        return self._fitter.get_column_indices(terms), basis.stack_columns(renumbered)[0]

    def _create_grid(self, index: int) -> Grid:
        name, variable = self._result.names[index], self._rows.basis.get_variable(index)
        if isinstance(variable, Categorical):
            counts = variable.count_levels()
            codes = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_DRAWN_LEVELS, np.count_nonzero(counts))])
            labels = tuple(variable.levels[code] for code in codes)
            return Grid(name, Categorical(name, codes, variable.levels), np.arange(len(codes)), labels)
        if (values := variable.find_distinct_values(MAX_DISCRETE_VALUES)) is None:
            low, high = np.quantile(variable.values, [0.01, 0.99])
            values = np.linspace(
                *((low, high) if low < high else (variable.values.min(), variable.values.max())), GRID_POINTS
            )
        return Grid(name, Numeric.from_values(name, values), values, None)

    def _assign_bins(self, index: int, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's bin and each bin's position. Rows that are not drawn get the index after the last bin."""
        variable = self._rows.basis.get_variable(index)
        if isinstance(variable, Categorical):
            assert isinstance(grid.variable, Categorical)
            bin_by_code = np.full(len(variable.levels), len(grid.positions))
            bin_by_code[grid.variable.codes] = grid.positions
            return bin_by_code[variable.codes], grid.positions
        is_drawn = ~self._rows.view.get_original(grid.name).missing_mask
        is_drawn &= (grid.positions[0] <= variable.values) & (variable.values <= grid.positions[-1])
        values = variable.values[is_drawn]
        edges = grid.positions
        if len(edges) > MAX_DISCRETE_VALUES and len(values):
            edges = np.quantile(values, np.linspace(0, 1, np.clip(len(values) // MIN_BIN_ROWS, 2, MAX_BINS) + 1)[1:])
        used, codes = np.unique(edges.searchsorted(values), return_inverse=True)
        bins = np.full(len(is_drawn), len(used))
        bins[is_drawn] = codes
        return bins, np.bincount(codes, values) / np.bincount(codes)

    @cached_property
    def _residuals_and_weights(self) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows
        # The fit to the sampled rows, whose intercepts are not shifted to the whole table's class frequencies.
        links = self._fitter.fit_terms(set(self._fitter.terms)).predict_links(self._fitter.columns, rows.offset)
        means = rows.likelihood.compute_means(links)
        return rows.likelihood.encode_response(rows.actual) - means, rows.likelihood.compute_working_weights(means)

    @cached_property
    def _covariances(self) -> np.ndarray:
        """Links × columns × columns. With many classes, each link is treated as that class against the rest."""
        view, columns, covariances = self._rows.view, self._fitter.columns.astype(np.float64), []
        for residuals, weights in zip(*self._residuals_and_weights, strict=True):
            centred = columns - (columns @ weights / weights.sum())[:, None]
            bread = np.linalg.inv((centred * weights) @ centred.T + LIKELIHOOD_PENALTY * np.eye(len(columns)))
            if not view.splitter.assumes_independence:
                blocks = view.get_folds(SANDWICH_BLOCK_COUNT)
                scores = bread @ np.array([np.bincount(blocks, column * residuals) for column in centred])
                covariances.append(scores @ scores.T)
            elif get_family(view.target).has_classes:
                covariances.append(bread)
            else:
                covariances.append(bread * (residuals**2 / weights).sum() / max(view.n_rows - len(columns) - 1, 1))
        return np.array(covariances)


def _take_rows(variable: Variable, indices: np.ndarray) -> Variable:
    if isinstance(variable, Categorical):
        return Categorical(variable.name, variable.codes[indices], variable.levels)
    return variable.replace_values(variable.values[indices])
