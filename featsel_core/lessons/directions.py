"""Lesson: forward and backward selection disagree on a suppressor pair, and on a proxy for two real columns."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_names, format_p_value, quote_name
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import MIN_CHART_WIDTH, create_annotation, create_margin
from featsel_core.lessons.formatting import format_score
from featsel_core.lessons.sampling import TARGET
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.methods.stepwise.settings import Direction
from featsel_core.presentation import style
from featsel_core.study.prepare import prepare

PAIR, COMPONENTS, PROXY = ["income", "spending"], ["house", "garden"], "estimate"
REAL_COLUMNS = PAIR + COMPONENTS
COLUMNS = [*REAL_COLUMNS, PROXY]
DIRECTION_TITLES: dict[Direction, str] = {"forward": "Forward", "backward": "Backward", "both": "Stepwise"}
MAX_ROWS = 5000


def compute_result(seed: int, pair: float, estimate: float, rows: int) -> LessonResult:
    study = prepare(generate_sample(seed, pair, estimate)[:rows], TARGET)
    results = {direction: stepwise(study, direction) for direction in DIRECTION_TITLES}
    selections = pd.DataFrame(
        {
            "direction": direction,
            "adj_r2": result.final_fit.adj_r2,
            "variable": name,
            "real": name in REAL_COLUMNS,
            "selected": name in result.selected,
            "story": _describe_history(result, name),
        }
        for direction, result in results.items()
        for name in COLUMNS
    )
    truth = (
        f"y depends on income − spending, a pair whose correlation is {pair}, and on house + garden. "
        f"The estimate has a correlation of {estimate} with house + garden, and adds nothing to them."
    )
    return LessonResult(
        truth, _plot_result(selections), *_describe_result(results["forward"], results["backward"]), selections
    )


def generate_sample(seed: int, pair: float, estimate: float) -> pd.DataFrame:
    house, garden, proxy_noise, common_factor, difference_factor, error = np.random.default_rng(seed).normal(
        size=(6, MAX_ROWS)
    )
    common, difference = common_factor * np.sqrt((1 + pair) / 2), difference_factor * np.sqrt((1 - pair) / 2)
    proxy = estimate * (house + garden) / np.sqrt(2) + proxy_noise * np.sqrt(1 - estimate**2)
    columns = dict(zip(COLUMNS, (common + difference, common - difference, house, garden, proxy), strict=True))
    return pd.DataFrame({**columns, TARGET: difference_factor + house + garden + 0.7 * error})


def _describe_history(result: StepwiseResult, name: str) -> str:
    """Describe the last two steps that added or removed `name` or, if there are none, its final p-value."""
    steps = result.steps
    actions = [
        f"{'in' if step.action == 'add' else 'out'} at step {step.step}"
        for step in steps[steps["variable"] == name].itertuples()
    ]
    if actions:
        return ", ".join(actions[-2:])
    last_tests = result.candidates(len(steps) + 1).set_index("variable")
    return (
        f"{'never out' if name in result.selected else 'never in'}, p = {format_p_value(last_tests['log10_p'][name])}"
    )


def _describe_result(forward: StepwiseResult, backward: StepwiseResult) -> tuple[str, str]:
    if set(forward.selected) == set(backward.selected):
        takeaway = f"Here forward and backward agree: each {_describe_selection(forward)}."
    else:
        takeaway = f"They disagree. Forward {_describe_selection(forward)}; backward {_describe_selection(backward)}."
    selected_counts = [sum(name in result.selected for name in PAIR) for result in (forward, backward)]
    if selected_counts == [0, 2]:
        pair = "Forward tries the pair one at a time, and neither passes; backward starts with both."
    elif selected_counts[0] == 2:
        pair = "One of the pair passed by itself, which let forward find the other."
    else:
        pair = "The pair tells most when both are in the model."
    if PROXY not in forward.selected:
        return takeaway, f"{pair} Forward had no use for the estimate."
    entry_step = forward.selected.index(PROXY) + 1
    return takeaway, f"{pair} Forward took the estimate at step {entry_step}, and never removes anything."


def _describe_selection(result: StepwiseResult) -> str:
    missed = [name for name in REAL_COLUMNS if name not in result.selected]
    errors = [f"misses {_describe_columns(missed)}"] if missed else []
    if PROXY in result.selected:
        errors.append(f"keeps {quote_name(PROXY)}")
    return " and ".join(errors) or "finds the truth"


def _describe_columns(names: list[str]) -> str:
    return "the pair" if names == PAIR else f"{len(names)} real columns" if len(names) > 2 else format_names(names)


def _plot_result(selections: pd.DataFrame) -> go.Figure:
    is_selected = selections["selected"].to_numpy().reshape(len(DIRECTION_TITLES), -1)
    cells = go.Heatmap(
        z=is_selected.astype(int).tolist(),
        zmin=0,
        zmax=1,
        colorscale=[(0, style.apply_opacity(style.MUTED, 0.2)), (1, style.SELECTED)],
        showscale=False,
        xgap=6,
        ygap=6,
        hoverinfo="skip",
    )
    labels = []
    for cell_index, selection in enumerate(selections.itertuples()):
        row, column = divmod(cell_index, len(COLUMNS))
        state = "selected" if selection.selected else "left out"
        heading = f"✓ {state}" if selection.selected == selection.real else f"<b>✗ wrongly {state}</b>"
        history = style.escape_text(selection.story).replace(", ", ",<br>")
        text = f'{heading}<br><span style="font-size:11px">{history}</span>'
        labels.append(
            create_annotation(
                text, column, row, font={"size": 14, **({"color": "white"} if selection.selected else {})}
            )
        )
    adj_r2_by_direction = selections.groupby("direction")["adj_r2"].first()
    row_labels = [
        f"<b>{title}</b><br>adjusted R² {format_score(adj_r2_by_direction[direction])}"
        for direction, title in DIRECTION_TITLES.items()
    ]
    roles = ["real, one of the pair"] * len(PAIR) + ["real"] * len(COMPONENTS) + ["only a stand-in"]
    columns = [f"<b>{name}</b><br>{role}" for name, role in zip(COLUMNS, roles, strict=True)]
    return style.create_figure(
        [cells],
        height=CHART_HEIGHT,
        min_width=MIN_CHART_WIDTH,
        xaxis=style.create_name_axis(columns, ticktext=columns, side="top", tickfont={"size": 13}),
        yaxis=style.create_name_axis(row_labels, ticktext=row_labels, autorange="reversed", tickfont={"size": 13}),
        annotations=labels,
        margin=create_margin(top=60),
    )


LESSON = Lesson(
    "directions",
    "Directions",
    "Do forward and backward selection end with the same variables?",
    (
        Slider(
            "pair",
            "Correlation of the pair",
            (0, 0.5, 0.8, 0.9, 0.95, 0.99, 0.999),
            0.99,
            "How closely spending follows income; the closer, the less either says alone.",
        ),
        Slider(
            "estimate",
            "Quality of the estimate",
            (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95),
            0.9,
            "The estimate's correlation with house + garden.",
        ),
        Slider("rows", "Rows", (30, 60, 100, 200, 500, 1000, MAX_ROWS), 200, "More rows let weaker effects pass."),
    ),
    compute_result,
)
