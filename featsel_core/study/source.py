"""The input table, and the cache that all its studies share."""

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError, check_type, create_unknown_name_error
from featsel_core.base.formatting import format_names
from featsel_core.runtime.cache import Cache
from featsel_core.study.variables import Categorical, Numeric, Variable, convert_dates_to_days, create_variable


class Source:
    def __init__(self, frame: pd.DataFrame) -> None:
        check_type("frame", frame, pd.DataFrame, "a DataFrame, such as `read_table(path).frame`")
        if frame.empty:
            raise InputError("The table has no rows.", "Open a table with at least one column and some rows.")
        # Under copy-on-write, a shallow copy isolates the table from the caller's later edits.
        self.frame = frame.copy(deep=False)
        self.names = [str(name) for name in frame.columns.tolist()]
        self._labels = dict(zip(self.names, frame.columns.tolist(), strict=True))
        if len(self._labels) < len(self.names):
            duplicate_names = [name for name, count in Counter(self.names).items() if count > 1]
            raise InputError(
                f"More than one column is called {format_names(duplicate_names)}.", "Give each column a unique name."
            )
        self._dtypes = dict(zip(self.names, frame.dtypes.tolist(), strict=True))
        self.n_rows = len(frame)
        self.cache = Cache()

    def __contains__(self, name: object) -> bool:
        return name in self._labels

    def check_column(self, name: str) -> None:
        if name not in self:
            raise create_unknown_name_error(name, self.names)

    def get_series(self, name: str) -> pd.Series:
        self.check_column(name)
        return self.frame[self._labels[name]]

    def get_column(self, name: str) -> Variable:
        """Return an uncleaned column on all rows."""
        return self.cache_per_column("column", name, lambda: create_variable(name, self.get_series(name)))

    def cache_per_column[Value](self, kind: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Cache about one value per column, which bounds each `kind` by the size of the table."""
        return self.cache.get_or_compute(kind, key, compute, max_entries=len(self.names) + 32)

    def is_text_column(self, name: str) -> bool:
        return isinstance(self._dtypes.get(name), pd.StringDtype)

    def find_date_columns(self) -> list[str]:
        # Columns of `datetime.date` and of `pd.Period` have dtype kind "O".
        candidates = [
            name
            for name, dtype in self._dtypes.items()
            if dtype.kind == "M" or (dtype.kind == "O" and isinstance(dtype, np.dtype | pd.PeriodDtype))
        ]
        return [name for name in candidates if isinstance(dates := self.get_column(name), Numeric) and dates.is_date]

    def get_sort_keys(self, name: str) -> np.ndarray:
        """Return numeric sort keys for a column, with NaN for missing values."""
        column = self.get_column(name)
        if isinstance(column, Categorical):
            return np.where(column.missing_mask, np.nan, column.codes)
        if column.is_date and isinstance((series := self.get_series(name)).dtype, pd.DatetimeTZDtype):
            # Sort in UTC: local time, which date parts use, is not monotonic when daylight saving time ends.
            return convert_dates_to_days(series.dt.tz_convert(None).to_numpy())
        return column.values
