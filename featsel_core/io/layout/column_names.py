"""Assignment of unique column names."""

import re
import unicodedata

from featsel_core.base.formatting import format_count
from featsel_core.io.cells import format_truncated_names, strip_cell
from featsel_core.io.raw_table import RawTable, is_empty_column
from featsel_core.io.table import ReadState


def assign_column_names(raw_table: RawTable, state: ReadState) -> list[str]:
    """Drop the empty unnamed columns of `raw_table`, and return a unique name for each remaining column."""
    originals = [_normalize_name(name) for name in raw_table.header or [""] * len(raw_table.columns)]
    kept_indices = [
        index for index, name in enumerate(originals) if name or not is_empty_column(raw_table.columns[index])
    ]
    if dropped_count := len(originals) - len(kept_indices):
        subject = format_count(dropped_count, "empty column without a name was", "empty columns without names were")
        state.add_diagnostic("empty_columns", t"{subject} left out.")
    raw_table.columns = [raw_table.columns[index] for index in kept_indices]
    if raw_table.header is None:
        return [f"Column {number}" for number in range(1, len(kept_indices) + 1)]
    originals = [originals[index] for index in kept_indices]
    reserved, seen = set(originals), {""}
    names = []
    for index, name in enumerate(originals):
        names.append(_make_unique_name(name or f"Unnamed: {index}", reserved) if name in seen else name)
        seen.add(name)
        reserved.add(names[-1])
    if duplicates := [new for old, new in zip(originals, names, strict=True) if old and old != new]:
        state.add_diagnostic(
            "duplicate_names",
            t"Columns that repeat a name were renamed to {format_truncated_names(duplicates)}.",
            duplicates,
        )
    if unnamed := [new for old, new in zip(originals, names, strict=True) if not old]:
        subject = "A column" if len(unnamed) == 1 else "Columns"
        state.add_diagnostic(
            "unnamed_columns", t"{subject} without a name became {format_truncated_names(unnamed)}.", unnamed
        )
    return names


def _normalize_name(name: str) -> str:
    return re.sub(r"(?<!\s)\s*[\r\n\xa0]\s*", " ", unicodedata.normalize("NFC", strip_cell(name)))


def _make_unique_name(name: str, reserved: set[str]) -> str:
    candidate, suffix = name, 1
    while candidate in reserved:
        suffix += 1
        candidate = f"{name} ({suffix})"
    return candidate
