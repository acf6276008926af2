"""Argument validation, resource limits and caching in the sweep."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from tests.methods.k_best.reference import generate_table


class SerialContext(ExecutionContext):
    def create_stage(self, start, end):
        return self

    def map_parallel(self, function, items, *args, **kwargs):
        return super().map_parallel(function, items, max_workers=1)


def run_sweep_with_messages(study, **options):
    messages = set()
    sweep = fs.k_sweep(study, progress=lambda fraction, message: messages.add(message), **options)
    return sweep, messages


@pytest.mark.parametrize(
    ("changes", "options"),
    [({}, {"alpha": 9}), ({}, {"ks": [2, 3], "alpha": 0}), ({"exclude": ["x1"]}, {}), ({"lock": ["x0"]}, {})],
)
def test_sweep_reuses_cached_moments_after_setting_change(changes, options):
    study = fs.prepare(generate_table(), "y")
    assert "Summing over the rows" in run_sweep_with_messages(study)[1]
    sweep, messages = run_sweep_with_messages(study.replace(**changes), **options)
    assert "Summing over the rows" not in messages
    pd.testing.assert_frame_equal(
        sweep.scores, fs.k_sweep(fs.prepare(generate_table(), "y", **changes), **options).scores
    )


def test_sweep_reuses_cached_scores_for_subset_of_ks():
    study = fs.prepare(generate_table(), "y")
    full_sweep = fs.k_sweep(study)
    sweep, messages = run_sweep_with_messages(study, ks=[4, 2])
    assert "Fitting the models" not in messages
    assert sweep.scores.rmse.tolist() == full_sweep.scores.rmse[[1, 3]].tolist()


@pytest.mark.parametrize("changes", [{"seed": 1}, {"target": "x1"}, {"outliers": "clip", "outlier_fence": 0.5}])
def test_sweep_cache_is_not_reused_after_data_change(changes):
    study = fs.prepare(generate_table(), "y")
    fs.k_sweep(study)
    uncached_study = fs.prepare(generate_table(), **{"target": "y", **changes})
    pd.testing.assert_frame_equal(fs.k_sweep(study.replace(**changes)).scores, fs.k_sweep(uncached_study).scores)


def test_concurrent_sweeps_match_sequential_sweeps():
    study, alphas = fs.prepare(generate_table(), "y"), [0.1, 1, 10, 0.1]
    with ThreadPoolExecutor(4) as pool:
        sweeps = list(pool.map(lambda alpha: fs.k_sweep(study, alpha=alpha), alphas))
    for alpha, sweep in zip(alphas, sweeps, strict=True):
        pd.testing.assert_frame_equal(sweep.scores, fs.k_sweep(fs.prepare(generate_table(), "y"), alpha=alpha).scores)


@pytest.mark.parametrize("stage", ["Ranking the variables", "Summing over the rows", "Fitting the models"])
def test_sweep_cancellation_leaves_cache_valid(stage):
    def cancel(fraction, message):
        assert 0 <= fraction <= 1
        if message == stage:
            raise TimeoutError

    study = fs.prepare(generate_table(), "y")
    with pytest.raises(TimeoutError):
        fs.k_sweep(study, progress=cancel)
    pd.testing.assert_frame_equal(fs.k_sweep(study).scores, fs.k_sweep(fs.prepare(generate_table(), "y")).scores)


def test_sweep_is_invariant_to_thread_count():
    # Large enough that both the moment pass and the fits exceed MIN_PARALLEL_SECONDS.
    frame = generate_table(20_000, 16)
    scores = fs.k_sweep(fs.prepare(frame, "y"), degree=3).scores
    serial_scores = fs.k_sweep(fs.prepare(frame, "y"), degree=3, progress=SerialContext()).scores
    pd.testing.assert_frame_equal(scores, serial_scores, check_exact=True)


def test_parallel_sweep_is_cancelled_from_calling_thread():
    def cancel(fraction, message):
        if message == "Summing over the rows":
            raise TimeoutError(threading.current_thread().name)

    with pytest.raises(TimeoutError, match=threading.current_thread().name):
        fs.k_sweep(fs.prepare(generate_table(20_000, 16), "y"), degree=3, progress=cancel)


def test_sweep_drops_ks_beyond_variable_or_term_count():
    sweep = fs.k_sweep(fs.prepare(generate_table(30, 25), "y"), degree=4)
    assert sweep.ks == list(range(1, 19))
    assert sweep.notes[0] == "Left out k = 26 to 30: the study has only 25 variables."
    assert sweep.notes[1].startswith("Left out k = 19 to 25: more than 8,000 terms")


@pytest.mark.parametrize(
    ("limits", "keyword"),
    [(ResourceLimits(max_sweep_seconds=0.02), "minute"), (ResourceLimits(max_sweep_bytes=10**6), "memory")],
)
def test_sweep_drops_ks_beyond_resource_limits(limits, keyword):
    context = ExecutionContext(limits=limits)
    sweep = fs.k_sweep(fs.prepare(generate_table(2000, 12), "y"), ks=range(1, 13), degree=3, progress=context)
    assert 1 < sweep.ks[-1] < 12
    assert keyword in sweep.notes[0] and sweep.notes[0].endswith("Lower the degree or k.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ks": [9]}, "only 6 variables. Lower k"),
        ({"ks": []}, "empty"),
        ({"ks": [0]}, "ks"),
        ({"folds": 1}, "2 or more"),
        ({"degree": 5}, "degree"),
        ({"alpha": np.nan}, "alpha"),
    ],
)
def test_k_sweep_rejects_invalid_settings(options, message):
    with pytest.raises(fs.InputError, match=message):
        fs.k_sweep(fs.prepare(generate_table(), "y"), **options)


@pytest.mark.parametrize("row_count", [3, 4])
def test_k_sweep_rejects_fewer_than_five_rows(row_count):
    with pytest.raises(fs.InputError, match="more rows"):
        fs.k_sweep(fs.prepare(generate_table(row_count), "y"))


def test_k_sweep_accepts_five_rows():
    sweep = fs.k_sweep(fs.prepare(generate_table(5), "y"))
    assert sweep.scores.cv_rmse.notna().all() and sweep.scores.r2.isna().all()


def test_sweep_of_categorical_variables_adds_no_polynomial_terms():
    frame = generate_table()
    sweep = fs.k_sweep(fs.prepare(pd.DataFrame({"a": frame.x0 > 0, "b": frame.x1 > 0, "y": frame.y}), "y"), degree=4)
    assert (sweep.ranking, sweep.scores.terms.tolist()) == (["b", "a"], [1, 2])


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("study", generate_table()),
        ("ks", 3),
        ("ks", "12"),
        ("ks", [1.5]),
        ("degree", None),
        ("alpha", "high"),
        ("folds", [5]),
        ("standardize", "sometimes"),
        ("progress", "bar"),
    ],
)
def test_k_sweep_rejects_argument_of_wrong_type(parameter, value):
    with pytest.raises(fs.InputError, match=parameter):
        fs.k_sweep(**{"study": fs.prepare(generate_table(), "y"), parameter: value})


@pytest.mark.parametrize("k", ["2", 2.5, [2], -1, 7])
def test_selected_and_unselected_reject_invalid_k(k):
    sweep = fs.k_sweep(fs.prepare(generate_table(), "y"), progress=None)
    assert sweep.selected(np.int64(2)) == sweep.ranking[:2]
    for get_names in (sweep.selected, sweep.unselected):
        with pytest.raises(fs.InputError, match=r"\bk\b"):
            get_names(k)
