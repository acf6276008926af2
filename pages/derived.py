"""Does a combination of two columns do better than its parts?"""

import streamlit as st

from pages.sections.derived.feature import render_added_features
from pages.sections.derived.pair import render_pair
from pages.sections.derived.search import render_search
from pages.sections.separation.widgets import render_target_controls
from pages.shared import controls, state, ui

RENDERER_BY_MODE = frozendict({"Search every pair": render_search, "Choose a pair": render_pair})

study = state.get_study()

answer_container = ui.create_answer_container()
with st.container(horizontal=True, vertical_alignment="center"):
    mode = controls.render_view_option(
        st.radio,
        "Pairs",
        "derived.mode",
        options=list(RENDERER_BY_MODE),
        horizontal=True,
        label_visibility="collapsed",
        help="Let the search try every pair of numeric columns, or look at two of your own choice.",
    )
    if study.target.is_numeric:
        with st.popover("Classes of the target"):
            render_target_controls(study)
    render_added_features(study)

RENDERER_BY_MODE[mode](study, answer_container)
