"""Parsing of number columns with thousands separators, units, currencies and missing-value markers."""

import re
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.io.dtypes.annotations import AnnotatedNumber, find_annotated_numbers
from featsel_core.io.dtypes.choice_lists import match_choice_lists
from featsel_core.io.dtypes.column import (
    ColumnEvent,
    EventCode,
    LocaleHints,
    ParsedColumn,
    create_invalid_event,
    create_marker_events,
    is_invalid_count_tolerated,
)
from featsel_core.io.dtypes.dictionary import DictionaryColumn, Patterns
from featsel_core.io.dtypes.missing_markers import ALL_MARKERS
from featsel_core.io.dtypes.number_format import ACCOUNTING_ZERO, NumberFormat, match_number_format

# float64 represents every integer below this magnitude exactly.
EXACT_INTEGER_LIMIT = 2**53
# A column with at most this many distinct integers may be an ordinal scale or a code.
_MAX_ORDINAL_LEVELS = 30
_ZERO_PADDED = re.compile(r"0[0-9]+")

type Formats = dict[int, NumberFormat]  # by pattern index


def parse_numbers(column: DictionaryColumn, patterns: Patterns, hints: LocaleHints) -> ParsedColumn:
    lists = match_choice_lists(column, patterns, hints)
    if lists and lists.events:
        return lists
    texts = patterns.texts
    markers = {index: text for index, text in enumerate(texts) if text.casefold() in ALL_MARKERS}
    all_formats = {index: spec for index, text in enumerate(texts) if (spec := match_number_format(text))}
    if not all_formats:
        return ParsedColumn()
    annotated = find_annotated_numbers(patterns, all_formats)
    all_formats |= {index: number.spec for index, number in annotated.items()}
    unit, formats = _select_unit(all_formats, patterns)
    is_zero = patterns.get_value_mask(index for index, text in enumerate(texts) if ACCOUNTING_ZERO.fullmatch(text))
    is_number = patterns.get_value_mask(formats) | is_zero
    is_invalid = ~(is_number | patterns.get_value_mask(markers))
    is_integer = not any(spec.marks or spec.has_exponent for spec in formats.values())
    if is_integer and not unit and (padded := [index for index in formats if _ZERO_PADDED.fullmatch(texts[index])]):
        return ParsedColumn(events=[ColumnEvent("leading_zeros", (patterns.get_example(padded[0]),))])
    if _is_none_a_level(patterns):
        return ParsedColumn(events=[ColumnEvent("marker_as_level", ("None",))])
    if is_invalid.any() and not _can_coerce_invalid(column, is_number, is_invalid, is_integer):
        return ParsedColumn(events=_create_rejection_events(column, all_formats, is_number, is_invalid, is_integer))
    # A currency may be omitted from some cells, but two currencies are never on the same scale.
    if len({spec.unit for spec in all_formats.values() if spec.is_currency}) > 1:
        return ParsedColumn(events=[_create_mixed_units_event(all_formats)])

    result = _infer_decimal_mark(formats, patterns, hints)
    if lists:
        result.guessed_option = lists.guessed_option
    numbers = convert_values(formats, patterns, result.decimal or ".")
    if numbers is None:
        return ParsedColumn(events=[ColumnEvent("long_integers")])
    numbers[is_zero] = 0
    result.values = numbers[column.codes]
    result.events += create_marker_events(list(markers.values()))
    if is_invalid.any():
        result.events.append(create_invalid_event("invalid_cells", column, is_invalid, "number"))
    result.events += _create_annotation_events(column, patterns, {i: annotated[i] for i in formats if i in annotated})
    if units := {spec.unit for spec in formats.values()} - {""}:
        result.events.append(ColumnEvent("percentages") if unit == "%" else ColumnEvent("units", tuple(sorted(units))))
    return result


def _create_annotation_events(
    column: DictionaryColumn, patterns: Patterns, annotated: dict[int, AnnotatedNumber]
) -> list[ColumnEvent]:
    masks: dict[EventCode, np.ndarray] = {
        "detection_limits": patterns.get_value_mask(index for index in annotated if annotated[index].is_censored),
        "flags": patterns.get_value_mask(index for index in annotated if annotated[index].flag),
    }
    return [create_invalid_event(code, column, mask, "number") for code, mask in masks.items() if mask.any()]


def _select_unit(formats: Formats, patterns: Patterns) -> tuple[str, Formats]:
    """Return the most frequent unit, and the formats that are compatible with it."""
    row_counts: Counter[str] = Counter()
    for index, spec in formats.items():
        row_counts[spec.unit.casefold()] += 0 if patterns.texts[index] == "0" else patterns.counts[index]
    unit = row_counts.most_common(1)[0][0]

    def is_compatible(index: int, spec: NumberFormat) -> bool:
        if not spec.unit:  # among percentages, a bare 40 could be 40% or 4000%
            return unit != "%" or patterns.texts[index] == "0"
        return spec.unit.casefold() == unit or (spec.is_currency and not unit)

    return unit, {index: spec for index, spec in formats.items() if is_compatible(index, spec)}


def _is_ordinal(value_mask: np.ndarray, is_integer: bool) -> bool:
    return is_integer and value_mask.sum() <= _MAX_ORDINAL_LEVELS


def _is_none_a_level(patterns: Patterns) -> bool:
    """Whether the values are like None, 1, 2, 3: None is frequent, and 0 does not occur."""
    if "None" not in patterns.texts or not set(patterns.texts) <= {"None", "9", "", "NA"}:
        return False
    return patterns.counts[patterns.texts.index("None")] >= max(3, 0.1 * patterns.counts.sum())


