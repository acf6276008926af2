"""A control for each cleaning argument of `prepare`."""

import pandas as pd
import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.table_profile import TableProfile
from featsel_core.study.settings import MissingPolicy, OutlierPolicy, PrepareSettings
from pages.sections.data import filters
from pages.sections.data.column_table import render_cleaning_notes
from pages.sections.data.editor import create_missing_column, create_name_column, edit_settings, render_settings_editor
from pages.sections.data.features import render_feature_controls
from pages.sections.data.number_input import format_typed_number, parse_typed_numbers
from pages.sections.data.row_structure import render_row_structure
from pages.shared import controls

_POLICY_LABELS: frozendict[MissingPolicy, str] = frozendict(
    {
        "auto": "drop if few, else regression",
        "drop": "drop the row",
        "regression": "fill by regression",
        "mean": "fill with the mean",
        "median": "fill with the median",
        "zero": "a blank means 0",
    }
)
_DEFAULT_POLICY_LABEL = "as for the table"
_CODES_LABEL = "Codes for missing"
_OUTLIER_LABELS: frozendict[OutlierPolicy, str] = frozendict(
    {
        "auto": "gross errors are missing",
        "keep": "keep all",
        "clip": "clip to the fence",
        "drop": "drop beyond the fence",
    }
)


def render_cleaning(profiler: ColumnProfiler, profile: TableProfile) -> None:
    left_column, right_column = st.columns([6, 5], gap="medium")
    with left_column:
        _render_missing_controls(profiler, profile)
    with right_column:
        _render_outlier_controls()
        render_row_structure(profiler)
        render_feature_controls(profiler)
    filters.render_filters(profiler)
    render_cleaning_notes(profiler, profile)


def _render_missing_controls(profiler: ColumnProfiler, profile: TableProfile) -> None:
    settings = profiler.settings
    policy_column, codes_column = st.columns(2)
    with policy_column:
        controls.bind_setting(
            st.selectbox,
            "Missing numbers",
            "prepare.missing",
            options=list(_POLICY_LABELS),
            format_func=_POLICY_LABELS.get,
            help="By default, incomplete rows are dropped if they are at most 5% of the rows and of every class. "
            "Otherwise each gap is filled by regression on the other features.",
        )
    with codes_column:
        controls.bind_widget(
            st.text_input,
            _CODES_LABEL,
            "missing codes",
            _format_codes(settings.missing_codes),
            lambda text: edit_settings(lambda current: current.replace(missing_codes=_parse_codes(text))),
            placeholder="such as -999; -1",
            help="Numbers that stand for a missing value in every column, the target included.",
        )
    policies, codes_by_column = dict(settings.missing_by_column), dict(settings.missing_codes_by_column)
    table = profile.table[["column", "missing"]].assign(
        missing=100 * profile.table["missing"],
        blanks=[
            _POLICY_LABELS[policies[name]] if name in policies else _DEFAULT_POLICY_LABEL for name in profiler.names
        ],
        codes=[_format_codes(codes_by_column.get(name, ())) for name in profiler.names],
    )
    config = {
        "column": create_name_column("By column", table["column"], 150, 150),
        "missing": create_missing_column(),
        "blanks": st.column_config.SelectboxColumn(
            "Blanks",
            options=[_DEFAULT_POLICY_LABEL, *_POLICY_LABELS.values()],
            required=True,
            width=150,
            help="Double-click to choose for one column. A blank in text is a level unless its row is dropped.",
        ),
        "codes": st.column_config.TextColumn(
            _CODES_LABEL, width=125, help="Double-click to give numbers that mean missing in this column alone."
        ),
    }
    edit_handlers = {"blanks": _set_column_policy, "codes": _set_column_codes}
    render_settings_editor(_sort_incomplete_first(table, profiler), "blanks", config, edit_handlers, max_visible_rows=7)


def _sort_incomplete_first(table: pd.DataFrame, profiler: ColumnProfiler) -> pd.DataFrame:
    """Sort by the source's missing values, not the cleaned ones, so that an edit never reorders the rows."""
    source = profiler.source
    is_complete = [
        not (missing_fraction and name in source and source.get_column(name).n_missing)
        for name, missing_fraction in zip(profiler.names, table["missing"], strict=True)
    ]
    return table.iloc[sorted(range(len(table)), key=is_complete.__getitem__)].reset_index(drop=True)


def _format_codes(codes: tuple[float, ...]) -> str:
    return "; ".join(map(format_typed_number, codes))


def _parse_codes(text: str) -> list[float]:
    return parse_typed_numbers(text, _CODES_LABEL)


def _set_column_policy(settings: PrepareSettings, name: str, label: str) -> PrepareSettings:
    policies = {column: policy for column, policy in settings.missing_by_column if column != name}
    if label != _DEFAULT_POLICY_LABEL:
        if name == settings.target:
            raise InputError(
                f"“Blanks” cannot be {quote_name(label)} for the target {quote_name(name)}: a row without a target is "
                "always dropped.",
                f"Keep {quote_name(_DEFAULT_POLICY_LABEL)}.",
            )
        policies[name] = next(policy for policy, text in _POLICY_LABELS.items() if text == label)
    return settings.replace(missing_by_column=policies)


def _set_column_codes(settings: PrepareSettings, name: str, text: str) -> PrepareSettings:
    codes = {**dict(settings.missing_codes_by_column), name: _parse_codes(text)}
    return settings.replace(
        missing_codes_by_column={column: column_codes for column, column_codes in codes.items() if column_codes}
    )


def _render_outlier_controls() -> None:
    policy_column, fence_column = st.columns(2)
    with policy_column:
        outlier_policy = controls.bind_setting(
            st.selectbox,
            "Outliers",
            "prepare.outliers",
            options=list(_OUTLIER_LABELS),
            format_func=_OUTLIER_LABELS.get,
            help="A gross error is over ten times as far from the median as the other values, and does not fit their "
            "tail. The fence applies to features only.",
        )
    with fence_column:
        controls.bind_setting(
            st.number_input,
            "Fence",
            "prepare.outlier_fence",
            step=0.5,
            format="%g",
            disabled=outlier_policy in ("auto", "keep"),
            help="How many interquartile ranges beyond the quartiles a value must lie to be an outlier.",
        )
