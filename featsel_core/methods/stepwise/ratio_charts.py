"""The forest plot of odds ratios or rate ratios."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.methods.stepwise.ratios import format_ratio, get_comparable_ratios
from featsel_core.presentation import style

MAX_ROWS = 30
# An interval may extend this many decades beyond the estimates before the axis cuts it off.
MAX_MARGIN_DECADES = 1.5


def plot_ratios(ratios: pd.DataFrame, title: str) -> go.Figure:
    """Plot the MAX_ROWS largest effects in `ratios` with their 95% intervals, on a logarithmic axis."""
    table = get_comparable_ratios(ratios).head(MAX_ROWS).sort_values("ratio", ascending=False, kind="stable")
    comparisons = table["comparison"].mask(table["scale"].notna(), "per SD")
    labels = [
        f"{term}<br>{comparison}"
        for term, comparison in zip(
            style.format_labels(table["term"], 32), style.format_labels(comparisons, 30), strict=True
        )
    ]
    if "class" in table:
        labels = [
            f"{label}, for {name}" for name, label in zip(style.format_labels(table["class"], 18), labels, strict=True)
        ]
    ratio, low, high = table[["ratio", "low", "high"]].to_numpy().T
    hovers = [
        "{}<br>{} ({} to {})".format(label, *map(format_ratio, values))
        for label, *values in zip(labels, ratio, low, high, strict=True)
    ]
    traces = [
        go.Scatter(
            x=ratio[mask].tolist(),
            y=np.flatnonzero(mask).tolist(),
            name=name,
            mode="markers",
            marker={"color": color, "size": 9, "symbol": symbol},
            error_x={
                "array": (high - ratio)[mask].tolist(),
                "arrayminus": (ratio - low)[mask].tolist(),
                "color": color,
                "width": 0,
            },
            customdata=np.array(hovers)[mask].tolist(),
            hovertemplate="%{customdata}<extra></extra>",
        )
        for name, mask, color, symbol in (
            ("Interval excludes 1", (low > 1) | (high < 1), style.MEASURED, "circle"),
            ("Interval includes 1", (low <= 1) & (high >= 1), style.MUTED, "circle-open"),
        )
    ]
    start = max(math.log10(low.min(initial=1)), math.log10(ratio.min(initial=1)) - MAX_MARGIN_DECADES)
    stop = min(math.log10(high.max(initial=1)), math.log10(ratio.max(initial=1)) + MAX_MARGIN_DECADES)
    padding = 0.05 * (stop - start) or 0.1
    x_axis = {"title": title, "type": "log", "range": [start - padding, stop + padding], "minorloglabels": "complete"}
    y_axis = {
        "tickvals": list(range(len(labels))),
        "ticktext": labels,
        "range": [len(labels) - 0.5, -0.5],
        "zeroline": False,
    }
    return style.create_figure(
        traces, height=110 + 34 * max(len(labels), 2), xaxis=x_axis, yaxis=y_axis, shapes=[style.create_guide_line(x=1)]
    )
