"""The blocks of the Derived page and the exports."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from featsel_core.base.diagnostics import format_diagnostic
from featsel_core.methods.derived.charts import plot_pair, plot_pair_scatter, plot_search
from featsel_core.methods.derived.confirmation import MAX_TESTED_CANDIDATES
from featsel_core.methods.derived.pair import MAX_POINTS_PER_CLASS
from featsel_core.methods.derived.pair_result import DerivedPairResult
from featsel_core.methods.derived.result import CONFIRMED, NOT_CHECKED, DerivedSearchResult
from featsel_core.presentation.blocks import Block, ChartBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.settings import Derived

HEADINGS = frozendict(
    left=Heading("Left", None),
    op=Heading("Operation", None),
    right=Heading("Right", None),
    formula=Heading("Combination", None),
    parent_distance=Heading("Better part", create_decimal_formatter(3), "The better part's distance on the same rows."),
    gain=Heading("Gain", create_decimal_formatter(3, "+")),
    missing=Heading("Missing rows", create_decimal_formatter(0), "Rows with a missing part or a zero denominator."),
    holdout_distance=Heading("Held-out distance", create_decimal_formatter(3)),
    holdout_gain=Heading(
        "Held-out gain", create_decimal_formatter(3, "+"), "The same gain on rows that the search never saw."
    ),
    confirmed=Heading("Confirmed", None),
    status=Heading("Verdict", None),
)


def build_sections(result: DerivedSearchResult) -> list[Section]:
    def generate_blocks(_context: ExecutionContext) -> Iterator[Block]:
        yield TextBlock(result.summary, "answer")
        if result.features:
            yield build_search_chart(result)
            class_columns = [] if result.partition.is_multiclass else ["class"]
            confirmed = pd.Series(
                [None if status == NOT_CHECKED else status == CONFIRMED for status in result.statuses], dtype=object
            )
            yield TableBlock(
                "Combinations",
                result.candidates.assign(confirmed=confirmed, status=result.statuses),
                f"At most the first {MAX_TESTED_CANDIDATES} are checked on the held-out rows.",
                headings={**HEADINGS, "p_value": "p-value"},
                workbook_only=["left", "op", "right", "missing", "holdout_distance", "confirmed", *class_columns],
                max_report_rows=MAX_TESTED_CANDIDATES,
            )
        yield NotesBlock(result.notes)

    return [Section("Derived features", generate_blocks)]


def build_search_chart(result: DerivedSearchResult) -> ChartBlock:
    return ChartBlock("The leading combinations", partial(plot_search, result), name="derived-leaders")


def build_candidate_chart(pair: DerivedPairResult, feature: Derived) -> ChartBlock:
    """The caption has only the diagnostics that concern `feature`."""
    notes = [format_diagnostic(diagnostic) for diagnostic in pair.diagnostics if feature.formula in diagnostic.columns]
    caption = " ".join(["On all the rows, so the figures differ a little from those of the search.", *notes])
    return ChartBlock(
        "The combination beside its parts", partial(plot_pair, pair, feature), caption, name="candidate-beside-parents"
    )


def build_scatter_chart(pair: DerivedPairResult) -> ChartBlock:
    caption = (
        f"At most {MAX_POINTS_PER_CLASS:,} rows of each side are drawn, so a rare class looks commoner than it is. "
        "The points of a column with few values are spread a little."
    )
    create_figure = partial(plot_pair_scatter, pair)
    return ChartBlock("The pair by class", create_figure, caption, name="pair-by-class", has_row_data=True)


def build_gain_table(candidates: pd.DataFrame, name: str, *extra_columns: str) -> TableBlock:
    """The page's table, for the `candidates` of a search or of a pair."""
    columns = ["formula", "distance", "parent_distance", "gain", *extra_columns, "missing"]
    return TableBlock("Combinations", candidates[columns], headings=HEADINGS, name=name)
