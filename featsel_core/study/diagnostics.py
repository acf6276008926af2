"""Diagnostics that report how a study cleaned and split its table."""

from collections.abc import Callable, Mapping
from functools import partial
from string.templatelib import Template

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.study.cleaning import get_missing_codes
from featsel_core.study.levels import MISSING_LEVEL
from featsel_core.study.settings import Derived
from featsel_core.study.variables import Categorical, Numeric
from featsel_core.study.view import View

# If a cleaning step affects more columns than this, one diagnostic reports them all.
MAX_COLUMN_NOTES = 8
MAX_LISTED_CELLS = 3


def build_cleaning_diagnostics(
    view: View,
    features: list[str],
    dropped_counts: Mapping[str, int],
    target_error_indices: np.ndarray,
    informative_missing: list[str],
) -> list[Diagnostic]:
    diagnostics = [
        Diagnostic("rows_dropped", t"Dropped {format_count(count, 'row')} {reason}.")
        for reason, count in dropped_counts.items()
    ]
    if len(target_error_indices):
        message = _describe_error_cells(view, view.target.name, target_error_indices)
        diagnostics.insert(0, Diagnostic("gross_errors_masked", message, columns=(view.target.name,)))
    for code, summary, describe_step in _CLEANING_STEPS:
        messages = {name: text for name in features if (text := describe_step(view, name)) is not None}
        diagnostics += _build_step_diagnostics(code, summary, list(messages), messages.__getitem__)
        if describe_step is _describe_imputation:
            diagnostics += _build_regression_diagnostics(view, features)
    if names := informative_missing:
        message = (
            t"Being missing in {format_names(names, conjunction='or')} predicts the target; "
            t"a missing indicator (missing_indicators) makes that a feature."
        )
        diagnostics.append(Diagnostic("informative_missing", message, columns=tuple(names)))
    return [*diagnostics, *view.target.diagnostics, *view.splitter.describe_split(view.cleaner.settings)]


def _build_step_diagnostics(
    code: str, summary: str, names: list[str], describe: Callable[[str], Template]
) -> list[Diagnostic]:
    if len(names) <= MAX_COLUMN_NOTES:
        return [Diagnostic(code, describe(name), columns=(name,)) for name in names]
    return [
        Diagnostic(
            code, t"{summary} {format_count(len(names), 'column')}: {format_names(names)}.", columns=tuple(names)
        )
    ]


def _build_regression_diagnostics(view: View, features: list[str]) -> list[Diagnostic]:
    """Separate from _CLEANING_STEPS, because only the notes on single columns need the fitted models."""
    names = [name for name in features if view.is_numeric(name) and view.imputer and view.imputer.get_fill_key(name)]
    summary = "Filled missing values by regression in"
    return _build_step_diagnostics("missing_values_filled", summary, names, partial(_describe_regression_fill, view))


def _describe_missing_codes(view: View, name: str) -> Template | None:
    cleaner = view.cleaner
    codes = get_missing_codes(cleaner.settings, name)
    if not codes or name not in cleaner.source:
        return None
    count = cleaner.get_original(name).n_missing - cleaner.source.get_column(name).select_rows(cleaner.rows).n_missing
    code_text = " or ".join(f"{code:.15g}" for code in codes)
    return t"Read {code_text} as missing in {format_count(count, 'row')} of {quote_name(name)}." if count else None


def _describe_gross_errors(view: View, name: str) -> Template | None:
    cleaner = view.cleaner
    if (indices := cleaner.get_cleaned(name).outlier_indices) is None or cleaner.settings.outliers != "auto":
        return None
    return _describe_error_cells(view, name, indices if cleaner.rows.indices is None else cleaner.rows.indices[indices])


def _describe_error_cells(view: View, name: str, table_indices: np.ndarray) -> Template:
    source, listed_indices = view.cleaner.source, table_indices[:MAX_LISTED_CELLS]
    variable = source.get_column(name)
    assert isinstance(variable, Numeric)
    cells = [f"{variable.values[index]:,.10g} in row {source.frame.index[index]}" for index in listed_indices]
    if unlisted_count := len(table_indices) - len(cells):
        cells.append(f"and {unlisted_count:,} more")
    return (
        t"Read {format_count(len(table_indices), 'value')} of {quote_name(name)} as missing, "
        t"far beyond all the others: {'; '.join(cells):cell}. Setting outliers to “keep” undoes this."
    )


def _describe_clipping(view: View, name: str) -> Template | None:
    outlier_indices, settings = view.cleaner.get_cleaned(name).outlier_indices, view.cleaner.settings
    if outlier_indices is None or settings.outliers != "clip":
        return None
    return (
        t"Clipped {format_count(len(outlier_indices), 'value')} of {quote_name(name)} to "
        t"{format_number(settings.outlier_fence)} interquartile ranges beyond the quartiles."
    )


def _describe_imputation(view: View, name: str) -> Template | None:
    cleaned, policy = view.cleaner.get_cleaned(name), view.cleaner.get_missing_policy(name)
    if not cleaned.n_filled:
        return None
    fill_text = "0" if policy == "zero" else f"the {policy}, {format_number(cleaned.fill_value)}"
    return t"Filled {format_count(cleaned.n_filled, 'missing value')} of {quote_name(name)} with {fill_text}."


def _describe_regression_fill(view: View, name: str) -> Template:
    assert view.imputer is not None
    count = view.cleaner.get_cleaned(name).variable.select_rows(view.rows).n_missing
    if isinstance(view.cleaner.generated.get(name), Derived):
        fill_text = "its formula on the filled operands, or its mean where that is undefined"
    elif predictors := (model := view.imputer.get_model(name)).predictors:
        fill_text = f"its regression on {format_names(dict.fromkeys(predictor.name for predictor in predictors), 4)}"
    else:
        fill_text = f"the mean, {format_number(model.means[-1])}, since no other feature predicts it"
    return t"Filled {format_count(count, 'missing value')} of {quote_name(name)} with {fill_text}."


def _describe_missing_level(view: View, name: str) -> Template | None:
    variable = view.cleaner.get_cleaned(name).variable
    if isinstance(variable, Categorical) and (count := variable.select_rows(view.rows).n_missing):
        return t"{quote_name(name)} is blank in {format_count(count, 'row')}; a blank is the level {MISSING_LEVEL}."
    return None


def _describe_pooling(view: View, name: str) -> Template | None:
    variable = view.cleaner.get_cleaned(name).variable
    if isinstance(variable, Numeric):
        return None
    encoded = view.cleaner.get_encoded_levels(variable, view.level_rows)
    if not encoded.pooled_levels:
        return None
    # A rare level can identify an individual row, so it is marked for redaction.
    return (
        t"Pooled {format_count(len(encoded.pooled_levels), 'rare level')} of {quote_name(name)} into "
        t"{quote_name(encoded.pooled_into)}: {format_names(encoded.pooled_levels, 4):cell}."
    )


# The code, the prefix of the message for many columns, and the message for one column.
_CLEANING_STEPS: tuple[tuple[str, str, Callable[[View, str], Template | None]], ...] = (
    ("missing_codes_masked", "Read codes as missing in", _describe_missing_codes),
    ("gross_errors_masked", "Read gross errors as missing in", _describe_gross_errors),
    ("outliers_clipped", "Clipped outliers in", _describe_clipping),
    ("missing_values_filled", "Filled missing values in", _describe_imputation),
    ("missing_level_added", f"Blanks are the level {MISSING_LEVEL} in", _describe_missing_level),
    ("rare_levels_pooled", "Pooled rare levels in", _describe_pooling),
)
