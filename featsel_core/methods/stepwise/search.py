"""The rules of forward, backward and stepwise selection, for any model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.families.model import CandidateTests, Fit, Model
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.ranking import find_best_index


class StopReason(Enum):
    NO_QUALIFYING_MOVE = auto()
    NO_CANDIDATES = auto()
    PERFECT_FIT = auto()
    COMPLETE_SEPARATION = auto()
    NO_RESIDUAL_DF = auto()
    CYCLE = auto()
    MAX_VARIABLES = auto()
    WORK_LIMIT = auto()


@dataclass(frozen=True, eq=False)
class Move:
    tests: CandidateTests
    index: int

    @property
    def variable(self) -> int:
        return int(self.tests.variables[self.index])

    @property
    def log10_p(self) -> float:
        return self.tests.compute_log10_p(self.index)

    @property
    def has_no_effect(self) -> bool:
        """Whether the variable is redundant, or an exact fit does not need it."""
        return bool(self.tests.statistic[self.index] == 0)


@dataclass(frozen=True, eq=False)
class SearchHistory:
    """`fits` starts with the initial model, and `tests_by_step` ends with the tests that stopped the search."""

    moves: list[Move]
    fits: list[Fit]
    tests_by_step: list[list[CandidateTests]]
    stop_reason: StopReason
    # For each variable that backward selection dropped before its first step, the variables that span it.
    redundant: dict[int, list[int]] = field(default_factory=dict)


def run_search(
    model: Model, settings: StepwiseSettings, locked: Sequence[int], context: ExecutionContext
) -> SearchHistory:
    """Run a selection from the empty `model`, which is left at the final selection."""
    return _Search(model, settings, locked, context).run()


def get_penalty(settings: StepwiseSettings, n_rows: int) -> float:
    """Return the criterion's penalty per degree of freedom."""
    return 2.0 if settings.criterion == "aic" else math.log(n_rows)


