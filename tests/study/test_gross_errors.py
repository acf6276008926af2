import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.base.diagnostics import format_diagnostic
from featsel_core.study.gross_errors import find_gross_errors
from featsel_core.study.variables import Numeric


def create_frame(seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(40, 6, (400, 4)), columns=["a", "b", "c", "d"])
    return frame.assign(y=frame["a"] + frame["b"] + rng.normal(0, 4, 400))


def find_errors_by_definition(values):
    distances = np.abs(values - np.nanmedian(values))
    ordered = sorted(distances[distances > 0], reverse=True)
    for count in range(max(2, int(0.005 * np.isfinite(values).sum())), 0, -1):
        if len(ordered) >= count + 21 and ordered[count - 1] > 10 * ordered[count]:
            tail_index = np.mean(np.log(np.array(ordered[count : count + 20]) / ordered[count + 20]))
            if count * np.log(ordered[count - 1] / ordered[count]) > 10 * tail_index:
                return np.flatnonzero(distances >= ordered[count - 1]).tolist()
    return []


def test_detection_matches_direct_definition():
    rng, detection_count = np.random.default_rng(0), 0
    for trial in range(600):
        size = rng.choice([10, 22, 23, 60, 401, 1500])
        values = [rng.normal(5, 1, size), rng.pareto(1.5, size), 1.0 * rng.poisson(0.2, size)][trial % 3]
        values = np.sort(values) if trial % 5 == 0 else values
        values[rng.choice(size, rng.integers(5))] *= rng.choice([8, 30, 1000, -1000])
        values[rng.random(size) < rng.choice([0, 0.2])] = np.nan
        indices = find_gross_errors(Numeric.from_values("x", values))
        assert ([] if indices is None else indices.tolist()) == find_errors_by_definition(values)
        detection_count += indices is not None
    assert 40 < detection_count < 300


@pytest.mark.parametrize("name", ["a", "y"])
def test_mistyped_cell_gives_result_of_table_without_its_row(name):
    frame = create_frame().set_axis(np.arange(400) + 1000)
    frame.loc[1017, name] = 41_250
    study, expected = fs.prepare(frame, "y"), fs.prepare(frame.drop(1017), "y")
    pd.testing.assert_frame_equal(fs.stepwise(study).steps, fs.stepwise(expected).steps)
    [diagnostic] = [diagnostic for diagnostic in study.diagnostics if diagnostic.code == "gross_errors_masked"]
    assert diagnostic.columns == (name,)
    assert "41,250 in row 1017" in format_diagnostic(diagnostic)
    assert "41,250" not in format_diagnostic(diagnostic, redact=True)
    assert study.cleaning_summary == "Cleaning read 1 gross error as missing and dropped 1 row."
    kept = study.replace(outliers="keep")
    assert (kept.n_rows, kept.notes, kept.cleaning_summary) == (400, [], "")
    assert kept.test_rows.drop(1017, errors="ignore").equals(study.test_rows)


def test_zero_policy_does_not_apply_to_gross_error():
    frame = create_frame()
    frame.loc[[0, 1], "a"] = [np.nan, 40_000]
    values = fs.prepare(frame, "y", missing="zero").complete.get_variable("a").values
    assert values[:2] == pytest.approx([0, 40], abs=1)


def test_codes_rare_flags_and_large_exposures_are_not_errors():
    frame = create_frame().assign(code=[*range(21)] * 19 + [9_999], flag=[0] * 399 + [1_000])
    frame["events"] = np.round(frame["y"])
    frame.loc[5, ["events", "a"]] *= 1_000
    study = fs.prepare(frame, "events", target_type="count", exposure="a", categorical=["code"], group_by=False)
    assert (study.n_rows, study.cell_changes) == (400, [])


def test_gross_errors_confined_to_rare_class_are_reported_as_informative():
    frame = pd.concat([create_frame(seed) for seed in range(5)], ignore_index=True).assign(y=0)
    frame.loc[::250, "y"] = 1
    frame.loc[::250, "a"] *= 1_000
    study = fs.prepare(frame, "y")
    assert (study.n_rows, study.informative_missing) == (2_000, ["a"])
    indicator = study.replace(missing_indicators=["a"]).complete.get_variable("a (missing)")
    np.testing.assert_array_equal(indicator.codes, frame["y"])


def test_heavy_tailed_public_columns_are_unchanged(reference_data):
    frame = pd.read_csv(reference_data / "data" / "creditcard_sample.csv")
    assert fs.prepare(frame, "Class").cell_changes == fs.prepare(frame, "Amount").cell_changes == []
