"""The table of the moves that were tested at one step."""

import math

import numpy as np
import pandas as pd

from featsel_core.families.model import CandidateTests
from featsel_core.methods.stepwise.search import SearchHistory, get_penalty
from featsel_core.methods.stepwise.settings import StepwiseSettings


def build_test_columns(tests: CandidateTests, settings: StepwiseSettings, n_rows: int) -> dict[str, np.ndarray]:
    log10_p = np.array([tests.compute_log10_p(index) for index in range(len(tests.df))], float)
    columns = {"df": tests.df, "statistic": tests.statistic, "p_value": 10**log10_p, "log10_p": log10_p}
    if settings.criterion != "p":
        columns["change"] = tests.compute_criterion_change(get_penalty(settings, n_rows))
        qualifies = (columns["change"] < 0) | (tests.df == 0)
    elif tests.action == "add":
        qualifies = log10_p < math.log10(settings.alpha_enter)
    else:
        qualifies = log10_p >= math.log10(settings.alpha_remove)
    qualifies[list(tests.vetoed)] = False
    return {**columns, "qualifies": qualifies & tests.get_testable_mask()}


def build_candidate_table(
    history: SearchHistory, step: int, names: list[str], settings: StepwiseSettings, n_rows: int
) -> pd.DataFrame:
    """Sort the rows by action, the chosen move's first, and then from the best move to the worst."""
    move = history.moves[step - 1] if step <= len(history.moves) else None
    first_action = "add" if move is None else move.tests.action
    parts = []
    for tests in sorted(history.tests_by_step[step - 1], key=lambda tests: tests.action != first_action):
        part = pd.DataFrame(
            {
                "action": tests.action,
                "variable": [names[variable] for variable in tests.variables],
                **build_test_columns(tests, settings, n_rows),
                "chosen": tests.variables == (-1 if move is None else move.variable),
            }
        )
        sort_key = part["change"] if "change" in part else part["log10_p"] * (1 if tests.action == "add" else -1)
        parts.append(part.iloc[np.lexsort((sort_key.to_numpy(), ~part["chosen"].to_numpy()))])
    if not parts:
        return pd.DataFrame(
            columns=["action", "variable", "df", "statistic", "p_value", "log10_p", "qualifies", "chosen"]
        )
    return pd.concat(parts, ignore_index=True)
