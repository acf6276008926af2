"""The choice of splitter for a table and its settings."""

from collections.abc import Sequence

from featsel_core.study.cleaning import ColumnCleaner
from featsel_core.study.rows import RowSubset
from featsel_core.study.splitters.base import Splitter
from featsel_core.study.splitters.detection import detect_structure
from featsel_core.study.splitters.grouped import DuplicateSplitter, GroupSplitter
from featsel_core.study.splitters.ordered import OrderedSplitter
from featsel_core.study.splitters.panel import PanelSplitter
from featsel_core.study.splitters.random import RandomSplitter
from featsel_core.study.splitters.sample import LabelledTable
from featsel_core.study.splitters.stratified import StratifiedSplitter
from featsel_core.study.target import MAX_CLASSES, Target
from featsel_core.study.target_type import detect_class_codes
from featsel_core.study.variables import Categorical, Variable


def build_splitter(
    cleaner: ColumnCleaner, target: Target, labelled_rows: RowSubset, usable_names: Sequence[str]
) -> Splitter:
    """`usable_names` are the columns that are not set aside; a detected group column may be among them."""
    source, settings, name = cleaner.source, cleaner.settings, target.name
    features = tuple(feature for feature in usable_names if feature in source)
    roles = settings.exposure, settings.exclude, settings.include, settings.lock, settings.group_by, settings.order_by
    structure = source.cache.get_or_compute(
        "row structure",
        (name, cleaner.rows.key, features, roles),
        lambda: detect_structure(LabelledTable(source, name, labelled_rows), cleaner, features),
    )
    grouping, ordering = structure.grouping, structure.ordering
    arguments = source, name, labelled_rows, settings.seed, structure.warnings
    if ordering is not None and (grouping is None or not grouping.affects_tests):
        return OrderedSplitter(*arguments, ordering=ordering, features=features)
    # A target that is binary on all labelled rows needs no second pass over the column.
    is_binary = len(target.classes) == 2 and len(target.response.values) == labelled_rows.count
    has_strata = is_binary or source.cache_per_column("has strata", name, lambda: _has_strata(source.get_column(name)))
    if grouping is None:
        return (StratifiedSplitter if has_strata else RandomSplitter)(*arguments)
    if ordering is not None:
        features = tuple(feature for feature in features if feature != grouping.column)
        return PanelSplitter(*arguments, grouping=grouping, has_strata=has_strata, ordering=ordering, features=features)
    splitter_type = GroupSplitter if grouping.affects_tests else DuplicateSplitter
    return splitter_type(*arguments, grouping=grouping, has_strata=has_strata)


def _has_strata(target: Variable) -> bool:
    """Any target that could be made categorical is stratified, so `categorical` does not change the split."""
    return (
        isinstance(target, Categorical)
        or target.find_distinct_values(2) is not None
        or detect_class_codes(target, MAX_CLASSES) is not None
    )
