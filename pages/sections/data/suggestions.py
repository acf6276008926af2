"""The suggestion buttons, and Undo and Reset."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from featsel_core.profiling.suggestion import Suggestion
from featsel_core.study.settings import PrepareSettings
from pages.shared import state, ui

# More would push the column table below the viewport.
MAX_VISIBLE_SUGGESTIONS = 3


def render_undo_buttons() -> None:
    settings = state.get_settings().prepare
    defaults = PrepareSettings(target=settings.target)
    with st.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        st.button(
            "Undo",
            key=state.get_widget_key("undo"),
            on_click=state.undo_prepare_settings,
            disabled=not state.get_workspace().undo_stack,
            help="Takes back the last change of a role, the cleaning or the target.",
        )
        st.button(
            "Reset",
            key=state.get_widget_key("reset"),
            on_click=partial(state.update_settings, "prepare", **dict(defaults)),
            disabled=settings == defaults,
            help="Returns every role and all cleaning to the defaults, and keeps the target.",
        )


def render_suggestions(suggestions: Sequence[Suggestion]) -> None:
    if not suggestions:
        return
    visible_count = len(suggestions) if len(suggestions) <= MAX_VISIBLE_SUGGESTIONS else MAX_VISIBLE_SUGGESTIONS - 1
    with st.container(gap="xxsmall", key="suggestions"):
        for suggestion in suggestions[:visible_count]:
            render_suggestion(suggestion)
        if overflow := suggestions[visible_count:]:
            with st.popover(f"{len(overflow)} more suggestions", type="tertiary", size="small"):
                for suggestion in overflow:
                    render_suggestion(suggestion)


def render_suggestion(suggestion: Suggestion, icon: str = ":material/lightbulb:") -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.button(
            suggestion.action,
            key=state.get_widget_key(f"suggestion:{suggestion.text}"),
            on_click=partial(state.update_settings, "prepare", **suggestion.changes),
            icon=icon,
            size="small",
            width=180,
        )
        ui.render_text(suggestion.text)
