"""Lesson: k-best ranks redundant copies above a weaker column, and ranks a U-shaped effect as noise."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, format_names, format_p_value, quote_name
from featsel_core.lessons.base import CHART_HEIGHT, Lesson, LessonResult, Slider
from featsel_core.lessons.chart_layout import MIN_CHART_WIDTH, create_reference_layout
from featsel_core.lessons.formatting import format_score
from featsel_core.lessons.sampling import SAMPLE_ROW_COUNT, TARGET, generate_names, prepare_study
from featsel_core.methods.k_best.sweep import k_sweep
from featsel_core.presentation import style

REAL_COLUMNS = STRONG, WEAK, U_SHAPED = ["strong", "weak", "U-shaped"]
COPY_COLUMNS = generate_names("copy", 6)
NOISE_COLUMNS = generate_names("noise", 9)
COLUMN_COUNT = len(REAL_COLUMNS + NOISE_COLUMNS)
ROW_COUNT = 2000
# Squared terms let the model fit the U-shaped effect once its column is selected.
DEGREE = 2


def compute_result(seed: int, k: int, copies: int) -> LessonResult:
    columns = [*REAL_COLUMNS, *COPY_COLUMNS[:copies], *NOISE_COLUMNS][:COLUMN_COUNT]
    study = prepare_study(ROW_COUNT, generate_sample(seed)[[*columns, TARGET]])
    sweep = k_sweep(study, ks=range(1, COLUMN_COUNT + 1), degree=DEGREE, folds=0)
    ranks = sweep.scores[["k", "r2"]].assign(variable=sweep.ranking, log10_p=sweep.log10_p.to_numpy())
    oracle_sweep = k_sweep(study.replace(lock=REAL_COLUMNS), ks=[len(REAL_COLUMNS)], degree=DEGREE, folds=0)
    oracle_r2 = float(oracle_sweep.scores["r2"].iloc[0])
    truth = (
        "y depends on three columns, marked ★: a strong one, a weak one, and one whose effect is U-shaped. "
        "A copy is the strong column with a little noise. The model has squares, so it can fit a U."
    )
    return LessonResult(
        truth,
        _plot_result(ranks, k, oracle_r2),
        *_describe_result(ranks, k, oracle_r2),
        ranks.assign(real_columns_r2=oracle_r2),
    )


def generate_sample(seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    names = [*REAL_COLUMNS, *COPY_COLUMNS, *NOISE_COLUMNS]
    frame = pd.DataFrame(rng.uniform(-1, 1, (SAMPLE_ROW_COUNT, len(names))) * np.sqrt(3), columns=names)
    frame[COPY_COLUMNS] = 0.3 * frame[COPY_COLUMNS] + frame[[STRONG]].to_numpy()
    effects = frame[STRONG] + 0.6 * frame[WEAK] + 0.9 * frame[U_SHAPED] ** 2
    return frame.assign(**{TARGET: effects + rng.normal(0, 0.5, SAMPLE_ROW_COUNT)})


def _describe_result(ranks: pd.DataFrame, k: int, oracle_r2: float) -> tuple[str, str]:
    rank_by_name, r2_text = ranks.set_index("variable")["k"], format_score(ranks["r2"].iloc[k - 1])
    subject = f"The top {k}" if k > 1 else "The top column"
    if missed := [name for name in REAL_COLUMNS if rank_by_name[name] > k]:
        takeaway = f"{subject} {'miss' if k > 1 else 'misses'} {format_names(missed)}"
    else:
        surplus_text = f" and {format_count(k - len(REAL_COLUMNS), 'needless one')}" if k > len(REAL_COLUMNS) else ""
        takeaway = f"{subject} hold all three real columns{surplus_text}"
    detail = ["Each column is tested alone, for a straight-line effect."]
    if copies_above_count := sum(rank_by_name.get(name, np.inf) < rank_by_name[WEAK] for name in COPY_COLUMNS):
        copies_text = format_count(copies_above_count, "copy", "copies")
        detail.append(f"That puts {copies_text} with nothing new above {quote_name(WEAK)}.")
    noise_above_count = sum(rank_by_name.get(name, np.inf) < rank_by_name[U_SHAPED] for name in NOISE_COLUMNS)
    rank_text = (
        f"below {format_count(noise_above_count, 'noise column')}"
        if noise_above_count
        else "above the noise only by luck"
    )
    detail.append(f"{quote_name(U_SHAPED)} has no true slope, and ranks {rank_text}.")
    takeaway += f": held-out R² {r2_text}, against {format_score(oracle_r2)} for the real three."
    return takeaway, " ".join(detail)


def _plot_result(ranks: pd.DataFrame, k: int, oracle_r2: float) -> go.Figure:
    bars = [
        go.Bar(
            x=subset.index.tolist(),
            y=subset["r2"].tolist(),
            text=subset["r2"].map(format_score).tolist(),
            customdata=[[row.k, style.escape_text(format_p_value(row.log10_p))] for row in subset.itertuples()],
            name=name,
            marker={"color": color},
            textposition="inside",
            textangle=0,
            hovertemplate="Top %{customdata[0]}: R² %{y:.2f}<br>This column alone: p = %{customdata[1]}<extra></extra>",
        )
        for name, subset, color in (
            (f"In the top {k}", ranks[:k], style.SELECTED),
            ("Left out", ranks[k:], style.MUTED),
        )
    ]
    labels = [
        f"{row.k}<br>" + (f"<b>{row.variable}<br>★</b>" if row.variable in REAL_COLUMNS else row.variable)
        for row in ranks.itertuples()
    ]
    title = "Columns in k-best's order; each bar is the model of all the columns up to it"
    return style.create_figure(
        bars,
        height=CHART_HEIGHT,
        min_width=MIN_CHART_WIDTH,
        xaxis=style.create_name_axis(labels, ticktext=labels, title=title, tickangle=0),
        yaxis={"title": "Held-out R²", "range": [0, 1]},
        barmode="overlay",
        **create_reference_layout(f"The real<br>three: {format_score(oracle_r2)}", oracle_r2),
    )


LESSON = Lesson(
    "k-best",
    "K-best",
    "What does k-best miss by ranking one column at a time?",
    (
        Slider("k", "k", tuple(range(1, COLUMN_COUNT + 1)), 3, "How many of the top-ranked columns are kept."),
        Slider(
            "copies",
            "Copies of the strong column",
            tuple(range(len(COPY_COLUMNS) + 1)),
            3,
            "Columns that nearly repeat the strong one, as a size in feet repeats one in metres.",
        ),
    ),
    compute_result,
)
