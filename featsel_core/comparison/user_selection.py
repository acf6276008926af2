"""The score of `settings.compare.own` on the comparison's folds."""

from dataclasses import dataclass

from featsel_core.base.formatting import format_count, format_names
from featsel_core.comparison.candidate import Candidate
from featsel_core.comparison.evaluation import score_selector
from featsel_core.comparison.scoring import SelectionScorer
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector
from featsel_core.runtime.context import Progress, create_context
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class UserSelection(Candidate):
    score_name: str
    # In `settings.compare.own`, but not in `study.features`.
    ignored_names: tuple[str, ...]

    @property
    def summary(self) -> str:
        size = format_count(len(self.selected), "variable")
        return f"Your {size}: cross-validated {self.score_name} {self.formatted_score}."

    @property
    def notes(self) -> list[str]:
        notes = ["Your selection was chosen with all the rows in view, so its score flatters it beside the methods'."]
        if self.ignored_names:
            notes.append(f"Left out of it, as not among the columns in use: {format_names(self.ignored_names)}.")
        return notes

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])


def get_user_columns(study: Study, settings: Settings) -> list[str]:
    """Return the locked variables, followed by the names in `settings.compare.own` that are features."""
    features = set(study.features)
    return list(dict.fromkeys([*study.locked, *(name for name in settings.compare.own if name in features)]))


def score_user_selection(
    study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None
) -> UserSelection | None:
    """Return None if `settings.compare.own` is empty."""
    if not settings.compare.own:
        return None
    cv = CrossValidation(study, create_context(progress))
    indices = cv.get_indices(get_user_columns(study, settings))
    cv.context.report_progress(0, "Scoring your selection")
    selector = FoldSelector(lambda _fold: indices)
    candidate = cv.get_or_compute("user selection", indices, lambda: score_selector(SelectionScorer(cv), selector))
    ignored_names = tuple(name for name in settings.compare.own if name not in candidate.selected)
    return UserSelection(**vars(candidate), score_name=candidate.get_score_name(cv.family), ignored_names=ignored_names)
