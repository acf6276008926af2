"""The comparison against reference implementations that use scikit-learn and statsmodels."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featsel_core as fs
from benchmarks import recommendations
from featsel_core.comparison.evaluation import cross_validate_methods
from featsel_core.comparison.null_selection import run_null_selection
from featsel_core.comparison.permutation_test import count_permutations_exceeded, permute_response
from featsel_core.methods.k_best.settings import SweepSettings
from featsel_core.methods.lasso.selector import PENALTIES
from featsel_core.methods.nonlinear.working_model import TrainingRows
from featsel_core.runtime.context import DEFAULT_CONTEXT
from featsel_core.settings import DEFAULTS, CompareSettings


def make_frame(classes=False, groups=True, n_rows=200):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 6)) * [1, 10, 0.1, 1, 1, 1] + 5).add_prefix("x")
    y = frame["x0"] + 0.05 * frame["x1"] + 2 * frame["x2"] + 0.15 * frame["x3"] + rng.normal(size=n_rows)
    if groups:
        frame["group"] = rng.choice(list("abcd"), n_rows)
        y += frame["group"] == "b"
    return frame.assign(y=(y > y.median()).astype(int) if classes else y)


def compute_reference_score(frame, folds, select):
    """Return the pooled R², or the folds' mean AUC, when `select` sees only the training rows and their folds."""
    classes, y, predictions = frame["y"].nunique() == 2, frame["y"].to_numpy(), np.zeros(len(frame))
    for train, test in PredefinedSplit(folds).split():
        names = select(frame.iloc[train], folds[train])
        columns = pd.get_dummies(frame[names], drop_first=True, dtype=float) if names else np.zeros((len(frame), 1))
        columns = StandardScaler().fit_transform(columns)
        model = LogisticRegression(alpha=1 / len(train), tol=1e-10) if classes else LinearRegression()
        predictions[test] = getattr(model.fit(columns[train], y[train]), "decision_function" if classes else "predict")(
            columns[test]
        )
    if classes:
        return pytest.approx(
            np.mean([roc_auc_score(y[folds == fold], predictions[folds == fold]) for fold in range(5)]), abs=4e-3
        )
    return pytest.approx(r2_score(y, predictions), abs=1e-6)


def get_score(result, method):
    assert result.scores.loc[method, "model"] == "linear"
    return result.scores.loc[method, "score"]


@pytest.mark.parametrize("classes", [False, True])
def test_scores_match_reference_with_selection_inside_each_fold(classes):
    frame = make_frame(classes)
    study = fs.prepare(frame, "y")
    result = fs.compare(study, DEFAULTS.replace(compare=CompareSettings(own=["group", "x4"])))
    rules = {
        "forward": lambda subset: fs.stepwise(subset, "forward").selected,
        "backward": lambda subset: fs.stepwise(subset, "backward").selected,
        "stepwise": lambda subset: fs.stepwise(subset).selected,
        "separation": lambda subset: fs.separation(subset).selected(),
        "first 2": lambda subset: fs.stepwise(subset, "forward", alpha_enter=1).selected[:2],
        "first 6": lambda subset: fs.stepwise(subset, "forward", alpha_enter=1).selected[:6],
        "all": lambda subset: subset.features,
        "none": lambda subset: [],
    }
    folds = study.complete.get_folds()
    for method, rule in rules.items():
        expected = compute_reference_score(frame, folds, lambda rows, _, rule=rule: rule(fs.prepare(rows, "y")))
        assert get_score(result, method) == expected, method
        assert set(result.candidates[method].selected) == set(rule(study)), method
    assert result.own.score == compute_reference_score(frame, folds, lambda *_: ["group", "x4"])


def test_k_best_score_matches_nested_grid_search():
    def select_k_best(rows, folds):
        columns = rows.drop(columns="y")
        pipeline = make_pipeline(SelectKBest(f_regression), StandardScaler(), Ridge(alpha=0.1))
        grid = {"selectkbest__k": range(1, 7)}
        search = GridSearchCV(pipeline, grid, scoring="neg_mean_squared_error", cv=PredefinedSplit(folds))
        return columns.columns[search.fit(columns, rows["y"]).best_estimator_[0].get_support()].tolist()

    frame = make_frame(groups=False)
    study = fs.prepare(frame, "y")
    result = cross_validate_methods(study, DEFAULTS.replace(sweep=SweepSettings(degree=1)))
    assert get_score(result, "k-best") == compute_reference_score(frame, study.complete.get_folds(), select_k_best)


