"""A numeric target: least squares, scored by R²."""

import math
from collections.abc import Sequence

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.families.base import Family, Permutation, ViewFactory
from featsel_core.families.least_squares import LeastSquaresModel
from featsel_core.families.likelihood import MAX_ROW_ERROR, Likelihood
from featsel_core.families.model import Fit, Model
from featsel_core.families.residual_checks import ResidualChecks, check_residuals
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor, compute_factor
from featsel_core.study.view import View


class GaussianLikelihood(Likelihood):
    skill_name = "R²"

    def compute_means(self, links: np.ndarray) -> np.ndarray:
        return links

    def compute_variances(self, means: np.ndarray) -> np.ndarray:
        return np.ones_like(means)

    def compute_null_intercepts(self, actual: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return np.array([actual.mean()])

    def compute_deviance(self, actual: np.ndarray, links: np.ndarray) -> float:
        return float(self.compute_row_losses(actual, links).sum())


class Gaussian(Family):
    likelihood = GaussianLikelihood()
    model_name = "least squares"
    model_adjective = "least-squares"
    score_name = r2_name = "R²"
    entry_test_name = removal_test_name = "partial F"
    statistic_name = lr_statistic_name = "F"
    fit_measures = (*Family.fit_measures, "cp")
    robust_covariance_types = ("HC3",)
    is_iterative = False
    has_classes = False

    def create_classical_model(
        self, factor: Factor, get_view: ViewFactory, context: ExecutionContext, permute: Permutation | None = None
    ) -> Model:
        return LeastSquaresModel(factor)

    def score_predictions(self, actual: np.ndarray, predicted: np.ndarray, offset: np.ndarray | None = None) -> float:
        return float(1 - self.compute_row_losses(actual, predicted).mean() / (actual / _compute_scale(actual)).var())

    def compute_row_losses(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.minimum(np.abs(actual - predicted) / _compute_scale(actual), MAX_ROW_ERROR) ** 2

    def score_fits(
        self, fits: Sequence[Fit], factor: Factor, view: View, context: ExecutionContext, *, in_sample: bool = False
    ) -> np.ndarray:
        """Use the cached factor of `view`, so that scoring another search needs no pass over the rows."""
        if in_sample:
            return np.array([fit.r2 for fit in fits])
        test_factor = compute_factor(view, list(factor.terms.spans), context)
        slopes = np.array([fit.to_predictor(factor).slopes for fit in fits])
        return 1 - compute_squared_errors(slopes, factor, test_factor, float(test_factor.norms[-1]))

    def check_fit(self, fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> ResidualChecks:
        return check_residuals(fit, factor, view, context)

    def compute_cp(self, fits: Sequence[Fit], factor: Factor) -> list[float]:
        full_model = LeastSquaresModel(factor)
        full_model.basis.add_variables(range(len(full_model.names)))
        if full_model.df_residual < 1 or full_model.is_perfect:
            raise InputError("Mallows' Cp needs the error variance of the full model, whose fit is exact.", "Use AIC.")
        variance = full_model.unexplained / full_model.df_residual
        return [fit.unexplained / variance - factor.n_rows + 2 * (fit.n_slopes + 1) for fit in fits]


def compute_squared_errors(slopes: np.ndarray, train_factor: Factor, test_factor: Factor, unit: float) -> np.ndarray:
    """For each row of least-squares `slopes`, return the sum of (error / unit)² over the rows of `test_factor`."""
    weights = np.column_stack([-slopes, np.ones(len(slopes))]) / unit
    centred_errors = test_factor.root @ (weights * test_factor.norms).T
    bias = weights @ (test_factor.means - train_factor.means) * math.sqrt(test_factor.n_rows)
    return np.einsum("ij,ij->j", centred_errors, centred_errors) + bias**2


def _compute_scale(values: np.ndarray) -> float:
    """Return the largest absolute deviation. Dividing by it keeps squares from overflowing."""
    return float(np.abs(values - values.mean()).max())
