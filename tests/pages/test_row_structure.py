from benchmarks.dependent_tables import SCENARIOS
from tests.pages.test_data_page import get_prepare_settings, run_tab


def test_rows_are_control_shows_evidence_and_changes_the_structure(run_page):
    app = run_page("data", SCENARIOS["Panel, 30 stores × 20 weeks"].generate_table("numeric", 0), "y")

    def select_option(label, option):
        widget = next(box for box in app.selectbox if box.label == label)
        widget.set_value(widget.options.index(option))
        settings = get_prepare_settings(run_tab(app, "Cleaning"))
        return settings.group_by, settings.order_by

    run_tab(app, "Cleaning")
    assert any("is named like an identifier" in caption.value for caption in app.caption)
    assert select_option("Rows are", "independent") == (False, False)
    assert select_option("Rows are", "ordered by “date”") == (False, "date")
    assert select_option("Rows are", "in time order, as in the file") == (False, True)
    assert select_option("Rows are", "grouped by “store”") == ("store", None)
    assert select_option("Within a group, ordered by", "(nothing)") == ("store", False)
    assert select_option("Rows are", "as detected") == (None, None)
