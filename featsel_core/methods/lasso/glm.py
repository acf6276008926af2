"""The lasso of a binomial, multinomial or Poisson likelihood."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from featsel_core.methods.lasso.path import LassoPath
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.study.design import Design

# The Hessian only sets the direction of a step, so a sample of the rows suffices. The gradient uses all rows.
MIN_HESSIAN_ROWS = 2000
HESSIAN_ROWS_PER_COEFFICIENT = 12
# Keeps the means finite in single precision.
MAX_LINK = 60.0


class FoldRows:
    """The standardised rows that all paths of one comparison share, sorted by fold and in single precision."""

    def __init__(self, cv: CrossValidation, is_penalized: np.ndarray, is_scored: np.ndarray) -> None:
        view, order, term_count = cv.view, np.argsort(cv.fold_labels, kind="stable"), cv.terms.count
        self.likelihood, self.is_penalized = cv.family.likelihood, is_penalized
        self.actual, self.is_scored = view.response.values[order], is_scored[order]
        self.offset = np.zeros(len(order), np.float32)
        if view.offset is not None:
            self.offset[:] = view.offset[order] - view.offset.mean()
        self.response = self.likelihood.encode_response(self.actual).astype(np.float32)
        folds, starts, sizes = np.unique(cv.fold_labels[order], return_index=True, return_counts=True)
        self.slices = {
            int(fold): slice(start, start + size) for fold, start, size in zip(folds, starts, sizes, strict=True)
        }
        design, stds = Design(view, cv.names), cv.get_training_set(None).factor.norms[:term_count] / len(order) ** 0.5
        # Rows × (terms + 1), with the intercept last.
        self.design = np.ones((len(order), term_count + 1), np.float32)
        for rows in design.get_row_slices():
            self.design[rows, :-1] = design.build_block(order[rows])[:term_count].T / stds
        self.squared_norms = np.einsum("ij,ij->i", self.design, self.design)

    def create_path(self, excluded_folds: Collection[int]) -> LassoPath:
        return GlmPath(self, [rows for fold, rows in self.slices.items() if fold not in excluded_folds])

    def compute_links(self, coefficients: np.ndarray, rows: slice) -> np.ndarray:
        return coefficients.astype(np.float32) @ self.design[rows].T + self.offset[rows]


class GlmPath(LassoPath):
    """The loss is the mean negative log-likelihood. Penalties scale with each term's and the residuals' deviation."""

    tolerance = 5e-3
    damping = 1e-5

    def __init__(self, folds: FoldRows, slices: list[slice]) -> None:
        self._folds, self._slices, self._rows = folds, slices, np.r_[*slices]
        likelihood, actual, offset = folds.likelihood, folds.actual[self._rows], folds.offset[self._rows].astype(float)
        start = np.zeros((len(folds.response), folds.design.shape[1]))
        start[:, -1] = likelihood.compute_null_intercepts(actual, offset)
        residuals = folds.response[:, self._rows] - likelihood.compute_means(start[:, -1:] + offset)
        self._residual_std = float(residuals.std(axis=1).max()) or 1.0
        # The floor keeps a term that is constant in these rows penalised.
        stds = np.maximum(folds.design[self._rows, :-1].std(axis=0, dtype=float), 1e-3)
        super().__init__(start, np.append(stds * folds.is_penalized, 0) * self._residual_std)

    def compute_test_loss(self, penalty_index: int, fold: int) -> float:
        folds = self._folds
        rows = folds.slices[fold]
        links, is_scored = folds.compute_links(self.get_coefficients(penalty_index), rows), folds.is_scored[rows]
        return folds.likelihood.compute_deviance(
            folds.actual[rows][is_scored], links.compress(is_scored, axis=1).astype(float)
        )

    def _compute_gradient(self, coefficients: np.ndarray) -> np.ndarray:
        folds, gradient = self._folds, np.zeros(coefficients.shape)
        means_by_fold = []
        for rows in self._slices:
            links = folds.compute_links(coefficients, rows)
            means_by_fold.append(means := folds.likelihood.compute_means(links.clip(-MAX_LINK, MAX_LINK, out=links)))
            gradient += (means - folds.response[:, rows]) @ folds.design[rows]
        self._means = np.hstack(means_by_fold)
        self.work += 5e4 + len(self._rows) * (coefficients.shape[1] / 4 + coefficients.size / 25 + 5 * len(gradient))
        return gradient / len(self._rows)

    def _compute_hessian(self, indices: np.ndarray) -> np.ndarray:
        folds = self._folds
        variances = folds.likelihood.compute_variances(self._means)
        sample, weights = _sample_rows(
            variances.sum(axis=0) * folds.squared_norms[self._rows],
            max(MIN_HESSIAN_ROWS, HESSIAN_ROWS_PER_COEFFICIENT * len(indices)),
        )
        predictors, terms = np.divmod(indices, folds.design.shape[1])
        columns = folds.design[self._rows[sample]].T[terms]
        columns *= np.sqrt(weights / len(self._rows)).astype(np.float32)
        self.work += columns.size * (2 + len(indices) / 100)
        hessian = np.zeros((len(indices),) * 2)
        if len(variances) > 1:
            # The covariance of two class indicators is minus the product of their means.
            weighted = columns * self._means[:, sample][predictors]
            hessian -= weighted @ weighted.T
        columns *= np.sqrt(variances[:, sample])[predictors]
        for start, stop in pairwise(np.searchsorted(predictors, np.arange(len(variances) + 1)).tolist()):
            hessian[start:stop, start:stop] = columns[start:stop] @ columns[start:stop].T
        return hessian


def _sample_rows(importances: np.ndarray, sample_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a systematic sample with probabilities proportional to `importances`, and its inverse weights."""
    if len(importances) <= sample_size:
        return np.arange(len(importances)), np.ones(len(importances))
    # The floor bounds the weights, and keeps the probabilities defined if every importance is 0.
    importances = importances.astype(float) + 0.1 * float(importances.mean()) + 1e-30
    probabilities = np.minimum(importances * (sample_size / importances.sum()), 1)
    sample = np.flatnonzero(np.diff(np.floor(np.cumsum(probabilities)), prepend=0))
    return sample, 1 / probabilities[sample]
