"""Estimates of a chart's margins and minimum width, in pixels."""

import html
import math
import re
from collections.abc import Mapping
from typing import Any

from featsel_core.presentation.truncation import get_display_width

# For side-by-side panels, and for a heat map with more than _MAX_NARROW_COLUMNS columns.
WIDE_CHART_WIDTH = 640
_MAX_NARROW_COLUMNS = 8
_CELL_WIDTH, _LINE_HEIGHT, _TICK_PADDING, _TITLE_HEIGHT = 6.3, 16, 16, 32
_NUMBER_WIDTH = 5 * _CELL_WIDTH
_MIN_MARGIN, _LEGEND_HEIGHT = 10, 42
# A margin that is too large cannot be corrected, so long labels are left to Plotly's `automargin`.
_MAX_MARGIN = 170


def estimate_margins(layout: Mapping[str, Any]) -> dict[str, int]:
    """Plotly draws the whole chart again each time that `automargin` has to enlarge a margin."""
    left = _estimate_axis_depth(layout.get("yaxis"), is_vertical=True)
    bottom = _estimate_axis_depth(layout.get("xaxis"), is_vertical=False)
    return {"l": left, "r": _MIN_MARGIN, "t": _LEGEND_HEIGHT, "b": bottom}


def estimate_min_width(layout: Mapping[str, Any], traces: list[Any]) -> int:
    """Return 0 for a chart that is legible on a phone."""
    domains = {tuple(axis["domain"]) for name, axis in layout.items() if name.startswith("xaxis") and "domain" in axis}
    grids = [trace["z"] for trace in traces if "z" in trace and trace["z"] is not None and len(trace["z"])]
    is_wide = len(domains) > 1 or any(len(grid[0]) > _MAX_NARROW_COLUMNS for grid in grids)
    return WIDE_CHART_WIDTH * is_wide


def _estimate_axis_depth(axis: Mapping[str, Any] | None, is_vertical: bool) -> int:
    if not axis or axis.get("visible") is False or axis.get("side") in ("top", "right"):
        return _MIN_MARGIN
    labels = [html.unescape(re.sub("<(?!br>).*?>", "", str(label))).split("<br>") for label in axis.get("ticktext", ())]
    widths = (_CELL_WIDTH * get_display_width(line) for lines in labels for line in lines)
    width, height = max(widths, default=_NUMBER_WIDTH), _LINE_HEIGHT * max(map(len, labels), default=1)
    angle = math.radians(90 if is_vertical else abs(axis.get("tickangle") or 0))
    depth = width * math.sin(angle) + height * math.cos(angle) + _TICK_PADDING + _TITLE_HEIGHT * bool(axis.get("title"))
    return min(math.ceil(depth), _MAX_MARGIN)
