import math

import pytest

from featsel_core.base.formatting import format_names, format_number, format_p_value, format_percent


@pytest.mark.parametrize(
    ("log10_p", "expected"),
    [(0, "1"), (math.log10(0.04321), "0.0432"), (-3188.29, "5.1e-3189"), (-5.00001, "1.0e-5"), (math.nan, "–")],
)
def test_format_p_value_never_returns_zero(log10_p, expected):
    assert format_p_value(log10_p) == expected


@pytest.mark.parametrize(
    ("value", "expected"), [(540088.14, "540,088"), (0.123456, "0.1235"), (-0.0, "0"), (3e-9, "3e-09"), (2e15, "2e+15")]
)
def test_format_number_rounds_to_significant_digits(value, expected):
    assert format_number(value) == expected


def test_format_percent_does_not_round_to_zero_or_hundred():
    assert [format_percent(fraction) for fraction in (0, 1e-5, 0.216, 0.99999, 1)] == [
        "0%",
        "under 0.1%",
        "21.6%",
        "over 99.9%",
        "100%",
    ]


def test_format_names_truncates_long_list():
    assert [format_names(names, 2) for names in ("a", "abc", "abcd")] == [
        "“a”",
        "“a”, “b” and “c”",
        "“a”, “b” and 2 more",
    ]


def test_format_names_truncates_long_names_earlier():
    names = [letter * 90 for letter in "abcde"]
    assert format_names(names, 4) == f"“{names[0]}” and 4 more"
    assert format_names(names[:2], 4) == f"“{names[0]}” and “{names[1]}”"
