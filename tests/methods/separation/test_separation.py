import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.methods.separation import chance_level, run
from featsel_core.methods.separation.run import compute_separation
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from tests.methods.separation.support import SCALES, compute_scipy_distance, make_mixed_table


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("fractions", [(0.5, 0.5), (0.98, 0.02), (0.1, 0.9), (0.6, 0.3, 0.08, 0.02)])
def test_distances_match_scipy(scale, fractions):
    frame = make_mixed_table(fractions)
    result = fs.separation(fs.prepare(frame, "y"), scale=scale).by_class
    assert result.shape == (6, 1 if len(fractions) == 2 else 4)
    for (name, level), distance in result.stack().items():
        assert distance == pytest.approx(
            compute_scipy_distance(frame[name], frame["y"] == int(level), scale), abs=1e-12
        )


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_separation_is_invariant_to_units(scale, factor):
    frame = make_mixed_table((0.5, 0.5))[["shifted", "y"]]
    unscaled, scaled = (
        fs.separation(fs.prepare(frame.assign(shifted=frame["shifted"] * multiplier), "y"), scale=scale)
        for multiplier in (1, factor)
    )
    assert scaled.distances.iloc[0] == pytest.approx(unscaled.distances.iloc[0])
    assert scaled.chance.iloc[0] == pytest.approx(unscaled.chance.iloc[0])


def test_categorical_distance_is_total_variation():
    frame = make_mixed_table((0.5, 0.5))
    frame = frame.assign(word=frame["flag"].astype(bool), level=frame["tied"].clip(-1, 2).astype(str))
    result = fs.separation(fs.prepare(frame, "y")).distances
    fractions = pd.crosstab(frame["level"], frame["y"], normalize="columns")
    assert result["level"] == pytest.approx((fractions[0] - fractions[1]).abs().sum() / 2)
    assert result["word"] == pytest.approx(result["flag"])


def test_selected_uses_settings_unless_overridden():
    rng = np.random.default_rng(0)
    y = np.arange(400) < 6
    frame = pd.DataFrame(rng.normal(size=(400, 20))).add_prefix("x").assign(real=y + rng.random(400), y=y)
    result = fs.separation(fs.prepare(frame, "y"), threshold=0.25)
    assert result.selected() == ["real"]
    assert result.selected(beat_chance=False) == list(result.distances.index[result.distances > 0.25])
    assert len(result.selected(beat_chance=False)) > 1
    assert result.selected(1) == []
    assert result.distances.is_monotonic_decreasing
    with pytest.raises(fs.InputError, match="threshold"):
        result.selected(-1)


def test_small_class_is_reported_and_selects_nothing():
    frame = make_mixed_table((0.5, 0.5)).astype({"y": str})
    frame.loc[:2, ["y", "skewed"]] = ["tiny", 1e9]
    result = fs.separation(fs.prepare(frame, "y", outliers="keep"), beat_chance=False)
    assert result.by_class.loc["skewed", "tiny"] == pytest.approx(1)
    assert "skewed" not in result.selected()
    assert "“y = tiny”" in result.notes[0]


@pytest.mark.parametrize(
    ("low", "high", "expected_label"),
    [(0, 0.3, "y ≥ 0.3"), (0.7, 1, "y > 0.7"), (0, 1, "y > 0.49"), (0.1, 0.1 + 1e-9, "y > 0.1")],
)
def test_cutoff_keeps_both_classes_with_heavy_ties(low, high, expected_label):
    x = np.arange(100) / 100
    study = fs.prepare(pd.DataFrame({"x": x, "y": np.append(x[:-1].clip(low, high), high - 1e-10)}), "y")
    result = fs.separation(study)
    assert result.classes.min() >= 10
    if high - low > 0.1:
        assert result.classes.index[1] == expected_label


def test_as_classes_controls_numeric_target_partition():
    study = fs.prepare(make_mixed_table((0.4, 0.3, 0.3)), "y")
    assert list(fs.separation(study).classes.index) == ["0", "1", "2"]
    assert list(fs.separation(study, as_classes=False, quantile=0.2).classes.index) == ["y ≤ 0", "y > 0"]
    with pytest.raises(fs.InputError, match="too many different values"):
        fs.separation(study.replace(target="wider"), as_classes=True)


