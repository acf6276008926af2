"""The lasso, which takes part in the comparison and has no result of its own."""

from featsel_core.methods.base import BaseMethod
from featsel_core.methods.lasso.selector import LassoSelector
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector


class LassoMethod(BaseMethod[None]):
    name = "lasso"

    def create_fold_selectors(self, cv: CrossValidation, settings: None) -> dict[str, FoldSelector]:
        return {self.name: FoldSelector(LassoSelector(cv).select_variables)}
