"""The partition of the rows into classes: the target's levels, or a numeric target binarised at a quantile."""

import math
import sys
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_names, format_number, format_percent, quote_name
from featsel_core.methods.separation.settings import SeparationSettings
from featsel_core.study.generated import apply_operator
from featsel_core.study.target import MAX_CLASSES, Target
from featsel_core.study.target_type import detect_class_codes
from featsel_core.study.variables import Categorical, Numeric, Variable
from featsel_core.study.view import View

MIN_CLASS_ROWS = 5


@dataclass(frozen=True, eq=False)
class ClassPartition:
    key: Hashable
    # The name of the target, or the formula of its rate. Every label starts with it, followed by an operator.
    outcome_name: str
    # A name is the target's level, such as `Yes`; its label is `Churn = Yes`.
    names: tuple[str, ...]
    labels: tuple[str, ...]
    codes: np.ndarray
    row_indices: tuple[np.ndarray, ...]
    # The classes that are compared one-versus-rest. For a binary target, only the positive class.
    compared_codes: tuple[int, ...]
    # For a binarised target, the smallest value of the upper class.
    cutoff: float | None = None

    @property
    def is_binarized(self) -> bool:
        return self.cutoff is not None

    @property
    def is_multiclass(self) -> bool:
        return len(self.names) > 2

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(rows) for rows in self.row_indices])

    @property
    def eligible_mask(self) -> np.ndarray:
        """The compared classes that can select a column: those with MIN_CLASS_ROWS rows, or all if none has."""
        is_large = self.sizes[list(self.compared_codes)] >= MIN_CLASS_ROWS
        return is_large if is_large.any() else ~is_large

    def compute_class_mask(self, view: View, code: int) -> np.ndarray:
        """Return the mask of the rows of `view`, which may be another view, that belong to class `code`."""
        outcome = compute_outcome(view)
        if isinstance(outcome, Numeric) and self.cutoff is not None:
            return (outcome.values >= self.cutoff) == bool(code)
        classes = outcome.to_categorical()
        return np.array([level == self.names[code] for level in classes.levels], bool)[classes.codes]

    def get_binarized_values(self, view: View) -> np.ndarray | None:
        """Return the numbers on the rows of `view` that `cutoff` applies to, or None if there is no cutoff."""
        outcome = compute_outcome(view)
        return outcome.values if isinstance(outcome, Numeric) and self.is_binarized else None

    @property
    def notes(self) -> list[str]:
        sizes, notes = self.sizes, []
        if self.is_binarized:
            notes.append(
                f"The target is a number, so it is cut in two: {self.labels[1]} in "
                f"{format_count(int(sizes[1]), 'row')} ({format_percent(sizes[1] / sizes.sum())}), "
                f"against the other {sizes[0]:,}."
            )
        if small_labels := [label for label, size in zip(self.labels, sizes, strict=True) if size < MIN_CLASS_ROWS]:
            effect = (
                "Expect little to beat chance" if self.eligible_mask.all() else "No column is selected for such a class"
            )
            notes.append(
                f"Too small to judge, with fewer than {MIN_CLASS_ROWS} rows: {format_names(small_labels)}. {effect}."
            )
        return notes


def compute_outcome(view: View) -> Variable:
    """Return the values that form the classes: a count's rate, a positive class and the rest, or the target."""
    outcome, target = view.outcome, view.target
    if target.exposure is not None:
        rates = apply_operator(view.response.values, "/", view.rows.take_values(target.exposure.values))
        return Numeric.from_values(
            f"{target.name} ÷ {target.exposure.name}", np.nan_to_num(rates, nan=sys.float_info.max)
        )
    if _is_one_versus_rest(target):
        levels = f"not {target.positive_class}", str(target.positive_class)
        return Categorical(target.name, view.response.values.astype(np.int32), levels)
    return outcome


def _is_one_versus_rest(target: Target) -> bool:
    return target.kind == "two classes" and len(target.classes) > 2


def uses_values_as_classes(view: View, as_classes: bool | None) -> bool:
    """Decide on all rows of the target, so that every view of a study gets the same answer."""
    target = view.target
    if isinstance(variable := target.variable, Categorical):
        return True
    if target.exposure is not None:
        return False
    if as_classes is None:
        return view.cleaner.settings.target_type == "auto" and view.cache.get_or_compute(
            "coded target", target.key, lambda: detect_class_codes(variable) is not None
        )
    return as_classes


