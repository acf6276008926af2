"""The result of type inference for one column, and the locale conventions that inference uses."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from featsel_core.io.dtypes.dictionary import DictionaryColumn
from featsel_core.io.dtypes.missing_markers import STANDARD_MARKERS

type EventCode = Literal[
    "missing_markers", "marker_as_level", "invalid_cells", "mixed_types", "mixed_units", "units", "percentages",
    "leading_zeros", "long_integers", "padding", "merged_levels", "decimal_comma", "ambiguous_decimal",
    "conflicting_decimal", "ambiguous_date_order", "conflicting_date_order", "two_digit_years", "mixed_time_zones",
    "numeric_dates", "detection_limits", "flags", "choice_lists", "durations",
]  # fmt: skip
type LocaleOption = Literal["decimal", "day_first"]

# A number or date column may have this fraction of unparsable cells.
MAX_INVALID_FRACTION = 0.05


@dataclass(frozen=True)
class ColumnEvent:
    """An assumption or change in one column, which `reporting` merges with those of the same `code`."""

    code: EventCode
    values: tuple[str, ...] = ()
    row_index: int = 0  # of the first affected cell
    count: int = 0  # of affected cells


@dataclass(frozen=True)
class LocaleHints:
    """File-level conventions that resolve ambiguous values. None means unknown."""

    decimal: str | None = None
    day_first: bool | None = None
    separator: str | None = None


@dataclass
class ParsedColumn:
    values: Any = None  # None if the column is not of the attempted type
    events: list[ColumnEvent] = field(default_factory=list)
    decimal: str | None = None
    day_first: bool | None = None
    guessed_option: LocaleOption | None = None  # other columns may resolve it


def is_invalid_count_tolerated(invalid_count: int, valid_count: int) -> bool:
    max_count = max(1, MAX_INVALID_FRACTION * (valid_count + invalid_count))
    return invalid_count <= max_count and valid_count >= 3 * invalid_count


def create_invalid_event(
    code: EventCode, column: DictionaryColumn, is_invalid: np.ndarray, type_name: str
) -> ColumnEvent:
    """`is_invalid` is a mask over `column.values`."""
    row_index = int(is_invalid[column.codes].argmax())
    example = column.values[column.codes[row_index]].as_py()
    return ColumnEvent(code, (example, type_name), row_index, int(column.counts[is_invalid].sum()))


def create_marker_events(markers: list[str]) -> list[ColumnEvent]:
    nonstandard = tuple(marker for marker in markers if marker.casefold() not in STANDARD_MARKERS)
    return [ColumnEvent("missing_markers", nonstandard)] if nonstandard else []
