"""The "Rows are" control: whether the rows are independent, grouped or ordered, and the evidence for it."""

from typing import Literal

import streamlit as st

from featsel_core.base.diagnostics import format_diagnostic
from featsel_core.base.formatting import quote_name
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.study.settings import PrepareSettings
from pages.shared import controls, state, ui

type GroupSetting = Literal[False] | str | None
type OrderSetting = bool | str | None
type Choice = tuple[GroupSetting, OrderSetting]


def render_row_structure(profiler: ColumnProfiler) -> None:
    settings, study = profiler.settings, profiler.study
    names = [name for name in profiler.source.names if name != settings.target]
    structure_column, seed_column = st.columns([3, 1])
    with structure_column:
        _render_structure_choice(settings, names, _describe_detection(profiler))
        if isinstance(settings.group_by, str):
            _render_panel_choice(settings, [name for name in names if name != settings.group_by])
    with seed_column:
        controls.bind_setting(
            st.number_input,
            "Seed",
            "prepare.seed",
            min_value=0,
            step=1,
            help="Decides the shuffles and, unless the rows are in time order, the held-out rows and the folds.",
        )
    if study is None:
        return
    for warning in study.splitter.warnings:
        ui.render_warning(format_diagnostic(warning))
    if evidence := study.splitter.describe_structure():
        ui.render_caption(*map(format_diagnostic, evidence))
    elif settings.group_by is None and settings.order_by is None and not study.splitter.warnings:
        ui.render_caption("No repeated subjects, copied rows or time order were found.")


def _describe_detection(profiler: ColumnProfiler) -> str:
    settings, study = profiler.settings, profiler.study
    if study is None or settings.group_by is not None or settings.order_by is not None:
        return "as detected"
    return f"{study.splitter.name_structure()} (detected)"


def _render_structure_choice(settings: PrepareSettings, names: list[str], detected_label: str) -> None:
    labels: dict[Choice, str] = {
        (None, None): detected_label,
        (False, False): "independent",
        (False, True): "in time order, as in the file",
        **{(name, None): f"grouped by {quote_name(name)}" for name in names},
        **{(False, name): f"ordered by {quote_name(name)}" for name in names},
    }
    current: Choice = settings.group_by, None if isinstance(settings.group_by, str) else settings.order_by
    if current not in labels:
        # A settings file can fix one of the two settings and leave the other to detection.
        order_label = labels.get((False, settings.order_by), "in time order if detected")
        labels[current] = f"{order_label}, unless groups are detected" if settings.group_by is None else order_label
    choices = list(labels)
    controls.bind_widget(
        st.selectbox,
        "Rows are",
        f"rows are:{settings.target}",
        choices.index(current),
        lambda index: state.update_settings("prepare", group_by=choices[index][0], order_by=choices[index][1]),
        options=range(len(choices)),
        format_func=list(labels.values()).__getitem__,
        help="Rows from one subject, or from neighbouring times, resemble each other. Treating them as independent "
        "makes unrelated columns look significant.",
    )


def _render_panel_choice(settings: PrepareSettings, names: list[str]) -> None:
    choices: list[OrderSetting] = [None, False, True, *names]
    labels = ["(the time that is detected, if any)", "(nothing)", "(the order of the file)", *names]
    # The options are indices, since a select box treats None as no selection.
    controls.bind_widget(
        st.selectbox,
        "Within a group, ordered by",
        f"order within groups:{settings.target}:{settings.group_by}",
        choices.index(settings.order_by) if settings.order_by in choices else 0,
        lambda index: state.update_settings("prepare", order_by=choices[index]),
        options=range(len(choices)),
        format_func=labels.__getitem__,
        help="Groups that are observed over time form a panel, whose tests also allow for movements that they share.",
    )
