"""The candidates' scores, the recommended list and the shortlist, with their description."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import pandas as pd

from featsel_core.base.formatting import format_count, format_names, quote_name
from featsel_core.comparison.candidate import Candidate, format_score
from featsel_core.comparison.decision import (
    MAX_TOLERANCE,
    choose_recommended,
    choose_shortlist,
    find_best,
    is_significantly_better,
)
from featsel_core.comparison.permutation_test import MIN_PERMUTATIONS_EXCEEDED, PERMUTATION_COUNT
from featsel_core.model_selection.fold_selector import VariableIndices

BASELINE_NAMES = ("all", "none")


class Rule(NamedTuple):
    """A method's own selection or, with `size`, that many leading variables of its path."""

    method: Literal["forward", "nonlinear", "none"]
    size: int | None = None

    @property
    def name(self) -> str:
        if self.size is None:
            return self.method
        return f"{'first' if self.method == 'forward' else self.method} {self.size}"

    @property
    def description(self) -> str:
        size = "" if self.size is None else f" of {format_count(self.size, 'variable')}"
        return f"{self.method} selection{size}"

    def select_variables(self, selection: VariableIndices, path: VariableIndices) -> VariableIndices:
        return selection if self.size is None else path[: self.size]


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidationResult:
    """The instance is cached, so its mappings are private and the properties return copies."""

    target: str
    score_name: str
    skill_name: str
    features: tuple[str, ...]
    locked: tuple[str, ...]
    # The candidates that can be recommended, by name.
    rules: Mapping[str, Rule]
    # The variables that are related to the target on their own.
    relevant: frozenset[str]
    fold_count: int
    # The variables that are significant after the correction for autocorrelation; None for other rows.
    corrected_selection: frozenset[str] | None
    permutations_exceeded: int
    _candidates: dict[str, Candidate]
    _left_out: dict[str, str]
    _leaks: dict[tuple[str, ...], str]
    _notes: tuple[str, ...]

    @property
    def candidates(self) -> dict[str, Candidate]:
        """The selectors that ran, followed by the prefixes of the two paths: "first 1" … and "nonlinear 1" …."""
        return dict(self._candidates)

    @property
    def selector_names(self) -> list[str]:
        """The candidates that are no prefix of a path."""
        return [name for name in self.candidates if name not in self.rules or self.rules[name].size is None]

    @property
    def left_out(self) -> dict[str, str]:
        """The reason for each selector that could not run."""
        return dict(self._left_out)

    @property
    def leaks(self) -> dict[str, str]:
        """The evidence for each variable that nearly determines the target, alone or with a few others."""
        return {
            name: evidence
            + (f" together with {format_names(other for other in names if other != name)}" if len(names) > 1 else "")
            for names, evidence in self._leaks.items()
            for name in names
        }

    @property
    def has_signal(self) -> bool:
        return self.permutations_exceeded >= MIN_PERMUTATIONS_EXCEEDED or bool(self.corrected_selection)

    @property
    def scores(self) -> pd.DataFrame:
        """One row per candidate. `cost` is the skill that it loses against the best of the two paths."""
        candidates, best_skill = self.candidates, self.best_candidate.skill
        rows = [
            (len(item.selected), item.score, item.std_error, item.skill, best_skill - item.skill, item.model)
            for item in candidates.values()
        ]
        columns = ["variables", "score", "std_error", "skill", "cost", "model"]
        return pd.DataFrame(rows, pd.Index(list(candidates), name="method"), columns)

    @property
    def agreement(self) -> pd.DataFrame:
        """Variables × selectors, True where the selector chooses the variable from all rows."""
        index, candidates = pd.Index(self.features, name="variable"), self.candidates
        return pd.DataFrame({name: index.isin(candidates[name].selected) for name in self.selector_names}, index)

    @cached_property
    def best_candidate(self) -> Candidate:
        return self._candidates[find_best(self._path_candidates)]

    @property
    def shortlist_threshold(self) -> float:
        """The best skill minus its standard error."""
        return self.best_candidate.skill - self.best_candidate.skill_std_error

    @cached_property
    def winner(self) -> str | None:
        """The shortest candidate that loses nothing that matters against the best; None without signal."""
        if not self.has_signal:
            return None
        nonlinear_path = [name for name, rule in self.rules.items() if rule.method == "nonlinear" and rule.size]
        supported = self.relevant.union(self._candidates["nonlinear"].selected, self.corrected_selection or ())
        return choose_recommended(
            self._path_candidates, supported, nonlinear_path, self.corrected_selection is not None
        )

    @cached_property
    def shortlist_winner(self) -> str | None:
        """The shortest candidate within one standard error of the best, and never longer than `winner`."""
        return self.winner and choose_shortlist(self._path_candidates, self.winner)

    @property
    def recommended(self) -> list[str]:
        """The winner's selection, or only the locked variables if there is no signal."""
        return list(self._candidates[self.winner or "none"].selected)

    @property
    def shortlist(self) -> list[str]:
        return list(self._candidates[self.shortlist_winner or "none"].selected)

    @property
    def recommended_cost(self) -> float:
        """The cross-validated skill that `recommended` loses against the best list."""
        return self.best_candidate.skill - self._candidates[self.winner or "none"].skill

    @property
    def shortlist_cost(self) -> float:
        return self.best_candidate.skill - self._candidates[self.shortlist_winner or "none"].skill

    @property
    def summary(self) -> str:
        chosen, target = self.recommended[len(self.locked) :], quote_name(self.target)
        locked = format_names(self.locked, 3)
        if not chosen:
            prefix = f"Nothing is recommended{f' beyond the locked {locked}' if locked else ''}:"
            if self.winner is None:
                return f"{prefix} the columns explain {target} no better than they explain a shuffled copy of it."
            if locked:
                return f"{prefix} no other variable improves the prediction of {target} on unseen rows."
            return f"{prefix} there is some signal, but no selection predicts {target} better than its mean."
        if len(chosen) == len(self.features):
            variables = f"all {len(chosen):,} variables" if len(chosen) > 2 else format_names(chosen)
        else:
            names = format_names(chosen, 5) + (f", with the locked {locked}" if locked else "")
            variables = f"{len(self.recommended):,} of {format_count(len(self.features), 'variable')} ({names})"
        score = self._candidates[str(self.winner)].formatted_score
        return f"Keep {variables}: cross-validated {self.score_name} {score}."

    @property
    def rationale(self) -> str:
        """The sentences that justify `summary`."""
        evidence = (
            f"The real target beats {self.permutations_exceeded} of {PERMUTATION_COUNT} shuffles; "
            f"signal needs {MIN_PERMUTATIONS_EXCEEDED}."
        )
        if self.has_signal and self.permutations_exceeded < MIN_PERMUTATIONS_EXCEEDED:
            evidence = "The signal rests on a test that is corrected for autocorrelation; shuffles could not show it."
        if len(self.recommended) == len(self.locked):
            advice = "Try more rows, other columns, or the logarithm of a skewed target."
            return f"{evidence} Whatever the methods select here may be chance. {advice}"
        best, model = self.best_candidate, self._candidates[str(self.winner)].model
        text = (
            f"Scored by its {model} model, this list costs {format_score(self.recommended_cost)} against the best "
            f"{self.skill_name}, {format_score(best.skill)} with {format_count(len(best.selected), 'variable')}."
        )
        if len(self.locked) < len(self.shortlist) < len(self.recommended):
            text += f" A shortlist of {len(self.shortlist):,} costs {format_score(self.shortlist_cost)}."
        return f"{text} {evidence}"

    @property
    def leak_warnings(self) -> dict[tuple[str, ...], str]:
        """A sentence for each variable or set of variables in `leaks`."""
        warnings = {}
        for names, evidence in self._leaks.items():
            verb, pronoun = (
                ("alone nearly determines", "it") if len(names) == 1 else ("together nearly determine", "them")
            )
            warnings[names] = (
                f"Likely leak: {format_names(names)} {verb} {quote_name(self.target)} ({evidence}). "
                f"Exclude {pronoun} unless known before the target is."
            )
        return warnings

    @property
    def general_notes(self) -> list[str]:
        """`notes` without `leak_warnings`."""
        notes = [
            *self._notes,
            *(f"{quote_name(name.capitalize())} is left out. {reason}" for name, reason in self._left_out.items()),
        ]
        if self.locked:
            notes.append(f"Locked, and so in every list whether it helps or not: {format_names(self.locked)}.")
        best = self.best_candidate
        for name, item in self._candidates.items():
            gain = item.skill - best.skill
            if self.has_signal and item.skill > 0 and gain > MAX_TOLERANCE and is_significantly_better(item, best):
                notes.append(
                    f"{quote_name(name.capitalize())} has {format_score(gain)} more {self.skill_name} than any list on "
                    f"the forward and nonlinear paths, with {format_count(len(item.selected), 'variable')}."
                )
        return notes

    @property
    def notes(self) -> list[str]:
        return [*self.leak_warnings.values(), *self.general_notes]

    def __repr__(self) -> str:
        scores = self.scores
        shown = scores[scores.index.isin([*self.selector_names, self.winner, self.shortlist_winner])]
        return "\n".join([self.summary, self.rationale, shown.to_string(float_format=format_score), *self.notes])

    @cached_property
    def _path_candidates(self) -> dict[str, Candidate]:
        return {name: self._candidates[name] for name in self.rules}
