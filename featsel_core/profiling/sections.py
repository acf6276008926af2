"""The sections that describe the target and the columns."""

from collections.abc import Iterator
from functools import partial

from featsel_core.base.formatting import format_number, format_percent, quote_name
from featsel_core.presentation.blocks import Block, ChartBlock, Section, TableBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.profiling.table_profile import TableProfile
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
lazy from featsel_core.profiling.charts import plot_target

HEADINGS = frozendict(
    type=Heading("Type", None),
    role=Heading("Role", None),
    missing=Heading("Missing", format_percent),
    distinct=Heading("Distinct", create_decimal_formatter(0)),
    strength=Heading("Relation to target", create_decimal_formatter(2)),
    why_set_aside=Heading("Why set aside", None),
    row=Heading("Row", None),
    original=Heading("In the file", partial(format_number, digits=10)),
    cause=Heading("Read as", None),
    action=Heading("What was done", None),
    used=Heading("Value used", format_number),
    first=Heading("Column", None),
    second=Heading("With", None),
    correlation=Heading("Correlation", create_decimal_formatter(3)),
)


def build_profile_sections(study: Study, profile: TableProfile) -> list[Section]:
    return [Section("Columns", partial(_generate_profile_blocks, study, profile))]


def _generate_profile_blocks(study: Study, profile: TableProfile, _context: ExecutionContext) -> Iterator[Block]:
    yield ChartBlock(
        f"The target, {quote_name(study.target.label)}",
        partial(plot_target, study.target, study.complete.rows),
        name="target",
    )
    yield TableBlock(
        "Columns",
        profile.table.drop(columns=["histogram"] if study.set_aside else ["histogram", "why_set_aside"]),
        "The relation to the target is that of the column alone, from 0 to 1.",
        headings=HEADINGS,
    )
