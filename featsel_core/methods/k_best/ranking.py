"""Univariate ranking by p-value, cached for each variable."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featsel_core.methods.k_best.partitions import Exclusion, PartitionedRows
from featsel_core.methods.k_best.responses import MAX_CACHED_SPLITS, LocationScale, Response
from featsel_core.methods.k_best.univariate_tests import create_tests
from featsel_core.runtime.cache import Cache
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.ranking import argsort_descending
from featsel_core.study.variables import Categorical

MIN_PARALLEL_ROWS = 100_000


@dataclass(frozen=True, eq=False)
class VariableStatistics:
    """Statistics of one variable on the training rows."""

    is_numeric: bool
    scale: LocationScale
    indicator_count: int
    # One entry per element of `PartitionedRows.exclusions`. NaN where the test is undefined.
    log10_p: np.ndarray


def rank_variables(
    training: PartitionedRows, statistics: dict[str, VariableStatistics], locked: Collection[str]
) -> dict[Exclusion, list[str]]:
    names, log10_p = list(statistics), np.array([variable.log10_p for variable in statistics.values()])
    return {
        exclusion: sorted((names[index] for index in argsort_descending(-values)), key=lambda name: name not in locked)
        for exclusion, values in zip(training.exclusions, log10_p.T, strict=True)
    }


def get_variable_statistics(
    training: PartitionedRows, response: Response, names: Sequence[str], context: ExecutionContext
) -> dict[str, VariableStatistics]:
    view, shared = training.view, Cache()
    max_entries = MAX_CACHED_SPLITS * len(view.cleaner.names)

    def compute_statistics(name: str) -> VariableStatistics:
        tests = shared.get_or_compute("tests", None, partial(create_tests, training, response))
        variable, rows = view.get_variable(name), tests[0].rows
        if isinstance(variable, Categorical):
            codes = variable.codes.take(rows)
            log10_p = np.fmax.reduce([test.run_categorical_test(codes, len(variable.levels)) for test in tests])
            return VariableStatistics(False, LocationScale(), len(variable.indicator_codes), log10_p)
        scale, values = LocationScale.standardize_values(variable.values.take(rows))
        return VariableStatistics(True, scale, 0, np.fmax.reduce([test.run_numeric_test(values) for test in tests]))

    def get_statistics(name: str, _context: ExecutionContext) -> VariableStatistics:
        key = training.key, view.get_variable_key(name)
        return view.cache.get_or_compute("f test", key, partial(compute_statistics, name), max_entries)

    max_workers = None if training.row_count >= MIN_PARALLEL_ROWS else 1
    statistics = context.map_parallel(get_statistics, names, "Ranking the variables", max_workers=max_workers)
    return dict(zip(names, statistics, strict=True))
