"""The sufficient statistics for least squares, in a matrix whose size is independent of the row count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.study.cross_products import compute_cross_products
from featsel_core.study.design import Design, Terms
from featsel_core.study.variables import Categorical
from featsel_core.study.view import View

# A term adds rank if its residual norm exceeds this fraction of its norm.
RANK_TOLERANCE = 1e-8
# Cross-products lose about log10(condition number) digits; beyond six, QR is used instead of Cholesky.
MIN_RECIPROCAL_CONDITION = 1e-6
MIN_QUEUED_FLOPS = 5e10
# From this many levels, the QR factorisation absorbs a variable by its level means.
MIN_ABSORBED_LEVELS = 50


@dataclass(frozen=True, eq=False)
class Factor:
    """`root.T @ root` is the correlation matrix of the terms and, last, the response columns of `Design`."""

    terms: Terms
    n_rows: int
    root: np.ndarray
    means: np.ndarray
    # The Euclidean norm of each centred column.
    norms: np.ndarray
    # The fraction of each norm that may be rounding error.
    tolerances: np.ndarray

    @classmethod
    def from_root(
        cls, terms: Terms, n_rows: int, root: np.ndarray, means: np.ndarray, tolerance: float = RANK_TOLERANCE
    ) -> Self:
        """Normalise `root`, which is any matrix with the same cross-products as the centred columns."""
        max_magnitudes = np.abs(root).max(axis=0)
        scaled = root / np.where(max_magnitudes > 0, max_magnitudes, 1)
        scaled_norms = np.sqrt(np.einsum("ij,ij->j", scaled, scaled))
        norms = max_magnitudes * scaled_norms
        # Centring loses precision in proportion to the mean; a constant column is only rounding error.
        rounding_error = 8 * np.finfo(float).eps * np.abs(means) * np.sqrt(n_rows)
        has_variance = norms > rounding_error
        scaled *= has_variance / np.where(has_variance, scaled_norms, 1)
        norms = np.where(has_variance, norms, 1)
        return cls(terms, n_rows, scaled, means, norms, tolerance + np.where(has_variance, rounding_error / norms, 0))

    @property
    def response_columns(self) -> range:
        """The indices of the response columns: K − 1 for K classes modelled together, and otherwise one."""
        return range(self.terms.count, len(self.norms))

    @property
    def has_varying_response(self) -> bool:
        return bool(self.root[:, self.terms.count :].any())

    @cached_property
    def cross_products(self) -> np.ndarray:
        """Of the centred columns, in original units."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self.root.T @ self.root * self.norms * self.norms[:, None]

    def select_variables(self, names: Sequence[str]) -> Self:
        if list(names) == list(self.terms.spans):
            return self
        columns = [*self.terms.get_indices(names), *self.response_columns]
        parts = self.root[:, columns], self.means[columns], self.norms[columns], self.tolerances[columns]
        return type(self)(self.terms.select_variables(names), self.n_rows, *parts)


def compute_factor(view: View, names: Sequence[str], context: ExecutionContext = DEFAULT_CONTEXT) -> Factor:
    """Return the factor of `names` and the response, reusing any cached factor of a superset of `names`."""
    factor = view.cache.get_superset(
        "factor",
        (view.key, view.target.key),
        frozenset(map(view.get_variable_key, names)),
        lambda: factor_design(Design(view, names), context),
        max_entries=6,
    )
    return factor.select_variables(names)


@limit_blas_to_one_thread()
def factor_design(design: Design, context: ExecutionContext = DEFAULT_CONTEXT) -> Factor:
    width = design.column_count
    if design.n_rows <= width:
        root = design.build_block(slice(None)).T
    else:
        with context.acquire_job_slot(when=design.n_rows * width**2 > MIN_QUEUED_FLOPS):
            products = compute_cross_products(design, context)
            cholesky = compute_cholesky_root(products)
            root = _compute_qr_root(design, products, context) if cholesky is None else cholesky
    return Factor.from_root(design.terms, design.n_rows, root, design.means)


def compute_cholesky_root(products: np.ndarray) -> np.ndarray | None:
    """Return None if `products` is too ill-conditioned for it."""
    sums_of_squares = np.diag(products)
    if not (sums_of_squares.min() > 1e-200 and sums_of_squares.max() < 1e200):
        return None
    norms = np.sqrt(sums_of_squares)
    correlations = products / norms / norms[:, None]
    root, info = lapack.dpotrf(correlations)
    if info or lapack.dpocon(root, np.abs(correlations).sum(axis=0).max())[0] < MIN_RECIPROCAL_CONDITION:
        return None
    return root * norms


def _compute_qr_root(design: Design, products: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Return a root from the rows. The widest categorical variable adds its level means instead of its indicators."""
    categoricals = (variable for variable in design.variables if isinstance(variable, Categorical))
    absorbed = max(categoricals, key=lambda variable: len(variable.levels), default=None)
    if absorbed is None or len(absorbed.levels) < MIN_ABSORBED_LEVELS:
        return _compute_triangle(design, design.build_block, context)
    others, span = design.drop_variables([absorbed.name]), design.terms.spans[absorbed.name]
    other_columns, counts = np.delete(np.arange(design.column_count), span), absorbed.count_levels()
    # The centred columns sum to 0, which gives the baseline's sums.
    level_sums = products[span, other_columns]
    level_sums = np.insert(level_sums, absorbed.baseline, -level_sums.sum(axis=0), axis=0)
    level_means = level_sums / np.maximum(counts, 1)[:, None] * (counts > 0)[:, None]
    root = np.zeros((len(counts) + len(other_columns), design.column_count))
    between_root = root[: len(counts)]
    between_root[:, span] = np.delete(np.eye(len(counts)), absorbed.baseline, axis=1) - design.means[span]
    between_root[:, other_columns] = level_means
    between_root *= np.sqrt(counts)[:, None]
    root[len(counts) :, other_columns] = _compute_triangle(
        others, lambda rows: others.build_block(rows) - level_means[absorbed.codes[rows]].T, context
    )
    return root


def _compute_triangle(
    design: Design, build_block: Callable[[slice], np.ndarray], context: ExecutionContext
) -> np.ndarray:
    """Return R of the QR factorisation, updated one row block at a time."""
    width = design.column_count
    root = np.zeros((width, width), order="F")
    panel_width = min(width, 8 if width < 200 else 32)
    for rows in design.get_row_slices():
        context.report_progress(rows.start / design.n_rows, "Factoring nearly collinear columns")
        root = lapack.dtpqrt(0, panel_width, root, build_block(rows).T, overwrite_a=True, overwrite_b=True)[0]
    return np.triu(root)
