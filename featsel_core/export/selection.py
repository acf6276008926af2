"""The chapter on the user's selection: its final model, checks and overlays."""

from collections.abc import Iterator
from dataclasses import replace

from featsel_core.base.formatting import format_names
from featsel_core.comparison.user_selection import get_user_columns
from featsel_core.methods.separation.sections import build_overlay_section
from featsel_core.methods.stepwise.fitted_model import fit_selection
from featsel_core.methods.stepwise.model_sections import build_selection_sections
from featsel_core.presentation.blocks import Block, NamesBlock, NotesBlock, TableBlock, TextBlock
from featsel_core.runtime.context import ExecutionContext
from featsel_core.settings import Settings
from featsel_core.study.study import Study

_MAX_SHEET_NAME_LENGTH = 31


def get_handed_on_selection(study: Study, settings: Settings) -> list[str]:
    """Return the user's selection if it replaces the recommendation; otherwise an empty list."""
    return get_user_columns(study, settings) if settings.compare.hand_on == "own" else []


def describe_origin(study: Study, settings: Settings) -> str:
    if settings.compare.hand_on != "own":
        return (
            "These are the recommended variables, which Export hands on. This model gives each a straight line, so one "
            "that was recommended for a curve or an interaction can look weak in it."
        )
    features = set(study.features)
    unused_names = [name for name in settings.compare.own if name not in features]
    note = f" Left out, as not among the columns in use: {format_names(unused_names)}." if unused_names else ""
    return f"This is your selection, which is handed on in place of the recommendation.{note}"


def generate_selection_blocks(study: Study, settings: Settings, context: ExecutionContext) -> Iterator[Block]:
    model = fit_selection(study, get_handed_on_selection(study, settings), progress=context)
    yield TextBlock(model.summary, "answer")
    yield TextBlock(describe_origin(study, settings), "aside")
    yield NamesBlock("Variables", model.selected)
    yield NotesBlock(model.notes)
    for section in (
        *build_selection_sections(model),
        build_overlay_section(study, settings.separation, model.selected),
    ):
        for block in section.build_blocks(context):
            # A table's title names its sheet, and the Stepwise chapter has tables with the same titles.
            if isinstance(block, TableBlock):
                block = replace(block, title=f"Selection - {block.title}"[:_MAX_SHEET_NAME_LENGTH])
            yield block
