"""Lesson: what the Wasserstein distance measures, and how each scale changes it."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import MIN_CHART_WIDTH, create_annotation, create_margin
from featsel_core.lessons.formatting import describe_change, format_score, round_score
from featsel_core.methods.separation.distribution_charts import HistogramPanel, plot_ecdfs, plot_histograms
from featsel_core.methods.separation.ecdf import compute_ecdfs
from featsel_core.methods.separation.histograms import compute_histograms
from featsel_core.methods.separation.result import SeparationResult
from featsel_core.methods.separation.run import separation
from featsel_core.methods.separation.settings import SCALE_NAMES, Scale
from featsel_core.presentation import style
from featsel_core.study.prepare import prepare
from featsel_core.study.study import Study

COLUMN, TARGET = "x", "class"
ROWS_PER_CLASS = 300


def compute_result(seed: int, shift: float, spread: float, outlier: int) -> LessonResult:
    study = prepare(generate_sample(seed, shift, spread, outlier), TARGET, outliers="keep")
    results = _run_all_scales(study)
    distances = _tabulate_distances(results)
    if outlier:
        clean = _tabulate_distances(_run_all_scales(prepare(generate_sample(seed, shift, spread, 0), TARGET)))
        distances["without_outlier"] = clean["distance"]
    numbers = distances.reset_index(names="scale")
    return LessonResult(
        _describe_truth(shift, spread, outlier), _plot_result(study, results), *_describe_result(distances), numbers
    )


def generate_sample(seed: int, shift: float, spread: float, outlier: int) -> pd.DataFrame:
    class_a, class_b = np.random.default_rng(seed).normal(size=(2, ROWS_PER_CLASS))
    class_b = shift + spread * class_b
    if outlier:
        class_b[0] = outlier
    return pd.DataFrame({COLUMN: np.append(class_a, class_b), TARGET: np.repeat(["A", "B"], ROWS_PER_CLASS)})


def _run_all_scales(study: Study) -> dict[Scale, SeparationResult]:
    return {scale: separation(study, scale=scale) for scale in SCALE_NAMES}


def _tabulate_distances(results: dict[Scale, SeparationResult]) -> pd.DataFrame:
    rows = {
        scale: (separation_result.distances[COLUMN], separation_result.chance[COLUMN])
        for scale, separation_result in results.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["distance", "chance"])


def _describe_truth(shift: float, spread: float, outlier: int) -> str:
    differences = [f"lies {shift:g} higher"] * bool(shift) + [f"is {spread:g} times as wide"] * (spread != 1)
    outlier_text = f" One B is mistyped as {outlier}." if outlier else ""
    difference_text = " and ".join(differences) or "is no different"
    return f"class A is a bell curve of width 1, and class B {difference_text}.{outlier_text}"


def _describe_result(distances: pd.DataFrame) -> tuple[str, str]:
    rank, class_range_text = distances.loc["rank"], format_score(distances.loc["class_minmax", "distance"])
    comparison = "beyond" if round_score(rank["distance"]) > round_score(rank["chance"]) else "within"
    takeaway = (
        f"By rank the classes are {format_score(rank['distance'])} apart, "
        f"{comparison} the {format_score(rank['chance'])} that chance could give. "
        f"On each class's own range they are {class_range_text} apart."
    )
    definition = (
        "The distance is the grey area: how far one class's values must move, on average, to match the other's."
    )
    if "without_outlier" not in distances:
        limitation = (
            "Stretching each class to its own range wipes out any shift or width: "
            f"it gives {class_range_text} for them all."
        )
        return takeaway, f"{definition} {limitation}"
    changes = {scale: describe_change(row["without_outlier"], row["distance"]) for scale, row in distances.iterrows()}
    return takeaway, (
        f"{definition} With the one wrong value, it {changes['rank']} by rank, "
        f"{changes['minmax']} on the pooled range, and {changes['class_minmax']} on each class's own."
    )


def _plot_result(study: Study, results: dict[Scale, SeparationResult]) -> go.Figure:
    """Plot a subplot column for each scale: the class densities above their ECDFs."""
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {
        "yaxis": {"domain": [0, 0.58], "title": "At or below", "tickformat": ".0%", "range": [0, 1.03], "dtick": 0.5},
        "annotations": [],
    }
    for subplot_number, (scale, separation_result) in enumerate(results.items(), 1):
        densities, ecdfs = _build_traces(study, separation_result)
        x_axis, density_axis, left = f"x{subplot_number}", f"y{subplot_number + 1}", (subplot_number - 1) / len(results)
        traces += [
            {**trace, "xaxis": x_axis, "yaxis": density_axis, "showlegend": subplot_number == 1} for trace in densities
        ]
        traces += [{**trace, "xaxis": x_axis, "showlegend": False} for trace in ecdfs]
        layout[f"xaxis{subplot_number}"] = {
            "domain": [left + 0.01, left + 0.23],
            "zeroline": False,
            "nticks": 5,
            "anchor": "y",
        }
        layout[f"yaxis{subplot_number + 1}"] = {"domain": [0.62, 0.87], "visible": False, "rangemode": "tozero"}
        title = f"{SCALE_NAMES[scale]}<br><b>distance {format_score(separation_result.distances[COLUMN])}</b>"
        layout["annotations"].append(
            create_annotation(title, left + 0.12, 1, xref="paper", yref="paper", xanchor="center")
        )
    for trace in traces:
        trace["legendgroup"] = trace["name"]
    return style.create_figure(
        traces, height=CHART_HEIGHT, min_width=MIN_CHART_WIDTH, margin=create_margin(top=28), **layout
    )


def _build_traces(study: Study, separation_result: SeparationResult) -> list[list[dict[str, Any]]]:
    """Return the traces of the Separation page's histogram and ECDF charts for COLUMN."""
    partition, scale = separation_result.partition, separation_result.settings.scale
    (code,) = partition.compared_codes
    (histogram,) = compute_histograms(study.observed, [COLUMN], partition, scale)
    ecdfs = compute_ecdfs(study.observed, COLUMN, partition, code, scale)
    assert ecdfs is not None
    figures = (
        plot_histograms([HistogramPanel(COLUMN, histogram, code, ecdfs.distance)], partition),
        plot_ecdfs(ecdfs, partition, code, scale),
    )
    return [[trace.to_plotly_json() for trace in figure.data] for figure in figures]


LESSON = Lesson(
    "wasserstein",
    "Wasserstein",
    "What does the Wasserstein distance measure, and does the scale matter?",
    (
        Slider("shift", "Shift of B", (0, 0.25, 0.5, 1, 2, 3, 5, 8), 2, "How far class B lies above class A."),
        Slider("spread", "Width of B", (0.25, 0.5, 1, 2, 4), 1, "Class B's standard deviation; that of A is 1."),
        Slider("outlier", "One wrong value", (0, 30, 100, 1000), 0, "One value of B is replaced by this; 0 is none."),
    ),
    compute_result,
)
