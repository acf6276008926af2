"""Charts of the comparison: scores, agreement, stability and null selection."""

from collections import Counter
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, format_percent
from featsel_core.comparison.candidate import Candidate, format_score
from featsel_core.comparison.null_selection import NullSelectionResult
from featsel_core.comparison.recommendation import BASELINE_NAMES, CrossValidationResult
from featsel_core.comparison.result import ComparisonResult
from featsel_core.comparison.stability import StabilityResult
from featsel_core.comparison.user_selection import UserSelection
from featsel_core.methods.base import Plotters
from featsel_core.presentation import style

MAX_CHART_ROWS = 40
ROW_HEIGHT = 21
# With more features, the size axis has a square-root scale, which spreads out the small selections.
MAX_LINEAR_AXIS_SIZE = 30
SQRT_AXIS_TICKS = (0, 1, 2, 5, 10, 20, 30, 50, 75, 100, 200, 500, 1000, 2000, 5000)
# The width of a score label, as a fraction of the x axis.
LABEL_WIDTH = 0.06
MARKER_SYMBOLS = (
    "square",
    "triangle-right",
    "triangle-left",
    "hourglass",
    "cross",
    "x",
    "diamond",
    "pentagon",
    "bowtie",
    "triangle-up",
    "triangle-down",
)


class _Bar(NamedTuple):
    label: str
    frequency: float
    series: str


def plot_scores(result: CrossValidationResult, user_selection: UserSelection | None = None) -> go.Figure:
    """Plot skill against selection size. A score below the y range is clipped to it and labelled with its value."""
    candidates, feature_count = result.candidates, len(result.features)
    is_linear = feature_count <= MAX_LINEAR_AXIS_SIZE
    y_min, y_max = _compute_score_range([*candidates.values(), *([user_selection] if user_selection else [])], result)
    x_span = feature_count if is_linear else feature_count**0.5
    clipped_labels: list[tuple[float, str]] = []

    def create_clipped_label(x: float, score: float) -> str:
        """Overlapping labels are stacked, and a duplicate is omitted."""
        text = f"↓ {format_score(score)}"
        neighbours = {label for label_x, label in clipped_labels if abs(label_x - x) < LABEL_WIDTH * x_span}
        clipped_labels.append((x, text))
        return "" if text in neighbours else text + "<br> " * len(neighbours)

    def create_trace(
        name: str, points: dict[str, Candidate], color: str, offset: float = 0, **marker: Any
    ) -> go.Scatter:
        sizes = np.array([len(point.selected) for point in points.values()])
        errors = [point.skill_std_error if point.skill >= y_min else 0 for point in points.values()]
        x_values = ((sizes if is_linear else np.sqrt(sizes)) + offset * x_span).tolist()
        labels = [
            "" if point.skill >= y_min else "↓" if len(points) > 1 else create_clipped_label(x, point.skill)
            for x, point in zip(x_values, points.values(), strict=True)
        ]
        return go.Scatter(
            x=x_values,
            y=[max(point.skill, y_min) for point in points.values()],
            error_y={"array": errors, "color": style.apply_opacity(color, 0.55), "thickness": 1.2, "width": 3},
            name=name,
            mode="markers+text" if len(points) == 1 else "lines+markers+text",
            text=labels,
            textposition="top center",
            line={"color": color},
            marker={"color": color, **marker},
            customdata=[_format_hover_text(title, point, result) for title, point in points.items()],
            hovertemplate="%{customdata}<extra></extra>",
            cliponaxis=False,
        )

    traces, path_sizes = [], set[int]()
    for method, color in ("forward", style.MEASURED), ("nonlinear", style.UNSEEN):
        if path := {
            name: candidates[name] for name, rule in result.rules.items() if rule.method == method and rule.size
        }:
            traces.append(create_trace(f"{method.capitalize()} path", path, color, size=6))
            path_sizes.update(len(candidate.selected) for candidate in path.values())
    # Markers of equal size are offset to the right of the paths and of one another.
    marker_count_by_size = Counter(path_sizes)
    for name, symbol in zip(result.selector_names, cycle(MARKER_SYMBOLS)):
        if candidate := candidates.get(name):
            offset = 0.011 * marker_count_by_size[len(candidate.selected)] * (name != result.winner)
            traces.append(
                create_trace(name.capitalize(), {name: candidate}, style.GUIDE, offset, symbol=symbol, size=10)
            )
            marker_count_by_size[len(candidate.selected)] += 1
    shapes = []
    if result.recommended and (winner := result.winner):
        marker: dict[str, Any] = {"symbol": "circle-open", "size": 20, "line": {"width": 3}}
        traces.append(create_trace("Recommended", {winner: candidates[winner]}, style.SELECTED, **marker))
        if (shorter := str(result.shortlist_winner)) != winner and result.shortlist:
            marker |= {"symbol": "square-open", "size": 16, "line": {"width": 2}}
            traces.append(create_trace("Shortlist", {shorter: candidates[shorter]}, style.SELECTED, **marker))
        shapes.append(style.create_guide_line(y=result.shortlist_threshold))
    if user_selection:
        points: dict[str, Candidate] = {"your selection": user_selection}
        traces.append(create_trace("Yours", points, style.HIGHLIGHTED, symbol="star", size=15))

    sqrt_ticks = [size for size in SQRT_AXIS_TICKS if size == 0 or feature_count / 400 < size <= feature_count]
    ticks = list(range(feature_count + 1)) if is_linear else sqrt_ticks
    x_axis = {
        "title": "Variables selected" + ("" if is_linear else " (square-root scale)"),
        "tickvals": ticks if is_linear else np.sqrt(ticks).tolist(),
        "ticktext": [f"{size:,}" for size in ticks],
        "zeroline": False,
    }
    margin = 0.06 * (y_max - y_min)
    y_axis = {"title": f"Cross-validated {result.skill_name}", "range": [y_min - margin, y_max + margin]}
    return style.create_figure(traces, height=400, xaxis=x_axis, yaxis=y_axis, shapes=shapes)


