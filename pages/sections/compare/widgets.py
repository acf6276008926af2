"""The Compare page's widgets: leak exclusion and the user's selection."""

import streamlit as st

from featsel_core.base.formatting import format_names
from featsel_core.comparison import sections
from featsel_core.comparison.recommendation import CrossValidationResult
from featsel_core.comparison.user_selection import UserSelection, score_user_selection
from pages.shared import controls, state, ui
from pages.shared.selection import render_use_selection_button

# More leaks than this share one warning.
MAX_LEAK_WARNINGS = 2
HAND_ON_LABELS = frozendict(recommended="The recommendation", own="Your selection")


def render_leak_warnings(result: CrossValidationResult) -> None:
    warnings = result.leak_warnings
    if len(warnings) > MAX_LEAK_WARNINGS:
        names = tuple(result.leaks)
        warnings = {names: f"Likely leaks, each of which alone nearly determines the target: {format_names(names)}."}
    for index, (names, message) in enumerate(warnings.items()):
        text_column, button_column = st.columns([6, 1], vertical_alignment="center")
        with text_column:
            ui.render_warning(message)
        button_column.button(
            "Exclude it" if len(names) == 1 else "Exclude them",
            key=state.get_widget_key(f"leak:{index}"),
            on_click=_exclude_columns,
            args=(names,),
            help="Leaves it out on every page; the Data page can bring it back.",
            width="stretch",
        )


def render_lists(result: CrossValidationResult) -> None:
    for block, names in zip(
        sections.generate_list_blocks(result), (result.recommended, result.shortlist), strict=False
    ):
        names_column, button_column = st.columns([4, 1], vertical_alignment="center")
        with names_column:
            ui.render_block(block)
        with button_column:
            render_use_selection_button(names, block.title)


def _exclude_columns(names: tuple[str, ...]) -> None:
    prepare_settings = state.get_settings().prepare
    remaining_by_role = {
        role: [name for name in getattr(prepare_settings, role) if name not in names] for role in ("lock", "include")
    }
    state.update_settings("prepare", exclude=[*prepare_settings.exclude, *names], **remaining_by_role)


def render_user_selection(result: CrossValidationResult) -> UserSelection | None:
    selection, features = None, set(result.features)
    with st.container(border=True):
        selection_column, copy_column, hand_on_column = st.columns([7, 3, 3], vertical_alignment="center")
        with selection_column:
            controls.bind_widget(
                st.multiselect,
                "Your own selection",
                "compare.own",
                [name for name in state.get_settings().compare.own if name in features],
                lambda names: state.update_settings("compare", own=names),
                options=result.features,
                placeholder="Tick variables to score them on the same folds",
                help="These variables, with any locked ones, are scored on the same folds as the methods.",
            )
        copy_column.button(
            "Start from the verdict",
            on_click=lambda: state.update_settings("compare", own=result.recommended),
            disabled=not result.recommended,
            help="Replaces your selection with the recommended variables.",
            width="stretch",
        )
        with hand_on_column:
            controls.bind_setting(
                st.radio,
                "Hand on to Export",
                "compare.hand_on",
                options=list(HAND_ON_LABELS),
                format_func=HAND_ON_LABELS.get,
                help="The selection that the report, the reduced table and the script use.",
            )
        with ui.catch_input_errors():
            if selection := state.compute_cached(score_user_selection, state.get_settings()):
                ui.render_text(selection.summary)
                ui.render_caption(*selection.notes)
            elif state.get_settings().compare.hand_on == "own":
                ui.render_caption("Your selection is empty. Tick at least one variable to hand it on.")
    return selection
