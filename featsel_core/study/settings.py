"""The settings of `prepare`: the target, the column roles, the cleaning and the split."""

import re
from collections.abc import Hashable, Mapping
from numbers import Integral, Real
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from featsel_core.base.errors import InputError
from featsel_core.base.settings import BaseSettings

MissingPolicy = Literal["auto", "drop", "regression", "mean", "median", "zero"]
OutlierPolicy = Literal["auto", "keep", "clip", "drop"]
TargetType = Literal["auto", "numeric", "classes", "count"]
Operator = Literal["+", "-", "*", "/"]

OPERATOR_SYMBOLS: Mapping[Operator, str] = frozendict({"+": "+", "-": "−", "*": "×", "/": "÷"})
_INNERMOST_PARENTHESES = re.compile(r"\([^()]*\)")
# For each operator, the operators that need parentheses in its left and in its right operand.
_WEAKER_OPERATORS: Mapping[Operator, tuple[str, str]] = frozendict(
    {"+": ("", ""), "-": ("", "+−"), "*": ("+−", "+−"), "/": ("+−", "+−×÷")}
)


def format_level(value: object) -> str:
    """Return the label of a class or level; 1, 1.0 and "1" have the same label."""
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        return str(int(number)) if number.is_integer() and abs(number) < 1e16 else str(value)
    return str(value)


def _coerce_name(label: Any) -> Any:
    """Convert a column label of any type to its string form."""
    return label if label is None or isinstance(label, bool) else str(label)


def _coerce_names(names: Any) -> Any:
    if isinstance(names, str):
        return (names,)
    if isinstance(names, set | frozenset):
        # A set's order changes with the hash seed.
        names = sorted(map(str, names))
    return tuple(dict.fromkeys(map(str, names))) if hasattr(names, "__iter__") else names


def _coerce_pairs(value: Any) -> Any:
    return tuple(value.items()) if isinstance(value, Mapping) else value


def _coerce_sequence(values: Any) -> Any:
    return (values,) if isinstance(values, str | Real) else values


def _coerce_keys(value: Any) -> Any:
    """Pydantic passes a nested mapping to `__init__` as keyword arguments, which must be strings."""
    return {str(key): item for key, item in value.items()} if isinstance(value, Mapping) else value


def _coerce_bound(value: Any) -> Any:
    return value.isoformat() if hasattr(value, "isoformat") else value


Name = Annotated[str, BeforeValidator(_coerce_name)]
Codes = Annotated[tuple[float, ...], BeforeValidator(_coerce_sequence)]
Names = Annotated[tuple[str, ...], BeforeValidator(_coerce_names)]
Level = Annotated[str, BeforeValidator(format_level)]
Bound = Annotated[float | str | None, BeforeValidator(_coerce_bound)]


class RowFilter(BaseSettings):
    """Keep the rows whose `column` is in `values` and in the range `low` to `high` (numbers or ISO dates)."""

    column: Name
    values: Annotated[tuple[Level, ...] | None, BeforeValidator(_coerce_sequence)] = None
    low: Bound = None
    high: Bound = None


class Derived(BaseSettings):
    """The feature `left op right`. `saw_target` is True if it was selected using the target."""

    left: Name
    op: Operator
    right: Name
    saw_target: bool = False

    @model_validator(mode="before")
    @classmethod
    def _parse_triple(cls, data: Any) -> Any:
        return dict(zip(cls.model_fields, data, strict=False)) if isinstance(data, tuple | list) else data

    @property
    def formula(self) -> str:
        left, right = map(_parenthesize_operand, (self.left, self.right), _WEAKER_OPERATORS[self.op], strict=True)
        return f"{left} {OPERATOR_SYMBOLS[self.op]} {right}"

    @property
    def key(self) -> Hashable:
        """Equal for features with the same values, such as a × b and b × a."""
        return self.op, *(sorted if self.op in "+*" else list)((self.left, self.right))


def _parenthesize_operand(operand: str, symbols: str) -> str:
    """Parenthesise `operand` if it has one of the operators `symbols` outside all parentheses."""
    top_level, replaced_count = operand, 1
    while replaced_count:
        top_level, replaced_count = _INNERMOST_PARENTHESES.subn("_", top_level)
    return f"({operand})" if any(f" {symbol} " in top_level for symbol in symbols) else operand


def _merge_duplicate_features(features: tuple[Derived, ...]) -> tuple[Derived, ...]:
    """Keep the first feature of each key; it saw the target if any duplicate did."""
    merged: dict[Hashable, Derived] = {}
    for feature in features:
        first = merged.setdefault(feature.key, feature)
        if feature.saw_target and not first.saw_target:
            merged[feature.key] = first.replace(saw_target=True)
    return tuple(merged.values())


class PrepareSettings(BaseSettings):
    target: Name | None = None
    target_type: TargetType = "auto"
    # The column whose logarithm is the offset of a count target.
    exposure: Name | None = None
    positive_class: Level | None = None
    log_target: bool = False
    exclude: Names = ()
    include: Names = ()
    categorical: Names = ()
    lock: Names = ()
    pool_rare: bool = True
    missing: MissingPolicy = "auto"
    missing_by_column: Annotated[tuple[tuple[Name, MissingPolicy], ...], BeforeValidator(_coerce_pairs)] = ()
    missing_codes: Codes = ()
    missing_codes_by_column: Annotated[tuple[tuple[Name, Codes], ...], BeforeValidator(_coerce_pairs)] = ()
    # Each named column adds a feature that marks its missing values.
    missing_indicators: Names = ()
    filters: tuple[Annotated[RowFilter, BeforeValidator(_coerce_keys)], ...] = ()
    outliers: OutlierPolicy = "auto"
    # In interquartile ranges beyond the quartiles; 3 is Tukey's "far out".
    outlier_fence: Annotated[float, Field(gt=0)] = 3.0
    date_parts: Names = ()
    derived: Annotated[
        tuple[Annotated[Derived, BeforeValidator(_coerce_keys)], ...], AfterValidator(_merge_duplicate_features)
    ] = ()
    # None detects an order in time; True declares that the table is in time order; False turns detection off.
    order_by: Annotated[StrictBool | str | None, BeforeValidator(_coerce_name)] = None
    # None detects a column that identifies groups of dependent rows; False treats the rows as ungrouped.
    group_by: Annotated[Literal[False] | str | None, BeforeValidator(_coerce_name)] = None
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="before")
    @classmethod
    def _move_mappings_to_by_column(cls, data: Any) -> Any:
        for setting in ("missing", "missing_codes"):
            if isinstance(data, dict) and isinstance(data.get(setting), Mapping):
                data = dict(data)
                data[f"{setting}_by_column"] = data.pop(setting)
        return data

    @model_validator(mode="after")
    def _check_roles(self) -> Self:
        excluded = set(self.exclude)
        for name in (*self.lock, *self.include):
            if name in excluded:
                raise InputError(f"“{name}” is both excluded and locked or included.", "Give it one role.")
            if name == self.target:
                raise InputError(
                    f"“{name}” is the target, so it cannot be a feature too.", "Do not lock or include it."
                )
        for role, column in (("exposure", self.exposure), ("group column", self.group_by)):
            if isinstance(column, str) and column == self.target:
                raise InputError(f"“{column}” is the target, so it cannot be the {role} too.", "Choose another column.")
            if column in (*self.lock, *self.include):
                raise InputError(
                    f"“{column}” is the {role}, so it cannot be a feature too.", "Do not lock or include it."
                )
        return self
