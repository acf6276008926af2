"""Tests that the changes of a column over time are unrelated to the target's.

Unrelated drifting series are often strongly associated in their levels, but not in their changes.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special
lazy from scipy import fft

from featsel_core.methods.separation.scores import center_values, estimate_ranks
from featsel_core.study.splitters.base import Dependence
from featsel_core.study.variables import Categorical, Variable


class DifferenceTest:
    """Series have one entry per row, and are averaged over each `window` consecutive `period_codes`.

    A difference is that between two adjacent windows. For a series that `is_numeric`, it is replaced by its rank.
    """

    def __init__(self, period_codes: np.ndarray, window: int, targets: np.ndarray, *, is_numeric: bool) -> None:
        self._period_codes, self._window = period_codes, window
        self._targets = self._compute_differences(targets, is_numeric)
        self._target_autocovariances = _compute_autocovariances(self._targets, window)

    def compute_p_values(self, series: np.ndarray, *, is_numeric: bool) -> np.ndarray:
        """Return, for each target, the smallest p-value over the rows of `series` times their number."""
        differences = self._compute_differences(series, is_numeric)
        autocovariances = _compute_autocovariances(differences, self._window)
        lag_weights = np.linspace(2, 0, autocovariances.shape[1], endpoint=False)
        lag_weights[0] = 1
        variances = np.maximum(
            differences.shape[1] * np.einsum("kl,ml,l->km", self._target_autocovariances, autocovariances, lag_weights),
            # Rare jumps that coincide have a heavier tail than the normal, which this lower bound offsets.
            np.einsum("kt,mt->km", np.square(self._targets), np.square(differences), dtype=float) * self._window / 2,
        )
        products = np.einsum("kt,mt->km", self._targets, differences, dtype=float)
        z = np.abs(products) / np.sqrt(np.where(variances > 0, variances, np.inf))
        return 2 * len(differences) * special.ndtr(-z.max(axis=1))

    def _compute_differences(self, series: np.ndarray, is_numeric: bool) -> np.ndarray:
        differences = []
        for values in series:
            is_present = ~np.isnan(values)
            # Dividing before summing prevents overflow.
            sums, counts = (
                np.convolve(np.bincount(self._period_codes, weights), np.ones(self._window), "valid")
                for weights in (np.where(is_present, values, 0) / 2 ** (2 * len(values)).bit_length(), is_present)
            )
            means = sums / np.where(counts > 0, counts, np.nan)
            steps = means[self._window :] - means[: -self._window]
            differences.append(center_values(estimate_ranks(steps) if is_numeric else steps))
        return np.array(differences)


class WhitenedTest:
    """For several series over the same periods: t tests on the products of whitened values, summed by cluster."""

    def __init__(self, dependence: Dependence, targets: np.ndarray, *, is_numeric: bool) -> None:
        self._dependence = dependence
        self._targets = self._whiten_series(targets, is_numeric)

    def compute_p_values(self, series: np.ndarray, *, is_numeric: bool) -> np.ndarray:
        """As `DifferenceTest.compute_p_values`."""
        whitened = self._whiten_series(series, is_numeric)
        p_values = [[self._test_products(values, target) for values in whitened] for target in self._targets]
        return len(whitened) * np.min(p_values, axis=1)

    def _whiten_series(self, series: np.ndarray, is_numeric: bool) -> np.ndarray:
        scores = np.array([center_values(estimate_ranks(values)) for values in series] if is_numeric else series, float)
        return scores if self._dependence.whitener is None else self._dependence.whitener(scores)

    def _test_products(self, values: np.ndarray, target: np.ndarray) -> float:
        """Return the largest two-sided p-value over the clusterings, of which the last is by period."""
        p_values, periods = [], self._dependence.clusterings[-1]
        for codes in self._dependence.clusterings:
            sums = np.bincount(codes, values * target)
            variance = sums.var() / max(1, len(sums) - 1)
            if codes is periods:
                variance *= _estimate_design_effect(np.bincount(periods, values), np.bincount(periods, target))
            p_values.append(2 * special.stdtr(len(sums) - 1, -abs(sums.mean()) / np.sqrt(variance)) if variance else 1)
        return max(p_values)


type ChangeTest = DifferenceTest | WhitenedTest


def run_change_tests(tests: Sequence[ChangeTest], variable: Variable, scores: np.ndarray) -> np.ndarray:
    """Return the Bonferroni-corrected smallest p-value by target. A categorical `variable` is tested on `scores`."""
    series = scores if isinstance(variable, Categorical) else variable.values[None]
    return len(tests) * np.min(
        [test.compute_p_values(series, is_numeric=series is not scores) for test in tests], axis=0
    )


def _estimate_design_effect(first: np.ndarray, second: np.ndarray) -> float:
    """Apply Bartlett's formula to two series by period. Whitening leaves some drift in a noisy target."""
    first_spectrum, second_spectrum = np.square(np.abs(fft.rfft([first, second])))
    independent_variance = first_spectrum.sum() * second_spectrum.mean()
    return max(1, (first_spectrum * second_spectrum).sum() / independent_variance) if independent_variance else 1


def _compute_autocovariances(series: np.ndarray, window: int) -> np.ndarray:
    """Return the autocovariances of each centred row of `series`, up to about 3 √n lags and at least 3 windows."""
    length = series.shape[1]
    lag_count = max(3 * window, min(length // 8, int(3 * length**0.5)))
    padded_length = fft.next_fast_len(length + lag_count, real=True)
    power = np.square(np.abs(fft.rfft(series, padded_length)))
    return fft.irfft(power, padded_length)[:, :lag_count].astype(float) / length
