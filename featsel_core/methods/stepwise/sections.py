"""The sections of a stepwise result, shared by its page and the exports."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from featsel_core.base.formatting import format_count
from featsel_core.methods.stepwise import charts
from featsel_core.methods.stepwise.holdout import held_out_path
from featsel_core.methods.stepwise.model_sections import build_checks_section, build_final_model_section
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.methods.stepwise.unselected import left_out
from featsel_core.presentation.blocks import Block, ChartBlock, NamesBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext

HEADINGS = frozendict(
    step=Heading("Step", None),
    action=Heading("Move", None),
    reason=Heading("Why it is out", None, width=500),
    qualifies=Heading("Qualifies", None),
    r2_gain=Heading("Would add to R²", create_decimal_formatter(5)),
    change=Heading("Change in criterion", create_decimal_formatter(2)),
    training=Heading("Training rows", create_decimal_formatter(4)),
    held_out=Heading("Held-out rows", create_decimal_formatter(4)),
)


def build_sections(result: StepwiseResult) -> list[Section]:
    """Return the sections of the exports. The page adds the charts of the path and the step inspector."""
    return [
        Section("Selection", lambda _: [TextBlock(result.summary, "answer"), *build_overview_blocks(result)]),
        build_steps_section(result),
        build_final_model_section(result),
        Section("Path", lambda _: [_build_coefficient_path_block(result)]),
        build_left_out_section(result),
        build_checks_section(result),
        build_holdout_section(result),
    ]


def build_overview_blocks(result: StepwiseResult, measure: str = "adj_r2", has_caption: bool = True) -> list[Block]:
    caption = result.stop_reason if has_caption else ""
    chart = ChartBlock("Fit after each step", partial(charts.plot_steps, result, measure), caption, name="steps")
    return [chart, NotesBlock(result.notes)]


def build_steps_section(result: StepwiseResult) -> Section:
    def generate_blocks(_context: ExecutionContext) -> Iterator[Block]:
        yield NamesBlock("Selected", result.selected)
        r2_name = result.family.r2_name
        headings = {
            **_get_test_headings(result),
            "r2": r2_name[0].upper() + r2_name[1:],
            "adj_r2": f"Adjusted {r2_name}",
        }
        yield TableBlock("Steps", result.steps, headings=headings)

    return Section("Steps", generate_blocks)


def build_candidate_block(result: StepwiseResult, candidates: pd.DataFrame) -> TableBlock:
    caption = (
        f"The chart has up to {charts.MAX_CANDIDATES} leading candidates, and the table every move that was weighed."
    )
    return TableBlock("Candidates", candidates, caption, _get_test_headings(result))


def build_path_section(result: StepwiseResult) -> Section:
    def generate_blocks(_context: ExecutionContext) -> Iterator[Block]:
        variable_count = len({member for fit in result.history.fits for member in fit.members})
        if not variable_count:
            yield TextBlock("No variable was ever in the model. Raise the level to enter to see a path.")
            return
        grid_note = f"The first {charts.MAX_GRID_ROWS} of {format_count(variable_count, 'variable')}."
        yield ChartBlock(
            "Which variable is in at which step",
            partial(charts.plot_membership, result),
            grid_note if variable_count > charts.MAX_GRID_ROWS else "",
            name="variables by step",
        )
        table_block = _build_coefficient_path_block(result)
        caption = "A line that jumps when another variable enters shares its information with that variable."
        if result.final_fit.standardized.ndim > 1:
            caption += " With several classes, a line is the spread of a term's discriminant slopes over the classes."
        if table_block.frame.shape[1] - 1 > charts.MAX_LINES:
            caption += f" The largest {charts.MAX_LINES} are drawn."
        plot = partial(charts.plot_coefficient_path, result)
        yield ChartBlock("Standardised coefficients along the path", plot, caption, name="coefficients by step")
        yield table_block

    return Section("Path", generate_blocks)


def _build_coefficient_path_block(result: StepwiseResult) -> TableBlock:
    slopes = result.coefficient_path.reset_index(names="Step", allow_duplicates=True)
    return TableBlock("Coefficients by step", slopes, "Standardised.", download_only=True, has_user_headings=True)


def build_left_out_section(result: StepwiseResult, reason_last: bool = False) -> Section:
    """With `reason_last`, the widest column comes last, where it can take the remaining width."""

    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        table = left_out(result, context)
        if reason_last:
            table["reason"] = table.pop("reason")
        caption = "Each column is tested as the one addition to the final model."
        gain = HEADINGS["r2_gain"]._replace(title=f"Would add to {result.family.r2_name}")
        yield TableBlock("Left out", table, caption, {**_get_test_headings(result), "r2_gain": gain})

    return Section("Left out", generate_blocks)


def build_holdout_section(result: StepwiseResult) -> Section:
    def generate_blocks(context: ExecutionContext) -> Iterator[Block]:
        holdout = held_out_path(result, context)
        yield TextBlock(holdout.summary)
        caption = " ".join(["Where the lines part, the steps fit noise.", *holdout.notes])
        yield ChartBlock(
            "Out of sample", partial(charts.plot_holdout_scores, holdout), caption, "held-out score by step"
        )
        score_note = f"The score is {holdout.score_name}."
        yield TableBlock("Held-out score by step", holdout.scores, score_note, HEADINGS, download_only=True)

    return Section("Out of sample", generate_blocks)


def _get_test_headings(result: StepwiseResult) -> dict[str, Heading | str]:
    return {**HEADINGS, "statistic": result.statistic_name}
