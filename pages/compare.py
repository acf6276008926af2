"""The Compare page: the recommendation and its evidence."""

from collections.abc import Iterable

import streamlit as st

from featsel_core.comparison import sections
from featsel_core.comparison.evaluation import cross_validate_methods, recommend_variables
from featsel_core.comparison.null_selection import run_null_selection
from featsel_core.comparison.stability import estimate_stability
from featsel_core.presentation.blocks import Block
from pages.sections.compare import widgets
from pages.shared import controls, state, ui

# On a larger table, the two paths are drawn while the other methods run.
MAX_IMMEDIATE_CELLS = 50_000

study, settings = state.get_study(), state.get_settings()
result = state.compute_cached(recommend_variables, settings)

with st.container(gap="xsmall"):
    ui.render_answer(result.summary)
    ui.render_caption(result.rationale)
ui.render_saw_target_warnings(study)
widgets.render_leak_warnings(result)
chart_slot, progress_container = st.empty(), st.container()
widgets.render_lists(result)
user_selection = widgets.render_user_selection(result)
if study.n_rows * len(result.features) > MAX_IMMEDIATE_CELLS:
    with chart_slot.container():
        ui.render_block(sections.build_score_chart(result, user_selection, "paths"))
with progress_container:
    result = state.compute_cached(cross_validate_methods, settings)
    ui.render_notes(result.general_notes)
with chart_slot.container():
    ui.render_block(sections.build_score_chart(result, user_selection))


def render_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        ui.render_block(block)


def render_stability() -> None:
    render_blocks(sections.generate_stability_blocks(state.compute_cached(estimate_stability, settings)))


def render_null_selection() -> None:
    render_blocks(sections.generate_null_selection_blocks(state.compute_cached(run_null_selection, settings)))


controls.render_lazy_tabs(
    "compare tabs",
    {
        "Agreement": lambda: render_blocks(sections.generate_agreement_blocks(result)),
        "Scores": lambda: render_blocks(sections.generate_score_blocks(result)),
        "Stability": render_stability,
        "Shuffled target": render_null_selection,
    },
)
