"""The final model of a list of variables, whichever method selected them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from featsel_core.base.errors import InputError, check_type, create_unknown_name_error
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.families.base import Family
from featsel_core.families.model import Estimates, Fit
from featsel_core.families.registry import get_family
from featsel_core.methods.stepwise import coefficients, messages
from featsel_core.methods.stepwise.standard_errors import CovarianceType, apply_covariance, get_covariance_types
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.cache import Cache
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext, Progress, create_context
from featsel_core.study.factor import Factor
from featsel_core.study.study import Study, check_study
from featsel_core.study.view import View

# Above this `Model.work`, a few seconds, a fit or a search waits for a job slot.
MIN_QUEUED_WORK = 3e9


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """The indices of `final_fit` refer to `factor`. Tables are built on access."""

    study: Study
    view: View
    factor: Factor
    final_fit: Fit
    _cache: Cache = field(default_factory=Cache, init=False)

    @property
    def family(self) -> Family:
        return get_family(self.view.target)

    @property
    def selected(self) -> list[str]:
        """The locked variables, then the others in the order in which they were added."""
        return self.final_fit.get_names(self.factor)

    @property
    def separation(self) -> str | None:
        """Either "complete" or "quasi-complete" if some coefficient of the search has no finite estimate."""
        if not self.final_fit.divergent_terms:
            return None
        return "quasi-complete" if self.final_fit.unexplained else "complete"

    @property
    def separating_variables(self) -> list[str]:
        """The variables with a divergent coefficient."""
        divergent_terms = set(self.final_fit.divergent_terms)
        return [name for name in self.selected if divergent_terms.intersection(self.factor.terms.get_indices([name]))]

    @property
    def covariance_types(self) -> list[CovarianceType]:
        """The types of standard error that apply. `coefficients` uses the first."""
        return get_covariance_types(self.family, self.view)

    @property
    def estimates(self) -> Estimates:
        return self.compute_estimates("usual", DEFAULT_CONTEXT)

    def compute_estimates(self, errors: CovarianceType, context: ExecutionContext) -> Estimates:
        """Computed on first use, because a multinomial fit or a robust covariance passes over the rows."""

        def compute_uncached() -> Estimates:
            family, fit, factor, view = self.family, self.final_fit, self.factor, self.view
            if errors != "usual":
                estimates = self.compute_estimates("usual", context)
                return apply_covariance(errors, estimates, family, fit, factor, view, context)
            context.report_progress(0.0, "Fitting the final model")
            return family.fit_model(factor, view, fit.members, context.create_silent_stage()).compute_estimates()

        with limit_blas_to_one_thread():
            return self._cache.get_or_compute(f"estimates:{errors}", None, compute_uncached)

    def compute_coefficients(self, errors: CovarianceType, context: ExecutionContext) -> pd.DataFrame:
        estimates = self.compute_estimates(errors, context)
        return coefficients.build_coefficient_table(self.factor, self.final_fit, estimates, self.family)

    @property
    def coefficients(self) -> pd.DataFrame:
        """One row per term of the final model, the intercept first, with 95% intervals."""
        return self.compute_coefficients(self.covariance_types[0], DEFAULT_CONTEXT)

    @property
    def equation(self) -> str:
        return coefficients.format_equations(self.family, self.view.target, self.factor, self.estimates)

    @property
    def summary(self) -> str:
        fit = messages.format_fit(self.family, self.final_fit.adj_r2)
        size = format_count(len(self.selected), "variable")
        return f"{self.family.model_name.capitalize()} of {quote_name(self.view.target.label)} on {size}: {fit}."

    @property
    def notes(self) -> list[str]:
        notes = [messages.describe_separation(self.separation, self.separating_variables)] if self.separation else []
        labels, fitted_terms = coefficients.get_term_labels(self.factor), set(self.final_fit.terms.tolist())
        member_terms = self.factor.terms.get_indices(self.selected)
        if aliased_labels := [labels[term] for term in member_terms if term not in fitted_terms]:
            notes.append(messages.describe_aliased_terms(aliased_labels))
        return notes

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])


@limit_blas_to_one_thread()
def fit_selection(study: Study, names: Sequence[str], *, progress: Progress = None) -> FittedModel:
    """Fit the model of the locked variables and `names`, with no selection."""
    check_study(study)
    check_type("names", names, (list, tuple), "a list of column names")
    context, view, features = create_context(progress), study.complete, study.require_features()
    for name in names:
        check_type("Each entry of names", name, str, "a column name")
        if name in study.set_aside_reasons:
            raise InputError(f"{quote_name(name)} is set aside: {study.set_aside[name]}.", "Include it, or omit it.")
        if name not in features:
            raise create_unknown_name_error(name, features, "feature")
    selected = list(dict.fromkeys([*study.locked, *names]))
    context.report_progress(0.0, "Fitting the model")
    # A model needs at least one candidate, even if it stays empty.
    model = get_family(study.target).build_model(view, selected or features[:1], context.create_silent_stage())
    with context.acquire_job_slot(when=model.estimate_fit_work() > MIN_QUEUED_WORK):
        model.add_variables(range(len(selected)))
        return FittedModel(study, view, model.factor, model.compute_fit())


def check_fitted_model(path: object) -> None:
    check_type("path", path, FittedModel, "the result of fs.stepwise, fs.select_best_subset or fs.fit_selection")
