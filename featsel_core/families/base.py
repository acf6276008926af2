"""The interface for everything that depends on the type of the target: models, scores, checks and their names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, Protocol

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.families.dependent_tests import apply_dependent_tests
from featsel_core.families.likelihood import Likelihood
from featsel_core.families.model import Fit, Model
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor, compute_factor
from featsel_core.study.splitters.base import Splitter
from featsel_core.study.view import View

# Selecting rows costs a pass over them, which a family that reads only factors avoids.
type ViewFactory = Callable[[], View]
type Permutation = Callable[[np.ndarray], np.ndarray]


class ModelChecks(Protocol):
    @property
    def notes(self) -> list[str]: ...


class Family(ABC):
    """A stateless strategy. Predictions are on the scale of the link function."""

    likelihood: Likelihood
    model_name: ClassVar[str]
    # Precedes "model" or "regression".
    model_adjective: ClassVar[str]
    # The out-of-sample score, where higher is better.
    score_name: ClassVar[str]
    r2_name: ClassVar[str]
    entry_test_name: ClassVar[str]
    removal_test_name: ClassVar[str]
    # The statistic of a step that is decided by a p-value, and of one that is decided by AIC or BIC.
    statistic_name: ClassVar[str]
    lr_statistic_name: ClassVar[str]
    # Formats the target's label as the left side of the model equation.
    link_template: ClassVar[str] = "{}"
    # The prefix of the columns of exponentiated coefficients, such as "odds"; None if they have no meaning.
    ratio_prefix: ClassVar[str | None] = None
    fit_measures: ClassVar[tuple[str, ...]] = ("adj_r2", "aic", "bic")
    # The supported values of statsmodels' `cov_type` for independent rows.
    robust_covariance_types: ClassVar[tuple[str, ...]] = ()
    # Whether every fit makes passes over the rows, so that its cost grows with the row count.
    is_iterative: ClassVar[bool]
    # Whether the response is a class label.
    has_classes: ClassVar[bool]

    def build_model(self, view: View, names: Sequence[str], context: ExecutionContext) -> Model:
        """Return an intercept-only model on the rows of `view`, with `names` as its candidate variables."""
        factor = compute_factor(view, names, context)
        if not factor.has_varying_response:
            raise InputError(
                f"The target {quote_name(view.target.label)} is constant, to within rounding, in the fitted rows.",
                "Choose another target, or use more rows.",
            )
        return self.create_model(factor, lambda: view, context)

    def fit_model(self, factor: Factor, view: View, members: Sequence[int], context: ExecutionContext) -> Model:
        """Return the model of the variables at the indices `members` of `factor`, which summarises `view`."""
        model = self.create_model(factor, lambda: view, context)
        model.add_variables(members)
        return model

    def create_model(
        self,
        factor: Factor,
        get_view: ViewFactory,
        context: ExecutionContext,
        permute: Permutation | None = None,
        splitter: Splitter | None = None,
    ) -> Model:
        """Return an intercept-only model. `get_view` returns the rows that `factor` summarises.

        If `factor` holds a permuted response, `permute` must apply the same permutation to an array over those rows.
        The model keeps `context` for its limits and to check for cancellation; it reports no progress. Its tests
        follow the view's splitter; passing that `splitter` avoids a call to `get_view`.
        """
        model = self.create_classical_model(factor, get_view, context, permute)
        return apply_dependent_tests(model, self.likelihood, splitter or get_view().splitter, get_view, permute)

    @abstractmethod
    def create_classical_model(
        self, factor: Factor, get_view: ViewFactory, context: ExecutionContext, permute: Permutation | None = None
    ) -> Model:
        """Return an intercept-only model whose tests assume independent rows."""

    def score_predictions(self, actual: np.ndarray, predicted: np.ndarray, offset: np.ndarray | None = None) -> float:
        """Return the score named `score_name`. `offset` is that of the rows, which `predicted` already includes."""
        null_losses = self.likelihood.compute_row_losses(actual, self.likelihood.compute_null_links(actual, offset))
        return float(1 - self.compute_row_losses(actual, predicted).sum() / null_losses.sum())

    def compute_row_losses(self, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Return each row's loss, up to a constant factor that depends only on `actual`."""
        return self.likelihood.compute_row_losses(actual, np.atleast_2d(predicted))

    def score_fits(
        self, fits: Sequence[Fit], factor: Factor, view: View, context: ExecutionContext, *, in_sample: bool = False
    ) -> np.ndarray:
        """Return the score on `view` of each fit to `factor`. `in_sample` is True if both have the same rows."""
        actual, offset, scores = view.response.values, view.offset, np.empty(len(fits))
        for index, fit in enumerate(fits):
            context.report_progress(index / len(fits), "Scoring each step")
            scores[index] = self.score_predictions(actual, fit.predict(factor, view), offset)
        return scores

    @abstractmethod
    def check_fit(self, fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> ModelChecks:
        """Return the diagnostics of `fit` on its training rows, `view`."""

    def compute_cp(self, fits: Sequence[Fit], factor: Factor) -> list[float]:
        """Return Mallows' Cp of each fit. A family that overrides this lists "cp" in `fit_measures`."""
        raise InputError(f"Mallows' Cp requires least squares, and the model is {self.model_name}.", "Use AIC.")
