"""Type inference for every column, based on all its cells."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.io.dtypes.annotations import match_annotated_number
from featsel_core.io.dtypes.categorical import parse_levels
from featsel_core.io.dtypes.column import ColumnEvent, LocaleHints, LocaleOption, ParsedColumn
from featsel_core.io.dtypes.date_format import match_date_format
from featsel_core.io.dtypes.dates import parse_dates, parse_numeric_dates
from featsel_core.io.dtypes.dictionary import DictionaryColumn, Patterns, encode_column, extract_patterns
from featsel_core.io.dtypes.durations import DURATION, parse_durations
from featsel_core.io.dtypes.missing_markers import ALL_MARKERS
from featsel_core.io.dtypes.number_format import match_number_format
from featsel_core.io.dtypes.numbers import EXACT_INTEGER_LIMIT, parse_numbers
from featsel_core.io.dtypes.plain_values import convert_to_numpy, parse_plain_values
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

# With fewer rows, the overhead of threads exceeds the time to parse a column.
_MIN_PARALLEL_ROWS = 20_000

type Parser = Callable[[DictionaryColumn, Patterns, LocaleHints], ParsedColumn]


def parse_columns(
    raw_table: RawTable, names: list[str], state: ReadState, context: ExecutionContext
) -> list[ParsedColumn]:
    requested = LocaleHints(state.requested.decimal, state.requested.day_first, state.resolved.separator)

    def parse_first_pass(index: int, _context: ExecutionContext) -> ParsedColumn:
        column = _parse_column(raw_table.columns[index], names[index], requested)
        if raw_table.decimal and pa.types.is_floating(raw_table.columns[index].type):
            column.decimal = raw_table.decimal
        return column

    max_workers = None if raw_table.row_count >= _MIN_PARALLEL_ROWS else 1
    columns = list(
        context.map_parallel(parse_first_pass, range(len(names)), "Reading the columns", max_workers=max_workers)
    )

    unambiguous = [column for column in columns if not column.guessed_option]
    inferred = LocaleHints(
        _resolve_option("decimal", requested, unambiguous),
        _resolve_option("day_first", requested, unambiguous),
        requested.separator,
    )
    for index, column in enumerate(columns):
        if _is_guess_resolved(column, requested, inferred):
            columns[index] = _parse_column(raw_table.columns[index], names[index], inferred)
    state.resolve_settings(
        decimal=_resolve_option("decimal", inferred, columns), day_first=_resolve_option("day_first", inferred, columns)
    )
    for column in columns:
        column.events[:0] = _create_locale_events(column, requested)
    return columns


def _resolve_option(option: LocaleOption, hints: LocaleHints, columns: list[ParsedColumn]) -> Any:
    """Return the value of `option` in `hints`, else its most common value in `columns`, else None."""
    if (value := getattr(hints, option)) is not None:
        return value
    counts = Counter(getattr(column, option) for column in columns)
    del counts[None]
    return counts.most_common(1)[0][0] if counts else None


def _is_guess_resolved(column: ParsedColumn, requested: LocaleHints, inferred: LocaleHints) -> bool:
    """Whether the other columns determine the option that `column` guessed."""
    option = column.guessed_option
    if not option or getattr(inferred, option) == getattr(requested, option):
        return False
    # In a comma-separated file, one column with “1,5” is too little evidence to read every 1.234 as 1234.
    codes = {event.code for event in column.events}
    is_plain_float = option == "decimal" and codes.isdisjoint({"ambiguous_decimal", "choice_lists"})
    return not (is_plain_float and requested.separator == inferred.decimal == ",")


def _create_locale_events(column: ParsedColumn, requested: LocaleHints) -> list[ColumnEvent]:
    if {column.decimal, requested.decimal} == {".", ","}:
        return [ColumnEvent("conflicting_decimal", (str(column.decimal),))]
    if {column.day_first, requested.day_first} == {True, False}:
        return [ColumnEvent("conflicting_date_order", ("day" if column.day_first else "month",))]
    return [ColumnEvent("decimal_comma")] if column.decimal == "," and not requested.decimal else []


def _parse_column(cells: pa.ChunkedArray, name: str, hints: LocaleHints) -> ParsedColumn:
    column = _parse_strings(cells, hints) if pa.types.is_string(cells.type) else _convert_typed_cells(cells)
    if isinstance(column.values, np.ndarray) and column.values.dtype.kind in "if":
        dates = parse_numeric_dates(name, column.values)
        if dates.values is not None:
            return ParsedColumn(dates.values, column.events + dates.events)
    return column


def _convert_typed_cells(cells: pa.ChunkedArray) -> ParsedColumn:
    if pa.types.is_integer(cells.type) and cells.null_count < len(cells):
        minimum, maximum = pc.min_max(cells).as_py().values()
        if max(-minimum, maximum) >= (EXACT_INTEGER_LIMIT if cells.null_count else 2**63):
            return ParsedColumn(
                parse_levels(encode_column(cells.cast(pa.string()))).values, [ColumnEvent("long_integers")]
            )
        cells = cells.cast(pa.int64())
    return ParsedColumn(convert_to_numpy(cells))


def _parse_strings(cells: pa.ChunkedArray, hints: LocaleHints) -> ParsedColumn:
    attempt = parse_plain_values(cells)
    if attempt.values is not None:
        return attempt
    encoded = encode_column(cells)
    if parser := _select_parser(encoded):
        attempt = parser(encoded, extract_patterns(encoded), hints)
        if attempt.values is not None:
            return attempt
    column = parse_levels(encoded)
    column.events += attempt.events
    column.guessed_option = attempt.guessed_option
    return column


def _select_parser(column: DictionaryColumn) -> Parser | None:
    """Classify a sample of values, so that a text column skips number and date parsing."""
    sample = [value for value in column.sample_values(24) if value.casefold() not in ALL_MARKERS]
    matches: dict[Parser, list[str]] = {
        parse_numbers: [value for value in sample if match_number_format(value) or match_annotated_number(value)],
        parse_dates: [value for value in sample if match_date_format(value)],
        parse_durations: [value for value in sample if DURATION.fullmatch(value)],
    }
    matched = [*values for values in matches.values()]
    if not matched or (5 * len(matched) < len(sample) and sample[-1] not in matched):
        return None
    return max(matches, key=lambda parser: len(matches[parser]))
