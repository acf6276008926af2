"""The table reduced to the target and the selected columns."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from featsel_core.base.errors import check_type, create_unknown_name_error
from featsel_core.study.study import Study, check_study
from featsel_core.study.variables import Numeric, Variable


def reduced_data(study: Study, columns: Iterable[str], *, as_modelled: bool = False) -> pd.DataFrame:
    """Return the untransformed target and `columns`, which may be derived. Rows keep their index labels.

    The cleaning settings are applied. `as_modelled` also applies the models' preprocessing: incomplete rows are
    dropped or imputed, a missing category becomes a level, and rare levels are pooled.
    """
    check_study(study)
    check_type("columns", columns, Iterable, "a list of column names")
    check_type("as_modelled", as_modelled, (bool, np.bool_), "True or False")
    view = study.complete if as_modelled else study.observed
    row_indices, known_names = view.table_indices, view.cleaner.names
    series_by_name = {}
    for name in dict.fromkeys([study.target.name, *map(str, [columns] if isinstance(columns, str) else columns)]):
        if name not in known_names:
            raise create_unknown_name_error(name, known_names)
        if name == study.target.name:
            variable = view.get_original(name)
        elif as_modelled:
            variable = view.get_variable(name)
        elif view.cleaner.get_missing_policy(name) == "regression" and view.is_numeric(name):
            variable = study.imputer.get_filled(name).select_rows(view.rows)
        else:
            variable = view.cleaner.get_cleaned(name).variable.select_rows(view.rows)
        series_by_name[name] = (
            _restore_source_dtype(study, variable, row_indices)
            if name in study.source
            else _convert_to_series(variable)
        )
    return pd.DataFrame(series_by_name, copy=False).set_axis(view.index)


def serialize_parquet(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(index=False)


def _restore_source_dtype(study: Study, variable: Variable, row_indices: np.ndarray) -> pd.Series:
    """Return the source column if cleaning changed no value, because float64 would round large integers."""
    original = study.source.get_column(variable.name)
    if isinstance(variable, Numeric):
        assert isinstance(original, Numeric)
        is_unchanged = variable.values == original.values[row_indices]
    else:
        original = original.to_categorical()
        original_codes = {level: code for code, level in enumerate(original.levels)}
        is_unchanged = np.array([original_codes.get(level, -2) for level in variable.levels] + [-2])[variable.codes]
        is_unchanged = is_unchanged == original.codes[row_indices]
    if not (is_unchanged | variable.missing_mask).all():
        return _convert_to_series(variable)
    series = study.source.get_series(variable.name).take(row_indices).reset_index(drop=True)
    if not variable.n_missing:
        return series
    return (series.convert_dtypes() if series.dtype.kind in "iub" else series).mask(variable.missing_mask)


def _convert_to_series(variable: Variable) -> pd.Series:
    if isinstance(variable, Numeric):
        return pd.Series(variable.to_dates() if variable.is_date else variable.values, copy=True)
    return pd.Series(pd.array(variable.levels, "str").take(variable.codes, allow_fill=True))
