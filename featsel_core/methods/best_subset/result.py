"""The result of best subset selection."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_names, format_number
from featsel_core.families.model import Fit
from featsel_core.methods.best_subset.criteria import get_max_credible_size, is_saturated
from featsel_core.methods.best_subset.search import BestSubsets
from featsel_core.methods.best_subset.settings import CRITERION_NAMES, BestSubsetSettings
from featsel_core.methods.stepwise import messages
from featsel_core.methods.stepwise.fitted_model import FittedModel
from featsel_core.methods.stepwise.result import StepwiseResult

MAX_PRINTED_MODELS = 20
# Two fits of one model differ by less than this fraction of their loss.
LOSS_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class BestSubsetResult(FittedModel):
    settings: BestSubsetSettings
    subsets: BestSubsets

    @property
    def is_exact(self) -> bool:
        """Whether each model is proven to be the best of its size."""
        return self.subsets.has_exact_objective and self.subsets.is_complete

    @property
    def selected(self) -> list[str]:
        """The locked variables, then the others in file order."""
        return self.get_names(self.final_fit)

    def get_names(self, fit: Fit) -> list[str]:
        names, locked = list(self.factor.terms.spans), self.study.locked
        return list(dict.fromkeys([*locked, *(names[member] for member in sorted(fit.members))]))

    @property
    def listed_fits(self) -> list[Fit]:
        """The rows of `models`. The empty model is one only if the criterion prefers it."""
        fits = self.subsets.fits
        return fits if fits[0].members or self.subsets.best_index == 0 else fits[1:]

    @cached_property
    def cp_by_size(self) -> dict[int, float]:
        """Mallows' Cp; empty where it is undefined."""
        with suppress(InputError):
            fits = self.subsets.fits
            return dict(zip((len(fit.terms) for fit in fits), self.family.compute_cp(fits, self.factor), strict=True))
        return {}

    @property
    def models(self) -> pd.DataFrame:
        """One row per size, in terms. `rss` and `cp` are NaN unless the model is least squares."""
        fits = self.listed_fits
        total_squares = self.factor.norms[-1] ** 2 if self.subsets.has_exact_objective else np.nan
        return pd.DataFrame(
            {
                "size": [len(fit.terms) for fit in fits],
                "variables": [self.get_names(fit) for fit in fits],
                "rss": [fit.unexplained * total_squares for fit in fits],
                "adj_r2": [fit.adj_r2 for fit in fits],
                "cp": [self.cp_by_size.get(len(fit.terms), np.nan) for fit in fits],
                "aic": [fit.aic for fit in fits],
                "bic": [fit.bic for fit in fits],
            }
        )

    @property
    def criterion_name(self) -> str:
        is_extended = self.settings.criterion == "bic" and is_saturated(self.factor)
        return "extended " * is_extended + CRITERION_NAMES[self.settings.criterion].replace("R²", self.family.r2_name)

    @property
    def summary(self) -> str:
        return messages.format_summary(
            f"Best subset by {self.criterion_name}",
            self.view.target.label,
            self.selected,
            len(self.factor.terms.spans),
            messages.format_fit(self.family, self.final_fit.adj_r2),
        )

    @property
    def search_status(self) -> str:
        if not self.subsets.is_complete:
            return "The search reached its work limit, so these models are the best found, and unproven."
        if self.is_exact:
            return "The search is exact: no other model of the same size fits better."
        return "The search ran on a least-squares approximation and its models were refitted, so they are unproven."

    @property
    def notes(self) -> list[str]:
        notes = super().notes
        if is_saturated(self.factor):
            notes.append(
                f"With {format_count(self.factor.terms.count, 'term')} on {format_count(self.factor.n_rows, 'row')}, "
                "some subset fits any target, so only a model of up to "
                f"{format_count(get_max_credible_size(self.factor), 'term')} can be selected."
            )
        best_names, selected = self.get_names(self.subsets.fits[self.subsets.best_index]), self.selected
        if difference := messages.describe_difference(best_names, selected, "drop", "add"):
            notes.append(
                f"The rows are not independent, so {self.criterion_name} overstates the evidence. Starting from its "
                f"choice, tests that allow for this {difference}."
            )
        return notes

    def compare_with_path(self, path: StepwiseResult) -> str:
        """Return a sentence on whether `path`, a selection on the same study, ends on the best model of its size."""
        method, greedy = messages.METHOD_NAMES[path.settings.direction], path.final_fit
        size = len(greedy.terms)
        best = next((fit for fit in self.subsets.fits if len(fit.terms) == size), None)
        if not size:
            return f"{method} selects nothing."
        model = f"model of {format_count(size, 'term')}"
        if best is None:
            return f"{method} ends on a {model}, a size that this search does not cover."
        if greedy.unexplained < best.unexplained * (1 - LOSS_TOLERANCE):
            return f"{method} found a better {model} than this search did: {format_names(path.selected)}."
        if greedy.unexplained > best.unexplained * (1 + LOSS_TOLERANCE):
            difference = messages.describe_difference(path.selected, self.get_names(best), "drops", "adds")
            change = _format_distinct(greedy.adj_r2, best.adj_r2)
            return f"{method} missed the best {model}, which {difference} (adjusted {self.family.r2_name} {change})."
        found = f"{method} found the best{'' if self.is_exact else ' known'} {model}"
        if (chosen_size := len(self.final_fit.terms)) == size:
            return f"{found}."
        return f"{found}, but best subset selects {format_count(chosen_size, 'term')}."

    def __repr__(self) -> str:
        table = self.models.dropna(axis="columns", how="all")
        table["variables"] = table.pop("variables").map(format_names)
        text = table.to_string(index=False, float_format=format_number, max_rows=MAX_PRINTED_MODELS)
        return "\n".join([self.summary, self.search_status, *self.notes, text])


def _format_distinct(before: float, after: float) -> str:
    decimals = next((count for count in range(3, 9) if round(before, count) != round(after, count)), 9)
    return f"{after:.{decimals}f} against {before:.{decimals}f}"
