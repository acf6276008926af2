import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.base.diagnostics import format_diagnostic


def create_frame(n_rows=200, n_missing=0):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.gamma(2, size=n_rows), "b": rng.normal(size=n_rows)})
    frame.loc[: n_missing - 1, "a"] = np.nan
    return frame.assign(group=rng.choice(list("pqr"), n_rows), y=rng.lognormal(size=n_rows))


def get_values(study, name):
    return study.complete.get_variable(name).values


def get_labels(study, name):
    variable = study.complete.get_variable(name)
    return pd.Series(np.array(variable.levels)[variable.codes])


def test_missing_auto_drops_up_to_5_percent_of_rows_else_fills():
    dropped_study = fs.prepare(create_frame(n_missing=10), "y")
    assert (dropped_study.n_rows, dropped_study.notes) == (190, ["Dropped 10 rows with a missing value in “a”."])
    assert dropped_study.observed.get_variable("a").n_missing == 10
    assert dropped_study.replace(exclude=["a"]).n_rows == 200
    frame = create_frame(n_missing=11)
    filled_study = fs.prepare(frame, "y")
    np.testing.assert_allclose(get_values(filled_study, "a"), frame["a"].fillna(frame["a"].mean()))
    assert filled_study.notes[0].startswith("Filled 11 missing values of “a” with the mean")


@pytest.mark.parametrize("policy", ["drop", "mean", "median", "zero"])
@pytest.mark.parametrize("by_column", [False, True])
def test_missing_policy_matches_pandas(policy, by_column):
    frame = create_frame(n_missing=30)
    a = frame["a"]
    expected = a.dropna() if policy == "drop" else a.fillna(0 if policy == "zero" else a.agg(policy))
    study = fs.prepare(frame.fillna(np.inf), "y", missing={"a": policy} if by_column else policy)
    for view in (study.complete, study.observed):
        np.testing.assert_allclose(view.get_variable("a").values, expected)


def test_mostly_missing_column_is_set_aside_until_policy_is_given():
    study = fs.prepare(create_frame(n_missing=150), "y", missing="drop")
    assert (study.n_rows, list(study.set_aside)) == (200, ["a"])
    assert (get_values(study.replace(missing_by_column={"a": "zero"}), "a") == 0).sum() == 150


def test_missing_text_becomes_level_unless_column_policy_is_drop():
    frame = create_frame()
    frame.loc[:19, "group"] = None
    assert (get_labels(fs.prepare(frame, "y", missing="drop"), "group") == "(missing)").sum() == 20
    assert fs.prepare(frame, "y", missing={"group": "drop"}).n_rows == 180


@pytest.mark.parametrize("codes", [-200, [-200], {"a": -200, "y": [-200], "group": [-200]}])
def test_missing_codes_are_equivalent_to_nan(codes):
    frame = create_frame(n_missing=30)
    frame.loc[50:59, "y"] = np.nan
    frame.loc[70:89, "group"] = None
    with_nan = fs.prepare(frame, "y")
    with_codes = fs.prepare(frame.fillna({"a": -200, "y": -200, "group": "-200"}), "y", missing_codes=codes)
    assert with_codes.n_rows == with_nan.n_rows == 190
    np.testing.assert_array_equal(get_values(with_codes, "a"), get_values(with_nan, "a"))
    assert get_labels(with_codes, "group").equals(get_labels(with_nan, "group"))
    assert "Read -200 as missing in 30 rows of “a”." in with_codes.notes


