"""Plot one column against the target as a scatter plot, box plot or stacked bars, depending on their types."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, format_number
from featsel_core.presentation import style
from featsel_core.profiling.association import MAX_SAMPLE_ROWS
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.study.levels import MISSING_LEVEL
from featsel_core.study.rows import RowSubset, sample_rows
from featsel_core.study.variables import Categorical, Numeric, convert_days_to_dates

MAX_POINTS = 2_000
MAX_LEVELS = 25
MAX_BINNED_MEANS = 20
MIN_ROWS_PER_BIN = 10
_DARK_COLORS = style.CLASSES[3:5]


def plot_relation(profiler: ColumnProfiler, name: str) -> tuple[go.Figure, str]:
    """Return the figure and its caption."""
    assert profiler.study is not None
    column, target = profiler.get_variable(name), profiler.get_target()
    if isinstance(column, Categorical):
        if isinstance(target, Categorical):
            return _plot_class_proportions(column, target, profiler.study.target.positive_class)
        return _plot_boxes(column, target, target.name)
    present = RowSubset.from_mask(~column.missing_mask)
    column, target = column.select_rows(present), target.select_rows(present)
    if isinstance(target, Categorical):
        return _plot_boxes(target, column, name)
    return _plot_scatter(column, target, target.name)


def _to_axis_values(variable: Numeric, values: np.ndarray) -> Any:
    return convert_days_to_dates(values) if variable.is_date else values


def _plot_scatter(column: Numeric, target: Numeric, label: str) -> tuple[go.Figure, str]:
    x, y = column.values, target.values
    shown = sample_rows(len(x), MAX_POINTS)
    points = go.Scatter(
        x=_to_axis_values(column, shown.take_values(x)),
        y=shown.take_values(y),
        mode="markers",
        name="Rows",
        marker={"color": style.MEASURED, "size": 5, "opacity": 0.35 if shown.count > 300 else 0.7},
        hovertemplate="%{x}, %{y}<extra></extra>",
    )
    traces, sentences = [points], []
    if shown.indices is not None:
        sentences.append(f"The points are a sample of {shown.count:,} of the {len(x):,} rows.")
    if (bin_count := min(MAX_BINNED_MEANS, len(x) // MIN_ROWS_PER_BIN)) > 1:
        edges = column.find_distinct_values(bin_count)
        if edges is None:
            edges = np.quantile(
                sample_rows(len(x), MAX_SAMPLE_ROWS).take_values(x), np.arange(1, bin_count) / bin_count
            )
        groups = np.searchsorted(edges, x)
        counts = np.bincount(groups)
        mean_x, mean_y = (np.bincount(groups, values)[counts > 0] / counts[counts > 0] for values in (x, y))
        means = go.Scatter(
            x=_to_axis_values(column, mean_x),
            y=mean_y,
            customdata=counts[counts > 0],
            mode="lines+markers",
            name="Mean",
            line={"color": style.GUIDE, "width": 3},
            marker={"size": 8, "symbol": "diamond"},
            hovertemplate="Mean %{y:,.4~g} in %{customdata:,} rows<extra></extra>",
        )
        traces.append(means)
        sentences.append("The line joins the target’s means in groups of neighbouring rows.")
    axes: dict[str, Any] = {
        "xaxis": {"title": style.format_label(column.name, 80)},
        "yaxis": {"title": style.format_label(label, 40)},
    }
    return style.create_figure(traces, height=360, **axes), " ".join(sentences)


def _select_frequent_levels(variable: Categorical, max_levels: int) -> tuple[np.ndarray, list[str], str]:
    """Return the codes and names of the `max_levels` most frequent levels in level order, and a truncation note."""
    counts = np.append(variable.count_levels(), variable.n_missing)
    level_count = int(np.count_nonzero(counts))
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(max_levels, level_count)])
    codes = np.where(shown == len(variable.levels), -1, shown)
    names = [MISSING_LEVEL if code < 0 else variable.levels[code] for code in codes]
    return (
        codes,
        names,
        f" The {max_levels} commonest of {level_count:,} levels are shown." if level_count > max_levels else "",
    )


def _create_level_figure(traces: list[Any], column: str, names: list[str], **layout: Any) -> go.Figure:
    axis = style.create_name_axis(names, range=[len(names) - 0.5, -0.5], title=style.format_label(column, 24))
    return style.create_figure(traces, height=max(300, 70 + 16 * len(names)), yaxis=axis, **layout)


def _plot_boxes(groups: Categorical, numbers: Numeric, label: str) -> tuple[go.Figure, str]:
    codes, names, truncation_note = _select_frequent_levels(groups, MAX_LEVELS)
    values_by_level = [numbers.values[groups.codes == code] for code in codes]
    quantiles = np.array([np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95]) for values in values_by_level]).reshape(
        -1, 5
    )
    quantile_fields = ("lowerfence", "q1", "median", "q3", "upperfence")
    boxes = go.Box(
        **{field: _to_axis_values(numbers, values) for field, values in zip(quantile_fields, quantiles.T, strict=True)},
        y=np.arange(len(names)),
        orientation="h",
        marker_color=style.MEASURED,
        hoverinfo="skip",
    )
    median_values = _to_axis_values(numbers, quantiles[:, 2])
    medians = go.Scatter(
        x=median_values,
        y=np.arange(len(names)),
        mode="markers",
        marker={"color": style.MEASURED, "size": 7},
        hoverinfo="text",
        hovertext=[
            f"{style.escape_text(name)}<br>Median {median if numbers.is_date else format_number(median)} in "
            + format_count(len(values), "row")
            for name, median, values in zip(names, median_values, values_by_level, strict=True)
        ],
    )
    axis = {"title": style.format_label(label, 80), "type": "date" if numbers.is_date else "linear", "showgrid": True}
    figure = _create_level_figure([boxes, medians], groups.name, names, xaxis=axis, showlegend=False)
    return figure, "A box holds the middle half of the rows, and its whiskers the middle 90%." + truncation_note


def _plot_class_proportions(
    column: Categorical, target: Categorical, positive_class: str | None
) -> tuple[go.Figure, str]:
    codes, names, truncation_note = _select_frequent_levels(column, MAX_LEVELS)
    class_count = len(target.levels)
    counts = np.array([np.bincount(target.codes[column.codes == code], minlength=class_count) for code in codes])
    # The positive class comes first, so that its bars share a baseline.
    order = sorted(range(class_count), key=lambda code: (target.levels[code] != positive_class, -counts[:, code].sum()))
    colors = [style.POSITIVE_CLASS, *(color for color in style.CLASSES if color != style.POSITIVE_CLASS)]
    distinct_color_count = class_count if class_count <= len(colors) else len(colors) - 1
    counts_by_class = {target.levels[code]: counts[:, code] for code in order[:distinct_color_count]}
    if distinct_color_count < class_count:
        counts_by_class[f"{class_count - distinct_color_count} other classes"] = counts[
            :, order[distinct_color_count:]
        ].sum(axis=1)
    bars = [
        go.Bar(
            x=class_counts / counts.sum(axis=1),
            y=np.arange(len(names)),
            orientation="h",
            name=label,
            marker={"color": color, "pattern": {"shape": shape, "solidity": 0.1, "fillmode": "overlay"}},
            customdata=[f"{style.escape_text(name)}<br>{style.escape_text(level)}" for name in names],
            texttemplate="%{x:.0%}",
            textposition="inside",
            textangle=0,
            textfont_color="white" if color in _DARK_COLORS else "black",
            hovertemplate="%{customdata}: %{x:.1%}<extra></extra>",
        )
        for (level, class_counts), label, color, shape in zip(
            counts_by_class.items(), style.format_labels(counts_by_class), colors, ["", *"/.\\x-|"], strict=False
        )
    ]
    axis = {
        "title": f"Share of the rows, by {style.format_label(target.name, 60)}",
        "tickformat": ".0%",
        "range": [0, 1],
    }
    figure = _create_level_figure(
        bars, column.name, names, xaxis=axis, barmode="stack", uniformtext={"minsize": 10, "mode": "hide"}
    )
    return figure, "Each bar splits one level’s rows among the classes." + truncation_note
