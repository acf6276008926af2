"""Conversion of a column of Python objects, from a sheet or from JSON, to an Arrow array."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from featsel_core.io.dtypes.numbers import EXACT_INTEGER_LIMIT


def convert_column(cells: Sequence[Any]) -> pa.ChunkedArray:
    return pa.chunked_array([_convert_cells(cells)])


def narrow_to_integers[Cells: (pa.Array, pa.ChunkedArray)](numbers: Cells) -> Cells:
    """Sheets and statistics formats store 3 as 3.0."""
    if not pa.types.is_floating(numbers.type):
        return numbers
    values = numbers.drop_null().to_numpy()
    is_integral = len(values) and np.abs(values).max() < EXACT_INTEGER_LIMIT and not (values % 1).any()
    return numbers.cast(pa.int64()) if is_integral else numbers


def _convert_cells(cells: Sequence[Any]) -> pa.Array:
    types = set(map(type, cells)) - {type(None)}
    is_exact = int not in types or all(abs(cell) <= EXACT_INTEGER_LIMIT for cell in cells if type(cell) is int)
    if types <= {float, int} and is_exact:
        return narrow_to_integers(pa.array(cells, pa.float64(), from_pandas=True))
    if types <= {dt.date, dt.datetime}:
        return pa.array(np.array(cells, "datetime64[us]"), from_pandas=True)
    if types == {dt.timedelta}:
        return _convert_cells([None if cell is None else cell.total_seconds() for cell in cells])
    return pa.array(cells if types == {str} else [_format_unambiguous_cell(cell) for cell in cells], pa.string())


def format_cell(cell: Any) -> str | None:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_INTEGER_LIMIT:
        return str(int(cell))
    if isinstance(cell, dt.timedelta):  # str() would give “1 day, 2:00:00”
        hours, remainder = divmod(abs(cell), dt.timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours}{str(remainder)[1:]}"
    return None if cell is None else str(cell)


def _format_unambiguous_cell(cell: Any) -> str | None:
    """Format the float 1.234 as 1.2340, so that its point cannot be parsed as a thousands separator."""
    text = format_cell(cell)
    return f"{text}0" if text and isinstance(cell, float) and text[-4:-3] == "." and "e" not in text else text
