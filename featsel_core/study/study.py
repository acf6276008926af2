"""A table with its target, column roles, cleaning and split."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from featsel_core.base.diagnostics import Diagnostic, format_diagnostic
from featsel_core.base.errors import InputError, check_type, create_unknown_name_error
from featsel_core.base.formatting import format_count, format_names, quote_name
from featsel_core.study.cell_changes import CellChange, find_cell_changes, summarize_changes
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.diagnostics import build_cleaning_diagnostics
from featsel_core.study.imputation import Imputer
from featsel_core.study.missingness import find_informative_missing
from featsel_core.study.roles import (
    SetAsideReason,
    collect_set_aside_reasons,
    create_group_reason,
    find_constant_reason,
)
from featsel_core.study.row_selection import select_eligible_rows, select_retained_rows
from featsel_core.study.settings import Derived, PrepareSettings
from featsel_core.study.source import Source
from featsel_core.study.splitters.base import Splitter
from featsel_core.study.splitters.factory import build_splitter
from featsel_core.study.target import Target, resolve_target
from featsel_core.study.view import View


class Study:
    """The immutable result of `prepare`; `replace` returns a new one."""

    source: Source
    settings: PrepareSettings
    target: Target
    splitter: Splitter
    # For models: no value is missing.
    complete: View
    # For univariate statistics: values that `missing="auto"` would drop or fill remain NaN.
    observed: View
    imputer: Imputer
    # The table indices of the rows that are dropped for a gross error in the target.
    target_error_indices: np.ndarray

    def __init__(self, source: Source, settings: PrepareSettings) -> None:
        if (target_name := settings.target) is None:
            raise InputError("No target is chosen.", "Name the column that the others should explain.")
        self.source, self.settings = source, settings
        self._dropped_counts: dict[str, int] = {}
        labelled_rows, eligible_rows, self.target_error_indices = select_eligible_rows(
            source, settings, target_name, self._dropped_counts
        )
        cleaner = ColumnCleaner(source, eligible_rows, settings)
        _check_column_names(cleaner)
        candidates = [name for name in cleaner.names if name != target_name]
        reasons = collect_set_aside_reasons(cleaner)
        usable_names = [name for name in candidates if name not in reasons]
        self.target = resolve_target(cleaner, usable_names)
        self.splitter = build_splitter(cleaner, self.target, labelled_rows, usable_names)
        if self.group_by in usable_names:
            usable_names.remove(self.group_by)
        if self.group_by in candidates:
            reasons[self.group_by] = create_group_reason(self.group_by)

        observed_rows, complete_rows = select_retained_rows(cleaner, usable_names, self.target, self._dropped_counts)
        self.imputer = Imputer(cleaner, usable_names, complete_rows)
        self.observed = View(cleaner, self.target, self.splitter, observed_rows, observed_rows, None)
        self.complete = View(cleaner, self.target, self.splitter, complete_rows, complete_rows, self.imputer)
        if complete_rows.indices is not None and not self.complete.response.has_variance():
            raise InputError(
                f"The target {quote_name(self.target.label)} is constant after the rows with missing values or "
                "outliers are dropped.",
                "Fill the missing values or keep the outliers instead.",
            )
        forced_names = {*settings.include, *settings.lock}
        for name in usable_names:
            if name not in forced_names and (reason := find_constant_reason(self.complete, name)):
                reasons[name] = reason
        # In table order; None for a feature.
        self._reasons = {name: reasons.get(name) for name in candidates}

    def replace(self, **changes: Any) -> Study:
        """Return a study with `changes` to its settings. It shares every cached statistic that remains valid."""
        return Study(self.source, self.settings.replace(**changes))

    @property
    def features(self) -> list[str]:
        """The usable columns in table order, followed by date parts and derived features."""
        return [name for name, reason in self._reasons.items() if reason is None]

    @property
    def numeric_features(self) -> list[str]:
        return [name for name in self.features if self.complete.is_numeric(name)]

    @property
    def locked(self) -> list[str]:
        return list(self.settings.lock)

    @property
    def set_aside_reasons(self) -> dict[str, SetAsideReason]:
        return {name: reason for name, reason in self._reasons.items() if reason is not None}

    @property
    def set_aside(self) -> dict[str, str]:
        return {name: format_diagnostic(reason) for name, reason in self.set_aside_reasons.items()}

    @property
    def derived(self) -> Mapping[str, Derived]:
        generated = self.complete.cleaner.generated
        return {name: definition for name, definition in generated.items() if isinstance(definition, Derived)}

    @property
    def target_informed_features(self) -> list[str]:
        """The derived features that were selected using the target; their scores are optimistically biased."""
        return [name for name, feature in self.derived.items() if feature.saw_target and self._reasons[name] is None]

    @property
    def target_informed_warnings(self) -> list[str]:
        if names := self.target_informed_features:
            return [f"Chosen by looking at the target, so scores that use it are flattering: {format_names(names)}."]
        return []

    @property
    def n_rows(self) -> int:
        return self.complete.n_rows

    @property
    def dropped_row_counts(self) -> dict[str, int]:
        """The number of dropped rows, by reason."""
        return dict(self._dropped_counts)

    @property
    def test_rows(self) -> pd.Index:
        return self.complete.index[self.complete.holdout_mask]

    @property
    def order_by(self) -> str | None:
        return self.splitter.order_by

    @property
    def group_by(self) -> str | None:
        return self.splitter.group_by

    @property
    def target_type(self) -> Literal["numeric", "classes", "count"]:
        """The type that `settings.target_type` resolved to."""
        return "classes" if self.target.kind == "two classes" else self.target.kind

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What was dropped, filled, clipped or pooled, and how the rows were split."""
        return build_cleaning_diagnostics(
            self.complete, self.features, self._dropped_counts, self.target_error_indices, self.informative_missing
        )

    @property
    def informative_missing(self) -> list[str]:
        """The numeric columns whose missing mask predicts the target and is not yet a feature."""
        names = [name for name, reason in self._reasons.items() if reason is None or reason.code == "mostly_missing"]
        informative_names = find_informative_missing(self.complete, names)
        return [name for name in informative_names if name not in self.settings.missing_indicators]

    @property
    def cell_changes(self) -> list[CellChange]:
        return find_cell_changes(self.complete, self.features, self.target_error_indices)

    @cached_property
    def cleaning_summary(self) -> str:
        """One sentence that counts what was read as missing, clipped, filled or dropped; empty if nothing was."""
        return summarize_changes(self.cell_changes, self.source.n_rows - self.n_rows)

    @property
    def notes(self) -> list[str]:
        return [format_diagnostic(diagnostic) for diagnostic in self.diagnostics]

    @property
    def summary(self) -> str:
        """The numbers of rows and columns that are used, dropped and set aside."""
        row_text = _format_subset_count(self.n_rows, self.source.n_rows, "row")
        if self.group_by is not None:
            # The splitter's description continues with the number of groups.
            row_text += self.splitter.describe_rows(self.complete).removeprefix(format_count(self.n_rows, "row"))
        column_text = _format_subset_count(len(self.features), len(self._reasons), "column")
        clauses = []
        if n_dropped := self.source.n_rows - self.n_rows:
            clauses.append(f"{format_count(n_dropped, 'row is', 'rows are')} dropped")
        if names := list(self.set_aside_reasons):
            is_short = len(names) <= 2 and len(format_names(names)) <= 40
            subject = format_names(names) if is_short else format_count(len(names), "column")
            clauses.append(f"{subject} {'is' if len(names) == 1 else 'are'} set aside")
        suffix = f"; {', and '.join(clauses)}" if clauses else ""
        return f"The methods use {row_text} and {column_text} to explain {quote_name(self.target.label)}{suffix}."

    def require_features(self) -> list[str]:
        if features := self.features:
            return features
        raise InputError(
            f"No column is left to explain {quote_name(self.target.name)}: the table has no other, or each was "
            "excluded or set aside.",
            "Include a column, or open a table with more columns.",
        )

    def __repr__(self) -> str:
        size = f"{format_count(self.n_rows, 'row')}, {format_count(len(self.features), 'feature')}"
        set_aside = [f"Set aside {quote_name(name)}: {reason}." for name, reason in self.set_aside.items()]
        return "\n".join([f"Study of {quote_name(self.target.label)}: {size}.", *set_aside, *self.notes])


def check_study(study: object) -> None:
    check_type("study", study, Study, "the result of `prepare(frame, target)`")


def _format_subset_count(count: int, total: int, noun: str) -> str:
    if count < total:
        return f"{count:,} of {format_count(total, noun)}"
    return f"all {format_count(total, noun)}" if total > 2 else format_count(total, noun)


def _check_column_names(cleaner: ColumnCleaner) -> None:
    settings, known_names = cleaner.settings, set(cleaner.names)
    policy_names = [name for name, _ in (*settings.missing_by_column, *settings.missing_codes_by_column)]
    role_names = [name for name in (settings.exposure, settings.group_by) if isinstance(name, str)]
    for name in (
        *settings.exclude,
        *settings.include,
        *settings.categorical,
        *settings.lock,
        *policy_names,
        *role_names,
    ):
        if name not in known_names:
            raise create_unknown_name_error(name, cleaner.names)
