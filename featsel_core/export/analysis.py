"""The results of one study under one Settings value, each computed on first use."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from featsel_core.base.errors import InputError, check_type
from featsel_core.base.settings import BaseSettings
from featsel_core.comparison.result import ComparisonResult, columns_to_keep, compare
from featsel_core.families.base import ModelChecks
from featsel_core.io.table import Table
from featsel_core.methods.base import SelectionMethod
from featsel_core.methods.derived.method import DerivedMethod
from featsel_core.methods.derived.result import DerivedSearchResult
from featsel_core.methods.k_best.method import KBestMethod
from featsel_core.methods.k_best.result import SweepResult
from featsel_core.methods.registry import STANDALONE_METHODS
from featsel_core.methods.separation.method import SeparationMethod
from featsel_core.methods.separation.result import SeparationResult
from featsel_core.methods.stepwise.checks import check_model
from featsel_core.methods.stepwise.holdout import HoldoutResult, held_out_path
from featsel_core.methods.stepwise.method import StepwiseMethod
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.methods.stepwise.unselected import left_out
from featsel_core.presentation.blocks import Block
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.table_profile import TableProfile, profile_table
from featsel_core.runtime.cache import Cache
from featsel_core.runtime.context import ExecutionContext, Progress, create_context
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.study import Study, check_study


class Analysis:
    """The input of the report, the workbook and the script.

    Each accessor returns its result or raises InputError; both outcomes are cached. `study.settings` replaces
    `settings.prepare`. The report shows `name` (the file name), the reading notes of `table`, and `unapplied` (notes on
    saved settings that could not be restored).
    """

    def __init__(
        self,
        study: Study,
        settings: Settings = DEFAULTS,
        *,
        name: str = "",
        table: Table | None = None,
        unapplied: Sequence[str] = (),
    ) -> None:
        check_study(study)
        check_type("settings", settings, Settings, "a Settings value")
        check_type("name", name, str, "a str")
        check_type("table", table, (Table, type(None)), "None or the result of read_table")
        check_type("unapplied", unapplied, (list, tuple), "a list of sentences")
        self.study, self.name, self.table, self.unapplied = study, name, table, tuple(map(str, unapplied))
        self.settings = settings.replace(prepare=study.settings)
        self._cache = Cache()

    def resolve_settings[S: BaseSettings](self, method: SelectionMethod[S, Any]) -> S:
        return method.resolve_settings(self.study, method.get_settings(self.settings))

    def get_result[R](self, method: SelectionMethod[Any, R], progress: Progress = None) -> R:
        return self._get_or_compute(
            f"result:{method.name}",
            lambda context: method.run_selection(self.study, self.resolve_settings(method), context),
            progress,
        )

    def get_blocks(self, method: SelectionMethod[Any, Any], progress: Progress = None) -> tuple[Block, ...]:
        """Return the blocks of all sections of `method`."""

        def build_blocks(context: ExecutionContext) -> tuple[Block, ...]:
            sections = method.build_sections(self.study, self.get_result(method, context.create_stage(0, 0.7)))
            context.report_progress(0.7, method.progress_message)
            return tuple(block for section in sections for block in section.build_blocks(context.create_silent_stage()))

        return self._get_or_compute(f"blocks:{method.name}", build_blocks, progress)

    def profile(self, progress: Progress = None) -> TableProfile:
        study = self.study
        return self._get_or_compute(
            "profile",
            lambda context: profile_table(ColumnProfiler(study.source, study.settings, study), context),
            progress,
        )

    def sweep(self, progress: Progress = None) -> SweepResult:
        return self.get_result(KBestMethod(), progress)

    def path(self, progress: Progress = None) -> StepwiseResult:
        return self.get_result(StepwiseMethod(), progress)

    def left_out(self, progress: Progress = None) -> pd.DataFrame:
        return self._get_or_compute("left_out", lambda context: left_out(self.path(), context), progress).copy()

    def checks(self, progress: Progress = None) -> ModelChecks:
        return self._get_or_compute("checks", lambda context: check_model(self.path(), context), progress)

    def held_out(self, progress: Progress = None) -> HoldoutResult:
        return self._get_or_compute("held_out", lambda context: held_out_path(self.path(), context), progress)

    def separation(self, progress: Progress = None) -> SeparationResult:
        return self.get_result(SeparationMethod(), progress)

    def derived(self, progress: Progress = None) -> DerivedSearchResult:
        return self.get_result(DerivedMethod(), progress)

    def verdict(self, progress: Progress = None) -> ComparisonResult:
        return self._get_or_compute(
            "verdict", lambda context: compare(self.study, self.settings, progress=context), progress
        )

    def kept(self, progress: Progress = None) -> list[str]:
        """Return the columns of the reduced data."""
        return self._get_or_compute(
            "kept", lambda context: columns_to_keep(self.study, self.settings, progress=context), progress
        ).copy()

    @property
    def has_run(self) -> bool:
        return bool(self._cache.get_values("run"))

    def run(self, progress: Progress = None) -> None:
        """Compute every result that the exports need and that is not cached."""
        context = create_context(progress)
        stages: list[tuple[Callable[[ExecutionContext], object], str, float]] = [
            (self.profile, "Looking at the columns", 0.05),
            *(
                (partial(self.get_blocks, method), method.progress_message, method.progress_weight)
                for method in STANDALONE_METHODS
            ),
            (self.verdict, "Comparing the methods", 0.15),
            (lambda stage: self.verdict().compute_evidence(stage), "Comparing the methods", 0.24),
            (self.kept, "Comparing the methods", 0.01),
        ]
        total_weight, start = sum(weight for _, _, weight in stages), 0.0
        for compute, message, weight in stages:
            end = min(start + weight / total_weight, 1.0)
            context.report_progress(start, message)
            get_or_none(compute, context.create_stage(start, end))
            start = end
        self._cache.get_or_compute("run", None, lambda: True)

    def __repr__(self) -> str:
        return f"Analysis{f' of {self.name}' if self.name else ''}. {self.study.summary}"

    def _get_or_compute[R](self, kind: str, compute: Callable[[ExecutionContext], R], progress: Progress) -> R:
        context = create_context(progress)

        def compute_outcome() -> R | InputError:
            try:
                return compute(context)
            except InputError as error:
                # Only copies are cached and raised: a traceback would keep the computation's arrays alive.
                return InputError(error.problem, error.remedy)

        outcome = self._cache.get_or_compute(kind, None, compute_outcome)
        if isinstance(outcome, InputError):
            raise InputError(outcome.problem, outcome.remedy)
        return outcome


def check_analysis(analysis: object) -> None:
    check_type("analysis", analysis, Analysis, "an Analysis, such as Analysis(study)")


def get_or_none[R](accessor: Callable[..., R], *arguments: object) -> R | None:
    """Return `accessor(*arguments)`, or None if it raises InputError."""
    try:
        return accessor(*arguments)
    except InputError:
        return None
