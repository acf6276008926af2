"""Numbers in text boxes, in the notation of the open file."""

import math
import re

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.io.typed_number import parse_number
from pages.shared import state

# A comma without a following space or sign belongs to the number.
_LIST_SEPARATOR = re.compile(r";|,(?=[\s\-−]|$)")


def parse_typed_number(text: str, label: str) -> float:
    """Parse `text` as the reader parses a cell. An InputError names the control by `label`."""
    try:
        number = parse_number(text, _get_decimal_mark())
    except InputError as error:
        raise InputError(f"{quote_name(label)} was not changed: {error.problem}", error.remedy) from None
    if not math.isfinite(number):
        raise InputError(
            f"{quote_name(label)} was not changed: it needs a finite number.", "Type one, or clear the box."
        )
    return number


def parse_typed_numbers(text: str, label: str) -> list[float]:
    numbers = []
    for token in filter(None, map(str.strip, _LIST_SEPARATOR.split(text))):
        try:
            numbers.append(parse_typed_number(token, label))
        except InputError:
            # Spaces that do not group thousands separate numbers.
            numbers += [parse_typed_number(part, label) for part in token.split()]
    return numbers


def format_typed_number(number: float) -> str:
    """The inverse of `parse_typed_number`."""
    return f"{number:.15g}".replace(".", _get_decimal_mark())


def _get_decimal_mark() -> str:
    table = state.get_workspace().table
    return (table is not None and table.used.decimal) or "."
