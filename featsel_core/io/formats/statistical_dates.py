"""Conversion of the numbers that SPSS, Stata and SAS store for dates. Times of day and durations stay seconds."""

import re
from collections.abc import Mapping

import numpy as np

_SPSS_EPOCH, _SAS_EPOCH = np.datetime64("1582-10-14", "us"), np.datetime64("1960-01-01", "us")
_DAY_SECONDS = 86_400
# The display format, the epoch, and the seconds per stored unit.
_LINEAR_FORMATS: Mapping[str, list[tuple[str, np.datetime64, float]]] = frozendict(
    spss=[(r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*$", _SPSS_EPOCH, 1)],
    stata=[(r"%-?t[cC](?![Hh])", _SAS_EPOCH, 1e-3), (r"%-?t?d", _SAS_EPOCH, _DAY_SECONDS)],
    sas=[
        (r"DATETIME|(DATE|MDY)AMPM|(E|B|IS)8601D[NTXZ]|DT[DMWY]|NLDATM|EURDFDT", _SAS_EPOCH, 1),
        (
            r"DATE|DDMMYY|MMDDYY|YYMM|MMYY|MONYY|YYMON|YYQ|WEEKDAT|WORDDAT|JULIAN|(E|B|IS)8601DA|NLDATE|EURDF",
            _SAS_EPOCH,
            _DAY_SECONDS,
        ),
    ],
)
# Stata counts these periods from 1960, except years. A year has 52 weeks, the last of them longer.
_STATA_PERIODS_PER_YEAR = frozendict(w=52, m=12, q=4, h=2)
_MAX_SECONDS = 10**12


def convert_dates(numbers: np.ndarray, display_format: str, program: str) -> np.ndarray | None:
    """Return None unless `display_format` is a date format of `program`."""
    numbers = np.where(np.abs(numbers) < 1e3 * _MAX_SECONDS, numbers, np.nan)
    for pattern, epoch, unit_seconds in _LINEAR_FORMATS[program]:
        if re.match(pattern, display_format):
            seconds = numbers * unit_seconds
            milliseconds = np.where(np.abs(seconds) < _MAX_SECONDS, np.rint(seconds * 1e3), np.nan)
            return epoch + milliseconds.astype("timedelta64[ms]")
    if match := re.match(r"%-?t([wmqh])", display_format):
        period_count = _STATA_PERIODS_PER_YEAR[match[1]]
        years, periods = np.divmod(np.where(np.abs(numbers) < 1e5, numbers, np.nan), period_count)
        months, days = (0, 7 * periods) if match[1] == "w" else (periods * (12 // period_count), 0 * periods)
        month_starts = np.datetime64("1960-01") + (12 * years + months).astype("timedelta64[M]")
        return month_starts.astype("datetime64[us]") + days.astype("timedelta64[D]")
    return None
