import io

import numpy as np
import pandas as pd
from streamlit.testing.v1 import AppTest

import featsel_core as fs
from featsel_core.settings import DEFAULTS
from featsel_core.study.source import Source
from pages.shared import state
from pages.shared.workspace import Upload, Workspace

RESTORE_SCRIPT = """
import streamlit as st
from pages.shared import loading

st.session_state["notes"] = loading.apply_saved_settings(st.session_state["saved"])
"""


def create_frame(row_count):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, 4)), columns=["a", "b", "c", "y"])
    return frame.assign(y=frame["y"] + 2 * frame["a"])


def get_download_labels(app):
    return [button.proto.label.split()[-1] for button in app.get("download_button")]


def test_page_load_does_not_run_analysis(run_page):
    app = run_page("export", create_frame(200), "y")
    assert "the 1 recommended column for “y”" in app.main.markdown[0].value
    assert get_download_labels(app) == ["report", "workbook", "script", "CSV", "Parquet", "settings"]
    (analysis,) = app.session_state[state.WORKSPACE_KEY].cache.get_values("analysis")
    assert not analysis.has_run


def test_large_table_requires_prepare_click_after_each_change(run_page):
    app = run_page("export", create_frame(20_000), "y")
    assert get_download_labels(app) == ["CSV", "Parquet", "settings"]
    app.main.button[0].click().run()
    assert "report" in get_download_labels(app)
    assert "script" in get_download_labels(app.run())

    workspace = app.session_state[state.WORKSPACE_KEY]
    workspace.settings = workspace.settings.replace(stepwise={"criterion": "bic"})
    assert "report" not in get_download_labels(app.run())


def test_settings_download_works_without_valid_study(run_page):
    assert get_download_labels(run_page("export", create_frame(50))) == ["settings"]
    app = run_page("export", create_frame(50), "y", log_target=True)
    assert "no logarithm" in app.main.error[0].value
    assert get_download_labels(app) == ["settings"]


def test_answer_reports_empty_user_selection(run_page):
    app = run_page("export", create_frame(50), "y", DEFAULTS.replace(compare={"hand_on": "own"}))
    assert "Your selection is empty" in app.main.markdown[0].value


def run_restore(saved, content):
    app, table = AppTest.from_string(RESTORE_SCRIPT, default_timeout=60), fs.read_table(io.BytesIO(content))
    before = Workspace(Upload("t.csv", content), table, Source(table.frame), fs.Settings(prepare={"target": "y"}))
    app.session_state[state.WORKSPACE_KEY], app.session_state["saved"] = before, saved
    assert not app.run().exception
    return before, app.session_state[state.WORKSPACE_KEY], app.session_state["notes"]


DATES = b"day,y\n01/02/2024,1\n03/02/2024,4\n05/02/2024,2\n07/02/2024,8\n"


def test_restore_rereads_file_if_options_differ():
    for day_first, month in ((True, 2), (False, 1)):
        saved = fs.Settings(read={"day_first": day_first}, prepare={"target": "y", "seed": 5})
        _, after, notes = run_restore(saved, DATES)
        assert (after.source.frame["day"][0].month, after.settings, notes) == (month, saved, [])


def test_restore_keeps_current_target_if_saved_one_is_missing_and_can_be_undone():
    before, after, (note,) = run_restore(fs.Settings(prepare={"target": "gone", "seed": 5}), DATES)
    assert "“gone”" in note
    assert after.settings.prepare == before.settings.prepare.replace(seed=5)
    assert after.source is before.source
    assert list(after.undo_stack) == [before.settings.prepare]
