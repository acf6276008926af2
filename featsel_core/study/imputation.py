"""Regression imputation of the values that cleaning leaves missing. It never reads the target."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

import numpy as np

from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.fill_model import FillModel, VariableGetter
from featsel_core.study.fill_predictors import PredictorSample
from featsel_core.study.generated import apply_operator
from featsel_core.study.rows import RowSubset
from featsel_core.study.settings import Derived
from featsel_core.study.variables import Numeric, Variable


class Imputer:
    """Models are fitted on `rows`, a subset of the eligible rows, when a column is first read."""

    def __init__(self, cleaner: ColumnCleaner, features: Sequence[str], rows: RowSubset) -> None:
        self._cleaner, self._rows = cleaner, rows
        self._has_missing: dict[str, bool] = {}
        # Generated columns are no predictors, so that adding one changes no other column.
        self._predictor_names = [name for name in features if name not in cleaner.generated]

    @cached_property
    def key(self) -> Hashable:
        """With a column's cleaned key, this identifies its filled values. A digest, because it is hashed per column."""
        keys = [self._cleaner.get_cleaned_key(name) for name in self._predictor_names]
        return hashlib.blake2b(repr((keys, self._rows.key)).encode(), digest_size=16).digest()

    def get_fill_key(self, name: str) -> Hashable:
        """Return `key` if the numeric column `name` has a missing value in `rows`, else None."""
        if name not in self._has_missing:
            variable = self._get_cleaned(name)
            self._has_missing[name] = bool(variable.n_missing and self._rows.take_values(variable.missing_mask).any())
        return self.key if self._has_missing[name] else None

    def get_filled(self, name: str) -> Numeric:
        """Return the cleaned numeric column on the eligible rows, with no missing value."""
        return self._cleaner.source.cache_per_column(
            "filled",
            (self._cleaner.get_cleaned_key(name), self.key),
            lambda: self._fill_column(name, self._get_cleaned, self.get_filled),
        )

    def fill_new_rows(self, name: str, get_cleaned: VariableGetter) -> Numeric:
        """Fill the column `name` of other rows, whose cleaned columns `get_cleaned` returns."""
        return self._fill_column(name, get_cleaned, lambda operand: self.fill_new_rows(operand, get_cleaned))

    def get_model(self, name: str) -> FillModel:
        key = self._cleaner.get_cleaned_key(name), self.key
        return self._cleaner.source.cache_per_column("fill model", key, lambda: self._fit_model(name))

    def _get_cleaned(self, name: str) -> Variable:
        return self._cleaner.get_cleaned(name).variable

    @limit_blas_to_one_thread()
    def _fill_column(self, name: str, get_cleaned: VariableGetter, get_filled: Callable[[str], Numeric]) -> Numeric:
        variable = get_cleaned(name)
        assert isinstance(variable, Numeric)
        if not variable.n_missing:
            return variable
        rows, values, model = np.flatnonzero(variable.missing_mask), variable.values.copy(), self.get_model(name)
        values[rows] = model.predict(get_cleaned, rows)
        if isinstance(feature := self._cleaner.generated.get(name), Derived):
            computed = apply_operator(
                get_filled(feature.left).values[rows], feature.op, get_filled(feature.right).values[rows]
            )
            # A filled denominator can be arbitrarily close to zero.
            computed = np.clip(computed, *model.limits) if feature.op == "/" else computed
            values[rows] = np.where(np.isnan(computed), values[rows], computed)
        return variable.replace_values(values)

    @limit_blas_to_one_thread()
    def _fit_model(self, name: str) -> FillModel:
        variable = self._get_cleaned(name)
        assert isinstance(variable, Numeric)
        rows = self._rows.take_values(np.arange(len(variable.values)))
        rows = rows[~np.isnan(variable.values[rows])]
        if not len(rows):
            # An all-missing column becomes the constant 0, which no model selects.
            return FillModel((), np.zeros(1), np.ones(1), np.ones((1, 1)), (0.0, 0.0))
        is_derived = isinstance(self._cleaner.generated.get(name), Derived)
        predictors = [] if is_derived else self._get_sample().select_predictors(variable)
        return FillModel.fit(variable, predictors, self._get_cleaned, rows)

    def _get_sample(self) -> PredictorSample:
        def create_sample() -> PredictorSample:
            variables = [self._get_cleaned(name) for name in self._predictor_names]
            return PredictorSample.from_variables(variables, self._rows, self._cleaner.rows.count)

        return self._cleaner.source.cache.get_or_compute(
            "fill sample", (self.key, self._cleaner.rows.key), create_sample, max_entries=1
        )
