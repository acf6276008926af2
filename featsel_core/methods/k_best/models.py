"""Fit the ridge models of all ks, in the primal form or, with more terms than rows, in the dual form."""

from dataclasses import dataclass

import numpy as np

from featsel_core.methods.k_best.basis import BasisEvaluator
from featsel_core.methods.k_best.moment_cache import MomentSums
from featsel_core.methods.k_best.plan import FitPlan, SweepPlan
from featsel_core.methods.k_best.ridge import EPSILON, RidgeSolutions, solve_nested_ridge
from featsel_core.runtime.context import ExecutionContext

TERM_BATCH_SIZE = 512


@dataclass(frozen=True, eq=False)
class NestedModels:
    """The last axis has one entry per term of `names`, in nested order."""

    names: list[str]
    # ks × responses × terms.
    coefficients: np.ndarray
    # ks × terms: a simulated rounding error of `coefficients`.
    perturbations: np.ndarray
    # The relative rounding error of the sums from which the models were solved.
    epsilon: float = EPSILON


def fit_primal_models(plan: SweepPlan, fit: FitPlan, sums: MomentSums, context: ExecutionContext) -> NestedModels:
    gram, moments = sums.cross_products, sums.sum_excluding_folds(fit.exclusion)
    terms = sums.basis.get_nested_indices(fit.primal_names)
    squares = gram.get_diagonal(moments)[terms]
    # An all-zero term has coefficient 0 under any positive penalty. The intercept is unpenalised.
    penalty = np.where(squares > 0, plan.settings.alpha, 1.0)
    penalty[0] = squares[0] = 0
    solutions = solve_nested_ridge(
        lambda rows, columns: gram.get_block(moments, terms[rows], terms[columns]),
        gram.get_block(moments, sums.basis.response_indices, terms),
        penalty,
        squares,
        fit.term_counts[fit.primal_ks],
        context,
    )
    perturbations = solutions.perturbations * (sums.epsilon / EPSILON)
    return NestedModels(fit.primal_names, solutions.values, perturbations, sums.epsilon)


def fit_dual_models(plan: SweepPlan, fit: FitPlan, context: ExecutionContext) -> NestedModels:
    names, training = fit.ranking[: fit.dual_ks[-1]], plan.training
    basis = plan.scaling.create_basis(names)
    rows = training.get_row_indices(training.get_training_partitions(fit.exclusion))
    _, values = next(BasisEvaluator(training.view, basis, plan.scaling).iterate_blocks(rows, len(rows)))
    intercept = values[0].copy()
    means = values @ intercept / (intercept @ intercept)
    for start in range(0, len(values), TERM_BATCH_SIZE):
        values[start : start + TERM_BATCH_SIZE] -= means[start : start + TERM_BATCH_SIZE, None] * intercept
    values[0] = 0
    term_indices = basis.get_nested_indices(names)
    terms, responses = values[term_indices], values[basis.response_indices]
    del values
    kernel, accumulated_count = np.zeros((len(rows),) * 2), 0
    # The perturbations follow the responses on the second axis.
    solutions = np.zeros((len(fit.dual_ks), len(responses) + 1, len(terms)))
    for index, size in enumerate(fit.term_counts[fit.dual_ks]):
        stage = context.create_stage(index / len(fit.dual_ks), (index + 1) / len(fit.dual_ks))
        for start in range(accumulated_count, size, TERM_BATCH_SIZE):
            stage.report_progress(0, "Fitting the models")
            batch = terms[start : min(start + TERM_BATCH_SIZE, size)]
            kernel += batch.T @ batch
        accumulated_count = size
        dual = _solve_dual_coefficients(plan, kernel, intercept, responses, stage)
        # Without standardisation, the small terms can be below the rounding error of the large ones.
        is_unreliable = dual.depends_on_jitter and not plan.settings.standardize
        dual_coefficients = np.vstack([dual.values[0], dual.perturbations * (np.nan if is_unreliable else 1)])
        solutions[index, :, :size] = dual_coefficients @ terms[:size].T
    solutions[:, :, 0] = np.append(means[basis.response_indices], 0) - solutions @ means[term_indices]
    return NestedModels(names, solutions[:, :-1], solutions[:, -1])


def _solve_dual_coefficients(
    plan: SweepPlan, kernel: np.ndarray, intercept: np.ndarray, responses: np.ndarray, context: ExecutionContext
) -> RidgeSolutions:
    row_count, squares = len(intercept), np.diagonal(kernel)
    # The centred kernel is singular along the intercept column, which is orthogonal to the centred responses.
    shift = float(squares.mean()) / row_count or 1.0
    return solve_nested_ridge(
        lambda rows, columns: kernel[rows, columns] + np.outer(shift * intercept[rows], intercept[columns]),
        responses,
        np.full(row_count, plan.settings.alpha),
        # The jitter is uniform, because per-row values would act as sample weights.
        np.full(row_count, squares.max() + shift),
        np.array([row_count]),
        context,
        is_consistent=False,
    )
