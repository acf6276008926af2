"""The table that `featsel FILE` opens. The command and the dashboard share one process, so it is parsed once."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.io.reader import read_table
from featsel_core.io.table import Table
from featsel_core.study.settings import PrepareSettings

FILE_VARIABLE = "FEATSEL_FILE"
# The environment variable of each PrepareSettings field that the command accepts.
VARIABLE_BY_SETTING = frozendict(
    {name: f"FEATSEL_{name.upper()}" for name in ("target", "target_type", "exposure", "group_by")}
)


class InitialTable(NamedTuple):
    content: bytes
    table: Table


def read_initial_table(path: Path) -> InitialTable:
    """Parse `path` again only if it has changed."""
    try:
        status = path.stat()
        return _read_file(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        raise InputError(f"{quote_name(path)} cannot be opened: {error.strerror}.", "Check the path.") from None


def read_initial_settings() -> PrepareSettings:
    values = {name: os.environ[variable] for name, variable in VARIABLE_BY_SETTING.items() if variable in os.environ}
    return PrepareSettings(**values)


@lru_cache(maxsize=1)
def _read_file(path: Path, _modified_ns: int, _byte_count: int) -> InitialTable:
    # From the path first, which checks the size before anything is loaded.
    table = read_table(path)
    return InitialTable(path.read_bytes(), table)
