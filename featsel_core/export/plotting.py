"""The main figure of any public result."""

import plotly.graph_objects as go

from featsel_core.base.errors import InputError
from featsel_core.comparison.charts import PLOTTERS as COMPARISON_PLOTTERS
from featsel_core.methods.registry import STANDALONE_METHODS
from featsel_core.profiling.charts import plot_target
from featsel_core.study.study import Study


def plot(result: object) -> go.Figure:
    """Return the first chart of the result's page as a new Plotly figure; for a study, the target's distribution."""
    if isinstance(result, Study):
        return plot_target(result.target, result.complete.rows)
    for plotters in (COMPARISON_PLOTTERS, *(method.get_plotters() for method in STANDALONE_METHODS)):
        if plotter := plotters.get(type(result)):
            return plotter(result)
    raise InputError(
        f"There is no chart for a {type(result).__name__}.",
        "Pass a study, or the result of a selection method, compare, derive_pair, check_model or held_out_path.",
    )
