"""The public constructor of a study."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.study.settings import Derived, MissingPolicy, OutlierPolicy, PrepareSettings, RowFilter, TargetType
from featsel_core.study.source import Source
from featsel_core.study.study import Study

_DEFAULT = PrepareSettings()


def prepare(
    frame: pd.DataFrame,
    target: str,
    *,
    target_type: TargetType = _DEFAULT.target_type,
    exposure: str | None = _DEFAULT.exposure,
    positive_class: object = _DEFAULT.positive_class,
    log_target: bool = _DEFAULT.log_target,
    exclude: Iterable[str] = _DEFAULT.exclude,
    include: Iterable[str] = _DEFAULT.include,
    categorical: Iterable[str] = _DEFAULT.categorical,
    lock: Iterable[str] = _DEFAULT.lock,
    pool_rare: bool = _DEFAULT.pool_rare,
    missing: MissingPolicy | Mapping[str, MissingPolicy] = _DEFAULT.missing,
    missing_by_column: Mapping[str, MissingPolicy] | Sequence[Any] = _DEFAULT.missing_by_column,
    missing_codes: Sequence[float] | Mapping[str, Sequence[float]] = _DEFAULT.missing_codes,
    missing_codes_by_column: Mapping[str, Sequence[float]] | Sequence[Any] = _DEFAULT.missing_codes_by_column,
    missing_indicators: Iterable[str] = _DEFAULT.missing_indicators,
    filters: Sequence[RowFilter | Mapping[str, Any]] = _DEFAULT.filters,
    outliers: OutlierPolicy = _DEFAULT.outliers,
    outlier_fence: float = _DEFAULT.outlier_fence,
    date_parts: Iterable[str] = _DEFAULT.date_parts,
    derived: Sequence[Derived | tuple[str, str, str]] = _DEFAULT.derived,
    order_by: str | bool | None = _DEFAULT.order_by,
    group_by: str | Literal[False] | None = _DEFAULT.group_by,
    seed: int = _DEFAULT.seed,
) -> Study:
    """Determine the column roles, the cleaning, the holdout rows and the folds. `frame` is not modified.

    `include` and `lock` override the set-aside rules; a locked column is in every stepwise model. `missing` and
    `missing_codes` apply to the whole table, or by column if given as a mapping; use the `_by_column` forms to give
    both. `order_by` defaults to a detected order in time; True declares the table's own order, and False none.
    `group_by` defaults to a detected column that identifies groups of dependent rows; False turns detection off.
    `exposure` is the column that a count target is proportional to. Neither it nor the group column is a feature.
    """
    source = Source(frame)
    for parameter, value, column_values in (
        ("missing", missing, missing_by_column),
        ("missing_codes", missing_codes, missing_codes_by_column),
    ):
        if isinstance(value, Mapping) and column_values:
            raise InputError(
                f"{parameter} and {parameter}_by_column both name columns.", f"Put them all in {parameter}_by_column."
            )
    settings = PrepareSettings(
        target=target,
        target_type=target_type,
        exposure=exposure,
        positive_class=positive_class,
        log_target=log_target,
        exclude=exclude,
        include=include,
        categorical=categorical,
        lock=lock,
        pool_rare=pool_rare,
        missing=missing,
        missing_by_column=missing_by_column,
        missing_codes=missing_codes,
        missing_codes_by_column=missing_codes_by_column,
        missing_indicators=missing_indicators,
        filters=filters,
        outliers=outliers,
        outlier_fence=outlier_fence,
        date_parts=date_parts,
        derived=derived,
        order_by=order_by,
        group_by=group_by,
        seed=seed,
    )
    return Study(source, settings)
