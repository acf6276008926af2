import json

import numpy as np
import pandas as pd
import pytest

from pages.shared import state

TABS = [
    "Columns",
    "Preview and reading",
    "Cleaning",
    "Changed cells",
    "Distribution of target",
    "Column against target",
    "Correlations",
]


def create_frame(row_count=120):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": rng.normal(size=row_count),
            "incomplete": np.where(np.arange(row_count) % 10, rng.normal(size=row_count), np.nan),
            "empty": np.nan,
            "group": rng.choice(["a", "b", "c", None], row_count),
            "flag": rng.random(row_count) < 0.4,
            "day": pd.date_range("2024-01-01", periods=row_count),
            "y": rng.lognormal(size=row_count),
        }
    )


def get_prepare_settings(app):
    return app.session_state[state.WORKSPACE_KEY].settings.prepare


def run_tab(app, tab):
    """Rerun with `tab` open. Unlike a browser, AppTest does not resend the open tab."""
    name = "data tabs" if get_prepare_settings(app).target else "data tabs, no target"
    app.session_state[f"{app.session_state[state.WORKSPACE_KEY].key_prefix}:{name}"] = tab
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def find_widget(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def join_text(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def get_trace_types(app):
    return [trace["type"] for chart in app.get("plotly_chart") for trace in json.loads(chart.proto.spec)["data"]]


def test_summary_reports_used_rows_and_columns(run_page):
    page_text = join_text(run_page("data", create_frame(), "y").main.markdown)
    assert page_text.startswith(
        "The methods use all 120 rows and 4 of 6 columns to explain “y”; “empty” and “day” are set"
    )
    assert "Filled 12 missing values of “incomplete”" in page_text


@pytest.mark.parametrize("target", ["y", None])
def test_column_table_shows_short_set_aside_reasons(run_page, target):
    frame = create_frame().assign(fixed=1)
    table = run_tab(run_page("data", frame, target), "Columns").dataframe[0].value.set_index("column")
    reasons = table["why_set_aside"]
    assert reasons[["x", "empty", "fixed"]].tolist() == ["", "empty", "constant"]


def test_page_without_target_opens_on_preview_and_renders_every_tab(run_page):
    app = run_page("data", create_frame())
    assert "120 rows and 7 columns. Choose a target" in join_text(app.main.markdown)
    assert app.dataframe[0].value.shape == (100, 7)
    assert [bool(run_tab(app, tab).main.info) for tab in TABS] == [False, False, False, True, True, True, False]


@pytest.mark.parametrize(
    "invalid_options",
    [
        {"filters": [{"column": "x", "low": 99}]},
        {"missing": {"group": "mean"}},
        {"derived": [("x", "+", "incomplete")], "categorical": ["x"]},
        {"positive_class": "a"},
    ],
)
def test_invalid_settings_keep_controls_and_can_be_reset(run_page, invalid_options):
    app = run_page("data", create_frame(), "y", **invalid_options)
    assert [len(run_tab(app, tab).main.error) for tab in TABS] == [1] * len(TABS)
    assert find_widget(run_tab(app, "Cleaning").selectbox, "Missing numbers").value == "auto"
    find_widget(app.button, "Reset").click().run()
    assert not app.main.error


def test_suggestion_can_be_applied_and_undone(run_page):
    app = run_page("data", create_frame(), "y")
    find_widget(app.button, "Use the logarithm").click().run()
    assert "to explain “log(y)”" in join_text(app.main.markdown)
    find_widget(app.button, "Undo").click().run()
    assert "to explain “y”" in join_text(app.main.markdown)


@pytest.mark.parametrize(
    ("kind", "label", "value", "setting", "expected"),
    [
        ("selectbox", "Missing numbers", "median", "missing", "median"),
        ("text_input", "Codes for missing", "−9, 99;-1", "missing_codes", (-9, 99, -1)),
        ("selectbox", "Outliers", "clip", "outliers", "clip"),
        ("multiselect", "Add a missing indicator", ["incomplete"], "missing_indicators", ("incomplete",)),
        ("multiselect", "Add the parts of a date", ["day"], "date_parts", ("day",)),
        ("toggle", "Pool rare levels", False, "pool_rare", False),
    ],
)
def test_cleaning_control_updates_its_setting(run_page, kind, label, value, setting, expected):
    app = run_tab(run_page("data", create_frame(), "y"), "Cleaning")
    find_widget(getattr(app, kind), label).set_value(value)
    assert getattr(get_prepare_settings(run_tab(app, "Cleaning")), setting) == expected


@pytest.mark.parametrize(
    ("column", "kind", "label", "value", "query"),
    [
        ("x", "text_input", "From", "0.5", "x >= 0.5"),
        ("day", "text_input", "Up to", "2024-01-31", "day <= '2024-01-31'"),
        ("group", "multiselect", "Keep these values", ["a"], "group == 'a'"),
    ],
)
def test_row_filter_can_be_added_and_removed(run_page, column, kind, label, value, query):
    app = run_tab(run_page("data", create_frame(), "y", missing="mean"), "Cleaning")
    find_widget(app.selectbox, "Filter the rows by").set_value(column)
    find_widget(getattr(run_tab(app, "Cleaning"), kind), label).set_value(value)
    assert f"use {len(create_frame().query(query))} of 120 rows" in join_text(run_tab(app, "Cleaning").main.markdown)
    find_widget(app.button, "Remove").click()
    assert get_prepare_settings(run_tab(app, "Cleaning")).filters == ()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("y", {"incomplete": "scatter", "day": "scatter", "group": "box", "empty": None}),
        ("flag", {"incomplete": "box", "day": "box", "group": "bar", "empty": None}),
        ("group", {"x": "box", "flag": "bar"}),
    ],
)
def test_relation_chart_type_matches_column_and_target_types(run_page, target, expected):
    app = run_page("data", create_frame(), target)
    assert get_trace_types(run_tab(app, "Distribution of target")) == ["bar"]
    for name, kind in expected.items():
        find_widget(run_tab(app, "Column against target").selectbox, "Column").set_value(name)
        assert next(iter(get_trace_types(run_tab(app, "Column against target"))), None) == kind


