import pytest

import featsel_core as fs
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.settings import DEFAULTS
from featsel_core.study.settings import Derived
from pages.shared import state
from pages.shared.escaping import escape_markdown
from tests.methods.k_best.reference import generate_count_table, generate_table


def find_widget(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_page_renders_summary_and_two_charts_by_default(run_page):
    app = run_page("k_best")
    assert app.main.markdown[0].value == escape_markdown(fs.k_sweep(fs.prepare(fs.load_sample("wine"), "hue")).summary)
    assert len(app.get("plotly_chart")) == 2
    assert not app.warning and not app.error


def test_controls_update_sweep_settings(run_page):
    app = run_page("k_best", generate_table(), "y")
    find_widget(app.slider, "Range of k").set_range(2, 4).run()
    find_widget(app.slider, "Degree").set_value(3).run()
    find_widget(app.select_slider, "Ridge alpha").set_value(10.0).run()
    find_widget(app.toggle, "Standardise").set_value(False).run()
    expected = fs.k_sweep(fs.prepare(generate_table(), "y"), ks=[2, 3, 4], degree=3, alpha=10, standardize=False)
    assert app.dataframe[0].value.MAE.tolist() == pytest.approx(expected.scores.mae.tolist())


def test_k_slider_updates_name_lists(run_page):
    app = run_page("k_best", generate_table(), "y")
    find_widget(app.select_slider, "Variables at k").set_value(5).run()
    last_name = fs.k_sweep(fs.prepare(generate_table(), "y")).ranking[-1]
    assert f"**Not selected (1):** {last_name}" in [text.value for text in app.markdown]


@pytest.mark.parametrize(
    ("columns", "options", "ks", "expected_ks"),
    [
        (["x1", "y"], {}, range(1, 31), [1]),
        (["x0", "x1", "x2", "y"], {}, range(10, 20), [3]),
        (["x0", "x1", "x2", "y"], {"lock": ["x0", "x2"]}, [1], [2]),
    ],
)
def test_page_clips_ks_to_study_bounds(run_page, columns, options, ks, expected_ks):
    settings = DEFAULTS.replace(sweep=SweepSettings(ks=ks, alpha=0.25))
    assert (
        run_page("k_best", generate_table()[columns], "y", settings, **options).dataframe[0].value.k.tolist()
        == expected_ks
    )


def test_score_table_has_auc_and_accuracy_for_many_classes(run_page):
    scores = run_page("k_best", fs.load_sample("cultivars"), "cultivar").dataframe[0].value
    assert scores.AUC.min() > 0.5 and scores.Accuracy.max() > 0.9


def test_page_scores_rates_for_count_with_exposure(run_page):
    options = {"target_type": "count", "exposure": "years"}
    expected = fs.k_sweep(fs.prepare(generate_count_table(), "y", **options)).scores.rmse.tolist()
    assert run_page("k_best", generate_count_table(), "y", **options).dataframe[0].value.RMSE.tolist() == expected


def test_chosen_k_survives_changes_of_alpha_and_range(run_page):
    app = run_page("k_best", generate_table(), "y")
    find_widget(app.select_slider, "Variables at k").set_value(5).run()
    find_widget(app.select_slider, "Ridge alpha").set_value(1000.0).run()
    assert find_widget(app.select_slider, "Variables at k").value == 5
    for max_k, expected_k in ((3, 3), (6, 5)):
        find_widget(app.slider, "Range of k").set_range(1, max_k).run()
        assert find_widget(app.select_slider, "Variables at k").value == expected_k


def test_k_slider_follows_best_k_again_after_reset(run_page):
    app, study = run_page("k_best", generate_table(), "y"), fs.prepare(generate_table(), "y")
    find_widget(app.select_slider, "Variables at k").set_value(1).run()
    find_widget(app.button, f"Back to the best k, {fs.k_sweep(study).best_k}").click().run()
    find_widget(app.slider, "Range of k").set_range(4, 6).run()
    assert find_widget(app.select_slider, "Variables at k").value == fs.k_sweep(study, ks=[4, 5, 6]).best_k


def test_use_selection_button_stores_names_at_chosen_k(run_page):
    app = run_page("k_best", generate_table(), "y")
    find_widget(app.select_slider, "Variables at k").set_value(4).run()
    find_widget(app.button, "Use this selection").click().run()
    expected = fs.k_sweep(fs.prepare(generate_table(), "y")).selected(4)
    assert list(app.session_state[state.WORKSPACE_KEY].settings.compare.own) == expected


def test_page_warns_of_rounding_error_and_target_informed_features(run_page):
    settings = DEFAULTS.replace(sweep=SweepSettings(standardize=False))
    derived_feature = Derived(left="x1", op="*", right="x2", saw_target=True)
    first, second = (
        warning.value
        for warning in run_page("k_best", generate_table() + 1e9, "y", settings, derived=[derived_feature]).warning
    )
    assert "flattering" in first and "rounding noise" in second


def test_page_renders_error_for_too_few_rows(run_page):
    assert "more rows" in run_page("k_best", generate_table(4), "y").error[0].value
