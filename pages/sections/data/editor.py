"""A data editor whose cells update PrepareSettings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.presentation.truncation import get_display_width
from featsel_core.study.settings import PrepareSettings
from pages.shared import state
from pages.shared.ui import ROW_HEIGHT

# Maps (settings, column name, new cell value) to the updated settings.
type EditHandler = Callable[[PrepareSettings, str, Any], PrepareSettings]


def edit_settings(edit: Callable[[PrepareSettings], PrepareSettings]) -> None:
    """Store the settings that `edit` returns, or the message of the InputError that it raises."""
    try:
        settings = edit(state.get_settings().prepare)
    except InputError as error:
        st.session_state[state.ERROR_KEY] = str(error)
    else:
        state.update_settings("prepare", **dict(settings))


def render_settings_editor(
    frame: pd.DataFrame,
    name: str,
    config: Mapping[str, Any],
    edit_handlers: Mapping[str, EditHandler],
    max_visible_rows: int,
) -> None:
    """Render `frame`, whose "column" field names a data column. Only the fields in `edit_handlers` are editable."""
    version_key = state.get_widget_key(f"{name}:version")

    def get_editor_key() -> str:
        return state.get_widget_key(f"{name}:{st.session_state.get(version_key, 0)}")

    def get_changed_cells() -> Sequence[tuple[str, str, Any]]:
        edited_rows = st.session_state.get(get_editor_key(), {}).get("edited_rows", {})
        cells = [
            (int(row_index), field, value or "")
            for row_index, fields in edited_rows.items()
            for field, value in fields.items()
        ]
        return [
            (frame["column"].iloc[row_index], field, value)
            for row_index, field, value in cells
            if row_index < len(frame) and frame[field].iloc[row_index] != value
        ]

    def apply_edits(settings: PrepareSettings) -> PrepareSettings:
        for column, field, value in get_changed_cells():
            settings = edit_handlers[field](settings, column, value)
        return settings

    # The frontend reapplies its edits even after an undo. Only a new key clears them, which resets the scroll offset.
    if get_changed_cells():
        st.session_state[version_key] = st.session_state.get(version_key, 0) + 1
    st.data_editor(
        frame,
        key=get_editor_key(),
        on_change=state.register_callback(version_key, lambda: edit_settings(apply_edits)),
        column_config=config,
        column_order=list(config),
        disabled=[field for field in frame.columns if field not in edit_handlers],
        hide_index=True,
        row_height=ROW_HEIGHT,
        height="content" if len(frame) <= max_visible_rows else int(ROW_HEIGHT * (max_visible_rows + 1.6)),
        placeholder="–",
    )


def create_name_column(label: str, names: pd.Series, min_width: int, max_width: int) -> Any:
    """Fit the column to the longest of `names`, between `min_width` and `max_width` pixels."""
    return st.column_config.TextColumn(
        label,
        pinned=True,
        width=min(max(min_width, int(6.2 * max(map(get_display_width, names), default=0))), max_width),
    )


def create_missing_column() -> Any:
    return st.column_config.NumberColumn(
        "Missing", format="%.3g%%", width=75, help="The share of the table’s rows that have no value."
    )
