"""Recognition of the format of one date. Only the positions of digits are matched, not their values."""

import re

_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
)
MONTH_NUMBERS = frozendict((name, number) for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split())

_MONTH_NAME = r"(?P<name>[a-zà-ÿ]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:T|,? +|:|_)(?P<meridiem_prefix>오전 |오후 )?(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?(?: ?(?P<meridiem>[ap])\.?m\.?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<zone_sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?"
)
# `first` and `next` are the day and the month; their order is inferred from the whole column.
_DATE_FORMATS = (
    rf"(?P<year>\d{{4}})(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)\.?{_TIME}",
    rf"{_WEEKDAY}(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<next>\d\d?)(?P=mark) ?(?P<year>\d{{4}}){_TIME}",
    rf"(?P<first>\d\d?)(?P<mark>[-/])(?P<next>\d\d?)(?P=mark)(?P<year>\d\d){_TIME}",
    rf"(?P<first>\d\d)(?P<mark>\.)(?P<next>\d\d)\.(?P<year>\d\d){_TIME}",
    rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH_NAME},?[-/ ]?{_YEAR}{_TIME}",
    rf"{_WEEKDAY}{_MONTH_NAME}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}{_TIME}",
    rf"(?P<year>\d{{4}})[-/ ]{_MONTH_NAME}[-/ ](?P<day>\d\d?){_TIME}",
    rf"(?P<year>\d{{4}})[년年] ?(?P<month>\d\d?)[월月](?: ?(?P<day>\d\d?)[일日]{_TIME})?",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)T(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)?Z?",
    r"(?P<year>\d{4})[-/](?P<month>\d\d)",
    r"(?P<month>\d\d)/(?P<year>\d{4})",
    rf"{_MONTH_NAME}[- ](?P<year>\d{{4}})",
)
_DATE_REGEXES = [re.compile(date.replace(r"\d", "[0-9]"), re.IGNORECASE) for date in _DATE_FORMATS]
_PLAIN_NUMBER = re.compile(r"-?\d*[.,]?\d*")


def match_date_format(text: str) -> re.Match[str] | None:
    """Return a match with a named group for each field in `text`, or None if `text` is not a date."""
    if not 6 <= len(text) <= 50 or _PLAIN_NUMBER.fullmatch(text):
        return None
    for regex in _DATE_REGEXES:
        match = regex.fullmatch(text)
        if match and ("name" not in regex.groupindex or match["name"].lower() in MONTH_NUMBERS):
            return match
    return None
