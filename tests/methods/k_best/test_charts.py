import numpy as np
import pytest

import featsel_core as fs
from featsel_core.methods.k_best.charts import plot_r2, plot_rmse
from tests.methods.k_best.reference import generate_table


def get_traces_by_name(figure):
    return {trace.name: trace for trace in figure.data}


def test_chart_traces_match_scores():
    sweep = fs.k_sweep(fs.prepare(generate_table(), "y"))
    scores, rmse_chart, r2_chart = (
        sweep.scores,
        get_traces_by_name(plot_rmse(sweep)),
        get_traces_by_name(plot_r2(sweep)),
    )
    assert list(rmse_chart["Held out"].y) == scores.rmse.tolist()
    assert list(rmse_chart["Cross-validated ± 1 SE"].y) == scores.cv_rmse.tolist()
    assert list(rmse_chart["Cross-validated ± 1 SE"].error_y.array) == scores.cv_std_error.tolist()
    assert list(r2_chart["R²"].y) == scores.r2.tolist()
    assert list(r2_chart["Adjusted R²"].y) == scores.adj_r2.tolist()
    assert f"best: {sweep.best_k}" in [label.text for label in plot_rmse(sweep).layout.annotations]


def test_outlier_scores_are_marked_and_excluded_from_axis_range():
    frame = generate_table()
    frame.loc[fs.prepare(frame, "y").test_rows[0], "x0"] = 1e4
    sweep = fs.k_sweep(fs.prepare(frame, "y", outliers="keep"))
    outlier_ks = sweep.scores.query("rmse > 100").k.tolist()
    rmse_chart, r2_chart = plot_rmse(sweep), plot_r2(sweep)
    assert outlier_ks and list(get_traces_by_name(rmse_chart)["Off the scale"].x) == outlier_ks == list(
        get_traces_by_name(r2_chart)["Off the scale"].x
    )
    assert rmse_chart.layout.yaxis.range[1] < 2 * frame.y.std()
    assert r2_chart.layout.yaxis.range[0] > -1


@pytest.mark.parametrize("options", [{"folds": 0}, {"standardize": False}, {"ks": [3]}, {"alpha": 0}])
@pytest.mark.parametrize("row_count", [5, 50])
def test_axis_range_is_finite_for_nan_and_zero_scores(options, row_count):
    frame = generate_table(row_count) + 1e9
    sweep = fs.k_sweep(fs.prepare(frame.assign(y=frame.x1), "y"), **options)
    for figure in (plot_rmse(sweep), plot_r2(sweep)):
        low, high = figure.layout.yaxis.range
        assert np.isfinite([low, high]).all() and low < high


def test_chart_escapes_column_names():
    frame = generate_table().rename(columns={"x1": "<b>a</b>", "y": "<i>y</i>"})
    figure = plot_rmse(fs.k_sweep(fs.prepare(frame, "<i>y</i>")))
    assert "&lt;i&gt;" in figure.layout.yaxis.title.text
    assert any("&lt;b&gt;a" in text for text in figure.data[0].customdata)
