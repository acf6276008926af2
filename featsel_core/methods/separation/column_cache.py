"""Per-column results, cached so that adding or excluding other columns does not invalidate them."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import batched, chain

from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.view import View

# Cells per parallel task: enough to amortise scheduling, and few enough for regular progress reports.
BATCH_CELLS = 250_000
# Above this many uncached cells, the call needs a job slot.
HEAVY_CELLS = 200_000_000


def map_columns[Value](
    compute: Callable[[str], Value],
    view: View,
    names: Sequence[str],
    context: ExecutionContext,
    *,
    cache_kind: str,
    cache_key: Hashable,
    cells_per_column: int,
    message: str = "",
) -> list[Value]:
    """Apply `compute` to `names` in parallel. `cache_key` covers its inputs other than the rows and the column."""
    # Folds and resamples have their own cache kind, so they cannot evict the results for the whole study.
    if view.rows is not view.level_rows:
        cache_kind = f"{cache_kind} of a row subset"
    max_entries = 3 * len(view.cleaner.names)
    keys = {name: (view.key, view.get_variable_key(name), cache_key) for name in names}

    def compute_batch(batch: Sequence[str], _context: ExecutionContext) -> list[Value]:
        return [
            view.cache.get_or_compute(cache_kind, keys[name], partial(compute, name), max_entries) for name in batch
        ]

    batches = list(batched(names, max(1, BATCH_CELLS // max(1, cells_per_column)), strict=False))
    uncached_cells = cells_per_column * (len(names) - len(view.cache.get_values(cache_kind)))
    with context.acquire_job_slot(when=uncached_cells > HEAVY_CELLS):
        return list(chain.from_iterable(context.map_parallel(compute_batch, batches, message)))
