"""Selecting one derived feature, its details, and adding it to the study or removing it."""

from typing import Any, Literal

import streamlit as st

from featsel_core.base.formatting import format_count, format_names, quote_name
from featsel_core.methods.derived.model_gain import append_feature, evaluate_model_gain, find_feature_name
from featsel_core.methods.derived.pair import derive_pair
from featsel_core.methods.derived.pair_result import DerivedPairResult
from featsel_core.methods.derived.sections import build_scatter_chart
from featsel_core.methods.separation.settings import Scale
from featsel_core.study.generated import find_dependent_features
from featsel_core.study.settings import Derived
from featsel_core.study.study import Study
from pages.shared import controls, state, ui
from pages.shared.escaping import escape_markdown


def get_class_options() -> dict[str, Any]:
    """Return the arguments that partition a numeric target, shared with the Separation page."""
    settings = state.get_settings().separation
    return {"as_classes": settings.as_classes, "quantile": settings.quantile}


def compute_pair(left: str, right: str, for_class: str | None, scale: Scale = "rank") -> DerivedPairResult:
    """Use the search's cutoff, so that the page binarises a numeric target at one value."""
    return state.compute_cached(
        derive_pair, left, right, for_class=for_class, scale=scale, cutoff_rows="training", **get_class_options()
    )


def render_feature_selector(
    study: Study, label: str, key: str, labels: dict[Derived, str], default: Derived
) -> Derived:
    """Render a selectbox of features and a button that adds or removes the selected one."""
    features = list(labels)
    selector_column, button_column = st.columns([3, 1], vertical_alignment="bottom")
    with selector_column:
        index = controls.render_view_option(
            st.selectbox,
            label,
            # A different list of features gets a new key, and so resets to `default`.
            f"{key}.{hash(tuple(features))}",
            options=range(len(features)),
            index=features.index(default),
            format_func=lambda index: labels[features[index]],
            help="The combination to look at more closely, or to add to the study.",
        )
    feature = features[index]
    if added_name := find_feature_name(study, feature):
        with button_column:
            _render_remove_button(study, added_name, "Remove from the study", "derived.remove_selected", "stretch")
    else:
        button_column.button(
            "Add to the study",
            type="primary",
            on_click=state.update_settings,
            args=("prepare",),
            kwargs={"derived": append_feature(study, feature)},
            help="Makes it a column that every other page can select.",
            width="stretch",
        )
    ui.render_saw_target_warnings(study)
    return feature


def render_feature_details(pair: DerivedPairResult, feature: Derived) -> None:
    with ui.catch_input_errors():
        ui.render_text(state.compute_cached(evaluate_model_gain, feature).summary)
    ui.render_block(build_scatter_chart(pair))


def render_added_features(study: Study) -> None:
    if study.derived:
        st.markdown("**In the study:**", width="content")
    for name in study.derived:
        _render_remove_button(study, name, name, f"derived.remove.{name}")


def _render_remove_button(
    study: Study, name: str, label: str, key: str, width: Literal["content", "stretch"] = "content"
) -> None:
    """If other features depend on `name`, list them and ask for confirmation."""
    options: dict[str, Any] = {
        "icon": ":material/close:",
        "help": "Removes this feature from the study.",
        "width": width,
    }
    action: dict[str, Any] = {"key": state.get_widget_key(key), "on_click": _remove_feature, "args": (name,)}
    if not (dependent_names := find_dependent_features(study.derived, [name])):
        st.button(escape_markdown(label), **action, **options)
        return
    with st.popover(escape_markdown(label), **options):
        ui.render_text(
            f"Removing {quote_name(name)} also removes what is built on it: "
            f"{format_names(dependent_names, len(dependent_names))}."
        )
        st.button(f"Remove {format_count(1 + len(dependent_names), 'feature')}", type="primary", **action)


def _remove_feature(name: str) -> None:
    study = state.get_study()
    state.update_settings(
        "prepare", derived=[feature for other_name, feature in study.derived.items() if other_name != name]
    )
