"""Cross-validate the two paths that the recommendation is chosen from, and then every other method."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, quote_name
from featsel_core.comparison.candidate import Candidate
from featsel_core.comparison.leakage import detect_target_leakage
from featsel_core.comparison.permutation_test import count_permutations_exceeded
from featsel_core.comparison.recommendation import CrossValidationResult, Rule
from featsel_core.comparison.scoring import SelectionScorer
from featsel_core.methods.nonlinear.terms import get_variables
from featsel_core.methods.registry import METHODS
from featsel_core.methods.stepwise.fold_selectors import (
    extend_forward_path,
    get_search_settings,
    search_training_set,
)
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.model_selection.cross_validation import FOLD_COUNT, CrossValidation
from featsel_core.model_selection.fold_selector import FoldSelector, VariableIndices
from featsel_core.model_selection.subsampling import describe_sample
from featsel_core.runtime.context import Progress, create_context
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.study import Study

# The forward path continues this many steps after forward selection stops, to show where the score plateaus.
EXTRA_PATH_STEPS = 5
MIN_PATH_STEPS = 10
MAX_PATH_STEPS = 60
# Over all variables, for the test that is corrected for autocorrelation.
CORRECTED_TEST_ALPHA = 0.01


def recommend_variables(
    study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None
) -> CrossValidationResult:
    """Return the recommendation. The only candidates are those that it is chosen from."""
    return evaluate_paths(CrossValidation(study, create_context(progress)), settings)


def cross_validate_methods(
    study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None
) -> CrossValidationResult:
    """Return the same recommendation, with every method among the candidates."""
    return evaluate_methods(CrossValidation(study, create_context(progress)), settings)


def evaluate_paths(cv: CrossValidation, settings: Settings) -> CrossValidationResult:
    forward_settings = get_search_settings(settings.stepwise)["forward"]
    return cv.get_or_compute("recommendation", forward_settings, partial(_evaluate_paths, cv, forward_settings))


def evaluate_methods(cv: CrossValidation, settings: Settings) -> CrossValidationResult:
    selectors: dict[str, FoldSelector] = {}
    for method in METHODS:
        selectors |= method.create_fold_selectors(cv, method.get_settings(settings))
    selectors["all"] = FoldSelector(partial(_select_all_variables, cv))
    key = settings.stepwise, *(selector.cache_key for selector in selectors.values())
    result = evaluate_paths(cv, settings)
    return cv.get_or_compute("result", key, partial(_add_selectors, cv, result, selectors))


def score_selector(scorer: SelectionScorer, selector: FoldSelector) -> Candidate:
    def select_variables(fold: int | None) -> list[VariableIndices]:
        try:
            return [selector.select_variables(fold)]
        except InputError as error:
            if fold is None:
                raise
            raise InputError(f"It cannot run with a fold left out. {error.problem}", error.remedy) from None

    cv = scorer.cv
    selections = cv.map_folds(select_variables, cv.subcontext, is_thread_safe=selector.is_thread_safe)
    return scorer.score_selections(selections, cv.subcontext)[0]


def _evaluate_paths(cv: CrossValidation, forward_settings: StepwiseSettings) -> CrossValidationResult:
    cv.context.report_progress(0, "Summing over the rows")
    notes, scorer = _describe_folds(cv), SelectionScorer(cv)
    cv.context.report_progress(0.05, "Testing for signal")
    exceeded_count = cv.get_or_compute(
        "permutation test", (), lambda: count_permutations_exceeded(scorer.nonlinear.rows, cv.subcontext)
    )
    cv.context.report_progress(0.15, "Selecting forward")
    rules = [Rule("forward"), Rule("nonlinear"), Rule("none")]
    left_out: dict[str, str] = {}
    forward = catch_input_error(partial(_search_forward, cv, forward_settings))
    if isinstance(forward, str):
        left_out[rules.pop(0).name] = forward
    else:
        rules += [Rule("forward", size) for size in range(len(cv.locked) + 1, len(forward[None][1]) + 1)]
    searches = scorer.nonlinear.search_folds(cv.context.create_stage(0.3, 0.85))
    rules += [Rule("nonlinear", size) for size in range(len(cv.locked) + 1, len(searches[None].path) + 1)]

    def apply_rules(fold: int | None) -> list[VariableIndices]:
        selection_and_path = {
            "nonlinear": (get_variables(searches[fold].terms), searches[fold].path),
            "none": (cv.locked, cv.locked),
            **({} if isinstance(forward, str) else {"forward": forward[fold]}),
        }
        return [rule.select_variables(*selection_and_path[rule.method]) for rule in rules]

    candidates = scorer.score_selections(
        {fold: apply_rules(fold) for fold in searches}, cv.context.create_stage(0.85, 1)
    )
    return CrossValidationResult(
        target=cv.study.target.label,
        score_name=candidates[0].get_score_name(cv.family),
        skill_name=cv.family.likelihood.skill_name,
        features=tuple(cv.names),
        locked=cv.get_names(cv.locked),
        rules=frozendict({rule.name: rule for rule in rules}),
        relevant=frozenset(cv.get_names(searches[None].relevant)),
        fold_count=len(cv.scorable_folds),
        corrected_selection=_select_by_corrected_test(cv),
        permutations_exceeded=exceeded_count,
        _candidates={rule.name: candidate for rule, candidate in zip(rules, candidates, strict=True)},
        _left_out=left_out,
        _leaks=detect_target_leakage(cv, candidates),
        _notes=tuple(notes),
    )


def _select_by_corrected_test(cv: CrossValidation) -> frozenset[str] | None:
    """Permuted blocks of a short drifting series resemble it, which leaves the permutation test little power."""
    if cv.view.splitter.create_whitener(cv.view) is None:
        return None
    settings = StepwiseSettings(direction="forward", alpha_enter=CORRECTED_TEST_ALPHA / len(cv.names))
    fit = catch_input_error(partial(search_training_set, cv.get_training_set(None), settings))
    return frozenset(() if isinstance(fit, str) else cv.get_names(fit.members[len(cv.locked) :]))


def _search_forward(
    cv: CrossValidation, settings: StepwiseSettings
) -> dict[int | None, tuple[VariableIndices, VariableIndices]]:
    """Return the selection and the continued path, by excluded fold."""
    selections = cv.map_folds(
        lambda fold: search_training_set(cv.get_training_set(fold), settings).members, cv.subcontext
    )
    step_count = min(max(len(selections[None]) - len(cv.locked) + EXTRA_PATH_STEPS, MIN_PATH_STEPS), MAX_PATH_STEPS)
    size = min(len(cv.locked) + step_count, settings.max_variables or len(cv.names))
    return cv.map_folds(
        lambda fold: (selections[fold], extend_forward_path(cv.get_training_set(fold), selections[fold], size)),
        cv.subcontext,
    )


def _add_selectors(
    cv: CrossValidation, result: CrossValidationResult, selectors: dict[str, FoldSelector]
) -> CrossValidationResult:
    scorer, known = SelectionScorer(cv), result.candidates
    candidates, left_out, notes = {}, result.left_out, list[str]()

    def evaluate_selector(selector: FoldSelector) -> tuple[Candidate, list[str]]:
        return score_selector(scorer, selector), list(selector.get_notes())

    for index, (name, selector) in enumerate(selectors.items()):
        cv.context.report_progress(index / len(selectors), f"Cross-validating {quote_name(name)}")
        if name in known:
            candidates[name] = known[name]
        elif name not in left_out:
            evaluate = partial(catch_input_error, partial(evaluate_selector, selector))
            if isinstance(outcome := cv.get_or_compute(f"candidate {name}", selector.cache_key, evaluate), str):
                left_out[name] = outcome
            else:
                candidates[name] = outcome[0]
                notes += outcome[1]
    return replace(result, _candidates=candidates | known, _left_out=left_out, _notes=(*result._notes, *notes))


def catch_input_error[Value](compute: Callable[[], Value]) -> Value | str:
    """Return an InputError as its message, which can be cached without retaining a traceback."""
    try:
        return compute()
    except InputError as error:
        return str(error)


def _select_all_variables(cv: CrossValidation, _fold: int | None) -> VariableIndices:
    min_training_rows = cv.view.n_rows - max(factor.n_rows for factor in cv.fold_factors.values())
    if cv.terms.count + 1 >= min_training_rows:
        raise InputError(
            f"A model of {format_count(cv.terms.count, 'term')} cannot be fitted to the {min_training_rows:,} rows "
            "outside a fold."
        )
    return cv.prepend_locked(range(len(cv.names)))


def _describe_folds(cv: CrossValidation) -> list[str]:
    notes = [*describe_sample(cv.view, cv.study.complete), *cv.view.splitter.describe_resampling()]
    if (fold_count := len(cv.scorable_folds)) < FOLD_COUNT:
        reason = "only one class" if cv.family.has_classes else "holds all the target's variation"
        notes.append(
            f"Scores come from {format_count(fold_count, 'fold')} of {FOLD_COUNT}: "
            f"each other one has no rows, or {reason}."
        )
    return notes
