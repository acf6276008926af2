"""Links, losses and ridge-penalised fits on plain arrays.

`actual` has one entry per row: the number, the count or the class code. `links` is m × rows, where m is the class
count for a multinomial likelihood and 1 otherwise. An offset is part of `links`.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
from scipy import linalg

MAX_NEWTON_STEPS = 25
# The fit ends after a step that lowers the deviance by less than this; convergence is quadratic by then.
NEWTON_TOLERANCE = 0.5
# Errors are clipped to this magnitude, so that the variance of the losses cannot overflow.
MAX_ROW_ERROR = 1e50


class Likelihood(ABC):
    """An exponential family with its canonical link."""

    # The name of 1 − loss / null loss.
    skill_name: ClassVar[str]

    @abstractmethod
    def compute_means(self, links: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def compute_variances(self, means: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def compute_null_intercepts(self, actual: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        """Return the m intercepts of the model with no variable."""

    @abstractmethod
    def compute_deviance(self, actual: np.ndarray, links: np.ndarray) -> float: ...

    def encode_response(self, actual: np.ndarray) -> np.ndarray:
        """Return the m × rows array whose expectation is `compute_means`."""
        return actual[None]

    def compute_row_losses(self, actual: np.ndarray, links: np.ndarray) -> np.ndarray:
        """Return the squared error of the mean, or the Brier score. `links` may have leading axes."""
        errors = np.clip(self.encode_response(actual) - self.compute_means(links), -MAX_ROW_ERROR, MAX_ROW_ERROR)
        return np.square(errors).sum(axis=-2)

    def compute_ranking_score(self, actual: np.ndarray, links: np.ndarray) -> float:
        """Return a score of the order of the predictions, or NaN if the family reports none."""
        return np.nan

    def compute_null_links(self, actual: np.ndarray, offset: np.ndarray | None) -> np.ndarray:
        return self.compute_null_intercepts(actual, offset)[:, None] + (
            np.zeros(len(actual)) if offset is None else offset
        )

    def compute_working_weights(self, means: np.ndarray) -> np.ndarray:
        """Return the variances, with a floor that bounds the working residual of a confidently wrong row."""
        variances = self.compute_variances(means)
        return np.maximum(variances, 0.01 * variances.mean() + 1e-12)

    def compute_working_response(self, actual: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the row weights and the response of the least-squares approximation at `links`."""
        means = self.compute_means(links)
        weights = self.compute_working_weights(means)[0]
        return weights, links + (actual - means) / weights

    def fit_columns(
        self,
        columns: np.ndarray,
        actual: np.ndarray,
        offset: np.ndarray | None,
        penalty: float,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        """Return m × (terms + 1) coefficients, the intercept last, that minimise deviance + penalty · |slopes|²."""
        design = np.vstack([columns, np.ones(len(actual), columns.dtype)])
        response, penalties = self.encode_response(actual), np.append(np.full(len(columns), penalty), 1e-9)

        def evaluate_coefficients(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            links = (coefficients.astype(design.dtype) @ design).astype(np.float64) + (0 if offset is None else offset)
            return (
                self.compute_deviance(actual, links) + float((coefficients**2 @ penalties).sum()),
                coefficients,
                links,
            )

        null = np.zeros((len(response), len(design)))
        null[:, -1] = self.compute_null_intercepts(actual, offset)
        starts = [null] if start is None else [start, null]
        objective, coefficients, links = min(map(evaluate_coefficients, starts), key=lambda trial: trial[0])
        for _ in range(MAX_NEWTON_STEPS):
            means = self.compute_means(links)
            gradient = ((response - means).astype(design.dtype) @ design.T - coefficients * penalties).ravel()
            information = self.compute_information(design, means).astype(np.float64)
            # The inflation covers the rounding of single-precision cross-products.
            diagonal = np.diag_indices_from(information)
            information[diagonal] *= 1 + 100 * np.finfo(design.dtype).eps
            information[diagonal] += np.tile(penalties, len(means))
            step = linalg.lapack.dgesv(information, gradient)[2]
            trials = (evaluate_coefficients(coefficients + step.reshape(null.shape) / 3**index) for index in range(8))
            if (improved := next((trial for trial in trials if trial[0] <= objective), None)) is None:
                break
            objective, coefficients, links = improved
            if step @ gradient < NEWTON_TOLERANCE:
                break
        return coefficients

    def compute_information(self, design: np.ndarray, means: np.ndarray) -> np.ndarray:
        weighted = design * np.sqrt(self.compute_variances(means)[0]).astype(design.dtype)
        return weighted @ weighted.T


class IterativeLikelihood(Likelihood):
    """A likelihood with one link per row, which `newton.maximize_likelihood` maximises without a penalty."""

    @abstractmethod
    def evaluate_rows(self, actual: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """For one-dimensional `links`, return the residuals, the variances and minus half the deviance."""

    def separates_classes(self, actual: np.ndarray, links: np.ndarray) -> bool:
        """Whether scaling up the one-dimensional `links` would raise the likelihood of every row."""
        return False
