"""Two classes, or a positive class against the rest: logistic regression, scored by AUC."""

import numpy as np
from scipy import special

from featsel_core.families.base import Family, Permutation, ViewFactory
from featsel_core.families.class_checks import ClassChecks, check_classes
from featsel_core.families.glm import GlmModel
from featsel_core.families.likelihood import MAX_ROW_ERROR, IterativeLikelihood
from featsel_core.families.model import Fit, Model
from featsel_core.families.newton import build_glm_data
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.auc import compute_auc
from featsel_core.study.factor import Factor
from featsel_core.study.view import View


class BinomialLikelihood(IterativeLikelihood):
    skill_name = "Brier skill"

    def compute_means(self, links: np.ndarray) -> np.ndarray:
        return special.expit(links)

    def compute_variances(self, means: np.ndarray) -> np.ndarray:
        return means * (1 - means)

    def compute_null_intercepts(self, actual: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return special.logit([np.clip(actual.mean(), 1e-12, 1 - 1e-12)])

    def compute_deviance(self, actual: np.ndarray, links: np.ndarray) -> float:
        return -2 * float(special.log_expit((2 * actual - 1) * links).sum())

    def compute_ranking_score(self, actual: np.ndarray, links: np.ndarray) -> float:
        # Rounding keeps equal rows tied, since a matrix product's last digits vary by row.
        return compute_auc(actual, links[0].round(5))

    def evaluate_rows(self, actual: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        # Computed from the odds of the less likely class, so that tiny residuals keep their relative precision.
        odds = np.exp(-np.minimum(np.abs(links), 500))
        larger_probability = 1 / (1 + odds)
        smaller_probability = odds * larger_probability
        errors = actual - ~np.signbit(links)
        residuals = errors + np.copysign(smaller_probability, links)
        return residuals, smaller_probability * larger_probability, float(errors @ links - np.log1p(odds).sum())

    def separates_classes(self, actual: np.ndarray, links: np.ndarray) -> bool:
        return bool(((actual - 0.5) * links).min() > 0)


class Binomial(Family):
    likelihood: IterativeLikelihood = BinomialLikelihood()
    model_name = "logistic regression"
    model_adjective = "logistic"
    score_name = "AUC"
    r2_name = "McFadden R²"
    entry_test_name = "score"
    removal_test_name = "Wald"
    statistic_name = "Score or Wald χ²"
    lr_statistic_name = "Likelihood-ratio χ²"
    link_template = "log-odds({})"
    ratio_prefix = "odds"
    is_iterative = True
    has_classes = True

    def create_classical_model(
        self, factor: Factor, get_view: ViewFactory, context: ExecutionContext, permute: Permutation | None = None
    ) -> Model:
        return GlmModel(factor, build_glm_data(self.likelihood, get_view(), factor, context.limits, permute), context)

    def score_predictions(self, actual: np.ndarray, predicted: np.ndarray, offset: np.ndarray | None = None) -> float:
        return compute_auc(actual, predicted)

    def compute_row_losses(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, np.minimum((1 - 2 * actual) * predicted, MAX_ROW_ERROR))

    def check_fit(self, fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> ClassChecks:
        return check_classes(view.response.values, fit.predict(factor, view))
