"""Which variables tell the classes apart?"""

from dataclasses import replace
from functools import partial

import streamlit as st

import featsel_core as fs
from featsel_core.methods.separation import sections
from pages.sections.separation import tabs, widgets
from pages.shared import controls, state, ui
from pages.shared.selection import render_use_selection_button

study = state.get_study()
features = study.require_features()

answer_container = ui.create_answer_container()
chart_column, controls_column = st.columns([3, 1], gap="medium")
with controls_column:
    widgets.render_rule_controls()
    widgets.render_target_controls(study)
    highlight = widgets.render_highlight_control(features)
    bar_count = widgets.render_bar_count_control(len(features))

# The progress bar is rendered beside the controls, so it cannot shift them while they are in use.
with chart_column:
    result = state.compute_cached(fs.separation, **dict(state.get_settings().separation))
with answer_container:
    ui.render_answer(result.summary)
with chart_column:
    chart = sections.build_distance_chart(result, highlight, bar_count)
    ui.render_block(replace(chart, caption=chart.caption and f"{chart.caption} The Table tab has them all."))

ui.render_names("Selected", result.selected())
render_use_selection_button(result.selected())
ui.render_saw_target_warnings(study)
ui.render_block(sections.build_notes(study, result))

controls.render_lazy_tabs(
    "separation.tabs",
    {
        "Overlays": partial(tabs.render_overlays, study, result, highlight),
        "One column": partial(tabs.render_column, study, result),
        **{section.title: partial(ui.render_section, section) for section in sections.build_class_sections(result)},
        "Four scales": partial(tabs.render_scales, study, result),
        "Table": partial(ui.render_section, sections.build_table_section(result)),
    },
)
