"""Maximum-likelihood estimates of a multinomial logistic model."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import special

from featsel_core.base.errors import InputError
from featsel_core.families.likelihood import Likelihood
from featsel_core.families.model import Estimates, Fit, LinearPredictor
from featsel_core.families.newton import (
    MIN_INFORMATIVE_WEIGHT,
    ScaledColumns,
    Solution,
    build_scaled_columns,
    maximize_likelihood,
)
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

MAX_COEFFICIENTS = 2_000
# Rows × coefficients², the cost of one information matrix.
MAX_INFORMATION_PRODUCTS = 5e11
# Until the last iteration, the information matrix uses only this many rows per coefficient.
SAMPLE_ROWS_PER_COEFFICIENT = 100
MAX_SAMPLED_ITERATIONS = 40
# On the squared Newton decrement: the estimates are within 0.001 standard errors of the maximum.
SAMPLED_TOLERANCE = 1e-6
MAX_BLOCK_CELLS = 2**19


@dataclass(frozen=True, eq=False)
class _MultinomialData:
    """Class 0 is the reference. Coefficients are flattened from (K − 1) × (1 + terms)."""

    likelihood: Likelihood
    columns: ScaledColumns
    codes: np.ndarray
    class_counts: np.ndarray
    # The information matrix uses every `stride`-th row.
    stride: int = 1

    @property
    def null_log_likelihood(self) -> float:
        return float(self.class_counts @ np.log(self.class_counts / len(self.codes)))

    def get_null_coefficients(self, terms: list[int]) -> np.ndarray:
        coefficients = np.zeros((len(self.class_counts) - 1, len(terms) + 1))
        coefficients[:, 0] = np.log(self.class_counts[1:] / self.class_counts[0])
        return coefficients.ravel()

    def expand_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Reshape the first axis of `coefficients` to K × (1 + terms), with zeros for the reference."""
        shaped = coefficients.reshape(len(self.class_counts) - 1, -1, *coefficients.shape[1:])
        return np.concatenate([np.zeros_like(shaped[:1]), shaped])

    def compute_information(self, block: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        size = len(block) * (len(probabilities) - 1)
        step = max(MAX_BLOCK_CELLS // size, size)
        parts = (slice(start, start + step) for start in range(0, block.shape[1], step))
        matrices = (self.likelihood.compute_information(block[:, part], probabilities[1:, part]) for part in parts)
        return sum(matrices, np.zeros((size, size)))

    def evaluate_likelihood(self, terms: list[int], coefficients: np.ndarray) -> Solution:
        matrix, size = self.expand_coefficients(coefficients), len(coefficients)
        # The ridge covers the rounding of p − p² where a probability is nearly 1.
        information = np.eye(size) * 1e-14 * len(self.codes)
        gradient, log_likelihood, is_separated = np.zeros_like(matrix), 0.0, True
        for rows, block in self.columns.iterate_blocks(terms):
            links, actual = matrix @ block, (self.codes[rows], np.arange(block.shape[1]))
            links -= links.max(axis=0)
            probabilities = np.exp(np.maximum(links, -100))
            totals = probabilities.sum(axis=0)
            probabilities /= totals
            log_likelihood += float(links[actual].sum() - np.log(totals).sum())
            is_separated = is_separated and bool(probabilities[actual].min() > 0.5)
            sample = slice(None, None, self.stride)
            information += self.stride * self.compute_information(block[:, sample].copy(), probabilities[:, sample])
            probabilities[actual] -= 1
            gradient -= probabilities @ block.T
        no_rows = np.empty(0)
        return Solution(
            terms, coefficients, log_likelihood, gradient[1:].ravel(), information, is_separated, no_rows, no_rows
        )

    def find_null_space(self, solution: Solution) -> np.ndarray:
        """Return K × (1 + terms) × directions: the coefficient changes that alter no non-negligible odds."""
        size, matrix = len(solution.coefficients), self.expand_coefficients(solution.coefficients)
        if solution.is_separated:
            return self.expand_coefficients(np.eye(size))
        if not solution.may_diverge(len(self.codes)):
            return self.expand_coefficients(np.zeros((size, 1)))
        information = np.zeros((size, size))
        for _, block in self.columns.iterate_blocks(solution.terms):
            is_plausible = special.softmax(matrix @ block, axis=0) > MIN_INFORMATIVE_WEIGHT
            information += self.compute_information(block, is_plausible / is_plausible.sum(axis=0))
        eigenvalues, eigenvectors = np.linalg.eigh(information / len(self.codes))
        is_null = eigenvalues < 1e-12
        return self.expand_coefficients(eigenvectors[:, is_null] if is_null.any() else np.zeros((size, 1)))


@limit_blas_to_one_thread()
def fit_multinomial_logit(
    likelihood: Likelihood, fit: Fit, factor: Factor, view: View, context: ExecutionContext
) -> Estimates:
    """Fit the terms of `fit`, starting from its discriminant functions. A class with no rows has no estimates.

    The reference is the commonest of the classes against which the fewest coefficients diverge.
    """
    all_codes, row_by_term = view.response.values.astype(np.intp), fit.get_design_rows(factor)
    all_counts = np.bincount(all_codes, minlength=len(view.target.classes))
    class_order = np.argsort(-all_counts, kind="stable")[: np.count_nonzero(all_counts)]
    terms, rows = list(row_by_term), list(row_by_term.values())
    size = (len(class_order) - 1) * (len(terms) + 1)
    if size > MAX_COEFFICIENTS or view.n_rows * size**2 > MAX_INFORMATION_PRODUCTS:
        raise InputError(
            f"The multinomial model of {len(class_order)} classes and {len(terms):,} terms has {size:,} coefficients, "
            f"too many to estimate on {view.n_rows:,} rows.",
            "Limit the number of variables, or filter the classes or rows.",
        )
    columns = build_scaled_columns(view, factor.select_variables(fit.get_names(factor)), context.limits)

    def solve_from(order: np.ndarray, start: np.ndarray) -> tuple[_MultinomialData, Solution]:
        """`start` has a row for every class of the target, and `order[0]` is the reference."""
        code_by_class = np.zeros(len(all_counts), np.intp)
        code_by_class[order] = np.arange(len(order))
        data = _MultinomialData(likelihood, columns, code_by_class[all_codes], all_counts[order])
        return data, _maximize_in_stages(data, rows, (start[order[1:]] - start[order[0]]).ravel(), context)

    discriminant = fit.to_predictor(factor)
    slopes = discriminant.slopes[:, terms] * columns.scales[rows]
    coefficients = np.column_stack([discriminant.mean_prediction - slopes @ columns.means[rows], slopes])
    with context.acquire_job_slot(when=view.n_rows * size**2 > MAX_INFORMATION_PRODUCTS / 100):
        data, solution = solve_from(class_order, coefficients)
        null_space = data.find_null_space(solution)
        zero_point = np.append(1, columns.origin[rows])
        null_space[:, 0] = zero_point / np.linalg.norm(zero_point) @ null_space
        divergent_by_reference = [(np.abs(null_space - row) > 1e-6).any(axis=2) for row in null_space]
        reference = int(np.argmin([is_divergent.sum() for is_divergent in divergent_by_reference]))
        coefficients[class_order] = data.expand_coefficients(solution.coefficients)
        reordering = [reference, *np.delete(np.arange(len(class_order)), reference)]
        if reference:
            class_order = class_order[reordering]
            data, solution = solve_from(class_order, coefficients)
    is_divergent = divergent_by_reference[reference][reordering][1:]

    conversion, matrix = columns.build_unit_conversion(rows), data.expand_coefficients(solution.coefficients)
    finite, display_order = np.where(is_divergent, np.nan, 1), np.argsort(class_order[1:])
    errors = np.linalg.norm(conversion @ data.expand_coefficients(solution.covariance_root)[1:], axis=2)
    predictor = LinearPredictor(np.full(len(all_counts), -np.inf), np.zeros((len(all_counts), factor.terms.count)))
    np.asarray(predictor.mean_prediction)[class_order] = matrix @ np.append(1, columns.means[rows])
    predictor.slopes[np.ix_(class_order, np.array(terms, np.intp))] = matrix[:, 1:] / columns.scales[rows]
    return Estimates(
        terms,
        (matrix[1:] @ conversion.T * finite)[display_order],
        (errors * finite)[display_order],
        df_residual=None,
        response_scale=1.0,
        predictor=predictor,
        divergent_terms=tuple(compress(terms, is_divergent[:, 1:].any(axis=0))),
        classes=tuple(view.target.classes[code] for code in np.sort(class_order[1:])),
        reference_class=view.target.classes[class_order[0]],
    )


def _maximize_in_stages(
    data: _MultinomialData, terms: list[int], start: np.ndarray, context: ExecutionContext
) -> Solution:
    """On many rows, iterate with a sampled information matrix first. The gradient is always exact."""

    def check_cancelled(_size: int) -> None:
        context.check_cancelled()

    stride = len(data.codes) // max(SAMPLE_ROWS_PER_COEFFICIENT * len(start), 20_000)
    if stride < 3:
        return maximize_likelihood(data, terms, start, check_cancelled)
    # An odd stride does not alias with classes that alternate by row.
    sampled = replace(data, stride=stride | 1)
    rough = maximize_likelihood(sampled, terms, start, check_cancelled, SAMPLED_TOLERANCE / 4, MAX_SAMPLED_ITERATIONS)
    return maximize_likelihood(data, terms, rough.coefficients, check_cancelled, SAMPLED_TOLERANCE)
