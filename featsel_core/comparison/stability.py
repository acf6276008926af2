"""Stability selection: each variable's selection frequency over half-samples, and groups of substitutes."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
import pandas as pd

from featsel_core.base.errors import InputError
from featsel_core.base.formatting import format_count, format_names, format_percent
from featsel_core.comparison.evaluation import evaluate_paths
from featsel_core.comparison.recommendation import Rule
from featsel_core.methods.nonlinear.folds import NonlinearFolds
from featsel_core.methods.nonlinear.search import search_terms
from featsel_core.methods.nonlinear.terms import get_variables
from featsel_core.methods.stepwise.fold_selectors import (
    extend_forward_path,
    get_search_settings,
    search_training_set,
)
from featsel_core.methods.stepwise.settings import StepwiseSettings
from featsel_core.model_selection.block_factors import (
    FactorMerger,
    compute_block_factors,
    compute_variable_bases,
)
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.model_selection.fold_selector import VariableIndices
from featsel_core.runtime.context import Progress, create_context
from featsel_core.settings import DEFAULTS, Settings
from featsel_core.study.factor import Factor
from featsel_core.study.study import Study

MAX_RESAMPLES = 100
MAX_NONLINEAR_RESAMPLES = 40
MIN_RESAMPLES = 10
# For each cell of the main effects, in the units of `Model.work`.
NONLINEAR_CELL_WORK = 40
BLOCK_COUNT = 40
# Used if the factors of BLOCK_COUNT blocks would exceed `max_block_cells`.
REDUCED_BLOCK_COUNT = 10
MIN_STABLE_FREQUENCY = 0.8
# Two variables are substitutes if they reach both thresholds and are rarely selected together.
MIN_SUBSTITUTE_CORRELATION = 0.8
MIN_SUBSTITUTE_FREQUENCY = 0.1

# A resample's selection or the reason why it has none, and its work.
type _Outcome = tuple[VariableIndices | str, float]


@dataclass(frozen=True, eq=False, repr=False)
class StabilityResult:
    # The description of the resampled selection rule.
    rule: str
    features: tuple[str, ...]
    # Without the locked variables, which are never tested and so have no frequency.
    recommended: tuple[str, ...]
    locked: tuple[str, ...]
    # Resamples × variables, True where selected.
    support: np.ndarray
    _groups: tuple[VariableIndices, ...]
    _notes: tuple[str, ...]

    @property
    def frequencies(self) -> pd.Series:
        """Each variable's selection frequency, in descending order; NaN if it is locked or too few resamples ran."""
        frequencies = self.support.mean(axis=0) if len(self.support) else np.nan
        series = pd.Series(frequencies, pd.Index(self.features, name="variable"), name="share")
        return series.mask(series.index.isin(self.locked)).sort_values(ascending=False, kind="stable")

    @property
    def groups(self) -> dict[tuple[str, ...], float]:
        """Each group of substitutes, and the fraction of resamples that select at least one of them."""
        return {
            tuple(self.features[index] for index in group): float(self.support[:, group].any(axis=1).mean())
            for group in self._groups
        }

    @property
    def summary(self) -> str:
        if not len(self.support):
            return "Stability could not be measured."
        frequencies = self.frequencies
        threshold = f"{format_percent(MIN_STABLE_FREQUENCY)} of {format_count(len(self.support), 'resample')}"
        stable = frequencies.index[frequencies >= MIN_STABLE_FREQUENCY].tolist()
        if not self.recommended:
            return f"Chosen in at least {threshold}: {format_names(stable) or 'no variable'}."
        if not (unstable := [name for name in self.recommended if name not in stable]):
            qualifier = " that is not locked" * bool(self.locked)
            return f"Every recommended variable{qualifier} is chosen in at least {threshold}."
        return f"Recommended, but chosen in under {threshold}: {format_names(unstable, 4)}."

    @property
    def notes(self) -> list[str]:
        group_notes = [
            f"{format_names(group)} are near-duplicates that take turns: "
            f"one or another is chosen in {format_percent(frequency)}."
            for group, frequency in self.groups.items()
        ]
        locked_notes = [f"Locked, and so not tested for stability: {format_names(self.locked)}."] if self.locked else []
        return [*group_notes, *locked_notes, *self._notes]

    def __repr__(self) -> str:
        return "\n".join([self.summary, self.frequencies.to_string(max_rows=40), *self.notes])


def estimate_stability(study: Study, settings: Settings = DEFAULTS, *, progress: Progress = None) -> StabilityResult:
    """Resample the rule that won or, if nothing is recommended, forward selection."""
    cv = CrossValidation(study, create_context(progress))
    result = evaluate_paths(cv, settings)
    rule = Rule("forward") if result.winner in (None, "none") else result.rules[str(result.winner)]
    forward_settings = get_search_settings(settings.stepwise)["forward"]
    support, groups, notes = cv.get_or_compute(
        "stability", (rule, forward_settings), lambda: _resample_rule(cv, rule, forward_settings)
    )
    recommended = tuple(result.recommended[len(result.locked) :])
    return StabilityResult(rule.description, result.features, recommended, result.locked, support, groups, notes)


