"""A study's variables and target on one subset of rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from featsel_core.runtime.cache import Cache
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.imputation import Imputer
from featsel_core.study.rows import RowSubset
from featsel_core.study.splitters.base import Splitter
from featsel_core.study.target import Target
from featsel_core.study.variables import Categorical, Numeric, Variable


@dataclass(frozen=True, eq=False)
class View:
    """Every returned array has one entry per row of the view, in table order, and must not be modified.

    To cache a statistic across `study.replace`, use `key` plus `get_variable_key` of each variable that it reads,
    plus `target.key` and `splitter.key` if it reads those.
    """

    cleaner: ColumnCleaner
    target: Target
    splitter: Splitter
    # Subsets of the eligible rows. Levels are counted on `level_rows`, which `select_rows` preserves.
    rows: RowSubset
    level_rows: RowSubset
    # None leaves missing values as NaN.
    imputer: Imputer | None

    @property
    def n_rows(self) -> int:
        return self.rows.count

    @property
    def cache(self) -> Cache:
        return self.cleaner.source.cache

    @property
    def key(self) -> Hashable:
        return self.cleaner.rows.key, self.rows.key

    def get_variable_key(self, name: str) -> Hashable:
        variable = self.cleaner.get_cleaned(name).variable
        if isinstance(variable, Categorical):
            return self.cleaner.get_cleaned_key(name), self.level_rows.key, self.cleaner.settings.pool_rare
        return self.cleaner.get_cleaned_key(name), self.imputer.get_fill_key(name) if self.imputer else None

    def is_numeric(self, name: str) -> bool:
        return isinstance(self.cleaner.get_cleaned(name).variable, Numeric)

    def get_variable(self, name: str) -> Variable:
        """Return a cleaned column. If rows were dropped, each call copies it, so callers should reuse the result."""
        variable = self.cleaner.get_cleaned(name).variable
        if isinstance(variable, Categorical):
            return self.cleaner.get_encoded_levels(variable, self.level_rows).select_rows(self.rows)
        subset = variable.select_rows(self.rows)
        return self.imputer.get_filled(name).select_rows(self.rows) if self.imputer and subset.n_missing else subset

    def get_original(self, name: str) -> Variable:
        """Return any column, even one set aside, with its missing codes masked and no other cleaning."""
        return self.cleaner.get_original(name).select_rows(self.rows)

    @property
    def response(self) -> Numeric:
        """The number, the count, the class code, or 1 for the positive class and 0 for the rest."""
        return self.target.response.select_rows(self.rows)

    @property
    def offset(self) -> np.ndarray | None:
        """The logarithm of the exposure of a count target."""
        exposure = self.target.exposure
        return None if exposure is None else np.log(self.rows.take_values(exposure.values))

    @property
    def outcome(self) -> Variable:
        """The target's classes, or its numeric values before any log transform."""
        return self.target.variable.select_rows(self.rows)

    @property
    def table_indices(self) -> np.ndarray:
        """The positional index of each row in the table."""
        return self._take_from_table(np.arange(self.cleaner.source.n_rows))

    @property
    def index(self) -> pd.Index:
        return self.cleaner.source.frame.index[self.table_indices]

    @property
    def holdout_mask(self) -> np.ndarray:
        return self._take_from_table(self.splitter.assign_holdout())

    def get_folds(self, fold_count: int = 5, training_only: bool = False) -> np.ndarray:
        """Return each row's fold index; -1 for a held-out row if `training_only`. A fold can be empty."""
        return self._take_from_table(self.splitter.assign_folds(fold_count, training_only))

    def get_time_order(self) -> np.ndarray | None:
        """Return the indices that sort the rows by time, or None if they are unordered."""
        return self.splitter.get_time_order(self)

    def select_rows(self, mask: np.ndarray) -> Self:
        eligible_mask = np.zeros(self.cleaner.rows.count, bool)
        eligible_mask[slice(None) if self.rows.indices is None else self.rows.indices] = mask
        return replace(self, rows=RowSubset.from_mask(eligible_mask))

    def select_training_rows(self) -> Self:
        return self.select_rows(~self.holdout_mask)

    def select_test_rows(self) -> Self:
        return self.select_rows(self.holdout_mask)

    def _take_from_table(self, values: np.ndarray) -> np.ndarray:
        return self.rows.take_values(self.cleaner.rows.take_values(values))