def test_row_subset_matches_separate_table():
    frame = make_mixed_table((0.5, 0.5))
    study, row_mask = fs.prepare(frame, "shifted"), (frame["shifted"] > 0).to_numpy()
    subset_result, subset_study = (
        compute_separation(study.observed.select_rows(row_mask), study.features),
        fs.prepare(frame[row_mask], "shifted"),
    )
    pd.testing.assert_frame_equal(subset_result.table, fs.separation(subset_study).table)


@pytest.mark.parametrize("scale", SCALES)
def test_degenerate_columns_are_not_selected(scale):
    frame = make_mixed_table((0.5, 0.5))
    frame = frame.assign(same=1.0, word="a", empty=np.nan, one_sided=frame["shifted"].where(frame["y"] == 1))
    degenerate_names = ["same", "word", "empty", "one_sided"]
    result = fs.separation(fs.prepare(frame, "y", include=degenerate_names), scale=scale, threshold=0)
    assert not {*degenerate_names} & {*result.selected(), *result.selected(beat_chance=False)}
    assert "“one_sided”" in result.notes[0]


def test_exclusion_and_threshold_change_reuse_cache(monkeypatch):
    study = fs.prepare(make_mixed_table((0.5, 0.5)), "y")
    before = fs.separation(study, scale="std")
    monkeypatch.setattr(run, "measure_column", None)
    monkeypatch.setattr(chance_level, "simulate_null_tail", None)
    after = fs.separation(study.replace(exclude=["incomplete"]), scale="std", threshold=0.1)
    pd.testing.assert_series_equal(after.distances, before.distances.drop("incomplete"))
    assert (after.chance <= before.chance.drop("incomplete")).all()


def test_separation_handles_edge_case_files(reference_data):
    def run_separation(name):
        return fs.separation(
            fs.prepare(pd.read_csv(reference_data / "awkward" / "modelling" / name), "y", outliers="keep")
        )

    outlier = run_separation("outlier_hides_shift.csv")
    assert "shifted" in outlier.selected()
    assert {*outlier.selected(0)} == {"shifted", "wider"}
    assert run_separation("separated_classes.csv").distances["x3"] == pytest.approx(1)
    coded = run_separation("coded_classes.csv")
    assert coded.table.query("band == 'selected'")[["column", "class"]].to_numpy().tolist() == [["x3", "2"]]
    assert list(coded.classes.index) == ["1", "2", "3"]
    assert run_separation("ten_rows.csv").partition.is_binarized


@pytest.mark.parametrize(
    ("scale", "limit"), [("rank", "max_separation_cells"), ("class_minmax", "max_class_minmax_cells")]
)
def test_separation_rejects_input_above_cell_limit(scale, limit):
    study = fs.prepare(make_mixed_table((0.5, 0.5)), "y")
    with pytest.raises(fs.InputError, match="limit of 5,399") as error:
        fs.separation(study, scale, progress=ExecutionContext(limits=ResourceLimits(**{limit: 5399})))
    assert error.value.remedy == "Exclude columns or filter rows."
    context = ExecutionContext(limits=ResourceLimits(**{limit: 5400}))
    assert len(fs.separation(study, scale, progress=context).distances) == 6


@pytest.mark.parametrize(
    "parameter", ["study", "scale", "threshold", "beat_chance", "as_classes", "quantile", "progress"]
)
def test_separation_rejects_wrong_argument_type(parameter):
    arguments = {"study": fs.prepare(make_mixed_table((0.5, 0.5)), "y"), "progress": None}
    with pytest.raises(fs.InputError, match=f"(?i){parameter}"):
        fs.separation(**{**arguments, parameter: {"a": 1}})


@pytest.mark.parametrize("parameter", ["threshold", "beat_chance"])
def test_selected_rejects_wrong_argument_type(parameter):
    result = fs.separation(fs.prepare(make_mixed_table((0.5, 0.5)), "y"), progress=None)
    with pytest.raises(fs.InputError, match=parameter):
        result.selected(**{parameter: {"a": 1}})