def _compute_score_range(candidates: list[Candidate], result: CrossValidationResult) -> tuple[float, float]:
    """Exclude the empty selection and outlying scores, which would compress the other differences."""
    floor = min(result.shortlist_threshold, result.best_candidate.skill - 1)
    visible = [
        candidate
        for candidate in candidates
        if candidate.skill >= floor and (candidate.selected or not result.recommended)
    ] or candidates
    upper = min(max(candidate.skill + candidate.skill_std_error for candidate in visible), 1)
    lower = min(max(min(candidate.skill - candidate.skill_std_error for candidate in visible), floor), upper - 0.01)
    min_score = min(candidate.skill for candidate in candidates)
    return max(min(lower, min_score), lower - 0.15 * (upper - lower)), upper


def _format_hover_text(title: str, candidate: Candidate, result: CrossValidationResult) -> str:
    size, names = (
        format_count(len(candidate.selected), "variable"),
        style.format_hover_list(candidate.selected, max_count=24),
    )
    score = f"{result.score_name} {candidate.formatted_score}, by its {candidate.model} model"
    return f"<b>{title.capitalize()}</b>: {size}<br>{score}<br>{names}"


def plot_agreement(result: CrossValidationResult) -> go.Figure:
    """Plot variables × methods: the recommended variables first, then the others by their number of selections."""
    table = result.agreement.drop(columns=list(BASELINE_NAMES), errors="ignore")
    counts = table.sum(axis=1).sort_values(ascending=False, kind="stable")
    names = list(dict.fromkeys([*result.recommended, *counts.index[counts > 0]]))[:MAX_CHART_ROWS]
    support = np.column_stack([np.isin(names, result.recommended), table.loc[names].to_numpy(bool)])
    titles = ["Verdict", *(method.capitalize() for method in table.columns)]
    traces = []
    for is_selected in (False, True):
        rows, columns = np.nonzero(support == is_selected)
        colors = np.where(columns == 0, style.SELECTED, style.MEASURED).tolist() if is_selected else style.MUTED
        verb = "selects" if is_selected else "leaves out"
        traces.append(
            go.Scatter(
                x=columns.tolist(),
                y=rows.tolist(),
                mode="markers",
                marker={"color": colors, "size": 13 if is_selected else 4},
                customdata=[
                    f"{titles[column]} {verb} {style.format_hover_label(names[row])}"
                    for row, column in zip(rows, columns, strict=True)
                ],
                hovertemplate="%{customdata}<extra></extra>",
            )
        )
    x_axis = style.create_name_axis(titles, side="top", range=[-0.5, len(titles) - 0.5], tickangle=-35)
    return _create_variable_figure(traces, names, x_axis)


