"""The centred cross-products of a design. Indicators are counted instead of multiplied where that is cheaper."""

from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy import sparse

from featsel_core.runtime.context import DEFAULT_CONTEXT, ExecutionContext
from featsel_core.study.design import Design
from featsel_core.study.variables import Categorical

MIN_PARALLEL_CELLS = 1_000_000
# From this many levels, a contingency table is cheaper than the products of the indicators.
MIN_COUNTED_LEVELS = 7
# Rows × counted variables in one block.
COUNTED_BLOCK_CELLS = 2**19


def compute_cross_products(design: Design, context: ExecutionContext = DEFAULT_CONTEXT) -> np.ndarray:
    counted = [
        variable
        for variable in design.variables
        if isinstance(variable, Categorical) and len(variable.levels) >= MIN_COUNTED_LEVELS
    ]
    if not counted:
        return _sum_over_blocks(design, lambda block, _rows: block @ block.T, context)
    names = [variable.name for variable in counted]
    dense_design, counted_columns = design.drop_variables(names), design.terms.get_indices(names)
    dense_columns, dense_count = np.delete(np.arange(design.column_count), counted_columns), dense_design.column_count
    # The levels of all counted variables are numbered consecutively.
    starts = np.cumsum([0, *(len(variable.levels) for variable in counted)])
    levels = np.delete(np.arange(starts[-1]), starts[:-1] + [variable.baseline for variable in counted])

    def multiply_block(block: np.ndarray, rows: slice) -> np.ndarray:
        indices = (np.column_stack([variable.codes[rows] for variable in counted]) + starts[:-1]).ravel()
        pointers = np.arange(0, len(indices) + 1, len(counted))
        indicators = sparse.csc_array((np.ones(len(indices)), indices, pointers), (starts[-1], block.shape[1]))
        return np.vstack([block @ block.T, block.sum(axis=1), indicators @ block.T])

    sums = _sum_over_blocks(dense_design, multiply_block, context)
    means, products = design.means[counted_columns], np.empty((design.column_count, design.column_count))
    with np.errstate(over="ignore", invalid="ignore"):
        mixed_products = sums[dense_count + 1 + levels] - np.outer(means, sums[dense_count])
    products[np.ix_(dense_columns, dense_columns)] = sums[:dense_count]
    products[np.ix_(counted_columns, dense_columns)] = mixed_products
    products[np.ix_(dense_columns, counted_columns)] = mixed_products.T
    pair_counts = _count_level_pairs(counted, starts, context).take(levels, axis=0).take(levels, axis=1)
    products[np.ix_(counted_columns, counted_columns)] = pair_counts - np.outer(design.n_rows * means, means)
    return products


def _sum_over_blocks(
    design: Design, multiply: Callable[[np.ndarray, slice], np.ndarray], context: ExecutionContext
) -> np.ndarray:
    def multiply_block(rows: slice, _context: ExecutionContext) -> np.ndarray:
        block = design.build_block(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            return multiply(block, rows)

    row_slices = design.get_row_slices()
    if design.n_rows * design.column_count > MIN_PARALLEL_CELLS:
        block_products = iter(context.map_parallel(multiply_block, row_slices, "Summing over the rows"))
    else:
        block_products = (multiply_block(rows, context) for rows in row_slices)
    products = next(block_products)
    # Summed in block order, so that rounding does not depend on the thread count.
    for block_product in block_products:
        with np.errstate(over="ignore", invalid="ignore"):
            products += block_product
    return products


def _count_level_pairs(variables: Sequence[Categorical], starts: np.ndarray, context: ExecutionContext) -> np.ndarray:
    """Return the number of rows that have each pair of levels."""
    level_count, row_count = int(starts[-1]), len(variables[0].codes)
    counts = np.zeros((level_count, level_count))
    # A block has at least as many cells as the table that it is counted into.
    block_rows = max(COUNTED_BLOCK_CELLS, level_count * int(np.diff(starts).max())) // len(variables) + 1
    for start in range(0, row_count if len(variables) > 1 else 0, block_rows):
        context.check_cancelled()
        codes = np.array([variable.codes[start : start + block_rows] for variable in variables], np.intp)
        levels = codes + starts[:-1, None]
        for index in range(1, len(variables)):
            table = counts[starts[index] : starts[index + 1], : starts[index]]
            pairs = codes[index] * starts[index] + levels[:index]
            table += np.bincount(pairs.ravel(), minlength=table.size).reshape(table.shape)
    if len(variables) > 1:
        counts += counts.T
    np.fill_diagonal(counts, np.concatenate([variable.count_levels() for variable in variables]))
    return counts
