"""The sentences that describe a stepwise selection."""

import math

import pandas as pd

from featsel_core.base.formatting import format_count, format_names, format_number, format_p_value, quote_name
from featsel_core.families.base import Family
from featsel_core.methods.stepwise.search import StopReason
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.methods.stepwise.standard_errors import COVARIANCE_NAMES, CovarianceType

METHOD_NAMES = frozendict(forward="Forward selection", backward="Backward selection", both="Stepwise selection")
MAX_REDUNDANCY_NOTES = 5
SHORTLIST_NOTE = "Each step refitted only the leading candidates; the statistics of the others are score or Wald tests."


def format_fit(family: Family, adj_r2: float) -> str:
    return "no rows to spare" if math.isnan(adj_r2) else f"adjusted {family.r2_name} {adj_r2:.3f}"


def format_summary(method: str, target: str, selected: list[str], variable_count: int, fit: str) -> str:
    if not selected:
        return f"{method} selects nothing: no variable earns a place in a model of {quote_name(target)}."
    counts = f"{len(selected):,} of {format_count(variable_count, 'variable')}"
    return f"{method} keeps {counts} for {quote_name(target)} ({fit}): {format_names(selected, 4)}."


def format_stop_reason(settings: StepwiseSettings, reason: StopReason, step_count: int, selected: list[str]) -> str:
    if reason is StopReason.COMPLETE_SEPARATION:
        verb = "separates" if len(selected) == 1 else "together separate"
        return f"Stopped at complete separation: {format_names(selected)} {verb} the classes completely."
    cap = format_count(settings.max_variables or 0, "variable")
    cause = {
        StopReason.NO_QUALIFYING_MOVE: _describe_unmet_criterion(settings),
        StopReason.NO_CANDIDATES: "no variable is left to remove"
        if settings.direction == "backward"
        else "no variable with anything new is left to add",
        StopReason.PERFECT_FIT: "the fit is exact",
        StopReason.NO_RESIDUAL_DF: "the rows are used up: a larger model would leave none to test it with",
        StopReason.CYCLE: _describe_cycle(settings),
        StopReason.MAX_VARIABLES: f"the model has reached the cap of {cap}",
        StopReason.WORK_LIMIT: "going on would take too long; use stricter levels, a cap or fewer columns",
    }[reason]
    return f"Stopped after {format_count(step_count, 'step')} because {cause}."


def _describe_cycle(settings: StepwiseSettings) -> str:
    if settings.has_conflicting_levels:
        return "a variable that enters would be removed again"
    return "the same variables kept entering and leaving; the run ends on the best of those models"


def describe_conflicting_levels(settings: StepwiseSettings) -> str:
    enter, remove = format_number(settings.alpha_enter), format_number(settings.alpha_remove)
    return (
        f"The level to enter ({enter}) is above the level to remove ({remove}), so a variable can enter and be "
        f"removed at once. Raise “Level to remove” to {enter} or more, or lower “Level to enter” to {remove} or less."
    )


def _describe_unmet_criterion(settings: StepwiseSettings) -> str:
    if settings.criterion != "p":
        moves = {"forward": "addition", "backward": "removal", "both": "addition or removal"}[settings.direction]
        return f"no {moves} lowers {settings.criterion.upper()}"
    if settings.direction == "backward":
        return f"every variable that may leave has a p-value below {format_number(settings.alpha_remove)}"
    return f"no other variable has a p-value below {format_number(settings.alpha_enter)}"


def describe_step(settings: StepwiseSettings, step: int, candidates: pd.DataFrame, stop_reason: str) -> str:
    """Describe the chosen move and the runner-up; if `candidates` has no chosen move, why the search stopped."""
    tested = candidates.dropna(subset="statistic")
    if tested.empty:
        return stop_reason
    action = tested["action"].iloc[0]
    best, *others = [
        f"{quote_name(row['variable'])}, with a p-value of {format_p_value(row['log10_p'])}"
        if settings.criterion == "p"
        else f"{quote_name(row['variable'])}, with a change in {settings.criterion.upper()} of {row['change']:+,.1f}"
        for row in tested[tested["action"] == action].head(2).to_dict("records")
    ]
    verb = "enter" if action == "add" else "leave"
    if not candidates["chosen"].any():
        return f"{stop_reason} The next to {verb} would be {best}."
    return f"Step {step}: {best}, {verb}s." + "".join(f" Next in line was {other}." for other in others)


