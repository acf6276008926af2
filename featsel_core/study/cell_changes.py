"""The cells that cleaning read as missing, clipped or filled, or whose rows it dropped."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featsel_core.base.formatting import format_count
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

type Cause = Literal["gross error", "outlier", "missing"]
type Action = Literal["row dropped", "filled", "clipped"]


@dataclass(frozen=True, eq=False)
class CellChange:
    """The cells of one column that have the same cause and action."""

    column: str
    cause: Cause
    action: Action
    # Ascending positional indices in the table.
    table_indices: np.ndarray


def find_cell_changes(view: View, features: Sequence[str], target_error_indices: np.ndarray) -> list[CellChange]:
    """`view` is the study's complete view. The changes are ordered by column, after those of the target."""
    cleaner = view.cleaner
    table_indices = cleaner.rows.take_values(np.arange(cleaner.source.n_rows))
    is_retained = np.zeros(cleaner.rows.count, bool)
    is_retained[slice(None) if view.rows.indices is None else view.rows.indices] = True
    changes = [CellChange(view.target.name, "gross error", "row dropped", target_error_indices)]
    for name in features:
        for cause, indices in _find_affected_rows(view, name):
            retained_mask = is_retained[indices]
            action: Action = "clipped" if cause == "outlier" else "filled"
            changes.append(CellChange(name, cause, action, table_indices[indices[retained_mask]]))
            # A clipped value does not cause its row to be dropped.
            if cause != "outlier" or cleaner.settings.outliers == "drop":
                changes.append(CellChange(name, cause, "row dropped", table_indices[indices[~retained_mask]]))
    return [change for change in changes if len(change.table_indices)]


def summarize_changes(changes: Sequence[CellChange], dropped_count: int) -> str:
    """Return one sentence with the total counts, or an empty string if cleaning changed nothing."""
    counts = Counter[str]()
    for change in changes:
        counts.update(dict.fromkeys((change.cause, change.action), len(change.table_indices)))
    clauses = [
        template.format(format_count(count, noun))
        for template, count, noun in (
            ("read {} as missing", counts["gross error"], "gross error"),
            ("clipped {}", counts["clipped"], "value"),
            ("filled {}", counts["filled"], "missing value"),
            ("dropped {}", dropped_count, "row"),
        )
        if count
    ]
    if not clauses:
        return ""
    return f"Cleaning {' and '.join(filter(None, [', '.join(clauses[:-1]), clauses[-1]]))}."


def _find_affected_rows(view: View, name: str) -> Iterator[tuple[Cause, np.ndarray]]:
    cleaner = view.cleaner
    cleaned = cleaner.get_cleaned(name)
    if cleaned.outlier_indices is not None:
        yield "gross error" if cleaner.settings.outliers == "auto" else "outlier", cleaned.outlier_indices
    # Otherwise a blank is a level, which changes no cell.
    is_handled = (
        isinstance(cleaned.variable, Numeric) or cleaner.column_policies.get(name) == "drop" or cleaned.n_filled
    )
    if is_handled and (original := cleaner.get_original(name)).n_missing:
        yield "missing", np.flatnonzero(original.missing_mask)
