"""Each lesson's text agrees with its numbers at the sliders' extremes and on atypical samples."""

import re
from itertools import product
from math import comb

import numpy as np
import pytest

from featsel_core.lessons import derived_search
from featsel_core.lessons.course import LESSONS
from featsel_core.lessons.formatting import describe_change, format_score


def check_adjusted_r2(text, scores, noise, rows, signal):
    first, last = scores.iloc[0].round(2), scores.iloc[-1].round(2)
    verbs = [("falls", "stays", "rises")[int(np.sign(last[name] - first[name])) + 1] for name in scores.columns[1:]]
    assert re.findall("falls|stays|rises", text) == [verbs[0], verbs[2], verbs[1]]
    assert ("ends closer" in text) == (abs(last["adj_r2"] - signal) < abs(last["r2"] - signal) - 1e-9)
    assert last["noise_columns"] == noise


def check_pure_noise(text, tables, columns, level):
    false_positive_count = (tables["selected"] > 0).sum()
    assert (f"in {false_positive_count} of 20 tables" if false_positive_count else "selects nothing") in text
    assert not false_positive_count or f"keeps {tables['selected'].max()} variable" in text


def check_directions(text, selections, pair, estimate, rows):
    selected = selections.pivot(index="variable", columns="direction", values="selected")
    is_correct = selected.eq(selected.index != "estimate", axis=0).all()
    agree = selected["forward"].equals(selected["backward"])
    assert ("They disagree" not in text) == agree
    assert ("finds the truth" in text) == (is_correct["forward"] or is_correct["backward"])
    assert ("Forward took the estimate" in text) == selected.loc["estimate", "forward"]
    selected_counts = selected.loc[["income", "spending"]].sum()
    assert ("neither passes" in text) == (selected_counts["forward"] == 0 and selected_counts["backward"] == 2)


def check_k_best(text, ranks, k, copies):
    missed = {"strong", "weak", "U-shaped"} - set(ranks["variable"][:k])
    assert set(re.findall("“(.*?)”", text.partition(":")[0])) == missed
    assert f"held-out R² {ranks['r2'][k - 1]:.2f}" in text
    assert ("nothing new" in text) == (copies > 0)


def check_overfitting(text, scores, degree, alpha, scaling):
    r2 = scores[scores["scaling"] == scaling].set_index(["degree", "alpha"])["r2"]
    assert f"is {format_score(r2[degree, alpha])}." in text
    assert ("about as good" in text) == (round(r2.max(), 2) - round(r2[degree, alpha], 2) < 0.0501)
    if "overfits" in text:
        assert r2[degree].idxmax() > alpha or r2.idxmax()[0] < degree
    if "underfits" in text:
        assert r2[degree].idxmax() < alpha or degree == 1


def check_wasserstein(text, table, shift, spread, outlier):
    rank = table.set_index("scale").loc["rank"].round(2)
    assert f"are {rank['distance']:.2f} apart, {'beyond' if rank['distance'] > rank['chance'] else 'within'}" in text
    assert ("wrong value" in text) == bool(outlier)


def check_derived(text, candidates, columns, rows, strength):
    noise_candidates, ratio_candidates = (candidates[candidates["table"] == table] for table in ("noise", "ratio"))
    assert f"best of {5 * comb(columns, 2):,} combinations gains {noise_candidates['gain'].max():.2f}" in text
    assert ("confirms none" in text) == (not noise_candidates["confirmed"].any())
    real = ratio_candidates[ratio_candidates["formula"].isin(["debt ÷ income", "income ÷ debt"])]
    assert ("not among the leaders" in text) == real.empty
    assert ("and is confirmed" in text) == real["confirmed"].any()


def check_curves(text, table, curvature, interaction, rows):
    assert all(format_score(score) in text for score in table["held_out_r2"])
    if curvature == interaction == 1 and rows == 2000:
        assert table["held_out_r2"].iloc[1] > table["held_out_r2"].iloc[0] + 0.3
        assert "miss “bend”, “dose” and “switch”" in text


def check_dependent_rows(text, table, rows, correlation):
    assert text.startswith("Here the usual tests hold up") == (correlation == 0)


CHECKS = {
    "dependent-rows": check_dependent_rows,
    "curves": check_curves,
    "adjusted-r2": check_adjusted_r2,
    "pure-noise": check_pure_noise,
    "directions": check_directions,
    "k-best": check_k_best,
    "overfitting": check_overfitting,
    "wasserstein": check_wasserstein,
    "derived": check_derived,
}


def run_and_check(name, seed, **values):
    lesson = LESSONS[name]
    values = {**lesson.parse_query({}), **values}
    result = lesson.run(seed, **values)
    text = f"{result.takeaway} {result.detail}"
    CHECKS[name](text, result.numbers, **values)
    assert not re.search(r"\b(nan|inf|None)\b|–|−0\.00\b", f"{result.truth} {text}")
    assert result.numbers.notna().all(axis=None)
    return text


@pytest.mark.parametrize("name", LESSONS)
def test_text_matches_numbers_at_slider_extremes(name):
    sliders = LESSONS[name].sliders
    extremes = product(*[(slider.options[0], slider.options[-1]) for slider in sliders])
    for seed, combination in enumerate(extremes, 1):
        run_and_check(name, seed, **{slider.name: value for slider, value in zip(sliders, combination, strict=True)})


@pytest.mark.parametrize(
    ("name", "first_seed", "values", "expected_phrase"),
    [
        ("adjusted-r2", 49, {"noise": 4, "rows": 200, "signal": 0.1}, "on held-out rows it rises"),
        ("adjusted-r2", 1, {"noise": 4}, "no closer"),
        ("pure-noise", 1, {"columns": 5, "level": 0.001}, "selects nothing"),
        ("directions", 1, {}, "One of the pair passed"),
        ("directions", 1, {"estimate": 0, "pair": 0.5}, "agree: each finds the truth"),
        ("directions", 34, {"rows": 30}, "backward keeps “estimate”"),
        ("k-best", 1, {"copies": 0}, "The top 3 hold all three real columns:"),
        ("overfitting", 1, {"degree": 3, "alpha": 10}, "about as good"),
        ("overfitting", 1, {"degree": 4, "alpha": 100}, "extra terms"),
        ("wasserstein", 1, {"shift": 0}, "within"),
        ("derived", 1, {"columns": 10, "rows": 100}, "is not confirmed"),
        ("derived", 1, {"columns": 10, "rows": 100, "strength": 0.2}, "not among the leaders"),
    ],
)
def test_text_describes_atypical_sample(name, first_seed, values, expected_phrase):
    assert any(expected_phrase in run_and_check(name, seed, **values) for seed in range(first_seed, first_seed + 50))


def test_text_reports_false_confirmation(monkeypatch):
    # A false confirmation is too rare to find by searching seeds.
    ratio_sample = derived_search.generate_sample(1, 0.95)
    monkeypatch.setattr(derived_search, "generate_sample", lambda seed, strength: ratio_sample)
    assert "By bad luck" in run_and_check("derived", 1)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (0.501, 0.504, "stays at 0.50"),
        (0.2, -0.001, "falls from 0.20 to 0.00"),
        (-12.34, -0.5, "rises from −12.3 to −0.50"),
    ],
)
def test_describe_change_compares_rounded_scores(before, after, expected):
    assert describe_change(before, after) == expected
