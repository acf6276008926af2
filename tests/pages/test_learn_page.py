import pandas as pd

from featsel_core.lessons.course import LESSONS, normalize_query, run_lesson
from pages.shared.escaping import escape_markdown


def get_query(app):
    return {name: value if isinstance(value, str) else value[-1] for name, value in app.query_params.items()}


def run_with_query(app, **parameters):
    app.query_params = parameters
    return app.run()


def is_showing(app, query):
    assert not app.exception
    return get_query(app) == query and escape_markdown(run_lesson(query).takeaway) in [
        text.value for text in app.main.markdown
    ]


def test_every_lesson_renders_without_target(run_page):
    app = run_page("learn", pd.DataFrame({"a": [1, 2, 3]}))
    for name, lesson in LESSONS.items():
        app.main.button_group[0].set_value(name).run()
        assert is_showing(app, normalize_query({"lesson": name}))
        assert app.main.subheader[0].value == lesson.question
        assert len(app.main.get("plotly_chart")) == 1
        assert [slider.value for slider in app.main.select_slider] == [slider.default for slider in lesson.sliders]


def test_query_sets_sliders_and_invalid_parameters_take_defaults(run_page):
    app = run_with_query(run_page("learn"), lesson="directions", pair="0.5", rows="99999999", seed="12", other="x")
    assert [slider.value for slider in app.main.select_slider] == [0.5, 0.9, 200]
    assert is_showing(app, {"lesson": "directions", "pair": "0.5", "estimate": "0.9", "rows": "200", "seed": "12"})
    assert not app.main.error


def test_slider_keeps_seed_and_new_sample_keeps_sliders(run_page):
    app = run_with_query(run_page("learn"), lesson="k-best", seed="5")
    app.main.select_slider[0].set_value(6).run()
    query = {"lesson": "k-best", "k": "6", "copies": "3", "seed": "5"}
    assert is_showing(app, query)
    app.main.button[0].click().run()
    assert get_query(app)["seed"] != "5"
    assert is_showing(app, {**query, "seed": get_query(app)["seed"]})


def test_switching_lessons_restores_previous_query(run_page):
    query = {"lesson": "k-best", "k": "6", "copies": "0", "seed": "5"}
    app = run_with_query(run_page("learn"), **query)
    app.main.button_group[0].set_value("directions").run()
    app.main.button_group[0].set_value("k-best").run()
    assert is_showing(app, query)
