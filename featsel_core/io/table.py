"""The result of `read_table`, and the state from which it is built."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from string.templatelib import Template

import pandas as pd

from featsel_core.base.diagnostics import Diagnostic, format_diagnostic
from featsel_core.base.formatting import format_count
from featsel_core.io.cells import format_truncated_names
from featsel_core.io.settings import ReadSettings

# The ReadSettings field that overrides the assumption behind a diagnostic.
_SETTING_BY_CODE = frozendict(
    detected_encoding="encoding",
    detected_separator="separator",
    single_column="separator",
    selected_sheet="sheet",
    title_rows="header_row",
    no_header="header_row",
    numeric_header="header_row",
    row_names="header_row",
    two_row_header="header_row",
    choice_lists="decimal",
    decimal_comma="decimal",
    ambiguous_decimal="decimal",
    conflicting_decimal="decimal",
    ambiguous_date_order="day_first",
    conflicting_date_order="day_first",
)


@dataclass(frozen=True)
class Assumption:
    """The text of a diagnostic, and the ReadSettings field that overrides it, if any."""

    text: str
    setting: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """`used` holds the resolved settings, with None for those that do not apply to the file."""

    frame: pd.DataFrame
    diagnostics: tuple[Diagnostic, ...] = ()
    used: ReadSettings = field(default_factory=ReadSettings)
    sheets: tuple[str, ...] = ()

    @property
    def notes(self) -> list[str]:
        return [format_diagnostic(diagnostic) for diagnostic in self.diagnostics]

    @property
    def assumptions(self) -> tuple[Assumption, ...]:
        return tuple(
            Assumption(format_diagnostic(diagnostic), _SETTING_BY_CODE.get(diagnostic.code))
            for diagnostic in self.diagnostics
        )

    def __repr__(self) -> str:
        row_count, column_count = self.frame.shape
        shape = f"A table of {format_count(row_count, 'row')} and {format_count(column_count, 'column')}."
        return "\n".join([shape, *self.notes, repr(self.frame.head())])


@dataclass
class ReadState:
    """The requested settings of one `read_table` call, and what has been resolved and reported so far."""

    requested: ReadSettings
    resolved: ReadSettings = field(default_factory=ReadSettings)
    sheets: tuple[str, ...] = ()
    diagnostics: list[Diagnostic] = field(default_factory=list)

    def add_diagnostic(self, code: str, message: Template, columns: Iterable[str] = ()) -> None:
        """Text from the file must have the format `:cell` in `message`, unless it names a column or a sheet."""
        self.diagnostics.append(Diagnostic(code, message, columns=tuple(columns)))

    def report_unsupported_columns(self, names: list[str]) -> None:
        if names:
            message = t"Columns of lists, records or raw bytes were left out: {format_truncated_names(names)}."
            self.add_diagnostic("unsupported_columns", message, names)

    def resolve_settings(self, **values: object) -> None:
        self.resolved = self.resolved.replace(**values)
