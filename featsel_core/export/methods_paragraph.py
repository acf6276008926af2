"""The paragraph for a paper's methods section. It describes only the methods that ran."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version

from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.comparison.sections import describe_comparison
from featsel_core.export.analysis import Analysis, get_or_none
from featsel_core.export.selection import get_handed_on_selection
from featsel_core.families.registry import get_family
from featsel_core.methods.registry import STANDALONE_METHODS
from featsel_core.presentation.blocks import Block, TextBlock
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.study import Study
from featsel_core.study.target import Target
from featsel_core.study.variables import Categorical

_FILL_NAMES = frozendict(mean="the mean", median="the median", zero="zero")
_REGRESSION_FILL_NAME = "a regression on the other predictors"


def generate_methods_paragraph(analysis: Analysis, _context: ExecutionContext) -> Iterator[Block]:
    study = analysis.study
    sentences = list(_describe_data(study))
    for method in STANDALONE_METHODS:
        if (result := get_or_none(analysis.get_result, method)) is not None:
            sentences.append(method.describe_method(study, result))
    if (comparison := get_or_none(analysis.verdict)) is not None:
        sentences.append(describe_comparison(study, comparison))
    if selection := get_handed_on_selection(study, analysis.settings):
        sentences.append(f"For the final model we chose {format_names(selection, 30)}, with all observations in view.")
    sentences.append(f"The analysis used featsel {version('featsel')} with random seed {study.settings.seed}.")
    yield TextBlock(" ".join(sentences))


def _describe_data(study: Study) -> Iterator[str]:
    yield (
        f"We screened {format_count(len(study.features), 'candidate variable')} as predictors of "
        f"{quote_name(study.target.label)} in {format_count(study.n_rows, 'observation')}."
    )
    yield _describe_target(study.target)
    yield _describe_rows(study)
    if dropped := [f"{count:,} {reason}" for reason, count in study.dropped_row_counts.items()]:
        yield f"Of the original {study.source.n_rows:,} we excluded {'; '.join(dropped)}."
    yield from _describe_cleaning(study)
    if study.locked:
        yield f"Every model contained {format_names(study.locked, 12)}."
    if study.target_informed_features:
        yield f"We constructed {format_names(study.target_informed_features, 12)} after inspecting the outcome."


def _describe_target(target: Target) -> str:
    outcome_by_kind = {
        "numeric": "a number",
        "two classes": f"binary ({quote_name(target.positive_class)} against the rest)",
        "classes": f"{format_count(len(target.classes), 'unordered class', 'unordered classes')}",
        "count": "a count",
    }
    offset = f", with the logarithm of {quote_name(target.exposure.name)} as offset" if target.exposure else ""
    return f"The outcome was modelled as {outcome_by_kind[target.kind]}, by {get_family(target).model_name}{offset}."


def _describe_rows(study: Study) -> str:
    splitter, view = study.splitter, study.complete
    text = f"The {splitter.describe_rows(view)} were treated as {splitter.name_structure()}"
    dependence = splitter.get_dependence(view)
    corrections = [
        *["a Prais–Winsten transformation"] * (dependence.whitener is not None),
        *["cluster-robust variances"] * bool(dependence.clusterings),
    ]
    return f"{text}, and tests used {' and '.join(corrections)}." if corrections else f"{text}."


def _describe_cleaning(study: Study) -> Iterator[str]:
    view, cleaner, names_by_step = study.complete, study.complete.cleaner, defaultdict[str, set[str]](set)
    fence = format_number(study.settings.outlier_fence)
    for change in study.cell_changes:
        if change.cause == "gross error":
            names_by_step["Gross errors were set to missing"].add(change.column)
        if change.action == "clipped":
            names_by_step[f"Values were clipped at {fence} interquartile ranges beyond the quartiles"].add(
                change.column
            )
        elif change.action == "filled":
            fill_name = _FILL_NAMES.get(cleaner.get_missing_policy(change.column), _REGRESSION_FILL_NAME)
            names_by_step[f"Missing values were replaced by {fill_name}"].add(change.column)
    for name in study.features:
        if isinstance(variable := cleaner.get_cleaned(name).variable, Categorical):
            if variable.n_missing and variable.select_rows(view.rows).n_missing:
                names_by_step["Missing values formed a category of their own"].add(name)
            if cleaner.get_encoded_levels(variable, view.level_rows).pooled_levels:
                names_by_step["Rare categories were pooled"].add(name)
    return (f"{step} in {format_count(len(names), 'variable')}." for step, names in names_by_step.items())
