"""The held-out gain from adding a derived feature to a model that contains both of its parents."""

from dataclasses import dataclass

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.families.base import Family
from featsel_core.families.registry import get_family
from featsel_core.methods.derived.paired_test import (
    compute_cluster_p_value,
    compute_t_p_value,
    get_cluster_codes,
    select_scored_test_rows,
)
from featsel_core.runtime.context import Progress, create_context
from featsel_core.study.settings import Derived
from featsel_core.study.study import Study

ALPHA = 0.05
MIN_HOLDOUT_ROWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class ModelGain:
    """The held-out scores of two models fitted on the training rows: without `feature`, and with it."""

    feature: Derived
    family: Family
    baseline_score: float
    augmented_score: float
    # One-sided paired t test for a smaller loss per held-out row; cluster-robust for dependent rows.
    p_value: float

    @property
    def is_improvement(self) -> bool:
        """Whether the loss falls significantly, and the score rises by enough to show in `summary`."""
        is_visible = _format_score(self.augmented_score) != _format_score(self.baseline_score)
        return self.p_value < ALPHA and self.augmented_score > self.baseline_score and is_visible

    @property
    def summary(self) -> str:
        name, score_name = quote_name(self.feature.formula), self.family.score_name
        model = f"a {self.family.model_adjective} model that holds both parts"
        before, after = map(_format_score, (self.baseline_score, self.augmented_score))
        if self.feature.op in "+-":
            return (
                f"{name} adds nothing to {model}, which can form any sum of them itself "
                f"(held-out {score_name} {before})."
            )
        effect = "improves" if self.is_improvement else "does not clearly improve"
        change = f"stays {before}" if before == after else f"goes from {before} to {after}"
        return f"{name} {effect} {model}: the held-out {score_name} {change}."

    def __repr__(self) -> str:
        return self.summary


def _format_score(score: float) -> str:
    return f"{score:z.3f}" if score > -10 else "below -10"


def evaluate_model_gain(study: Study, feature: Derived, progress: Progress = None) -> ModelGain:
    """Fit the target's family, with all classes together and with any exposure, on the rows that the models use."""
    context = create_context(progress)
    study, feature_name = _add_feature(study, feature)
    train_view, test_view = study.complete.select_training_rows(), select_scored_test_rows(study.complete)
    if test_view.n_rows < MIN_HOLDOUT_ROWS or not test_view.response.has_variance():
        raise InputError(
            f"A model cannot be scored on {format_count(test_view.n_rows, 'held-out row')}: it needs at least "
            f"{MIN_HOLDOUT_ROWS}, in which {quote_name(study.target.name)} varies.",
            "Use more rows.",
        )
    family, actual = get_family(study.target), test_view.response.values
    model = family.build_model(train_view, [feature.left, feature.right, feature_name], context)
    model.add_variables([0, 1])
    baseline = augmented = model.compute_fit().predict(model.factor, test_view)
    if feature.op in "*/" and not model.is_perfect and model.add_variable(2):
        augmented = model.compute_fit().predict(model.factor, test_view)

    loss_reduction = family.compute_row_losses(actual, baseline) - family.compute_row_losses(actual, augmented)
    mean, row_count = float(loss_reduction.mean()), len(actual)
    p_value = compute_t_p_value(mean, loss_reduction.var(ddof=1) / row_count, row_count - 1)
    if (clusters := get_cluster_codes(test_view)) is not None:
        p_value = np.maximum(p_value, compute_cluster_p_value(mean, (loss_reduction - mean) / row_count, clusters))
    baseline_score, augmented_score = (
        family.score_predictions(actual, predicted, test_view.offset) for predicted in (baseline, augmented)
    )
    return ModelGain(feature, family, baseline_score, augmented_score, float(p_value))


def _add_feature(study: Study, feature: Derived) -> tuple[Study, str]:
    """Return a study that contains `feature`, with the same target type, and the name of the feature's column."""
    study = study.replace(derived=append_feature(study, feature), target_type=study.target_type)
    name = find_feature_name(study, feature)
    assert name is not None
    return study, name


def find_feature_name(study: Study, feature: Derived) -> str | None:
    """Return the name of the column that `feature` generates in `study`, or None if it has not been added."""
    return next((name for name, added in study.derived.items() if added.key == feature.key), None)


def append_feature(study: Study, feature: Derived) -> tuple[Derived, ...]:
    """Return the derived features of `study`, followed by `feature` unless it is among them."""
    return study.settings.derived if find_feature_name(study, feature) else (*study.settings.derived, feature)
