"""Plotly layout helpers shared by the lessons."""

from typing import Any

from featsel_core.presentation import style

# The width in pixels below which the labels of a lesson's panels or columns overlap.
MIN_CHART_WIDTH = 820


def create_annotation(text: str, x: float, y: float, **properties: Any) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "showarrow": False, **properties}


def create_reference_layout(text: str, y: float, *annotations: dict[str, Any]) -> dict[str, Any]:
    """Return a layout with a horizontal reference line at `y`, labelled `text` in the right margin."""
    label = create_annotation(text, 1, y, xref="x domain", xanchor="left", align="left")
    return {
        "shapes": [style.create_guide_line(y=y)],
        "annotations": [*annotations, label],
        "margin": create_margin(right=100),
    }


def create_margin(right: int = 10, top: int = 36) -> dict[str, int]:
    return {"l": 10, "r": right, "t": top, "b": 10}
