"""Detection of subtotal rows by arithmetic, whatever their labels.

A chain of subtotals must cover the whole table, which data does not do by chance. It is followed from the last row
upwards, because the position of the next subtotal is then known, and only the start of its group is searched for.
"""

from dataclasses import dataclass, field

import numpy as np

# The last is the largest group.
_WINDOW_SIZES = 64, 1_024, 50_000
# The totals of enclosing groups that can follow a subtotal, including the grand total.
_MAX_NESTED_TOTALS = 3
_MAX_RELATIVE_ERROR = 1e-3
_MIN_TERMS = 4
# The evidence is roughly -log10 of the probability that data rows form such a chain.
_MIN_EVIDENCE, _MIN_EVIDENCE_WITH_BLANKS = 6, 4
_OUT_OF_RANGE_EVIDENCE = 1.5


@dataclass
class _Chain:
    """Row indices, in descending order."""

    is_summed: np.ndarray  # by column
    subtotals: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    outer_totals: list[int] = field(default_factory=list)


def find_subtotal_rows(values: np.ndarray, steps: np.ndarray, has_blanks: np.ndarray) -> np.ndarray:
    """`values` is rows × columns, `steps` is each column's rounding unit, and `has_blanks` marks rows with blanks."""
    best_rows, best_evidence = np.arange(0), 0.0
    for step in (1, -1):  # subtotals below their groups, or above them
        ordered, is_marked = values[::step], has_blanks[::step]
        for end in range(max(_MIN_TERMS, len(values) - 1 - _MAX_NESTED_TOTALS), len(values)):
            for is_mean in (False, True) if is_marked[end] else (False,):
                chain = _follow_chain(ordered, steps, end, is_mean)
                if chain and (evidence := _compute_chain_evidence(chain, ordered, steps, is_marked)) > best_evidence:
                    rows = chain.subtotals + _select_outer_totals(chain, ordered, steps, is_mean)
                    best_rows, best_evidence = np.sort(np.arange(len(values))[::step][rows]), evidence
    return best_rows


def _is_aggregate(
    total: np.ndarray, sums: np.ndarray, counts: np.ndarray, steps: np.ndarray, is_mean: bool
) -> np.ndarray:
    """The rounding errors of the terms may accumulate in a sum. A rounded mean would match too many groups."""
    if is_mean:
        return np.abs(sums / counts - total) <= 1e-9 * np.abs(total)
    tolerance = np.minimum(_MAX_RELATIVE_ERROR * np.abs(total), steps * np.sqrt(counts))
    return np.abs(sums - total) <= tolerance + 1e-9 * np.abs(total) + 1e-12 * (total == 0) * (steps > 0)


def _find_group(
    values: np.ndarray, steps: np.ndarray, end: int, is_summed: np.ndarray, min_matches: int, is_mean: bool
) -> tuple[int, np.ndarray] | None:
    """Return the first row of the group that row `end` aggregates, and the columns in which it does."""
    if not end:
        return None
    total = np.where(is_summed, values[end], np.nan)
    for size in _WINDOW_SIZES:
        window = values[max(0, end - size) : end][::-1]
        terms = np.where(np.isnan(window), 0, window)
        sums, counts = terms.cumsum(axis=0), (~np.isnan(window)).cumsum(axis=0)
        is_match = _is_aggregate(total, sums, counts, steps, is_mean)
        match_counts = is_match.sum(axis=1)
        if match_counts.max() >= min_matches:
            errors = np.where(is_match, np.abs(sums - total), 0).sum(axis=1) * (not is_mean)
            index = int(np.lexsort((errors, -match_counts))[0])
            is_matched = is_match[index]
            # Rows of zeros or blanks at the start of a group do not change its sum.
            is_neutral = np.isnan(window) if is_mean else terms == 0
            index += int(np.append(is_neutral[index + 1 :, is_matched].all(axis=1), False).argmin())
            return end - 1 - index, is_matched
        may_reach_total = (sums[-1] < total) | (terms < 0).any(axis=0) & ~np.isnan(total)
        if size > _WINDOW_SIZES[0]:  # the sum of a thousand terms exceeds each of them
            may_reach_total &= np.abs(total) > np.abs(terms).max(axis=0)
        if size >= end or not (is_mean or may_reach_total.any()):
            break
    return None


