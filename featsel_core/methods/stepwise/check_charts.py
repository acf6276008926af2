"""Charts of model diagnostics."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from featsel_core.families.class_checks import ClassChecks
from featsel_core.families.count_checks import CountChecks
from featsel_core.families.multiclass_checks import MulticlassChecks
from featsel_core.families.residual_checks import ResidualChecks
from featsel_core.methods.stepwise import class_charts
from featsel_core.presentation import style

HEIGHT = 360


class CheckPlot(NamedTuple):
    title: str
    plot: Callable[[Any], go.Figure]
    has_row_data: bool


def _create_scatter(table: pd.DataFrame, name: str, colour: str = style.MEASURED, **trace_options: Any) -> go.Scatter:
    """Plot the second column of `table` against the first."""
    x, y = table.iloc[:, 0].to_numpy(), table.iloc[:, 1].to_numpy()
    trace_options = {"mode": "markers", "hovertemplate": "%{x:,.4~g}, %{y:,.4~g}<extra></extra>", **trace_options}
    return go.Scatter(x=x, y=y, name=name, marker_color=colour, **trace_options)


def _create_diagonal(low: float, high: float, name: str) -> go.Scatter:
    line = {"color": style.GUIDE, "dash": "dash", "width": 1.5}
    return go.Scatter(x=[low, high], y=[low, high], name=name, mode="lines", line=line, hoverinfo="skip")


def _create_figure(traces: list[go.Scatter], x_title: str, y_title: str, **layout: Any) -> go.Figure:
    return style.create_figure(traces, height=HEIGHT, xaxis={"title": x_title}, yaxis={"title": y_title}, **layout)


def plot_residuals(checks: ResidualChecks | CountChecks, y_title: str = "Residual") -> go.Figure:
    sample_size = len(checks.sample)
    name = "Rows" if sample_size == checks.n_rows else f"{sample_size:,} of {checks.n_rows:,} rows"
    rows = _create_scatter(checks.sample, name, marker_size=5, opacity=0.35 if sample_size > 300 else 0.8)
    trend = _create_scatter(
        checks.trend, "Mean (should be flat)", style.GUIDE, mode="lines", line={"width": 3, "color": style.GUIDE}
    )
    return _create_figure([rows, trend], "Fitted value", y_title, shapes=[style.create_guide_line(y=0)])


def plot_quantiles(checks: ResidualChecks) -> go.Figure:
    expected = checks.quantiles["expected"]
    traces = [
        _create_scatter(checks.quantiles, "Residuals", marker_size=5),
        _create_diagonal(expected.min(), expected.max(), "If normal"),
    ]
    return _create_figure(traces, "Normal quantile (Q-Q plot)", "Standardised residual")


def plot_roc(checks: ClassChecks) -> go.Figure:
    traces = [
        _create_scatter(checks.roc, f"ROC curve, AUC {checks.auc:.3f}", mode="lines"),
        _create_diagonal(0, 1, "Chance"),
    ]
    return _create_figure(traces, "False positive rate", "True positive rate")


def plot_calibration(checks: ClassChecks) -> go.Figure:
    bins = _create_scatter(
        checks.calibration,
        "Calibration",
        mode="lines+markers",
        customdata=checks.calibration["rows"].tolist(),
        hovertemplate="Predicted %{x:.1%}, observed %{y:.1%}, in %{customdata:,} rows<extra></extra>",
    )
    return _create_figure(
        [bins, _create_diagonal(0, 1, "Perfect")], "Predicted probability", "Share in the positive class"
    )


def plot_count_calibration(checks: CountChecks) -> go.Figure:
    means = checks.calibration[["predicted", "observed"]].to_numpy()
    traces = [
        _create_scatter(checks.calibration, "Rows grouped by prediction", mode="lines+markers"),
        _create_diagonal(means.min(), means.max(), "Perfect"),
    ]
    return _create_figure(traces, "Mean predicted count", "Mean observed count")


# The first plot of each type is the one that `fs.plot` returns.
CHECK_PLOTS: frozendict[type, tuple[CheckPlot, ...]] = frozendict(
    {
        ResidualChecks: (
            CheckPlot("Residuals", plot_residuals, has_row_data=True),
            CheckPlot("Normal quantiles", plot_quantiles, has_row_data=True),
        ),
        ClassChecks: (
            CheckPlot("ROC curve", plot_roc, has_row_data=False),
            CheckPlot("Calibration", plot_calibration, has_row_data=False),
        ),
        CountChecks: (
            CheckPlot("Calibration", plot_count_calibration, has_row_data=False),
            CheckPlot("Residuals", partial(plot_residuals, y_title="Pearson residual"), has_row_data=True),
        ),
        MulticlassChecks: (
            CheckPlot("Confusion matrix", class_charts.plot_confusion, has_row_data=False),
            CheckPlot("Recall of each class", class_charts.plot_recall, has_row_data=False),
            CheckPlot("Discriminant scores", class_charts.plot_discriminants, has_row_data=True),
            CheckPlot("Where 80% of each class lies", class_charts.plot_class_regions, has_row_data=False),
        ),
    }
)
