"""Structured notes. Code reads their fields, never their text."""

from dataclasses import dataclass
from string.templatelib import Template, convert
from typing import Literal

type Severity = Literal["info", "warning", "error"]

_CELL_FORMAT = "cell"
_REDACTED_TEXT = "“…”"


@dataclass(frozen=True, eq=False)
class Diagnostic:
    """`message` is a t-string. The format `:cell` marks an interpolation that holds text from the table's cells."""

    code: str
    message: Template
    severity: Severity = "info"
    columns: tuple[str, ...] = ()


def format_diagnostic(diagnostic: Diagnostic, redact: bool = False) -> str:
    """With `redact`, cell text is replaced by an ellipsis."""
    return _format_template(diagnostic.message, redact)


def _format_template(template: Template, redact: bool) -> str:
    parts = []
    for part in template:
        if isinstance(part, str):
            parts.append(part)
        elif isinstance(part.value, Template):
            parts.append(_format_template(part.value, redact))
        elif part.format_spec == _CELL_FORMAT:
            parts.append(_REDACTED_TEXT if redact else str(convert(part.value, part.conversion)))
        else:
            parts.append(format(convert(part.value, part.conversion), part.format_spec))
    return "".join(parts)
