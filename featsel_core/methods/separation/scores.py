"""Bounded scores that stand for a column in the corrections for dependent rows."""

import numpy as np

from featsel_core.study.variables import Categorical, Variable

MAX_SCORED_LEVELS = 8
RANK_KNOT_COUNT, RANK_SAMPLE_ROWS = 33, 4000


def compute_scores(variable: Variable) -> np.ndarray:
    """Return centred scores × rows, 0 where missing: ranks and their spread, or the commonest levels' indicators."""
    if isinstance(variable, Categorical):
        levels = np.argsort(-variable.count_levels(), kind="stable")[:MAX_SCORED_LEVELS]
        indicators = (variable.codes == levels[:, None]).astype(np.float32)
        return indicators - indicators.mean(axis=1, keepdims=True)
    ranks = estimate_ranks(variable.values)
    return np.array([center_values(ranks), center_values(np.abs(ranks - 0.5))])


def estimate_ranks(values: np.ndarray) -> np.ndarray:
    """Interpolate mid-ranks from 0 to 1 between quantiles of a sample, which avoids a full sort. NaN stays NaN."""
    present = values[~np.isnan(values)]
    if not len(present):
        return values
    sample = present[np.random.default_rng(0).integers(len(present), size=RANK_SAMPLE_ROWS)]
    sample = np.sort(present if len(present) <= RANK_SAMPLE_ROWS else sample)
    knots = np.unique([present.min(), *sample[:: max(1, len(sample) // RANK_KNOT_COUNT)], present.max()])
    mid_ranks = (sample.searchsorted(knots) + sample.searchsorted(knots, "right")) / (2 * len(sample))
    return np.interp(values / 2, knots / 2, mid_ranks)


def center_values(values: np.ndarray) -> np.ndarray:
    is_present = ~np.isnan(values)
    mean = values.sum(where=is_present) / max(1, np.count_nonzero(is_present))
    return np.where(is_present, values - mean, 0).astype(np.float32)
