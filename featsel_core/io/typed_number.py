"""Parsing of one number that a user typed, by the rules that apply to cells."""

import pyarrow as pa

from featsel_core.base.errors import InputError, check_type
from featsel_core.io.cells import format_excerpt
from featsel_core.io.dtypes.dictionary import encode_column, extract_patterns
from featsel_core.io.dtypes.number_format import match_number_format
from featsel_core.io.dtypes.numbers import convert_values


def parse_number(text: str, decimal: str | None = None) -> float:
    """Parse `text`, such as "1,000,000", "-200,0" or "5%". `decimal` ("." or ",") resolves "1,234" and "1.234"."""
    check_type("text", text, str, "a string")
    patterns = extract_patterns(encode_column(pa.chunked_array([[text]], pa.string())))
    spec, excerpt = match_number_format(patterns.texts[0]), format_excerpt([text])
    if spec is None or spec.has_word_suffix:
        raise InputError(f"{excerpt} is not a number.", "Type a number such as 1500 or -0.25.")
    if spec.is_ambiguous and decimal is None:
        example = patterns.get_example(0)
        digits = "-" * spec.is_negative + example[spec.prefix_length : len(example) - spec.suffix_length]
        as_integer, as_fraction = digits.replace(spec.marks, ""), digits.replace(spec.marks, ".")
        raise InputError(
            f"{excerpt} is ambiguous: “{spec.marks}” could group thousands or be the decimal mark.",
            f"Type {as_integer} or {as_fraction}0.",
        )
    numbers = convert_values({0: spec}, patterns, decimal or ".")
    if numbers is None:
        raise InputError(f"{excerpt} has too many digits.", "Type it with an exponent, such as 1e20.")
    return float(numbers[0])
