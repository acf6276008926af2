"""The conventional stepwise baseline: one statsmodels fit per candidate per step."""

from typing import Any

import pandas as pd
import statsmodels.api as sm


def fit_model(frame: pd.DataFrame, target: str, names: list[str], logistic: bool = False) -> Any:
    columns = sm.add_constant(frame[names])
    return sm.Logit(frame[target], columns).fit(disp=False) if logistic else sm.OLS(frame[target], columns).fit()


def run_refit_loop(
    frame: pd.DataFrame,
    target: str,
    alpha_enter: float = 0.05,
    alpha_remove: float = 0.05,
    direction: str = "both",
    logistic: bool = False,
) -> list[str]:
    """Forward or stepwise selection among all the other columns, which must be numeric."""
    selected: list[str] = []
    visited_subsets = set()
    while frozenset(selected) not in visited_subsets:
        visited_subsets.add(frozenset(selected))
        candidates = [name for name in frame.columns if name != target and name not in selected]
        p_values = pd.Series(
            {name: fit_model(frame, target, [*selected, name], logistic).pvalues[name] for name in candidates},
            dtype=float,
        )
        if not p_values.min() < alpha_enter:
            break
        selected.append(p_values.idxmin())
        while direction == "both" and selected:
            p_values = fit_model(frame, target, selected, logistic).pvalues[selected]
            if p_values.max() < alpha_remove:
                break
            selected.remove(p_values.idxmax())
    return selected