def _follow_chain(values: np.ndarray, steps: np.ndarray, end: int, is_mean: bool) -> _Chain | None:
    # A value that is common in its column, such as a rating, matches some sum by chance.
    recent = values[max(0, end - 1000) : end]
    is_rare = (values[end] != 0) & ((recent == values[end]).sum(axis=0) <= max(1, len(recent) // 100))
    if not is_rare.any() or not (group := _find_group(values, steps, end, is_rare, 1, is_mean)):
        return None
    chain = _Chain(group[1], outer_totals=list(range(end + 1, len(values))))
    min_matches, unmatched_count, singleton_count = chain.is_summed.sum() // 2 + 1, 0, 0

    def find_group(row: int) -> tuple[int, np.ndarray] | None:
        return _find_group(values, steps, row, chain.is_summed, min_matches, is_mean)

    while end > 0:
        group = find_group(end)
        # The total of a group with one subgroup repeats the subtotal above it.
        if group and group[0] == end - 1 and (inner := find_group(end - 1)) and inner[0] < end - 2:
            group = None
        if group:
            chain.subtotals.append(end)
            chain.starts.append(group[0])
            singleton_count += group[0] == end - 1
            end, unmatched_count = group[0] - 1, 0
        else:
            chain.outer_totals.append(end)
            end, unmatched_count = end - 1, unmatched_count + 1
        if unmatched_count > _MAX_NESTED_TOTALS or singleton_count > 10 + 0.8 * len(chain.subtotals):
            return None
    chain.outer_totals += [0] if end == 0 else []
    return chain


def _get_data_mask(chain: _Chain, row_count: int) -> np.ndarray:
    is_data = np.ones(row_count, bool)
    is_data[chain.subtotals + chain.outer_totals] = False
    return is_data


def _compute_chain_evidence(chain: _Chain, values: np.ndarray, steps: np.ndarray, has_blanks: np.ndarray) -> float:
    """Return 0 if the evidence is insufficient."""
    rows = np.array(chain.subtotals, int)[np.subtract(chain.subtotals, chain.starts) > 1]
    if len(rows) < 2:
        return 0
    totals, data = values[rows], values[_get_data_mask(chain, len(values))]
    indices = np.flatnonzero(chain.is_summed)
    evidence = sum(_compute_evidence(totals[:, index], data[:, index], steps[index]) for index in indices)
    # Skipping a row gives the chain another chance to continue.
    evidence -= 0.5 * sum(row < chain.subtotals[0] for row in chain.outer_totals)
    if has_blanks[rows].all() and has_blanks.mean() < 0.6:
        return evidence if evidence >= _MIN_EVIDENCE_WITH_BLANKS else 0
    # If most columns are not summed, these are data rows, such as a payout of the preceding receipts.
    filled_count = (~np.isnan(totals)).any(axis=0).sum()
    return evidence if evidence >= _MIN_EVIDENCE and (len(indices) > 1 or filled_count <= 3) else 0


def _compute_evidence(totals: np.ndarray, terms: np.ndarray, step: float) -> float:
    """A match is evidence if the column has many possible values, or if the total is outside the range of `terms`."""
    terms = terms[~np.isnan(terms)]
    # The replicates 1, 2, 3 add up too, and so does a value among zeros that occurs twice.
    if not len(terms) or len(np.unique(totals)) < 2 or np.isin(totals, terms).mean() > 0.5:
        return 0
    # A running sum of terms with both signs passes the same value many times.
    crossing_count = len(terms) ** 0.5 if terms.min() < 0 < terms.max() else 1
    precision = np.clip(np.log10(terms.std() / (max(step, 1e-9 * terms.std()) * 2 * crossing_count)), 0, 4)
    out_of_range_count = np.count_nonzero((totals > terms.max()) | (totals < terms.min()))
    return float(len(totals) * np.nan_to_num(precision) + _OUT_OF_RANGE_EVIDENCE * out_of_range_count)


def _select_outer_totals(chain: _Chain, values: np.ndarray, steps: np.ndarray, is_mean: bool) -> list[int]:
    """Return the rows between groups that aggregate the preceding groups or the whole table."""
    is_term = _get_data_mask(chain, len(values))[:, None] & ~np.isnan(values)
    sums, counts = (np.insert(terms.cumsum(axis=0), 0, 0, axis=0) for terms in (np.where(is_term, values, 0), is_term))
    starts, rows = np.array(chain.starts[::-1]), []
    for row in chain.outer_totals:
        earlier_starts = starts[: np.searchsorted(starts, row)][-1000:]
        lower, upper = np.append(earlier_starts, 0), np.append(np.full(len(earlier_starts), row), len(values))
        is_match = _is_aggregate(values[row], sums[upper] - sums[lower], counts[upper] - counts[lower], steps, is_mean)
        if 2 * is_match[:, chain.is_summed].sum(axis=1).max() > chain.is_summed.sum():
            rows.append(row)
    return rows
