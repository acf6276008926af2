"""The public `k_sweep` call."""

from collections.abc import Iterable

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count
from featsel_core.methods.k_best.description import describe_sweep
from featsel_core.methods.k_best.evaluation import HOLDOUT_SCORES, get_plan_scores
from featsel_core.methods.k_best.partitions import PartitionedRows
from featsel_core.methods.k_best.plan import SweepPlan, create_plan
from featsel_core.methods.k_best.result import SweepResult
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.methods.k_best.validation_curve import ValidationCurve, build_validation_curve
from featsel_core.runtime.context import Progress, create_context
from featsel_core.study.study import Study, check_study

_DEFAULTS = SweepSettings()


def k_sweep(
    study: Study,
    ks: Iterable[int] = _DEFAULTS.ks,
    degree: int = _DEFAULTS.degree,
    alpha: float = _DEFAULTS.alpha,
    folds: int = _DEFAULTS.folds,
    standardize: bool = _DEFAULTS.standardize,
    *,
    progress: Progress = None,
) -> SweepResult:
    """For each k, fit ridge regression to a polynomial of the k best variables and score it on the held-out rows.

    Variables are ranked by a univariate test on the training rows. Locked variables rank first and count towards k.
    `folds=0` skips cross-validation, so `best_k` is None.
    """
    context = create_context(progress)
    settings = SweepSettings(ks=ks, degree=degree, alpha=alpha, folds=folds, standardize=standardize)
    check_study(study)
    names, view = study.require_features(), study.complete
    training = PartitionedRows(view, view.get_folds(settings.folds or 1, training_only=True))
    if training.row_count == view.n_rows:
        raise InputError(
            f"None of the {format_count(view.n_rows, 'usable row')} is held out, so no model can be scored.",
            "Open a table with more rows, or drop fewer.",
        )
    plan = create_plan(training, names, settings, study.locked, True, context.create_stage(0, 0.1))
    scores = get_plan_scores(plan, context.create_stage(0.1, 1))
    curve = build_validation_curve(plan, scores)
    description = describe_sweep(study)
    holdout_scores = _compute_holdout_scores(plan, curve, scores[()])
    return SweepResult(
        settings=settings,
        description=description,
        target_label=view.target.label,
        baseline_rmse=plan.scaling.response.scale.std,
        locked=tuple(study.locked),
        training_row_count=training.row_count,
        holdout_row_count=len(training.holdout_rows),
        _curve=curve,
        _holdout_scores={name: holdout_scores[name] for name in description.score_keys},
    )


def _compute_holdout_scores(plan: SweepPlan, curve: ValidationCurve, scores: np.ndarray) -> dict[str, np.ndarray]:
    columns, response = dict(zip(HOLDOUT_SCORES, scores, strict=True)), plan.scaling.response
    rows = plan.training.holdout_rows
    rmse = np.sqrt(columns["mse"]) * response.scale.std
    unexplained = (rmse / (response.measure_scale(rows).std or np.nan)) ** 2
    df_residual = len(rows) - curve.term_counts - 1
    adjusted_r2 = 1 - unexplained * (len(rows) - 1) / np.where(df_residual > 0, df_residual, np.nan)
    mae = columns["mae"] * response.scale.std
    return columns | {"rmse": rmse, "mae": mae, "r2": 1 - unexplained, "adj_r2": adjusted_r2}
