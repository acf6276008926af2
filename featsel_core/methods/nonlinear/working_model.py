"""The weighted least-squares approximation of a family's likelihood, on which terms are compared."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from featsel_core.families.likelihood import Likelihood
from featsel_core.families.registry import get_family
from featsel_core.methods.nonlinear.terms import TermBasis
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.view import View

# Added to the variance of each column, so that exactly dependent columns still have a Cholesky factor.
RIDGE = 1e-9
# Added to the residual variance, so that nothing is significant against the rounding of an exact fit.
RESIDUAL_FLOOR = 1e-5
BLOCK_CELLS, MIN_BLOCK_ROWS = 2**17, 1024


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The term columns and the response on the rows of `view`."""

    view: View
    basis: TermBasis
    likelihood: Likelihood
    actual: np.ndarray
    offset: np.ndarray | None
    # `actual` is the response divided by this, which keeps the squares of an extreme numeric target finite.
    response_unit: float

    @classmethod
    def from_view(cls, view: View, names: Sequence[str], context: ExecutionContext) -> Self:
        family, values = get_family(view.target), view.response.values
        unit = (float(np.ptp(values)) or 1.0) if view.target.kind == "numeric" else 1.0
        return cls(view, TermBasis.from_view(view, names, context), family.likelihood, values / unit, view.offset, unit)

    def select_rows(self, mask: np.ndarray) -> Self:
        return replace(
            self,
            view=self.view.select_rows(mask),
            basis=self.basis.select_rows(mask),
            actual=self.actual[mask],
            offset=None if self.offset is None else self.offset[mask],
        )

    def select_variables(self, indices: Sequence[int]) -> Self:
        return replace(self, basis=self.basis.select_variables(indices))

    @cached_property
    def group_codes(self) -> np.ndarray | None:
        return self.view.splitter.get_group_codes(self.view)

    @cached_property
    def null_links(self) -> np.ndarray:
        return self.likelihood.compute_null_links(self.actual, self.offset)

    @cached_property
    def null_model(self) -> WorkingModel:
        """The approximation at the intercept-only fit, without any correction for autocorrelation."""
        return self.create_working_model(self.null_links, None)

    def create_working_model(
        self, links: np.ndarray, whiten: Callable[[np.ndarray], np.ndarray] | None
    ) -> WorkingModel:
        weights, response = self.likelihood.compute_working_response(self.actual, links)
        # The variance of a binary response is known, and its Pearson estimate is erratic near separation.
        is_variance_known = get_family(self.view.target).has_classes and len(links) == 1 and whiten is None
        response = response if self.offset is None else response - self.offset
        return WorkingModel(weights / weights.sum(), response, whiten, 1 / weights.sum() if is_variance_known else None)


@dataclass(frozen=True, eq=False)
class WorkingModel:
    # The weights sum to 1. `response` has one array row per response column.
    weights: np.ndarray
    response: np.ndarray
    whiten: Callable[[np.ndarray], np.ndarray] | None
    # The variance of a row's weighted residual; None if it must be estimated.
    noise_variance: float | None = None

    @cached_property
    def centred_response(self) -> np.ndarray:
        """The response after `transform_columns`, scaled to a total variance of 1."""
        return self._unscaled_response / self.response_scale

    @cached_property
    def response_scale(self) -> float:
        return float(np.linalg.norm(self._unscaled_response)) or 1.0

    def transform_columns(
        self, columns: np.ndarray, means: np.ndarray | None = None, rows: slice = slice(None)
    ) -> np.ndarray:
        """Centre, weight and whiten `columns`, which hold the values of `rows`, in the precision of `means`."""
        values = columns - (columns @ self.weights if means is None else means)[:, None]
        values *= self._root_weights[rows].astype(values.dtype, copy=False)
        return values if self.whiten is None else self.whiten(values)

    def compute_moments(
        self, columns: np.ndarray, labels: Sequence[Hashable] = (), previous: Moments | None = None
    ) -> Moments:
        """`labels` identify the columns, so that the products in `previous` are not summed again."""
        (size, row_count), response = columns.shape, self.centred_response
        gram, means, is_known = np.empty((size + len(response),) * 2), np.empty(size), np.zeros(size, bool)
        gram[size:, size:] = response @ response.T
        if previous is not None and previous.model is self:
            index_by_label = {label: index for index, label in enumerate(previous.labels)}
            is_known[:] = [label in index_by_label for label in labels]
            indices = [index_by_label[label] for label in compress(labels, is_known)]
            means[is_known] = previous.means[indices]
            indices += range(previous.column_count, len(previous.gram))
            gram[np.ix_(*[np.append(is_known, np.ones(len(response), bool))] * 2)] = previous.gram[indices][:, indices]
        known, new = np.flatnonzero(is_known), np.flatnonzero(~is_known)
        # Blocks fit in the CPU cache as double precision. Whitening needs all rows at once.
        step = row_count if self.whiten else max(BLOCK_CELLS // max(size, 1), MIN_BLOCK_ROWS)
        blocks = [slice(start, start + step) for start in range(0, row_count, step)]
        means[new] = sum(columns[new, rows] @ self.weights[rows] for rows in blocks)
        products = np.zeros((len(new), len(gram)))
        for rows in blocks:
            values, known_values = (
                self.transform_columns(columns[part, rows], means[part], rows) for part in (new, known)
            )
            products[:, : len(new)] += values @ values.T
            products[:, len(new) : size] += values @ known_values.T
            products[:, size:] += values @ response[:, rows].T
        products[np.diag_indices(len(new))] += RIDGE
        order = np.concatenate([new, known, np.arange(size, len(gram))])
        gram[np.ix_(new, order)], gram[np.ix_(order, new)] = products, products.T
        return Moments(self, columns, labels, gram, means)

    @cached_property
    def _root_weights(self) -> np.ndarray:
        return np.sqrt(self.weights)

    @cached_property
    def _unscaled_response(self) -> np.ndarray:
        return self.transform_columns(self.response)


@dataclass(frozen=True, eq=False)
class Moments:
    model: WorkingModel
    columns: np.ndarray
    labels: Sequence[Hashable]
    # Of the transformed columns, followed by `model.centred_response`.
    gram: np.ndarray
    means: np.ndarray

    @property
    def column_count(self) -> int:
        return len(self.columns)

    @property
    def noise_variance(self) -> float | None:
        return self.model.noise_variance and self.model.noise_variance / self.model.response_scale**2

    def build_rows(self, indices: slice | list[int]) -> np.ndarray:
        """Return some transformed columns in single precision."""
        values = self.model.transform_columns(self.columns[indices], self.means[indices].astype(np.float32))
        return values.astype(np.float32, copy=False)
