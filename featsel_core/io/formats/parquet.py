"""Parsing of a Parquet file into a RawTable."""

import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from featsel_core.base.errors import InputError
from featsel_core.io import limits
from featsel_core.io.cells import format_excerpt
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

_PANDAS_INDEX = "__index_level_0__"
_STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_BINARY_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())
_PERIOD_TYPE = "pandas.period"
# The frequencies that pandas wrote before version 2.2.
_RENAMED_FREQUENCIES = frozendict(A="Y", H="h", T="min", S="s", L="ms", U="us", N="ns")
_TICKS_PER_SECOND = frozendict(s=1.0, ms=1e3, us=1e6, ns=1e9)


def read_parquet(data: bytes, state: ReadState, context: ExecutionContext) -> RawTable:
    max_bytes = context.limits.max_decompressed_bytes
    budget = limits.ExpansionBudget(len(data), max_bytes)
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        schema = metadata.schema.to_arrow_schema()
        limits.check_shape(metadata.num_rows, len(schema))
        row_groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        limits.check_decompressed_size(sum(group.total_byte_size for group in row_groups), max_bytes)
        names = list(dict.fromkeys(field.name for field in schema if _is_supported_type(field.type)))
        if not names or not metadata.num_rows:
            raise InputError("The file has no rows of numbers, dates or text.", "Export the table again with its data.")
        # Run lengths store any number of rows in a few bytes. The row numbers take one more column.
        row_count = max(metadata.num_rows, sum(group.num_rows for group in row_groups))
        budget.charge(row_count * (len(schema) + 1) * limits.BYTES_PER_CELL)
        context.report_progress(0.1, "Reading the Parquet file")
        # Strings stay dictionary-encoded until their decoded size is checked: a repeated value is stored only once.
        delta_names = _charge_delta_strings(data, row_groups, budget)
        string_names = [field.name for field in schema if field.type in _STRING_TYPES and field.name not in delta_names]
        table = pq.ParquetFile(pa.BufferReader(data), metadata=metadata, read_dictionary=string_names).read(names)
        budget.charge(sum(_count_string_bytes(chunk) for cells in table.columns for chunk in cells.chunks))
        named_columns = [
            (field.name, _normalize_type(_convert_periods(cells, field)))
            for field, cells in zip(table.schema, table.columns, strict=True)
        ]
    except pa.ArrowException, OSError:
        raise InputError("The Parquet file is corrupt or truncated.", "Save or copy it again.") from None
    state.report_unsupported_columns([field.name for field in schema if not _is_supported_type(field.type)])
    named_columns.sort(key=lambda pair: pair[0] != _PANDAS_INDEX)
    header = ["" if name == _PANDAS_INDEX else name for name, _ in named_columns]
    return RawTable(header, [cells for _, cells in named_columns], np.arange(1, len(table) + 1), "row")


def _is_supported_type(dtype: pa.DataType) -> bool:
    if pa.types.is_dictionary(dtype):
        return _is_supported_type(dtype.value_type)
    if isinstance(dtype, pa.BaseExtensionType):
        return bool(dtype.extension_name == _PERIOD_TYPE)
    is_binary = dtype in _BINARY_TYPES or pa.types.is_fixed_size_binary(dtype)
    return not (is_binary or pa.types.is_nested(dtype))


def _charge_delta_strings(
    data: bytes, row_groups: list[pq.RowGroupMetaData], budget: limits.ExpansionBudget
) -> set[str]:
    """Measure the delta-encoded string columns, which Arrow cannot read as dictionaries. Return their names."""
    chunk_sizes: dict[str, int] = {}
    for chunk in (group.column(index) for group in row_groups for index in range(group.num_columns)):
        if any(encoding.startswith("DELTA") and encoding.endswith("ARRAY") for encoding in chunk.encodings):
            name = chunk.path_in_schema
            chunk_sizes[name] = max(chunk_sizes.get(name, 1), chunk.total_uncompressed_size)
    for name, size in chunk_sizes.items():
        # A value can repeat the previous one as its prefix, but is never larger than its chunk.
        batch_size = min(2**16, max(16, budget.max_bytes // size))
        for batch in pq.ParquetFile(pa.BufferReader(data)).iter_batches(batch_size, columns=[name]):
            budget.charge(batch.nbytes)
    return set(chunk_sizes)


def _convert_periods(cells: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
    """Return the start of each pandas Period. Arrow knows the type only after pandas has registered it."""
    metadata = field.metadata or {}
    if isinstance(field.type, pa.ExtensionType):
        description = field.type.__arrow_ext_serialize__()
    elif metadata.get(b"ARROW:extension:name") == _PERIOD_TYPE.encode():
        description = metadata.get(b"ARROW:extension:metadata", b"")
    else:
        return cells
    ordinals = cells.cast(pa.int64()).fill_null(np.iinfo(np.int64).min).to_numpy()
    try:
        name = json.loads(description)["freq"].lstrip("0123456789")
        frequency = re.sub(r"^[A-Z](?=-|$)", lambda match: _RENAMED_FREQUENCIES.get(match[0], match[0]), name)
        if frequency == "B":  # pandas deprecates periods of business days
            starts = np.busday_offset("1970-01-01", np.where(cells.is_null(), 0, ordinals)).astype("datetime64[us]")
        else:
            starts = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).start_time.to_numpy()
    except ValueError, KeyError, OverflowError:
        raise InputError(
            f"The periods in {format_excerpt([field.name])} cannot be converted to dates.", "Save them as dates."
        ) from None
    return pa.chunked_array([pa.array(starts, mask=cells.is_null().to_numpy())])


def widen_floats(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Cast to float64 through the shortest decimal form, so that 0.1 does not become 0.10000000149."""
    if pa.types.is_float16(cells.type):
        numbers = cells.to_numpy(zero_copy_only=False).astype(str).astype(np.float64)
        return pa.chunked_array([pa.array(numbers, from_pandas=True)])
    return (cells.cast(pa.string()) if pa.types.is_float32(cells.type) else cells).cast(pa.float64())


def _count_string_bytes(chunk: pa.Array) -> int:
    if not (pa.types.is_dictionary(chunk.type) and chunk.type.value_type in _STRING_TYPES):
        return 0
    return pc.sum(pc.binary_length(chunk.dictionary.cast(pa.string())).take(chunk.indices)).as_py() or 0


def _normalize_type(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast `cells` to integers, float64, naive timestamps or strings."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    dtype = cells.type
    if pa.types.is_integer(dtype):
        return cells
    if pa.types.is_floating(dtype) or pa.types.is_null(dtype):
        return widen_floats(cells)
    if pa.types.is_timestamp(dtype) or pa.types.is_date(dtype):
        local_times = pc.local_timestamp(cells) if getattr(dtype, "tz", None) else cells
        return local_times.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(dtype):
        return pc.divide(cells.cast(pa.int64()).cast(pa.float64(), safe=False), _TICKS_PER_SECOND[dtype.unit])
    if pa.types.is_decimal(dtype) and dtype.scale:  # the cast from string rounds to the nearest float
        return cells.cast(pa.string()).cast(pa.float64())
    return cells.cast(pa.string())
