"""Charts of the sweep's scores by k. Outliers do not affect the axis range and are marked at its edge."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from featsel_core.base.formatting import format_number
from featsel_core.methods.k_best.result import SweepResult
from featsel_core.presentation.style import GUIDE, SELECTED, UNSEEN, apply_opacity, create_figure, format_label

HEIGHT = 380
# An RMSE is an outlier if it exceeds both these multiples of the baseline RMSE and of the lowest RMSE.
OUTLIER_BASELINE_RATIO = 1.5
OUTLIER_BEST_RATIO = 2
MIN_PLOTTED_R2 = -0.75


def plot_rmse(result: SweepResult) -> go.Figure:
    """Plot the held-out RMSE as bars, and the cross-validated RMSE as points with ±1 standard error."""
    scores = result.scores
    ks, holdout_rmse, cv_rmse, std_error = (
        scores[name].to_numpy() for name in ("k", "rmse", "cv_rmse", "cv_std_error")
    )
    y_max = _compute_axis_maximum(result, holdout_rmse, cv_rmse, std_error)
    is_in_range = cv_rmse <= y_max
    bars = {
        "type": "bar",
        "x": ks,
        "y": np.minimum(holdout_rmse, y_max),
        "name": "Held out",
        "marker": {"color": [apply_opacity(SELECTED if k == result.best_k else UNSEEN, 0.6) for k in ks]},
        **_build_hover_options(_format_hover_texts(result)),
    }
    points = {
        "type": "scatter",
        "x": ks[is_in_range],
        "y": cv_rmse[is_in_range],
        "name": "Cross-validated ± 1 SE",
        "mode": "markers",
        "marker": {"color": GUIDE, "size": 7, "symbol": "diamond", "line": {"color": "white", "width": 0.75}},
        "error_y": {"array": np.minimum(std_error[is_in_range], y_max), "color": GUIDE, "thickness": 1.5, "width": 3},
        "hoverinfo": "skip",
    }
    is_outlier = (holdout_rmse > y_max) | (cv_rmse > y_max)
    return create_figure(
        [
            bars,
            *([points] if is_in_range.any() else []),
            *_build_off_scale_traces(ks[is_outlier], y_max * 1.03, "triangle-up"),
        ],
        height=HEIGHT,
        xaxis=_build_k_axis(result),
        yaxis={
            "title": {"text": f"RMSE of {format_label(result.description.response_label)}"},
            "range": [0, y_max * 1.2],
        },
        hovermode="x",
        **_build_k_markers(result),
    )


def plot_r2(result: SweepResult) -> go.Figure:
    """Plot the held-out R² and adjusted R² as lines."""
    scores = result.scores
    ks, r2_values = scores["k"].to_numpy(), scores[["r2", "adj_r2"]].to_numpy()
    finite_values = r2_values[~np.isnan(r2_values)] if scores["r2"].notna().any() else np.array([0.0, 1.0])
    high = float(finite_values.max())
    low = float(finite_values[finite_values >= min(MIN_PLOTTED_R2, OUTLIER_BEST_RATIO * high)].min())
    span = max(high - low, 0.02)
    y_min = low - 0.08 * span
    styles = ("R²", "solid", "circle"), ("Adjusted R²", "dash", "square-open")
    lines = [
        {
            "type": "scatter",
            "x": ks,
            "y": np.where(values < low, y_min, values),
            "name": name,
            "mode": "lines+markers",
            "line": {"color": UNSEEN, "dash": dash},
            "marker": {"symbol": symbol, "size": 6, "opacity": np.where(values < low, 0, 1)},
            **_build_hover_options([f"{name}: {format_number(value)}" for value in values]),
        }
        for values, (name, dash, symbol) in zip(r2_values.T, styles, strict=True)
        if not np.isnan(values).all()
    ]
    return create_figure(
        [*lines, *_build_off_scale_traces(ks[(r2_values < low).any(axis=1)], y_min, "triangle-down")],
        height=HEIGHT,
        xaxis=_build_k_axis(result),
        yaxis={"title": {"text": "R² on the held-out rows"}, "range": [y_min - 0.04 * span, high + 0.2 * span]},
        hovermode="x",
        showlegend=True,
        **_build_k_markers(result),
    )


def _compute_axis_maximum(
    result: SweepResult, holdout_rmse: np.ndarray, cv_rmse: np.ndarray, std_error: np.ndarray
) -> float:
    minima = [np.nanmin(errors) for errors in (holdout_rmse, cv_rmse) if not np.isnan(errors).all()]
    threshold = max(OUTLIER_BASELINE_RATIO * result.baseline_rmse, OUTLIER_BEST_RATIO * min(minima, default=0))
    errors = np.concatenate(
        [holdout_rmse, np.where(cv_rmse <= threshold, np.minimum(cv_rmse + std_error, threshold), np.nan)]
    )
    return float(errors[errors <= threshold].max(initial=0)) or result.baseline_rmse


def _format_hover_texts(result: SweepResult) -> list[str]:
    return [
        f"k = {row.k} adds {format_label(result.ranking[row.k - 1])}<br>Terms: {row.terms:,}"
        f"<br>Held out: {format_number(row.rmse)}"
        f"<br>Cross-validated: {format_number(row.cv_rmse)} ± {format_number(row.cv_std_error, 2)}"
        for row in result.scores.itertuples()
    ]


def _build_hover_options(texts: list[str]) -> dict[str, Any]:
    return {"customdata": texts, "hovertemplate": "%{customdata}<extra></extra>"}


def _build_off_scale_traces(ks: np.ndarray, y: float, symbol: str) -> list[dict[str, Any]]:
    marker = {"symbol": symbol, "size": 8, "color": GUIDE}
    trace = {
        "type": "scatter",
        "x": ks,
        "y": np.full(len(ks), y),
        "name": "Off the scale",
        "mode": "markers",
        "marker": marker,
        "hoverinfo": "skip",
    }
    return [trace] if len(ks) else []


def _build_k_axis(result: SweepResult) -> dict[str, Any]:
    min_k, max_k = result.ks[0], result.ks[-1]
    tick_options = {"dtick": 1} if max_k - min_k < 12 else {}
    return {"title": {"text": "k, the number of variables"}, "range": [min_k - 0.7, max_k + 0.7], **tick_options}


def _build_k_markers(result: SweepResult) -> dict[str, Any]:
    """Return the layout entries that mark `best_k` and `one_se_k`."""
    styles = {result.one_se_k: ("within 1 SE", "dot"), result.best_k: ("best", "solid")}
    ks = [k for k in styles if k is not None]
    # Both labels extend towards the wider side of the chart, at different heights, so that no line crosses a label.
    extends_left = bool(ks) and ks[0] + ks[-1] > result.ks[0] + result.ks[-1]
    shapes, labels = [], []
    for k, top in zip(sorted(ks, reverse=extends_left), (1.0, 0.94), strict=False):
        label, dash = styles[k]
        line = {"color": SELECTED, "width": 1, "dash": dash}
        endpoints = {"x0": k, "x1": k, "y0": 0, "y1": top, "yref": "y domain"}
        shapes.append({"type": "line", "line": line, "layer": "below", **endpoints})
        position = {
            "x": k,
            "y": top,
            "yref": "y domain",
            "xanchor": "right" if extends_left else "left",
            "yanchor": "top",
        }
        labels.append({"text": f"{label}: {k}", "showarrow": False, **position})
    return {"shapes": shapes, "annotations": labels}
