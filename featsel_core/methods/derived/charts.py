"""Charts of derived features: a search's top candidates, a pair's combinations, and the pair's scatter plot."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_percent
from featsel_core.methods.derived.confirmation import MAX_TESTED_CANDIDATES
from featsel_core.methods.derived.pair_result import DerivedPairResult, FeatureMeasurement, is_too_incomplete
from featsel_core.methods.derived.result import CONFIRMED, NOT_CHECKED, NOT_CONFIRMED, DerivedSearchResult
from featsel_core.methods.separation.class_labels import format_class_names, format_contrast_labels
from featsel_core.methods.separation.distribution_charts import HistogramPanel, plot_histograms, shorten_formulas
from featsel_core.methods.separation.histograms import NumericHistogram
from featsel_core.presentation import style
from featsel_core.study.settings import Derived

_STATUS_MARKERS: frozendict[str, dict[str, Any]] = frozendict(
    {
        CONFIRMED: {"color": style.SELECTED},
        NOT_CONFIRMED: {"color": style.apply_opacity(style.MUTED, 0.2), "line": {"color": style.MUTED, "width": 1}},
        NOT_CHECKED: {"color": style.apply_opacity(style.MEASURED, 0.4)},
    }
)


def plot_search(result: DerivedSearchResult) -> go.Figure:
    """Plot each top candidate's training and held-out gain, with the confirmed ones above a separator line."""
    top_candidates = result.top_candidates.assign(status=result.statuses[:MAX_TESTED_CANDIDATES])
    top_candidates = top_candidates.sort_values("confirmed", ascending=False, kind="stable", ignore_index=True)
    confirmed, is_multiclass = top_candidates["confirmed"], result.partition.is_multiclass
    features = [Derived(left=row.left, op=row.op, right=row.right) for row in top_candidates.itertuples()]
    class_labels = format_class_names(result.partition, 12)
    labels = [
        formula + f" (for {class_labels[level]})" * is_multiclass
        for formula, level in zip(shorten_formulas(features, 50), top_candidates["class"], strict=True)
    ]
    holdout_markers = go.Scatter(
        x=top_candidates["holdout_gain"].to_numpy(),
        y=top_candidates.index.to_numpy(),
        mode="markers",
        marker={"symbol": "circle", "size": 11, "color": style.UNSEEN, "line": {"color": "white", "width": 1}},
        name="Gain on held-out rows",
        hovertemplate="Gain on held-out rows %{x:+.3f}<extra></extra>",
    )
    bars = [
        _build_gain_bars(top_candidates[top_candidates["status"] == status], status.capitalize(), marker)
        for status, marker in _STATUS_MARKERS.items()
    ]
    annotation_style = {"xref": "x domain", "x": 1.01, "xanchor": "left", "showarrow": False}
    rows = top_candidates[["parent_distance", "distance"]].itertuples()
    separator_lines = (
        [style.create_guide_line(y=confirmed.sum() - 0.5, dash="dot")]
        if 0 < confirmed.sum() < len(top_candidates)
        else []
    )
    return style.create_figure(
        [*bars, holdout_markers] if top_candidates["holdout_gain"].notna().any() else bars,
        height=120 + 30 * max(3, len(top_candidates)),
        barmode="overlay",
        showlegend=True,
        margin={"l": 10, "r": 150, "t": 36, "b": 10},
        xaxis={"title": "Gain in distance over the better part (bars: training rows)", "showgrid": True},
        yaxis=style.create_name_axis(top_candidates.index, ticktext=labels, range=[len(top_candidates) - 0.4, -0.6]),
        shapes=[style.create_guide_line(x=0, dash="solid"), *separator_lines],
        annotations=[
            {**annotation_style, "text": "<b>Part → combination</b>", "yref": "y domain", "y": 1, "yanchor": "bottom"},
            *(
                {**annotation_style, "text": f"{parent:.2f} → {distance:.2f}", "y": row}
                for row, parent, distance in rows
            ),
        ],
    )


def plot_pair(pair: DerivedPairResult, only_feature: Derived | None = None) -> go.Figure:
    """Plot the histograms of both parents, then of `only_feature` or, if it is None, of every combination."""
    panels = [
        HistogramPanel(parent.name, parent.histogram, pair.class_code, pair.get_distance(parent))
        for parent in pair.parents
    ]
    for feature, measurement, gain in zip(pair.features, pair.combinations, pair.candidates["gain"], strict=True):
        if only_feature in (None, feature):
            annotation = "" if math.isnan(gain) else f"gain {gain:+.2f}"
            if is_too_incomplete(measurement, pair.partition):
                annotation = f"{format_percent(measurement.n_missing / len(pair.partition.codes))} missing"
            panels.append(
                HistogramPanel(
                    measurement.name,
                    measurement.histogram,
                    pair.class_code,
                    pair.get_distance(measurement),
                    annotation,
                    feature=feature,
                )
            )
    return plot_histograms(panels, pair.partition, panels_per_row=min(4, len(panels)), plot_height=130)


def plot_pair_scatter(pair: DerivedPairResult) -> go.Figure:
    """Plot a sample of the class and of the rest, on axes that exclude outliers."""
    rest_label, class_label = format_contrast_labels(pair.partition, pair.class_code)
    marker_styles = (
        (rest_label, style.OTHER_CLASS, "circle"),
        (class_label, style.POSITIVE_CLASS, "x"),
    )
    x_values, y_values = (_jitter_ties([side[index] for side in pair.points], seed=index) for index in (0, 1))
    traces = [
        go.Scatter(
            x=x,
            y=y,
            customdata=points.T,
            mode="markers",
            marker={"color": color, "symbol": symbol, "size": 6, "opacity": 0.6},
            name=label,
            hovertemplate="%{customdata[0]:.5~g}, %{customdata[1]:.5~g}<extra></extra>",
        )
        for x, y, points, (label, color, symbol) in zip(x_values, y_values, pair.points, marker_styles, strict=True)
    ]
    xaxis, yaxis = map(
        _build_scatter_axis,
        pair.parents,
        style.format_labels([parent.name for parent in pair.parents], 50),
        strict=True,
    )
    return style.create_figure(traces, height=420, xaxis=xaxis, yaxis=yaxis)


def _build_gain_bars(rows: pd.DataFrame, name: str, marker: dict[str, Any]) -> go.Bar:
    return go.Bar(
        x=rows["gain"].to_numpy(),
        y=rows.index.to_numpy(),
        customdata=[style.format_hover_label(formula) for formula in rows["formula"]],
        orientation="h",
        width=0.7,
        marker=marker,
        name=name,
        hovertemplate="%{customdata}<br>Gain on training rows %{x:+.3f}<extra></extra>",
    )


def _build_scatter_axis(parent: FeatureMeasurement, title: str) -> dict[str, Any]:
    assert isinstance(parent.histogram, NumericHistogram)
    low, high = parent.histogram.edges[[0, -1]]
    margin = 0.03 * high - 0.03 * low
    return {"title": title, "range": [low - margin, high + margin], "zeroline": False}


def _jitter_ties(sides: Sequence[np.ndarray], seed: int) -> Sequence[np.ndarray]:
    """Add uniform jitter to a column with few distinct values, to reduce overplotting."""
    distinct = np.unique(np.concatenate(sides))
    if not 1 < len(distinct) <= 30:
        return sides
    rng, max_offset = np.random.default_rng(seed), 0.3 * np.median(np.diff(distinct))
    return [side + rng.uniform(-max_offset, max_offset, len(side)) for side in sides]
