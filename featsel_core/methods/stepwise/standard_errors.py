"""Sandwich standard errors for every family, from each row's influence on each coefficient."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy import linalg

from featsel_core.base.errors import InputError
from featsel_core.families.base import Family
from featsel_core.families.model import Estimates, Fit
from featsel_core.families.residual_checks import MAX_LEVERAGE
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

type CovarianceType = Literal["usual", "HC3", "HAC", "prewhitened", "cluster"]

COVARIANCE_NAMES: frozendict[CovarianceType, str] = frozendict(
    {
        "usual": "Usual",
        "HC3": "Robust (HC3)",
        "HAC": "Newey–West",
        "prewhitened": "Prewhitened Newey–West",
        "cluster": "Cluster-robust",
    }
)
# Andrews and Monahan's bound, which keeps the recolouring factor 1 / (1 − ρ) finite.
MAX_AUTOCORRELATION = 0.97
# Above this many rows × coefficients, the computation waits for a job slot.
MIN_QUEUED_CELLS = 5_000_000
_TYPES_BY_SPLITTER_TYPE: frozendict[str, tuple[CovarianceType, ...]] = frozendict(
    HC3=(), HAC=("prewhitened", "HAC"), cluster=("cluster",)
)


def get_covariance_types(family: Family, view: View) -> list[CovarianceType]:
    """Return the types that apply to the family and to the rows of `view`, the default first."""
    options = view.splitter.get_covariance_options(view)
    dependent = _TYPES_BY_SPLITTER_TYPE[options.cov_type]
    independent: list[CovarianceType] = ["usual", "HC3"] if "HC3" in family.robust_covariance_types else ["usual"]
    return [*dependent, *independent] if options.is_default else [*independent, *dependent]


def apply_covariance(
    errors: CovarianceType,
    estimates: Estimates,
    family: Family,
    fit: Fit,
    factor: Factor,
    view: View,
    context: ExecutionContext,
) -> Estimates:
    """Return `estimates`, those of `fit`, with standard errors of the type `errors`."""
    if errors == "usual" or np.isnan(estimates.values).all() or not estimates.std_errors.any():
        return estimates
    options: Any = view.splitter.get_covariance_options(view).cov_kwds
    n_rows, count, df_residual = view.n_rows, estimates.values.size, estimates.df_residual
    with context.acquire_job_slot(when=n_rows * count > MIN_QUEUED_CELLS):
        influence = _Influence(estimates, family, fit, factor, view, context)
        if errors == "HC3":
            weights = (1 - influence.compute_leverage()) ** -2
            variances = influence.reduce_rows(lambda values: values**2 @ weights)
        elif errors == "cluster":
            groups = options["groups"]
            df_residual = int(groups.max())
            correction = (df_residual + 1) / df_residual * (n_rows - 1) / max(n_rows - count, 1)
            variances = correction * influence.reduce_rows(lambda values: np.square(np.bincount(groups, values)).sum())
        else:
            order = view.get_time_order()
            estimate_variance = _compute_newey_west if errors == "HAC" else _compute_prewhitened_newey_west
            variances = influence.reduce_rows(lambda values: estimate_variance(values[order], options["maxlags"]))
    std_errors = np.sqrt(np.maximum(variances, 0)).reshape(estimates.values.shape)
    return replace(
        estimates, std_errors=np.where(np.isnan(estimates.values), np.nan, std_errors), df_residual=df_residual
    )


def _compute_newey_west(values: np.ndarray, lag_count: int) -> float:
    """Return the variance of the sum of `values`, with Bartlett weights."""
    return float(np.square(np.convolve(values, np.ones(lag_count + 1))).sum()) / (lag_count + 1)


def _compute_prewhitened_newey_west(values: np.ndarray, lag_count: int) -> float:
    """A few lags miss most of a slowly decaying autocorrelation, so remove an AR(1) fit first and restore it after."""
    squares = float(values[:-1] @ values[:-1])
    rho = np.clip(values[1:] @ values[:-1] / (squares or 1), -MAX_AUTOCORRELATION, MAX_AUTOCORRELATION)
    return _compute_newey_west(values[1:] - rho * values[:-1], lag_count) / (1 - rho) ** 2


class _Influence:
    """The inverse information times each row's score, computed on orthonormal terms for numerical stability."""

    def __init__(
        self, estimates: Estimates, family: Family, fit: Fit, factor: Factor, view: View, context: ExecutionContext
    ) -> None:
        self._context, self._design = context, Design(view, fit.get_names(factor))
        terms, row_by_term, likelihood = estimates.terms, fit.get_design_rows(factor), family.likelihood
        self._design_rows = [row_by_term[term] for term in terms]
        triangle = np.linalg.qr(factor.root[:, terms], mode="r")
        scales = math.sqrt(view.n_rows) / factor.norms[terms]
        self._whitening = linalg.solve_triangular(triangle, np.diag(scales), trans="T")
        means = likelihood.compute_means(np.atleast_2d((estimates.predictor or fit).predict(factor, view)))
        # The reference class has no coefficients.
        equations = [view.target.classes.index(name) for name in estimates.classes] or [0]
        self._residuals = (likelihood.encode_response(view.response.values) - means)[equations]
        means = means[equations]
        information = sum(
            likelihood.compute_information(block, means[:, rows]) for rows, block in self._iterate_blocks()
        )
        to_original_units = linalg.block_diag(1, self._whitening.T)
        to_original_units[0, 1:] = -self._whitening @ factor.means[terms]
        self._directions = np.kron(np.eye(len(equations)), to_original_units) @ linalg.pinvh(information)

    def _iterate_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield the constant and the orthonormal terms × a slice of the rows."""
        for rows in self._design.get_row_slices():
            self._context.report_progress(rows.start / self._design.n_rows, "Computing robust standard errors")
            block = self._whitening @ self._design.build_block(rows)[self._design_rows]
            yield rows, np.vstack([np.ones(block.shape[1]), block])

    def compute_leverage(self) -> np.ndarray:
        """Valid for least squares only."""
        leverage = np.concatenate([np.square(block).sum(axis=0) for _, block in self._iterate_blocks()])
        leverage /= len(leverage)
        if leverage.max() > MAX_LEVERAGE:
            raise InputError(
                "HC3 errors are undefined: one row alone determines a coefficient, such as a level that only it has.",
                "Pool rare levels, or exclude that column.",
            )
        return leverage

    def reduce_rows(self, reduce: Callable[[np.ndarray], float]) -> np.ndarray:
        """Apply `reduce` to each coefficient's influence values, holding at most `max_robust_cells` of them."""
        n_rows, results = self._design.n_rows, list[float]()
        chunk_size = max(self._context.limits.max_robust_cells // n_rows, 1)
        for start in range(0, len(self._directions), chunk_size):
            directions = self._directions[start : start + chunk_size]
            values = np.empty((len(directions), n_rows))
            for rows, block in self._iterate_blocks():
                values[:, rows] = directions @ (self._residuals[:, None, rows] * block).reshape(-1, block.shape[1])
            results.extend(map(reduce, values))
        return np.array(results)
