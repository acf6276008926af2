"""The ROC curve and the calibration of a binary classifier."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from featsel_core.base.formatting import format_number
from featsel_core.stats.auc import compute_auc

THRESHOLDS_PER_CLASS = 150
BIN_COUNT = 10


@dataclass(frozen=True, eq=False, repr=False)
class ClassChecks:
    auc: float
    # Columns: false_positive_rate, true_positive_rate.
    roc: pd.DataFrame
    # Columns: predicted, observed, rows. One row per non-empty bin of the predicted probability.
    calibration: pd.DataFrame

    @property
    def notes(self) -> list[str]:
        return [f"AUC is {self.auc:.3f} on the rows that were fitted; 0.5 is chance and 1 is perfect."]

    def __repr__(self) -> str:
        table = self.calibration.to_string(index=False, float_format=format_number)
        return "\n".join([*self.notes, "Calibration:", table])


def check_classes(labels: np.ndarray, log_odds: np.ndarray) -> ClassChecks:
    calibration = _compute_calibration(labels, special.expit(log_odds))
    return ClassChecks(compute_auc(labels, log_odds), _compute_roc(labels, log_odds), calibration)


def _compute_roc(labels: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    positives, negatives = np.sort(scores[labels == 1]), np.sort(scores[labels == 0])
    # The thresholds are quantiles of each class, so that a rare class still resolves its axis.
    levels = np.linspace(0, 1, THRESHOLDS_PER_CLASS)
    quantiles = [values[np.round(levels * (len(values) - 1)).astype(int)] for values in (positives, negatives)]
    thresholds = np.append(np.inf, np.unique(quantiles)[::-1])
    return pd.DataFrame(
        {
            "false_positive_rate": 1 - np.searchsorted(negatives, thresholds) / len(negatives),
            "true_positive_rate": 1 - np.searchsorted(positives, thresholds) / len(positives),
        }
    )


def _compute_calibration(labels: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    bins = np.minimum((probabilities * BIN_COUNT).astype(int), BIN_COUNT - 1)
    row_counts = np.bincount(bins)
    has_rows = row_counts > 0
    return pd.DataFrame(
        {
            "predicted": np.bincount(bins, probabilities)[has_rows] / row_counts[has_rows],
            "observed": np.bincount(bins, labels)[has_rows] / row_counts[has_rows],
            "rows": row_counts[has_rows],
        }
    )
