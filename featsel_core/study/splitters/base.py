"""The interface for assigning rows to the holdout set and to folds, and for resampling dependent rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import format_count
from featsel_core.study.rows import RowSubset
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source

# Lazy, because `View` refers to `Splitter`.
lazy from featsel_core.study.view import View

# One row in HOLDOUT_INTERVAL is held out.
HOLDOUT_INTERVAL = 5

# Applies the Prais-Winsten transformation along the last axis, which has one entry per row of a view, in table order.
type Whitener = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class CovarianceOptions:
    """The `cov_type` and `cov_kwds` arguments of a statsmodels `fit`."""

    cov_type: str
    cov_kwds: Mapping[str, object] = frozendict()
    # Whether the final model reports these standard errors by default, because the classical ones are invalid.
    is_default: bool = False


@dataclass(frozen=True, eq=False)
class Dependence:
    """Tests apply `whitener`, and must then be significant under each of `clusterings` (codes from 0, one per row)."""

    whitener: Whitener | None
    clusterings: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Splitter(ABC):
    """Assignments depend on `labelled_rows` and on no cleaning. They are lazy, with one entry per table row."""

    # Whether rows are treated as independent observations.
    assumes_independence: ClassVar[bool]
    # Completes "Holding out ... of the observations".
    holdout_phrase: ClassVar[str]
    # Follows "5-fold cross-validation"; empty, or with a leading space.
    fold_phrase: ClassVar[str] = ""
    # The remedy when too few folds can be scored.
    fold_remedy: ClassVar[str] = "Use more rows."

    source: Source
    target: str
    # The rows that have a target value.
    labelled_rows: RowSubset
    seed: int
    # About a structure that was found but could not be used, such as too few groups.
    warnings: tuple[Diagnostic, ...] = ()

    @property
    def order_by(self) -> str | None:
        return None

    @property
    def group_by(self) -> str | None:
        return None

    @property
    def key(self) -> Hashable:
        return self.target, self.order_by, self.group_by, self.seed

    def assign_holdout(self) -> np.ndarray:
        """Return a boolean mask of the held-out rows."""

        def compute_mask() -> np.ndarray:
            mask = np.zeros(self.source.n_rows, bool)
            mask[self._select_holdout(self.get_row_sequence())] = True
            return mask

        return self.source.cache.get_or_compute("holdout", self.key, compute_mask)

    def assign_folds(self, fold_count: int, training_only: bool) -> np.ndarray:
        """Return each row's fold index; -1 for an unlabelled row, and for a held-out row if `training_only`."""

        def compute_folds() -> np.ndarray:
            sequence = self.get_row_sequence()
            is_held_out = self.assign_holdout()[sequence]
            training = sequence[~is_held_out]
            holdout = sequence[:0] if training_only else sequence[is_held_out]
            folds = np.full(self.source.n_rows, -1, np.int32)
            folds[np.concatenate([training, holdout])] = self._compute_fold_labels(training, holdout, fold_count)
            return folds

        return self.source.cache.get_or_compute("folds", (self.key, fold_count, training_only), compute_folds)

    def get_row_sequence(self) -> np.ndarray:
        """Return the table indices of the labelled rows, in the order in which they are assigned."""

        def compute_sequence() -> np.ndarray:
            return self._order_rows(self.labelled_rows.take_values(np.arange(self.source.n_rows)))

        return self.source.cache.get_or_compute("row sequence", self.key, compute_sequence)

    def get_time_order(self, view: View) -> np.ndarray | None:
        """Return the indices that sort the rows of `view` by time, or None if the rows are unordered."""
        return None

    def get_group_codes(self, view: View) -> np.ndarray | None:
        """Return each row's group, from 0 to G - 1, if tests on `view` must be cluster-robust; otherwise None."""
        return None

    def get_period_codes(self, view: View) -> np.ndarray | None:
        """Return each row's time, numbered from 0, if the rows are a few parallel series; otherwise None."""
        return None

    def create_whitener(self, view: View) -> Whitener | None:
        """Return the transformation that tests on `view` need to correct for autocorrelation, or None."""
        return None

    def get_scoring_mask(self, view: View, fold_labels: np.ndarray) -> np.ndarray:
        """Return False for each row that is too close in time to a row with another fold label to be scored."""
        return np.ones(view.n_rows, bool)

    def describe_rows(self, view: View) -> str:
        """Return the size of `view` in rows and independent units, such as "5,875 rows from 42 subjects"."""
        return format_count(view.n_rows, "row")

    def get_dependence(self, view: View) -> Dependence:
        """Return everything that the entry and removal tests on `view` must allow for."""
        codes = self.get_group_codes(view)
        return Dependence(self.create_whitener(view), () if codes is None else (codes,))

    def get_dependence_key(self, view: View) -> Hashable:
        """Return what a cache key needs, besides `key`, for a value that reads the whitener or the scoring mask."""
        return None

    def name_structure(self) -> str:
        """Complete "Rows are ..."."""
        return "independent"

    def describe_structure(self) -> list[Diagnostic]:
        """Return what was found or declared about the rows, and its consequences."""
        return []

    def describe_split(self, settings: PrepareSettings) -> list[Diagnostic]:
        """Return the study's notes on the split."""
        return [*self.warnings, *self.describe_structure()]

    def describe_resampling(self) -> list[str]:
        """Return the comparison's notes on how folds, resamples and permutations are drawn."""
        return []

    @abstractmethod
    def permute_values(self, values: np.ndarray, view: View, rng: np.random.Generator) -> np.ndarray:
        """Permute `values`, which has one entry per row of `view`, preserving the dependence between rows."""

    @abstractmethod
    def get_covariance_options(self, view: View) -> CovarianceOptions:
        """Return the robust covariance for `view`. It applies to rows sorted by `get_time_order`, if any."""

    @abstractmethod
    def _order_rows(self, indices: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _select_holdout(self, sequence: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _compute_fold_labels(self, training: np.ndarray, holdout: np.ndarray, fold_count: int) -> np.ndarray:
        """Return the fold index of each row in `training`, followed by that of each row in `holdout`."""
