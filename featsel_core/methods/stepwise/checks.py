"""Diagnostics of the final model."""

from featsel_core.families.base import ModelChecks
from featsel_core.methods.stepwise.fitted_model import FittedModel, check_fitted_model
from featsel_core.runtime.context import Progress, create_context


def check_model(path: FittedModel, progress: Progress = None) -> ModelChecks:
    """Return the family's diagnostics: residuals, the ROC curve, the confusion matrix or the dispersion."""
    check_fitted_model(path)
    context = create_context(progress)
    context.report_progress(0.0, "Checking the model")
    return path.family.check_fit(path.final_fit, path.factor, path.view, context)
