"""A Cholesky factor of a Gram matrix that grows by one block of columns at a time."""

import numpy as np
from scipy.linalg import lapack

from featsel_core.methods.nonlinear.working_model import RESIDUAL_FLOOR, RIDGE, Moments

# Blocks are padded to the next of these widths, so that a step is a few batched calls.
_PADDED_WIDTHS = np.array([1, 3, 6, 9, 16, 32, 64, 128, 256])


class BlockCholesky:
    """Tracks what each block of columns would explain, given the blocks added so far."""

    def __init__(self, moments: Moments, widths: np.ndarray) -> None:
        self.widths, self.rank = widths, 0
        self.starts = np.append(0, np.cumsum(widths))
        self.added_columns: list[int] = []
        self._moments, self._gram, (self._size, self._row_count) = moments, moments.gram, moments.columns.shape
        size, self._noise_variance = self._size, moments.noise_variance
        self._response_count = len(self._gram) - size
        self._factor = np.empty((size, len(self._gram)))
        # Residual cross-products with the response. The last row stays 0, for the padding.
        self._cross = np.vstack([self._gram[:size, size:], np.zeros(self._response_count)])
        self._residual = self._gram[size:, size:] + RESIDUAL_FLOOR * np.eye(self._response_count)
        self._batches = []
        padded_widths = _PADDED_WIDTHS[_PADDED_WIDTHS.searchsorted(widths)]
        for width in np.unique(padded_widths):
            blocks = np.flatnonzero(padded_widths == width)
            is_real = np.arange(width) < widths[blocks, None]
            columns = np.where(is_real, self.starts[blocks, None] + np.arange(width), size)
            products = self._gram[columns[:, :, None], columns[:, None, :]]
            products = np.where(is_real[:, :, None] & is_real[:, None, :], products, np.eye(width))
            self._batches.append((blocks, columns, products))
        self._applied_rank = self._basis_rank = 0
        # The orthonormalised added columns and the response's residuals, up to `_basis_rank`. The factor holds the
        # coordinates in this basis, which is well enough conditioned for single precision.
        self._basis = np.empty(moments.columns.shape, np.float32)
        self._row_residuals = moments.model.centred_response.astype(np.float32)

    def add_block(self, block: int) -> None:
        start, stop = self.starts[block : block + 2]
        if start == stop:
            return
        factor = self._factor[: self.rank]
        residual = self._gram[start:stop] - factor[:, start:stop].T @ factor
        rows = self._factor[self.rank : self.rank + stop - start]
        rows[:] = _invert_root(residual[:, start:stop]) @ residual
        self.rank += stop - start
        self.added_columns += range(start, stop)

    def compute_statistics(self) -> np.ndarray:
        """Return each block's likelihood-ratio statistic, about −n·ln Λ. It is 0 for a block that was added."""
        self._apply_updates()
        cross = self._cross @ _invert_root(self._residual).T
        explained = np.zeros(len(self.widths))
        for blocks, columns, products in self._batches:
            vectors = cross[columns]
            solved = vectors / products if columns.shape[1] == 1 else np.linalg.solve(products, vectors)
            explained[blocks] = (vectors * solved).sum(axis=(1, 2))
        if self._noise_variance is not None:
            return explained * self._residual.item() / self._noise_variance
        directions = np.clip(self.widths, 1, self._response_count)
        df_residual = self._row_count - self.rank - 1 - self.widths / 2
        return -df_residual * directions * np.log1p(-np.clip(explained / directions, 0, 1 - 1e-12))

    def compute_design_effect(self, block: int, group_codes: np.ndarray | None) -> float:
        """Return the ratio of the sandwich variance of the block's score to its model-based variance.

        This is the first-order correction of Rao and Scott. The residuals are those after the block is added,
        inflated by leverage as in HC3.
        """
        columns, residuals = self._residualize_block(block)
        residuals = residuals - (residuals @ columns.T) @ columns
        if self._noise_variance is None:
            residuals = orthonormalize_rows(residuals)
        else:
            residuals /= np.sqrt(self._noise_variance * residuals.size)
        leverage = np.einsum("ij,ij->j", columns, columns)
        scale = len(leverage) / (max(leverage.sum(), RIDGE) * len(residuals))
        if group_codes is None:
            return float(leverage / (1.01 - leverage) ** 2 @ np.einsum("ij,ij->j", residuals, residuals)) * scale
        squares = sum(np.bincount(group_codes, column * residual) ** 2 for column in columns for residual in residuals)
        group_leverage = np.bincount(group_codes, leverage)
        return float((squares / (1.01 - np.minimum(group_leverage, 0.7)) ** 2).sum()) * scale

    def compute_robust_score(self, block: int) -> float:
        """Return the heteroskedasticity-robust score statistic, which a few rows cannot make large."""
        columns, residuals = self._residualize_block(block)
        scores = (orthonormalize_rows(columns * values) for values in orthonormalize_rows(residuals) * self._row_count)
        return sum(float(np.square(rows.sum(axis=1)).sum()) for rows in scores)

    def _residualize_block(self, block: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the block's orthonormal residual columns, and the response's residuals."""
        residuals, own = self.compute_residuals(), slice(*self.starts[block : block + 2])
        return orthonormalize_rows(self._residualize_columns(own, self.rank)), residuals

    def compute_residuals(self) -> np.ndarray:
        """Return the weighted residuals of the response."""
        if new_columns := self.added_columns[self._basis_rank :]:
            new = slice(self._basis_rank, self.rank)
            inverse = lapack.dtrtri(np.triu(self._factor[new, new_columns]))[0].T.astype(np.float32)
            np.matmul(inverse, self._residualize_columns(new_columns, new.start), out=self._basis[new])
            explained = self._factor[new, self._size :].T.astype(np.float32) @ self._basis[new]
            self._row_residuals, self._basis_rank = self._row_residuals - explained, self.rank
        return self._row_residuals

    def _residualize_columns(self, indices: slice | list[int], rank: int) -> np.ndarray:
        rows = self._moments.build_rows(indices)
        if rank:
            rows -= self._factor[:rank, indices].T.astype(np.float32) @ self._basis[:rank]
        return rows

    def _apply_updates(self) -> None:
        rows = self._factor[self._applied_rank : self.rank]
        response, loadings = rows[:, self._size :], np.vstack([rows[:, : self._size].T, np.zeros(len(rows))])
        self._residual -= response.T @ response
        self._cross -= loadings @ response
        self._cross[self.added_columns] = loadings[self.added_columns] = 0
        for _, columns, products in self._batches:
            block_loadings = loadings[columns]
            products -= block_loadings @ block_loadings.mT
        self._applied_rank = self.rank


def _invert_root(matrix: np.ndarray) -> np.ndarray:
    """Return the inverse of the lower Cholesky factor."""
    return lapack.dtrtri(lapack.dpotrf(matrix, lower=True)[0], lower=True)[0]


def orthonormalize_rows(rows: np.ndarray) -> np.ndarray:
    """Return uncorrelated combinations of `rows`, each with a unit sum of squares."""
    precise = rows.astype(np.float64, copy=False)
    return _invert_root(precise @ precise.T + RIDGE * np.eye(len(rows))).astype(rows.dtype) @ rows
