"""Edge cases, resource limits, caching and argument validation of the comparison."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import featsel_core as fs
from benchmarks.dependent_tables import PLANTED_FEATURE, PLANTED_SLOPE, SCENARIOS
from featsel_core.comparison.evaluation import cross_validate_methods
from featsel_core.comparison.user_selection import score_user_selection
from featsel_core.model_selection.subsampling import sample_rows
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.settings import DEFAULTS, CompareSettings
from featsel_core.study.design import Design


def make_frame(n_rows=200, n_columns=5, noise=1.0):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    return frame.assign(y=2 * frame["x0"] - frame["x1"] + noise * rng.normal(size=n_rows))


def binarize_target(frame, positive_fraction=0.5):
    return frame.assign(y=(frame["y"] > frame["y"].quantile(1 - positive_fraction)).astype(int))


def test_compare_without_signal_recommends_nothing():
    result = fs.compare(fs.prepare(make_frame(noise=1e4), "y"))
    assert (result.has_signal, result.winner, result.recommended) == (False, None, [])
    assert result.summary.startswith("Nothing is recommended")


def test_compare_includes_locked_variables_in_every_candidate():
    result = fs.compare(fs.prepare(make_frame(), "y", lock=["x4"]))
    assert all(item.selected[0] == "x4" for item in result.candidates.values())
    assert result.recommended == ["x4", "x0", "x1"]
    assert np.isnan(result.stability["x4"])
    assert "not locked" in result.resamples.summary
    assert fs.compare(fs.prepare(make_frame(noise=1e4), "y", lock=["x4"])).recommended == ["x4"]


def test_compare_with_all_variables_locked_gives_equal_candidates():
    result = fs.compare(fs.prepare(make_frame(n_columns=2), "y", lock=["x0", "x1"]))
    assert result.agreement.to_numpy().all()
    assert np.ptp(result.scores["score"]) < 1e-12


def test_compare_with_more_columns_than_rows_omits_full_models():
    result = fs.compare(fs.prepare(make_frame(30, 60, noise=0.1), "y"))
    assert set(result.left_out) == {"backward", "all"}
    assert result.recommended == ["x0", "x1"]
    assert {"k-best", "forward", "stepwise", "separation", "lasso", "nonlinear", "none"} <= set(result.agreement)


@pytest.mark.parametrize("scale", [1, 1e-120, 1e120])
def test_compare_finds_exact_fit_among_collinear_and_constant_columns(scale):
    frame = make_frame(noise=0) * scale
    frame = frame.assign(copy=frame["x0"], total=frame["x2"] + frame["x3"], constant=0.1)
    result = fs.compare(fs.prepare(frame, "y", include=["constant"]))
    assert result.recommended == ["x0", "x1"]
    assert result.candidates[result.winner].score == pytest.approx(1)
    assert result.left_out == {}


def test_compare_requires_minimum_row_count():
    result = fs.compare(fs.prepare(make_frame(10, 3, noise=0.1), "y"))
    assert result.recommended == ["x0", "x1"]
    assert 0.9 < result.scores.loc["all", "score"] < 1
    with pytest.raises(fs.InputError, match="at least 8 rows"):
        fs.compare(fs.prepare(make_frame(7), "y"))


def test_compare_skips_empty_and_single_class_folds():
    assert fs.compare(fs.prepare(binarize_target(make_frame(), 0.015), "y")).fold_count == 3
    with pytest.raises(fs.InputError, match="fewer than two"):
        fs.compare(fs.prepare(binarize_target(make_frame(), 0.005), "y"))
    frame = make_frame().assign(day=pd.date_range("2020", periods=200))
    frame.loc[:39, "x2"] = np.nan
    result = fs.compare(fs.prepare(frame, "y", missing="drop"))
    assert (result.fold_count, result.recommended) == (4, ["x0", "x1"])
    assert any("4 folds of 5" in note for note in result.notes)


def test_subsample_above_cell_limit_keeps_minority_class():
    limits = ResourceLimits(max_comparison_rows=10_000)
    study = fs.prepare(binarize_target(make_frame(20_000, noise=0.5), 0.002), "y")
    sample = sample_rows(study.complete, 10_000, 1e9, 5)
    assert (sample.n_rows, sample.response.values.sum()) == (10_000, 40)
    result = cross_validate_methods(study, progress=ExecutionContext(limits=limits))
    assert result.recommended == ["x0", "x1"]
    assert any("random 10,000" in note for note in result.notes)


def test_compare_above_work_limits_reports_omitted_work():
    context = ExecutionContext(limits=ResourceLimits(max_fold_work=3e4, max_stability_work=1e7))
    result = fs.compare(fs.prepare(make_frame(n_columns=30), "y"), progress=context)
    assert "too long" in result.left_out["backward"]
    assert 10 <= len(result.resamples.support) < 100
    assert result.resamples.notes[0].startswith(f"Stopped after {len(result.resamples.support)} of ")


def test_compare_with_multiclass_target_scores_one_versus_rest():
    frame = make_frame(600)
    frame["y"] = np.where(frame["x0"] > 0.3, "a", np.where(frame["x1"] > 0, "b", "c"))
    result = cross_validate_methods(fs.prepare(frame, "y", positive_class="a"))
    assert result.candidates["separation"].selected == ("x0",)
    assert result.recommended == list(result.leaks) == ["x0"]
    assert "separate the classes" in result.left_out["backward"]


def test_leakage_detection_flags_leaks_but_not_chance_separation():
    frame = make_frame()
    frame = frame.assign(twice=2 * frame["y"], curved=np.exp(frame["y"] / 2))
    assert list(cross_validate_methods(fs.prepare(frame, "y")).leaks) == ["twice", "curved"]
    frame = binarize_target(make_frame())
    assert list(
        cross_validate_methods(fs.prepare(frame.assign(label=frame["y"].map({0: "n", 1: "y"})), "y")).leaks
    ) == ["label"]
    frame = binarize_target(make_frame(), 0.01)
    assert cross_validate_methods(fs.prepare(frame.assign(spurious=frame["y"] * 9 + frame["x4"]), "y")).leaks == {}


def test_permutation_test_with_outlier_detects_signal():
    frame = make_frame(n_columns=2).drop(columns="x1")
    frame.loc[frame["y"].abs().idxmin(), "x0"] = 1e6
    assert cross_validate_methods(fs.prepare(frame, "y")).has_signal


def test_permutation_test_on_ordered_rows_detects_weekly_pattern():
    days = pd.date_range("2020", periods=280)
    frame = make_frame(280).assign(day=days, weekday=days.day_name())
    frame["y"] = frame.pop("x4") + 3 * (days.day_of_week > 4)
    assert cross_validate_methods(fs.prepare(frame, "y")).recommended == ["weekday"]


def test_stability_groups_correlated_substitutes():
    frame = make_frame(400)
    frame["duplicate"], frame["x0"] = frame["x0"] + 0.02 * frame["x4"], frame["x0"] - 0.02 * frame.pop("x4")
    result = fs.compare(fs.prepare(frame, "y"))
    assert result.resamples.groups == {("x0", "duplicate"): 1}
    assert result.stability["x1"] == 1
    assert result.stability["x2"] < 0.2


def test_columns_to_keep_with_user_selection_skips_comparison():
    study = fs.prepare(make_frame(), "y", lock=["x4"], exclude=["x2"])
    settings = DEFAULTS.replace(compare=CompareSettings(own=["x3", "x2"], hand_on="own"))
    assert fs.columns_to_keep(study, settings) == ["x4", "x3"]
    assert not study.complete.cache.get_values("compare recommendation")
    assert "“x2”" in score_user_selection(study, settings).notes[1]
    assert fs.columns_to_keep(study) == ["x4", "x0", "x1"]
    assert study.complete.cache.get_values("compare recommendation")


def test_compare_with_changed_settings_reuses_cached_factors(monkeypatch):
    study = fs.prepare(make_frame(), "y")
    before = fs.compare(study).candidates
    monkeypatch.setattr(Design, "build_block", None)
    settings = DEFAULTS.replace(
        stepwise=DEFAULTS.stepwise.replace(alpha_enter=0.9, alpha_remove=0.9),
        separation=DEFAULTS.separation.replace(threshold=0.1),
        compare=CompareSettings(own=["x1"]),
    )
    after = fs.compare(study, settings)
    assert after.candidates["lasso"] is before["lasso"]
    assert len(after.candidates["forward"].selected) > len(before["forward"].selected)


def test_compare_after_excluding_column_matches_new_study():
    study = fs.prepare(make_frame(), "y")
    assert fs.compare(study).candidates
    shared, fresh = fs.compare(study.replace(exclude=["x0"])), fs.compare(fs.prepare(make_frame(), "y", exclude=["x0"]))
    pd.testing.assert_frame_equal(shared.scores, fresh.scores)
    pd.testing.assert_series_equal(shared.stability, fresh.stability)


def test_compare_progress_is_monotonic_and_cancellable():
    def raise_to_cancel(fraction, message):
        if fraction > 0.3:
            raise KeyboardInterrupt

    study, fractions = fs.prepare(make_frame(), "y"), []
    with pytest.raises(KeyboardInterrupt):
        fs.compare(study, progress=raise_to_cancel)
    assert fs.compare(study, progress=lambda fraction, _: fractions.append(fraction)).left_out == {}
    assert fractions == sorted(fractions) and fractions[-1] > 0.9


def test_recommendation_on_ames_is_smaller_than_stepwise(reference_data):
    study = fs.prepare(fs.read_table(reference_data / "data" / "ames_kaggle_train.csv").frame, "SalePrice")
    result = fs.compare(study)
    assert len(result.shortlist) <= 10 < len(result.recommended) < len(fs.stepwise(study).selected)
    assert result.best_candidate.skill - result.recommended_cost > 0.8
    assert result.leaks == {}


def test_recommendation_on_seasonal_table_predicts_better_than_mean(reference_data):
    frame = fs.read_table(reference_data / "data" / "SeoulBikeData.csv").frame
    result = fs.compare(fs.prepare(frame, "Rented Bike Count"))
    assert len(result.recommended) >= 4
    assert result.best_candidate.skill - result.recommended_cost > 0.4


def test_signal_that_does_not_beat_mean_recommends_nothing():
    frame = make_frame(noise=0.1).assign(time=np.arange(200) * 2.0)
    frame["y"] += np.repeat([9, -9, 9, -9, 9], 40)
    result = fs.compare(fs.prepare(frame, "y", order_by="time", exclude=["time"]))
    assert (result.has_signal, result.recommended, result.shortlist) == (True, [], [])
    assert "better than its mean" in result.summary


def test_recommendation_finds_curve_and_xor_by_nonlinear_model():
    frame = make_frame(600, 20)
    for target, expected in (frame["x3"] ** 2 + frame["x19"], ["x3"]), ((frame["x3"] * frame["x7"] > 0), ["x3", "x7"]):
        result = fs.compare(fs.prepare(frame.drop(columns="x19").assign(y=target), "y"))
        assert sorted(result.recommended) == expected
        assert result.scores.loc[result.winner, "model"] == "nonlinear"
        assert result.resamples.rule.startswith("nonlinear selection")
        assert result.stability[expected].min() > 0.9


def test_perfect_auc_does_not_lengthen_recommendation():
    result = fs.compare(fs.prepare(binarize_target(make_frame(300, 15, noise=0.01)), "y"))
    assert result.recommended == ["x0", "x1"]


def test_summary_names_locked_variable_as_locked():
    assert "with the locked “x4”" in fs.compare(fs.prepare(make_frame(), "y", lock=["x4"])).summary


@pytest.mark.parametrize("parts", [["x0", "x1"], ["x0", "x1", "x2"]])
def test_sum_of_columns_is_joint_leak(parts):
    frame = make_frame()
    result = fs.compare(fs.prepare(frame.assign(y=frame[parts] @ [1, 0.7, 0.05][: len(parts)]), "y"))
    assert sorted(result.leaks) == parts
    assert "together" in result.notes[0]


def test_many_classes_keep_column_that_separates_only_two_of_them():
    frame = make_frame(600)
    frame["y"] = np.where(frame["x0"] > 0, "a", np.where(frame["x1"] + frame.pop("x4") / 2 > 0, "b", "c"))
    result = fs.compare(fs.prepare(frame, "y"))
    assert (sorted(result.recommended), result.leaks, result.score_name) == (["x0", "x1"], {}, "Brier skill")


def test_iris_has_no_leak():
    assert fs.compare(fs.prepare(load_iris(as_frame=True).frame, "target", target_type="classes")).leaks == {}


@pytest.mark.parametrize("function", [fs.compare, fs.columns_to_keep])
def test_public_call_with_wrong_argument_type_raises_input_error(function):
    study = fs.prepare(make_frame(), "y")
    with pytest.raises(fs.InputError, match="DataFrame"):
        function(make_frame())
    for settings in ({"a": 1}, None, DEFAULTS.stepwise):
        with pytest.raises(fs.InputError, match=f"settings must be .* got {type(settings).__name__}"):
            function(study, settings)
    with pytest.raises(fs.InputError, match="progress must be"):
        function(study, progress=True)


def test_public_calls_accept_progress_none():
    study = fs.prepare(make_frame(), "y")
    assert fs.compare(study, progress=None).recommended == fs.columns_to_keep(study, progress=None) == ["x0", "x1"]


@pytest.mark.parametrize("target_type", ["numeric", "classes"])
def test_comparison_is_invariant_to_thread_count(target_type, monkeypatch):
    monkeypatch.setattr("featsel_core.model_selection.cross_validation.MIN_PARALLEL_CELLS", 0)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 6))).add_prefix("x")
    frame["y"] = frame.pop("x5") + frame["x0"] + frame["x1"] * frame["x2"]
    frame["y"] = frame["y"] > 0 if target_type == "classes" else frame["y"]
    results = []
    for worker_count in (1, 3):
        monkeypatch.setattr("featsel_core.runtime.context.get_worker_count", lambda count=worker_count: count)
        result = fs.compare(fs.prepare(frame, "y"))
        results.append([result.scores, result.stability, result.chance.runs])
    assert all(serial.equals(parallel) for serial, parallel in zip(*results, strict=True))


def test_unrelated_walks_seldom_join_true_effect():
    studies = (SCENARIOS["Walks plus noise, date"].prepare_study("numeric", seed, PLANTED_SLOPE) for seed in range(12))
    assert sum(fs.compare(study).recommended == [PLANTED_FEATURE] for study in studies) >= 9


@pytest.mark.parametrize("seed", [6, 36])
def test_shared_shocks_of_parallel_series_are_no_signal(seed):
    assert not fs.compare(SCENARIOS["4 stores × 100 weeks"].prepare_study("numeric", seed)).has_signal
