"""The widgets for the separation settings and the view options."""

from collections.abc import Sequence

import streamlit as st

from featsel_core.methods.separation.charts import MAX_BARS
from featsel_core.methods.separation.partition import can_use_values_as_classes, uses_values_as_classes
from featsel_core.methods.separation.settings import SCALE_NAMES
from featsel_core.study.study import Study
from pages.shared import controls, state

MAX_THRESHOLD_BY_SCALE = frozendict(std=3.0)
BAR_COUNTS = (MAX_BARS, 100, 300)


def render_rule_controls() -> None:
    settings = state.get_settings().separation
    controls.bind_setting(
        st.slider,
        "Threshold",
        "separation.threshold",
        min_value=0.0,
        max_value=MAX_THRESHOLD_BY_SCALE.get(settings.scale, 1.0),
        step=0.01,
        help="A column is selected when its distance exceeds this; on the rank scale, 0 is alike and 1 is fully apart.",
    )
    controls.bind_widget(
        st.toggle,
        "Select by threshold alone",
        "separation.threshold_alone",
        not settings.beat_chance,
        lambda is_enabled: state.update_settings("separation", beat_chance=not is_enabled),
        help="Also selects columns whose distance could be mere chance.",
    )
    controls.bind_setting(
        st.selectbox,
        "Scale",
        "separation.scale",
        options=list(SCALE_NAMES),
        format_func=SCALE_NAMES.get,
        help="How values are made comparable; ranks are the safe choice, because they ignore units and outliers.",
    )


def render_target_controls(study: Study) -> None:
    """Render the controls that partition a numeric target into classes."""
    if not study.target.is_numeric:
        return
    as_classes = uses_values_as_classes(study.observed, state.get_settings().separation.as_classes)
    if as_classes or can_use_values_as_classes(study.observed):
        controls.bind_widget(
            st.toggle,
            "Each value is a class",
            "separation.as_classes",
            as_classes,
            lambda is_enabled: state.update_settings("separation", as_classes=is_enabled),
            help="Sets each value of the target against the rest, instead of high values against low ones.",
        )
    if not as_classes:
        controls.bind_setting(
            st.slider,
            "Cut the target at quantile",
            "separation.quantile",
            min_value=0.01,
            max_value=0.99,
            step=0.01,
            help="Rows above this quantile of the target are set against the others; 0.5 is the median.",
        )


def render_highlight_control(names: Sequence[str]) -> list[str]:
    return controls.render_view_option(
        st.multiselect,
        "Highlight",
        "separation.highlight",
        options=names,
        placeholder="Choose columns",
        help="Marks these columns with a green star, such as those that you expected to matter.",
    )


def render_bar_count_control(n_columns: int) -> int:
    if n_columns <= MAX_BARS:
        return n_columns
    return controls.render_view_option(
        st.selectbox,
        "Bars shown",
        "separation.bars",
        options=sorted({min(n_columns, count) for count in BAR_COUNTS}),
        help="How many of the largest distances the chart shows.",
    )


def render_class_control(classes: Sequence[str], key: str) -> str | None:
    """Return the selected class; None for a binary target or if no class is selected."""
    if len(classes) <= 2:
        return None
    return controls.render_view_option(
        st.selectbox,
        "Class",
        key,
        options=classes,
        index=None,
        placeholder="The clearest",
        help="The class to set against the rest.",
    )
