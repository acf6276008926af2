"""Discriminant analysis from a factor: Wilks' lambda tests, with no pass over the rows."""

import math
from collections.abc import Callable, Iterable

import numpy as np
from scipy import linalg

from featsel_core.families.basis import Projections
from featsel_core.families.model import Action, CandidateTests, Estimates, Fit, Model
from featsel_core.study.factor import Factor

# Added to the within-class fraction of every class contrast. A contrast that the model determines exactly would
# otherwise make lambda 0 and end the search, although other classes may remain to be separated.
WITHIN_RIDGE = 1e-12
# A class contrast with a smaller within-class fraction is determined exactly, and leaves the tests.
MIN_WITHIN_FRACTION = 1e-10
# The floor on the within-class fraction in the discriminant functions, which bounds their slopes.
MIN_DISCRIMINANT_FRACTION = 1e-8
# The log prior of a class that has no rows.
ABSENT_LOG_PRIOR = -50.0


class WilksModel(Model):
    """Regresses the class contrasts on the terms. The contrasts are whitened, so lambda is det(E) of the residuals."""

    def __init__(self, factor: Factor, estimate_coefficients: Callable[[Fit], Estimates]) -> None:
        super().__init__(factor)
        self._estimate_coefficients = estimate_coefficients
        self._columns = slice(factor.terms.count, None)
        self._whitening = _compute_whitening(factor)
        # K − 1, counting only the classes that have rows.
        self._contrast_count = self._whitening.shape[1]
        contrasts, means = linalg.helmert(len(factor.response_columns) + 1), factor.means[self._columns]
        self._priors = means @ contrasts + 1 / contrasts.shape[1]
        # One row per class: its whitened response.
        self._class_scores = (contrasts.T - means) / factor.norms[self._columns] @ self._whitening
        self._error_spectrum: tuple[np.ndarray, np.ndarray] | None = None

    def add_variable(self, variable: int) -> int:
        self._error_spectrum = None
        return super().add_variable(variable)

    def remove_variable(self, variable: int) -> None:
        self._error_spectrum = None
        super().remove_variable(variable)

    @property
    def df_residual(self) -> int:
        """The denominator degrees of freedom of the F test for removing one term."""
        return self.n_rows - self.basis.rank - max(self._contrast_count, 1)

    def _get_error_spectrum(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the eigenvalues of E, which are 1 − the squared canonical correlations, and its eigenvectors."""
        if self._error_spectrum is None:
            residuals = self.basis.residuals[:, self._columns] @ self._whitening
            eigenvalues, eigenvectors = np.linalg.eigh(residuals.T @ residuals)
            self._error_spectrum = np.clip(eigenvalues, 0, 1), eigenvectors
        return self._error_spectrum

    def _standardize_responses(self, rows: np.ndarray) -> np.ndarray:
        """Return the response columns of `rows`, transformed so that E is the identity."""
        fractions, vectors = self._get_error_spectrum()
        return rows[:, self._columns] @ (self._whitening @ vectors / np.sqrt(fractions + WITHIN_RIDGE))

    def _count_open_contrasts(self) -> int:
        return int(np.count_nonzero(self._get_error_spectrum()[0] > MIN_WITHIN_FRACTION))

    @property
    def is_perfect(self) -> bool:
        return self._count_open_contrasts() == 0

    def test_entries(self, candidates: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        self.work += self.basis.size * self._contrast_count / 8
        responses = self._standardize_responses(self.basis.residuals)
        ranks, log_ratios = _compute_log_determinants(self.basis.project_entries(candidates, responses), candidates, -1)
        return self._compute_tests("add", candidates, ranks, -log_ratios, with_likelihood_ratio)

    def test_removals(self, members: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        responses = self._standardize_responses(self.basis.coordinates)
        ranks, log_ratios = _compute_log_determinants(self.basis.project_removals(members, responses), members, 1)
        return self._compute_tests("remove", members, ranks, log_ratios, with_likelihood_ratio)

    def _compute_tests(
        self, action: Action, variables: np.ndarray, ranks: np.ndarray, log_ratios: np.ndarray, with_lr: bool
    ) -> CandidateTests:
        """Apply Rao's F, which is exact for one or two terms or contrasts, to ln(smaller model's Λ / larger's)."""
        contrasts, terms = max(self._count_open_contrasts(), 1), np.maximum(ranks, 1)
        added_ranks = ranks if action == "add" else np.zeros_like(ranks)
        df_error, df = self.n_rows - 1 - self.basis.rank - added_ranks, contrasts * terms
        # Both sides of the ratio vanish or are equal unless df > 2, where the exponent is 1.
        exponent = np.sqrt(np.where(df > 2, (df**2 - 4) / np.maximum(contrasts**2 + terms**2 - 5, 1), 1))
        df_residual = (df_error - (contrasts - terms + 1) / 2) * exponent - (df - 2) / 2
        statistic = np.expm1(np.minimum(log_ratios / exponent, 700)) * df_residual / df
        if self.is_perfect:
            statistic[log_ratios < 1e-6] = 0
        statistic[self.df_residual - added_ranks < 1] = np.nan
        lr_statistic = self.n_rows * log_ratios if with_lr else None
        return CandidateTests(action, variables, contrasts * ranks, statistic, df_residual, lr_statistic)

    def compute_r2_gain(self, entries: CandidateTests) -> np.ndarray:
        gains, responses = np.zeros(len(entries.variables)), self.basis.residuals[:, self._columns] @ self._whitening
        for indices, _, projections in self.basis.project_entries(entries.variables, responses):
            gains[indices] = np.square(projections).sum(axis=(1, 2))
        return gains / self._contrast_count

    def compute_fit(self) -> Fit:
        basis, n_rows, (fractions, vectors) = self.basis, self.n_rows, self._get_error_spectrum()
        log_lambda = float(np.log(fractions + WITHIN_RIDGE).sum()) if basis.rank else 0.0
        r2 = 1 - float(fractions.mean()) if basis.rank and len(fractions) else 0.0
        aic, bic = self.compute_information_criteria(-n_rows / 2 * log_lambda, basis.rank * self._contrast_count)
        # In model coordinates the within-class scatter is I − CC′, and (I − CC′)⁻¹ C = C E⁻¹.
        coordinates = basis.coordinates[:, self._columns] @ self._whitening @ vectors
        class_scores = self._class_scores @ vectors
        precisions = max(n_rows - self._contrast_count - 1, 1) / np.maximum(fractions, MIN_DISCRIMINANT_FRACTION)
        is_present = self._priors > 0.5 / n_rows
        weights = class_scores * precisions * is_present[:, None]
        log_priors = np.where(is_present, np.log(np.maximum(self._priors, 0.5 / n_rows)), ABSENT_LOG_PRIOR)
        response_norm, df_error = math.sqrt(n_rows - 1), n_rows - 1 - basis.rank
        return Fit(
            members=tuple(self.members),
            n_slopes=basis.rank,
            r2=r2,
            adj_r2=1 - (1 - r2) * (n_rows - 1) / df_error if df_error > 0 else math.nan,
            aic=aic,
            bic=bic,
            unexplained=math.exp(log_lambda),
            terms=basis.get_term_array(),
            standardized=weights @ (basis.inverse @ coordinates).T / response_norm,
            response_norm=response_norm,
            mean_prediction=log_priors - (weights * class_scores) @ (1 - fractions) / 2,
        )

    def compute_estimates(self) -> Estimates:
        """Fit the multinomial logistic model, which passes over the rows."""
        return self._estimate_coefficients(self.compute_fit())

    def estimate_backward_work(self) -> float:
        return 2.0 * self.basis.size * min(self.factor.terms.count, self.n_rows)


def _compute_whitening(factor: Factor) -> np.ndarray:
    """Return the matrix that maps the response columns of `factor.root` to orthonormal columns."""
    responses = factor.root[:, factor.terms.count :]
    eigenvalues, eigenvectors = np.linalg.eigh(responses.T @ responses)
    is_positive = eigenvalues > MIN_WITHIN_FRACTION
    return eigenvectors[:, is_positive] / np.sqrt(eigenvalues[is_positive])


def _compute_log_determinants(
    groups: Iterable[Projections], variables: np.ndarray, sign: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each variable's rank and ln det(I + sign · P′P)."""
    ranks, log_determinants = np.zeros(len(variables), np.intp), np.zeros(len(variables))
    for indices, group_ranks, projections in groups:
        if projections.shape[1] == 1:
            squares = np.square(projections).sum(axis=2)
        else:
            squares = np.linalg.svdvals(projections) ** 2
        ranks[indices] = group_ranks
        log_determinants[indices] = np.log1p(np.maximum(sign * squares, WITHIN_RIDGE - 1)).sum(axis=1)
    return ranks, log_determinants


def compute_discriminants(factor: Factor, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Return the canonical discriminants of `fit`, strongest first, and their canonical correlations.

    The weights are (terms of `factor`) × discriminants, in original units, with unit pooled within-class variance.
    """
    responses = factor.root[:, factor.terms.count :] @ _compute_whitening(factor)
    orthonormal, triangle = np.linalg.qr(factor.root[:, fit.terms])
    directions, correlations, _ = np.linalg.svd(orthonormal.T @ responses, full_matrices=False)
    within_df = max(factor.n_rows - responses.shape[1] - 1, 1)
    scales = np.sqrt(within_df / np.maximum(1 - correlations**2, MIN_DISCRIMINANT_FRACTION))
    standardized = linalg.solve_triangular(triangle, directions * scales)
    weights = np.zeros((factor.terms.count, len(correlations)))
    if len(correlations):
        # The sign of a singular vector is arbitrary, so the largest standardised weight is made positive.
        signs = np.sign(standardized[np.abs(standardized).argmax(axis=0), np.arange(len(correlations))])
        weights[fit.terms] = standardized * signs / factor.norms[fit.terms, None]
    return weights, np.minimum(correlations, 1)
