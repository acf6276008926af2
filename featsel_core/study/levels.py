"""Level encoding of a categorical variable for use in models."""

import numpy as np

from featsel_core.study.rows import RowSubset
from featsel_core.study.variables import Categorical

MISSING_LEVEL = "(missing)"
OTHER_LEVEL = "(other)"
MIN_LEVEL_ROWS = 10
MIN_LEVEL_FRACTION = 0.01


def encode_levels(variable: Categorical, level_rows: RowSubset, pool_rare: bool) -> Categorical:
    """Add a level for missing values, pool the levels that are rare in `level_rows`, and drop absent levels."""
    labels = np.array([*variable.levels, MISSING_LEVEL], dtype=object)
    # Missing is coded -1, which indexes the last label.
    counts = np.roll(np.bincount(level_rows.take_values(variable.codes) + 1, minlength=len(labels)), -1)
    min_count = min(MIN_LEVEL_ROWS, MIN_LEVEL_FRACTION * level_rows.count) if pool_rare else 0
    is_rare = (counts > 0) & (counts < min_count)
    if np.count_nonzero(counts) <= 2:
        is_rare[:] = False
    elif np.count_nonzero(counts[:-1]) == 2:
        # Pooling either of two levels would erase the column; only its rare blanks are pooled.
        is_rare[:-1] = False
    # Pooling into the only remaining level would make the column constant.
    has_one_frequent_level = np.count_nonzero(counts[~is_rare]) == 1
    pool_label = (
        OTHER_LEVEL if counts[is_rare].sum() >= min_count or has_one_frequent_level else labels[counts.argmax()]
    )
    new_labels = np.where(is_rare, pool_label, labels)

    levels = list(dict.fromkeys([*labels[(counts > 0) & ~is_rare], *new_labels[is_rare][:1]]))
    code_by_level = {level: code for code, level in enumerate(levels)}
    new_codes = np.array([code_by_level.get(label, -1) for label in new_labels.tolist()], np.int32)
    baseline = int(np.bincount(new_codes[counts > 0], counts[counts > 0]).argmax())
    new_codes[counts == 0] = baseline
    pooled_levels = tuple(labels[is_rare])
    return Categorical(
        variable.name,
        new_codes[variable.codes],
        tuple(levels),
        baseline,
        pooled_levels,
        pool_label if pooled_levels else None,
    )
