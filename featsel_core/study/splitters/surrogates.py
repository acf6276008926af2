"""Permutations of a series that preserve its autocorrelation."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy import fft

from featsel_core.study.splitters.scores import compute_autocorrelation, has_group_effect, standardize_values

PERMUTATION_BLOCK_COUNT = 10
MIN_SURROGATE_ROWS = 12
MIN_SURROGATE_AUTOCORRELATION = 0.3
# A longer series is permuted in blocks of consecutive rows, which bounds the cost of the transform and the sort.
MAX_SURROGATE_LENGTH = 4096
# Each step damps the high frequencies more; the first is none.
SMOOTHING_WIDTHS = (0.0, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
CALIBRATION_DRAWS = 8


def _draw_block_permutation(row_count: int, rng: np.random.Generator) -> np.ndarray:
    """Permute contiguous blocks, which preserves short-range autocorrelation.

    A single circular shift is not enough: it preserves the fit of a periodic target to a periodic feature.
    """
    cuts = np.sort(rng.choice(row_count, min(PERMUTATION_BLOCK_COUNT, row_count), replace=False))
    blocks = np.split(np.roll(np.arange(row_count), -cuts[0]), cuts[1:] - cuts[0])
    return np.roll(np.concatenate([blocks[index] for index in rng.permutation(len(blocks))]), rng.integers(row_count))


@dataclass(frozen=True, eq=False)
class SurrogateModel:
    """Flip the signs of a series' cosine coefficients, and arrange its values in the rank order of the result.

    Shuffled blocks lose a random walk's drift, so an unrelated walk beats them. A walk's cosine coefficients are
    independent and symmetric, so flipping their signs draws an equally likely walk.
    """

    coefficients: np.ndarray
    # The blocks of consecutive rows, sorted by their mean.
    block_starts: np.ndarray
    block_sizes: np.ndarray

    def draw_ranks(self, rng: np.random.Generator) -> np.ndarray:
        signs = rng.integers(2, size=len(self.coefficients)) * 2 - 1
        ranks = np.empty(len(signs), np.intp)
        ranks[np.argsort(fft.idct(self.coefficients * signs, norm="ortho"))] = np.arange(len(signs))
        return ranks

    def draw_permutation(self, rng: np.random.Generator) -> np.ndarray:
        ranks = self.draw_ranks(rng)
        sizes = self.block_sizes[ranks]
        indices = np.repeat(self.block_starts[ranks] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        # Without the shift, a period that divides the block size would keep its phase.
        return np.roll(indices, rng.integers(sizes.max()))


@dataclass(frozen=True, eq=False)
class SeriesPermuter:
    row_count: int
    surrogate: SurrogateModel | None

    @classmethod
    def from_scores(cls, scores: np.ndarray) -> Self:
        return cls(len(scores), _fit_surrogate_model(standardize_values(scores)))

    def draw_permutation(self, rng: np.random.Generator) -> np.ndarray:
        if self.surrogate is None:
            return _draw_block_permutation(self.row_count, rng)
        return self.surrogate.draw_permutation(rng)


def _fit_surrogate_model(scores: np.ndarray) -> SurrogateModel | None:
    """Return None if the standardised series `scores` has too little persistence to need more than blocks."""
    row_count = len(scores)
    if row_count < MIN_SURROGATE_ROWS or not (
        compute_autocorrelation(scores) > MIN_SURROGATE_AUTOCORRELATION
        or has_group_effect(scores, np.arange(row_count) * PERMUTATION_BLOCK_COUNT // row_count)
    ):
        return None
    starts = np.arange(0, row_count, -(-row_count // MAX_SURROGATE_LENGTH))
    sizes = np.diff(starts, append=row_count)
    means = standardize_values(np.add.reduceat(scores, starts) / sizes)
    order = np.argsort(means, kind="stable")
    unsmoothed = SurrogateModel(fft.dct(means, norm="ortho"), starts[order], sizes[order])
    # Mapping ranks to classes or skewed values adds noise; smoothing restores the autocorrelation that it loses.
    frequencies, expected = np.pi * np.arange(len(means)) / len(means), compute_autocorrelation(means)

    def compute_mismatch(model: SurrogateModel) -> float:
        rng = np.random.default_rng(0)
        draws = [compute_autocorrelation(means[order[model.draw_ranks(rng)]]) for _ in range(CALIBRATION_DRAWS)]
        return abs(float(np.mean(draws)) - expected)

    models = [
        replace(unsmoothed, coefficients=unsmoothed.coefficients / np.hypot(1, width * frequencies))
        for width in SMOOTHING_WIDTHS
    ]
    return min(models, key=compute_mismatch)
