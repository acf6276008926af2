"""The answer of the Export page and the card for the reduced data."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from featsel_core.base.formatting import format_count, format_names, quote_name
from featsel_core.export.analysis import Analysis
from featsel_core.export.csv_writer import csv_bytes
from featsel_core.export.reduced import reduced_data, serialize_parquet
from featsel_core.study.study import Study
from pages.sections.export.downloads import render_download_button
from pages.shared import controls, ui
from pages.shared.progress import show_progress

MAX_EXCEL_ROWS = 2**20 - 1


def render_answer(analysis: Analysis) -> list[str]:
    with show_progress() as progress:
        selection = analysis.kept(progress)
    target, is_own = quote_name(analysis.study.target.name), analysis.settings.compare.hand_on == "own"
    if selection:
        columns = format_count(len(selection), "column" if is_own else "recommended column")
        ui.render_answer(f"Hand on {'your' if is_own else 'the'} {columns} for {target}: {format_names(selection, 4)}.")
    elif is_own:
        ui.render_answer("Your selection is empty, so the reduced data would hold only the target.")
    else:
        ui.render_answer(f"No column is recommended for {target}, and the report says why.")
    ui.render_caption(
        "Each export follows the settings on the other pages. The Selection page changes which columns are handed on."
    )
    return selection


def render_heading() -> None:
    st.markdown("**Reduced data**")
    ui.render_caption("The target and the columns that are handed on, with the cleaning that you chose.")


def render_downloads(study: Study, selection: list[str]) -> None:
    as_modelled = controls.render_view_option(
        st.toggle,
        "As the models saw it",
        "export.as_modelled",
        help="Also drops or fills incomplete rows and pools rare levels, which the models do by themselves.",
    )
    with st.container(horizontal=True):
        for name, mime, serialize in (
            ("CSV", "text/csv", csv_bytes),
            ("Parquet", "application/vnd.apache.parquet", serialize_parquet),
        ):
            render_download_button(
                f"Download as {name}",
                f"reduced.{name.lower()}",
                mime,
                partial(_serialize_reduced_data, serialize, study, selection, as_modelled),
            )
    row_count = (study.complete if as_modelled else study.observed).n_rows
    dropped_count = study.source.n_rows - row_count
    ui.render_caption(
        f"{format_count(row_count, 'row')}{f'; {dropped_count:,} dropped' if dropped_count else ''}.",
        "That is more than Excel can open." * (row_count > MAX_EXCEL_ROWS),
        "" if as_modelled else "Blanks stay blank unless you chose to fill them.",
    )
    ui.render_names("Columns", selection, max_count=40)


def _serialize_reduced_data(
    serialize: Callable[[pd.DataFrame], bytes], study: Study, selection: list[str], as_modelled: bool
) -> bytes:
    return serialize(reduced_data(study, selection, as_modelled=as_modelled))
