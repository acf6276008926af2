"""Against R's stored paths, NIST's certified values and edge-case files."""

import json

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs

DIRECTIONS = ["forward", "backward", "both"]


@pytest.mark.parametrize("case_index", range(18))
def test_path_matches_r(reference_data, case_index):
    cases = json.loads((reference_data / "reference" / "selection_paths.json").read_text())
    assert len(cases) == 18
    case = cases[case_index]
    frame = fs.read_table(reference_data / "data" / case["file"]).frame
    study = fs.prepare(frame, **{key: case[key] for key in fs.Settings().prepare.model_dump() if key in case})
    path = fs.stepwise(study, **{key: case[key] for key in fs.Settings().stepwise.model_dump() if key in case})

    assert study.n_rows == case["rows"]
    assert path.selected == case["selected"]
    expected = pd.DataFrame(case["steps"])
    tolerance = 1e-4 if case.get("logistic") else 1e-6
    pd.testing.assert_frame_equal(path.steps[expected.columns], expected, rtol=tolerance, atol=0)


@pytest.mark.parametrize(
    ("problem", "digits"), [("Longley", 10), ("Pontius", 10), ("Wampler1", 7), ("Wampler4", 7), ("Filip", 6)]
)
def test_coefficients_match_nist_certified_values(reference_data, problem, digits):
    lines = (reference_data / "data" / "nist" / f"{problem}.dat").read_text().splitlines()
    rows = [line.split() for line in lines[:60]]
    certified = np.array(
        [row[1:] for row in rows if len(row) == 3 and row[0][0] == "B" and row[0][1:].isdigit()], float
    )
    y, *columns = np.loadtxt(lines[60:]).T
    if len(columns) == 1:
        columns = [columns[0] ** power for power in range(1, len(certified))]
    frame = pd.DataFrame({f"x{i}": column for i, column in enumerate(columns)})

    table = fs.stepwise(fs.prepare(frame.assign(y=y), "y", lock=frame.columns)).coefficients

    np.testing.assert_allclose(table["estimate"], certified[:, 0], rtol=10.0**-digits)
    np.testing.assert_allclose(table["std_error"], certified[:, 1], rtol=10.0**-digits)


@pytest.fixture
def load_study(reference_data):
    return lambda name: fs.prepare(fs.read_table(reference_data / "awkward" / "modelling" / f"{name}.csv").frame, "y")


def test_underflowing_p_values_are_still_ranked(load_study):
    first = fs.stepwise(load_study("underflow")).steps.iloc[0]
    assert (first["variable"], first["p_value"]) == ("strongest", 0)
    assert -np.inf < first["log10_p"] < -308


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_noise_selects_nothing(load_study, direction):
    path = fs.stepwise(load_study("nothing_matters"), direction)
    assert path.selected == []
    assert "selects nothing" in path.summary
    assert list(path.coefficients.index) == ["(Intercept)"]


def test_wide_table_allows_forward_and_rejects_backward(load_study):
    study = load_study("more_columns_than_rows")
    assert fs.stepwise(study, "forward").selected == ["x7", "x17"]
    assert fs.stepwise(study, "forward", alpha_enter=1).steps["adj_r2"].max() <= 1
    with pytest.raises(fs.InputError, match="Go forward"):
        fs.stepwise(study, "backward")


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_redundant_columns_are_not_selected(load_study, direction):
    path = fs.stepwise(load_study("redundant"), direction)
    assert len({"x1", "x2", "total"} & set(path.selected)) <= 2
    assert "x3" in path.selected
    assert "copy" not in path.selected
    assert np.isfinite(path.coefficients["std_error"]).all()


def test_slope_is_accurate_under_large_offset(load_study):
    study = load_study("constant_and_offset")
    path = fs.stepwise(study)
    assert "same" in study.set_aside
    assert path.selected[0] == "x2"
    assert path.coefficients.loc["x2", "estimate"] == pytest.approx(3.20, abs=0.005)


@pytest.mark.parametrize("criterion", ["p", "aic", "bic"])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_stop_reason_reports_exact_fit(load_study, direction, criterion):
    path = fs.stepwise(load_study("exact_fit"), direction, criterion=criterion)
    assert sorted(path.selected) == ["x1", "x3"]
    assert "the fit is exact" in path.stop_reason


def test_ten_row_table_selects_true_predictors(load_study):
    assert sorted(fs.stepwise(load_study("ten_rows")).selected) == ["x1", "x3"]


def test_columns_with_special_characters_are_selected(load_study):
    study = load_study("odd_names")
    assert sorted(fs.stepwise(study).selected) == sorted(study.features)
    assert len(study.features) == 11


def test_complete_separation_stops_search_with_nan_coefficients(load_study):
    study = load_study("separated_classes")
    path = fs.stepwise(study)
    assert (path.selected, path.separation) == (["x3"], "complete")
    assert "complete separation" in path.stop_reason
    assert path.coefficients[["estimate", "p_value", "odds_ratio"]].isna().all(axis=None)
    with pytest.raises(fs.InputError, match="Go forward"):
        fs.stepwise(study, "backward")


def test_backward_reports_dependencies_of_redundant_column(reference_data):
    study = fs.prepare(fs.read_table(reference_data / "data" / "kc_house_data.csv").frame, "price")
    assert fs.stepwise(study, "backward").redundant == {"sqft_basement": ["sqft_living", "sqft_above"]}


def test_backward_removes_redundant_member_first(reference_data):
    study = fs.prepare(fs.read_table(reference_data / "data" / "Telco-Customer-Churn.csv").frame, "Churn")
    first = fs.stepwise(study, "backward").steps.iloc[0]
    assert (first["variable"], first["df"], first["p_value"]) == ("PhoneService", 0, 1)
