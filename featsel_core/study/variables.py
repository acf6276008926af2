"""The numeric and categorical representations of a column."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsel_core.study.rows import RowSubset
from featsel_core.study.settings import format_level

SECONDS_PER_DAY = 86_400
# Tests on a column try this many leading values first, which usually avoids a full pass.
PREFIX_LENGTH = 64


@dataclass(frozen=True, eq=False)
class Numeric:
    """Floats, with NaN for missing and no infinity. A date is in days since 1970."""

    name: str
    values: np.ndarray
    n_missing: int
    mean: float
    is_date: bool = False

    @classmethod
    def from_values(cls, name: str, values: np.ndarray, is_date: bool = False) -> Self:
        with np.errstate(over="ignore", invalid="ignore"):
            # A finite sum proves in one pass that no value is NaN or infinite.
            total = float(np.add.reduce(values))
            if math.isfinite(total) and len(values):
                return cls(name, values, 0, total / len(values), is_date)
            if np.isinf(values).any():
                values = np.where(np.isinf(values), np.nan, values)
            present_values = values[~np.isnan(values)]
            mean = float(present_values.mean()) if len(present_values) else math.nan
        return cls(name, values, len(values) - len(present_values), mean, is_date)

    @property
    def missing_mask(self) -> np.ndarray:
        return np.isnan(self.values)

    @property
    def present_values(self) -> np.ndarray:
        return self.values[~self.missing_mask] if self.n_missing else self.values

    def replace_values(self, values: np.ndarray) -> Self:
        return self.from_values(self.name, values, self.is_date)

    def select_rows(self, rows: RowSubset) -> Self:
        return self if rows.indices is None else self.replace_values(rows.take_values(self.values))

    def has_variance(self) -> bool:
        prefix = self.values[:PREFIX_LENGTH]
        if np.fmin.reduce(prefix) < np.fmax.reduce(prefix):
            return True
        return bool(np.fmin.reduce(self.values) < np.fmax.reduce(self.values))

    def find_distinct_values(self, max_count: int) -> np.ndarray | None:
        """Return the sorted distinct values, or None if there are more than `max_count`."""
        prefix = self.values[: max(PREFIX_LENGTH, 2 * max_count)]
        if len({value for value in prefix.tolist() if not math.isnan(value)}) > max_count:
            return None
        present = self.present_values
        # Two comparisons settle a binary column, several times faster than hashing.
        extremes = np.unique([present.min(), present.max()]) if len(present) else present
        values = extremes if np.isin(present, extremes).all() else pd.unique(present)
        return np.sort(values) if len(values) <= max_count else None

    def to_dates(self) -> pd.DatetimeIndex:
        return convert_days_to_dates(self.values)

    def to_categorical(self) -> Categorical:
        values = None if self.n_missing or not len(self.values) else self.find_distinct_values(2)
        codes, values = pd.factorize(self.values, sort=True) if values is None else (self.values > values[0], values)
        labels = convert_days_to_dates(values).astype(str) if self.is_date else map(format_level, values.tolist())
        return Categorical(self.name, codes.astype(np.int32), tuple(labels))


@dataclass(frozen=True, eq=False)
class Categorical:
    """`codes` index the sorted `levels`. A code of -1 is missing; a study's features have none."""

    name: str
    codes: np.ndarray
    levels: tuple[str, ...]
    # The reference level: the most frequent one. Unseen levels are mapped to it.
    baseline: int = 0
    # The rare levels removed from `levels`, and the level that they were merged into.
    pooled_levels: tuple[str, ...] = field(default=(), repr=False)
    pooled_into: str | None = None

    @property
    def missing_mask(self) -> np.ndarray:
        return self.codes < 0

    @property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.missing_mask))

    @property
    def indicator_codes(self) -> list[int]:
        """The codes of the levels that have an indicator column."""
        return [code for code in range(len(self.levels)) if code != self.baseline]

    def count_levels(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def match_levels(self, labels: Iterable[str]) -> np.ndarray:
        selected_labels = set(labels)
        return np.array([*(level in selected_labels for level in self.levels), False])[self.codes]

    def select_rows(self, rows: RowSubset) -> Self:
        return self if rows.indices is None else replace(self, codes=rows.take_values(self.codes))

    def has_variance(self) -> bool:
        return bool((self.codes != self.codes[0]).any())

    def to_categorical(self) -> Self:
        return self


Variable = Numeric | Categorical


def convert_days_to_dates(days: np.ndarray) -> pd.DatetimeIndex:
    """Convert days since 1970 to dates, with millisecond precision."""
    return pd.DatetimeIndex(np.round(days * (SECONDS_PER_DAY * 1000)).astype("datetime64[ms]"))


def convert_dates_to_days(dates: np.ndarray) -> np.ndarray:
    return (dates - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def create_variable(name: str, series: pd.Series) -> Variable:
    if series.dtype == np.float64:
        return Numeric.from_values(name, series.to_numpy())
    if series.dtype == object:
        series = _infer_object_dtype(series)
    elif isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    kind = series.dtype.kind
    if kind not in "bc" and pd.api.types.is_numeric_dtype(series.dtype):
        # Copied, because the cache makes it read-only and a nullable column may return its backing array.
        return Numeric.from_values(name, series.to_numpy(np.float64, na_value=np.nan, copy=True))
    if kind == "M":
        if not isinstance(series.dtype, np.dtype):
            series = pd.Series(pd.DatetimeIndex(series).tz_localize(None))
        return Numeric.from_values(name, convert_dates_to_days(series.to_numpy()), is_date=True)
    if kind == "m":
        return Numeric.from_values(name, series.dt.total_seconds().to_numpy(np.float64, na_value=np.nan))
    return _create_categorical(name, series)


def _infer_object_dtype(series: pd.Series) -> pd.Series:
    inferred_type = pd.api.types.infer_dtype(series.dropna())
    if inferred_type in ("integer", "floating", "mixed-integer-float", "decimal"):
        return series.where(series.notna(), np.nan).astype(np.float64)
    if inferred_type in ("date", "datetime", "datetime64"):
        return pd.to_datetime(series, utc=True, errors="coerce")
    if inferred_type == "timedelta":
        return pd.to_timedelta(series)
    return series if inferred_type in ("string", "boolean") else series.map(format_level, na_action="ignore")


def _create_categorical(name: str, series: pd.Series) -> Categorical:
    codes, values = pd.factorize(series)
    if isinstance(values, pd.CategoricalIndex) and not values.ordered:
        # The order of unordered categories is arbitrary, so they are sorted by value.
        values = values.astype(values.categories.dtype)
    is_text = isinstance(values.dtype, pd.StringDtype)
    labels = values.tolist() if is_text else [format_level(value) for value in values.tolist()]
    if isinstance(values, pd.CategoricalIndex) or values.dtype.kind in "iuf":
        order = values.argsort()
    else:
        text = pa.array(labels, pa.large_string())
        keys = pa.table({"folded": pc.utf8_lower(text), "text": text})
        order = pc.sort_indices(keys, [("folded", "ascending"), ("text", "ascending")]).to_numpy()
    sorted_code = np.full(len(labels) + 1, -1, np.int32)
    sorted_code[order] = np.arange(len(labels))
    return Categorical(name, sorted_code[codes], tuple(np.array(labels, object)[order].tolist()))
