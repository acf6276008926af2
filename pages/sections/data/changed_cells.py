"""The tab that lists the cells that cleaning changed, with a button to undo each kind of change."""

import streamlit as st

from featsel_core.base.formatting import format_count
from featsel_core.profiling.cell_table import suggest_reversals, tabulate_changes
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.sections import HEADINGS
from pages.sections.data.charts import render_no_study_message
from pages.sections.data.suggestions import render_suggestion
from pages.shared import ui


def render_changed_cells(profiler: ColumnProfiler) -> None:
    if (study := profiler.study) is None:
        render_no_study_message(profiler)
        return
    if not (changes := study.cell_changes):
        ui.render_text("No cell was read as missing, clipped or filled, and no row was dropped for a feature’s cell.")
        return
    with st.container(gap="xxsmall", key="reversals"):
        for suggestion in suggest_reversals(study, changes):
            render_suggestion(suggestion, ":material/undo:")
    cells, cell_count = tabulate_changes(study, changes), sum(len(change.table_indices) for change in changes)
    ui.render_table(cells, "changed cells", **HEADINGS)
    ui.render_caption(
        f"The first {len(cells):,} of {format_count(cell_count, 'cell')} are listed." * (len(cells) < cell_count),
        "The first row under the header is row 0. The file itself is never changed.",
    )