@pytest.mark.parametrize(
    ("rare", "expected"),
    [
        ({"x": 10}, {"p": 1190, "q": 800, "x": 10}),
        ({"x": 9}, {"p": 1200, "q": 800}),
        ({"x": 5, "z": 5}, {"p": 1190, "q": 800, "(other)": 10}),
        ({"x": 5, None: 5}, {"p": 1190, "q": 800, "(other)": 10}),
        ({"x": 5, "z": 5, "(other)": 20}, {"p": 1170, "q": 800, "(other)": 30}),
    ],
)
def test_pool_rare_merges_rare_levels(rare, expected):
    counts = {"p": 1200 - sum(rare.values()), "q": 800, **rare}
    frame = create_frame(2000).assign(group=[level for level, count in counts.items() for _ in range(count)])
    study = fs.prepare(frame, "y")
    assert get_labels(study, "group").value_counts().to_dict() == expected
    assert get_labels(study.replace(pool_rare=False), "group").nunique() == len(counts)


def test_pool_rare_keeps_level_with_1_percent_of_rows():
    study = fs.prepare(create_frame().assign(group=["p"] * 100 + ["q"] * 97 + ["r"] * 2 + ["s"]), "y")
    assert get_labels(study, "group").value_counts().to_dict() == {"p": 101, "q": 97, "r": 2}


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"no": 1992, "yes": 8}, {"no": 1992, "yes": 8}),
        ({None: 1992, "yes": 8}, {"(missing)": 1992, "yes": 8}),
        ({"no": 1900, "yes": 8, None: 92}, {"no": 1900, "yes": 8, "(missing)": 92}),
        ({"no": 1000, "yes": 999, None: 1}, {"no": 1001, "yes": 999}),
        ({"no": 1991, "yes": 8, None: 1}, {"no": 1992, "yes": 8}),
        ({"none": 1992, "mild": 4, "severe": 4}, {"none": 1992, "(other)": 8}),
    ],
)
def test_pool_rare_never_makes_a_column_constant(counts, expected):
    frame = create_frame(2000).assign(flag=[level for level, count in counts.items() for _ in range(count)])
    frame["y"] = frame["b"] + np.random.default_rng(1).normal(size=2000)
    frame.loc[get_labels(fs.prepare(frame, "y"), "flag") == list(expected)[1], "y"] += 4
    study = fs.prepare(frame, "y")
    assert get_labels(study, "flag").value_counts().to_dict() == expected
    assert "flag" in fs.stepwise(study).selected


def test_outlier_policy_applies_at_tukey_fences():
    frame = create_frame().assign(flag=[0] * 195 + [1] * 5)
    frame.loc[[3, 4], "b"] = [50, -50]
    frame.loc[5, "y"] = 1e6
    low, high = frame["b"].quantile([0.25, 0.75])
    fences = low - 4 * (high - low), high + 4 * (high - low)
    study = fs.prepare(frame, "y", exclude=["a"], outliers="keep", outlier_fence=4)
    np.testing.assert_array_equal(get_values(study, "b"), frame["b"])
    clipped = study.replace(outliers="clip")
    np.testing.assert_allclose(get_values(clipped, "b"), frame["b"].clip(*fences))
    assert (get_values(clipped, "flag").sum(), clipped.complete.response.values.max()) == (5, 1e6)
    assert study.replace(outliers="drop").complete.index.equals(frame.index.drop([3, 4]))


@pytest.mark.parametrize(
    ("rule", "query"),
    [
        ({"column": "group", "values": ["p", "r"]}, "group != 'q'"),
        ({"column": "group", "values": "p"}, "group == 'p'"),
        ({"column": "a", "low": 1, "high": 3}, "1 <= a <= 3"),
        ({"column": "code", "values": [1, "2.0"]}, "code in [1, 2]"),
        ({"column": "y", "high": 2}, "y <= 2"),
        ({"column": "time", "low": "2024-02-01", "high": "2024-02-10"}, "'2024-02-01' <= time < '2024-02-11'"),
        ({"column": "time", "high": "2024-01"}, "time < '2024-02-01'"),
        ({"column": "time", "high": pd.Timestamp("2024-01-09")}, "time <= '2024-01-09'"),
        ({"column": "time", "values": pd.date_range("2024-01-01", periods=4, freq="6h")}, "time < '2024-01-02'"),
    ],
)
def test_filters_match_pandas_query(rule, query):
    frame = create_frame(n_missing=20).assign(
        code=np.arange(200) % 4, time=pd.date_range("2024-01-01", periods=200, freq="6h")
    )
    study = fs.prepare(frame, "y", filters=[rule], missing="mean")
    assert study.complete.index.equals(frame.query(query).index)
    assert sum(study.dropped_row_counts.values()) == 200 - study.n_rows


