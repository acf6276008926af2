"""Permutations of a target that move whole groups of unequal size."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsel_core.study.splitters.scores import center_groups, has_group_effect

# Groups are permuted among at least this many of similar size.
PERMUTATION_BIN_SIZE = 12


@dataclass(frozen=True, eq=False)
class GroupLayout:
    """The rows sorted by group, and the groups by size. Indices refer to that order."""

    # The view's row at each index.
    rows: np.ndarray
    groups: np.ndarray
    # The index of each row within its group.
    offsets: np.ndarray
    sizes: np.ndarray
    bins: np.ndarray
    target_order: np.ndarray
    target_ranks: np.ndarray
    # Whether the target depends on `offsets`, as it does on the visit number in a growth curve.
    has_offset_effect: bool

    @classmethod
    def from_codes(cls, codes: np.ndarray, sequence: np.ndarray, target: np.ndarray) -> Self:
        """`sequence` holds the rows in the order that they have within their groups."""
        codes = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
        rows, sizes = sequence[np.argsort(codes[sequence], kind="stable")], np.bincount(codes)
        groups = codes[rows]
        offsets = np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[groups]
        # Groups of equal size share a bin.
        bins = np.searchsorted(sizes, sizes) * max(len(sizes) // PERMUTATION_BIN_SIZE, 1) // len(sizes)
        order = np.argsort(target[rows], kind="stable")
        has_offset_effect = has_group_effect(center_groups(target[rows], groups), offsets)
        return cls(rows, groups, offsets, sizes, bins, order, np.argsort(order), has_offset_effect)

    def draw_rotations(self, rng: np.random.Generator) -> np.ndarray:
        """Rotate and perhaps reverse each group, if an effect of the offset would otherwise survive permutation."""
        indices = np.arange(len(self.rows))
        if not self.has_offset_effect:
            return indices
        shifts, signs = rng.integers(self.sizes)[self.groups], rng.choice([-1, 1], len(self.sizes))[self.groups]
        return indices - self.offsets + (signs * self.offsets + shifts) % self.sizes[self.groups]

    def permute_values(self, values: np.ndarray, shuffle: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Give each group the rows of a donor group, after `shuffle` has permuted the indices within groups."""
        donors = np.argsort(self.bins + rng.random(len(self.sizes)))
        starts, ratios = (np.cumsum(self.sizes) - self.sizes)[donors], self.sizes[donors] / self.sizes
        sources = shuffle[starts[self.groups] + ((self.offsets + 0.5) * ratios[self.groups]).astype(np.intp)]
        if (ratios != 1).any():
            # Resizing a donor repeats or omits rows. Matching the target's ranks makes it a permutation again.
            sources[np.argsort(self.target_ranks[sources], kind="stable")] = self.target_order
        permuted = np.empty_like(values)
        permuted[self.rows] = values[self.rows[sources]]
        return permuted
