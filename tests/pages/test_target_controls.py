"""The sidebar controls for the target type, the positive class and the exposure."""

import numpy as np
import pandas as pd

from pages.shared import state


def generate_table(values):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"x": rng.normal(size=90), "years": rng.uniform(1, 2, 90), "y": values})


def get_selectbox(app, label):
    return next((box for box in app.sidebar.selectbox if box.label == label), None)


def get_prepare_settings(app):
    return app.session_state[state.WORKSPACE_KEY].settings.prepare


def test_count_is_suggested_and_takes_exposure(run_page):
    app = run_page("stepwise", generate_table(np.random.default_rng(1).poisson(0.8, 90)), "y")
    assert get_selectbox(app, "Target type").value == "Number (detected)"
    assert any("looks like a count" in caption.value for caption in app.sidebar.caption)
    assert get_selectbox(app, "Exposure") is None
    get_selectbox(app, "Target type").select("Count").run()
    get_selectbox(app, "Exposure").select("years").run()
    assert (get_prepare_settings(app).target_type, get_prepare_settings(app).exposure) == ("count", "years")

    # An invalid exposure leaves the controls available.
    get_selectbox(app, "Exposure").select("x").run()
    assert "An exposure must be positive" in app.error[0].value
    get_selectbox(app, "Target type").select("Classes").run()
    assert (get_prepare_settings(app).exposure, len(app.error), len(app.exception)) == (None, 0, 0)


def test_positive_class_can_be_chosen_and_cleared(run_page):
    app = run_page("stepwise", generate_table(list("ABC") * 30), "y")
    all_classes_label = get_selectbox(app, "Positive class").value
    assert "all classes" in all_classes_label
    get_selectbox(app, "Positive class").select("B").run()
    assert get_prepare_settings(app).positive_class == "B"
    get_selectbox(app, "Positive class").select(all_classes_label).run()
    assert get_prepare_settings(app).positive_class is None
