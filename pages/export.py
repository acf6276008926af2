"""How do I hand this on, or repeat it?"""

import streamlit as st

from pages.sections.export import reduced, results, saved_settings
from pages.sections.export.downloads import get_current_analysis
from pages.shared import state, ui

answer_container = st.container(gap="xsmall")
result_cards = st.container()
data_card, settings_card = st.columns(2, border=True)
# Rendered before the study is built, so that settings can be restored if the target is unset or a setting is invalid.
with settings_card:
    saved_settings.render_card()
with data_card:
    reduced.render_heading()
    # Clears the previous run's buttons while the selection is recomputed.
    data_buttons = st.empty()

with answer_container, ui.catch_input_errors():
    analysis = get_current_analysis()
    with result_cards:
        results.render_cards(analysis)
    # Last, because it can run the cross-validation.
    columns = reduced.render_answer(analysis)
    ui.render_saw_target_warnings(state.get_study())
    with data_buttons.container():
        reduced.render_downloads(analysis.study, columns)
