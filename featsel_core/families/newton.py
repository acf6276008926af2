"""Newton's method for unpenalised likelihoods, and detection of divergent coefficients."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
from scipy.linalg import lapack

from featsel_core.base.errors import InputError
from featsel_core.families.likelihood import IterativeLikelihood
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

BLOCK_ROWS = 8192
MAX_ITERATIONS = 100
# On the squared Newton decrement, which is about twice the remaining increase in log-likelihood.
CONVERGENCE_TOLERANCE = 1e-10
# Rows that a divergent coefficient separates end with a variance far below this.
MIN_INFORMATIVE_WEIGHT = 1e-8
# Above this product of the row count and a scaled coefficient's variance, divergence is tested.
MIN_DIVERGENT_VARIANCE = 1e5
MEDIAN_SAMPLE_SIZE = 64


@dataclass(frozen=True, eq=False)
class ScaledColumns:
    # One row per term, centred on a median and scaled to unit variance, and a final row of ones.
    values: np.ndarray
    # Each term's standard deviation in original units, and its mean and its original zero in scaled units.
    scales: np.ndarray
    means: np.ndarray
    origin: np.ndarray

    def iterate_blocks(self, terms: list[int]) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield copies of the intercept and `terms` in blocks of BLOCK_ROWS observations."""
        indices = np.array([-1, *terms])
        for start in range(0, self.values.shape[1], BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            yield rows, self.values[indices, rows]

    def build_unit_conversion(self, terms: list[int]) -> np.ndarray:
        """Return the matrix that converts the intercept and the slopes of `terms` to original units."""
        conversion = np.diag(np.append(1, 1 / self.scales[terms]))
        conversion[0, 1:] = self.origin[terms]
        return conversion


def build_scaled_columns(view: View, factor: Factor, limits: ResourceLimits) -> ScaledColumns:
    names, term_count = list(factor.terms.spans), factor.terms.count
    if 8 * view.n_rows * (term_count - len(names)) > limits.max_indicator_bytes:
        raise InputError(
            f"A likelihood fit of {term_count:,} terms on {view.n_rows:,} rows needs too much memory.",
            "Exclude the categorical columns with the most levels, or filter the rows.",
        )
    design = Design(view, names)
    # Centre on a median: with an extreme outlier, a mean-centred column is collinear with the intercept.
    sample_rows = slice(None, None, 1 + view.n_rows // MEDIAN_SAMPLE_SIZE)
    sample = np.sort(design.build_block(sample_rows, np.zeros(design.column_count)))
    centre, scales = sample[:, sample.shape[1] // 2], factor.norms[:term_count] / math.sqrt(view.n_rows)
    for span in factor.terms.spans.values():
        if span.stop - span.start > 1:
            # Uncentred indicators of one variable have diagonal cross-products.
            centre[span] = 0
    values = design.build_block(slice(None), centre)[: term_count + 1]
    values[:-1] *= 1 / scales[:, None]
    values[-1] = 1
    centre = centre[:term_count]
    return ScaledColumns(values, scales, (factor.means[:term_count] - centre) / scales, -centre / scales)


@dataclass(frozen=True, eq=False)
class Solution:
    terms: list[int]
    # The intercept first.
    coefficients: np.ndarray
    # Relative to the saturated model: minus half the deviance.
    log_likelihood: float
    gradient: np.ndarray
    information: np.ndarray
    # Every row is classified correctly, so the likelihood has no maximum.
    is_separated: bool
    # Each row's residual and variance; empty for a multinomial model.
    residuals: np.ndarray
    weights: np.ndarray

    @cached_property
    def covariance_root(self) -> np.ndarray:
        """U such that U U′ is the covariance of the coefficients."""
        scale = np.sqrt(np.maximum(self.information.diagonal(), 1e-300))
        scaled = self.information / scale / scale[:, None]
        # A ridge just above rounding error keeps a singular information matrix factorisable.
        scaled.flat[:: len(scaled) + 1] = 1 + 1e-14 * len(scaled)
        return lapack.dtrtri(lapack.dpotrf(scaled)[0])[0] / scale[:, None]

    def reorder_terms(self, terms: list[int]) -> Self:
        """Return the same single-link solution with its terms in the order of `terms`."""
        if terms == self.terms:
            return self
        row_by_term = {term: row for row, term in enumerate(self.terms, 1)}
        rows = [0, *map(row_by_term.__getitem__, terms)]
        return replace(
            self,
            terms=terms,
            coefficients=self.coefficients[rows],
            gradient=self.gradient[rows],
            information=self.information[np.ix_(rows, rows)],
        )

    def may_diverge(self, n_rows: int) -> bool:
        return bool(n_rows * (self.covariance_root**2).sum(axis=1).max() >= MIN_DIVERGENT_VARIANCE)


class Objective(Protocol):
    @property
    def null_log_likelihood(self) -> float: ...

    def get_null_coefficients(self, terms: list[int]) -> np.ndarray: ...

    def evaluate_likelihood(self, terms: list[int], coefficients: np.ndarray) -> Solution: ...


@dataclass(frozen=True, eq=False)
class GlmData:
    likelihood: IterativeLikelihood
    columns: ScaledColumns
    response: np.ndarray
    offset: np.ndarray | None

    @cached_property
    def null_solution(self) -> Solution:
        return self.evaluate_likelihood([], self.likelihood.compute_null_intercepts(self.response, self.offset))

    @property
    def null_log_likelihood(self) -> float:
        return self.null_solution.log_likelihood

    def get_null_coefficients(self, terms: list[int]) -> np.ndarray:
        return np.append(self.null_solution.coefficients, np.zeros(len(terms)))

    def evaluate_likelihood(self, terms: list[int], coefficients: np.ndarray) -> Solution:
        size, (residuals, weights) = len(coefficients), np.empty((2, len(self.response)))
        gradient, information, log_likelihood, is_separated = np.zeros(size), np.zeros((size, size)), 0.0, True
        for rows, block in self.columns.iterate_blocks(terms):
            actual, links = self.response[rows], coefficients @ block
            if self.offset is not None:
                links += self.offset[rows]
            residuals[rows], weights[rows], block_log_likelihood = self.likelihood.evaluate_rows(actual, links)
            log_likelihood += block_log_likelihood
            is_separated = is_separated and self.likelihood.separates_classes(actual, links)
            gradient += block @ residuals[rows]
            block *= np.sqrt(weights[rows])
            information += block @ block.T
        return Solution(terms, coefficients, log_likelihood, gradient, information, is_separated, residuals, weights)


def build_glm_data(
    likelihood: IterativeLikelihood,
    view: View,
    factor: Factor,
    limits: ResourceLimits,
    permute: Callable[[np.ndarray], np.ndarray] | None = None,
) -> GlmData:
    response, offset = view.response.values, view.offset
    if permute is not None:
        # A count moves with its exposure, so that only its relation to the features is destroyed.
        response, offset = permute(response), None if offset is None else permute(offset)
    return GlmData(likelihood, build_scaled_columns(view, factor, limits), response, offset)


def maximize_likelihood(
    objective: Objective,
    terms: list[int],
    start: np.ndarray,
    on_pass: Callable[[int], None],
    tolerance: float = CONVERGENCE_TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
) -> Solution:
    def evaluate_at(coefficients: np.ndarray) -> Solution:
        on_pass(len(coefficients))
        return objective.evaluate_likelihood(terms, coefficients)

    best = evaluate_at(start)
    if best.log_likelihood < objective.null_log_likelihood * (1 + 1e-9):
        # `start` came from divergent coefficients, or from a step that overshot.
        best = evaluate_at(objective.get_null_coefficients(terms))
    for _ in range(max_iterations):
        whitened = best.gradient @ best.covariance_root
        if best.is_separated or whitened @ whitened < tolerance:
            break
        # The columns have unit variance, so a longer step is an overshoot in a flat tail of the likelihood.
        step = best.covariance_root @ whitened
        step *= min(1, (10 + np.abs(best.coefficients).max()) / np.abs(step).max())
        min_log_likelihood = best.log_likelihood * (1 + 1e-12)
        trials = (evaluate_at(best.coefficients + step / 4**exponent) for exponent in range(12))
        accepted = next((trial for trial in trials if trial.log_likelihood >= min_log_likelihood), None)
        if accepted is None:
            break
        best = accepted
    return best


def find_divergent_coefficients(columns: ScaledColumns, solution: Solution) -> np.ndarray:
    """Return a mask of the coefficients with no finite estimate. The intercept is in original units.

    These are the coefficients that the rows above MIN_INFORMATIVE_WEIGHT do not identify. A large standard error is
    not sufficient evidence, since an outlier or collinearity also causes one.
    """
    size, n_rows = len(solution.coefficients), len(solution.weights)
    if solution.is_separated:
        return np.ones(size, bool)
    if not solution.may_diverge(n_rows):
        return np.zeros(size, bool)
    products, origin = np.zeros((size - 1, size - 1)), None
    for rows, block in columns.iterate_blocks(solution.terms):
        informative = block[1:, solution.weights[rows] > MIN_INFORMATIVE_WEIGHT]
        if informative.size:
            # Relative to one informative row, a column that is constant on those rows is exactly zero.
            origin = informative[:, 0].copy() if origin is None else origin
            informative -= origin[:, None]
            products += informative @ informative.T
    if origin is None:
        return np.full(size, size > 1)
    scale = np.sqrt(np.where(np.diag(products) > 0, np.diag(products), 1))
    eigenvalues, eigenvectors = np.linalg.eigh(products / scale / scale[:, None])
    null_space = eigenvectors[:, eigenvalues < 1e-13]
    offsets = (origin - columns.origin[solution.terms]) / scale
    moves_intercept = np.abs(offsets @ null_space) > 1e-6 * np.linalg.norm(offsets) + 1e-12
    return np.append(moves_intercept.any(), (np.abs(null_space) > 1e-6).any(axis=1))
