import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from pages.shared import state

TABS = ["Steps", "Final model", "Step inspector", "Path", "Left out", "Checks", "Out of sample"]


def generate_table(kind):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(6 if kind == "tiny" else 90, 8))).add_prefix("x")
    noise = rng.normal(size=len(frame))
    targets = {
        "numeric": frame["x1"] + noise,
        "tiny": frame["x1"] + noise,
        "noise": np.resize([1.0, 2.5, 2.5, 4.0, 7.5], len(frame)),
        "exact": frame["x1"] - frame["x2"],
        "separated": frame["x1"] > 0,
        "many classes": pd.cut(frame["x1"] + noise, 3, labels=["low", "middle", "high"]),
    }
    return frame.assign(y=targets[kind])


def get_widget_key(app, name):
    return f"{app.session_state[state.WORKSPACE_KEY].key_prefix}:{name}"


def open_tab(app, title):
    app.session_state[get_widget_key(app, "stepwise tabs")] = title
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return next(tab for tab in app.tabs if tab.label == title)


@pytest.mark.parametrize("kind", ["numeric", "tiny", "noise", "exact", "separated", "many classes"])
def test_every_tab_renders_result_or_error(run_page, kind):
    app = run_page("stepwise", generate_table(kind), "y")
    for title in TABS:
        tab = open_tab(app, title)
        assert len(tab.dataframe) or len(tab.get("plotly_chart")) or len(tab.error) or len(tab.markdown), title
        assert not [other.label for other in app.tabs if other.label != title and len(other.children)]


def test_preset_updates_levels_and_steps_table(run_page):
    app = run_page("stepwise")
    app.selectbox(get_widget_key(app, "level preset:both")).set_value("SAS").run()
    assert [slider.value for slider in app.select_slider] == [0.15, 0.15]
    expected = fs.stepwise(fs.prepare(fs.load_sample("wine"), "hue"), alpha_enter=0.15, alpha_remove=0.15)
    assert app.dataframe[0].value["Variable"].tolist() == expected.steps["variable"].tolist()


@pytest.mark.parametrize(("measure", "criterion"), [("cp", "p"), ("bic", "bic")])
def test_charts_reflect_measure_and_criterion(run_page, measure, criterion):
    app = run_page("stepwise")
    app.selectbox(get_widget_key(app, "stepwise.criterion")).set_value(criterion)
    app.selectbox(get_widget_key(app, "step measure:numeric")).set_value(measure)
    open_tab(app, "Step inspector")
    steps, candidates = (chart.proto.spec for chart in app.get("plotly_chart"))
    assert measure in steps.lower()
    assert ("Fall in BIC" in candidates) == (criterion == "bic")


def test_controls_remain_after_input_error(run_page):
    app = run_page("stepwise", generate_table("tiny"), "y")
    app.selectbox(get_widget_key(app, "stepwise.direction")).set_value("backward").run()
    assert "Go forward" in app.error[0].value
    app.selectbox(get_widget_key(app, "stepwise.direction")).set_value("forward").run()
    assert not app.error


def test_ordered_rows_default_to_newey_west_and_warn_of_usual_errors(run_page):
    frame = generate_table("numeric").assign(day=pd.date_range("2024-01-01", periods=90))
    app = run_page("stepwise", frame.assign(y=frame["y"] + 2 * np.sin(np.arange(90) / 9)), "y")
    tab = open_tab(app, "Final model")
    corrected = tab.dataframe[0].value["Std. error"][0]
    assert (tab.radio[0].value, len(tab.warning)) == ("prewhitened", 0)
    tab.radio[0].set_value("usual")
    tab = open_tab(app, "Final model")
    assert corrected > 1.3 * tab.dataframe[0].value["Std. error"][0]
    assert "not independent" in tab.warning[0].value


def test_best_subset_choice_shows_its_models_and_returns_to_stepwise(run_page):
    app = run_page("stepwise")
    app.selectbox(get_widget_key(app, "stepwise.direction")).set_value("best subset").run()
    app.selectbox(get_widget_key(app, "best_subset.criterion")).set_value("aic").run()
    expected = fs.select_best_subset(fs.prepare(fs.load_sample("wine"), "hue"), criterion="aic")
    assert app.dataframe[0].value["RSS"].tolist() == expected.models["rss"].tolist()
    assert f"Best subset by AIC keeps {len(expected.selected)} of" in app.main.markdown[0].value
    app.selectbox(get_widget_key(app, "stepwise.direction")).set_value("backward").run()
    assert "Backward selection" in app.main.markdown[0].value
