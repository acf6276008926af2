"""Detection of a column whose values identify groups of dependent rows."""

from collections.abc import Iterator, Sequence
from string.templatelib import Template

import numpy as np

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.formatting import format_names, quote_name
from featsel_core.study.splitters.column_names import get_unit_noun, is_time_name
from featsel_core.study.splitters.sample import LabelledTable
from featsel_core.study.splitters.scores import compute_autocorrelation, has_group_effect, standardize_values
from featsel_core.study.splitters.structure import MIN_GROUP_COUNT, Grouping, count_groups, encode_groups
from featsel_core.study.variables import PREFIX_LENGTH, Numeric

MIN_SHARED_FRACTION = 0.5
# An attribute is a column that is constant within each group, and has at least this many values.
MIN_ATTRIBUTE_VALUES = 10
MIN_ATTRIBUTE_COUNT = 2
# Above this autocorrelation along the sorted candidate, a column is a formula of it, such as its square.
MAX_ATTRIBUTE_SMOOTHNESS = 0.7
# Identifiers and attributes lead a table; the limits bound the work on a wide one.
MAX_SCREENED_COLUMNS = 100
MAX_VERIFIED_COLUMNS = 8


def create_grouping(table: LabelledTable, name: str, reason: Template, is_identifier: bool = True) -> Grouping:
    evidence = Diagnostic("rows_grouped", reason, columns=(name,))
    column = name if is_identifier else None
    return Grouping(encode_groups(table.source, name), name, evidence, column, get_unit_noun(name) or "group")


def find_unit_columns(table: LabelledTable, names: Sequence[str]) -> list[str]:
    """Return the columns that are named like the identifier of a unit, and within which the target is correlated."""
    named = [name for name in names if get_unit_noun(name) and _can_identify(table, name)]
    return [name for name in named[:MAX_VERIFIED_COLUMNS] if has_dependent_groups(table, name)]


def detect_named_groups(table: LabelledTable, unit_columns: Sequence[str]) -> Grouping | None:
    """Among nested units, such as pupils in schools, choose the coarsest: it keeps the others whole too."""
    counts = {name: count_groups(get_labelled_codes(table, name)) for name in unit_columns}
    if not (eligible := [name for name in unit_columns if counts[name] >= MIN_GROUP_COUNT]):
        return None
    name = min(eligible, key=counts.__getitem__)
    reason = t"{quote_name(name)} is named like an identifier, and rows that share it have similar targets"
    return create_grouping(table, name, reason)


def detect_groups_by_attributes(table: LabelledTable, names: Sequence[str]) -> Grouping | None:
    """Find a column within whose values several other columns are constant, as age and height are for a person."""
    matches = list(_screen_attributes(table, names[:MAX_SCREENED_COLUMNS]))
    # An identifier is preferred to a measurement that happens to separate the same groups.
    matches.sort(key=lambda match: not _can_identify(table, match[0]))
    for name, candidates in matches[:MAX_VERIFIED_COLUMNS]:
        if is_time_name(name) or name in table.source.find_date_columns() or not has_dependent_groups(table, name):
            continue
        attributes = [other for other in candidates[:MAX_VERIFIED_COLUMNS] if _is_attribute(table, name, other)]
        if len(attributes) >= MIN_ATTRIBUTE_COUNT:
            reason = (
                t"Rows that share {quote_name(name)} also share {format_names(attributes, 3)}, and have similar targets"
            )
            return create_grouping(table, name, reason, _can_identify(table, name))
    return None


def get_labelled_codes(table: LabelledTable, name: str) -> np.ndarray:
    return table.rows.take_values(encode_groups(table.source, name))


