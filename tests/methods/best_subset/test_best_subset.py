import io
import tracemalloc
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import featsel_core as fs
from benchmarks.dependent_tables import SCENARIOS
from featsel_core.runtime.context import DEFAULT_LIMITS, ExecutionContext


def generate_table(seed, row_count=80, column_count=8):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(row_count, column_count)) @ rng.normal(size=(column_count, column_count))
    frame = pd.DataFrame(columns).add_prefix("x")
    return frame.assign(y=columns[:, :4] @ rng.normal(size=4) + 2 * rng.normal(size=row_count))


def prepare_study(frame, **options):
    return fs.prepare(frame, "y", outliers="keep", order_by=False, group_by=False, **options)


def create_context(**limits):
    return ExecutionContext(limits=replace(DEFAULT_LIMITS, **limits))


def enumerate_subsets(frame, locked=(), max_variables=None):
    """Return the lowest RSS and the first subset that has it, by the number of terms."""
    blocks = {name: pd.get_dummies(frame[[name]], drop_first=True).to_numpy(float) for name in frame.columns.drop("y")}
    free, y, best = [name for name in blocks if name not in locked], frame["y"].to_numpy(), {}
    for count in range((max_variables or len(blocks)) - len(locked) + 1):
        for subset in combinations(free, count):
            design = np.column_stack([np.ones(len(y)), *(blocks[name] for name in (*locked, *subset))])
            slopes, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-10)
            rss = np.square(y - design @ slopes).sum()
            if rank == design.shape[1] > 1 and rss < best.get(rank - 1, [np.inf])[0] * (1 - 1e-9):
                best[rank - 1] = rss, [*locked, *subset]
    return dict(sorted(best.items()))


def assert_equals_enumeration(result, expected):
    models = result.models.query("size > 0")
    assert result.is_exact
    assert models["size"].tolist() == list(expected)
    np.testing.assert_allclose(models["rss"], [rss for rss, _ in expected.values()], rtol=1e-8)
    assert models["variables"].tolist() == [names for _, names in expected.values()]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["numeric", "categorical", "locked", "redundant", "capped"])
def test_models_equal_enumeration(kind, seed):
    frame, rng = generate_table(seed, column_count=6 if kind != "numeric" else 9), np.random.default_rng(seed)
    if kind == "redundant":
        frame = frame.assign(copy=frame["x1"], total=frame["x0"] + frame["x2"], scaled=-3 * frame["x1"])
    elif kind != "numeric":
        frame = frame.assign(a=rng.choice(list("pqr"), len(frame)), b=rng.choice(list("stuvw"), len(frame)))
        frame["y"] += 2 * (frame["b"] == "t")
    locked, cap = ["x5", "a"] if kind == "locked" else [], 3 if kind == "capped" else None
    result = fs.select_best_subset(prepare_study(frame, lock=locked), cap)
    assert_equals_enumeration(result, enumerate_subsets(frame, locked, cap))


def test_depth_first_search_equals_breadth_first_search():
    study = prepare_study(generate_table(0, 200, 22))
    depth_first = fs.select_best_subset(study, progress=create_context(max_subset_bytes=1))
    pd.testing.assert_frame_equal(depth_first.models, fs.select_best_subset(study).models)


@pytest.mark.parametrize("criterion", ["bic", "aic", "cp", "adj_r2"])
def test_criteria_equal_statsmodels(criterion):
    frame = generate_table(1)
    result = fs.select_best_subset(prepare_study(frame), criterion=criterion)
    fits = [sm.OLS(frame["y"], sm.add_constant(frame[names])).fit() for names in result.models["variables"]]
    expected = {
        "bic": [fit.bic + np.log(len(frame)) for fit in fits],
        "aic": [fit.aic + 2 for fit in fits],
        "cp": [fit.ssr / fits[-1].scale - len(frame) + 2 * len(fit.params) for fit in fits],
        "adj_r2": [fit.rsquared_adj for fit in fits],
    }[criterion]
    np.testing.assert_allclose(result.models[criterion], expected)
    best_index = np.argmax(expected) if criterion == "adj_r2" else np.argmin(expected)
    assert result.selected == result.models["variables"][best_index]
    np.testing.assert_allclose(result.coefficients["estimate"][result.selected], fits[best_index].params[1:])


def test_work_limit_returns_unproven_models_no_worse_than_forward_selection():
    study, fractions = prepare_study(generate_table(2, 300, 40)), []
    context = ExecutionContext(
        lambda fraction, _: fractions.append(fraction), replace(DEFAULT_LIMITS, max_subset_work=3e6)
    )
    result = fs.select_best_subset(study, progress=context)
    assert not result.is_exact
    assert "unproven" in repr(result)
    forward = fs.stepwise(study, "forward", alpha_enter=1).steps["adj_r2"]
    assert (result.models["adj_r2"] >= forward - 1e-12).all()
    assert fractions == sorted(fractions)


