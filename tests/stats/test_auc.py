import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from featsel_core.stats.auc import compute_auc


@pytest.mark.parametrize("decimals", [0, 1, 12])
@pytest.mark.parametrize("dtype", [bool, int, float])
def test_auc_equals_scikit_learn_with_and_without_ties(decimals, dtype):
    rng = np.random.default_rng(decimals)
    labels = (rng.random(300) < 0.2).astype(dtype)
    scores = (labels + rng.normal(size=300)).round(decimals)
    assert compute_auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores), rel=1e-12)


def test_auc_of_constant_scores_is_half():
    assert compute_auc(np.array([0, 1, 1]), np.ones(3)) == 0.5


@pytest.mark.parametrize("labels", [[0, 0], [1, 1], []])
def test_auc_is_nan_without_both_classes(labels):
    assert math.isnan(compute_auc(np.array(labels), np.zeros(len(labels))))
