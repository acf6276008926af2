"""Format names, counts and numbers as plain text, never markup."""

import math
from collections.abc import Iterable
from itertools import accumulate

BLANK = "–"
_CHARACTERS_PER_NAME = 40


def quote_name(name: object) -> str:
    return f"“{name}”"


def format_names(names: Iterable[object], max_count: int = 6, conjunction: str = "and") -> str:
    """Return “a”, “b” and “c”. Names beyond `max_count`, or beyond its character budget, become "3 more"."""
    items = [quote_name(name) for name in names]
    lengths = accumulate(map(len, items[: max_count + 1]))
    fitting_count = max(1, sum(length <= _CHARACTERS_PER_NAME * max_count for length in lengths))
    if len(items) > max(fitting_count, 2):
        shown_count = min(max_count, fitting_count)
        items[shown_count:] = [f"{len(items) - shown_count:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_number(value: float, digits: int = 4) -> str:
    """Round to `digits` significant digits, with an exponent only for very large or small values."""
    if math.isnan(value):
        return BLANK
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 10 ** (digits - 1) <= abs(value) < 1e12:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def format_percent(fraction: float) -> str:
    """A `fraction` strictly between 0 and 1 is never rounded to 0% or 100%."""
    if 0 < fraction < 0.001:
        return "under 0.1%"
    if 0.999 < fraction < 1:
        return "over 99.9%"
    return f"{fraction:.1%}".replace(".0%", "%")


def format_p_value(log10_p: float) -> str:
    """Take the logarithm as input, so that a p-value that underflows a float is not shown as 0."""
    if math.isnan(log10_p):
        return BLANK
    if math.isinf(log10_p):
        return "< 1e-300"
    if log10_p >= -4:
        return f"{10**log10_p:.3g}"
    exponent = math.floor(log10_p)
    mantissa, carry = f"{10 ** (log10_p - exponent):.1e}".split("e")
    return f"{mantissa}e{exponent + int(carry)}"
