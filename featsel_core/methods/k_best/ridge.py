"""Ridge solutions for every leading principal submatrix of a symmetric matrix, from one Cholesky factor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from featsel_core.methods.k_best.panels import BlockGetter, factorize_panels, multiply_panels, read_panels, solve_panels
from featsel_core.runtime.context import ExecutionContext

EPSILON = float(np.finfo(float).eps)
# The minimum penalty, as a fraction of the diagonal, that makes a rank-deficient matrix positive definite. Iterative
# refinement removes its effect outside the null space. If the factorisation fails, the next level is tried.
JITTER_LEVELS = (1e-12, 1e-10, 1e-8)
REFINEMENT_COUNT = 3
PROJECTION_COUNT = 3
# From this size, a single-precision factor with refinement in double precision is faster.
MIN_MIXED_PRECISION_SIZE = 2500
# A smaller pivot, relative to its diagonal entry, predicts slow refinement.
MIN_MIXED_PRECISION_PIVOT = 1e-4
# With its reciprocal, the range of entries that single precision holds with a margin.
MIN_SINGLE_SCALE = 1e-20
MAX_MIXED_PRECISION_STEPS = 6
# The relative size of the last correction. The remaining error is smaller by the rate of convergence.
MIXED_PRECISION_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class RidgeSolutions:
    """Solutions are padded with zeros to the largest size."""

    # Sizes × right-hand sides × unknowns.
    values: np.ndarray
    # Sizes × unknowns: a simulated rounding error of `values`.
    perturbations: np.ndarray
    # Whether some pivot is determined by the jitter rather than by the data or the penalty.
    depends_on_jitter: bool


def solve_nested_ridge(
    get_block: BlockGetter,
    rhs: np.ndarray,
    penalty: np.ndarray,
    scale: np.ndarray,
    sizes: np.ndarray,
    context: ExecutionContext,
    is_consistent: bool = True,
) -> RidgeSolutions:
    """Solve (A + diag(penalty)) x = b for each row b of `rhs`, on the leading submatrix of each of `sizes`.

    A's rounding error is proportional to `scale`. Unless `is_consistent`, `rhs` may lie outside the range of A.
    """
    mask = np.arange(len(scale)) < sizes[:, None, None]
    errors, stage = np.sqrt(scale) * np.random.default_rng(0).standard_normal(len(scale)), context.create_stage(0, 0.9)

    def solve(rhs: np.ndarray) -> np.ndarray:
        assert panels
        return solve_panels(panels, rhs, mask, context)

    def simulate_rounding(values: np.ndarray) -> np.ndarray:
        return solve(errors)[:, 0] * (2 * EPSILON * np.sqrt((values**2 @ scale).mean(axis=1, keepdims=True)))

    if len(scale) >= MIN_MIXED_PRECISION_SIZE and MIN_SINGLE_SCALE < scale.max() < 1 / MIN_SINGLE_SCALE:
        matrix: list[np.ndarray] = []
        panels = factorize_panels(
            _copy_panels(read_panels(get_block, penalty, stage), matrix), MIN_MIXED_PRECISION_PIVOT
        )
        values = np.zeros((len(sizes), *rhs.shape))
        for _ in range(MAX_MIXED_PRECISION_STEPS if panels else 0):
            values += (step := solve(rhs - multiply_panels(matrix, values)).astype(np.float64))
            if (step**2 @ scale <= MIXED_PRECISION_TOLERANCE**2 * (values**2 @ scale)).all():
                return RidgeSolutions(values, simulate_rounding(values), False)
        panels, matrix = None, []

    for jitter_level in JITTER_LEVELS:
        jitter = np.maximum(jitter_level * scale - penalty, 0)
        if panels := factorize_panels(read_panels(get_block, penalty + jitter, stage)):
            break
    else:
        return RidgeSolutions(np.zeros((len(sizes), *rhs.shape)), np.full((len(sizes), len(scale)), np.nan), True)
    pivots = np.concatenate([np.diagonal(panel, panel.shape[1] - len(panel)) for panel in panels])
    depends_on_jitter = bool((pivots**2 < 100 * jitter).any())
    for _ in range(PROJECTION_COUNT if depends_on_jitter and not is_consistent else 1):
        values = step = solve(rhs)
        for _ in range(REFINEMENT_COUNT if jitter.any() else 0):
            step = solve(jitter * step)
            values = values + step
        # Project out the null-space component: divided by the jitter, its rounding error would dominate the solution.
        rhs = rhs - jitter * step
    perturbations = simulate_rounding(values)
    if jitter.any():
        perturbations += step[np.arange(len(sizes)), (step**2 @ scale).argmax(axis=1)]
    return RidgeSolutions(values, perturbations, depends_on_jitter)


def _copy_panels(panels: Iterator[np.ndarray], originals: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield each panel in single precision, after appending it to `originals`."""
    for panel in panels:
        originals.append(panel)
        yield panel.astype(np.float32)
