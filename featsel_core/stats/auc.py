"""The area under the ROC curve."""

import math

import numpy as np


def compute_auc(labels: np.ndarray, scores: np.ndarray) -> float:
    """Return the Mann–Whitney estimate, in which a tie counts half; NaN if `labels` lacks 0 or 1."""
    is_positive = labels == 1
    positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
    if not (len(positives) and len(negatives)):
        return math.nan
    below = np.searchsorted(negatives, positives, "left").sum()
    at_or_below = np.searchsorted(negatives, positives, "right").sum()
    return float((below + at_or_below) / (2 * len(positives) * len(negatives)))
