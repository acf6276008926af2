"""The lasso path of any smooth convex loss, by proximal Newton steps on a working set."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from featsel_core.methods.lasso.active_set import minimize_quadratic

# For standardised columns and target. A fixed grid leaks no information from any fold's target.
PENALTIES = np.geomspace(1, 1e-4, 41)
MAX_NEWTON_STEPS = 30
MAX_STEP_REDUCTIONS = 12
# A zero coefficient joins the working set when its gradient reaches this fraction of its penalty.
WORKING_SET_RATIO = 0.75
# A Hessian is reused while each step shrinks the largest violation at least to this fraction.
MAX_CONTRACTION = 0.4


class LassoPath(ABC):
    """Minimises loss + penalty · `penalty_factors` · |coefficients| for each of PENALTIES, on demand.

    Coefficients have one row per linear predictor. The first columns belong to the terms.
    """

    # The accepted violation of the optimality conditions, as a fraction of the penalty.
    tolerance: ClassVar[float]
    # The fraction by which the Hessian's diagonal is inflated, to cover its rounding error.
    damping: ClassVar[float]

    def __init__(self, start: np.ndarray, penalty_factors: np.ndarray) -> None:
        """`penalty_factors` has one entry per column of `start`; 0 leaves the column unpenalised."""
        self.work = 0.0
        self._shape = start.shape
        self._penalty_factors = np.tile(penalty_factors, len(start))
        self._solutions: list[np.ndarray] = []
        self._working_set, self._hessian = np.zeros(0, np.intp), np.zeros((0, 0))
        self._coefficients, self._gradient = start.ravel(), self._compute_gradient(start).ravel()

    def get_coefficients(self, penalty_index: int) -> np.ndarray:
        while len(self._solutions) <= penalty_index:
            self._minimize_objective(PENALTIES[len(self._solutions)] * self._penalty_factors)
            self._solutions.append(self._coefficients.reshape(self._shape))
        return self._solutions[penalty_index]

    def get_support(self, penalty_index: int) -> np.ndarray:
        """Return a mask of the penalised columns that have a non-zero coefficient."""
        return self.get_coefficients(penalty_index).any(axis=0) & (self._penalty_factors[: self._shape[1]] > 0)

    @abstractmethod
    def compute_test_loss(self, penalty_index: int, fold: int) -> float:
        """Return the loss on the scored rows of `fold`, in a unit that all paths share."""

    @abstractmethod
    def _compute_gradient(self, coefficients: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _compute_hessian(self, indices: np.ndarray) -> np.ndarray:
        """Return the Hessian of the flattened coefficients at `indices`, at the last `_compute_gradient` call."""

    def _minimize_objective(self, penalties: np.ndarray) -> None:
        if not penalties.any():
            return
        tolerances = self.tolerance * np.where(penalties > 0, penalties, penalties.max())
        previous_violation = np.inf
        for _ in range(MAX_NEWTON_STEPS):
            x, gradient = self._coefficients, self._gradient
            violations = np.where(x != 0, np.abs(gradient + penalties * np.sign(x)), np.abs(gradient) - penalties)
            if (violation := (violations / tolerances).max()) <= 1:
                return
            is_required = (x != 0) | (violations > 0)
            is_required[self._working_set] = False
            if is_required.any() or violation > MAX_CONTRACTION * previous_violation:
                self._update_hessian(np.flatnonzero((x != 0) | (np.abs(gradient) >= WORKING_SET_RATIO * penalties)))
            previous_violation, indices, minimizer = violation, self._working_set, np.zeros(len(x))
            minimizer[indices], work = minimize_quadratic(
                self._hessian, gradient[indices], penalties[indices], x[indices]
            )
            self.work += work
            if not self._search_line(minimizer - x, penalties @ (np.abs(minimizer) - np.abs(x))):
                return

    def _update_hessian(self, working_set: np.ndarray) -> None:
        self._working_set, self._hessian = working_set, self._compute_hessian(working_set)
        np.fill_diagonal(self._hessian, np.diagonal(self._hessian) * (1 + self.damping) + 1e-12)

    def _search_line(self, step: np.ndarray, penalty_change: float) -> bool:
        """Shorten `step` until it overshoots by at most half its initial slope. Return whether it was applied."""
        initial_slope = self._gradient @ step + penalty_change
        for reduction_count in range(MAX_STEP_REDUCTIONS if initial_slope < 0 else 0):
            trial = self._coefficients + step / 3**reduction_count
            gradient = self._compute_gradient(trial.reshape(self._shape)).ravel()
            if gradient @ step + penalty_change <= -initial_slope / 2:
                self._coefficients, self._gradient = trial, gradient
                return True
        return False
