"""The table of the cells that cleaning changed, and the settings that undo each kind of change."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_count
from featsel_core.profiling.suggestion import Suggestion
from featsel_core.study.cell_changes import CellChange
from featsel_core.study.settings import MissingPolicy
from featsel_core.study.study import Study
from featsel_core.study.variables import Numeric

MAX_LISTED_CELLS = 1_000


def tabulate_changes(study: Study, changes: Sequence[CellChange], max_count: int = MAX_LISTED_CELLS) -> pd.DataFrame:
    """Return the first `max_count` cells, with gross errors first and missing values last."""
    parts, remaining_count = [], max_count
    for change in sorted(changes, key=lambda change: change.cause == "missing"):
        indices = change.table_indices[:remaining_count]
        remaining_count -= len(indices)
        cells = {
            "row": study.source.frame.index[indices].to_flat_index(),
            "column": change.column,
            "original": _get_original_values(study, change.column, indices),
            "cause": change.cause,
            "action": change.action,
            "used": np.nan if change.action == "row dropped" else _get_used_values(study, change.column, indices),
        }
        parts.append(pd.DataFrame(cells))
        if not remaining_count:
            break
    return pd.concat(parts, ignore_index=True)


def suggest_reversals(study: Study, changes: Sequence[CellChange]) -> list[Suggestion]:
    """Return, for each kind of change in `changes`, its count and the settings that undo it."""
    suggestions = []
    if outlier_count := sum(len(change.table_indices) for change in changes if change.cause != "missing"):
        text = (
            f"{format_count(outlier_count, 'value is', 'values are')} read as missing, far beyond all the others."
            if study.settings.outliers == "auto"
            else f"{format_count(outlier_count, 'value lies', 'values lie')} beyond the fences."
        )
        suggestions.append(Suggestion(text, "Keep these values", {"outliers": "keep"}))
    if filled := [change for change in changes if change.action == "filled"]:
        count = sum(len(change.table_indices) for change in filled)
        text = f"{format_count(count, 'missing value is', 'missing values are')} filled."
        suggestions.append(Suggestion(text, "Drop their rows", _replace_policies(study, filled, "drop")))
    cleaner = study.complete.cleaner
    # A row that another column dropped is not dropped for this one's missing value.
    filled_names = {change.column for change in filled}
    if dropped := [
        change
        for change in changes
        if change.cause == "missing"
        and change.column not in filled_names
        and cleaner.get_missing_policy(change.column) in ("auto", "drop")
    ]:
        count = len(np.unique(np.concatenate([change.table_indices for change in dropped])))
        text = f"{format_count(count, 'row')} with a missing value {'is' if count == 1 else 'are'} dropped."
        suggestions.append(Suggestion(text, "Keep these rows", _replace_policies(study, dropped, "regression")))
    return suggestions


def _replace_policies(study: Study, changes: Sequence[CellChange], policy: MissingPolicy) -> dict[str, object]:
    policies = dict(study.settings.missing_by_column)
    for change in changes:
        # A categorical column keeps its rows with a level for blanks.
        policies[change.column] = policy if policy == "drop" or study.complete.is_numeric(change.column) else "auto"
    return {"missing_by_column": policies}


def _get_original_values(study: Study, name: str, table_indices: np.ndarray) -> np.ndarray:
    if name in study.source:
        variable, indices = study.source.get_column(name), table_indices
    else:
        variable, indices = study.complete.cleaner.get_original(name), _find_eligible_indices(study, table_indices)
    return variable.values[indices] if isinstance(variable, Numeric) else np.full(len(indices), np.nan)


def _get_used_values(study: Study, name: str, table_indices: np.ndarray) -> np.ndarray | float:
    if not study.complete.is_numeric(name):
        return study.complete.cleaner.get_cleaned(name).fill_value
    return study.imputer.get_filled(name).values[_find_eligible_indices(study, table_indices)]


def _find_eligible_indices(study: Study, table_indices: np.ndarray) -> np.ndarray:
    eligible_indices = study.complete.cleaner.rows.indices
    return table_indices if eligible_indices is None else np.searchsorted(eligible_indices, table_indices)
