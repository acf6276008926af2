"""The Derived page for a pair that the user selects."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from featsel_core.methods.derived.charts import plot_pair
from featsel_core.methods.derived.plan import require_two_columns
from featsel_core.methods.derived.sections import build_gain_table
from featsel_core.methods.separation.partition import partition_target
from featsel_core.methods.separation.settings import SCALE_NAMES
from featsel_core.study.study import Study
from pages.sections.derived.feature import compute_pair, render_feature_details, render_feature_selector
from pages.sections.separation.widgets import render_class_control
from pages.shared import controls, state, ui


def render_pair(study: Study, answer_container: DeltaGenerator) -> None:
    names = require_two_columns(study.numeric_features)
    classes = partition_target(study.observed, state.get_settings().separation).names
    layout_columns = st.columns([3, 3, 2, 2] if len(classes) > 2 else [3, 3, 2])
    with layout_columns[0]:
        left = _render_column_selector("First column", "derived.left", names)
    with layout_columns[1]:
        right = _render_column_selector("Second column", "derived.right", [name for name in names if name != left])
    with layout_columns[2]:
        scale = controls.render_view_option(
            st.selectbox,
            "Scale",
            "derived.scale",
            options=list(SCALE_NAMES),
            format_func=SCALE_NAMES.get,
            help="How values are made comparable; ranks are the safe choice, because ratios have outliers.",
        )
    with layout_columns[-1]:
        level = render_class_control(classes, "derived.class")

    result = compute_pair(left, right, level, scale)
    with answer_container:
        ui.render_answer(result.summary)
    ui.render_chart(plot_pair(result), "combinations")
    ui.render_notes(result.notes)
    labels = {feature: feature.formula for feature in result.features}
    default = result.best or result.features[2]
    render_feature_details(
        result, render_feature_selector(study, "Combination", "derived.combination", labels, default)
    )
    ui.render_block(build_gain_table(result.candidates, "combinations"))


def _render_column_selector(label: str, key: str, options: Sequence[str]) -> str:
    return controls.render_view_option(
        st.selectbox, label, key, options=options, help="One of the two columns to combine."
    )
