"""Stepwise selection as an entry of METHODS."""

from functools import partial

from featsel_core.families.registry import get_family
from featsel_core.methods.base import Plotters, ScriptCall, SelectionMethod
from featsel_core.methods.stepwise import messages
from featsel_core.methods.stepwise.api import run_stepwise
from featsel_core.methods.stepwise.fold_selectors import get_search_settings, search_training_set
from featsel_core.methods.stepwise.holdout import HoldoutResult
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector, VariableIndices
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.methods.stepwise import charts, check_charts, sections


class StepwiseMethod(SelectionMethod[StepwiseSettings, StepwiseResult]):
    name = settings_key = "stepwise"
    title = page_title = "Stepwise"
    progress_message = "Selecting step by step"
    progress_weight = 0.2

    def run_selection(self, study: Study, settings: StepwiseSettings, context: ExecutionContext) -> StepwiseResult:
        return run_stepwise(study, study.complete, settings, context)

    def create_fold_selectors(self, cv: CrossValidation, settings: StepwiseSettings) -> dict[str, FoldSelector]:
        def select_variables(search_settings: StepwiseSettings, fold: int | None) -> VariableIndices:
            return search_training_set(cv.get_training_set(fold), search_settings).members

        return {
            name: FoldSelector(partial(select_variables, search_settings), search_settings, is_thread_safe=True)
            for name, search_settings in get_search_settings(settings).items()
        }

    def describe_settings(self, study: Study, settings: StepwiseSettings) -> list[str]:
        return messages.describe_settings(settings, get_family(study.target))

    def build_sections(self, study: Study, result: StepwiseResult) -> list[Section]:
        return sections.build_sections(result)

    def get_plotters(self) -> Plotters:
        return {
            StepwiseResult: charts.plot_steps,
            HoldoutResult: charts.plot_holdout_scores,
            **{checks_type: plots[0].plot for checks_type, plots in check_charts.CHECK_PLOTS.items()},
        }

    def describe_method(self, study: Study, result: StepwiseResult) -> str:
        return messages.describe_method(
            result.settings, result.family, result.test_name, len(result.selected)
        ) + messages.describe_standard_errors(result.covariance_types[0])

    def build_script_call(self, study: Study, settings: StepwiseSettings) -> ScriptCall:
        return ScriptCall("path", "stepwise", settings)