class _Search:
    def __init__(
        self, model: Model, settings: StepwiseSettings, locked: Sequence[int], context: ExecutionContext
    ) -> None:
        self.model, self.settings, self.context = model, settings, context
        self.max_work = context.limits.max_stepwise_work
        self.uses_p_values = settings.criterion == "p"
        self.max_variables = settings.max_variables or math.inf
        self.is_candidate = np.ones(len(model.names), bool)
        self.is_candidate[list(locked)] = False
        self.is_removable = np.zeros(len(model.names), bool)
        self.moves: list[Move] = []
        self.fits: list[Fit] = []
        self.tests_by_step: list[list[CandidateTests]] = [[]]
        model.add_variables(locked)

    def run(self) -> SearchHistory:
        is_backward = self.settings.direction == "backward"
        redundant = self._fit_full_model() if is_backward else {}
        self.fits.append(self.model.compute_fit())
        stop_reason = self._search_backward() if is_backward else self._search_forward()
        return SearchHistory(self.moves, self.fits, self.tests_by_step, stop_reason, redundant)

    def _fit_full_model(self) -> dict[int, list[int]]:
        model, redundant = self.model, {}
        size = f"{format_count(model.factor.terms.count, 'term')} on {format_count(model.n_rows, 'row')}"
        if model.estimate_backward_work() > self.max_work:
            raise InputError(
                f"Backward selection from {size} would take too long.", "Go forward, or exclude some columns."
            )
        for variable in np.flatnonzero(self.is_candidate).tolist():
            self.context.report_progress(0.0, "Fitting the full model")
            if model.add_variable(variable):
                self.is_removable[variable] = True
            else:
                model.remove_variable(variable)
                redundant[variable] = model.basis.find_dependencies(variable)
            if model.df_residual < 1:
                raise InputError(
                    f"Backward selection starts from every variable, and {size} leave no residual degree of freedom.",
                    "Go forward instead.",
                )
        if model.is_separated:
            raise InputError(
                "Backward selection starts from every variable, and together they separate the classes completely, "
                "so none can be tested.",
                "Go forward instead.",
            )
        return redundant

    def _search_backward(self) -> StopReason:
        while (removal := self._find_removal()) is not None:
            if not (self._meets_criterion(removal) or len(self.model.members) > self.max_variables):
                break
            self._apply_move(removal)
            if self.model.work > self.max_work * 2:
                return StopReason.WORK_LIMIT
        if self.model.is_perfect:
            return StopReason.COMPLETE_SEPARATION if self.model.is_separated else StopReason.PERFECT_FIT
        if self.moves and not self._meets_criterion(self.moves[-1]):
            return StopReason.MAX_VARIABLES
        return StopReason.NO_CANDIDATES if removal is None else StopReason.NO_QUALIFYING_MOVE

    def _search_forward(self) -> StopReason:
        model = self.model
        step_by_members: dict[frozenset[int], int] = {}
        allows_removal = self.settings.direction == "both"
        while not model.is_separated:
            if model.work > self.max_work:
                return StopReason.WORK_LIMIT
            removal = self._find_removal() if allows_removal else None
            if removal is not None and not self._meets_criterion(removal):
                removal = None
            if removal is not None and (self.uses_p_values or removal.has_no_effect):
                self._apply_move(removal)
                continue
            if (members := frozenset(model.members)) in step_by_members:
                self._rewind_to_best_fit(step_by_members[members])
                return StopReason.CYCLE
            step_by_members[members] = len(self.moves)
            entry = self._find_entry()
            if removal is not None and (
                isinstance(entry, StopReason) or self._compute_change(removal) < self._compute_change(entry)
            ):
                self._apply_move(removal)
            elif isinstance(entry, StopReason):
                return entry
            else:
                self._apply_move(entry)
        return StopReason.COMPLETE_SEPARATION

    def _rewind_to_best_fit(self, first_step: int) -> None:
        """Cut the history at the best model after `first_step`: by BIC if that is the criterion, else by AIC."""
        values = [fit.bic if self.settings.criterion == "bic" else fit.aic for fit in self.fits[first_step + 1 :]]
        step = first_step + 1 + int(np.argmin(values))
        del self.moves[step:], self.fits[step + 1 :], self.tests_by_step[step + 1 :]
        members = self.fits[-1].members
        while tuple(self.model.members) != members[: len(self.model.members)]:
            self.model.remove_variable(self.model.members[-1])
        self.model.add_variables(members[len(self.model.members) :])

    def _find_entry(self) -> Move | StopReason:
        """Return the next entry, or the reason why there is none."""
        model, candidates = self.model, np.flatnonzero(self.is_candidate)
        if model.is_perfect:
            return StopReason.PERFECT_FIT if model.df_residual > 0 else StopReason.NO_RESIDUAL_DF
        if not len(candidates):
            return StopReason.NO_CANDIDATES
        if len(model.members) >= self.max_variables:
            return StopReason.MAX_VARIABLES
        tests = model.test_entries(candidates, with_likelihood_ratio=not self.uses_p_values)
        self.tests_by_step[-1].append(tests)
        entry = self._find_best_move(tests)
        if entry is None:
            return StopReason.NO_RESIDUAL_DF if tests.df.any() else StopReason.NO_CANDIDATES
        return entry if self._meets_criterion(entry) else StopReason.NO_QUALIFYING_MOVE

    def _find_removal(self) -> Move | None:
        members = np.flatnonzero(self.is_removable)
        if not len(members):
            return None
        tests = self.model.test_removals(members, with_likelihood_ratio=not self.uses_p_values)
        while (move := self._find_best_move(tests)) is not None and self._is_vetoed(move):
            tests = replace(tests, vetoed=(*tests.vetoed, move.index))
        self.tests_by_step[-1].append(tests)
        # If every removal is vetoed, `max_variables` can still force the first.
        return Move(tests, tests.vetoed[0]) if move is None and tests.vetoed else move

    def _is_vetoed(self, removal: Move) -> bool:
        """Whether `removal` qualifies by its p-value, but not by the model's confirming test."""
        if not self.uses_p_values or removal.has_no_effect or not self._meets_criterion(removal):
            return False
        confirmation = self.model.confirm_removal(removal.variable)
        return confirmation is not None and not self._meets_criterion(Move(confirmation, 0))

    def _find_best_move(self, tests: CandidateTests) -> Move | None:
        is_testable = tests.get_testable_mask()
        if tests.vetoed:
            is_testable[list(tests.vetoed)] = False
        if not is_testable.any():
            return None
        sign = 1 if tests.action == "add" else -1
        if sign < 0 and tests.statistic.min() == 0:
            return Move(tests, int(tests.statistic.argmin()))
        if not self.uses_p_values:
            change = tests.compute_criterion_change(get_penalty(self.settings, self.model.n_rows))
            return Move(tests, find_best_index(np.where(is_testable, -change, -np.inf)))
        # For equal df the p-value is monotonic in the statistic, so only one p-value per df is needed.
        best_by_df = []
        for df in set(tests.df[is_testable].tolist()):
            indices = np.flatnonzero(is_testable & (tests.df == df))
            best_by_df.append(int(indices[find_best_index(sign * tests.statistic[indices])]))
        if len(best_by_df) == 1:
            return Move(tests, best_by_df[0])
        best_by_df.sort()
        log10_p = np.array([tests.compute_log10_p(index) for index in best_by_df])
        return Move(tests, best_by_df[find_best_index(-sign * log10_p)])

    def _compute_change(self, move: Move) -> float:
        return float(move.tests.compute_criterion_change(get_penalty(self.settings, self.model.n_rows))[move.index])

    def _meets_criterion(self, move: Move) -> bool:
        if move.index in move.tests.vetoed:
            return False
        if move.tests.action == "remove" and move.has_no_effect:
            return True
        if not self.uses_p_values:
            return self._compute_change(move) < 0
        if move.tests.action == "add":
            return move.log10_p < math.log10(self.settings.alpha_enter)
        return move.log10_p >= math.log10(self.settings.alpha_remove)

    def _apply_move(self, move: Move) -> None:
        is_entry = move.tests.action == "add"
        (self.model.add_variable if is_entry else self.model.remove_variable)(move.variable)
        self.is_candidate[move.variable], self.is_removable[move.variable] = not is_entry, is_entry
        self.moves.append(move)
        self.fits.append(self.model.compute_fit())
        self.tests_by_step.append([])
        self.context.report_progress(min(len(self.moves) / len(self.is_candidate), 1.0), f"Step {len(self.moves)}")
