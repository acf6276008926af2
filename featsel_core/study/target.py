"""The target's type and its encoding as a response."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
lazy from scipy import linalg

from featsel_core.base.diagnostics import Diagnostic
from featsel_core.base.errors import InputError, create_unknown_name_error
from featsel_core.base.formatting import format_count, format_names, format_number, quote_name
from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.target_type import (
    MAX_INFERRED_CLASSES,
    MIN_ROWS_PER_CODED_CLASS,
    detect_class_codes,
    explain_class_labels,
    is_count_like,
)
from featsel_core.study.variables import Categorical, Numeric, Variable

MAX_CLASSES = 100
# Above this, consecutive integers are not representable.
MAX_COUNT = 2.0**53


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    # "two classes" includes an explicit positive class against the rest; "classes" models three or more together.
    kind: Literal["numeric", "two classes", "classes", "count"]
    # The display name of the response: `price`, `log(price)` or `Churn = Yes`.
    label: str
    # On the eligible rows: the number, the count, the class code, or 1 for the positive class and 0 for the rest.
    response: Numeric
    # The classes, or the numeric values before any log transform.
    variable: Variable
    positive_class: str | None
    key: Hashable
    # The exposure of a count target, on the eligible rows.
    exposure: Numeric | None = None
    # What was assumed about the target.
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether the response is a quantity, as a count is too."""
        return self.kind in ("numeric", "count")

    @property
    def classes(self) -> tuple[str, ...]:
        return self.variable.levels if isinstance(self.variable, Categorical) else ()

    @property
    def contrasts(self) -> np.ndarray:
        """The (K − 1) × K orthonormal contrasts that encode the kind "classes" for least squares."""
        return linalg.helmert(len(self.classes))


def resolve_target(cleaner: ColumnCleaner, feature_names: Sequence[str]) -> Target:
    """Resolve `settings.target_type`. `feature_names` are the columns that test the order of integer codes."""
    settings, name = cleaner.settings, cleaner.settings.target
    assert name is not None
    variable, key = cleaner.get_original(name), cleaner.get_original_key(name)
    if not variable.has_variance():
        raise InputError(
            f"The target {quote_name(name)} has the same value in every row.", "Choose a column that varies."
        )
    if settings.exposure is not None and settings.target_type != "count":
        raise InputError(
            f"The exposure {quote_name(settings.exposure)} applies only to a count target.",
            "Set the target type to “count”, or remove the exposure.",
        )
    is_auto = settings.target_type == "auto"
    if settings.target_type == "classes" or (
        is_auto
        and (
            isinstance(variable, Categorical)
            or name in settings.categorical
            or variable.find_distinct_values(2) is not None
        )
    ):
        return _create_class_target(variable.to_categorical(), settings, key)
    if isinstance(variable, Categorical):
        raise InputError(
            f"The target {quote_name(name)} holds labels, so its type cannot be “{settings.target_type}”.",
            "Set the target type to “auto” or “classes”.",
        )
    if variable.is_date:
        raise InputError(f"The target {quote_name(name)} holds dates.", "Choose a column of numbers or classes.")
    if is_auto and not settings.log_target and (evidence := explain_class_labels(variable, cleaner, feature_names)):
        target = _create_class_target(variable.to_categorical(), settings, key)
        message = (
            t"{quote_name(name)} holds integers but is read as {len(target.classes)} classes, because {evidence}. "
            t"The target type “numeric” overrides this."
        )
        return replace(
            target, diagnostics=(Diagnostic("classes_assumed", message, columns=(name,)), *target.diagnostics)
        )
    if settings.positive_class is not None:
        raise InputError(
            f"The target {quote_name(name)} is numeric, so it has no positive class.",
            "Set the target type to “classes” to choose one.",
        )
    if settings.target_type == "count":
        return _create_count_target(variable, cleaner, key)
    label, response = _apply_logarithm(variable) if settings.log_target else (name, variable)
    diagnostics = cleaner.source.cache.get_or_compute(
        "target diagnostics", (key, label, is_auto), lambda: _describe_numeric_target(variable, label, is_auto)
    )
    return Target(name, "numeric", label, response, variable, None, (key, label), diagnostics=diagnostics)


def _apply_logarithm(variable: Numeric) -> tuple[str, Numeric]:
    minimum = float(variable.values.min())
    if minimum < 0:
        raise InputError(
            f"The target {quote_name(variable.name)} has the minimum {format_number(minimum)}, "
            "and a negative number has no logarithm.",
            "Turn the logarithm off, or filter those rows out.",
        )
    if minimum == 0:
        return f"log(1 + {variable.name})", variable.replace_values(np.log1p(variable.values))
    return f"log({variable.name})", variable.replace_values(np.log(variable.values))


