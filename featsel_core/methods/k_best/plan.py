"""Choose the ks to fit and the solver for each in advance, so that time and memory stay bounded."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.methods.k_best.basis import Basis, Scaling
from featsel_core.methods.k_best.moments import count_moments
from featsel_core.methods.k_best.monomials import count_monomials
from featsel_core.methods.k_best.partitions import Exclusion, PartitionedRows
from featsel_core.methods.k_best.ranking import get_variable_statistics, rank_variables
from featsel_core.methods.k_best.responses import get_response
from featsel_core.methods.k_best.ridge import JITTER_LEVELS
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.design import MAX_TERMS

MIN_TRAINING_ROWS = 4
# The cost model of a nominal two-core machine. The rates are fixed, so every machine fits the same ks.
FLOPS = 6e10
SECONDS_PER_VALUE = 1e-9
SECONDS_PER_ENTRY = 1.5e-8
SECONDS_PER_CALL = 5e-4
# Shorter work is dominated by Python overhead, which threads increase.
MIN_PARALLEL_SECONDS = 0.1
MIN_QUEUED_SECONDS = 2
# With more terms than rows, the dual problem is faster than the primal one up to this row count.
MAX_DUAL_ROWS = 1500
# With more terms than rows, a smaller alpha is below the rounding error of the primal Gram matrix.
MIN_PRIMAL_ALPHA = 1e-4


@dataclass(frozen=True, eq=False)
class FitPlan:
    """The models of all ks on the training rows outside the partitions in `exclusion`."""

    exclusion: Exclusion
    row_count: int
    ranking: list[str]
    # Indexed by k, from 0. Includes the intercept.
    term_counts: np.ndarray
    # Solved from the terms × terms Gram matrix.
    primal_ks: list[int]
    # Solved from the rows × rows kernel matrix. All exceed `primal_ks`.
    dual_ks: list[int]

    @property
    def primal_names(self) -> list[str]:
        return self.ranking[: max(self.primal_ks, default=0)]

    @property
    def max_term_counts(self) -> list[float]:
        """The size of the largest primal model and of the largest dual model."""
        return [float(self.term_counts[max(ks, default=0)]) for ks in (self.primal_ks, self.dual_ks)]


@dataclass(frozen=True, eq=False)
class MomentPass:
    """One pass over the training rows, which sums the moments of `basis` for each group of partitions."""

    basis: Basis
    groups: tuple[tuple[int, ...], ...]
    seconds: float

    @property
    def result_bytes(self) -> int:
        return 8 * count_moments(self.basis) * len(self.groups)

    @property
    def scratch_bytes(self) -> int:
        """Per worker thread."""
        return 8 * (2 * count_moments(self.basis) + 3 * self.basis.column_count * self.basis.block_row_count)


def create_plan(
    training: PartitionedRows,
    names: Sequence[str],
    settings: SweepSettings,
    locked: Collection[str],
    include_full_fit: bool,
    context: ExecutionContext,
) -> SweepPlan:
    """`include_full_fit` appends a fit on all training rows to the fits that exclude a fold."""
    if training.row_count < MIN_TRAINING_ROWS:
        raise InputError(
            f"The sweep has {format_count(training.row_count, 'training row')}; the minimum is {MIN_TRAINING_ROWS}.",
            "Open a table with more rows, or drop fewer.",
        )
    response = get_response(training)
    if not response.scale.std:
        raise InputError(
            f"The target {quote_name(training.view.target.label)} is constant on the training rows.",
            "Open a table with more rows in which it differs, or choose another target.",
        )
    statistics = get_variable_statistics(training, response, names, context)
    scaling = Scaling(statistics, response, settings.degree, settings.standardize)
    return SweepPlan(training, scaling, settings, set(locked), include_full_fit, context.limits)


class SweepPlan:
    def __init__(
        self,
        training: PartitionedRows,
        scaling: Scaling,
        settings: SweepSettings,
        locked: Collection[str],
        include_full_fit: bool,
        limits: ResourceLimits,
    ) -> None:
        self.training, self.scaling, self.settings, self._limits = training, scaling, settings, limits
        self.ranking_by_exclusion = rankings = rank_variables(training, scaling.statistics, locked)
        self.ranking = rankings[()]
        self._term_counts_by_exclusion = {key: self._count_terms(ranking) for key, ranking in rankings.items()}
        self._max_stable_k_by_exclusion = {key: self._count_stable_variables(names) for key, names in rankings.items()}
        self.term_counts = self._term_counts_by_exclusion[()]
        self._fitted_exclusions = [*training.exclusions[1:], *([()] if include_full_fit else [])]
        valid_ks, range_notes = self._filter_valid_ks(list(settings.ks), len(locked))
        self.ks, self.limit_notes = self._filter_ks_within_limits(valid_ks)
        self.notes = range_notes + self.limit_notes
        self.fits = self._plan_fits(self.ks)

    def plan_passes(self, fits: Sequence[FitPlan]) -> list[MomentPass]:
        """Return one pass over the union of the fits' variables or, if that costs more, one pass per fit."""
        if not (fits := [fit for fit in fits if fit.primal_ks]):
            return []
        separate_passes = [self._plan_pass(fit.primal_names, self._get_groups(fit.exclusion)) for fit in fits]
        names = list(dict.fromkeys(name for fit in fits for name in fit.primal_names))
        shared_pass = self._plan_pass(names, tuple((index,) for index in range(len(self.training.partitions))))
        can_share = (
            shared_pass.result_bytes <= self._limits.max_sweep_bytes / 2
            and shared_pass.basis.factor_count + shared_pass.basis.linear_column_count <= MAX_TERMS
            and shared_pass.seconds <= sum(moment_pass.seconds for moment_pass in separate_passes)
        )
        return [shared_pass] if can_share else separate_passes

    def estimate_total_seconds(self, fits: Sequence[FitPlan], passes: Sequence[MomentPass]) -> float:
        return sum(moment_pass.seconds for moment_pass in passes) + sum(map(self.estimate_seconds, fits))

    def estimate_seconds(self, fit: FitPlan) -> float:
        primal_size, dual_size = fit.max_term_counts
        response_count = self.scaling.response.column_count
        n, k_count = fit.row_count, (len(fit.primal_ks) + len(fit.dual_ks)) * response_count
        primal_model_count = len(fit.primal_ks) * response_count
        primal_seconds = primal_size**2 * ((primal_size / 3 + 14 * primal_model_count) / FLOPS + SECONDS_PER_ENTRY)
        seconds_per_dual_k = (
            n**2 * (n / 3 / FLOPS + SECONDS_PER_ENTRY / 2) + n * dual_size * SECONDS_PER_VALUE + SECONDS_PER_CALL
        )
        dual_seconds = n**2 * dual_size / FLOPS + len(fit.dual_ks) * seconds_per_dual_k if fit.dual_ks else 0
        holdout_row_count = 0 if fit.exclusion else self.training.view.n_rows - self.training.row_count
        seconds_per_holdout_row = (
            max(primal_size, dual_size) * (SECONDS_PER_VALUE + 4 * k_count / FLOPS) + k_count * SECONDS_PER_ENTRY
        )
        return primal_seconds + dual_seconds + holdout_row_count * seconds_per_holdout_row

    def estimate_bytes(self, fit: FitPlan) -> float:
        primal_size, dual_size = fit.max_term_counts
        dual_entries = fit.row_count * (dual_size + max(dual_size, 2 * fit.row_count)) if fit.dual_ks else 0
        model_count = (len(fit.primal_ks) + len(fit.dual_ks)) * self.scaling.response.column_count
        coefficient_entries = 8 * max(primal_size, dual_size) * model_count
        return 8 * (max(primal_size**2 * 0.8, dual_entries) + coefficient_entries)

    def get_max_workers(self, seconds: float, bytes_per_worker: float) -> int:
        """Workers share half of `max_sweep_bytes`; the moment sums may occupy the other half."""
        if seconds < MIN_PARALLEL_SECONDS:
            return 1
        return max(int(self._limits.max_sweep_bytes / 2 // max(bytes_per_worker, 1)), 1)

    def _get_groups(self, exclusion: Exclusion) -> tuple[tuple[int, ...], ...]:
        return self.training.get_training_partitions(exclusion), *((fold,) for fold in exclusion)

    def _plan_pass(self, names: Sequence[str], groups: tuple[tuple[int, ...], ...]) -> MomentPass:
        basis = self.scaling.create_basis(names)
        row_seconds = 2 * count_moments(basis) / FLOPS + (2 * basis.column_count + 5 * len(names)) * SECONDS_PER_VALUE
        # Allocating and accumulating a group's sums costs about as much as 100 rows.
        return MomentPass(basis, groups, (self.training.row_count + 100 * len(groups)) * row_seconds)

    def _count_terms(self, ranking: Sequence[str]) -> np.ndarray:
        statistics = [self.scaling.statistics[name] for name in ranking]
        factor_counts = np.cumsum([1, *(variable.is_numeric for variable in statistics)]).tolist()
        monomial_counts = [min(count_monomials(count, self.settings.degree), 2**53) for count in factor_counts]
        return np.cumsum([0, *(variable.indicator_count for variable in statistics)]) + monomial_counts

    def _count_stable_variables(self, ranking: Sequence[str]) -> int:
        """Count the variables before the first whose unscaled powers lose all precision, overflow or underflow."""
        power = 2 * self.settings.degree
        for index, name in enumerate([] if self.settings.standardize else ranking):
            if std := self.scaling.statistics[name].scale.std:
                offset = abs(self.scaling.statistics[name].scale.mean - self.scaling.get_offset_and_scale(name)[0])
                if std < offset * JITTER_LEVELS[0] ** (1 / power) or abs(np.log10(std)) * power > 200:
                    return index
        return len(ranking)

    def _plan_fits(self, ks: Sequence[int]) -> list[FitPlan]:
        fits, settings = [], self.settings
        for exclusion in self._fitted_exclusions:
            ranking, term_counts = self.ranking_by_exclusion[exclusion], self._term_counts_by_exclusion[exclusion]
            row_count = self.training.row_count - int(self.training.partition_sizes[list(exclusion)].sum())
            allow_dual = row_count <= MAX_DUAL_ROWS or settings.alpha < MIN_PRIMAL_ALPHA or not settings.standardize
            stable_ks = [k for k in ks if k <= self._max_stable_k_by_exclusion[exclusion]]
            primal_count = sum(not allow_dual or term_counts[k] <= row_count for k in stable_ks)
            primal_ks, dual_ks = stable_ks[:primal_count], stable_ks[primal_count:]
            fits.append(FitPlan(exclusion, row_count, ranking, term_counts, primal_ks, dual_ks))
        return fits

    def _filter_valid_ks(self, ks: list[int], locked_count: int) -> tuple[list[int], list[str]]:
        available_ks = [k for k in ks if k <= len(self.ranking)]
        reason = f"the study has only {format_count(len(self.ranking), 'variable')}"
        notes = _describe_dropped_ks(ks, available_ks, reason, "Lower k.")
        valid_ks = [k for k in available_ks if k >= locked_count]
        reason = f"every model holds the {locked_count:,} locked variables"
        return valid_ks, notes + _describe_dropped_ks(available_ks, valid_ks, reason, "Raise k, or unlock some.")

    def _filter_ks_within_limits(self, valid_ks: list[int]) -> tuple[list[int], list[str]]:
        remedy = "Lower the degree or k." if self.settings.degree > 1 else "Lower k, or exclude some variables."
        max_term_counts = np.max(list(self._term_counts_by_exclusion.values()), axis=0) - 1
        ks = [k for k in valid_ks if max_term_counts[k] <= MAX_TERMS]
        reason = f"more than {MAX_TERMS:,} terms would be needed at degree {self.settings.degree}"
        notes, count = _describe_dropped_ks(valid_ks, ks, reason, remedy), len(ks)
        if limit := self._find_exceeded_limit(ks):
            count = bisect_left(range(count), True, key=lambda index: bool(self._find_exceeded_limit(ks[: index + 1])))
            limit = self._find_exceeded_limit(ks[: count + 1]) or limit
            notes += _describe_dropped_ks(
                ks, ks[:count], f"on {self.training.row_count:,} training rows, {limit}", remedy
            )
        return ks[:count], [f"{note} {remedy}" for note in notes]

    def _find_exceeded_limit(self, ks: Sequence[int]) -> str | None:
        fits, max_bytes = self._plan_fits(ks), self._limits.max_sweep_bytes
        passes = self.plan_passes(fits)
        if self.estimate_total_seconds(fits, passes) > self._limits.max_sweep_seconds:
            return "the sweep would take more than about a minute"
        moment_bytes = sum(moment_pass.result_bytes for moment_pass in passes)
        if moment_bytes > max_bytes / 2 or moment_bytes + max(map(self.estimate_bytes, fits), default=0) > max_bytes:
            return "the sweep would need more than 1 GB of memory"
        return None


def _describe_dropped_ks(ks: list[int], retained_ks: list[int], reason: str, remedy: str) -> list[str]:
    """Return a note if any k is dropped. Raise InputError if all are."""
    if not (dropped_ks := sorted(set(ks) - set(retained_ks))):
        return []
    k_range = f"{dropped_ks[0]:,}" + (f" to {dropped_ks[-1]:,}" if len(dropped_ks) > 1 else "")
    if not retained_ks:
        raise InputError(f"No model can be fitted for k = {k_range}: {reason}.", remedy)
    return [f"Left out k = {k_range}: {reason}."]
