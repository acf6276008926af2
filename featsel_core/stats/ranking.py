"""Ranking with a relative tolerance for ties, so that rounding error never decides an order."""

import numpy as np

TIE_TOLERANCE = 1e-9


def find_best_index(scores: np.ndarray) -> int:
    """Return the first index whose score ties with the maximum."""
    best = float(scores.max())
    return int((scores >= (best if np.isinf(best) else best - TIE_TOLERANCE * abs(best))).argmax())


def argsort_descending(scores: np.ndarray) -> np.ndarray:
    """Return indices by descending score, with ties in index order and NaN last."""
    scores = np.where(np.isnan(scores), -np.inf, scores)
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    starts_group = np.ones(len(ranked), bool)
    starts_group[1:] = ~np.isclose(ranked[1:], ranked[:-1], rtol=TIE_TOLERANCE, atol=0)
    return order[np.lexsort((order, np.cumsum(starts_group)))]
