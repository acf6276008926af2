"""Score selections out of fold, by the better of the linear model and the nonlinear model of their variables."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from featsel_core.comparison.candidate import Candidate
from featsel_core.methods.nonlinear.fitting import TermFitter
from featsel_core.methods.nonlinear.folds import NonlinearFolds
from featsel_core.methods.nonlinear.terms import Term, create_linear_terms, expand_terms
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.runtime.context import ExecutionContext

# Standard errors come from the spread of the losses over this many blocks, which keep dependent rows together.
INDEPENDENT_BLOCK_COUNT = 200
DEPENDENT_BLOCK_COUNT = 25


class SelectionScorer:
    """The nonlinear model of a selection has the terms that the fold's search found among its variables."""

    def __init__(self, cv: CrossValidation) -> None:
        self.cv, self.nonlinear = cv, NonlinearFolds(cv)

    def score_selections(
        self, selections_by_fold: Mapping[int | None, Sequence[VariableIndices]], context: ExecutionContext
    ) -> list[Candidate]:
        """`selections_by_fold` has, by excluded fold, one selection for each candidate."""
        cv, selections, rows = self.cv, selections_by_fold[None], self.nonlinear.rows
        searches = self.nonlinear.search_folds(cv.subcontext)
        fold_results = cv.map_tasks(
            lambda fold: self._score_fold(rows, fold, selections_by_fold[fold], searches[fold].path_terms),
            cv.scorable_folds,
            context,
            "Scoring on unseen rows",
        )
        # Folds × selections × (linear, nonlinear) × blocks, and the same without the blocks.
        losses, ranking_scores = map(np.array, zip(*fold_results, strict=True))
        null_losses = np.array(
            [self._sum_by_block(self._null_losses[mask], mask) for mask in self._test_masks.values()]
        )
        row_counts = np.array([np.count_nonzero(mask) for mask in self._test_masks.values()])
        total, is_used = null_losses.sum(), null_losses.sum(axis=0) > 0
        is_used |= losses.any(axis=(0, 1, 2))
        candidates = []
        for index, selection in enumerate(selections):
            is_nonlinear = int(losses[:, index].sum(axis=(0, 2)).argmin())
            own = losses[:, index, is_nonlinear] / total
            candidates.append(
                Candidate(
                    cv.get_names(selection),
                    "nonlinear" if is_nonlinear else "linear",
                    own.sum(axis=0)[is_used],
                    null_losses.sum(axis=0)[is_used] / total,
                    1 - own.sum(axis=1) * row_counts.sum() / row_counts,
                    ranking_scores[:, index, is_nonlinear],
                )
            )
        return candidates

    def _score_fold(
        self, rows: TrainingRows, fold: int, selections: Sequence[VariableIndices], path_terms: Sequence[Term]
    ) -> tuple[np.ndarray, np.ndarray]:
        mask, likelihood = self._test_masks[fold], self.cv.family.likelihood
        training, test = self.nonlinear.get_training_rows(fold), rows.select_rows(mask)
        variables = {variable for selection in selections for variable in selection}
        found = [term for term in path_terms if variables.issuperset(term.variables)]
        fitter = TermFitter(training, expand_terms([*found, *create_linear_terms(sorted(variables))]))
        test_columns = test.basis.stack_columns(fitter.terms)[0].astype(np.float64)
        result_by_terms = {}
        losses, ranking_scores = [], []
        for selection in map(set, selections):
            nonlinear = frozenset(term for term in fitter.terms if selection.issuperset(term.variables))
            for terms in frozenset(create_linear_terms(selection)), nonlinear:
                if terms not in result_by_terms:
                    self.cv.context.check_cancelled()
                    links = fitter.fit_terms(terms).predict_links(test_columns, test.offset)
                    result_by_terms[terms] = (
                        self._sum_by_block(likelihood.compute_row_losses(test.actual, links), mask),
                        likelihood.compute_ranking_score(test.actual, links),
                    )
                losses.append(result_by_terms[terms][0])
                ranking_scores.append(result_by_terms[terms][1])
        return np.reshape(losses, (len(selections), 2, -1)), np.reshape(ranking_scores, (len(selections), 2))

    @cached_property
    def _test_masks(self) -> dict[int, np.ndarray]:
        cv = self.cv
        is_scored = cv.view.splitter.get_scoring_mask(cv.view, cv.fold_labels)
        masks = {fold: cv.fold_labels == fold for fold in cv.scorable_folds}
        return {fold: mask & is_scored if (mask & is_scored).any() else mask for fold, mask in masks.items()}

    @cached_property
    def _null_losses(self) -> np.ndarray:
        rows = self.nonlinear.rows
        return rows.likelihood.compute_row_losses(rows.actual, rows.null_links)

    @cached_property
    def _block_labels(self) -> np.ndarray:
        view = self.cv.view
        return view.get_folds(INDEPENDENT_BLOCK_COUNT if view.splitter.assumes_independence else DEPENDENT_BLOCK_COUNT)

    def _sum_by_block(self, losses: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return np.bincount(self._block_labels[mask], losses, INDEPENDENT_BLOCK_COUNT)
