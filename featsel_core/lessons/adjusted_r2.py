"""Lesson: R², adjusted R² and holdout R² diverge as noise columns are added."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_percent
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import create_reference_layout
from featsel_core.lessons.formatting import describe_change, format_score, round_score
from featsel_core.lessons.sampling import HOLDOUT_ROW_COUNT, SAMPLE_ROW_COUNT, TARGET, generate_names, prepare_study
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.methods.stepwise.holdout import held_out_path
from featsel_core.presentation import style
from featsel_core.study.study import Study

REAL_COLUMNS = generate_names("real", 3)
NOISE_COLUMNS = generate_names("noise", 40)
NOISE_STEP = 4


def compute_result(seed: int, noise: int, rows: int, signal: float) -> LessonResult:
    study = prepare_study(rows, generate_sample(seed, signal))
    noise_counts = range(0, noise + 1, NOISE_STEP)
    scores = pd.DataFrame(
        [
            {"noise_columns": count, **_compute_scores(study, REAL_COLUMNS + NOISE_COLUMNS[:count])}
            for count in noise_counts
        ]
    )
    truth = (
        f"{len(REAL_COLUMNS)} real columns explain {format_percent(signal)} of y, and the others are random numbers. "
        f"Each model is fitted to {rows} rows, and scored on {HOLDOUT_ROW_COUNT} more that it has not seen."
    )
    return LessonResult(truth, _plot_result(scores, signal), *_describe_result(scores, signal), scores)


def generate_sample(seed: int, signal: float) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(size=(SAMPLE_ROW_COUNT, len(REAL_COLUMNS + NOISE_COLUMNS))), columns=REAL_COLUMNS + NOISE_COLUMNS
    )
    explained = frame[REAL_COLUMNS].sum(axis=1) * np.sqrt(signal / len(REAL_COLUMNS))
    return frame.assign(**{TARGET: explained + rng.normal(0, np.sqrt(1 - signal), SAMPLE_ROW_COUNT)})


def _compute_scores(study: Study, columns: list[str]) -> dict[str, float]:
    """Fit OLS on `columns`: all are locked and `max_variables` equals their count, so nothing is selected."""
    holdout_result = held_out_path(stepwise(study.replace(lock=columns), "forward", max_variables=len(columns)))
    fit = holdout_result.path.final_fit
    return {"r2": fit.r2, "adj_r2": fit.adj_r2, "held_out_r2": holdout_result.scores["held_out"].iloc[-1]}


def _describe_result(scores: pd.DataFrame, signal: float) -> tuple[str, str]:
    first_row, last_row = scores.iloc[0], scores.iloc[-1]
    changes = {name: describe_change(first_row[name], last_row[name]) for name in ("r2", "adj_r2", "held_out_r2")}
    takeaway = (
        f"With {last_row['noise_columns']:.0f} noise columns, R² {changes['r2']}, "
        f"and on held-out rows it {changes['held_out_r2']}."
    )
    r2_error, adj_r2_error = (round_score(abs(round_score(last_row[name]) - signal)) for name in ("r2", "adj_r2"))
    if adj_r2_error < r2_error:
        conclusion = f"It ends closer to the true {format_score(signal)} than R² does."
    else:
        conclusion = (
            f"In this sample it ends no closer to the true {format_score(signal)} than R² does; draw a few more."
        )
    return takeaway, (
        f"R² can never fall when a column is added. Adjusted R² charges for each one, and {changes['adj_r2']}. "
        f"{conclusion} Only the held-out score says how well this fit predicts."
    )


def _plot_result(scores: pd.DataFrame, signal: float) -> go.Figure:
    lines = [
        go.Scatter(
            x=scores["noise_columns"].tolist(),
            y=scores[column].tolist(),
            name=name,
            mode="lines+markers",
            line={"color": color, "dash": dash, "width": 3},
            marker={"symbol": symbol, "size": 9},
            hovertemplate="%{y:.2f}",
        )
        for column, name, color, dash, symbol in (
            ("r2", "R²", style.MEASURED, "solid", "circle"),
            ("adj_r2", "Adjusted R²", style.MEASURED, "dot", "square-open"),
            ("held_out_r2", "Held-out R²", style.UNSEEN, "dash", "diamond"),
        )
    ]
    min_score = min(0, scores[["adj_r2", "held_out_r2"]].min(axis=None))
    return style.create_figure(
        lines,
        height=CHART_HEIGHT,
        xaxis={
            "title": "Noise columns added",
            "dtick": NOISE_STEP,
            "range": [-1, len(NOISE_COLUMNS) + 1],
            "zeroline": False,
        },
        yaxis={"title": "R² (below 0: worse than the mean)", "range": [min_score * 1.05 - 0.05, 1.05]},
        hovermode="x unified",
        **create_reference_layout(f"The truth: {format_score(signal)}", signal),
    )


LESSON = Lesson(
    "adjusted-r2",
    "Adjusted R²",
    "Does a higher R² mean a better model?",
    (
        Slider(
            "noise",
            "Noise columns",
            tuple(range(NOISE_STEP, len(NOISE_COLUMNS) + 1, NOISE_STEP)),
            32,
            "Columns of random numbers that are added to the model.",
        ),
        Slider("rows", "Rows", (60, 80, 100, 200, 500), 80, "The rows that the model is fitted to."),
        Slider("signal", "True R²", (0.1, 0.3, 0.5, 0.7, 0.9), 0.5, "The share of y that the real columns explain."),
    ),
    compute_result,
)
