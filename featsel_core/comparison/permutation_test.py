"""A permutation test of the null hypothesis that no line, curve or pair is related to the target."""

import numpy as np
from scipy import linalg, special

from featsel_core.methods.nonlinear.screening import get_pair_columns, standardize_chi2, sum_squared_pair_products
from featsel_core.methods.nonlinear.terms import TermBasis
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.view import View

PERMUTATION_COUNT = 99
MIN_PERMUTATIONS_EXCEEDED = 95
# More class contrasts than this are projected onto random directions.
MAX_RESPONSE_COLUMNS = 8
# On the correlation matrix of the overall statistic, which is then defined for more columns than rows too.
OVERALL_RIDGE = 0.1
# Columns² × rows × targets. Above it, the permuted pair statistics come from their null distribution.
MAX_PAIR_PRODUCTS = 5e10
# A main effect this many standard deviations above its permutations decides the test without the pairs.
DECISIVE_SCORE = 12
# Scores closer than this are tied; the products are in single precision.
SCORE_TOLERANCE = 1e-3


def permute_response(view: View, permutation_index: int, values: np.ndarray) -> np.ndarray:
    """Apply the seeded permutation `permutation_index` to `values`, which has one entry per row of `view`."""
    rng = np.random.default_rng([view.splitter.seed, permutation_index])
    return view.splitter.permute_values(values, view, rng)


def count_permutations_exceeded(rows: TrainingRows, context: ExecutionContext) -> int:
    """Return how many permuted targets have a lower score than the observed one.

    A target's score is the largest of its statistics, each standardised over all the targets.
    """
    whiten = rows.view.splitter.create_whitener(rows.view)
    targets = _build_targets(rows, rows.null_model.centred_response, context)
    main, ranks = rows.basis.main, rows.basis.get_factors(degrees=0)
    if whiten is not None:
        main, ranks = (_normalize_rows(whiten(columns.astype(np.float64))) for columns in (main, ranks))

    def count_exceeded(targets: np.ndarray) -> int:
        scores = _standardize_statistics(_compute_main_statistics(rows.basis, main, ranks, targets)).max(axis=0)
        if scores[0] < max(DECISIVE_SCORE, scores[1:].max()):
            pair_statistics = _compute_pair_statistics(rows, targets, context)
            scores = np.maximum(scores, _standardize_statistics(pair_statistics[None])[0])
        return int(np.count_nonzero(scores[1:] < scores[0] - SCORE_TOLERANCE))

    if whiten is None or (periods := rows.view.splitter.get_period_codes(rows.view)) is None:
        return count_exceeded(targets)
    # Reordering each series weakens the shocks that parallel series share. One random sign per period keeps them.
    signs = np.random.default_rng(rows.view.splitter.seed).choice(
        np.float32([-1, 1]), (len(targets), periods.max() + 1)
    )
    signs[0] = 1
    return min(count_exceeded(targets), count_exceeded(targets[0] * signs[:, None, periods]))


def _build_targets(rows: TrainingRows, response: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Return targets × response columns × rows. Target 0 is the observed one, and target i + 1 is permutation i."""
    view = rows.view
    if len(response) > MAX_RESPONSE_COLUMNS:
        response = (
            np.random.default_rng(view.splitter.seed).normal(size=(MAX_RESPONSE_COLUMNS, len(response))) @ response
        )
    whiten = view.splitter.create_whitener(view)
    targets, indices = np.empty((PERMUTATION_COUNT + 1, *response.shape), np.float32), np.arange(view.n_rows)
    for index, target in enumerate(targets):
        context.check_cancelled()
        permuted = response[:, permute_response(view, index - 1, indices) if index else indices]
        # The permutation preserves the drift of the raw response, so whitening comes after it.
        target[:] = _normalize_rows(permuted if whiten is None else whiten(permuted))
    return targets


def _compute_main_statistics(basis: TermBasis, main: np.ndarray, ranks: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return statistics × targets: the best line, whole curve and rank correlation, and all lines together."""
    target_count, response_count, row_count = targets.shape
    stacked = targets.reshape(-1, row_count).T / np.float32(np.sqrt(row_count))
    products = main @ stacked

    def sum_squares(values: np.ndarray) -> np.ndarray:
        return np.square(values, dtype=np.float64).reshape(len(values), target_count, response_count).sum(axis=2)

    totals = np.vstack([np.zeros(target_count), np.cumsum(sum_squares(products), axis=0)])
    starts = basis.main_starts[:-1]
    statistics = [
        standardize_chi2(totals[starts + widths] - totals[starts], widths[:, None] * response_count).max(axis=0)
        for widths in (basis.linear_widths, basis.main_widths)
    ]
    statistics.append(standardize_chi2(sum_squares(ranks @ stacked).max(axis=0), response_count))
    linear = [
        row for start, width in zip(starts, basis.linear_widths, strict=True) for row in range(start, start + width)
    ]
    columns = main[linear]
    if len(columns) <= row_count:
        root = linalg.cholesky(columns @ columns.T / row_count + OVERALL_RIDGE * np.eye(len(columns)), lower=True)
        statistics.append(sum_squares(linalg.solve_triangular(root, products[linear], lower=True)).sum(axis=0))
    else:
        statistics.append(sum_squares(products[linear]).sum(axis=0))
    return np.nan_to_num(statistics, neginf=0)


def _compute_pair_statistics(rows: TrainingRows, targets: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Return each target's largest normal score over the products of two variables' ranks or levels."""
    owners, columns = get_pair_columns(rows.basis)
    is_pair, response_count = owners[:, None] < owners, targets.shape[1]
    statistics = np.zeros(len(targets))
    is_affordable = len(columns) ** 2 * targets.size <= MAX_PAIR_PRODUCTS
    if not is_pair.any() or not (is_affordable or rows.view.splitter.assumes_independence):
        return statistics
    squares = np.square(columns)
    variances = np.where(is_pair, np.maximum(squares @ squares.T, 1), np.inf)
    pair_rows = np.ascontiguousarray(columns.T)
    for index, target in enumerate(targets if is_affordable else targets[:1]):
        context.check_cancelled()
        statistics[index] = (sum_squared_pair_products(pair_rows, target) / variances).max()
    if not is_affordable:
        levels = np.arange(1, len(targets)) / len(targets)
        statistics[1:] = special.chdtri(response_count, -np.log(levels) / np.count_nonzero(is_pair))
        rng = np.random.default_rng(rows.view.splitter.seed)
        statistics[1:] = rng.permutation(statistics[1:])
    return standardize_chi2(statistics, response_count)


def _standardize_statistics(statistics: np.ndarray) -> np.ndarray:
    """Centre each row on its median and scale it by its 16th to 84th percentiles, which one outlier does not move."""
    low, median, high = np.percentile(statistics, [16, 50, 84], axis=1, keepdims=True)
    return (statistics - median) / np.maximum((high - low) / 2, 0.01 * np.abs(median) + SCORE_TOLERANCE)


def _normalize_rows(values: np.ndarray) -> np.ndarray:
    """Return single-precision rows with mean 0 and variance 1, or 0 for a constant row."""
    centred = values - values.mean(axis=1, keepdims=True)
    deviations = np.sqrt(np.einsum("ij,ij->i", centred, centred) / values.shape[1])
    return (centred / np.where(deviations > 1e-12, deviations, np.inf)[:, None]).astype(np.float32)
