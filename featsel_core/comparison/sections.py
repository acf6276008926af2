"""The comparison's sections, shared by the Compare page and the exports, and its text for the methods paragraph."""

from collections.abc import Iterator
from functools import partial

from featsel_core.base.formatting import format_count, format_names, format_percent
from featsel_core.comparison import charts
from featsel_core.comparison.charts import MAX_CHART_ROWS
from featsel_core.comparison.null_selection import NullSelectionResult
from featsel_core.comparison.permutation_test import PERMUTATION_COUNT
from featsel_core.comparison.recommendation import BASELINE_NAMES, CrossValidationResult
from featsel_core.comparison.result import ComparisonResult
from featsel_core.comparison.stability import StabilityResult
from featsel_core.comparison.user_selection import UserSelection
from featsel_core.families.registry import get_family
from featsel_core.presentation.blocks import Block, ChartBlock, NamesBlock, NotesBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.runtime.context import ExecutionContext
from featsel_core.settings import Settings
from featsel_core.study.study import Study

HEADINGS = frozendict(
    std_error=Heading("Std. error"),
    recommended=Heading("Recommended", None),
    cost=Heading("Cost", create_decimal_formatter(4), "The skill lost against the best list on the two paths."),
    model=Heading("Model", None),
    share=Heading("Share of resamples", format_percent),
    mean_variables=Heading("Shuffled: mean variables", create_decimal_formatter(2)),
    most_variables=Heading("Shuffled: most variables", create_decimal_formatter(0)),
    shuffles=Heading("Shuffles", create_decimal_formatter(0)),
    fit=Heading("Fit", create_decimal_formatter(3)),
    mean_fit=Heading("Shuffled: mean fit", create_decimal_formatter(3)),
    highest_fit=Heading("Shuffled: highest fit", create_decimal_formatter(3)),
)
STABILITY_TITLE = "Would other rows give the same list?"
AGREEMENT_TITLE = "Which method chose which variable"
SCORES_TITLE = "Every candidate's score"
NULL_SELECTION_TITLE = "What the same settings find when the target is shuffled"


def build_verdict_sections(study: Study, settings: Settings, result: ComparisonResult) -> list[Section]:
    def generate_blocks(_context: ExecutionContext) -> Iterator[Block]:
        yield TextBlock(result.summary, "answer")
        yield TextBlock(result.rationale, "aside")
        for warning in (*result.leak_warnings.values(), *study.target_informed_warnings):
            yield TextBlock(warning, "warning")
        yield from generate_list_blocks(result)
        if result.own:
            yield NamesBlock("Your selection", result.own.selected)
            yield TextBlock(" ".join([result.own.summary, *result.own.notes]))
        if settings.compare.hand_on == "own":
            yield TextBlock("Your selection is the one that is handed on, in place of the recommendation.")
        yield build_score_chart(result, result.own)
        yield NotesBlock(result.general_notes)

    return [Section("Verdict", generate_blocks)]


def build_evidence_sections(result: ComparisonResult) -> list[Section]:
    return [
        Section(STABILITY_TITLE, lambda _context: generate_stability_blocks(result.resamples)),
        Section(AGREEMENT_TITLE, lambda _context: generate_agreement_blocks(result)),
        Section(SCORES_TITLE, lambda _context: generate_score_blocks(result)),
        Section(NULL_SELECTION_TITLE, lambda _context: generate_null_selection_blocks(result.chance)),
    ]


def generate_list_blocks(result: CrossValidationResult) -> Iterator[NamesBlock]:
    """Yield the recommended list and, if it is shorter, the shortlist."""

    def mark_locked(names: list[str]) -> list[str]:
        return [f"{name} (locked)" if name in result.locked else name for name in names]

    yield NamesBlock("Recommended", mark_locked(result.recommended))
    if len(result.locked) < len(result.shortlist) < len(result.recommended):
        yield NamesBlock("Shortlist", mark_locked(result.shortlist))


def build_score_chart(
    result: CrossValidationResult, user_selection: UserSelection | None, name: str = "score by size"
) -> ChartBlock:
    return ChartBlock(
        "Score against number of variables",
        partial(charts.plot_scores, result, user_selection),
        f"Each method selects afresh in each of {result.fold_count} folds, with the settings from its own page."
        + " The shortlist is the shortest list above the dashed line, the best score less its standard error."
        * bool(result.recommended),
        name=name,
    )


