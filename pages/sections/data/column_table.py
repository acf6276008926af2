"""The column table with editable roles, and the notes on unused rows and columns."""

from collections import defaultdict
from functools import partial

import streamlit as st

from featsel_core.base.formatting import format_count, format_names, quote_name
from featsel_core.presentation.headings import label_for_export
from featsel_core.presentation.style import MEASURED, MUTED
from featsel_core.profiling.association import MAX_SAMPLE_ROWS
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.roles import ROLES, assign_role
from featsel_core.profiling.sections import HEADINGS
from featsel_core.profiling.table_profile import TableProfile
from pages.sections.data.editor import create_missing_column, create_name_column, render_settings_editor
from pages.shared import state, ui

MAX_REASONS = 12

_ASSOCIATION_HELP = (
    "How closely the column alone goes with the target, from 0 to 1: the size of Spearman’s correlation for two "
    f"numbers, else the correlation ratio of ranks or Cramér’s V, on at most {MAX_SAMPLE_ROWS:,} rows."
)


def render_column_table(profiler: ColumnProfiler, profile: TableProfile, reading_tab: str) -> None:
    column_config = st.column_config
    config = {
        "column": create_name_column("Column", profile.table["column"], 140, 400),
        "type": column_config.TextColumn("Type", width=75),
        "role": column_config.SelectboxColumn(
            "Role",
            options=ROLES,
            required=True,
            width=135,
            help="Double-click to change it. A column that is locked in is in every stepwise model.",
        ),
        "missing": create_missing_column(),
        "distinct": column_config.NumberColumn("Distinct", format="localized", width=75),
        "histogram": column_config.BarChartColumn(
            "Histogram", y_min=0, color=MUTED, width=110, help="From least to greatest, or the commonest levels."
        ),
        "strength": column_config.ProgressColumn(
            "Relation to target",
            min_value=0,
            max_value=1,
            format="%.2f",
            color=MEASURED,
            width=135,
            help=_ASSOCIATION_HELP,
        ),
        "why_set_aside": column_config.TextColumn("Why set aside", width=170),
    }
    if profiler.study is None:
        del config["strength"]
    if not profile.table["why_set_aside"].any():
        del config["why_set_aside"]
    # The full reasons are listed below the table.
    short_reasons = [profile.set_aside_labels.get(name, "") for name in profile.table["column"]]
    display_table = profile.table.assign(missing=100 * profile.table["missing"], why_set_aside=short_reasons)
    render_settings_editor(
        display_table, "columns", config, {"role": partial(assign_role, profiler)}, max_visible_rows=13
    )
    table = state.get_workspace().table
    with st.container(horizontal=True, vertical_alignment="center"):
        ui.render_caption(
            "Double-click a role to change it, or click a heading to sort.",
            f"{quote_name(reading_tab)} has {format_count(len(table.notes), 'note')} on how the file was read."
            if table is not None and table.notes
            else "",
        )
        ui.render_csv_button(label_for_export(profile.table.drop(columns="histogram"), **HEADINGS), "columns")
    render_cleaning_notes(profiler, profile)


def render_cleaning_notes(profiler: ColumnProfiler, profile: TableProfile) -> None:
    if profiler.study is None:
        return
    names_by_reason = defaultdict(list)
    for name, reason in profiler.study.set_aside.items():
        names_by_reason[reason].append(name)
    groups = list(names_by_reason.items())
    notes = [f"Set aside {format_names(names)}: {reason}." for reason, names in groups[:MAX_REASONS]]
    if remaining_names := [name for _, names in groups[MAX_REASONS:] for name in names]:
        notes.append(f"Set aside {format_names(remaining_names)} too; the table of columns says why.")
    st.markdown("**What was set aside, dropped or filled**")
    ui.render_notes([*notes, *profile.notes] or ["Nothing: the methods use the table as it is."])
