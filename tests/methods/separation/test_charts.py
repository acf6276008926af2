import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from benchmarks.false_positives import generate_planted_table
from featsel_core.methods.derived.charts import plot_pair, plot_pair_scatter, plot_search
from featsel_core.methods.separation.charts import plot_class_heatmap, plot_distances
from featsel_core.methods.separation.distribution_charts import HistogramPanel, plot_histograms
from featsel_core.methods.separation.histograms import compute_histograms
from featsel_core.presentation import style
from tests.methods.separation.support import make_mixed_table


def plot_grid(study, result):
    histograms = compute_histograms(study.observed, study.features, result.partition)
    return plot_histograms(
        [HistogramPanel(name, histogram, 1, 0.5) for name, histogram in zip(study.features, histograms, strict=True)],
        result.partition,
    )


def test_distance_chart_groups_bars_by_band_and_includes_highlight():
    result = fs.separation(fs.prepare(make_mixed_table((0.5, 0.5)), "y"))
    figure = plot_distances(result, highlight=[result.distances.index[-1]], max_bars=3)
    traces = {trace.name: trace for trace in figure.data}
    assert list(traces["Selected"].x) == list(result.distances[result.selected()])
    assert traces["Selected"].marker.color == style.SELECTED
    assert list(traces["★ Highlighted"].x) == [result.distances.iloc[-1]]
    assert ["★" in label for label in figure.layout.yaxis.ticktext] == [False, False, False, True]
    assert figure.layout.shapes[0].x0 == 0.4


def test_histograms_show_unit_area_densities_and_level_rates():
    frame = make_mixed_table((0.98, 0.02))[["flag", "y"]].assign(word=lambda table: table["flag"].astype(str))
    study = fs.prepare(frame, "y")
    rest, rare, rates, _ = plot_grid(study, fs.separation(study)).data
    assert [np.trapezoid(trace.y, trace.x) for trace in (rest, rare)] == pytest.approx([1, 1])
    assert list(rates.y) == pytest.approx(sorted(frame.groupby("word")["y"].mean(), reverse=True))


def test_class_heatmap_marks_distances_above_chance_level():
    result = fs.separation(fs.prepare(make_mixed_table((0.4, 0.3, 0.3)), "y"))
    marked = np.char.find(np.array(plot_class_heatmap(result).data[0].text), "*") > 0
    np.testing.assert_array_equal(marked, result.by_class > result.chance_by_class)


def test_search_chart_lists_confirmed_candidates_first():
    result = fs.search_derived(fs.prepare(generate_planted_table("*", 0, n_noise=5), "y"))
    confirmed, others, _, _ = plot_search(result).data
    assert list(confirmed.y) + list(others.y) == list(range(10))
    assert list(confirmed.customdata) == [feature.formula for feature in result.confirmed]


def test_charts_escape_names_and_have_bounded_size():
    frame = generate_planted_table("*", 0, n_rows=30_000, n_noise=0).rename(columns={"a": "<i>a", "b": "%{x}$b$"})
    classes = pd.Series(np.where(frame["y"], "<i>yes", np.where(frame.index % 2, "<i>no", "maybe")))
    study = fs.prepare(frame.assign(y=classes, word=classes.shift()), "y")
    result, pair = fs.separation(study), fs.derive_pair(study, "<i>a", "%{x}$b$")
    figures = [plot_distances(result, ["<i>a"]), plot_class_heatmap(result), plot_grid(study, result), plot_pair(pair)]
    for figure in [*figures, plot_pair_scatter(pair), plot_search(fs.search_derived(study))]:
        text = str(figure.to_dict())
        assert not any(markup in text for markup in ("<i>", "%{x}$", "$b$"))
        assert len(figure.to_json()) < 120_000


def test_pair_chart_keeps_operator_for_long_names():
    names = {"a": "a" * 60, "b": "b" * 60}
    study = fs.prepare(generate_planted_table("*", 0, n_noise=0).rename(columns=names), "y")
    annotations = plot_pair(fs.derive_pair(study, *names.values())).layout.annotations
    titles = [annotation.text.partition("<br>")[0] for annotation in annotations if "<br>" in annotation.text]
    assert [title.split()[1] for title in titles[2:]] == ["+", "−", "×", "÷", "÷"]
    assert len(set(titles)) == 7
