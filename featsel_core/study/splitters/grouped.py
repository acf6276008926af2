"""Splits that keep each group of rows whole."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.study.splitters.autocorrelation import score_response
from featsel_core.study.splitters.base import HOLDOUT_INTERVAL, CovarianceOptions
from featsel_core.study.splitters.group_layout import GroupLayout
from featsel_core.study.splitters.random import RandomSplitter
from featsel_core.study.splitters.structure import Grouping, compact_codes, count_groups
from featsel_core.study.view import View


@dataclass(frozen=True, eq=False, kw_only=True)
class DuplicateSplitter(RandomSplitter):
    """A random split in which the rows of a group stay together. Tests treat the rows as independent."""

    grouping: Grouping
    # Whether the target's classes are balanced across the folds.
    has_strata: bool

    @property
    def key(self) -> Hashable:
        return super().key, self.grouping.key, self.grouping.affects_tests

    def describe_structure(self) -> list[Diagnostic]:
        evidence = self.grouping.evidence
        return [replace(evidence, message=t"{evidence.message}, so copies stay in the same fold.")]

    def _order_rows(self, indices: np.ndarray) -> np.ndarray:
        """Shuffle the groups, then sort them by stratum and size, so that a round-robin balances both."""
        codes = compact_codes(self.grouping.codes[indices])
        sizes = np.bincount(codes)
        strata = np.zeros(len(sizes), np.intp)
        if self.has_strata:
            classes = self.source.get_column(self.target).to_categorical().codes[indices]
            # A group's stratum is its rarest class.
            rarities = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
            np.maximum.at(strata, codes, rarities[classes])
        shuffled = np.random.default_rng(self.seed).permutation(len(sizes))
        ranks = np.argsort(np.lexsort((shuffled, np.log2(sizes / np.median(sizes)).round(), strata)))
        return indices[np.argsort(ranks[codes], kind="stable")]

    def _number_groups(self, sequence: np.ndarray) -> np.ndarray:
        return np.cumsum(np.diff(self.grouping.codes[sequence], prepend=-1) != 0) - 1

    def _select_holdout(self, sequence: np.ndarray) -> np.ndarray:
        return sequence[self._number_groups(sequence) % HOLDOUT_INTERVAL == HOLDOUT_INTERVAL // 2]

    def _compute_fold_labels(self, training: np.ndarray, holdout: np.ndarray, fold_count: int) -> np.ndarray:
        return self._number_groups(np.concatenate([training, holdout])) % fold_count


class GroupSplitter(DuplicateSplitter):
    """Groups are the independent units of the split, the permutations and the tests."""

    assumes_independence = False
    holdout_phrase = "whole groups that make up a fifth"
    fold_phrase = " by whole groups"
    fold_remedy = "Use rows from more groups, or treat the rows as independent."

    @property
    def group_by(self) -> str | None:
        return self.grouping.column

    def get_group_codes(self, view: View) -> np.ndarray:
        return self.source.cache.get_or_compute(
            "view groups",
            (self.key, view.key),
            lambda: compact_codes(self.grouping.codes[view.table_indices]),
            max_entries=8,
        )

    def describe_rows(self, view: View) -> str:
        group_count = count_groups(self.get_group_codes(view))
        return f"{super().describe_rows(view)} from {format_count(group_count, self.grouping.noun)}"

    def name_structure(self) -> str:
        columns = self.grouping.evidence.columns
        return f"grouped by {quote_name(columns[0])}" if columns else "copies of fewer rows"

    def describe_structure(self) -> list[Diagnostic]:
        evidence = self.grouping.evidence
        message = t"{evidence.message}, so whole {self.grouping.noun}s are held out and the tests are cluster-robust."
        return [replace(evidence, message=message)]

    def describe_resampling(self) -> list[str]:
        return [f"The rows are grouped, so folds, resamples and shuffles take whole {self.grouping.noun}s."]

    def get_covariance_options(self, view: View) -> CovarianceOptions:
        return CovarianceOptions("cluster", frozendict(groups=self.get_group_codes(view)), is_default=True)

    def permute_values(self, values: np.ndarray, view: View, rng: np.random.Generator) -> np.ndarray:
        """The permutation depends on the view's target, and not on `values`."""

        def create_layout() -> GroupLayout:
            return GroupLayout.from_codes(
                self.get_group_codes(view), self._order_within_groups(view), self._score_response(view)
            )

        layout = view.cache.get_or_compute("group layout", (self.key, view.key, view.target.key), create_layout)
        return layout.permute_values(values, self._shuffle_within_groups(view, layout, rng), rng)

    def _score_response(self, view: View) -> np.ndarray:
        order = self._order_within_groups(view)
        return score_response(view, order)[np.argsort(order)]

    def _shuffle_within_groups(self, view: View, layout: GroupLayout, rng: np.random.Generator) -> np.ndarray:
        return layout.draw_rotations(rng)

    def _order_within_groups(self, view: View) -> np.ndarray:
        return np.argsort(self.get_group_codes(view), kind="stable")
