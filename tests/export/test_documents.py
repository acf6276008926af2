"""The report and the workbook."""

import base64
import html
import io
import json
import re
import zipfile
from html.parser import HTMLParser

import numpy as np
import openpyxl
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.methods.stepwise.method import StepwiseMethod
from tests.export.special_characters import NAMES


class ReportParser(HTMLParser):
    def __init__(self, report):
        super().__init__()
        self.tags, self.text, self.urls = [], "", []
        self.feed(report)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.urls += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.lasttag not in ("script", "style"):
            self.text += data


def load_workbook(analysis):
    return openpyxl.load_workbook(io.BytesIO(fs.workbook_bytes(analysis)))


def read_sheet(sheet):
    header, *rows = sheet.values
    return pd.DataFrame(rows, columns=header)


def test_report_contains_summaries_and_escapes_names(special_analysis):
    page, study = ReportParser(fs.report_html(special_analysis)), special_analysis.study
    for result in (study, fs.compare(study), fs.stepwise(study), fs.k_sweep(study), fs.separation(study)):
        assert result.summary in page.text
    assert all(name in page.text for name in [*NAMES, special_analysis.name])
    assert page.tags.count("script") == 2
    assert not {"img", "b", "i", "r"} & set(page.tags)
    assert all(url.startswith(("#", "data:")) for url in page.urls)
    assert page.tags.count("figure") >= 10
    assert page.tags.count("table") >= 8
    assert "entry by partial F tests at p < 0.05" in page.text


def test_workbook_stores_numbers_and_no_formulas(special_analysis):
    workbook, path = load_workbook(special_analysis), special_analysis.path()
    model = read_sheet(workbook["Final model"])
    assert model["Term"].str.strip().tolist() == path.coefficients.index.tolist()
    np.testing.assert_allclose(model["Estimate"], path.coefficients["estimate"], rtol=1e-15)
    assert model["Estimate"].min() < 0
    np.testing.assert_allclose(
        read_sheet(workbook["K-best scores"])["CV RMSE"], special_analysis.sweep().scores["cv_rmse"]
    )
    assert (
        read_sheet(workbook["Agreement"])["Stepwise"].tolist()
        == special_analysis.verdict().agreement["stepwise"].tolist()
    )
    assert {"r2", "=1+1"} <= set(next(workbook["Coefficients by step"].values))
    with zipfile.ZipFile(io.BytesIO(fs.workbook_bytes(special_analysis))) as archive:
        assert not any(re.search(rb"<f[ >]|<hyperlink|<r>", archive.read(part)) for part in archive.namelist())


def test_report_and_workbook_omit_row_data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)).round(7), columns=["a", "b", "y"]).astype(object)
    frame["patient"] = [f"00{7310000 + row * 13}" for row in range(300)]
    frame["ward"] = ["Secret ward", *["east", "west"] * 149, "east"]
    frame.loc[5, "a"] = "ask “Secret” person"
    table = fs.read_table(io.BytesIO(b"Secret title\n\n" + frame.to_csv(index=False).encode()))
    analysis = fs.Analysis(fs.prepare(table.frame, "y", lock=["a", "b"]), table=table)
    assert all(word in " ".join([*table.notes, *analysis.study.notes]) for word in ("Secret", "person", "00731"))

    report = html.unescape(fs.report_html(analysis).partition("<script>")[0])
    cells = " ".join(str(cell) for sheet in load_workbook(analysis) for row in sheet.values for cell in row)
    for text in (report, cells):
        assert "“patient”" in text
        assert not re.search("Secret|” person|0073[0-9]{5}\\b", text.replace(".0073", ""))
    # A chart of rows would have an array as long as the table, or as one of its halves.
    arrays = [base64.b64decode(json.loads(text)) for text in re.findall(r'"bdata":("[^"]*")', report)]
    assert max(map(len, arrays)) < 100 * 8
    assert max(array.count(",") for array in re.findall(r"\[[-0-9.e,]*\]", report)) < 100


def test_failed_method_is_reported_with_its_error():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 15))).add_prefix("x")
    study = fs.prepare(wide, "x0")
    with pytest.raises(fs.InputError) as error_info:
        fs.stepwise(study, "backward")
    analysis = fs.Analysis(study, fs.Settings(stepwise={"direction": "backward"}))
    text = ReportParser(fs.report_html(analysis)).text
    assert f"Could not be run. {error_info.value}" in text
    assert "Backward elimination for" not in text
    assert (None, f"Could not be run. {error_info.value}") in list(load_workbook(analysis)["Summary"].values)


def test_exports_share_one_run_that_resumes_after_cancellation(monkeypatch):
    calls, fractions = [], []
    run_selection = StepwiseMethod.run_selection
    monkeypatch.setattr(StepwiseMethod, "run_selection", lambda *args: calls.append(1) or run_selection(*args))
    analysis = fs.Analysis(fs.prepare(fs.load_sample("cultivars").iloc[:, -4:], "cultivar"))

    def cancel(fraction, message):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fs.report_html(analysis, progress=cancel)
    assert not analysis.has_run
    report = fs.report_html(analysis, progress=lambda fraction, message: fractions.append(fraction))
    assert "Distances by class" in load_workbook(analysis).sheetnames
    assert "3 unordered classes, by multinomial logistic regression" in report
    assert report == fs.report_html(analysis)
    assert calls == [1]
    assert 0 <= min(fractions) < max(fractions) <= 1


def test_report_contains_every_name_of_odd_names_file(reference_data):
    frame = fs.read_table(reference_data / "awkward/modelling/odd_names.csv").frame
    analysis = fs.Analysis(fs.prepare(frame, "y"))
    text = ReportParser(fs.report_html(analysis)).text
    assert all(name in text for name in frame.columns)
    assert set(read_sheet(load_workbook(analysis)["Steps"])["Variable"]) == set(frame.columns[:-1])