def test_more_columns_than_rows_finds_true_variables_in_bounded_memory():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(60, 400))).add_prefix("x")
    study = prepare_study(frame.assign(y=2 * frame["x7"] - 2 * frame["x300"] + rng.normal(size=60)))
    tracemalloc.start()
    result = fs.select_best_subset(study, progress=create_context(max_subset_work=3e9))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.selected, result.is_exact) == (["x7", "x300"], False)
    assert peak_bytes < 200e6


def test_exact_fit_ends_the_sizes():
    frame = generate_table(4)
    result = fs.select_best_subset(prepare_study(frame.assign(y=frame["x1"] - frame["x6"])))
    assert result.selected == ["x1", "x6"]
    assert result.models["size"].tolist() == [1, 2]


def test_pair_that_stepwise_misses_is_found_and_named():
    rng = np.random.default_rng(5)
    common, y, noise = rng.normal(size=(3, 200))
    frame = pd.DataFrame(
        {"decoy": y + noise, "a": 50 * common + y + 0.1 * rng.normal(size=200), "b": 50 * common, "y": y}
    )
    study = prepare_study(frame)
    result, path = fs.select_best_subset(study, 2), fs.stepwise(study, alpha_enter=1, alpha_remove=1, max_variables=2)
    assert result.selected == ["a", "b"]
    assert "missed the best model of 2 terms, which drops “decoy”" in result.compare_with_path(path)
    assert "found the best model of 1 term" in result.compare_with_path(fs.stepwise(study, max_variables=1))


@pytest.mark.parametrize("kind", ["two classes", "count", "classes"])
def test_other_targets_select_the_enumerated_bic_minimum(kind):
    frame, rng = generate_table(6, 300, 6), np.random.default_rng(6)
    columns, signal = frame.drop(columns="y"), frame["y"] / frame["y"].std()
    exposure = rng.uniform(0.2, 5, len(frame))
    y, options = {
        "two classes": (signal > 0, {}),
        "count": (rng.poisson(exposure * np.exp(signal / 2)), {"target_type": "count", "exposure": "years"}),
        "classes": (np.where(signal > 0.4, "high", np.where(columns["x5"] + rng.normal(size=300) > 0, "a", "b")), {}),
    }[kind]
    study = prepare_study(columns.assign(y=y, **({"years": exposure} if options else {})), **options)
    result = fs.select_best_subset(study)

    def compute_deviance(names):
        design = sm.add_constant(columns[list(names)])
        if kind == "classes":
            residuals = sm.OLS(pd.get_dummies(y, drop_first=True, dtype=float), design).fit().resid.to_numpy()
            return np.linalg.det(residuals.T @ residuals)
        family, offset = (sm.families.Poisson(), np.log(exposure)) if options else (sm.families.Binomial(), None)
        return sm.GLM(np.asarray(y, float), design, family, offset=offset).fit().deviance

    assert result.selected == list(min(combinations(columns, len(result.selected)), key=compute_deviance))
    assert result.final_fit.bic <= fs.stepwise(study, criterion="bic").final_fit.bic + 1e-6
    assert not result.is_exact
    assert result.models["rss"].isna().all()
    with pytest.raises(fs.InputError, match="Cp"):
        fs.select_best_subset(study, criterion="cp")


@pytest.mark.parametrize("scenario", ["50 subjects × 12 rows", "Walks, sorted date"])
def test_dependent_rows_select_little_noise(scenario):
    results = [fs.select_best_subset(SCENARIOS[scenario].prepare_study("numeric", seed, slope=0)) for seed in range(8)]
    assert sum(len(result.subsets.fits[result.subsets.best_index].members) for result in results) >= 16
    assert sum(len(result.selected) for result in results) <= 4


@pytest.mark.parametrize("options", [{"criterion": "p"}, {"max_variables": 0}])
def test_invalid_argument_raises_input_error(options):
    with pytest.raises(fs.InputError, match=next(iter(options))):
        fs.select_best_subset(prepare_study(generate_table(0)), **options)


def test_comparison_and_exports_include_best_subset():
    study = prepare_study(generate_table(7, column_count=5))
    settings = fs.Settings(best_subset={"criterion": "aic", "is_shown": True})
    analysis = fs.Analysis(study, settings, name="table.csv")
    assert 'subsets = fs.select_best_subset(study, criterion="aic")' in fs.script_text(analysis)
    assert "Best subset selection (an exact branch-and-bound search, size chosen by AIC)" in fs.report_html(analysis)
    assert "Best subsets" in pd.ExcelFile(io.BytesIO(fs.workbook_bytes(analysis)), engine="calamine").sheet_names
    assert "best subset" in repr(analysis.verdict())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("level_counts", [(2, 3, 4, 4, 6, 7), (3, 40), (30,)])
def test_models_with_many_levels_equal_enumeration(level_counts, seed):
    frame, rng = generate_table(seed, 400, 4), np.random.default_rng(seed)
    for index, level_count in enumerate(level_counts):
        codes = rng.permutation(400) % level_count
        frame[f"c{index}"] = codes.astype(str)
        frame["y"] += rng.normal(0, 0.3, level_count)[codes]
    result = fs.select_best_subset(prepare_study(frame, pool_rare=False))
    assert_equals_enumeration(result, enumerate_subsets(frame))
