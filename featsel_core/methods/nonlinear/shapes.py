"""Recognise fitted curves and surfaces that a simple formula reproduces."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from featsel_core.base.formatting import format_percent, quote_name
from featsel_core.methods.nonlinear.effects import EffectCalculator
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.study.generated import apply_operator
from featsel_core.study.settings import Derived
from featsel_core.study.variables import Numeric

# Of the effect's variance: what the straight lines must leave, and how much of that the formula must explain.
MIN_NONLINEAR_FRACTION = 0.03
MIN_EXPLAINED_FRACTION = 0.85
# Shapes are judged without this fraction of either tail, where the fitted effect is only extrapolated.
TAIL_FRACTION = 0.01


class Shape(NamedTuple):
    sentence: str
    # None for a logarithm, which is no derived feature.
    feature: Derived | None


def find_shapes(result: NonlinearResult, effects: EffectCalculator) -> Iterator[Shape]:
    pairs = dict.fromkeys(tuple(sorted(term.variables)) for term in result.terms if len(term.variables) == 2)
    curves = dict.fromkeys(term.variables for term in result.terms if term.kind == "curve")
    explained = set[int]()
    for indices in (*pairs, *curves):
        variables = [result.rows.basis.get_variable(index) for index in indices]
        numeric = [variable for variable in variables if isinstance(variable, Numeric)]
        if len(numeric) < len(variables) or (len(indices) == 1 and indices[0] in explained):
            continue
        values = effects.compute_row_effects(indices)
        if shape := _find_best_shape(numeric, values[values.var(axis=1).argmax()]):
            explained.update(indices)
            yield shape


def _find_best_shape(variables: list[Numeric], effect: np.ndarray) -> Shape | None:
    values = np.array([variable.values for variable in variables])
    low, high = np.quantile(values, [TAIL_FRACTION, 1 - TAIL_FRACTION], axis=1, keepdims=True)
    is_central = ((low <= values) & (values <= high)).all(axis=0)
    values, effect = values[:, is_central], effect[is_central]
    if (unexplained := _compute_unexplained(values, effect)) < MIN_NONLINEAR_FRACTION:
        return None
    left, right = variables[0].name, variables[-1].name
    options: list[tuple[str, Derived | None, np.ndarray]] = []
    noun = "square" if len(variables) == 1 else "product"
    options.append((noun, Derived(left=left, op="*", right=right), apply_operator(values[0], "*", values[-1])))
    if len(variables) == 2:
        options.append(("ratio", Derived(left=left, op="/", right=right), apply_operator(values[0], "/", values[1])))
        options.append(("ratio", Derived(left=right, op="/", right=left), apply_operator(values[1], "/", values[0])))
    elif values.min() > 0:
        options.append(("logarithm", None, np.log(values[0])))
    fractions = [1 - _compute_unexplained(np.vstack([values, column]), effect) / unexplained for *_, column in options]
    if (fraction := max(fractions)) < MIN_EXPLAINED_FRACTION:
        return None
    noun, feature, _ = options[fractions.index(fraction)]
    subject = (
        f"The curve of {quote_name(left)}"
        if len(variables) == 1
        else f"The pair {quote_name(left)} and {quote_name(right)}"
    )
    formula = "" if feature is None else f", {quote_name(feature.formula)}"
    evidence = f"which explains {format_percent(fraction)} of what straight lines miss"
    sentence = f"{subject} looks like a {noun}{formula}, {evidence}."
    return Shape(sentence, feature and feature.replace(saw_target=True))


def _compute_unexplained(columns: np.ndarray, effect: np.ndarray) -> float:
    """Return 1 − R² of `effect` on `columns`; 1 if a column is undefined somewhere, and 0 for a constant effect."""
    if not np.isfinite(columns).all():
        return 1.0
    if len(effect) < 2 or not np.ptp(effect):
        return 0.0
    scaled = columns / np.maximum(np.abs(columns).max(axis=1, keepdims=True), 1e-300)
    design, centred = (scaled - scaled.mean(axis=1, keepdims=True)).T, effect - effect.mean()
    residuals = centred - design @ np.linalg.lstsq(design, centred)[0]
    return float(residuals @ residuals / (centred @ centred))
