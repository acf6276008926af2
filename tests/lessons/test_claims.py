"""Each lesson's claim, over several samples, and its values against statsmodels, scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import rankdata, wasserstein_distance
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler, minmax_scale

from featsel_core.lessons import (
    adjusted_r2,
    derived_search,
    directions,
    overfitting,
    pure_noise,
    univariate_ranking,
    wasserstein,
)
from featsel_core.lessons.sampling import HOLDOUT_ROW_COUNT

SEEDS = range(1, 7)


def run_seeds(module, seeds=SEEDS, **values):
    return [module.LESSON.run(seed, **values).numbers for seed in seeds]


def split_sample(frame, training_row_count):
    return frame[-HOLDOUT_ROW_COUNT - training_row_count : -HOLDOUT_ROW_COUNT], frame[-HOLDOUT_ROW_COUNT:]


def test_noise_columns_raise_r2_and_lower_holdout_r2_but_not_adjusted_r2():
    runs = run_seeds(adjusted_r2, range(1, 13))
    for scores in runs:
        change = scores.iloc[-1] - scores.iloc[0]
        assert scores["r2"].is_monotonic_increasing
        assert change["r2"] > 0.1
        assert change["held_out_r2"] < -0.1
    assert np.mean([scores["adj_r2"].iloc[-1] for scores in runs]) == pytest.approx(0.5, abs=0.09)
    assert np.mean([scores["r2"].iloc[-1] for scores in runs]) > 0.68


def test_adjusted_r2_lesson_matches_statsmodels():
    training, holdout = split_sample(adjusted_r2.generate_sample(3, 0.7), 60)
    for row in adjusted_r2.LESSON.run(3, noise=12, rows=60, signal=0.7).numbers.itertuples():
        columns = adjusted_r2.REAL_COLUMNS + adjusted_r2.NOISE_COLUMNS[: row.noise_columns]
        fit = sm.OLS(training["y"], sm.add_constant(training[columns])).fit()
        holdout_r2 = r2_score(holdout["y"], fit.predict(sm.add_constant(holdout[columns])))
        assert (row.r2, row.adj_r2, row.held_out_r2) == pytest.approx((fit.rsquared, fit.rsquared_adj, holdout_r2))


@pytest.mark.parametrize(("columns", "level"), [(20, 0.05), (60, 0.05), (60, 0.01), (20, 0.15)])
def test_stepwise_on_noise_selects_about_columns_times_level(columns, level):
    counts = pd.concat(run_seeds(pure_noise, range(1, 5), columns=columns, level=level))["selected"]
    expected = columns * level
    assert counts.mean() == pytest.approx(expected, abs=3 * np.sqrt(expected / len(counts)))


def compute_selections(**values):
    return [
        {direction: set(rows["variable"][rows["selected"]]) for direction, rows in table.groupby("direction")}
        for table in run_seeds(directions, range(1, 11), **values)
    ]


def test_forward_misses_pair_and_keeps_proxy_unlike_backward():
    runs, pair = compute_selections(), set(directions.PAIR)
    assert all(set(directions.REAL_COLUMNS) <= run["backward"] for run in runs)
    assert sum(not pair & run["forward"] for run in runs) >= 7
    assert sum("estimate" in run["forward"] for run in runs) >= 7
    assert sum("estimate" in run["backward"] for run in runs) <= 2


def test_directions_agree_on_uncorrelated_columns():
    assert sum(run["forward"] == run["backward"] for run in compute_selections(pair=0, estimate=0)) >= 9


def test_k_best_ranks_copies_above_weak_and_u_shaped_columns():
    runs = [ranks.set_index("variable") for ranks in run_seeds(univariate_ranking, copies=3)]
    for ranks in runs:
        assert ranks.loc["weak", "k"] == 5
        assert ranks["r2"].iloc[2] < ranks["real_columns_r2"].iloc[0] - 0.3
        assert ranks["r2"].diff()["U-shaped"] > 0.2
    assert sum(ranks.loc["U-shaped", "k"] > 6 for ranks in runs) >= 4


def test_k_best_without_copies_ranks_linear_effects_first():
    assert all(list(ranks["variable"][:2]) == ["strong", "weak"] for ranks in run_seeds(univariate_ranking, copies=0))


def test_wrong_degree_alpha_or_scaling_lowers_holdout_r2():
    for scores in run_seeds(overfitting, degree=2, alpha=1):
        r2 = scores.set_index(["scaling", "degree", "alpha"])["r2"].sort_index()
        well_specified_r2 = r2["standardised", 2, 1]
        assert well_specified_r2 == pytest.approx(overfitting.TRUE_R2, abs=0.1)
        assert r2["standardised", 1].max() < well_specified_r2 - 0.2
        assert r2["standardised", 2, 1000] < well_specified_r2 - 0.2
        assert r2["standardised", 4, 0.001] < r2["standardised", 4].max() - 0.2
        assert r2["raw", 2, 1] < well_specified_r2 - 0.2


@pytest.mark.parametrize("scaling", overfitting.SCALINGS)
def test_overfitting_lesson_matches_scikit_learn(scaling):
    training, holdout = split_sample(overfitting.generate_sample(2), overfitting.ROW_COUNT)
    columns = list(overfitting.COLUMN_SCALES)
    for row in overfitting.LESSON.run(2, scaling=scaling).numbers[::4].itertuples():
        scaler = StandardScaler() if row.scaling == "standardised" else "passthrough"
        model = make_pipeline(scaler, PolynomialFeatures(row.degree, include_bias=False), Ridge(row.alpha))
        expected = model.fit(training[columns], training["y"]).score(holdout[columns], holdout["y"])
        assert row.r2 == pytest.approx(expected, abs=1e-5)


def compute_distances(**values):
    return [table.set_index("scale") for table in run_seeds(wasserstein, range(1, 5), **values)]


def test_class_minmax_scale_ignores_shift_and_spread_unlike_rank_scale():
    for shifted, wider in zip(compute_distances(shift=8), compute_distances(shift=0, spread=4), strict=True):
        assert shifted.loc["rank", "distance"] == pytest.approx(1)
        assert wider.loc["rank", "distance"] > 2 * wider.loc["rank", "chance"]
        assert shifted.loc["class_minmax", "distance"] == pytest.approx(wider.loc["class_minmax", "distance"])
        assert shifted.loc["class_minmax", "distance"] < 0.15


def test_outlier_changes_minmax_distances_but_not_rank_distance():
    for table in compute_distances(outlier=1000):
        change = table["distance"] / table["without_outlier"]
        assert change["rank"] == pytest.approx(1, abs=0.01)
        assert change["minmax"] < 0.05
        assert change["class_minmax"] > 3


def test_wasserstein_lesson_matches_scipy():
    values = wasserstein.generate_sample(5, 1, 2, 30)["x"].to_numpy()
    classes_by_scale = {
        "rank": np.split(2 * rankdata(values) / len(values), 2),
        "std": np.split(values / values.std(), 2),
        "minmax": np.split(minmax_scale(values), 2),
        "class_minmax": map(minmax_scale, np.split(values, 2)),
    }
    table = wasserstein.LESSON.run(5, shift=1, spread=2, outlier=30).numbers.set_index("scale")
    expected = {scale: wasserstein_distance(*classes) for scale, classes in classes_by_scale.items()}
    assert table["distance"].to_dict() == pytest.approx(expected, rel=1e-3)


def test_derived_search_holdout_confirms_only_true_ratio():
    candidates = pd.concat(run_seeds(derived_search, range(1, 9)))
    noise_candidates, ratio_candidates = (candidates[candidates["table"] == table] for table in ("noise", "ratio"))
    assert (noise_candidates.loc[0, "gain"] > 0.05).all()
    assert noise_candidates["holdout_gain"].mean() < 0.01
    assert noise_candidates["confirmed"].sum() <= 1
    real = ratio_candidates[ratio_candidates["formula"].isin(["debt ÷ income", "income ÷ debt"])]
    assert len(real) == 8
    assert real.index.max() <= 1
    assert real["confirmed"].sum() >= 6
