"""The forward path of straight lines beside the nonlinear selection, and what it misses."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_names, quote_name
from featsel_core.methods.nonlinear.effects import EffectCalculator
from featsel_core.methods.nonlinear.result import NonlinearResult
from featsel_core.methods.nonlinear.steps import build_step_table
from featsel_core.methods.nonlinear.terms import Term, create_linear_terms
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.methods.stepwise.api import run_stepwise
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.runtime.context import ExecutionContext

MAX_LINEAR_STEPS = 60
MIN_SUBSTITUTE_CORRELATION = 0.9
# A curve that travels this many times its net change is described as rising and falling.
MIN_TOTAL_VARIATION_RATIO = 2


class LinearComparison(NamedTuple):
    steps: pd.DataFrame
    # For each selected variable that the linear path lacks, a sentence that says why.
    reason_by_missed_name: dict[str, str]


def compare_with_linear(
    result: NonlinearResult, effects: EffectCalculator, context: ExecutionContext
) -> LinearComparison:
    """Both paths are fitted by the same model to the same rows, so their steps are comparable."""
    settings = StepwiseSettings(direction="forward", max_variables=MAX_LINEAR_STEPS)
    names = run_stepwise(result.study, result.rows.view, settings, context).selected
    rows = TrainingRows.from_view(result.rows.view, names, context.create_silent_stage())
    reasons = {
        name: f"{quote_name(name)} {_describe_reason(result, effects, index, rows)}."
        for index, name in enumerate(result.names)
        if name not in names
    }
    return LinearComparison(build_step_table(rows, create_linear_terms(range(len(names))), names), reasons)


def _describe_reason(result: NonlinearResult, effects: EffectCalculator, index: int, linear_rows: TrainingRows) -> str:
    linear_basis = linear_rows.basis
    ranks = result.rows.basis.get_factors(index, 0)
    correlations = np.abs(linear_basis.get_factors(degrees=0) @ ranks) / linear_basis.row_count
    if correlations.max(initial=0) > MIN_SUBSTITUTE_CORRELATION:
        substitute = linear_basis.get_variable(int(correlations.argmax())).name
        return f"nearly repeats {quote_name(substitute)}, which the straight lines take instead"
    first_term = next(term for term in result.terms if index in term.variables)
    if len(first_term.variables) == 2:
        partners = [other for pair in result.interactions if result.names[index] in pair for other in pair]
        others = dict.fromkeys(name for name in partners if name != result.names[index])
        return f"acts together with {format_names(others, 3)}: its effect depends on the other’s value"
    if Term("curve", (index,)) not in result.terms:
        return "stands out only once the other variables’ curves and interactions are fitted"
    values = effects.compute_curve(index).values
    curve = values[np.ptp(values, axis=1).argmax()]
    if np.abs(np.diff(curve)).sum() > MIN_TOTAL_VARIATION_RATIO * abs(curve[-1] - curve[0]):
        return "has an effect that rises and falls, so a straight line through it is nearly flat"
    return "acts through a bend, or through being missing, which a straight line does not fit"
