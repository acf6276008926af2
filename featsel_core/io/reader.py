"""`read_table`: from the bytes of a file to a Table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.io.cells import truncate_text
from featsel_core.io.dtypes.inference import parse_columns
from featsel_core.io.dtypes.reporting import report_column_events
from featsel_core.io.formats.arff import read_arff
from featsel_core.io.formats.json_records import read_json
from featsel_core.io.formats.parquet import read_parquet
from featsel_core.io.formats.python_values import narrow_to_integers
from featsel_core.io.formats.statistical import read_statistical_file
from featsel_core.io.formats.text import read_text_file
from featsel_core.io.formats.workbook import read_workbook
from featsel_core.io.layout.column_names import assign_column_names
from featsel_core.io.layout.row_filter import drop_non_data_rows
from featsel_core.io.layout.totals import drop_computed_rows
from featsel_core.io.raw_table import RawTable
from featsel_core.io.settings import ReadSettings
from featsel_core.io.source import Source, load_source
from featsel_core.io.table import ReadState, Table
from featsel_core.runtime.context import ExecutionContext, Progress, create_context

_READERS: Mapping[str, Callable[[bytes, ReadState, ExecutionContext], RawTable]] = frozendict(
    text=read_text_file,
    workbook=read_workbook,
    parquet=read_parquet,
    json=read_json,
    arff=read_arff,
    **{name: partial(read_statistical_file, name) for name in ("sav", "dta", "sas7bdat", "xport")},
)
# Only these can have titles, totals and other rows that are not data.
_FREE_LAYOUT_FORMATS = ("text", "workbook")
# pandas slows down and warns when a frame has more than 100 blocks, so a wider frame is consolidated by a copy.
_MAX_FRAME_BLOCKS = 90


def read_table(
    source: Source,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
    progress: Progress = None,
) -> Table:
    """Read delimited text, a workbook, or a Parquet, JSON, ARFF, SPSS, Stata or SAS file.

    Options that are None are inferred from the content, and `Table.notes` lists the assumptions. `header_row` is
    1-based, and 0 means no header. `decimal` and `day_first` resolve ambiguous numbers and dates.
    """
    settings = ReadSettings(
        encoding=encoding, separator=separator, decimal=decimal, header_row=header_row, sheet=sheet, day_first=day_first
    )
    state, context = ReadState(settings), create_context(progress)
    context.report_progress(0.0, "Opening the file")
    data, file_format = load_source(source, context.limits.max_decompressed_bytes)
    try:
        raw_table = _READERS[file_format](data, state, context.create_stage(0.05, 0.6))
        del data
        columns = _parse_table(raw_table, file_format in _FREE_LAYOUT_FORMATS, state, context.create_stage(0.6, 1.0))
    except InputError as error:
        if (sheet_name := state.resolved.sheet) is None:
            raise
        problem = f"The sheet {quote_name(truncate_text(sheet_name))} cannot be read. {error.problem}"
        raise InputError(problem, error.remedy) from None
    del raw_table
    frame = pd.DataFrame(columns, copy=len(columns) > _MAX_FRAME_BLOCKS)
    context.report_progress(1.0, "Done")
    return Table(frame, tuple(state.diagnostics), state.resolved, state.sheets)


def _parse_table(
    raw_table: RawTable, has_free_layout: bool, state: ReadState, context: ExecutionContext
) -> dict[str, Any]:
    if has_free_layout:
        drop_non_data_rows(raw_table, state)
    names = assign_column_names(raw_table, state)
    columns = parse_columns(raw_table, names, state, context.create_stage(0, 0.9))
    # The labels and fractions of computed rows must not affect the types of the columns.
    if has_free_layout and drop_computed_rows(columns, raw_table, state):
        raw_table.columns = [narrow_to_integers(cells) for cells in raw_table.columns]
        columns = parse_columns(raw_table, names, state, context.create_stage(0.9, 1))
    report_column_events(dict(zip(names, columns, strict=True)), raw_table, state)
    return {name: column.values for name, column in zip(names, columns, strict=True)}
