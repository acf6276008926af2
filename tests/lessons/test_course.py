import re

import numpy as np
import pytest

from featsel_core.base.errors import InputError
from featsel_core.lessons.course import LESSONS, normalize_query, run_lesson
from tests.support import ROOT


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_result_is_determined_by_query_and_seed(name):
    query = normalize_query({"lesson": name, "seed": "7"})
    first, repeated, other = run_lesson(query), run_lesson(query), run_lesson({**query, "seed": "8"})
    assert (first.figure.to_json(), first.takeaway) == (repeated.figure.to_json(), repeated.takeaway)
    assert not first.numbers.equals(other.numbers)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_every_slider_option_round_trips_through_query(lesson):
    assert 1 <= len(lesson.sliders) <= 3
    for slider in lesson.sliders:
        assert slider.default in slider.options
        for option in slider.options:
            query = normalize_query({"lesson": lesson.name, slider.name: str(option)})
            assert lesson.parse_query(query)[slider.name] == option


@pytest.mark.parametrize("text", ["", "abc", "-1", "1e9", "1000000", "nan", "inf", "4,5", "²", "9" * 5000], ids=len)
def test_invalid_query_parameter_takes_default(text):
    assert normalize_query({"lesson": text}) == normalize_query({})
    for name in LESSONS:
        default = normalize_query({"lesson": name})
        assert normalize_query({**dict.fromkeys([*default, "unknown"], text), "lesson": name}) == default


def test_normalize_query_accepts_equivalent_spellings():
    query = normalize_query(
        {"lesson": "Overfitting", "degree": "2.0", "alpha": "1e-2", "scaling": "RAW", "seed": "007"}
    )
    assert query == {"lesson": "overfitting", "degree": "2", "alpha": "0.01", "scaling": "raw", "seed": "7"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": 10**9}, "rows must be one of 60, 80, 100, 200, 500, got 1000000000"),
        ({"rows": "80"}, "rows must be one of"),
        ({"rows": np.array([60, 80])}, "rows must be one of"),
        ({"color": 1}, "no slider “color”"),
        ({"seed": "7"}, "seed must be a non-negative integer, got '7'"),
        ({"seed": -1}, "seed must be"),
        ({"seed": 1.5}, "seed must be"),
        ({"progress": 3}, "progress must be"),
    ],
)
def test_run_rejects_invalid_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        LESSONS["adjusted-r2"].run(**arguments)


def test_run_accepts_numpy_scalars_and_optional_progress():
    lesson, fractions = LESSONS["directions"], []
    expected = lesson.run(3, rows=60, progress=None)
    actual = lesson.run(np.int64(3), rows=np.float64(60), progress=lambda fraction, _: fractions.append(fraction))
    assert actual.numbers.equals(expected.numbers)
    assert fractions == [0]


def test_docs_list_every_slider_option_and_default():
    rows = {
        line.split("`")[1]: line for line in re.findall(r"^\| `.*", (ROOT / "docs/lessons.md").read_text("utf-8"), re.M)
    }
    assert list(rows) == ["lesson", *LESSONS]
    for name, lesson in LESSONS.items():
        for slider in lesson.sliders:
            options = (f"**{option}**" if option == slider.default else str(option) for option in slider.options)
            assert f"`{slider.name}` {', '.join(options)}" in rows[name]
