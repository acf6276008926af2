"""Chart style. Each colour has one meaning and is legible on light and dark backgrounds."""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

from featsel_core.presentation.chart_size import estimate_margins, estimate_min_width
from featsel_core.presentation.truncation import truncate_name, truncate_names

# Selected, entered, recommended or confirmed.
SELECTED = "#D6372B"
# Highlighted by the user. Always paired with a marker, because colour-blind readers confuse it with SELECTED.
HIGHLIGHTED = "#009E73"
# An in-sample measurement.
MEASURED = "#2F7FC8"
# An out-of-sample score: held out or cross-validated.
UNSEEN = "#9B6FD6"
# Left out, or no better than chance.
MUTED = "#A3A9B3"
# Thresholds, chance levels and other reference lines.
GUIDE = "#7B828E"
POSITIVE_CLASS = "#E69F00"
OTHER_CLASS = "#56B4E9"
# For more than two classes, together with DASHES.
CLASSES = (OTHER_CLASS, POSITIVE_CLASS, "#CC79A7", "#8C6D31", "#3B5BDB", "#B8B820", "#7B828E")
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")

DIVERGING = ((0.0, "#B9770E"), (0.5, "rgba(160,160,160,0.08)"), (1.0, MEASURED))

_GRID_COLOR = "rgba(128,128,128,0.2)"
_AXIS = {"automargin": True, "gridcolor": _GRID_COLOR, "zerolinecolor": _GRID_COLOR, "title": {"standoff": 8}}
# No font colour: text inherits it from the page's theme.
_TEMPLATE = {
    "layout": {
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hoverlabel": {"align": "left"},
    }
}


def create_figure(
    traces: Iterable[Any] = (), *, height: int = 400, min_width: int | None = None, **layout: Any
) -> go.Figure:
    """Pass all traces and layout in one call: each later `update_layout` or `add_vline` costs milliseconds.

    On a screen narrower than `min_width` pixels, a page scrolls the chart horizontally. None estimates it.
    """
    traces = list(traces)
    default_layout = {
        "template": _TEMPLATE,
        "height": height,
        "margin": estimate_margins(layout),
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "meta": {"min_width": estimate_min_width(layout, traces) if min_width is None else min_width},
    }
    return go.Figure(traces, {**default_layout, **layout})


def apply_opacity(color: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def escape_text(text: object) -> str:
    """Escape `text`, which Plotly would otherwise interpret as HTML, LaTeX or a hover template."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def format_label(name: object, max_width: int = 28) -> str:
    """Truncate `name` to `max_width` cells (see `get_display_width`) and escape it."""
    return escape_text(truncate_name(str(name), max_width))


def format_labels(names: Iterable[object], max_width: int = 28) -> list[str]:
    """As `format_label`, but distinct `names` get distinct labels."""
    texts = [str(name) for name in names]
    labels = truncate_names(texts, max_width)
    return [escape_text(labels[text]) for text in texts]


def format_hover_label(name: object) -> str:
    return format_label(name, 120)


def create_name_axis(names: Iterable[object], max_width: int = 28, **axis: Any) -> dict[str, Any]:
    """Return an axis with `names` at 0, 1, 2 …. Plot against the indices: Plotly parses numeric-looking names."""
    labels = format_labels(names, max_width)
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False, "zeroline": False, **axis}


def format_hover_list(names: Iterable[object], per_line: int = 4, max_count: int = 60) -> str:
    names = list(names)
    labels = format_labels(names[:max_count])
    if len(names) > max_count:
        labels.append(f"and {len(names) - max_count:,} more")
    return ",<br>".join(", ".join(labels[start : start + per_line]) for start in range(0, len(labels), per_line))


def create_guide_line(*, x: float | None = None, y: float | None = None, dash: str = "dash") -> dict[str, Any]:
    """Return a line shape that spans the plot at `x` or at `y`."""
    axis, span_axis, value = ("x", "y", x) if y is None else ("y", "x", y)
    position = {f"{axis}0": value, f"{axis}1": value}
    span = {f"{span_axis}0": 0, f"{span_axis}1": 1, f"{span_axis}ref": f"{span_axis} domain"}
    return {"type": "line", "line": {"color": GUIDE, "width": 1.5, "dash": dash}, **position, **span}
