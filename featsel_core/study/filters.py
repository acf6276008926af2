"""Row filters. Values are compared, never evaluated."""

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_names, quote_name
from featsel_core.study.settings import RowFilter
from featsel_core.study.variables import Categorical, Numeric, Variable, convert_dates_to_days


def compute_filter_mask(variable: Variable, rule: RowFilter) -> np.ndarray:
    """Return the mask of the rows that pass `rule`. A missing value never passes."""
    mask = ~variable.missing_mask
    if rule.values is not None and isinstance(variable, Categorical):
        mask &= variable.match_levels(rule.values)
    elif rule.values is not None and isinstance(variable, Numeric):
        mask &= np.isin(variable.values, [_parse_bound(variable, value) for value in rule.values])
    if rule.low is None and rule.high is None:
        return mask
    if isinstance(variable, Categorical):
        raise InputError(
            f"{quote_name(rule.column)} holds text, which has no range.", "Filter it by its values instead."
        )
    if rule.low is not None:
        mask &= variable.values >= _parse_bound(variable, rule.low)
    if rule.high is not None:
        high = _parse_bound(variable, rule.high)
        if variable.is_date and len(str(rule.high)) <= len("2000-05-31"):
            # An upper bound without a time includes its whole period: "2024-05" includes 31 May.
            mask &= variable.values < convert_dates_to_days((pd.Period(rule.high) + 1).start_time.to_datetime64())
        else:
            mask &= variable.values <= high
    return mask


def describe_filter(rule: RowFilter) -> str:
    parts = [] if rule.values is None else [f"is among {format_names(rule.values) or 'no values'}"]
    parts += [
        f"is at {side} {bound:,.15g}" if isinstance(bound, float) else f"is at {side} {bound}"
        for side, bound in (("least", rule.low), ("most", rule.high))
        if bound is not None
    ]
    return f"{quote_name(rule.column)} {' and '.join(parts) or 'has a value'}"


def _parse_bound(variable: Numeric, bound: float | str) -> float:
    try:
        if variable.is_date:
            timestamp = pd.to_datetime(str(bound), format="ISO8601").tz_localize(None)
            parsed_bound = float(convert_dates_to_days(timestamp.to_datetime64()))
        else:
            parsed_bound = float(bound)
    except ValueError:
        parsed_bound = np.nan
    if np.isnan(parsed_bound):
        expected = "a date such as 2024-05-31" if variable.is_date else "a number"
        raise InputError(f"The filter on {quote_name(variable.name)} has the value {bound!r}.", f"Give {expected}.")
    return parsed_bound
