import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.methods.separation.class_labels import format_class_labels
from featsel_core.methods.separation.distribution_charts import shorten_formulas
from featsel_core.methods.separation.method import SeparationMethod
from featsel_core.methods.separation.sections import build_overlay_section
from featsel_core.methods.separation.settings import DEFAULT_SETTINGS
from featsel_core.model_selection.cross_validation import CrossValidation
from featsel_core.presentation.truncation import get_display_width
from featsel_core.runtime.context import DEFAULT_CONTEXT
from tests.methods.separation.support import compute_scipy_distance, make_mixed_table


def make_three_class_table():
    """`marks_a` is 0 for both “b” and “c”; `splits_b_c` has the same median in “a” as in the rest."""
    rng = np.random.default_rng(0)
    y = rng.choice(list("abc"), 600, p=[0.5, 0.25, 0.25])
    noise = rng.normal(size=(3, 600))
    signs = np.select([y == "b", y == "c"], [1, -1], rng.choice([-1, 1], 600))
    return pd.DataFrame(
        {"marks_a": 3 * (y == "a") + noise[0], "splits_b_c": 2 * signs + noise[1], "x": noise[2], "y": y}
    )


@pytest.mark.parametrize(("positive_class", "expected"), [(None, {"marks_a", "splits_b_c"}), ("a", {"marks_a"})])
def test_result_and_fold_selector_follow_positive_class(positive_class, expected):
    study = fs.prepare(make_three_class_table(), "y", positive_class=positive_class)
    result = fs.separation(study)
    assert set(result.selected()) == expected
    assert ("“y = a” from the rest" in result.summary) == bool(positive_class)
    cv = CrossValidation(study, DEFAULT_CONTEXT)
    selector = SeparationMethod().create_fold_selectors(cv, DEFAULT_SETTINGS)["separation"]
    assert {cv.names[index] for index in selector.select_variables(0)} == expected


@pytest.mark.parametrize("base_rate", [0.05, 3])
def test_count_is_cut_on_rate_and_exposure_proxy_is_not_selected(base_rate):
    rng = np.random.default_rng(0)
    risk, log_years, noise = rng.normal(size=(3, 4000))
    frame = pd.DataFrame({"risk": risk, "proxy": log_years + noise / 10, "years": np.exp(1.5 * log_years)})
    frame["claims"] = rng.poisson(base_rate * frame["years"] * np.exp(1.2 * risk))
    result = fs.separation(fs.prepare(frame, "claims", target_type="count", exposure="years"), threshold=0)
    rates = frame["claims"] / frame["years"]
    is_high = rates > rates.quantile(0.5, interpolation="lower")
    assert result.distances["risk"] == pytest.approx(compute_scipy_distance(risk, is_high, "rank"))
    assert result.selected() == ["risk"]
    assert "“claims ÷ years > " in result.summary


@pytest.mark.parametrize("target_type", ["numeric", "count"])
def test_explicit_numeric_type_is_not_read_as_classes(target_type):
    study = fs.prepare(make_mixed_table((0.4, 0.3, 0.3)), "y", target_type=target_type)
    assert fs.separation(study).partition.is_binarized
    assert fs.separation(study, as_classes=True).partition.is_multiclass


@pytest.mark.parametrize(
    "name", ["total " * 20 + "in euros", "대전광역시 유성구 아파트 평균 거래 금액 (만원 단위)", "a = b > c"]
)
def test_class_labels_keep_operator_and_cutoff(name):
    frame = pd.DataFrame({"x": np.arange(50) % 7, name: np.random.default_rng(0).permutation(50) + 1000.25})
    low, high = format_class_labels(fs.separation(fs.prepare(frame, name)).partition)
    assert low.endswith(" ≤ 1,024.25")
    assert high.endswith(" &gt; 1,024.25")
    assert get_display_width(low) <= 40


def test_shortened_formula_keeps_parentheses():
    assert shorten_formulas([fs.Derived(left="V2 − V9", op="*", right="V3 + V4")], 40) == ["(V2 − V9) × (V3 + V4)"]


def test_overlay_section_draws_given_columns_in_order():
    section = build_overlay_section(fs.prepare(make_three_class_table(), "y"), DEFAULT_SETTINGS, ["x", "marks_a"])
    annotations = section.build_blocks(DEFAULT_CONTEXT)[0].create_figure().layout.annotations
    assert [item.text.split("<br>")[0] for item in annotations if "distance" in item.text] == [
        "<b>x</b>",
        "<b>marks_a</b>",
    ]
