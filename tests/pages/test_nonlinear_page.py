import numpy as np
import pandas as pd

from pages.shared import state

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcy"))


def test_offered_square_is_added_as_target_informed_feature(run_page):
    app = run_page("nonlinear", FRAME.assign(y=FRAME["a"] ** 2 + FRAME["y"] / 3), "y")
    assert app.main.markdown[0].value.startswith("Nonlinear selection keeps 1 of 3")
    next(button for button in app.button if button.label == "Add to the study").click().run()
    (feature,) = app.session_state[state.WORKSPACE_KEY].settings.prepare.derived
    assert (feature.formula, feature.saw_target) == ("a × a", True)
    assert not app.exception


def test_page_on_noise_selects_nothing(run_page):
    app = run_page("nonlinear", FRAME, "y")
    assert "selects nothing" in app.main.markdown[0].value
    assert not app.error
