"""Tests of one variable against the response, for every exclusion of folds from one pass over the rows.

Arrays of sums have the constant at index 0 of their last axis, followed by the response columns.
"""

import math
from collections.abc import Iterator

import numpy as np
lazy from scipy import sparse

from featsel_core.methods.k_best.partitions import PartitionedRows
from featsel_core.methods.k_best.responses import Response
from featsel_core.stats.f_test import compute_f_test
from featsel_core.stats.p_values import compute_chi2_log10_p, compute_f_log10_p
from featsel_core.study.splitters.base import Whitener

# A centred sum of squares below this fraction of the uncentred one is treated as 0.
ROUNDING_TOLERANCE = 1e-13
# The same for a combination of class indicators, whose sum is always constant.
INDICATOR_RANK_TOLERANCE = 1e-9


def create_tests(training: PartitionedRows, response: Response) -> list[IndependentTests]:
    """Return the tests that the splitter requires. A variable's p-value is the largest of theirs."""
    dependence = training.view.splitter.get_dependence(training.training_view)
    if (whiten := dependence.whitener) is None:
        tests = [ClusterTests(training, response, codes) for codes in dependence.clusterings]
        return [*tests] or [IndependentTests(training, response)]
    whitened_tests = [WhitenedClusterTests(training, response, whiten, codes) for codes in dependence.clusterings]
    return [*whitened_tests] or [WhitenedTests(training, response, whiten)]


