"""Cached moment sums, so that changing alpha, narrowing the ks or locking a column needs no pass over the rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from featsel_core.methods.k_best.basis import Basis, BasisEvaluator
from featsel_core.methods.k_best.moments import CrossProducts, count_moments, sum_moments
from featsel_core.methods.k_best.partitions import Exclusion
from featsel_core.methods.k_best.plan import MIN_QUEUED_SECONDS, FitPlan, MomentPass, SweepPlan
from featsel_core.methods.k_best.precision import is_single_precision_suitable
from featsel_core.methods.k_best.ridge import EPSILON
from featsel_core.runtime.context import ExecutionContext

CACHE_KIND = "sweep moments"
MIN_CACHE_ENTRIES = 24


@dataclass(frozen=True, eq=False)
class MomentSums:
    configuration_key: Hashable
    variable_keys: frozenset[Hashable]
    basis: Basis
    groups: tuple[tuple[int, ...], ...]
    # One row per element of `groups`.
    moments: np.ndarray
    cross_products: CrossProducts
    # The relative rounding error of `moments`.
    epsilon: float

    def sum_excluding_folds(self, exclusion: Exclusion) -> np.ndarray:
        # Subtracting the fold from the total would cancel catastrophically if the fold contains an outlier.
        rows = zip(self.groups, self.moments, strict=True)
        return reduce(np.add, (row for group, row in rows if group[0] not in exclusion))

    def get_fold_moments(self, fold: int) -> np.ndarray:
        return self.moments[self.groups.index((fold,))]


class MomentCache:
    """The moment sums of a plan's fits.

    The lookup precedes the computation, unlike `Cache.get_superset`, because all misses can share one pass.
    """

    def __init__(self, plan: SweepPlan, allow_single_precision: bool, context: ExecutionContext) -> None:
        self._plan, self._view = plan, plan.training.view
        self._configuration_key = plan.training.key, plan.settings.degree, plan.settings.standardize
        cached_sums: list[MomentSums] = self._view.cache.get_values(CACHE_KIND)
        self._sums = [
            sums
            for sums in cached_sums
            if sums.configuration_key == self._configuration_key and (allow_single_precision or sums.epsilon == EPSILON)
        ]
        self._passes = plan.plan_passes([fit for fit in plan.fits if self.find_sums(fit) is None])
        self.seconds = sum(moment_pass.seconds for moment_pass in self._passes)
        use_single_precision = allow_single_precision and is_single_precision_suitable(plan, self.seconds, context)
        self._dtype = np.float32 if use_single_precision else np.float64

    @property
    def has_single_precision_sums(self) -> bool:
        return any(sums.epsilon > EPSILON for sums in self._sums)

    def find_sums(self, fit: FitPlan) -> MomentSums | None:
        required_keys = self._get_variable_keys(fit.primal_names)
        supersets = (sums for sums in self._sums if required_keys <= sums.variable_keys)
        return next((sums for sums in supersets if all((fold,) in sums.groups for fold in fit.exclusion)), None)

    def compute_missing_sums(self, context: ExecutionContext) -> None:
        max_entries, start = max(MIN_CACHE_ENTRIES, len(self._plan.fits) + 1), 0.0
        with context.acquire_job_slot(when=self.seconds > MIN_QUEUED_SECONDS):
            for moment_pass in self._passes:
                end = start + moment_pass.seconds
                stage = context.create_stage(start / self.seconds, end / self.seconds)
                variable_keys = self._get_variable_keys(moment_pass.basis.names)
                key = self._configuration_key, variable_keys, moment_pass.groups, self._dtype
                run_pass = partial(self._run_pass, moment_pass, stage)
                self._sums.append(self._view.cache.get_or_compute(CACHE_KIND, key, run_pass, max_entries))
                start = end

    def _run_pass(self, moment_pass: MomentPass, context: ExecutionContext) -> MomentSums:
        plan, basis, groups = self._plan, moment_pass.basis, moment_pass.groups
        # Two tasks per group balance five folds over two cores.
        halves = [half for group in groups for half in np.array_split(plan.training.get_row_indices(group), 2)]
        costs = [moment_pass.seconds * len(half) / plan.training.row_count for half in halves]
        sums_by_half = context.map_parallel(
            partial(sum_moments, BasisEvaluator(self._view, basis, plan.scaling, self._dtype)),
            halves,
            costs=costs,
            max_workers=plan.get_max_workers(sum(costs), moment_pass.scratch_bytes),
        )
        moments = np.zeros((len(groups), count_moments(basis)))
        for index, sums in enumerate(sums_by_half):
            moments[index // 2] += sums
        variable_keys, epsilon = self._get_variable_keys(basis.names), float(np.finfo(self._dtype).eps)
        return MomentSums(self._configuration_key, variable_keys, basis, groups, moments, CrossProducts(basis), epsilon)

    def _get_variable_keys(self, names: list[str]) -> frozenset[Hashable]:
        return frozenset(map(self._view.get_variable_key, names))
