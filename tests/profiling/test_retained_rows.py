import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.profiling.cell_table import tabulate_changes
from featsel_core.profiling.charts import plot_target
from featsel_core.profiling.correlations import compute_correlations
from featsel_core.profiling.profiler import ColumnProfiler
from featsel_core.profiling.relation_charts import plot_relation
from featsel_core.profiling.suggestions import suggest_cleaning


def create_profiler(frame, target, **options):
    study = fs.prepare(frame, target, **options)
    return ColumnProfiler(study.source, study.settings, study)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.standard_t(2, 300), "z": rng.normal(size=300), "exposure": rng.uniform(1, 3, 300)})
    frame = frame.assign(y=frame["x"] + rng.normal(size=300), claims=rng.poisson(frame["exposure"]))
    return frame.assign(z=frame["z"].mask(frame.index % 10 == 0))


def test_charts_and_statistics_use_retained_rows_and_clipped_values(frame):
    profiler = create_profiler(frame, "y", missing="drop", outliers="clip", outlier_fence=1)
    low, high = frame["x"].quantile([0.25, 0.75])
    expected = frame.assign(x=frame["x"].clip(2 * low - high, 2 * high - low)).dropna()
    assert plot_target(profiler.study.target, profiler.retained_rows).data[0].y.sum() == 270
    np.testing.assert_allclose(plot_relation(profiler, "x")[0].data[0].x, expected["x"])
    assert compute_correlations(profiler, ["y", "x"]).values[0, 1] == pytest.approx(expected["x"].corr(expected["y"]))
    assert profiler.get_association("x") == pytest.approx(expected["x"].corr(expected["y"], "spearman"))


def test_count_and_exposure_are_suggested_and_rate_is_plotted(frame):
    profiler = create_profiler(frame, "claims")
    for action in ("Model as a count", "Use as the exposure"):
        changes = {suggestion.action: suggestion.changes for suggestion in suggest_cleaning(profiler)}[action]
        profiler = create_profiler(frame, **dict(profiler.settings.replace(**changes)))
    assert suggest_cleaning(profiler) == []
    figure, _ = plot_relation(profiler, "x")
    assert figure.layout.yaxis.title.text == "claims per exposure"
    np.testing.assert_allclose(figure.data[0].y, frame["claims"] / frame["exposure"])


def test_cell_table_has_original_and_used_values(frame):
    frame.loc[[3, 4], "z"] = [-999, 50]
    options = {
        "missing": "mean",
        "missing_codes": [-999],
        "outliers": "clip",
        "filters": [{"column": "claims", "low": 1}],
    }
    frame.loc[[3, 4], "claims"] = 1
    study = fs.prepare(frame.set_axis(frame.index + 100), "y", exclude=["x"], **options)
    cells = tabulate_changes(study, study.cell_changes).set_index("row")
    assert cells.loc[[104, 103], ["original", "action"]].to_numpy().tolist() == [[50, "clipped"], [-999, "filled"]]
    np.testing.assert_array_equal(cells["used"], fs.reduced_data(study, ["z"])["z"][cells.index])
    assert len(tabulate_changes(study, study.cell_changes, max_count=5)) == 5
