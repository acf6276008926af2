"""Factors of row blocks, from which any union of blocks is fitted or scored without another pass over the rows."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor, compute_cholesky_root, factor_design
from featsel_core.study.view import View

# Up to this many columns, factors are merged by QR; above it, Gram matrices are faster.
MAX_QR_COLUMNS = 100
# Forming a Gram matrix squares the condition number, so its rank tolerance is looser than a QR factor's.
GRAM_RANK_TOLERANCE = 1e-6
MIN_EIGENVALUE = 1e-10


def compute_block_factors(
    view: View, names: Sequence[str], block_count: int, context: ExecutionContext
) -> dict[int, Factor]:
    """Return the factor of each non-empty fold of `view.get_folds(block_count)`, by fold label."""

    def compute_factors() -> dict[int, Factor]:
        labels, factors = view.get_folds(block_count), {}
        for label in np.flatnonzero(np.bincount(labels)).tolist():
            context.report_progress(label / block_count, "Summing over the rows")
            factors[label] = factor_design(Design(view.select_rows(labels == label), names))
        return factors

    factors = view.cache.get_superset(
        f"factors of {block_count} blocks",
        (view.key, view.target.key, view.splitter.key),
        frozenset(map(view.get_variable_key, names)),
        compute_factors,
        max_entries=2,
    )
    return {label: factor.select_variables(names) for label, factor in factors.items()}


def merge_factors(factors: Sequence[Factor]) -> Factor:
    """Return the factor of the union of the rows of `factors`."""
    means, between_root = _compute_between_block_root(factors)
    row_count, column_count, root = sum(factor.n_rows for factor in factors), len(means), None
    # Small blocks are left to QR, since each block's cached cross-products would be larger than its factor.
    if MAX_QR_COLUMNS < column_count < min(row_count, 4 * row_count / len(factors)):
        with np.errstate(over="ignore", invalid="ignore"):
            products = sum((factor.cross_products for factor in factors), between_root.T @ between_root)
        root = compute_cholesky_root(products)
    if root is None:
        root = np.concatenate([*(factor.root * factor.norms for factor in factors), between_root])
    if len(root) > column_count:
        root = np.triu(lapack.dgeqrt(min(column_count, 32), root)[0][:column_count])
    return Factor.from_root(factors[0].terms, row_count, root, means)


def _compute_between_block_root(factors: Sequence[Factor]) -> tuple[np.ndarray, np.ndarray]:
    """Return the pooled means, and a matrix whose Gram matrix is the between-block scatter."""
    row_counts = np.array([factor.n_rows for factor in factors])
    block_means = np.array([factor.means for factor in factors])
    # Relative to the first block, so that a mean that is equal in every block is reproduced exactly.
    means = block_means[0] + row_counts @ (block_means - block_means[0]) / row_counts.sum()
    return means, np.sqrt(row_counts)[:, None] * (block_means - means)


class FactorMerger:
    """Merge subsets of the same blocks repeatedly. Wide factors sum Gram matrices: faster, at half the precision."""

    def __init__(self, factors: dict[int, Factor], full_factor: Factor, limits: ResourceLimits) -> None:
        self._factors, self._scales = factors, full_factor.norms
        self._gram_by_label: dict[int, np.ndarray] = {}
        column_count = len(full_factor.norms)
        fits_in_memory = len(factors) * column_count**2 <= limits.max_block_cells
        if MAX_QR_COLUMNS < column_count < full_factor.n_rows / 2 and fits_in_memory:
            for label, factor in factors.items():
                root = factor.root * (factor.norms / self._scales)
                self._gram_by_label[label] = root.T @ root

    def estimate_work(self, labels: Sequence[int]) -> float:
        column_count = len(self._scales)
        if self._gram_by_label:
            return column_count**2 * (len(labels) + 20 + column_count / 50)
        root_row_count = sum(len(self._factors[label].root) + 1 for label in labels)
        return root_row_count * column_count * (20 + (column_count / 16 if root_row_count > column_count else 0))

    def merge_blocks(self, labels: Sequence[int]) -> Factor:
        factors = [self._factors[label] for label in labels]
        if not self._gram_by_label:
            return merge_factors(factors)
        means, between_root = _compute_between_block_root(factors)
        between_root /= self._scales
        gram = between_root.T @ between_root
        for label in labels:
            gram += self._gram_by_label[label]
        norms = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
        triangle, pivots, rank, _ = lapack.dpstrf(gram / norms / norms[:, None], tol=GRAM_RANK_TOLERANCE**2)
        root = np.triu(triangle)[: max(rank, 1), np.argsort(pivots)] * (norms * self._scales)
        row_count = sum(factor.n_rows for factor in factors)
        return Factor.from_root(factors[0].terms, row_count, root, means, GRAM_RANK_TOLERANCE)


def compute_variable_bases(factor: Factor) -> list[np.ndarray]:
    """Return, for each variable, the terms × rank matrix that orthonormalises its columns of `factor.root`."""
    bases = []
    for span in factor.terms.spans.values():
        columns = factor.root[:, span]
        if columns.shape[1] == 1:
            bases.append(np.ones((1, int(columns.any()))))
        else:
            eigenvalues, eigenvectors = np.linalg.eigh(columns.T @ columns)
            is_positive = eigenvalues > MIN_EIGENVALUE
            bases.append(eigenvectors[:, is_positive] / np.sqrt(eigenvalues[is_positive]))
    return bases
