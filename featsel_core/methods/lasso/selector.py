"""Lasso selection, with the penalty chosen by nested cross-validation on the training folds."""

from functools import cached_property

import numpy as np

from featsel_core.methods.lasso.glm import FoldRows
from featsel_core.methods.lasso.least_squares import FoldFactors
from featsel_core.methods.lasso.path import PENALTIES, LassoPath
from featsel_core.model_selection.cross_validation import FOLD_COUNT, CrossValidation
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.model_selection.training_set import create_work_limit_error
from featsel_core.stats.ranking import find_best_index

# Early stopping: the smaller penalties, which cost the most, are skipped after this many without improvement.
N_ITER_NO_CHANGE = 5


class LassoSelector:
    """The path without folds a and b serves both outer folds a and b, so paths are cached by their excluded folds."""

    def __init__(self, cv: CrossValidation) -> None:
        self._cv = cv
        self._path_by_excluded_folds: dict[frozenset[int], LassoPath] = {}

    def select_variables(self, fold: int | None) -> VariableIndices:
        support = self.get_path(fold).get_support(self.choose_penalty_index(fold))
        spans = self._cv.terms.spans.values()
        return self._cv.prepend_locked(index for index, span in enumerate(spans) if support[span].any())

    def choose_penalty_index(self, fold: int | None) -> int:
        """Return the index into PENALTIES with the lowest loss over the folds other than `fold`."""
        cv = self._cv
        inner_folds = np.unique(cv.fold_labels[self._is_scored & (cv.fold_labels != fold)]).tolist()
        if len(inner_folds) < 2:
            return 0
        paths = {inner_fold: self.get_path(fold, inner_fold) for inner_fold in inner_folds}
        losses: list[float] = []
        best_index = last_empty_index = 0
        for index in range(len(PENALTIES)):
            losses.append(sum(self._compute_loss(path, index, inner_fold) for inner_fold, path in paths.items()))
            best_index = find_best_index(-np.array(losses))
            # Weak effects enter late, so the penalties that select nothing do not count as lack of improvement.
            if not any(path.get_support(index).any() for path in paths.values()):
                last_empty_index = index
            if index >= max(best_index, last_empty_index) + N_ITER_NO_CHANGE:
                break
        return best_index

    def get_path(self, *excluded_folds: int | None) -> LassoPath:
        key = frozenset(fold for fold in excluded_folds if fold is not None)
        if key not in self._path_by_excluded_folds:
            self._path_by_excluded_folds[key] = self._folds.create_path(key)
        return self._path_by_excluded_folds[key]

    @cached_property
    def _is_scored(self) -> np.ndarray:
        view = self._cv.view
        return view.splitter.get_scoring_mask(view, self._cv.fold_labels)

    @cached_property
    def _folds(self) -> FoldFactors | FoldRows:
        cv = self._cv
        is_penalized = np.ones(cv.terms.count, bool)
        is_penalized[cv.terms.get_indices(cv.get_names(cv.locked))] = False
        return (FoldFactors if cv.study.target.kind == "numeric" else FoldRows)(cv, is_penalized, self._is_scored)

    def _compute_loss(self, path: LassoPath, penalty_index: int, fold: int) -> float:
        context = self._cv.context
        context.check_cancelled()
        total_work = sum(cached_path.work for cached_path in self._path_by_excluded_folds.values())
        if total_work > (FOLD_COUNT + 1) * context.limits.max_fold_work:
            raise create_work_limit_error()
        return path.compute_test_loss(penalty_index, fold)