def generate_stability_blocks(result: StabilityResult) -> Iterator[Block]:
    yield TextBlock(result.summary)
    if selected_count := int(result.support.any(axis=0).sum()):
        caption = f"Each resample repeats {result.rule} on half the rows."
        caption += f" At most {MAX_CHART_ROWS} bars are drawn." * (selected_count > MAX_CHART_ROWS)
        yield ChartBlock(STABILITY_TITLE, partial(charts.plot_stability, result), caption, name="stability")
    yield TableBlock("Stability", result.frequencies.reset_index(), headings=HEADINGS, download_only=True)
    yield NotesBlock(result.notes)


def generate_agreement_blocks(result: CrossValidationResult) -> Iterator[Block]:
    table = result.agreement
    selected_count = int(table.drop(columns="all", errors="ignore").any(axis=1).sum())
    if selected_count or result.recommended:
        caption = "Each method is run here on all the rows."
        if selected_count > MAX_CHART_ROWS:
            caption += f" The first {MAX_CHART_ROWS} of {selected_count:,} chosen variables are drawn."
        yield ChartBlock(AGREEMENT_TITLE, partial(charts.plot_agreement, result), caption, name="agreement")
    else:
        yield TextBlock("No method selects any variable.")
    headings: dict[str, Heading | str] = {**HEADINGS, **{name: name.capitalize() for name in table.columns}}
    table.insert(0, "recommended", table.index.isin(result.recommended))
    yield TableBlock("Agreement", table.reset_index(), headings=headings, download_only=True)


def generate_score_blocks(result: CrossValidationResult) -> Iterator[Block]:
    caption = (
        "“First 3” and “Nonlinear 3” stand for the first three variables of the forward and the nonlinear path, along "
        "which the recommendation is chosen. Each list is scored by the better of its linear and its nonlinear model."
    )
    headings: dict[str, Heading | str] = {
        **HEADINGS,
        "score": f"Cross-validated {result.score_name}",
        "skill": Heading(result.skill_name, create_decimal_formatter(4)),
    }
    table = result.scores.drop(columns="skill") if result.score_name == result.skill_name else result.scores
    yield TableBlock("Scores of all candidates", table.reset_index(), caption, headings, name="scores")


def generate_null_selection_blocks(result: NullSelectionResult) -> Iterator[Block]:
    yield TextBlock(result.summary)
    if not (table := result.table).empty:
        yield ChartBlock(NULL_SELECTION_TITLE, partial(charts.plot_null_selection, result), name="shuffled target")
        yield TableBlock("Shuffled target", table, headings=HEADINGS)
    yield NotesBlock(result.notes)


def describe_comparison(study: Study, result: ComparisonResult) -> str:
    """Return the comparison's sentences for the methods paragraph."""
    rules = [name for name in result.selector_names if name in result.candidates and name not in BASELINE_NAMES]
    text = (
        f"Selection rules ({', '.join([*rules, 'prefixes of the forward and nonlinear paths'])}) were compared by "
        f"{result.fold_count}-fold cross-validation{study.complete.splitter.fold_phrase}, repeating each selection "
        f"within every fold and scoring it by the pooled out-of-fold {result.skill_name} of the better of a "
        f"{get_family(study.target).model_adjective} model and one with curves and pairwise interactions. "
        "In a permutation test the outcome was explained better than "
        f"{result.permutations_exceeded} of {PERMUTATION_COUNT} shuffles"
    )
    if result.corrected_selection:
        text += ", and a variable was significant in a test corrected for autocorrelation"
    if (winner := result.winner) is None:
        return f"{text}, which was too few to recommend any selection."
    if len(names := result.recommended) == len(result.locked):
        return f"{text}, but no selection improved the out-of-fold predictions."
    text += (
        ". The smallest selection on the two paths with a negligible paired loss against the best had "
        f"{format_count(len(names), 'variable')}{f', {format_names(names, 30)}' if names else ''} "
        f"({result.score_name} {result.candidates[winner].formatted_score}, ± standard error)."
    )
    if resample_count := len(result.resamples.support):
        text += f" Stability was assessed by repeating {result.resamples.rule} on {resample_count} halves of the data."
    return text
