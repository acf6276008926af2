"""K-best selection inside the comparison, with k chosen by nested cross-validation.

One plan serves all outer folds: they share the moment sums, and the fit without folds a and b serves both a and b.
"""

from functools import cache

from featsel_core.base.errors import InputError
from featsel_core.methods.k_best.evaluation import PlanScores, get_plan_scores
from featsel_core.methods.k_best.partitions import PartitionedRows
from featsel_core.methods.k_best.plan import SweepPlan, create_plan
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.methods.k_best.validation_curve import find_best_k, get_fold_mse, pool_fold_mse
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector, VariableIndices


def create_k_best_selector(cv: CrossValidation, settings: SweepSettings) -> FoldSelector:
    @cache
    def run_nested_sweep() -> tuple[SweepPlan, PlanScores]:
        training = PartitionedRows(cv.view, cv.fold_labels, max_excluded_folds=2)
        plan = create_plan(training, cv.names, settings, cv.study.locked, False, cv.subcontext)
        return plan, get_plan_scores(plan, cv.subcontext)

    def select_variables(fold: int | None) -> VariableIndices:
        plan, scores = run_nested_sweep()
        exclusion = () if fold is None else (plan.training.labels.index(fold),)
        best_k = find_best_k(plan.ks, pool_fold_mse(plan, get_fold_mse(plan, scores, exclusion)))
        if best_k is None:
            raise InputError("No k could be cross-validated.", "Lower the degree, or standardise.")
        return cv.get_indices(plan.ranking_by_exclusion[exclusion][:best_k])

    def get_notes() -> list[str]:
        return [f"K-best: {note}" for note in run_nested_sweep()[0].limit_notes]

    return FoldSelector(select_variables, settings, get_notes)
