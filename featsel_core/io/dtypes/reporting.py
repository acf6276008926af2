"""Conversion of column events to diagnostics. Columns with the same event code share one diagnostic."""

from collections import defaultdict
from string.templatelib import Template

from featsel_core.base.formatting import format_count, quote_name
from featsel_core.io.cells import format_excerpt, format_truncated_names, truncate_text
from featsel_core.io.dtypes.column import ColumnEvent, EventCode, ParsedColumn
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState

# These codes get a diagnostic per column, for the first _MAX_DETAILED_COLUMNS columns.
_DETAILED_CODES = ("invalid_cells", "mixed_types", "mixed_units", "detection_limits", "flags")
_MAX_DETAILED_COLUMNS = 10


def report_column_events(columns: dict[str, ParsedColumn], raw_table: RawTable, state: ReadState) -> None:
    events_by_code: dict[EventCode, dict[str, ColumnEvent]] = defaultdict(dict)
    for name, column in columns.items():
        for event in column.events:
            events_by_code[event.code][name] = event
    for code, events in events_by_code.items():
        for name in list(events)[:_MAX_DETAILED_COLUMNS] if code in _DETAILED_CODES else ():
            state.add_diagnostic(code, _build_column_message(name, events.pop(name), raw_table), [name])
        if events:
            state.add_diagnostic(code, _build_shared_message(code, events), events)


def _build_column_message(name: str, event: ColumnEvent, raw_table: RawTable) -> Template:
    column = quote_name(truncate_text(name))
    if event.code == "mixed_units":
        units = format_truncated_names(event.values)
        return t"{column} was kept as text, because it mixes {units:cell}. Give it one unit."
    cell, type_name = event.values
    example = t"{format_excerpt([cell]):cell} on {raw_table.format_location([event.row_index])}"
    if event.code == "detection_limits":
        subject = format_count(event.count, "value beyond a limit was", "values beyond a limit were")
        return t"In {column}, {subject} read as the limit, such as {example}."
    if event.code == "flags":
        subject = format_count(event.count, "number was read without its", "numbers were read without their")
        return t"In {column}, {subject} flag, such as {example}."
    problem = t"{example} is not a {type_name}"
    if event.count > 1:
        problem = t"{format_count(event.count, 'cell')}, such as {example}, are not {type_name}s"
    if event.code == "invalid_cells":
        return t"In {column}, {problem}, and {'was' if event.count == 1 else 'were'} read as missing."
    return t"{column} was kept as text, because {problem}."


def _build_shared_message(code: EventCode, events: dict[str, ColumnEvent]) -> Template:
    """An example comes from the first column in `events`; `all_values` lists the values of every column."""
    columns = format_truncated_names(events)
    values = [truncate_text(value) for value in next(iter(events.values())).values]
    example = quote_name(values[0]) if values else ""
    all_values = format_truncated_names(dict.fromkeys([*event.values for event in events.values()]))
    match code:
        case "decimal_comma":
            return t"Numbers were read with a decimal comma, as in 1.234,5, in {columns}."
        case "conflicting_decimal":
            return t"The numbers in {columns} make sense only with {example} as the decimal mark, and were read so."
        case "conflicting_date_order":
            return t"The dates in {columns} make sense only with the {values[0]} first, and were read so."
        case "ambiguous_decimal" | "ambiguous_date_order":
            # The example is not marked as cell text: without it, the reader of a report cannot check the guess.
            noun, (_, chosen, other) = "value" if code == "ambiguous_decimal" else "date", values
            return t"In {columns}, a {noun} such as {example} could be {chosen} or {other}. It was read as {chosen}."
        case "two_digit_years":
            return t"In {columns}, years have two digits: {example:cell} was read as {values[1]:cell}."
        case "numeric_dates":
            return t"The numbers in {columns} were read as dates: {values[0]:cell} is {values[1]:cell}."
        case "durations":
            return t"The durations in {columns} were read as seconds: {example:cell} is {values[1]:cell}."
        case "choice_lists":
            return t"Cells such as {example:cell} were read as lists of options, not as numbers, in {columns}."
        case "detection_limits":
            return t"Values beyond a limit were also read as the limit in {columns}."
        case "flags":
            return t"Numbers were also read without their flag in {columns}."
        case "mixed_time_zones":
            return t"The times in {columns} have several time zones, and were converted to UTC."
        case "missing_markers":
            return t"Cells with {all_values:cell} were read as missing in {columns}."
        case "marker_as_level":
            return t"In {columns}, {all_values:cell} was kept as a level, because it fits the other levels."
        case "percentages":
            return t"Percentages were read as shares (50% is 0.5) in {columns}."
        case "units":
            return t"The numbers in {columns} were read without their {all_values:cell}."
        case "leading_zeros":
            return t"Codes with leading zeros, such as {example:cell}, were kept as text in {columns}."
        case "long_integers":
            return t"Whole numbers too long to calculate with were kept as text, with all their digits, in {columns}."
        case "padding":
            return t"Spaces around the text were removed in {columns}."
        case "merged_levels":
            return (
                t"Spellings of one level were merged in {columns}: {example:cell} became {quote_name(values[1]):cell}."
            )
        case "invalid_cells":
            return t"Stray text was also read as missing in {columns}."
        case "mixed_types":
            return t"A mix of values and words was also kept as text in {columns}."
        case "mixed_units":
            return t"Numbers in several units were also kept as text in {columns}."
