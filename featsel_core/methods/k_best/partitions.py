"""A sweep's training rows, partitioned by fold."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from itertools import combinations

import numpy as np

from featsel_core.study.view import View

# The indices of the partitions that a fit excludes, in ascending order.
type Exclusion = tuple[int, ...]


class PartitionedRows:
    """`fold_labels` holds each row's fold index, from 0. A row labelled -1 is excluded from training.

    Ordinary cross-validation has `max_excluded_folds` 1, and nested cross-validation 2.
    """

    def __init__(self, view: View, fold_labels: np.ndarray, max_excluded_folds: int = 1) -> None:
        self.view, self._fold_labels = view, fold_labels
        labels = fold_labels.astype(np.int8)
        digest = hashlib.blake2b(labels.tobytes(), digest_size=16).digest()
        self.is_excluded = labels < 0
        self.training_view = view.select_rows(~self.is_excluded)
        splitter_key = view.splitter.key, *map(view.splitter.get_dependence_key, (view, self.training_view))
        self.key = view.key, view.target.key, splitter_key, digest, max_excluded_folds
        # Cleaning can empty a fold, so a partition's index may differ from its label.
        rows_by_label = {label: np.flatnonzero(labels == label) for label in range(labels.max() + 1)}
        self.labels = [label for label, rows in rows_by_label.items() if len(rows)]
        self.partitions = [rows_by_label[label] for label in self.labels]
        self.partition_sizes = np.array([len(rows) for rows in self.partitions], np.intp)
        self.row_count = int(self.partition_sizes.sum())
        indices = range(len(self.partitions))
        sizes = range(min(max_excluded_folds + 1, len(indices)))
        # Starts with the empty exclusion.
        self.exclusions: list[Exclusion] = [exclusion for size in sizes for exclusion in combinations(indices, size)]

    @cached_property
    def scored_partitions(self) -> list[np.ndarray]:
        """The rows of each partition that lie outside the splitter's gap."""
        is_scored = self.view.splitter.get_scoring_mask(self.view, self._fold_labels)
        return [_remove_gap(rows, is_scored) for rows in self.partitions]

    @cached_property
    def holdout_rows(self) -> np.ndarray:
        """The rows that are excluded from training and lie outside the splitter's gap."""
        is_scored = self.view.splitter.get_scoring_mask(self.view, self.is_excluded)
        return _remove_gap(np.flatnonzero(self.is_excluded), is_scored)

    def get_training_partitions(self, exclusion: Exclusion) -> tuple[int, ...]:
        return tuple(index for index in range(len(self.partitions)) if index not in exclusion)

    def get_row_indices(self, partition_indices: Iterable[int]) -> np.ndarray:
        return np.concatenate([self.partitions[index] for index in partition_indices])


def _remove_gap(rows: np.ndarray, is_scored: np.ndarray) -> np.ndarray:
    """A block that lies wholly in the gap is kept, so that every fit has a score."""
    mask = is_scored[rows]
    return rows if mask.all() or not mask.any() else rows[mask]
