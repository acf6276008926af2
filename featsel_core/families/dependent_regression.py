"""The weighted least-squares approximation of a model on dependent rows, and its tests."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from featsel_core.base.errors import InputError
from featsel_core.families.dependent_statistics import Clustering, compute_orthonormalizer, compute_whitened_f
from featsel_core.families.likelihood import Likelihood
from featsel_core.runtime.context import DEFAULT_CONTEXT
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.splitters.base import Dependence
from featsel_core.study.view import View

# On standardised columns; it only keeps the fit finite under separation.
RIDGE_PENALTY = 0.01
MAX_BATCH_CELLS = 2**20

# Each variable's F statistic, and its numerator and denominator degrees of freedom.
type Statistics = tuple[np.ndarray, np.ndarray, np.ndarray]


class DependentRegression:
    """Clustered rows are linearised at each fit, which gives score tests. Whitened rows keep the null weights."""

    def __init__(
        self,
        view: View,
        factor: Factor,
        likelihood: Likelihood,
        dependence: Dependence,
        permute: Callable[[np.ndarray], np.ndarray] | None,
    ) -> None:
        self._likelihood, self._row_count, self._offset = likelihood, view.n_rows, view.offset
        self._actual = view.response.values if permute is None else permute(view.response.values)
        self._columns = _build_columns(view, factor)
        self._is_refitted = dependence.whitener is None and not _has_constant_weights(likelihood)
        self._terms: list[int] | None = None
        self._coefficients: dict[int, float] = {}
        # The cells that were processed, for `Model.work`.
        self.cell_count = float(self._columns.size)
        self._linearize(likelihood.compute_null_links(self._actual, self._offset))
        if (whiten := dependence.whitener) is not None:
            self._transform_columns(lambda columns: whiten(columns * self._root_weights))
            self._response: np.ndarray = whiten(self._response)
        self._clusterings: list[Clustering] = []
        if dependence.clusterings:
            self._sort_rows(dependence.clusterings)
        elif view.n_rows > 2 * len(self._columns):
            self._compress_rows()

    def _transform_columns(self, transform: Callable[[np.ndarray], np.ndarray]) -> None:
        """Work in place and in batches, so that no second copy of the columns is needed."""
        batch_size = max(MAX_BATCH_CELLS // self._row_count, 1)
        for start in range(0, len(self._columns), batch_size):
            self._columns[start : start + batch_size] = transform(self._columns[start : start + batch_size])

    def _sort_rows(self, clusterings: Sequence[np.ndarray]) -> None:
        """Make the first clustering contiguous, so that its sums need no gather."""
        order = np.argsort(clusterings[0], kind="stable")
        self._transform_columns(lambda columns: columns.take(order, axis=1))
        self._actual, self._response = self._actual[order], self._response.take(order, axis=1)
        self._offset = None if self._offset is None else self._offset[order]
        self._clusterings = [Clustering.from_codes(codes[order]) for codes in clusterings]

    def _linearize(self, links: np.ndarray) -> None:
        weights, response = self._likelihood.compute_working_response(self._actual, links)
        response = response if self._offset is None else response - self._offset
        response = response - response.mean(axis=-1, keepdims=True)
        self._root_weights = np.sqrt(weights / weights.mean())
        self._response = response / (np.abs(response).max() or 1) * self._root_weights

    def _compress_rows(self) -> None:
        """Replace the rows with a square root of their cross-products, which gives the same tests."""
        cross_products = self._response @ self._columns.T
        products = np.block(
            [[self._columns @ self._columns.T, cross_products.T], [cross_products, self._response @ self._response.T]]
        )
        eigenvalues, eigenvectors = np.linalg.eigh(products)
        root = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
        self._columns, self._response = np.split(root, [len(self._columns)])

    def fit_terms(self, terms: Sequence[int]) -> None:
        if self._terms == list(terms):
            return
        self._terms = list(terms)
        members = self._columns[[*terms, -1]]
        if self._is_refitted:
            start = np.array([[self._coefficients.get(term, 0.0) for term in (*terms, -1)]])
            fitted = self._likelihood.fit_columns(members[:-1], self._actual, self._offset, RIDGE_PENALTY, start)
            self._coefficients = dict(zip((*terms, -1), fitted[0].tolist(), strict=True))
            self._linearize(fitted @ members + (0 if self._offset is None else self._offset))
            members *= self._root_weights
        self._transform = compute_orthonormalizer(members, float(members[-1] @ members[-1]))
        self._basis = self._transform @ members
        constant = members[-1] / np.linalg.norm(members[-1])
        centred = self._response - np.outer(self._response @ constant, constant)
        transform = compute_orthonormalizer(centred, float(np.square(centred).sum()))
        # A class that is absent from the rows has no direction.
        self._orthonormal_response = transform[transform.any(axis=1)] @ centred
        self._residuals = self._project_out(self._orthonormal_response.copy())
        self._leverages = [clustering.compute_leverages(self._basis) for clustering in self._clusterings]
        self.cell_count += members.size * (5 if self._is_refitted else 1)

    def _project_out(self, rows: np.ndarray) -> np.ndarray:
        rows -= rows @ self._basis.T @ self._basis
        return rows

    def test_entries(self, terms: np.ndarray) -> Statistics:
        """`terms` is variables × width."""

        def test_batch(batch: np.ndarray) -> Statistics:
            columns = self._columns[batch.ravel()]
            if self._is_refitted:
                columns *= self._root_weights
            scales = np.einsum("ij,ij->i", columns, columns).reshape(batch.shape).max(axis=1, keepdims=True)
            return self._test_directions(self._project_out(columns).reshape(*batch.shape, -1), scales, is_entry=True)

        return self._map_batches(test_batch, terms)

    def test_removals(self, contrasts: np.ndarray) -> Statistics:
        """`contrasts` is variables × rank × fitted terms: the combinations of slopes that each removal sets to 0."""

        def test_batch(batch: np.ndarray) -> Statistics:
            coordinates = batch @ self._transform[:, :-1].T
            scales = np.square(coordinates).sum(axis=-1).max(axis=1, keepdims=True)
            directions = coordinates.reshape(-1, len(self._basis)) @ self._basis
            return self._test_directions(directions.reshape(*batch.shape[:2], -1), scales, is_entry=False)

        return self._map_batches(test_batch, contrasts)

    def _map_batches(self, test_batch: Callable[[np.ndarray], Statistics], items: np.ndarray) -> Statistics:
        cells_per_item = items.shape[1] * self._columns.shape[1]
        self.cell_count += len(items) * cells_per_item * len(self._response)
        size = max(MAX_BATCH_CELLS // (cells_per_item * len(self._response)), 1)
        results = [test_batch(items[start : start + size]) for start in range(0, len(items), size)]
        statistic, df, df_residual = map(np.concatenate, zip(*results, strict=True))
        return statistic, df, df_residual

    def _test_directions(self, directions: np.ndarray, scales: np.ndarray, is_entry: bool) -> Statistics:
        """Test the part of each variable that is orthogonal to the smaller model."""
        transform = compute_orthonormalizer(directions, scales)
        directions = transform * directions if directions.shape[1] == 1 else transform @ directions
        ranks = transform.any(axis=-1).sum(axis=-1)
        effects, df = directions @ self._orthonormal_response.T, ranks * len(self._residuals)
        df_error = self._row_count - len(self._basis) - ranks * is_entry
        if not self._clusterings:
            error_products = self._residuals @ self._residuals.T - is_entry * (effects.mT @ effects)
            statistic, df_residual = compute_whitened_f(effects, error_products, ranks, df_error)
            return statistic, df, df_residual
        residuals = self._residuals if is_entry else self._residuals + np.einsum("vqm,vqn->vmn", effects, directions)
        results = [
            clustering.compute_score_f(
                directions,
                residuals,
                leverages if is_entry else leverages - clustering.compute_leverages(directions),
                df,
            )
            for clustering, leverages in zip(self._clusterings, self._leverages, strict=True)
        ]
        statistics, df_residuals = zip(*results, strict=True)
        return np.array(statistics).min(axis=0), df, np.min([*df_residuals, df_error], axis=0)


def _build_columns(view: View, factor: Factor) -> np.ndarray:
    """Return the standardised terms × rows, followed by the constant."""
    names, term_count = list(factor.terms.spans), factor.terms.count
    if 8 * view.n_rows * (term_count - len(names)) > DEFAULT_CONTEXT.limits.max_indicator_bytes:
        raise InputError(
            f"Tests for dependent rows need too much memory with {term_count:,} terms on {view.n_rows:,} rows.",
            "Exclude the categorical columns with the most levels, or filter the rows.",
        )
    columns = Design(view, names).build_block(slice(None))[: term_count + 1]
    has_variance = factor.root[:, :term_count].any(axis=0)
    columns[:-1] *= (has_variance * math.sqrt(view.n_rows) / factor.norms[:term_count])[:, None]
    columns[-1] = 1
    return columns


def _has_constant_weights(likelihood: Likelihood) -> bool:
    return not np.ptp(likelihood.compute_working_response(np.zeros(2), np.array([[0.0, 1.0]]))[0])
