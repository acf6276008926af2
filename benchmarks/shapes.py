"""Generated tables of typical shapes. The target is always `y`."""

import io
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

# The number of columns that determine a class or count target.
SIGNAL_COUNT = 12


def generate_numeric_table(n_rows: int, n_columns: int, seed: int = 0) -> pd.DataFrame:
    """Mildly correlated columns, of which the first five determine the target."""
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(n_rows, n_columns)) + 0.3 * rng.normal(size=(n_rows, 1))
    y = columns[:, :5] @ np.linspace(1, 0.3, 5) + rng.normal(size=n_rows)
    return pd.DataFrame(columns).add_prefix("x").assign(y=y).round(4)


def _generate_text_table() -> pd.DataFrame:
    frame = generate_numeric_table(100_000, 30)
    for index, name in enumerate(frame.columns[:25]):
        frame[name] = "level " + pd.qcut(frame[name], 3 + index, labels=False).astype(str)
    return frame


def _generate_incomplete_table() -> pd.DataFrame:
    frame = generate_numeric_table(200_000, 40)
    return frame.mask(np.random.default_rng(1).random(frame.shape) < 0.05)


def _generate_rare_class_table() -> pd.DataFrame:
    frame = generate_numeric_table(300_000, 30)
    return frame.assign(y=(frame["y"] > frame["y"].quantile(0.998)).astype(int))


def generate_class_table(n_rows: int, n_columns: int, class_count: int) -> pd.DataFrame:
    frame, rng = generate_numeric_table(n_rows, n_columns), np.random.default_rng(1)
    links = frame.iloc[:, :SIGNAL_COUNT].to_numpy() @ rng.normal(0, 0.4, (SIGNAL_COUNT, class_count))
    codes = (links + rng.gumbel(size=links.shape)).argmax(axis=1)
    return frame.assign(y=pd.Categorical.from_codes(codes, [f"class {code}" for code in range(class_count)]))


def generate_count_table(n_rows: int, n_columns: int) -> pd.DataFrame:
    """Negative binomial counts, with the column `exposure`."""
    frame, rng = generate_numeric_table(n_rows, n_columns), np.random.default_rng(1)
    exposure = rng.uniform(0.5, 3, n_rows)
    slopes = np.linspace(0.3, 0.1, SIGNAL_COUNT) * rng.choice([-1, 1], SIGNAL_COUNT)
    means = exposure * np.exp(frame.iloc[:, :SIGNAL_COUNT].to_numpy() @ slopes) * rng.gamma(4, 0.25, n_rows)
    return frame.assign(y=rng.poisson(means), exposure=exposure)


def _generate_many_levels_table() -> pd.DataFrame:
    frame, rng = generate_numeric_table(40_000, 10), np.random.default_rng(1)
    codes = rng.integers(0, 2_000, len(frame))
    return frame.assign(y=frame["y"] + rng.normal(0, 0.5, 2_000)[codes], level=[f"L{code}" for code in codes])


def _generate_grouped_table() -> pd.DataFrame:
    subjects = np.repeat(np.arange(5_000), 20)
    frame = generate_numeric_table(5_000, 30, 1).take(subjects).reset_index(drop=True)
    return (frame + generate_numeric_table(len(subjects), 30)).round(4).assign(subject=subjects + 101)


def _generate_series_table() -> pd.DataFrame:
    frame = generate_numeric_table(100_000, 30).ewm(alpha=0.1).mean().round(4)
    return frame.assign(date=pd.date_range("2010-01-01", periods=len(frame), freq="h"))


class Shape(NamedTuple):
    generate_table: Callable[[], pd.DataFrame]
    # For `prepare`.
    options: frozendict[str, Any] = frozendict()


COUNT_OPTIONS = frozendict(target_type="count", exposure="exposure")
SHAPES = frozendict(
    {
        "200x10": Shape(partial(generate_numeric_table, 200, 10)),
        "20000x20": Shape(partial(generate_numeric_table, 20_000, 20)),
        "100000x50": Shape(partial(generate_numeric_table, 100_000, 50)),
        "1000000x50": Shape(partial(generate_numeric_table, 1_000_000, 50)),
        "5000x1000": Shape(partial(generate_numeric_table, 5_000, 1_000)),
        "100x2000": Shape(partial(generate_numeric_table, 100, 2_000)),
        "text": Shape(_generate_text_table),
        "missing": Shape(_generate_incomplete_table),
        "rare": Shape(_generate_rare_class_table),
        "classes": Shape(partial(generate_class_table, 200_000, 40, 10)),
        "counts": Shape(partial(generate_count_table, 200_000, 40), COUNT_OPTIONS),
        "grouped": Shape(_generate_grouped_table),
        "series": Shape(_generate_series_table),
        "levels": Shape(_generate_many_levels_table, frozendict(include=("level",), pool_rare=False)),
    }
)


def encode_csv(frame: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), file)
    return file.getvalue()
