"""The Selection page: the model, the checks and the overlays of the variables that are handed on to Export."""

from functools import partial

import streamlit as st

from featsel_core.comparison.result import columns_to_keep
from featsel_core.export.selection import describe_origin
from featsel_core.methods.separation.sections import build_overlay_section
from featsel_core.methods.stepwise.fitted_model import fit_selection
from pages.sections.stepwise.final_model import render_checks, render_final_model
from pages.shared import controls, state, ui
from pages.shared.selection import render_selection_editor

study, settings = state.get_study(), state.get_settings()
answer_container = ui.create_answer_container()
editor_container = st.container()
names = state.compute_cached(columns_to_keep, settings)
with editor_container:
    render_selection_editor(study, names)
model = state.compute_cached(fit_selection, tuple(names)) if names else None

with answer_container:
    if model is None:
        ui.render_answer("No variable is selected.")
        ui.render_caption("Choose some below, or press “Use this selection” on a method’s page.")
    else:
        ui.render_answer(model.summary)
        ui.render_caption(describe_origin(study, settings))
if model is not None:
    ui.render_saw_target_warnings(study)
    ui.render_notes(model.notes)
    overlays = build_overlay_section(study, settings.separation, model.selected)
    controls.render_lazy_tabs(
        "selection tabs",
        {
            "Final model": partial(render_final_model, model),
            "Checks": partial(render_checks, model),
            "Overlays": partial(ui.render_section, overlays, (model, settings.separation)),
        },
    )