def has_dependent_groups(table: LabelledTable, name: str) -> bool:
    keys = np.sort(table.take_keys(name, table.sample))
    if not (keys[1:] == keys[:-1]).any():
        return False
    codes = get_labelled_codes(table, name)
    sizes = np.bincount(codes)
    if sizes[sizes > 1].sum() < MIN_SHARED_FRACTION * len(codes):
        return False
    # One dominant value among many is a default, such as 0 for "none", and no unit.
    if np.count_nonzero(sizes) >= MIN_GROUP_COUNT and sizes.max() > len(codes) / 2:
        return False
    return has_group_effect(table.score_target(np.argsort(codes, kind="stable")), np.sort(codes))


def _can_identify(table: LabelledTable, name: str) -> bool:
    if table.source.is_text_column(name):
        return True
    column = table.source.get_column(name)
    return not (isinstance(column, Numeric) and (column.is_date or (table.take_keys(name, table.sample) % 1 > 0).any()))


def _are_all_continuous(table: LabelledTable, names: Sequence[str]) -> bool:
    """Return whether the leading rows, which are cheaper than the sample, hold fractions and no shared attributes."""
    indices = np.arange(min(PREFIX_LENGTH, table.rows.count))
    keys = np.array([table.take_keys(name, indices) for name in names])
    if not (keys % 1 > 0).any(axis=1).all():
        return False
    # Rounding ties a few values, but not the same two rows in several columns.
    tie_counts = np.count_nonzero(keys[:, :, None] == keys[:, None], axis=0)
    return bool(np.triu(tie_counts, 1).max() <= MIN_ATTRIBUTE_COUNT)


def _screen_attributes(table: LabelledTable, names: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield each column with the columns that are constant within its values in the sample, if there are enough."""
    if len(names) <= MIN_ATTRIBUTE_COUNT or _are_all_continuous(table, names):
        return
    keys = np.array([table.take_keys(name, table.sample) for name in names])
    sorted_keys = np.sort(keys, axis=1)
    is_tied = sorted_keys[:, 1:] == sorted_keys[:, :-1]
    value_counts = (sorted_keys[:, 1:] > sorted_keys[:, :-1]).sum(axis=1) + 1
    tied_value_counts = (is_tied[:, 1:] > is_tied[:, :-1]).sum(axis=1) + is_tied[:, 0]
    columns = np.flatnonzero((value_counts >= MIN_ATTRIBUTE_VALUES) & (tied_value_counts >= MIN_GROUP_COUNT // 2))
    if len(columns) <= MIN_ATTRIBUTE_COUNT:
        return
    keys = keys[columns]
    orders, filled = np.argsort(keys, axis=1), np.where(np.isnan(keys), np.inf, keys)
    for column, order in zip(columns.tolist(), orders, strict=True):
        ties = np.flatnonzero(is_tied[column])
        matches = np.arange(len(columns))
        # A few pairs reject nearly every column.
        for pairs in (ties[:: 1 + len(ties) // 8], ties):
            subset = filled[matches] if len(matches) < len(columns) else filled
            matches = matches[(subset[:, order[pairs]] == subset[:, order[pairs + 1]]).all(axis=1)]
        if len(matches) > MIN_ATTRIBUTE_COUNT:
            yield names[column], [names[other] for other in columns[matches].tolist() if other != column]


def _is_attribute(table: LabelledTable, name: str, other: str) -> bool:
    keys, values = table.get_keys(name), table.get_keys(other)
    is_present = ~(np.isnan(keys) | np.isnan(values))
    order = np.flatnonzero(is_present)[np.argsort(keys[is_present], kind="stable")]
    is_first = np.diff(keys[order], prepend=-np.inf) > 0
    if is_first.sum() < MIN_GROUP_COUNT or np.diff(values[order])[~is_first[1:]].any():
        return False
    if not isinstance(table.source.get_column(name), Numeric):
        return True
    ranks = np.unique(values[order][is_first], return_inverse=True)[1]
    return compute_autocorrelation(standardize_values(ranks.astype(np.float64))) < MAX_ATTRIBUTE_SMOOTHNESS
