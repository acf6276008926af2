"""Strings that denote a missing value, in lower case."""

import re
import string

# Standard output of programs, which needs no diagnostic.
STANDARD_MARKERS = frozenset({"", "na", "n/a", "nan", "null", "<na>", "nat", "\\n", "#n/a", "-nan"})
_FORMULA_ERRORS = {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#na", "#nv", "#wert!", "#error!"}
_FORMULA_ERRORS |= {"#zahl!", "#bezug!", "#n/d", "#n/b", "#valeur!", "#nombre!", "#¡div/0!", "#¡valor!", "#valore!"}
_SYMBOLS = {"?", "??", "???", "-", "--", "---", "–", "—", "−", ".", "..", "...", "…"}
TEXT_MARKERS = STANDARD_MARKERS | _FORMULA_ERRORS | _SYMBOLS | {"n.a.", "n.a", "(null)"}

# These are valid levels in a text column, and missing values in a number or date column.
_NON_TEXT_MARKERS = {
    "none",
    "nil",
    "missing",
    "(missing)",
    "unknown",
    "undefined",
    "blank",
    "(blank)",
    "empty",
    "no data",
}
_NON_TEXT_MARKERS |= {
    "not available",
    "not applicable",
    "n/d",
    "nd",
    "n.d.",
    "k.a.",
    "k. a.",
    "tbd",
    "*",
    "없음",
    "결측",
}
# Stata's extended missing values, the symbols of statistics offices, and a spreadsheet's overflow indicator.
_NON_TEXT_MARKERS |= {f".{letter}" for letter in string.ascii_lowercase}
_NON_TEXT_MARKERS |= {":", "/", "(x)", "(d)", "(s)", "(na)", "[x]", "[c]", "[z]", "**", "***", "*****"}
_NON_TEXT_MARKERS |= {"#" * length for length in range(3, 30)}
ALL_MARKERS = TEXT_MARKERS | _NON_TEXT_MARKERS

_REGIONS = {"EMEA", "APAC", "LATAM", "EU"}
_COUNTRY_CODE = re.compile("[A-Z]{2}")


def is_marker_a_level(marker: str, levels: list[str]) -> bool:
    """Whether `marker` belongs to the same domain as the column's other `levels`, and so is not a missing value."""
    if marker == "NA":  # North America, Namibia
        return not _REGIONS.isdisjoint(levels) or (len(levels) > 1 and all(map(_COUNTRY_CODE.fullmatch, levels)))
    if marker == "Na":  # sodium
        return not {"K", "Ca", "Mg", "Cl", "Fe", "Li"}.isdisjoint(levels)
    if marker in ("-", "--", "---", "−", "–"):
        return "+" in levels or "++" in levels
    return False
