"""Test scores of fitted models. Errors are in standard units, weighted, and averaged over the response columns."""

import numpy as np

from featsel_core.methods.k_best.basis import BasisEvaluator, Scaling
from featsel_core.methods.k_best.models import NestedModels
from featsel_core.methods.k_best.moment_cache import MomentSums
from featsel_core.methods.k_best.panels import compute_quadratic_forms
from featsel_core.methods.k_best.ridge import EPSILON
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.auc import compute_auc
from featsel_core.study.view import View

# An MSE is reported only if its rounding error is below one of these tolerances.
MAX_RELATIVE_ERROR = 2e-3
MAX_ABSOLUTE_ERROR = 1e-10
# Stricter, because a score that misses it is recomputed in double precision.
MAX_SINGLE_PRECISION_ERROR = 1e-4
# The AUCs are computed for as many classes at a time as fit in this many predictions.
MAX_STORED_PREDICTIONS = 2**25


def compute_fold_mse(models: NestedModels, sums: MomentSums, fold: int, context: ExecutionContext) -> np.ndarray:
    """Return each model's MSE, computed from the moments of `fold` without reading its rows."""
    gram, moments = sums.cross_products, sums.get_fold_moments(fold)
    terms = np.append(sums.basis.get_nested_indices(models.names), sums.basis.response_indices)
    model_count, response_count, term_count = models.coefficients.shape
    vectors = np.zeros((model_count, response_count + 1, len(terms)))
    vectors[:, :-1, :term_count], vectors[:, -1, :term_count] = models.coefficients, models.perturbations
    vectors[:, :-1, term_count:] = -np.eye(response_count)
    squares = gram.get_diagonal(moments)[terms]
    forms = compute_quadratic_forms(
        lambda rows, columns: gram.get_block(moments, terms[rows], terms[columns]),
        vectors.reshape(-1, len(terms)),
        context,
    )
    forms = np.abs(forms).reshape(model_count, -1) / squares[0]
    cancellation = 8 * models.epsilon * (vectors[:, :-1] ** 2 @ squares).mean(axis=1) / squares[0]
    return _mask_unreliable_mse(models, forms[:, :-1].mean(axis=1), forms[:, -1], cancellation)


def score_rows(
    models: NestedModels, view: View, rows: np.ndarray, scaling: Scaling, context: ExecutionContext
) -> np.ndarray:
    """Return one row per model: the MSE, the MAE, and the accuracy of choosing the highest response column."""
    basis, (model_count, response_count, _) = scaling.create_basis(models.names), models.coefficients.shape
    # The rows need no more precision than the sums from which the models were solved.
    dtype = np.float64 if models.epsilon == EPSILON else np.float32
    weights = np.zeros((response_count + 1, model_count, basis.column_count), dtype)
    weights[..., basis.get_nested_indices(models.names)] = [*models.coefficients.swapaxes(0, 1), models.perturbations]
    totals, total_weight, processed_count = np.zeros((4, model_count)), 0.0, 0
    for _, values in BasisEvaluator(view, basis, scaling, dtype).iterate_blocks(rows):
        context.report_progress(processed_count / len(rows), "Scoring the models")
        processed_count += values.shape[1]
        total_weight += float(values[0] @ values[0])
        outputs = (weights.reshape(-1, basis.column_count) @ values).reshape(response_count + 1, model_count, -1)
        predicted, actual = outputs[:-1], values[-response_count:, None]
        if response_count > 1:
            totals[2] += (np.take_along_axis(predicted, actual.argmax(axis=0)[None], 0)[0] == predicted.max(0)).sum(1)
        errors = np.abs(np.subtract(predicted, actual, out=predicted), out=predicted)
        totals[0] += np.einsum("rij,rij->i", errors, errors) / response_count
        totals[1] += (errors @ values[0]).mean(axis=0)
        totals[3] += np.einsum("ij,ij->i", outputs[-1], outputs[-1])
    mse, mae, accuracy, noise = totals / total_weight
    mse = _mask_unreliable_mse(models, mse, noise, EPSILON**1.5)
    return np.where(np.isnan(mse)[:, None], np.nan, np.column_stack([mse, np.where(mse == 0, 0, mae), accuracy]))


def compute_mean_auc(
    models: NestedModels, view: View, rows: np.ndarray, scaling: Scaling, context: ExecutionContext
) -> np.ndarray:
    """Return each model's AUC; with class indicators, the mean of each class's against the rest."""
    basis, (model_count, response_count, _) = scaling.create_basis(models.names), models.coefficients.shape
    evaluator, codes = BasisEvaluator(view, basis, scaling), scaling.response.values[rows]
    if len(present_codes := np.unique(codes).astype(np.intp)) < 2:
        return np.full(model_count, np.nan)
    positive_codes = present_codes if response_count > 1 else present_codes[1:]
    weights = np.zeros((len(positive_codes), model_count, basis.column_count))
    weights[..., basis.get_nested_indices(models.names)] = models.coefficients.swapaxes(0, 1)[
        positive_codes if response_count > 1 else [0]
    ]
    aucs, batch_size = [], max(MAX_STORED_PREDICTIONS // (model_count * len(rows)), 1)
    for start in range(0, len(weights), batch_size):
        batch = weights[start : start + batch_size].reshape(-1, basis.column_count)
        predictions, stop = np.empty((len(batch), len(rows)), np.float32), 0
        for _, values in evaluator.iterate_blocks(rows):
            context.report_progress(start / len(weights), "Scoring the models")
            stop += values.shape[1]
            # Rounding makes identical rows tie; a row's index in its block can change the last digit of its prediction.
            predictions[:, stop - values.shape[1] : stop] = (batch @ values).round(10)
        for index, predicted in enumerate(predictions):
            context.check_cancelled()
            aucs.append(compute_auc(codes == positive_codes[start + index // model_count], predicted))
    return np.reshape(aucs, (-1, model_count)).mean(axis=0)


def _mask_unreliable_mse(
    models: NestedModels, mse: np.ndarray, noise: np.ndarray, rounding: np.ndarray | float
) -> np.ndarray:
    """Return `mse` with NaN where rounding error dominates, and 0 where the fit is exact.

    `noise` is the mean squared rounding error of the predictions.
    """
    error_bound = 2 * np.sqrt(mse * noise) + noise + rounding
    tolerance = MAX_RELATIVE_ERROR if models.epsilon == EPSILON else MAX_SINGLE_PRECISION_ERROR
    is_reliable = np.isfinite(mse) & (error_bound <= np.maximum(tolerance * mse, MAX_ABSOLUTE_ERROR))
    return np.where(is_reliable, np.where(mse <= error_bound, 0, mse), np.nan)
