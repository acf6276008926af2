"""Least squares with an intercept, computed from a factor with no pass over the rows."""

import math

import numpy as np
from scipy.linalg import qr, solve_triangular

from featsel_core.families.model import Action, CandidateTests, Estimates, Fit, Model

# Below this fraction of the previous RSS, an RSS obtained by subtraction has lost too many digits.
_CANCELLATION_THRESHOLD = 1e-5


class LeastSquaresModel(Model):
    _has_removed = False

    def remove_variable(self, variable: int) -> None:
        super().remove_variable(variable)
        self._has_removed = True

    @property
    def unexplained(self) -> float:
        residual = self.basis.residuals[:, -1]
        squares = float(residual @ residual)
        return squares if squares > self._rss_tolerance else 0.0

    @property
    def _rss_tolerance(self) -> float:
        return self.basis.get_tolerance(-1) ** 2

    @property
    def is_perfect(self) -> bool:
        return self.unexplained == 0

    def test_entries(self, candidates: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        df, explained = self.basis.compute_entry_effects(candidates)
        unexplained, df_residual = self.unexplained, self.df_residual - df
        rss = unexplained - explained
        for index in np.flatnonzero((rss < _CANCELLATION_THRESHOLD * unexplained) & (df_residual > 0)):
            rss[index] = self._compute_rss_after_entry(candidates[index])
        return self._compute_tests("add", candidates, df, explained, rss, df_residual, with_likelihood_ratio)

    def _compute_rss_after_entry(self, candidate: int) -> float:
        residuals = self.basis.residuals
        columns, response = residuals[:, self.basis.spans[candidate]], residuals[:, -1]
        residual = response - columns @ np.linalg.lstsq(columns, response, rcond=1e-7)[0]
        return float(residual @ residual)

    def test_removals(self, members: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        df, effect = self.basis.compute_removal_effects(members, self.basis.coordinates[:, -1])
        rss, df_residual = np.full(len(df), self.unexplained), np.full(len(df), self.df_residual)
        return self._compute_tests("remove", members, df, effect, rss, df_residual, with_likelihood_ratio)

    def _compute_tests(
        self,
        action: Action,
        variables: np.ndarray,
        df: np.ndarray,
        effect: np.ndarray,
        rss: np.ndarray,
        df_residual: np.ndarray,
        with_likelihood_ratio: bool,
    ) -> CandidateTests:
        tolerance = self._rss_tolerance
        ratio = effect / np.maximum(rss, tolerance)
        statistic = ratio * df_residual / np.maximum(df, 1)
        if rss.min(initial=1) <= tolerance:
            is_exact = rss <= tolerance
            ratio[is_exact & (effect <= tolerance)] = 0
            statistic[is_exact] = np.where(ratio[is_exact] > 0, np.inf, 0)
        statistic[df_residual < 1] = np.nan
        return CandidateTests(
            action,
            variables,
            df,
            statistic,
            df_residual,
            self.n_rows * np.log1p(ratio) if with_likelihood_ratio else None,
        )

    def compute_r2_gain(self, entries: CandidateTests) -> np.ndarray:
        return self.unexplained * -np.expm1(np.asarray(entries.lr_statistic) / -self.n_rows)

    def compute_fit(self) -> Fit:
        basis, n_rows, unexplained = self.basis, self.n_rows, self.unexplained
        if not basis.rank:
            unexplained = 1.0
        log_variance = (
            math.log(unexplained / n_rows) + 2 * math.log(self.factor.norms[-1]) if unexplained else -math.inf
        )
        # The error variance counts as a parameter, as in R.
        aic, bic = self.compute_information_criteria(
            -n_rows / 2 * (math.log(2 * math.pi) + log_variance + 1), basis.rank + 2
        )
        adj_r2 = 1 - unexplained * (n_rows - 1) / self.df_residual if self.df_residual > 0 else math.nan
        return Fit(
            members=tuple(self.members),
            n_slopes=basis.rank,
            r2=1 - unexplained,
            adj_r2=adj_r2,
            aic=aic,
            bic=bic,
            unexplained=unexplained,
            terms=basis.get_term_array(),
            standardized=basis.inverse @ basis.coordinates[:, -1],
            response_norm=float(self.factor.norms[-1]),
            mean_prediction=float(self.factor.means[-1]),
        )

    def compute_estimates(self) -> Estimates:
        factor, terms, rank = self.factor, self.get_ordered_terms(), self.basis.rank
        if self._has_removed:
            # Refactorise, so that rounding errors accumulated by the downdates do not affect the coefficients.
            triangle = qr(factor.root[:, [*terms, -1]], mode="r", check_finite=False)[0][:rank]
            solved = solve_triangular(
                triangle[:, :rank], np.column_stack([triangle[:, rank], np.eye(rank)]), check_finite=False
            )
            standardized, inverse = solved[:, 0], solved[:, 1:]
        else:
            inverse = self.basis.inverse
            standardized = inverse @ self.basis.coordinates[:, -1]
        units = factor.norms[-1] / factor.norms[terms]
        slopes = standardized * units
        intercept = factor.means[-1] - factor.means[terms] @ slopes
        offsets = factor.means[terms] / factor.norms[terms] @ inverse
        errors = np.append(
            factor.norms[-1] * math.sqrt(1 / self.n_rows + offsets @ offsets), units * np.linalg.norm(inverse, axis=1)
        )
        scale = math.sqrt(self.unexplained / self.df_residual) if self.df_residual > 0 else math.nan
        response_scale = factor.norms[-1] / math.sqrt(self.n_rows)
        return Estimates(terms, np.append(intercept, slopes), errors * scale, self.df_residual, response_scale)

    def estimate_backward_work(self) -> float:
        return 2.0 * self.basis.size * min(self.factor.terms.count, self.n_rows)
