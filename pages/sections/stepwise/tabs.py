"""The tabs that lay out the sections of a stepwise result."""

from featsel_core.methods.best_subset.result import BestSubsetResult
from featsel_core.methods.best_subset.sections import build_models_section
from featsel_core.methods.stepwise import sections
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.presentation.blocks import Block, TableBlock
from pages.shared import ui


def render_steps(result: StepwiseResult) -> None:
    blocks = ui.build_blocks(sections.build_steps_section(result))
    _render_blocks(blocks, empty_text="No step was taken. The step inspector shows how near each variable came.")


def render_left_out(result: StepwiseResult) -> None:
    blocks = ui.build_blocks(sections.build_left_out_section(result, reason_last=True), result)
    _render_blocks(blocks, empty_text="Every column is in the model.")


def _render_blocks(blocks: list[Block], empty_text: str) -> None:
    for block in blocks:
        if isinstance(block, TableBlock) and block.frame.empty:
            ui.render_text(empty_text)
        else:
            ui.render_block(block)


def render_path(result: StepwiseResult) -> None:
    ui.render_section(sections.build_path_section(result), show_titles=True)


def render_holdout(result: StepwiseResult) -> None:
    ui.render_section(sections.build_holdout_section(result), result)


def render_subsets(result: BestSubsetResult) -> None:
    ui.render_section(build_models_section(result), show_titles=True)
