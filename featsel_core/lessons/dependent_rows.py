"""Lesson: the false positives of the classical tests on repeated subjects and on drifting series."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_percent
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.sampling import TARGET, generate_names
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.presentation import style
from featsel_core.study.prepare import prepare

TABLE_COUNT = 15
SUBJECT_COUNT = 20
ROWS_PER_SUBJECT = 12
ROW_COUNT = SUBJECT_COUNT * ROWS_PER_SUBJECT
LEVEL = 0.05
NOISE_COLUMNS = generate_names("noise", 8)
SUBJECTS = np.repeat(np.arange(SUBJECT_COUNT), ROWS_PER_SUBJECT)
# Above this multiple of the level, the classical tests count as misled.
MAX_LEVEL_MULTIPLE = 2


def compute_result(seed: int, rows: str, correlation: float) -> LessonResult:
    is_grouped = rows == "subjects"
    innovations = np.random.default_rng(seed).normal(size=(2, TABLE_COUNT, ROW_COUNT, len(NOISE_COLUMNS) + 1))
    samples = (_generate_subjects if is_grouped else _generate_series)(innovations, correlation)
    frames = [pd.DataFrame(sample, columns=[TARGET, *NOISE_COLUMNS]) for sample in samples]
    counts = pd.DataFrame([_count_selected(frame, is_grouped) for frame in frames])
    counts.insert(0, "table", range(1, TABLE_COUNT + 1))
    structure = (
        f"Each has {ROWS_PER_SUBJECT} rows from each of {SUBJECT_COUNT} subjects; two rows of one subject"
        if is_grouped
        else f"Each has {ROW_COUNT} rows in time order; two neighbouring rows"
    )
    truth = (
        f"{TABLE_COUNT} tables in which y and all {len(NOISE_COLUMNS)} columns are unrelated. "
        f"{structure} have the correlation {correlation} in every column."
    )
    classical_rate, corrected_rate = counts[["classical", "corrected"]].mean() / len(NOISE_COLUMNS)
    worst_frame = frames[int(counts["classical"].argmax())]
    figure = _plot_result(worst_frame, is_grouped, classical_rate, corrected_rate)
    return LessonResult(
        truth, figure, *_describe_result(is_grouped, correlation, classical_rate, corrected_rate), counts
    )


def _generate_subjects(innovations: np.ndarray, correlation: float) -> np.ndarray:
    return math.sqrt(correlation) * innovations[0][:, SUBJECTS] + math.sqrt(1 - correlation) * innovations[1]


def _generate_series(innovations: np.ndarray, correlation: float) -> np.ndarray:
    series = innovations[1].copy()
    for step in range(1, ROW_COUNT):
        series[:, step] = correlation * series[:, step - 1] + math.sqrt(1 - correlation**2) * series[:, step]
    return series


def _count_selected(frame: pd.DataFrame, is_grouped: bool) -> dict[str, int]:
    unit = SUBJECTS if is_grouped else np.arange(ROW_COUNT)
    classical = prepare(frame.assign(unit=unit), TARGET, exclude=["unit"], group_by=False, order_by=False)
    corrected = classical.replace(group_by="unit") if is_grouped else classical.replace(order_by="unit")
    return {
        name: len(stepwise(study, alpha_enter=LEVEL, alpha_remove=LEVEL).selected)
        for name, study in (("classical", classical), ("corrected", corrected))
    }


def _describe_result(
    is_grouped: bool, correlation: float, classical_rate: float, corrected_rate: float
) -> tuple[str, str]:
    rates = (
        f"{format_percent(classical_rate)} of the unrelated columns, and tests that allow for "
        f"{'the subjects' if is_grouped else 'the drift'} select {format_percent(corrected_rate)}."
    )
    if is_grouped:
        effective_count = ROW_COUNT / (1 + (ROWS_PER_SUBJECT - 1) * correlation**2)
        cause = "Another row from the same subject mostly repeats what is known."
    else:
        lags = np.arange(1, ROW_COUNT)
        effective_count = ROW_COUNT / (1 + 2 * (1 - lags / ROW_COUNT) @ correlation ** (2 * lags))
        cause = "Two series that drift slowly will rise or fall together for long stretches by chance."
    information = (
        f"For testing a slope, these {ROW_COUNT} rows are worth about {effective_count:.0f} independent ones, "
        f"and the usual tests count {ROW_COUNT}."
    )
    if classical_rate <= MAX_LEVEL_MULTIPLE * LEVEL:
        return (
            f"Here the usual tests hold up: they select {rates}",
            f"{information} Raise the correlation to mislead them.",
        )
    return f"The usual tests select {rates}", f"{cause} {information} “Rows are”, on the Data page, corrects this."


def _plot_result(frame: pd.DataFrame, is_grouped: bool, classical_rate: float, corrected_rate: float) -> go.Figure:
    name = str(frame[NOISE_COLUMNS].corrwith(frame[TARGET]).abs().idxmax())
    if is_grouped:
        axis_titles = f"{name} (coloured by subject)", TARGET
        colors = [style.CLASSES[subject % len(style.CLASSES)] for subject in SUBJECTS]
        marker = {"color": colors, "size": 5, "symbol": (SUBJECTS // len(style.CLASSES)).tolist()}
        examples = [
            go.Scatter(
                x=frame[name].tolist(), y=frame[TARGET].tolist(), mode="markers", marker=marker, showlegend=False
            )
        ]
    else:
        axis_titles = "two unrelated series over time", "Value"
        examples = [
            go.Scatter(y=frame[column].tolist(), name=column, mode="lines", line={"color": color, "dash": dash})
            for column, color, dash in ((TARGET, style.MEASURED, "solid"), (name, style.SELECTED, "dot"))
        ]
    bars = go.Bar(
        x=["Usual tests", "Corrected tests"],
        y=[classical_rate, corrected_rate],
        text=[format_percent(classical_rate), format_percent(corrected_rate)],
        textposition="outside",
        marker={"color": [style.SELECTED, style.MEASURED]},
        hoverinfo="skip",
        showlegend=False,
        xaxis="x2",
        yaxis="y2",
    )
    return style.create_figure(
        [*examples, bars],
        height=CHART_HEIGHT,
        xaxis={"title": f"The most misleading table: {axis_titles[0]}", "domain": [0, 0.58], "zeroline": False},
        yaxis={"title": axis_titles[1], "zeroline": False},
        xaxis2={"title": f"All tables (dashed: the {LEVEL:.0%} level)", "domain": [0.7, 1], "anchor": "y2"},
        yaxis2={"title": "Unrelated columns selected", "range": [0, 1], "tickformat": ".0%", "anchor": "x2"},
        shapes=[{**style.create_guide_line(y=LEVEL), "xref": "x2 domain", "yref": "y2"}],
        showlegend=not is_grouped,
    )


LESSON = Lesson(
    "dependent-rows",
    "Dependent rows",
    "Why do repeated subjects and drifting series fool the usual tests?",
    (
        Slider("rows", "Rows are", ("subjects", "series"), "subjects", "Repeated subjects, or a series in time order."),
        Slider(
            "correlation",
            "Correlation between rows",
            (0, 0.3, 0.5, 0.7, 0.9, 0.99),
            0.9,
            "How much two rows of one subject, or two neighbouring rows of a series, resemble each other.",
        ),
    ),
    compute_result,
)
