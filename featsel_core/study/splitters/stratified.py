"""A seeded random split that preserves the target's class proportions."""

import numpy as np

from featsel_core.study.splitters.random import RandomSplitter


class StratifiedSplitter(RandomSplitter):
    def _get_strata(self) -> np.ndarray:
        return self.source.get_column(self.target).to_categorical().codes

    def _order_rows(self, indices: np.ndarray) -> np.ndarray:
        shuffled = super()._order_rows(indices)
        return shuffled[np.argsort(self._get_strata()[shuffled], kind="stable")]

    def _compute_fold_labels(self, training: np.ndarray, holdout: np.ndarray, fold_count: int) -> np.ndarray:
        # The held-out rows of each class continue the round-robin from that class's last training row.
        strata = self._get_strata()
        classes = strata[holdout]
        index_in_class = np.arange(len(holdout)) - np.searchsorted(classes, classes)
        class_offsets = np.searchsorted(strata[training], classes, "right")
        return np.concatenate([np.arange(len(training)), class_offsets + index_in_class]) % fold_count
