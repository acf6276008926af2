"""The Derived page for the search over all pairs."""

import math

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import featsel_core as fs
from featsel_core.methods.derived.plan import plan_search
from featsel_core.methods.derived.result import DerivedSearchResult
from featsel_core.methods.derived.sections import build_candidate_chart, build_gain_table, build_search_chart
from featsel_core.study.study import Study
from pages.sections.derived.feature import (
    compute_pair,
    get_class_options,
    render_feature_details,
    render_feature_selector,
)
from pages.shared import state, ui


def render_search(study: Study, answer_container: DeltaGenerator) -> None:
    if not _confirm_start(study, answer_container):
        return
    result = state.compute_cached(fs.search_derived, **get_class_options())
    with answer_container:
        ui.render_answer(result.summary)
    if result.features:
        ui.render_block(build_search_chart(result))
        _render_candidate(study, result)
        _render_table(result)
    ui.render_notes(result.notes)


def _confirm_start(study: Study, answer_container: DeltaGenerator) -> bool:
    """Return whether the search may run. A heavy search requires a click on its button."""
    plan, started_key = plan_search(study, state.get_settings().separation), state.get_widget_key("derived.started")
    if not plan.is_heavy or st.session_state.get(started_key) == plan.key:
        return True
    with answer_container:
        ui.render_answer(
            f"There are {math.comb(len(plan.names), 2):,} pairs of columns, so a search can take up to half a minute."
        )
    st.button("Start the search", type="primary", on_click=st.session_state.update, args=({started_key: plan.key},))
    return False


def _render_candidate(study: Study, result: DerivedSearchResult) -> None:
    features, table = result.features, result.candidates
    labels = {
        feature: f"{feature.formula}  ({status})" for feature, status in zip(features, result.statuses, strict=True)
    }
    feature = render_feature_selector(
        study, "Candidate", "derived.candidate", labels, (result.confirmed or features)[0]
    )
    level = table["class"].iloc[features.index(feature)] if result.partition.is_multiclass else None
    pair = compute_pair(feature.left, feature.right, level)
    ui.render_block(build_candidate_chart(pair, feature))
    render_feature_details(pair, feature)


def _render_table(result: DerivedSearchResult) -> None:
    extra_columns = ["holdout_gain", "status", *["class"] * result.partition.is_multiclass]
    candidates = result.candidates.assign(status=result.statuses)
    ui.render_block(build_gain_table(candidates, "derived-candidates", *extra_columns))
