"""The Learn page: one lesson, whose state is stored in the URL's query string."""

import random

import streamlit as st

from featsel_core.lessons.base import SEEDS, LessonResult, Slider
from featsel_core.lessons.course import LESSONS, normalize_query, run_lesson
from featsel_core.lessons.headings import HEADINGS
from featsel_core.presentation.headings import label_for_export
from pages.shared import controls, ui
from pages.shared.streamlit_internals import HIDE_TABLE_CONTROLS_STYLE
from pages.shared.tab_identity import TAB_PARAMETER

# Each lesson's latest query, with the open lesson last. Navigation clears the query string.
HISTORY_KEY = "lesson_queries"


def get_history() -> dict[str, dict[str, str]]:
    return st.session_state.setdefault(HISTORY_KEY, {})


def get_current_query() -> dict[str, str]:
    return next(reversed(get_history().values()), {})


def set_query(parameters: dict[str, str]) -> dict[str, str]:
    query = normalize_query(parameters)
    get_history().pop(query["lesson"], None)
    get_history()[query["lesson"]] = query
    if get_url_query() != query:
        st.query_params.from_dict(query)
    return query


def get_url_query() -> dict[str, str]:
    return {name: value for name, value in st.query_params.items() if name != TAB_PARAMETER}


def open_lesson(name: str) -> None:
    set_query(get_history().get(name, {"lesson": name}))


def set_parameter(name: str, value: object) -> None:
    set_query({**get_current_query(), name: str(value)})


def randomize_seed() -> None:
    # A random seed gives each student a different sample. Of two distinct seeds, one differs from the current seed.
    set_parameter("seed", next(seed for seed in random.sample(SEEDS, 2) if str(seed) != get_current_query()["seed"]))


def render_slider(query: dict[str, str], slider: Slider) -> None:
    controls.bind_widget(
        st.select_slider,
        slider.label,
        f"learn.{query['lesson']}.{slider.name}",
        slider.parse_value(query[slider.name]),
        lambda value: set_parameter(slider.name, value),
        options=slider.options,
        help=slider.help,
    )


@st.cache_resource(max_entries=100, show_spinner=False)
def run_lesson_cached(query: dict[str, str]) -> LessonResult:
    """Lessons contain no user data, so all sessions share the result for `query`."""
    return run_lesson(query)


query = set_query(get_url_query() or get_current_query())
lesson, result = LESSONS[query["lesson"]], run_lesson_cached(query)
lesson_labels = {name: f"{number} · {entry.title}" for number, (name, entry) in enumerate(LESSONS.items(), 1)}

st.html(HIDE_TABLE_CONTROLS_STYLE)
with st.sidebar:
    ui.render_text("Each lesson draws its own data, so the truth is known and the method can be checked against it.")
    ui.render_caption("The open table and its settings wait on the other pages.")

with st.container(gap="xsmall"):
    controls.bind_widget(
        st.segmented_control,
        "Lesson",
        "learn.lesson",
        lesson.name,
        open_lesson,
        options=list(LESSONS),
        format_func=lesson_labels.get,
        required=True,
        label_visibility="collapsed",
        width="stretch",
    )
    st.subheader(lesson.question, anchor=False)
    ui.render_text(f"The truth: {result.truth}")
    widths = [3.5 / len(lesson.sliders)] * len(lesson.sliders)
    *slider_columns, button_column = st.columns([*widths, 1], gap="medium", vertical_alignment="center")
    for slider_column, slider in zip(slider_columns, lesson.sliders, strict=True):
        with slider_column:
            render_slider(query, slider)
    button_column.button(
        "Draw a new sample",
        on_click=randomize_seed,
        help="Draws new random numbers from the same truth.",
        width="stretch",
    )
    ui.render_chart(result.figure, lesson.name, stem="lesson")
    ui.render_answer(result.takeaway)
    ui.render_text(result.detail)
ui.render_caption(f"Sample {query['seed']}. This page's address brings back the same lesson, sliders and sample.")
ui.render_csv_button(label_for_export(result.numbers, **HEADINGS), lesson.name, stem="lesson")
