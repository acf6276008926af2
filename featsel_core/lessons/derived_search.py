"""Lesson: the top derived feature when the classes are random, and when they depend on a ratio."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, quote_name
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import MIN_CHART_WIDTH, create_annotation, create_margin
from featsel_core.lessons.formatting import format_score
from featsel_core.lessons.sampling import TARGET, generate_names
from featsel_core.methods.derived.charts import plot_search
from featsel_core.methods.derived.result import DerivedSearchResult
from featsel_core.methods.derived.scoring import OPERATIONS
from featsel_core.methods.derived.search import search_derived
from featsel_core.presentation import style
from featsel_core.study.prepare import prepare

OPERANDS = ["debt", "income"]
COLUMNS = [*OPERANDS, *generate_names("noise", 28)]
TITLES = {"noise": "Classes are coin flips", "ratio": "Classes follow debt ÷ income"}
MAX_ROWS = 2000


def compute_result(seed: int, columns: int, rows: int, strength: float) -> LessonResult:
    searches = {
        name: search_derived(
            prepare(generate_sample(seed, correlation).loc[: rows - 1, [*COLUMNS[:columns], TARGET]], TARGET)
        )
        for name, correlation in zip(TITLES, (0, strength), strict=True)
    }
    truth = (
        f"two tables share {columns} columns. On the left, nothing explains the classes; on the right, "
        "only debt ÷ income does. A combination's gain is how much further apart it puts them than its better part."
    )
    candidates = pd.concat({name: search.top_candidates for name, search in searches.items()}, names=["table", None])
    return LessonResult(
        truth,
        _plot_result(searches),
        *_describe_result(searches["noise"], searches["ratio"]),
        candidates.reset_index("table"),
    )


def generate_sample(seed: int, strength: float) -> pd.DataFrame:
    """`strength` is the correlation of the ratio's logarithm with the risk whose sign is the class."""
    log_scale, error, *log_values = np.random.default_rng(seed).normal(size=(2 + len(COLUMNS), MAX_ROWS))
    frame = pd.DataFrame(np.exp(0.5 * np.transpose(log_values)), columns=COLUMNS)
    # With equal means, the difference would separate the classes as well as the ratio does.
    frame[OPERANDS] = frame[OPERANDS].mul(np.exp(0.7 * log_scale), axis=0) * [4, 1]
    risk = strength * (log_values[0] - log_values[1]) / np.sqrt(2) + np.sqrt(1 - strength**2) * error
    return frame.assign(**{TARGET: risk > 0})


def _describe_result(noise_search: DerivedSearchResult, ratio_search: DerivedSearchResult) -> tuple[str, str]:
    best, candidate_count = noise_search.top_candidates.iloc[0], noise_search.n_pairs * len(OPERATIONS)
    takeaway = f"On pure noise, the best of {candidate_count:,} combinations gains {_describe_gains(best)}."
    if false_positive_count := len(noise_search.confirmed):
        count_text = format_count(false_positive_count, "leader")
        noise_sentence = f"By bad luck the held-out test confirms {count_text} there, which is rare."
    else:
        noise_sentence = "The held-out test rightly confirms none of those leaders."
    return (
        takeaway,
        f"A wide search finds a winner in any table. {noise_sentence} {_describe_ratio(ratio_search.top_candidates)}",
    )


def _describe_ratio(candidates: pd.DataFrame) -> str:
    is_true_ratio = (candidates["op"] == "/") & candidates["left"].isin(OPERANDS) & candidates["right"].isin(OPERANDS)
    remedy = "it takes more rows or a stronger effect"
    if not is_true_ratio.any():
        return f"On the right, the real ratio is not among the leaders: {remedy}."
    ratio = candidates[is_true_ratio].iloc[0]
    conclusion = "and is confirmed" if ratio["confirmed"] else f"but is not confirmed: {remedy}"
    return f"On the right, {quote_name(ratio['formula'])} gains {_describe_gains(ratio)}, {conclusion}."


def _describe_gains(candidate: pd.Series) -> str:
    search_gain, holdout_gain = format_score(candidate["gain"]), format_score(candidate["holdout_gain"])
    return f"{search_gain} in the search and {holdout_gain} on held-out rows"


def _plot_result(searches: dict[str, DerivedSearchResult]) -> go.Figure:
    """Plot each of `searches` as on the Derived page, in subplots with a common x range."""
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {"annotations": [], "shapes": []}
    gains = pd.concat([search.top_candidates[["gain", "holdout_gain"]] for search in searches.values()]).to_numpy()
    x_range = [min(0, gains.min()) - 0.03, gains.max() + 0.03]
    legend_names: set[str] = set()
    for axis_suffix, (name, search), domain in zip(("", "2"), searches.items(), ([0, 0.42], [0.58, 1]), strict=True):
        figure, x_axis, y_axis = plot_search(search), f"x{axis_suffix}", f"y{axis_suffix}"
        for trace in (trace for trace in figure.data if len(trace.x)):
            legend = {"legendgroup": trace.name, "showlegend": trace.name not in legend_names}
            traces.append({**trace.to_plotly_json(), "xaxis": x_axis, "yaxis": y_axis, **legend})
            legend_names.add(trace.name)
        title = "Gain over the better part (bars: in the search)"
        layout[f"xaxis{axis_suffix}"] = {"title": title, "domain": domain, "range": x_range, "anchor": y_axis}
        layout[f"yaxis{axis_suffix}"] = {**figure.layout.yaxis.to_plotly_json(), "domain": [0, 0.91], "anchor": x_axis}
        layout["shapes"].append(
            {**style.create_guide_line(x=0, dash="solid"), "xref": x_axis, "yref": f"{y_axis} domain"}
        )
        title_position = {"xref": f"{x_axis} domain", "yref": f"{y_axis} domain", "yanchor": "bottom"}
        layout["annotations"].append(create_annotation(f"<b>{TITLES[name]}</b>", 0.5, 1, **title_position))
    return style.create_figure(
        traces,
        height=CHART_HEIGHT,
        min_width=MIN_CHART_WIDTH,
        barmode="overlay",
        margin=create_margin(top=28),
        **layout,
    )


LESSON = Lesson(
    "derived",
    "Best of many",
    "Is the best of a thousand derived features a discovery?",
    (
        Slider(
            "columns",
            "Columns",
            (10, 15, 21, len(COLUMNS)),
            21,
            "Every pair is added, subtracted, multiplied and divided.",
        ),
        Slider(
            "rows", "Rows", (100, 200, 300, 500, 1000, MAX_ROWS), 300, "A fifth of them is held out from the search."
        ),
        Slider(
            "strength",
            "Strength of the ratio",
            (0.2, 0.4, 0.6, 0.8, 0.95),
            0.95,
            "How closely the classes on the right follow debt ÷ income; 1 would be exactly.",
        ),
    ),
    compute_result,
)
