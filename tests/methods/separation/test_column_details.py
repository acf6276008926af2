import numpy as np
import pandas as pd
import pytest
from scipy import stats

import featsel_core as fs
from featsel_core.methods.separation import histograms
from featsel_core.methods.separation.ecdf import compute_ecdfs
from featsel_core.methods.separation.redundancy import find_redundant_pairs
from tests.methods.separation.support import SCALES, make_mixed_table


@pytest.mark.parametrize("scale", SCALES)
def test_area_between_ecdfs_equals_distance(scale):
    study = fs.prepare(make_mixed_table((0.7, 0.3), n_rows=5000), "y")
    result = fs.separation(study, scale=scale)
    for name, distance in result.distances.items():
        ecdfs = compute_ecdfs(study.observed, name, result.partition, 1, scale)
        assert ecdfs.distance == pytest.approx(distance)
        assert np.abs(ecdfs.class_ecdf - ecdfs.rest_ecdf)[:-1] @ np.diff(ecdfs.positions) == pytest.approx(
            distance, rel=0.03
        )
        assert len(ecdfs.positions) < 1000


@pytest.mark.parametrize(
    ("name", "code", "expected_text"),
    [
        ("shifted", 1, "in position: “c” lies higher"),
        ("incomplete", 1, "in position: “c” lies lower"),
        ("wider", 1, "in spread, not position: “c” is more spread out"),
        ("wider", 0, "in spread, not position: “c” is less spread out"),
    ],
)
def test_ecdf_description_distinguishes_location_from_spread(name, code, expected_text):
    study = fs.prepare(make_mixed_table((0.5, 0.5), n_rows=5000), "y")
    assert expected_text in compute_ecdfs(
        study.observed, name, fs.separation(study).partition, code, "rank"
    ).describe_difference("c")


def test_bins_cover_rare_class_and_exclude_outlier():
    y = np.arange(5000) < 10
    x = np.append(np.random.default_rng(0).normal(size=4999) + 20 * y[:-1], 1e6)
    study = fs.prepare(pd.DataFrame({"x": x, "y": y}), "y", outliers="keep")
    (histogram,) = histograms.compute_histograms(study.observed, ["x"], fs.separation(study).partition)
    assert 19 < histogram.edges[-1] < 30
    np.testing.assert_array_equal(histogram.counts, [np.histogram(x[side], histogram.edges)[0] for side in (~y, y)])
    assert histogram.n_outside == ((x < histogram.edges[0]) | (x > histogram.edges[-1])).sum() < 50


def test_histogram_cache_survives_column_exclusion(monkeypatch):
    study = fs.prepare(make_mixed_table((0.5, 0.5)), "y")
    (first,) = histograms.compute_histograms(study.observed, ["tied"], fs.separation(study).partition)
    monkeypatch.setattr(histograms, "compute_histogram", None)
    reduced_study = study.replace(exclude=["incomplete"])
    assert histograms.compute_histograms(reduced_study.observed, ["tied"], fs.separation(reduced_study).partition) == [
        first
    ]
    assert (np.diff(first.edges) == 1).all()


def test_redundant_pairs_cover_numeric_and_categorical_columns():
    frame = make_mixed_table((0.5, 0.5))
    band = pd.qcut(frame["wider"], 5, labels=list("abcde")).astype(str)
    frame = frame.assign(
        correlated=-np.exp(frame["shifted"] + frame["incomplete"] / 9), band=band, copy=band.str.upper()
    )
    study = fs.prepare(frame, "y")
    association = find_redundant_pairs(study.observed, study.features).set_index(["earlier", "later"])["association"]
    assert {*association.index} == {("band", "copy"), ("shifted", "correlated"), ("wider", "band"), ("wider", "copy")}
    assert association["band", "copy"] == pytest.approx(1)
    spearman = stats.spearmanr(frame["shifted"], frame["correlated"], nan_policy="omit").statistic
    assert association["shifted", "correlated"] == pytest.approx(-spearman, abs=0.002)


@pytest.mark.parametrize(
    ("values", "width"), [(np.arange(12) / 4, 0.25), (np.arange(300.0) * 10, 90), (1e15 + np.arange(3) / 8, 2e13 / 11)]
)
def test_bins_align_with_lattice_and_have_positive_width(values, width):
    study = fs.prepare(pd.DataFrame({"x": np.resize(values, 1800), "y": np.arange(1800) < 900}), "y")
    (histogram,) = histograms.compute_histograms(study.observed, ["x"], fs.separation(study).partition)
    np.testing.assert_allclose(np.diff(histogram.edges), width)
    assert histogram.n_outside == 0