class _ForwardResampler:
    max_resamples = MAX_RESAMPLES

    def __init__(self, cv: CrossValidation, rule: Rule, settings: StepwiseSettings) -> None:
        self._cv, self._size = cv, rule.size
        self._settings = settings if rule.size is None else settings.replace(max_variables=rule.size)
        limits, column_count = cv.context.limits, cv.terms.count + 1
        cell_count = min(cv.view.n_rows, BLOCK_COUNT * column_count) * column_count
        block_count = BLOCK_COUNT if cell_count <= limits.max_block_cells else REDUCED_BLOCK_COUNT
        self.row_labels = cv.view.get_folds(block_count)
        factors = compute_block_factors(cv.view, cv.names, block_count, cv.subcontext)
        self._merger = FactorMerger(factors, cv.get_training_set(None).factor, limits)

    def select_variables(self, labels: list[int]) -> _Outcome:
        training_set = self._cv.create_training_set(self._merger.merge_blocks(labels), self.row_labels, labels)
        training_set.work += self._merger.estimate_work(labels)
        try:
            members = search_training_set(training_set, self._settings).members
            if self._size is not None:
                members = extend_forward_path(training_set, members, self._size)
        except InputError as error:
            return str(error), training_set.work
        return members, training_set.work


class _NonlinearResampler:
    max_resamples = MAX_NONLINEAR_RESAMPLES

    def __init__(self, cv: CrossValidation, rule: Rule) -> None:
        self._cv, self._rule, self._rows = cv, rule, NonlinearFolds(cv).rows
        self.row_labels = cv.view.get_folds(BLOCK_COUNT)

    def select_variables(self, labels: list[int]) -> _Outcome:
        rows = self._rows.select_rows(np.isin(self.row_labels, labels))
        result = search_terms(rows, self._cv.locked, self._cv.subcontext)
        work = NONLINEAR_CELL_WORK * int(rows.basis.main_widths.sum()) * rows.basis.row_count
        return self._rule.select_variables(get_variables(result.terms), result.path), work


def _resample_rule(
    cv: CrossValidation, rule: Rule, forward_settings: StepwiseSettings
) -> tuple[np.ndarray, tuple[VariableIndices, ...], tuple[str, ...]]:
    cv.context.report_progress(0, "Resampling")
    resampler = (
        _NonlinearResampler(cv, rule) if rule.method == "nonlinear" else _ForwardResampler(cv, rule, forward_settings)
    )
    response, max_work = cv.view.response.values, cv.context.limits.max_stability_work

    def run_resample(labels: list[int]) -> _Outcome:
        has_variance = np.ptp(response[np.isin(resampler.row_labels, labels)])
        return resampler.select_variables(labels) if has_variance else ("The target does not vary in them.", 0)

    all_halves = _generate_half_samples(np.unique(resampler.row_labels).tolist(), cv.view.splitter.seed)
    halves, masks = list(islice(all_halves, resampler.max_resamples)), list[np.ndarray]()
    last_error, notes, total_work = "", [], 0.0
    with closing(cv.map_tasks(run_resample, halves, cv.context, "Resampling")) as outcomes:
        for count, (selection, work) in enumerate(outcomes, 1):
            if isinstance(selection, str):
                last_error = selection
            else:
                masks.append(np.isin(np.arange(len(cv.names)), selection))
            total_work += work
            if total_work > max_work * (1 if len(masks) >= MIN_RESAMPLES else 2) and count < len(halves):
                notes.append(
                    f"Stopped after {count} of {len(halves)} resamples: more would take too long on this table."
                )
                break
    if last_error:
        notes.append(f"Some resamples could not be used. {last_error}")
    support = np.array(masks if len(masks) >= MIN_RESAMPLES else [], bool).reshape(-1, len(cv.names))
    support[:, cv.locked] = False
    return support, _group_substitutes(cv, support), tuple(notes)


def _generate_half_samples(labels: list[int], seed: int) -> Iterator[list[int]]:
    """Yield complementary halves of `labels`. The bootstrap's duplicated rows would inflate the tests' size."""
    rng = np.random.default_rng(seed)
    for _ in range(MAX_RESAMPLES // 2):
        for half in np.array_split(rng.permutation(labels), 2):
            yield sorted(half.tolist())


def _group_substitutes(cv: CrossValidation, support: np.ndarray) -> tuple[VariableIndices, ...]:
    joint_counts = support.T.astype(float) @ support
    counts = np.diag(joint_counts)
    frequent = np.flatnonzero((counts >= MIN_SUBSTITUTE_FREQUENCY * len(support)) & (counts > 0)).tolist()
    factor = cv.get_training_set(None).factor.select_variables(cv.get_names(frequent))
    columns_by_index = dict(zip(frequent, _orthonormalize_variables(factor), strict=True))
    group_by_index = {index: {index} for index in frequent}
    for first, second in combinations(frequent, 2):
        if joint_counts[first, second] > min(counts[first], counts[second]) / 2:
            continue
        # Tests the mean squared canonical correlation, which is r² for two numeric variables.
        correlations = columns_by_index[first].T @ columns_by_index[second]
        if (correlations**2).sum() > MIN_SUBSTITUTE_CORRELATION**2 * min(correlations.shape):
            merged = group_by_index[first] | group_by_index[second]
            group_by_index.update(dict.fromkeys(merged, merged))
    return tuple(sorted({tuple(sorted(group)) for group in group_by_index.values() if len(group) > 1}))


def _orthonormalize_variables(factor: Factor) -> list[np.ndarray]:
    spans = factor.terms.spans.values()
    return [factor.root[:, span] @ basis for span, basis in zip(spans, compute_variable_bases(factor), strict=True)]
