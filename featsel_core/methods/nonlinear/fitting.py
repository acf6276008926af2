"""Fit the family's model to any subset of some terms."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from featsel_core.families.registry import get_family
from featsel_core.methods.nonlinear.terms import Term
from featsel_core.methods.nonlinear.working_model import Moments, TrainingRows

# On the squared slopes of unit-variance columns, in units of deviance. It keeps separable classes finite.
LIKELIHOOD_PENALTY = 1.0
# The same for least squares with curves or interactions, whose columns are often nearly dependent.
NONLINEAR_RIDGE = 0.3
# Discriminant scores are recalibrated by multinomial regression, whose cost grows with the classes' fourth power.
MAX_CALIBRATED_CLASSES = 12
MAX_CALIBRATION_ROWS = 2500
CALIBRATION_PENALTY = 0.05


@dataclass(frozen=True, eq=False)
class TermFit:
    """`slopes` is m × columns over all of the fitter's columns, and 0 for those that were not fitted."""

    slopes: np.ndarray
    intercepts: np.ndarray
    # Predictions are clipped to this range, since a curve or a surface can extrapolate wildly.
    link_range: tuple[float, float] = (-np.inf, np.inf)

    def predict_links(self, columns: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        links = np.clip(self.slopes @ columns + self.intercepts[:, None], *self.link_range)
        return links if offset is None else links + offset


class TermFitter:
    """Successive fits of similar subsets are fast: each starts from the previous one of its kind."""

    def __init__(self, rows: TrainingRows, terms: Sequence[Term]) -> None:
        self.rows, self.terms = rows, terms
        self.columns, self.widths = rows.basis.stack_columns(terms)
        self._is_iterative = get_family(rows.view.target).is_iterative
        self._start_by_kind: dict[bool, np.ndarray] = {}

    @cached_property
    def _moments(self) -> Moments:
        return self.rows.null_model.compute_moments(self.columns)

    def get_column_indices(self, terms: Collection[Term]) -> np.ndarray:
        return np.flatnonzero(np.repeat([term in terms for term in self.terms], self.widths))

    def fit_terms(self, terms: Collection[Term]) -> TermFit:
        indices, null_links = self.get_column_indices(terms), self.rows.null_links
        is_nonlinear = any(term.kind != "linear" for term in terms)
        if not len(indices):
            intercepts = self.rows.likelihood.compute_null_intercepts(self.rows.actual, self.rows.offset)
            return TermFit(np.zeros((len(null_links), len(self.columns))), intercepts)
        if len(null_links) > 1:
            return self._fit_discriminant(indices, is_nonlinear)
        return (self._fit_likelihood if self._is_iterative else self._fit_least_squares)(indices, is_nonlinear)

    def _solve_normal_equations(self, indices: np.ndarray, is_nonlinear: bool) -> np.ndarray:
        moments = self._moments
        gram = moments.gram[indices][:, indices]
        gram[np.diag_indices_from(gram)] += is_nonlinear * NONLINEAR_RIDGE / self.rows.basis.row_count
        slopes = np.zeros((len(moments.gram) - moments.column_count, moments.column_count))
        slopes[:, indices] = lapack.dposv(gram, moments.gram[indices, moments.column_count :])[1].T
        return slopes

    def _fit_least_squares(self, indices: np.ndarray, is_nonlinear: bool) -> TermFit:
        actual = self.rows.actual
        slopes = self._solve_normal_equations(indices, is_nonlinear) * self._moments.model.response_scale
        intercepts = actual.mean() - slopes @ self._moments.means
        if not is_nonlinear:
            return TermFit(slopes, intercepts)
        margin = (actual.max() - actual.min()) / 4
        return TermFit(slopes, intercepts, (actual.min() - margin, actual.max() + margin))

    def _fit_likelihood(self, indices: np.ndarray, is_nonlinear: bool) -> TermFit:
        rows, used = self.rows, np.append(indices, -1)
        start = self._start_by_kind.get(is_nonlinear)
        coefficients = self._start_by_kind[is_nonlinear] = np.zeros((1, len(self.columns) + 1))
        coefficients[:, used] = rows.likelihood.fit_columns(
            self.columns[indices],
            rows.actual,
            rows.offset,
            LIKELIHOOD_PENALTY,
            None if start is None else start[:, used],
        )
        slopes, intercepts = coefficients[:, :-1], coefficients[:, -1]
        links = slopes.astype(np.float32) @ self.columns + intercepts
        return TermFit(slopes, intercepts, (float(links.min()) - 1, float(links.max()) + 1))

    def _fit_discriminant(self, indices: np.ndarray, is_nonlinear: bool) -> TermFit:
        """Regress the class contrasts on the columns, then model the classes from those K − 1 scores."""
        rows, moments, (counts, class_means) = self.rows, self._moments, self._class_counts_and_means
        projection = self._solve_normal_equations(indices, is_nonlinear)
        covariance = projection @ moments.gram[: moments.column_count, : moments.column_count] @ projection.T
        scale = float(np.sqrt(covariance.diagonal().mean())) or 1.0
        projection /= scale
        centroids = class_means @ projection.T
        within = covariance / scale**2 - (centroids.T * counts) @ centroids / rows.basis.row_count
        weights = np.linalg.solve(within + 1e-3 * np.eye(len(within)), centroids.T).T
        coefficients = np.column_stack([weights, np.log(counts / counts.sum()) - (weights * centroids).sum(axis=1) / 2])
        if len(counts) <= MAX_CALIBRATED_CLASSES:
            columns, actual = self._calibration_sample
            coefficients = self._start_by_kind[is_nonlinear] = rows.likelihood.fit_columns(
                projection[:, indices].astype(np.float32) @ columns[indices],
                actual,
                None,
                CALIBRATION_PENALTY,
                self._start_by_kind.get(is_nonlinear, coefficients),
            )
        slopes = coefficients[:, :-1] @ projection
        return TermFit(slopes, coefficients[:, -1] - slopes @ moments.means)

    @cached_property
    def _class_counts_and_means(self) -> tuple[np.ndarray, np.ndarray]:
        """The means are those of the centred columns, as classes × columns."""
        indicators, moments = self.rows.likelihood.encode_response(self.rows.actual), self._moments
        counts = np.maximum(indicators.sum(axis=1), 1e-9)
        # The response is a set of class contrasts, so its products with the columns determine the class sums.
        loadings = np.linalg.lstsq(moments.model.centred_response.T, moments.model.transform_columns(indicators).T)[0]
        sums = loadings.T @ moments.gram[moments.column_count :, : moments.column_count] * len(self.rows.actual)
        return counts, sums / counts[:, None]

    @cached_property
    def _calibration_sample(self) -> tuple[np.ndarray, np.ndarray]:
        """The centred columns and the classes of a systematic sample, which keeps the class proportions."""
        rows = np.argsort(self.rows.actual, kind="stable")[:: 1 + self.rows.basis.row_count // MAX_CALIBRATION_ROWS]
        return self.columns[:, rows] - self._moments.means[:, None].astype(np.float32), self.rows.actual[rows]
