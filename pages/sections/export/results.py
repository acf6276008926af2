"""The exports that need every method's result: the report, the workbook and the script."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from featsel_core.export.analysis import Analysis
from featsel_core.export.report import report_html
from featsel_core.export.script import script_text
from featsel_core.export.workbook import workbook_bytes
from pages.sections.export.downloads import get_sample_name, render_download_button
from pages.shared import state, ui
from pages.shared.progress import show_progress

# Up to these sizes, all methods together take about 2 seconds, so the export is built when its button is clicked.
MAX_ON_DEMAND_CELLS = 50_000
MAX_ON_DEMAND_FEATURES = 30
PRIMARY_EXPORT = "Report"
_REQUEST_NAME = "export.requested"


class _Export(NamedTuple):
    title: str
    description: str
    suffix: str
    mime: str
    build: Callable[[Analysis], bytes | str]


def render_cards(analysis: Analysis) -> None:
    exports = (
        _Export(
            "Report",
            "The verdict, every method and the caveats, on one page that opens offline and prints. No rows of data.",
            "report.html",
            "text/html",
            report_html,
        ),
        _Export(
            "Workbook",
            "Every result table on an Excel sheet of its own, with numbers as numbers.",
            "results.xlsx",
            "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            workbook_bytes,
        ),
        _Export(
            "Script",
            "A few lines of Python that repeat this analysis, with the same selections and numbers.",
            "analysis.py",
            "text/x-python",
            partial(script_text, sample=get_sample_name()),
        ),
    )
    placeholders = {
        export: _render_card(export, column) for export, column in zip(exports, st.columns(3, border=True), strict=True)
    }
    if _is_ready(analysis) or _render_prepare_buttons(analysis, placeholders):
        for export, placeholder in placeholders.items():
            with placeholder:
                label, build = f"Download the {export.title.lower()}", partial(export.build, analysis)
                render_download_button(
                    label, export.suffix, export.mime, build, is_primary=export.title == PRIMARY_EXPORT
                )


def _render_card(export: _Export, column: DeltaGenerator) -> DeltaGenerator:
    """Return the placeholder for the card's button."""
    with column:
        st.markdown(f"**{export.title}**")
        with st.container(height="stretch"):
            ui.render_caption(export.description)
        return st.empty()


def _render_prepare_buttons(analysis: Analysis, placeholders: dict[_Export, DeltaGenerator]) -> bool:
    # The request outlasts the click, so that a stopped run resumes.
    view_options = state.get_workspace().view_options
    for export, placeholder in placeholders.items():
        if placeholder.button(
            f"Prepare the {export.title.lower()}",
            type="primary" if export.title == PRIMARY_EXPORT else "secondary",
            help="Runs every method, once for the report, the workbook and the script.",
        ):
            view_options[_REQUEST_NAME] = export.title, analysis.settings
    for export, placeholder in placeholders.items():
        if view_options.get(_REQUEST_NAME) == (export.title, analysis.settings):
            with placeholder.container(), show_progress() as progress:
                analysis.run(progress)
    return analysis.has_run


def _is_ready(analysis: Analysis) -> bool:
    feature_count = len(analysis.study.features)
    is_small = feature_count <= MAX_ON_DEMAND_FEATURES and feature_count * analysis.study.n_rows <= MAX_ON_DEMAND_CELLS
    return is_small or analysis.has_run
