"""The k-best sweep as an entry of METHODS."""

from featsel_core.base.formatting import format_number
from featsel_core.methods.base import Plotters, ScriptCall, SelectionMethod
from featsel_core.methods.k_best.fold_selector import create_k_best_selector
from featsel_core.methods.k_best.k_range import clip_ks
from featsel_core.methods.k_best.result import SweepResult
from featsel_core.methods.k_best.sections import build_sweep_sections
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.methods.k_best.sweep import k_sweep
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.methods.k_best.charts import plot_rmse


class KBestMethod(SelectionMethod[SweepSettings, SweepResult]):
    name = "k-best"
    settings_key = "sweep"
    title = "K-best"
    page_title = "K-best"
    progress_message = "Fitting the k best"
    progress_weight = 0.2

    def resolve_settings(self, study: Study, settings: SweepSettings) -> SweepSettings:
        return clip_ks(study, settings)

    def run_selection(self, study: Study, settings: SweepSettings, context: ExecutionContext) -> SweepResult:
        return k_sweep(study, **dict(settings), progress=context)

    def create_fold_selectors(self, cv: CrossValidation, settings: SweepSettings) -> dict[str, FoldSelector]:
        return {self.name: create_k_best_selector(cv, settings)}

    def describe_settings(self, study: Study, settings: SweepSettings) -> list[str]:
        ks = settings.ks
        return [
            f"k from {ks[0]} to {ks[-1]}" if len(ks) > 1 else f"k = {ks[0]}",
            f"degree {settings.degree}",
            f"ridge alpha {format_number(settings.alpha)}",
            f"{settings.folds} folds" if settings.folds else "no cross-validation",
            "standardised" if settings.standardize else "not standardised",
        ]

    def build_sections(self, study: Study, result: SweepResult) -> list[Section]:
        return build_sweep_sections(result)

    def get_plotters(self) -> Plotters:
        return {SweepResult: plot_rmse}

    def describe_method(self, study: Study, result: SweepResult) -> str:
        settings = result.settings
        cv_clause = f"; {settings.folds}-fold cross-validation chose k = {result.best_k}" if result.best_k else ""
        return (
            f"Holding out {study.splitter.holdout_phrase} of the observations, we ranked the variables by univariate "
            f"{result.description.test_phrase} and fitted ridge regression (α = {format_number(settings.alpha)})"
            f"{result.description.response_phrase} to polynomials of degree {settings.degree} in the k best{cv_clause}."
        )

    def build_script_call(self, study: Study, settings: SweepSettings) -> ScriptCall:
        # `k_sweep` skips an out-of-range k, so the clipped ks are needed only if clipping introduces a new one.
        clipped = clip_ks(study, settings)
        return ScriptCall("sweep", "k_sweep", settings if set(clipped.ks) <= set(settings.ks) else clipped)
