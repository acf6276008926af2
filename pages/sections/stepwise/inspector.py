"""The step inspector: the candidates of one step, with playback."""

import streamlit as st

from featsel_core.methods.stepwise.charts import plot_candidates
from featsel_core.methods.stepwise.messages import describe_step
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.methods.stepwise.sections import build_candidate_block
from pages.shared import controls, state, ui

STEP_INTERVAL_SECONDS = 2.0


def render_inspector(result: StepwiseResult) -> None:
    is_playing = st.session_state.get(state.get_widget_key("playing"), False)
    st.session_state[state.get_widget_key("skip tick")] = True
    st.fragment(_render_step, run_every=STEP_INTERVAL_SECONDS if is_playing else None)(result, is_playing)


def _render_step(result: StepwiseResult, is_playing: bool) -> None:
    session, last_step = st.session_state, len(result.history.tests_by_step)
    step_key, playing_key = state.get_widget_key("inspected step"), state.get_widget_key("playing")
    step = min(session.get(step_key, 1), last_step)
    # A fragment run without this flag was started by the `run_every` timer.
    if not session.pop(state.get_widget_key("skip tick"), False) and is_playing:
        step = session[step_key] = min(step + 1, last_step)
        if step == last_step:
            session[playing_key] = False
            st.rerun()

    if last_step > 1:
        button, slider = st.columns([1, 7], vertical_alignment="center")
        if button.button(
            "Pause" if is_playing else "Play",
            icon=f":material/{'pause' if is_playing else 'play_arrow'}:",
            on_click=_toggle_playback,
            args=(is_playing, last_step),
        ):
            st.rerun()
        with slider:
            controls.bind_widget(
                st.slider,
                "Step",
                "step slider",
                step,
                lambda value: session.update({step_key: value}),
                min_value=1,
                max_value=last_step,
                disabled=is_playing,
                help="The step to look into; the last position shows why the run stopped.",
            )
    candidates = result.candidates(step)
    ui.render_text(describe_step(result.settings, step, candidates, result.stop_reason))
    if len(candidates):
        ui.render_chart(plot_candidates(result, step), "candidates")
    ui.render_names("In the model before it", result.selected_at(step - 1))
    if len(candidates):
        ui.render_block(build_candidate_block(result, candidates))


def _toggle_playback(is_playing: bool, last_step: int) -> None:
    session, step_key = st.session_state, state.get_widget_key("inspected step")
    session[state.get_widget_key("playing")] = not is_playing
    # The click reruns only the fragment, and that run must not advance the step.
    session[state.get_widget_key("skip tick")] = True
    if not is_playing and session.get(step_key, 1) >= last_step:
        session[step_key] = 1
