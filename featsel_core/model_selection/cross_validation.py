"""The rows and folds on which every selector is run and scored."""

from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from functools import cache, cached_property

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.families.registry import get_family
from featsel_core.model_selection.block_factors import compute_block_factors, merge_factors
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.model_selection.subsampling import sample_rows
from featsel_core.model_selection.training_set import TrainingSet
from featsel_core.runtime.blas import limit_blas_to_one_thread
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.study import Study

FOLD_COUNT = 5
MIN_ROWS = 8
# Above this many rows × terms, a stage takes seconds and waits for a job slot.
MAX_UNQUEUED_CELLS = 1e6
# Below this many, the interpreter's overhead dominates, and threads add to it.
MIN_PARALLEL_CELLS = 2e5


class CrossValidation:
    """The state of one public call. Results that outlive the call go in the study's cache, by `get_or_compute`."""

    def __init__(self, study: Study, context: ExecutionContext) -> None:
        self.study, self.names = study, study.require_features()
        self.family = get_family(study.target)
        self.locked: VariableIndices = tuple(map(self.names.index, study.locked))
        self.context = context
        # For nested work, whose progress reports only check for cancellation.
        self.subcontext = context.create_silent_stage()
        view = study.complete
        design_key = view.key, study.target.key, view.splitter.key, tuple(map(view.get_variable_key, self.names))
        self.key = design_key, self.locked
        self.terms = view.cache.get_or_compute("terms", design_key, lambda: Design(view, self.names).terms)
        limits = context.limits
        _check_size(view.n_rows, self.terms.count, limits.max_comparison_terms)
        self.view = sample_rows(view, limits.max_comparison_rows, limits.max_sample_cells, self.terms.count)
        self._training_set_by_fold: dict[int | None, TrainingSet] = {}

    def get_or_compute[Value](self, kind: str, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Cache `compute()` under `self.key` and `key`. It runs in a job slot, with one BLAS thread."""

        def compute_in_job_slot() -> Value:
            is_large = self.view.n_rows * self.terms.count > MAX_UNQUEUED_CELLS
            with self.context.acquire_job_slot(when=is_large), limit_blas_to_one_thread():
                return compute()

        return self.view.cache.get_or_compute(f"compare {kind}", (self.key, key), compute_in_job_slot)

    def map_tasks[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], context: ExecutionContext, message: str = ""
    ) -> Generator[Result]:
        """Yield `function(item)` in order, in parallel on a large table. `function` must not call `get_or_compute`."""
        max_workers = None if self.view.n_rows * self.terms.count >= MIN_PARALLEL_CELLS else 1
        return context.map_parallel(lambda item, _context: function(item), items, message, max_workers=max_workers)

    def map_folds[Result](
        self,
        function: Callable[[int | None], Result],
        context: ExecutionContext,
        message: str = "",
        *,
        is_thread_safe: bool = True,
    ) -> dict[int | None, Result]:
        """Apply `function` to None, which stands for all rows, and to each fold to exclude."""
        folds = [None, *self.scorable_folds]
        results = self.map_tasks(function, folds, context, message) if is_thread_safe else map(function, folds)
        return dict(zip(folds, results, strict=True))

    @cached_property
    def fold_labels(self) -> np.ndarray:
        return self.view.get_folds(FOLD_COUNT)

    @cached_property
    def fold_factors(self) -> dict[int, Factor]:
        """The factor of each non-empty fold."""
        return compute_block_factors(self.view, self.names, FOLD_COUNT, self.subcontext)

    @cached_property
    def scorable_folds(self) -> list[int]:
        """The folds for which both a model of the other folds and its score are defined."""
        return self.get_or_compute("folds", (), self._find_scorable_folds)

    def get_training_set(self, fold: int | None) -> TrainingSet:
        """Return the rows outside `fold`, or all rows if it is None."""
        if fold not in self._training_set_by_fold:
            factors = {label: factor for label, factor in self.fold_factors.items() if label != fold}
            self._training_set_by_fold[fold] = self.create_training_set(
                merge_factors(list(factors.values())), self.fold_labels, list(factors)
            )
        return self._training_set_by_fold[fold]

    def create_training_set(self, factor: Factor, row_labels: np.ndarray, included: Sequence[int]) -> TrainingSet:
        """`factor` is that of the rows whose entry of `row_labels` is in `included`."""
        # The closure must not capture `self`: the cycle would retain the factors until a full collection.
        view = self.view
        get_view = cache(lambda: view.select_rows(np.isin(row_labels, included)))
        return TrainingSet(self.family, factor, get_view, self.locked, self.subcontext, splitter=view.splitter)

    def prepend_locked(self, indices: Iterable[int]) -> VariableIndices:
        return tuple(dict.fromkeys([*self.locked, *indices]))

    def get_indices(self, names: Iterable[str]) -> VariableIndices:
        """Return the indices of the locked variables, followed by those of `names`."""
        index_by_name = {name: index for index, name in enumerate(self.names)}
        return self.prepend_locked(index_by_name[name] for name in names)

    def get_names(self, indices: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.names[index] for index in indices)

    def _find_scorable_folds(self) -> list[int]:
        response = self.view.response.values
        # Whole blocks of dependent rows often hold one class. They have no AUC, but their Brier loss counts.
        needs_two_classes = self.family.has_classes and self.view.splitter.assumes_independence
        folds = [
            fold
            for fold in np.unique(self.fold_labels).tolist()
            if _has_variance(response[self.fold_labels != fold])
            and self.get_training_set(fold).factor.has_varying_response
            and (_has_variance(response[self.fold_labels == fold]) or not needs_two_classes)
        ]
        if len(folds) < 2:
            raise InputError(
                f"{quote_name(self.study.target.label)} varies within fewer than two of the {FOLD_COUNT} folds, "
                "so no selection can be scored.",
                self.view.splitter.fold_remedy,
            )
        return folds


def _has_variance(values: np.ndarray) -> bool:
    return bool(len(values)) and values.min() < values.max()


def _check_size(row_count: int, term_count: int, max_terms: int) -> None:
    if row_count < MIN_ROWS:
        raise InputError(
            f"Comparing methods needs at least {MIN_ROWS} rows, and the study has {row_count}.",
            "Open a table with more rows, or drop fewer.",
        )
    # The limit is on the size of a factor, so a table with fewer rows than terms may have more terms.
    if term_count * min(term_count, row_count) > max_terms**2:
        raise InputError(
            f"Comparing methods on {format_count(term_count, 'model term')} and {format_count(row_count, 'row')} "
            "would take too long.",
            f"Exclude some columns, above all those with many levels, to come down to {max_terms:,} terms.",
        )
