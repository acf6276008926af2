"""The cross-products of polynomial terms, with each distinct sum computed about once.

(a·c)(b·d) and (a·b)(c·d) are the same moment. So a moment is stored only as the product of the lower and upper halves
of its sorted factors: at degree 3 with 29 variables, about a seventh of the Gram matrix's triangle.
"""

from dataclasses import dataclass

import numpy as np

from featsel_core.methods.k_best.basis import Basis, BasisEvaluator
from featsel_core.methods.k_best.monomials import (
    build_lookup_table,
    count_monomials,
    evaluate_monomials,
    list_monomials,
)
from featsel_core.runtime.context import ExecutionContext

# Below this height, a matrix product is so inefficient that computing duplicate moments is faster.
MIN_STRIP_HEIGHT = 32
# Sized for the CPU cache.
BLOCK_ENTRY_COUNT = 2**15


@dataclass(frozen=True)
class _Strip:
    """The products of the lower halves in `lower` with the `width` upper halves that can follow them in sort order."""

    lower: slice
    width: int
    storage: slice


def _build_strips(basis: Basis) -> list[_Strip]:
    strips, first_factor, start, storage = [], 0, 0, 0
    height = max(MIN_STRIP_HEIGHT, basis.factor_count // 8)
    for end_factor in range(1, basis.factor_count + 1):
        stop = count_monomials(end_factor, basis.degree)
        if stop - start >= height or end_factor == basis.factor_count:
            width = count_monomials(basis.factor_count - first_factor, basis.degree)
            strips.append(_Strip(slice(start, stop), width, slice(storage, storage + (stop - start) * width)))
            first_factor, start, storage = end_factor, stop, strips[-1].storage.stop
    return strips


def count_moments(basis: Basis) -> int:
    return _build_strips(basis)[-1].storage.stop + basis.linear_column_count * basis.column_count


def sum_moments(evaluator: BasisEvaluator, rows: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Return the strips, followed by the products of each linear column with all columns."""
    basis, strips = evaluator.basis, _build_strips(evaluator.basis)
    sums, upper, processed_count = np.zeros(count_moments(basis)), np.empty((0, 0)), 0
    linear_sums = sums[strips[-1].storage.stop :].reshape(-1, basis.column_count)
    for variables, values in evaluator.iterate_blocks(rows):
        context.report_progress(processed_count / len(rows), "Summing over the rows")
        processed_count += values.shape[1]
        if upper.shape[1] != values.shape[1]:
            upper = np.empty((basis.monomial_count, values.shape[1]), values.dtype)
        evaluate_monomials(variables[::-1], basis.degree, upper)
        if evaluator.is_weighted:
            upper *= values[0]
        for strip in strips:
            sums[strip.storage] += (values[strip.lower] @ upper[: strip.width].T).ravel()
        monomials, linear = np.split(values, [basis.monomial_count])
        linear_sums[:, : basis.monomial_count] += linear @ monomials.T
        linear_sums[:, basis.monomial_count :] += linear @ linear.T
    return sums


class CrossProducts:
    """Reads entries of a basis's Gram matrix from the result of `sum_moments`."""

    def __init__(self, basis: Basis) -> None:
        factors, strips = list_monomials(basis.factor_count, basis.degree), _build_strips(basis)
        starts = np.concatenate([np.arange(strip.storage.start, strip.storage.stop, strip.width) for strip in strips])
        self._basis, self._linear_start = basis, strips[-1].storage.stop
        self._lower = build_lookup_table(factors, starts).ravel()
        self._upper = build_lookup_table(basis.factor_count - 1 - factors, np.arange(len(factors))).ravel()
        self._factors = np.vstack([factors, np.zeros((basis.linear_column_count, basis.degree), np.intp)]).T
        self._strides = basis.factor_count ** np.arange(basis.degree)[:, None]

    def get_block(self, sums: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        block = np.empty((len(left), len(right)))
        descending = self._factors[::-1, right] * self._strides
        step = max(BLOCK_ENTRY_COUNT // len(right), 1)
        for start in range(0, len(left), step):
            ascending = self._factors[:, left[start : start + step]] * self._strides
            sums.take(self._get_moment_indices(ascending, descending), out=block[start : start + step], mode="clip")
        first_linear = self._basis.monomial_count
        linear_sums = sums[self._linear_start :].reshape(-1, self._basis.column_count)
        for output, row_indices, column_indices in ((block, left, right), (block.T, right, left)):
            is_linear = row_indices >= first_linear
            output[is_linear] = linear_sums[np.ix_(row_indices[is_linear] - first_linear, column_indices)]
        return block

    def get_diagonal(self, sums: np.ndarray) -> np.ndarray:
        """Return the sum of squares of each column."""
        first_linear = self._basis.monomial_count
        doubled = np.repeat(self._factors[:, :first_linear], 2, axis=0)
        lower, upper = ((half * self._strides).sum(axis=0) for half in np.split(doubled, 2))
        linear_sums = sums[self._linear_start :].reshape(-1, self._basis.column_count)
        return np.concatenate([sums[self._lower[lower] + self._upper[upper]], np.diagonal(linear_sums, first_linear)])

    def _get_moment_indices(self, ascending: np.ndarray, descending: np.ndarray) -> np.ndarray:
        # Bitonic split: the elementwise minima of an ascending and a descending list are the lower half of their union.
        lower = np.minimum.outer(ascending[0], descending[0])
        for left_factors, right_factors in zip(ascending[1:], descending[1:], strict=True):
            lower += np.minimum.outer(left_factors, right_factors)
        upper = np.add.outer(ascending.sum(axis=0), descending.sum(axis=0))
        upper -= lower
        indices = self._lower.take(lower)
        indices += self._upper.take(upper)
        return indices
