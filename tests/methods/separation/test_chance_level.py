import numpy as np
import pandas as pd
import pytest
from scipy import stats

import featsel_core as fs
from benchmarks import false_positives
from featsel_core.methods.separation.rank_distance import compute_rank_distances
from tests.methods.separation.support import compute_scipy_distance, make_mixed_table

PERMUTATION_COUNT = 6000


def compute_chance_level(values, size, scale):
    """Return the level of one of five columns, so the nominal exceedance probability is 1%."""
    frame = pd.DataFrame({**dict.fromkeys("abcde", values), "y": np.arange(len(values)) < size})
    return fs.separation(
        fs.prepare(frame, "y", pool_rare=False, group_by=False, order_by=False, outliers="keep"), scale=scale
    ).chance["a"]


def compute_permuted_distances(values, size, scale):
    """Compute the distances from quantile functions of permuted columns, independently of the binned algorithm."""
    if scale != "class_minmax":
        values = 2 * stats.rankdata(values) / len(values) if scale == "rank" else values / values.std()
    permuted = np.random.default_rng(1).permuted(np.tile(values, (PERMUTATION_COUNT, 1)), axis=1)
    sides = [np.sort(side) for side in np.split(permuted, [size], axis=1)]
    if scale == "class_minmax":
        sides = [(side - side[:, :1]) / np.ptp(side, axis=1, keepdims=True).clip(1e-300) for side in sides]
    return np.abs(sides[0].repeat(len(values) // size - 1, axis=1) - sides[1]).mean(axis=1)


@pytest.mark.parametrize("scale", ["rank", "std", "class_minmax"])
@pytest.mark.parametrize("size", [100, 10])
@pytest.mark.parametrize("column", ["normal", "skewed", "with_outlier", "rating", "flag", "mostly_zero"])
def test_numeric_chance_level_is_calibrated_against_permutations(column, size, scale):
    values = getattr(false_positives, f"draw_{column}")(np.random.default_rng(0), 200)
    level, permuted = compute_chance_level(values, size, scale), compute_permuted_distances(values, size, scale)
    assert (permuted > level).mean() < 0.016
    assert level < 1.45 * np.quantile(permuted, 0.99)


@pytest.mark.parametrize(("n_levels", "size"), [(2, 10), (5, 200), (40, 200), (40, 10)])
def test_categorical_chance_level_is_calibrated_against_permutations(n_levels, size):
    rng = np.random.default_rng(0)
    values = false_positives.create_category_sampler(n_levels)(rng, 400)
    totals = pd.Series(values).value_counts().to_numpy()
    class_counts = rng.multivariate_hypergeometric(totals, size, PERMUTATION_COUNT)
    permuted = np.abs(class_counts / size - (totals - class_counts) / (400 - size)).sum(axis=1) / 2
    level = compute_chance_level(values, size, "rank")
    assert (permuted > level).mean() < 0.016
    assert level < 1.15 * np.quantile(permuted, 0.99)


def test_outlier_in_rare_class_is_not_selected():
    values = np.random.default_rng(0).normal(size=(5000, 60))
    values[0, 0] = 1e6
    frame = pd.DataFrame(values).assign(y=np.arange(5000) < 5)
    result = fs.separation(fs.prepare(frame, "y", outliers="keep"), scale="std")
    assert result.distances["0"] > 10
    assert "0" not in result.selected()


def test_rank_level_uses_non_missing_counts_and_bonferroni_correction():
    frame = make_mixed_table((0.6, 0.3, 0.1))
    levels = fs.separation(fs.prepare(frame, "y")).chance_by_class
    for name in ("shifted", "incomplete"):
        sizes = frame.groupby("y")[name].count().to_numpy()
        expected = stats.norm.isf(0.05 / 6 / 3 / 2) * np.sqrt((1 / sizes + 1 / (sizes.sum() - sizes)) / 3)
        np.testing.assert_allclose(levels.loc[name], expected)


def test_rank_distances_preserve_precision_and_ties():
    rng = np.random.default_rng(0)
    steps = rng.integers(-3, 4, 300)
    columns = np.array(
        [
            1 + steps * 2.0**-52,
            np.where(steps > 0, 0.0, -0.0) + np.minimum(steps + 2, 0),
            rng.choice([0.0, -0.0, 1.0], 300),
            steps * 5e307,
            steps * 5e-324,
            np.where(steps > 1, np.nan, rng.normal(size=300)),
            np.full(300, 7.0),
            rng.normal(size=300),
        ]
    )
    class_mask = rng.random(300) < 0.3 + steps / 20
    expected = [compute_scipy_distance(column, class_mask, "rank") for column in columns]
    distances, n_distinct = compute_rank_distances(columns, class_mask)
    np.testing.assert_allclose(distances, expected, atol=1e-14)
    np.testing.assert_allclose(
        [compute_rank_distances(column[None], class_mask)[0][0] for column in columns], expected, atol=1e-14
    )
    assert list(n_distinct) == list(pd.DataFrame(columns).nunique(axis=1))
    assert np.isnan(
        compute_rank_distances(np.array([np.where(class_mask, np.nan, 1), np.full(300, np.nan)]), class_mask)[0]
    ).all()


def test_long_column_distances_match_scipy():
    frame = make_mixed_table((0.9, 0.1), n_rows=12_000)
    for name, distance in fs.separation(fs.prepare(frame, "y")).distances.items():
        assert distance == pytest.approx(compute_scipy_distance(frame[name], frame["y"] == 1, "rank"), abs=1e-12)
