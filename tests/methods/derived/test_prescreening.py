import numpy as np
import pytest

from benchmarks.prescreening import EFFECTS, generate_table
from featsel_core.methods.derived.prescreening import prescreen_pairs
from featsel_core.methods.derived.scoring import MIN_COVERAGE, Contrast, score_pairs
from featsel_core.runtime.context import DEFAULT_CONTEXT


def split_table(frame):
    frame = frame.sort_values("y", ascending=False, kind="stable")
    class_mask = frame.pop("y").to_numpy()
    return frame.to_numpy(copy=True).T, Contrast(class_mask, class_mask.mean())


@pytest.mark.parametrize("noise", ["normal", "mixed"])
@pytest.mark.parametrize("effect", EFFECTS)
def test_prescreening_retains_best_pairs_of_exhaustive_search(effect, noise):
    columns, contrast = split_table(generate_table(effect, noise, (300, 45, 0.3, 0.5), seed=1))
    first, second = np.triu_indices(len(columns), 1)
    baseline = contrast.compute_distances(columns)
    distances, parent_distances, coverage = score_pairs(
        columns[first], columns[second], np.fmax(baseline[first], baseline[second]), contrast
    )
    best = np.argsort(-np.where(coverage >= MIN_COVERAGE, distances - parent_distances, 0).max(axis=1))[:3]
    retained = prescreen_pairs(columns, contrast, MIN_COVERAGE, DEFAULT_CONTEXT).tolist()
    assert len(retained) == 100
    assert all([first[index], second[index]] in retained for index in best)


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_prescreening_is_invariant_to_units(factor):
    columns, contrast = split_table(generate_table("product", "normal", (200, 40, 0.5, 0.5), seed=0))
    columns[3], columns[4] = np.nan, 0
    assert prescreen_pairs(columns * factor, contrast, MIN_COVERAGE, DEFAULT_CONTEXT)[0].tolist() == [0, 39]
