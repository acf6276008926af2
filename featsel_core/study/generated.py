"""Generated columns: derived features, date parts and missing indicators."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import quote_name
from featsel_core.study.settings import Derived, Operator, PrepareSettings
from featsel_core.study.source import Source
from featsel_core.study.variables import Categorical, Numeric, Variable

OPERATIONS: Mapping[Operator, np.ufunc] = frozendict({"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide})

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# Each part's extractor and levels. Cyclic parts are categorical, because their effect is not linear.
_DATE_PARTS: Mapping[str, tuple[Callable[[pd.DatetimeIndex], pd.Index], tuple[str, ...] | None]] = frozendict(
    year=(lambda dates: dates.year, None),
    month=(lambda dates: dates.month - 1, _MONTHS),
    weekday=(lambda dates: dates.day_of_week, _WEEKDAYS),
    hour=(lambda dates: dates.hour, tuple(map(str, range(24)))),
)


@dataclass(frozen=True)
class DatePart:
    column: str
    part: str

    def compute_variable(self, name: str, dates: Numeric) -> Variable:
        extract_part, levels = _DATE_PARTS[self.part]
        values = extract_part(dates.to_dates()).to_numpy(np.float64)
        if levels is None:
            return Numeric.from_values(name, values)
        return Categorical(name, np.nan_to_num(values, nan=-1).astype(np.int32), levels)


@dataclass(frozen=True)
class MissingIndicator:
    column: str


type GeneratedColumn = DatePart | MissingIndicator | Derived


def compute_missing_mask(original: Variable, cleaned: Variable) -> np.ndarray:
    """`original` has the blanks, even those that a constant fills, and `cleaned` adds the gross errors."""
    return original.missing_mask | cleaned.missing_mask


def compute_generated_column(
    name: str,
    definition: GeneratedColumn,
    get_original: Callable[[str], Variable],
    get_cleaned: Callable[[str], Variable],
) -> Variable:
    if isinstance(definition, MissingIndicator):
        mask = compute_missing_mask(get_original(definition.column), get_cleaned(definition.column))
        return Categorical(name, mask.astype(np.int32), ("no", "yes"))
    if isinstance(definition, DatePart):
        dates = get_original(definition.column)
        assert isinstance(dates, Numeric)
        return definition.compute_variable(name, dates)
    operands = []
    for operand in map(get_cleaned, (definition.left, definition.right)):
        if isinstance(operand, Categorical):
            raise InputError(
                f"{quote_name(name)} needs numbers, but {quote_name(operand.name)} is categorical.",
                "Remove that feature.",
            )
        operands.append(operand.values)
    return Numeric.from_values(name, apply_operator(operands[0], definition.op, operands[1]))


def find_dependent_features(features: Mapping[str, Derived], names: Iterable[str]) -> list[str]:
    """Return the names in `features`, such as `study.derived`, that depend, even indirectly, on `names`."""
    inputs, dependent_names = set(names), []
    for name, feature in features.items():
        if feature.left in inputs or feature.right in inputs:
            inputs.add(name)
            dependent_names.append(name)
    return dependent_names


def apply_operator(left: np.ndarray, op: Operator, right: np.ndarray) -> np.ndarray:
    """Return `left op right`, with NaN where a denominator is zero or the result overflows."""
    with np.errstate(all="ignore"):
        values = OPERATIONS[op](left, right)
    values[np.isinf(values)] = np.nan
    return values


def make_unique_name(name: str, *used_names: Container[str]) -> str:
    while any(name in names for names in used_names):
        name += " (derived)"
    return name


def get_generated_columns(source: Source, settings: PrepareSettings) -> dict[str, GeneratedColumn]:
    """Return the definition of each generated column, under a name that no other column has."""
    definitions: dict[str, GeneratedColumn] = {}

    def add_column(name: str, definition: GeneratedColumn) -> None:
        definitions[make_unique_name(name, source, definitions)] = definition

    for column in settings.date_parts:
        dates = source.get_column(column)
        if not (isinstance(dates, Numeric) and dates.is_date):
            raise InputError(f"{quote_name(column)} does not hold dates, so it has no parts.", "Choose a date column.")
        for part in _DATE_PARTS:
            if part != "hour" or (dates.present_values % 1).any():
                add_column(f"{column} ({part})", DatePart(column, part))
    for column in settings.missing_indicators:
        source.check_column(column)
        if column == settings.target:
            raise InputError(
                f"The target {quote_name(column)} cannot have a missing indicator: rows without a target are dropped.",
                "Remove it from missing_indicators.",
            )
        add_column(f"{column} (missing)", MissingIndicator(column))
    for feature in settings.derived:
        for operand in (feature.left, feature.right):
            if operand == settings.target:
                raise InputError(
                    f"{quote_name(feature.formula)} is computed from the target, so it would leak the target.",
                    "Remove it.",
                )
            if operand not in definitions:
                source.check_column(operand)
        add_column(feature.formula, feature)
    return definitions
