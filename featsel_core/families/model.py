"""The interface of a regression model that is updated one variable at a time, and its result types."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from featsel_core.families.basis import Basis
from featsel_core.stats.p_values import compute_chi2_log10_p, compute_f_log10_p
from featsel_core.study.design import Design
from featsel_core.study.factor import Factor
from featsel_core.study.view import View

type Action = Literal["add", "remove"]


@dataclass(frozen=True, eq=False)
class CandidateTests:
    """The tests of one action for several variables. A variable with `df` 0 is redundant."""

    action: Action
    variables: np.ndarray
    df: np.ndarray
    statistic: np.ndarray
    # For F tests, the residual degrees of freedom of the larger model; None for chi-squared tests.
    df_residual: np.ndarray | None
    # Twice the log-likelihood difference between the larger and the smaller model; None unless requested.
    lr_statistic: np.ndarray | None = None
    # The indices of the removals that this test allows but `Model.confirm_removal` rejects.
    vetoed: tuple[int, ...] = ()

    def get_testable_mask(self) -> np.ndarray:
        """A variable can enter only if it adds rank and leaves a residual degree of freedom."""
        return ~np.isnan(self.statistic) if self.action == "remove" else (self.df > 0) & ~np.isnan(self.statistic)

    def compute_log10_p(self, index: int) -> float:
        statistic, df = float(self.statistic[index]), int(self.df[index])
        if df == 0:
            return 0.0
        if self.df_residual is None:
            return compute_chi2_log10_p(statistic, df)
        return compute_f_log10_p(statistic, df, float(self.df_residual[index]))

    def compute_criterion_change(self, penalty: float) -> np.ndarray:
        assert self.lr_statistic is not None
        return (penalty * self.df - self.lr_statistic) * (1 if self.action == "add" else -1)


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    """A fit in original units. `slopes` has one entry per term of the factor, 0 for a term that is not fitted.

    For K classes modelled together, both attributes and the predictions have a leading axis of length K.
    """

    mean_prediction: float | np.ndarray
    slopes: np.ndarray

    def predict(self, factor: Factor, view: View) -> np.ndarray:
        """Return link-scale predictions, offset included, for any rows of the study that `factor` came from."""
        names = [name for name, span in factor.terms.spans.items() if self.slopes[..., span].any()]
        terms, design = factor.terms.get_indices(names), Design(view, names)
        slopes, means = self.slopes[..., terms], factor.means[[*terms, *factor.response_columns]]
        links = np.empty((*slopes.shape[:-1], view.n_rows))
        for rows in design.get_row_slices():
            links[..., rows] = slopes @ design.build_block(rows, means)[: len(terms)]
        links += np.asarray(self.mean_prediction)[..., None]
        return links if (offset := view.offset) is None else links + offset


@dataclass(frozen=True, eq=False)
class Fit:
    """A snapshot of a model. Its indices refer to the model's factor, and `r2` is the family's `r2_name`."""

    members: tuple[int, ...]
    n_slopes: int
    r2: float
    adj_r2: float
    aic: float
    bic: float
    # The deviance as a fraction of the null deviance; more precise than 1 - r2.
    unexplained: float
    # The fitted terms and their standardised slopes: slope × term norm / `response_norm`. For K classes
    # modelled together they are the K × terms slopes of the linear discriminant functions.
    terms: np.ndarray
    standardized: np.ndarray
    response_norm: float
    # The prediction at the column means, on the link scale, without the offset.
    mean_prediction: float | np.ndarray
    # The terms whose slopes have no finite estimate. `standardized` holds their last iterate, for prediction.
    divergent_terms: tuple[int, ...] = ()

    def get_names(self, factor: Factor) -> list[str]:
        names = list(factor.terms.spans)
        return [names[member] for member in self.members]

    def get_design_rows(self, factor: Factor) -> dict[int, int]:
        """Map each fitted term to its row in a design block of the members, in that block's order."""
        fitted_terms, terms = set(self.terms.tolist()), factor.terms.get_indices(self.get_names(factor))
        return {term: row for row, term in enumerate(terms) if term in fitted_terms}

    def to_predictor(self, factor: Factor) -> LinearPredictor:
        slopes = np.zeros((*self.standardized.shape[:-1], factor.terms.count))
        slopes[..., self.terms] = self.standardized * self.response_norm / factor.norms[self.terms]
        return LinearPredictor(self.mean_prediction, slopes)

    def predict(self, factor: Factor, view: View) -> np.ndarray:
        return self.to_predictor(factor).predict(factor, view)