def test_lasso_score_with_categorical_variable_matches_nested_cross_validation():
    frame = make_frame(n_rows=100)
    frame = frame.join(pd.DataFrame(np.random.default_rng(1).normal(size=(100, 12))).add_prefix("noise"))
    baseline = f"group_{frame['group'].mode()[0]}"
    columns = pd.get_dummies(frame.drop(columns="y"), dtype=float).drop(columns=baseline)

    def fit_lasso(rows, penalties):
        scaler, y = StandardScaler().fit(columns.loc[rows].to_numpy()), frame.loc[rows, "y"].to_numpy()
        standardized = scaler.transform(columns.to_numpy())
        models = [Lasso(penalty * y.std(), tol=1e-8).fit(standardized[rows], y) for penalty in penalties]
        return models, np.array([model.predict(standardized) for model in models])

    def select_lasso(rows, folds):
        errors = 0
        for train, test in PredefinedSplit(folds).split():
            residuals = fit_lasso(rows.index[train], PENALTIES[:20])[1] - frame["y"].to_numpy()
            errors += (residuals[:, rows.index[test]] ** 2).sum(axis=1)
        slopes = fit_lasso(rows.index, [PENALTIES[errors.argmin()]])[0][0].coef_
        return list(dict.fromkeys(name.split("_")[0] for name in columns.columns[slopes != 0]))

    study = fs.prepare(frame, "y")
    result = cross_validate_methods(study)
    assert get_score(result, "lasso") == compute_reference_score(frame, study.complete.get_folds(), select_lasso)
    assert 3 < result.scores.loc["lasso", "variables"] < len(study.features)


def test_scores_on_ordered_rows_match_unshuffled_k_fold():
    frame = make_frame(groups=False)
    result = cross_validate_methods(fs.prepare(frame.assign(day=pd.date_range("2020", periods=len(frame))), "y"))
    expected = cross_val_predict(LinearRegression(), frame.drop(columns="y"), frame["y"], cv=KFold(5))
    view = fs.prepare(frame.assign(day=pd.date_range("2020", periods=len(frame))), "y").complete
    is_scored = view.splitter.get_scoring_mask(view, view.get_folds())
    errors, deviations = ((frame["y"] - values)[is_scored] for values in (expected, frame["y"].mean()))
    assert get_score(result, "all") == pytest.approx(1 - errors @ errors / (deviations @ deviations), abs=1e-6)


def test_permutation_test_has_nominal_size():
    counts = []
    for seed in range(60):
        frame = pd.DataFrame(np.random.default_rng(seed).lognormal(size=(60, 5)), columns=list("abcdy"))
        view = fs.prepare(frame, "y").complete
        rows = TrainingRows.from_view(view, list("abcd"), DEFAULT_CONTEXT)
        counts.append(count_permutations_exceeded(rows, DEFAULT_CONTEXT))
    assert stats.kstest(counts, stats.uniform(-0.5, 100).cdf).pvalue > 0.01


@pytest.mark.parametrize("classes", [False, True])
def test_null_selection_matches_stepwise_on_permuted_target(classes):
    frame = make_frame(classes)
    study = fs.prepare(frame, "y")
    settings = DEFAULTS.replace(stepwise=DEFAULTS.stepwise.replace(alpha_enter=0.4, alpha_remove=0.4))
    runs = run_null_selection(study, settings).runs.query("method == 'backward' and shuffled")
    assert len(runs) == 20
    for index in range(3):
        permuted = frame.assign(y=permute_response(study.complete, index, frame["y"].to_numpy()))
        path = fs.stepwise(fs.prepare(permuted, "y"), "backward", alpha_remove=0.4)
        assert runs.iloc[index][["variables", "fit"]].tolist() == pytest.approx([len(path.selected), path.final_fit.r2])


def test_shortlist_is_smallest_path_candidate_within_one_standard_error():
    result = fs.compare(fs.prepare(fs.load_sample("wine"), "hue"))
    scores = result.scores.loc[list(result.rules)]
    best = scores.loc[scores["score"].idxmax()]
    eligible = scores[scores["score"] >= best["score"] - best["std_error"]]
    assert len(result.shortlist) == eligible["variables"].min() < best["variables"]
    assert result.shortlist_cost == pytest.approx(best["score"] - scores.loc[result.shortlist_winner, "score"])


@pytest.mark.parametrize(
    "make_problem",
    [
        recommendations.generate_noise_case,
        partial(recommendations.generate_noise_case, classes=True),
        recommendations.generate_planted_case,
    ],
)
def test_recommendation_recovers_true_support_in_nine_of_ten_tables(make_problem):
    short_sweep = DEFAULTS.replace(sweep=SweepSettings(ks=range(1, 9)))
    assert recommendations.count_correct_recommendations(make_problem, 10, short_sweep) >= 9
