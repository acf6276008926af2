"""Recognition of the format of one number: decimal mark, thousands separator, sign and unit."""

import re
from typing import NamedTuple

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[€£¥₩￦￥₹₽₺₪₫฿¢]|USD|EUR|GBP|JPY|KRW|CHF|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL"
)
_CURRENCY_SUFFIX = rf"{_CURRENCY}|원|円|元|zł|Kč|kr\.?"
# Only these units are recognised without a preceding space: “4WD”, “1Fam” and “3rd” are codes.
_UNSPACED_UNIT = r"[kmµ]?g|[kcmµn]?m[²³]?|m[lLs]|lbs?|oz|ft|km/h|mph|k?Wh|kW|[kKMGT]B|[kMG]?Hz|°[CF]?|[℃㎡‰명개세]|min"
_SPACE = r"[ \xa0\u202f\u2009]"
_SIGN = "[-+−–]"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>{_SIGN})?(?:(?P<before>{_CURRENCY}){_SPACE}*)?(?P<inner_open>\()?(?P<inner_sign>{_SIGN})?"
    rf"(?P<body>(?P<digits>[.,]?[0-9](?:[0-9]|(?:[.,'’]|{_SPACE})(?=[0-9]))*\.?)(?P<exponent>[eE][-+]?[0-9]+)?)"
    rf"(?P<end_sign>-)?(?:{_SPACE}*(?P<after>%|{_CURRENCY_SUFFIX})|(?P<unit>{_UNSPACED_UNIT})"
    rf"|{_SPACE}+(?P<word>(?:[^\W\d]|°)[\w/°.]{{0,11}}))?(?P<close>\))?"
)
# A spreadsheet's accounting format displays zero as a dash and a currency symbol.
ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY}){_SPACE}*-|-{_SPACE}*(?:{_CURRENCY_SUFFIX})")
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
# Groups of three, or the Indian groups of two before the last three.
_DIGITS_BY_DECIMAL_MARK = frozendict(
    {
        mark: re.compile(
            rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}'’ \xa0\u202f\u2009])(?:[0-9]{{3}}(?P=group))*[0-9]{{3}}"
            rf"|[1-9][0-9]?(?P<indian>{re.escape(other)})(?:[0-9]{{2}}(?P=indian))+[0-9]{{3}})(?:[{mark}][0-9]*)?"
        )
        for mark, other in (".,", ",.")
    }
)


class NumberFormat(NamedTuple):
    prefix_length: int  # characters before the digits
    suffix_length: int
    is_negative: bool
    unit: str
    is_currency: bool
    # The thousands separator ("" for none) under each decimal mark with which the digits can be parsed.
    thousands_by_decimal: dict[str, str]
    marks: str  # which of "." and "," occur
    has_exponent: bool = False
    has_word_suffix: bool = False  # as in “36 months”

    @property
    def is_ambiguous(self) -> bool:
        """Whether both decimal marks are possible, as in 1,234."""
        return bool(self.marks) and len(self.thousands_by_decimal) == 2


def match_number_format(text: str) -> NumberFormat | None:
    match = _NUMBER.fullmatch(text)
    if not match:
        return NumberFormat(0, 0, False, "", False, {".": ""}, "", True) if _INFINITY.fullmatch(text) else None
    signs = "".join(filter(None, match.group("sign", "inner_sign", "end_sign", "open", "inner_open")))
    units = list(filter(None, match.group("before", "after", "unit", "word")))
    if len(signs) > 1 or len(units) > 1 or (signs == "(") != bool(match["close"]):
        return None
    thousands_by_decimal = {}
    for mark, regex in _DIGITS_BY_DECIMAL_MARK.items():
        if digits := regex.fullmatch(match["digits"]):
            thousands = digits["group"] or digits["indian"] or ""
            if not (thousands and match["exponent"]):
                thousands_by_decimal[mark] = thousands
    if not thousands_by_decimal:
        return None
    unit = "".join(units)
    return NumberFormat(
        prefix_length=match.start("body"),
        suffix_length=len(text) - match.end("body"),
        is_negative=signs not in ("", "+"),
        unit=unit,
        is_currency=unit != "%" and bool(match["before"] or match["after"]),
        thousands_by_decimal=thousands_by_decimal,
        marks="".join(mark for mark in ".," if mark in match["digits"]),
        has_exponent=bool(match["exponent"]),
        has_word_suffix=bool(match["word"]),
    )
