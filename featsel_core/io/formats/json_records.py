"""Parsing of JSON records, as an array or as JSON Lines, into a RawTable."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.io import limits
from featsel_core.io.formats.decoding import convert_to_utf8
from featsel_core.io.formats.python_values import convert_column
from featsel_core.io.raw_table import RawTable
from featsel_core.io.table import ReadState
from featsel_core.runtime.context import ExecutionContext

type Record = dict[str, Any]

# Whitespace, comment lines and Markdown fences.
_WHITESPACE = re.compile(r"(?:\s++|(?:```|//).*+)*+")
_MAX_PREFIX_LENGTH = 1_000
_REMEDY = 'Save it as an array of records, such as [{"a": 1}, {"a": 2}], or with one record on each line.'


def read_json(data: bytes, state: ReadState, context: ExecutionContext) -> RawTable:
    limits.check_json_size(len(data))
    text = convert_to_utf8(data, state).decode()
    context.report_progress(0.2, "Reading the records")
    try:
        records = _find_records(list(_decode_documents(text)))
        columns, unsupported_names = {}, []
        for index, (name, cells) in enumerate(_extract_columns(records, "")):
            limits.check_shape(0, index + 1)
            limits.check_record_shape(len(records), index + 1)
            if {list, dict}.isdisjoint(map(type, cells)):
                columns[index, name] = convert_column(cells)
            else:
                unsupported_names.append(name)
        header = [name.encode().decode() for _, name in columns]  # raises for an unpaired surrogate
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON is not valid on line {error.lineno}, at character {error.colno}.",
            "Correct it, or copy the file again if it is truncated.",
        ) from None
    except InputError:
        raise
    except ValueError, RecursionError:
        raise InputError("The JSON has invalid text, an overlong integer or too deep nesting.", _REMEDY) from None
    if not columns:
        raise InputError("The JSON records have no numbers or text.", _REMEDY)
    state.report_unsupported_columns(unsupported_names)
    return RawTable(header, list(columns.values()), np.arange(1, len(records) + 1), "record")


def _decode_documents(text: str) -> Iterator[Any]:
    decoder, offset = json.JSONDecoder(), 0
    while (match := _WHITESPACE.match(text, offset)) and match.end() < len(text):
        document, offset = decoder.raw_decode(text, match.end())
        yield document


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _find_records(documents: list[Any]) -> list[Record]:
    """A single document is the array of records, or an object with one such array, as in {"data": […]}."""
    candidates = [documents] if len(documents) > 1 else documents
    if isinstance(wrapper := candidates[0], dict):
        is_record = not any(isinstance(value, list | dict) for value in wrapper.values())
        candidates = [documents] if is_record else list(wrapper.values())
    arrays = list(filter(_is_record_list, candidates))
    if len(arrays) != 1:
        raise InputError(f"The JSON holds {'several arrays' if arrays else 'no array'} of records.", _REMEDY)
    return arrays[0]


def _extract_columns(records: list[Record], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    """Flatten nested records into columns named “parent.child”."""
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_shape(0, len(keys))
    limits.check_record_shape(len(records), len(keys))
    for key in keys:
        name, cells = prefix + key, [record.get(key) for record in records]
        if set(map(type, cells)) - {type(None)} == {dict} and any(cells) and len(name) < _MAX_PREFIX_LENGTH:
            yield from _extract_columns([cell or {} for cell in cells], f"{name}.")
        else:
            yield name, cells
