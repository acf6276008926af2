"""Charts of the steps of a stepwise selection."""

import math
from typing import Any

import numpy as np
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, format_number, format_p_value
from featsel_core.families.base import Family
from featsel_core.methods.stepwise.holdout import HoldoutResult
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.presentation import style

MEASURES = frozendict(adj_r2="Adjusted R²", aic="AIC", bic="BIC", cp="Mallows' Cp")
MAX_STEP_LABELS = 60
MAX_AXIS_CHARACTERS = 135
MAX_GRID_ROWS = 80
MAX_CANDIDATES = 20
MAX_LINES = 40
MAX_LABELLED_LINES = 12


def _get_signed_moves(path: StepwiseResult) -> list[tuple[str, str]]:
    names = path.variables
    return [("+" if move.tests.action == "add" else "−", names[move.variable]) for move in path.history.moves]


def _build_step_axis(path: StepwiseResult) -> dict[str, Any]:
    moves = _get_signed_moves(path)
    names = style.format_labels([name for _, name in moves], 20)
    labels = ["start", *(f"{sign} {name}" for (sign, _), name in zip(moves, names, strict=True))]
    fits_horizontally = len(labels) * max(map(len, labels)) <= MAX_AXIS_CHARACTERS
    stride = math.ceil(len(labels) / MAX_STEP_LABELS)
    return {
        "tickvals": list(range(0, len(labels), stride)),
        "ticktext": labels[::stride],
        "tickangle": 0 if fits_horizontally else -35 if len(labels) <= 25 else -60,
        "range": [-0.6, len(labels) - 0.4],
        "zeroline": False,
        "title": "Step: what entered (+) or was removed (−)" + (f", 1 in {stride} labelled" if stride > 1 else ""),
    }


def _format_step_hovers(path: StepwiseResult, values: np.ndarray, measure: str) -> list[str]:
    headings = ["<b>Start</b>"]
    for step, ((sign, name), move) in enumerate(zip(_get_signed_moves(path), path.history.moves, strict=True), 1):
        verb, p_value = "enters" if sign == "+" else "leaves", style.escape_text(format_p_value(move.log10_p))
        headings.append(f"<b>Step {step}: {style.format_hover_label(name)} {verb}</b> (p = {p_value})")
    hovers = []
    for step, (heading, value) in enumerate(zip(headings, values, strict=True)):
        members = path.selected_at(step)
        size = f"{format_count(len(members), 'variable')} in the model{':' * bool(members)}"
        hovers.append(f"{heading}<br>{measure} {format_number(value)}<br>{size}<br>{style.format_hover_list(members)}")
    return hovers


def create_measure_axis(family: Family, measure: str, values: np.ndarray) -> dict[str, Any]:
    if measure == "adj_r2":
        return {"title": f"Adjusted {family.r2_name}", "tickformat": ",~g"}
    # A logarithmic axis shows the plateau when Cp spans orders of magnitude.
    spans_decades = measure == "cp" and values.min() > 0 and values.max() > 100 * values.min()
    return {"title": MEASURES[measure], "tickformat": ",~f", **({"type": "log", "dtick": "1"} if spans_decades else {})}


def plot_steps(path: StepwiseResult, measure: str = "adj_r2") -> go.Figure:
    """Plot `measure` after each step. The tooltip lists the variables in that step's model."""
    values = path.cp.to_numpy() if measure == "cp" else np.array([getattr(fit, measure) for fit in path.history.fits])
    values = np.where(np.isfinite(values), values, np.nan)
    y_axis = create_measure_axis(path.family, measure, values)
    signs = np.array(["start", *(sign for sign, _ in _get_signed_moves(path))])
    line = {
        "type": "scatter",
        "y": values.tolist(),
        "mode": "lines",
        "line": {"color": style.MEASURED, "width": 2},
        "customdata": _format_step_hovers(path, values, y_axis["title"]),
        "hovertemplate": "%{customdata}<extra></extra>",
        "showlegend": False,
    }
    markers = [
        {
            "type": "scatter",
            "x": np.flatnonzero(signs == sign).tolist(),
            "y": values[signs == sign].tolist(),
            "mode": "markers",
            "name": name,
            "marker": {"symbol": symbol, "color": colour, "size": 12 if len(values) < 80 else 6},
            "hoverinfo": "skip",
            "showlegend": sign != "start",
        }
        for sign, name, symbol, colour in (
            ("start", "Start", "circle", style.MEASURED),
            ("+", "Entered", "triangle-up", style.SELECTED),
            ("−", "Removed", "triangle-down", style.GUIDE),
        )
    ]
    return style.create_figure(
        [line, *markers], height=420, xaxis=_build_step_axis(path), yaxis=y_axis, hovermode="x", hoverdistance=-1
    )


