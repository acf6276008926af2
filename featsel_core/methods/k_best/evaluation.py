"""Execute a sweep plan: fit and score every k on every fold."""

from functools import partial

import numpy as np

from featsel_core.families.registry import get_family
from featsel_core.methods.k_best.models import NestedModels, fit_dual_models, fit_primal_models
from featsel_core.methods.k_best.moment_cache import MomentCache, MomentSums
from featsel_core.methods.k_best.partitions import Exclusion
from featsel_core.methods.k_best.plan import MIN_QUEUED_SECONDS, FitPlan, SweepPlan
from featsel_core.methods.k_best.responses import MAX_CACHED_SPLITS
from featsel_core.methods.k_best.scoring import compute_fold_mse, compute_mean_auc, score_rows
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import ExecutionContext

# Each array has one column per k. Its rows are the MSE on each excluded fold or, for the empty exclusion, the
# HOLDOUT_SCORES.
type PlanScores = dict[Exclusion, np.ndarray]

HOLDOUT_SCORES = ("mse", "mae", "accuracy", "auc")


def get_plan_scores(plan: SweepPlan, context: ExecutionContext) -> PlanScores:
    """A cached superset of the ks is reused."""
    view, settings = plan.training.view, plan.settings
    rankings = tuple((fit.exclusion, tuple(fit.ranking)) for fit in plan.fits)
    variable_keys = frozenset(map(view.get_variable_key, plan.ranking))
    key = plan.training.key, rankings, variable_keys, settings.degree, settings.alpha, settings.standardize
    cached_ks, scores = view.cache.get_superset(
        "sweep scores",
        key,
        frozenset(plan.ks),
        lambda: (tuple(plan.ks), _score_plan(plan, context)),
        4 * MAX_CACHED_SPLITS,
    )
    indices = np.searchsorted(cached_ks, plan.ks)
    return {exclusion: values[:, indices] for exclusion, values in scores.items()}


# One thread per fold stays fast on a loaded machine, where a multithreaded BLAS does not.
@limit_blas_to_one_thread()
# An unstable model can overflow on test rows; its scores become NaN.
@np.errstate(over="ignore", invalid="ignore")
def _score_plan(plan: SweepPlan, context: ExecutionContext) -> PlanScores:
    moment_cache = MomentCache(plan, allow_single_precision=True, context=context)
    scores = _score_fits(plan, moment_cache, context)
    mse_arrays = (values if exclusion else values[0] for exclusion, values in scores.items())
    if moment_cache.has_single_precision_sums and any(np.isnan(mse).any() for mse in mse_arrays):
        moment_cache = MomentCache(plan, allow_single_precision=False, context=context)
        return _score_fits(plan, moment_cache, context.create_stage(1, 1))
    return scores


def _score_fits(plan: SweepPlan, moment_cache: MomentCache, context: ExecutionContext) -> PlanScores:
    costs = list(map(plan.estimate_seconds, plan.fits))
    moment_fraction = moment_cache.seconds / (moment_cache.seconds + sum(costs) or 1)
    moment_cache.compute_missing_sums(context.create_stage(0, moment_fraction))
    max_workers = plan.get_max_workers(sum(costs), max(map(plan.estimate_bytes, plan.fits), default=0))
    with context.acquire_job_slot(when=sum(costs) > MIN_QUEUED_SECONDS):
        scores = context.create_stage(moment_fraction, 1).map_parallel(
            partial(_score_fit, plan, moment_cache), plan.fits, costs=costs, max_workers=max_workers
        )
        return {fit.exclusion: values for fit, values in zip(plan.fits, scores, strict=True)}


def _score_fit(plan: SweepPlan, moment_cache: MomentCache, fit: FitPlan, context: ExecutionContext) -> np.ndarray:
    scores = np.full((len(fit.exclusion or HOLDOUT_SCORES), len(plan.ks)), np.nan)
    primal_count, primal_fraction = len(fit.primal_ks), 0.1 if fit.dual_ks else 1.0
    if fit.primal_ks and (sums := moment_cache.find_sums(fit)):
        models = fit_primal_models(plan, fit, sums, context.create_stage(0, 0.8 * primal_fraction))
        stage = context.create_stage(0.8 * primal_fraction, primal_fraction)
        scores[:, :primal_count] = _score_models(plan, fit, models, sums, stage)
    if fit.dual_ks:
        models = fit_dual_models(plan, fit, context.create_stage(primal_fraction, 1))
        dual_scores = _score_models(plan, fit, models, None, context.create_stage(1, 1))
        scores[:, primal_count : primal_count + len(fit.dual_ks)] = dual_scores
    return scores


def _score_models(
    plan: SweepPlan, fit: FitPlan, models: NestedModels, sums: MomentSums | None, context: ExecutionContext
) -> np.ndarray:
    training, view = plan.training, plan.training.view
    if not fit.exclusion:
        scores = score_rows(models, view, training.holdout_rows, plan.scaling, context.create_stage(0, 0.6)).T
        aucs = np.full(scores.shape[1], np.nan)
        if get_family(view.target).has_classes:
            aucs = compute_mean_auc(models, view, training.holdout_rows, plan.scaling, context.create_stage(0.6, 1))
        return np.vstack([scores, np.where(np.isnan(scores[0]), np.nan, aucs)])
    fold_mse = []
    for index, fold in enumerate(fit.exclusion):
        rows = training.scored_partitions[fold]
        stage = context.create_stage(index / len(fit.exclusion), (index + 1) / len(fit.exclusion))
        # A fold's moments include the rows in the gap, and are the larger summary if it has fewer rows than terms.
        if sums is not None and models.coefficients.shape[-1] < len(rows) == training.partition_sizes[fold]:
            fold_mse.append(compute_fold_mse(models, sums, fold, stage))
        else:
            fold_mse.append(score_rows(models, view, rows, plan.scaling, stage)[:, 0])
    return np.array(fold_mse)
