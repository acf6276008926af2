"""The Data page: how the file was parsed, the columns' roles, and the cleaning settings."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.sections.data import changed_cells, charts, cleaning, column_table, reading, suggestions
from pages.sections.data.table_profile import get_table_profile
from pages.shared import controls, state, ui

PREVIEW_TAB = "Preview and reading"
NEXT_STEP_HINT = "Next, Stepwise picks the columns that matter, and Compare says which list to trust."

# Containers keep the element indices stable when they are empty; otherwise the tabs below would be remounted.
with st.container():
    reading.render_retry_controls()
with st.container():
    profiler, profile, error_message = get_table_profile()
    answer_column, button_column = st.columns([5, 1], vertical_alignment="center")
    with answer_column, st.container(gap="xxsmall"):
        if error_message is not None:
            ui.render_error(error_message)
        elif profiler.study is None:
            ui.render_answer(
                f"{profile.summary} Choose a target in the sidebar: the column that the others should explain."
            )
        else:
            ui.render_answer(profile.summary)
            ui.render_caption(
                "This is a sample; your own table goes in the sidebar." * isinstance(state.get_workspace().origin, str),
                profiler.study.cleaning_summary,
                NEXT_STEP_HINT if profiler.study.features else "Change a role below to give the methods a column.",
            )
    with button_column:
        suggestions.render_undo_buttons()
    suggestions.render_suggestions(profile.suggestions)

tabs: dict[str, Callable[[], None]] = {
    "Columns": partial(column_table.render_column_table, profiler, profile, PREVIEW_TAB),
    PREVIEW_TAB: reading.render_preview_section,
    "Cleaning": partial(cleaning.render_cleaning, profiler, profile),
    "Changed cells": partial(changed_cells.render_changed_cells, profiler),
    "Distribution of target": partial(charts.render_target, profiler),
    "Column against target": partial(charts.render_relation, profiler, profile),
    "Correlations": partial(charts.render_correlations, profiler, profile),
}
if state.get_settings().prepare.target is None:
    # A newly opened file has no target, and opens on the preview tab.
    controls.render_lazy_tabs("data tabs, no target", {PREVIEW_TAB: reading.render_preview_section, **tabs})
else:
    controls.render_lazy_tabs("data tabs", tabs)
