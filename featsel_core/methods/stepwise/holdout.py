"""The selection repeated on the training rows, with each step scored on the held-out rows."""

from dataclasses import dataclass

import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_names
from featsel_core.methods.stepwise.api import run_stepwise
from featsel_core.methods.stepwise.result import StepwiseResult, check_result
from featsel_core.runtime.context import Progress, create_context
from featsel_core.stats.ranking import find_best_index
from featsel_core.study.view import View


@dataclass(frozen=True, eq=False, repr=False)
class HoldoutResult:
    # The selection on the training rows.
    path: StepwiseResult
    # Columns: step, variables, training, held_out. One row per model, from step 0.
    scores: pd.DataFrame
    n_held_out: int
    # The differences from the selection on all rows.
    only_on_training_rows: list[str]
    only_on_all_rows: list[str]

    @property
    def score_name(self) -> str:
        return self.path.family.score_name

    @property
    def summary(self) -> str:
        training, held_out = self.scores["training"].to_numpy(), self.scores["held_out"].to_numpy()
        best_step = find_best_index(held_out)
        peak = f" The held-out score peaks at step {best_step}, with {held_out[best_step]:.3f}."
        return (
            f"Chosen on the training rows alone, the model has {self.score_name} {training[-1]:.3f} on them and "
            f"{held_out[-1]:.3f} on {format_count(self.n_held_out, 'held-out row')}."
            + (peak if round(held_out[best_step], 3) > round(held_out[-1], 3) else "")
        )

    @property
    def notes(self) -> list[str]:
        changes = (("picks up", self.only_on_training_rows), ("leaves out", self.only_on_all_rows))
        description = " and ".join(f"{verb} {format_names(names)}" for verb, names in changes if names)
        return [f"Without the held-out rows, the selection {description or 'is the same'}."]

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes, self.scores.to_string(index=False)])


def held_out_path(path: StepwiseResult, progress: Progress = None) -> HoldoutResult:
    """Repeat the selection of `path` on the training rows, and score each step by the family's score."""
    check_result(path)
    context = create_context(progress)
    train_view, test_view = path.view.select_training_rows(), _select_scored_rows(path.view)
    if test_view.n_rows < 2 or not test_view.response.has_variance():
        raise InputError(
            f"The target does not vary over the {format_count(test_view.n_rows, 'held-out row')}, so no score exists.",
            "Use more rows, or hold out rows at random instead of the latest.",
        )
    train_path = run_stepwise(path.study, train_view, path.settings, context.create_stage(0, 0.6))
    fits, factor, family = train_path.history.fits, train_path.factor, path.family
    scores = train_path.models[["step", "variables"]].assign(
        training=family.score_fits(fits, factor, train_view, context.create_stage(0.6, 0.9), in_sample=True),
        held_out=family.score_fits(fits, factor, test_view, context.create_stage(0.9, 1)),
    )
    train_selected, all_selected = train_path.selected, path.selected
    return HoldoutResult(
        train_path,
        scores,
        test_view.n_rows,
        only_on_training_rows=[name for name in train_selected if name not in all_selected],
        only_on_all_rows=[name for name in all_selected if name not in train_selected],
    )


def _select_scored_rows(view: View) -> View:
    is_held_out = view.holdout_mask
    return view.select_rows(is_held_out & view.splitter.get_scoring_mask(view, is_held_out))
