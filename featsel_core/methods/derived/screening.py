"""Scores every pair on a class-balanced sample, to shortlist the candidates that are measured on all rows."""

import math
from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from featsel_core.methods.derived.plan import (
    SCREENING_ROWS_PER_CLASS,
    SearchPlan,
    get_numeric_values,
    sample_class_and_rest,
)
from featsel_core.methods.derived.prescreening import MIN_RETAINED_PAIRS, prescreen_pairs
from featsel_core.methods.derived.scoring import MIN_COVERAGE, OPERATIONS, Contrast, Operation, score_pairs
from featsel_core.methods.separation.redundancy import compute_centered_ranks, compute_correlations
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.ranking import TIE_TOLERANCE, argsort_descending

SHORTLIST_SIZE = 50
# The number of top candidates that are checked for redundancy to fill the shortlist.
MAX_EXAMINED_CANDIDATES = 1000
REDUNDANCY_CORRELATION = 0.99
REDUNDANCY_SAMPLE_ROWS = 1000
# The allowance for sampling error in a candidate's coverage.
COVERAGE_TOLERANCE = 0.02
# Values per sort, few enough to fit in the CPU cache.
BLOCK_CELLS = 60_000
BLOCKS_PER_TASK = 4
# Up to this many pairs × rows, every candidate is sorted.
MAX_EXHAUSTIVE_CELLS = 1_000_000


class Candidate(NamedTuple):
    first: str
    second: str
    operation: Operation
    class_code: int


def select_columns(plan: SearchPlan) -> tuple[str, ...]:
    """Return the `plan.n_columns` columns with the largest univariate distance, in file order."""
    if plan.n_columns == len(plan.names):
        return plan.names
    max_distances = np.zeros(len(plan.names))
    for code in plan.class_codes:
        rows, contrast = _sample_contrast(plan, code, SCREENING_ROWS_PER_CLASS)
        columns = (get_numeric_values(plan.train_view, name, rows) for name in plan.names)
        max_distances = np.fmax(max_distances, [contrast.compute_distances(values[None])[0] for values in columns])
    return tuple(plan.names[index] for index in np.sort(argsort_descending(max_distances)[: plan.n_columns]))


def screen_candidates(plan: SearchPlan, names: Sequence[str], context: ExecutionContext) -> list[Candidate]:
    """Return the best non-redundant candidates in file order, each with the class for which its gain is largest."""
    class_results = []
    for index, code in enumerate(plan.class_codes):
        stage = context.create_stage(index / len(plan.class_codes), (index + 1) / len(plan.class_codes))
        class_results.append(_screen_class(plan, names, code, stage))
    pair_ids = np.unique(np.concatenate([class_pair_ids for class_pair_ids, _ in class_results]))
    gains, codes = np.zeros((len(pair_ids), len(OPERATIONS))), np.zeros((len(pair_ids), len(OPERATIONS)), np.int8)
    for code, (class_pair_ids, class_gains) in zip(plan.class_codes, class_results, strict=True):
        indices = pair_ids.searchsorted(class_pair_ids)
        is_better = class_gains > gains[indices] + TIE_TOLERANCE
        gains[indices] = np.where(is_better, class_gains, gains[indices])
        codes[indices] = np.where(is_better, code, codes[indices])
    # Of a ratio and its inverse, keep the one with the larger gain.
    prefers_inverse = gains[:, -1] > gains[:, -2] + TIE_TOLERANCE
    gains[prefers_inverse, -2] = gains[~prefers_inverse, -1] = 0

    flat_gains, min_gain = gains.ravel(), TIE_TOLERANCE
    if len(flat_gains) > MAX_EXAMINED_CANDIDATES:
        min_gain = max(min_gain, np.partition(flat_gains, -MAX_EXAMINED_CANDIDATES)[-MAX_EXAMINED_CANDIDATES])
    top_indices = np.flatnonzero(flat_gains >= min_gain)
    candidate_by_index = {}
    for index in top_indices[argsort_descending(flat_gains[top_indices])[:MAX_EXAMINED_CANDIDATES]].tolist():
        pair_index, operation_index = divmod(index, len(OPERATIONS))
        first, second = divmod(int(pair_ids[pair_index]), len(names))
        code = int(codes[pair_index, operation_index])
        candidate_by_index[index] = Candidate(names[first], names[second], OPERATIONS[operation_index], code)
    shortlist = _drop_redundant(plan, list(candidate_by_index.values()))
    return [candidate for _, candidate in sorted(candidate_by_index.items()) if candidate in shortlist]


