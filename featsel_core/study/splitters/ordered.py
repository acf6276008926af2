"""A split of time-ordered rows: the latest rows are held out, and folds are contiguous blocks."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import quote_name
from featsel_core.study.splitters.autocorrelation import create_series_whitener, get_error_model, score_response
from featsel_core.study.splitters.base import HOLDOUT_INTERVAL, CovarianceOptions, Dependence, Splitter, Whitener
from featsel_core.study.splitters.structure import Ordering, compact_codes, encode_groups
from featsel_core.study.splitters.surrogates import SeriesPermuter
from featsel_core.study.splitters.timeline import Timeline, create_timeline, sort_by_time
from featsel_core.study.splitters.whitening import ErrorModel
from featsel_core.study.view import View

# The gap ends where the errors' autocorrelation falls to this value, or at this fraction of the block.
GAP_AUTOCORRELATION = 0.2
MAX_GAP_FRACTION = 0.15
MIN_DRIFT_RHO = 0.9
MAX_SEPARATE_SERIES = 50


def compute_newey_west_lags(n_rows: int) -> int:
    return int(4 * (n_rows / 100) ** (2 / 9))


@dataclass(frozen=True, eq=False, kw_only=True)
class OrderedSplitter(Splitter):
    assumes_independence = False
    holdout_phrase = "the latest fifth"
    fold_phrase = " in consecutive blocks"
    fold_remedy = "Use more rows, or turn off the ordering of the rows."

    ordering: Ordering
    # The variables of the full model, whose residuals decide the correction.
    features: tuple[str, ...]

    @property
    def key(self) -> Hashable:
        return super().key, self.ordering.is_time, self.ordering.series_column

    @property
    def order_by(self) -> str | None:
        return self.ordering.column

    def get_time_order(self, view: View) -> np.ndarray:
        def compute_order() -> np.ndarray:
            ranks = np.zeros(self.source.n_rows, np.intp)
            ranks[self.get_row_sequence()] = np.arange(self.labelled_rows.count)
            return np.argsort(ranks[view.table_indices], kind="stable")

        return self.source.cache.get_or_compute("time order", (self.key, view.key), compute_order)

    def create_whitener(self, view: View) -> Whitener | None:
        return create_series_whitener(view, self._get_timeline(), self.features, self.ordering.is_time)

    def get_period_codes(self, view: View) -> np.ndarray | None:
        if self.ordering.series_column is None:
            return None
        return compact_codes(self._get_timeline().periods[view.table_indices])

    def get_dependence(self, view: View) -> Dependence:
        if (whitener := self.create_whitener(view)) is None or (periods := self.get_period_codes(view)) is None:
            return Dependence(whitener, ())
        # Parallel series can share their shocks.
        return Dependence(whitener, (periods,))

    def get_dependence_key(self, view: View) -> Hashable:
        return self._get_error_model(view)

    def get_scoring_mask(self, view: View, fold_labels: np.ndarray) -> np.ndarray:
        mask, timeline = np.ones(view.n_rows, bool), self._get_timeline()
        if (errors := self._get_error_model(view)) is None:
            return mask
        gap = math.ceil(math.log(GAP_AUTOCORRELATION) / math.log(errors.rho)) * timeline.series_count
        order = self.get_time_order(view)
        blocks = np.split(order, np.flatnonzero(np.diff(fold_labels[order])) + 1)
        for index, block in enumerate(blocks):
            size = min(gap, int(MAX_GAP_FRACTION * len(block)))
            mask[block[:size]] = index == 0
            mask[block[len(block) - size :]] = index == len(blocks) - 1
        return mask

    def describe_rows(self, view: View) -> str:
        return f"{super().describe_rows(view)} in time order"

    def name_structure(self) -> str:
        return "in time order" if self.order_by is None else f"ordered by {quote_name(self.order_by)}"

    def describe_structure(self) -> list[Diagnostic]:
        evidence = self.ordering.evidence
        message = t"{evidence.message}, so the latest fifth is held out and the folds are consecutive blocks."
        return [replace(evidence, message=message)]

    def describe_resampling(self) -> list[str]:
        order = self.name_structure()
        return [f"The rows are {order}, so folds and resamples are made of blocks, and shuffles keep any drift."]

    def permute_values(self, values: np.ndarray, view: View, rng: np.random.Generator) -> np.ndarray:
        """The permutation depends on the view's target, whose autocorrelation it preserves, and not on `values`."""
        key = self.key, view.key, view.target.key, self._permutes_series_separately(view)
        parts = view.cache.get_or_compute("series permuters", key, lambda: self._create_permuters(view))
        permuted, seed = np.empty_like(values), rng.integers(2**63)
        # One seed for all series preserves the movements that they share.
        for rows, permuter in parts:
            permuted[rows] = values[rows[permuter.draw_permutation(np.random.default_rng(seed))]]
        return permuted

    def _permutes_series_separately(self, view: View) -> bool:
        """A drifting series keeps its level, which is noise. A stationary one does not, or no level is detectable."""
        if not 1 < self._get_timeline().series_count <= MAX_SEPARATE_SERIES:
            return False
        return (errors := self._get_error_model(view)) is not None and errors.rho >= MIN_DRIFT_RHO

    def _create_permuters(self, view: View) -> list[tuple[np.ndarray, SeriesPermuter]]:
        order, gaps = self._get_timeline().compute_gaps(view.table_indices)
        parts = (
            np.split(order, np.flatnonzero(np.isinf(gaps))[1:]) if self._permutes_series_separately(view) else [order]
        )
        return [(rows, SeriesPermuter.from_scores(score_response(view, rows))) for rows in parts]

    def get_covariance_options(self, view: View) -> CovarianceOptions:
        timeline = self._get_timeline()
        is_autocorrelated = self._get_error_model(view) is not None
        lag_count = compute_newey_west_lags(view.n_rows // timeline.series_count) * timeline.series_count
        return CovarianceOptions("HAC", frozendict(maxlags=lag_count), is_default=is_autocorrelated)

    def _get_error_model(self, view: View) -> ErrorModel | None:
        return get_error_model(view, self._get_timeline(), self.features, self.ordering.is_time)

    def _get_timeline(self) -> Timeline:
        def compute_timeline() -> Timeline:
            name = self.ordering.series_column
            series = None if name is None else encode_groups(self.source, name)
            return create_timeline(self.source, self.order_by, self.labelled_rows, series)

        return self.source.cache.get_or_compute("timeline", self.key, compute_timeline)

    def _order_rows(self, indices: np.ndarray) -> np.ndarray:
        return sort_by_time(self.source, self.order_by, indices)

    def _select_holdout(self, sequence: np.ndarray) -> np.ndarray:
        return sequence[len(sequence) - round(len(sequence) / HOLDOUT_INTERVAL) :]

    def _compute_fold_labels(self, training: np.ndarray, holdout: np.ndarray, fold_count: int) -> np.ndarray:
        row_count = len(training) + len(holdout)
        return np.arange(row_count) * fold_count // row_count