def can_use_values_as_classes(view: View) -> bool:
    """Return whether the target has at most MAX_CLASSES distinct values, with two rows per value on average."""
    if isinstance(variable := view.target.variable, Categorical):
        return True
    if view.target.exposure is not None:
        return False
    max_classes = min(MAX_CLASSES, len(variable.values) // 2)
    return view.cache.get_or_compute(
        "low-cardinality target", view.target.key, lambda: variable.find_distinct_values(max_classes) is not None
    )


def partition_target(view: View, settings: SeparationSettings, cutoff_view: View | None = None) -> ClassPartition:
    """Partition the rows of `view`. A numeric target is binarised at its quantile on `cutoff_view`, or on `view`."""
    quantile = None if uses_values_as_classes(view, settings.as_classes) else settings.quantile
    cutoff_view = view if cutoff_view is None or quantile is None else cutoff_view
    key = view.key, view.target.key, quantile, cutoff_view.key
    return view.cache.get_or_compute(
        "class partition", key, lambda: _build_partition(view, cutoff_view, quantile, key), max_entries=8
    )


def _require_varying_outcome(view: View) -> Variable:
    outcome = compute_outcome(view)
    if not view.n_rows or not outcome.has_variance():
        raise InputError(
            f"{quote_name(outcome.name)} does not vary on these rows, so there are no classes to compare.", "Add rows."
        )
    return outcome


def _build_partition(view: View, cutoff_view: View, quantile: float | None, key: Hashable) -> ClassPartition:
    outcome, name = _require_varying_outcome(view), view.target.name
    reference = outcome if cutoff_view is view else _require_varying_outcome(cutoff_view)
    if isinstance(outcome, Numeric) and isinstance(reference, Numeric) and quantile is not None:
        cutoff, side_labels = _find_cutoff(reference, quantile)
        is_high = outcome.values >= cutoff
        sides = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        return ClassPartition(key, outcome.name, side_labels, side_labels, is_high.view(np.int8), sides, (1,), cutoff)
    if not can_use_values_as_classes(view):
        raise InputError(
            f"{quote_name(name)} has too many different values for classes "
            f"(at most {MAX_CLASSES}, and they must repeat).",
            "Cut it at a quantile instead.",
        )
    classes = outcome.to_categorical()
    counts = classes.count_levels()
    names = tuple(level for level, count in zip(classes.levels, counts, strict=True) if count)
    codes = (np.cumsum(counts > 0) - 1).astype(np.int8).take(classes.codes)
    row_indices = tuple(np.flatnonzero(codes == code) for code in range(len(names)))
    positive_code = 0 if view.target.positive_class == names[0] else 1
    compared_codes = (positive_code,) if len(names) == 2 else tuple(range(len(names)))
    labels = tuple(f"{name} = {level}" for level in names)
    if _is_one_versus_rest(view.target):
        labels = f"{name} ≠ {names[1]}", labels[1]
    return ClassPartition(key, name, names, labels, codes, row_indices, compared_codes)


def _find_cutoff(outcome: Numeric, quantile: float) -> tuple[float, tuple[str, str]]:
    """Return the cutoff and both labels. Ties at the quantile join the upper class if it is otherwise too small."""
    values, name = outcome.values, outcome.name
    cutoff = float(np.quantile(values, quantile, method="lower"))
    expected_fraction, fraction_above, fraction_with_ties = (
        1 - quantile,
        (values > cutoff).mean(),
        (values >= cutoff).mean(),
    )
    is_closer = (
        fraction_with_ties < 1 and abs(fraction_with_ties - expected_fraction) < expected_fraction - fraction_above
    )
    cutoff_text = format_number(cutoff, 6)
    if fraction_above == 0 or (fraction_above < expected_fraction / 2 and is_closer):
        return cutoff, (f"{name} < {cutoff_text}", f"{name} ≥ {cutoff_text}")
    return math.nextafter(cutoff, math.inf), (f"{name} ≤ {cutoff_text}", f"{name} > {cutoff_text}")
