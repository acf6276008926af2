"""Parsing of text columns: missing values, and normalisation of variant spellings of a level."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.io.dtypes.column import ColumnEvent, ParsedColumn, create_marker_events
from featsel_core.io.dtypes.dictionary import DictionaryColumn
from featsel_core.io.dtypes.missing_markers import TEXT_MARKERS, is_marker_a_level

# A column with more distinct values holds names or keys, whose spellings must not be merged.
_MAX_LEVELS = 1_000
_TEXT_MARKER_ARRAY = pa.array(sorted(TEXT_MARKERS))
_CASE_INSENSITIVE_INITIALS = ({"y", "n"}, {"m", "f"}, {"m", "w"}, {"t", "f"}, {"l", "r"}, {"x"})
_GENOTYPE = re.compile(r"(?:([a-z])\1+)+")


def parse_levels(column: DictionaryColumn) -> ParsedColumn:
    if len(column.values) > _MAX_LEVELS:
        is_marker = pc.is_in(pc.ascii_lower(column.values), _TEXT_MARKER_ARRAY)
        events = create_marker_events(column.values.filter(is_marker).to_pylist())
        return ParsedColumn(_decode_strings(pc.if_else(is_marker, None, column.values), column.codes), events)

    values = [unicodedata.normalize("NFC", value) for value in column.values.to_pylist()]
    row_counts: Counter[str] = Counter()
    for value, count in zip(values, column.counts.tolist(), strict=True):
        row_counts[value] += count
    spellings = [value for value in row_counts if value.casefold() not in TEXT_MARKERS]
    if not spellings:
        return ParsedColumn(np.full(len(column.codes), np.nan), create_marker_events(list(row_counts)))
    markers = [value for value in row_counts if value.casefold() in TEXT_MARKERS]
    kept_markers = [marker for marker in markers if is_marker_a_level(marker, spellings)]
    level_by_spelling = _merge_spellings(spellings, row_counts) | {marker: marker for marker in kept_markers}

    events = create_marker_events([marker for marker in markers if marker not in kept_markers])
    events += [ColumnEvent("marker_as_level", (marker,)) for marker in kept_markers]
    if column.was_padded:
        events.append(ColumnEvent("padding"))
    if variant := next((spelling for spelling in spellings if level_by_spelling[spelling] != spelling), None):
        events.append(ColumnEvent("merged_levels", (variant, level_by_spelling[variant])))
    levels = [level_by_spelling.get(value) for value in values]
    if {level and level.casefold() for level in levels} <= {"true", "false"}:
        return ParsedColumn(np.array([value[0] in "tT" for value in values])[column.codes], events)
    return ParsedColumn(_decode_strings(pa.array(levels, pa.string()), column.codes), events)


def _decode_strings(values: pa.Array, codes: np.ndarray) -> pd.api.extensions.ExtensionArray:
    return pd.arrays.ArrowStringArray(values.cast(pa.large_string()).take(codes), dtype=pd.StringDtype(na_value=np.nan))


def _merge_spellings(spellings: list[str], row_counts: Counter[str]) -> dict[str, str]:
    """Map each of `spellings` to the most frequent spelling of its level."""
    normalized = {spelling: _normalize_spelling(spelling) for spelling in spellings}
    case_variants = defaultdict(set)
    for text in normalized.values():
        case_variants[text.casefold()].add(text)
    all_keys = set(case_variants)
    is_case_sensitive = any(
        _is_case_significant(key, variants, all_keys) for key, variants in case_variants.items() if len(variants) > 1
    )
    keys = normalized if is_case_sensitive else {spelling: text.casefold() for spelling, text in normalized.items()}
    level_by_key: dict[str, str] = {}
    for spelling in sorted(spellings, key=lambda spelling: -row_counts[spelling]):
        level_by_key.setdefault(keys[spelling], spelling)
    return {spelling: level_by_key[keys[spelling]] for spelling in spellings}


def _normalize_spelling(text: str) -> str:
    """Convert full-width characters to ASCII, collapse whitespace and remove a trailing full stop."""
    if not text.isascii():
        text = "".join(chr(ord(character) - 0xFEE0) if "！" <= character <= "～" else character for character in text)
    text = " ".join(text.split())
    return text[:-1] if text.endswith(".") and len(text) > 2 and text[-3:-1].isalpha() else text


def _is_case_significant(key: str, variants: set[str], all_keys: set[str]) -> bool:
    """Whether `variants`, which all casefold to `key`, may be different levels."""
    if len(key) == 1:  # y and Y are the same answer, but a and A may be different grades
        letters = {other for other in all_keys if len(other) == 1}
        return not any(letters <= initials for initials in _CASE_INSENSITIVE_INITIALS)
    if _GENOTYPE.fullmatch(key):  # AA, Aa and aa; also the ratings AAA and Aaa
        return True
    if len(key) == 2 and key not in variants and key not in ("no", "ok", "ja", "si", "up", "on"):  # Co and CO
        return True
    is_code = len(key) <= 3 or (" " not in key and not key.isalpha())
    return is_code and any(re.search("[a-z][A-Z]", variant) for variant in variants)  # mW and MW