def plot_membership(path: StepwiseResult) -> go.Figure:
    """Plot model membership by step, for the first MAX_GRID_ROWS variables that entered."""
    fits, names = path.history.fits, path.variables
    members = list(dict.fromkeys(member for fit in fits for member in fit.members))[:MAX_GRID_ROWS]
    grid = np.array([np.isin(members, fit.members) for fit in fits], np.int8).T
    heatmap = go.Heatmap(
        z=grid,
        zmin=0,
        zmax=1,
        colorscale=[(0, style.apply_opacity(style.MUTED, 0.15)), (1, style.SELECTED)],
        showscale=False,
        xgap=2 * (len(fits) < 80),
        ygap=2,
        hovertemplate="%{y}<br>%{x}<extra></extra>",
    )
    y_axis = style.create_name_axis([names[member] for member in members], autorange="reversed")
    return style.create_figure([heatmap], height=190 + 20 * len(members), xaxis=_build_step_axis(path), yaxis=y_axis)


def plot_coefficient_path(path: StepwiseResult) -> go.Figure:
    """Plot the standardised coefficients by step, and label those with the largest final magnitude."""
    table = path.coefficient_path
    slopes = table.to_numpy().T
    plotted_terms = np.argsort(-np.nan_to_num(np.abs(slopes[:, -1])), kind="stable")[:MAX_LINES]
    labelled_terms = [term for term in plotted_terms[:MAX_LABELLED_LINES] if abs(slopes[term, -1]) > 0]
    lines = [
        go.Scatter(
            y=slopes[term].tolist(),
            mode="lines+markers" if len(table) < 3 else "lines",
            line={
                "color": style.MEASURED if term in labelled_terms else style.MUTED,
                "width": 2 if term in labelled_terms else 1,
            },
            customdata=[style.format_hover_label(table.columns[term])] * len(table),
            hovertemplate="%{customdata}: %{y:.3f}<extra></extra>",
        )
        for term in plotted_terms[::-1]
    ]
    plotted_slopes = np.nan_to_num(slopes[plotted_terms])
    low, high = float(plotted_slopes.min(initial=0)), float(plotted_slopes.max(initial=0))
    gap = (high - low or 1) / 18
    labelled_terms.sort(key=lambda term: slopes[term, -1])
    heights = _separate_labels(slopes[labelled_terms, -1], gap)
    end = len(table) - 1
    labels = [
        {
            "x": end,
            "y": slopes[term, -1],
            "ax": 24,
            "ay": height,
            "ayref": "y",
            "text": text,
            "xanchor": "left",
            "arrowcolor": style.MUTED,
            "arrowwidth": 1,
        }
        for term, height, text in zip(
            labelled_terms, heights, style.format_labels(table.columns[labelled_terms], 26), strict=True
        )
    ]
    y_axis = {
        "title": "Standardised coefficient",
        "range": [heights.min(initial=low) - gap, heights.max(initial=high) + gap],
    }
    margin = {"l": 10, "r": 180, "t": 10, "b": 10}
    return style.create_figure(
        lines,
        height=500,
        xaxis=_build_step_axis(path),
        yaxis=y_axis,
        annotations=labels,
        showlegend=False,
        margin=margin,
    )


def _separate_labels(sorted_positions: np.ndarray, gap: float) -> np.ndarray:
    """Return positions at least `gap` apart: the mean of an upward and a downward pass."""
    offsets = np.arange(len(sorted_positions)) * gap
    return (
        offsets
        + (
            np.maximum.accumulate(sorted_positions - offsets)
            + np.minimum.accumulate((sorted_positions - offsets)[::-1])[::-1]
        )
        / 2
    )


