"""Rao's score tests of all candidate variables, from one pass over the rows."""

import numpy as np

from featsel_core.families.newton import ScaledColumns, Solution
from featsel_core.families.whitening import group_by_width, whiten_by_complement

# The fraction of a term's information that must remain after adjusting for the model.
MIN_TERM_INFORMATION = 1e-13
MIN_EIGENVALUE = 1e-11
# In standard deviations of the link. A longer first step is no better a start than no step.
MAX_ENTRY_STEP = 3.0


class ScoreTests:
    """Terms are scaled to unit information, so that the information of a variable's indicators is the identity."""

    def __init__(self, columns: ScaledColumns, solution: Solution) -> None:
        size, column_count = len(solution.coefficients), len(columns.values)
        products, squares = np.zeros((size + 1, column_count)), np.zeros(column_count)
        for rows, block in columns.iterate_blocks(solution.terms):
            values, weights = columns.values[:, rows], solution.weights[rows]
            block *= weights
            products += np.vstack([block, solution.residuals[rows]]) @ values.T
            squares += np.einsum("ij,ij,j->i", values, values, weights)
        self._solution, root = solution, solution.covariance_root
        self._norms = np.sqrt(np.where(squares > 0, squares, np.inf))
        # One row per term: its weighted projection on the model, in orthonormal coordinates.
        self._coordinates = products[:-1].T @ root / self._norms[:, None]
        # The model's remaining gradient would otherwise be attributed to the candidates.
        self._scores = products[-1] / self._norms - self._coordinates @ (solution.gradient @ root)

    def compute_statistics(self, first_terms: np.ndarray, widths: np.ndarray) -> np.ndarray:
        statistics = np.zeros(len(widths))
        for width, indices in group_by_width(widths):
            terms = first_terms[indices, None] + np.arange(width)
            coordinates, scores = self._coordinates[terms], self._scores[terms]
            if width == 1:
                variances = 1 - np.einsum("gij,gij->g", coordinates, coordinates)
                statistics[indices] = scores[:, 0] ** 2 / np.where(variances > MIN_TERM_INFORMATION, variances, np.inf)
            else:
                whitened = whiten_by_complement(coordinates, scores[..., None], MIN_EIGENVALUE)[1]
                statistics[indices] = np.einsum("gij,gij->g", whitened, whitened)
        return statistics

    def compute_entry_step(self, terms: list[int]) -> np.ndarray:
        """Return the coefficients after one Newton step that appends `terms`, which belong to one variable."""
        solution, coordinates = self._solution, self._coordinates[terms]
        information = np.eye(len(terms)) * (1 + 1e-9) - coordinates @ coordinates.T
        slopes = np.linalg.solve(information, self._scores[terms])
        step = np.append(-solution.covariance_root @ (slopes @ coordinates), slopes / self._norms[terms])
        start = np.append(solution.coefficients, np.zeros(len(terms)))
        return start + step if np.abs(step).max() < MAX_ENTRY_STEP else start