def test_log_target_uses_log1p_only_if_target_has_zero():
    frame = create_frame()
    np.testing.assert_allclose(fs.prepare(frame, "y", log_target=True).complete.response.values, np.log(frame["y"]))
    frame.loc[0, "y"] = 0
    study = fs.prepare(frame, "y", log_target=True)
    assert study.target.label == "log(1 + y)"
    np.testing.assert_allclose(study.complete.response.values, np.log1p(frame["y"]))


def test_date_parts_use_local_time():
    time = pd.Series(pd.date_range("2023-11-01", periods=200, freq="23h", tz="America/New_York"))
    study = fs.prepare(create_frame().assign(time=time), "y", date_parts=["time"], pool_rare=False)
    assert get_values(study, "time (year)").tolist() == time.dt.year.tolist()
    assert get_labels(study, "time (month)").tolist() == time.dt.strftime("%b").tolist()
    assert get_labels(study, "time (hour)").astype(int).tolist() == time.dt.hour.tolist()


def test_derived_ratio_is_missing_for_zero_denominator():
    frame = create_frame()
    frame.loc[:2, "b"] = 0
    study = fs.prepare(frame, "y", derived=[("a", "/", "b")])
    np.testing.assert_array_equal(get_values(study, "a ÷ b"), (frame["a"] / frame["b"])[3:])


def test_categorical_numeric_column_has_levels_in_numeric_order():
    study = fs.prepare(create_frame().assign(code=[10, 9, 2.5, np.nan] * 50), "y", categorical=["code"])
    assert study.complete.get_variable("code").levels == ("2.5", "9", "10", "(missing)")


def test_diagnostics_have_code_and_columns_for_each_cleaning_step():
    frame = create_frame(n_missing=30).assign(time=pd.date_range("2024-01-01", periods=200))
    frame.loc[[3, 4], "b"] = [50, -200]
    frame.loc[:19, "group"] = None
    frame.loc[199, "y"] = np.nan
    study = fs.prepare(frame, "y", missing_codes=[-200], outliers="clip", outlier_fence=9, log_target=True)
    assert [(diagnostic.code, diagnostic.columns) for diagnostic in study.diagnostics] == [
        ("rows_dropped", ()),
        ("missing_codes_masked", ("b",)),
        ("outliers_clipped", ("b",)),
        ("missing_values_filled", ("a",)),
        ("missing_values_filled", ("b",)),
        ("missing_level_added", ("group",)),
        ("target_transformed", ("y",)),
        ("rows_ordered", ("time",)),
    ]


def test_diagnostics_merge_step_that_affects_many_columns():
    frame = create_frame(n_missing=30)
    frame = frame.assign(**{f"x{index}": frame["a"] + index for index in range(8)})
    [diagnostic] = fs.prepare(frame, "y").diagnostics
    assert len(diagnostic.columns) == 9
    assert format_diagnostic(diagnostic).startswith("Filled missing values by regression in 9 columns: “a”, “x0”")


@pytest.mark.parametrize("name", ["group", "a” into “b”: c"])
def test_redacted_pooling_diagnostic_omits_rare_levels(name):
    frame = create_frame(400).drop(columns="group").assign(**{name: ["p"] * 200 + ["q"] * 199 + ["private”: level"]})
    study = fs.prepare(frame, "y")
    [diagnostic] = study.diagnostics
    assert study.notes == [f"Pooled 1 rare level of “{name}” into “p”: “private”: level”."]
    assert format_diagnostic(diagnostic, redact=True) == f"Pooled 1 rare level of “{name}” into “p”: “…”."
