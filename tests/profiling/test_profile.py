import numpy as np
import pandas as pd
import pytest
from scipy import stats

import featsel_core as fs
from featsel_core.profiling.correlations import compute_correlations
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.roles import ROLES, assign_role
from featsel_core.profiling.table_profile import profile_table
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source


def create_profiler(study):
    return ColumnProfiler(study.source, study.settings, study)


def compute_profile(frame, target="y", **options):
    return profile_table(create_profiler(fs.prepare(frame, target, **options)))


def generate_table(row_count=300):
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count)
    frame = pd.DataFrame({"id": np.arange(row_count), "x": x, "tied": np.round(x + rng.normal(size=row_count))})
    frame["group"] = pd.cut(x + rng.normal(size=row_count), [-9, -1, 0, 1, 9], labels=list("abcd")).astype(str)
    frame["flag"] = x + rng.normal(size=row_count) > 0
    frame["y"] = x + rng.normal(size=row_count)
    frame.loc[::5, "tied"] = np.nan
    return frame


def adjust_association(squared_association, row_count, df):
    return np.sqrt(1 - (1 - squared_association) * (row_count - 2) / (row_count - 1 - df))


def test_summaries_match_pandas():
    frame = generate_table()
    actual = compute_profile(frame).table.set_index("column")
    np.testing.assert_allclose(actual["missing"], frame.isna().mean())
    assert actual["distinct"].tolist() == frame.nunique().tolist()
    assert actual["type"].tolist() == ["number"] * 3 + ["category"] * 2 + ["number"]
    assert list(actual.loc["x", "histogram"]) == np.histogram(frame["x"], 16)[0].tolist()
    assert list(actual.loc["group", "histogram"]) == frame["group"].value_counts().tolist()
    assert [sum(counts) for counts in actual["histogram"]] == frame.count().tolist()


def test_association_with_numeric_column_matches_spearman_and_kruskal():
    frame = generate_table()
    actual = compute_profile(frame).table.set_index("column")["strength"]
    for name in ("x", "tied", "flag"):
        expected = stats.spearmanr(frame[name].astype(float), frame["y"], nan_policy="omit").statistic
        assert actual[name] == pytest.approx(abs(expected))
    kruskal = stats.kruskal(*(values for _, values in frame.groupby("group")["y"])).statistic
    assert actual["group"] == pytest.approx(adjust_association(kruskal / 299, 300, 3))
    assert compute_profile(frame, "group").table.set_index("column")["strength"]["y"] == pytest.approx(actual["group"])


def test_association_between_categories_matches_cramers_v():
    frame = generate_table()
    cramer = stats.contingency.association(pd.crosstab(frame["group"], frame["flag"]))
    actual = compute_profile(frame, "flag").table.set_index("column")["strength"]
    assert actual["group"] == pytest.approx(adjust_association(cramer**2, 300, 3))


def test_association_is_low_for_high_cardinality_noise():
    frame = generate_table().assign(noise=(np.arange(300) % 50).astype(str), name=np.arange(300).astype(str), same=1)
    actual = compute_profile(frame).table.set_index("column")["strength"]
    assert actual["noise"] < 0.25
    assert actual[["name", "same", "y"]].isna().all()


def test_sampled_association_approximates_full_spearman():
    frame = generate_table(80_000)[["x", "y"]].sort_values("y")
    assert compute_profile(frame).table["strength"][0] == pytest.approx(frame.corr("spearman").iloc[0, 1], abs=0.01)


def test_cached_profile_matches_uncached_after_setting_change():
    frame = generate_table()
    study = fs.prepare(frame, "y")
    for options in (
        {},
        {"missing": "zero"},
        {"missing_codes": [0]},
        {"categorical": ["tied"]},
        {"target": "group"},
        {"filters": [{"column": "x", "low": 0}]},
        {"derived": [("x", "*", "tied")]},
    ):
        cached_profile = profile_table(create_profiler(study.replace(**options)))
        pd.testing.assert_frame_equal(cached_profile.table, compute_profile(frame, **options).table)


def test_profile_is_available_without_target():
    actual = profile_table(ColumnProfiler(Source(generate_table()), PrepareSettings()))
    assert actual.summary == "The table has 300 rows and 6 columns."
    assert actual.table["role"].tolist() == ["set aside"] + ["use"] * 5
    assert actual.set_aside_labels == {"id": fs.prepare(generate_table(), "y").set_aside_reasons["id"].label}


@pytest.mark.parametrize("name", ["id", "tied"])
@pytest.mark.parametrize("previous_role", ROLES[:5])
@pytest.mark.parametrize("role", ROLES[:5])
def test_assign_role_supports_every_transition(name, previous_role, role):
    study = fs.prepare(generate_table(), "y", pool_rare=False)
    for step in (previous_role, role):
        study = study.replace(**dict(assign_role(create_profiler(study), study.settings, name, step)))
    expected = "exclude" if (name, role) == ("tied", "set aside") else role
    assert profile_table(create_profiler(study)).table.set_index("column")["role"][name] == expected
    assert (name in study.features) == (role not in ("exclude", "set aside"))


def test_assign_role_includes_column_made_constant_by_dropped_rows():
    frame = generate_table().assign(lone=["a"] * 299 + ["b"], incomplete=[*range(299, 0, -1), None])
    study = fs.prepare(frame, "y", missing={"incomplete": "drop"})
    assert assign_role(create_profiler(study), study.settings, "lone", "use").include == ("lone",)


def test_assign_role_changes_target_and_rejects_its_exclusion():
    study = fs.prepare(generate_table(), "y", lock=["tied"])
    study = study.replace(**dict(assign_role(create_profiler(study), study.settings, "tied", "target")))
    assert (study.target.name, study.locked) == ("tied", [])
    assert assign_role(create_profiler(study), study.settings, "tied", "treat as categorical").categorical == ("tied",)
    with pytest.raises(fs.InputError, match="Choose another target first"):
        assign_role(create_profiler(study), study.settings, "tied", "exclude")


@pytest.mark.parametrize("missing_fraction", [0, 0.3])
def test_correlations_match_pandas(missing_fraction):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6))).add_prefix("x")
    frame = frame.mask(rng.random(frame.shape) < missing_fraction)
    expected = frame.corr()
    frame = frame.assign(x0=frame["x0"] + 1e8, x1=frame["x1"] * 1e200, same=1, word="a")
    actual = compute_correlations(ColumnProfiler(Source(frame), PrepareSettings()), list(frame))
    matrix = actual.get_clustered_matrix(6)
    np.testing.assert_allclose(matrix, expected.loc[matrix.index, matrix.columns], atol=1e-6)
    magnitudes = np.sort(np.abs(expected.to_numpy()[np.triu_indices(6, 1)]))[::-1]
    np.testing.assert_allclose(actual.pairs["correlation"].abs(), magnitudes, atol=1e-6)


def test_clustered_matrix_groups_correlated_columns():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(np.tile(rng.normal(size=(99, 3)), 3) + 0.1 * rng.normal(size=(99, 9)))
    names = (
        compute_correlations(ColumnProfiler(Source(frame), PrepareSettings()), list("012345678"))
        .get_clustered_matrix(9)
        .columns
    )
    assert np.count_nonzero(np.diff([int(name) % 3 for name in names])) == 2
