"""Lesson: straight lines miss a U-shaped effect and an interaction."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_names
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.formatting import format_score
from featsel_core.lessons.sampling import TARGET, generate_names
from featsel_core.methods.nonlinear.api import select_nonlinear
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.presentation import style
from featsel_core.study.prepare import prepare

REAL_COLUMNS = LINE, BEND, DOSE, SWITCH = ["line", "bend", "dose", "switch"]
NOISE_COLUMNS = generate_names("noise", 6)
MAX_ROW_COUNT = 2000
TEST_ROW_COUNT = 2000


def compute_result(seed: int, curvature: float, interaction: float, rows: int) -> LessonResult:
    sample = generate_sample(seed, curvature, interaction)
    study, test = prepare(sample[:rows], TARGET, group_by=False, order_by=False), sample[MAX_ROW_COUNT:]
    linear, nonlinear = stepwise(study, alpha_enter=0.01, alpha_remove=0.01), select_nonlinear(study)
    intercept, *slopes = linear.coefficients["estimate"]
    predictions = intercept + test[linear.selected].to_numpy() @ np.array(slopes), nonlinear.predict(test)
    numbers = pd.DataFrame(
        {
            "method": ["Straight lines", "Curves and pairs"],
            "selected": [", ".join(result.selected) for result in (linear, nonlinear)],
            "held_out_r2": [
                1 - np.mean((test[TARGET] - values) ** 2) / test[TARGET].var(ddof=0) for values in predictions
            ],
        }
    )
    linear_score, nonlinear_score = map(format_score, numbers["held_out_r2"])
    real_names = REAL_COLUMNS if interaction else REAL_COLUMNS[:-1]
    missed = [name for name in real_names if name not in linear.selected]
    finding = f"miss {format_names(missed)}" if missed else "find every real column"
    found_count = len(set(real_names) & set(nonlinear.selected))
    return LessonResult(
        "y depends on four columns, marked ★: “line” through a straight line, “bend” through a curve, and “dose” "
        "with a slope that “switch” changes. The six others are noise.",
        _plot_selections(numbers, [linear.selected, nonlinear.selected]),
        f"Straight lines {finding}: held-out R² {linear_score}, against {nonlinear_score} with curves and pairs.",
        f"The nonlinear search finds {found_count} of the {len(real_names)}. A line through a U is flat, and "
        "opposite slopes average to none, so more rows do not help a linear test. "
        "With no interaction, “switch” has no effect.",
        numbers,
    )


def generate_sample(seed: int, curvature: float, interaction: float) -> pd.DataFrame:
    """Each slider moves variance from a straight line into a shape that is uncorrelated with it."""
    rng, row_count = np.random.default_rng(seed), MAX_ROW_COUNT + TEST_ROW_COUNT
    frame = pd.DataFrame(rng.uniform(-1, 1, (row_count, 10)) * np.sqrt(3), columns=[*REAL_COLUMNS, *NOISE_COLUMNS])
    frame[SWITCH] = np.sign(frame[SWITCH])
    bend = np.sqrt(1 - curvature) * frame[BEND] + np.sqrt(curvature / 0.8) * (frame[BEND] ** 2 - 1)
    pair = frame[DOSE] * (np.sqrt(1 - interaction) + np.sqrt(interaction) * frame[SWITCH])
    return frame.assign(**{TARGET: frame[LINE] + bend + pair + rng.normal(size=row_count)})


def _plot_selections(numbers: pd.DataFrame, selections: list[list[str]]) -> go.Figure:
    names = [*REAL_COLUMNS, *NOISE_COLUMNS]
    is_selected = np.array([[name in selected for name in names] for selected in selections])
    traces = [
        go.Scatter(
            x=np.nonzero(mask)[0],
            y=np.nonzero(mask)[1],
            name=label,
            mode="markers",
            marker={"color": color, "size": 16, "symbol": symbol},
            hoverinfo="name",
        )
        for label, mask, color, symbol in (
            ("Selected", is_selected, style.SELECTED, "circle"),
            ("Left out", ~is_selected, style.MUTED, "circle-open"),
        )
    ]
    methods = [f"{row.method}<br>held-out R² {format_score(row.held_out_r2)}" for row in numbers.itertuples()]
    return style.create_figure(
        traces,
        height=CHART_HEIGHT,
        margin={"l": 80, "r": 10, "t": 36, "b": 50},
        xaxis=style.create_name_axis(numbers["method"], ticktext=methods, range=[-0.5, 1.5]),
        yaxis=style.create_name_axis(
            [f"★ {name}" if name in REAL_COLUMNS else name for name in names], autorange="reversed"
        ),
    )


LESSON = Lesson(
    "curves",
    "Curves",
    "What do straight lines miss?",
    (
        Slider("curvature", "Curvature", (0, 0.5, 0.9, 1), 1, "The share of the effect of “bend” that is a U."),
        Slider(
            "interaction", "Interaction", (0, 0.5, 0.9, 1), 1, "The share of the effect of “dose” that “switch” flips."
        ),
        Slider("rows", "Rows", (100, 200, 500, MAX_ROW_COUNT), 500, "The rows that the methods select from."),
    ),
    compute_result,
)
