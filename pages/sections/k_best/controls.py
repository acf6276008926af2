"""The widgets of the K-best page."""

import streamlit as st

from featsel_core.methods.k_best.k_range import clip_ks, get_k_bounds
from featsel_core.methods.k_best.result import SweepResult
from featsel_core.methods.k_best.settings import MAX_DEGREE, SweepSettings
from featsel_core.study.study import Study
from pages.shared import controls, state, ui
from pages.shared.selection import render_use_selection_button

ALPHAS = (0.0, 0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 10_000.0, 100_000.0)
# A larger range makes the slider and the bar chart unreadable.
MAX_SLIDER_K = 100
CHOSEN_K_OPTION = "chosen k"


def render_sweep_controls(study: Study) -> SweepSettings:
    """Return the settings to run, with `ks` clipped to the bounds of `study`."""
    study.require_features()
    settings = clip_ks(study, state.get_settings().sweep)
    k_column, degree_column, alpha_column, toggle_column = st.columns(
        [3, 2, 3, 2], gap="large", vertical_alignment="center"
    )
    with k_column:
        _render_k_slider(study, settings.ks)
    with degree_column:
        controls.bind_setting(
            st.slider,
            "Degree",
            "sweep.degree",
            min_value=1,
            max_value=MAX_DEGREE,
            help="1 fits straight lines, 2 adds squares and products of the numeric variables, and so on.",
        )
    with alpha_column:
        controls.bind_setting(
            st.select_slider,
            "Ridge alpha",
            "sweep.alpha",
            options=ALPHAS,
            format_func="{:,g}".format,
            help="A larger alpha shrinks the coefficients, which steadies a model with many terms; 0 is least squares.",
        )
    with toggle_column:
        controls.bind_setting(
            st.toggle,
            "Standardise",
            "sweep.standardize",
            help="Puts the variables on one scale before multiplying them, without which rounding can spoil the fit.",
        )
    return settings


def _render_k_slider(study: Study, ks: tuple[int, ...]) -> None:
    min_k, max_k = get_k_bounds(study)
    max_k = min(max_k, max(MAX_SLIDER_K, ks[-1]))
    if min_k < max_k:
        controls.bind_widget(
            st.slider,
            "Range of k",
            "sweep.ks",
            (ks[0], ks[-1]),
            lambda bounds: state.update_settings("sweep", ks=range(bounds[0], bounds[1] + 1)),
            min_value=min_k,
            max_value=max_k,
            help="A model is fitted to the k best variables for each k in this range.",
        )


def render_names_at_k(result: SweepResult) -> None:
    slider_column, names_column = st.columns([1, 3], gap="large")
    with slider_column:
        k = _render_chosen_k_slider(result) if len(result.ks) > 1 else result.ks[0]
    with names_column:
        ui.render_names("Selected", result.selected(k))
        ui.render_names("Not selected", result.unselected(k))
        render_use_selection_button(result.selected(k))


def _render_chosen_k_slider(result: SweepResult) -> int:
    """The slider follows `best_k` until it is moved. It then keeps its k, or shows the nearest one that was fitted."""
    view_options, default_k = state.get_workspace().view_options, result.best_k or result.ks[-1]
    chosen_k = view_options.get(CHOSEN_K_OPTION, default_k)
    k = min(result.ks, key=lambda fitted_k: abs(fitted_k - chosen_k))
    controls.bind_widget(
        st.select_slider,
        "Variables at k",
        CHOSEN_K_OPTION,
        k,
        lambda new_k: view_options.update({CHOSEN_K_OPTION: new_k}),
        options=result.ks,
        help="Lists the variables that are in the model at this k, best first, and those that are not.",
    )
    if result.best_k not in (None, k):
        st.button(
            f"Back to the best k, {default_k}",
            on_click=view_options.pop,
            args=(CHOSEN_K_OPTION, None),
            icon=":material/undo:",
        )
    return k
