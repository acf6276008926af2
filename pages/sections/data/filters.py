"""Controls for the row filters: a set of values, or a range."""

from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.study.filters import describe_filter
from featsel_core.study.settings import PrepareSettings, RowFilter
from featsel_core.study.variables import Categorical, convert_days_to_dates
from pages.sections.data.editor import edit_settings
from pages.sections.data.number_input import format_typed_number, parse_typed_number
from pages.shared import controls, state, ui

MAX_OPTIONS = 500


def render_filters(profiler: ColumnProfiler) -> None:
    selector_column, condition_column = st.columns([1, 2])
    with selector_column:
        name = controls.render_view_option(
            st.selectbox,
            "Filter the rows by",
            "filter column",
            options=profiler.source.names,
            index=None,
            placeholder="Choose a column",
            help="Keeps only the rows with certain values, or in a range; rows must pass every filter.",
        )
    with condition_column:
        if name is not None:
            # A condition stays editable after its column's role changes, since it is still in force.
            row_filter, is_categorical = _get_filter(name), profiler.get_kind(name) == "category"
            has_range = row_filter.low is not None or row_filter.high is not None
            if is_categorical or row_filter.values is not None:
                _render_value_filter(profiler, row_filter)
            if not is_categorical or (has_range and profiler.is_numeric(name)):
                _render_range_filter(profiler, row_filter)
    for index, row_filter in enumerate(profiler.settings.filters):
        other_filters = [other for other in profiler.settings.filters if other is not row_filter]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            remove_filter = partial(state.update_settings, "prepare", filters=other_filters)
            st.button(
                "Remove", key=state.get_widget_key(f"remove filter:{index}"), on_click=remove_filter, size="small"
            )
            ui.render_text(f"Only rows where {describe_filter(row_filter)}.")


def _get_filter(name: str) -> RowFilter:
    return next(
        (row_filter for row_filter in state.get_settings().prepare.filters if row_filter.column == name),
        RowFilter(column=name),
    )


def _replace_filter(settings: PrepareSettings, name: str, **changes: Any) -> PrepareSettings:
    old_filter = _get_filter(name)
    new_filter = old_filter.replace(**changes)
    other_filters = [row_filter for row_filter in settings.filters if row_filter != old_filter]
    return settings.replace(filters=other_filters + [new_filter] * (new_filter != RowFilter(column=name)))


def _render_value_filter(profiler: ColumnProfiler, row_filter: RowFilter) -> None:
    variable = profiler.source.get_column(row_filter.column).to_categorical()
    frequent_codes = np.sort(np.argsort(-variable.count_levels(), kind="stable")[:MAX_OPTIONS])
    selected_values = list(row_filter.values or ())
    controls.bind_widget(
        st.multiselect,
        "Keep these values",
        f"filter values:{row_filter.column}",
        selected_values,
        lambda values: edit_settings(partial(_replace_filter, name=row_filter.column, values=values or None)),
        options=list(dict.fromkeys([*(variable.levels[code] for code in frequent_codes), *selected_values])),
        accept_new_options=len(variable.levels) > MAX_OPTIONS,
        placeholder="All",
        help="Rows with any other value, or with none, are dropped.",
    )


def _render_range_filter(profiler: ColumnProfiler, row_filter: RowFilter) -> None:
    variable, summary = profiler.source.get_column(row_filter.column), profiler.get_summary(row_filter.column)
    assert not isinstance(variable, Categorical)
    extremes = np.array([summary.minimum, summary.maximum])
    placeholders = (
        convert_days_to_dates(extremes).strftime("%Y-%m-%d")
        if variable.is_date
        else [format_typed_number(extreme) for extreme in extremes]
    )

    def set_bound(side: str, label: str, text: str) -> None:
        def replace_bound(settings: PrepareSettings) -> PrepareSettings:
            stripped = text.strip() or None
            bound = parse_typed_number(stripped, label) if stripped and not variable.is_date else stripped
            return _replace_filter(settings, row_filter.column, **{side: bound})

        edit_settings(replace_bound)

    for side, label, placeholder, layout_column in zip(
        ("low", "high"), ("From", "Up to"), placeholders, st.columns(2), strict=True
    ):
        bound = getattr(row_filter, side)
        with layout_column:
            controls.bind_widget(
                st.text_input,
                label,
                f"filter {side}:{row_filter.column}",
                format_typed_number(bound) if isinstance(bound, float) else bound or "",
                partial(set_bound, side, label),
                placeholder=placeholder if summary.distinct_count else "",
                help="The limit itself is kept, and rows with no value are dropped.",
            )
