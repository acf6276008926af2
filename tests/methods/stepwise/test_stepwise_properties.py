"""Properties of stepwise selection on generated tables, and argument validation."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import featsel_core as fs
from featsel_core.runtime.context import ExecutionContext
from featsel_core.runtime.limits import ResourceLimits
from featsel_core.study import factor

DIRECTIONS = ["forward", "backward", "both"]


def generate_collinear_table(seed, row_count=120):
    """Correlated numbers, a sum of two of them, and nested categories; classes for odd seeds."""
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(row_count, 6)) @ (np.eye(6) + rng.normal(size=(6, 6)) / 2)
    frame = pd.DataFrame(numbers).add_prefix("x")
    frame["total"] = frame["x0"] + frame["x1"]
    town = rng.integers(0, 6, row_count)
    frame["region"], frame["town"] = [f"r{code // 3}" for code in town], [f"t{code}" for code in town]
    frame["coast"] = (town == 0) | (rng.random(row_count) < seed % 3 / 4)
    y = numbers @ rng.normal(size=6) / 3 + rng.normal(size=6)[town] / 2 + 1.5 * rng.normal(size=row_count)
    return frame.assign(y=y > 0 if seed % 2 else y)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_steps_are_invariant_to_row_order_and_units(seed, direction):
    frame, rng = generate_collinear_table(seed), np.random.default_rng(seed)
    changed = frame.sample(frac=1, random_state=seed)
    for name in frame.select_dtypes(float):
        changed[name] = (changed[name] + rng.normal() * 100) * 10.0 ** rng.integers(-9, 10)
    levels = {"alpha_enter": 0.2, "alpha_remove": 0.2}
    first, second = (fs.stepwise(fs.prepare(table, "y"), direction, **levels).steps for table in (frame, changed))
    columns = ["action", "variable", "df", "statistic", "adj_r2"]
    pd.testing.assert_frame_equal(first[columns], second[columns], rtol=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_search_terminates_with_consistent_result(seed):
    rng = np.random.default_rng(seed)
    frame = generate_collinear_table(seed, rng.choice([8, 14, 25, 60])).assign(flat=2.5, one_level="a")
    study = fs.prepare(frame, "y", include=["flat", "one_level", "town"], lock=["total", "flat"] * (seed % 3 == 0))
    for direction in DIRECTIONS:
        enter, remove = rng.choice([1e-6, 0.05, 0.5, 1], 2)
        criterion = rng.choice(["p", "p", "aic", "bic"])
        try:
            path = fs.stepwise(study, direction, alpha_enter=enter, alpha_remove=remove, criterion=criterion)
        except fs.InputError as error:
            assert direction == "backward"
            assert "Go forward" in str(error)
            continue
        assert path.stop_reason.startswith("Stopped")
        assert path.stop_reason in repr(path)
        assert path.selected[: len(study.locked)] == study.locked
        assert sorted([*path.selected, *fs.left_out(path)["variable"]]) == sorted(frame.columns.drop("y"))
        assert not (path.steps["adj_r2"] > 1).any()
        assert not np.isinf(path.coefficients["std_error"]).any()
        assert all(path.candidates(step)["chosen"].sum() == 1 for step in path.steps["step"])


@pytest.mark.parametrize("seed", range(0, 12, 2))
def test_steps_equal_refit_under_collinearity(seed):
    frame = generate_collinear_table(seed)
    for direction in DIRECTIONS:
        path = fs.stepwise(fs.prepare(frame, "y"), direction, alpha_enter=0.6, alpha_remove=0.1)
        ranks = []
        for model in path.models.itertuples():
            columns = pd.get_dummies(frame[path.selected_at(model.step)].assign(one=1), dtype=float).to_numpy(float)
            slopes, _, rank, _ = np.linalg.lstsq(columns, frame["y"], rcond=1e-10)
            assert model.r2 == pytest.approx(1 - np.var(frame["y"] - columns @ slopes) / np.var(frame["y"]), abs=1e-10)
            ranks.append(rank)
        assert path.steps["df"].tolist() == np.abs(np.diff(ranks)).tolist()


def test_stop_reason_reports_cycle():
    path = fs.stepwise(fs.prepare(generate_collinear_table(0), "y"), alpha_enter=0.9, alpha_remove=0.001)
    assert "would be removed again" in path.stop_reason


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_max_variables_includes_locked_variables(direction):
    study = fs.prepare(generate_collinear_table(2), "y", lock=["x5"])
    path = fs.stepwise(study, direction, alpha_enter=0.99, alpha_remove=0.99, max_variables=3)
    assert len(path.selected) == 3
    assert "cap of 3" in path.stop_reason


def test_tie_selects_earlier_column():
    frame = generate_collinear_table(0)[["x0", "y"]]
    frame = frame.assign(later=frame["x0"] * 3.7 + 1, y=frame["y"] + 3 * frame["x0"])
    assert fs.stepwise(fs.prepare(frame, "y")).selected == ["x0"]
    assert fs.stepwise(fs.prepare(frame[["later", "x0", "y"]], "y")).selected == ["later"]


def test_swapping_positive_class_negates_coefficients():
    study = fs.prepare(generate_collinear_table(1), "y")
    first, second = (fs.stepwise(study.replace(positive_class=level)).coefficients for level in (True, False))
    np.testing.assert_allclose(first["estimate"], -second["estimate"], rtol=1e-6)


def test_concurrent_calls_and_replaced_study_share_one_factor(monkeypatch):
    passes, factor_design = [], factor.factor_design
    monkeypatch.setattr(factor, "factor_design", lambda *arguments: passes.append(1) or factor_design(*arguments))
    frame = generate_collinear_table(4, 20_000)
    study = fs.prepare(frame, "y")
    with ThreadPoolExecutor(5) as pool:
        selections = list(pool.map(lambda _: fs.stepwise(study).selected, range(5)))
    replaced = fs.stepwise(study.replace(exclude=["x0"], lock=["x2"]), criterion="bic")
    assert len(passes) == 1
    assert all(selected == selections[0] for selected in selections)
    expected = fs.stepwise(fs.prepare(frame, "y", exclude=["x0"], lock=["x2"]), criterion="bic")
    pd.testing.assert_frame_equal(replaced.steps, expected.steps, rtol=1e-6)


def test_stepwise_cancellation_leaves_cache_valid():
    def cancel(fraction, message):
        raise KeyboardInterrupt

    study = fs.prepare(generate_collinear_table(1), "y")
    with pytest.raises(KeyboardInterrupt):
        fs.stepwise(study, progress=cancel)
    assert fs.stepwise(study).selected == fs.stepwise(fs.prepare(generate_collinear_table(1), "y")).selected


def test_work_limit_stops_forward_and_rejects_backward():
    context = ExecutionContext(limits=ResourceLimits(max_stepwise_work=300))
    study = fs.prepare(generate_collinear_table(0), "y")
    assert "take too long" in fs.stepwise(study, alpha_enter=1, alpha_remove=1, progress=context).stop_reason
    with pytest.raises(fs.InputError, match="take too long"):
        fs.stepwise(study, "backward", progress=context)


def test_refit_limit_shortlists_logistic_candidates():
    study = fs.prepare(generate_collinear_table(1), "y")
    context = ExecutionContext(limits=ResourceLimits(max_refit_work=1))
    assert "refitted only" in fs.stepwise(study, criterion="aic", progress=context).notes[-1]
    assert not fs.stepwise(study, criterion="aic").notes


def test_indicator_memory_limit_raises_input_error():
    context = ExecutionContext(limits=ResourceLimits(max_indicator_bytes=1))
    with pytest.raises(fs.InputError, match="memory"):
        fs.stepwise(fs.prepare(generate_collinear_table(1), "y"), progress=context)


@pytest.fixture(scope="module")
def result():
    return fs.stepwise(fs.prepare(generate_collinear_table(0), "y"))


@pytest.mark.parametrize("name", ["stepwise", "left_out", "check_model", "robust_coefficients", "held_out_path"])
def test_public_call_validates_argument_and_progress(result, name):
    call, argument = getattr(fs, name), result.study if name == "stepwise" else result
    assert repr(call(argument, progress=None)) == repr(call(argument))
    with pytest.raises(fs.InputError, match="dict"):
        call({"a": 1})
    with pytest.raises(fs.InputError, match="progress"):
        call(argument, progress=3)


@pytest.mark.parametrize("parameter", ["direction", "alpha_enter", "alpha_remove", "criterion", "max_variables"])
def test_stepwise_rejects_option_of_wrong_type(result, parameter):
    with pytest.raises(fs.InputError, match=parameter):
        fs.stepwise(result.study, **{parameter: [1]})


@pytest.mark.parametrize("errors", ["HC0", None, np.array(["HC3", "HAC"])])
def test_robust_coefficients_rejects_unknown_errors(result, errors):
    with pytest.raises(fs.InputError, match="errors must be"):
        fs.robust_coefficients(result, errors)


@pytest.mark.parametrize("method", ["selected_at", "candidates"])
@pytest.mark.parametrize("step", ["1", 1.0, None, 99, -99])
def test_step_lookup_rejects_invalid_step(result, method, step):
    with pytest.raises(fs.InputError, match="step"):
        getattr(result, method)(step)


def test_selected_at_accepts_negative_and_numpy_steps(result):
    assert result.selected_at(-1) == result.selected_at(np.int64(len(result.steps))) == result.selected


def test_cp_and_robust_errors_reject_logistic_model():
    path = fs.stepwise(fs.prepare(generate_collinear_table(1), "y"))
    with pytest.raises(fs.InputError, match="Use AIC"):
        _ = path.cp
    with pytest.raises(fs.InputError, match="least-squares"):
        fs.robust_coefficients(path)
