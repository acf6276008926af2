"""The widgets that carry a list of variables to the Selection and Export pages."""

from collections.abc import Iterable

import streamlit as st

from featsel_core.study.study import Study
from pages.shared import controls, state


def render_use_selection_button(names: Iterable[str], name: str = "", label: str = "Use this selection") -> None:
    """Store `names` in `settings.compare` on a click. `name` distinguishes several buttons on one page."""
    names = tuple(names)
    st.button(
        label,
        key=state.get_widget_key(f"use selection:{name}"),
        on_click=_use_selection,
        args=(names,),
        disabled=not names,
        help="Shows the model, the checks and the overlays of these variables, and hands them on to Export.",
        icon=":material/arrow_forward:",
    )


def render_selection_editor(study: Study, names: list[str]) -> None:
    """`names` are the variables that are handed on. An edit makes them the user's selection."""
    locked_names = set(study.locked)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.bind_widget(
            st.multiselect,
            "Variables, besides the locked ones" if locked_names else "Variables",
            "selection",
            [name for name in names if name not in locked_names],
            lambda edited_names: state.update_settings("compare", own=edited_names, hand_on="own"),
            options=[name for name in study.features if name not in locked_names],
            placeholder="Choose variables",
            help="The model below and the exports follow this list. No column is locked or excluded by it.",
        )
        st.button(
            "Use the recommendation",
            on_click=lambda: state.update_settings("compare", hand_on="recommended"),
            disabled=state.get_settings().compare.hand_on == "recommended",
            help="Hands on the list that Compare recommends. Your own list stays on the Compare page.",
        )


def _use_selection(names: tuple[str, ...]) -> None:
    state.update_settings("compare", own=names, hand_on="own")
    st.session_state[state.REQUESTED_PAGE_KEY] = "Selection"