def _sample_contrast(plan: SearchPlan, code: int, max_rows_per_side: int) -> tuple[np.ndarray, Contrast]:
    class_rows, rest_rows = sample_class_and_rest(
        plan.partition, code, max_rows_per_side, plan.train_view.splitter.seed
    )
    rows = np.concatenate([class_rows, rest_rows])
    return rows, Contrast(np.arange(len(rows)) < len(class_rows), plan.partition.sizes[code] / plan.train_view.n_rows)


def _screen_class(
    plan: SearchPlan, names: Sequence[str], code: int, context: ExecutionContext
) -> tuple[np.ndarray, np.ndarray]:
    """Return the scored pairs, as first index × len(names) + second index, and their gains by operation."""
    rows, contrast = _sample_contrast(plan, code, SCREENING_ROWS_PER_CLASS)
    columns = np.array([get_numeric_values(plan.train_view, name, rows) for name in names])
    column_distances, block_size = contrast.compute_distances(columns), max(1, BLOCK_CELLS // len(rows))
    min_coverage = MIN_COVERAGE - (COVERAGE_TOLERANCE if len(rows) < plan.train_view.n_rows else TIE_TOLERANCE)
    pair_count = math.comb(len(names), 2)
    if pair_count > 2 * MIN_RETAINED_PAIRS and pair_count * len(rows) > MAX_EXHAUSTIVE_CELLS:
        pairs = prescreen_pairs(columns, contrast, min_coverage, context.create_stage(0, 0.8))
        context = context.create_stage(0.8, 1)
    else:
        pairs = np.column_stack(np.triu_indices(len(names), 1))
    gains = np.zeros((len(pairs), len(OPERATIONS)))

    def score_blocks(starts: Sequence[int], _context: ExecutionContext) -> None:
        for start in starts:
            block = slice(start, start + block_size)
            first, second = pairs[block].T
            baseline = np.fmax(column_distances[first], column_distances[second])
            distances, parent_distances, coverage = score_pairs(columns[first], columns[second], baseline, contrast)
            gains[block] = np.where(coverage >= min_coverage, distances - parent_distances, 0)

    tasks = list(batched(range(0, len(pairs), block_size), BLOCKS_PER_TASK, strict=False))
    list(context.map_parallel(score_blocks, tasks, "Trying every pair"))
    return pairs @ [len(names), 1], gains


def _drop_redundant(plan: SearchPlan, candidates: Sequence[Candidate]) -> set[Candidate]:
    """Return the first SHORTLIST_SIZE candidates whose rank correlation with every column is below the limit."""
    max_rows_per_side = REDUNDANCY_SAMPLE_ROWS // (2 * len(plan.class_codes)) + 1
    rows = np.unique(np.concatenate([_sample_contrast(plan, code, max_rows_per_side)[0] for code in plan.class_codes]))
    columns = {name: get_numeric_values(plan.train_view, name, rows) for name in plan.names}
    column_ranks = compute_centered_ranks(np.array(list(columns.values())))
    shortlist: list[Candidate] = []
    for batch in batched(candidates, SHORTLIST_SIZE, strict=False):
        values = [operation.compute_values(columns[first], columns[second]) for first, second, operation, _ in batch]
        correlations = np.abs(compute_correlations(compute_centered_ranks(np.array(values)), column_ranks))
        shortlist += [batch[index] for index in np.flatnonzero(correlations.max(axis=1) < REDUNDANCY_CORRELATION)]
        if len(shortlist) >= SHORTLIST_SIZE:
            break
    return set(shortlist[:SHORTLIST_SIZE])
