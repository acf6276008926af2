"""The report's summary of the data preparation, and its caveats."""

from collections.abc import Iterable, Iterator

from featsel_core.base.diagnostics import Diagnostic, format_diagnostic
from featsel_core.base.formatting import format_names, quote_name
from featsel_core.export.analysis import Analysis, get_or_none
from featsel_core.families.registry import get_family
from featsel_core.presentation.blocks import Block, NotesBlock, TextBlock
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
from featsel_core.study.target import Target


def generate_data_overview(analysis: Analysis) -> Iterator[Block]:
    study = analysis.study
    yield TextBlock(study.summary, "answer")
    yield NotesBlock(_format_redacted(analysis.table.diagnostics if analysis.table else ()), "How the file was read")
    yield NotesBlock(analysis.unapplied, "Saved settings that did not fit")
    yield NotesBlock(
        [*_describe_roles(study), *_format_redacted(study.diagnostics)]
        or ["Nothing: the methods use the values as they are."],
        "What was done",
    )


def _format_redacted(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """Cell text can identify a person, and exports are shared."""
    return [format_diagnostic(diagnostic, redact=True) for diagnostic in diagnostics]


def _describe_roles(study: Study) -> Iterator[str]:
    for description, names in (
        ("Set aside, for the reasons in the table of columns", list(study.set_aside)),
        ("Locked into every model", study.locked),
        ("Taken as categories", study.settings.categorical),
        ("Split into year, month and other parts", study.settings.date_parts),
        ("Computed from other columns", list(study.derived)),
    ):
        if names:
            yield f"{description}: {format_names(names, 12)}."


def generate_caveats(analysis: Analysis, _context: ExecutionContext) -> Iterator[Block]:
    study, verdict = analysis.study, get_or_none(analysis.verdict)
    caveats = [*(verdict.leak_warnings.values() if verdict else ()), *study.target_informed_warnings]
    caveats += [
        "A selected variable helps to predict the target. That does not make it a cause, and one that was left out "
        "may only repeat what another says.",
        "The p-values and intervals of a selected model are too optimistic, because the same rows chose it. "
        "Quote the cross-validated score instead.",
        "The recommendation is the pick of many candidates, so even its cross-validated score is slightly flattering.",
        "The recommendation allows for curves and for pairs of variables that act together. Stepwise and the final "
        f"model ({get_family(study.target).model_name}) do not, and can miss a variable that acts only in that way.",
        *_describe_target_caveats(study.target),
        _describe_row_caveat(study),
    ]
    yield NotesBlock(caveats)


def _describe_target_caveats(target: Target) -> Iterator[str]:
    if target.kind == "two classes" and len(target.classes) > 2:
        yield (
            f"Only {quote_name(target.positive_class)} is set against the rest, so a variable that tells the other "
            "classes apart is not sought."
        )
    if target.kind == "classes":
        yield "A selected variable tells some of the classes apart, not always all. Their order, if any, is unused."
    if target.kind == "count" and target.exposure is None:
        yield "The counts have no exposure, so every row is taken to cover the same time, area or population."


def _describe_row_caveat(study: Study) -> str:
    rows = study.splitter.describe_rows(study.complete)
    if study.splitter.assumes_independence:
        return (
            f"The {rows} are taken to be independent. If several describe the same person or thing, or neighbouring "
            "times, the scores are too good: name the group or order column."
        )
    return (
        f"The {rows} are taken to be {study.splitter.name_structure()}, and the folds and tests allow for that. "
        "Dependence of any other kind would still make the scores too good."
    )
