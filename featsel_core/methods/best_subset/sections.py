"""The sections of a best subset result, shared by the Stepwise page and the exports."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from featsel_core.methods.best_subset import charts
from featsel_core.methods.best_subset.result import BestSubsetResult
from featsel_core.methods.stepwise.api import stepwise
from featsel_core.methods.stepwise.result import StepwiseResult
from featsel_core.presentation.blocks import Block, ChartBlock, NamesBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext

HEADINGS = frozendict(
    size=Heading("Terms", None, "A categorical variable has a term for each level but one."),
    rss=Heading("RSS", help="The residual sum of squares."),
    cp=Heading("Mallows' Cp", create_decimal_formatter(1)),
    variables=Heading("Variables", None, width=700),
)


def build_sections(result: BestSubsetResult) -> list[Section]:
    def generate_overview(context: ExecutionContext) -> Iterator[Block]:
        yield TextBlock(result.summary, "answer")
        yield TextBlock(result.search_status, "aside")
        chart, notes = build_overview_blocks(result, stepwise(result.study, progress=context))
        yield replace(chart, caption="The stepwise selection here has its default settings.")
        yield notes

    return [Section("Selection", generate_overview), build_models_section(result)]


def build_overview_blocks(
    result: BestSubsetResult, path: StepwiseResult, measure: str = "adj_r2"
) -> tuple[ChartBlock, NotesBlock]:
    """`path` is the greedy selection to compare with."""
    plot = partial(charts.plot_sizes, result, path, measure)
    notes = NotesBlock([result.compare_with_path(path), *result.notes])
    return ChartBlock("Fit of the best model of each size", plot, name="sizes"), notes


def build_models_section(result: BestSubsetResult) -> Section:
    def generate_blocks(_context: ExecutionContext) -> Iterator[Block]:
        yield NamesBlock("Selected", result.selected)
        if variable_count := len({member for fit in result.subsets.fits for member in fit.members}):
            caption = (
                f"Red is the size that {result.criterion_name} prefers. "
                "A gap in a row is a variable that a better combination displaces."
            )
            if variable_count > charts.MAX_GRID_ROWS:
                caption += f" The first {charts.MAX_GRID_ROWS} of {variable_count:,} variables are drawn."
            plot = partial(charts.plot_membership, result)
            yield ChartBlock("Which variable is in the best model of each size", plot, caption, "variables by size")
        table = result.models.dropna(axis="columns", how="all")
        table["variables"] = table.pop("variables").str.join(", ")
        yield TableBlock("Best subsets", table, headings={**HEADINGS, "adj_r2": f"Adjusted {result.family.r2_name}"})

    return Section("Best of each size", generate_blocks)
