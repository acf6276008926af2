"""A seeded random split of independent rows."""

import numpy as np

from featsel_core.study.splitters.base import HOLDOUT_INTERVAL, CovarianceOptions, Splitter
from featsel_core.study.view import View


class RandomSplitter(Splitter):
    assumes_independence = True
    holdout_phrase = "a random fifth"

    def permute_values(self, values: np.ndarray, view: View, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(values)

    def get_covariance_options(self, view: View) -> CovarianceOptions:
        return CovarianceOptions("HC3")

    def _order_rows(self, indices: np.ndarray) -> np.ndarray:
        return np.random.default_rng(self.seed).permutation(indices)

    def _select_holdout(self, sequence: np.ndarray) -> np.ndarray:
        return sequence[HOLDOUT_INTERVAL // 2 :: HOLDOUT_INTERVAL]

    def _compute_fold_labels(self, training: np.ndarray, holdout: np.ndarray, fold_count: int) -> np.ndarray:
        # Round-robin, training rows first, so their folds do not depend on whether `holdout` is empty.
        return np.arange(len(training) + len(holdout)) % fold_count
