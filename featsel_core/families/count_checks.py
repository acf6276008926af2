"""Dispersion, calibration and residual diagnostics of a Poisson fit."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_count, format_number
from featsel_core.families.model import Fit
from featsel_core.families.residual_checks import MAX_BINS, SAMPLE_SIZE
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

# Keeps the Pearson residual defined where a divergent coefficient drives the mean to 0.
MIN_LOG_MEAN = -100.0
# Zeros are in excess beyond this multiple of their expected number, and beyond three standard deviations.
EXCESS_ZERO_RATIO = 1.1


@dataclass(frozen=True, eq=False, repr=False)
class CountChecks:
    n_rows: int
    # Pearson's χ² per residual degree of freedom.
    dispersion: float
    zero_count: int
    expected_zero_count: float
    # Columns: predicted, observed, rows. Mean counts over bins of equal size.
    calibration: pd.DataFrame
    # Columns: fitted, residual (Pearson's). A seeded sample, and means over the same bins.
    sample: pd.DataFrame
    trend: pd.DataFrame

    @property
    def notes(self) -> list[str]:
        notes = [
            f"The counts vary {format_number(self.dispersion, 3)} times as much as a Poisson model expects "
            "(the dispersion). The standard errors allow for this."
        ]
        expected = self.expected_zero_count
        if self.zero_count > max(EXCESS_ZERO_RATIO * expected, expected + 3 * math.sqrt(expected)):
            notes.append(
                f"The count is 0 in {format_count(self.zero_count, 'row')}, where a Poisson model expects "
                f"{expected:,.0f}. Use the model for mean rates, and not for the chance of a zero."
            )
        return notes

    def __repr__(self) -> str:
        table = self.calibration.to_string(index=False, float_format=format_number)
        return "\n".join([*self.notes, "Calibration:", table])


def check_counts(fit: Fit, factor: Factor, view: View) -> CountChecks:
    counts, means = view.response.values, np.exp(np.maximum(fit.predict(factor, view), MIN_LOG_MEAN))
    n_rows, residuals = len(counts), (counts - means) / np.sqrt(means)
    bins = np.array_split(np.argsort(means, kind="stable"), min(MAX_BINS, max(n_rows // 10, 1)))
    bin_means = [means[rows].mean() for rows in bins]
    sample_rows = np.sort(np.random.default_rng(0).choice(n_rows, min(n_rows, SAMPLE_SIZE), replace=False))
    return CountChecks(
        n_rows,
        float(residuals @ residuals) / max(n_rows - len(fit.terms) - 1, 1),
        int(np.count_nonzero(counts == 0)),
        float(np.exp(-means).sum()),
        pd.DataFrame(
            {"predicted": bin_means, "observed": [counts[rows].mean() for rows in bins], "rows": list(map(len, bins))}
        ),
        pd.DataFrame({"fitted": means[sample_rows], "residual": residuals[sample_rows]}),
        pd.DataFrame({"fitted": bin_means, "residual": [residuals[rows].mean() for rows in bins]}),
    )
