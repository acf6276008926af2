"""The target's distribution and the heat map of correlations."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.presentation import style
from featsel_core.study.rows import RowSubset
from featsel_core.study.target import Target
from featsel_core.study.variables import Numeric

MAX_BINS = 60
MAX_CLASS_BARS = 30
# With more columns, the cells are too small for annotations.
MAX_ANNOTATED_COLUMNS = 16
# The width of the row labels and the colour bar, and that of a chart on a phone.
_LABEL_PIXELS = 260
_PHONE_PIXELS = 340


def plot_target(target: Target, rows: RowSubset) -> go.Figure:
    """Plot the subset `rows` of the eligible rows."""
    if target.classes:
        return _plot_class_counts(target, rows)
    return _plot_histogram(target.response.select_rows(rows), target.label)


def _plot_histogram(variable: Numeric, label: str) -> go.Figure:
    values = variable.values
    minimum, maximum = values.min(), values.max()
    bin_count = int(np.clip(np.sqrt(len(values)), 5, MAX_BINS))
    if (values == np.floor(values)).all() and max(-minimum, maximum) < 1e15:
        # An integer bin width avoids aliasing: every bin covers the same number of integers.
        width = 1 if maximum - minimum < MAX_BINS else np.ceil((maximum - minimum + 1) / bin_count)
        bin_count = int((maximum - minimum) // width) + 1
        start, bin_extent = minimum - 0.5, width - 1
    else:
        start, width = minimum, (maximum - minimum) / bin_count or 1
        bin_extent = width
    counts = np.bincount(np.minimum((values - start) / width, bin_count - 1).astype(np.intp), minlength=bin_count)
    offsets = width * np.arange(bin_count)
    range_template = "%{customdata[0]:,.6~g}" + " to %{customdata[1]:,.6~g}" * bool(bin_extent)
    bars = go.Bar(
        x=start + offsets + width / 2,
        y=counts,
        customdata=np.column_stack([minimum + offsets, minimum + offsets + bin_extent]),
        marker_color=style.MEASURED,
        hovertemplate=range_template + "<br>%{y:,} rows<extra></extra>",
    )
    return style.create_figure(
        [bars], height=360, bargap=0.05, xaxis={"title": style.format_label(label, 80)}, yaxis={"title": "Rows"}
    )


def _plot_class_counts(target: Target, rows: RowSubset) -> go.Figure:
    counts = target.variable.select_rows(rows).to_categorical().count_levels()
    shown_codes = np.argsort(-counts, kind="stable")[:MAX_CLASS_BARS]
    names = [target.classes[code] for code in shown_codes]
    bars = go.Bar(
        x=counts[shown_codes],
        y=np.arange(len(shown_codes)),
        orientation="h",
        text=[f"{count:,} ({count / counts.sum():.1%})" for count in counts[shown_codes]],
        customdata=[style.escape_text(name) for name in names],
        marker_color=[style.POSITIVE_CLASS if name == target.positive_class else style.OTHER_CLASS for name in names],
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{customdata}<br>%{text}<extra></extra>",
    )
    title = (
        "Rows"
        if len(shown_codes) == len(counts)
        else f"Rows, in the {len(shown_codes)} largest of {len(counts)} classes"
    )
    return style.create_figure(
        [bars],
        height=max(220, 100 + 24 * len(shown_codes)),
        xaxis={"title": title, "range": [0, 1.18 * counts.max()]},
        yaxis=style.create_name_axis(names, autorange="reversed"),
    )


def plot_correlations(matrix: pd.DataFrame) -> go.Figure:
    names = matrix.columns.tolist()
    labels = style.format_labels(names, 60)
    cells = go.Heatmap(
        z=matrix.to_numpy().round(3),
        text=[[f"{row}<br>{column}" for column in labels] for row in labels],
        zmin=-1,
        zmax=1,
        xgap=1,
        ygap=1,
        colorscale=style.DIVERGING,
        colorbar={"title": "Correlation", "thickness": 12, "lenmode": "pixels", "len": 220, "y": 1, "yanchor": "top"},
        hoverongaps=False,
        hovertemplate="%{text}<br>Correlation %{z:.2f}<extra></extra>",
    )
    traces = [cells]
    if len(names) <= MAX_ANNOTATED_COLUMNS:
        # Heatmap's built-in annotations choose their text colour without regard to the colour scale's opacity.
        rows, columns = np.nonzero(matrix.notna().to_numpy())
        text = [f"{value:z.2f}" for value in matrix.to_numpy()[rows, columns]]
        traces.append(go.Scatter(x=columns, y=rows, text=text, mode="text", hoverinfo="skip", textfont_size=11))
    # Narrower cells would overprint their annotations or the column names.
    min_width = _LABEL_PIXELS + len(names) * (36 if len(names) <= MAX_ANNOTATED_COLUMNS else 13)
    axis_range, font = [-0.5, len(names) - 0.5], {"size": 11 if len(names) <= 40 else 9}
    return style.create_figure(
        traces,
        height=max(420, 150 + 15 * len(names)),
        min_width=min_width if min_width > _PHONE_PIXELS else 0,
        xaxis=style.create_name_axis(
            names, 20, range=axis_range, tickangle=-45 if len(names) <= 30 else -90, tickfont=font
        ),
        yaxis=style.create_name_axis(names, range=axis_range[::-1], tickfont=font),
    )
