"""Overlaid class distributions: a grid of histograms, and the ECDFs of one column."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from featsel_core.base.formatting import BLANK, format_count
from featsel_core.methods.separation.charts import format_highlighted
from featsel_core.methods.separation.class_labels import format_class_labels, format_class_names, format_contrast_labels
from featsel_core.methods.separation.ecdf import EcdfComparison
from featsel_core.methods.separation.histograms import CategoricalHistogram, ClassHistogram, NumericHistogram
from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.methods.separation.settings import Scale
from featsel_core.presentation import style
from featsel_core.presentation.truncation import get_display_width
from featsel_core.study.settings import OPERATOR_SYMBOLS, Derived

# With more classes, only the compared class and the rest are plotted.
MAX_PLOTTED_CLASSES = 4
SCALE_AXIS_TITLES: frozendict[Scale, str] = frozendict(
    {
        "rank": "Rank among all rows, from 0 to 2",
        "std": "Standard deviations from the mean",
        "minmax": "Share of the pooled range",
        "class_minmax": "Share of each class's own range",
    }
)
# In pixels.
_LEGEND_HEIGHT, _TITLE_HEIGHT, _TICK_HEIGHT = 36, 40, 50


@dataclass(frozen=True)
class HistogramPanel:
    name: str
    histogram: ClassHistogram
    # The class to which `distance` refers.
    class_code: int
    distance: float
    annotation: str = ""
    is_highlighted: bool = False
    # Set for a combination, whose operands are truncated separately so that the operator stays visible.
    feature: Derived | None = None


def plot_histograms(
    panels: Sequence[HistogramPanel], partition: ClassPartition, panels_per_row: int = 4, plot_height: int = 120
) -> go.Figure:
    """Plot numeric columns as densities, and categorical ones as the class's rate in each level."""
    n_rows, pitch = math.ceil(len(panels) / panels_per_row), _TITLE_HEIGHT + plot_height + _TICK_HEIGHT
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": []}
    has_mixed_classes = len(partition.names) > MAX_PLOTTED_CLASSES and len({panel.class_code for panel in panels}) > 1
    max_length = 104 // max(2, panels_per_row)
    titles = style.format_labels([panel.name for panel in panels if not panel.feature], max_length)
    class_labels = format_class_labels(partition)
    for panel_number, panel in enumerate(panels, 1):
        title = shorten_formulas([panel.feature], max_length)[0] if panel.feature else titles.pop(0)
        label = "the class in the title" if has_mixed_classes else class_labels[panel.class_code]
        row, column = divmod(panel_number - 1, panels_per_row)
        top = 1 - (row * pitch + _TITLE_HEIGHT) / (n_rows * pitch)
        x_axis: dict[str, Any] = {
            "domain": [
                (column + (0.14 if panels_per_row > 1 else 0.07)) / panels_per_row,
                (column + 0.98) / panels_per_row,
            ],
            "anchor": f"y{panel_number}",
        }
        y_axis: dict[str, Any] = {
            "domain": [top - plot_height / (n_rows * pitch), top],
            "anchor": f"x{panel_number}",
            "rangemode": "tozero",
        }
        if isinstance(panel.histogram, NumericHistogram):
            panel_traces = _build_density_traces(panel.histogram, partition, panel.class_code, label)
            x_axis.update(nticks=6, zeroline=False, tickangle=0, exponentformat="SI")
            y_axis.update(showticklabels=False, showgrid=False)
            if len(edges := panel.histogram.edges) <= 7:
                x_axis.update(tickvals=edges[:-1] / 2 + edges[1:] / 2)
            if outside_count := panel.histogram.n_outside:
                layout["annotations"].append(
                    _build_footnote(f"{format_count(outside_count, 'value')} off the axis", panel_number)
                )
        else:
            panel_traces, names = _build_rate_traces(
                panel.histogram, partition, panel.class_code, label, max_levels=12 if panels_per_row > 1 else 30
            )
            x_axis.update(_build_level_axis(names, 165 // max(2, panels_per_row)))
            y_axis.update(tickformat=".0%" if max(panel_traces[0]["y"]) > 0.05 else ".2%", nticks=4)
        traces += [{**trace, "xaxis": f"x{panel_number}", "yaxis": f"y{panel_number}"} for trace in panel_traces]
        axis_options = {"automargin": False, "tickfont": {"size": 10}}
        layout[f"xaxis{panel_number}"], layout[f"yaxis{panel_number}"] = (
            {**x_axis, **axis_options},
            {**y_axis, **axis_options},
        )
        layout["annotations"].append(_build_title(panel, partition, x_axis["domain"][0], top, title))
    legend_names: set[str] = set()
    for trace in traces:
        trace.update(legendgroup=trace["name"], showlegend=trace["name"] not in legend_names)
        legend_names.add(trace["name"])
    margin = {"l": 10, "r": 10, "t": _LEGEND_HEIGHT, "b": 10}
    return style.create_figure(traces, height=_LEGEND_HEIGHT + n_rows * pitch + 10, margin=margin, **layout)


def plot_ecdfs(
    ecdfs: EcdfComparison, partition: ClassPartition, code: int, scale: Scale, height: int = 370
) -> go.Figure:
    # If the histogram plots every class, the rest has no class colour and uses the guide colour.
    class_color, rest_color = (
        (style.CLASSES[code], style.GUIDE)
        if _plots_every_class(partition)
        else (style.POSITIVE_CLASS, style.OTHER_CLASS)
    )
    rest_label, class_label = format_contrast_labels(partition, code)
    rest_line = (rest_label, ecdfs.rest_ecdf, rest_color, "dot")
    lines = [
        {
            "type": "scatter",
            "x": np.append(ecdfs.positions[0], ecdfs.positions),
            "y": np.append(0, ecdf),
            "mode": "lines",
            "line": {"color": color, "dash": dash, "shape": "hv"},
            "name": label,
            "hovertemplate": "%{y:.1%} at or below %{x:.3g}<extra></extra>",
        }
        for label, ecdf, color, dash in (rest_line, (class_label, ecdfs.class_ecdf, class_color, "solid"))
    ]
    lines[1].update(fill="tonexty", fillcolor=style.apply_opacity(style.MUTED, 0.3))
    area_annotation = {"text": f"Shaded area = distance = {ecdfs.distance:.3g}", "showarrow": False, "yanchor": "top"}
    return style.create_figure(
        lines,
        height=height,
        xaxis={"title": SCALE_AXIS_TITLES[scale], "zeroline": False},
        yaxis={"title": "Share of the class at or below", "tickformat": ".0%", "range": [0, 1.12]},
        annotations=[{**area_annotation, "xref": "x domain", "yref": "y domain", "x": 0, "y": 1}],
    )


def shorten_formulas(features: Sequence[Derived], max_length: int) -> list[str]:
    """Truncate each formula to `max_length`. Width that one operand does not need goes to the other."""
    operands = [_get_displayed_operands(feature) for feature in features]
    max_width, parts = max_length - 3, [part for pair in operands for part in pair]

    def truncate_operand(part: str, other: str) -> str:
        return style.format_labels(parts, max(max_width // 2, max_width - get_display_width(other)))[parts.index(part)]

    return [
        f"{truncate_operand(left, right)} {OPERATOR_SYMBOLS[feature.op]} {truncate_operand(right, left)}"
        for feature, (left, right) in zip(features, operands, strict=True)
    ]


def _get_displayed_operands(feature: Derived) -> tuple[str, str]:
    """Return both operands as they appear in `feature.formula`, with any parentheses."""
    symbol = f" {OPERATOR_SYMBOLS[feature.op]} "
    left = feature.replace(right="").formula.removesuffix(symbol)
    return left, feature.formula.removeprefix(left + symbol)


def _plots_every_class(partition: ClassPartition) -> bool:
    return 2 < len(partition.names) <= MAX_PLOTTED_CLASSES


def _build_title(panel: HistogramPanel, partition: ClassPartition, x: float, y: float, name: str) -> dict[str, Any]:
    parts = [f"distance {BLANK if math.isnan(panel.distance) else format(panel.distance, '.2f')}"]
    if partition.is_multiclass:
        parts[0] += f" for {format_class_names(partition, 12)[partition.names[panel.class_code]]}"
    if panel.annotation:
        parts.append(panel.annotation)
    name = format_highlighted(name) if panel.is_highlighted else name
    text = f'<b>{name}</b><br><span style="font-size:11px">{" · ".join(parts)}</span>'
    position = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "align": "left", "showarrow": False, **position}


def _build_footnote(text: str, panel_number: int) -> dict[str, Any]:
    axis = "" if panel_number == 1 else panel_number
    position = {"xref": f"x{axis} domain", "yref": f"y{axis} domain", "x": 0.5, "y": 0, "yanchor": "top", "yshift": -22}
    return {"text": text, "font": {"size": 10}, "showarrow": False, **position}


def _build_density_traces(
    histogram: NumericHistogram, partition: ClassPartition, code: int, label: str
) -> list[dict[str, Any]]:
    counts, sizes = histogram.counts, histogram.class_sizes
    if _plots_every_class(partition):
        classes = list(zip(format_class_labels(partition), counts, sizes, style.CLASSES, style.DASHES, strict=False))
    else:
        rest = counts.sum(axis=0) - counts[code], sizes.sum() - sizes[code]
        classes = [
            (format_contrast_labels(partition, code)[0], *rest, style.OTHER_CLASS, "dot"),
            (label, counts[code], sizes[code], style.POSITIVE_CLASS, "solid"),
        ]
    return [
        {
            "type": "scatter",
            "x": histogram.edges.repeat(2),
            "y": np.pad((bin_counts / max(1, size) / np.diff(histogram.edges).mean()).repeat(2), 1),
            "customdata": np.pad(bin_counts.repeat(2), 1, mode="edge"),
            "mode": "lines",
            "line": {"color": color, "dash": dash, "width": 1.5},
            "fill": "tozeroy",
            "fillcolor": style.apply_opacity(color, 0.25),
            "name": name,
            "hovertemplate": f"%{{customdata:,}} of {format_count(int(size), 'row')} near %{{x:.4~g}}<extra></extra>",
        }
        for name, bin_counts, size, color, dash in classes
    ]


def _build_rate_traces(
    histogram: CategoricalHistogram, partition: ClassPartition, code: int, label: str, max_levels: int
) -> tuple[list[dict[str, Any]], list[str]]:
    """Plot the most frequent levels by descending rate, and pool the others in the last bar."""
    totals, class_counts = histogram.counts.sum(axis=0), histogram.counts[code]
    indices = np.sort(np.argsort(-totals, kind="stable")[: max_levels if len(totals) <= max_levels else max_levels - 1])
    indices = indices[np.argsort(-class_counts[indices] / totals[indices], kind="stable")]
    names, bar_totals, bar_class_counts = (
        [histogram.levels[index] for index in indices],
        totals[indices],
        class_counts[indices],
    )
    if len(indices) < len(totals):
        names.append(f"{len(totals) - len(indices):,} more")
        bar_totals, bar_class_counts = (
            np.append(bar_totals, totals.sum() - bar_totals.sum()),
            np.append(bar_class_counts, class_counts.sum() - bar_class_counts.sum()),
        )
    bars = {
        "type": "bar",
        "y": bar_class_counts / bar_totals,
        "marker": {"color": style.CLASSES[code] if _plots_every_class(partition) else style.POSITIVE_CLASS},
        "name": f"Share with {label}",
        "customdata": [
            [style.format_hover_label(name), int(count)] for name, count in zip(names, bar_totals, strict=True)
        ],
        "hovertemplate": "%{customdata[0]}: %{y:.1%} of %{customdata[1]:,} rows<extra></extra>",
    }
    baseline = {
        "type": "scatter",
        "x": [-0.5, len(names) - 0.5],
        "y": [class_counts.sum() / totals.sum()] * 2,
        "mode": "lines",
        "line": {"color": style.GUIDE, "dash": "dash", "width": 1.5},
        "name": "Share in all rows",
        "hoverinfo": "skip",
    }
    return [bars, baseline], names


def _build_level_axis(names: list[str], axis_characters: int) -> dict[str, Any]:
    """Wrap horizontal labels on up to three lines if they fit, and otherwise rotate them."""
    max_width = axis_characters // len(names)
    if max_width < min(8, max(map(get_display_width, names)) + 1):
        return style.create_name_axis(names, 8, tickangle=-45)
    wrapped = [textwrap.wrap(name, max_width, max_lines=3, placeholder="…", break_long_words=False) for name in names]
    labels = ["<br>".join(style.format_label(line, max_width + 1) for line in lines) for lines in wrapped]
    return style.create_name_axis(names, tickangle=0, ticktext=labels)
