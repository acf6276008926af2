"""The public calls `compare` and `columns_to_keep`, and the result of all stages of the comparison."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import pandas as pd

from featsel_core.base.errors import check_type
from featsel_core.comparison.candidate import Candidate
from featsel_core.comparison.evaluation import cross_validate_methods, recommend_variables
from featsel_core.comparison.null_selection import NullSelectionResult, run_null_selection
from featsel_core.comparison.recommendation import CrossValidationResult
from featsel_core.comparison.stability import StabilityResult, estimate_stability
from featsel_core.comparison.user_selection import UserSelection, get_user_columns, score_user_selection
from featsel_core.runtime.context import ExecutionContext, Progress, create_context
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.study import Study, check_study


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult(CrossValidationResult):
    """The other methods' scores, the stability and the null selection are computed when they are first read."""

    study: Study
    settings: Settings
    limits: ResourceLimits

    @property
    def candidates(self) -> dict[str, Candidate]:
        return self._run_stage(cross_validate_methods).candidates

    @property
    def left_out(self) -> dict[str, str]:
        return self._run_stage(cross_validate_methods).left_out

    @property
    def general_notes(self) -> list[str]:
        return self._run_stage(cross_validate_methods).general_notes

    @cached_property
    def resamples(self) -> StabilityResult:
        return self._run_stage(estimate_stability)

    @cached_property
    def chance(self) -> NullSelectionResult:
        return self._run_stage(run_null_selection)

    @cached_property
    def own(self) -> UserSelection | None:
        return self._run_stage(score_user_selection)

    @property
    def stability(self) -> pd.Series:
        """The fraction of resamples that select each variable, in descending order."""
        return self.resamples.frequencies

    def compute_evidence(self, context: ExecutionContext) -> None:
        """Compute the deferred stages now, with progress."""
        for run, start, end in (
            (cross_validate_methods, 0, 0.5),
            (estimate_stability, 0.5, 0.8),
            (run_null_selection, 0.8, 1),
        ):
            run(self.study, self.settings, progress=context.create_stage(start, end))

    def __repr__(self) -> str:
        stages = [stage for stage in (self.resamples, self.chance, self.own) if stage is not None]
        return "\n".join([super().__repr__(), *(line for stage in stages for line in (stage.summary, *stage.notes))])

    def _run_stage[Result](self, run: Callable[..., Result]) -> Result:
        # The caller's progress callback is valid only during `compare`.
        return run(self.study, self.settings, progress=ExecutionContext(limits=self.limits))


def compare(study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None) -> ComparisonResult:
    """Recommend the shortest list that loses nothing that matters, by cross-validation with selection included.

    The call reads every method's part of `settings`, and `settings.compare`.
    """
    context = _validate_arguments(study, settings, progress)
    result = recommend_variables(study, settings, progress=context)
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    return ComparisonResult(**values, study=study, settings=settings, limits=context.limits)


def columns_to_keep(study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None) -> list[str]:
    """Return the recommendation, or the user's selection if `settings.compare.hand_on` is "own"."""
    context = _validate_arguments(study, settings, progress)
    if settings.compare.hand_on == "own":
        return get_user_columns(study, settings)
    return recommend_variables(study, settings, progress=context).recommended


def _validate_arguments(study: Study, settings: Settings, progress: Progress) -> ExecutionContext:
    check_study(study)
    check_type("settings", settings, Settings, "a Settings value, such as Settings(stepwise={'criterion': 'bic'})")
    return create_context(progress)
