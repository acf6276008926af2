"""The final model's coefficient table and equation."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import qr, solve_triangular

from featsel_core.families.base import Family
from featsel_core.families.model import Estimates, Fit
from featsel_core.stats.p_values import compute_chi2_log10_p, compute_f_log10_p
from featsel_core.study.factor import Factor
from featsel_core.study.target import Target
from featsel_core.study.view import View

INTERCEPT = "(Intercept)"


def get_term_labels(factor: Factor) -> list[str]:
    return [label for labels in factor.terms.labels.values() for label in labels]


def _get_term_variables(factor: Factor, terms: list[int]) -> list[str]:
    variables = [name for name, labels in factor.terms.labels.items() for _ in labels]
    return [variables[term] for term in terms]


def get_reference_levels(view: View, names: list[str]) -> dict[str, str]:
    """Return the level against which each categorical variable's other levels are measured."""
    variables = (view.get_variable(name).to_categorical() for name in names if not view.is_numeric(name))
    return {variable.name: variable.levels[variable.baseline] for variable in variables}


def build_coefficient_table(factor: Factor, fit: Fit, estimates: Estimates, family: Family) -> pd.DataFrame:
    """With one equation per class, the index is (class, term)."""
    terms = estimates.terms
    inflation = _compute_vif(factor, terms, _get_term_variables(factor, terms))
    # A slope on a link scale is standardised by its term alone.
    response_norm = math.sqrt(factor.n_rows - 1) if family.ratio_prefix else fit.response_norm
    tables = [
        _build_equation_table(factor, equation, inflation, response_norm, family.ratio_prefix)
        for equation in _split_equations(estimates)
    ]
    return pd.concat(tables, keys=estimates.classes, names=["class"]) if estimates.classes else tables[0]


def _split_equations(estimates: Estimates) -> list[Estimates]:
    rows = zip(np.atleast_2d(estimates.values), np.atleast_2d(estimates.std_errors), strict=True)
    return [replace(estimates, values=values, std_errors=errors) for values, errors in rows]


def _build_equation_table(
    factor: Factor, estimates: Estimates, inflation: np.ndarray, response_norm: float, ratio_prefix: str | None
) -> pd.DataFrame:
    terms, values, errors, df = estimates.terms, estimates.values, estimates.std_errors, estimates.df_residual
    # An exact fit has standard errors of 0, and no test.
    statistic = values / np.where(errors > 0, errors, np.nan)
    squares = (statistic**2).tolist()
    if df is None:
        log10_p = np.array([compute_chi2_log10_p(square, 1) for square in squares])
        critical_value = special.ndtri(0.975)
    else:
        log10_p = np.array([compute_f_log10_p(square, 1, df) for square in squares])
        critical_value = special.stdtrit(df, 0.975)
    labels, variables = get_term_labels(factor), _get_term_variables(factor, terms)
    table = {
        "estimate": values,
        "std_error": errors,
        "statistic": statistic,
        "p_value": 10**log10_p,
        "log10_p": log10_p,
        "ci_low": values - critical_value * errors,
        "ci_high": values + critical_value * errors,
        "standardized": np.append(np.nan, values[1:] * factor.norms[terms] / response_norm),
        "vif": np.append(np.nan, inflation),
    }
    if len(set(variables)) < len(variables):
        # A generalised VIF is a product over the variable's terms, so only its df-th root is comparable to a VIF.
        widths = Counter(variables)
        table["vif_per_df"] = table["vif"] ** np.array([1, *(1 / widths[variable] for variable in variables)])
    if ratio_prefix:
        for suffix, column in (("ratio", "estimate"), ("low", "ci_low"), ("high", "ci_high")):
            with np.errstate(over="ignore"):
                table[f"{ratio_prefix}_{suffix}"] = np.append(np.nan, np.exp(table[column][1:]))
    index = pd.Index([INTERCEPT, *(labels[term] for term in terms)], name="term")
    return pd.DataFrame({**table, "variable": [None, *variables]}, index)


def _compute_vif(factor: Factor, terms: list[int], variables: list[str]) -> np.ndarray:
    """Return Fox and Monette's generalised VIF of each term's variable; for a numeric one it is the usual VIF."""
    triangle = qr(factor.root[:, terms], mode="r", check_finite=False)[0][: len(terms)]
    inverse = solve_triangular(triangle, np.eye(len(terms)), check_finite=False)
    inflation = np.einsum("ij,ij->i", inverse, inverse)
    for name in {name for name in variables if len(factor.terms.labels[name]) > 1}:
        mask = np.array([variable == name for variable in variables])
        log_determinants = (np.linalg.slogdet(part @ part.T)[1] for part in (triangle[:, mask].T, inverse[mask]))
        inflation[mask] = math.exp(min(sum(log_determinants), 700))
    return inflation


def format_equations(family: Family, target: Target, factor: Factor, estimates: Estimates) -> str:
    """Return a line per equation. A level in square brackets is its 0/1 indicator."""
    if np.isnan(estimates.values).any(axis=-1).all():
        return "There is no equation, because some coefficients have no finite estimate."
    label = target.label if target.exposure is None else f"{target.label} per {target.exposure.name}"
    labels = [f"{label} = {name} against {estimates.reference_class}" for name in estimates.classes] or [label]
    return "\n".join(
        _format_equation(family.link_template.format(label), factor, equation)
        for label, equation in zip(labels, _split_equations(estimates), strict=True)
    )


def _format_equation(left_side: str, factor: Factor, estimates: Estimates) -> str:
    if np.isnan(estimates.values).any():
        return f"{left_side} has coefficients with no finite estimate."
    terms, labels = estimates.terms, get_term_labels(factor)
    # Terms with a large mean cancel against the intercept, which requires more significant digits.
    cancellation = np.abs(estimates.values[1:] * factor.means[terms]).max(initial=0) / estimates.response_scale
    digits = min(4 + int(math.log10(1 + cancellation)), 15)
    parts = [f"{left_side} = {_format_significant(estimates.values[0], digits)}"]
    for term, variable, slope in zip(terms, _get_term_variables(factor, terms), estimates.values[1:], strict=True):
        label = labels[term] if labels[term] == variable else f"[{labels[term]}]"
        parts.append(f"{'−' if slope < 0 else '+'} {_format_significant(abs(slope), digits)} × {label}")
    return " ".join(parts)


def _format_significant(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):.15g}"
