"""The rules that set columns aside."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched, chain

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import format_count, format_percent
from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.source import Source
from featsel_core.study.variables import PREFIX_LENGTH, Categorical, Numeric
from featsel_core.study.view import View

MAX_LEVELS = 50
MIN_IDENTIFIER_DISTINCT_FRACTION = 0.9
# The number of leading rows of a long text column that are tested before the whole column is encoded.
PREFIX_ROWS = 256
# On shorter columns the interpreter's overhead dominates, and threads add to it.
MIN_PARALLEL_ROWS = 400_000
BATCH_CELLS = 1_000_000

_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+")
_ENTITY_NOUNS = (
    "account|booking|card|case|claim|client|contract|cust|customer|emp|employee|invoice|item|loan|member|order|part"
    "|participant|passenger|patient|person|phone|policy|product|record|ref|reference|respondent|roll|row|sample|serial"
    "|student|subject|ticket|transaction|user"
)
# "no" and "number" also name counts and nitric oxide, so they mark an identifier only after an entity noun.
_IDENTIFIER_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|key)|id .*|(.* )?({_ENTITY_NOUNS}) ?(id|no|nr|num|number|code)"
    r"|index|idx|row|rownames|.*번호"
)
_PLACEHOLDER_NAMES = ("", "Unnamed: 0")


@dataclass(frozen=True, eq=False)
class SetAsideReason(Diagnostic):
    """Why a column is no feature.

    `code` is "excluded", "exposure", "group", "empty", "date", "mostly_missing", "constant", "identifier" or
    "high_cardinality".
    """

    # A short form of `message`, for a table cell.
    label: str = field(kw_only=True)


def _create_reason(code: str, name: str, label: str, detail: str = "") -> SetAsideReason:
    return SetAsideReason(code, t"{label}{detail}", columns=(name,), label=label)


def normalize_name(name: str) -> str:
    """Convert both `PassengerId` and `passenger_id` to "passenger id"."""
    return _WORD_BOUNDARY.sub(" ", name).strip().lower()


def is_mostly_missing(cleaner: ColumnCleaner, name: str) -> bool:
    """Return whether over half of a column is missing, with neither a column policy nor `missing="zero"`."""
    if cleaner.get_original(name).n_missing <= cleaner.rows.count / 2:
        return False
    return cleaner.column_policies.get(name, "auto") == "auto" and cleaner.get_missing_policy(name) != "zero"


def collect_set_aside_reasons(cleaner: ColumnCleaner) -> dict[str, SetAsideReason]:
    """Return the reason for each column that is excluded or set aside, in table order."""
    settings = cleaner.settings
    exempt_names, excluded_names = {settings.target, *settings.include, *settings.lock}, set(settings.exclude)
    names = [name for name in cleaner.names if name not in exempt_names]

    def find_reasons(batch: Sequence[str], _context: ExecutionContext) -> list[SetAsideReason | None]:
        return [
            _create_reason("excluded", name, "excluded by you")
            if name in excluded_names
            else find_set_aside_reason(cleaner, name)
            for name in batch
        ]

    # This is the first pass over each column's values.
    batches = list(batched(names, BATCH_CELLS // cleaner.rows.count + 1, strict=False))
    max_workers = None if cleaner.rows.count >= MIN_PARALLEL_ROWS else 1
    results = DEFAULT_CONTEXT.map_parallel(find_reasons, batches, max_workers=max_workers)
    reasons = dict(zip(names, chain.from_iterable(results), strict=True))
    if settings.exposure is not None:
        reasons[settings.exposure] = _create_reason("exposure", settings.exposure, "the exposure")
    if isinstance(settings.group_by, str):
        reasons[settings.group_by] = create_group_reason(settings.group_by)
    return {name: reason for name, reason in reasons.items() if reason is not None}


def create_group_reason(name: str) -> SetAsideReason:
    return _create_reason("group", name, "the group column", " (rows that share a value are not independent)")


def find_set_aside_reason(cleaner: ColumnCleaner, name: str) -> SetAsideReason | None:
    source = cleaner.source
    if source.is_text_column(name) and _has_distinct_prefix(cleaner, name):
        if _IDENTIFIER_NAME.fullmatch(normalize_name(name)) or name in _PLACEHOLDER_NAMES:
            return _create_reason("identifier", name, "an identifier", " (text that seldom repeats)")
        label = f"text with more than {MAX_LEVELS} levels"
        return _create_reason("high_cardinality", name, label, ", too many to learn from")
    variable, n_rows = cleaner.get_cleaned(name).variable, cleaner.rows.count
    if variable.n_missing == n_rows:
        return _create_reason("empty", name, "empty")
    if isinstance(variable, Numeric):
        if variable.is_date:
            detail = "; its parts, such as month and weekday, can be added as features"
            return _create_reason("date", name, "a date", detail)
        if is_mostly_missing(cleaner, name):
            label = f"{format_percent(cleaner.get_original(name).n_missing / n_rows)} missing"
            return _create_reason("mostly_missing", name, label, "; say what a blank means to use it")
    if not variable.has_variance():
        return _create_reason("constant", name, "constant")
    if name in cleaner.settings.categorical:
        return None
    if name in source and (
        rule := source.cache_per_column("identifier", name, lambda: _match_identifier(source, name))
    ):
        return _create_reason("identifier", name, "an identifier", f" ({rule})")
    if isinstance(variable, Categorical):
        n_levels = int(np.count_nonzero(variable.count_levels()))
        if n_levels > MAX_LEVELS or n_levels > max(n_rows / 2, 2):
            label = f"text with {format_count(n_levels, 'level')} in {format_count(n_rows, 'row')}"
            return _create_reason("high_cardinality", name, label, ", too many to learn from")
    return None


def find_constant_reason(view: View, name: str) -> SetAsideReason | None:
    """Detect a column that varies in the table but is constant after rows are dropped and levels pooled."""
    variable, cause = view.cleaner.get_cleaned(name).variable, "on the rows that are kept"
    if isinstance(variable, Categorical):
        encoded = view.cleaner.get_encoded_levels(variable, view.level_rows)
        if len(encoded.levels) > 1:
            return None
        if encoded.pooled_levels:
            cause = "once its rare levels are pooled"
    elif view.rows.indices is None:
        return None
    else:
        prefix = variable.values[view.rows.indices[:PREFIX_LENGTH]]
        if np.fmin.reduce(prefix) < np.fmax.reduce(prefix) or variable.select_rows(view.rows).has_variance():
            return None
    return SetAsideReason("constant", t"constant {cause}", columns=(name,), label="nearly constant")


def _has_distinct_prefix(cleaner: ColumnCleaner, name: str) -> bool:
    """Test the first PREFIX_ROWS values, because sorting the levels of a high-cardinality column is slow."""
    rows = cleaner.rows
    if rows.count < 4 * PREFIX_ROWS or name in cleaner.settings.categorical:
        return False

    def test_prefix() -> bool:
        prefix = slice(PREFIX_ROWS) if rows.indices is None else rows.indices[:PREFIX_ROWS]
        distinct_count = len(cleaner.source.get_series(name).array[prefix].unique())
        return distinct_count >= MIN_IDENTIFIER_DISTINCT_FRACTION * PREFIX_ROWS

    return cleaner.source.cache_per_column("distinct prefix", (name, rows.key), test_prefix)


def _match_identifier(source: Source, name: str) -> str | None:
    """Return the description of the first identifier rule that the column matches."""
    variable = source.get_column(name)
    if isinstance(variable, Numeric) and _is_row_counter(variable.values):
        return "it counts the rows"
    if name == source.names[0] and name in _PLACEHOLDER_NAMES and _compute_distinct_fraction(source, name) == 1:
        return "an unnamed first column with a different value in each row"
    if not _IDENTIFIER_NAME.fullmatch(normalize_name(name)):
        return None
    is_discrete = isinstance(variable, Categorical) or not (variable.present_values % 1).any()
    if is_discrete and _compute_distinct_fraction(source, name) >= MIN_IDENTIFIER_DISTINCT_FRACTION:
        return "named like one, with a different value in nearly every row"
    return None


def _is_row_counter(values: np.ndarray) -> bool:
    first = values[0]
    return first in (0, 1) and values[-1] == first + len(values) - 1 and bool((np.diff(values) == 1).all())


def _compute_distinct_fraction(source: Source, name: str) -> float:
    variable = source.get_column(name)
    # Counted on the original series, because distinct integers above 2**53 can round to the same float.
    n_distinct = len(variable.levels) if isinstance(variable, Categorical) else source.get_series(name).nunique()
    return n_distinct / (source.n_rows - variable.n_missing)
