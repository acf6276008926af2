import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.table_profile import profile_table

ROW_COUNT = 400
RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=ROW_COUNT)
AGES = RNG.integers(18, 80, ROW_COUNT)


def get_suggestions(study):
    return profile_table(ColumnProfiler(study.source, study.settings, study)).suggestions


def get_actions(**columns):
    return [
        suggestion.action for suggestion in get_suggestions(fs.prepare(pd.DataFrame({"y": NORMAL, **columns}), "y"))
    ]


def insert_sentinel(values, code, count=20):
    return np.where(np.arange(ROW_COUNT) < count, code, values)


@pytest.mark.parametrize(
    "column",
    [
        insert_sentinel(AGES, -1),
        insert_sentinel(AGES, 999, 1),
        insert_sentinel(AGES, 9998),
        insert_sentinel(AGES % 5 + 1, 9),
        insert_sentinel(NORMAL, -99.9),
        insert_sentinel(10 * NORMAL, -200),
        insert_sentinel(AGES * 50, -200, 360),
    ],
)
def test_sentinel_value_triggers_missing_code_suggestion(column):
    assert get_actions(x=column) == ["Read as missing"]


@pytest.mark.parametrize(
    "column",
    [
        AGES % 7 - 1,
        AGES % 10,
        insert_sentinel(AGES, 99),
        insert_sentinel(AGES, 0),
        insert_sentinel(AGES, -1, 1),
        np.clip(NORMAL, -1, 1),
        (AGES % 5 - 2) * 100,
        insert_sentinel(AGES, 5000),
    ],
)
def test_ordinary_extreme_value_triggers_no_suggestion(column):
    assert get_actions(x=column) == []


@pytest.mark.parametrize("name", ["Hour", "month", "MoSold", "zip_code", "postcode", "store_id", "day_of_week"])
def test_code_column_name_triggers_categorical_suggestion(name):
    assert get_actions(**{name: AGES % 7}) == ["Treat as categorical"]


@pytest.mark.parametrize("name", ["hours", "months_employed", "calls per hour", "rooms", "prototype"])
def test_count_column_name_triggers_no_suggestion(name):
    assert get_actions(**{name: AGES % 7}) == []


def test_applied_suggestion_updates_study_and_is_not_repeated():
    frame = pd.DataFrame(
        {
            "x": insert_sentinel(AGES, -200),
            "rain": insert_sentinel(AGES, np.nan, 300),
            "month": AGES % 12 + 1,
            "day": pd.date_range("2024-01-01", periods=ROW_COUNT),
            "y": insert_sentinel(np.exp(NORMAL), -200),
        }
    )
    study, applied_actions = fs.prepare(frame, "y"), []
    assert "-200 lies far from the other values in “x” and “y”" in get_suggestions(study)[0].text
    while (pending := get_suggestions(study)) and len(applied_actions) < 9:
        applied_actions.append(pending[0].action)
        study = study.replace(**pending[0].changes)
    assert applied_actions == [
        "Read as missing",
        "A blank means 0",
        "Treat as categorical",
        "Use the logarithm",
        "Add its parts",
    ]
    assert (study.n_rows, study.target.label) == (380, "log(y)")
    assert study.numeric_features == ["x", "rain", "day (year)"]
