"""Best subset selection as an entry of METHODS."""

from featsel_core.base.formatting import format_count
from featsel_core.families.registry import get_family
from featsel_core.methods.base import Plotters, ScriptCall, SelectionMethod
from featsel_core.methods.best_subset.api import select_best_subset
from featsel_core.methods.best_subset.result import BestSubsetResult
from featsel_core.methods.best_subset.search import BestSubsetSelector
from featsel_core.methods.best_subset.settings import CRITERION_NAMES, BestSubsetSettings
from featsel_core.methods.stepwise.messages import describe_max_variables
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector, VariableIndices
from featsel_core.presentation.blocks import Section
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.methods.best_subset import charts, sections

# The fraction of a training set's work limit that the branch and bound may use.
FOLD_WORK_FRACTION = 0.05


class BestSubsetMethod(SelectionMethod[BestSubsetSettings, BestSubsetResult]):
    name = "best subset"
    settings_key = "best_subset"
    title = "Best subset"
    progress_message = "Searching the subsets"

    def run_selection(self, study: Study, settings: BestSubsetSettings, context: ExecutionContext) -> BestSubsetResult:
        return select_best_subset(study, settings.max_variables, settings.criterion, progress=context)

    def create_fold_selectors(self, cv: CrossValidation, settings: BestSubsetSettings) -> dict[str, FoldSelector]:
        notes = set[str]()

        def select_variables(fold: int | None) -> VariableIndices:
            training_set = cv.get_training_set(fold)
            subsets = BestSubsetSelector(
                cv.family,
                training_set.factor,
                training_set.get_view,
                cv.locked,
                settings,
                training_set.max_work * FOLD_WORK_FRACTION,
                training_set.max_work,
                training_set.context,
            ).select_subsets()
            if not subsets.is_complete:
                notes.add("Best subset has less work here than on the Stepwise page, and uses the best model it found.")
            return cv.prepend_locked(sorted(subsets.final_fit.members))

        cache_key = settings.replace(is_shown=False)
        return {self.name: FoldSelector(select_variables, cache_key, lambda: list(notes), is_thread_safe=True)}

    def describe_settings(self, study: Study, settings: BestSubsetSettings) -> list[str]:
        criterion = f"size by {CRITERION_NAMES[settings.criterion]}"
        return [get_family(study.target).model_name, criterion, describe_max_variables(settings.max_variables)]

    def build_sections(self, study: Study, result: BestSubsetResult) -> list[Section]:
        return sections.build_sections(result)

    def get_plotters(self) -> Plotters:
        return {BestSubsetResult: charts.plot_sizes}

    def describe_method(self, study: Study, result: BestSubsetResult) -> str:
        rules = [
            f"{'an exact' if result.is_exact else 'an approximate'} branch-and-bound search",
            f"size chosen by {result.criterion_name}",
            describe_max_variables(result.settings.max_variables),
        ]
        return (
            f"Best subset selection ({', '.join(filter(None, rules))}) "
            f"retained {format_count(len(result.selected), 'variable')}."
        )

    def build_script_call(self, study: Study, settings: BestSubsetSettings) -> ScriptCall:
        return ScriptCall("subsets", "select_best_subset", settings, ("max_variables", "criterion"))
