"""Generalised linear models: variables enter by the score test and leave by the Wald and likelihood-ratio tests."""

import copy
import math
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from featsel_core.families.basis import Basis
from featsel_core.families.model import CandidateTests, Estimates, Fit, LinearPredictor, Model
from featsel_core.families.newton import GlmData, Solution, find_divergent_coefficients, maximize_likelihood
from featsel_core.families.score_test import ScoreTests
from featsel_core.runtime.context import ExecutionContext
from featsel_core.study.factor import Factor

# Newton's method works on weighted cross-products, which resolve rank less precisely than the factor.
RANK_TOLERANCE = 1e-6
# For a fit that starts from the intercept-only model.
TYPICAL_PASS_COUNT = 10
# A candidate is refitted if it could be the best move with its score or Wald statistic wrong by this factor.
MAX_APPROXIMATION_RATIO = 2.0
# Score and Wald statistics are unreliable for a column in which one row holds more than this fraction of the variance
# and lies more than this many standard deviations from the mean.
MAX_ROW_LEVERAGE = 0.02
MAX_ROW_DEVIATION = 6.0


class GlmModel(Model):
    def __init__(self, factor: Factor, data: GlmData, context: ExecutionContext) -> None:
        super().__init__(factor, RANK_TOLERANCE)
        self.data = data
        self.null_log_likelihood = data.null_log_likelihood
        self._context = context
        self._last_solution = data.null_solution
        # The best trial fit and the score tests of the last solution, which the next solution starts from.
        self._trial_solution: Solution | None = None
        self._score_tests: ScoreTests | None = None

    @property
    def dispersion(self) -> float:
        """The divisor of test statistics and of the covariance."""
        return 1.0

    @cached_property
    def criterion_dispersion(self) -> float:
        """The divisor of the deviance in AIC and BIC."""
        return 1.0

    def _estimate_pass_work(self, size: float) -> float:
        return self.n_rows * (15 + size + size**2 / 40) + size**3 / 20

    def count_pass(self, size: int) -> None:
        self.work += self._estimate_pass_work(size)
        self._context.check_cancelled()

    def estimate_backward_work(self) -> float:
        return len(self.names) * self._estimate_pass_work(min(self.factor.terms.count, self.n_rows)) * 1.5

    def estimate_fit_work(self) -> float:
        return TYPICAL_PASS_COUNT * self.n_rows * self.factor.terms.count**2 / 40

    @property
    def solution(self) -> Solution:
        if self._last_solution.terms != self.basis.terms:
            self._last_solution = self._solve_terms(list(self.basis.terms))
            self._trial_solution = self._score_tests = None
        return self._last_solution

    def _solve_terms(self, terms: list[int]) -> Solution:
        """Start from a trial fit of the same terms, or else one Newton step from the last solution."""
        previous, trial = self._last_solution, self._trial_solution
        if trial is not None and set(trial.terms) == set(terms):
            return trial.reorder_terms(terms)
        added_terms = terms[len(previous.terms) :] if terms[: len(previous.terms)] == previous.terms else []
        if self._score_tests is not None and added_terms and self._is_one_variable(added_terms):
            start = self._score_tests.compute_entry_step(added_terms)
            return maximize_likelihood(self.data, terms, start, self.count_pass)
        row_by_term = {term: row for row, term in enumerate(previous.terms, 1)}
        new_rows = [0, *(row for row, term in enumerate(terms, 1) if term in row_by_term)]
        old_rows = [0, *(row_by_term.pop(term) for term in terms if term in row_by_term)]
        coefficients = previous.coefficients
        if removed_rows := list(row_by_term.values()):
            root = previous.covariance_root
            coefficients = (
                coefficients - root @ np.linalg.lstsq(root[removed_rows], coefficients[removed_rows], rcond=None)[0]
            )
        start = np.zeros(len(terms) + 1)
        start[new_rows] = coefficients[old_rows]
        return maximize_likelihood(self.data, terms, start, self.count_pass)

    def _is_one_variable(self, terms: list[int]) -> bool:
        first, last = np.searchsorted(self.basis.first_term, [min(terms), max(terms)], side="right")
        return bool(first == last)

    @property
    def is_separated(self) -> bool:
        return self.solution.is_separated

    @property
    def is_perfect(self) -> bool:
        return self.is_separated

    def _find_divergent_terms(self) -> tuple[int, ...]:
        return tuple(compress(self.solution.terms, find_divergent_coefficients(self.data.columns, self.solution)[1:]))

    def test_entries(self, candidates: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        solution, df = self.solution, self.basis.compute_entry_effects(candidates)[0]
        if self._score_tests is None:
            self._score_tests = ScoreTests(self.data.columns, solution)
            self.work += self.n_rows * (self.factor.terms.count + 1) * (2 + len(solution.coefficients) / 20)
        statistic = self._score_tests.compute_statistics(
            self.basis.first_term[candidates], self.basis.widths[candidates]
        )
        statistic[df == 0] = 0
        statistic[df >= self.df_residual] = np.nan
        return self._scale_tests(CandidateTests("add", candidates, df, statistic, None), with_likelihood_ratio)

    def test_removals(self, members: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        basis, solution = self.basis, self.solution
        df, _ = basis.compute_removal_effects(members, np.zeros(basis.rank))
        slopes, root = solution.coefficients[1:], solution.covariance_root[1:]
        wald_by_term = dict(zip(solution.terms, (slopes**2 / np.einsum("ij,ij->i", root, root)).tolist(), strict=True))
        divergent_terms = set(self._find_divergent_terms())
        statistic = np.zeros(len(members))
        for index, member in enumerate(members.tolist()):
            if df[index] == 0:
                continue
            if divergent_terms.intersection(basis.spans[member]):
                # The standard error diverges faster than the coefficient, so the Wald statistic tends to 0.
                statistic[index] = self._refit_variable(member)[0]
            elif basis.widths[member] == 1:
                statistic[index] = wald_by_term[basis.first_term[member]]
            else:
                contrasts = basis.compute_unique_directions(member) @ basis.coordinates[:, solution.terms]
                whitened = np.linalg.lstsq(contrasts @ root, contrasts @ slopes, rcond=None)[0]
                statistic[index] = whitened @ whitened
        return self._scale_tests(CandidateTests("remove", members, df, statistic, None), with_likelihood_ratio)

    def confirm_removal(self, member: int) -> CandidateTests:
        """Return the likelihood-ratio test, which unlike the Wald test keeps its power near separation."""
        statistic, self._trial_solution = self._refit_variable(member)
        df = self.basis.rank - len(self._trial_solution.terms)
        return CandidateTests(
            "remove", np.array([member]), np.array([df]), np.array([statistic / self.dispersion]), None
        )

    def _scale_tests(self, tests: CandidateTests, with_likelihood_ratio: bool) -> CandidateTests:
        if not with_likelihood_ratio:
            return replace(tests, statistic=tests.statistic / self.dispersion)
        statistic = self._compute_lr_statistics(tests) / self.criterion_dispersion
        return replace(tests, statistic=statistic, lr_statistic=statistic)

    def _compute_lr_statistics(self, tests: CandidateTests) -> np.ndarray:
        """Refit for each variable; above `max_refit_work`, for each that could be the best move by AIC or BIC.

        The others keep their score or Wald statistic.
        """
        statistic, is_pending = tests.statistic.copy(), tests.get_testable_mask() & (tests.df > 0)
        refits_all = (
            is_pending.sum() * self._estimate_pass_work(self.basis.rank + 2) <= self._context.limits.max_refit_work
        )
        sign = 1 if tests.action == "add" else -1
        penalties = np.array([[2], [math.log(self.n_rows)]]) * tests.df * self.criterion_dispersion
        is_required = refits_all | self._has_high_leverage[tests.variables]
        ratio, best_gains = MAX_APPROXIMATION_RATIO, np.full((2, 1), -np.inf)
        for index in np.argsort(sign * (penalties[0] - statistic), kind="stable"):
            if not is_pending[index]:
                continue
            approximation = tests.statistic[index]
            max_gains = sign * (approximation * ratio**sign - penalties[:, index, None])
            # A move that cannot lower a criterion needs no refit, unless it is the best one.
            if not is_required[index] and (max_gains < np.maximum(best_gains, 0)).all() and best_gains[0] > -np.inf:
                self.used_shortlist = True
                continue
            statistic[index], trial = self._refit_variable(int(tests.variables[index]))
            gains = sign * (statistic[index] - penalties[:, index, None])
            if gains[0] > best_gains[0]:
                self._trial_solution = trial
            best_gains = np.maximum(best_gains, gains)
            if sign > 0 and approximation > 1 and not is_required[index]:
                ratio = max(ratio, 1.25 * statistic[index] / approximation)
        return statistic

    @cached_property
    def _has_high_leverage(self) -> np.ndarray:
        """For each variable, whether it is one term whose variance a single row dominates."""
        values, means = self.data.columns.values[:-1], self.data.columns.means
        max_deviations = np.maximum(values.max(axis=1) - means, means - values.min(axis=1))
        is_dominated = np.append(max_deviations**2 > max(MAX_ROW_LEVERAGE * self.n_rows, MAX_ROW_DEVIATION**2), False)
        return is_dominated[self.basis.first_term] & (self.basis.widths == 1)

    def _refit_variable(self, variable: int) -> tuple[float, Solution]:
        """Return the absolute change in deviance from adding or removing `variable`, and the fit after it."""
        basis, span, log_likelihood = self.basis, self.basis.spans[variable], _get_log_likelihood(self.solution)
        is_member = variable in self.members
        if is_member and not basis.aliased:
            terms = [term for term in basis.terms if term not in span]
        elif len(span) == 1 and not is_member:
            terms = [*basis.terms, *span]
        else:
            trial: Basis = copy.deepcopy(basis)
            (trial.remove_variable if is_member else trial.add_variable)(variable)
            terms = trial.terms
        solution = self._solve_terms(terms)
        return 2 * abs(_get_log_likelihood(solution) - log_likelihood), solution

    def compute_r2_gain(self, entries: CandidateTests) -> np.ndarray:
        return np.asarray(entries.lr_statistic) * self.criterion_dispersion / (-2 * self.null_log_likelihood)

    def compute_adjusted_r2(self, unexplained: float) -> float:
        """McFadden's adjustment."""
        return 1 - unexplained + self.basis.rank / self.null_log_likelihood

    def compute_fit(self) -> Fit:
        solution, rank = self.solution, self.basis.rank
        log_likelihood = _get_log_likelihood(solution)
        unexplained = log_likelihood / self.null_log_likelihood if self.null_log_likelihood else 1.0
        aic, bic = self.compute_information_criteria(log_likelihood, rank + 1)
        terms, slopes = np.array(solution.terms, np.intp), solution.coefficients[1:]
        return Fit(
            members=tuple(self.members),
            n_slopes=rank,
            r2=1 - unexplained,
            adj_r2=self.compute_adjusted_r2(unexplained),
            aic=aic,
            bic=bic,
            unexplained=unexplained,
            terms=terms,
            standardized=slopes * math.sqrt(self.n_rows / (self.n_rows - 1)),
            response_norm=math.sqrt(self.n_rows - 1),
            mean_prediction=solution.coefficients[0] + slopes @ self.data.columns.means[terms],
            divergent_terms=self._find_divergent_terms(),
        )

    def compute_estimates(self) -> Estimates:
        solution, columns = self.solution.reorder_terms(self.get_ordered_terms()), self.data.columns
        conversion, is_divergent = (
            columns.build_unit_conversion(solution.terms),
            find_divergent_coefficients(columns, solution),
        )
        finite, slopes = np.where(is_divergent, np.nan, 1), np.zeros(self.factor.terms.count)
        slopes[solution.terms] = solution.coefficients[1:] / columns.scales[solution.terms]
        errors = np.linalg.norm(conversion @ solution.covariance_root, axis=1) * math.sqrt(self.dispersion)
        return Estimates(
            solution.terms,
            conversion @ solution.coefficients * finite,
            errors * finite,
            df_residual=None,
            response_scale=1.0,
            predictor=LinearPredictor(solution.coefficients @ np.append(1, columns.means[solution.terms]), slopes),
            divergent_terms=tuple(compress(solution.terms, is_divergent[1:])),
        )


def _get_log_likelihood(solution: Solution) -> float:
    """Under complete separation, return the supremum, 0."""
    return 0.0 if solution.is_separated else solution.log_likelihood