def _describe_numeric_target(variable: Numeric, label: str, is_auto: bool) -> tuple[Diagnostic, ...]:
    name = variable.name
    if label != name:
        code, message = "target_transformed", t"The models predict {label}, so their errors are on that scale."
    elif is_auto and is_count_like(variable):
        code = "count_suggested"
        message = (
            t"{quote_name(name)} is read as a number, but it looks like a count. "
            t"The target type “count” fits Poisson regression instead, with an optional exposure."
        )
    elif is_auto and (codes := detect_class_codes(variable, MAX_INFERRED_CLASSES)) is not None:
        code = "numeric_assumed"
        message = (
            t"{quote_name(name)} has only {len(codes)} different integers and is read as a number. "
            t"If they are labels, set the target type to “classes”."
        )
    else:
        return ()
    return (Diagnostic(code, message, columns=(name,)),)


def _create_count_target(variable: Numeric, cleaner: ColumnCleaner, key: Hashable) -> Target:
    name, values, exposure_name = variable.name, variable.values, cleaner.settings.exposure
    if cleaner.settings.log_target:
        raise InputError(
            f"The target {quote_name(name)} is a count, whose model already has a log link.", "Turn the logarithm off."
        )
    _check_rows(
        (values >= 0) & (values <= MAX_COUNT) & (values == values.round()),
        variable,
        cleaner,
        "A count must be a non-negative integer",
        "Correct or filter out those rows, or set the target type to “numeric”.",
    )
    if exposure_name is None:
        return Target(name, "count", name, variable, variable, None, (key, "count", None))
    exposure = cleaner.get_original(exposure_name)
    if isinstance(exposure, Categorical) or exposure.is_date:
        raise InputError(
            f"The exposure {quote_name(exposure_name)} does not hold numbers.",
            "Choose a column of positive amounts, such as the time at risk.",
        )
    _check_rows(
        exposure.values > 0, exposure, cleaner, "An exposure must be positive", "Correct or filter out those rows."
    )
    target_key = key, "count", cleaner.get_original_key(exposure_name)
    return Target(name, "count", name, variable, variable, None, target_key, exposure)


def _check_rows(is_valid: np.ndarray, variable: Numeric, cleaner: ColumnCleaner, rule: str, remedy: str) -> None:
    """Raise InputError for the first invalid row. Rows are numbered from 1 in the whole table."""
    if len(invalid := np.flatnonzero(~is_valid)):
        row_number = cleaner.rows.take_values(np.arange(cleaner.source.n_rows))[invalid[0]] + 1
        others = f", the first of {len(invalid):,} such rows" if len(invalid) > 1 else ""
        value = f"{variable.values[invalid[0]]:.10g}"
        raise InputError(f"{rule}, but {quote_name(variable.name)} is {value} in row {row_number}{others}.", remedy)


def _create_class_target(variable: Categorical, settings: PrepareSettings, key: Hashable) -> Target:
    name, counts = variable.name, variable.count_levels()
    present_codes = np.flatnonzero(counts)
    if len(present_codes) > MAX_CLASSES or (len(present_codes) > 2 and counts.max() == 1):
        raise InputError(
            f"The target {quote_name(name)} has {format_count(len(present_codes), 'different value')} in "
            f"{format_count(len(variable.codes), 'row')}, too many for classes (at most {MAX_CLASSES}, and they must "
            "repeat).",
            "Choose a column of numbers or one with fewer classes.",
        )
    if settings.log_target:
        raise InputError(
            f"The target {quote_name(name)} holds classes, which have no logarithm.", "Turn the logarithm off."
        )
    levels = tuple(variable.levels[code] for code in present_codes)
    classes = Categorical(name, (np.cumsum(counts > 0, dtype=np.int32) - 1)[variable.codes], levels)
    if settings.positive_class is None and len(levels) > 2:
        response, diagnostics = Numeric.from_values(name, classes.codes.astype(np.float64)), _find_rare_classes(classes)
        return Target(name, "classes", name, response, classes, None, (key, "classes", None), diagnostics=diagnostics)
    positive_class = levels[-1] if settings.positive_class is None else settings.positive_class
    if positive_class not in levels:
        raise create_unknown_name_error(positive_class, levels, "class")
    response = Numeric.from_values(name, (classes.codes == levels.index(positive_class)).astype(np.float64))
    message = (
        t"{quote_name(name)} has {len(levels)} classes; models take {quote_name(positive_class)} against the rest. "
        t"Without a positive class they take all classes together."
    )
    return Target(
        name,
        "two classes",
        f"{name} = {positive_class}",
        response,
        classes,
        positive_class,
        (key, "two classes", positive_class),
        diagnostics=(Diagnostic("one_vs_rest", message, columns=(name,)),) if len(levels) > 2 else (),
    )


def _find_rare_classes(classes: Categorical) -> tuple[Diagnostic, ...]:
    rare_codes = np.flatnonzero(classes.count_levels() < MIN_ROWS_PER_CODED_CLASS)
    if not len(rare_codes):
        return ()
    message = (
        t"{quote_name(classes.name)} has fewer than {MIN_ROWS_PER_CODED_CLASS} rows of "
        t"{format_names(classes.levels[code] for code in rare_codes):cell}. Such a class stays in the models, but a "
        t"column can be selected for those rows alone; filter it out if it is an error."
    )
    return (Diagnostic("rare_classes", message, "warning", (classes.name,)),)
