"""The columns that are not in the final model: their entry tests and the reason for their exclusion."""

import numpy as np
import pandas as pd

from featsel_core.base.formatting import format_names, format_percent
from featsel_core.families.model import Model
from featsel_core.methods.stepwise.candidates import build_test_columns
from featsel_core.methods.stepwise.result import StepwiseResult, check_result
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.runtime.context import Progress, create_context

# Above this R² on the model's terms, the reason names the members with a coefficient above the second threshold.
NEAR_REDUNDANCY_R2 = 0.9
MIN_DEPENDENCY_COEFFICIENT = 0.25


def left_out(path: StepwiseResult, progress: Progress = None) -> pd.DataFrame:
    """Return one row per unselected column, with the reason. `r2_gain` is the increase in R² from adding it alone."""
    check_result(path)
    context = create_context(progress)
    settings, set_aside = path.settings, path.study.set_aside
    context.report_progress(0.0, "Testing the columns that are left out")
    model = path.family.create_model(path.factor, lambda: path.view, context)
    model.add_variables(path.final_fit.members)
    candidates = np.setdiff1d(np.arange(len(model.names)), model.members)
    table = pd.DataFrame(np.nan, range(len(candidates)), ["df", "statistic", "p_value", "log10_p", "r2_gain"])
    qualifies = np.zeros(len(candidates), bool)
    ranks, _ = model.basis.compute_entry_effects(candidates)
    if len(candidates) and not model.is_perfect:
        lr_tests = model.test_entries(candidates, with_likelihood_ratio=True)
        tests = model.test_entries(candidates) if settings.criterion == "p" else lr_tests
        test_columns = build_test_columns(tests, settings, model.n_rows)
        qualifies = test_columns["qualifies"]
        table = table.assign(**{column: test_columns[column] for column in table if column in test_columns})
        table["r2_gain"] = np.where(np.isnan(lr_tests.statistic), np.nan, model.compute_r2_gain(lr_tests))
    reasons = [
        _describe_exclusion(model, settings, *arguments)
        for arguments in zip(candidates.tolist(), ranks, qualifies.tolist(), strict=True)
    ]
    table = table.assign(variable=[model.names[candidate] for candidate in candidates], reason=reasons)
    set_aside_table = pd.DataFrame(
        {"variable": list(set_aside), "reason": [f"set aside: {reason}" for reason in set_aside.values()]}
    )
    table = pd.concat([table.sort_values("log10_p", kind="stable"), set_aside_table], ignore_index=True)
    return table[["variable", "reason", "r2_gain", "df", "statistic", "p_value", "log10_p"]]


def _describe_exclusion(model: Model, settings: StepwiseSettings, variable: int, rank: int, qualifies: bool) -> str:
    basis = model.basis
    if model.df_residual - rank < 1:
        return "too few rows are left to test it"
    if rank == 0:
        dependencies = [model.names[member] for member in basis.find_dependencies(variable)]
        return f"redundant with {format_names(dependencies)}" if dependencies else "constant"
    if model.is_perfect:
        return "not needed: the classes are already separated" if model.is_separated else "not needed: the fit is exact"
    if qualifies:
        return "would qualify now, but the run had stopped or does not add variables"
    reason = "not significant" if settings.criterion == "p" else f"would not lower {settings.criterion.upper()}"
    r2_on_model = float((basis.coordinates[:, basis.spans[variable]] ** 2).sum(axis=0).mean())
    if r2_on_model < NEAR_REDUNDANCY_R2:
        return reason
    names = format_names(
        model.names[member] for member in basis.find_dependencies(variable, MIN_DEPENDENCY_COEFFICIENT)
    )
    detail = f"; {format_percent(r2_on_model)} of it is in the model already, mostly through {names}"
    return reason + detail if names else reason