def describe_redundancy(dependencies_by_name: dict[str, list[str]]) -> list[str]:
    if len(dependencies_by_name) > MAX_REDUNDANCY_NOTES:
        names = format_names(dependencies_by_name)
        return [f"Set aside before the first step, as combinations of earlier columns: {names}."]
    return [
        f"Set aside {quote_name(name)} before the first step: it is "
        + (f"a combination of {format_names(dependencies)}." if dependencies else "constant.")
        for name, dependencies in dependencies_by_name.items()
    ]


def describe_separation(separation: str, variables: list[str]) -> str:
    if separation == "complete":
        return (
            "Under complete separation the coefficients have no finite estimate, so none is shown. "
            "Check that no column gives the answer away."
        )
    return (
        f"Quasi-complete separation: some values of {format_names(variables)} occur in one class only. Their "
        "coefficients have no finite estimate and are left blank, and the likelihood-ratio test decides on removal."
    )


def describe_aliased_terms(labels: list[str]) -> str:
    return f"No coefficient is given for terms that repeat others in the model: {format_names(labels)}."


def describe_settings(settings: StepwiseSettings, family: Family) -> list[str]:
    """Return the phrases of the report's settings line."""
    return [
        family.model_name,
        "both directions" if settings.direction == "both" else settings.direction,
        f"level to enter {format_number(settings.alpha_enter)}" if settings.uses_alpha_enter else "",
        f"level to remove {format_number(settings.alpha_remove)}" if settings.uses_alpha_remove else "",
        f"by {settings.criterion.upper()}" if settings.criterion != "p" else "",
        describe_max_variables(settings.max_variables),
    ]


def describe_method(settings: StepwiseSettings, family: Family, test_name: str | None, selected_count: int) -> str:
    """Return the sentence of the methods paragraph."""
    method = "Backward elimination" if settings.direction == "backward" else METHOD_NAMES[settings.direction]
    entry_rule = f"entry by {test_name or family.entry_test_name} tests at p < {format_number(settings.alpha_enter)}"
    removal_rule = (
        f"removal by {test_name or family.removal_test_name} tests at p ≥ {format_number(settings.alpha_remove)}"
    )
    rules = [
        entry_rule if settings.uses_alpha_enter else "",
        removal_rule if settings.uses_alpha_remove else "",
        f"minimising {settings.criterion.upper()}" if settings.criterion != "p" else "",
        describe_max_variables(settings.max_variables),
    ]
    return (
        f"{method} for {family.model_adjective} regression ({', '.join(filter(None, rules))}) "
        f"retained {format_count(selected_count, 'variable')}."
    )


def describe_standard_errors(errors: CovarianceType) -> str:
    """Return a sentence with a leading space, or nothing for the usual errors."""
    name = COVARIANCE_NAMES[errors]
    return "" if errors == "usual" else f" The final model has {name[0].lower() + name[1:]} standard errors."


def describe_max_variables(max_variables: int | None) -> str:
    return f"at most {format_count(max_variables, 'variable')}" if max_variables else ""


def describe_difference(before: list[str], after: list[str], removal_verb: str, addition_verb: str) -> str:
    """Return a phrase such as "drops “a” and adds “b”"; empty if the lists have the same names."""
    removed, added = [name for name in before if name not in after], [name for name in after if name not in before]
    changes = (removal_verb, removed), (addition_verb, added)
    return " and ".join(f"{verb} {format_names(names)}" for verb, names in changes if names)


def format_steps(steps: pd.DataFrame) -> str:
    table = steps.assign(p_value=steps["log10_p"].map(format_p_value)).drop(columns="log10_p")
    return table.to_string(index=False, float_format=format_number)
