"""The decision whether a study's tests need a correction for autocorrelation, from the full model's residuals."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from scipy import linalg

from featsel_core.study.design import Design
from featsel_core.study.splitters.base import Whitener
from featsel_core.study.splitters.scores import compute_autocorrelation, score_classes, standardize_values
from featsel_core.study.splitters.timeline import Timeline
from featsel_core.study.splitters.whitening import MAX_RHO, ErrorModel, fit_error_model
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

# Where the order is only a counter or the file's, the errors' autocorrelation must reach this value.
MIN_UNDECLARED_AUTOCORRELATION = 0.5
# Unless the median feature's autocorrelation reaches this one: then even a faint drift of the errors misleads.
MIN_DRIFT_AUTOCORRELATION = 0.8
# The likelihood-ratio statistic against independent errors; its level is about 1%.
MIN_STATISTIC = 6.0
MIN_ROWS = 12
# The error model is fitted on a window of consecutive rows, and on the leading terms.
MAX_ROWS = 3000
MAX_TERMS = 60
MIN_ROWS_PER_TERM = 4
RANK_TOLERANCE = 1e-6


def get_study_view(view: View) -> View:
    """Return the view of which `view` is a subset, so that all folds share one decision."""
    return replace(view, rows=view.level_rows)


def score_response(view: View, order: np.ndarray) -> np.ndarray:
    """Return the standardised response of the rows in `order`; for classes, their most autocorrelated coding."""
    if view.target.kind == "classes":
        return score_classes(view.outcome.to_categorical().codes[order])
    values, offset = view.response.values, view.offset
    return standardize_values((values if offset is None else values / np.exp(offset))[order])


def get_error_model(view: View, timeline: Timeline, features: Sequence[str], is_time: bool) -> ErrorModel | None:
    """Return the model of the study's errors, or None if the classical tests apply."""
    view = get_study_view(view)
    names = features[: 2 * MAX_TERMS]
    key = view.key, view.target.key, view.splitter.key, tuple(map(view.get_variable_key, names))
    return view.cache.get_or_compute("error model", key, lambda: _fit_errors(view, timeline, names, is_time))


def create_series_whitener(view: View, timeline: Timeline, features: Sequence[str], is_time: bool) -> Whitener | None:
    if (model := get_error_model(view, timeline, features, is_time)) is None:
        return None
    order, gaps = timeline.compute_gaps(view.table_indices)
    if (order[1:] > order[:-1]).all():
        return lambda values: model.whiten_values(values, gaps)[0]
    inverse = np.argsort(order)
    return lambda values: model.whiten_values(values.take(order, axis=-1), gaps)[0].take(inverse, axis=-1)


def _fit_errors(view: View, timeline: Timeline, names: Sequence[str], is_time: bool) -> ErrorModel | None:
    if view.n_rows < MIN_ROWS:
        return None
    order, gaps = timeline.compute_gaps(view.table_indices)
    start = max(view.n_rows - MAX_ROWS, 0) // 2
    rows, gaps = order[start : start + MAX_ROWS], gaps[start : start + MAX_ROWS]
    gaps[0] = np.inf
    terms, response = _build_terms(view, names, rows), score_response(view, rows)
    design = _orthonormalize_terms([np.ones(len(rows)), *terms])
    if np.linalg.norm(response - design @ response @ design) <= RANK_TOLERANCE * np.linalg.norm(response):
        return None
    fit = fit_error_model(design, response, gaps)
    has_drift = (
        len(terms) > 1 and statistics.median_low(map(compute_autocorrelation, terms)) >= MIN_DRIFT_AUTOCORRELATION
    )
    is_strong = has_drift or fit.autocorrelation >= MIN_UNDECLARED_AUTOCORRELATION
    if fit.statistic <= MIN_STATISTIC or not (is_time or is_strong):
        return None
    if view.target.is_numeric:
        return fit.model
    # Classes have longer memory than their lag-1 autocorrelation implies. The arcsine law gives the latent variable's.
    return replace(fit.model, rho=min(math.sin(math.pi / 2 * fit.model.rho), MAX_RHO))


def _build_terms(view: View, names: Sequence[str], rows: np.ndarray) -> list[np.ndarray]:
    """Return the standardised terms of as many of `names` as the number of `rows` supports."""
    remaining_count, included = min(MAX_TERMS, len(rows) // MIN_ROWS_PER_TERM), []
    for name in names:
        variable = view.get_variable(name)
        if 0 < (width := 1 if isinstance(variable, Numeric) else len(variable.levels) - 1) <= remaining_count:
            included.append(name)
            remaining_count -= width
    design = Design(view, included)
    # The block is centred, so 0 is the mean.
    terms = np.nan_to_num(design.build_block(rows)[: design.terms.count])
    return [standardize_values(term) for term in terms]


def _orthonormalize_terms(terms: Sequence[np.ndarray]) -> np.ndarray:
    basis, triangle, _ = linalg.qr(np.array(terms).T, mode="economic", pivoting=True)
    return basis.T[np.abs(np.diag(triangle)) > RANK_TOLERANCE * abs(triangle[0, 0])]
