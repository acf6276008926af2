"""One browser tab's table, settings and cached results."""

import secrets
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from featsel_core.base.formatting import quote_name
from featsel_core.io.samples import SAMPLES
from featsel_core.io.settings import ReadSettings
from featsel_core.io.table import Table
from featsel_core.runtime.cache import Cache
from featsel_core.settings import Settings
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from pages.shared.settings_history import SettingsHistory

MAX_UNDO_STEPS = 50


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class ReadRequest:
    """An upload and its read settings. `error` is the message of a failed read."""

    upload: Upload
    settings: ReadSettings
    error: str | None = None


@dataclass(eq=False)
class Workspace:
    # A key of SAMPLES, or the uploaded file.
    origin: str | Upload
    # None for a sample, which was not read from a file.
    table: Table | None
    source: Source
    settings: Settings
    undo_stack: deque[PrepareSettings] = field(default_factory=lambda: deque(maxlen=MAX_UNDO_STEPS))
    history: SettingsHistory = field(default_factory=SettingsHistory)
    # The workspace that "Back to" restores. Its own `previous` is None.
    previous: Workspace | None = None
    # What happened to the settings when the table or the target changed. Displayed until dismissed.
    notes: list[str] = field(default_factory=list)
    # The values of the widgets that affect only the display, by name.
    view_options: dict[str, Any] = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)
    callbacks: dict[str, Callable[[], None]] = field(default_factory=dict)
    # Prefixes every widget key, so that no widget keeps a value from a previous workspace.
    key_prefix: str = field(default_factory=lambda: secrets.token_hex(4))

    @property
    def title(self) -> str:
        if isinstance(self.origin, str):
            return quote_name(SAMPLES[self.origin].title)
        if self.table is not None and len(self.table.sheets) > 1:
            return f"{quote_name(self.origin.name)}, sheet {quote_name(self.table.used.sheet)}"
        return quote_name(self.origin.name)

    @cached_property
    def byte_counts(self) -> dict[int, int]:
        """The sizes of the file and the parsed table by `id`, so that an object in two workspaces is counted once."""
        if isinstance(self.origin, str) or self.table is None:
            return {}
        frame, content = self.table.frame, self.origin.content
        return {id(content): len(content), id(frame): int(frame.memory_usage(deep=True).sum())}

    def copy_without_results(self) -> Workspace:
        return replace(self, source=Source(self.source.frame), cache=Cache(), callbacks={})
