"""Charts of a model of three or more classes."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from featsel_core.families.multiclass_checks import MulticlassChecks
from featsel_core.presentation import style

HEIGHT = 400
MAX_ANNOTATED_CLASSES = 12
# Its length is coprime with that of `style.CLASSES`, so that colour and symbol together stay distinct.
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "cross")
# The radius, in standard deviations, of the ellipse that holds 80% of a bivariate normal distribution.
ELLIPSE_RADIUS = np.sqrt(-2 * np.log(0.2))


def _get_height(checks: MulticlassChecks) -> int:
    return max(HEIGHT, 120 + 14 * len(checks.confusion))


def plot_confusion(checks: MulticlassChecks) -> go.Figure:
    counts, classes = checks.confusion.to_numpy(), checks.confusion.index
    heatmap = go.Heatmap(
        z=counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        zmin=0,
        zmax=1,
        text=counts.tolist(),
        texttemplate="%{text:,}" if len(classes) <= MAX_ANNOTATED_CLASSES else None,
        # Opaque, so that Plotly can choose a contrasting colour for each count.
        colorscale=[(0, "#EEF4FA"), (1, style.MEASURED)],
        showscale=False,
        xgap=1,
        ygap=1,
        hovertemplate="%{y} taken for %{x}: %{text:,} rows, %{z:.1%} of the class<extra></extra>",
    )
    return style.create_figure(
        [heatmap],
        height=_get_height(checks),
        xaxis=style.create_name_axis(classes, 16, title="Predicted class"),
        yaxis=style.create_name_axis(classes, 16, title="Actual class", autorange="reversed"),
    )


def plot_recall(checks: MulticlassChecks) -> go.Figure:
    recall = checks.recall.dropna().sort_values(ascending=False, kind="stable")
    bars = go.Bar(
        x=recall.tolist(),
        orientation="h",
        marker_color=style.MEASURED,
        texttemplate="%{x:.0%}",
        hovertemplate="%{y}: %{x:.1%}<extra></extra>",
    )
    return style.create_figure(
        [bars],
        height=_get_height(checks),
        xaxis={"title": "Recall: the share of a class that is recognised", "range": [0, 1], "tickformat": ".0%"},
        yaxis=style.create_name_axis(recall.index, 16, autorange="reversed"),
    )


def plot_discriminants(checks: MulticlassChecks) -> go.Figure:
    traces = [
        go.Scatter(x=x, y=y, name=name, mode="markers", marker={**marker, "size": 6, "opacity": 0.7}, hoverinfo="name")
        for name, marker, (x, y) in _get_class_scores(checks)
    ]
    return _create_discriminant_figure(checks, traces)


def plot_class_regions(checks: MulticlassChecks) -> go.Figure:
    """Plot each class's centre and 80% ellipse, which show no individual row."""
    angles, traces, labels = np.linspace(0, 2 * np.pi, 41), [], []
    for name, marker, scores in _get_class_scores(checks):
        variances, axes = np.linalg.eigh(np.cov(scores, bias=True))
        circle = ELLIPSE_RADIUS * np.array([np.cos(angles), np.sin(angles)])
        x, y = scores.mean(axis=1, keepdims=True) + axes * np.sqrt(np.maximum(variances, 0)) @ circle
        fill = {"fill": "toself", "fillcolor": style.apply_opacity(marker["color"], 0.15)}
        traces.append(
            go.Scatter(x=x, y=y, name=name, mode="lines", line_color=marker["color"], hoverinfo="name", **fill)
        )
        labels.append({"x": scores[0].mean(), "y": scores[1].mean(), "text": name, "showarrow": False})
    return _create_discriminant_figure(checks, traces, annotations=labels, showlegend=False)


def _get_class_scores(checks: MulticlassChecks) -> list[tuple[str, dict[str, str], np.ndarray]]:
    """Return each class's label, marker and 2 × rows scores. Without a second discriminant, each class has a band."""
    groups, rng = checks.discriminants.groupby("class", sort=False), np.random.default_rng(0)
    labels, parts = style.format_labels(groups.groups, 16), []
    for index, (_, rows) in enumerate(groups):
        marker = {"color": style.CLASSES[index % len(style.CLASSES)], "symbol": SYMBOLS[index % len(SYMBOLS)]}
        band = rng.uniform(-0.3, 0.3, len(rows)) - index
        parts.append(
            (labels[index], marker, np.array([rows.get("first", np.zeros(len(rows))), rows.get("second", band)]))
        )
    return parts


def _create_discriminant_figure(checks: MulticlassChecks, traces: list[go.Scatter], **layout: Any) -> go.Figure:
    axes: list[dict[str, Any]] = [{"visible": False}, {"visible": False}]
    for index, (name, correlation) in enumerate(zip(("First", "Second"), checks.canonical_correlations, strict=False)):
        axes[index] = {"title": f"{name} discriminant (correlation {correlation:.2f})"}
    legend = {"orientation": "v", "x": 1, "y": 1}
    return style.create_figure(traces, height=HEIGHT, xaxis=axes[0], yaxis=axes[1], legend=legend, **layout)