def test_heat_map_of_wide_table_shows_most_associated_columns(run_page):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 600))).add_prefix("x")
    app = run_tab(run_page("data", frame.assign(y=frame["x599"] + 0.1 * frame["x0"]), "y"), "Correlations")
    names = json.loads(app.get("plotly_chart")[0].proto.spec)["layout"]["yaxis"]["ticktext"]
    assert len(names) == 20
    assert {"y", "x599"} <= set(names)


@pytest.mark.parametrize("names", [["y"], ["group", "y"], ["x", "y"]])
def test_minimal_table_renders_every_tab(run_page, names):
    app = run_page("data", create_frame(3)[names], "y")
    for tab in TABS:
        assert "all 3 rows" in join_text(run_tab(app, tab).main.markdown)


def test_target_tab_describes_retained_rows(run_page):
    frame = create_frame()
    app = run_tab(run_page("data", frame, "y", missing="drop"), "Distribution of target")
    retained = frame["y"][frame["incomplete"].notna()]
    assert "In 108 rows" in join_text(app.main.caption)
    assert f"mean {retained.mean():.4g}." in join_text(app.main.caption)


@pytest.mark.parametrize("options", [{"target_type": "classes"}, {"target_type": "count", "exposure": "y"}])
def test_every_tab_renders_for_classes_and_counts(run_page, options):
    app = run_page("data", create_frame().assign(events=np.arange(120) * 7 % 4), "events", **options)
    assert not any(run_tab(app, tab).main.error for tab in TABS)


def test_changed_cells_are_listed_and_can_be_restored(run_page):
    frame = create_frame()
    frame.loc[7, "x"] = 2500
    app = run_tab(run_page("data", frame, "y"), "Changed cells")
    cells = app.dataframe[0].value
    assert (len(cells), cells.iloc[0, :5].tolist()) == (13, [7, "x", 2500, "gross error", "filled"])
    find_widget(app.button, "Keep these values").click()
    assert len(run_tab(app, "Changed cells").dataframe[0].value) == 12
    find_widget(app.button, "Drop their rows").click()
    assert "use 108 of 120 rows" in join_text(run_tab(app, "Changed cells").main.markdown)
    find_widget(app.button, "Keep these rows").click()
    assert "use all 120 rows" in join_text(run_tab(app, "Changed cells").main.markdown)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,000,000", (1e6,)),
        ("-200,0", (-200,)),
        ("1 000 000; 2,5", (1e6, 2.5)),
        ("-1,-9, 99 9999", (-1, -9, 99, 9999)),
    ],
)
def test_missing_codes_are_parsed_as_cells_are(run_page, text, expected):
    app = run_tab(run_page("data", create_frame(), "y"), "Cleaning")
    find_widget(app.text_input, "Codes for missing").set_value(text)
    assert get_prepare_settings(run_tab(app, "Cleaning")).missing_codes == expected


def test_range_filter_of_categorical_column_is_editable(run_page):
    frame = create_frame().assign(code=np.arange(120) % 4)
    app = run_tab(
        run_page("data", frame, "y", categorical=["code"], filters=[{"column": "code", "high": 2}]), "Cleaning"
    )
    find_widget(app.selectbox, "Filter the rows by").set_value("code")
    assert find_widget(run_tab(app, "Cleaning").text_input, "Up to").value == "2"
    find_widget(app.text_input, "Up to").set_value("many")
    error_text = run_tab(app, "Cleaning").session_state[state.ERROR_KEY]
    assert "“Up to” was not changed: “many” is not a number" in error_text
    find_widget(app.text_input, "Up to").set_value("1,000,000")
    assert get_prepare_settings(run_tab(app, "Cleaning")).filters[0].high == 1e6


@pytest.mark.parametrize(
    ("label", "remaining"), [("Derived features", ["(x + day (year)) × x"]), ("Add the parts of a date", [])]
)
def test_column_with_dependent_features_is_not_removed(run_page, label, remaining):
    derived = [("x", "+", "day (year)"), ("x + day (year)", "*", "x")]
    app = run_tab(run_page("data", create_frame(), "y", date_parts=["day"], derived=derived), "Cleaning")
    settings = get_prepare_settings(app)
    find_widget(app.multiselect, label).set_value(remaining)
    assert get_prepare_settings(run_tab(app, "Cleaning")) == settings
    assert "“(x + day (year)) × x”. Remove those first" in app.session_state[state.ERROR_KEY]
    find_widget(app.multiselect, "Derived features").set_value([])
    assert get_prepare_settings(run_tab(app, "Cleaning")).derived == ()
