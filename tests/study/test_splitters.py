import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.study.splitters.ordered import OrderedSplitter
from featsel_core.study.splitters.random import RandomSplitter
from featsel_core.study.splitters.stratified import StratifiedSplitter
from featsel_core.study.splitters.surrogates import PERMUTATION_BLOCK_COUNT


def create_frame(n_rows=1000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.standard_t(2, n_rows), "b": rng.integers(0, 9, n_rows).astype(float)})
    frame.loc[rng.random(n_rows) < 0.03, "a"] = np.nan
    return frame.assign(y=np.where(rng.random(n_rows) < 0.02, np.nan, rng.integers(1, 14, n_rows)))


def get_assignments(study):
    view = study.complete
    return pd.DataFrame(
        {"is_holdout": view.holdout_mask, "fold": view.get_folds(), "training_fold": view.get_folds(5, True)},
        view.table_indices,
    )


@pytest.mark.parametrize("order_by", [None, "b"])
@pytest.mark.parametrize(
    "settings",
    [
        {"missing": "drop"},
        {"exclude": ["a"]},
        {"outliers": "drop"},
        {"missing_codes": [3]},
        {"filters": [{"column": "b", "low": 4}]},
        {"log_target": True},
        {"categorical": ["y"], "positive_class": 2},
        {"derived": [("a", "/", "b")], "missing": "drop"},
    ],
)
def test_split_is_invariant_to_cleaning_settings(settings, order_by):
    expected = get_assignments(fs.prepare(create_frame(), "y", missing="mean", order_by=order_by))
    actual = get_assignments(fs.prepare(create_frame(), "y", order_by=order_by, **settings))
    assert actual.equals(expected.loc[actual.index])


@pytest.mark.parametrize("counts", [[990, 10], [700, 280, 20], [50] * 20])
def test_stratified_splitter_balances_classes(counts):
    y = np.random.default_rng(1).permutation(np.repeat(np.arange(len(counts)), counts))
    split = get_assignments(fs.prepare(create_frame().assign(y=y), "y", categorical=["y"], missing="mean"))
    assert np.bincount(y[split["is_holdout"]]).tolist() == [count // 5 for count in counts]
    for folds in (split["fold"], split["training_fold"]):
        by_fold = pd.crosstab(y, folds.to_numpy())[list(range(5))]
        assert (by_fold.max(axis=1) - by_fold.min(axis=1)).max() <= 1
    assert ((split["training_fold"] == -1) == split["is_holdout"]).all()


def test_split_is_determined_by_seed():
    first, again, other = (fs.prepare(create_frame(), "y", seed=seed).test_rows for seed in (0, 0, 1))
    assert first.equals(again)
    assert len(first.intersection(other)) < len(first) / 2


def test_split_is_invariant_to_duplicate_index_labels():
    plain = fs.prepare(create_frame(), "y")
    repeated = fs.prepare(create_frame().set_axis(np.arange(1000) % 7), "y")
    assert get_assignments(repeated).equals(get_assignments(plain))
    assert repeated.test_rows.tolist() == (plain.test_rows % 7).tolist()


@pytest.mark.parametrize(
    "time",
    [
        pd.date_range("2024-01-01", periods=100),
        pd.date_range("2024-01-01", periods=100, freq="h").normalize(),
        # Spans the end of daylight saving time.
        pd.date_range("2024-10-26 12:00", periods=100, freq="10min", tz="Europe/Berlin"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_ordered_splitter_holds_out_latest_rows_of_sorted_table(time, step):
    frame = create_frame(100).fillna(1).assign(time=time)[::step]
    study = fs.prepare(frame, "y")
    assert sorted(study.test_rows) == list(range(80, 100))
    assert study.complete.get_folds()[::step].tolist() == np.repeat(range(5), 20).tolist()
    assert study.notes[-1].startswith("The file is sorted by “time”")
    assert sorted(study.replace(order_by=False).test_rows) != list(range(80, 100))


def test_unsorted_date_requires_order_by_and_missing_date_sorts_first():
    frame = (
        create_frame(100).fillna(1).assign(time=pd.date_range("2024-01-01", periods=100)).sample(frac=1, random_state=0)
    )
    frame.loc[99, "time"] = pd.NaT
    assert fs.prepare(frame, "y").order_by is None
    study = fs.prepare(frame, "y", order_by="time")
    assert sorted(study.test_rows) == list(range(79, 99))
    assert frame.index[study.complete.get_time_order()].tolist() == [99, *range(99)]


@pytest.mark.parametrize(
    ("settings", "splitter_type", "cov_type", "cov_kwds"),
    [
        ({"target": "a"}, RandomSplitter, "HC3", {}),
        ({"target": "b"}, StratifiedSplitter, "HC3", {}),
        # Newey and West's rule, floor(4 (n / 100) ** (2 / 9)), gives 6 lags for 1,000 rows.
        ({"target": "b", "order_by": "a"}, OrderedSplitter, "HAC", {"maxlags": 6}),
    ],
)
def test_splitter_type_and_covariance_follow_target_and_order(settings, splitter_type, cov_type, cov_kwds):
    study = fs.prepare(create_frame().fillna(1), **settings)
    options = study.splitter.get_covariance_options(study.complete)
    assert type(study.splitter) is splitter_type
    assert (options.cov_type, dict(options.cov_kwds)) == (cov_type, cov_kwds)
    assert study.splitter.assumes_independence == (cov_type == "HC3")


@pytest.mark.parametrize("seed", range(5))
def test_permute_values_preserves_neighbours_only_for_ordered_rows(seed):
    frame = create_frame().assign(time=np.random.default_rng(seed).permutation(1000))

    def count_discontinuities(order_by):
        study = fs.prepare(frame, "y", order_by=order_by)
        ranks = frame["time"].iloc[study.complete.table_indices].rank().to_numpy()
        permuted = study.splitter.permute_values(ranks, study.complete, np.random.default_rng(seed))
        np.testing.assert_array_equal(np.sort(permuted), np.sort(ranks))
        return np.count_nonzero(np.diff(permuted[ranks.argsort()]) % len(ranks) != 1)

    assert 2 < count_discontinuities("time") <= PERMUTATION_BLOCK_COUNT
    assert count_discontinuities(False) > 900
