"""The session's Analysis and the download buttons."""

from collections.abc import Callable

import streamlit as st

from featsel_core.export.analysis import Analysis
from featsel_core.io.samples import SAMPLES
from pages.shared import state, ui


def get_current_analysis() -> Analysis:
    """The cache key is the whole Settings value, so no download is stale."""
    workspace, study = state.get_workspace(), state.get_study()
    origin, settings = workspace.origin, workspace.settings
    name = f"Sample “{SAMPLES[origin].title}”" if isinstance(origin, str) else origin.name
    return workspace.cache.get_or_compute(
        "analysis", settings, lambda: Analysis(study, settings, name=name, table=workspace.table), max_entries=1
    )


def get_sample_name() -> str | None:
    origin = state.get_workspace().origin
    return origin if isinstance(origin, str) else None


def render_download_button(
    label: str, suffix: str, mime: str, build: Callable[[], bytes | str], is_primary: bool = False
) -> None:
    """`build` is called on a click, outside the script run, where session state is unavailable."""
    st.download_button(
        label,
        build,
        ui.get_download_name(suffix),
        mime,
        key=state.get_widget_key(f"export:{suffix}"),
        on_click="ignore",
        type="primary" if is_primary else "secondary",
        icon=":material/download:",
    )
