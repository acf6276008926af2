"""Cholesky factors and products of a symmetric matrix that is stored as panels.

A panel holds PANEL_SIZE rows, from column 0 to the diagonal. That halves the memory, allows progress reports, and
leaves most of the work to NumPy's matrix products, which unlike SciPy's release the GIL.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy import linalg

from featsel_core.runtime.context import ExecutionContext

PANEL_SIZE = 256

# Returns a new C-ordered array with the given rows and columns of a symmetric matrix.
type BlockGetter = Callable[[slice, slice], np.ndarray]


def read_panels(get_block: BlockGetter, diagonal: np.ndarray, context: ExecutionContext) -> Iterator[np.ndarray]:
    """Yield Fortran-ordered panels of the matrix plus diag(`diagonal`)."""
    for start in range(0, len(diagonal), PANEL_SIZE):
        context.report_progress((start / len(diagonal)) ** 2.5, "Fitting the models")
        span = slice(start, min(start + PANEL_SIZE, len(diagonal)))
        panel = get_block(slice(span.stop), span).T
        panel[:, span][np.diag_indices(len(panel))] += diagonal[span]
        yield panel


def factorize_panels(matrix: Iterable[np.ndarray], min_pivot_ratio: float = 0.0) -> list[np.ndarray] | None:
    """Overwrite `matrix` with its factor. Return None if a pivot over its diagonal entry is too small."""
    factor: list[np.ndarray] = []
    for panel in matrix:
        span = _get_span(panel)
        min_pivots = min_pivot_ratio * np.diagonal(panel, span.start)
        for previous_panel in factor:
            _eliminate_panel(panel, previous_panel)
        diagonal_block = panel[:, span]
        diagonal_block -= (panel[:, : span.start] @ panel[:, : span.start].T).T
        info = linalg.get_lapack_funcs("potrf", dtype=panel.dtype)(diagonal_block, lower=1, overwrite_a=1)[1]
        if info or (np.diagonal(diagonal_block) ** 2 < min_pivots).any():
            return None
        factor.append(panel)
    return factor


def solve_panels(factor: list[np.ndarray], rhs: np.ndarray, mask: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Solve along the last axis of `rhs`, on the leading submatrix that `mask` selects for each vector."""
    masked = rhs * mask
    vectors = np.asfortranarray(masked.reshape(-1, masked.shape[-1]), factor[0].dtype)
    for panel in factor:
        context.check_cancelled()
        _eliminate_panel(vectors, panel)
    # The factor of a leading submatrix is the leading submatrix of the factor, so masking solves the smaller system.
    vectors *= np.broadcast_to(mask, masked.shape).reshape(vectors.shape)
    for panel in reversed(factor):
        context.check_cancelled()
        span = _get_span(panel)
        _solve_triangle(panel[:, span], vectors[:, span], transpose=False)
        vectors[:, : span.start] -= (panel[:, : span.start].T @ vectors[:, span].T).T
    return vectors.reshape(masked.shape)


def multiply_panels(matrix: list[np.ndarray], values: np.ndarray) -> np.ndarray:
    """Return `values @ matrix`, up to the last non-zero entry of each vector."""
    vectors = values.reshape(-1, values.shape[-1])
    products = np.zeros(vectors.shape)
    for panel in matrix:
        span = _get_span(panel)
        rows = np.flatnonzero(vectors[:, span.start :].any(axis=1))
        products[rows, span] += vectors[rows, : span.stop] @ panel.T
        products[rows, : span.start] += vectors[rows, span] @ panel[:, : span.start]
    return products.reshape(values.shape)


def compute_quadratic_forms(get_block: BlockGetter, vectors: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Return vᵀAv for each row v of `vectors`."""
    forms = np.zeros(len(vectors))
    for panel in read_panels(get_block, np.zeros(vectors.shape[1]), context):
        span = _get_span(panel)
        panel[:, : span.start] *= 2
        forms += np.einsum("ij,ij->i", vectors[:, : span.stop] @ panel.T, vectors[:, span])
    return forms


def _get_span(panel: np.ndarray) -> slice:
    return slice(panel.shape[1] - len(panel), panel.shape[1])


def _eliminate_panel(rhs: np.ndarray, panel: np.ndarray) -> None:
    """Apply one panel's step of forward substitution in place. `rhs` is Fortran-ordered."""
    span = _get_span(panel)
    if span.start:
        rhs[:, span] -= (panel[:, : span.start] @ rhs[:, : span.start].T).T
    _solve_triangle(panel[:, span], rhs[:, span], transpose=True)


def _solve_triangle(triangle: np.ndarray, rhs: np.ndarray, transpose: bool) -> None:
    solve = linalg.get_blas_funcs("trsm", dtype=triangle.dtype)
    solve(1.0, triangle, rhs, side=1, lower=1, trans_a=transpose, overwrite_b=1)
