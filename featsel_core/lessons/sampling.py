"""Synthetic tables. Each is generated at its maximum size and then truncated, so that a slider keeps the sample."""

import pandas as pd

from featsel_core.study.prepare import prepare
from featsel_core.study.settings import RowFilter
from featsel_core.study.splitters.base import HOLDOUT_INTERVAL
from featsel_core.study.study import Study

TARGET = "y"
HOLDOUT_ROW_COUNT = 500
SAMPLE_ROW_COUNT = HOLDOUT_ROW_COUNT * HOLDOUT_INTERVAL


def generate_names(prefix: str, count: int) -> list[str]:
    return [f"{prefix} {number}" for number in range(1, count + 1)]


def prepare_study(training_row_count: int, frame: pd.DataFrame) -> Study:
    """Hold out the last fifth of `frame`, and train on the preceding `training_row_count` rows.

    A fifth of a small table would give holdout scores with too much variance.
    """
    first_row_index = len(frame) - len(frame) // HOLDOUT_INTERVAL - training_row_count
    return prepare(
        frame.assign(row=range(len(frame))),
        TARGET,
        exclude=["row"],
        order_by="row",
        filters=[RowFilter(column="row", low=first_row_index)],
    )
