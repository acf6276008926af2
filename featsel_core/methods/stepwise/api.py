"""The public `stepwise` call."""

from featsel_core.families.registry import get_family
from featsel_core.methods.stepwise.fitted_model import MIN_QUEUED_WORK
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.methods.stepwise.search import run_search
from featsel_core.methods.stepwise.settings import Criterion, Direction, StepwiseSettings
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import ExecutionContext, Progress, create_context
from featsel_core.study.study import Study, check_study
from featsel_core.study.view import View

_DEFAULTS = StepwiseSettings()


def stepwise(
    study: Study,
    direction: Direction = _DEFAULTS.direction,
    alpha_enter: float = _DEFAULTS.alpha_enter,
    alpha_remove: float = _DEFAULTS.alpha_remove,
    criterion: Criterion = _DEFAULTS.criterion,
    *,
    max_variables: int | None = _DEFAULTS.max_variables,
    progress: Progress = None,
) -> StepwiseResult:
    """Select variables one step at a time: by least squares for a numeric target, by logistic regression for classes.

    `alpha_enter` and `alpha_remove` apply to `criterion="p"`. `max_variables` includes the locked variables.
    """
    context = create_context(progress)
    settings = StepwiseSettings(
        direction=direction,
        alpha_enter=alpha_enter,
        alpha_remove=alpha_remove,
        criterion=criterion,
        max_variables=max_variables,
    )
    check_study(study)
    return run_stepwise(study, study.complete, settings, context)


@limit_blas_to_one_thread()
def run_stepwise(study: Study, view: View, settings: StepwiseSettings, context: ExecutionContext) -> StepwiseResult:
    """Run the selection on `view`, a subset of `study.complete`."""
    names = study.require_features()
    context.report_progress(0.0, "Summing over the rows")
    model = get_family(study.target).build_model(view, names, context.create_silent_stage())
    with context.acquire_job_slot(when=model.estimate_backward_work() > MIN_QUEUED_WORK):
        history = run_search(model, settings, [names.index(name) for name in study.locked], context)
    return StepwiseResult(
        study, view, model.factor, history.fits[-1], settings, history, model.used_shortlist, model.test_name
    )
