"""Runs ReadStat in a child process, because a corrupt file can crash it, and with it every session of a server."""

import io
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
lazy import pyreadstat

from featsel_core.base.errors import InputError
from featsel_core.io import limits

# Each chunk decompresses the rows before it again.
_MAX_CHUNKS = 32
# A list entry and its float object.
_BYTES_PER_OBJECT = 32
# The header of a Stata long string: the variable and row numbers, the type, and the length.
_LONG_STRING = re.compile(rb"GSO(?:.{12}|.{8})[\x81\x82](.{4})", re.DOTALL)

type Chunk = dict[str, Any]  # by name, a float64 array or a list of strings


def read_chunks(
    file_format: str, data: bytes, encoding: str | None, budget: limits.ExpansionBudget
) -> tuple[list[Chunk], Any]:
    """Return the rows and pyreadstat's metadata, and charge `budget` for the rows."""
    process = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((file_format, data, encoding, budget)),
        capture_output=True,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        check=False,
    )
    if process.returncode:
        raise InputError(
            "The file is corrupt or truncated, or its text has another encoding than it declares.",
            "Save or copy it again, or set its encoding.",
        )
    result = pickle.loads(process.stdout)
    if isinstance(result, InputError | ImportError):
        raise result
    chunks, metadata, budget.charged_bytes = result
    return chunks, metadata


def _read_within_budget(
    read: Callable[..., Any], data: bytes, budget: limits.ExpansionBudget
) -> tuple[list[Chunk], Any]:
    """Read chunks that fit `budget` even if every string has its greatest size, and charge their actual size."""
    metadata = read(io.BytesIO(data), metadataonly=True)[1]
    text_names = {name for name, dtype in metadata.readstat_variable_types.items() if dtype == "string"}
    widths = [metadata.variable_storage_width[name] for name in text_names]
    if metadata.file_format == "dta" and (lengths := _LONG_STRING.findall(data)):
        is_big_endian = b"<byteorder>MSF" in data[:100]
        sizes = [int.from_bytes(length, "big" if is_big_endian else "little") for length in lengths]
        longest = max((size for size in sizes if size < len(data)), default=0)
        # A long string has no declared width, or that of its 8-byte reference.
        widths = [max(width, longest) if width <= 9 else width for width in widths]
    column_count = max(1, metadata.number_columns)
    limits.check_shape(metadata.number_rows or 0, column_count)
    budget.check((metadata.number_rows or 0) * column_count * limits.BYTES_PER_CELL)
    chunk_size = max(1, budget.max_bytes // (column_count * _BYTES_PER_OBJECT + sum(widths)))
    chunks: list[Chunk] = []
    for offset in range(0, _MAX_CHUNKS * chunk_size, chunk_size):
        chunk = read(io.BytesIO(data), row_offset=offset, row_limit=chunk_size)[0]
        row_count = len(next(iter(chunk.values()), ()))
        text_bytes = sum(len(cell or "") for name in text_names for cell in chunk[name])
        budget.charge(row_count * column_count * limits.BYTES_PER_CELL + text_bytes)
        if row_count:
            chunks.append(
                {name: cells if name in text_names else np.array(cells, np.float64) for name, cells in chunk.items()}
            )
        del chunk
        if row_count < chunk_size or offset + row_count == metadata.number_rows:
            return chunks, metadata
    raise budget.create_error()


def _serve_request() -> None:
    file_format, data, encoding, budget = pickle.load(sys.stdin.buffer)
    result: object
    try:
        read = getattr(pyreadstat, f"read_{file_format}")
        read = partial(read, encoding=encoding, disable_datetime_conversion=True, output_format="dict")
        result = *_read_within_budget(read, data, budget), budget.charged_bytes
    except (InputError, ImportError) as error:
        result = error
    pickle.dump(result, sys.stdout.buffer)


if __name__ == "__main__":
    _serve_request()
