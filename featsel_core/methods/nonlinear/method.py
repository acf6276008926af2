"""Nonlinear selection as an entry of METHODS."""

from featsel_core.base.formatting import format_count
from featsel_core.base.settings import BaseSettings
from featsel_core.methods.base import Plotters, ScriptCall, SelectionMethod
from featsel_core.methods.nonlinear.api import select_nonlinear
from featsel_core.methods.nonlinear.folds import NonlinearFolds
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.methods.nonlinear import charts, sections


class NonlinearMethod(SelectionMethod[BaseSettings, NonlinearResult]):
    name = "nonlinear"
    title = page_title = "Nonlinear"
    progress_message = "Searching for curves and interactions"

    def run_selection(self, study: Study, settings: BaseSettings, context: ExecutionContext) -> NonlinearResult:
        return select_nonlinear(study, progress=context)

    def create_fold_selectors(self, cv: CrossValidation, settings: BaseSettings) -> dict[str, FoldSelector]:
        return {self.name: FoldSelector(NonlinearFolds(cv).select_variables)}

    def describe_settings(self, study: Study, settings: BaseSettings) -> list[str]:
        return ["piecewise-linear curves", "interactions of two variables"]

    def build_sections(self, study: Study, result: NonlinearResult) -> list[Section]:
        return sections.build_sections(result)

    def get_plotters(self) -> Plotters:
        return {NonlinearResult: charts.plot_steps}

    def describe_method(self, study: Study, result: NonlinearResult) -> str:
        return (
            "Forward selection over piecewise-linear main effects and pairwise interactions, with Bonferroni-corrected "
            f"entry tests, retained {format_count(len(result.selected), 'variable')} and "
            f"{format_count(len(result.interactions), 'interaction')}."
        )

    def build_script_call(self, study: Study, settings: BaseSettings) -> ScriptCall:
        return ScriptCall("curves", "select_nonlinear", BaseSettings())
