"""F statistics for blocks of orthonormal directions, on whitened rows or with a cluster-robust variance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsel_core.families.whitening import whiten_vectors

# Relative to the squared norm of a column before projection.
MIN_EIGENVALUE = 1e-12
MAX_LEVERAGE = 0.9


def compute_orthonormalizer(rows: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """Return T such that the rows of T @ `rows` are orthonormal, or zero beyond the rank. `rows` may be a stack."""
    eigenvalues, eigenvectors = np.linalg.eigh(rows @ rows.mT)
    return eigenvectors.mT / np.sqrt(np.where(eigenvalues > MIN_EIGENVALUE * scale, eigenvalues, np.inf))[..., None]


def compute_whitened_f(
    effects: np.ndarray, error_products: np.ndarray, ranks: np.ndarray, df_error: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the Hotelling-Lawley F and its denominator degrees of freedom; for one response, the partial F.

    `effects` is variables × directions × responses, and `error_products` belongs to each variable's larger model.
    """
    response_count = effects.shape[-1]
    regularized = error_products + MIN_EIGENVALUE * np.eye(response_count)
    traces = np.einsum("vqm,vmq->v", effects, np.linalg.solve(regularized, effects.mT))
    df_residual = df_error - response_count + 1
    return traces * df_residual / np.maximum(ranks * response_count, 1), df_residual


@dataclass(frozen=True, eq=False)
class Clustering:
    # Sorts the rows by cluster; None if they are sorted.
    order: np.ndarray | None
    sizes: np.ndarray

    @classmethod
    def from_codes(cls, codes: np.ndarray) -> Self:
        return cls(None if (codes[1:] >= codes[:-1]).all() else np.argsort(codes, kind="stable"), np.bincount(codes))

    def sum_clusters(self, values: np.ndarray) -> np.ndarray:
        sorted_values = values if self.order is None else values.take(self.order, axis=-1)
        return np.add.reduceat(sorted_values, np.cumsum(self.sizes) - self.sizes, axis=-1)

    def compute_leverages(self, basis: np.ndarray) -> np.ndarray:
        """Return the fraction of each cluster's mean error that the orthonormal rows of `basis` absorb."""
        return np.square(self.sum_clusters(basis)).sum(axis=-2) / self.sizes

    def compute_score_f(
        self, directions: np.ndarray, residuals: np.ndarray, leverages: np.ndarray, df: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the F of Hotelling's test that the clusters' scores have mean 0, and its denominator df.

        `directions` is variables × directions × rows. `residuals` (responses × rows) and `leverages` belong to the
        smaller model, and have a leading axis if that differs between the variables.
        """
        cluster_count = len(self.sizes)
        scores = np.concatenate(
            [self.sum_clusters(directions * residuals[..., index, None, :]) for index in range(residuals.shape[-2])],
            axis=1,
        )
        totals = scores.sum(axis=-1)
        # Fitting shrinks the residuals of a cluster, so their squares underestimate the variance.
        scores /= np.sqrt(1 - np.minimum(leverages, MAX_LEVERAGE))[..., None, :]
        traces = np.maximum(np.einsum("vqg,vqg->v", scores, scores), 1e-300)
        # With few clusters per degree of freedom the covariance cannot be inverted; use its mean eigenvalue.
        statistic, df_residual = np.square(totals).sum(axis=-1) / traces, np.full(len(df), cluster_count - 1)
        if (is_invertible := 2 * df <= cluster_count).any():
            scales = np.sqrt(traces[is_invertible, None])
            scaled = scores[is_invertible] / scales[..., None]
            whitened = whiten_vectors(scaled @ scaled.mT, (totals[is_invertible] / scales)[..., None], MIN_EIGENVALUE)[
                1
            ]
            forms = np.square(whitened).sum(axis=(1, 2))
            df_residual[is_invertible] = cluster_count - df[is_invertible]
            odds = forms / np.maximum(cluster_count - forms, MIN_EIGENVALUE)
            statistic[is_invertible] = odds * df_residual[is_invertible] / np.maximum(df[is_invertible], 1)
        return statistic, df_residual
