"""The profile of a table: one row of statistics per column, and cleaning suggestions."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from featsel_core.base.diagnostics import format_diagnostic
from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.roles import get_roles
from featsel_core.profiling.suggestion import Suggestion
from featsel_core.profiling.suggestions import suggest_cleaning
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.study.roles import SetAsideReason, collect_set_aside_reasons

# With fewer rows, the thread overhead exceeds the gain.
_MIN_PARALLEL_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class TableProfile:
    # One row per column: column, type, role, missing (a fraction), distinct, histogram, strength, why_set_aside.
    table: pd.DataFrame
    # The short form of why_set_aside, by column name.
    set_aside_labels: dict[str, str]
    suggestions: tuple[Suggestion, ...]
    summary: str
    notes: list[str]

    def rank_columns(self) -> list[str]:
        """Return the non-target columns by descending strength; ties and NaN keep the file order."""
        features = self.table[self.table["role"] != "target"]
        return features.sort_values("strength", ascending=False, kind="stable")["column"].tolist()

    def __repr__(self) -> str:
        table = self.table.drop(columns="histogram").to_string(index=False, max_rows=60, float_format="{:.3f}".format)
        return "\n".join([self.summary, table, *self.notes, *(suggestion.text for suggestion in self.suggestions)])


def profile_table(profiler: ColumnProfiler, context: ExecutionContext = DEFAULT_CONTEXT) -> TableProfile:
    names, study, row_count = profiler.names, profiler.study, profiler.source.n_rows

    def describe_column(name: str, _context: ExecutionContext) -> tuple[str, float, int, tuple[int, ...], float]:
        summary = profiler.get_summary(name)
        return (
            profiler.get_kind(name),
            summary.missing_fraction,
            summary.distinct_count,
            summary.histogram,
            profiler.get_association(name),
        )

    max_workers = None if row_count >= _MIN_PARALLEL_ROWS else 1
    rows = list(context.map_parallel(describe_column, names, "Looking at the columns", max_workers=max_workers))
    reasons = _get_set_aside_reasons(profiler)
    table = pd.DataFrame(rows, columns=["type", "missing", "distinct", "histogram", "strength"])
    table.insert(0, "column", names)
    table.insert(2, "role", get_roles(profiler, reasons))
    table["why_set_aside"] = [format_diagnostic(reasons[name]) if name in reasons else "" for name in names]
    labels = {name: reason.label for name, reason in reasons.items()}
    size_summary = (
        f"The table has {format_count(row_count, 'row')} and {format_count(len(profiler.source.names), 'column')}."
    )
    if study is None:
        return TableProfile(table, labels, tuple(suggest_cleaning(profiler)), size_summary, [])
    return TableProfile(table, labels, tuple(suggest_cleaning(profiler)), study.summary, study.notes)


def _get_set_aside_reasons(profiler: ColumnProfiler) -> Mapping[str, SetAsideReason]:
    if profiler.study is not None:
        return profiler.study.set_aside_reasons
    try:
        return collect_set_aside_reasons(profiler.eligible)
    except InputError:
        # `prepare` raised the same error, and its caller reports it.
        return {}
