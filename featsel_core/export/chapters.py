"""The contents of the report and the workbook, in order."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from featsel_core.comparison.sections import build_evidence_sections, build_verdict_sections
from featsel_core.export.analysis import Analysis, check_analysis
from featsel_core.export.methods_paragraph import generate_methods_paragraph
from featsel_core.export.overview import generate_caveats, generate_data_overview
from featsel_core.export.selection import generate_selection_blocks, get_handed_on_selection
from featsel_core.methods.base import SelectionMethod
from featsel_core.methods.registry import STANDALONE_METHODS
from featsel_core.presentation.blocks import Block, Section, TextBlock
from featsel_core.profiling.sections import build_profile_sections
from featsel_core.runtime.context import ExecutionContext


class Chapter(NamedTuple):
    title: str
    blocks: list[Block]


def build_chapters(analysis: Analysis, context: ExecutionContext) -> list[Chapter]:
    """Blocks with row data are omitted. A chapter whose result raises InputError ends with an ErrorBlock."""
    check_analysis(analysis)
    analysis.run(context.create_stage(0, 0.95))
    has_selection = bool(get_handed_on_selection(analysis.study, analysis.settings))
    generators: dict[str, Callable[[Analysis, ExecutionContext], Iterator[Block]]] = {
        "Verdict": _generate_verdict,
        **({"Your selection": _generate_selection} if has_selection else {}),
        "Data": _generate_data,
        **{method.title: partial(_generate_method, method) for method in STANDALONE_METHODS},
        "Comparison": _generate_comparison,
        "Caveats": generate_caveats,
        "Methods": generate_methods_paragraph,
    }
    chapters = []
    for title, generate_blocks in generators.items():
        context.report_progress(0.95, "Writing")
        blocks = Section("", partial(generate_blocks, analysis)).build_blocks(context.create_silent_stage())
        chapters.append(Chapter(title, [block for block in blocks if not block.has_row_data]))
    return chapters


def _generate_verdict(analysis: Analysis, context: ExecutionContext) -> Iterator[Block]:
    return _flatten_sections(build_verdict_sections(analysis.study, analysis.settings, analysis.verdict()), context)


def _generate_selection(analysis: Analysis, context: ExecutionContext) -> Iterator[Block]:
    return generate_selection_blocks(analysis.study, analysis.settings, context)


def _generate_data(analysis: Analysis, context: ExecutionContext) -> Iterator[Block]:
    yield from generate_data_overview(analysis)
    yield from _flatten_sections(build_profile_sections(analysis.study, analysis.profile()), context)


def _generate_method(
    method: SelectionMethod[Any, Any], analysis: Analysis, context: ExecutionContext
) -> Iterator[Block]:
    phrases = method.describe_settings(analysis.study, analysis.resolve_settings(method))
    yield TextBlock(f"Settings: {', '.join(filter(None, phrases))}.", "aside")
    yield from analysis.get_blocks(method, context)


def _generate_comparison(analysis: Analysis, context: ExecutionContext) -> Iterator[Block]:
    return _flatten_sections(build_evidence_sections(analysis.verdict()), context)


def _flatten_sections(sections: Iterable[Section], context: ExecutionContext) -> Iterator[Block]:
    return (block for section in sections for block in section.build_blocks(context))
