"""Detection of the last rows of a table that hold the sums, means or other statistics of its columns."""

import numpy as np

_MAX_SUMMARY_ROWS = 10
# Fewer terms can match a statistic by chance.
_MIN_TERMS = 5
_SAMPLE_ROW_COUNT = 1_000
# The range of a column in rounding units, above which its values rarely coincide.
_MIN_RESOLUTION = 100
# The evidence is -log10 of the probability that data rows match as well.
_MIN_EVIDENCE, _MIN_EVIDENCE_WITH_BLANKS = 5, 2.5


def ends_in_sum_row(values: np.ndarray, has_blanks: bool) -> bool:
    """Up to half of the columns may hold means or rates. One sum suffices only if the row has blank cells."""
    is_sum = [_ends_in_sum(column) for column in values.T if not np.isnan(column[-1])]
    return sum(is_sum) >= max(len(is_sum) / 2, 1 if has_blanks else 2)


def _ends_in_sum(values: np.ndarray) -> bool:
    total, terms = values[-1], values[:-1]
    # The first terms usually rule out a sum, which saves a pass over the column.
    first_terms = terms[:_SAMPLE_ROW_COUNT]
    if not total or (np.count_nonzero(first_terms > abs(total)) > 1 and not (first_terms < 0).any()):
        return False
    is_sum = abs(np.nansum(terms) - total) < 1e-5 * abs(total)
    if not is_sum or np.count_nonzero(np.abs(terms) > 0) < _MIN_TERMS:
        return False
    # Small integers of both signs often sum to one of their own values.
    magnitude = np.nanmax(np.abs(terms))
    return bool(abs(total) > magnitude or magnitude > _MIN_RESOLUTION * get_rounding_unit(first_terms))


def count_statistic_rows(values: np.ndarray, is_marked: np.ndarray) -> int:
    """Return the number of final rows that are statistics of the rows above them.

    `is_marked` is true for the rows with blank cells or a label that set them apart from the data.
    """
    max_count = min(_MAX_SUMMARY_ROWS, len(values) - _MIN_TERMS)
    if max_count < 1 or not (is_marked[-1] or _has_row_near_moments(values, max_count)):
        return 0
    best_count, best_evidence = 0, 0.0
    for count in range(1, max_count + 1):
        evidence = _compute_block_evidence(values[:-count], values[-count:], is_marked[-count:])
        min_evidence = _MIN_EVIDENCE_WITH_BLANKS if is_marked[-count:].all() else _MIN_EVIDENCE
        if evidence >= max(min_evidence, best_evidence):
            best_count, best_evidence = count, evidence
    return best_count


def _has_row_near_moments(values: np.ndarray, row_count: int) -> bool:
    """A cheap necessary condition for a long table, based on a sample of its rows."""
    if len(values) < 2 * _SAMPLE_ROW_COUNT:
        return True
    sample = np.ma.masked_invalid(values[: -row_count : len(values) // _SAMPLE_ROW_COUNT])
    means, deviations = sample.mean(axis=0).filled(0), sample.std(axis=0).filled(0)
    distances = (np.abs(values[-row_count:] - moments) for moments in (means, deviations))
    return any((~(distance > 0.3 * deviations)).all(axis=1).any() for distance in distances)


def _compute_block_evidence(data: np.ndarray, rows: np.ndarray, is_marked: np.ndarray) -> float:
    """Return 0 unless every one of `rows` matches."""
    is_filled = ~np.isnan(rows)
    # A marked row may have a rate or another formula in one of four columns.
    allowed_mismatches, evidence = is_marked * (is_filled.sum(axis=1) // 4), np.zeros(len(rows))
    for index in np.flatnonzero(is_filled.any(axis=0)):
        cell_evidence = _compute_cell_evidence(data[:, index], rows[:, index], is_marked)
        allowed_mismatches -= is_filled[:, index] & np.isnan(cell_evidence)
        if (allowed_mismatches < 0).any():
            return 0
        evidence += np.nan_to_num(cell_evidence)
    return float(evidence.sum()) if is_filled.any(axis=1).all() and ((evidence > 0) | is_marked).all() else 0


def _compute_cell_evidence(column: np.ndarray, cells: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Return NaN for each of `cells` that is not a statistic of `column`, to the digits that the cell shows."""
    column = column[~np.isnan(column)]
    evidence = np.full(len(cells), np.nan)
    if len(column) < _MIN_TERMS:
        return evidence
    mean, deviation, size = column.mean(), column.std(ddof=1), len(column)
    moments = [mean, mean * size, deviation, column.std(), deviation**2, column.var(), deviation / size**0.5]
    order_statistics = [size, *np.percentile(column, [0, 25, 50, 75, 100]), np.ptp(column)]
    for index in np.flatnonzero(np.isfinite(cells)):
        cell = cells[index]
        tolerance = 0.501 * get_rounding_unit(cells[index : index + 1]) + 1e-9 * abs(cell)
        # A value that recurs is no evidence: it may be a rating, or an imputed mean.
        is_rare = np.count_nonzero(column == cell) + np.count_nonzero(cells == cell) <= 2
        if (np.abs(np.subtract(moments, cell)) <= tolerance).any():
            evidence[index] = is_rare * np.clip(np.log10(deviation / (4 * tolerance)), 0, 6) if deviation else 0
        elif (np.abs(np.subtract(order_statistics, cell)) <= tolerance).any():
            evidence[index] = is_rare * (0.5 if is_marked[index] and size >= 2 * _MIN_TERMS else 0.01)
    return evidence


def get_rounding_unit(values: np.ndarray) -> float:
    """Return the largest of 1, 0.1, 0.01 … of which all `values` are multiples, or 0 if they are not rounded."""
    values = values[np.isfinite(values)]
    return next((10.0**-digits for digits in range(10) if (values.round(digits) == values).all()), 0.0)
