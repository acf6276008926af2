"""Corrections of chance levels for grouped or time-ordered rows.

A column's level for independent rows is multiplied by the square root of its design effect: the factor by which the
dependence inflates the variance of the covariance between the column's scores and a class indicator.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy import fft

from featsel_core.methods.separation.change_tests import ChangeTest, DifferenceTest, WhitenedTest, run_change_tests
from featsel_core.methods.separation.scores import compute_scores
from featsel_core.study.splitters.base import Dependence
from featsel_core.study.splitters.structure import count_groups
from featsel_core.study.variables import Variable
from featsel_core.study.view import View

# Differences are tested between single periods, and between moving averages, which average out measurement noise.
DIFFERENCE_WINDOWS = (1, 6)
MIN_WINDOW_COUNT = 10
# A column with a smaller design effect over time does not drift, so its changes are not tested.
MIN_DRIFT_DESIGN_EFFECT = 1.5
# With fewer groups, only a difference that holds in nearly every group is significant.
LOW_POWER_GROUP_COUNT = 20
_DRIFT_NOTE = "A column that drifts over time has a high chance level, unless its changes go with the target’s."


class DependenceEffect(NamedTuple):
    """One column's statistics, by class."""

    design_effects: np.ndarray
    # Of the test that the column's changes over time are unrelated to the target's; None if it was not needed.
    change_p_values: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class RowDependence(ABC):
    row_count: int
    # The row indices of each class that is compared with the rest.
    class_rows: Sequence[np.ndarray]
    # The numeric target that the classes were cut from. Its changes carry more information than theirs.
    outcome_values: np.ndarray | None
    dependence: Dependence

    @abstractmethod
    def measure_effect(self, variable: Variable) -> DependenceEffect: ...

    @abstractmethod
    def correct_levels(
        self, levels: np.ndarray, distances: np.ndarray, effect: DependenceEffect, alpha: float
    ) -> np.ndarray:
        """Return one column's chance levels by class. They are never below `levels`, those of independent rows."""

    @property
    @abstractmethod
    def note(self) -> str: ...

    def _compute_targets(self) -> np.ndarray:
        return self._compute_indicators() if self.outcome_values is None else self.outcome_values[None]

    def _compute_indicators(self) -> np.ndarray:
        """Return the centred indicators, as classes × rows."""
        indicators = np.zeros((len(self.class_rows), self.row_count), np.float32)
        for indicator, rows in zip(indicators, self.class_rows, strict=True):
            indicator[rows] = 1
        return indicators - indicators.mean(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class GroupDependence(RowDependence):
    group_codes: np.ndarray
    group_count: int

    def measure_effect(self, variable: Variable) -> DependenceEffect:
        scores, is_present = compute_scores(variable), ~variable.missing_mask
        totals, variances, independent_variances = self._sum_by_group(scores, slice(None)), [], []
        for rows in self.class_rows:
            prevalence = np.count_nonzero(is_present[rows]) / max(1, np.count_nonzero(is_present))
            variances.append(np.square(self._sum_by_group(scores, rows) - prevalence * totals).sum(axis=1))
            independent_variances.append(prevalence * (1 - prevalence))
        design_effects = _combine_scores(
            np.array(variances), np.outer(independent_variances, np.square(scores).sum(axis=1))
        )
        return DependenceEffect(design_effects)

    def correct_levels(
        self, levels: np.ndarray, distances: np.ndarray, effect: DependenceEffect, alpha: float
    ) -> np.ndarray:
        if self.group_count < 2:
            return np.maximum(levels, distances)
        # The variance is estimated under the null hypothesis, so the t quantile is mapped to that statistic's scale.
        t_squared = special.stdtrit(self.group_count - 1, alpha / 2) ** 2
        critical_squared = self.group_count * t_squared / (self.group_count - 1 + t_squared)
        return levels * np.sqrt(np.maximum(1, effect.design_effects * critical_squared / special.ndtri(alpha / 2) ** 2))

    @property
    def note(self) -> str:
        note = f"The rows form {self.group_count:,} groups, and each chance level allows for that."
        if self.group_count < LOW_POWER_GROUP_COUNT:
            note += " That is too few groups to detect a difference unless it holds in nearly all of them."
        return note

    def _sum_by_group(self, scores: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        codes = self.group_codes[rows]
        return np.array([np.bincount(codes, score[rows], self.group_count) for score in scores])


@dataclass(frozen=True, eq=False)
class PanelDependence(GroupDependence):
    """Groups whose targets move together over time. A column that does so too is tested on its whitened values."""

    period_codes: np.ndarray

    def measure_effect(self, variable: Variable) -> DependenceEffect:
        effect, scores = super().measure_effect(variable), compute_scores(variable)
        period_squares = np.array([np.square(np.bincount(self.period_codes, score)).sum() for score in scores])
        if _combine_scores(period_squares[None], np.square(scores).sum(axis=1)[None])[0] < MIN_DRIFT_DESIGN_EFFECT:
            return effect
        return effect._replace(change_p_values=run_change_tests(self._change_tests, variable, scores))

    def correct_levels(
        self, levels: np.ndarray, distances: np.ndarray, effect: DependenceEffect, alpha: float
    ) -> np.ndarray:
        if effect.change_p_values is None:
            return super().correct_levels(levels, distances, effect, alpha)
        return np.maximum(levels, _compute_change_levels(distances, effect.change_p_values, alpha))

    @property
    def note(self) -> str:
        return f"{super().note} {_DRIFT_NOTE}"

    @cached_property
    def _change_tests(self) -> list[ChangeTest]:
        return [WhitenedTest(self.dependence, self._compute_targets(), is_numeric=self.outcome_values is not None)]


@dataclass(frozen=True, eq=False)
class SerialDependence(RowDependence):
    time_order: np.ndarray
    # Each row's time index. Parallel series share them.
    period_codes: np.ndarray

    def measure_effect(self, variable: Variable) -> DependenceEffect:
        scores = compute_scores(variable)
        # Bartlett's formula, the sum over all lags of the products of autocovariances, in the frequency domain.
        spectra, class_spectra = _compute_spectra(scores[:, self.time_order]), self._class_spectra
        design_effects = _combine_scores(
            np.einsum("kf,mf->km", class_spectra, spectra),
            np.outer(class_spectra.sum(axis=1), spectra.mean(axis=1)),
        )
        if design_effects.max() < MIN_DRIFT_DESIGN_EFFECT or not self._change_tests:
            return DependenceEffect(design_effects)
        return DependenceEffect(design_effects, run_change_tests(self._change_tests, variable, scores))

    def correct_levels(
        self, levels: np.ndarray, distances: np.ndarray, effect: DependenceEffect, alpha: float
    ) -> np.ndarray:
        """Unrelated drifting series can reach any distance, so only their differences can show a relation."""
        corrected = levels * np.sqrt(np.maximum(1, effect.design_effects))
        if effect.change_p_values is None:
            return corrected
        return np.clip(_compute_change_levels(distances, effect.change_p_values, alpha), levels, corrected)

    @property
    def note(self) -> str:
        return f"The rows are in time order, and each chance level allows for that. {_DRIFT_NOTE}"

    @cached_property
    def _class_spectra(self) -> np.ndarray:
        return _compute_spectra(self._compute_indicators()[:, self.time_order])

    @cached_property
    def _change_tests(self) -> list[ChangeTest]:
        targets, is_numeric = self._compute_targets(), self.outcome_values is not None
        tests: list[ChangeTest] = [
            DifferenceTest(self.period_codes, window, targets, is_numeric=is_numeric)
            for window in DIFFERENCE_WINDOWS
            if count_groups(self.period_codes) >= MIN_WINDOW_COUNT * window
        ]
        # Averaging parallel series by period discards the changes that they do not share.
        if self.dependence.clusterings:
            tests.append(WhitenedTest(self.dependence, targets, is_numeric=is_numeric))
        return tests


def create_row_dependence(
    view: View, class_rows: Sequence[np.ndarray], outcome_values: np.ndarray | None
) -> RowDependence | None:
    """Return None if the splitter of `view` treats its rows as independent in tests."""
    dependence = view.splitter.get_dependence(view)
    fields = view.n_rows, class_rows, outcome_values, dependence
    if (time_order := view.get_time_order()) is not None:
        periods = view.splitter.get_period_codes(view)
        return SerialDependence(*fields, time_order, np.argsort(time_order) if periods is None else periods)
    match dependence.clusterings:
        case (groups,):
            return GroupDependence(*fields, groups, count_groups(groups))
        case (groups, periods):
            return PanelDependence(*fields, groups, count_groups(groups), periods)
    return None


def _compute_change_levels(distances: np.ndarray, p_values: np.ndarray, alpha: float) -> np.ndarray:
    """Return `distances` times the critical z over the observed z where `p_values` is below `alpha`, else infinity."""
    z = special.ndtri(np.clip(p_values, 1e-300, alpha) / 2)
    return np.where(p_values < alpha, distances * special.ndtri(alpha / 2) / z, np.inf)


def _combine_scores(variances: np.ndarray, independent_variances: np.ndarray) -> np.ndarray:
    """From classes × scores, return the larger of the first score's design effect and that of all scores pooled."""
    numerators, denominators = (
        np.array([array[:, 0], array.sum(axis=1)]) for array in (variances, independent_variances)
    )
    return (numerators / np.where(denominators > 0, denominators, np.inf)).max(axis=0)


def _compute_spectra(series: np.ndarray) -> np.ndarray:
    """Return the periodogram of each row of `series` at the positive frequencies."""
    return np.square(np.abs(fft.rfft(series, fft.next_fast_len(series.shape[1], real=True))[:, 1:]), dtype=float)
