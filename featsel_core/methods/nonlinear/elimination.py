"""Backward elimination of whole variables, with every term that uses them."""

from collections.abc import Sequence

import numpy as np
from scipy import special
from scipy.linalg import lapack

from featsel_core.methods.nonlinear.terms import Term, expand_terms, get_variables
from featsel_core.methods.nonlinear.working_model import RESIDUAL_FLOOR, Moments

# Repeated downdates of an inverse need better conditioning than a Cholesky factor does.
DOWNDATE_RIDGE = 1e-6


class BackwardElimination:
    """The least-squares fit of `model_terms`, which are among the `terms` of `moments`."""

    def __init__(
        self, moments: Moments, terms: Sequence[Term], widths: np.ndarray, model_terms: Sequence[Term]
    ) -> None:
        self.variables = list(get_variables(model_terms))
        included = set(expand_terms(model_terms))
        columns = np.flatnonzero(np.repeat([term in included for term in terms], widths))
        ends = np.array([(term.variables[0], term.variables[-1]) for term in terms], np.intp).reshape(-1, 2)
        self._owners = np.repeat(ends, widths, axis=0)[columns]
        cross = moments.gram[columns, moments.column_count :]
        self._inverse = np.linalg.inv(moments.gram[columns][:, columns] + DOWNDATE_RIDGE * np.eye(len(columns)))
        self._slopes = self._inverse @ cross
        unexplained = max(1 - float((cross * self._slopes).sum()), 0) + RESIDUAL_FLOOR
        df_residual = max(moments.columns.shape[1] - len(columns) - 1, 1) * cross.shape[1]
        self._noise_variance = moments.noise_variance or unexplained / df_residual

    def compute_statistics(self, variables: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the Wald statistic of each variable, and its degrees of freedom."""
        statistics, dfs = np.zeros(len(variables)), np.zeros(len(variables))
        is_used = (self._owners == np.array(variables)[:, None, None]).any(axis=2)
        for index, mask in enumerate(is_used):
            if len(columns := mask.nonzero()[0]):
                slopes = self._slopes[columns]
                solved = lapack.dgesv(self._inverse[columns[:, None], columns], slopes)[2]
                statistics[index], dfs[index] = np.vdot(slopes, solved), slopes.size
        return statistics / self._noise_variance, dfs

    def remove_variable(self, variable: int) -> None:
        self.variables.remove(variable)
        is_removed = (self._owners == variable).any(axis=1)
        removed_rows = self._inverse[is_removed]
        gain = np.linalg.solve(removed_rows[:, is_removed], removed_rows[:, ~is_removed]).T
        self._slopes = self._slopes[~is_removed] - gain @ self._slopes[is_removed]
        self._inverse = self._inverse[~is_removed][:, ~is_removed] - gain @ removed_rows[:, ~is_removed]
        self._owners = self._owners[~is_removed]


def remove_redundant_variables(model: BackwardElimination, locked: Sequence[int], alpha: float) -> set[int]:
    """Remove and return the variables that are not significant at `alpha`, the weakest first."""
    redundant = set()
    while removable := sorted(set(model.variables) - set(locked), reverse=True):
        statistics, dfs = model.compute_statistics(removable)
        p_values = special.chdtrc(np.maximum(dfs, 1), np.maximum(statistics, 0))
        if p_values.max() < alpha:
            break
        redundant.add(variable := removable[int(p_values.argmax())])
        model.remove_variable(variable)
    return redundant


def rank_variables(model: BackwardElimination, locked: Sequence[int]) -> tuple[int, ...]:
    """Return `locked`, then the other variables in reverse order of elimination by AIC."""
    eliminated = []
    while removable := sorted(set(model.variables) - set(locked), reverse=True):
        statistics, dfs = model.compute_statistics(removable)
        eliminated.append(removable[int((statistics - 2 * dfs).argmin())])
        model.remove_variable(eliminated[-1])
    return (*locked, *reversed(eliminated))
