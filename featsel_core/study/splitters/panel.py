"""A split of groups that are observed over time."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.study.splitters.autocorrelation import (
    create_series_whitener,
    get_error_model,
    get_study_view,
)
from featsel_core.study.splitters.base import Dependence
from featsel_core.study.splitters.group_layout import GroupLayout
from featsel_core.study.splitters.grouped import GroupSplitter
from featsel_core.study.splitters.scores import center_groups, has_group_effect, standardize_values
from featsel_core.study.splitters.structure import Ordering, compact_codes, count_groups
from featsel_core.study.splitters.surrogates import SeriesPermuter
from featsel_core.study.splitters.timeline import Timeline, create_timeline
from featsel_core.study.variables import Numeric, Variable
from featsel_core.study.view import View

# Common shocks are modelled only if the groups share at least this many times.
MIN_PERIOD_COUNT = 5
MIN_GROUPS_PER_PERIOD = 3
# The fraction of a feature's variance within groups that the times must explain, beyond chance.
MIN_SHARED_VARIANCE = 0.05
MAX_SCREENED_FEATURES = 30


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelSplitter(GroupSplitter):
    """Whole groups are held out. If the groups' targets move together, tests and permutations allow for it."""

    ordering: Ordering
    features: tuple[str, ...]

    @property
    def key(self) -> Hashable:
        return super().key, "panel"

    @property
    def order_by(self) -> str | None:
        return self.ordering.column

    def name_structure(self) -> str:
        return f"{super().name_structure()}, over time"

    def describe_structure(self) -> list[Diagnostic]:
        evidence = self.ordering.evidence
        message = t"{evidence.message}, so the table is a panel, and the tests allow for movements that groups share."
        return [*super().describe_structure(), replace(evidence, message=message)]

    def get_dependence(self, view: View) -> Dependence:
        if not self._has_common_shocks(view):
            return super().get_dependence(view)
        timeline = self._get_timeline()
        whitener = create_series_whitener(view, timeline, self.features, is_time=True)
        return Dependence(whitener, (self.get_group_codes(view), self._get_periods(view)))

    def get_dependence_key(self, view: View) -> Hashable:
        return self._has_common_shocks(view) and get_error_model(
            view, self._get_timeline(), self.features, is_time=True
        )

    def _get_timeline(self) -> Timeline:
        return self.source.cache.get_or_compute(
            "timeline",
            self.key,
            lambda: create_timeline(self.source, self.order_by, self.labelled_rows, self.grouping.codes),
        )

    def _get_periods(self, view: View) -> np.ndarray:
        return compact_codes(self._get_timeline().periods[view.table_indices])

    def _has_common_shocks(self, view: View) -> bool:
        """Return whether the groups move together in the target, and in a feature beyond a linear trend.

        A feature that only measures time, such as the age at a visit, is tested across the groups alone.
        """
        view, names = get_study_view(view), self.features[:MAX_SCREENED_FEATURES]

        def test_periods() -> bool:
            periods, groups = self._get_periods(view), self.get_group_codes(view)
            period_count = count_groups(periods)
            cell_count = len(np.unique(groups * period_count + periods))
            if not MIN_PERIOD_COUNT <= period_count <= cell_count / MIN_GROUPS_PER_PERIOD:
                return False
            if not has_group_effect(center_groups(self._score_response(view), groups), periods):
                return False
            trend = center_groups(periods.astype(np.float64), groups)
            variables = (view.get_variable(name) for name in names if name != self.order_by)
            return any(_has_shared_movement(variable, groups, periods, trend) for variable in variables)

        key = self.key, view.key, view.target.key, tuple(map(view.get_variable_key, names))
        return view.cache.get_or_compute("common shocks", key, test_periods)

    def _shuffle_within_groups(self, view: View, layout: GroupLayout, rng: np.random.Generator) -> np.ndarray:
        """With common shocks, every group gets the same permutation of the times."""
        if not self._has_common_shocks(view):
            return super()._shuffle_within_groups(view, layout, rng)
        periods = self._get_periods(view)
        permuter = view.cache.get_or_compute(
            "period permuter",
            (self.key, view.key, view.target.key),
            lambda: SeriesPermuter.from_scores(np.bincount(periods, self._score_response(view)) / np.bincount(periods)),
        )
        ranks = np.argsort(permuter.draw_permutation(rng))
        return np.argsort(layout.groups * len(ranks) + ranks[periods[layout.rows]], kind="stable")

    def _order_within_groups(self, view: View) -> np.ndarray:
        return np.argsort(self._get_timeline().ranks[view.table_indices])


def _has_shared_movement(variable: Variable, groups: np.ndarray, periods: np.ndarray, trend: np.ndarray) -> bool:
    if not isinstance(variable, Numeric):
        return False
    deviations = center_groups(standardize_values(np.nan_to_num(variable.values - variable.mean)), groups)
    residuals = deviations - trend * (trend @ deviations) / len(trend)
    explained = (np.bincount(periods, residuals) ** 2 / np.bincount(periods)).sum() - count_groups(periods)
    return bool(explained >= MIN_SHARED_VARIANCE * len(periods))
