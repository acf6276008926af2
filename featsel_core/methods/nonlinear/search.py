"""Forward selection of terms, in rounds: screen against the residuals, then select exactly among the survivors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from featsel_core.families.registry import get_family
from featsel_core.methods.nonlinear.elimination import BackwardElimination, rank_variables, remove_redundant_variables
from featsel_core.methods.nonlinear.fitting import LIKELIHOOD_PENALTY
from featsel_core.methods.nonlinear.greedy import BlockCholesky, orthonormalize_rows
from featsel_core.methods.nonlinear.screening import (
    score_main_effects,
    screen_interactions,
    screen_main_effects,
    screen_profiles,
)
from featsel_core.methods.nonlinear.terms import Term, create_linear_terms, expand_terms, get_variables
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.runtime.context import ExecutionContext
from featsel_core.stats.ranking import TIE_TOLERANCE

MAX_ROUNDS = 4
# The rounds in which pairs without a member are screened.
ALL_PAIRS_ROUNDS = (1, 2)
# The chance that noise enters, for each kind of term that brings a new variable.
FAMILYWISE_ALPHA = 0.006
# The same for variables that are related to the target on their own, and so are no noise.
RELEVANT_FAMILYWISE_ALPHA = 0.05
# For a curve of a member, and for all pairs of members together.
MEMBER_ALPHA, MEMBER_PAIRS_ALPHA = 0.02, 0.2
# For each relevant variable, where the path continues past the selection.
PATH_ALPHA = 0.05
# A variable that later ones have made redundant stays in the selection only if it is significant at this level.
REMOVAL_ALPHA = 0.005
# As in AIC.
MIN_GAIN_PER_DF = 2.0
MIN_ROWS_PER_COLUMN = 4
MAX_COLUMNS = 600
# A design effect is not computed for a statistic that exceeds its threshold by this factor.
MAX_DESIGN_EFFECT = 15
# Of the threshold, for the robust score of an interaction with a new variable; that statistic is conservative.
MIN_ROBUST_FRACTION = 0.75


@dataclass(frozen=True)
class SearchResult:
    # In order of entry. A term brings the linear terms of its variables.
    terms: tuple[Term, ...]
    # `terms`, and those that enter at PATH_ALPHA.
    path_terms: tuple[Term, ...]
    # The variables of `path_terms`: the locked ones, then by descending importance.
    path: tuple[int, ...]
    # The variables that are related to the target on their own.
    relevant: frozenset[int]


def search_terms(rows: TrainingRows, locked: Sequence[int], context: ExecutionContext) -> SearchResult:
    basis, whiten = rows.basis, rows.view.splitter.create_whitener(rows.view)
    is_reweighted = get_family(rows.view.target).is_iterative and len(rows.null_links) == 1
    working = rows.create_working_model(rows.null_links, whiten)
    entered, rejected = create_linear_terms(locked), set[Term]()
    residuals = working.centred_response
    coefficients = moments = None
    for round_index in range(MAX_ROUNDS + 1):
        context.report_progress(round_index / (MAX_ROUNDS + 1), "Searching for curves and interactions")
        members = get_variables(entered)
        scores = (orthonormalize_rows(residuals) * np.sqrt(working.weights * basis.row_count)).astype(np.float32)
        if not round_index:
            is_relevant = _find_relevant_variables(rows, scores)
            alphas = np.where(is_relevant, RELEVANT_FAMILYWISE_ALPHA, FAMILYWISE_ALPHA) / len(is_relevant)
        pool = screen_main_effects(basis, scores, members)
        if round_index:
            pool += screen_interactions(basis, scores, members, {*entered, *rejected}, round_index in ALL_PAIRS_ROUNDS)
            pool += screen_profiles(basis, scores, entered)
        elif is_reweighted:
            # At the null weights, curves would mostly imitate the link function.
            pool = [term for term in pool if term.kind == "linear"]
        terms = expand_terms([*entered, *pool])
        columns, widths = basis.stack_columns(terms)
        labels = [(term, index) for term, width in zip(terms, widths, strict=True) for index in range(width)]
        moments = working.compute_moments(columns, labels, moments)
        selector = _TermSelector(rows, terms, BlockCholesky(moments, widths), len(working.response), entered)
        entered_count = len(entered)
        entered = selector.add_significant_terms(rejected, alphas, context)
        if round_index == MAX_ROUNDS or (round_index and len(entered) == entered_count):
            break
        if is_reweighted:
            rejected.clear()
            model_columns = columns[selector.cholesky.added_columns]
            if coefficients is not None:
                new_count = len(model_columns) + 1 - coefficients.shape[1]
                coefficients = np.insert(coefficients, [-1] * new_count, 0, axis=1)
            coefficients = rows.likelihood.fit_columns(
                model_columns, rows.actual, rows.offset, LIKELIHOOD_PENALTY, coefficients
            )
            links = coefficients[:, :-1].astype(np.float32) @ model_columns + coefficients[:, -1:]
            working = rows.create_working_model(links if rows.offset is None else links + rows.offset, whiten)
            predictor = working.transform_columns(links - coefficients[:, -1:])
            residuals = working.centred_response - predictor / working.response_scale
        else:
            residuals = selector.cholesky.compute_residuals().astype(np.float64)

    assert moments is not None
    path_terms = selector.add_significant_terms(set(), np.where(is_relevant, PATH_ALPHA, alphas), context)
    path_model = BackwardElimination(moments, terms, widths, path_terms)
    remove_redundant_variables(path_model, locked, PATH_ALPHA)
    path = rank_variables(path_model, locked)
    redundant = remove_redundant_variables(BackwardElimination(moments, terms, widths, entered), locked, REMOVAL_ALPHA)
    kept = [term for term in entered if redundant.isdisjoint(term.variables)]
    kept += create_linear_terms(sorted(set(get_variables(entered)) - redundant - set(get_variables(kept))))
    return SearchResult(tuple(kept), tuple(path_terms), path, frozenset(np.flatnonzero(is_relevant).tolist()))


def _find_relevant_variables(rows: TrainingRows, null_scores: np.ndarray) -> np.ndarray:
    """Test each main effect on its own. The test is too liberal for dependent rows, which therefore get none."""
    normal_scores = np.maximum(*score_main_effects(rows.basis, null_scores))
    is_significant = special.ndtr(-normal_scores) < FAMILYWISE_ALPHA / len(normal_scores)
    return is_significant & rows.view.splitter.assumes_independence


class _TermSelector:
    """Greedy selection among `terms`, starting from the model of `entered`."""

    def __init__(
        self, rows: TrainingRows, terms: list[Term], cholesky: BlockCholesky, response_count: int, entered: list[Term]
    ) -> None:
        self.cholesky = cholesky
        self._terms, self._group_codes = terms, rows.group_codes
        self._index_by_term = {term: index for index, term in enumerate(terms)}
        self._first, self._last = (np.array([term.variables[end] for term in terms], np.intp) for end in (0, -1))
        self._is_member = np.zeros(len(rows.basis.encoders), bool)
        self._is_added = np.zeros(len(terms), bool)
        self._df = np.maximum(cholesky.widths, 1) * response_count
        self._max_rank = min(rows.basis.row_count / MIN_ROWS_PER_COLUMN, MAX_COLUMNS)
        group_sizes = np.ones(1) if self._group_codes is None else np.bincount(self._group_codes)
        self._max_design_effect = MAX_DESIGN_EFFECT * group_sizes.max()
        self._group_count = None if self._group_codes is None else int(np.count_nonzero(group_sizes))
        self._curves = [index for index, term in enumerate(terms) if term.kind == "curve"]
        self._curve_lines = [self._index_by_term[Term("linear", terms[index].variables)] for index in self._curves]
        self._entered: list[Term] = []
        for term in entered:
            self._add_term(term)

    def add_significant_terms(
        self, rejected: set[Term], variable_alphas: np.ndarray, context: ExecutionContext
    ) -> list[Term]:
        """Return all entered terms. Those that fail the design-effect correction are added to `rejected`."""
        thresholds = self._compute_thresholds(variable_alphas)
        is_pair, indices = self._first != self._last, np.arange(len(self._terms))
        is_open = np.array([term not in rejected for term in self._terms], bool) & (self.cholesky.widths > 0)
        while self.cholesky.rank < self._max_rank and len(indices):
            context.check_cancelled()
            new_counts = (~self._is_member[self._first]).astype(np.intp) + (is_pair & ~self._is_member[self._last])
            limits, statistics = thresholds[new_counts, indices], self.cholesky.compute_statistics()
            # A curve is tested together with the line that it brings.
            statistics[self._curves] += statistics[self._curve_lines]
            fits_rows = self.cholesky.rank + self.cholesky.widths < 2 * self._max_rank
            margins = np.where(is_open & fits_rows & ~self._is_added, statistics - limits, 0)
            while (best_margin := margins.max()) > 0:
                index = int((margins >= best_margin * (1 - 1000 * TIE_TOLERANCE)).argmax())
                if self._survives_design_effect(index, statistics[index], limits[index], new_counts[index] > 0):
                    self._add_term(self._terms[index])
                    break
                rejected.add(self._terms[index])
                is_open[index], margins[index] = False, 0
            else:
                break
        return list(self._entered)

    def _survives_design_effect(self, index: int, statistic: float, threshold: float, is_new: bool) -> bool:
        if statistic > threshold * self._max_design_effect:
            return True
        # An interaction with noise can fit the few rows that a curve misses, and then leaves no residual there.
        is_new_pair = is_new and self._first[index] != self._last[index]
        if is_new_pair and self.cholesky.compute_robust_score(index) < MIN_ROBUST_FRACTION * threshold:
            return False
        return statistic > threshold * self.cholesky.compute_design_effect(index, self._group_codes)

    def _compute_thresholds(self, variable_alphas: np.ndarray) -> np.ndarray:
        """Return each term's critical statistic if it brings 0, 1 or 2 new variables."""
        variable_count, member_count = len(self._is_member), max(int(self._is_member.sum()), 2)
        pair_alphas = [
            MEMBER_PAIRS_ALPHA / member_count**2,
            FAMILYWISE_ALPHA / (2 * variable_count * member_count),
            FAMILYWISE_ALPHA / variable_count**2,
        ]
        is_pair = self._first != self._last
        alphas = np.where(is_pair, np.array(pair_alphas)[:, None], variable_alphas[self._first])
        alphas[0, ~is_pair] = MEMBER_ALPHA
        dfs = np.tile(self._df, (3, 1))
        dfs[1:, self._curves] += self._df[self._curve_lines]
        # The quantile functions are slow, and few of the arguments differ.
        distinct, indices = np.unique(dfs + 1j * alphas, return_inverse=True)
        dfs, alphas = distinct.real, distinct.imag
        if self._group_count is None:
            quantiles = special.chdtri(dfs, alphas)
        else:
            quantiles = dfs * special.fdtri(dfs, max(self._group_count - 1, 1), 1 - alphas)
        return np.maximum(quantiles, MIN_GAIN_PER_DF * dfs)[indices]

    def _add_term(self, term: Term) -> None:
        for part in expand_terms([term]):
            if not self._is_added[index := self._index_by_term[part]]:
                self.cholesky.add_block(index)
                self._is_added[index] = True
        self._is_member[list(term.variables)] = True
        self._entered.append(term)
