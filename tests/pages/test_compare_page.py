import numpy as np
import pandas as pd

from featsel_core.study.settings import Derived
from pages.shared import state


def make_frame(noise=1.0):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(120, 4)), columns=list("abcd"))
    return frame.assign(y=2 * frame["a"] - frame["b"] + noise * rng.normal(size=120))


def get_text(app):
    return " ".join(element.value for element in [*app.markdown, *app.caption]).replace("\\", "")


def find_button(app, label):
    return next(item for item in app.button if item.label == label)


def test_page_shows_summary_first_and_defers_resampling(run_page):
    app = run_page("compare", make_frame(), "y")
    assert app.main.markdown[0].value.startswith("Keep 2 of 4 variables")
    assert len(app.get("plotly_chart")) == 2
    assert "resample" not in get_text(app)


def test_page_without_signal_recommends_nothing(run_page):
    app = run_page("compare", make_frame(noise=1e4), "y")
    assert app.main.markdown[0].value.startswith("Nothing is recommended")
    assert find_button(app, "Start from the verdict").disabled


def test_leak_button_excludes_locked_column(run_page):
    app = run_page("compare", make_frame().assign(leak=lambda frame: frame["y"] * 2), "y", lock=["leak"])
    assert "Likely leak" in app.warning[0].value
    find_button(app, "Exclude it").click().run()
    assert app.session_state[state.WORKSPACE_KEY].settings.prepare.exclude == ("leak",)
    assert not app.warning
    assert "Keep 2 of 4 variables" in get_text(app)


def test_user_selection_is_scored_and_stored_in_settings(run_page):
    app = run_page("compare", make_frame(), "y")
    find_button(app, "Start from the verdict").click().run()
    app.main.multiselect[0].select("d").run()
    app.main.radio[0].set_value("own").run()
    assert "Your 3 variables: cross-validated R²" in get_text(app)
    assert "with all the rows in view" in get_text(app)
    assert dict(app.session_state[state.WORKSPACE_KEY].settings.compare) == {"own": ("a", "b", "d"), "hand_on": "own"}


def test_page_warns_about_target_informed_feature(run_page):
    app = run_page("compare", make_frame(), "y", derived=[Derived(left="a", op="*", right="c", saw_target=True)])
    assert "Chosen by looking at the target" in app.warning[0].value


def test_page_with_too_few_rows_shows_error(run_page):
    assert "at least 8 rows" in run_page("compare", make_frame().head(6), "y").error[0].value
