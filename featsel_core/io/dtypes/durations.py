"""Parsing of durations, written as h:mm:ss or mm:ss, into seconds."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.io.dtypes.column import (
    ColumnEvent,
    LocaleHints,
    ParsedColumn,
    create_invalid_event,
    create_marker_events,
    is_invalid_count_tolerated,
)
from featsel_core.io.dtypes.dictionary import DictionaryColumn, Patterns
from featsel_core.io.dtypes.missing_markers import ALL_MARKERS

DURATION = re.compile(r"(?P<sign>-?)(?P<first>[0-9]{1,6})(?P<middle>:[0-9]{2})?:(?P<last>[0-9]{2}(?:[.,][0-9]{1,9})?)")


def parse_durations(column: DictionaryColumn, patterns: Patterns, _hints: LocaleHints) -> ParsedColumn:
    fields = pc.extract_regex(patterns.values, f"^{DURATION.pattern}$")
    sign, first, middle, last = (pc.struct_field(fields, name).fill_null("") for name in DURATION.groupindex)
    has_hours = pc.not_equal(middle, "").to_numpy(zero_copy_only=False)
    leading, minutes, seconds = map(_convert_field, (first, pc.utf8_ltrim(middle, ":"), last))
    is_valid = fields.is_valid().to_numpy(zero_copy_only=False) & (minutes < 60) & (seconds < 60)
    markers = {index: text for index, text in enumerate(patterns.texts) if text.casefold() in ALL_MARKERS}
    is_invalid = ~(is_valid | patterns.get_value_mask(markers))
    if not is_invalid_count_tolerated(column.counts[is_invalid].sum(), column.counts[is_valid].sum()):
        return ParsedColumn()

    exceeds_day = (leading >= 24) & (leading + minutes + seconds > 24)  # 24:00 is a clock time
    has_fraction = ~has_hours & (seconds % 1 > 0)
    is_timed = is_valid & has_hours
    is_padded = pc.binary_length(first).to_numpy() > 1
    if not (is_valid & (exceeds_day | has_fraction)).any() and _are_clock_times(
        leading[is_timed], seconds[is_timed], is_padded[is_timed]
    ):
        return ParsedColumn()

    totals = np.where(has_hours, 3600 * leading + 60 * minutes, 60 * leading) + seconds
    totals = np.where(is_valid, np.where(pc.equal(sign, "-"), -totals, totals).round(9), np.nan)
    index = int(is_valid.argmax())
    events = [ColumnEvent("durations", (column.values[index].as_py(), f"{totals[index]:.12g}"))]
    events += create_marker_events(list(markers.values()))
    if is_invalid.any():
        events.append(create_invalid_event("invalid_cells", column, is_invalid, "duration"))
    is_integral = is_valid.all() and not (totals % 1).any()
    return ParsedColumn((totals.astype(np.int64) if is_integral else totals)[column.codes], events)


def _convert_field(digits: pa.Array) -> np.ndarray:
    return pc.utf8_lpad(pc.replace_substring(digits, ",", "."), 1, "0").cast(pa.float64()).to_numpy()


def _are_clock_times(hours: np.ndarray, seconds: np.ndarray, is_padded: np.ndarray) -> bool:
    """Clock times are whole minutes, or have two-digit hours in the daytime. The arguments cover the h:mm:ss cells."""
    return not seconds.any() or bool(is_padded.all() and (hours.min() >= 6 or hours.max() >= 12))
