"""Serialisation of Settings as JSON."""

import json
import os
from pathlib import Path
from typing import IO, Any

from featsel_core.base.errors import InputError, check_type
from featsel_core.base.formatting import quote_name
from featsel_core.export.settings_migration import migrate_version_1
from featsel_core.settings import Settings

FORMAT = "featsel settings"
VERSION = 2
MAX_FILE_BYTES = 4 * 2**20

_REMEDY = "Choose a settings file saved from the Export page."


def settings_json(settings: Settings) -> str:
    """Write one setting per line. Defaults are included, so the file keeps its meaning if a default changes."""
    check_type("settings", settings, Settings, "a Settings value")
    entries = [f'  "format": "{FORMAT}"', f'  "version": {VERSION}']
    for part, values in settings.model_dump(mode="json").items():
        lines = ",\n".join(f'    "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in values.items())
        entries.append(f'  "{part}": {{\n{lines}\n  }}')
    return "{\n" + ",\n".join(entries) + "\n}\n"


def read_settings(source: str | os.PathLike[str] | IO[bytes]) -> Settings:
    """Read a path or a binary file. An omitted setting takes the default of the file's version."""
    parts = _parse_json(_read_content(source))
    if not isinstance(parts, dict) or parts.pop("format", None) != FORMAT:
        raise InputError(f'The file is JSON, but its "format" is not "{FORMAT}".', _REMEDY)
    version = parts.pop("version", None)
    if type(version) is not int or version < 1:
        raise InputError(f'The settings file’s "version" must be a positive integer, got {version!r:.80}.', _REMEDY)
    if version > VERSION:
        raise InputError(
            f"The settings file is of version {version}, and this featsel reads up to version {VERSION}.",
            "Install a newer featsel.",
        )
    try:
        if version == 1:
            migrate_version_1(parts)
        return Settings(**parts)
    except InputError as error:
        raise InputError(f"The settings file is invalid. {error.problem}", error.remedy) from None
    except TypeError, OverflowError:
        raise InputError("The settings file has a key or value that is not a setting.", _REMEDY) from None


def _read_content(source: str | os.PathLike[str] | IO[bytes]) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                return _read_content(file)
        except OSError as error:
            raise InputError(f"{quote_name(os.fspath(source))} cannot be opened: {error.strerror}.", _REMEDY) from None
    if not callable(getattr(source, "read", None)):
        raise InputError(f"source must be a path or a binary file, got {type(source).__name__}.")
    content = source.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"The file is too large: a settings file has at most {MAX_FILE_BYTES:,} bytes.", _REMEDY)
    return content


def _parse_json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(
            f"The settings file is not valid JSON at line {error.lineno}, column {error.colno}.",
            "Correct it there, or save the settings again from the Export page.",
        ) from None
    except ValueError, RecursionError:
        raise InputError("The settings file is not JSON in UTF-8.", _REMEDY) from None
