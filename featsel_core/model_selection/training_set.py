"""Model fitting on one set of rows, within a limit on counted work."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.families.base import Family
from featsel_core.families.model import Model
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor
from featsel_core.study.splitters.base import Splitter
from featsel_core.study.view import View


def create_work_limit_error() -> InputError:
    return InputError("It would take too long on this table.", "Exclude some columns to bring it back.")


class TrainingSet:
    """`get_view` returns the rows of `factor`. If its response is permuted, `permute` applies that permutation."""

    def __init__(
        self,
        family: Family,
        factor: Factor,
        get_view: Callable[[], View],
        locked: VariableIndices,
        context: ExecutionContext,
        permute: Callable[[np.ndarray], np.ndarray] | None = None,
        splitter: Splitter | None = None,
    ) -> None:
        self.factor, self.locked, self.context = factor, locked, context
        # The total of the searches on this set. `max_work` applies to each model.
        self.work = 0.0
        self.max_work = context.limits.max_fold_glm_work if family.is_iterative else context.limits.max_fold_work
        self._family, self.get_view, self._permute, self._splitter = family, get_view, permute, splitter

    def create_model(self) -> Model:
        """Return an intercept-only model. No statistic is displayed, so it refits only the candidates that can win."""
        context = self.context.create_silent_stage()
        context.limits = replace(context.limits, max_refit_work=0)
        return self._family.create_model(self.factor, self.get_view, context, self._permute, self._splitter)

    def check_work(self, model: Model) -> None:
        """Raise if the call is cancelled or `model.work` exceeds `max_work`."""
        self.context.check_cancelled()
        if model.work > self.max_work:
            raise create_work_limit_error()
