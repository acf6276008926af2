"""The nonlinear search on the training sets of a cross-validation."""

from functools import cached_property

from featsel_core.methods.nonlinear.search import SearchResult, search_terms
from featsel_core.methods.nonlinear.terms import get_variables
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.runtime.context import ExecutionContext


class NonlinearFolds:
    """The searches are cached with the study; the columns, which are large, last only for one call."""

    def __init__(self, cv: CrossValidation) -> None:
        self._cv = cv

    @cached_property
    def rows(self) -> TrainingRows:
        return TrainingRows.from_view(self._cv.view, self._cv.names, self._cv.subcontext)

    def get_training_rows(self, fold: int | None) -> TrainingRows:
        return self.rows if fold is None else self.rows.select_rows(self._cv.fold_labels != fold)

    def search_folds(self, context: ExecutionContext) -> dict[int | None, SearchResult]:
        """Return the result by excluded fold."""
        cv = self._cv

        def run_searches() -> dict[int | None, SearchResult]:
            rows_by_fold = {fold: self.get_training_rows(fold) for fold in (None, *cv.scorable_folds)}
            return cv.map_folds(
                lambda fold: search_terms(rows_by_fold[fold], cv.locked, cv.subcontext),
                context,
                "Searching for curves and interactions",
            )

        return cv.get_or_compute("nonlinear searches", (), run_searches)

    def select_variables(self, fold: int | None) -> VariableIndices:
        return get_variables(self.search_folds(self._cv.subcontext)[fold].terms)
