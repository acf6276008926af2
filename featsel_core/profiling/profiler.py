"""Column statistics under given settings, which need not yield a valid study."""

import math
from dataclasses import replace

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.profiling import association
from featsel_core.profiling.summaries import ColumnSummary, summarize_variable
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.rows import RowSubset, sample_rows
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from featsel_core.study.study import Study
from featsel_core.study.variables import Categorical, Numeric, Variable


class ColumnProfiler:
    """Statistics are cached per column on the source, so a changed setting recomputes only the affected columns."""

    def __init__(self, source: Source, settings: PrepareSettings, study: Study | None = None) -> None:
        self.source, self.settings, self.study = source, settings, study
        # If `study` is None, an invalid generated column may be the cause.
        valid_settings = settings if study is not None else settings.replace(derived=(), date_parts=())
        self._all_rows = ColumnCleaner(source, RowSubset(source.n_rows), valid_settings)
        # The rows that have a target and pass the filters.
        self.eligible = self._all_rows if study is None else study.observed.cleaner
        # The subset of those that the models use.
        self.retained_rows = self.eligible.rows if study is None else study.complete.rows
        self.names = self._all_rows.names
        self._categorical = set(settings.categorical)

    def get_kind(self, name: str) -> str:
        """Return "number", "date" or "category", after applying `settings.categorical`."""
        variable = self._all_rows.get_original(name)
        if isinstance(variable, Categorical) or name in self._categorical:
            return "category"
        return "date" if variable.is_date else "number"

    def is_numeric(self, name: str) -> bool:
        return isinstance(self._all_rows.get_original(name), Numeric)

    def get_summary(self, name: str) -> ColumnSummary:
        """Summarise all rows of the table, with missing codes treated as missing."""
        cleaner = self._all_rows
        return self.source.cache_per_column(
            "summary", cleaner.get_original_key(name), lambda: summarize_variable(cleaner.get_original(name))
        )

    def get_variable(self, name: str, rows: RowSubset | None = None) -> Variable:
        """Return the cleaned column on the retained rows, or on their subset `rows`. Regression fills are left out."""
        # Clipping and fills never apply to the target.
        is_target = name == self.settings.target
        variable = self.eligible.get_original(name) if is_target else self._get_cleaner(name).get_cleaned(name).variable
        variable = variable.select_rows(self.retained_rows)
        return variable if rows is None else variable.select_rows(rows)

    def get_row_sample(self, max_rows: int) -> RowSubset:
        row_count = self.retained_rows.count
        return self.source.cache.get_or_compute(
            "profile sample", (row_count, max_rows), lambda: sample_rows(row_count, max_rows)
        )

    def get_target(self) -> Variable:
        """Return the class labels, or the response after any log transform and per unit of exposure."""
        if self.study is None:
            raise InputError("No target is chosen.", "Choose the column that the others should explain.")
        view = self.study.complete
        if view.target.classes:
            return view.outcome
        response = view.response
        if (exposure := self.settings.exposure) is None:
            return replace(response, name=view.target.label)
        exposures = view.get_original(exposure)
        assert isinstance(exposures, Numeric)
        return Numeric.from_values(f"{view.target.name} per {exposure}", response.values / exposures.values)

    def get_association(self, name: str) -> float:
        if self.study is None or name == self.settings.target:
            return math.nan
        # The association is invariant to `log_target` and `positive_class`, so the key omits them.
        view = self.study.complete
        target_key = (
            view.key,
            self.eligible.get_original_key(view.target.name),
            bool(view.target.classes),
            self.settings.exposure,
        )

        def compute_association() -> float:
            rows = self.get_row_sample(association.MAX_SAMPLE_ROWS)
            target = self.source.cache.get_or_compute("target scores", target_key, lambda: self._encode_target(rows))
            return association.compute_association(self.get_variable(name, rows), *target)

        return self.source.cache_per_column(
            "strength", (self.eligible.get_cleaned_key(name), target_key), compute_association
        )

    def _encode_target(self, rows: RowSubset) -> tuple[Variable, np.ndarray]:
        target = self.get_target().select_rows(rows)
        return target, association.encode_variable(target)

    def _get_cleaner(self, name: str) -> ColumnCleaner:
        try:
            self.eligible.get_cleaned(name)
        except InputError:
            # An excluded column, or any column without a study, can have a policy that does not apply to it.
            return ColumnCleaner(self.source, self.eligible.rows, self.eligible.settings.replace(missing_by_column=()))
        return self.eligible
