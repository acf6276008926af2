"""The cross-validated error as a function of k."""

from dataclasses import dataclass

import numpy as np

from featsel_core.methods.k_best.evaluation import PlanScores
from featsel_core.methods.k_best.partitions import Exclusion
from featsel_core.methods.k_best.plan import SweepPlan
from featsel_core.methods.k_best.responses import MAX_CACHED_SPLITS
from featsel_core.stats.ranking import find_best_index

# Errors are capped at this value so that their variance stays finite.
MAX_SQUARED_ERROR = 1e100


@dataclass(frozen=True, eq=False)
class ValidationCurve:
    """Arrays have one entry per element of `ks`. A score dominated by rounding error is NaN."""

    ks: list[int]
    # The log10 p-value of each variable's test, in ranking order.
    log10_p: dict[str, float]
    term_counts: np.ndarray
    fold_count: int
    cv_rmse: np.ndarray
    cv_std_error: np.ndarray
    # Whether any k has a lower MSE than the intercept-only model, by two standard errors of the paired difference.
    beats_mean: bool
    notes: list[str]

    @property
    def ranking(self) -> list[str]:
        return list(self.log10_p)

    @property
    def best_k(self) -> int | None:
        return find_best_k(self.ks, self.cv_rmse)

    @property
    def one_se_k(self) -> int | None:
        if (best_k := self.best_k) is None:
            return None
        index = self.ks.index(best_k)
        return self.ks[int(np.argmax(self.cv_rmse <= self.cv_rmse[index] + self.cv_std_error[index]))]


def find_best_k(ks: list[int], errors: np.ndarray) -> int | None:
    is_missing = np.isnan(errors)
    return None if is_missing.all() else ks[find_best_index(np.where(is_missing, -np.inf, -errors))]


def get_fold_mse(plan: SweepPlan, scores: PlanScores, outer_exclusion: Exclusion = ()) -> dict[int, np.ndarray]:
    """Return each k's MSE on each partition outside `outer_exclusion`, when fitted without both."""
    exclusions = {fold: tuple(sorted((*outer_exclusion, fold))) for fold in range(len(plan.training.partitions))}
    return {fold: scores[folds][folds.index(fold)] for fold, folds in exclusions.items() if folds in scores}


def pool_fold_mse(plan: SweepPlan, mse_by_fold: dict[int, np.ndarray]) -> np.ndarray:
    if not mse_by_fold:
        return np.full(len(plan.ks), np.nan)
    weights = [plan.scaling.response.get_weights(plan.training.scored_partitions[fold]).sum() for fold in mse_by_fold]
    return np.average(list(mse_by_fold.values()), axis=0, weights=weights)


def build_validation_curve(plan: SweepPlan, scores: PlanScores) -> ValidationCurve:
    training, response_std, mse_by_fold = plan.training, plan.scaling.response.scale.std, get_fold_mse(plan, scores)
    rmse, std_error, beats_mean = np.sqrt(pool_fold_mse(plan, mse_by_fold)), np.full(len(plan.ks), np.nan), False
    if mse_by_fold:
        mse = np.array(list(mse_by_fold.values()))
        # The delta method converts the standard error of the MSE to that of the RMSE.
        std_error = rmse * _compute_std_error(mse / np.where(rmse > 0, rmse**2, 1)) / 2
        null_mse = training.view.cache.get_or_compute(
            "sweep null errors", training.key, lambda: _compute_null_mse(plan), MAX_CACHED_SPLITS
        )
        gains = null_mse[:, None] - np.minimum(mse, MAX_SQUARED_ERROR)
        beats_mean = bool((gains.mean(axis=0) > 2 * _compute_std_error(gains)).any())
    return ValidationCurve(
        ks=plan.ks,
        log10_p={name: float(plan.scaling.statistics[name].log10_p[0]) for name in plan.ranking},
        term_counts=plan.term_counts[plan.ks] - 1,
        fold_count=len(mse_by_fold),
        cv_rmse=rmse * response_std,
        cv_std_error=std_error * response_std,
        beats_mean=beats_mean,
        notes=plan.notes,
    )


def _compute_null_mse(plan: SweepPlan) -> np.ndarray:
    """Return the intercept-only model's MSE on each fold."""
    training, response = plan.training, plan.scaling.response

    def sum_rows(rows: np.ndarray) -> np.ndarray:
        (columns, values), weights = response.get_entries(rows), response.get_weights(rows)
        sums = np.bincount(columns, weights * values, response.column_count)
        return np.array([weights.sum(), weights @ values**2, *sums])

    training_sums = (1 - np.eye(len(training.partitions))) @ list(map(sum_rows, training.partitions))
    test_sums = np.array(list(map(sum_rows, training.scored_partitions)))
    means, test_moments = training_sums[:, 2:] / training_sums[:, :1], test_sums / test_sums[:, :1]
    return (test_moments[:, 1] + (means * (means - 2 * test_moments[:, 2:])).sum(axis=1)) / response.column_count


def _compute_std_error(values_by_fold: np.ndarray) -> np.ndarray:
    return values_by_fold.std(axis=0, ddof=1) / np.sqrt(len(values_by_fold))
