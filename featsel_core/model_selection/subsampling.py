"""A seeded sample of a large table's rows."""

import numpy as np

from featsel_core.families.registry import get_family
from featsel_core.study.view import View

MIN_SAMPLED_ROWS = 5_000


def sample_rows(view: View, max_rows: int, max_cells: float, column_count: int) -> View:
    """Return `view`, or a sample within both limits. Small classes are kept whole, at the expense of large ones."""
    sample_size = min(max_rows, max(int(max_cells / column_count), MIN_SAMPLED_ROWS))
    if view.n_rows <= sample_size:
        return view
    key = view.key, view.target.key, view.splitter.seed, sample_size
    return view.select_rows(view.cache.get_or_compute("sampled rows", key, lambda: _draw_mask(view, sample_size)))


def describe_sample(sample: View, view: View) -> list[str]:
    """Return the note on `sample`, if it is smaller than `view`."""
    if sample.n_rows == view.n_rows:
        return []
    balance = ", with the smaller classes first" * get_family(view.target).has_classes
    return [f"This uses a random {sample.n_rows:,} of the {view.n_rows:,} rows{balance}."]


def _draw_mask(view: View, sample_size: int) -> np.ndarray:
    rng, mask = np.random.default_rng(view.splitter.seed), np.zeros(view.n_rows, bool)
    codes = view.response.values if get_family(view.target).has_classes else np.zeros(view.n_rows)
    # Sampling by class shifts the intercepts of a logistic or multinomial model, but not its slopes.
    strata = sorted((np.flatnonzero(codes == code) for code in range(int(codes.max()) + 1)), key=len)
    for index, stratum in enumerate(strata):
        count = min(len(stratum), sample_size // (len(strata) - index))
        mask[rng.choice(stratum, count, replace=False)] = True
        sample_size -= count
    return mask
