import gc
import weakref

import pytest
from streamlit.testing.v1 import AppTest

from pages.shared import state
from pages.shared.escaping import escape_markdown
from pages.shared.navigation import METHOD_TITLES, TITLES

METHOD_PAGES = [title.lower().replace("-", "_") for title in METHOD_TITLES]


def test_navigation_keeps_page_titles_and_order():
    assert TITLES == (
        "Data",
        "K-best",
        "Stepwise",
        "Nonlinear",
        "Separation",
        "Derived",
        "Compare",
        "Selection",
        "Export",
        "Learn",
    )


def test_new_session_opens_first_sample_with_target(run_page):
    app = run_page("stepwise")
    assert [box.value for box in app.sidebar.selectbox[:2]] == ["wine", "hue"]


def test_changing_sample_keeps_settings_and_uses_its_target(run_page):
    app = run_page("stepwise")
    app.multiselect[0].set_value(["ash"]).run()
    app.sidebar.selectbox[0].set_value("cultivars").run()
    settings = app.session_state[state.WORKSPACE_KEY].settings.prepare
    assert (settings.target, settings.lock, app.multiselect[0].value) == ("cultivar", ("ash",), ["ash"])


def test_locked_column_can_become_target(run_page):
    app = run_page("stepwise")
    app.multiselect[0].set_value(["ash", "alcohol"]).run()
    app.sidebar.selectbox[1].set_value("ash").run()
    assert (len(app.error), app.multiselect[0].value) == (0, ["alcohol"])


@pytest.mark.parametrize(
    ("text", "markdown"),
    [("sqft_living *x*", r"sqft\_living \*x\*"), ("see http://a.b", "see ` http://a.b `"), ("a`:b", "`` a`:b ``")],
)
def test_escape_markdown_keeps_text_literal(text, markdown):
    assert escape_markdown(text) == markdown


@pytest.mark.parametrize("page", [*METHOD_PAGES, "compare", "selection", "export"])
def test_every_widget_has_help_text(run_page, page):
    app = run_page(page)
    kinds = ("slider", "select_slider", "selectbox", "multiselect", "radio", "toggle", "number_input")
    assert [widget.label for kind in kinds for widget in getattr(app, kind) if not widget.help] == []


@pytest.mark.parametrize("page", ["data", *METHOD_PAGES, "compare", "selection", "export"])
def test_replaced_table_is_garbage_collected(run_page, page):
    app = run_page(page)
    source_reference = weakref.ref(app.session_state[state.WORKSPACE_KEY].source)
    app.sidebar.selectbox[0].set_value("generated").run().run()
    gc.collect()
    assert source_reference() is None


def test_uploader_is_emptied_after_read(run_page):
    app, content = run_page("data"), b"a,b\n1,2\n3,5\n4,9\n"
    app.file_uploader[0].set_value(("small.csv", content, "text/csv")).run().run()
    workspace = app.session_state[state.WORKSPACE_KEY]
    assert workspace.origin.content == content
    assert workspace.source.frame["b"].tolist() == [2, 5, 9]
    assert app.file_uploader[0].value is None


def test_table_formats_numbers_beyond_safe_integers_as_text():
    def render_table():
        import pandas as pd

        from pages.shared import loading, ui

        loading.open_sample("generated")
        ui.render_table(pd.DataFrame({"statistic": [1.5e17, 2.0], "r2": [0.5, 0.25]}), "table")

    table = AppTest.from_function(render_table, default_timeout=120).run().dataframe[0].value
    assert table.to_dict("list") == {"Statistic": ["1.5e+17", "2"], "R²": [0.5, 0.25]}
