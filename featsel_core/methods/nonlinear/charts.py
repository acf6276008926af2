"""Charts of nonlinear selection: the steps, the curves and the interactions."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.methods.nonlinear.effects import MAX_DISCRETE_VALUES, Curve, Grid, Surface
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.presentation import style

MAX_LABELLED_STEPS = 40
PANEL_COLUMNS = 3
PANEL_HEIGHT = 230
MIN_PANEL_WIDTH = 260
# In pixels: the room below a panel for its ticks and title.
PANEL_GAP = 85


def plot_steps(result: NonlinearResult, linear_steps: pd.DataFrame | None = None) -> go.Figure:
    steps, traces = result.steps, []
    for name, table, color in (
        ("With curves and interactions", steps, style.SELECTED),
        ("Straight lines", linear_steps, style.MEASURED),
    ):
        if table is not None:
            traces.append(
                go.Scatter(
                    x=[0, *table["step"]],
                    y=[0, *table["adj_r2"]],
                    name=name,
                    mode="lines+markers",
                    line={"color": color, "dash": "solid" if table is steps else "dot"},
                    customdata=["No variable", *map(style.format_hover_label, table["term"])],
                    hovertemplate="Step %{x}: %{customdata}<br>%{y:.4f}<extra></extra>",
                )
            )
    x_axis: dict[str, Any] = {"title": "Step"}
    if len(steps) <= MAX_LABELLED_STEPS:
        x_axis = style.create_name_axis(["Start", *steps["term"]], 26, tickangle=-35)
    y_axis = {"title": f"Adjusted {result.r2_name}", "rangemode": "tozero"}
    return style.create_figure(traces, xaxis=x_axis, yaxis=y_axis, showlegend=True)


def plot_curves(curves: Sequence[Curve], link_names: Sequence[str], y_title: str) -> go.Figure:
    """Plot a panel for each curve. All share one vertical scale, so that the effects' sizes compare."""
    row_count = math.ceil(len(curves) / PANEL_COLUMNS)
    height, traces, axes = PANEL_HEIGHT * row_count, [], {}
    colors = style.CLASSES if len(link_names) > 1 else (style.SELECTED,)
    for panel, curve in enumerate(curves):
        row, column = divmod(panel, PANEL_COLUMNS)
        suffix = str(panel + 1) if panel else ""
        axes[f"xaxis{suffix}"] = _create_axis(curve.grid) | {
            "domain": [column / PANEL_COLUMNS, (column + 0.92) / PANEL_COLUMNS],
            "anchor": f"y{suffix}",
        }
        axes[f"yaxis{suffix}"] = {
            "domain": [1 - (row + 1) / row_count + PANEL_GAP / height, 1 - row / row_count],
            "anchor": f"x{suffix}",
            "matches": "y" if panel else None,
            "showticklabels": not column,
            "title": None if column else y_title,
            "zeroline": False,
        }
        for link, (name, color) in enumerate(zip(style.format_labels(link_names), cycle(colors))):
            shared = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "name": name, "legendgroup": name}
            traces += _create_curve_traces(curve, link, color, shared, shows_legend=not panel and len(link_names) > 1)
    margin = {"l": 60, "r": 10, "t": 30, "b": 0}
    min_width = MIN_PANEL_WIDTH * PANEL_COLUMNS
    return style.create_figure(traces, height=height + 30, min_width=min_width, margin=margin, **axes)


def plot_surface(surface: Surface, y_title: str) -> go.Figure:
    """Plot a curve for each value of a discrete second variable, and a heat map otherwise."""
    first, second, x_axis = surface.first, surface.second, _create_axis(surface.first)
    if len(second.positions) > MAX_DISCRETE_VALUES:
        trace = go.Contour(
            x=first.positions,
            y=second.positions,
            z=surface.values,
            colorscale="Blues",
            colorbar={"title": {"text": y_title, "side": "right"}},
            line={"color": style.GUIDE},
        )
        return style.create_figure(
            [trace], xaxis=x_axis, yaxis=_create_axis(second), margin={"l": 70, "r": 110, "t": 10, "b": 50}
        )
    labels = style.format_labels(second.labels or [f"{value:.6g}" for value in second.positions])
    traces = [
        go.Scatter(
            x=first.positions,
            y=values,
            name=label,
            mode="lines" if len(first.positions) > MAX_DISCRETE_VALUES else "lines+markers",
            line={"color": color, "dash": dash},
        )
        for values, label, color, dash in zip(surface.values, labels, cycle(style.CLASSES), cycle(style.DASHES))
    ]
    return style.create_figure(
        traces, xaxis=x_axis, yaxis={"title": y_title}, legend_title_text=style.format_label(second.name)
    )


def _create_axis(grid: Grid) -> dict[str, Any]:
    title = style.format_label(grid.name, 36)
    return (
        {"title": title, "zeroline": False}
        if grid.labels is None
        else style.create_name_axis(grid.labels, 10, title=title)
    )


def _create_curve_traces(
    curve: Curve, link: int, color: str, shared: dict[str, Any], shows_legend: bool
) -> list[go.Scatter]:
    x, y, half_widths = curve.grid.positions, curve.values[link], curve.half_widths[link]
    bins = go.Scatter(
        x=curve.bin_positions,
        y=curve.bin_values[link],
        mode="markers",
        marker={"color": color if len(curve.values) > 1 else style.MEASURED, "size": 5, "opacity": 0.7},
        showlegend=False,
        **shared,
    )
    if curve.grid.labels is not None:
        error = {"array": half_widths, "color": color, "thickness": 1.2}
        marker = {"color": color, "symbol": "diamond", "size": 8}
        return [go.Scatter(x=x, y=y, error_y=error, mode="markers", marker=marker, showlegend=shows_legend, **shared)]
    band = go.Scatter(
        x=np.append(x, x[::-1]),
        y=np.append(y + half_widths, (y - half_widths)[::-1]),
        fill="toself",
        fillcolor=style.apply_opacity(color, 0.15),
        mode="none",
        hoverinfo="skip",
        showlegend=False,
        **shared,
    )
    return [band, bins, go.Scatter(x=x, y=y, mode="lines", line={"color": color}, showlegend=shows_legend, **shared)]
