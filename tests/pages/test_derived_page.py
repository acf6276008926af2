import json

import featsel_core as fs
from benchmarks.false_positives import generate_planted_table
from featsel_core.methods.derived import plan
from pages.shared import state
from tests.pages.test_separation_page import find_widget, get_answer


def get_added_features(app):
    return [
        (feature.formula, feature.saw_target)
        for feature in app.session_state[state.WORKSPACE_KEY].settings.prepare.derived
    ]


def test_buttons_add_and_remove_top_candidate(run_page):
    app = run_page("derived", generate_planted_table("*", 0, n_noise=3), "y")
    assert get_answer(app).startswith("“a × b” beats both")
    find_widget(app.button, "Add to the study").click().run()
    assert get_added_features(app) == [("a × b", True)]
    assert "looking at the target" in app.warning[0].value
    find_widget(app.button, "Remove from the study").click().run()
    assert get_added_features(app) == []


def test_removing_feature_lists_dependent_features_first(run_page):
    app = run_page("derived", generate_planted_table("*", 0, n_noise=1), "y", derived=[("a", "+", "noise0")])
    find_widget(app.radio, "Pairs").set_value("Choose a pair").run()
    find_widget(app.selectbox, "First column").set_value("b").run()
    find_widget(app.selectbox, "Second column").set_value("a + noise0").run()
    assert "does best" in get_answer(app)
    find_widget(app.button, "Add to the study").click().run()
    assert len(get_added_features(app)) == 2
    assert any("also removes what is built on it" in text.value for text in app.markdown)
    find_widget(app.button, "Remove 2 features").click().run()
    assert get_added_features(app) == []
    assert not (app.exception or app.error)


def test_heavy_search_requires_click(run_page, monkeypatch):
    monkeypatch.setattr(plan, "HEAVY_WORK", 1000)
    app = run_page("derived", generate_planted_table("*", 0, n_noise=8), "y")
    assert "45 pairs" in get_answer(app)
    assert "a × b" in get_answer(find_widget(app.button, "Start the search").click().run())


def test_single_numeric_column_shows_error(run_page):
    app = run_page("derived", generate_planted_table("*", 0, n_noise=0), "y", exclude=["a"])
    assert "only one" in app.error[0].value


def test_single_class_holdout_reports_candidates_as_unchecked(run_page):
    # The last rows are held out, and they are all of one class.
    frame = generate_planted_table("*", 0, n_noise=1).sort_values("y").assign(when=lambda table: range(len(table)))
    app = run_page("derived", frame, "y", order_by="when", exclude=["when"])
    assert get_answer(app).startswith("No combination could be checked")


def test_commutative_duplicate_cannot_be_added(run_page):
    app = run_page("derived", generate_planted_table("*", 0, n_noise=1), "y", derived=[("b", "*", "a")])
    assert "Add to the study" not in [button.label for button in app.button]
    find_widget(app.button, "Remove from the study").click().run()
    assert get_added_features(app) == []


def test_page_uses_one_cutoff_for_numeric_target(run_page):
    frame = generate_planted_table("*", 0, n_noise=1).assign(y=lambda table: table["a"] * table["b"])
    app = run_page("derived", frame, "y")
    training_median = frame["y"].drop(fs.prepare(frame, "y").test_rows).quantile(0.5, interpolation="lower")
    for mode in ("Search every pair", "Choose a pair"):
        find_widget(app.radio, "Pairs").set_value(mode).run()
        names = [
            trace.get("name", "") for chart in app.get("plotly_chart") for trace in json.loads(chart.proto.spec)["data"]
        ]
        assert {name for name in names if name.startswith("y ")} == {
            f"y {operator} {training_median:.6g}" for operator in ("≤", "&gt;")
        }
