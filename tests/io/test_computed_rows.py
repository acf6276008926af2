"""Subtotal and summary rows, which are recognised by arithmetic."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from tests.io.helpers import build_csv, build_sheet, generate_orders, get_rows, read_content

NUMBERS = ["count", "weight", "cost"]
each_format = pytest.mark.parametrize("build", [build_sheet, build_csv, partial(build_csv, separator=";")])


def compute_row(frame, label, statistic="sum", names=NUMBERS, digits=10):
    cells = {name: round(float(frame[name].agg(statistic)), digits) for name in names}
    cells = {name: int(cell) if cell.is_integer() else cell for name, cell in cells.items()}
    return [label, *map(cells.get, frame.columns[1:])]


def add_subtotals(frame, label="{} yhteensä", is_above=False, has_grand_total=True, **options):
    rows = [list(frame)]
    for key, group in frame.groupby(frame.columns[0], sort=False):
        subtotal, body = compute_row(group, label.format(key) or None, **options), get_rows(group)[1:]
        rows += [subtotal, *body] if is_above else [*body, subtotal]
    return rows + [compute_row(frame, "Kaikki", **options)] * has_grand_total


def assert_reads_as(content, expected):
    table = read_content(content)
    pd.testing.assert_frame_equal(table.frame, expected)
    return " ".join(table.notes)


@each_format
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"label": ""},
        {"label": "Total"},
        {"label": "{}", "has_grand_total": False},
        {"is_above": True},
        {"is_above": True, "has_grand_total": False},
        {"names": ["count"]},
        {"names": ["cost"]},
        {"statistic": "mean", "digits": 12},
    ],
    ids=str,
)
def test_subtotals_are_dropped(build, options):
    for seed in range(3):
        frame = generate_orders(seed=seed)
        assert "subtotals" in assert_reads_as(build(add_subtotals(frame, **options)), frame)


@pytest.mark.parametrize("names", [["count"], ["cost"], ["count", "weight"]])
def test_subtotals_without_blank_cells_are_dropped(names):
    for seed in range(5):
        frame = generate_orders(seed=seed)[["shop", *names]]
        assert_reads_as(build_csv(add_subtotals(frame, names=names)), frame)


@each_format
def test_subtotal_labels_do_not_change_column_type(build):
    frame = generate_orders(24)
    frame["shop"] = 2020 + frame["shop"].factorize()[0]
    assert "missing" not in assert_reads_as(build(add_subtotals(frame)), frame)


@pytest.mark.parametrize("seed", range(8))
def test_nested_subtotals_and_single_row_groups_are_dropped(seed):
    frame = generate_orders(30, seed).sort_values(["shop", "item"], ignore_index=True)
    rows = [list(frame)]
    for shop, outer in frame.groupby("shop"):
        for _, inner in outer.groupby("item"):
            rows += [*get_rows(inner)[1:], compute_row(inner, None)]
        rows += [compute_row(outer, f"{shop} Ergebnis"), []]
    assert_reads_as(build_sheet([*rows, compute_row(frame, "Alle")]), frame)


@each_format
@pytest.mark.parametrize("digits", [2, 12])
@pytest.mark.parametrize("label", [None, "Keskiarvo"])
@pytest.mark.parametrize(
    "statistics", [["mean"], ["std"], ["mean", "std"], ["sum", "mean", "median", "sem", "min", "max", "count"]], ids=str
)
def test_summary_rows_are_dropped(build, digits, label, statistics):
    frame = generate_orders()
    summary = [compute_row(frame, label and label + name, name, digits=digits) for name in statistics]
    assert_reads_as(build([["Orders"], *get_rows(frame), *summary, [], ["Weights are net of packaging."]]), frame)


@pytest.mark.parametrize("row_count", [12, 3000])
def test_summary_rows_of_numeric_table_are_dropped(row_count):
    frame = generate_orders(row_count)[NUMBERS]
    assert_reads_as(build_csv([*get_rows(frame), frame.mean().round(3), frame.std().round(3)]), frame)


def test_total_in_first_row_is_dropped():
    frame = generate_orders()
    header, *rows = get_rows(frame)
    assert "first row" in assert_reads_as(build_csv([header, compute_row(frame, "All"), *rows]), frame)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"replicate": [1, 2, 3] * 8, "y": np.arange(24) * 1.5}),
        pd.DataFrame({"a": 2 ** np.arange(12) // 2, "b": np.arange(12)}),
        generate_orders(10).loc[np.repeat(range(10), 2)],
        pd.DataFrame({"t": [100, 200] * 4 + [150], "p": [10, 10, 30, 30] * 2 + [20], "y": np.arange(9) * 1.25}),
        pd.DataFrame({"a": [1.25, 3.5, 4.0, 2.25] + [2.75] * 4, "b": [10.5, 20.25, 7.0, 2.25] + [10.0] * 4}),
    ],
    ids=["replicates", "doubling", "duplicates", "centre point", "imputed means"],
)
def test_data_resembling_totals_is_kept(frame):
    assert len(read_content(frame.to_csv(index=False)).frame) == len(frame)


def test_random_tables_lose_no_row():
    rng = np.random.default_rng(0)
    for _ in range(150):
        shape = rng.integers(12, 60), rng.integers(1, 6)
        values = rng.integers(rng.choice([-3, 0, 1]), rng.choice([2, 6, 40]), shape) / rng.choice([1, 10])
        frame = pd.DataFrame(values).mask(rng.random(shape) < rng.choice([0, 0.1])).add_prefix("x")
        frame.insert(0, "name", rng.choice(["p", "q"], len(frame)))
        assert len(read_content(frame.to_csv(index=False)).frame) == len(frame)
