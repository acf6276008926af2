"""Lesson: underfitting and overfitting as a function of degree, ridge alpha and scaling."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_number
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import MIN_CHART_WIDTH, create_annotation, create_reference_layout
from featsel_core.lessons.formatting import format_score, round_score
from featsel_core.lessons.sampling import HOLDOUT_ROW_COUNT, SAMPLE_ROW_COUNT, TARGET, prepare_study
from featsel_core.methods.k_best.settings import MAX_DEGREE
from featsel_core.methods.k_best.sweep import k_sweep
from featsel_core.presentation import style
from featsel_core.study.study import Study

DEGREES = tuple(range(1, MAX_DEGREE + 1))
ALPHAS = (0.001, 0.01, 0.1, 1, 10, 100, 1000)
SCALINGS = STANDARDISED, RAW = ("standardised", "raw")
# Each column's standard deviation.
COLUMN_SCALES = {"a": 0.05, "b": 1, "c": 1, "d": 5}
ROW_COUNT = 100
TRUE_R2 = 0.8
# Holdout scores within this tolerance are reported as equivalent.
SCORE_TOLERANCE = 0.05
# Lower scores are clipped, so that one outlier does not compress the y axis.
Y_AXIS_MIN = -0.25


def compute_result(seed: int, degree: int, alpha: float, scaling: str) -> LessonResult:
    study = prepare_study(ROW_COUNT, generate_sample(seed))
    models = [(model_degree, model_alpha, scaling) for model_degree in DEGREES for model_alpha in ALPHAS]
    models.append((degree, alpha, RAW if scaling == STANDARDISED else STANDARDISED))
    scores = pd.DataFrame([_fit_model(study, *model) for model in models])
    grid = scores[:-1].pivot(index="alpha", columns="degree", values="r2")
    term_counts = scores.groupby("degree")["terms"].first()
    truth = (
        f"y is a curve of degree 2 in {len(COLUMN_SCALES)} columns whose units differ a hundredfold, plus noise. "
        f"Each model is fitted to {ROW_COUNT} rows, and scored on {HOLDOUT_ROW_COUNT} more that it has not seen."
    )
    takeaway, advice = _describe_result(grid, degree, alpha)
    detail = f"{advice} {_describe_scaling(scaling, scores['r2'].iloc[-1])}"
    return LessonResult(truth, _plot_result(grid, term_counts, degree, alpha), takeaway, detail, scores)


def generate_sample(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    a, b, c, d = standardized = rng.uniform(-1, 1, (len(COLUMN_SCALES), SAMPLE_ROW_COUNT)) * np.sqrt(3)
    curve = a + 0.5 * (c + d) + 0.8 * b**2 + 0.8 * a * c
    error = rng.normal(0, curve.std() * np.sqrt(1 / TRUE_R2 - 1), SAMPLE_ROW_COUNT)
    frame = pd.DataFrame(standardized.T * list(COLUMN_SCALES.values()), columns=list(COLUMN_SCALES))
    return frame.assign(**{TARGET: curve + error})


def _fit_model(study: Study, degree: int, alpha: float, scaling: str) -> dict[str, object]:
    sweep = k_sweep(
        study, ks=[len(COLUMN_SCALES)], degree=degree, alpha=alpha, folds=0, standardize=scaling == STANDARDISED
    )
    scores = sweep.scores
    return {"degree": degree, "alpha": alpha, "scaling": scaling, "terms": scores["terms"][0], "r2": scores["r2"][0]}


def _describe_result(grid: pd.DataFrame, degree: int, alpha: float) -> tuple[str, str]:
    best_alpha, best_degree = grid.stack().idxmax()
    degree_best_alpha, score, best_score = (
        grid[degree].idxmax(),
        grid.loc[alpha, degree],
        grid.loc[best_alpha, best_degree],
    )
    degree_best_score = grid.loc[degree_best_alpha, degree]
    remedy = f"at alpha {format_number(degree_best_alpha)} it would reach {format_score(degree_best_score)}"
    best_model = f"degree {best_degree} at alpha {format_number(best_alpha)}"
    best_sentence = f"The best on the chart is {best_model}, with {format_score(best_score)}."
    if _is_close(score, best_score):
        diagnosis, reason = "is about as good as any here", ""
    elif degree == 1:
        diagnosis, reason = "underfits", "A straight line cannot follow the curve. "
    elif not _is_close(score, degree_best_score) and degree_best_alpha > alpha:
        diagnosis, reason = "overfits", f"Its terms chase the noise: {remedy}. "
    elif not _is_close(score, degree_best_score):
        diagnosis, reason = "underfits", f"It is held too tightly: {remedy}. "
    elif degree > best_degree:
        diagnosis, reason = "overfits", "No alpha here makes up for its extra terms. "
    else:
        diagnosis, reason = "trails a higher degree in this sample", ""
    return (
        f"Degree {degree} at alpha {format_number(alpha)} {diagnosis}: its held-out R² is {format_score(score)}.",
        reason + best_sentence,
    )


def _is_close(score: float, best_score: float) -> bool:
    return round_score(round_score(best_score) - round_score(score)) <= SCORE_TOLERANCE


def _describe_scaling(scaling: str, alternative_score: float) -> str:
    if scaling == STANDARDISED:
        return f"On raw columns the same model would score {format_score(alternative_score)}."
    return (
        "On raw columns, alpha presses hardest on those with small numbers; "
        f"standardised, the same model would score {format_score(alternative_score)}."
    )


def _plot_result(grid: pd.DataFrame, term_counts: pd.Series, degree: int, alpha: float) -> go.Figure:
    """Plot a group of bars for each degree, with one bar for each alpha."""
    group_width = len(ALPHAS) + 1
    models = [(model_degree, model_alpha) for model_degree in DEGREES for model_alpha in ALPHAS]
    x_positions = [(model_degree - 1) * group_width + ALPHAS.index(model_alpha) for model_degree, model_alpha in models]
    bars = go.Bar(
        x=x_positions,
        y=[grid.loc[model_alpha, model_degree] for model_degree, model_alpha in models],
        customdata=models,
        marker={
            "color": [style.apply_opacity(style.UNSEEN, 1 if model == (degree, alpha) else 0.4) for model in models]
        },
        hovertemplate="Degree %{customdata[0]}, alpha %{customdata[1]}: R² %{y:.2f}<extra></extra>",
    )
    title_position = {"yref": "y domain", "yanchor": "bottom"}
    titles = [
        create_annotation(
            f"<b>Degree {model_degree}</b>, {term_counts[model_degree]} terms",
            (model_degree - 0.5) * group_width - 1,
            1,
            **title_position,
        )
        for model_degree in DEGREES
    ]
    score = grid.loc[alpha, degree]
    current_annotation = {
        "text": f"<b>Your model: {format_score(score)}</b>",
        "x": x_positions[models.index((degree, alpha))],
        "y": max(score, 0),
        "ax": 0,
        "ay": 0.96,
        "ayref": "y",
        "arrowcolor": style.UNSEEN,
        "arrowwidth": 2,
    }
    clipped_markers = [
        create_annotation("▼", x_position, Y_AXIS_MIN, yanchor="bottom")
        for x_position, r2 in zip(x_positions, bars.y, strict=True)
        if r2 < Y_AXIS_MIN
    ]
    x_axis = {
        "title": "Ridge alpha: the higher, the closer the fit is held to a flat line",
        "tickvals": x_positions,
        "ticktext": [f"{model_alpha:g}" for _, model_alpha in models],
        "tickangle": -45,
        "range": [-1.5, len(DEGREES) * group_width - 1],
        "zeroline": False,
    }
    return style.create_figure(
        [bars],
        height=CHART_HEIGHT,
        min_width=MIN_CHART_WIDTH,
        xaxis=x_axis,
        yaxis={"title": "Held-out R²", "range": [Y_AXIS_MIN, 1.05], "dtick": 0.25},
        **create_reference_layout(
            f"The truth: {format_score(TRUE_R2)}", TRUE_R2, *titles, *clipped_markers, current_annotation
        ),
    )


LESSON = Lesson(
    "overfitting",
    "Overfitting",
    "How flexible should a model be?",
    (
        Slider("degree", "Degree", DEGREES, 4, "1 is a straight line, 2 adds squares and products, and so on."),
        Slider("alpha", "Ridge alpha", ALPHAS, 0.1, "How hard the coefficients are pulled towards 0."),
        Slider("scaling", "Columns", SCALINGS, STANDARDISED, "Standardising gives each column a spread of 1 first."),
    ),
    compute_result,
)
