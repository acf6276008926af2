"""An active-set solver for a convex quadratic with a weighted L1 penalty."""

import numpy as np
from scipy.linalg import lapack

MAX_ITERATIONS = 200
# One iteration activates at most this many coefficients, or half of the active count if that is larger.
MIN_BATCH_SIZE = 8
# A gradient must exceed its penalty by this factor, so that rounding error activates no coefficient.
ACTIVATION_RATIO = 1 + 1e-7
# Two coordinates whose correlation under the Hessian exceeds this are duplicates.
DUPLICATE_CORRELATION = 1 - 3e-5


def minimize_quadratic(
    hessian: np.ndarray, gradient: np.ndarray, penalties: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the x that minimises gᵀd + dᵀHd / 2 + penalties · |x| for d = x − `start`, and the counted work.

    `hessian` must be positive definite. Of two duplicate coordinates, only the first becomes non-zero.
    """
    x, work, is_stationary = start, 0.0, False
    for _ in range(MAX_ITERATIONS):
        slope = gradient + hessian @ (x - start)
        is_active = (x != 0) | (penalties == 0)
        candidates = _select_candidates(hessian, slope, penalties, is_active)
        if is_stationary and not len(candidates):
            break
        is_active[candidates] = True
        signs = np.where(x != 0, np.sign(x), -np.sign(slope)) * (penalties > 0)
        step, step_work = _compute_newton_step(hessian, slope + penalties * signs, is_active, signs * (x == 0))
        work += step_work
        is_crossing = (x + step) * signs < 0
        if is_stationary and not step[candidates].any():
            break
        if is_stationary := not is_crossing.any():
            x = x + step
            continue
        # Stopping at the first sign change always descends; zeroing every sign change usually descends further.
        lengths = np.divide(-x, step, out=np.full(len(x), np.inf), where=is_crossing)
        trials = np.where([lengths == lengths.min(), is_crossing], 0, x + np.outer([lengths.min(), 1], step))
        changes = ((slope + (trials - x) @ hessian / 2) * (trials - x)).sum(axis=1) + np.abs(trials) @ penalties
        x = trials[changes.argmin()]
    return x, work


def _select_candidates(
    hessian: np.ndarray, slope: np.ndarray, penalties: np.ndarray, is_active: np.ndarray
) -> np.ndarray:
    """Return the inactive coordinates that most violate the optimality conditions, without duplicates."""
    violators = np.flatnonzero(~is_active & (np.abs(slope) > ACTIVATION_RATIO * penalties))
    if not len(violators):
        return violators
    norms = np.sqrt(np.diagonal(hessian))
    is_duplicate = np.abs(hessian[violators]) > DUPLICATE_CORRELATION * norms[violators, None] * norms
    has_precedence = is_duplicate[:, is_active].any(axis=1) | np.tril(is_duplicate[:, violators], -1).any(axis=1)
    violators = violators[~has_precedence]
    order = np.argsort(-np.abs(slope[violators]) / penalties[violators], kind="stable")
    return violators[order[: max(MIN_BATCH_SIZE, int(is_active.sum()) // 2)]]


def _compute_newton_step(
    hessian: np.ndarray, slope: np.ndarray, is_active: np.ndarray, required_signs: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the step and its work. A coordinate whose step opposes `required_signs` is held at 0."""
    indices, work = np.flatnonzero(is_active), 0.0
    while True:
        step = np.zeros(len(slope))
        work += 5e4 + len(indices) ** 2 * (3 + len(indices) / 120)
        if len(indices):
            submatrix = hessian.take(indices, 0).take(indices, 1)
            _, solution, info = lapack.dposv(submatrix.T, -slope[indices], lower=1, overwrite_a=1)
            step[indices] = 0 if info else solution
        if (is_feasible := (step * required_signs)[indices] >= 0).all():
            return step, work
        indices = indices[is_feasible]
