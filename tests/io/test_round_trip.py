"""Random tables round-trip through random dialects."""

import contextlib
import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from featsel_core.base.errors import InputError
from featsel_core.io.reader import read_table

DATE_FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y"]
LEVELS = [
    ["red", "green", "None"],
    ["New York", "a, b", "c; d", 'say "so"'],
    ["Fernwärme", "Öl", "Gas"],
    ["x\ny", "zz"],
]


def generate_table(rng):
    row_count = int(rng.choice([8, 30, 260]))
    generators = {
        "exact": lambda: rng.normal(size=row_count) * 10.0 ** rng.integers(-12, 12),
        "money": lambda: np.round(rng.normal(size=row_count) * 1e5, 2) + 0.0,
        "share": lambda: rng.integers(1, 999, row_count) / 10_000,
        "count": lambda: rng.integers(-50, 900, row_count),
        "level": lambda: rng.choice(LEVELS[rng.integers(len(LEVELS))], row_count),
        "code": lambda: np.array([f"{code:05d}" for code in [*rng.integers(10_000, 99_999, row_count - 1), 42]]),
        "when": lambda: (
            np.datetime64("2020-01-25", "us")
            + np.append(0, rng.integers(0, 2000, row_count - 1)) * np.timedelta64(1, "D")
        ),
    }
    kinds = ["money", *rng.choice(list(generators), rng.integers(2, 7))]
    frame = pd.DataFrame({f"{kind}_{index}": generators[kind]() for index, kind in enumerate(rng.permutation(kinds))})
    for name in frame.columns[2:]:
        if rng.random() < 0.4:
            frame[name] = frame[name].mask(
                np.isin(np.arange(row_count), rng.integers(1, row_count - 1, row_count // 6))
            )
    return frame


def format_column(column, rng, decimal):
    thousands = rng.choice(["", "," if decimal == "." else ".", "\xa0", "'"])
    money = rng.choice(["{}", "${}", "{} €"])
    marks = str.maketrans({".": decimal, ",": thousands})
    percent, date_format = rng.random() < 0.5, rng.choice(DATE_FORMATS)
    format_value = {
        "exact": lambda value: f"{value:.17e}".translate(marks),
        "money": lambda value: money.format(f"{value:,.2f}".translate(marks)),
        "share": lambda value: (f"{value:.2%}" if percent else f"{value:.4f}").translate(marks),
        "count": lambda value: str(int(value)),
        "when": lambda value: value.strftime(date_format),
    }.get(column.name.split("_")[0], str)
    marker = rng.choice(["", "NA", "n/a", "NULL", "?", "-", "#N/A", " "])
    return [marker if pd.isna(value) else format_value(value) for value in column]


def format_as_text(frame, rng):
    decimal, width = rng.choice([".", ","]), frame.shape[1]
    rows = [list(frame), *map(list, zip(*(format_column(frame[name], rng, decimal) for name in frame), strict=True))]
    if rng.random() < 0.2:
        rows = [[f" {cell} " for cell in row] for row in rows]
    if rng.random() < 0.2:
        rows = [[*row, ""] for row in rows]
    padding = [""] * (width - 1) if rng.random() < 0.5 else []
    if rng.random() < 0.3:
        rows.insert(rng.integers(2, len(rows)), ["", *padding] if padding else [])
    if rng.random() < 0.3:
        rows = [["Sales by region, 2024", *padding], *[["", *padding] if padding else []] * rng.integers(2), *rows]
    if rng.random() < 0.3:
        rows += [*[[]] * rng.integers(2), ["Source: own figures", *padding]]
    text = io.StringIO()
    quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][rng.integers(2)]
    writer = csv.writer(text, delimiter=rng.choice(list(",;\t|")), quoting=quoting, lineterminator="\r\n")
    writer.writerows(rows)
    ending = rng.choice(["\n", "\r\n", "\r"])
    return text.getvalue().replace("\r\n", ending).removesuffix(ending if rng.random() < 0.3 else "")


def compress_randomly(data, rng):
    if rng.random() < 0.8:
        return data
    if rng.random() < 0.5:
        return gzip.compress(data)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("export/table.csv", data)
    return file.getvalue()


@pytest.mark.parametrize("seed", range(150))
def test_text_round_trips_in_any_dialect(seed):
    rng = np.random.default_rng(seed)
    frame = generate_table(rng)
    data = compress_randomly(
        format_as_text(frame, rng).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])), rng
    )
    table = read_table(io.BytesIO(data))
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)
    pd.testing.assert_frame_equal(read_table(io.BytesIO(data), **dict(table.used)).frame, frame, check_exact=True)


@pytest.mark.parametrize("seed", range(12))
def test_workbooks_and_parquet_round_trip(seed):
    rng = np.random.default_rng(seed)
    frame = generate_table(rng).head(30)
    if seed % 3 == 0:
        data = frame.to_parquet()
    else:
        file = io.BytesIO()
        engine = ["xlsxwriter", "odf"][seed % 3 - 1]
        frame.to_excel(file, index=False, engine=engine, startrow=int(rng.integers(3)), startcol=int(rng.integers(3)))
        data = file.getvalue()
    codes = list(frame.filter(regex="code|level"))
    actual = read_table(io.BytesIO(data)).frame
    assert list(actual) == list(frame)
    pd.testing.assert_frame_equal(actual.drop(columns=codes), frame.drop(columns=codes), check_dtype=False, rtol=1e-14)


@pytest.mark.parametrize("seed", range(24))
def test_fixed_width_text_round_trips(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "city": rng.choice(["New York", "Rome", "San Marino", "Oslo"][seed % 2 :: 1 + seed % 2], 25),
            "living area" if seed % 3 else "area": rng.integers(1, 9000, 25) / 4,
            "rooms": rng.integers(1, 120, 25),
            "y": rng.integers(-400, 400, 25) / 4,
        }
    )
    frame = frame[rng.permutation(frame.columns)]
    if seed % 4 == 0:
        frame.iloc[5, frame.columns.get_loc("y")] = np.nan
    pd.testing.assert_frame_equal(read_table(io.BytesIO(frame.to_string(index=False, na_rep="").encode())).frame, frame)


@pytest.mark.parametrize("seed", range(100))
def test_corrupt_text_returns_table_or_raises_input_error(seed):
    rng = np.random.default_rng(seed)
    data = bytearray(format_as_text(generate_table(rng).head(int(rng.integers(2, 12))), rng).encode())
    for _ in range(rng.integers(1, 12)):
        index = rng.integers(len(data))
        data[index : index + rng.integers(8)] = rng.choice([b'"', b",", b"\n", b"\r", b" ", b"\t", b";", b"#", b"0"])
    with contextlib.suppress(InputError):
        frame = read_table(io.BytesIO(bytes(data[: rng.integers(1, 2 * len(data))]))).frame
        assert len(frame) and frame.columns.is_unique