@dataclass(frozen=True, eq=False)
class Estimates:
    """The intercept and then `terms`, in original units. A divergent coefficient is NaN.

    A multinomial model has one row of `values` and `std_errors` for each of `classes`, against `reference_class`.
    """

    terms: list[int]
    values: np.ndarray
    std_errors: np.ndarray
    # For t statistics; None for z statistics.
    df_residual: int | None
    # The typical magnitude of a centred prediction, on the link scale.
    response_scale: float
    # Finite even if coefficients diverge. A multinomial predictor has a row for every class of the target.
    predictor: LinearPredictor | None = None
    divergent_terms: tuple[int, ...] = ()
    # The Pearson dispersion by which the standard errors of a count model are scaled.
    dispersion: float | None = None
    classes: tuple[str, ...] = ()
    reference_class: str | None = None


class Model(ABC):
    # Whether some likelihood-ratio statistics, of candidates far behind the best, are score or Wald approximations.
    used_shortlist = False
    # Replaces the family's names of the entry and removal tests.
    test_name: str | None = None

    def __init__(self, factor: Factor, min_tolerance: float = 0.0) -> None:
        self.factor = factor
        self.n_rows = factor.n_rows
        self.names = list(factor.terms.spans)
        self.basis = Basis(factor, min_tolerance)
        # An operation count, in units of about a nanosecond, so that a limit on it is deterministic.
        self.work = 0.0

    @property
    def members(self) -> list[int]:
        return self.basis.members

    @property
    def df_residual(self) -> int:
        return self.n_rows - self.basis.rank - 1

    def add_variable(self, variable: int) -> int:
        """Return the rank that the variable added."""
        self.work += self.basis.size * max(len(self.basis.spans[variable]), 1)
        return self.basis.add_variable(variable)

    def remove_variable(self, variable: int) -> None:
        self.work += self.basis.size * max(len(self.basis.spans[variable]), 1)
        self.basis.remove_variable(variable)

    def add_variables(self, variables: Iterable[int]) -> None:
        for variable in variables:
            self.add_variable(variable)

    def get_ordered_terms(self) -> list[int]:
        """Return the fitted terms in the order of the members."""
        fitted_terms = set(self.basis.terms)
        return [term for member in self.members for term in self.basis.spans[member] if term in fitted_terms]

    def compute_information_criteria(self, log_likelihood: float, n_parameters: int) -> tuple[float, float]:
        """Return AIC and BIC."""
        return -2 * log_likelihood + 2 * n_parameters, -2 * log_likelihood + math.log(self.n_rows) * n_parameters

    @property
    def is_separated(self) -> bool:
        """Whether the likelihood has no maximum because of complete separation, so that no test is valid."""
        return False

    @property
    @abstractmethod
    def is_perfect(self) -> bool:
        """Whether the fit is exact or the classes are completely separated."""

    @abstractmethod
    def test_entries(self, candidates: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests: ...

    @abstractmethod
    def test_removals(self, members: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests: ...

    def confirm_removal(self, member: int) -> CandidateTests | None:
        """Return a second test that must agree before `member` is removed, or None if `test_removals` is exact."""
        return None

    @abstractmethod
    def compute_r2_gain(self, entries: CandidateTests) -> np.ndarray:
        """Return each candidate's increase in R². `entries` must have `lr_statistic`."""

    @abstractmethod
    def compute_fit(self) -> Fit: ...

    @abstractmethod
    def compute_estimates(self) -> Estimates: ...

    @abstractmethod
    def estimate_backward_work(self) -> float:
        """Return the approximate `work` of removing every variable from the full model."""

    def estimate_fit_work(self) -> float:
        """Return the approximate `work` of the passes over the rows that fitting the full model needs."""
        return 0.0
