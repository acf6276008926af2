"""Variables with many levels, which take the blocked algorithms, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import featsel_core as fs
from featsel_core.families.registry import get_family
from featsel_core.runtime.context import DEFAULT_CONTEXT
from featsel_core.study import cross_products
from featsel_core.study.design import Design
from featsel_core.study.factor import factor_design


def generate_table():
    """`size` and `region` are constant within each store, and `day` crosses the stores."""
    rng = np.random.default_rng(0)
    stores, days = rng.permutation(700) % 110, rng.permutation(700) % 55
    frame = pd.DataFrame({"x": rng.normal(size=700), "size": rng.normal(size=110)[stores]})
    frame = frame.assign(region=(stores % 3).astype(str), store=stores.astype(str), day=days.astype(str))
    return frame.assign(y=frame["x"] + rng.normal(size=110)[stores] + rng.normal(size=700))


@pytest.mark.parametrize("others", [[], ["x"], ["size", "x", "region"], ["day", "size"]])
@pytest.mark.parametrize("is_subset", [False, True])
def test_entry_and_removal_equal_nested_f_test(others, is_subset):
    frame = generate_table()
    study = fs.prepare(frame, "y", pool_rare=False, group_by=False, include=["store", "day"])
    # The subset lacks the baseline level and several others.
    is_kept = ~frame["store"].str.startswith(("0", "7")).to_numpy() | (not is_subset)
    model = get_family(study.target).build_model(study.complete.select_rows(is_kept), study.features, DEFAULT_CONTEXT)
    larger_names = [name for name in (*others, "store") if name not in ("size", "region")]
    smaller, larger = (
        smf.ols(f"y ~ {' + '.join(['1', *names])}", frame[is_kept]).fit() for names in (others, larger_names)
    )
    statistic, _, df = larger.compare_f_test(smaller)
    store = np.array([study.features.index("store")])
    model.add_variables(map(study.features.index, others))
    entry = model.test_entries(store)
    assert model.add_variable(store[0]) == df
    for tests in entry, model.test_removals(store):
        assert (tests.statistic[0], tests.df[0]) == pytest.approx((statistic, df))
    view = study.complete.select_rows(is_kept)
    np.testing.assert_allclose(model.compute_fit().predict(model.factor, view), larger.fittedvalues, atol=1e-8)
    model.remove_variable(store[0])
    assert model.compute_fit().r2 == pytest.approx(smaller.rsquared, abs=1e-10)


@pytest.mark.parametrize("names", [["x", "store"], ["day", "x", "region", "store"], ["size", "region", "store", "day"]])
@pytest.mark.parametrize("row_count", [700, 300])
def test_factor_equals_dense_cross_products(names, row_count, monkeypatch):
    monkeypatch.setattr(cross_products, "COUNTED_BLOCK_CELLS", 1)
    study = fs.prepare(generate_table(), "y", pool_rare=False, group_by=False, include=["store", "day"])
    design = Design(study.complete.select_rows(np.arange(700) < row_count), names)
    factor, columns = factor_design(design), design.build_block(slice(None))
    root = factor.root * factor.norms
    np.testing.assert_allclose(root.T @ root, columns @ columns.T, atol=1e-9)
