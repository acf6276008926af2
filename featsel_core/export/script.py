"""The Python script that reproduces an analysis. User text enters it only as string literals."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from featsel_core.base.errors import InputError, check_type, create_unknown_name_error
from featsel_core.base.settings import BaseSettings
from featsel_core.export.analysis import Analysis, check_analysis, get_or_none
from featsel_core.io.samples import SAMPLES
from featsel_core.methods.base import SelectionMethod
from featsel_core.methods.registry import METHODS, STANDALONE_METHODS
from featsel_core.runtime.context import Progress
from featsel_core.study.settings import Derived, RowFilter

MAX_LINE_LENGTH = 100
INDENT = "    "
# Results contain characters such as "−" and "²", which code pages such as cp949 or cp1252 cannot encode.
_IMPORTS = """import sys

import featsel_core as fs

if hasattr(sys.stdout, "reconfigure"):
    sys.stdout.reconfigure(errors="backslashreplace")"""


class _Expression(str):
    """Source code, which is not quoted."""


def script_text(analysis: Analysis, *, sample: str | None = None, progress: Progress = None) -> str:
    """The script loads `sample` or, if that is None, reads the file `analysis.name`."""
    check_analysis(analysis)
    check_type("sample", sample, (str, type(None)), "None or the name of a sample")
    if sample is None and not analysis.name:
        raise InputError("The script needs to know where the table is.", "Pass `name` to Analysis, or pass `sample`.")
    if sample is not None and sample not in SAMPLES:
        raise create_unknown_name_error(sample, SAMPLES, "sample")
    analysis.run(progress)
    if sample is None:
        usage, frame = " Run it in the directory that holds the table.", "table.frame"
        load_call = _format_call("table", "read_table", [analysis.name], _get_non_defaults(analysis.settings.read))
    else:
        usage, frame = "", "frame"
        load_call = _format_call("frame", "load_sample", [sample], {})
    options = _get_non_defaults(analysis.settings.prepare)
    for setting in ("missing_by_column", "missing_codes_by_column"):
        if setting in options and len(by_column := dict(options[setting])) == len(options[setting]):
            options[setting] = by_column
    paragraphs = [
        f'"""Repeats an analysis made with featsel {version("featsel")}.{usage}"""',
        _IMPORTS,
        "\n".join([load_call, _format_call("study", "prepare", [_Expression(frame)], options), "print(study)"]),
        *(_format_method(analysis, method) for method in STANDALONE_METHODS),
        *_format_comparison(analysis),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _format_method(analysis: Analysis, method: SelectionMethod[Any, Any]) -> str:
    call = method.build_script_call(analysis.study, method.get_settings(analysis.settings))
    if get_or_none(analysis.get_result, method) is None:
        return _format_skip_comment(call.function)
    options = _get_non_defaults(call.settings)
    if call.fields is not None:
        options = {name: value for name, value in options.items() if name in call.fields}
    statement = _format_call(call.variable, call.function, [_Expression("study")], options)
    return _append_print(statement, method.title, call.variable)


def _format_comparison(analysis: Analysis) -> list[str]:
    keys = [*(method.settings_key for method in METHODS if method.settings_key), "compare"]
    parts = {key: options for key in keys if (options := _get_non_defaults(getattr(analysis.settings, key)))}
    arguments = [_Expression("study"), _Expression("settings")] if parts else [_Expression("study")]
    paragraphs = [_format_call("settings", "Settings", [], parts)] if parts else []
    if get_or_none(analysis.verdict) is None:
        paragraphs.append(_format_skip_comment("compare"))
    else:
        paragraphs.append(_append_print(_format_call("verdict", "compare", arguments, {}), "Comparison", "verdict"))
    if get_or_none(analysis.kept) is not None:
        statement = _format_call("kept", "columns_to_keep", arguments, {})
        paragraphs.append(f'{statement}\nreduced = fs.reduced_data(study, kept)\nprint("\\nColumns to keep:", kept)')
    return paragraphs


def _append_print(statement: str, title: str, variable: str) -> str:
    return f'{statement}\nprint("\\n{title}", {variable}, sep="\\n")'


def _format_skip_comment(function: str) -> str:
    return f"# fs.{function} cannot run on this table with these settings. The report says why."


def _get_non_defaults(settings: BaseSettings) -> dict[str, Any]:
    fields = type(settings).model_fields
    return {name: value for name, value in settings if value != fields[name].default}


def _format_call(variable: str, function: str, arguments: list[Any], options: Mapping[str, Any]) -> str:
    items = [("", value) for value in arguments] + [(f"{name}=", value) for name, value in options.items()]
    return _format_items(f"{variable} = fs.{function}(", items, ")", "")


def _format_items(opening: str, items: list[tuple[str, Any]], closing: str, indent: str) -> str:
    """Format (prefix, value) pairs on one line, or one per line if that would reach MAX_LINE_LENGTH."""
    literals = [_format_literal(value, prefix, indent + INDENT) for prefix, value in items]
    line = opening + ", ".join(literals) + closing
    if "\n" not in line and len(indent + line) < MAX_LINE_LENGTH:
        return line
    return "".join([opening, *(f"\n{indent}{INDENT}{literal}," for literal in literals), f"\n{indent}{closing}"])


def _format_literal(value: Any, prefix: str = "", indent: str = "") -> str:
    if isinstance(value, Derived | RowFilter):
        items = [(f"{name}=", item) for name, item in _get_non_defaults(value).items()]
        return _format_items(f"{prefix}fs.{type(value).__name__}(", items, ")", indent)
    if isinstance(value, dict):
        items = [(f"{_format_literal(key)}: ", item) for key, item in value.items()]
        return _format_items(prefix + "{", items, "}", indent)
    if isinstance(value, tuple):
        if len(value) > 2 and isinstance(value[0], int) and value[-1] - value[0] == len(value) - 1:
            return f"{prefix}range({value[0]}, {value[-1] + 1})"
        return _format_items(prefix + "[", [("", item) for item in value], "]", indent)
    if isinstance(value, _Expression):
        return prefix + value
    if isinstance(value, str) and '"' not in value:
        return f'{prefix}"{repr(value)[1:-1]}"'
    return prefix + repr(value)
