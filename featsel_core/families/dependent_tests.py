"""Entry and removal tests that remain valid when rows are grouped or autocorrelated."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import special

from featsel_core.families.dependent_regression import DependentRegression, Statistics
from featsel_core.families.likelihood import Likelihood
from featsel_core.families.model import Action, CandidateTests, Estimates, Fit, Model
from featsel_core.families.whitening import group_by_width
from featsel_core.study.splitters.base import Splitter
from featsel_core.study.view import View

# The cost of one cell of a test, in the units of `Model.work`.
CELL_WORK = 4.0


def apply_dependent_tests(
    model: Model,
    likelihood: Likelihood,
    splitter: Splitter,
    get_view: Callable[[], View],
    permute: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Model:
    """Return `model`, wrapped if the rows of `get_view()` need corrected tests."""
    if splitter.assumes_independence:
        return model
    view = get_view()
    dependence = splitter.get_dependence(view)
    if dependence.whitener is None and not dependence.clusterings:
        return model
    test_name = "cluster-robust score" if dependence.clusterings else "Prais–Winsten F"
    return DependentModel(
        model, test_name, lambda: DependentRegression(view, model.factor, likelihood, dependence, permute)
    )


class DependentModel(Model):
    """The wrapped model's fits and estimates, with corrected tests.

    A test's `lr_statistic` is the chi-squared value with the same p-value, so AIC and BIC decisions are corrected too.
    """

    def __init__(self, model: Model, test_name: str, create_regression: Callable[[], DependentRegression]) -> None:
        self._model, self.test_name, self._create_regression = model, test_name, create_regression
        self.factor, self.n_rows, self.names, self.basis = model.factor, model.n_rows, model.names, model.basis
        self._test_work = 0.0

    @cached_property
    def _regression(self) -> DependentRegression:
        """Built on the first test, so that a model that is only fitted does not pay for it."""
        return self._create_regression()

    @property
    def work(self) -> float:
        return self._model.work + self._test_work

    @work.setter
    def work(self, work: float) -> None:
        self._test_work = work - self._model.work

    def test_entries(self, candidates: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        ranks = self.basis.compute_entry_effects(candidates)[0]
        # A redundant candidate gets no terms.
        terms = [
            np.array(self.basis.spans[index])[: None if rank else 0]
            for index, rank in zip(candidates, ranks, strict=True)
        ]
        return self._run_tests("add", candidates, terms, self._regression.test_entries, with_likelihood_ratio)

    def test_removals(self, members: np.ndarray, with_likelihood_ratio: bool = False) -> CandidateTests:
        if self._model.is_perfect:
            return self._model.test_removals(members, with_likelihood_ratio)
        basis = self.basis
        identity, terms = np.eye(basis.rank), np.array(basis.terms, np.intp)
        contrasts = [
            basis.compute_unique_directions(member) @ basis.coordinates[:, terms]
            if basis.aliased
            else identity[(terms >= basis.spans[member].start) & (terms < basis.spans[member].stop)]
            for member in members.tolist()
        ]
        return self._run_tests("remove", members, contrasts, self._regression.test_removals, with_likelihood_ratio)

    def _run_tests(
        self,
        action: Action,
        variables: np.ndarray,
        items: Sequence[np.ndarray],
        test_stack: Callable[[np.ndarray], Statistics],
        with_likelihood_ratio: bool,
    ) -> CandidateTests:
        """Test the `items` of equal length together; an empty one has 0 degrees of freedom."""
        self._regression.fit_terms(self.basis.terms)
        widths, statistic = np.array([len(item) for item in items]), np.zeros(len(items))
        df, df_residual = np.zeros(len(items), np.intp), np.ones(len(items), np.intp)
        for width, indices in group_by_width(widths):
            if width:
                stack = np.array([items[index] for index in indices])
                statistic[indices], df[indices], df_residual[indices] = test_stack(stack)
        statistic = np.where(df_residual < 1, np.nan, np.maximum(statistic, 0))
        self._test_work = CELL_WORK * self._regression.cell_count
        lr_statistic = _convert_to_chi2(statistic, df, df_residual) if with_likelihood_ratio else None
        return CandidateTests(action, variables, df, statistic, df_residual, lr_statistic)

    def compute_r2_gain(self, entries: CandidateTests) -> np.ndarray:
        return self._model.compute_r2_gain(self._model.test_entries(entries.variables, with_likelihood_ratio=True))

    def add_variable(self, variable: int) -> int:
        return self._model.add_variable(variable)

    def remove_variable(self, variable: int) -> None:
        self._model.remove_variable(variable)

    @property
    def is_separated(self) -> bool:
        return self._model.is_separated

    @property
    def is_perfect(self) -> bool:
        return self._model.is_perfect

    def compute_fit(self) -> Fit:
        return self._model.compute_fit()

    def compute_estimates(self) -> Estimates:
        return self._model.compute_estimates()

    def estimate_backward_work(self) -> float:
        return self._model.estimate_backward_work()

    def estimate_fit_work(self) -> float:
        return self._model.estimate_fit_work()


def _convert_to_chi2(statistic: np.ndarray, df: np.ndarray, df_residual: np.ndarray) -> np.ndarray:
    df = np.maximum(df, 1)
    p_values = special.fdtrc(df, np.maximum(df_residual, 1), statistic)
    # Where the p-value underflows, the limit for many degrees of freedom keeps the order.
    return np.where(p_values > 1e-300, special.chdtri(df, p_values), df * statistic)
