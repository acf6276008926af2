"""How many variables are worth having?"""

import streamlit as st

import featsel_core as fs
from featsel_core.methods.k_best.sections import build_chart_blocks, build_score_section, build_warning_blocks
from pages.sections.k_best.controls import render_names_at_k, render_sweep_controls
from pages.shared import state, ui

study = state.get_study()
answer_container = ui.create_answer_container()
settings = render_sweep_controls(study)
# The progress bar is rendered below the sliders, so that it does not shift them during a drag.
result = state.compute_cached(fs.k_sweep, **dict(settings))
with answer_container:
    ui.render_answer(result.summary)

for column, chart in zip(st.columns([6, 5], gap="medium"), build_chart_blocks(result), strict=False):
    with column:
        ui.render_block(chart)
ui.render_saw_target_warnings(study)
for warning in build_warning_blocks(result):
    ui.render_block(warning)
render_names_at_k(result)
ui.render_section(build_score_section(result))
