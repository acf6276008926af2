"""Recognition of multiple-choice answers such as “2,4”, which resemble numbers with a decimal comma."""

import re
from collections.abc import Iterable
from itertools import pairwise

from featsel_core.io.dtypes.column import ColumnEvent, LocaleHints, ParsedColumn
from featsel_core.io.dtypes.dictionary import DictionaryColumn, Patterns
from featsel_core.io.dtypes.missing_markers import ALL_MARKERS

_OPTIONS = re.compile(r"(?:0|[1-9][0-9]?)(?:, ?[1-9][0-9]?)*")
# Without a decimal point elsewhere in the file, fewer distinct lists can be ascending by chance.
_MIN_DISTINCT_LISTS = 3


def are_ascending_options(cells: Iterable[str]) -> bool:
    return all(
        _OPTIONS.fullmatch(cell) and all(left < right for left, right in pairwise(map(int, cell.split(","))))
        for cell in cells
        if cell.casefold() not in ALL_MARKERS
    )


def match_choice_lists(column: DictionaryColumn, patterns: Patterns, hints: LocaleHints) -> ParsedColumn | None:
    """Return None if the cells cannot be lists. Otherwise the result has an event if they are taken as lists."""
    texts = [text for text in patterns.texts if text.casefold() not in ALL_MARKERS]
    if not (any("," in text for text in texts) and all(map(_OPTIONS.fullmatch, texts))):
        return None
    if not are_ascending_options(value.as_py() for value in patterns.values):
        return None
    lists = [value for value in column.values.to_pylist() if "," in value]
    events = [ColumnEvent("choice_lists", (lists[0],))]
    if any(text.count(",") > 1 or " " in text for text in texts):
        return ParsedColumn(events=events)
    has_single_options = any("," not in text for text in texts)
    if hints.decimal == "," or not has_single_options or all(value.endswith(",5") for value in lists):  # half steps
        return None
    is_list = hints.decimal == "." or (hints.separator in (",", None) and len(lists) >= _MIN_DISTINCT_LISTS)
    return ParsedColumn(events=events if is_list else [], guessed_option=None if hints.decimal else "decimal")