class IndependentTests:
    """The F test of a slope or of one-way ANOVA, and Pearson's chi-squared test between levels and classes.

    A variable is given on `rows`. Results have one log10 p-value per exclusion, NaN where the test is undefined.
    """

    def __init__(self, training: PartitionedRows, response: Response) -> None:
        self.rows, partition_count = np.flatnonzero(~training.is_excluded), len(training.partitions)
        partition_by_row = np.empty(training.view.n_rows, np.intp)
        for index, rows in enumerate(training.partitions):
            partition_by_row[rows] = index
        self._partitions, self._width = partition_by_row[self.rows], response.column_count + 1
        # Exclusions × partitions. Subtracting a partition from the total would cancel catastrophically with an outlier.
        self._membership = np.array([~np.isin(range(partition_count), item) for item in training.exclusions], float)
        self._row_counts = self._membership @ training.partition_sizes
        self._root_weights = None if response.weights is None else np.sqrt(response.weights[self.rows])
        self._entry_columns, self._entry_values = self._build_entries(response)
        self._sum_matrix = self._build_matrix(self._partitions, partition_count)
        unsplit = self._build_matrix(np.zeros_like(self._partitions), 1)
        products = self._combine_partitions((self._sum_matrix @ unsplit.T).toarray())
        self._total_weights = products[:, 0, 0]
        self._projections, self._response_dfs = _compute_projections(products)

    def run_numeric_test(self, values: np.ndarray) -> np.ndarray:
        return self._test_sums(*self._sum_column(values))

    def run_categorical_test(self, codes: np.ndarray, level_count: int) -> np.ndarray:
        partition_count = self._membership.shape[1]
        sums = self._sum_units(self._partitions * level_count + codes, partition_count * level_count)
        sums = np.tensordot(self._membership, sums.reshape(partition_count, level_count, -1), 1)
        dfs = np.count_nonzero(sums[..., 0], axis=1) - 1
        if self._width == 2:
            return self._test_sums(sums, sums[..., 0], dfs)
        statistics, dfs = self._row_counts * self._compute_traces(sums, sums[..., 0], dfs), dfs * self._response_dfs
        return np.array(
            [compute_chi2_log10_p(x, df) if df else math.nan for x, df in zip(statistics, dfs, strict=True)]
        )

    def _transform_values(self, values: np.ndarray) -> np.ndarray:
        return values if self._root_weights is None else values * self._root_weights

    def _build_entries(self, response: Response) -> tuple[np.ndarray, np.ndarray]:
        """Return the column indices and the transformed values of the constant and the response, as entries × rows."""
        columns, values = response.get_entries(self.rows)
        values = self._transform_values(np.vstack([np.ones(len(values)), values]))
        return np.vstack([np.zeros_like(columns), columns + 1]), values

    def _build_matrix(self, units: np.ndarray, unit_count: int) -> sparse.csc_array:
        """Return the matrix that sums, within each unit, a column's products with the constant and the response."""
        indices = (units * self._width + self._entry_columns).T.ravel()
        pointers = np.arange(len(units) + 1) * len(self._entry_values)
        return sparse.csc_array(
            (self._entry_values.T.ravel(), indices, pointers), (unit_count * self._width, len(units))
        )

    def _sum_units(self, units: np.ndarray, unit_count: int) -> np.ndarray:
        """Return the weighted sums of the constant and the response within each unit."""
        indices, values = units * self._width + self._entry_columns, self._entry_values * self._entry_values[0]
        return np.bincount(indices.ravel(), values.ravel(), unit_count * self._width).reshape(unit_count, -1)

    def _sum_column(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the column's sums (exclusions × 1 × width) and its sum of squares (exclusions × 1)."""
        values = self._transform_values(values)
        squares = self._membership @ np.bincount(self._partitions, values * values)
        return self._combine_partitions((self._sum_matrix @ values)[:, None]), squares[:, None]

    def _combine_partitions(self, sums: np.ndarray) -> np.ndarray:
        """Convert (partitions · width) × columns to exclusions × columns × width."""
        combined = self._membership @ sums.reshape(self._membership.shape[1], -1)
        return combined.reshape(len(combined), self._width, -1).mT

    def _compute_traces(self, sums: np.ndarray, squares: np.ndarray, dfs: np.ndarray | int) -> np.ndarray:
        """Return Pillai's trace, which is R² if the variable or the response has one degree of freedom."""
        squares = np.where(squares > 0, squares, np.inf)
        explained = (np.square(sums @ self._projections).sum(axis=2) / squares).sum(axis=1)
        spread = (np.isfinite(squares) - sums[..., 0] ** 2 / squares / self._total_weights[:, None]).sum(axis=1)
        return dfs * explained / np.where(spread > ROUNDING_TOLERANCE, spread, np.nan)

    def _test_sums(self, sums: np.ndarray, squares: np.ndarray, dfs: np.ndarray | int = 1) -> np.ndarray:
        traces, max_traces = self._compute_traces(sums, squares, dfs), np.minimum(dfs, self._response_dfs)
        unexplained = np.where(max_traces - traces > ROUNDING_TOLERANCE, max_traces - traces, 0)
        residual_dfs = max_traces * (self._row_counts - 1 - np.maximum(dfs, self._response_dfs))
        arguments = (array.tolist() for array in (traces, unexplained, dfs * self._response_dfs, residual_dfs))
        return np.array(list(map(compute_f_test, *arguments, strict=True)))


class WhitenedTests(IndependentTests):
    """F tests after the Prais–Winsten transformation. Whitened indicators are treated as still orthogonal."""

    def __init__(self, training: PartitionedRows, response: Response, whiten: Whitener, *arguments: np.ndarray) -> None:
        self._whiten = whiten
        super().__init__(training, response, *arguments)

    def run_categorical_test(self, codes: np.ndarray, level_count: int) -> np.ndarray:
        columns = [self._sum_column((codes == code).astype(float)) for code in range(level_count)]
        sums, squares = (np.concatenate(parts, axis=1) for parts in zip(*columns, strict=True))
        is_present = self._find_present_levels(codes, level_count)
        return self._test_sums(sums, squares * is_present, is_present.sum(axis=1) - 1)

    def _find_present_levels(self, codes: np.ndarray, level_count: int) -> np.ndarray:
        """Return an exclusions × levels mask."""
        partition_count = self._membership.shape[1]
        counts = np.bincount(self._partitions * level_count + codes, minlength=partition_count * level_count)
        return self._membership @ counts.reshape(partition_count, -1) > 0

    def _transform_values(self, values: np.ndarray) -> np.ndarray:
        return self._whiten(super()._transform_values(values))

    def _build_entries(self, response: Response) -> tuple[np.ndarray, np.ndarray]:
        values = self._transform_values(np.vstack([np.ones(len(self.rows)), response.build_block(self.rows)]))
        return np.arange(self._width)[:, None], values


class ClusterTests(IndependentTests):
    """The squared score over the sum of the clusters' squared scores, referred to F(df, clusters − 1).

    With one degree of freedom this is the cluster-robust score test; with more, its Rao–Scott approximation.
    Sums are kept by segment: the rows of one cluster in one partition.
    """

    def __init__(self, training: PartitionedRows, response: Response, cluster_codes: np.ndarray) -> None:
        super().__init__(training, response)
        partition_count = self._membership.shape[1]
        keys = cluster_codes.astype(np.intp) * partition_count + self._partitions
        keys, self._segments = np.unique(keys, return_inverse=True)
        self._segment_clusters, segment_partitions = np.divmod(keys, partition_count)
        self._segment_masks = self._membership[:, segment_partitions]
        self._segment_matrix = self._build_matrix(self._segments, len(keys))
        self._segment_sums = self._sum_units(self._segments, len(keys))
        self._cluster_counts = [len(np.unique(self._segment_clusters[mask > 0])) for mask in self._segment_masks]

    def run_numeric_test(self, values: np.ndarray) -> np.ndarray:
        is_defined = ~np.isnan(self._compute_traces(*self._sum_column(values), 1))
        return self._test_scores(self._score_column(values), is_defined.astype(np.intp))

    def run_categorical_test(self, codes: np.ndarray, level_count: int) -> np.ndarray:
        keys, cells = np.unique(self._segments * level_count + codes, return_inverse=True)
        (segments, levels), sums = np.divmod(keys, level_count), self._sum_units(cells, len(keys))
        clusters = self._segment_clusters[segments]
        pairs = np.unique(clusters * level_count + levels, return_inverse=True)[1]
        squares, dfs = [], []
        for mask, projection, total_weight in self._iterate_exclusions():
            included_sums = sums * mask[segments, None]
            scores, weights = included_sums @ projection, np.bincount(levels, included_sums[:, 0])
            scaled_scores = scores / np.sqrt(np.where(weights > 0, weights, np.inf))[levels, None]
            # The subtraction centres the indicators.
            variance = _sum_squared_totals(scaled_scores, pairs) - _sum_squared_totals(scores, clusters) / total_weight
            squares.append((_sum_squared_totals(scaled_scores, levels), variance))
            dfs.append(np.count_nonzero(weights) - 1)
        return self._test_scores(np.array(squares), np.array(dfs))

    def _score_column(self, values: np.ndarray) -> np.ndarray:
        """Return exclusions × 2: the squared score, and the sum of the clusters' squared scores."""
        sums = (self._segment_matrix @ self._transform_values(values)).reshape(self._segment_sums.shape)
        squares = []
        for mask, projection, total_weight in self._iterate_exclusions():
            scores = (sums - mask @ sums[:, 0] / total_weight * self._segment_sums) @ projection * mask[:, None]
            squares.append((np.square(scores.sum(axis=0)).sum(), _sum_squared_totals(scores, self._segment_clusters)))
        return np.array(squares)

    def _iterate_exclusions(self) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
        return zip(self._segment_masks, self._projections, self._total_weights, strict=True)

    def _test_scores(self, squares: np.ndarray, dfs: np.ndarray) -> np.ndarray:
        return np.array(
            [
                compute_f_log10_p(score / variance, df, count - 1) if df and count > 1 and variance > 0 else math.nan
                for (score, variance), df, count in zip(
                    squares.tolist(), (dfs * self._response_dfs).tolist(), self._cluster_counts, strict=True
                )
            ]
        )


class WhitenedClusterTests(WhitenedTests, ClusterTests):
    """Cluster-robust tests of whitened rows, for autocorrelated series that share their shocks."""

    def run_categorical_test(self, codes: np.ndarray, level_count: int) -> np.ndarray:
        is_present, squares = self._find_present_levels(codes, level_count), np.zeros((len(self._membership), 2))
        for code in range(level_count):
            indicator = (codes == code).astype(float)
            norms = np.where(is_present[:, code, None], self._sum_column(indicator)[1], np.inf)
            squares += self._score_column(indicator) / norms
        return self._test_scores(squares, is_present.sum(axis=1) - 1)


def _sum_squared_totals(scores: np.ndarray, units: np.ndarray) -> float:
    """Total the rows of `scores` within each unit, and return the sum of the totals' squares."""
    return sum(float(np.square(np.bincount(units, column)).sum()) for column in scores.T)


def _compute_projections(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices that map sums to those with a centred, orthonormal response, and their ranks."""
    means = products[:, :1, 1:] / products[:, :1, :1]
    squares = np.diagonal(products, axis1=1, axis2=2)[:, 1:, None]
    norms = np.sqrt(np.where(squares > 0, squares, 1))
    eigenvalues, eigenvectors = np.linalg.eigh((products[:, 1:, 1:] - products[:, 1:, :1] * means) / norms / norms.mT)
    is_positive = eigenvalues > (ROUNDING_TOLERANCE if eigenvalues.shape[1] == 1 else INDICATOR_RANK_TOLERANCE)
    bases = eigenvectors / norms / np.sqrt(np.where(is_positive, eigenvalues, np.inf))[:, None]
    return np.concatenate([-means @ bases, bases], axis=1), is_positive.sum(axis=1)
