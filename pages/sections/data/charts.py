"""The Data page's chart tabs."""

import math

import numpy as np
import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_number, format_percent, quote_name
from featsel_core.profiling.charts import plot_correlations, plot_target
from featsel_core.profiling.correlations import compute_correlations
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.relation_charts import plot_relation
from featsel_core.profiling.sections import HEADINGS
from featsel_core.profiling.table_profile import TableProfile
from pages.shared import controls, state, ui

HEAT_MAP_SIZES = (10, 20, 30, 50, 80)


def render_no_study_message(profiler: ColumnProfiler) -> None:
    st.info(
        "Choose a target in the sidebar."
        if profiler.settings.target is None
        else "Fix the error above, or undo the last change."
    )


def render_target(profiler: ColumnProfiler) -> None:
    if profiler.study is None:
        render_no_study_message(profiler)
        return
    view = profiler.study.complete
    target, row_count_text = view.target, format_count(view.n_rows, "row")
    ui.render_chart(plot_target(target, view.rows), "target")
    if target.classes:
        ui.render_caption(
            f"{row_count_text} are in {format_count(len(target.classes), 'class', 'classes')}.",
            f"The positive class is {quote_name(target.positive_class)}." * (target.kind == "two classes"),
        )
        return
    response = view.response
    zero_percent = format_percent((response.values == 0).mean())
    minimum, median, maximum = map(format_number, np.quantile(response.values, [0, 0.5, 1]))
    ui.render_caption(
        f"In {row_count_text}, {quote_name(target.label)} runs from {minimum} to {maximum}; "
        f"median {median}, mean {format_number(response.mean)}.",
        f"Its variance is {format_number(response.values.var(ddof=1))}, and {zero_percent} of the counts are 0."
        if target.kind == "count"
        else "",
    )


def render_relation(profiler: ColumnProfiler, profile: TableProfile) -> None:
    if profiler.study is None:
        render_no_study_message(profiler)
        return
    if not (names := profile.rank_columns()):
        st.info("The table has no column but the target. Open one with more.")
        return
    selector_column, chart_column = st.columns([1, 3])
    with selector_column:
        name = controls.render_view_option(
            st.selectbox,
            "Column",
            f"column against:{profiler.settings.target}",
            options=names,
            help="The columns are listed from the strongest relation to the target down.",
        )
        figure, caption = state.get_workspace().cache.get_or_compute(
            "relation chart", (profiler.settings, name), lambda: plot_relation(profiler, name)
        )
        if not math.isnan(association := profiler.get_association(name)):
            ui.render_text(f"Strength of relation: {association:.2f}")
        ui.render_caption(caption)
    with chart_column:
        if profiler.get_variable(name).n_missing == profiler.retained_rows.count:
            st.info("This column has no value in any row that the methods use. Choose another.")
        else:
            ui.render_chart(figure, "column against target")


def render_correlations(profiler: ColumnProfiler, profile: TableProfile) -> None:
    study = profiler.study
    unused_names = set(profile.table["column"][profile.table["role"].isin(["set aside", "exclude"])])
    names = [name for name in profile.rank_columns() if name not in unused_names]
    if study is not None:
        names.insert(0, study.target.name)
    try:
        correlations = state.get_workspace().cache.get_or_compute(
            "correlations", profiler.settings, lambda: compute_correlations(profiler, names), max_entries=2
        )
    except InputError as error:
        st.info(str(error))
        return
    shown_count = len(correlations.names)
    chart_column, side_column = st.columns([4, 1])
    with side_column:
        ui.render_text(correlations.summary)
        if shown_count > HEAT_MAP_SIZES[1]:
            max_count = controls.render_view_option(
                st.select_slider,
                "Most columns shown",
                "heat map size",
                options=HEAT_MAP_SIZES,
                value=HEAT_MAP_SIZES[1],
                help="The heat map takes those most related to the target, or without one the first in the file.",
            )
            shown_count = min(shown_count, max_count)
        truncation_note = f"{shown_count} of {len(correlations.names)} numeric columns are shown." * (
            shown_count < len(correlations.names)
        )
        ui.render_caption(
            truncation_note, "Pearson’s correlation, with like columns side by side.", *correlations.notes
        )
    with chart_column:
        ui.render_chart(plot_correlations(correlations.get_clustered_matrix(shown_count)), "correlations")
    st.markdown("**The pairs that are most alike**")
    ui.render_table(correlations.pairs, "correlations", **HEADINGS)