def plot_stability(stability: StabilityResult) -> go.Figure:
    """Plot a bar for each selected or recommended variable. Substitutes follow a bar of their joint frequency."""
    frequencies, recommended, groups = stability.frequencies, set(stability.recommended), stability.groups
    grouped_names = {name for group in groups for name in group}
    singletons = {
        (name,): frequency
        for name, frequency in frequencies.items()
        if name not in grouped_names and (frequency > 0 or name in recommended)
    }
    bars = []
    for group, frequency in sorted((groups | singletons).items(), key=lambda item: -item[1]):
        if len(group) > 1:
            bars.append(_Bar(f"Any of these {len(group)}:", frequency, "Taking turns"))
        for name in sorted(group, key=lambda name: -frequencies[name]):
            series = "Recommended" if name in recommended else "Not recommended"
            bars.append(_Bar(f"{name} ↰" if len(group) > 1 else name, frequencies[name], series))
    bars = bars[:MAX_CHART_ROWS]
    marker_by_series = {
        "Recommended": {"color": style.SELECTED},
        "Not recommended": {"color": style.apply_opacity(style.MUTED, 0.6)},
        "Taking turns": {"color": style.MEASURED, "pattern": {"shape": "/"}},
    }
    traces = []
    for series, marker in marker_by_series.items():
        if bar_by_row := {row: bar for row, bar in enumerate(bars) if bar.series == series}:
            suffix = " ✓" * (series == "Recommended")
            traces.append(
                go.Bar(
                    x=[bar.frequency for bar in bar_by_row.values()],
                    y=list(bar_by_row),
                    orientation="h",
                    width=0.7,
                    name=series,
                    marker=marker,
                    text=[format_percent(round(bar.frequency, 2)) + suffix for bar in bar_by_row.values()],
                    textposition="outside",
                    customdata=[style.format_hover_label(bar.label) for bar in bar_by_row.values()],
                    hovertemplate="%{customdata} %{x:.0%}<extra></extra>",
                )
            )
    x_axis = {
        "title": "Share of resamples",
        "range": [0, 1.2],
        "tickvals": [0, 0.25, 0.5, 0.75, 1],
        "tickformat": ".0%",
    }
    return _create_variable_figure(traces, [bar.label for bar in bars], x_axis, showlegend=True, barmode="overlay")


def _create_variable_figure(traces: list[Any], names: list[str], x_axis: dict[str, Any], **layout: Any) -> go.Figure:
    """Return a figure with one row for each of `names`."""
    y_axis = style.create_name_axis(names, 24, range=[max(len(names), 1) - 0.4, -0.6])
    height = 100 + ROW_HEIGHT * max(len(names), 3)
    return style.create_figure(traces, height=height, xaxis=x_axis, yaxis=y_axis, **{"showlegend": False, **layout})


def plot_null_selection(result: NullSelectionResult) -> go.Figure:
    """Plot each search's in-sample R² against its selection size."""
    runs, traces = result.runs, []
    for is_permuted, name, marker in (
        (True, "Target shuffled", {"color": style.apply_opacity(style.GUIDE, 0.5), "size": 9}),
        (False, "Real target", {"color": style.MEASURED, "size": 14, "symbol": "diamond"}),
    ):
        subset = runs[runs["shuffled"] == is_permuted]
        traces.append(
            go.Scatter(
                x=subset["variables"].tolist(),
                y=subset["fit"].tolist(),
                mode="markers",
                name=name,
                marker=marker,
                customdata=subset["method"].str.capitalize().tolist(),
                hovertemplate=f"%{{customdata}}: %{{x}} selected, {result.r2_name} %{{y:.3f}}<extra></extra>",
                cliponaxis=False,
            )
        )
    max_size = max(runs["variables"].tolist(), default=0)
    x_axis = {
        "title": "Variables selected",
        "range": [-0.5, max_size * 1.05 + 1],
        "dtick": 1 if max_size < 12 else None,
    }
    y_axis = {"title": f"{result.r2_name} on the fitted rows", "rangemode": "nonnegative"}
    return style.create_figure(traces, height=300, xaxis=x_axis, yaxis=y_axis)


PLOTTERS: Plotters = frozendict(
    {
        ComparisonResult: lambda result: plot_scores(result, result.own),
        StabilityResult: plot_stability,
        NullSelectionResult: plot_null_selection,
    }
)
