"""The distances that the exposure alone produces: a short exposure makes a zero or an extreme rate more likely."""

from dataclasses import replace

import numpy as np

from featsel_core.methods.separation.partition import ClassPartition
from featsel_core.study.view import View

PERMUTATION_COUNT = 2
MAX_STRATUM_COUNT, MIN_STRATUM_ROWS = 50, 10


def permute_within_exposure(view: View, partition: ClassPartition) -> list[ClassPartition]:
    """Return partitions whose classes are permuted among rows of similar exposure; none if the exposure is constant."""
    offset = view.offset
    if offset is None or not np.ptp(offset):
        return []
    rng, stratum_size = np.random.default_rng(0), max(MIN_STRATUM_ROWS, view.n_rows // MAX_STRATUM_COUNT)
    # Equal exposures are in random order, because the file's order may be related to a column.
    order, partitions = np.lexsort((rng.random(view.n_rows), offset)), []
    for _ in range(PERMUTATION_COUNT):
        codes = np.empty_like(partition.codes)
        keys = np.arange(view.n_rows) // stratum_size + rng.random(view.n_rows)
        codes[order] = partition.codes[order[np.argsort(keys)]]
        row_indices = tuple(np.flatnonzero(codes == code) for code in range(len(partition.names)))
        partitions.append(replace(partition, codes=codes, row_indices=row_indices))
    return partitions
