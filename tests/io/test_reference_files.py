"""Public data sets and irregular files, read with default options."""

import csv

import pandas as pd
import pytest

from featsel_core.base.errors import InputError
from featsel_core.io.reader import read_table

CLEAN_VARIANTS = [
    "semicolon_decimal_comma.csv", "quoted_thousands.csv", "dotted_thousands.csv", "currency_and_percent.csv",
    "title_and_footnote.csv", "unicode_text.txt", "sep_line.csv", "aligned_columns.txt", "padded_cells.csv",
    "cover_sheet.xlsx",
]  # fmt: skip
# Later versions round correctly unasked, and deprecate the option.
EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith("3.0.") else {}
# The pd.read_csv options that each file requires.
PANDAS_OPTIONS = {
    "kc_house_data": {"dtype": {"id": str}, "parse_dates": ["date"]},
    "SeoulBikeData": {"encoding": "cp1252", "parse_dates": ["Date"], "dayfirst": True},
    "AirQualityUCI": {
        "sep": ";",
        "decimal": ",",
        "usecols": range(15),
        "nrows": 9357,
        "parse_dates": ["Date"],
        "dayfirst": True,
    },
    "kr_asos_daejeon_2025_cp949": {"encoding": "cp949", "parse_dates": ["일시"]},
    "winequality-red": {"sep": ";"},
    "Credit": {"converters": {"Gender": str.strip}},
    **{name: {} for name in ("creditcard_sample", "ames_kaggle_train", "Telco-Customer-Churn", "Auto_islr", "Hitters")},
    **{name: {} for name in ("hald_cement", "sas_fitness", "surgical_unit")},
}


@pytest.fixture
def read_irregular(reference_data):
    return lambda name: read_table(reference_data / "awkward" / "reading" / name)


@pytest.mark.parametrize("name", PANDAS_OPTIONS)
def test_public_data_matches_pandas(reference_data, name):
    path = reference_data / "data" / f"{name}.csv"
    na_values = ["", " ", "NA", "?"]
    expected = pd.read_csv(path, keep_default_na=False, na_values=na_values, **EXACT_FLOATS, **PANDAS_OPTIONS[name])
    pd.testing.assert_frame_equal(read_table(path).frame, expected, check_exact=True)


@pytest.mark.parametrize(
    ("name", "clean_name"),
    [
        *((name, "clean.csv") for name in CLEAN_VARIANTS),
        ("korean_cp949.csv", "korean_utf8.csv"),
        ("german_cp1252.csv", "german_utf8.csv"),
    ],
)
def test_irregular_file_equals_clean_version(read_irregular, name, clean_name):
    pd.testing.assert_frame_equal(read_irregular(name).frame, read_irregular(clean_name).frame, check_exact=True)


def test_irregular_files_are_parsed_or_rejected(read_irregular):
    clean = read_irregular("clean.csv")
    assert (clean.notes, "None" in set(clean.frame["heating"])) == ([], True)
    assert read_irregular("missing_markers.csv").frame["area"].isna().sum() == 6
    invalid = read_irregular("stray_text.csv")
    assert invalid.frame["area"].isna().sum() == 1
    assert all(part in invalid.notes[0] for part in ("area", "line 13", "about 80"))
    assert list(read_irregular("repeated_header.csv").frame)[:4] == ["area", "area (2)", "rooms", "Unnamed: 3"]
    assert read_irregular("no_header.csv").frame.shape == (30, 4)
    assert read_irregular("leading_zeros.csv").frame["postcode"][1] == "01067"
    with pytest.raises(InputError, match="no rows"):
        read_irregular("header_only.csv")
    with pytest.raises(InputError, match="line 9"):
        read_irregular("long_row.csv")


def test_special_characters_in_names_are_kept(reference_data):
    path = reference_data / "awkward" / "modelling" / "odd_names.csv"
    assert list(read_table(path).frame) == next(csv.reader(path.read_text().splitlines()))
