import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.model_selection.block_factors import (
    GRAM_RANK_TOLERANCE,
    FactorMerger,
    compute_block_factors,
    merge_factors,
)
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study.factor import compute_factor


@pytest.mark.parametrize(("column_count", "uses_gram_matrices"), [(5, False), (105, True)])
def test_merged_blocks_match_factor_of_their_rows(column_count, uses_gram_matrices):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, column_count + 1))).add_prefix("x")
    study = fs.prepare(frame.assign(group=list("abcd") * 100, offset=1e6 + frame["x1"] ** 2), "x0")
    view, names, labels = study.complete, study.features, [1, 4, 6]
    factors = compute_block_factors(view, names, 8, ExecutionContext())
    actual = FactorMerger(factors, compute_factor(view, names), ResourceLimits()).merge_blocks(labels)
    expected = compute_factor(view.select_rows(np.isin(view.get_folds(8), labels)), names)
    assert (actual.tolerances.min() >= GRAM_RANK_TOLERANCE) == uses_gram_matrices
    np.testing.assert_allclose(actual.root.T @ actual.root, expected.root.T @ expected.root, atol=1e-8)
    np.testing.assert_allclose([actual.means, actual.norms], [expected.means, expected.norms], rtol=1e-8)


@pytest.mark.parametrize("copy_noise", [1.0, 1e-7, 0.0])
def test_merged_wide_folds_keep_precision_of_qr(copy_noise):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(400, 110))).add_prefix("x")
    study = fs.prepare(frame.assign(copy=frame["x1"] + copy_noise * rng.normal(size=400)), "x0")
    factors = compute_block_factors(study.complete, study.features, 5, ExecutionContext())
    centred = study.source.frame - study.source.frame.mean()
    expected = np.linalg.svdvals(centred / np.linalg.norm(centred, axis=0))
    np.testing.assert_allclose(np.linalg.svdvals(merge_factors(list(factors.values())).root), expected, atol=1e-12)
