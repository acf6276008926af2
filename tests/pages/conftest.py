import pytest
from streamlit.testing.v1 import AppTest

from featsel_core.settings import DEFAULTS
from featsel_core.study.settings import PrepareSettings
from featsel_core.study.source import Source
from pages.shared import state
from pages.shared.workspace import Upload, Workspace
from tests.support import ROOT

PAGE_SCRIPT = """
import runpy
from pages.shared import ui
from pages.shared.sidebar import render_sidebar

render_sidebar()
with ui.catch_input_errors():
    runpy.run_path({path!r})
"""


@pytest.fixture
def run_page():
    """Return a function that runs a page without a browser, on `frame` or else on the first sample."""

    def run_app_test(name, frame=None, target=None, settings=DEFAULTS, **prepare_options):
        app = AppTest.from_string(PAGE_SCRIPT.format(path=str(ROOT / "pages" / f"{name}.py")), default_timeout=120)
        if frame is not None:
            settings = settings.replace(prepare=PrepareSettings(target=target, **prepare_options))
            app.session_state[state.WORKSPACE_KEY] = Workspace(Upload("table.csv", b""), None, Source(frame), settings)
        app.run()
        assert not app.exception, app.exception[0].stack_trace
        return app

    return run_app_test
