"""The sentences of the exports for each kind of target and for dependent rows, and the user's selection."""

import io
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.cli import main
from featsel_core.export import methods_paragraph, overview
from featsel_core.runtime.context import DEFAULT_CONTEXT
from tests.support import ROOT


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 2)), columns=["a", "b"]).assign(days=rng.uniform(1, 9, 240))
    return frame.assign(site=np.repeat(np.arange(40), 6), y=rng.poisson(frame["days"] * np.exp(frame["a"] / 2)))


@pytest.mark.parametrize(
    ("class_count", "options", "expected_method", "expected_caveat"),
    [
        (None, {}, "as a number, by least squares. The 240 rows were treated as independent.", "to be independent"),
        (None, {"target_type": "count"}, "as a count, by Poisson regression.", "have no exposure"),
        (3, {}, "as 3 unordered classes, by multinomial", "not always all"),
        (3, {"positive_class": "p"}, "binary (“p” against the rest), by logistic", "Only “p” is set against"),
        (None, {"group_by": "site"}, "grouped by “site”, and tests used cluster-robust", "to be grouped by “site”"),
    ],
)
def test_sentences_follow_target_and_rows(frame, monkeypatch, class_count, options, expected_method, expected_caveat):
    if class_count:
        frame["y"] = pd.qcut(frame["y"], class_count, labels=list("pqr"))
    analysis = fs.Analysis(fs.prepare(frame, "y", **{"group_by": False, "order_by": False, **options}))
    for module in (methods_paragraph, overview):
        monkeypatch.setattr(module, "get_or_none", lambda *_: None)
    (paragraph,) = methods_paragraph.generate_methods_paragraph(analysis, DEFAULT_CONTEXT)
    (caveats,) = overview.generate_caveats(analysis, DEFAULT_CONTEXT)
    assert expected_method in paragraph.text
    assert expected_caveat in " ".join(caveats.sentences)


def test_report_command_applies_model_options(frame, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = ["--target=y", "--target-type=count", "--exposure=days", "--group-by=site"]
    assert main(["report", str(tmp_path / "t.csv"), *options, "-o", str(tmp_path / "r.html")]) == 0
    report = (tmp_path / "r.html").read_text("utf-8")
    assert "Poisson regression, with the logarithm of “days” as offset" in report
    assert "grouped by “site”" in report


def test_workbook_has_model_of_user_selection(frame):
    settings = fs.Settings(compare={"own": ["b"], "hand_on": "own"})
    analysis = fs.Analysis(fs.prepare(frame[["a", "b", "y"]], "y"), settings)
    header, *rows = openpyxl.load_workbook(io.BytesIO(fs.workbook_bytes(analysis)))["Selection - Final model"].values
    estimates = [row[header.index("Estimate")] for row in rows]
    np.testing.assert_allclose(estimates, np.polyfit(frame["b"], frame["y"], 1)[::-1])


@pytest.mark.parametrize(("encoding", "expected_name"), [("cp949", "온도"), ("cp1252", r"\uc628\ub3c4")])
def test_script_prints_on_legacy_console(frame, tmp_path, encoding, expected_name):
    table = frame[["a", "b", "y"]].set_axis(["온도", "b − é", "y"], axis=1)
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "run.py").write_text(fs.script_text(fs.Analysis(fs.prepare(table, "y"), name="t.csv")), "utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": encoding, "PYTHONPATH": str(ROOT)}
    process = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, env=environment, capture_output=True, check=True)
    assert f"Columns to keep: ['{expected_name}'" in process.stdout.decode(encoding)
