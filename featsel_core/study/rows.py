"""A subset of rows, with a cache key derived from its mask."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class RowSubset:
    count: int
    # None means all rows, so that no column is copied.
    indices: np.ndarray | None = None
    key: bytes = b""

    @classmethod
    def from_mask(cls, mask: np.ndarray) -> Self:
        if mask.all():
            return cls(len(mask))
        indices = np.flatnonzero(mask)
        indices.flags.writeable = False
        return cls(len(indices), indices, hashlib.blake2b(np.packbits(mask).tobytes(), digest_size=16).digest())

    def take_values(self, values: np.ndarray) -> np.ndarray:
        return values if self.indices is None else values.take(self.indices)


def sample_rows(row_count: int, max_rows: int) -> RowSubset:
    """Return a deterministic sample of `max_rows` rows, or all rows if there are no more."""
    if row_count <= max_rows:
        return RowSubset(row_count)
    mask = np.zeros(row_count, bool)
    mask[np.random.default_rng(0).choice(row_count, max_rows, replace=False)] = True
    return RowSubset.from_mask(mask)
