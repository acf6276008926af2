"""Behaviour common to the public calls."""

import io

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.stats.correlation import compute_pairwise_correlations

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("abcy"))


@pytest.mark.parametrize(
    "method", [fs.stepwise, fs.k_sweep, fs.separation, fs.search_derived, fs.compare, lambda x: fs.derive_pair(x, 0, 1)]
)
def test_method_rejects_frame_in_place_of_study(method):
    with pytest.raises(fs.InputError, match="prepare"):
        method(FRAME)


def test_main_settings_are_positional():
    study = fs.prepare(FRAME, "y")
    assert fs.k_sweep(study, [1, 2], 1).scores["terms"].tolist() == [1, 2]
    assert fs.separation(study, "std").settings.scale == "std"
    assert len(fs.stepwise(study, "forward", 1.0).selected) == 3


@pytest.mark.parametrize("missing_fraction", [0, 0.4])
def test_pairwise_correlations_match_pandas(missing_fraction):
    frame = FRAME.assign(flat=0.0).mask(np.random.default_rng(1).random((60, 5)) < missing_fraction)
    values, expected = frame.to_numpy().T, frame.corr(min_periods=22).to_numpy()
    np.testing.assert_allclose(compute_pairwise_correlations(values, values, 22), expected)
    np.testing.assert_allclose(compute_pairwise_correlations(values[:2], values, 22), expected[:2])


@pytest.fixture(scope="module")
def analysis():
    return fs.Analysis(fs.prepare(FRAME, "y"), name="t.csv")


@pytest.mark.parametrize(
    ("parameter", "call"),
    [
        ("study", lambda analysis: fs.Analysis(FRAME)),
        ("settings", lambda analysis: fs.Analysis(analysis.study, {"a": 1})),
        ("name", lambda analysis: fs.Analysis(analysis.study, name=3)),
        ("table", lambda analysis: fs.Analysis(analysis.study, table=FRAME)),
        ("unapplied", lambda analysis: fs.Analysis(analysis.study, unapplied="note")),
        ("progress", lambda analysis: analysis.path(3)),
        ("progress", lambda analysis: analysis.run("yes")),
        ("analysis", lambda analysis: fs.report_html(analysis.study)),
        ("progress", lambda analysis: fs.report_html(analysis, progress=3)),
        ("analysis", lambda analysis: fs.workbook_bytes(None)),
        ("analysis", lambda analysis: fs.script_text(analysis.study)),
        ("sample", lambda analysis: fs.script_text(analysis, sample=3)),
        ("sample", lambda analysis: fs.script_text(analysis, sample="wien")),
        ("study", lambda analysis: fs.reduced_data(FRAME, ["a"])),
        ("columns", lambda analysis: fs.reduced_data(analysis.study, None)),
        ("as_modelled", lambda analysis: fs.reduced_data(analysis.study, ["a"], as_modelled="no")),
        ("frame", lambda analysis: fs.csv_bytes([1])),
        ("settings", lambda analysis: fs.settings_json({})),
        ("source", lambda analysis: fs.read_settings(3)),
    ],
)
def test_export_call_rejects_invalid_argument(analysis, parameter, call):
    with pytest.raises(fs.InputError, match=parameter):
        call(analysis)


def test_exports_accept_progress_none(analysis):
    assert analysis.path(None).summary in fs.report_html(analysis, progress=None)
    assert "fs.stepwise(study)" in fs.script_text(analysis, progress=None)
    assert "Summary" in pd.ExcelFile(io.BytesIO(fs.workbook_bytes(analysis, progress=None)), "openpyxl").sheet_names
