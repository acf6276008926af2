"""Parsing of date columns in any supported format."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

import numpy as np
import pyarrow.compute as pc

from featsel_core.io.dtypes.column import (
    ColumnEvent,
    LocaleHints,
    ParsedColumn,
    create_invalid_event,
    create_marker_events,
    is_invalid_count_tolerated,
)
from featsel_core.io.dtypes.date_format import MONTH_NUMBERS, match_date_format
from featsel_core.io.dtypes.dictionary import DictionaryColumn, Patterns, get_string_buffers
from featsel_core.io.dtypes.missing_markers import ALL_MARKERS

_DATE_DTYPE = "datetime64[us]"
_NAT = np.datetime64("NaT", "us")
# As in POSIX, a two-digit year from _PIVOT_YEAR on is 19xx.
_PIVOT_YEAR = 69
_DIGIT_FIELDS = frozenset(
    {"year", "month", "day", "first", "next", "hour", "minute", "second", "fraction", "zone_hour", "zone_minute"}
)
_DATE_COLUMN_NAME = re.compile(r"(?<![a-zA-Z])(?i:date|fecha)(?![a-z])|Date(?![a-z])|(?i:datum)|일자|날짜|일시")
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")

type DateFields = defaultdict[str, np.ndarray]  # an integer for each distinct value; 0 where the field is absent


def parse_dates(column: DictionaryColumn, patterns: Patterns, hints: LocaleHints) -> ParsedColumn:
    matches = {index: match for index, text in enumerate(patterns.texts) if (match := match_date_format(text))}
    if not matches:
        return ParsedColumn()
    fields = _extract_fields(matches, patterns)
    build_timestamps = cache(partial(_build_timestamps, fields))
    result = _infer_date_order(fields, build_timestamps, column, hints)
    dates = build_timestamps(bool(result.day_first))
    markers = {index: text for index, text in enumerate(patterns.texts) if text.casefold() in ALL_MARKERS}
    is_date = ~np.isnat(dates)
    is_invalid = ~(is_date | patterns.get_value_mask(markers))
    if is_invalid.any():  # MySQL writes a missing date as 0000-00-00
        is_invalid &= ~pc.starts_with(patterns.values, "0000-00-00").to_numpy(zero_copy_only=False)
    valid_count, invalid_count = column.counts[is_date].sum(), column.counts[is_invalid].sum()
    if (is_invalid & (fields["has_no_day"] > 0)).any():  # 2012-13 is a season, which makes 2010-11 one too
        return ParsedColumn()
    if not is_invalid_count_tolerated(invalid_count, valid_count):
        is_mostly_valid = valid_count >= invalid_count
        return ParsedColumn(
            events=[create_invalid_event("mixed_types", column, is_invalid, "date")] if is_mostly_valid else []
        )

    utc_offsets = fields["zone_sign"] * (60 * fields["zone_hour"] + fields["zone_minute"])
    if np.ptp(utc_offsets[is_date]):
        dates -= utc_offsets.astype("timedelta64[m]")
        result.events.append(ColumnEvent("mixed_time_zones"))
    result.values = dates[column.codes]
    result.events += create_marker_events(list(markers.values()))
    if invalid_count:
        result.events.append(create_invalid_event("invalid_cells", column, is_invalid, "date"))
    if (has_short_year := is_date & (fields["has_short_year"] > 0)).any():
        index = int(has_short_year.argmax())
        result.events.append(ColumnEvent("two_digit_years", (column.values[index].as_py(), _format_date(dates[index]))))
    return result


def parse_numeric_dates(name: str, numbers: np.ndarray) -> ParsedColumn:
    """Parse YYYYMMDD integers and spreadsheet serial numbers, if the column's `name` indicates a date."""
    if not _DATE_COLUMN_NAME.search(name) or not (is_finite := np.isfinite(numbers)).any():
        return ParsedColumn()
    values = numbers[is_finite]
    dates = np.full(len(numbers), _NAT)
    if 19000101 <= values.min() <= values.max() <= 21001231 and not (values % 1).any():
        integers = values.astype(np.int64)
        dates[is_finite] = _build_dates(integers // 10000, integers // 100 % 100, integers % 100)
    elif 32874 <= values.min() <= values.max() <= 54789 and "to date" not in name.lower().replace(
        "_", " "
    ):  # 1990-2049
        dates[is_finite] = _SPREADSHEET_EPOCH + np.rint(values * 86400).astype("timedelta64[s]")
    if np.isnat(dates[is_finite]).any():
        return ParsedColumn()
    return ParsedColumn(dates, [ColumnEvent("numeric_dates", (f"{values[0]:.12g}", _format_date(dates[is_finite][0])))])


def _extract_fields(matches: dict[int, re.Match[str]], patterns: Patterns) -> DateFields:
    """Values with the same pattern have each field at the same byte offset, so digits are read from the buffer."""
    offsets, data = get_string_buffers(patterns.values)
    fields: DateFields = defaultdict(lambda: np.zeros(len(patterns.values), np.int32))
    value_indices = patterns.group_value_indices()
    for pattern_index, match in matches.items():
        indices = value_indices[pattern_index]
        starts = offsets[indices].astype(np.intp)
        groups = {name: text for name, text in match.groupdict().items() if text}
        for name in groups.keys() & _DIGIT_FIELDS:
            start = len(match.string[: match.start(name)].encode())
            length = min(len(groups[name]), 6)
            numbers = np.zeros(len(indices), np.int32)
            for position in range(length):
                numbers = 10 * numbers + (data[start + position :].take(starts) - ord("0"))
            fields[name][indices] = numbers * 10 ** (6 - length) if name == "fraction" else numbers
        for name, value in _get_constant_fields(groups).items():
            if value:
                fields[name][indices] = value
    return fields


def _get_constant_fields(groups: dict[str, str]) -> dict[str, int]:
    """Return the fields that are equal for all values of a pattern."""
    meridiem = (groups.get("meridiem") or groups.get("meridiem_prefix") or "").strip().lower()
    has_no_day = "day" not in groups and "first" not in groups
    return {
        "month": MONTH_NUMBERS[groups["name"].lower()] if "name" in groups else 0,
        "day": has_no_day,
        "has_no_day": has_no_day,
        "needs_order": "first" in groups,
        "is_dotted": groups.get("mark") == ".",
        "has_short_year": len(groups["year"]) == 2,
        "is_12_hour": bool(meridiem),
        "is_pm": meridiem in ("p", "오후"),
        "zone_sign": {"+": 1, "-": -1}.get(groups.get("zone_sign", ""), 0),
    }


def _infer_date_order(
    fields: DateFields, build_timestamps: Callable[[bool], np.ndarray], column: DictionaryColumn, hints: LocaleHints
) -> ParsedColumn:
    """Set `day_first` to the order with fewer invalid dates, else to `hints.day_first`, else to a guess."""
    needs_order = fields["needs_order"] > 0
    if not needs_order.any():
        return ParsedColumn()
    dmy, mdy = build_timestamps(True), build_timestamps(False)
    dmy_invalid_count, mdy_invalid_count = (column.counts[np.isnat(dates)].sum() for dates in (dmy, mdy))
    if dmy_invalid_count != mdy_invalid_count:
        return ParsedColumn(day_first=bool(dmy_invalid_count < mdy_invalid_count))
    if hints.day_first is not None:
        return ParsedColumn(day_first=hints.day_first)
    is_valid = ~np.isnat(dmy) & ~np.isnat(mdy)
    day_first = bool(fields["is_dotted"].any()) or _guess_day_first(dmy[is_valid], mdy[is_valid], hints)
    result = ParsedColumn(day_first=day_first, guessed_option="day_first")
    if (is_ambiguous := needs_order & is_valid & (dmy != mdy)).any():
        index = int(is_ambiguous.argmax())
        alternatives = (_format_date(dates[index]) for dates in ((dmy, mdy) if day_first else (mdy, dmy)))
        result.events.append(ColumnEvent("ambiguous_date_order", (column.values[index].as_py(), *alternatives)))
    return result


def _guess_day_first(dmy: np.ndarray, mdy: np.ndarray, hints: LocaleHints) -> bool:
    """Prefer the order in which the dates are monotonic, then the one with more regular intervals."""
    intervals = [np.diff(dates).astype("timedelta64[D]").astype(np.int64) for dates in (dmy, mdy)]
    is_dmy_sorted, is_mdy_sorted = (bool((days >= 0).all() or (days <= 0).all()) for days in intervals)
    if is_dmy_sorted != is_mdy_sorted:
        return is_dmy_sorted
    if is_dmy_sorted and len(intervals[0]) > 12:
        return bool(np.ptp(intervals[0]) < np.ptp(intervals[1]))
    return hints.separator == ";"


def _build_timestamps(fields: DateFields, day_first: bool) -> np.ndarray:
    year, hour, minute, second = (fields[name] for name in ("year", "hour", "minute", "second"))
    year = year + fields["has_short_year"] * np.where(year < _PIVOT_YEAR, 2000, 1900)
    day_field, month_field = ("first", "next") if day_first else ("next", "first")
    hour = np.where(fields["is_12_hour"] * (hour <= 12), hour % 12 + 12 * fields["is_pm"], hour)
    seconds = 3600 * hour + 60 * minute + second
    dates = _build_dates(year, fields["month"] + fields[month_field], fields["day"] + fields[day_field])
    dates[(minute > 59) | (second > 60) | (seconds > 86400)] = _NAT
    return dates + (seconds.astype(np.int64) * 10**6 + fields["fraction"]).astype("timedelta64[us]")


def _build_dates(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Return NaT where `year`, `month` and `day` are not a calendar date."""
    # NumPy converts months to days slowly, so only the range of months that occur is converted.
    is_valid = (year >= 1000) & (month >= 1) & (month <= 12)
    months = np.where(is_valid, 12 * (year - 1970) + month - 1, 0)
    first_month = months.min()
    month_starts = np.arange(first_month, months.max() + 2).astype("datetime64[M]").astype(_DATE_DTYPE).view(np.int64)
    indices = (months - first_month).astype(np.intp)
    dates = month_starts[indices] + (day.astype(np.int64) - 1) * 86_400 * 10**6
    return np.where(is_valid & (day >= 1) & (dates < month_starts[indices + 1]), dates.view(_DATE_DTYPE), _NAT)


def _format_date(timestamp: np.datetime64) -> str:
    return f"{timestamp.astype('datetime64[D]').item():%d %B %Y}".lstrip("0")