def _can_coerce_invalid(
    column: DictionaryColumn, is_number: np.ndarray, is_invalid: np.ndarray, is_integer: bool
) -> bool:
    """Whether the unparsable values are missing numbers, as opposed to levels such as “3+” after 0, 1 and 2."""
    invalid_counts = column.counts[is_invalid]
    valid_count, invalid_count = int(column.counts[is_number].sum()), int(invalid_counts.sum())
    is_tolerated = is_invalid_count_tolerated(invalid_count, valid_count)
    if _is_ordinal(is_number, is_integer) and valid_count > 2 * is_number.sum():
        return is_tolerated and invalid_counts.max() < max(2, 0.005 * valid_count)
    return is_tolerated or (len(invalid_counts) <= 3 and valid_count >= 3 * invalid_count)


def _create_rejection_events(
    column: DictionaryColumn, formats: Formats, is_number: np.ndarray, is_invalid: np.ndarray, is_integer: bool
) -> list[ColumnEvent]:
    has_several_units = len({spec.unit for spec in formats.values()}) > 1
    if has_several_units and not _is_ordinal(is_number | is_invalid, is_integer):
        return [_create_mixed_units_event(formats)]
    if column.counts[is_number].sum() >= column.counts[is_invalid].sum():
        return [create_invalid_event("mixed_types", column, is_invalid, "number")]
    return []


def _create_mixed_units_event(formats: Formats) -> ColumnEvent:
    return ColumnEvent("mixed_units", tuple(dict.fromkeys(spec.unit or "no unit" for spec in formats.values())))


def _infer_decimal_mark(formats: Formats, patterns: Patterns, hints: LocaleHints) -> ParsedColumn:
    """Set `decimal` from the column's unambiguous values, else from `hints.decimal`, else to a guess."""
    row_counts: Counter[str] = Counter()
    for index, spec in formats.items():
        if spec.marks and not spec.is_ambiguous:
            row_counts[next(iter(spec.thousands_by_decimal))] += patterns.counts[index]
    observed_mark = row_counts.most_common(1)[0][0] if row_counts else None
    ambiguous_index = next((index for index, spec in formats.items() if spec.is_ambiguous), None)
    if len(row_counts) == 1 or ambiguous_index is None:
        return ParsedColumn(decimal=observed_mark)
    if hints.decimal and not observed_mark:
        return ParsedColumn(decimal=hints.decimal)
    spec = formats[ambiguous_index]
    mark = hints.decimal or observed_mark or _guess_decimal_mark(spec, patterns, hints)
    result = ParsedColumn(decimal=mark, guessed_option="decimal")
    if observed_mark or not (spec.marks == mark == "." and hints.separator == ","):
        example = patterns.get_example(ambiguous_index)
        digits = example[spec.prefix_length : len(example) - spec.suffix_length]
        alternatives = digits.replace(spec.marks, "."), digits.replace(spec.marks, "")
        alternatives = alternatives if mark == spec.marks else alternatives[::-1]
        result.events.append(ColumnEvent("ambiguous_decimal", (example, *alternatives)))
    return result


def _guess_decimal_mark(ambiguous: NumberFormat, patterns: Patterns, hints: LocaleHints) -> str:
    if hints.separator == ",":
        return "."
    # Currency amounts have no third decimal, and 1.250 in a column with 950 is probably 1250.
    if ambiguous.is_currency or "999" in patterns.texts:
        return "," if ambiguous.marks == "." else "."
    return ambiguous.marks if hints.separator == ";" else "."


def convert_values(formats: Formats, patterns: Patterns, decimal: str) -> np.ndarray | None:
    """Return a number for each distinct value, or None if an integer cannot be represented exactly."""
    batches = defaultdict(list)
    is_integer = True
    value_indices = patterns.group_value_indices()
    for index, spec in formats.items():
        mark = decimal if decimal in spec.thousands_by_decimal else next(iter(spec.thousands_by_decimal))
        thousands, is_percent = spec.thousands_by_decimal[mark], spec.unit == "%"
        is_integer &= not (mark in spec.marks or spec.has_exponent or is_percent)
        key = spec.prefix_length, spec.suffix_length, thousands, mark, spec.is_negative, is_percent, spec.has_exponent
        batches[key].append(value_indices[index])
    is_int64 = is_integer and len(formats) == len(patterns.texts)
    numbers = np.zeros(len(patterns.values), np.int64) if is_int64 else np.full(len(patterns.values), np.nan)
    for (
        prefix_length,
        suffix_length,
        thousands,
        mark,
        is_negative,
        is_percent,
        has_exponent,
    ), batch in batches.items():
        indices = np.concatenate(batch)
        digits = patterns.values.take(indices)
        if prefix_length or suffix_length:
            digits = pc.utf8_slice_codeunits(digits, prefix_length, -suffix_length or None)
        if thousands:
            digits = pc.replace_substring(digits, thousands, "")
        if mark == ",":
            digits = pc.replace_substring(digits, ",", ".")
        if is_percent and not has_exponent:  # 21.6e-2 == 0.216, but 21.6 / 100 != 0.216
            digits = pc.binary_join_element_wise(digits, "e-2", "")
        try:
            magnitudes = digits.cast(pa.int64() if is_int64 else pa.float64()).to_numpy()
        except pa.ArrowInvalid:  # int64 overflow
            return None
        magnitudes = magnitudes / 100 if is_percent and has_exponent else magnitudes
        numbers[indices] = -magnitudes if is_negative else magnitudes
    return None if is_integer and not is_int64 and (np.abs(numbers) >= EXACT_INTEGER_LIMIT).any() else numbers
