"""Class separation as an entry of METHODS."""

from dataclasses import replace

from featsel_core.base.formatting import format_count, format_number
from featsel_core.methods.base import Plotters, ScriptCall, SelectionMethod
from featsel_core.methods.separation.result import SeparationResult
from featsel_core.methods.separation.run import compute_separation
from featsel_core.methods.separation.settings import SCALE_NAMES, SeparationSettings
from featsel_core.model_selection.cross_validation import FOLD_COUNT, CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector, VariableIndices
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.methods.separation.charts import plot_distances
lazy from featsel_core.methods.separation.sections import build_sections

_SCALE_DESCRIPTIONS = frozendict(
    rank="pooled ranks",
    std="standardised values",
    minmax="values scaled to their pooled range",
    class_minmax="values scaled to each class’s own range",
)


class SeparationMethod(SelectionMethod[SeparationSettings, SeparationResult]):
    name = "separation"
    settings_key = "separation"
    title = "Separation"
    page_title = "Separation"
    progress_message = "Measuring distances"
    progress_weight = 0.05

    def run_selection(self, study: Study, settings: SeparationSettings, context: ExecutionContext) -> SeparationResult:
        return compute_separation(study.observed, study.require_features(), settings, context)

    def create_fold_selectors(self, cv: CrossValidation, settings: SeparationSettings) -> dict[str, FoldSelector]:
        observed, is_sampled = cv.study.observed, cv.view.n_rows < cv.study.n_rows
        rows = replace(observed, rows=cv.view.rows) if is_sampled else observed

        def select_variables(fold: int | None) -> VariableIndices:
            view = observed if fold is None else rows.select_rows(rows.get_folds(FOLD_COUNT) != fold)
            return cv.get_indices(compute_separation(view, cv.names, settings, cv.subcontext).selected())

        cache_key = settings, observed.key, observed.splitter.key, tuple(map(observed.get_variable_key, cv.names))
        return {self.name: FoldSelector(select_variables, cache_key)}

    def describe_settings(self, study: Study, settings: SeparationSettings) -> list[str]:
        return [
            f"scale: {SCALE_NAMES[settings.scale].lower()}",
            f"threshold {format_number(settings.threshold)}",
            "must beat chance" if settings.beat_chance else "by the threshold alone",
        ]

    def build_sections(self, study: Study, result: SeparationResult) -> list[Section]:
        return build_sections(study, result)

    def get_plotters(self) -> Plotters:
        return {SeparationResult: plot_distances}

    def describe_method(self, study: Study, result: SeparationResult) -> str:
        settings = result.settings
        outcome = "outcome" if study.target.exposure is None else "outcome’s rate per unit of exposure"
        cutoff_clause = f", with the {outcome} split at its {format_number(settings.quantile)} quantile"
        chance_clause = " and a chance level set for a family-wise error rate of 5%"
        chance_clause += ", corrected for the dependence between observations" * bool(result.dependence_note)
        return (
            "Separation between classes was measured by the first Wasserstein distance on "
            f"{_SCALE_DESCRIPTIONS[settings.scale]} (total variation distance for categorical variables)"
            f"{cutoff_clause * result.partition.is_binarized}; {format_count(len(result.selected()), 'variable')} "
            f"exceeded {format_number(settings.threshold)}{chance_clause * settings.beat_chance}."
        )

    def build_script_call(self, study: Study, settings: SeparationSettings) -> ScriptCall:
        return ScriptCall("apart", "separation", settings)
