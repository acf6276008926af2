"""The widgets for StepwiseSettings."""

from typing import Final, Literal

import streamlit as st

from featsel_core.families.registry import get_family
from featsel_core.methods.best_subset.settings import CRITERION_NAMES
from featsel_core.methods.stepwise.charts import MEASURES
from featsel_core.methods.stepwise.settings import Direction, get_level_presets
from featsel_core.study.study import Study
from pages.shared import controls, state

BEST_SUBSET: Final = "best subset"
DIRECTIONS = frozendict(
    {"both": "Stepwise (both ways)", "forward": "Forward", "backward": "Backward", BEST_SUBSET: "Best subset"}
)
CRITERIA = frozendict({"p": "p-value", "aic": "AIC", "bic": "BIC"})
LEVELS = (0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)


def render_settings(study: Study) -> str:
    """Return the measure that the step chart should show."""
    is_subset = state.get_settings().best_subset.is_shown
    settings = state.get_settings().stepwise
    direction, criterion, enter, remove, more = st.columns([5, 3, 4, 4, 3], vertical_alignment="center")
    with direction:
        controls.bind_widget(
            st.selectbox,
            "Direction",
            "stepwise.direction",
            BEST_SUBSET if is_subset else settings.direction,
            _set_direction,
            options=list(DIRECTIONS),
            format_func=DIRECTIONS.get,
            help="Forward only adds, backward starts from everything and only removes, and stepwise does both. "
            "Best subset searches every combination, and is drawn beside stepwise.",
        )
    with criterion:
        (_render_subset_criterion if is_subset else _render_criterion)(study)
    with enter:
        _render_level(
            "Level to enter",
            "alpha_enter",
            not settings.uses_alpha_enter,
            "A variable enters if its p-value is below this.",
        )
    with remove:
        _render_level(
            "Level to remove",
            "alpha_remove",
            not settings.uses_alpha_remove,
            "A variable leaves if its p-value is this or more.",
        )
    with more.popover("More", width="stretch"):
        _render_presets()
        _render_constraints(study, "best_subset" if is_subset else "stepwise")
        return _render_measure(study)


def _set_direction(choice: Direction | Literal["best subset"]) -> None:
    state.update_settings("best_subset", is_shown=choice == BEST_SUBSET)
    direction = "both" if choice == BEST_SUBSET else choice
    state.update_settings("stepwise", **dict(state.get_settings().stepwise.replace_direction(direction)))


def _render_criterion(_study: Study) -> None:
    controls.bind_setting(
        st.selectbox,
        "Criterion",
        "stepwise.criterion",
        options=list(CRITERIA),
        format_func=CRITERIA.get,
        help="A move is judged by its p-value, or by whether it lowers AIC or the stricter BIC.",
    )


def _render_subset_criterion(study: Study) -> None:
    # The criterion in force stays listed after a change of target, so that the box shows what raised the error.
    offered = {*get_family(study.target).fit_measures, state.get_settings().best_subset.criterion}
    controls.bind_setting(
        st.selectbox,
        "Size by",
        "best_subset.criterion",
        options=[criterion for criterion in CRITERION_NAMES if criterion in offered],
        format_func=MEASURES.get,
        help="Chooses among the best models of each size. BIC keeps the fewest variables, and adjusted R² the most.",
    )


def _render_level(label: str, name: str, disabled: bool, help: str) -> None:
    controls.bind_setting(
        st.select_slider,
        label,
        f"stepwise.{name}",
        options=LEVELS,
        format_func="{:g}".format,
        disabled=disabled,
        help=help,
    )


def _render_presets() -> None:
    settings = state.get_settings().stepwise
    presets = get_level_presets(settings.direction)

    def apply_preset(preset: str | None) -> None:
        if preset is not None:
            enter, remove = presets[preset]
            state.update_settings("stepwise", criterion="p", alpha_enter=enter, alpha_remove=remove)

    preset_by_levels = {levels: preset for preset, levels in presets.items()}
    controls.bind_widget(
        st.selectbox,
        "Preset levels",
        f"level preset:{settings.direction}",
        preset_by_levels.get((settings.alpha_enter, settings.alpha_remove)) if settings.criterion == "p" else None,
        apply_preset,
        options=list(presets),
        index=None,
        format_func=lambda preset: "{} ({:g} and {:g})".format(preset, *presets[preset]),
        placeholder="Your own",
        help="Sets both levels as a statistics package does by default.",
    )


def _render_constraints(study: Study, settings_key: str) -> None:
    controls.bind_setting(
        st.multiselect,
        "Locked variables",
        "prepare.lock",
        options=study.features,
        placeholder="None",
        help="These are in every model and are never tested.",
    )
    controls.bind_setting(
        st.number_input,
        "Most variables",
        f"{settings_key}.max_variables",
        min_value=1,
        value=None,
        placeholder="No cap",
        help="The model holds no more variables than this, the locked ones included.",
    )


def _render_measure(study: Study) -> str:
    return controls.render_view_option(
        st.selectbox,
        "Chart shows",
        f"step measure:{study.target.kind}",
        options=get_family(study.target).fit_measures,
        format_func=MEASURES.get,
        help="The measure of fit on the step chart; it does not change the selection.",
    )
