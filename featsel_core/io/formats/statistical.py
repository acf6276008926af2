"""Parsing of SPSS, Stata and SAS files into a RawTable."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.base.errors import InputError
from featsel_core.io import limits
from featsel_core.io.cells import format_truncated_names
from featsel_core.io.formats.parquet import widen_floats
from featsel_core.io.formats.python_values import format_cell, narrow_to_integers
from featsel_core.io.formats.readstat_worker import read_chunks
from featsel_core.io.formats.statistical_dates import convert_dates
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

_PROGRAMS = frozendict(sav="spss", dta="stata", sas7bdat="sas", xport="sas")
# With fewer of its distinct values labelled, a column is a scale with labelled ends, or has codes such as 99.
_MIN_LABELLED_FRACTION = 2 / 3


def read_statistical_file(file_format: str, data: bytes, state: ReadState, context: ExecutionContext) -> RawTable:
    budget = limits.ExpansionBudget(len(data), context.limits.max_decompressed_bytes)
    context.report_progress(0.1, "Reading the rows")
    chunks, metadata = read_chunks(file_format, data, state.requested.encoding, budget)
    if not chunks:
        raise InputError("The file has no rows.", "Export the table again with its data.")
    state.resolve_settings(encoding=state.requested.encoding)
    columns, partly_labelled_names = [], []
    header = list(chunks[0])
    for name in header:
        dtype, parts = metadata.readstat_variable_types[name], [chunk.pop(name) for chunk in chunks]
        is_text = dtype == "string"
        cells = (
            pa.array([*part for part in parts], pa.string())
            if is_text
            else _convert_numbers(np.concatenate(parts), dtype)
        )
        display_format = metadata.original_variable_types[name] or ""
        if labels := metadata.variable_value_labels.get(name):
            if (levels := _apply_labels(cells, labels, is_text, budget)) is not None:
                cells, is_text = levels, True
            elif not labels.keys().isdisjoint(cells.unique().to_pylist()):
                partly_labelled_names.append(str(name))
        if not is_text:
            numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
            dates = convert_dates(numbers, display_format, _PROGRAMS[file_format])
            cells = cells if dates is None else pa.array(dates, from_pandas=True)
        columns.append(pa.chunked_array([cells]))
    if partly_labelled_names:
        names = format_truncated_names(partly_labelled_names)
        state.add_diagnostic(
            "partial_labels",
            t"Only some values have a label in {names}, so the numbers were kept. Check for codes such as 99.",
            partly_labelled_names,
        )
    return RawTable([name or "" for name in header], columns, np.arange(1, len(columns[0]) + 1), "row")


def _convert_numbers(values: np.ndarray, dtype: str) -> pa.Array:
    numbers = pa.array(values, from_pandas=True)
    return narrow_to_integers(widen_floats(numbers.cast(pa.float32())) if dtype == "float" else numbers)


def _apply_labels(
    cells: pa.Array, labels: dict[Any, str], is_text: bool, budget: limits.ExpansionBudget
) -> pa.Array | None:
    """Return None if `cells` are numbers of which too few are labelled. An unlabelled value is its own level."""
    encoded = cells.dictionary_encode()
    values = encoded.dictionary.to_pylist()
    if not is_text and sum(value in labels for value in values) < _MIN_LABELLED_FRACTION * len(values):
        return None
    levels = pa.array([labels.get(value) or format_cell(value) for value in values], pa.string())
    budget.charge(pc.sum(pc.binary_length(levels).take(encoded.indices)).as_py() or 0)
    return levels.take(encoded.indices)
