"""Stepwise searches on the training sets of a cross-validation, within their work limit."""

import numpy as np

from featsel_core.families.model import Fit
from featsel_core.methods.stepwise.search import run_search
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.model_selection.training_set import TrainingSet, create_work_limit_error
from featsel_core.runtime.context import ExecutionContext

# The interpreter overhead of a step, plus that of each categorical variable, in the units of `Model.work`.
STEP_WORK = 1.5e5
CATEGORY_WORK = 1.5e4

_DIRECTION_BY_SELECTOR = frozendict(forward="forward", backward="backward", stepwise="both")


def get_search_settings(settings: StepwiseSettings) -> dict[str, StepwiseSettings]:
    """Return `settings` with each direction, by selector name."""
    return {name: settings.replace(direction=direction) for name, direction in _DIRECTION_BY_SELECTOR.items()}


def search_training_set(
    training_set: TrainingSet, settings: StepwiseSettings, start: VariableIndices | None = None
) -> Fit:
    """Return the final fit. The variables in `start`, by default the locked ones, stay in the model."""
    model = training_set.create_model()
    if settings.direction == "backward" and model.estimate_backward_work() > training_set.max_work:
        raise create_work_limit_error()
    step_count = 1

    def count_step(_fraction: float, _message: str) -> None:
        nonlocal step_count
        step_count += 1
        training_set.check_work(model)

    context = ExecutionContext(count_step, training_set.context.limits)
    try:
        return run_search(model, settings, training_set.locked if start is None else start, context).fits[-1]
    finally:
        categorical_count = int(np.count_nonzero(model.basis.widths > 1))
        training_set.work += model.work + step_count * (STEP_WORK + CATEGORY_WORK * categorical_count)


def extend_forward_path(training_set: TrainingSet, members: VariableIndices, size: int) -> VariableIndices:
    """Cut the forward selection `members` to `size`, or continue it by p-value past its stopping rule."""
    if len(members) >= size:
        return members[:size]
    unconditional = StepwiseSettings(direction="forward", alpha_enter=1, max_variables=size)
    return search_training_set(training_set, unconditional, members).members
