"""The best model of each size, for any family: forward selection, branch and bound, and refits."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.families.base import Family, ViewFactory
from featsel_core.families.basis import Basis
from featsel_core.families.model import Fit, Model
from featsel_core.methods.best_subset.branch_and_bound import RELATIVE_TOLERANCE, SubsetSearch, get_free_widths
from featsel_core.methods.best_subset.criteria import compute_criterion, is_saturated
from featsel_core.methods.best_subset.settings import BestSubsetSettings, SubsetCriterion
from featsel_core.methods.best_subset.working_response import compute_working_factor, whiten_responses
from featsel_core.methods.stepwise.search import run_search
from featsel_core.methods.stepwise.settings import Direction, StepwiseSettings
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor

# Beyond this many variables, or variables × terms, a proof is unlikely. With an approximate objective there is none.
MAX_PROVABLE_VARIABLES, MAX_PROVABLE_CELLS = 64, 8000
# The fraction of its work limit that the search gets in those cases.
UNPROVABLE_WORK_FRACTION = 0.03
# There, the first variables of the forward path are searched first, for good incumbents.
SHORTLIST_SIZE = 30
# Variables × terms², which bounds the cells of one node's children.
MAX_NODE_CELLS = 3e7
# The fraction of the work limit for each stage that fits further models.
FIT_WORK_FRACTION = 0.1
N_ITER_NO_CHANGE = 3
# The p-value at which a variable with one term lowers the criterion, rounded up.
_ENTRY_LEVELS = frozendict(bic=0.1, aic=0.16, cp=0.16, adj_r2=0.32)


@dataclass(frozen=True, eq=False)
class BestSubsets:
    # In ascending size, from the model of the locked variables.
    fits: list[Fit]
    # The index of the fit with the best criterion.
    best_index: int
    # `fits[best_index]`, or its revision by the tests for dependent rows.
    final_fit: Fit
    # Whether the search minimised the family's own loss and not an approximation of it.
    has_exact_objective: bool
    # Whether no limit cut the search short.
    is_complete: bool


@dataclass(frozen=True, eq=False)
class BestSubsetSelector:
    """`get_view` returns the rows that `factor` summarises."""

    family: Family
    factor: Factor
    get_view: ViewFactory
    locked: Sequence[int]
    settings: BestSubsetSettings
    # The limits on the branch and bound, and on forward selection up to the criterion's minimum.
    max_work: float
    max_forward_work: float
    context: ExecutionContext

    def select_subsets(self) -> BestSubsets:
        self.context.report_progress(0.0, "Selecting forward, for the first bounds")
        entry_level = 1 / len(self._names) if is_saturated(self.factor) else _ENTRY_LEVELS[self.settings.criterion]
        forward_fits = self._select_forward(self.locked, entry_level, self.max_forward_work)
        if self.settings.criterion == "cp":
            # Raises before the search if Cp is undefined.
            self.family.compute_cp(forward_fits, self.factor)
        forward_fits += self._select_forward(forward_fits[-1].members, 1, self._max_fit_work)[1:]
        subsets, is_complete = self._search_subsets(forward_fits)
        fit_by_size = {len(fit.terms): fit for fit in forward_fits if len(fit.terms) <= self._max_size}
        is_complete &= self._refit_subsets(subsets, fit_by_size)
        if not (is_complete and self._has_exact_objective):
            self._add_greedy_fits(fit_by_size)
        fits = [fit_by_size[size] for size in sorted(fit_by_size)] or forward_fits[:1]
        # Sizes beyond the first exact fit only add variables that it does not need.
        fits = fits[: 1 + next((index for index, fit in enumerate(fits) if not fit.unexplained), len(fits))]
        best_index = int(compute_criterion(self.settings.criterion, fits, self.family, self.factor).argmin())
        return BestSubsets(fits, best_index, self._revise_fit(fits[best_index]), self._has_exact_objective, is_complete)

    @property
    def _has_exact_objective(self) -> bool:
        return not self.family.is_iterative and len(self.factor.response_columns) == 1

    @property
    def _names(self) -> list[str]:
        return list(self.factor.terms.spans)

    @property
    def _max_size(self) -> int:
        return min(self.factor.n_rows - 2, self.factor.terms.count)

    @property
    def _max_variables(self) -> int:
        return max(min(self.settings.max_variables or len(self._names), self._max_size), 1)

    @property
    def _max_fit_work(self) -> float:
        return self.max_work * FIT_WORK_FRACTION

    def _create_model(self, factor: Factor) -> Model:
        """No step statistic is displayed, so the model refits only the candidates that can win."""
        context = self.context.create_silent_stage()
        context.limits = replace(context.limits, max_refit_work=0)
        return self.family.create_model(factor, self.get_view, context)

    def _create_context(self, max_work: float) -> ExecutionContext:
        context = self.context.create_silent_stage()
        context.limits = replace(context.limits, max_stepwise_work=max_work)
        return context

    def _select_forward(self, start: Sequence[int], level: float, max_work: float) -> list[Fit]:
        settings = StepwiseSettings(direction="forward", alpha_enter=level, max_variables=self._max_variables)
        return run_search(self._create_model(self.factor), settings, start, self._create_context(max_work)).fits

    def _find_best_fit(self, fits: Sequence[Fit]) -> Fit:
        # Cp would fit the full model on every call, and orders the models as AIC does.
        criterion: SubsetCriterion = "aic" if self.settings.criterion == "cp" else self.settings.criterion
        return fits[int(compute_criterion(criterion, fits, self.family, self.factor).argmin())]

    def _search_subsets(self, forward_fits: list[Fit]) -> tuple[list[list[int]], bool]:
        """Return the members of each size's best model, and whether every subset was considered."""
        spans = list(self.factor.terms.spans.values())
        order = np.array([*dict.fromkeys([*forward_fits[-1].members, *range(len(spans))])])[len(self.locked) :]
        widths = np.array([spans[variable].stop - spans[variable].start for variable in order], int)
        order, widths = order[widths > 0], widths[widths > 0]
        free_count = self._max_variables - len(self.locked)
        if not len(order) or free_count < 1:
            return [], True
        term_counts = get_free_widths(widths).cumsum()
        count = int(np.count_nonzero(np.arange(1, len(order) + 1) * term_counts**2.0 <= MAX_NODE_CELLS))
        if count < len(order):
            count = min(count, MAX_PROVABLE_VARIABLES)
        if not count:
            return [], len(order) == 1
        factor = self._compute_search_factor(forward_fits, [*self.locked, *order[:count]])
        basis = Basis(factor)
        for index in range(len(self.locked)):
            basis.add_variable(index)
        first_term = basis.first_term[len(self.locked)]
        search = SubsetSearch(
            basis.residuals[:, first_term:],
            widths[:count],
            factor.tolerances[first_term:],
            self._max_size - basis.rank,
            free_count,
        )
        max_work, stage = self.max_work, self.context.create_stage(0.05, 0.9)
        is_provable = len(order) <= MAX_PROVABLE_VARIABLES and len(order) * term_counts[-1] <= MAX_PROVABLE_CELLS
        if not (is_provable and self._has_exact_objective):
            max_work *= UNPROVABLE_WORK_FRACTION
            if count > SHORTLIST_SIZE:
                search.search_variables(np.arange(SHORTLIST_SIZE), max_work, stage.create_silent_stage())
        is_complete = search.search_variables(np.arange(count), max_work, stage) and count == len(order)
        return [[*self.locked, *np.sort(order[subset]).tolist()] for subset in search.get_best_subsets()], is_complete

    def _compute_search_factor(self, forward_fits: list[Fit], variables: list[int]) -> Factor:
        names = list(map(self._names.__getitem__, variables))
        if self._has_exact_objective:
            return self.factor.select_variables(names)
        # The approximation is most accurate near its expansion point, which should be near the chosen model.
        fit = self._find_best_fit([forward_fits[0], *(fit for fit in forward_fits if fit.unexplained)])
        if self.family.is_iterative:
            return compute_working_factor(
                self.family.likelihood, fit, self.factor, self.get_view(), names, self.context
            )
        return whiten_responses(fit, self.factor).select_variables(names)

    def _refit_subsets(self, subsets: list[list[int]], fit_by_size: dict[int, Fit]) -> bool:
        """Update `fit_by_size` with the better fits. Return False if the work limit left the largest untried."""
        model = self._create_model(self.factor)
        fitted = {frozenset(fit.members) for fit in fit_by_size.values()}
        for index, members in enumerate(subsets):
            self.context.report_progress(0.9 + 0.1 * index / len(subsets), "Fitting the best model of each size")
            if model.work > self._max_fit_work:
                best_size = len(self._find_best_fit(list(fit_by_size.values())).terms)
                if model.basis.rank >= best_size + N_ITER_NO_CHANGE:
                    return False
            _set_members(model, members)
            _set_members(model, self._prefer_earlier_variables(model))
            if frozenset(model.members) not in fitted:
                fit = model.compute_fit()
                if _is_preferred(fit, fit_by_size.get(len(fit.terms))):
                    fit_by_size[len(fit.terms)] = fit
        return True

    def _add_greedy_fits(self, fit_by_size: dict[int, Fit]) -> None:
        """Update `fit_by_size` from the stepwise and backward paths, which an unproven search can miss."""
        for direction in ("both", "backward"):
            model, settings = self._create_model(self.factor), self._get_greedy_settings(direction)
            # Backward selection refuses a full model that is saturated, separated or beyond the work limit.
            with suppress(InputError):
                for fit in run_search(model, settings, self.locked, self._create_context(self._max_fit_work)).fits:
                    if len(fit.members) <= self._max_variables and _is_preferred(fit, fit_by_size.get(len(fit.terms))):
                        fit_by_size[len(fit.terms)] = fit

    def _get_greedy_settings(self, direction: Direction) -> StepwiseSettings:
        criterion = "bic" if self.settings.criterion == "bic" else "aic"
        return StepwiseSettings(direction=direction, criterion=criterion, max_variables=self._max_variables)

    def _prefer_earlier_variables(self, model: Model) -> list[int]:
        """Return the earliest variables with the same span as the members, if there are no more of them."""
        others = np.setdiff1d(np.arange(len(model.names)), model.members)
        spanned = others[model.basis.compute_entry_effects(others)[0] == 0].tolist()
        if not spanned:
            return list(model.members)
        candidates = [*self.locked, *sorted({*model.members, *spanned} - set(self.locked))]
        basis = Basis(self.factor.select_variables(list(map(self._names.__getitem__, candidates))))
        earliest = [
            variable
            for index, variable in enumerate(candidates)
            if basis.add_variable(index) or variable in self.locked
        ]
        return earliest if len(earliest) <= len(model.members) else list(model.members)

    def _revise_fit(self, fit: Fit) -> Fit:
        """With dependent rows the criterion counts too many observations, so retest with the corrected statistics."""
        full_model = self._create_model(self.factor)
        if full_model.test_name is None:
            return fit
        context, members = self._create_context(self.max_forward_work), list(self.locked)
        if len(fit.members) > len(members) and fit.unexplained:
            model = self._create_model(self.factor.select_variables(fit.get_names(self.factor)))
            locked = [fit.members.index(variable) for variable in self.locked]
            settings = self._get_greedy_settings("backward")
            members = [fit.members[index] for index in run_search(model, settings, locked, context).fits[-1].members]
        return run_search(full_model, self._get_greedy_settings("forward"), members, context).fits[-1]


def _set_members(model: Model, members: list[int]) -> None:
    for variable in set(model.members).difference(members):
        model.remove_variable(variable)
    model.add_variables([variable for variable in members if variable not in model.members])


def _is_preferred(fit: Fit, incumbent: Fit | None) -> bool:
    """A tie goes to fewer variables, and then to earlier ones."""
    if incumbent is None:
        return True
    if math.isclose(fit.unexplained, incumbent.unexplained, rel_tol=RELATIVE_TOLERANCE):
        return (len(fit.members), sorted(fit.members)) < (len(incumbent.members), sorted(incumbent.members))
    return fit.unexplained < incumbent.unexplained
