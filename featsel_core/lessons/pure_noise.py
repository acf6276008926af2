"""Lesson: the false positives of stepwise selection on independent random columns."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, format_number, format_percent
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import create_annotation
from featsel_core.lessons.formatting import format_score
from featsel_core.lessons.sampling import TARGET, generate_names
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.presentation import style
from featsel_core.study.prepare import prepare

TABLE_COUNT = 20
ROW_COUNT = 200
NOISE_COLUMNS = generate_names("noise", 80)


def compute_result(seed: int, columns: int, level: float) -> LessonResult:
    samples = np.random.default_rng(seed).normal(size=(TABLE_COUNT, ROW_COUNT, len(NOISE_COLUMNS) + 1))
    names = [TARGET, *NOISE_COLUMNS[:columns]]
    tables = pd.DataFrame(
        [_run_stepwise(pd.DataFrame(sample[:, : len(names)], columns=names), level) for sample in samples]
    )
    tables.insert(0, "table", range(1, TABLE_COUNT + 1))
    truth = (
        f"{TABLE_COUNT} tables of {ROW_COUNT} rows, in which y and all {columns} columns are unrelated random numbers. "
        "The right selection is always the empty one."
    )
    return LessonResult(truth, _plot_result(tables, columns, level), *_describe_result(tables, columns, level), tables)


def _run_stepwise(frame: pd.DataFrame, level: float) -> dict[str, float]:
    result = stepwise(prepare(frame, TARGET), alpha_enter=level, alpha_remove=level)
    return {"selected": len(result.selected), "r2": result.final_fit.r2}


def _describe_result(tables: pd.DataFrame, columns: int, level: float) -> tuple[str, str]:
    selected_counts = tables["selected"]
    explanation = (
        f"Each column has a {format_percent(level)} chance of passing its test, "
        f"so about {columns} × {level} = {format_number(columns * level)} pass in a table by luck."
    )
    if not selected_counts.any():
        return f"This time stepwise rightly selects nothing in all {TABLE_COUNT} tables.", explanation
    worst = tables.sort_values(["selected", "r2"]).iloc[-1]
    return (
        f"Stepwise finds “significant” variables in {(selected_counts > 0).sum()} of {TABLE_COUNT} tables "
        f"of pure noise, {format_number(selected_counts.mean(), 3)} a table on average.",
        f"{explanation} The worst table keeps {format_count(int(worst['selected']), 'variable')} and reports "
        f"R² {format_score(worst['r2'])}. A small p-value means little when the same rows chose the variable.",
    )


def _plot_result(tables: pd.DataFrame, columns: int, level: float) -> go.Figure:
    stacked = tables.assign(height=tables.groupby("selected").cumcount() + 1)
    y_max, expected = max(8, int(stacked["height"].max())), columns * level
    traces = [
        go.Scatter(
            x=subset["selected"].tolist(),
            y=subset["height"].tolist(),
            customdata=subset[["table", "r2"]].to_numpy().tolist(),
            name=name,
            mode="markers",
            marker={"color": color, "symbol": symbol, "size": min(22, 210 // y_max)},
            hovertemplate="Table %{customdata[0]}: %{x} selected, R² %{customdata[1]:.2f}<extra></extra>",
        )
        for name, subset, color, symbol in (
            ("A table in which nothing is selected", stacked[stacked["selected"] == 0], style.MUTED, "square"),
            ("A table in which noise is selected", stacked[stacked["selected"] > 0], style.SELECTED, "circle"),
        )
    ]
    x_max = max(12, int(tables["selected"].max()), expected)
    label = f" Columns × level = {format_number(expected)}"
    return style.create_figure(
        traces,
        height=CHART_HEIGHT,
        xaxis={
            "title": "“Significant” variables in the final model (the truth is 0)",
            "range": [-0.6, x_max + 2.6],
            "dtick": 1,
            "showgrid": False,
            "zeroline": False,
        },
        yaxis={"title": "Tables", "range": [0.3, y_max * 1.1 + 0.7], "dtick": 2},
        shapes=[{**style.create_guide_line(x=expected), "layer": "below"}],
        annotations=[create_annotation(label, expected, 1, yref="y domain", xanchor="left", yanchor="top")],
        showlegend=True,
    )


LESSON = Lesson(
    "pure-noise",
    "Pure noise",
    "How many “significant” variables does stepwise find in pure noise?",
    (
        Slider("columns", "Columns", (5, 10, 20, 40, 60, len(NOISE_COLUMNS)), 60, "The random columns to choose from."),
        Slider(
            "level",
            "Significance level",
            (0.001, 0.01, 0.05, 0.1, 0.15),
            0.05,
            "A variable enters, and stays, while its p-value is below this.",
        ),
    ),
    compute_result,
)
