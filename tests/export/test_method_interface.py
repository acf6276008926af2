"""A method reaches the exports through SelectionMethod and the registry alone."""

import io
from dataclasses import dataclass

import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.export import analysis, chapters, methods_paragraph, plotting, script
from featsel_core.methods.base import ScriptCall, SelectionMethod
from featsel_core.methods.registry import METHODS
from featsel_core.presentation.blocks import Block, ChartBlock, Section, TableBlock, TextBlock
from featsel_core.presentation.headings import Heading, create_decimal_formatter
from featsel_core.presentation.style import create_figure


@dataclass
class CountResult:
    feature_count: int


def plot_count(result):
    return create_figure([{"type": "bar", "y": [result.feature_count]}])


def generate_failing_blocks(context):
    yield TextBlock("Before the error.")
    raise fs.InputError("Too few rows.", "Add rows.")


class CountMethod(SelectionMethod):
    name = "count"
    title = "Feature count"
    settings_key = "stepwise"
    progress_message = "Counting"
    extra_blocks = ()

    def run_selection(self, study, settings, context):
        return CountResult(len(study.features))

    def describe_settings(self, study, settings):
        return [f"criterion {settings.criterion}", ""]

    def build_sections(self, study, result):
        headings = {"total": Heading("Total features", create_decimal_formatter(2))}
        blocks = [
            TableBlock("Counts", pd.DataFrame({"total": [result.feature_count]}), headings=headings),
            ChartBlock("Count chart", lambda: plot_count(result)),
            TableBlock("Single rows", pd.DataFrame({"patient": ["Secret"]}), has_row_data=True),
            *self.extra_blocks,
        ]
        return [Section("Details", generate_failing_blocks), Section("Counts", lambda context: blocks)]

    def get_plotters(self):
        return {CountResult: plot_count}

    def describe_method(self, study, result):
        return f"We counted {result.feature_count} features."

    def build_script_call(self, study, settings):
        return ScriptCall("count", "count_features", settings, ("criterion",))


@pytest.fixture
def method(monkeypatch):
    method = CountMethod()
    for module in (analysis, chapters, methods_paragraph, plotting, script):
        monkeypatch.setattr(module, "STANDALONE_METHODS", (method,))
    return method


@pytest.fixture(scope="module")
def study():
    return fs.prepare(fs.load_sample("wine")[["alcohol", "ash", "hue"]], "hue")


def test_registered_method_appears_in_every_export(method, study):
    results = fs.Analysis(study, fs.Settings(stepwise={"criterion": "bic", "max_variables": 1}), name="t.csv")
    report = fs.report_html(results)
    for expected in ("<h2>Feature count</h2>", "Settings: criterion bic.", ">2.00<", "Count chart", "We counted 2"):
        assert expected in report
    sheets = pd.read_excel(io.BytesIO(fs.workbook_bytes(results)), None, engine="openpyxl")
    assert sheets["Counts"].to_dict("list") == {"Total features": [2]}
    assert 'count = fs.count_features(study, criterion="bic")' in fs.script_text(results)
    assert fs.plot(results.get_result(method)).data[0].y == (2,)


def test_exports_omit_blocks_with_row_data(method, study):
    results = fs.Analysis(study)
    assert "Secret" not in fs.report_html(results)
    assert "Single rows" not in pd.ExcelFile(io.BytesIO(fs.workbook_bytes(results)), "openpyxl").sheet_names


def test_section_error_keeps_earlier_blocks_and_later_sections(method, study):
    report = fs.report_html(fs.Analysis(study))
    expected = ["Before the error.", "Details: not available. Too few rows. Add rows.", "Total features"]
    assert sorted(expected, key=report.index) == expected


def test_report_raises_for_unknown_block_type(method, study):
    method.extra_blocks = [Block()]
    with pytest.raises(TypeError, match="No HTML renderer for Block"):
        fs.report_html(fs.Analysis(study))


def test_registry_order_is_stable_and_settings_keys_exist():
    assert [method.name for method in METHODS] == [
        "k-best",
        "stepwise",
        "best subset",
        "nonlinear",
        "separation",
        "derived",
        "lasso",
    ]
    assert {method.settings_key for method in METHODS} <= {None, *fs.Settings.model_fields}
