"""Charts of distances by column: the main bar chart, the class heatmap, and the comparison of scales."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_number
from featsel_core.methods.separation.class_labels import format_class_names
from featsel_core.methods.separation.result import ABOVE_CHANCE, NEITHER, SELECTED, SeparationResult
from featsel_core.methods.separation.settings import SCALE_NAMES, Scale
from featsel_core.presentation import style

MAX_BARS = 30
HIGHLIGHT_MARK = "★"
_HATCHING = {"shape": "/", "size": 7, "solidity": 0.2, "fillmode": "overlay", "fgcolor": style.MEASURED}
# Solid, hatched and hollow, so that the bands are distinguishable without colour.
_BAND_MARKERS: dict[str, dict[str, Any]] = {
    SELECTED: {"color": style.SELECTED},
    ABOVE_CHANCE: {"color": style.apply_opacity(style.MEASURED, 0.4), "pattern": _HATCHING},
    NEITHER: {"color": style.apply_opacity(style.MUTED, 0.2), "line": {"color": style.MUTED, "width": 1}},
}
# Opaque and light, so that one dark text colour has enough contrast in both themes.
_HEATMAP_COLORSCALE, _HEATMAP_TEXT_COLOR = ((0.0, "#F1F6FB"), (1.0, "#5A9FDB")), "#14202B"
_HOVER_TEMPLATE = (
    "%{customdata[0]}<br>%{customdata[1]}<br>Distance %{x:.3f}, chance level %{customdata[2]:.3f}<extra></extra>"
)


def plot_distances(result: SeparationResult, highlight: Collection[str] = (), max_bars: int = MAX_BARS) -> go.Figure:
    """Plot the `max_bars` largest distances, and those of the columns in `highlight`."""
    table = result.table
    is_highlighted = table["column"].isin(highlight).to_numpy()
    is_visible = is_highlighted | (np.arange(len(table)) < max_bars)
    table, is_highlighted = table[is_visible], is_highlighted[is_visible]
    threshold = result.settings.threshold
    traces = [*_build_bars(table, result), _build_chance_markers(table), *_build_highlight_bars(table, is_highlighted)]
    name_axis = _build_name_axis(table["column"])
    name_axis["ticktext"] = [
        format_highlighted(label) if is_starred else label
        for label, is_starred in zip(name_axis["ticktext"], is_highlighted, strict=True)
    ]
    max_distance = float(np.fmax.reduce(table[["distance", "chance"]].to_numpy().ravel(), initial=max(threshold, 0.01)))
    # Padding for the class label beside each bar, and for the threshold label below the last bar.
    padding_factor = 1.25 if result.partition.is_multiclass else 1.15
    name_axis["range"][0] += 18 / _compute_bar_pitch(len(table))
    scale = SCALE_NAMES[result.settings.scale].lower()
    label = {
        "text": f"threshold {format_number(threshold)}",
        "x": threshold,
        "y": 0,
        "yref": "y domain",
        "xanchor": "left",
    }
    return style.create_figure(
        traces,
        height=_compute_height(len(table)),
        barmode="overlay",
        xaxis={
            "title": f"Distance between the classes ({scale})",
            "range": [0, padding_factor * max_distance],
            "showgrid": True,
        },
        yaxis=name_axis,
        shapes=[style.create_guide_line(x=threshold)],
        annotations=[{**label, "yanchor": "bottom", "showarrow": False}],
    )


def plot_class_heatmap(result: SeparationResult, max_rows: int = MAX_BARS) -> go.Figure:
    """Plot the one-versus-rest distances. An asterisk marks one that exceeds its chance level."""
    distances, levels = result.by_class.head(max_rows), result.chance_by_class.head(max_rows)
    values, is_significant = distances.to_numpy(), (distances > levels).to_numpy() & result.partition.eligible_mask
    shows_values = distances.shape[1] <= 15
    text = np.where(np.isnan(values), "", np.char.mod("%.2f", values)) if shows_values else np.full(values.shape, "")
    heatmap = go.Heatmap(
        z=values,
        zmin=0,
        colorscale=_HEATMAP_COLORSCALE,
        colorbar={"title": "Distance", "thickness": 12},
        text=np.where(is_significant, np.char.add(np.char.add("<b>", text), "*</b>"), text).tolist(),
        texttemplate="%{text}",
        textfont={"size": 12, "color": _HEATMAP_TEXT_COLOR},
        customdata=[
            [f"{style.format_hover_label(name)}<br>{style.format_hover_label(level)}" for level in distances]
            for name in levels.index
        ],
        hovertemplate="%{customdata}<br>Distance %{z:.3f}<extra></extra>",
        xgap=1,
        ygap=1,
    )
    class_axis = style.create_name_axis(distances.columns, 20, side="top")
    if shows_values:
        sizes = result.classes[distances.columns]
        class_axis["ticktext"] = [
            f"{name}<br>{size:,} rows" for name, size in zip(class_axis["ticktext"], sizes, strict=True)
        ]
    return style.create_figure(
        [heatmap], height=_compute_height(len(values)), xaxis=class_axis, yaxis=_build_name_axis(distances.index)
    )


def plot_scale_comparison(result_by_scale: Mapping[Scale, SeparationResult], order: Collection[str]) -> go.Figure:
    """Plot one panel per scale, with the columns in `order`. Each bar is labelled with its rank on that scale."""
    traces, layout, width = [], dict[str, Any](), 1 / len(result_by_scale)
    for panel, (scale, result) in enumerate(result_by_scale.items(), 1):
        table = result.table.assign(rank=lambda frame: frame.index + 1).set_index("column").loc[list(order)]
        table = table.reset_index()
        traces += _build_bars(table, result, xaxis=f"x{panel}")
        layout[f"xaxis{panel}"] = {
            "domain": [(panel - 1) * width, panel * width - 0.02],
            "title": SCALE_NAMES[scale],
            "range": [0, 1.25 * float(np.fmax.reduce(table["distance"].to_numpy(), initial=1e-12))],
            "anchor": "y",
        }
    traces = [bar for bar in traces if len(bar.x)]
    for index, bar in enumerate(traces):
        bar.showlegend = all(bar.name != previous_bar.name for previous_bar in traces[:index])
    return style.create_figure(
        traces, height=_compute_height(len(order)), barmode="overlay", yaxis=_build_name_axis(order), **layout
    )


def format_highlighted(label: str) -> str:
    return f'<b><span style="color:{style.HIGHLIGHTED}">{HIGHLIGHT_MARK} {label}</span></b>'


def _compute_height(n_bars: int) -> int:
    return int(125 + n_bars * _compute_bar_pitch(n_bars))


def _compute_bar_pitch(n_bars: int) -> float:
    """Return the distance between consecutive bars, in pixels."""
    return min(32, max(14, 400 / max(1, n_bars)))


def _build_name_axis(names: Collection[str]) -> dict[str, Any]:
    return style.create_name_axis(
        names, range=[len(names) - 0.4, -0.6], tickfont={"size": 11 if len(names) > 24 else 12}
    )


def _build_bars(table: pd.DataFrame, result: SeparationResult, **options: Any) -> list[go.Bar]:
    label_by_class = dict(zip(result.partition.names, result.partition.labels, strict=True))
    names, classes, bands, distances, levels = (
        table[column].to_numpy() for column in ("column", "class", "band", "distance", "chance")
    )
    if "rank" in table:
        texts = np.array([f"#{rank}" for rank in table["rank"]])
    else:
        short_names = format_class_names(result.partition, 14)
        texts = np.array([f"for {short_names[name]}" if len(label_by_class) > 2 else "" for name in classes])
    bars = []
    for band, marker in _BAND_MARKERS.items():
        rows = np.flatnonzero(bands == band)
        hover = [
            [style.format_hover_label(names[row]), style.format_hover_label(label_by_class[classes[row]]), levels[row]]
            for row in rows
        ]
        bar = {"x": distances[rows], "y": rows, "text": texts[rows].tolist(), "customdata": hover, "marker": marker}
        bar_style = {"orientation": "h", "width": 0.75, "textposition": "outside", "constraintext": "none"}
        trace_options = {
            "name": band.capitalize(),
            "legendgroup": band,
            "hovertemplate": _HOVER_TEMPLATE,
            "textfont": {"size": 11},
        }
        bars.append(go.Bar(**bar, **bar_style, **trace_options, **options))
    return bars


def _build_chance_markers(table: pd.DataFrame) -> go.Scatter:
    marker = {"symbol": "diamond-tall", "size": 9, "color": style.GUIDE, "line": {"color": "white", "width": 1}}
    return go.Scatter(
        x=table["chance"].to_numpy(),
        y=np.arange(len(table)),
        mode="markers",
        marker=marker,
        name="Chance level",
        hovertemplate="Chance level %{x:.3f}<extra></extra>",
    )


def _build_highlight_bars(table: pd.DataFrame, is_highlighted: np.ndarray) -> list[go.Bar]:
    """Return narrower overlay bars, which leave the marker of each band visible."""
    if not is_highlighted.any():
        return []
    bar = {"x": table["distance"].to_numpy()[is_highlighted], "y": np.flatnonzero(is_highlighted), "orientation": "h"}
    marker = {"color": style.HIGHLIGHTED}
    return [go.Bar(**bar, width=0.5, marker=marker, name=f"{HIGHLIGHT_MARK} Highlighted", hoverinfo="skip")]
