"""The sidebar controls for the target's type, its positive class and its exposure."""

import streamlit as st

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.study.study import Study
from pages.shared import controls, state, ui

_TYPE_LABELS = frozendict(numeric="Number", classes="Classes", count="Count")
_ALL_CLASSES_LABEL = "None: all classes together"
_NO_EXPOSURE_LABEL = "None"
# The one-line form of the target's diagnostics, which the Data page shows in full.
_HINT_BY_CODE = frozendict(
    classes_assumed="Its integers are read as labels.",
    numeric_assumed="If its integers are labels, choose Classes.",
    count_suggested="It looks like a count; choose Count for rate ratios.",
)


def render_target_controls() -> None:
    """Render the controls below the target selector. They remain available while the settings are invalid."""
    try:
        study = state.get_study()
    except InputError:
        # The page renders the error.
        study = None
    _render_type_selector(study)
    if state.get_settings().prepare.target_type == "count":
        _render_exposure_selector()
    if study is not None:
        if study.target.classes:
            _render_class_selector(study)
        _render_summary(study)


def _render_type_selector(study: Study | None) -> None:
    settings = state.get_settings().prepare
    is_detected = study is not None and settings.target_type == "auto"
    auto_label = f"{_TYPE_LABELS[study.target_type]} (detected)" if study and is_detected else "Detect"
    # The labels are the options, because the browser keeps showing the old label of an unchanged option.
    type_by_label = {auto_label: "auto", **{label: target_type for target_type, label in _TYPE_LABELS.items()}}

    def set_target_type(target_type: str) -> None:
        log_target = settings.log_target and target_type in ("auto", "numeric")
        state.update_settings(
            "prepare", target_type=target_type, log_target=log_target, positive_class=None, exposure=None
        )

    controls.bind_widget(
        st.selectbox,
        "Target type",
        "target type",
        _TYPE_LABELS.get(settings.target_type, auto_label),
        lambda label: set_target_type(type_by_label.get(label, "auto")),
        options=list(type_by_label),
        help="A number gets least squares, classes get logistic regression or discriminant analysis, and a count "
        "gets Poisson regression.",
    )


def _render_class_selector(study: Study) -> None:
    classes = study.target.classes
    positive_class = study.target.positive_class
    controls.bind_widget(
        st.selectbox,
        "Positive class",
        "positive class",
        _ALL_CLASSES_LABEL if positive_class is None else positive_class,
        lambda level: state.update_settings("prepare", positive_class=level if level in classes else None),
        options=[_ALL_CLASSES_LABEL, *classes] if len(classes) > 2 else classes,
        help="The class that the models predict, against the rest.",
    )


def _render_exposure_selector() -> None:
    source, settings = state.get_workspace().source, state.get_settings().prepare
    unavailable_names = {settings.target, *settings.lock, *settings.include}
    names = [
        name
        for name, dtype in zip(source.names, source.frame.dtypes, strict=True)
        if name == settings.exposure or (dtype.kind in "iufm" and name not in unavailable_names)
    ]
    controls.bind_widget(
        st.selectbox,
        "Exposure",
        "exposure",
        settings.exposure,
        lambda name: state.update_settings("prepare", exposure=name),
        options=names,
        index=None,
        placeholder=_NO_EXPOSURE_LABEL,
        help="The time, area or population over which each row was counted. The models then explain the rate.",
    )


def _render_summary(study: Study) -> None:
    target = study.target
    if target.classes:
        description = format_count(len(target.classes), "class", "classes")
    else:
        description = "A count" if target.kind == "count" else "A numeric target"
    hints = [_HINT_BY_CODE[diagnostic.code] for diagnostic in target.diagnostics if diagnostic.code in _HINT_BY_CODE]
    size = f"{format_count(study.n_rows, 'row')} and {format_count(len(study.features), 'column')}"
    ui.render_caption(" ".join([f"{description}.", *hints, f"The methods use {size}."]))
