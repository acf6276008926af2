"""Encoding of new rows as a study's variables, with the cleaning that the study learned."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError, create_unknown_name_error
from featsel_core.base.formatting import quote_name
from featsel_core.study.cleaning import assign_value, compute_fill_value, get_missing_codes, mask_missing_codes
from featsel_core.study.generated import compute_generated_column
from featsel_core.study.levels import MISSING_LEVEL
from featsel_core.study.source import Source
from featsel_core.study.variables import Categorical, Numeric, Variable
from featsel_core.study.view import View


def encode_frame(view: View, frame: pd.DataFrame, names: Sequence[str]) -> tuple[list[Variable], list[np.ndarray]]:
    """Return the counterparts of `view.get_variable(name)` and `view.get_original(name).missing_mask` for `frame`.

    Every row is kept: filters and the "drop" policies do not apply. `frame` needs the columns that `names` are
    computed from. Its other features, where present, improve the regression fills.
    """
    encoder = _FrameEncoder(view, Source(frame))
    for name in names:
        if name not in view.cleaner.names:
            raise create_unknown_name_error(name, view.cleaner.names)
    masks = [encoder.get_original(name).missing_mask for name in names]
    return [encoder.encode_variable(name) for name in names], masks


class _FrameEncoder:
    def __init__(self, view: View, source: Source) -> None:
        self._view, self._cleaner, self._source = view, view.cleaner, source

    def encode_variable(self, name: str) -> Variable:
        variable, imputer = self.get_cleaned(name), self._view.imputer
        if isinstance(variable, Categorical):
            return self._encode_levels(variable)
        return variable if imputer is None else imputer.fill_new_rows(name, self._get_predictor)

    def get_original(self, name: str) -> Variable:
        return self._source.cache.get_or_compute(
            "original", name, lambda: self._compute_original(name), len(self._cleaner.names)
        )

    def get_cleaned(self, name: str) -> Variable:
        return self._source.cache.get_or_compute(
            "cleaned", name, lambda: self._compute_cleaned(name), len(self._cleaner.names)
        )

    def _get_predictor(self, name: str) -> Variable:
        if name in self._source or name in self._cleaner.generated:
            return self.get_cleaned(name)
        return Numeric.from_values(name, np.full(self._source.n_rows, np.nan))

    def _compute_original(self, name: str) -> Variable:
        if (definition := self._cleaner.generated.get(name)) is not None:
            return compute_generated_column(name, definition, self.get_original, self.get_cleaned)
        if name not in self._source:
            raise InputError(
                f"The new rows have no column {quote_name(name)}.", "Give them the columns of the study’s table."
            )
        variable = _convert_type(self._source.get_column(name), self._cleaner.source.get_column(name))
        return mask_missing_codes(variable, get_missing_codes(self._cleaner.settings, name))

    def _compute_cleaned(self, name: str) -> Variable:
        variable, cleaner = self.get_original(name), self._cleaner
        if isinstance(variable, Categorical):
            return variable
        learned, blank_mask = cleaner.get_cleaned(name), variable.missing_mask
        is_categorical = isinstance(learned.variable, Categorical)
        if not is_categorical:
            variable = cleaner.apply_learned_limits(variable)
        if variable.n_missing:
            policy = cleaner.get_fill_policy(name)
            # If no value was filled, the cleaned column is still the one that the fill value is computed from.
            unfilled = cleaner.get_original(name) if is_categorical else learned.variable
            assert isinstance(unfilled, Numeric)
            value = learned.fill_value if learned.n_filled else compute_fill_value(unfilled, policy)
            if not np.isnan(value):
                variable = assign_value(variable, value, blank_mask if policy == "zero" else variable.missing_mask)
        return variable.to_categorical() if is_categorical else variable

    def _encode_levels(self, variable: Categorical) -> Categorical:
        cleaned = self._cleaner.get_cleaned(variable.name).variable
        assert isinstance(cleaned, Categorical)
        encoded = self._cleaner.get_encoded_levels(cleaned, self._view.level_rows)
        codes = {level: code for code, level in enumerate(encoded.levels)}
        if encoded.pooled_into is not None:
            codes |= dict.fromkeys(encoded.pooled_levels, codes[encoded.pooled_into])
        new_codes = np.array(
            [codes.get(level, encoded.baseline) for level in (*variable.levels, MISSING_LEVEL)], np.int32
        )
        return replace(encoded, codes=new_codes[variable.codes])


def _convert_type(variable: Variable, reference: Variable) -> Variable:
    """Return `variable` with the type of the study's column `reference`, or raise InputError."""
    actual, expected = _describe_type(variable), _describe_type(reference)
    if actual == expected:
        return variable
    if isinstance(reference, Categorical):
        # A few rows of a text column can hold only numbers.
        converted = variable.to_categorical()
        if not converted.levels or not set(converted.levels).isdisjoint(reference.levels):
            return converted
    elif variable.missing_mask.all():
        return reference.replace_values(np.full(variable.n_missing, np.nan))
    raise InputError(
        f"{quote_name(variable.name)} holds {actual} in the new rows, but {expected} in the study’s table.",
        f"Convert it to {expected}.",
    )


def _describe_type(variable: Variable) -> str:
    if isinstance(variable, Categorical):
        return "text"
    return "dates" if variable.is_date else "numbers"
