"""The stepwise searches on permuted targets: the size and the fit that selection gives under the null hypothesis."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_count, quote_name
from featsel_core.comparison.candidate import format_score
from featsel_core.comparison.evaluation import catch_input_error
from featsel_core.comparison.permutation_test import permute_response
from featsel_core.methods.stepwise.fold_selectors import get_search_settings, search_training_set
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.training_set import TrainingSet
from featsel_core.runtime.context import Progress, create_context
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.design import Design
from featsel_core.study.factor import factor_design
from featsel_core.study.study import Study

MAX_RUNS = 20
MIN_RUNS = 3

# The number of selected variables, excluding the locked ones, and the in-sample R².
type SearchOutcome = tuple[int, float]


@dataclass(frozen=True, eq=False, repr=False)
class NullSelectionResult:
    r2_name: str
    # The observed target's outcome, followed by each permutation's.
    _outcomes_by_method: dict[str, list[SearchOutcome]]
    _notes: tuple[str, ...]

    @property
    def runs(self) -> pd.DataFrame:
        """One row per search. `shuffled` is False for the observed target."""
        rows = [
            (method, index > 0, *outcome)
            for method, outcomes in self._outcomes_by_method.items()
            for index, outcome in enumerate(outcomes)
        ]
        return pd.DataFrame(rows, columns=["method", "shuffled", "variables", "fit"])

    @property
    def table(self) -> pd.DataFrame:
        """One row per method: the observed target's outcome, and the mean and maximum over the permutations."""
        rows = []
        for method, ((size, r2), *permuted) in self._outcomes_by_method.items():
            sizes, r2_values = np.transpose(permuted)
            rows.append(
                (method, size, sizes.mean(), int(sizes.max()), r2, r2_values.mean(), r2_values.max(), len(sizes))
            )
        size_columns, r2_columns = ["variables", "mean_variables", "most_variables"], ["fit", "mean_fit", "highest_fit"]
        return pd.DataFrame(rows, columns=["method", *size_columns, *r2_columns, "shuffles"])

    @property
    def summary(self) -> str:
        if not self._outcomes_by_method:
            return "No search could be run on a shuffled target."
        row = self.table.iloc[-1]
        return (
            f"With the target shuffled, {row['method']} selection picks {row['mean_variables']:.2f} "
            f"variables on average and reports {self.r2_name} {format_score(row['mean_fit'])}. With the real "
            f"target it picks {row['variables']:,} and reports {format_score(row['fit'])}."
        )

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def __repr__(self) -> str:
        return "\n".join([self.summary, self.table.to_string(index=False, float_format=format_score), *self.notes])


def run_null_selection(
    study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None
) -> NullSelectionResult:
    """Run forward, backward and stepwise selection on the permutation test's first MAX_RUNS permutations."""
    cv = CrossValidation(study, create_context(progress))
    searches = get_search_settings(settings.stepwise)
    return cv.get_or_compute("null selection", tuple(searches.values()), lambda: _run_searches(cv, searches))


def _run_searches(cv: CrossValidation, searches: dict[str, StepwiseSettings]) -> NullSelectionResult:
    observed = _search_each(cv.get_training_set(None), searches)
    # The comparison of the methods reports why a search cannot run on the observed target.
    outcomes_by_method = {method: [outcome] for method, outcome in observed.items() if not isinstance(outcome, str)}
    searches = {method: searches[method] for method in outcomes_by_method}

    def run_permutation(index: int) -> tuple[dict[str, SearchOutcome | str], float]:
        training_set = _create_permuted_training_set(cv, index)
        return _search_each(training_set, searches), training_set.work

    runs, total_work = range(MAX_RUNS if searches else 0), 0.0
    note_by_method, notes = dict[str, str](), []
    with closing(cv.map_tasks(run_permutation, runs, cv.context, "Selecting with the target shuffled")) as results:
        for count, (outcomes, work) in enumerate(results, 1):
            for method, outcome in outcomes.items():
                if isinstance(outcome, str):
                    note = f"{quote_name(method.capitalize())} stopped at shuffle {count}. {outcome}"
                    note_by_method.setdefault(method, note)
                elif method not in note_by_method:
                    outcomes_by_method[method].append(outcome)
            total_work += work
            if total_work > cv.context.limits.max_permutation_work and MIN_RUNS <= count < MAX_RUNS:
                notes.append(f"Stopped after {format_count(count, 'shuffle')}: more would take too long.")
                break
    outcomes_by_method = {method: outcomes for method, outcomes in outcomes_by_method.items() if len(outcomes) > 1}
    return NullSelectionResult(cv.family.r2_name, outcomes_by_method, (*note_by_method.values(), *notes))


def _search_each(training_set: TrainingSet, searches: dict[str, StepwiseSettings]) -> dict[str, SearchOutcome | str]:
    """Return each search's outcome, or the reason why it cannot run."""
    return {
        name: catch_input_error(partial(_run_search, training_set, settings)) for name, settings in searches.items()
    }


def _run_search(training_set: TrainingSet, settings: StepwiseSettings) -> SearchOutcome:
    fit = search_training_set(training_set, settings)
    return len(fit.members) - len(training_set.locked), fit.r2


def _create_permuted_training_set(cv: CrossValidation, permutation_index: int) -> TrainingSet:
    design, permute = Design(cv.view, cv.names), partial(permute_response, cv.view, permutation_index)
    design.response = design.response.replace_values(permute(design.response.values))
    design.means[design.terms.count :] = design.encode_response(design.response.values).mean(axis=1)
    factor = factor_design(design, cv.subcontext)
    training_set = TrainingSet(
        cv.family, factor, lambda: cv.view, cv.locked, cv.subcontext, permute, splitter=cv.view.splitter
    )
    training_set.work += design.n_rows * design.column_count**2 / 20
    return training_set
