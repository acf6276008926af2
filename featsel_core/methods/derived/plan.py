"""The columns and classes of a search, fixed in advance so that its work is bounded."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.methods.derived.scoring import OPERATIONS
from featsel_core.methods.separation.partition import ClassPartition, partition_target
from featsel_core.methods.separation.settings import SeparationSettings
from featsel_core.runtime.context import DEFAULT_LIMITS
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.study import Study
from featsel_core.study.variables import Numeric
from featsel_core.study.view import View

SCREENING_ROWS_PER_CLASS = 4000
# In a multiclass target, a smaller class has too few held-out rows for confirmation, and noisy gains that rank first.
MIN_SEARCH_CLASS_ROWS = 40
# Work is counted in values sorted, about 70 million per second on one core. Prescreening a value costs less.
WORK_PER_VALUE = 0.1
# The overhead per candidate, in values.
CANDIDATE_OVERHEAD = 100
# Above this work, a search needs a job slot and the page asks before starting it.
HEAVY_WORK = 1.5e8


@dataclass(frozen=True, eq=False)
class SearchPlan:
    train_view: View
    partition: ClassPartition
    names: tuple[str, ...]
    # The classes that are searched one-versus-rest.
    class_codes: tuple[int, ...]
    work_per_pair: float
    max_work: float

    @property
    def key(self) -> Hashable:
        return (
            self.partition.key,
            self.train_view.splitter.key,
            tuple(map(self.train_view.get_variable_key, self.names)),
        )

    @property
    def n_columns(self) -> int:
        """The number of columns whose pairs fit within `max_work`."""
        return min(len(self.names), max(2, int(math.sqrt(2 * self.max_work / self.work_per_pair))))

    @property
    def is_heavy(self) -> bool:
        return math.comb(self.n_columns, 2) * self.work_per_pair > HEAVY_WORK


def plan_search(study: Study, settings: SeparationSettings, limits: ResourceLimits = DEFAULT_LIMITS) -> SearchPlan:
    """Derived features are excluded, so adding a candidate to the study does not change the search."""
    derived = study.derived
    names = require_two_columns([name for name in study.numeric_features if name not in derived])
    train_view = study.observed.select_training_rows()
    partition = partition_target(train_view, settings)
    sizes, class_codes = partition.sizes, select_searchable_classes(partition)
    sample_sizes = np.minimum(
        [sizes[class_codes], train_view.n_rows - sizes[class_codes]], SCREENING_ROWS_PER_CLASS
    ).sum(axis=0)
    # With missing values, the non-missing ones are counted and the parents are rescored for each pair.
    has_missing = any(train_view.cleaner.get_cleaned(name).variable.n_missing for name in names)
    work_per_pair = float((sample_sizes + CANDIDATE_OVERHEAD).sum()) * WORK_PER_VALUE * len(OPERATIONS)
    work_per_pair *= 1.5 if has_missing else 1
    return SearchPlan(train_view, partition, names, tuple(class_codes.tolist()), work_per_pair, limits.max_derived_work)


def require_two_columns(names: Sequence[str]) -> tuple[str, ...]:
    if len(names) < 2:
        raise InputError(
            f"Derived features combine two numeric columns, and this study has {'only one' if names else 'none'}.",
            "Bring numeric columns back, or open another table.",
        )
    return tuple(names)


def select_searchable_classes(partition: ClassPartition) -> np.ndarray:
    compared_codes = np.array(partition.compared_codes)
    large_codes = compared_codes[partition.sizes[compared_codes] >= MIN_SEARCH_CLASS_ROWS]
    return large_codes if len(large_codes) else compared_codes[partition.eligible_mask]


def sample_class_and_rest(partition: ClassPartition, code: int, max_rows_per_side: int, seed: int) -> list[np.ndarray]:
    """Sample the rows of class `code` and of the rest separately, so that a rare class is represented."""
    rng = np.random.default_rng(seed)
    rest_rows = (
        partition.row_indices[1 - code] if len(partition.names) == 2 else np.flatnonzero(partition.codes != code)
    )
    sides = partition.row_indices[code], rest_rows
    return [
        side if len(side) <= max_rows_per_side else np.sort(rng.choice(side, max_rows_per_side, replace=False))
        for side in sides
    ]


def get_numeric_values(view: View, name: str, rows: np.ndarray | None = None) -> np.ndarray:
    """Return a column without imputation. `rows` indexes the rows of `view`; only those are copied."""
    variable = view.cleaner.get_cleaned(name).variable
    assert isinstance(variable, Numeric)
    if rows is None:
        return view.rows.take_values(variable.values)
    return variable.values.take(rows if view.rows.indices is None else view.rows.indices.take(rows))
