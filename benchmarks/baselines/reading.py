"""Reading a clean CSV, against pandas."""

import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import featsel_core as fs
from benchmarks.shapes import encode_csv, generate_numeric_table
from benchmarks.timing import BaselineCase


def generate_cases() -> Iterator[BaselineCase]:
    content = encode_csv(generate_numeric_table(460_000, 50))
    task, check_results = f"Reading a clean {len(content) / 1e6:.0f} MB CSV", pd.testing.assert_frame_equal
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "clean.csv"
        path.write_bytes(content)
        yield BaselineCase(
            f"{task}, from a path",
            "`pandas.read_csv`",
            lambda: fs.read_table(path).frame,
            lambda: pd.read_csv(path),
            check_results,
        )
    yield BaselineCase(
        f"{task}, uploaded",
        "`pandas.read_csv`",
        lambda: fs.read_table(io.BytesIO(content)).frame,
        lambda: pd.read_csv(io.BytesIO(content)),
        check_results,
    )
    dated_content = _generate_dated_csv()
    yield BaselineCase(
        f"Reading a clean {len(dated_content) / 1e6:.0f} MB CSV with timestamps and non-ASCII text",
        "`pandas.read_csv`",
        lambda: fs.read_table(io.BytesIO(dated_content)).frame,
        lambda: pd.read_csv(io.BytesIO(dated_content), parse_dates=["time"]),
        check_results,
    )


def _generate_dated_csv() -> bytes:
    row_count, rng = 500_000, np.random.default_rng(0)
    times = np.datetime64("2020-01-01") + rng.integers(0, 10**8, row_count).astype("timedelta64[s]")
    cities = rng.choice(["München", "Zürich", "서울", "Oslo"], row_count)
    return encode_csv(generate_numeric_table(row_count, 10).assign(time=times, city=cities))
