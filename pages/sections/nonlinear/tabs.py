"""The choice of an interaction, and the offers to add a derived feature."""

import streamlit as st

from featsel_core.methods.derived.model_gain import append_feature, find_feature_name
from featsel_core.methods.nonlinear.effects import EffectCalculator
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.methods.nonlinear.sections import build_interaction_chart
from featsel_core.methods.nonlinear.shapes import find_shapes
from pages.shared import controls, state, ui

MAX_OFFERS = 5


def render_interactions(result: NonlinearResult) -> None:
    if not (pairs := result.interactions):
        ui.render_text("No pair of variables acts together beyond chance.")
        return
    pair = controls.render_view_option(
        st.selectbox,
        "Interaction",
        "nonlinear.interaction",
        options=pairs,
        format_func=" and ".join,
        help="The pair to draw, in order of entry.",
    )
    ui.render_block(build_interaction_chart(result, pair))


def render_shapes(result: NonlinearResult) -> None:
    shapes = state.get_workspace().cache.get_or_compute(
        "nonlinear shapes", result, lambda: list(find_shapes(result, EffectCalculator(result))), max_entries=1
    )
    for index, (sentence, feature) in enumerate(shapes[:MAX_OFFERS]):
        text_column, button_column = st.columns([4, 1], vertical_alignment="center")
        with text_column:
            ui.render_text(sentence)
        if feature is not None and not find_feature_name(result.study, feature):
            button_column.button(
                "Add to the study",
                key=state.get_widget_key(f"nonlinear.add.{index}"),
                on_click=state.update_settings,
                args=("prepare",),
                kwargs={"derived": append_feature(result.study, feature)},
                help="Makes it a column that the linear methods can select. The Derived page removes it.",
            )
