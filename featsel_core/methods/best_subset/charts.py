"""Charts of the best model of each size."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from featsel_core.base.formatting import format_count, format_number
from featsel_core.families.model import Fit
from featsel_core.methods.best_subset.result import BestSubsetResult
from featsel_core.methods.stepwise.charts import MAX_GRID_ROWS, create_measure_axis
from featsel_core.methods.stepwise.messages import METHOD_NAMES
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.presentation import style

# The chart grows with sizes × names, so the hover lists of larger models are cut short.
MAX_HOVER_NAMES = 24


def _create_size_axis(max_size: int) -> dict[str, object]:
    return {"title": "Terms in the model", "zeroline": False, **({"dtick": 1} if max_size <= 25 else {})}


def plot_sizes(result: BestSubsetResult, path: StepwiseResult | None = None, measure: str = "adj_r2") -> go.Figure:
    """Plot `measure` of the best model of each size, beside the models along `path`."""

    def get_values(fits: Sequence[Fit]) -> np.ndarray:
        is_cp = measure == "cp"
        values = result.family.compute_cp(fits, result.factor) if is_cp else [getattr(fit, measure) for fit in fits]
        return np.where(np.isfinite(values), values, np.nan)

    def create_trace(name: str, fits: Sequence[Fit], **options: object) -> go.Scatter:
        values = get_values(fits)
        hovers = [
            f"<b>{name}</b>, {format_count(len(fit.terms), 'term')}: {format_number(value)}<br>"
            + style.format_hover_list(result.get_names(fit), max_count=MAX_HOVER_NAMES)
            for fit, value in zip(fits, values, strict=True)
        ]
        sizes = [len(fit.terms) for fit in fits]
        hover = {"customdata": hovers, "hovertemplate": "%{customdata}<extra></extra>"}
        return go.Scatter(x=sizes, y=values.tolist(), name=name, **hover, **options)

    fits = result.subsets.fits
    name = "Best of each size" if result.is_exact else "Best found of each size"
    line, marker = {"color": style.MEASURED, "width": 2}, {"size": 7 if len(fits) < 80 else 4}
    traces = [create_trace(name, fits, mode="lines+markers", line=line, marker=marker)]
    if path is not None:
        line, triangle = {"color": style.GUIDE, "width": 1.5, "dash": "dot"}, {"symbol": "triangle-up-open", "size": 12}
        name = METHOD_NAMES[path.settings.direction]
        traces.append(create_trace(name, path.history.fits, mode="lines+markers", line=line, marker=triangle))
    star = {"symbol": "star", "color": style.SELECTED, "size": 16}
    traces.append(create_trace("Selected", [result.final_fit], mode="markers", marker=star))
    y_axis = create_measure_axis(result.family, measure, np.array(traces[0].y, float))
    return style.create_figure(traces, height=420, xaxis=_create_size_axis(len(fits[-1].terms)), yaxis=y_axis)


def plot_membership(result: BestSubsetResult) -> go.Figure:
    """Plot which of the first MAX_GRID_ROWS variables to appear are in the best model of each size."""
    fits, names = result.listed_fits, list(result.factor.terms.spans)
    members = list(dict.fromkeys(member for fit in fits for member in sorted(fit.members)))[:MAX_GRID_ROWS]
    grid = np.array([np.isin(members, fit.members) for fit in fits], np.int8).T
    grid[:, fits.index(result.subsets.fits[result.subsets.best_index])] *= 2
    heatmap = go.Heatmap(
        z=grid,
        zmin=0,
        zmax=2,
        colorscale=[(0, style.apply_opacity(style.MUTED, 0.15)), (0.5, style.MEASURED), (1, style.SELECTED)],
        showscale=False,
        xgap=2 * (len(fits) < 80),
        ygap=2,
        hovertemplate="%{y}<extra></extra>",
    )
    # Categorical variables leave gaps among the sizes, so the columns are labelled, not positioned, by size.
    ticks = range(0, len(fits), 1 + len(fits) // 30)
    labels = [str(len(fits[index].terms)) for index in ticks]
    x_axis = {"title": "Terms in the model", "tickvals": list(ticks), "ticktext": labels, "zeroline": False}
    y_axis = style.create_name_axis([names[member] for member in members], autorange="reversed")
    return style.create_figure([heatmap], height=110 + 20 * len(members), xaxis=x_axis, yaxis=y_axis)
