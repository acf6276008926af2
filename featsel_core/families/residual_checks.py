"""Residual and influence diagnostics of a least-squares fit. The result holds only bins and a bounded sample."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import qr, solve_triangular

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_number
from featsel_core.families.model import Fit
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

SAMPLE_SIZE = 2000
INFLUENTIAL_ROW_COUNT = 10
EXTREME_RESIDUAL_COUNT = 20
MAX_QUANTILES = 300
MAX_BINS = 20
# At this Cook's distance, one row moves every coefficient by about a standard error.
COOK_THRESHOLD = 0.5
# The fit interpolates a row above this leverage, so its residual is uninformative.
MAX_LEVERAGE = 1 - 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class ResidualChecks:
    n_rows: int
    # Columns: fitted, residual. A seeded sample, plus the most extreme rows.
    sample: pd.DataFrame
    # Columns: fitted, residual. Means over bins of equal size.
    trend: pd.DataFrame
    # Columns: expected, observed. Quantiles of the normal distribution and of the standardised residuals.
    quantiles: pd.DataFrame
    # Columns: row (1-based, in the table), actual, fitted, standardized_residual, leverage, cooks_distance.
    influential: pd.DataFrame
    # At lag 1; None if the rows are unordered.
    autocorrelation: float | None

    @property
    def is_autocorrelated(self) -> bool:
        # Both significant and large enough to change a standard error by 10%.
        return abs(self.autocorrelation or 0) > max(2 / math.sqrt(self.n_rows), 0.1)

    @property
    def autocorrelation_notes(self) -> list[str]:
        note = (
            f"The residuals are autocorrelated ({format_number(self.autocorrelation or 0, 2)} between neighbouring "
            "rows), so the usual standard errors mislead, and Newey–West's are needed."
        )
        return [note] if self.is_autocorrelated else []

    @property
    def notes(self) -> list[str]:
        row_count = int((self.influential["cooks_distance"] > COOK_THRESHOLD).sum())
        rows = format_count(row_count, "row") + (" or more" if row_count == INFLUENTIAL_ROW_COUNT else "")
        influence_note = (
            f"Cook's distance is above {COOK_THRESHOLD} in {rows}: check for a wrong value there."
            if row_count
            else f"No single row steers the fit: every Cook's distance is below {COOK_THRESHOLD}."
        )
        return [influence_note, *self.autocorrelation_notes]

    def __repr__(self) -> str:
        table = self.influential.to_string(index=False, float_format=format_number)
        return "\n".join([*self.notes, "The most influential rows:", table])


def check_residuals(fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> ResidualChecks:
    if not fit.unexplained:
        raise InputError("The fit is exact, so there are no residuals to check.")
    actual, fitted = view.response.values, fit.predict(factor, view)
    n_rows, parameter_count = len(actual), fit.n_slopes + 1
    residuals = actual - fitted
    leverage = _compute_leverage(fit, factor, view, context)
    variance_ratios = np.where(leverage < MAX_LEVERAGE, 1 - leverage, np.nan)
    standardized = residuals / np.sqrt(residuals @ residuals / (n_rows - parameter_count) * variance_ratios)
    cooks_distances = standardized**2 * leverage / (parameter_count * variance_ratios)

    order = view.get_time_order()
    influential_rows = _find_largest_indices(cooks_distances, INFLUENTIAL_ROW_COUNT)
    random_rows = np.random.default_rng(0).choice(n_rows, min(n_rows, SAMPLE_SIZE), replace=False)
    extreme_rows = _find_largest_indices(np.abs(residuals), EXTREME_RESIDUAL_COUNT)
    sample_rows = np.unique(np.concatenate([random_rows, influential_rows, extreme_rows]))
    bins = np.array_split(np.argsort(fitted), min(MAX_BINS, max(n_rows // 10, 1)))
    influence = {
        "row": view.table_indices + 1,
        "actual": actual,
        "fitted": fitted,
        "standardized_residual": standardized,
        "leverage": leverage,
        "cooks_distance": cooks_distances,
    }
    return ResidualChecks(
        n_rows,
        pd.DataFrame({"fitted": fitted[sample_rows], "residual": residuals[sample_rows]}),
        pd.DataFrame([{"fitted": fitted[rows].mean(), "residual": residuals[rows].mean()} for rows in bins]),
        _compute_normal_quantiles(standardized[~np.isnan(standardized)]),
        pd.DataFrame({column: values[influential_rows] for column, values in influence.items()}),
        None if order is None else float(residuals[order[1:]] @ residuals[order[:-1]] / (residuals @ residuals)),
    )


def _find_largest_indices(values: np.ndarray, count: int) -> np.ndarray:
    values, count = np.nan_to_num(values, nan=-np.inf), min(count, len(values))
    indices = np.argpartition(-values, count - 1)[:count]
    return indices[np.lexsort((indices, -values[indices]))]


def _compute_leverage(fit: Fit, factor: Factor, view: View, context: ExecutionContext) -> np.ndarray:
    row_by_term = fit.get_design_rows(factor)
    terms, design_rows = list(row_by_term), list(row_by_term.values())
    triangle = qr(factor.root[:, terms], mode="r")[0][: len(terms)]
    whitening = solve_triangular(triangle, np.diag(1 / factor.norms[terms]), trans="T")
    design = Design(view, fit.get_names(factor))
    leverage = np.empty(design.n_rows)
    for rows in design.get_row_slices():
        context.report_progress(rows.start / design.n_rows, "Measuring each row's influence")
        whitened = whitening @ design.build_block(rows)[design_rows]
        leverage[rows] = np.einsum("ij,ij->j", whitened, whitened) + 1 / design.n_rows
    return leverage


def _compute_normal_quantiles(values: np.ndarray) -> pd.DataFrame:
    """Beyond MAX_QUANTILES values, the points are evenly spaced in z, which retains every row in the tails."""
    count = len(values)
    ranks = np.arange(count)
    if count > MAX_QUANTILES:
        max_z = special.ndtri(1 - 0.5 / count)
        ranks = np.unique(np.round(special.ndtr(np.linspace(-max_z, max_z, MAX_QUANTILES)) * count - 0.5).astype(int))
    return pd.DataFrame({"expected": special.ndtri((ranks + 0.5) / count), "observed": np.sort(values)[ranks]})
