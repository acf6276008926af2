import random

import pytest

from featsel_core.presentation.truncation import get_display_width, truncate_names


def test_truncation_keeps_differing_suffix():
    labels = truncate_names(["age", "household income in 2019", "household income in 2020"], 16)
    assert list(labels.values()) == ["age", "household … 2019", "household … 2020"]


def test_truncation_keeps_differing_infix():
    labels = truncate_names([f"Spending on category {i} (adjusted for inflation)" for i in (7, 17, 70)], 20)
    assert list(labels.values()) == ["Spending on cate…7…", "Spending on cate…17…", "Spending on cate…70…"]


@pytest.mark.parametrize("seed", range(20))
def test_labels_are_distinct_and_within_max_width(seed):
    rng = random.Random(seed)
    start, end = ("".join(rng.choices("ab c_온도é", k=rng.randrange(60))) for _ in range(2))
    names = [f"{start}{number}{end}" for number in rng.sample(range(1000), 80)]
    max_width = rng.randrange(16, 40)
    labels = truncate_names(names, max_width).values()
    assert len(set(labels)) == len(names)
    assert max(map(get_display_width, labels)) <= max_width


@pytest.mark.parametrize(
    "target", ["Average quarterly household spending in euros", "시간당 평균 미세먼지 농도 측정값"]
)
def test_class_labels_keep_operator_and_cutoff(target):
    low, high = truncate_names([f"{target} ≤ 1,234,567", f"{target} > 1,234,567"], 24).values()
    assert low.endswith("…≤ 1,234,567")
    assert high.endswith("…> 1,234,567")


def test_wide_characters_count_two_cells_and_combining_marks_none():
    assert [get_display_width(text) for text in ("abc", "온도", "e\u0301")] == [3, 4, 1]


@pytest.mark.parametrize("seed", range(20))
def test_labels_of_arbitrary_names_are_distinct(seed):
    rng = random.Random(seed)
    names = {"".join(rng.choices("a 온", weights=[20, 1, 1], k=rng.randrange(1, 60))) for _ in range(100)}
    max_width = rng.randrange(8, 30)
    labels = truncate_names(sorted(names), max_width).values()
    assert len(set(labels)) == len(names)
    assert max(map(get_display_width, labels)) <= max_width
