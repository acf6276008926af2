"""The search for derived features as an entry of METHODS."""

from featsel_core.base.formatting import format_count
from featsel_core.methods.base import Plotters, ScriptCall, SelectionMethod
from featsel_core.methods.derived.pair_result import DerivedPairResult
from featsel_core.methods.derived.result import DerivedSearchResult
from featsel_core.methods.derived.search import search_derived
from featsel_core.methods.separation.settings import SeparationSettings
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.methods.derived.charts import plot_pair, plot_search
lazy from featsel_core.methods.derived.sections import build_sections


class DerivedMethod(SelectionMethod[SeparationSettings, DerivedSearchResult]):
    name = "derived"
    settings_key = "separation"
    title = "Derived features"
    page_title = "Derived"
    progress_message = "Combining pairs"
    progress_weight = 0.15

    def run_selection(
        self, study: Study, settings: SeparationSettings, context: ExecutionContext
    ) -> DerivedSearchResult:
        return search_derived(study, as_classes=settings.as_classes, quantile=settings.quantile, progress=context)

    def describe_settings(self, study: Study, settings: SeparationSettings) -> list[str]:
        return ["sums, differences, products and ratios of two numeric columns", "on the rank scale"]

    def build_sections(self, study: Study, result: DerivedSearchResult) -> list[Section]:
        return build_sections(result)

    def get_plotters(self) -> Plotters:
        return {DerivedSearchResult: plot_search, DerivedPairResult: plot_pair}

    def describe_method(self, study: Study, result: DerivedSearchResult) -> str:
        if not result.features:
            outcome = "none outperformed both of its parts there"
        elif not result.n_checked:
            outcome = "the held-out observations were too few to test the leading ones"
        else:
            outcome = (
                f"{len(result.confirmed) or 'none'} of the {result.n_checked} tested on the held-out observations "
                "significantly outperformed both of their parts"
            )
        return (
            f"Sums, differences, products and ratios of {format_count(result.n_pairs, 'pair')} of variables were "
            f"searched on the training observations; {outcome}."
        )

    def build_script_call(self, study: Study, settings: SeparationSettings) -> ScriptCall:
        return ScriptCall("found", "search_derived", settings, ("as_classes", "quantile"))
