"""Chance levels from seeded permutations, for categorical columns and the scales without a closed form.

A permutation is drawn as the class's counts in a few dozen bins of the column. Its cost is therefore independent of
the row count, and columns with equal bin counts share their draws.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from featsel_core.methods.separation.distance import PooledDistribution, compute_total_variation
from featsel_core.methods.separation.settings import Scale
from featsel_core.runtime.cache import Cache
from featsel_core.stats.ranking import TIE_TOLERANCE

PERMUTATION_COUNT = 2000
MIN_PERMUTATION_COUNT = 400
# Bounds the counts drawn for one column over all classes, and the counts held in memory at once.
MAX_DRAWN_COUNTS = 2_000_000
CENTRAL_BIN_COUNT = 20
TAIL_FRACTION = 0.05
# The distance to this power is extrapolated with an exponential tail; 2 would be a normal tail.
TAIL_EXPONENT = 1.25


@dataclass(frozen=True, eq=False)
class BinnedDistribution:
    counts: np.ndarray
    # The mean of each bin on the scale; None for a categorical column.
    positions: np.ndarray | None


@dataclass(frozen=True, eq=False)
class NullTail:
    """The largest distances under permutation, in descending order, and the median of all."""

    largest_distances: np.ndarray
    median: float
    permutation_count: int


def bin_distribution(pooled: PooledDistribution, positions: np.ndarray, gaps: np.ndarray) -> BinnedDistribution:
    """Use equal-frequency bins that narrow to single rows in the tails. Heavy ties and wide gaps get own edges."""
    n_rows, counts = pooled.n_rows, pooled.counts
    if len(positions) <= 2 * CENTRAL_BIN_COUNT:
        return BinnedDistribution(counts.astype(np.int64), positions)
    bin_width = n_rows / CENTRAL_BIN_COUNT
    tail_offsets = np.round(1.6 ** np.arange(max(4, math.log(bin_width, 1.6))))
    boundaries = np.concatenate(
        [tail_offsets, np.round(bin_width * np.arange(1, CENTRAL_BIN_COUNT)), n_rows - tail_offsets]
    )
    tied_indices = np.flatnonzero(counts > bin_width / 2)
    gap_indices = np.flatnonzero(gaps > (positions[-1] - positions[0]) / 10)
    last_indices = np.concatenate(
        [
            pooled.cumulative_counts.searchsorted(boundaries),
            tied_indices - 1,
            tied_indices,
            gap_indices,
            [-1, len(positions) - 2],
        ]
    )
    starts = np.unique(last_indices[last_indices < len(positions) - 1]) + 1
    totals = np.add.reduceat(counts, starts)
    return BinnedDistribution(totals.astype(np.int64), np.add.reduceat(counts * positions, starts) / totals)


def compute_exact_level(distribution: BinnedDistribution, class_size: int, alpha: float) -> float:
    """Return the exact level for a binary column, whose count in the class is hypergeometric."""
    n_rows, minority_count = int(distribution.counts.sum()), int(distribution.counts.min())
    expected = minority_count * class_size / n_rows
    half_width = 10 * math.sqrt(expected) + 20
    support = np.arange(
        max(0, int(expected - half_width)), min(class_size, minority_count, int(expected + half_width)) + 1
    )
    log_denominators = special.gammaln(
        [
            support + 1,
            minority_count - support + 1,
            class_size - support + 1,
            n_rows - minority_count - class_size + support + 1,
        ]
    ).sum(axis=0)
    distances = np.abs(support - expected) * (1 / class_size + 1 / (n_rows - class_size))
    order = np.argsort(-distances, kind="stable")
    tail_mass = np.exp(log_denominators.min() - log_denominators[order]).cumsum()
    level = distances[order[tail_mass.searchsorted(alpha * tail_mass[-1], "right")]]
    gap = 1.0 if distribution.positions is None else float(np.ptp(distribution.positions))
    return _add_tolerance(level * gap)


def simulate_null_tail(
    distribution: BinnedDistribution, class_size: int, scale: Scale, n_classes: int, draw_cache: Cache
) -> NullTail:
    """`class_size` is that of the smaller side. `draw_cache` shares the draws between columns."""
    counts, positions = distribution.counts, distribution.positions
    permutation_count = min(
        PERMUTATION_COUNT, max(MIN_PERMUTATION_COUNT, MAX_DRAWN_COUNTS // (len(counts) * n_classes))
    )
    key, rng = (counts.tobytes(), class_size, permutation_count), np.random.default_rng([len(counts), class_size])

    def draw_counts(count: int = permutation_count) -> np.ndarray:
        is_small = class_size < 4 * len(counts) and counts.sum() < 100_000
        return rng.multivariate_hypergeometric(counts, class_size, count, method="count" if is_small else "marginals")

    if positions is None:
        blocks = np.array_split(
            np.arange(permutation_count),
            min(permutation_count, 1 + permutation_count * len(counts) // MAX_DRAWN_COUNTS),
        )
        distances = np.concatenate([compute_total_variation(draw_counts(len(block)), counts) for block in blocks])
    elif scale == "class_minmax":
        distances = _compute_class_minmax_distances(
            positions,
            *draw_cache.get_or_compute(
                "quantile matches", key, lambda: _match_quantiles(draw_counts(), counts), max_entries=n_classes + 8
            ),
        )
    else:
        differences = draw_cache.get_or_compute(
            "ecdf differences", key, lambda: _compute_ecdf_differences(draw_counts(), counts), max_entries=n_classes + 8
        )
        distances = np.einsum("ij,j->i", differences, np.diff(positions))
    descending = np.sort(distances)[::-1]
    return NullTail(
        descending[: int(TAIL_FRACTION * permutation_count) + 1].copy(),
        float(descending[permutation_count // 2]),
        permutation_count,
    )


def estimate_permutation_level(
    tail: NullTail, distribution: BinnedDistribution, class_size: int, scale: Scale, alpha: float
) -> float:
    """Return the distance that a permutation exceeds with probability `alpha`."""
    empirical_level = tail.largest_distances[max(0, int(alpha * tail.permutation_count) - 1)]
    powers = tail.largest_distances**TAIL_EXPONENT
    extrapolated_level = (powers[-1] + (powers[:-1].mean() - powers[-1]) * math.log(TAIL_FRACTION / alpha)) ** (
        1 / TAIL_EXPONENT
    )
    level = max(empirical_level, extrapolated_level)
    if distribution.positions is not None and scale != "class_minmax":
        level = max(
            level, tail.median + _compute_outlier_effect(distribution.counts, distribution.positions, class_size, alpha)
        )
    return min(_add_tolerance(level), math.inf if scale == "std" and distribution.positions is not None else 1)


def _add_tolerance(level: float) -> float:
    """Raise `level` so that a distance equal to it within rounding error does not exceed it."""
    return float(level * (1 + TIE_TOLERANCE) + 1e-14)


def _compute_outlier_effect(counts: np.ndarray, positions: np.ndarray, class_size: int, alpha: float) -> float:
    """Return the distance added by an outlier in a small class, if too rare to simulate but not below `alpha`."""
    n_rows = counts.sum()
    deviations = np.abs(positions - np.average(positions, weights=counts))
    order = np.argsort(-deviations, kind="stable")
    probabilities = counts[order].cumsum() * (class_size / n_rows)
    index = min(int(probabilities.searchsorted(alpha / 2)), len(order) - 1)
    return (
        float(deviations[order[index]] * (1 / class_size + 1 / (n_rows - class_size)))
        if probabilities[index] < TAIL_FRACTION / 5
        else 0.0
    )


def _compute_ecdfs(class_counts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cumulative_counts, class_size = class_counts.cumsum(axis=1), class_counts[0].sum()
    return cumulative_counts / class_size, (counts.cumsum() - cumulative_counts) / (counts.sum() - class_size)


def _compute_ecdf_differences(class_counts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    class_ecdf, rest_ecdf = _compute_ecdfs(class_counts, counts)
    return np.abs(class_ecdf - rest_ecdf)[:, :-1]


def _match_quantiles(
    class_counts: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Couple the class and the rest by quantile. Return each match's mass and two bins, and each side's end bins."""
    bin_count = len(counts)
    steps = np.concatenate(_compute_ecdfs(class_counts, counts), axis=1)
    order = np.argsort(steps, axis=1, kind="stable")
    masses = np.diff(np.take_along_axis(steps, order, axis=1), axis=1, prepend=0)
    class_mask = order < bin_count
    class_bins = class_mask.cumsum(axis=1) - class_mask
    rest_bins = np.arange(2 * bin_count) - class_bins
    occupied_masks = class_counts > 0, class_counts < counts
    end_bins = np.array(
        [(mask.argmax(axis=1), bin_count - 1 - mask[:, ::-1].argmax(axis=1)) for mask in occupied_masks]
    )
    return masses, np.minimum(class_bins, bin_count - 1), np.minimum(rest_bins, bin_count - 1), end_bins


def _compute_class_minmax_distances(
    positions: np.ndarray, masses: np.ndarray, class_bins: np.ndarray, rest_bins: np.ndarray, end_bins: np.ndarray
) -> np.ndarray:
    lows, highs = positions[end_bins[:, 0], None], positions[end_bins[:, 1], None]
    inverse_ranges = 1 / np.where(highs > lows, highs - lows, np.inf)
    class_values, rest_values = positions.take(class_bins), positions.take(rest_bins)
    class_values *= inverse_ranges[0]
    rest_values *= inverse_ranges[1]
    class_values -= rest_values
    class_values -= lows[0] * inverse_ranges[0] - lows[1] * inverse_ranges[1]
    return np.einsum("ij,ij->i", np.abs(class_values, out=class_values), masses)
