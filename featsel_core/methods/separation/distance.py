"""The first Wasserstein distance between a class and the rest: the area between their ECDFs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsel_core.methods.separation.settings import Scale


@dataclass(frozen=True, eq=False)
class PooledDistribution:
    """A column's sorted distinct values over all classes, and the number of rows at or below each."""

    values: np.ndarray
    cumulative_counts: np.ndarray

    @classmethod
    def from_values(cls, values: np.ndarray) -> Self:
        """NaN is ignored; `values` must contain at least one number."""
        sorted_values = sort_non_missing(values)
        is_last = np.ones(len(sorted_values), bool)
        np.not_equal(sorted_values[1:], sorted_values[:-1], out=is_last[:-1])
        if is_last.all():
            return cls(sorted_values, np.arange(1.0, len(sorted_values) + 1))
        last_indices = np.flatnonzero(is_last)
        return cls(sorted_values.take(last_indices), last_indices + 1.0)

    @property
    def n_rows(self) -> int:
        return int(self.cumulative_counts[-1])

    @property
    def counts(self) -> np.ndarray:
        counts = self.cumulative_counts.copy()
        counts[1:] -= self.cumulative_counts[:-1]
        return counts

    def compute_positions(self, scale: Scale) -> np.ndarray:
        """Return each distinct value on `scale`. Mid-ranks span 0 to 2, so disjoint classes have distance 1."""
        if scale == "rank":
            positions = self.cumulative_counts + 1
            positions[1:] += self.cumulative_counts[:-1]
            positions /= self.n_rows
            return positions
        scaled = scale_minmax(self.values)
        if scale != "std" or len(scaled) == 1:
            return scaled
        counts = self.counts
        scaled -= compute_weighted_sum(scaled, counts) / self.n_rows
        return scaled / np.sqrt(compute_weighted_sum(scaled * scaled, counts) / self.n_rows)

    def count_class_cumulative(self, class_values: np.ndarray) -> np.ndarray:
        """Count the sorted `class_values` at or below each distinct value."""
        distinct_count = len(self.values)
        if 4 * distinct_count < len(class_values):
            return class_values.searchsorted(self.values, "right").astype(float)
        if 16 * len(class_values) < distinct_count:
            indices = self.values.searchsorted(class_values)
            return np.arange(len(class_values) + 1.0).repeat(np.diff(indices, prepend=0, append=distinct_count))
        # `np.interp` starts each search at the previous result, so this is a linear-time merge.
        indices = np.interp(class_values, self.values, np.arange(float(distinct_count))).astype(np.intp)
        return np.bincount(indices, minlength=distinct_count).cumsum().astype(float)

    def compute_ecdf_difference(self, class_values: np.ndarray) -> np.ndarray:
        """Return the ECDF of the class minus that of the rest, at each distinct value."""
        class_size, n_rows = len(class_values), self.n_rows
        difference = self.count_class_cumulative(class_values)
        difference *= n_rows
        difference -= self.cumulative_counts * class_size
        difference /= class_size * (n_rows - class_size)
        return difference

    def compute_distance(self, class_values: np.ndarray, gaps: np.ndarray) -> float:
        """`gaps` are the differences between consecutive positions."""
        difference = self.compute_ecdf_difference(class_values)[:-1]
        return compute_weighted_sum(np.abs(difference, out=difference), gaps)


def compute_weighted_sum(values: np.ndarray, weights: np.ndarray) -> float:
    """Avoid `@`, whose rounding depends on the number of BLAS threads."""
    return float(np.einsum("i,i->", values, weights))


def sort_non_missing(values: np.ndarray) -> np.ndarray:
    sorted_values = np.sort(values)
    return (
        sorted_values[: sorted_values.searchsorted(np.nan)]
        if len(sorted_values) and np.isnan(sorted_values[-1])
        else sorted_values
    )


def scale_minmax(sorted_values: np.ndarray) -> np.ndarray:
    """Map sorted values to [0, 1], or to 0 if they are equal. Halving prevents overflow of the range."""
    scaled = sorted_values / 2
    scaled -= scaled[0]
    return scaled / scaled[-1] if scaled[-1] else scaled


def scale_minmax_by_class(class_values: np.ndarray, rest_values: np.ndarray) -> tuple[PooledDistribution, np.ndarray]:
    """Scale each sorted side to [0, 1]; return their pooled distribution and the scaled `class_values`."""
    class_values = scale_minmax(class_values)
    return PooledDistribution.from_values(np.concatenate([class_values, scale_minmax(rest_values)])), class_values


def compute_total_variation(class_counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Return the total variation distance between a class and the rest, for each row of `class_counts`."""
    class_sizes, n_rows = class_counts.sum(axis=-1).astype(float), float(totals.sum())
    return np.abs(class_counts * n_rows - class_sizes[..., None] * totals).sum(axis=-1) / (
        2 * class_sizes * (n_rows - class_sizes)
    )