def plot_candidates(path: StepwiseResult, step: int) -> go.Figure:
    """Plot the best candidates of `step` against the threshold."""
    table = path.candidates(step).dropna(subset="statistic")
    action = table["action"].iloc[0] if len(table) else "add"
    if "change" in table:
        table = table.sort_values(["chosen", "change"], ascending=[False, True], kind="stable").head(MAX_CANDIDATES)
        lengths, level = -table["change"].to_numpy(), 0.0
        texts = [f"{change:+,.1f}" for change in table["change"]]
        x_axis: dict[str, Any] = {"title": f"Fall in {path.settings.criterion.upper()} (a move must lower it)"}
    else:
        table = table[table["action"] == action].head(MAX_CANDIDATES)
        alpha = path.settings.alpha_enter if action == "add" else path.settings.alpha_remove
        lengths, level = _scale_log10_p(table["log10_p"].to_numpy(float)), float(_scale_log10_p(np.log10(alpha)))
        texts = [
            style.escape_text(f"p = {format_p_value(log10_p)}".replace("= <", "<")) for log10_p in table["log10_p"]
        ]
        max_length = lengths.max(initial=level)
        ticks = [
            tick for tick in (0, -1, -2, -4, -10, -30, -100, -1000, -10_000) if _scale_log10_p(tick) <= max_length + 0.3
        ]
        rule = "enter" if action == "add" else "stay"
        x_axis = {
            "title": f"p-value; to {rule}, a bar must pass the dashed line at {format_number(alpha)}",
            "tickvals": [float(_scale_log10_p(tick)) for tick in ticks],
            "ticktext": [format_p_value(tick).replace("1.0e", "1e") for tick in ticks],
        }
    max_magnitude = float(np.abs(lengths).max(initial=level)) or 1.0
    x_axis["range"] = [
        float(lengths.min(initial=0)) - 0.15 * max_magnitude * bool((lengths < 0).any()),
        float(lengths.max(initial=level)) + 0.2 * max_magnitude,
    ]
    kinds = np.where(table["chosen"], "Chosen", np.where(table["qualifies"], "Also qualifies", "Does not qualify"))
    colours = {"Chosen": style.SELECTED, "Also qualifies": style.MEASURED, "Does not qualify": style.MUTED}
    if action == "remove":
        colours["Chosen"] = style.GUIDE
    bars = [
        go.Bar(
            x=lengths[kinds == kind].tolist(),
            y=np.flatnonzero(kinds == kind).tolist(),
            text=[
                text + " (chosen)" * (kind == "Chosen")
                for text, bar_kind in zip(texts, kinds, strict=True)
                if bar_kind == kind
            ],
            name=kind,
            orientation="h",
            marker_color=colour,
            textposition="outside",
            cliponaxis=False,
            width=0.75,
            hoverinfo="skip",
        )
        for kind, colour in colours.items()
    ]
    labels = [
        f"{'+' if move == 'add' else '−'} {name}" for move, name in zip(table["action"], table["variable"], strict=True)
    ]
    return style.create_figure(
        bars,
        height=120 + 24 * max(len(table), 3),
        xaxis=x_axis,
        yaxis=style.create_name_axis(labels, autorange="reversed"),
        shapes=[style.create_guide_line(x=level)],
        barmode="overlay",
        showlegend=True,
    )


def _scale_log10_p(log10_p: Any) -> np.ndarray:
    """Map to a doubly logarithmic scale, which resolves 0.05, 0.06 and 1e-3000."""
    return np.log1p(np.minimum(-np.asarray(log10_p, float), 1e5))


def plot_holdout_scores(result: HoldoutResult) -> go.Figure:
    curves = [
        go.Scatter(
            y=result.scores[column].tolist(),
            name=name,
            mode="lines+markers",
            line={"color": colour, "dash": dash},
            marker={"symbol": symbol, "size": 7},
            hovertemplate="%{y:.3f}",
        )
        for column, name, colour, dash, symbol in (
            ("training", "Training rows", style.MEASURED, "solid", "circle"),
            ("held_out", "Held-out rows", style.UNSEEN, "dash", "diamond"),
        )
    ]
    y_axis: dict[str, Any] = {"title": result.score_name}
    if result.scores["held_out"].min() < -1:
        # Clip the axis, so that one outlying score does not compress the others.
        y_axis["range"] = [-1.05, 1.05]
    return style.create_figure(curves, xaxis=_build_step_axis(result.path), yaxis=y_axis, hovermode="x unified")
