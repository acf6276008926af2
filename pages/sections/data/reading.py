"""The preview, and each read assumption next to the control that overrides it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.io.preview import FilePreview, preview_file
from featsel_core.io.settings import ReadSettings
from featsel_core.io.table import Table
from pages.shared import controls, loading, state, ui
from pages.shared.workspace import ReadRequest, Upload

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 200
AUTOMATIC = "Automatic"

_ENCODINGS = frozendict(
    {
        "utf-8": "UTF-8",
        "utf-16": "UTF-16",
        "cp1252": "Western (cp1252)",
        "cp1250": "Central European (cp1250)",
        "cp1251": "Cyrillic (cp1251)",
        "cp1254": "Turkish (cp1254)",
        "cp949": "Korean (cp949)",
        "cp932": "Japanese (cp932)",
        "gb18030": "Chinese (gb18030)",
        "big5": "Chinese (big5)",
    }
)
# The label, help text and choices of each ReadSettings field. The choices of `sheet` come from the workbook.
_CONTROLS: Mapping[str, tuple[str, str, Mapping[Any, str]]] = frozendict(
    {
        "sheet": ("Sheet", "The sheet of the workbook that holds the table.", {}),
        "encoding": (
            "Encoding",
            "Choose the one under which the names look right; you can type another encoding’s name.",
            _ENCODINGS,
        ),
        "separator": (
            "Separator",
            "What stands between the cells of a row; you can type another character.",
            {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"},
        ),
        "header_row": ("Header row", "The line that holds the names, counted from 1, or 0 if there is none.", {}),
        "decimal": (
            "Decimal mark",
            "Whether 1,234 is a little over one or over a thousand.",
            {".": "point", ",": "comma"},
        ),
        "day_first": ("Dates", "Whether 03/04 is in April or in March.", {True: "day first", False: "month first"}),
    }
)
_FREE_TEXT_SETTINGS = ("sheet", "encoding", "separator")
# An entry is released with its upload.
_file_previews: WeakKeyDictionary[Upload, FilePreview] = WeakKeyDictionary()


@dataclass(frozen=True)
class _ReadControls:
    request: ReadRequest
    # None for a file that could not be read.
    table: Table | None

    def render_control(self, setting: str) -> None:
        label, help_text, choices = _CONTROLS[setting]
        requested = getattr(self.request.settings, setting)
        used = None if self.table is None or requested is not None else getattr(self.table.used, setting)
        automatic = AUTOMATIC if used is None else f"{AUTOMATIC}: {choices.get(used, used)}"
        key = f"{'reading' if self.table else 'retry'}:{setting}"
        if setting == "header_row":
            options = {"min_value": 0, "step": 1, "placeholder": automatic, "help": help_text}
            controls.bind_widget(
                _render_optional_number, label, key, requested, lambda row: self._apply_setting(setting, row), **options
            )
            return
        if setting == "sheet":
            sheets = self.table.sheets if self.table else _get_file_preview(self.request.upload).sheets
            choices = {sheet: sheet for sheet in sheets}
        elif setting == "encoding":
            header_row = (self.table.used if self.table else self.request.settings).header_row
            names = _get_file_preview(self.request.upload).format_column_names(choices, header_row)
            choices = {name: f"{text}: {names[name]}" if names.get(name) else text for name, text in choices.items()}
        labels = {None: automatic, **choices}
        labels.setdefault(requested, requested)
        values = {text: value for value, text in labels.items()}
        controls.bind_widget(
            st.selectbox,
            label,
            key,
            labels[requested],
            lambda text: self._apply_setting(setting, values.get(text, text)),
            options=list(values),
            accept_new_options=setting in _FREE_TEXT_SETTINGS,
            help=help_text,
        )

    def render_row(self, settings: list[str]) -> None:
        # The encodings are followed by column names.
        widths = [2 if setting == "encoding" else 1 for setting in settings] + [1] * (5 - len(settings))
        for setting, container in zip(settings, st.columns(widths), strict=False):
            with container:
                self.render_control(setting)

    def _apply_setting(self, setting: str, value: object) -> None:
        # A widget that was just unmounted reports its old value as a change, which would replace a new upload.
        if value == getattr(self.request.settings, setting):
            return
        # A header row applies to one sheet.
        changes = {setting: value} | ({"header_row": None} if setting == "sheet" else {})
        try:
            loading.request_read(self.request.upload, self.request.settings.replace(**changes))
        except InputError as error:
            st.session_state[state.ERROR_KEY] = str(error)


def _render_optional_number(label: str, **options: Any) -> None:
    st.number_input(label, value=None, **options)


def _get_file_preview(upload: Upload) -> FilePreview:
    if upload not in _file_previews:
        _file_previews[upload] = preview_file(upload.content)
    return _file_previews[upload]


def render_retry_controls() -> None:
    """Render the read settings of a file that failed to load."""
    if (failed_read := loading.get_failed_read()) is None:
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            file_name = quote_name(failed_read.upload.name)
            ui.render_text(f"{file_name} was not opened; the sidebar says why. Try reading it another way:")
            st.button("Keep the open table", on_click=loading.clear_failed_read, size="small")
        _ReadControls(failed_read, None).render_row(list(_CONTROLS))


def render_preview_section() -> None:
    workspace = state.get_workspace()
    table = workspace.table
    if table is None or not isinstance(workspace.origin, Upload):
        _render_preview(workspace.source.frame)
        return
    requested = workspace.settings.read
    panel = _ReadControls(ReadRequest(workspace.origin, requested), table)
    notes: dict[str | None, list[str]] = {}
    for assumption in table.assumptions:
        notes.setdefault(assumption.setting, []).append(assumption.text)
    # An overridden setting has no note, but its control stays above the preview.
    highlighted = [setting for setting in _CONTROLS if setting in notes or getattr(requested, setting) is not None]
    with st.container(gap="xsmall"):
        for setting in highlighted:
            control_column, note_column = st.columns(
                [2, 3] if setting == "encoding" else [1, 4], vertical_alignment="center"
            )
            with control_column:
                panel.render_control(setting)
            with note_column:
                ui.render_text(" ".join(notes.get(setting, ["Read as you chose."])))
        ui.render_notes(notes.get(None, []))
    _render_preview(workspace.source.frame)
    panel.render_row(
        [setting for setting in _CONTROLS if setting not in highlighted and _is_applicable(setting, table.used)]
    )


def _is_applicable(setting: str, used: ReadSettings) -> bool:
    """`decimal` and `day_first` apply to any text file or sheet: they can make a text column parsable."""
    return getattr(used, "header_row" if setting in ("decimal", "day_first") else setting) is not None


def _render_preview(frame: pd.DataFrame) -> None:
    head = frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    # Keyed by index, because Streamlit reserves names such as "_index".
    config = {str(index): _create_column_config(str(name), column) for index, (name, column) in enumerate(head.items())}
    st.dataframe(
        head.set_axis(list(config), axis=1),
        column_config=config,
        hide_index=True,
        placeholder="–",
        height=320,
        row_height=ui.ROW_HEIGHT,
    )
    extent = (
        f"first {len(head):,} of {len(frame):,} rows" if len(head) < len(frame) else format_count(len(frame), "row")
    )
    if head.shape[1] < frame.shape[1]:
        extent += f" and first {head.shape[1]:,} of {frame.shape[1]:,} columns"
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.render_caption(f"The {extent}, before any cleaning. The download has the whole table.")
        ui.render_csv_button(frame, "as read")


def _create_column_config(name: str, column: pd.Series) -> Any:
    if column.dtype.kind == "M" and column.dt.normalize().equals(column):
        return st.column_config.DatetimeColumn(name, format="YYYY-MM-DD")
    if column.dtype.kind == "f":
        # The default format has four decimals, which displays 0.00001 as 0.
        return st.column_config.NumberColumn(name, format="plain" if column.abs().max() >= 1e7 else "%.7g")
    return st.column_config.Column(name)
