import io

import numpy as np
import pandas as pd
import xlsxwriter

from featsel_core.io.reader import read_table


def read_content(content, **options):
    return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def read_column(cells, name="x", separator="\t", **options):
    """Read `cells` next to an index column. Return the values (None if missing) and the joined notes."""
    text = f"{name}{separator}n\n" + "".join(f"{cell}{separator}{row}\n" for row, cell in enumerate(cells))
    table = read_content(text, **options)
    values = table.frame[name]
    return values.astype(object).where(values.notna(), None).tolist(), " ".join(table.notes)


def generate_orders(row_count=40, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "shop": np.sort(rng.choice(["Aarau", "Bern", "Chur", "Davos"], row_count)),
            "item": rng.choice(["bolt", "nut", "washer"], row_count),
            "count": rng.integers(0, 30, row_count),
            "weight": rng.uniform(1, 90, row_count).round(1),
            "cost": rng.normal(300, 200, row_count).round(2),
        }
    )


def get_rows(frame):
    return [list(frame), *frame.astype(object).to_numpy().tolist()]


def build_sheet(rows, merges=(), **other_sheets):
    """Return an .xlsx file. Each of `merges` is (first_row, first_column, last_row, last_column)."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        for name, sheet_rows in {"Data": rows, **other_sheets}.items():
            sheet = workbook.add_worksheet(name)
            for merge in merges:
                sheet.merge_range(*merge, "")
            for index, row in enumerate(sheet_rows):
                sheet.write_row(index, 0, row)
    return file.getvalue()


def build_csv(rows, separator=","):
    """With semicolons, numbers have a decimal comma."""

    def format_cell(cell):
        text = "" if cell is None else str(cell)
        return text.replace(".", ",") if separator == ";" and isinstance(cell, float) else text

    return "".join(separator.join(map(format_cell, row)) + "\n" for row in rows)
