"""The tabs of the Separation page that have widgets or are absent from the exports."""

import math
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from featsel_core.base.formatting import format_names, format_number
from featsel_core.methods.separation.charts import MAX_BARS, plot_scale_comparison
from featsel_core.methods.separation.distribution_charts import (
    HistogramPanel,
    plot_ecdfs,
    plot_histograms,
)
from featsel_core.methods.separation.ecdf import EcdfComparison, compute_ecdfs
from featsel_core.methods.separation.histograms import compute_histograms
from featsel_core.methods.separation.result import SeparationResult
from featsel_core.methods.separation.run import separation
from featsel_core.methods.separation.sections import build_histogram_chart
from featsel_core.methods.separation.settings import SCALE_NAMES, Scale
from featsel_core.runtime.context import create_context
from featsel_core.study.study import Study
from pages.sections.separation.widgets import render_class_control
from pages.shared import controls, state, ui
from pages.shared.progress import show_progress

PANELS_PER_PAGE = 12


def render_overlays(study: Study, result: SeparationResult, highlight: Sequence[str]) -> None:
    table = result.table
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    with left:
        scale = _render_scale_toggle(result)
    start = 0
    if len(table) > PANELS_PER_PAGE:
        with right:
            start = controls.render_view_option(
                st.selectbox,
                "Columns shown",
                "separation.grid_start",
                options=range(0, len(table), PANELS_PER_PAGE),
                format_func=lambda first: f"{first + 1} to {min(first + PANELS_PER_PAGE, len(table))} of {len(table)}",
                help="In order of distance. Highlighted columns from other pages follow on every page.",
            )
    page_rows = table[start : start + PANELS_PER_PAGE]
    pinned_rows = table[table["column"].isin(highlight)].drop(page_rows.index, errors="ignore").head(PANELS_PER_PAGE)
    table_rows = pd.concat([page_rows, pinned_rows])
    if len(pinned_rows):
        ui.render_caption(f"Highlighted on other pages, and drawn last: {format_names(pinned_rows['column'])}.")
    # The figure takes longer to build than the rest of the page, so its key omits the threshold.
    variable_keys = tuple(map(study.observed.get_variable_key, table_rows["column"]))
    key = (
        result.partition.key,
        result.settings.scale,
        scale,
        variable_keys,
        tuple(table_rows["class"]),
        tuple(highlight),
    )
    with show_progress() as progress:
        chart = build_histogram_chart(study, result, table_rows, highlight, scale, create_context(progress))
        figure = state.get_workspace().cache.get_or_compute("histogram grid", key, chart.create_figure, max_entries=1)
    ui.render_block(replace(chart, create_figure=lambda: figure))


def render_column(study: Study, result: SeparationResult) -> None:
    partition, layout_columns = result.partition, st.columns([2, 1, 1], vertical_alignment="bottom")
    class_by_column = result.table.set_index("column")["class"]
    with layout_columns[0]:
        name = controls.render_view_option(
            st.selectbox,
            "Column",
            "separation.column",
            options=class_by_column.index,
            help="The column to look at closely.",
        )
    with layout_columns[1]:
        selected_class = render_class_control(partition.names, "separation.class")
    level = class_by_column[name] if selected_class is None else selected_class
    with layout_columns[2]:
        scale = _render_scale_toggle(result)
    code, distance = partition.names.index(level), result.by_class.loc[name, level]
    ecdfs = compute_ecdfs(study.observed, name, partition, code, result.settings.scale)
    (histogram,) = compute_histograms(study.observed, [name], partition, scale)
    ui.render_text(_describe_column(distance, result.chance_by_class.loc[name, level], ecdfs, partition.labels[code]))
    figure = plot_histograms(
        [HistogramPanel(name, histogram, code, distance)], partition, panels_per_row=1, plot_height=240
    )
    left, right = st.columns(2) if ecdfs else (st.container(), st.container())
    with left:
        ui.render_chart(figure, "one-column")
    if ecdfs:
        with right:
            ui.render_chart(plot_ecdfs(ecdfs, partition, code, result.settings.scale), "cumulative-curves")


def render_scales(study: Study, result: SeparationResult) -> None:
    result_by_scale: dict[Scale, SeparationResult] = {}
    with show_progress() as progress:
        for scale in SCALE_NAMES:
            with ui.catch_input_errors():
                result_by_scale[scale] = separation(
                    study, **dict(result.settings.replace(scale=scale)), progress=progress
                )
    ui.render_chart(plot_scale_comparison(result_by_scale, list(result.table["column"][:MAX_BARS])), "four-scales")
    ui.render_caption(
        "The number beside a bar is the column's place on that scale.",
        "One outlier flattens the pooled range, and each class's own range hides a shift between the classes.",
        "A categorical column has the same distance on all four.",
    )


def _render_scale_toggle(result: SeparationResult) -> Scale | None:
    on_scale = controls.render_view_option(
        st.toggle,
        "Draw on the chosen scale",
        "separation.on_scale",
        help="Shows the values as the distance sees them, instead of in each column's own units.",
    )
    return result.settings.scale if on_scale else None


def _describe_column(distance: float, chance: float, ecdfs: EcdfComparison | None, label: str) -> str:
    if math.isnan(distance):
        return "One side has no value in this column, so there is nothing to compare."
    comparison = f"The distance is {format_number(distance, 3)}, and chance could give {format_number(chance, 3)}."
    if distance <= chance:
        return f"{comparison} Any difference that you see may be noise."
    description = ecdfs.describe_difference(label) if ecdfs else "The class is commoner in some levels than in others."
    return f"{description} {comparison}"
