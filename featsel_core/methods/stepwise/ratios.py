"""Odds ratios and rate ratios, each with the comparison that it makes."""

import math

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_number, quote_name
from featsel_core.methods.stepwise.coefficients import get_reference_levels
from featsel_core.methods.stepwise.fitted_model import FittedModel
from featsel_core.study.variables import Numeric


def build_ratio_table(model: FittedModel, coefficients: pd.DataFrame) -> pd.DataFrame:
    """Return a row per finite slope. `scale` is a numeric term's standard deviation, and NaN for other terms."""
    view, factor, prefix = model.view, model.factor, model.family.ratio_prefix
    references, scales = get_reference_levels(view, model.selected), {}
    comparisons = {name: f"against {quote_name(level)}" for name, level in references.items()}
    for name in model.selected:
        if isinstance(variable := view.get_variable(name), Numeric):
            values = variable.values
            if ((values == 0) | (values == 1)).all():
                comparisons[name] = "1 against 0"
            else:
                comparisons[name] = "per unit"
                scales[name] = factor.norms[factor.terms.spans[name].start] / math.sqrt(factor.n_rows - 1)
    slopes = coefficients.dropna(subset=["variable", "estimate"]).reset_index()
    scale = slopes["variable"].map(scales).astype(float)
    with np.errstate(over="ignore"):
        per_sd = np.exp(slopes[["estimate", "ci_low", "ci_high"]].mul(scale, axis="index").to_numpy())
    return slopes[list(coefficients.index.names)].assign(
        comparison=slopes["variable"].map(comparisons),
        **{suffix: slopes[f"{prefix}_{suffix}"] for suffix in ("ratio", "low", "high")},
        scale=scale,
        **dict(zip(("ratio_per_sd", "low_per_sd", "high_per_sd"), per_sd.T, strict=True)),
    )


def get_comparable_ratios(ratios: pd.DataFrame) -> pd.DataFrame:
    """Return the finite rows, a numeric term's per standard deviation, from the largest effect to the smallest."""
    is_numeric, columns = ratios["scale"].notna(), ["ratio", "low", "high"]
    table = ratios.assign(**{name: ratios[name].mask(is_numeric, ratios[f"{name}_per_sd"]) for name in columns})
    table = table[(np.isfinite(table[columns]) & (table[columns] > 0)).all(axis="columns")]
    return table.sort_values("ratio", key=lambda values: -np.abs(np.log(values)), kind="stable")


def describe_largest_effect(model: FittedModel, ratios: pd.DataFrame) -> str:
    """Describe the largest ratio whose interval excludes 1. Empty if there is none."""
    table = get_comparable_ratios(ratios)
    table = table[(table["low"] > 1) | (table["high"] < 1)]
    if table.empty:
        return ""
    row = table.iloc[0]
    outcome = quote_name(model.view.target.label)
    if "class" in row:
        outcome = f"{quote_name(row['class'])} against {quote_name(model.estimates.reference_class)}"
    if math.isnan(row["scale"]):
        cause = f"{quote_name(row['term'])}, {row['comparison']},"
    else:
        cause = f"one standard deviation more of {quote_name(row['term'])} ({format_number(row['scale'], 3)})"
    ratio, low, high = map(format_ratio, row[["ratio", "low", "high"]])
    return (
        f"The largest clear effect: with the other variables fixed, {cause} multiplies the "
        f"{model.family.ratio_prefix} of {outcome} by {ratio} (95% interval {low} to {high})."
    )


def format_ratio(ratio: float) -> str:
    """Keep at least two significant digits of the distance from 1, as in 1.00032."""
    if 0 < (distance := abs(ratio - 1)) < 0.1:
        return f"{ratio:.{min(1 - math.floor(math.log10(distance)), 15)}f}"
    return f"{ratio:.2e}" if 1e5 <= ratio < math.inf else format_number(ratio, 3)
