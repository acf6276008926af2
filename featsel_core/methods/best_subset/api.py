"""The public `select_best_subset` call."""

from featsel_core.families.registry import get_family
from featsel_core.methods.best_subset.result import BestSubsetResult
from featsel_core.methods.best_subset.search import BestSubsetSelector
from featsel_core.methods.best_subset.settings import BestSubsetSettings, SubsetCriterion
from featsel_core.methods.stepwise.fitted_model import MIN_QUEUED_WORK
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import Progress, create_context
from featsel_core.study.study import Study, check_study

# Above this many variables the search can take seconds, and waits for a job slot.
MAX_UNQUEUED_VARIABLES = 45
_DEFAULTS = BestSubsetSettings()


@limit_blas_to_one_thread()
def select_best_subset(
    study: Study,
    max_variables: int | None = _DEFAULTS.max_variables,
    criterion: SubsetCriterion = _DEFAULTS.criterion,
    *,
    progress: Progress = None,
) -> BestSubsetResult:
    """Find the best model of each size, counted in terms, and select one by `criterion`.

    `max_variables` includes the locked variables.
    """
    context, settings = create_context(progress), BestSubsetSettings(max_variables=max_variables, criterion=criterion)
    check_study(study)
    names, view, family = study.require_features(), study.complete, get_family(study.target)
    context.report_progress(0.0, "Summing over the rows")
    model = family.build_model(view, names, context.create_silent_stage())
    factor, is_large = model.factor, model.estimate_backward_work() > MIN_QUEUED_WORK
    # An iterative model holds a copy of the rows.
    del model
    selector = BestSubsetSelector(
        family,
        factor,
        lambda: view,
        [names.index(name) for name in study.locked],
        settings,
        context.limits.max_subset_work,
        context.limits.max_stepwise_work,
        context,
    )
    with context.acquire_job_slot(when=is_large or len(names) > MAX_UNQUEUED_VARIABLES):
        subsets = selector.select_subsets()
    return BestSubsetResult(study, view, factor, subsets.final_fit, settings, subsets)
