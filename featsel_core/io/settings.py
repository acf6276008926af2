"""The options of `read_table`."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from featsel_core.base.errors import InputError
from featsel_core.base.settings import BaseSettings

_SEPARATOR_ALIASES = frozendict({"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"})


class ReadSettings(BaseSettings):
    """A field that is None is inferred from the file."""

    encoding: str | None = None
    # One character; a space matches any run of spaces.
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    # The 1-based line number of the header; 0 means no header.
    header_row: Annotated[int, Field(ge=0)] | None = None
    sheet: str | None = None
    day_first: bool | None = None

    @field_validator("separator")
    @classmethod
    def _validate_separator(cls, value: str | None) -> str | None:
        if value is None:
            return None
        separator = _SEPARATOR_ALIASES.get(value, value)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise InputError(
                f"The separator must be one ASCII character other than a quotation mark or line break, got {value!r}.",
                "Give one character, such as a comma, or “tab”.",
            )
        return separator
