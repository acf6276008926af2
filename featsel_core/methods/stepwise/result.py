"""The result of a stepwise selection. Its tables are built on access."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError, check_type
from featsel_core.methods.stepwise import coefficients, messages
from featsel_core.methods.stepwise.candidates import build_candidate_table
from featsel_core.methods.stepwise.fitted_model import FittedModel
from featsel_core.methods.stepwise.search import SearchHistory, StopReason
from featsel_core.methods.stepwise.settings import StepwiseSettings

_FIT_METRICS = ("r2", "adj_r2", "aic", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class StepwiseResult(FittedModel):
    settings: StepwiseSettings
    history: SearchHistory
    used_shortlist: bool
    # The test that replaces the family's own for dependent rows.
    test_name: str | None

    @property
    def variables(self) -> list[str]:
        """The candidate variables, in file order."""
        return list(self.factor.terms.spans)

    def selected_at(self, step: int) -> list[str]:
        """Return the variables in the model after `step`; 0 is the initial model."""
        _check_step(step, -len(self.history.fits), len(self.history.moves))
        return self._get_names(self.history.fits[step].members)

    def _get_names(self, members: Sequence[int]) -> list[str]:
        names = self.variables
        return [names[member] for member in members]

    @property
    def redundant(self) -> dict[str, list[str]]:
        """The columns that backward selection dropped before its first step, each with the columns that span it."""
        names = self.variables
        return {
            names[variable]: self._get_names(dependencies) for variable, dependencies in self.history.redundant.items()
        }

    @property
    def steps(self) -> pd.DataFrame:
        """One row per step, with the test that decided it and the model after it."""
        moves = self.history.moves
        log10_p = np.array([move.log10_p for move in moves], float)
        return pd.DataFrame(
            {
                "step": np.arange(1, len(moves) + 1),
                "action": pd.array([move.tests.action for move in moves], "str"),
                "variable": pd.array(self._get_names([move.variable for move in moves]), "str"),
                "df": np.array([move.tests.df[move.index] for move in moves], int),
                "statistic": np.array([move.tests.statistic[move.index] for move in moves], float),
                "p_value": 10**log10_p,
                "log10_p": log10_p,
                **{metric: values[1:] for metric, values in self._get_fit_metrics().items()},
            }
        )

    @property
    def models(self) -> pd.DataFrame:
        """One row per model, from step 0."""
        fits = self.history.fits
        sizes = {"variables": [len(fit.members) for fit in fits], "slopes": [fit.n_slopes for fit in fits]}
        return pd.DataFrame({"step": np.arange(len(fits)), **sizes, **self._get_fit_metrics()})

    def _get_fit_metrics(self) -> dict[str, np.ndarray]:
        return {metric: np.array([getattr(fit, metric) for fit in self.history.fits]) for metric in _FIT_METRICS}

    @property
    def cp(self) -> pd.Series:
        """Mallows' Cp of each model along the path, with the error variance of the full model."""
        return pd.Series(self.family.compute_cp(self.history.fits, self.factor), name="cp").rename_axis("step")

    @property
    def coefficient_path(self) -> pd.DataFrame:
        """Standardised coefficients, with a row per model and a column per term that was ever fitted; 0 if absent."""
        fits, labels = self.history.fits, coefficients.get_term_labels(self.factor)
        slopes = np.zeros((len(fits), len(labels)))
        for step, fit in enumerate(fits):
            # With a slope for each class, their standard deviation measures the term's effect.
            slopes[step, fit.terms] = fit.standardized.std(axis=0) if fit.standardized.ndim > 1 else fit.standardized
            slopes[step, list(fit.divergent_terms)] = np.nan
        terms = np.unique(np.concatenate([fit.terms for fit in fits]))
        return pd.DataFrame(slopes[:, terms], columns=[labels[term] for term in terms]).rename_axis("step")

    def candidates(self, step: int) -> pd.DataFrame:
        """Return the moves tested for `step`, from 1. One past the last step gives those that stopped the search."""
        _check_step(step, 1, len(self.history.tests_by_step))
        return build_candidate_table(self.history, step, self.variables, self.settings, self.factor.n_rows)

    @property
    def statistic_name(self) -> str:
        if self.test_name is not None:
            return "F"
        return self.family.statistic_name if self.settings.criterion == "p" else self.family.lr_statistic_name

    @property
    def summary(self) -> str:
        method, fit = (
            messages.METHOD_NAMES[self.settings.direction],
            messages.format_fit(self.family, self.final_fit.adj_r2),
        )
        return messages.format_summary(method, self.view.target.label, self.selected, len(self.variables), fit)

    @property
    def stop_reason(self) -> str:
        history = self.history
        reason = messages.format_stop_reason(self.settings, history.stop_reason, len(history.moves), self.selected)
        if history.stop_reason is StopReason.CYCLE and self.settings.has_conflicting_levels:
            return f"{reason} {messages.describe_conflicting_levels(self.settings)}"
        return reason

    @property
    def notes(self) -> list[str]:
        notes = [*messages.describe_redundancy(self.redundant), *super().notes]
        if self.test_name is not None:
            notes.append(f"The rows are not independent, so each step uses {self.test_name} tests.")
        if self.used_shortlist:
            notes.append(messages.SHORTLIST_NOTE)
        return notes

    def __repr__(self) -> str:
        steps = [messages.format_steps(self.steps)] if self.history.moves else []
        return "\n".join([self.summary, self.stop_reason, *self.notes, *steps])


def check_result(path: object) -> None:
    check_type("path", path, StepwiseResult, "the result of fs.stepwise")


def _check_step(step: int, min_step: int, max_step: int) -> None:
    check_type("step", step, Integral, "an integer")
    if not min_step <= step <= max_step:
        raise InputError(f"There is no step {step}.", f"Choose one from {max(min_step, 0)} to {max_step}.")
