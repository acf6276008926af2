"""Three or more classes together: selection by Wilks' lambda, and a multinomial logistic final model."""

import numpy as np
from scipy import linalg, special

from featsel_core.families.base import Family, Permutation, ViewFactory
from featsel_core.families.likelihood import Likelihood
from featsel_core.families.model import Estimates, Fit, Model
from featsel_core.families.multiclass_checks import MulticlassChecks, check_multiclass
from featsel_core.families.multinomial_logit import fit_multinomial_logit
from featsel_core.families.wilks import WilksModel
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor
from featsel_core.study.view import View


class MultinomialLikelihood(Likelihood):
    """Every class has its own link; the penalty identifies the coefficients."""

    skill_name = "Brier skill"

    def __init__(self, class_count: int) -> None:
        self.class_count = class_count

    def encode_response(self, actual: np.ndarray) -> np.ndarray:
        return (actual == np.arange(self.class_count)[:, None]).astype(np.float64)

    def compute_means(self, links: np.ndarray) -> np.ndarray:
        return special.softmax(links, axis=-2)

    def compute_variances(self, means: np.ndarray) -> np.ndarray:
        return means * (1 - means)

    def compute_null_intercepts(self, actual: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return np.log(np.maximum(self.encode_response(actual).mean(axis=1), 1e-9))

    def compute_deviance(self, actual: np.ndarray, links: np.ndarray) -> float:
        return -2 * float(special.log_softmax(links, axis=0)[actual.astype(np.intp), np.arange(len(actual))].sum())

    def compute_working_response(self, actual: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return unit weights and K − 1 orthonormal class contrasts: the approximation of discriminant analysis."""
        return np.ones(len(actual)), linalg.helmert(self.class_count)[:, actual.astype(np.intp)]

    def compute_information(self, design: np.ndarray, means: np.ndarray) -> np.ndarray:
        weighted = (means.astype(design.dtype)[:, None] * design).reshape(-1, design.shape[1])
        information, classes = -(weighted @ weighted.T), np.arange(len(means))
        blocks = information.reshape(len(means), len(design), len(means), len(design))
        blocks[classes, :, classes] += (weighted @ design.T).reshape(len(means), len(design), len(design))
        return information


class Multinomial(Family):
    model_name = "multinomial logistic regression"
    model_adjective = "multinomial"
    score_name = "Brier skill"
    r2_name = "average squared canonical correlation"
    entry_test_name = removal_test_name = "Wilks' lambda F"
    statistic_name = lr_statistic_name = "F"
    link_template = "log-odds({})"
    ratio_prefix = "odds"
    is_iterative = False
    has_classes = True

    def __init__(self, class_count: int) -> None:
        self.likelihood = MultinomialLikelihood(class_count)

    def create_classical_model(
        self, factor: Factor, get_view: ViewFactory, context: ExecutionContext, permute: Permutation | None = None
    ) -> Model:
        def estimate_coefficients(fit: Fit) -> Estimates:
            view = get_view()
            variable_keys = tuple(map(view.get_variable_key, fit.get_names(factor)))
            # Estimates refer to term indices, so the key includes those of the fit.
            key = view.key, view.target.key, variable_keys, fit.terms.tobytes(), factor.terms.count
            return view.cache.get_or_compute(
                "multinomial estimates", key, lambda: fit_multinomial_logit(self.likelihood, fit, factor, view, context)
            )

        return WilksModel(factor, estimate_coefficients)

    def check_fit(self, fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> MulticlassChecks:
        estimates = self.fit_model(factor, view, fit.members, context).compute_estimates()
        return check_multiclass(fit, estimates, factor, view)
