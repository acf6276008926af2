"""A count target: Poisson regression with a log link, an optional offset and dispersion-scaled tests."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from featsel_core.families.base import Family, Permutation, ViewFactory
from featsel_core.families.basis import Basis
from featsel_core.families.count_checks import CountChecks, check_counts
from featsel_core.families.glm import RANK_TOLERANCE, GlmModel
from featsel_core.families.likelihood import IterativeLikelihood
from featsel_core.families.model import Estimates, Fit, Model
from featsel_core.families.newton import Solution, build_glm_data, maximize_likelihood
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

MAX_LOG_MEAN = 100.0
# The limit on the terms of the model whose dispersion scales AIC and BIC.
MAX_DISPERSION_TERMS = 100
# A deviance below this fraction of the null deviance is an exact fit.
MIN_UNEXPLAINED = 1e-10
MIN_DISPERSION = 1e-12


class PoissonLikelihood(IterativeLikelihood):
    skill_name = "deviance explained"

    def compute_means(self, links: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(links, -MAX_LOG_MEAN, MAX_LOG_MEAN))

    def compute_variances(self, means: np.ndarray) -> np.ndarray:
        return means

    def compute_null_intercepts(self, actual: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return np.log([max(actual.sum(), 1e-12) / (len(actual) if offset is None else np.exp(offset).sum())])

    def compute_deviance(self, actual: np.ndarray, links: np.ndarray) -> float:
        return float(self.compute_row_losses(actual, links).sum())

    def compute_row_losses(self, actual: np.ndarray, links: np.ndarray) -> np.ndarray:
        """Return each row's deviance."""
        return 2 * special.kl_div(actual, self.compute_means(links)).sum(axis=-2)

    def evaluate_rows(self, actual: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        log_means = np.clip(links, -MAX_LOG_MEAN, MAX_LOG_MEAN)
        means = np.exp(log_means)
        residuals = actual - means
        return residuals, means, float(actual @ (log_means - np.log(np.maximum(actual, 1))) + residuals.sum())


class QuasiPoissonModel(GlmModel):
    """Tests use the Pearson dispersion of the current model; AIC and BIC use one dispersion for all models."""

    @property
    def dispersion(self) -> float:
        return self._compute_dispersion(self.solution)

    def _compute_dispersion(self, solution: Solution) -> float:
        pearson = float((solution.residuals**2 / solution.weights).sum())
        return max(pearson / max(self.n_rows - len(solution.coefficients), 1), MIN_DISPERSION)

    @cached_property
    def criterion_dispersion(self) -> float:
        """The dispersion of the full model. If that is too large, of the variables with a clear marginal effect."""
        basis, variables = Basis(self.factor, RANK_TOLERANCE), np.arange(len(self.names))
        max_terms = min(self.n_rows // 2, MAX_DISPERSION_TERMS)
        if self.factor.terms.count > max_terms:
            ranks, explained = basis.compute_entry_effects(variables)
            # The threshold keeps out the noise variables that would bias the dispersion down.
            margins = self.n_rows * explained - 2 * ranks - 2 * math.log(len(variables))
            variables = np.argsort(-margins, kind="stable")[: np.count_nonzero(margins > 0)]
        for variable in variables.tolist():
            if basis.rank + basis.widths[variable] <= max_terms:
                basis.add_variable(variable)
        start = self.data.get_null_coefficients(basis.terms)
        return self._compute_dispersion(maximize_likelihood(self.data, basis.terms, start, self.count_pass))

    @cached_property
    def saturated_log_likelihood(self) -> float:
        counts = self.data.response
        return float((special.xlogy(counts, counts) - counts - special.gammaln(counts + 1)).sum())

    @property
    def is_perfect(self) -> bool:
        return self.solution.log_likelihood >= MIN_UNEXPLAINED * (self.null_log_likelihood - 1)

    def compute_information_criteria(self, log_likelihood: float, n_parameters: int) -> tuple[float, float]:
        """Return quasi-AIC and quasi-BIC, in which the dispersion counts as a parameter."""
        scaled = (log_likelihood + self.saturated_log_likelihood) / self.criterion_dispersion
        return super().compute_information_criteria(scaled, n_parameters + 1)

    def compute_adjusted_r2(self, unexplained: float) -> float:
        return 1 - unexplained * (self.n_rows - 1) / self.df_residual if self.df_residual > 0 else math.nan

    def compute_estimates(self) -> Estimates:
        return replace(super().compute_estimates(), dispersion=self.dispersion)


class Poisson(Family):
    likelihood: IterativeLikelihood = PoissonLikelihood()
    model_name = "Poisson regression"
    model_adjective = "Poisson"
    score_name = r2_name = "deviance explained"
    entry_test_name = "dispersion-scaled score"
    removal_test_name = "dispersion-scaled Wald"
    statistic_name = "Scaled score or Wald χ²"
    lr_statistic_name = "Scaled likelihood-ratio χ²"
    link_template = "log(rate of {})"
    ratio_prefix = "rate"
    is_iterative = True
    has_classes = False

    def create_classical_model(
        self, factor: Factor, get_view: ViewFactory, context: ExecutionContext, permute: Permutation | None = None
    ) -> Model:
        data = build_glm_data(self.likelihood, get_view(), factor, context.limits, permute)
        return QuasiPoissonModel(factor, data, context)

    def check_fit(self, fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> CountChecks:
        return check_counts(fit, factor, view)
