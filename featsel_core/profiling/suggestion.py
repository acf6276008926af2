"""A change of settings that the user can accept with one click."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Suggestion:
    text: str
    # The button label. It never contains text from the table.
    action: str
    # The keyword arguments of `study.replace` that apply the suggestion.
    changes: dict[str, Any]
