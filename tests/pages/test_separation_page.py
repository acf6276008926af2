import json
import re

import numpy as np
import pandas as pd
import pytest

from featsel_core.settings import DEFAULTS
from pages.shared import state
from tests.methods.separation.support import make_mixed_table


def find_widget(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def get_answer(app):
    return app.main.markdown[0].value.replace("\\", "")


def test_threshold_and_scale_update_answer(run_page):
    app = run_page("separation", make_mixed_table((0.5, 0.5)), "y")
    assert get_answer(app).startswith("2 of 6 columns")
    assert get_answer(find_widget(app.slider, "Threshold").set_value(0.9).run()).startswith("No column is selected")
    assert "shifted" in get_answer(find_widget(app.selectbox, "Scale").set_value("std").run())


def test_numeric_target_switches_between_classes_and_quantile(run_page):
    app = run_page("separation", make_mixed_table((0.4, 0.3, 0.3)), "y")
    assert "3 classes" in get_answer(app)
    assert "“y > 1”" in get_answer(find_widget(app.toggle, "Each value is a class").set_value(False).run())
    assert "“y > 0”" in get_answer(find_widget(app.slider, "Cut the target at quantile").set_value(0.2).run())


def test_rejected_as_classes_setting_can_be_reverted(run_page):
    settings = DEFAULTS.replace(separation=DEFAULTS.separation.replace(as_classes=True))
    app = run_page("separation", make_mixed_table((0.5, 0.5)), "shifted", settings)
    assert "too many different values" in app.error[0].value
    assert not find_widget(app.toggle, "Each value is a class").set_value(False).run().error


@pytest.mark.parametrize(
    ("tab", "n_charts"), [("Overlays", 2), ("One column", 3), ("Classes", 2), ("Four scales", 2), ("Table", 1)]
)
def test_each_tab_renders_degenerate_columns(run_page, tab, n_charts):
    frame = make_mixed_table((0.5, 0.3, 0.2)).assign(
        same=1.0, empty=np.nan, word=lambda table: table["tied"].astype(str)
    )
    app = run_page("separation", frame, "y", include=["same", "empty"])
    app.session_state[f"{app.session_state[state.WORKSPACE_KEY].key_prefix}:separation.tabs"] = tab
    app.run()
    assert not app.exception
    assert len(app.get("plotly_chart")) == n_charts


def test_highlighted_column_stays_on_current_overlay_page(run_page):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 15))).add_prefix("x").assign(y=np.arange(100) % 2)
    app = run_page("separation", frame, "y")

    def get_titles():
        annotations = json.loads(app.get("plotly_chart")[1].proto.spec)["layout"]["annotations"]
        return [re.search(r"x\d+(?=<)", item["text"])[0] for item in annotations if "distance" in item["text"]]

    first_page = get_titles()
    find_widget(app.selectbox, "Columns shown").set_value(12).run()
    second_page = get_titles()
    find_widget(app.multiselect, "Highlight").set_value([second_page[1], first_page[3]]).run()
    assert get_titles() == [*second_page, first_page[3]]


def test_use_selection_button_stores_selected_columns(run_page):
    app = run_page("separation", make_mixed_table((0.5, 0.5)), "y")
    find_widget(app.button, "Use this selection").click().run()
    assert set(app.session_state[state.WORKSPACE_KEY].settings.compare.own) == {"shifted", "incomplete"}
