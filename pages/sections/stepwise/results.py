"""The answer, the chart and the tabs of the method chosen on the Stepwise page."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from streamlit.delta_generator import DeltaGenerator

import featsel_core as fs
from featsel_core.methods.best_subset import sections as subset_sections
from featsel_core.methods.stepwise.fitted_model import FittedModel
from featsel_core.methods.stepwise.messages import describe_conflicting_levels
from featsel_core.methods.stepwise.search import StopReason
from featsel_core.methods.stepwise.sections import build_overview_blocks
from featsel_core.presentation.blocks import Block
from pages.sections.stepwise import final_model, tabs
from pages.sections.stepwise.inspector import render_inspector
from pages.shared import controls, state, ui
from pages.shared.selection import render_use_selection_button


def render_stepwise(answer_container: DeltaGenerator, measure: str) -> None:
    settings = state.get_settings().stepwise
    result = state.compute_cached(fs.stepwise, **dict(settings))
    if settings.has_conflicting_levels and result.history.stop_reason is not StopReason.CYCLE:
        ui.render_caption(describe_conflicting_levels(settings))
    _render_overview(
        answer_container, result, result.stop_reason, build_overview_blocks(result, measure, has_caption=False)
    )
    renderers = {
        "Steps": tabs.render_steps,
        "Final model": final_model.render_final_model,
        "Step inspector": render_inspector,
        "Path": tabs.render_path,
        "Left out": tabs.render_left_out,
        "Checks": final_model.render_checks,
        "Out of sample": tabs.render_holdout,
    }
    _render_tabs("stepwise tabs", result, renderers)


def render_best_subset(answer_container: DeltaGenerator, measure: str) -> None:
    settings = state.get_settings()
    result = state.compute_cached(
        fs.select_best_subset, settings.best_subset.max_variables, settings.best_subset.criterion
    )
    path = state.compute_cached(fs.stepwise, **dict(settings.stepwise))
    _render_overview(
        answer_container, result, result.search_status, subset_sections.build_overview_blocks(result, path, measure)
    )
    renderers = {
        "Best of each size": tabs.render_subsets,
        "Final model": final_model.render_final_model,
        "Checks": final_model.render_checks,
    }
    _render_tabs("best subset tabs", result, renderers)


def _render_overview(
    answer_container: DeltaGenerator, result: FittedModel, status: str, blocks: Iterable[Block]
) -> None:
    with answer_container:
        ui.render_answer(result.summary)
        ui.render_caption(f"{result.family.model_name.capitalize()}.", status)
    ui.render_saw_target_warnings(result.study)
    for block in blocks:
        ui.render_block(block)
    render_use_selection_button(result.selected)


def _render_tabs(name: str, result: FittedModel, renderers: Mapping[str, Callable[..., None]]) -> None:
    controls.render_lazy_tabs(name, {title: partial(render, result) for title, render in renderers.items()})
