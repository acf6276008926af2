"""The least-squares lasso, which reads the folds' factors and no rows."""

from collections.abc import Collection
from functools import cache

import numpy as np

from featsel_core.families.gaussian import compute_squared_errors
from featsel_core.methods.lasso.path import LassoPath
from featsel_core.model_selection.block_factors import merge_factors
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor, factor_design


class FoldFactors:
    """The factors that all paths of one comparison share."""

    def __init__(self, cv: CrossValidation, is_penalized: np.ndarray, is_scored: np.ndarray) -> None:
        self.is_penalized = is_penalized
        self.response_norm = float(cv.get_training_set(None).factor.norms[-1])
        self._cv = cv

        @cache
        def get_test_factor(fold: int) -> Factor:
            is_in_fold = cv.fold_labels == fold
            if is_scored[is_in_fold].all():
                return cv.fold_factors[fold]
            return factor_design(Design(cv.view.select_rows(is_in_fold & is_scored), cv.names))

        self.get_test_factor = get_test_factor

    def create_path(self, excluded_folds: Collection[int]) -> LassoPath:
        cv = self._cv
        if len(excluded_folds) < 2:
            return LeastSquaresPath(self, cv.get_training_set(next(iter(excluded_folds), None)).factor)
        factors = [factor for fold, factor in cv.fold_factors.items() if fold not in excluded_folds]
        return LeastSquaresPath(self, merge_factors(factors))


class LeastSquaresPath(LassoPath):
    """The coefficients are the slopes of the standardised response on the standardised terms."""

    tolerance = 1e-6
    damping = 1e-10

    def __init__(self, folds: FoldFactors, factor: Factor) -> None:
        self._folds, self._factor = folds, factor
        self._columns, self._response = factor.root.T[:-1], factor.root[:, -1]
        super().__init__(np.zeros((1, factor.terms.count)), folds.is_penalized.astype(float))

    def compute_test_loss(self, penalty_index: int, fold: int) -> float:
        factor, folds = self._factor, self._folds
        slopes = self.get_coefficients(penalty_index) * (factor.norms[-1] / factor.norms[:-1])
        return float(compute_squared_errors(slopes, factor, folds.get_test_factor(fold), folds.response_norm)[0])

    def _compute_gradient(self, coefficients: np.ndarray) -> np.ndarray:
        self.work += self._columns.size / 2
        return self._columns @ (coefficients[0] @ self._columns - self._response)

    def _compute_hessian(self, indices: np.ndarray) -> np.ndarray:
        columns = self._columns[indices]
        self.work += columns.size * (1 + len(indices) / 50)
        return columns @ columns.T
